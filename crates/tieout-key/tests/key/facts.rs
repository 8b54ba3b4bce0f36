//! `fact`: answers in words, and documents.

use crate::fixture::{BUDGET, derived, expect, named, said};

#[test]
fn an_answer_in_words_is_read_for_what_it_commits_to() {
    for (reference, output, verdict) in [
        ("52.4", "52.4 days", "pass"),
        (
            "52.4",
            "Q3 DSO was **52.4** days, on receivables of $3,950,000.",
            "pass",
        ),
        ("4.2 million", "$4,200,000", "pass"),
        ("12.5%", "0.125", "pass"),
        ("52.4", "It was 49.7 days.", "fail"),
        ("52.4", "49.7, 51.3 or 52.4 days", "fail"),
        ("42", "-42", "fail"),
        ("42", "It is not 42", "review"),
        ("52.4", "52.4. Then again, 49.7.", "review"),
        (
            "Revenue exceeded costs by 42",
            "Costs were below revenue by 42.",
            "pass",
        ),
        (
            "Revenue exceeded costs by 42",
            "Costs exceeded revenue by 42",
            "fail",
        ),
        ("Wages", "**Wages**, by $270. Rent was second.", "pass"),
        ("Wages", "Rent", "fail"),
        ("Wages", "It could be Rent or Wages.", "fail"),
        ("Logistics", "Marketing", "fail"),
        ("Yes", "Yes, it does.", "pass"),
        ("Yes", "No.", "fail"),
        ("Net income rose", "Profit went up", "review"),
    ] {
        println!("{output} for {reference}");
        expect(
            &derived(BUDGET, said(reference), "Answer the question."),
            said(output),
            verdict,
        );
    }
}

#[test]
fn a_documents_figures_are_checked_and_its_argument_is_left_to_a_reader() {
    let memo = |text: &str| named("memo.md", text);
    let task = derived(
        BUDGET,
        memo("Wages were $270 under budget. Power was $45 over, so watch the meter."),
        "Write a memo.",
    );
    expect(
        &task,
        memo("- Wages saved $270\n- Power overspent by $45"),
        "review",
    );
    expect(
        &task,
        memo("Wages were $207 under budget. Power was $45 over."),
        "fail",
    );
    expect(
        &task,
        memo("Wages were $270 over budget. Power was $45 over."),
        "fail",
    );
}

#[test]
fn an_exact_figure_apart_from_its_subject_is_not_called_rounded() {
    let reference = named("memo.md", "Wages came to $5,130 this month.");
    let task = derived(BUDGET, reference, "Write a memo.");
    let output = named("memo.md", "Wages were the largest line. It was $5,130.");
    let told = expect(&task, output, "review");
    assert!(
        told.contains("misplaced") && !told.contains("rounding"),
        "{told}"
    );
}
