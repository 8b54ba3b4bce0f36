//! `gym targets`, its judge, and scoring and reporting by target.

use serde_json::{Value, json};
use tieout_gym::Row;
use tieout_run::Image;
use wiremock::{Request, ResponseTemplate};

use crate::gym_fixtures::{eval, right, row};
use crate::support::{Mock, Scratch, completion, respond, say};

/// Two wide fields, one close under the other: from 100 to 700 across, and from 500 to 520 and 526 to 546 down.
fn form() -> Image {
    let picture = image::RgbImage::from_fn(1000, 1000, |x, y| {
        let is_field =
            (100..700).contains(&x) && [500..520, 526..546].iter().any(|rows| rows.contains(&y));
        [if is_field { 200 } else { 255 }; 3].into()
    });
    let mut bytes = std::io::Cursor::new(Vec::new());
    picture
        .write_to(&mut bytes, image::ImageFormat::Png)
        .unwrap();
    Image::new(bytes.into_inner())
}

fn click(x: u32, y: u32) -> Value {
    json!([{"action": "left_click", "coordinate": [x, y]}])
}

fn typing(text: &str) -> Value {
    json!([{"action": "type", "text": text}])
}

/// Row 0 clicks the upper field, row 1 blank paper, and row 2 types.
fn with_form() -> Scratch {
    let (scratch, screenshot) = (Scratch::new(), form());
    let references = [click(150, 512), click(900, 100), typing("Acme")];
    let rows = (0..).zip(references).map(|(number, reference)| Row {
        images: vec![screenshot.clone()],
        ground_truth: reference.to_string(),
        ..row(10 * number)
    });
    scratch.write_rows("data/test-0.parquet", rows);
    scratch
}

fn predict(scratch: &Scratch, model: &str, replies: [Value; 3]) {
    let lines = (0..).zip(replies).map(|(index, reply)| {
        format!(
            "{}\n",
            json!({"index": index, "response": reply.to_string()})
        )
    });
    scratch.write(&format!("{model}.jsonl"), lines.collect::<String>());
    let line = format!("gym score data --predictions {model}.jsonl --output-dir run");
    scratch.run(&line).exits(0);
}

/// Each row's verdict on target, for one model.
fn verdicts(scratch: &Scratch, model: &str) -> Vec<bool> {
    scratch
        .run("gym score --run run --targets t.jsonl")
        .exits(0);
    let scores = scratch.json_lines("run/scores.jsonl");
    let own = scores.iter().filter(|score| score["model"] == model);
    own.map(|score| score["on_target"].as_bool().unwrap())
        .collect()
}

fn judge(mock: &Mock, flags: &str) -> String {
    let url = mock.url();
    format!("gym targets data --out t.jsonl --run run --model j --base-url {url}/v1 {flags}")
}

fn prompt(request: &Request) -> String {
    let body: Value = request.body_json().unwrap();
    let parts = &body["messages"][0]["content"];
    assert!(
        parts[0]["image_url"]["url"]
            .as_str()
            .unwrap()
            .starts_with("data:image/jpeg")
    );
    parts[1]["text"].as_str().unwrap().into()
}

fn ruling(verdict: &str) -> ResponseTemplate {
    say(&format!(
        "```json\n{}\n```",
        json!({"reason": "So it is.", "verdict": verdict})
    ))
}

#[test]
fn targets_add_a_score_and_leave_the_old_one() {
    let scratch = with_form();
    predict(
        &scratch,
        "far",
        [click(650, 510), click(910, 110), typing("Acme")],
    );
    predict(
        &scratch,
        "near",
        [click(150, 535), click(910, 110), typing("Acme")],
    );
    let before = scratch.json("run/summary.json");
    assert!(before["models"]["far"].get("accuracy_on_target").is_none());
    scratch
        .run("gym targets data --out t.jsonl")
        .exits(0)
        .says("2 point at the screen and 1 have a box");
    let lines = scratch.json_lines("t.jsonl");
    assert_eq!(lines[0]["boxes"], json!([[98.0, 498.0, 702.0, 522.0]]));
    assert_eq!(
        (&lines[1]["boxes"], &lines[1]["by"]),
        (&json!([]), &json!("pixels"))
    );
    assert_eq!(verdicts(&scratch, "far"), [true, true, true]);
    assert_eq!(verdicts(&scratch, "near"), [false, true, true]);

    let after = scratch.json("run/summary.json");
    let far = &after["models"]["far"];
    assert_eq!(far["accuracy"], before["models"]["far"]["accuracy"]);
    assert_eq!(
        (&far["accuracy_on_target"], &far["targets_known"]),
        (&json!(1.0), &json!(0.5))
    );
    assert!(far["ci95_on_target"][0].as_f64().unwrap() < 1.0);
    assert!(after["protocol"].as_str().unwrap().contains(" targets="));

    // The run keeps its own copy.
    scratch.write("t.jsonl", "");
    scratch
        .run("gym score --run run")
        .exits(0)
        .says("on target");
    assert_eq!(scratch.json("run/summary.json"), after);
    scratch
        .run("report run --out report")
        .exits(0)
        .says("100.0% (rank 1)");
    let second = &scratch.json("report/leaderboard.json")["gym"][1];
    let ranks = ["model", "rank_by_radius", "rank_on_target"].map(|field| second[field].clone());
    assert_eq!(ranks, [json!("far"), json!(2), json!(1)]);
}

