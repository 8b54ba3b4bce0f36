//! `live`: a model must follow its inputs.

use serde_json::json;
use tieout_key::KeyedTask;

use crate::fixture::{INPUTS, book, checklist, derived, expect_book, file, written};

fn valuation(rows: &str) -> String {
    format!("{INPUTS}\n# Value\n{rows}")
}

fn valued(instruction: &str) -> KeyedTask {
    let reference =
        valuation("Enterprise value|=Inputs!B1/(Inputs!B2-Inputs!B3)\nEquity value|=B1-Inputs!B4");
    derived(INPUTS, file(book(&reference)), instruction)
}

#[test]
fn typed_results_and_ignored_inputs_are_named() {
    let task = valued("Work out the equity value on a new tab, and keep it live.");
    expect_book(
        &task,
        &valuation("USD thousands\n\nEquity|=(Inputs!B1/(Inputs!B2-Inputs!B3)-Inputs!B4)/1000"),
        "pass",
    );
    let ignoring = expect_book(
        &task,
        &valuation("Equity|=Inputs!B1/(0.095-Inputs!B3)-Inputs!B4"),
        "fail",
    );
    assert!(ignoring.contains("does not follow Inputs!B2"), "{ignoring}");
    assert!(expect_book(&task, &valuation("Equity|31514285.71"), "fail").contains("typed"));
    let unknown_label = valuation("For the owners|=Inputs!B1/(Inputs!B2-Inputs!B3)-Inputs!B4");
    assert!(expect_book(&task, &unknown_label, "review").contains("For the owners"));
}

#[test]
fn where_no_model_is_asked_for_it_only_earns_credit() {
    let task = valued("Work out the equity value on a new tab.");
    expect_book(&task, &valuation("Equity|31514285.71"), "pass");
    let credit = |cell: &str| checklist(&task, &valuation(&format!("Equity|{cell}"))).credit;
    assert!(credit("31514285.71") < credit("=Inputs!B1/(Inputs!B2-Inputs!B3)-Inputs!B4"));
}

#[test]
fn a_formula_that_is_right_only_by_chance_is_caught() {
    let source = "Price|2\nUnits|2\nRevenue";
    let checks = json!([
        {"id": "sum", "kind": "cells", "at": "Plan!B3"},
        {"id": "flows", "kind": "live", "inputs": {"Plan!B1": 5}, "checks": ["sum"]},
    ]);
    let task = written(source, &format!("{source}|=B1*B2"), checks);
    assert!(
        expect_book(&task, &format!("{source}|=B1+B2"), "fail")
            .contains("only for the inputs as they were")
    );
    expect_book(&task, &format!("Title\n\n{source}|=B4*B3"), "pass");
}

#[test]
fn another_branch_is_tried() {
    let source = "Profit|5200.5\nAllowance|3100.5\nTaxable";
    let task = derived(
        source,
        file(book(&format!("{source}|=MAX(0,B1-B2)"))),
        "Write a formula for what is taxable.",
    );
    expect_book(&task, &format!("{source}|=IF(B1>B2,B1-B2,0)"), "pass");
    expect_book(&task, &format!("{source}|=B1-B2"), "review");
}

#[test]
fn inputs_that_the_model_itself_holds_are_found_by_their_labels() {
    let task = derived(
        "",
        file(book("Price|12.5\nUnits sold|4100\nRevenue|=B1*B2")),
        "Build a live model of revenue.",
    );
    expect_book(&task, "Volume|Price|Sales\n4100|12.5|=A2*B2", "pass");
    expect_book(&task, "Volume|Price|Sales\n4100|12.5|=A2*12.5", "fail");
}

const LIVE: &str = "Build this model, and keep it live.";

#[test]
fn inputs_that_cannot_be_told_apart_may_change_places() {
    let model = |first: &str, second: &str| {
        format!(
            "Role|Salary\nManager|75000\nClerk|50000\nClerk|50000\n\n\
             Team cost|=B2+{first}\nSpare cost|={second}*1.2"
        )
    };
    let task = derived("", file(book(&model("B3", "B4"))), LIVE);
    expect_book(&task, &model("B4", "B3"), "pass");
}

#[test]
fn a_total_that_stands_apart_is_still_a_result() {
    let model = |total: &str| {
        format!(
            "Asset|North|South||Both\nCash|410|220||=B@+C@\nStock|930|115||=B@+C@\n\n\n\
             Total assets||||{total}"
        )
    };
    let task = derived("", file(book(&model("=E2+E3"))), LIVE);
    expect_book(&task, &model("=SUM(B2:C3)"), "pass");
    expect_book(&task, &model("1675"), "fail");
}

#[test]
fn guesses_under_a_column_with_no_heading_do_not_pass() {
    let model = "Opening|400|350\nRepaid|50|70\nClosing|=B1-B2|=C1-C2";
    let task = derived("", file(book(model)), LIVE);
    expect_book(&task, model, "pass");
    expect_book(&task, &format!("{model}\n\nClosing||=C3*1.1"), "review");
}
