//! No outage becomes a score, and nothing finished is paid for twice.

use std::fs;
use std::process::{Child, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::gym_fixtures::{action, calling, eval, right, right_at_cost, row_of};
use crate::support::{Mock, Scratch, completion, respond, say};

const KEY: &str = "sk-test-0123456789";

fn error(status: u16, message: &str) -> ResponseTemplate {
    respond(
        status,
        json!({"error": {"code": status, "message": message}}),
    )
}

/// Starts a run, and returns once the mock has had this many calls.
fn run_until(scratch: &Scratch, mock: &Mock, flags: &str, calls: usize) -> Child {
    let mut child = scratch
        .command(&eval(mock, flags))
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while mock.calls() < calls && child.try_wait().unwrap().is_none() {
        sleep(Duration::from_millis(5));
    }
    child
}

#[test]
fn a_run_that_is_spoiled_and_killed_twice_ends_whole() {
    let mock = Mock::start(|number, request| match number % 24 {
        3 => respond(
            200,
            json!({"choices": null, "error": {"code": 429, "message": "upstream"}}),
        ),
        7 => ResponseTemplate::new(200).set_body_string("  \n  "),
        11 => ResponseTemplate::new(200).set_body_string("{\"choices\": [{\"mess"),
        15 => error(503, &format!("overloaded for {KEY}")),
        19 => error(429, "slow down").insert_header("retry-after", "0.05"),
        23 => respond(
            200,
            json!({"choices": [{"message": {"content": "WAIT()"}, "finish_reason": "error"}]}),
        ),
        _ => right(request),
    });
    let (scratch, flags) = (
        Scratch::with_rows(300),
        format!("--concurrency 16 --api-key {KEY}"),
    );
    for calls in [100, 250] {
        let mut child = run_until(&scratch, &mock, &flags, calls);
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    scratch.run(&eval(&mock, &flags)).exits(0);
    let paid = (0..mock.calls()).filter(|number| number % 4 != 3).count();
    println!("{paid} paid calls for 300 rows");
    assert!(
        scratch.counts() == [300, 0, 0] && paid <= 300 + 2 * 16,
        "{paid}"
    );
    assert!(scratch.files_holding("", KEY).is_empty());
}

#[test]
fn a_half_written_record_is_asked_again_and_a_whole_one_is_not() {
    let (scratch, mock) = (
        Scratch::with_rows(10),
        Mock::start(|_, request| right(request)),
    );
    for (limit, cut) in [(6, 1), (8, 200)] {
        scratch
            .run(&eval(&mock, &format!("--limit {limit}")))
            .exits(0);
        let journal = scratch.read("run/journal.jsonl");
        scratch.write("run/journal.jsonl", &journal[..journal.len() - cut]);
    }
    scratch.run(&eval(&mock, "")).exits(0);
    assert_eq!(
        (
            mock.calls(),
            scratch.counts(),
            scratch.json_lines("run/journal.jsonl").len()
        ),
        (11, [10, 0, 0], 10)
    );
}

#[test]
fn only_the_outages_are_asked_again_even_after_the_folder_moves() {
    let mock = Mock::start(|number, request| match row_of(request) {
        0..3 if number < 10 => right(request).set_delay(Duration::from_secs(30)),
        3..5 => say("WAIT()"),
        _ => right(request),
    });
    let scratch = Scratch::with_rows(10);
    scratch
        .run(&eval(&mock, "--timeout 3 --max-retries 1").replace(" run ", " first "))
        .exits(3)
        .says("no whole reply within 3 s");
    assert_eq!(
        scratch.json("first/summary.json")["models"]["m"]["accuracy"],
        5.0 / 7.0
    );
    fs::rename(scratch.path("first"), scratch.path("run")).unwrap();
    scratch.run(&eval(&mock, "")).exits(0);
    assert_eq!((mock.calls(), scratch.counts()), (13, [8, 0, 0]));
}

#[test]
fn a_bad_key_stops_that_model_with_the_providers_words_while_others_go_on() {
    let mock =
        Mock::start(
            |_, request| match request.body_json::<Value>().unwrap()["model"].as_str() {
                Some("bad") => error(401, &format!("No such key: {KEY}")),
                _ => right(request),
            },
        );
    let scratch = Scratch::with_rows(30);
    let ran = scratch
        .run(&eval(&mock, &format!("--concurrency 2 --api-key {KEY}")).replace(" m ", " bad,m "))
        .exits(3)
        .says("No such key");
    assert!(mock.calls() <= 32 && scratch.counts() == [30, 0, 0]);
    assert_eq!(
        scratch.json("run/summary.json")["models"]["bad"]["accuracy"],
        Value::Null
    );
    assert!(!ran.stderr.contains(KEY) && scratch.files_holding("", KEY).is_empty());
}

#[test]
fn a_model_that_refuses_histories_gets_no_score_from_the_rows_that_worked() {
    let mock = Mock::start(|_, request| {
        if row_of(request).is_multiple_of(10) {
            right(request)
        } else {
            error(400, "missing thought signature")
        }
    });
    let scratch = Scratch::with_rows(100);
    scratch
        .run(&eval(&mock, "--concurrency 2"))
        .exits(3)
        .says("missing thought signature");
    assert!(mock.calls() < 10);
    assert_eq!(
        scratch.json("run/summary.json")["models"]["m"]["accuracy"],
        Value::Null
    );
    scratch.run("report run --out report").exits(0);
    assert_eq!(
        scratch.json("report/leaderboard.json")["gym"][0]["score"],
        Value::Null
    );
}

#[test]
fn a_filter_is_the_providers_fault_and_a_cut_off_reply_the_models() {
    let ended = |reason: &str| {
        respond(
            200,
            json!({"choices": [{"message": {"content": null}, "finish_reason": reason}]}),
        )
    };
    let mock = Mock::start(move |_, request| match row_of(request) {
        0 => ended("content_filter"),
        1 => ended("length"),
        _ => respond(200, completion(json!({"content": null, "refusal": "No."}))),
    });
    let scratch = Scratch::with_rows(3);
    scratch.run(&eval(&mock, "")).exits(3);
    let failures = &scratch.json("run/summary.json")["models"]["m"]["failures"];
    assert_eq!(
        (
            mock.calls(),
            scratch.counts(),
            &failures["cut_off"],
            &failures["refusal"]
        ),
        (3, [0, 2, 1], &json!(1), &json!(1))
    );
}

#[test]
fn the_cost_cap_holds_across_restarts_and_counts_calls_in_flight() {
    let mock =
        Mock::start(|_, request| right_at_cost(request, 0.01).set_delay(Duration::from_millis(20)));
    let scratch = Scratch::with_rows(100);
    for _ in 0..2 {
        scratch
            .run(&eval(&mock, "--max-cost 0.5 --concurrency 16"))
            .exits(3)
            .says("$0.50 spent");
    }
    assert_eq!((mock.calls(), scratch.counts()), (50, [50, 0, 50]));
}

#[test]
fn spend_does_not_reset_on_resume() {
    let (scratch, mock) = (
        Scratch::with_rows(10),
        Mock::start(|_, request| right_at_cost(request, 1.0)),
    );
    scratch.run(&eval(&mock, "--max-cost 5 --limit 3")).exits(0);
    scratch
        .run(&eval(&mock, "--max-cost 5"))
        .exits(3)
        .says("$5.00 spent");
    assert_eq!(mock.calls(), 5);
}

#[test]
fn a_cap_needs_a_cost_from_replies_or_from_prices() {
    let (scratch, mock) = (
        Scratch::with_rows(10),
        Mock::start(|_, request| right(request)),
    );
    scratch
        .run(&eval(&mock, "--max-cost 1"))
        .exits(3)
        .says("state no cost");
    assert_eq!(mock.calls(), 1);
    scratch
        .run(&eval(
            &mock,
            "--max-cost 1 --input-price 10 --output-price 100",
        ))
        .exits(0);
    assert_eq!(scratch.json_lines("run/journal.jsonl")[9]["cost"], 0.002);
}

#[test]
fn changed_settings_are_named_and_never_mixed() {
    let mock = Mock::start(|number, request| {
        if number < 3 {
            right(request)
        } else {
            say("WAIT()")
        }
    });
    let scratch = Scratch::with_rows(3);
    scratch.run(&eval(&mock, "")).exits(0);
    scratch
        .run(&eval(&mock, "--temperature 0.7"))
        .exits(0)
        .says("temperature: unset, then 0.7");
    assert_eq!(scratch.counts(), [0, 0, 0]);
    scratch.run(&eval(&mock, "")).exits(0);
    assert_eq!((mock.calls(), scratch.counts()), (6, [3, 0, 0]));
}

#[test]
fn several_back_ends_are_recorded_and_warned_of() {
    let mock = Mock::start(|number, request| {
        let mut body = calling(&action(row_of(request)));
        body["provider"] = ["North", "South"][number % 2].into();
        respond(200, body)
    });
    let scratch = Scratch::with_rows(4);
    scratch.run(&eval(&mock, "")).exits(0).says("North, South");
    assert!(
        scratch
            .json_lines("run/journal.jsonl")
            .iter()
            .all(|record| record["provider"].is_string() && record["raw"].is_object())
    );
    scratch
        .run("report run --out report")
        .exits(0)
        .says("North, South");
}

#[test]
fn an_unusable_or_busy_journal_fails_before_any_call() {
    let (scratch, mock) = (
        Scratch::with_rows(1),
        Mock::start(|_, request| right(request).set_delay(Duration::from_secs(30))),
    );
    scratch.write("run", "a file where the folder belongs");
    scratch.run(&eval(&mock, "")).exits(1).says("run");
    fs::remove_file(scratch.path("run")).unwrap();
    let mut first = run_until(&scratch, &mock, "", 1);
    let second = scratch.run(&eval(&mock, ""));
    first.kill().and_then(|()| first.wait()).unwrap();
    second.exits(1).says("another tieout process");
    assert_eq!(mock.calls(), 1);
}

#[cfg(unix)]
#[test]
fn ctrl_c_saves_the_calls_in_flight() {
    let mock = Mock::start(|_, request| right(request).set_delay(Duration::from_secs(2)));
    let scratch = Scratch::with_rows(40);
    let mut child = run_until(&scratch, &mock, "--concurrency 4", 4);
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -INT {}", child.id())])
        .status()
        .unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(3));
    assert!(mock.calls() < 40 && scratch.counts()[0] == mock.calls() as u64);
}

#[cfg(unix)]
#[test]
fn a_run_continues_after_its_disk_was_full() {
    let (scratch, mock) = (
        Scratch::with_rows(30),
        Mock::start(|_, request| right(request)),
    );
    // A limit on a file's size fails a write part of the way through, as a full disk does.
    let line = format!(
        "trap '' XFSZ; ulimit -f 24; set -f; exec \"$0\" {}",
        eval(&mock, "--concurrency 1")
    );
    let mut limited = std::process::Command::new("sh");
    limited
        .args(["-c", &line, env!("CARGO_BIN_EXE_tieout")])
        .current_dir(scratch.path(""))
        .env_clear();
    crate::support::Ran::of(&mut limited)
        .exits(1)
        .says("cannot write run/journal.jsonl");
    scratch.run(&eval(&mock, "")).exits(0);
    assert_eq!((mock.calls(), scratch.counts()), (31, [30, 0, 0]));
}
