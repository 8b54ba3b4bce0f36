//! `show`, `diff`, `grade` and `finch audit`.

use rust_xlsxwriter::Workbook;
use serde_json::{Value, json};

use crate::support::Scratch;

/// Two amounts, and in B3 a formula if one is given.
fn budget(total: &str) -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_name("Plan").unwrap();
    sheet
        .write_column(0, 0, ["Rent", "Wages", "Total"])
        .unwrap()
        .write_column(0, 1, [2, 3])
        .unwrap();
    if !total.is_empty() {
        sheet.write_formula(2, 1, total).unwrap();
    }
    workbook.save_to_buffer().unwrap()
}

fn scratch() -> Scratch {
    let scratch = Scratch::new();
    for (name, total) in [
        ("source", ""),
        ("right", "=B1+B2"),
        ("sum", "=SUM(B1:B2)"),
        ("wrong", "=-B1-B2"),
        ("error", "=1/0"),
    ] {
        scratch.write(&format!("{name}.xlsx"), budget(total));
    }
    scratch
}

fn printed(scratch: &Scratch, line: &str) -> Value {
    serde_json::from_str(&scratch.run(line).exits(0).stdout).unwrap()
}

#[test]
fn show_gives_each_cell_with_its_origin() {
    let scratch = scratch();
    let last = |line: &str| {
        serde_json::from_str::<Value>(scratch.run(line).exits(0).stdout.lines().last().unwrap())
            .unwrap()
    };
    let expected = json!({"sheet": "Plan", "cell": "B3", "value": 5, "shown": "5", "formula": "=B1+B2", "origin": "computed"});
    assert_eq!(last("show right.xlsx --json"), expected);
    assert_eq!(
        last("show right.xlsx --json --values stored")["origin"],
        "stored"
    );
    assert!(
        scratch
            .run("show right.xlsx")
            .exits(0)
            .stdout
            .contains("sheet Plan: A1:B3, 6 cells, 1 formula")
    );
    scratch.write("prose.xlsx", "Done!");
    scratch
        .run("show prose.xlsx")
        .exits(1)
        .says("prose.xlsx: the content is not a workbook");
}

#[test]
fn diff_lists_changes() {
    let scratch = scratch();
    let expected = json!([{"kind": "formula", "sheet": "Plan", "range": "B3", "before": null, "after": "=B1+B2", "cells": 1}]);
    assert_eq!(
        printed(&scratch, "diff source.xlsx right.xlsx --json")["changes"],
        expected
    );
    assert_eq!(
        scratch.run("diff right.xlsx right.xlsx").exits(0).stdout,
        "No changes.\n"
    );
}

#[test]
fn grade_gives_a_verdict_whatever_the_output_but_stops_at_a_bad_reference() {
    let scratch = scratch();
    let grade = |output: &str| {
        printed(
            &scratch,
            &format!("grade --json --source source.xlsx --reference right.xlsx --output {output}"),
        )
    };
    assert_eq!(
        ["sum.xlsx", "source.xlsx", "absent.xlsx"].map(|output| grade(output)["verdict"].clone()),
        ["pass", "fail", "fail"]
    );
    let finding = grade("wrong.xlsx")["findings"][0].clone();
    assert_eq!(
        ["kind", "sheet", "range", "expected", "found"].map(|field| finding[field].clone()),
        [
            json!("wrong_sign"),
            json!("Plan"),
            json!("B3"),
            json!(5),
            json!(-5)
        ]
    );
    assert_eq!(
        printed(
            &scratch,
            "grade --json --reference-text -5 --output-text -5.0"
        )["verdict"],
        "pass"
    );
    scratch
        .run("grade --reference absent.xlsx --output right.xlsx")
        .exits(1)
        .says("absent.xlsx");
}

#[test]
fn audit_names_the_tasks_that_cannot_be_trusted() {
    let scratch = scratch();
    let task = |id: &str| {
        json!({"id": id, "instruction_en": "Add the total.", "source_files": ["source.xlsx"], "reference_outputs": {"files": [format!("{id}.xlsx")]}})
            .to_string()
    };
    scratch.write(
        "tasks.jsonl",
        ["right", "source", "error", "absent"].map(task).join("\n"),
    );
    let audit = printed(&scratch, "finch audit --dataset-dir . --json");
    let untrusted = audit["untrusted"].as_array().unwrap();
    assert_eq!((audit["tasks"].as_u64(), untrusted.len()), (Some(4), 3));
    for (task, reason) in untrusted.iter().zip([
        "does not differ from the source",
        "cells with an error: 1, the first in Plan!B3",
        "absent.xlsx",
    ]) {
        assert!(task["problems"].to_string().contains(reason), "{task}");
    }
}
