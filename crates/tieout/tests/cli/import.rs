//! Other benchmarks' layouts, and their rules.

use serde_json::json;

use crate::finch_fixtures::{RUN, right, sales};
use crate::support::Scratch;

fn write_pair(scratch: &Scratch, source: &str, reference: &str) {
    scratch.write(source, sales(5, None));
    scratch.write(reference, right());
}

#[test]
fn each_layout_of_spreadsheetbench_keeps_its_own_tolerance() {
    let scratch = Scratch::new();
    let entry = |id: &str, path: &str| json!({"id": id, "instruction": "Add profit.", "spreadsheet_path": path, "answer_position": "Sales'!D2:6"});
    write_pair(
        &scratch,
        "sb/v1/s/a/1_a_input.xlsx",
        "sb/v1/s/a/1_a_answer.xlsx",
    );
    write_pair(
        &scratch,
        "sb/v1/s/a/2_a_input .xlsx",
        "sb/v1/s/a/2_a_answer.xlsx",
    );
    write_pair(
        &scratch,
        "sb/v1/s/b/1_b_init.xlsx",
        "sb/v1/s/b/1_x_golden.xlsx",
    );
    write_pair(&scratch, "sb/v1/s/c/initial.xlsx", "sb/v1/s/c/golden.xlsx");
    scratch.write(
        "sb/v1/dataset.json",
        json!([
            entry("a", "s/a"),
            entry("b", "s/b"),
            entry("c", "s/c"),
            entry("e", "../x")
        ])
        .to_string(),
    );
    write_pair(
        &scratch,
        "sb/Template/s/d.xlsx",
        "sb/Template/s/d_golden.xlsx",
    );
    let mut second = entry("d", "s/d.xlsx");
    second["golden_response_path"] = "s/d_golden.xlsx".into();
    scratch.write("sb/Template/dataset.json", json!([second]).to_string());
    scratch
        .run("import spreadsheetbench sb --out data")
        .exits(0)
        .says("5 tasks")
        .says("task e is left out");

    for (name, formula) in [
        ("a", "=B#-C#+0.004"),
        ("a_case2", "=B#-C#+0.006"),
        ("b", "=B#-C#+1"),
        ("d_output", "=B#-C#+1"),
    ] {
        scratch.write(&format!("out/m/{name}.xlsx"), sales(5, Some(formula)));
    }
    // It lacks nothing in the range, and has a row too many for its source.
    scratch.write("out/m/c.xlsx", sales(6, Some("=B#-C#")));
    scratch.run(RUN).exits(0);
    assert_eq!(
        scratch.outcomes("set/m"),
        ["pass", "fail", "fail", "pass", "pass"]
    );
}

#[test]
fn an_import_does_not_write_over_a_task_set() {
    let scratch = Scratch::with_profit_tasks(1);
    scratch.write("sb/dataset.json", "[]");
    scratch
        .run("import spreadsheetbench sb --out data")
        .exits(1)
        .says("holds another task set");
}

#[test]
fn an_ib_bench_rubric_keeps_its_points_gates_and_pass_mark() {
    let scratch = Scratch::new();
    let criteria = json!({
        "profit": {"description": "D2", "type": "programmatic", "match_type": "excel_cell_value", "cell": "D2", "expected": 626, "tolerance": 1, "points": 40, "gates_llm": true},
        "place": {"description": "Where", "type": "programmatic", "match_type": "substring_one_of", "accepted_values": ["column D"], "points": 25},
        "steps": {"description": "It explains itself", "type": "llm_judge", "points": 35},
    });
    write_pair(
        &scratch,
        "ib/e-1/input.xlsx",
        "ib/e-1/_golden-solution.xlsx",
    );
    scratch.write(
        "ib/e-1/rubric.json",
        json!({"criteria": criteria}).to_string(),
    );
    scratch.write("ib/e-1/prompt.md", "Add profit.");
    scratch.run("import ib-bench ib --out data").exits(0);
    for (model, formula, reply) in [
        ("good", "=B#-C#+1", "Column D"),
        ("quiet", "=B#-C#", "no"),
        ("bad", "=B#", "column D"),
    ] {
        scratch.write(&format!("out/{model}/e-1.xlsx"), sales(5, Some(formula)));
        scratch.write(
            &format!("out/{model}/e-1.txt"),
            json!({"place": reply, "other": "column D"}).to_string(),
        );
    }
    scratch.run(RUN).exits(0);
    for (model, outcome, credit) in [
        ("good", "pass", [0.65, 1.0]),
        ("quiet", "review", [0.4, 0.75]),
        ("bad", "fail", [0.25, 0.25]),
    ] {
        let task = &scratch.json(&format!("set/{model}/verdicts.json"))["tasks"][0];
        assert_eq!(
            json!([task["outcome"], task["credit"], task["credit_high"]]),
            json!([outcome, credit[0], credit[1]])
        );
    }
}
