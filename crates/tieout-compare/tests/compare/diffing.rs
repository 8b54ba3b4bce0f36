use proptest::prelude::*;
use rust_xlsxwriter as writer;
use tieout_compare::{Diff, File, diff};

use crate::fixture::{BUDGET, book, dressed};

fn compared(mut before: File, mut after: File) -> Diff {
    diff(&mut before, &mut after).unwrap()
}

fn outline(before: File, after: File) -> String {
    let changes = compared(before, after).changes.into_iter();
    changes
        .map(|change| {
            format!("{} {}", change.kind, change.range.unwrap_or_default())
                .trim()
                .to_owned()
        })
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn another_spelling_of_a_formula_is_no_change() {
    assert_eq!(
        outline(
            book("1|2|=IFERROR(A1/B1,0)"),
            book("1|2|=_xlfn.iferror( a1/Plan!$B$1, 0 )")
        ),
        ""
    );
}

#[test]
fn a_filled_column_is_one_change_and_an_outlier_stays_visible() {
    let rows = |formula: &dyn Fn(usize) -> &'static str| {
        (0..30)
            .map(|row| format!("{row}|{}\n", formula(row)))
            .collect::<String>()
    };
    assert_eq!(
        outline(book(&rows(&|_| "")), book(&rows(&|_| "=A#*2"))),
        "formula B1:B30"
    );
    assert_eq!(
        outline(
            book(&rows(&|_| "")),
            book(&rows(&|row| if row == 9 { "=A#*3" } else { "=A#*2" }))
        ),
        "formula B1:B9, formula B10, formula B11:B30"
    );
}

#[test]
fn edits_are_named_and_kept_apart_from_their_results() {
    let found = compared(
        book(BUDGET),
        book(
            &BUDGET
                .replace("1200", "1300")
                .replace("=SUM(C2:C4)", "6735"),
        ),
    );
    assert_eq!(
        found
            .changes
            .iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>(),
        [
            "Plan!B2 value: 1200 -> 1300",
            "Plan!C5 formula to value: =SUM(C2:C4) -> 6735"
        ]
    );
    assert_eq!(
        found.recalculated[0].to_string(),
        "Plan!B5 recalculated: 6910 -> 7010"
    );
    assert_eq!(
        outline(book("1|2|=A1/B1"), book("1|0|=A1/B1")),
        "value B1, error C1"
    );
}

#[test]
fn lines_that_come_go_and_move_are_one_change_each() {
    let changed = |after: &str| outline(book(BUDGET), book(after));
    assert_eq!(
        changed(
            &BUDGET
                .replace("Power", "Fuel|1|2\nPower")
                .replace("4)", "5)")
        ),
        "rows inserted A4:C4"
    );
    assert_eq!(
        changed(&BUDGET.replace("Power|310|355\n", "").replace("4)", "3)")),
        "rows deleted A4:C4"
    );
    assert_eq!(
        changed(
            "Line|Note|Budget|Actual\nRent||1200|1250\nWages||5400|5130\nPower||310|355\nTotal||=SUM(C2:C4)|=SUM(D2:D4)"
        ),
        "columns inserted B1:B5"
    );
    assert_eq!(
        changed(
            &BUDGET
                .replace("Rent|1200|1250\n", "")
                .replace("Total", "Rent|1200|1250\nTotal")
        ),
        "rows moved A4:C4"
    );
    assert_eq!(
        changed(
            "Line|Actual|Budget\nRent|1250|1200\nWages|5130|5400\nPower|355|310\nTotal|=SUM(B2:B4)|=SUM(C2:C4)"
        ),
        "columns moved B1:B5"
    );
}

#[test]
fn a_formula_that_was_not_shifted_with_its_cells_is_a_change() {
    assert_eq!(
        outline(
            book(BUDGET),
            book(&BUDGET.replace("Power", "Fuel|1|2\nPower"))
        ),
        "rows inserted A4:C4, formula B6:C6"
    );
}

#[test]
fn sorting_is_one_change_even_with_repeated_rows() {
    let rows = |order: &[u32]| {
        format!(
            "Name|Amount|Double\n{}Total|=SUM(B2:B41)",
            order
                .iter()
                .map(|n| format!("n{}|{}|=B#*2\n", n % 30, n % 30))
                .collect::<String>()
        )
    };
    let shuffled: Vec<u32> = (0..40).map(|n| (n * 17 + 5) % 40).collect();
    assert_eq!(
        outline(book(&rows(&Vec::from_iter(0..40))), book(&rows(&shuffled))),
        "rows sorted A2:C41"
    );
}

#[test]
fn a_table_put_elsewhere_is_one_change() {
    let rates = "\n\nRate|Low|High\nTax|0.1|0.3";
    let after = dressed(
        &[
            ("Plan", BUDGET),
            ("Rates", "Rates\n\n|Rate|Low|High\n|Tax|0.1|0.3"),
        ],
        |_| {},
    );
    assert_eq!(
        outline(
            dressed(
                &[("Plan", &format!("{BUDGET}{rates}")), ("Rates", "Rates")],
                |_| {}
            ),
            after
        ),
        "range moved B3:D4"
    );
}

