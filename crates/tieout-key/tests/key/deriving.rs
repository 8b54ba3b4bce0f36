//! Work in place: `cells` and `preserved`, as the rules derive them.

use tieout_key::KeyedTask;

use crate::fixture::{BUDGET, book, budget_with, checklist, derived, expect_book, file};

fn variance(instruction: &str) -> KeyedTask {
    let reference = budget_with("Variance", "=C@-B@")
        + "\n||||check|=SUM(D2:D4)\n\nAsk about the rent next week";
    derived(BUDGET, file(book(&reference)), instruction)
}

#[test]
fn notes_helpers_headings_and_a_sheets_name_do_not_count() {
    let task = variance("Add each line's variance.");
    expect_book(&task, &budget_with("Over or under", "=-(B@-C@)"), "pass");
    expect_book(
        &task,
        &budget_with("Twice|Variance", "=2*(C@-B@)|=D@/2"),
        "pass",
    );
    expect_book(
        &task,
        &format!("# Sheet1\n{}", budget_with("Variance", "=C@-B@")),
        "pass",
    );
    let on_its_own_tab = "# Variances\n|Power|Rent|Wages\nVariance|45|50|-270";
    expect_book(
        &task,
        &format!("# Plan\n{BUDGET}\n{on_its_own_tab}"),
        "pass",
    );
}

#[test]
fn a_fault_is_named_and_earns_part_of_the_credit() {
    let task = variance("Add each line's variance.");
    assert!(
        expect_book(&task, &budget_with("Variance", "=B@-C@"), "fail")
            .starts_with("Plan!D2:D4 wrong sign")
    );
    let one_off = budget_with("Variance", "=C@-B@").replace("355|=C@-B@", "355|7");
    assert!((0.55..0.67).contains(&checklist(&task, &one_off).credit));
    let damaged = budget_with("Variance", "=C@-B@").replace("Wages", "Pay");
    assert!(expect_book(&task, &damaged, "fail").contains("A3 damaged"));
    assert_eq!(checklist(&task, BUDGET).credit, 0.0);
}

#[test]
fn doubt_earns_no_more_than_an_honest_wrong_answer() {
    let task = variance("Add each line's variance.");
    let honest = checklist(&task, &budget_with("Variance", "=B@+C@")).credit;
    for (output, verdict) in [
        (format!("{BUDGET}|||=Foo()"), "fail"),
        (budget_with("Variance", "=B@+C@+0*TODAY()"), "fail"),
        (budget_with("Variance", "=1000*(C@-B@)"), "fail"),
        (budget_with("Variance", "=Foo(B@)"), "review"),
        (format!("{BUDGET}\n\n50|-270|45|51|-271"), "review"),
    ] {
        expect_book(&task, &output, verdict);
        assert!(checklist(&task, &output).credit <= honest, "{output}");
    }
}

#[test]
fn where_the_place_was_asked_for_another_place_is_undecided() {
    let task = variance("Put each line's variance in cells D2:D4.");
    expect_book(&task, &budget_with("Variance", "=C@-B@"), "pass");
    expect_book(&task, &budget_with("|Variance", "|=C@-B@"), "review");
}

#[test]
fn an_input_that_the_author_only_tried_out_fails_nobody() {
    let source = format!("{BUDGET}\n\n\nNote to self|12");
    let reference = budget_with("Variance", "=C@-B@") + "\n\nNote to self|15";
    let task = derived(&source, file(book(&reference)), "Add each line's variance.");
    expect_book(&task, &reference.replace("|15", "|12"), "review");
}

#[test]
fn rows_must_be_sorted_or_removed_when_that_is_the_task() {
    let sorted = "Line|Budget|Actual\nWages|5400|5130\nRent|1200|1250\nPower|310|355";
    let task = derived(BUDGET, file(book(sorted)), "Sort by budget, largest first.");
    expect_book(&task, sorted, "pass");
    expect_book(
        &task,
        "Line|Budget|Actual\nPower|310|355\nRent|1200|1250\nWages|5400|5130",
        "fail",
    );
    let task = derived(
        BUDGET,
        file(book(&BUDGET.replace("Wages|5400|5130\n", ""))),
        "Remove what is under budget.",
    );
    expect_book(&task, &BUDGET.replace("Wages|5400|5130\n", ""), "pass");
    expect_book(&task, &format!("{BUDGET}\n\nDone"), "fail");
}

#[test]
fn translated_labels_may_be_synonyms_but_not_swapped() {
    let sheet = |first: &str, second: &str| {
        format!("Posten|2025\n{first}|3180\n{second}|3640\nEquity|9050")
    };
    let reference = file(book(&sheet("Trade receivables", "Trade payables")));
    let task = derived(
        &sheet("Forderungen", "Verbindlichkeiten"),
        reference,
        "Translate the labels.",
    );
    expect_book(&task, &sheet("Debtors", "Accounts payable"), "pass");
    expect_book(&task, &sheet("Money owed to us", "Creditors"), "review");
    expect_book(&task, &sheet("Trade payables", "Trade receivables"), "fail");
}

#[test]
fn a_formula_of_the_source_must_not_be_flattened() {
    let with_total = |text: String, total: &str| format!("{}\nTotal|{total}", text.trim_end());
    let answer = budget_with("Variance", "=C@-B@");
    let task = derived(
        &with_total(BUDGET.into(), "=SUM(B2:B4)"),
        file(book(&with_total(answer.clone(), "=SUM(B2:B4)"))),
        "Add the variance.",
    );
    expect_book(&task, &with_total(answer.clone(), "=B2+B3+B4"), "pass");
    expect_book(&task, &with_total(answer, "6910"), "fail");
}

#[test]
fn one_cost_may_not_change_its_sign_alone() {
    let plan = |last: &str| format!("Line|2024|2025\nRevenue|9100|9900\nCost of sales|5200|{last}");
    let task = derived(
        &plan(""),
        file(book(&plan("5650"))),
        "One figure is missing. Put it back.",
    );
    expect_book(&task, &plan("5650"), "pass");
    expect_book(&task, &plan("-5650"), "fail");
}
