use rust_xlsxwriter as writer;
use tieout_compare::{Deliverable, File, Tally, Task, TaskError};

use crate::fixture::{BUDGET, book, dressed, files, grade, outline};

/// The budget with a variance column: the three lines, and their sum.
fn with_variance(cells: [&str; 3]) -> String {
    let column = ["Variance", cells[0], cells[1], cells[2], "=SUM(D2:D4)"];
    BUDGET
        .lines()
        .zip(column)
        .map(|(line, cell)| format!("{line}|{cell}\n"))
        .collect()
}

fn answer() -> String {
    with_variance(["=C#-B#"; 3])
}

fn graded(output: &str) -> String {
    outline(&grade(Some(book(BUDGET)), book(&answer()), book(output)))
}

fn first_line_is(cell: &str) -> String {
    graded(&with_variance([cell, "=C#-B#", "=C#-B#"]))
}

#[test]
fn equivalent_answers_pass() {
    assert_eq!(graded(&answer()), "pass");
    assert_eq!(first_line_is("=-(B2-C2)"), "pass");
    assert_eq!(
        graded(&with_variance(["50", "-270", "45"])),
        "pass: pasted value D2:D4"
    );
}

#[test]
fn a_formula_that_excel_would_not_compute_as_meant_names_its_cause() {
    for (formula, verdict, cause) in [
        (
            "=ifna(C2-B2,0) -> 50",
            "review",
            "without its _xlfn. prefix",
        ),
        ("=SUM(C2;-B2)", "review", "semicolons"),
        ("=SUM(C2:C4-B2:B4)+225", "fail", "without its array flag"),
    ] {
        let output = book(&with_variance([formula, "=C#-B#", "=C#-B#"]));
        let grade = grade(Some(book(BUDGET)), book(&answer()), output);
        assert_eq!(grade.verdict.to_string(), verdict, "{formula}");
        let mut lines = grade.findings.iter().map(ToString::to_string);
        assert!(
            lines.any(|line| line.contains(cause)),
            "{:?}",
            grade.findings
        );
    }
}

#[test]
fn faults_are_named_and_kept_apart_from_their_effects() {
    for (cell, expected) in [
        ("51.5", "wrong value"),
        ("=B2-C2", "wrong sign"),
        ("5000", "factor 100"),
        ("0.05", "factor 1000"),
        ("=C3-B3", "shifted period"),
        ("", "missing value"),
        ("=1/0", "error value"),
        ("=C2-B2+1 -> 50", "false stored result"),
    ] {
        assert_eq!(
            first_line_is(cell),
            format!("fail: {expected} D2, downstream D5"),
            "{cell}"
        );
    }
    assert_eq!(
        first_line_is("'50"),
        "fail: number as text D2, downstream D5"
    );
    assert_eq!(
        graded(&answer().replace("310", "300")),
        "fail: damaged B4, downstream D4:D5, downstream B5"
    );
}

#[test]
fn a_finding_has_labels_values_and_formulas() {
    let grade = grade(
        Some(book(BUDGET)),
        book(&answer()),
        book(&with_variance(["=C#-B#", "=B#-C#", "=C#-B#"])),
    );
    assert_eq!(
        grade.findings[0].to_string(),
        r#"Plan!D3 wrong sign (row "Wages", column "Variance"): expected -270 (=C3-B3), found 270 (=B3-C3)"#
    );
    assert_eq!(
        grade.tally,
        Tally {
            required: 5,
            fixed: 3,
            damaged: 0,
            extra: 0
        }
    );
}

#[test]
fn doing_nothing_fails_earns_nothing_and_lists_every_cause() {
    let grade = grade(Some(book(BUDGET)), book(&answer()), book(BUDGET));
    assert_eq!(outline(&grade), "fail: untouched, missing value D1:D5");
    assert!(grade.is_beyond_doubt() && grade.tally.fixed == 0);
}

#[test]
fn a_reference_that_changes_nothing_passes_nobody() {
    assert_eq!(
        outline(&grade(Some(book(BUDGET)), book(BUDGET), book(BUDGET))),
        "review: faulty reference"
    );
    assert_eq!(
        outline(&grade(Some(book("1|\n2")), book("1|0\n2"), book("1|\n2"))),
        "fail: untouched, not edited B1"
    );
}

