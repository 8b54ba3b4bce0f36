use tieout_compare::{Deliverable, File, Task};

use crate::fixture::{BUDGET, book, files, grade, outline};

fn said(text: &str) -> Deliverable {
    Deliverable {
        files: Vec::new(),
        text: text.into(),
    }
}

#[test]
fn only_a_plain_answer_is_settled() {
    for (reference, output, verdict) in [
        ("1,250.50", "The answer is **$1250.5**.", "pass"),
        ("12.5%", "0.125", "pass"),
        ("3.1%", "3.14%", "pass"),
        ("Yes", "yes.", "pass"),
        ("Net income rose", "net income  rose", "pass"),
        ("3.1%", "3.4%", "fail"),
        ("42", "-42", "fail"),
        ("Yes", "No", "fail"),
        ("52.4", "52.4 days", "pass"),
        ("52.4 weeks", "52.4 days", "review"),
        ("Logistics", "Marketing", "fail"),
        ("Increased", "Rose", "review"),
        ("January", "Jan", "review"),
        (
            "Revenue exceeded costs by 42",
            "Costs exceeded revenue by 42",
            "fail",
        ),
        ("42", "It is not 42", "review"),
        ("42", "41, 42 or 43", "review"),
        ("4.2 million", "4,200,000", "review"),
        ("$42", "€42", "review"),
        ("Net income rose", "Profit went up", "review"),
    ] {
        let grade = Task::new(Vec::new(), said(reference))
            .unwrap()
            .grade(said(output))
            .grade;
        assert_eq!(
            grade.verdict.to_string(),
            verdict,
            "{output} for {reference}"
        );
    }
}

#[test]
fn a_source_returned_with_an_answer_is_not_untouched() {
    let task = Task::new(vec![book(BUDGET)], said("6910")).unwrap();
    assert_eq!(
        outline(
            &task
                .grade(Deliverable {
                    files: vec![book(BUDGET)],
                    text: "6,910".into()
                })
                .grade
        ),
        "pass"
    );
    assert!(outline(&task.grade(files([book(BUDGET)])).grade).starts_with("fail: untouched"));
}

#[test]
fn a_document_passes_only_if_it_is_the_references_own() {
    let memo = |text: &str| File::load("memo.md", text.into());
    assert_eq!(
        outline(&grade(None, memo("Margin 4%"), memo("Margin 4%"))),
        "pass"
    );
    assert_eq!(
        outline(&grade(None, memo("Margin 4%"), memo("Margin 5%"))),
        "review: document"
    );
    assert!(
        outline(&grade(
            Some(memo("Draft")),
            memo("Margin 4%"),
            memo("Draft")
        ))
        .starts_with("fail: untouched")
    );
}
