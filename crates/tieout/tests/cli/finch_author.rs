//! A model writes the keys.

use serde_json::{Value, json};

use crate::finch_fixtures::{RUN, right, wrong};
use crate::support::{Mock, Scratch, respond, say};

fn proposal(at: &str) -> Value {
    json!({
        "checks": [
            {"asks": "Profit for each region", "kind": "cells", "at": at},
            {"asks": "The first profit", "kind": "figure", "at": "Sales!D2", "labels": ["Profit"], "value": 1, "required": false},
        ],
        "contradictions": [{"at": "Sales!D1", "problem": "It is not bold."}],
    })
}

#[test]
fn a_key_that_fails_its_audit_is_sent_back_once() {
    let scratch = Scratch::with_profit_tasks(4);
    let persons =
        json!({"checks": [{"id": "mine", "kind": "cells", "at": "Sales!D2"}]}).to_string();
    scratch.write("data/keys/3.json", &persons);
    let mock = Mock::start(|_, request| {
        let text = String::from_utf8_lossy(&request.body);
        let is_right = text.contains("(task 0)")
            || text.contains("(task 1)") && text.contains("fails its audit");
        // The untouched source would pass a key of the revenue alone.
        say(&proposal(if is_right {
            "Sales!D2:D6"
        } else {
            "Sales!B2:B6"
        })
        .to_string())
    });
    let line = format!(
        "finch keys --dataset-dir data --model a --base-url {}/v1",
        mock.url()
    );
    for _ in 0..2 {
        scratch
            .run(&line)
            .exits(0)
            .says("2 keys by a and 1 by rules")
            .says("Sales!D1: It is not bold.");
    }
    assert_eq!(
        (mock.calls(), scratch.read("data/keys/3.json")),
        (5, persons)
    );
    let keys = [0, 1, 2].map(|id| scratch.json(&format!("data/keys/{id}.json")));
    assert_eq!(
        keys.each_ref().map(|key| &key["author"]),
        ["model", "model", "rules"]
    );
    assert_eq!(keys[0]["checks"][1]["value"].as_f64(), Some(626.0));
    assert_eq!(
        scratch.json("data/keys/by-model/review.json")["tasks"]["0"]["contradictions"][0]["at"],
        "Sales!D1"
    );

    scratch.write("out/m/0.xlsx", right());
    scratch.write("out/m/1.xlsx", wrong());
    scratch.run(&format!("{RUN} --no-prompts")).exits(0);
    assert_eq!(scratch.outcomes("set/m")[..2], ["pass", "fail"]);
}

#[test]
fn a_proposal_is_sent_back_in_its_own_terms() {
    let scratch = Scratch::with_profit_tasks(1);
    let mock = Mock::start(|number, _| {
        let check =
            json!({"asks": "Profit", "kind": "table", "at": "Sales!D1", "required": number > 0});
        say(&json!({"checks": [check]}).to_string())
    });
    let line = format!(
        "finch keys --dataset-dir data --model a --base-url {}/v1",
        mock.url()
    );
    scratch.run(&line).exits(0).says("has only one row");
    assert!(String::from_utf8_lossy(&mock.requests()[1].body).contains("no check is required"));
}

#[test]
fn a_reply_that_is_cut_off_names_the_cure() {
    let scratch = Scratch::with_profit_tasks(1);
    let mock = Mock::start(|_, _| {
        let message = json!({"content": "{\"checks\": [{\"asks\": \"Profit\", \"kind"});
        respond(
            200,
            json!({"choices": [{"message": message, "finish_reason": "length"}]}),
        )
    });
    let line = format!(
        "finch keys --dataset-dir data --model a --base-url {}/v1",
        mock.url()
    );
    scratch
        .run(&line)
        .exits(0)
        .says("--max-tokens")
        .says("0 keys by a and 1 by rules");
    assert!(String::from_utf8_lossy(&mock.requests()[1].body).contains("must be shorter"));
}