#[test]
fn a_reference_passes_against_itself_whatever_its_sheets_are_called() {
    let made = |total: &str| {
        dressed(
            &[
                ("Q1, Q2", BUDGET),
                ("Bank's P&L", &format!("Total|{total}")),
            ],
            |_| {},
        )
    };
    let reference = || made("=SUM('Q1, Q2'!A:G)");
    assert_eq!(
        outline(&grade(Some(made("")), reference(), reference())),
        "pass"
    );
    let wrong = grade(Some(made("")), reference(), made("1"));
    assert_eq!(wrong.findings[0].sheet.as_deref(), Some("Bank's P&L"));
}

#[test]
fn an_unreadable_reference_is_the_datasets_fault_and_an_unreadable_output_the_models() {
    let prose = || File::load("answer.xlsx", b"Done!".to_vec());
    assert!(matches!(
        Task::new(Vec::new(), files([prose()])),
        Err(TaskError::UnreadableReference { .. })
    ));
    assert!(matches!(
        Task::new(Vec::new(), Deliverable::default()),
        Err(TaskError::NoReference)
    ));
    assert_eq!(
        outline(&grade(None, book("1"), prose())),
        "fail: unreadable"
    );
    assert_eq!(
        outline(
            &Task::new(Vec::new(), files([book("1")]))
                .unwrap()
                .grade(Deliverable::default())
                .grade
        ),
        "fail: missing output"
    );
}

#[test]
fn a_missing_or_stale_result_in_the_reference_is_computed() {
    for (stored, flag) in [("", ""), (" -> 99", ", stale reference B1")] {
        let graded = |output: &str| {
            outline(&grade(
                Some(book("Sum")),
                book(&format!("Sum|=2+3{stored}")),
                book(&format!("Sum|{output}")),
            ))
        };
        assert!(
            graded("5").starts_with("pass") && graded("5").contains(flag),
            "{}",
            graded("5")
        );
        assert!(graded("=2+3").starts_with("pass"));
        assert!(graded("").starts_with("fail"));
        assert!(
            graded("=1+1 -> 5").starts_with("fail"),
            "{}",
            graded("=1+1 -> 5")
        );
    }
}

#[test]
fn an_error_in_the_reference_is_flagged_and_fails_nobody() {
    assert_eq!(
        outline(&grade(None, book("=1/0"), book("=1/0"))),
        "pass: faulty reference A1"
    );
    assert!(
        outline(&grade(None, book("=1/0"), book("7"))).starts_with("review: faulty reference A1")
    );
}

#[test]
fn what_the_engine_cannot_prove_is_review() {
    assert_eq!(
        first_line_is("=VendorFunction() -> 50"),
        "review: unknown value D2, unknown value D5"
    );
    assert_eq!(first_line_is("=RAND()"), "review: volatile D2, volatile D5");
    assert_eq!(
        first_line_is("=C2-B2 -> 7"),
        "review: false stored result D2"
    );
    // The stored 8 stands for a function on which the engine and Excel disagree.
    assert!(
        outline(&grade(
            None,
            book("4|=SQRT(A1) -> 8"),
            book("4|=SQRT(A1)*3")
        ))
        .starts_with("review: engine gap B1")
    );
}

#[test]
fn only_rounding_that_the_reference_shows_is_tolerated() {
    let graded = |reference: &str, format: &str, output: &str| {
        let made = |cell: &str| {
            dressed(&[("Plan", &format!("Margin|{cell}"))], |sheet| {
                drop(sheet.set_cell_format(0, 1, &writer::Format::new().set_num_format(format)))
            })
        };
        grade(None, made(reference), made(output))
            .verdict
            .to_string()
    };
    assert_eq!(graded("0.03137", "0.0%", "0.031"), "pass");
    assert_eq!(graded("12.35", "General", "=12.3456"), "pass");
    assert_eq!(graded("0.031", "0%", "0.034"), "fail");
    assert_eq!(graded("5", "0", "5.15"), "fail");
    assert_eq!(graded("0.5", "0", "1"), "fail");
    assert_eq!(graded("12.4", "0", "12"), "review");
    assert_eq!(graded("1250.5", "General", "1250.54"), "fail");
    assert_eq!(graded("12.3456", "General", "12.35"), "review");
    assert_eq!(graded("0", "0", ""), "pass");
}

