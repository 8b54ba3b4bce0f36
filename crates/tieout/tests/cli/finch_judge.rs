//! Judging an eval set: votes, faults, resuming, shards and agreement.

use std::time::Duration;

use serde_json::{Value, json};

use crate::finch_fixtures::{BUILD, RUN, right, sales, verdict, wrong};
use crate::support::{Mock, Scratch, completion, respond, say};

/// An eval set in which model `m` got every task wrong.
fn built(tasks: usize) -> Scratch {
    let scratch = Scratch::with_profit_tasks(tasks);
    (0..tasks).for_each(|id| scratch.write(&format!("out/m/{id}.xlsx"), wrong()));
    scratch.run(&format!("{BUILD} --max-images 2")).exits(0);
    scratch
}

fn judge(mock: &Mock, flags: &str) -> String {
    format!(
        "finch judge set --model j --base-url {}/v1 {flags}",
        mock.url()
    )
}

fn body(request: &wiremock::Request) -> Value {
    request.body_json().unwrap()
}

#[test]
fn finchs_own_flags_reach_azure_and_a_second_run_makes_no_call() {
    let (scratch, mock) = (built(2), Mock::start(|_, _| verdict(1, "=1+1")));
    let line = format!(
        "finch judge set --api-key sesame --azure-endpoint {} --api-version 2025-01-01 --model gpt --models m \
         --task-id-prefix model --rate-limit-delay 0 --max-retries 3 --log-level DEBUG",
        mock.url()
    );
    scratch.run(&line).exits(0);
    let first = scratch.result_rows("set/m/results.xlsx");
    scratch.run(&line).exits(0);
    assert_eq!(
        (mock.calls(), &first),
        (2, &scratch.result_rows("set/m/results.xlsx"))
    );
    let request = &mock.requests()[0];
    assert!(
        request
            .url
            .as_str()
            .ends_with("/openai/deployments/gpt/chat/completions?api-version=2025-01-01")
    );
    assert_eq!(body(request)["response_format"]["type"], "json_schema");
    assert_eq!(
        first[0].join(" "),
        "task_id score completeness correctness over_edit_avoidance readability detailed_analysis timestamp model \
         api_call_duration error source_jsonl line_num"
    );
    assert_eq!(
        [0, 1, 6, 8, 12].map(|column| &*first[2][column]),
        ["m::1", "1", "=1+1", "gpt", "2"]
    );
    assert!(scratch.files_holding("set", "sesame").is_empty());
    assert!(scratch.json_lines("set/m/journal.jsonl")[0]["notes"]["prompt_version"].is_string());
    scratch.run(&format!("{line} --no-skip-processed")).exits(0);
    scratch.run(&line).exits(0);
    assert_eq!(mock.calls(), 4);
}

#[test]
fn the_cascade_asks_only_where_the_rules_could_be_wrong() {
    let (scratch, mock) = (
        Scratch::with_profit_tasks(5),
        Mock::start(|_, _| verdict(1, "Allowed.")),
    );
    for (id, output) in [right(), wrong(), sales(5, None), b"prose".into()]
        .iter()
        .enumerate()
    {
        scratch.write(&format!("out/m/{id}.xlsx"), output);
    }
    scratch
        .run(&format!(
            "{RUN} --no-keys --judge cascade --model j --base-url {}",
            mock.url()
        ))
        .exits(0);
    assert_eq!(
        scratch.outcomes("set/m"),
        ["pass", "pass", "fail", "fail", "missing"]
    );
    let deciders: Vec<String> = scratch
        .result_rows("set/m/results.xlsx")
        .into_iter()
        .map(|row| row[8].clone())
        .collect();
    assert_eq!(
        (deciders.join(" ").as_str(), mock.calls()),
        ("model rules j rules rules rules", 1)
    );
    assert!(
        body(&mock.requests()[0])
            .to_string()
            .contains("expected 626")
    );
}

#[test]
fn the_majority_decides_and_a_tie_is_left_for_review() {
    let (scratch, mock) = (
        built(1),
        Mock::start(|number, _| verdict(u8::from(number != 1), "Because.")),
    );
    scratch.run(&judge(&mock, "--votes 2")).exits(0);
    assert_eq!(scratch.outcomes("set/m"), ["review"]);
    assert_eq!(scratch.result_rows("set/m/results.xlsx")[1][1], "");
    scratch.run(&judge(&mock, "--votes 3")).exits(0);
    assert_eq!(
        (scratch.outcomes("set/m"), mock.calls()),
        (vec!["pass".to_owned()], 3)
    );
    scratch
        .run(&judge(&mock, "--votes 3 --model second"))
        .exits(0);
    assert_eq!(scratch.json_lines("set/m/journal.jsonl").len(), 6);
}