#[test]
fn shards_merge_only_under_the_same_targets() {
    let (scratch, mock) = (
        Scratch::with_rows(8),
        Mock::start(|_, request| right(request)),
    );
    scratch.run("gym targets data --out t.jsonl").exits(0);
    for (folder, flags) in [
        ("a", "0/2 --targets t.jsonl"),
        ("b", "1/2 --targets t.jsonl"),
        ("c", "1/2"),
    ] {
        let line = eval(&mock, &format!("--shard {flags}"));
        scratch
            .run(&line.replace("dir run", &format!("dir {folder}")))
            .exits(0);
    }
    scratch
        .run("merge a c --out whole")
        .exits(1)
        .says("targets=");
    scratch.run("merge a b --out whole").exits(0);
    assert_eq!(
        scratch.json("whole/summary.json")["models"]["m"]["accuracy_on_target"],
        1.0
    );
    scratch.run("gym score --run whole").exits(0);
}

#[test]
fn a_judges_answers_count_for_every_model_and_are_paid_for_once() {
    let scratch = with_form();
    predict(
        &scratch,
        "a",
        [click(300, 535), click(800, 100), typing("ACME")],
    );
    predict(
        &scratch,
        "b",
        [click(600, 540), click(803, 104), typing("Apex")],
    );
    let mock = Mock::start(|_, request| match prompt(request) {
        text if text.contains("Apex") => ruling("unsure"),
        text if text.contains("[800.0,100.0]") => ruling("same_control"),
        _ => ruling("equally_good"),
    });
    scratch
        .run(&judge(&mock, "--dry-run"))
        .exits(0)
        .says("j: 4 calls");
    assert!(!scratch.path("t.jsonl").exists());
    scratch
        .run(&judge(&mock, ""))
        .exits(0)
        .says("1 same control, 2 equally good, 1 not accepted");
    assert_eq!(mock.calls(), 4);
    assert!(
        mock.requests()
            .iter()
            .all(|request| !prompt(request).contains("reference"))
    );
    assert_eq!(verdicts(&scratch, "b"), [true, true, false]);

    // It comes first by name, and must not take over a question that has its answer.
    predict(
        &scratch,
        "0",
        [click(110, 530), click(915, 100), typing("acme")],
    );
    assert_eq!(verdicts(&scratch, "0"), [true, true, true]);
    let saved = scratch.read("t.jsonl");
    std::fs::remove_file(scratch.path("t.jsonl")).unwrap();
    predict(
        &scratch,
        "0",
        [click(110, 530), click(915, 100), typing("Acme")],
    );
    scratch.run(&judge(&mock, "")).exits(0);
    assert_eq!((mock.calls(), scratch.read("t.jsonl")), (4, saved));
}

#[test]
fn the_same_control_widens_the_box_but_not_over_a_refused_click() {
    for (between, boxes) in [
        (click(150, 512), [98.0, 908.0]),
        (click(800, 510), [892.0, 908.0]),
    ] {
        let scratch = with_form();
        predict(
            &scratch,
            "a",
            [click(900, 510), click(900, 100), typing("Acme")],
        );
        predict(&scratch, "b", [between, click(900, 100), typing("Acme")]);
        let mock = Mock::start(|_, request| {
            let is_far_end = prompt(request).contains("[900.0,510.0]");
            ruling(if is_far_end { "same_control" } else { "unsure" })
        });
        scratch.run(&judge(&mock, "")).exits(0);
        let line = &scratch.json_lines("t.jsonl")[0];
        assert_eq!(
            json!([line["boxes"][1][0], line["boxes"][1][2]]),
            json!(boxes)
        );
        assert_eq!(line["by"], "model");
    }
}

