//! A model judges the checks that the rules leave undecided.

use serde_json::{Value, json};

use crate::batch_service::BatchService;
use crate::finch_fixtures::{RUN, right, sales, wrong};
use crate::support::{Mock, Scratch, completion, respond, say};

impl Scratch {
    /// Each task's key has the profit column, which the rules decide, and a criterion, which they cannot.
    pub(crate) fn with_open_check(outputs: &[Vec<u8>]) -> Self {
        let scratch = Self::with_profit_tasks(outputs.len());
        let key = json!({"checks": [
            {"id": "profit", "kind": "cells", "asks": "Profit is right", "at": "Sales!D2:D6", "weight": 21.75},
            {"id": "heading", "kind": "criterion", "asks": "The column has a heading", "weight": 7.25},
        ]});
        for (id, output) in outputs.iter().enumerate() {
            scratch.write(&format!("data/keys/{id}.json"), key.to_string());
            scratch.write(&format!("out/contestant/{id}.xlsx"), output);
        }
        scratch
    }

    pub(crate) fn judged(&self, task: usize) -> Value {
        self.json("set/contestant/verdicts.json")["tasks"][task].clone()
    }

    pub(crate) fn hearing(&self, task: &str) -> Value {
        self.json("set/contestant/hearings.json")["tasks"][task][0].clone()
    }
}

pub(crate) fn cascade(mock: &Mock, flags: &str) -> String {
    format!(
        "{RUN} --no-prompts --judge cascade --model j --api-key none --base-url {}/v1 {flags}",
        mock.url()
    )
}

/// Answers on checks from the first on. Each rests on D2, quoted as this value.
pub(crate) fn answers(words: &[&str], d2: &str) -> String {
    let cells = json!([{"side": "output", "cell": "Sales!D2", "value": d2}]);
    let checks = (1..).zip(words).map(
        |(check, word)| json!({"check": check, "reason": "Seen.", "cells": cells, "answer": word}),
    );
    json!({"checks": checks.collect::<Value>()}).to_string()
}

fn sent(mock: &Mock, number: usize) -> String {
    String::from_utf8(mock.requests()[number].body.clone()).unwrap()
}

#[test]
fn only_undecided_checks_are_asked_and_a_proof_stands() {
    let scratch = Scratch::with_open_check(&[right(), wrong(), b"prose".into()]);
    let mock = Mock::start(|number, _| say(&answers(&["met", "met"], ["626", "=B2+C2"][number])));
    for _ in 0..2 {
        scratch.run(&cascade(&mock, "--concurrency 1")).exits(0);
    }
    assert_eq!(
        (
            scratch.outcomes("set/contestant").join(" ").as_str(),
            mock.calls()
        ),
        ("pass fail fail", 2)
    );
    assert!(sent(&mock, 0).contains("The column has a heading"));
    for hidden in ["Profit is right", "7.25", "contestant"] {
        assert!(!sent(&mock, 1).contains(hidden), "{hidden}");
    }
    let checks = &scratch.judged(1)["checks"];
    assert_eq!(
        [
            &checks[0]["decided_by"],
            &checks[1]["decided_by"],
            &checks[1]["status"]
        ],
        ["rules", "j", "met"]
    );
    assert_eq!(
        [&scratch.judged(0)["credit"], &scratch.judged(1)["credit"]],
        [1.0, 0.25]
    );

    scratch.write(
        "labels.csv",
        "model,task_id,label,check\ncontestant,0,unmet,heading\ncontestant,1,unmet,profit\n",
    );
    let agreement: Value = serde_json::from_str(
        &scratch
            .run("finch agreement set --labels labels.csv --json")
            .exits(0)
            .stdout,
    )
    .unwrap();
    let [by_rules, by_models] =
        ["by_rules", "by_models"].map(|who| &agreement["checks"][who]["agreement"]["value"]);
    assert_eq!([by_rules, by_models], [1.0, 0.0]);

    scratch
        .run("report set --labels labels.csv --out report")
        .exits(0);
    let ranked = &scratch.json("report/leaderboard.json")["finch"][0];
    assert_eq!([&ranked["score"], &ranked["credit"]], [0.0, 1.0 / 3.0]);
    for export in ["md", "csv", "tex"] {
        let text = scratch.read(&format!("report/leaderboard.{export}"));
        assert!(
            text.to_lowercase().contains("credit")
                && (text.contains("33.3") || text.contains("0.333")),
            "{text}"
        );
    }
}

#[test]
fn an_answer_that_misquotes_a_cell_is_void() {
    let scratch = Scratch::with_open_check(&[right()]);
    let mock = Mock::start(|_, _| say(&answers(&["met"], "999")));
    scratch.run(&cascade(&mock, "")).exits(0);
    assert_eq!(scratch.outcomes("set/contestant"), ["review"]);
    assert_eq!(
        scratch.hearing("0")["answers"][0]["void"],
        "Sales!D2 of the output does not hold \"999\""
    );
}

