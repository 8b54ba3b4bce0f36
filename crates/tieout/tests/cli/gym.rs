//! `gym eval`, `score` and `audit`, and merging shards.

use base64::prelude::*;
use serde_json::{Value, json};
use tieout_gym::{Content, Row};
use tieout_run::Image;

use crate::gym_fixtures::{action, calling, eval, right, row, row_of};
use crate::support::{Mock, Scratch, respond, say};

const SCORE: &str = "gym score data --predictions m.jsonl --output-dir run";

#[test]
fn the_reference_scores_one_and_a_second_run_makes_no_call() {
    let (scratch, mock) = (
        Scratch::with_rows(20),
        Mock::start(|_, request| right(request)),
    );
    scratch
        .run(&eval(&mock, ""))
        .exits(0)
        .says("100.0%")
        .says("20 new replies");
    let first = scratch.read("run/summary.json");
    scratch.run(&eval(&mock, "")).exits(0).says("20 reused");
    assert_eq!(
        (
            mock.calls(),
            scratch.counts(),
            scratch.read("run/summary.json")
        ),
        (20, [20, 0, 0], first)
    );
    let image = BASE64_STANDARD.encode(&row(0).images[0].bytes);
    let sent = mock
        .requests()
        .into_iter()
        .find(|request| row_of(request) == 0)
        .unwrap()
        .body_json::<Value>()
        .unwrap();
    assert_eq!(
        sent["messages"][1]["content"][2]["image_url"]["url"],
        format!("data:image/jpeg;base64,{image}")
    );
    assert!(scratch.files_holding("run", &image[..60]).is_empty());
}

#[test]
fn prose_scores_zero_and_stays_in_the_denominator() {
    let (scratch, mock) = (
        Scratch::with_rows(5),
        Mock::start(|_, _| say("I would click Save.")),
    );
    scratch.run(&eval(&mock, "")).exits(0);
    assert_eq!(
        (
            scratch.counts(),
            &scratch.json("run/summary.json")["models"]["m"]["accuracy"]
        ),
        ([0, 5, 0], &json!(0.0))
    );
}

#[test]
fn rollouts_are_separate_calls_and_one_changed_byte_is_a_new_question() {
    let mock = Mock::start(|number, request| {
        if number % 3 == 0 {
            right(request)
        } else {
            say("WAIT()")
        }
    });
    let scratch = Scratch::with_rows(2);
    for _ in 0..2 {
        scratch
            .run(&eval(&mock, "--rollouts 3 --concurrency 1"))
            .exits(0);
    }
    let model = &scratch.json("run/summary.json")["models"]["m"];
    assert_eq!(
        (mock.calls(), &model["examples"], &model["correct"]),
        (6, &json!(2), &json!(2))
    );
    assert_eq!(
        (&model["pass_at_k"]["3"], &model["pass_hat_k"]["2"]),
        (&json!(1.0), &json!(0.0))
    );
    let changed = Row {
        images: vec![Image::new([&row(0).images[0].bytes[..], &[0]].concat())],
        ..row(0)
    };
    scratch.write_rows("data/test-0.parquet", [row(1), changed]);
    scratch.run(&eval(&mock, "--rollouts 3")).exits(0);
    assert_eq!(mock.calls(), 9);
}

#[test]
fn only_the_latest_screenshots_are_sent_and_that_is_recorded() {
    let (scratch, mock) = (
        Scratch::with_rows(2),
        Mock::start(|_, request| right(request)),
    );
    scratch.run(&eval(&mock, "--max-screenshots 1")).exits(0);
    let body = String::from_utf8(
        mock.requests()
            .into_iter()
            .find(|request| row_of(request) == 1)
            .unwrap()
            .body,
    )
    .unwrap();
    assert!(
        body.matches("data:image").count() == 1
            && body.contains(&BASE64_STANDARD.encode(&row(1).images[1].bytes))
    );
    assert_eq!(
        scratch.json("run/summary.json")["models"]["m"]["settings"]["max_screenshots"],
        1
    );
}

fn faulty_rows() -> Vec<Row> {
    let mut rows: Vec<Row> = (0..6).map(row).collect();
    rows[1].ground_truth = "[{".into();
    rows[2].messages[1].content.push(Content::Image(7));
    rows[3].images[0] = Image::new(&b"not a picture"[..]);
    rows[4].ground_truth = json!([{"action": "left_click", "coordinate": [1400, 20]}]).to_string();
    rows.push(row(5));
    rows
}

#[test]
fn a_faulty_row_is_excluded_named_and_not_paid_for() {
    let (scratch, mock) = (Scratch::new(), Mock::start(|_, request| right(request)));
    scratch.write_rows("data/test-0.parquet", faulty_rows());
    scratch
        .run(&eval(&mock, ""))
        .exits(0)
        .says("row 1 is excluded")
        .says("image index 7");
    assert_eq!((mock.calls(), scratch.counts()), (5, [4, 0, 0]));
}

