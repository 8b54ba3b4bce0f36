//! `looks` and `object`.

use rust_xlsxwriter::{Chart, ConditionalFormatCell, ConditionalFormatCellRule, Format, Worksheet};
use serde_json::json;

use crate::fixture::{
    BUDGET, book, budget_with, derived, dressed, expect, expect_book, file, written,
};

fn filled(rows: &'static [u32], colour: u32) -> impl Fn(&mut Worksheet) {
    move |sheet| {
        for row in rows {
            sheet
                .set_cell_format(*row, 2, &Format::new().set_background_color(colour))
                .unwrap();
        }
    }
}

#[test]
fn a_highlight_counts_by_its_effect() {
    let task = derived(
        BUDGET,
        file(dressed(BUDGET, filled(&[1, 2], 0xFF0000))),
        "Highlight actuals above 1000 in red.",
    );
    let by_rule = dressed(BUDGET, |sheet| {
        let rule =
            ConditionalFormatCell::new().set_rule(ConditionalFormatCellRule::GreaterThan(1000));
        sheet
            .add_conditional_format(
                1,
                2,
                3,
                2,
                &rule.set_format(Format::new().set_background_color(0xFFC7CE)),
            )
            .unwrap();
    });
    expect(&task, file(by_rule), "pass");
    expect(
        &task,
        file(dressed(BUDGET, filled(&[1, 2], 0x00FF00))),
        "fail",
    );
    expect(
        &task,
        file(dressed(BUDGET, filled(&[1, 2, 3], 0xFF0000))),
        "fail",
    );
    expect(&task, file(dressed(BUDGET, filled(&[1], 0xFF0000))), "fail");
}

#[test]
fn looks_beside_values_count_only_where_they_are_asked_for() {
    let answer = budget_with("Variance", "=C@-B@");
    let reference = || file(dressed(&answer, filled(&[1], 0xFFFF00)));
    expect_book(
        &derived(BUDGET, reference(), "Add the variance."),
        &answer,
        "pass",
    );
    expect_book(
        &derived(
            BUDGET,
            reference(),
            "Add the variance, and highlight the rent.",
        ),
        &answer,
        "review",
    );
}

#[test]
fn a_convention_needs_no_reference() {
    let task = written(
        "",
        "5|=A1*2",
        json!([{"id": "blue", "kind": "looks", "at": "Plan!", "convention": "blue_inputs"}]),
    );
    let blue_in = |col| {
        file(dressed("5|=A1*2", |sheet| {
            drop(sheet.set_cell_format(0, col, &Format::new().set_font_color(0x0070C0)))
        }))
    };
    expect(&task, blue_in(0), "pass");
    expect(&task, blue_in(1), "fail");
}

#[test]
fn a_chart_must_show_all_of_its_data_and_be_of_the_type_that_is_named() {
    let charted = |make: fn() -> Chart, range: &str| {
        file(dressed(BUDGET, |sheet| {
            let mut chart = make();
            chart.add_series().set_values(range);
            sheet.insert_chart(8, 0, &chart).unwrap();
        }))
    };
    let asking = |instruction| {
        derived(
            BUDGET,
            charted(Chart::new_line, "Plan!$C$2:$C$4"),
            instruction,
        )
    };
    let task = asking("Chart the actuals.");
    expect(&task, charted(Chart::new_pie, "Plan!$C$2:$C$4"), "pass");
    expect(&task, charted(Chart::new_line, "Plan!$C$2:$C$3"), "fail");
    expect(&task, charted(Chart::new_line, "Plan!$B$2:$B$4"), "review");
    expect(
        &task,
        file(book(&format!("{BUDGET}\n\nSee the chart"))),
        "fail",
    );
    expect(
        &asking("Make a line chart of the actuals."),
        charted(Chart::new_pie, "Plan!$C$2:$C$4"),
        "fail",
    );
}

#[test]
fn an_object_can_be_asked_to_go() {
    let task = written(
        "",
        BUDGET,
        json!([{"id": "old", "kind": "object", "object": "sheet", "name": "Old", "gone": true}]),
    );
    expect_book(&task, BUDGET, "pass");
    expect_book(&task, &format!("# Plan\n{BUDGET}\n# old\n1"), "fail");
}