#[test]
fn a_reply_without_a_sound_verdict_is_never_a_score() {
    let replies = [
        ("{}", "unscored"),
        (r#"{"score": 9, "detailed_analysis": "Great"}"#, "unscored"),
        (r#"{"score": 1, "detailed_analysis": "It is fi"#, "unscored"),
        (
            r#"{"score": 1, "correctness": 0, "detailed_analysis": "Wrong, but nice"}"#,
            "review",
        ),
    ];
    let scratch = built(1);
    for (reply, outcome) in replies {
        let mock = Mock::start(move |_, _| say(reply));
        let is_open = outcome == "unscored";
        scratch
            .run(&judge(&mock, "--max-retries 2"))
            .exits(if is_open { 3 } else { 0 });
        assert_eq!(
            (scratch.outcomes("set/m"), mock.calls()),
            (vec![outcome.to_owned()], if is_open { 2 } else { 1 })
        );
        assert_eq!(scratch.json("set/m/summary.json")["passed"], 0);
    }
}

#[test]
fn a_prompt_that_is_too_long_is_rebuilt_smaller() {
    let scratch = Scratch::with_profit_tasks(1);
    scratch.write("out/m/0.xlsx", sales(400, Some("=B#+C#")));
    scratch.run(&format!("{BUILD} --max-images 0")).exits(0);
    let mock = Mock::start(|_, request| match request.body.len() {
        ..12_000 => verdict(0, "Wrong."),
        _ => respond(
            400,
            json!({"error": {"code": "context_length_exceeded", "message": "too many tokens"}}),
        ),
    });
    scratch
        .run(&judge(&mock, ""))
        .exits(0)
        .says("smaller budget");
    let calls = mock.calls();
    assert!(
        calls > 1
            && body(&mock.requests()[calls - 1])
                .to_string()
                .contains("expected 626")
    );
    assert!(
        scratch.json_lines("set/m/journal.jsonl").last().unwrap()["notes"]["shrunk"]["limits"]
            .is_object()
    );
    scratch.run(&judge(&mock, "")).exits(0);
    assert_eq!(
        (scratch.outcomes("set/m"), mock.calls()),
        (vec!["fail".to_owned()], calls)
    );
}

#[test]
fn a_run_survives_spoiled_replies_and_two_kills() {
    let scratch = built(24);
    let mock = Mock::start(|number, _| match number % 8 {
        3 => respond(
            200,
            json!({"error": {"code": 502, "message": "upstream down"}}),
        ),
        7 => say("Let me think."),
        _ => verdict(1, "Fine.").set_delay(Duration::from_millis(30)),
    });
    let line = judge(&mock, "--concurrency 4 --max-retries 20");
    for calls in [6, 16] {
        let mut child = scratch
            .command(&line)
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        while mock.calls() < calls && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(5));
        }
        child.kill().unwrap();
        child.wait().unwrap();
    }
    scratch.run(&line).exits(0);
    assert_eq!(scratch.outcomes("set/m"), ["pass"; 24]);
    assert!((0..mock.calls()).filter(|number| number % 4 != 3).count() <= 24 + 2 * 4);
}