#[test]
fn an_audit_finds_each_kind_of_fault_and_leak() {
    let scratch = Scratch::with_rows(20);
    scratch.write_rows("faulty.parquet", faulty_rows());
    let audit = |flags: &str| {
        serde_json::from_str::<Value>(
            &scratch
                .run(&format!("gym audit --json {flags}"))
                .exits(0)
                .stdout,
        )
        .unwrap()
    };
    let found = |audit: Value| {
        audit["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|f| format!("{} {}", f["index"], f["kind"].as_str().unwrap()))
            .collect::<Vec<_>>()
    };
    let expected = [
        "1 unreadable_reference",
        "2 bad_image_index",
        "3 undecodable_image",
        "4 reference_out_of_range",
        "6 duplicate",
    ];
    assert_eq!(found(audit("faulty.parquet")), expected);
    let clean = audit("data");
    assert_eq!(
        ["reference", "centre_click", "repeat_last_action"]
            .map(|name| clean["baselines"][name]["correct"].clone()),
        [20, 0, 0]
    );
    assert_eq!(
        (&clean["episodes"], found(clean.clone()).len()),
        (&json!(2), 0)
    );
    let leaks = found(audit("data --against faulty.parquet"));
    assert!(
        leaks.contains(&"9 leaked_task".into())
            && !leaks.contains(&"10 leaked_task".into())
            && leaks.contains(&"10 leaked_screenshot".into())
    );
}

#[test]
fn predictions_as_people_save_them_give_the_same_scores() {
    let scratch = Scratch::with_rows(4);
    let message = &calling(&action(1))["choices"][0]["message"];
    let lines = [
        json!({"index": "0", "response": action(0).to_string()}),
        json!({"Index": 1.0, "Response": message}),
        json!({"index": 3, "response": null}),
    ];
    scratch.write(
        "m.jsonl",
        format!("\u{feff}{}\r\n\r\n{}\r\n{}", lines[1], lines[0], lines[2]),
    );
    scratch
        .run(SCORE)
        .exits(0)
        .says("1 replies are missing, the first at index 2");
    assert_eq!(scratch.counts(), [2, 2, 0]);
    let cases = [
        (
            "{\"index\": 4, \"response\": \"\"}",
            "line 1: index 4 is past",
        ),
        (
            "{\"index\": 0, \"response\": \"\"}\n{\"index\": 0, \"response\": \"\"}",
            "line 2: index 0 is given twice",
        ),
        ("{\"index\": 0, \"text\": \"\"}", "`response` is missing"),
        ("{\"index\": 0, \"response\": \"\"}\n{\"ind", "line 2"),
    ];
    for (text, said) in cases {
        scratch.write("m.jsonl", text);
        scratch.run(SCORE).exits(1).says("m.jsonl").says(said);
    }
}

#[test]
fn a_wrong_coordinate_space_is_warned_of_and_mended_without_a_call() {
    let in_pixels = |row: usize| json!({"action": "left_click", "coordinate": [(100 + row) as f64 * 0.208, 555.0 * 0.116]});
    let (scratch, mock) = (
        Scratch::with_rows(4),
        Mock::start(move |_, request| respond(200, calling(&in_pixels(row_of(request))))),
    );
    scratch
        .run(&eval(&mock, ""))
        .exits(0)
        .says("4 would be with --coordinates pixels");
    std::fs::remove_dir_all(scratch.path("data")).unwrap();
    scratch
        .run("gym score --run run --coordinates x=pixels")
        .exits(2);
    scratch
        .run("gym score --run run --coordinates m=pixels")
        .exits(0)
        .says("4 flipped")
        .says("m row 0 rollout 0: wrong, now correct");
    assert_eq!((mock.calls(), scratch.counts()), (4, [4, 0, 0]));
    assert_eq!(
        scratch.json("run/previous/1/summary.json")["models"]["m"]["correct"],
        0
    );
    scratch
        .run("gym score --run run --tolerance 14 --output-dir other")
        .exits(0)
        .says("tolerance=14")
        .says("0 flipped");
    assert!(
        scratch.json("run/summary.json")["protocol"]
            .as_str()
            .unwrap()
            .contains("tolerance=30")
    );
}

#[test]
fn three_merged_shards_equal_one_run() {
    let mock = Mock::start(|_, request| {
        if row_of(request).is_multiple_of(3) {
            say("WAIT()")
        } else {
            right(request)
        }
    });
    let scratch = Scratch::with_rows(40);
    let shard = |name: &str, flags: &str| {
        scratch
            .run(&eval(&mock, flags).replace(" run ", &format!(" {name} ")))
            .exits(0)
    };
    shard("run", "");
    (1..=3).for_each(|index| drop(shard(&format!("s{index}"), &format!("--shard {index}/3"))));
    assert_eq!(mock.calls(), 80);
    scratch.run("merge s3 s1 s2 --out whole").exits(0);
    assert_eq!(
        scratch.read("whole/summary.json"),
        scratch.read("run/summary.json")
    );
    shard("whole", "");
    assert_eq!(mock.calls(), 80);
    shard("warm", "--shard 2/3 --temperature 1");
    scratch
        .run("merge s1 s3 --out bad")
        .exits(1)
        .says("shard 2/3 is missing");
    scratch
        .run("merge s1 s1 s2 s3 --out bad")
        .exits(1)
        .says("given twice");
    scratch
        .run("merge s1 warm s3 --out bad")
        .exits(1)
        .says("temperature");
    assert!(!scratch.path("bad").exists());
}