#[test]
fn a_judge_that_always_prefers_the_first_step_earns_no_model_anything() {
    let scratch = Scratch::with_rows(30);
    scratch.write_predictions("m.jsonl", 30, |_| false);
    scratch
        .run("gym score data --predictions m.jsonl --output-dir run")
        .exits(0);
    let mock = Mock::start(|_, _| ruling("only_a"));
    scratch
        .run(&judge(&mock, ""))
        .exits(0)
        .says("a person should look");
    let requests = mock.requests();
    let reply_first = requests
        .iter()
        .filter(|request| prompt(request).contains(r#"circles: [{"action":"wait"#));
    assert!((7..=23).contains(&reply_first.count()));
    assert_eq!(verdicts(&scratch, "m"), [false; 30]);
}

#[test]
fn the_judge_stops_at_the_cost_cap_and_an_unusable_answer_decides_nothing() {
    let scratch = Scratch::with_rows(10);
    scratch.write_predictions("m.jsonl", 10, |_| false);
    scratch
        .run("gym score data --predictions m.jsonl --output-dir run")
        .exits(0);
    // Waiting acts on no control, so this verdict is not on offer.
    let muddled = Mock::start(|_, _| ruling("same_control"));
    scratch
        .run(&judge(&muddled, "--max-retries 1"))
        .exits(3)
        .says("10 unanswered");
    let dear = Mock::start(|_, _| {
        let mut body =
            completion(json!({"role": "assistant", "content": r#"{"verdict": "equally_good"}"#}));
        body["usage"]["cost"] = 1.into();
        respond(200, body)
    });
    scratch
        .run(&judge(&dear, "--max-cost 3.5 --concurrency 1"))
        .exits(3);
    assert_eq!(dear.calls(), 3);
    assert_eq!(
        verdicts(&scratch, "m")
            .iter()
            .filter(|is_right| **is_right)
            .count(),
        3
    );
    scratch.run(&judge(&dear, "")).exits(0);
    assert_eq!(dear.calls(), 10);
}

#[test]
fn a_persons_line_wins_and_is_never_judged_or_replaced() {
    let scratch = with_form();
    predict(
        &scratch,
        "m",
        [click(650, 510), click(900, 100), typing("Acme")],
    );
    scratch.run("gym targets data --out t.jsonl").exits(0);
    let own = r#"{"index": 0, "boxes": [[100, 500, 200, 520]]}"#;
    let edited = format!("\u{feff}{own}\n\n{}", scratch.read("t.jsonl"));
    scratch.write("t.jsonl", edited.replace('\n', "\r\n"));
    assert_eq!(verdicts(&scratch, "m"), [false, true, true]);
    let mock = Mock::start(|_, _| ruling("same_control"));
    scratch
        .run(&judge(&mock, ""))
        .exits(0)
        .says("1 by a person");
    assert_eq!((mock.calls(), scratch.json_lines("t.jsonl").len()), (0, 3));
    assert_eq!(verdicts(&scratch, "m"), [false, true, true]);
}

#[test]
fn a_faulty_or_foreign_file_is_named_and_left_alone() {
    let scratch = with_form();
    predict(&scratch, "m", [click(1, 1), click(1, 1), click(1, 1)]);
    let cases = [
        (
            r#"{"index": 0, "boxes": [[100, 500, 1600, 520]]}"#,
            "line 2: [100.0",
        ),
        (r#"{"index": 0, "box": []}"#, "line 2: unknown field `box`"),
        (
            r#"{"index": 0, "alternatives": [[{"action": "dance"}]]}"#,
            "line 2: alternative 1",
        ),
        (r#"{"boxes": []}"#, "line 2: it names no row"),
        (r#"{"format": 2, "shape": 1}"#, "later version"),
        (
            r#"{"id": "other", "ignore_case": true}"#,
            "line 2: an earlier line",
        ),
        ("index,boxes", "line 2"),
        ("", "rows"),
    ];
    for (line, problem) in cases {
        let text = format!("{{\"id\": \"other\"}}\n{line}\n");
        scratch.write("t.jsonl", &text);
        for command in [
            "gym score --run run --targets t.jsonl",
            "gym targets data --out t.jsonl",
        ] {
            scratch.run(command).exits(1).says("t.jsonl").says(problem);
        }
        assert_eq!(scratch.read("t.jsonl"), text);
    }
}

#[test]
fn the_report_lists_where_most_models_agree_against_the_reference() {
    let scratch = with_form();
    predict(
        &scratch,
        "a",
        [click(400, 800), click(10, 10), typing("Apex")],
    );
    predict(
        &scratch,
        "b",
        [click(405, 810), click(500, 10), typing("Acme")],
    );
    predict(
        &scratch,
        "c",
        [click(150, 512), click(10, 500), typing("Acme")],
    );
    scratch.run("report run --out report").exits(0);
    let faults = scratch.read("report/likely-faults.csv");
    assert_eq!(faults.lines().count(), 2);
    assert!(
        faults.ends_with(",0,\"left_click (150, 512)\",\"left_click (400, 800)\",a; b,2,3\n"),
        "{faults}"
    );
}
