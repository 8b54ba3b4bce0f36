//! Any text, as any part of a workbook, can be read, calculated and shown. Its first character says which part.

#![no_main]

#[expect(dead_code)]
#[path = "../../crates/tieout-workbook/tests/workbook/fixture.rs"]
mod fixture;

use fixture::Fixture;
use tieout_workbook::{Value, Values, Workbook, number_format};

libfuzzer_sys::fuzz_target!(|input: &str| {
    let Some((part, text)) = input.split_at_checked(1) else {
        return;
    };
    let sheet = Fixture::cells(["A1 Net", "A2 2", "A3 =A2*2"]).with_table("A1:A3", &["Net"]);
    let (name, bytes) = match part {
        "=" => (
            "f.xlsx",
            sheet
                .with_rows(&Fixture::cells([format!("B4 ={text}")]).rows)
                .bytes(),
        ),
        "r" => ("f.xlsx", sheet.with_rows(text).bytes()),
        "s" => (
            "f.xlsx",
            Fixture {
                after_cells: text.into(),
                ..sheet
            }
            .bytes(),
        ),
        "w" => ("f.xlsx", sheet.with_settings(text).bytes()),
        "t" => (
            "f.xlsx",
            Fixture {
                table: text.into(),
                ..sheet
            }
            .bytes(),
        ),
        "c" => ("f.csv", text.into()),
        _ => {
            for number in [0.0, -1234.5678, 45292.75, 1e300, 1e-300] {
                number_format::show(&Value::Number(number), text, false);
            }
            return drop(number_format::shown_decimals(text));
        }
    };
    if let Ok(mut workbook) = Workbook::read(name, &bytes) {
        workbook.calculate(Values::Computed);
        for cell in workbook
            .sheets
            .iter()
            .flat_map(|sheet| sheet.cells())
            .take(1000)
        {
            drop((workbook.shown(cell), workbook.formula_text(cell)));
        }
    }
});