#[test]
fn sheets_are_followed_through_renaming_and_reordering() {
    let before = dressed(
        &[
            ("Q1, Q2", BUDGET),
            ("Bank's P&L", "Sum|='Q1, Q2'!B5|=SUM('Q1, Q2'!A:G)"),
        ],
        |_| {},
    );
    let after = dressed(
        &[("Bank's P&L", "Sum|=H1!B5|=SUM(H1!A:G)"), ("H1", BUDGET)],
        |_| {},
    );
    assert_eq!(outline(before, after), "sheet renamed, sheets reordered");
}

#[test]
fn a_long_ledger_with_three_edits_has_few_changes() {
    let ledger = |edited: bool| {
        let mut entries: Vec<String> = (0..5000)
            .map(|n| {
                format!(
                    "INV-{n}|{}",
                    if edited && n == 4000 {
                        1
                    } else {
                        n * 37 % 1000
                    }
                )
            })
            .collect();
        entries.splice(2500..2500, edited.then(|| "INV-new|5".into()));
        let rows = entries
            .iter()
            .zip(1..)
            .map(|(entry, above)| format!("{entry}|=B#*0.2|=N(D{above})+B#+C#\n"));
        format!(
            "Invoice|Net|Tax|Balance\n{}Total|=SUM(B2:B{})",
            rows.collect::<String>(),
            entries.len() + 1
        )
    };
    let found = outline(
        dressed(&[("Ledger", &ledger(false))], |_| {}),
        dressed(&[("Ledger 2026", &ledger(true))], |_| {}),
    );
    assert_eq!(
        found,
        "sheet renamed, rows inserted A2502:D2502, formula D2503, value B4003"
    );
}

#[test]
fn appearance_and_objects_are_compared() {
    let chart = |range: &str| {
        let mut chart = writer::Chart::new_column();
        chart.add_series().set_values(range);
        chart
    };
    let before = dressed(&[("Plan", BUDGET)], |sheet| {
        drop(sheet.insert_chart(8, 0, &chart("Plan!$B$2:$B$4")))
    });
    let after = dressed(&[("Plan", BUDGET)], |sheet| {
        let bold = writer::Format::new().set_bold();
        sheet
            .set_range_format(0, 0, 0, 2, &bold)
            .unwrap()
            .set_row_hidden(2)
            .unwrap()
            .set_column_width(0, 30)
            .unwrap();
        sheet
            .merge_range(6, 0, 6, 1, "", &writer::Format::new())
            .unwrap()
            .autofilter(0, 0, 3, 2)
            .unwrap();
        sheet
            .add_data_validation(
                1,
                0,
                3,
                0,
                &writer::DataValidation::new()
                    .allow_list_strings(&["a"])
                    .unwrap(),
            )
            .unwrap();
        sheet
            .add_conditional_format(1, 1, 3, 1, &writer::ConditionalFormatDataBar::new())
            .unwrap();
        sheet
            .insert_chart(8, 0, &chart("Plan!$C$2:$C$4"))
            .unwrap()
            .insert_note(1, 1, &writer::Note::new("Checked"))
            .unwrap();
    });
    assert_eq!(
        outline(before, after),
        "format A1:C1, hidden A3:C3, size A1:A5, merge A7:B7, filter A1:C4, validation A2:A4, conditional format B2:B4, chart A9, comment B2"
    );
}

#[test]
fn distant_cells_are_compared_without_the_grid_between_them() {
    let corners = |far: f64| {
        dressed(&[("Plan", &far.to_string())], move |sheet| {
            drop(sheet.write(1_048_575, 16_383, far * 2.0))
        })
    };
    assert_eq!(
        outline(corners(1.0), corners(5.0)),
        "value A1, value XFD1048576"
    );
}

#[test]
fn documents_are_compared_by_their_lines() {
    let memo = |text: &str| File::load("memo.md", text.into());
    assert_eq!(
        compared(memo("Q3\nMargin 4%"), memo("Q3\r\nMargin 5%")).changes[0].to_string(),
        r#"line 2 text: "Margin 4%" -> "Margin 5%""#
    );
    assert!(
        diff(&mut memo("Q3"), &mut book("1"))
            .unwrap_err()
            .contains("two workbooks or two documents")
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    /// However alignment explains two grids, it may hide no difference, and the grader may pass none.
    #[test]
    fn grids_have_changes_exactly_when_they_differ(a in grid(), b in grid()) {
        let text = |grid: &Vec<Vec<u8>>| {
            let row = |row: &Vec<u8>| row.iter().map(|n| if *n == 0 { String::new() } else { n.to_string() }).collect::<Vec<_>>().join("|");
            grid.iter().map(|cells| row(cells).trim_end_matches('|').to_owned()).collect::<Vec<_>>().join("\n").trim_end().to_owned()
        };
        let (a, b) = (text(&a), text(&b));
        prop_assert_eq!(outline(book(&a), book(&b)).is_empty(), a == b);
        prop_assert_eq!(crate::fixture::grade(None, book(&a), book(&b)).verdict == tieout_compare::Verdict::Pass, a == b);
    }
}

fn grid() -> impl Strategy<Value = Vec<Vec<u8>>> {
    prop::collection::vec(prop::collection::vec(0..4u8, 0..4), 0..7)
}