#[test]
fn other_wording_layout_or_helpers_are_review() {
    assert_eq!(
        graded(&answer().replace("Variance", "Difference")),
        "review: wording D1"
    );
    assert_eq!(
        graded(&format!("{}\nCheck|=B5-C5", answer())),
        "review: extra cells A7:B7"
    );
    assert!(
        graded(&format!("{BUDGET}\n\nVariance|=C2-B2|=C3-B3|=C4-B4|=C5-B5"))
            .starts_with("review: misplaced")
    );
}

#[test]
fn candidate_numbers_sprayed_about_earn_no_pass() {
    let spray: String = (-300..300).map(|n| format!("\n{n}")).collect();
    assert!(
        graded(&format!("{}{spray}", with_variance(["49", "-270", "45"])))
            .starts_with("fail: wrong value D2")
    );
    assert!(
        graded(&format!(
            "{}{spray}",
            BUDGET.replace("Actual", "Actual|Variance")
        ))
        .starts_with("review")
    );
}

#[test]
fn formats_and_charts_that_the_reference_adds_are_required() {
    let bold = || {
        dressed(&[("Plan", &answer())], |sheet| {
            drop(sheet.set_cell_format(0, 3, &writer::Format::new().set_bold()))
        })
    };
    let charted = dressed(&[("Plan", &answer())], |sheet| {
        let mut chart = writer::Chart::new_pie();
        chart.add_series().set_values("Plan!$D$2:$D$4");
        sheet.insert_chart(8, 0, &chart).unwrap();
    });
    assert_eq!(outline(&grade(Some(book(BUDGET)), bold(), bold())), "pass");
    assert_eq!(
        outline(&grade(Some(book(BUDGET)), bold(), book(&answer()))),
        "review: format D1"
    );
    assert_eq!(
        outline(&grade(Some(book(BUDGET)), charted, book(&answer()))),
        "review: chart A9"
    );
}

#[test]
fn a_lost_sheet_or_a_row_that_had_to_go_fails() {
    let two = |plan: &str| dressed(&[("Plan", plan), ("Rates", "Tax|0.2")], |_| {});
    assert_eq!(
        outline(&grade(Some(two(BUDGET)), two(&answer()), book(&answer()))),
        "fail: missing sheet A1:B1"
    );
    let kept = grade(
        Some(book("a|1\nb|2\nb|2\nc|3")),
        book("a|1\nb|2\nc|3"),
        book("a|1\nb|2\nb|2\nc|3\nDone"),
    );
    assert!(
        outline(&kept).starts_with("fail: not removed A3:B3"),
        "{}",
        outline(&kept)
    );
}

#[test]
fn several_files_are_paired_by_content() {
    let rates = |tax: &str| book(&format!("Rate|Value\nTax|{tax}\nDiscount|0.05"));
    let task = Task::new(
        vec![rates(""), book(BUDGET)],
        files([book(&answer()), rates("0.2")]),
    )
    .unwrap();
    assert_eq!(
        outline(&task.grade(files([rates("0.2"), book(&answer())])).grade),
        "pass"
    );
    assert_eq!(
        outline(&task.grade(files([rates("0.3"), book(&answer())])).grade),
        "fail: wrong value B2"
    );
    assert_eq!(
        outline(&task.grade(files([book(&answer())])).grade),
        "fail: missing file"
    );
}

#[test]
fn the_right_date_in_another_spelling_does_not_fail() {
    let csv = |day: &str| File::load("answer.csv", format!("Line,Due\nRent,\"{day}\"").into());
    for day in [
        "15/01/2026",
        "1/15/26",
        "15.01.2026",
        "2026/01/15",
        "15-Jan-26",
        "January 15, 2026",
    ] {
        assert_eq!(
            outline(&grade(None, csv("2026-01-15"), csv(day))),
            "review: number as text B2",
            "{day}"
        );
    }
    assert_eq!(
        outline(&grade(None, csv("2026-01-15"), csv("16/01/2026"))),
        "fail: wrong value B2"
    );
}

#[test]
fn a_csv_answer_is_graded_by_its_values() {
    let csv = |text: &str| File::load("answer.csv", text.into());
    assert_eq!(
        outline(&grade(
            None,
            csv("Line,Amount\nRent,1250.5"),
            csv("\u{feff}Line;Amount\r\nRent;1250,50\r\n")
        )),
        "pass"
    );
    assert_eq!(
        outline(&grade(
            None,
            csv("Line,Amount\nRent,1250.5"),
            csv("Line,Amount\nRent,1350.5")
        )),
        "fail: wrong value B2"
    );
}
