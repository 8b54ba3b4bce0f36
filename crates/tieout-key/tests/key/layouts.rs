//! `figure` and `table`: results found by their labels.

use serde_json::json;
use tieout_key::{AnswerKey, KeyedTask};

use crate::fixture::{book, derived, expect, expect_book, file, named, said, task, written};

fn enterprise_value() -> KeyedTask {
    let check = json!([{"id": "ev", "kind": "figure", "labels": ["Enterprise value"], "value": 1250400, "tolerance": {"relative": 0.005}}]);
    written("", "Enterprise value|1250400", check)
}

#[test]
fn a_figure_is_found_by_any_spelling_in_its_stated_unit() {
    let task = enterprise_value();
    for output in [
        "EV|1250400",
        "VALUE, ENTERPRISE:|1251000",
        "$ in thousands\n\nFirm value|1250.4",
        "EV ($m)|1.25",
        "$000|EV\nBase|1250",
    ] {
        expect_book(&task, output, "pass");
    }
    expect(
        &task,
        named("memo.md", "| Item | £m |\n|---|---|\n| **EV** | 1.25 |"),
        "pass",
    );
    for output in [
        "EV|1250.4",
        "$ in thousands\nEV|1250400",
        "EV|-1250400",
        "Equity value|990000",
        "EV|990000\n\n|||1250400",
    ] {
        expect_book(&task, output, "fail");
    }
}

#[test]
fn the_expected_value_never_picks_the_cell() {
    let task = enterprise_value();
    let findings = expect_book(&task, "What it is worth|1250400", "review");
    assert!(
        findings.contains("B1") && findings.contains("What it is worth"),
        "{findings}"
    );
    expect_book(&task, "EV|990000\nEV|1250400\nEV|1500000", "review");
    expect_book(&task, "EV|990000|1250400|1500000", "review");
}

#[test]
fn a_key_can_bring_its_own_synonyms() {
    let mut key: AnswerKey = enterprise_value().key().clone();
    key.synonyms = tieout_key::read_synonyms("# Ours\nenterprise value, Unternehmenswert\n");
    expect_book(
        &KeyedTask::new(task("", said("-")), key).unwrap(),
        "Unternehmenswert|1250400",
        "pass",
    );
}

#[test]
fn periods_stacked_headers_and_costs_read_in_either_orientation() {
    let rows = json!([["Revenue", 900, 1100], ["Cost of sales", 400, 450]]);
    let check = json!([{"id": "p", "kind": "table", "headers": ["", "Budget FY2025", "Budget FY2026"], "rows": rows}]);
    let task = written("", "1", check);
    expect_book(
        &task,
        "|Budget||Actual\n|FY25|2026E|FY25|2026E\nCOGS|-400|-450|7|8\nSales|900|1100|5|6",
        "pass",
    );
    expect_book(
        &task,
        "||Turnover|COGS\nPlan|2025|900|400\n|2026|1100|450",
        "pass",
    );
    expect_book(
        &task,
        "|Budget 2025|Budget 2026\nSales|900|1100\nCOGS|-400|450",
        "fail",
    );
    expect_book(
        &task,
        "|Budget 2025|Budget 2026\nSales|-900|-1100\nCOGS|400|450",
        "fail",
    );
    expect_book(
        &task,
        "|Budget 2025|Budget 2026\nCOGS|900|1100\nSales|400|450",
        "fail",
    );
}

#[test]
fn a_list_reads_the_same_however_it_is_saved() {
    let clean = "Invoice,Supplier,Due,Amount\nA-1,North Ltd,2026-01-15,1250.5\nA-2,South Ltd,2026-02-20,-310\n";
    let task = derived("", named("answer.csv", clean), "List the open invoices.");
    for output in [
        format!("Open invoices\n\n{clean}"),
        format!("```csv\n{clean}```\n"),
        format!("{clean}Total,,,940.5\n"),
        clean.replace("Amount\n", "Amount\n,,,USD\n"),
        clean.replace("Invoice,Supplier,Due,Amount", "INVOICE,SUPPLIER,DUE,AMOUNT"),
        clean.replace("North Ltd", "North\u{a0}Ltd").replace("1250.5", "１２５０.５"),
        clean.replace("2026-01-15", "15 Jan 2026").replace("2026-02-20", "2/20/2026"),
        "Amount,Due,Vendor,Invoice\n(310),2026-02-20,South Ltd,A-2\n\"1,250.50\",2026-01-15,North Ltd,A-1\n".into(),
    ] {
        expect(&task, named("answer.csv", &output), "pass");
    }
    expect(
        &task,
        said(&format!("Here it is:\n```csv\n{clean}```")),
        "pass",
    );
    expect(
        &task,
        named("answer.csv", &clean.replace("-310", "310")),
        "fail",
    );
    expect(
        &task,
        named("answer.csv", &clean.replace("01-15", "01-16")),
        "fail",
    );
    expect(
        &task,
        named(
            "answer.csv",
            &format!("{clean}A-3,North Ltd,2026-03-01,5\n"),
        ),
        "review",
    );
}

#[test]
fn a_new_sheets_results_are_required_and_its_workings_are_not() {
    let source = "# Sales\nRegion|Amount\nNorth|410\nSouth|275\nNorth|95";
    let summary = |rows: &str| format!("{source}\n# Summary\n{rows}");
    let reference = summary(
        "Region|Sales\nNorth|=SUMIF(Sales!A:A,A@,Sales!B:B)\nSouth|=SUMIF(Sales!A:A,A@,Sales!B:B)\nTotal|=SUM(B2:B3)",
    );
    let task = derived(
        source,
        file(book(&reference)),
        "Summarise sales by region on a new tab.",
    );
    expect_book(&task, &summary("|South|North\nRevenue|275|505"), "pass");
    expect_book(
        &task,
        &summary("Region|Sales\nNorth|410\nSouth|275"),
        "fail",
    );
    expect_book(&task, &summary("Region|Sales\nNorth|505"), "fail");
}
