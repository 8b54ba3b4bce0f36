//! `whatif` and `trace`.

use rust_xlsxwriter::{Formula, Workbook};
use serde_json::{Value, json};

use crate::support::Scratch;

/// Every formula has a stored result, and that of B5 is out of date.
fn scratch() -> Scratch {
    let mut workbook = Workbook::new();
    let inputs = workbook.add_worksheet().set_name("Inputs").unwrap();
    inputs.write_column(0, 0, ["Rate", "Flow"]).unwrap();
    inputs.write_column(0, 1, [0.1, 100.0]).unwrap();
    let model = workbook.add_worksheet().set_name("DCF").unwrap();
    let rows = [
        ("Value", "=Inputs!B2/Rate", "1000"),
        ("Doubled", "=B1*2", "2000"),
        ("Vendor", "=VendorPrice(B1)", "7"),
        ("Apart", "=INDIRECT(\"Inputs!B2\")", "100"),
        ("Stale", "=B1+1", "5"),
    ];
    for (row, (label, formula, result)) in (0..).zip(rows) {
        model.write(row, 0, label).unwrap();
        model
            .write(row, 1, Formula::new(formula).set_result(result))
            .unwrap();
    }
    workbook.define_name("Rate", "=Inputs!$B$1").unwrap();
    let scratch = Scratch::new();
    scratch.write("model.xlsx", workbook.save_to_buffer().unwrap());
    scratch
}

fn listed(scratch: &Scratch, line: &str, list: &str, fields: &[&str]) -> Value {
    let printed: Value = serde_json::from_str(&scratch.run(line).exits(0).stdout).unwrap();
    let entries = printed[list].as_array().unwrap().iter();
    entries
        .map(|entry| Value::from_iter(fields.iter().map(|field| entry[field].clone())))
        .collect()
}

#[test]
fn whatif_gives_new_results_or_says_why_not() {
    let scratch = scratch();
    let line = "whatif model.xlsx --set Rate=20% --json";
    assert_eq!(
        listed(&scratch, line, "values", &["cell", "before", "after"]),
        json!([
            ["B1", 1000, 500],
            ["B2", 2000, 1000],
            ["B3", 7, null],
            ["B5", 5, null]
        ])
    );
    scratch
        .run("whatif model.xlsx --set Inputs!B1=0.2 --set Inputs!B2=50 --get DCF!B2:B5")
        .exits(0)
        .says("DCF!B2 (Doubled)  2000 -> 500")
        .says("the engine lacks the function VENDORPRICE")
        .says("100 -> 50")
        .says("out of date");
}

#[test]
fn trace_follows_names_and_indirect_both_ways() {
    let scratch = scratch();
    let fields = ["cell", "depth", "row_label"];
    assert_eq!(
        listed(&scratch, "trace model.xlsx DCF!B2 --json", "cells", &fields),
        json!([
            ["B2", 0, "Doubled"],
            ["B1", 1, "Value"],
            ["B2", 2, "Flow"],
            ["B1", 2, "Rate"]
        ])
    );
    for (input, readers) in [
        ("Rate", json!([["B1"], ["B1"]])),
        ("Inputs!B2", json!([["B2"], ["B1"], ["B4"]])),
    ] {
        let line = format!("trace model.xlsx {input} --dependents --depth 1 --json");
        assert_eq!(listed(&scratch, &line, "cells", &["cell"]), readers);
    }
}

#[test]
fn a_bad_question_names_the_file_and_the_cure() {
    let scratch = scratch();
    for (line, message) in [
        (
            "whatif model.xlsx --set Input!B1=1",
            "its sheets are Inputs, DCF",
        ),
        ("whatif model.xlsx --set B1=1", "which sheet"),
        ("whatif model.xlsx --set Inputs!B1", "sets nothing"),
        ("whatif model.xlsx --set Rate==B2", "only values"),
        ("trace model.xlsx DCF!B1:B2", "more than one cell"),
        ("trace model.xlsx Nothing", "no cell, range or name"),
    ] {
        scratch.run(line).exits(1).says("model.xlsx").says(message);
    }
}