#[test]
fn a_cost_cap_holds_across_runs_and_a_dry_run_sends_nothing() {
    let scratch = built(8);
    let mock = Mock::start(|_, _| {
        let mut reply =
            completion(json!({"content": r#"{"score": 0, "detailed_analysis": "No."}"#}));
        reply["usage"]["cost"] = 1.0.into();
        respond(200, reply)
    });
    scratch
        .run(&judge(&mock, "--dry-run"))
        .exits(0)
        .says("8 calls");
    assert!(mock.calls() == 0 && !scratch.path("set/m/results.xlsx").exists());
    for _ in 0..2 {
        scratch.run(&judge(&mock, "--max-cost 5")).exits(3);
    }
    assert_eq!(
        (
            mock.calls(),
            scratch.json("set/m/summary.json")["unscored"].as_u64()
        ),
        (5, Some(3))
    );
}

#[test]
fn finchs_own_prompts_are_sent_unchanged_as_another_protocol() {
    let (scratch, mock) = (Scratch::new(), Mock::start(|_, _| verdict(1, "Fine.")));
    let parts = json!([{"type": "text", "text": "Their rubric"},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgo="}}]);
    let lines = [
        json!({"task_id": 7, "content_parts": parts}),
        json!({"task_id": "8", "content_parts": [], "error": "BadZipFile: x"}),
    ];
    scratch.write(
        "set/m/content_parts.jsonl",
        format!("{}\n{}\n", lines[0], lines[1]),
    );
    scratch.write("set/m/results.xlsx", "their results");
    scratch.run("finch judge set").exits(1).says("--model");
    scratch.run(&judge(&mock, "")).exits(0);
    assert_eq!(
        body(&mock.requests()[0])["messages"],
        json!([{"role": "user", "content": parts}])
    );
    assert_eq!(
        (scratch.outcomes("set/m"), mock.calls()),
        (vec!["pass".to_owned(), "review".to_owned()], 1)
    );
    assert_eq!(
        scratch.json("set/m/summary.json")["protocol"],
        "finch-upstream"
    );
    assert_eq!(
        scratch.read("set/m/results.before-tieout.xlsx"),
        "their results"
    );
    scratch
        .run(
            &judge(&mock, "-o alone/scores.xlsx --limit 1")
                .replace(" set ", " set/m/content_parts.jsonl "),
        )
        .exits(0);
    assert_eq!(scratch.result_rows("alone/scores.xlsx").len(), 2);
}

#[test]
fn a_long_or_odd_analysis_is_kept_whole_and_exported_as_text() {
    let analysis = format!("https://example.com/\u{7}{}", "x".repeat(40_000));
    let (scratch, sent) = (built(1), analysis.clone());
    let mock = Mock::start(move |_, _| verdict(0, &sent));
    // A folder cannot be replaced by a file, just as a workbook cannot while Excel has it open.
    std::fs::create_dir(scratch.path("set/m/results.xlsx")).unwrap();
    scratch
        .run(&judge(&mock, ""))
        .exits(0)
        .says("open in Excel");
    assert_eq!(
        scratch.json("set/m/verdicts.json")["tasks"][0]["reason"],
        analysis
    );
    let cell = &scratch.result_rows("set/m/results.new.xlsx")[1][6];
    assert!(cell.starts_with("https://example.com/") && cell.ends_with("has all of it]"));
}

#[test]
fn three_merged_shards_equal_one_run() {
    let (scratch, mock) = (
        Scratch::with_profit_tasks(9),
        Mock::start(|_, _| verdict(0, "No.")),
    );
    (0..8).for_each(|id| {
        scratch.write(
            &format!("out/m/{id}.xlsx"),
            if id % 2 == 0 { right() } else { wrong() },
        )
    });
    let run = |target: &str| {
        format!(
            "{} --judge cascade --model j --base-url {}",
            RUN.replace("dir set", &format!("dir {target}")),
            mock.url()
        )
    };
    scratch.run(&run("set")).exits(0);
    for shard in 0..3 {
        scratch
            .run(&format!(
                "{} --shard {shard}/3",
                run(&format!("part{shard}"))
            ))
            .exits(0);
    }
    scratch
        .run(&format!("{} --shard 1/3", run("part0")))
        .exits(1)
        .says("its own --target-dir");
    let merge = |parts: &[&str]| {
        tieout_finch::merge(
            &parts
                .iter()
                .map(|part| scratch.path(part))
                .collect::<Vec<_>>(),
            &scratch.path("all"),
        )
    };
    assert!(
        merge(&["part0", "part1"])
            .unwrap_err()
            .to_string()
            .contains("2/3 is missing")
    );
    assert!(
        merge(&["part0", "part1", "part1", "part2"])
            .unwrap_err()
            .to_string()
            .contains("twice")
    );
    merge(&["part2", "part0", "part1"]).unwrap();
    assert_eq!(
        scratch.read("all/m/summary.json"),
        scratch.read("set/m/summary.json")
    );
    assert_eq!(
        scratch.read("all/m/content_parts.jsonl"),
        scratch.read("set/m/content_parts.jsonl")
    );
    let calls = mock.calls();
    scratch
        .run(&judge(&mock, "--judge cascade").replace(" set ", " all "))
        .exits(0);
    assert_eq!(mock.calls(), calls);
    scratch.run("finch judge part1").exits(0);
    assert!(
        merge(&["part0", "part1", "part2"])
            .unwrap_err()
            .to_string()
            .contains("judge differs")
    );
}

#[test]
fn agreement_reads_labels_as_people_save_them() {
    let scratch = Scratch::with_profit_tasks(4);
    (0..4).for_each(|id| {
        scratch.write(
            &format!("out/m/{id}.xlsx"),
            if id < 2 { right() } else { wrong() },
        )
    });
    scratch.run(RUN).exits(0);
    scratch.write("labels.csv", "\u{feff}Labels, March\r\n\r\nModel;Task ID;Label\r\nm;0;Pass\r\nM;1;FAIL\r\nm;2.0;0\r\nm;3;fail\r\nm;9;pass\r\n");
    scratch
        .run("finch agreement set --labels labels.csv")
        .exits(0)
        .says("m task 1: judge pass, label fail")
        .says("m/9");
    let figures: Value = serde_json::from_str(
        &scratch
            .run("finch agreement set --labels labels.csv --json")
            .stdout,
    )
    .unwrap();
    assert_eq!(
        ["agreement", "precision", "recall", "kappa"].map(|name| figures[name]["value"].clone()),
        [0.75, 0.5, 1.0, 0.5]
    );
    scratch.write("labels.csv", "model,task_id,label\nm,0,maybe\n");
    scratch
        .run("finch agreement set --labels labels.csv")
        .exits(1)
        .says("row 2");
}
