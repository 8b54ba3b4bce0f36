//! Keys through the commands: writing, using and auditing them, and runs without prompts.

use serde_json::json;

use crate::finch_fixtures::{RUN, right, sales, verdict, wrong};
use crate::support::{Mock, Scratch};

/// Three tasks: one answered rightly, one wrongly, and one not at all.
fn answered() -> Scratch {
    let scratch = Scratch::with_profit_tasks(3);
    scratch.write("out/m/0.xlsx", right());
    scratch.write("out/m/1.xlsx", wrong());
    scratch
}

#[test]
fn a_run_gives_checks_and_credit_in_every_file() {
    let scratch = answered();
    scratch.run(RUN).exits(0).says("credit");
    let task = &scratch.json("set/m/verdicts.json")["tasks"][1];
    let check = &task["checks"][0];
    assert_eq!(
        (&task["credit"], &check["status"], &check["decided_by"]),
        (&json!(0.0), &json!("unmet"), &json!("rules"))
    );
    assert_eq!(check["findings"][0]["range"], "D2:D6");
    let summary = scratch.json("set/m/summary.json");
    assert_eq!(
        (&summary["credit"], &summary["decided_by_rules"]),
        (&json!(1.0 / 3.0), &json!(1.0))
    );
    assert!(summary["credit_ci95"][0].as_f64() < summary["credit"].as_f64());
    scratch
        .run("show set/m/results.xlsx")
        .exits(0)
        .says("credit_high");
}

#[test]
fn an_edited_key_is_kept_is_used_and_changes_the_protocol() {
    let scratch = answered();
    scratch
        .run("finch keys --dataset-dir data")
        .exits(0)
        .says("3 keys written");
    scratch.run(RUN).exits(0);
    let protocol = scratch.json("set/m/summary.json")["protocol"].clone();
    let mut key = scratch.json("data/keys/1.json");
    key["checks"] = json!([{"id": "heading", "kind": "cells", "at": "Sales!D1"}]);
    scratch.write("data/keys/1.json", format!("\u{feff}{key:#}\r\n"));
    scratch
        .run("finch keys --dataset-dir data")
        .exits(0)
        .says("2 keys written")
        .says("1 that were edited");
    scratch.run(RUN).exits(0);
    assert_eq!(scratch.outcomes("set/m"), ["pass", "pass", "missing"]);
    assert_ne!(scratch.json("set/m/summary.json")["protocol"], protocol);
    scratch.run(&format!("{RUN} --no-keys")).exits(0);
    assert_eq!(scratch.outcomes("set/m"), ["pass", "fail", "missing"]);
}

#[test]
fn a_bad_key_stops_the_run_or_excludes_its_task_and_scores_nobody() {
    let scratch = answered();
    scratch.write(
        "keys/1.json",
        r#"{"checks": [{"id": "p", "kind": "cells", "range": "D2"}]}"#,
    );
    scratch
        .run(&format!("{RUN} --keys keys"))
        .exits(1)
        .says("1.json")
        .says("check \"p\"")
        .says("`at`");
    scratch.write(
        "keys/1.json",
        r#"{"checks": [{"id": "p", "kind": "cells", "at": "D2", "value": 1}]}"#,
    );
    scratch
        .run(&format!("{RUN} --keys keys"))
        .exits(0)
        .says("does not meet its own check");
    assert_eq!(scratch.outcomes("set/m"), ["pass", "excluded", "missing"]);
    scratch
        .run("finch audit --dataset-dir data --keys keys")
        .says("task 1: the reference does not meet")
        .says("2 of 3");
}

#[test]
fn the_audit_reports_an_empty_instruction_and_a_misspelt_field() {
    let scratch = answered();
    let mut tasks = scratch.json_lines("data/tasks.jsonl");
    tasks[0]["instructions"] = tasks[0]["instruction_en"].take();
    scratch.write_tasks(&tasks);
    scratch
        .run("finch audit --dataset-dir data")
        .says("task 0: its instruction is empty")
        .says("\"instructions\" is not read");
}

#[test]
fn a_run_without_prompts_writes_none_until_a_judge_needs_them() {
    let (scratch, mock) = (answered(), Mock::start(|_, _| verdict(1, "Fine.")));
    scratch.run(&format!("{RUN} --no-prompts")).exits(0);
    assert_eq!(scratch.outcomes("set/m"), ["pass", "fail", "missing"]);
    assert!(
        !scratch.path("set/m/content_parts.jsonl").exists()
            && scratch.files_holding("set", "PNG").is_empty()
    );
    scratch
        .run(&format!(
            "finch judge set --judge llm --model j --base-url {}",
            mock.url()
        ))
        .exits(0);
    assert_eq!(
        (scratch.outcomes("set/m").join(" ").as_str(), mock.calls()),
        ("pass pass missing", 2)
    );
}

#[test]
fn shards_without_prompts_merge_with_their_checks() {
    let scratch = answered();
    for shard in 0..2 {
        let places = format!("--dataset-dir data --output-dir out --target-dir part{shard}");
        scratch
            .run(&format!(
                "finch run {places} --no-prompts --shard {shard}/2"
            ))
            .exits(0);
    }
    scratch.run("merge part0 part1 --out set").exits(0);
    scratch.run("finch judge set").exits(0);
    assert_eq!(scratch.json("set/m/summary.json")["credit"], 1.0 / 3.0);
}

#[test]
fn grade_takes_an_instruction() {
    let scratch = answered();
    scratch.write("typed.xlsx", sales(5, Some("=600+26*(#-1)")));
    let files = "--source data/files/0/0_src_0.xlsx --reference data/files/0/0_ref_0.xlsx --output typed.xlsx";
    scratch
        .run(&format!("grade {files} --instruction profit"))
        .exits(0)
        .says("pass: credit 0.92");
    scratch
        .run(&format!("grade {files} --instruction live"))
        .exits(0)
        .says("does not follow Sales!B2");
}
