//! Models whose labels repeat, or stand apart from their numbers.

use tieout_key::KeyedTask;

use crate::fixture::{book, derived, expect, expect_book, file, named};

fn model(reference: &str) -> KeyedTask {
    derived(
        "",
        file(book(reference)),
        "Build this model. Keep it live: we will be flexing the inputs.",
    )
}

const TWO_LISTS: &str = "North|Q1|Q2\nRent|10|25\nWages|40|55\nTotal|=B2+B3|=C2+C3\n\n\
                         South|Q1|Q2\nRent|70|85\nWages|100|115\nTotal|=B7+B8|=C7+C8";

#[test]
fn lists_with_the_same_rows_are_told_apart_by_their_corner() {
    let task = model(TWO_LISTS);
    expect_book(&task, &TWO_LISTS.replace("=B2+B3", "=SUM(B2:B3)"), "pass");
    let swapped = TWO_LISTS
        .replace("North", "?")
        .replace("South", "North")
        .replace('?', "South");
    expect_book(&task, &swapped, "fail");
}

#[test]
fn each_of_several_totals_must_follow_its_inputs() {
    let task = model(TWO_LISTS);
    assert!(expect_book(&task, &TWO_LISTS.replace("=B7+B8", "170"), "review").contains("typed"));
}

#[test]
fn columns_with_one_header_are_told_apart_by_their_order() {
    let reference = "Code|Name|FY25|FY25|Sum\nA1|Roof|10|25|=C@+D@\nB2|Yard|40|55|=C@+D@";
    let task = model(reference);
    expect_book(&task, &reference.replace("=C@+D@", "=D@+C@"), "pass");
    expect_book(&task, &reference.replace("10|25", "25|10"), "review");
}

#[test]
fn namesakes_that_change_places_are_no_fault() {
    let reference = "|Cost|Taxed\nRig|100|=B2*1.2\nRig|250|=B3*1.2+C2\nRig|400|=B4*1.2+B2";
    let reordered = "|Cost|Taxed\nRig|100|=B2*1.2\nRig|400|=B3*1.2+B2\nRig|250|=B4*1.2+C2";
    expect_book(&model(reference), reordered, "review");
}

#[test]
fn empty_columns_may_part_labels_years_and_totals() {
    let reference = "||2025||2024\nLoans||500||450\nBonds||320||300\n\nGross debt||=C2+C3||=E2+E3\nNet debt||=C5-40||=E5-30";
    let task = model(reference);
    let turned =
        "|Bonds|Loans|Gross debt|Net debt\n2024|300|450|=B2+C2|=D2-30\n2025|320|500|=B3+C3|=D3-40";
    expect_book(&task, turned, "pass");
    expect_book(&task, &reference.replace("=C5-40", "780"), "fail");
}

#[test]
fn a_number_under_two_units_is_for_a_reader() {
    let task = derived(
        "",
        file(book("Item|Cost ($)\nLens|2300\nMirror|3500")),
        "List the costs.",
    );
    expect_book(
        &task,
        "In thousands\n\nItem|Cost ($)\nLens|2.3\nMirror|3.5",
        "review",
    );
    expect_book(&task, "Item|Cost ($)\nLens|2.3\nMirror|3.5", "fail");
}

#[test]
fn a_csv_list_with_dates_reads_alike_in_any_spelling_and_order() {
    let reference = "Customer,Last invoice,Total\nAcme,2025-02-25,5550.75\nBirch,2025-03-28,859.25";
    let task = derived(
        "",
        named("answer.csv", reference),
        "Give each customer's last invoice and total.",
    );
    for right in [
        "Total,Last invoice,Customer\n5550.75,2025-02-25,Acme\n859.25,2025-03-28,Birch",
        "Customer,Last invoice,Total\nAcme,25 Feb 2025,5550.75\nBirch,45744,859.25",
    ] {
        expect(&task, named("mine.csv", right), "pass");
    }
    expect(
        &task,
        named("mine.csv", &reference.replace("02-25", "02-26")),
        "fail",
    );
    let guesses = format!("{reference}\n,,\nAcme,2025-02-25,6000");
    expect(&task, named("mine.csv", &guesses), "review");
}

#[test]
fn two_titles_with_different_units_are_for_a_reader() {
    let reference = "EUR m|FY25\nSales|2300\nCosts|1500\nProfit|=B2-B3";
    let output = "In thousands\n\nEUR m|FY25\nSales|2.3\nCosts|1.5\nProfit|=B4-B5";
    expect_book(&model(reference), output, "review");
}

#[test]
fn a_result_that_cannot_be_computed_lets_nothing_pass() {
    let reference = "|FY25\nSales|2300\nCosts|1500\nProfit|=B2-B3\nBonus|=OWNMACRO(B2)";
    let typed = reference.replace("=OWNMACRO(B2)", "99");
    assert!(expect_book(&model(reference), &typed, "review").contains("a person"));
}