#[test]
fn votes_are_counted_for_each_check_and_a_lacking_one_is_no_verdict() {
    let scratch = Scratch::with_open_check(&[right()]);
    let criteria = ["a", "b", "c"].map(|id| json!({"id": id, "kind": "criterion", "asks": id}));
    scratch.write("data/keys/0.json", json!({"checks": criteria}).to_string());
    let mock = Mock::start(|number, _| match number {
        0 => say(&answers(&["met", "unmet", "met"], "626")),
        1 => say(&answers(&["unmet", "met", "unmet"], "626")),
        2 => respond(503, json!({"error": {"message": "away"}})),
        _ => say(&answers(&["met", "met", "cannot_tell"], "626")),
    });
    let line = cascade(&mock, "--votes 3 --concurrency 1 --max-retries 0");
    scratch.run(&line).exits(3);
    assert_eq!(scratch.outcomes("set/contestant"), ["unscored"]);
    scratch.run(&line).exits(0);
    let task = scratch.judged(0);
    assert_eq!(
        [0, 1, 2].map(|check| &task["checks"][check]["status"]),
        ["met", "met", "undecided"]
    );
    assert_eq!((&task["outcome"], mock.calls()), (&json!("review"), 4));
}

#[test]
fn a_rubric_needs_no_reference_and_may_hold_penalties() {
    let scratch = Scratch::new();
    let gdpval = json!([
        {"score": 3, "criterion": "Profit is shown", "required": null, "rubric_item_id": "a1", "tags": []},
        {"score": 1, "criterion": "It has a total", "required": null, "rubric_item_id": "a2", "tags": []},
        {"score": -1, "criterion": "It invents figures", "required": null, "rubric_item_id": "a3", "tags": []},
    ]);
    let banker = json!([
        {"criterion": "Profit is shown", "weight": 10, "category": "Technical"},
        {"criterion": "It has a total", "weight": 5, "category": "Technical"},
        {"criterion": "It is tidy", "weight": 5, "category": "Client"},
    ]);
    let task =
        |id, rubric| json!({"id": id, "instruction_en": "Show the profit.", "rubric": rubric});
    scratch.write_tasks(&[task("0", gdpval.to_string().into()), task("1", banker)]);
    (0..2).for_each(|id| scratch.write(&format!("out/contestant/{id}.xlsx"), right()));
    let mock = Mock::start(|_, _| say(&answers(&["met", "unmet", "met"], "626")));
    scratch.run(&cascade(&mock, "")).exits(0);
    assert_eq!(
        [0, 1].map(|task| scratch.judged(task)["credit"].clone()),
        [0.5, 0.75]
    );
    assert!(sent(&mock, 0).contains("Region 5"));
}

#[test]
fn a_prompt_is_cut_until_it_fits_and_is_kept_as_it_was_sent() {
    let scratch = Scratch::with_open_check(&[sales(900, Some("=B#-C#"))]);
    let mock = Mock::start(|_, request| match request.body.len() {
        ..12_000 => say(&answers(&["met"], "626")),
        _ => respond(
            400,
            json!({"error": {"code": "context_length_exceeded", "message": "too long"}}),
        ),
    });
    let line = cascade(&mock, "--max-images 0");
    scratch.run(&line).exits(0);
    let (hearing, calls) = (scratch.hearing("0"), mock.calls());
    assert_eq!(hearing["cuts"].as_array().unwrap().len(), calls - 1);
    let mut prompt = hearing["prompt"]
        .as_array()
        .unwrap()
        .iter()
        .map(|part| part["text"].to_string());
    assert!(
        calls > 1 && prompt.all(|text| sent(&mock, calls - 1).contains(text.trim_matches('"')))
    );
    scratch.run(&line).exits(0);
    assert_eq!((scratch.hearing("0"), mock.calls()), (hearing, calls));
}

#[test]
fn checks_and_whole_verdicts_go_in_batches() {
    let service = BatchService::start(|body| {
        let is_checklist = body.to_string().contains("## Check 1");
        let text = if is_checklist {
            answers(&["met"], "626")
        } else {
            json!({"score": 0, "detailed_analysis": "No."}).to_string()
        };
        (200, completion(json!({"content": text})))
    });
    let scratch = Scratch::with_open_check(&[right(), right(), right()]);
    let line = cascade(&service.mock, "--provider openai --batch --max-images 0");
    scratch.run(&line).exits(0);
    assert_eq!(scratch.outcomes("set/contestant"), ["pass"; 3]);
    scratch.run(&line.replace("cascade", "llm")).exits(0);
    assert_eq!(
        (scratch.outcomes("set/contestant"), service.sizes()),
        (vec!["fail".to_owned(); 3], vec![3, 3])
    );
}
