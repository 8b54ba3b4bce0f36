//! From recordings to a dataset. `checks/record.py` makes recordings in a real browser.

use serde_json::{Value, json};
use tieout_gym::{Dataset, Row};

use crate::gym_fixtures::picture;
use crate::support::{Mock, Scratch, respond};

impl Scratch {
    /// A click at 1 s, some typing at 3 s and Enter at 5 s.
    fn write_recording(&self, id: &str, task: &str, typed: &str) {
        self.write(
            &format!("raw/{id}/recording.json"),
            json!({"format": 1, "task": task, "scenario": "payables", "screen": [208, 116]})
                .to_string(),
        );
        let events = [
            json!({"kind": "mouse_down", "button": "left", "point": [52, 58], "box": [42, 50, 156, 66]}),
            json!({"kind": "text", "text": typed}),
            json!({"kind": "key", "key": "Enter"}),
        ];
        let mut lines = String::new();
        for (step, mut event) in (0..).zip(events) {
            self.write(
                &format!("raw/{id}/{step}.png"),
                picture(step * 50 + id.len() as u8, image::ImageFormat::Png),
            );
            (event["time"], event["screenshot_time"], event["screenshot"]) = (
                json!(1 + 2 * step),
                json!(2 * step),
                json!(format!("{step}.png")),
            );
            lines += &format!("{event}\n");
        }
        self.write(
            &format!("raw/{id}/events.jsonl"),
            lines + "{\"time\": 7, \"ki",
        );
    }

    fn packed(&self, split: &str) -> Vec<Row> {
        Dataset::find(&[self.path(format!("pack/data/{split}-*"))])
            .unwrap()
            .rows()
            .map(Result::unwrap)
            .collect()
    }
}

fn said(row: &Row) -> String {
    row.messages.iter().flat_map(|turn| turn.texts()).collect()
}

#[test]
fn a_pack_keeps_boxes_and_episodes_and_never_tells_the_next_step() {
    let scratch = Scratch::new();
    scratch.write_recording("a", "Enter invoice INV-2026-0417", "1250.00");
    scratch.write("raw/a/Narration.SRT", "\u{feff}1\r\n00:00:00,100 --> 00:00:00,900\r\nFirst the field\r\n\r\n2\r\n00:00:01,500 --> 00:00:02,500\r\nNow the amount\r\n");
    scratch
        .run("gym pack raw --out pack --test-share 1 --max-screenshots 2")
        .exits(0)
        .says("pixels are not searched");
    let rows = scratch.packed("test");
    assert_eq!(
        rows.iter().map(|row| row.images.len()).collect::<Vec<_>>(),
        [1, 2, 2]
    );
    assert!(
        rows[2]
            .images
            .iter()
            .all(|image| image.bytes.starts_with(b"\xff\xd8"))
    );
    assert_eq!(
        rows.iter()
            .map(|row| [said(row).contains("First"), said(row).contains("Now")])
            .collect::<Vec<_>>(),
        [[false, false], [true, false], [true, true]]
    );
    assert_eq!(
        rows[0].ground_truth,
        r#"[{"action":"left_click","coordinate":[250,500]}]"#
    );
    assert_eq!(
        std::fs::read_dir(scratch.path("pack/data"))
            .unwrap()
            .count(),
        1
    );
    scratch.write(
        "m.jsonl",
        json!({"index": 0, "response": "pyautogui.click(740, 500)"}).to_string(),
    );
    scratch
        .run("gym score pack --predictions m.jsonl --output-dir run")
        .exits(0);
    assert_eq!(
        scratch.json("run/summary.json")["models"]["m"]["by_scenario"]["payables"]["correct"],
        1
    );
    assert_eq!(scratch.json_lines("run/rows.jsonl")[0]["episode"], "a");
}

#[test]
fn a_demonstration_with_a_finding_is_held_out_unless_allowed() {
    let scratch = Scratch::new();
    scratch.write_recording("clean", "Pay invoice 4500012345", "1250.00");
    scratch.write_recording("card", "Pay the card", "4111 1111 1111 1111");
    scratch.write_recording("blind", "Post the entry", "x");
    scratch.write("raw/blind/1.png", "");
    scratch.write("raw/broken/recording.json", "{");
    let ran = scratch
        .run("gym pack raw --out pack --test-share 0")
        .exits(0)
        .says("card is held out")
        .says("step 2: the typed text holds a card number");
    let ran = ran
        .says("step 2: its screenshot is no readable image")
        .says("broken is held out")
        .says("1 of 4");
    assert!(!ran.stdout.contains("4111") && scratch.files_holding("pack", "4111 1111").is_empty());
    assert_eq!(scratch.packed("train").len(), 3);
    scratch
        .run("gym audit raw --out page")
        .exits(0)
        .says("card: 3 steps, 1 findings");
    scratch
        .run("gym pack raw --out pack --test-share 1 --allow card")
        .exits(0);
    assert!(
        scratch.packed("test").len() == 6
            && !scratch
                .path("pack/data/train-00000-of-00001.parquet")
                .exists()
    );
}

#[test]
fn the_split_is_repeatable_and_keeps_equal_tasks_together() {
    let scratch = Scratch::new();
    for task in 0..10 {
        scratch.write_recording(&format!("a{task}"), &format!("Enter invoice {task}"), "1");
        scratch.write_recording(&format!("b{task}"), &format!("enter  Invoice {task}."), "2");
    }
    for out in ["pack", "again"] {
        scratch
            .run(&format!("gym pack raw --out {out} --test-share 0.3"))
            .exits(0);
    }
    assert_eq!(
        scratch.read("pack/manifest.json"),
        scratch.read("again/manifest.json")
    );
    assert_eq!(
        (scratch.packed("train").len(), scratch.packed("test").len()),
        (42, 18)
    );
    assert!(
        !scratch
            .run("gym audit pack/data/train-* --against pack/data/test-*")
            .exits(0)
            .stdout
            .contains("leaked task")
    );
    scratch.write("mine/README.md", "My notes");
    scratch
        .run("gym pack raw --out mine")
        .exits(1)
        .says("not from an earlier pack");
    scratch
        .run("gym pack raw --out pack --test-share 10")
        .exits(2);
}

#[test]
fn audio_is_transcribed_once() {
    let reply = json!({"text": "First the field", "segments": [{"start": 0.1, "end": 0.9, "text": " First the field"}]});
    let (scratch, mock) = (
        Scratch::new(),
        Mock::start(move |_, _| respond(200, reply.clone())),
    );
    scratch.write_recording("a", "Enter it", "1");
    scratch.write("raw/a/voice.wav", "RIFF sound");
    scratch
        .run("gym pack raw --out pack")
        .exits(0)
        .says("--transcriber");
    for _ in 0..2 {
        scratch
            .run(&format!(
                "gym pack raw --out pack --transcriber whisper-1 --base-url {}/v1",
                mock.url()
            ))
            .exits(0);
    }
    let request = &mock.requests()[0];
    assert!(
        mock.calls() == 1
            && request.url.path() == "/v1/audio/transcriptions"
            && String::from_utf8_lossy(&request.body).contains("RIFF sound")
    );
    assert!(said(&scratch.packed("train")[1]).contains("First the field"));
}

#[test]
fn agentnet_steps_keep_their_boxes_and_alternatives() {
    let scratch = Scratch::new();
    let at = |kind: &str, x: f64| json!({"type": kind, "params": {"position": {"x": x, "y": 0.5}}, "metadata": {"bboxes": [{"rel_bbox": [x, 0.4, 0.2, 0.2]}]}});
    let enter = json!({"type": "press", "params": {"keys": ["enter"]}});
    let steps = json!([
        {"image": "1.png", "ground_truth_actions": [at("click", 0.1)], "alternative_options": [[enter]]},
        {"image": "1.png", "ground_truth_actions": [at("moveTo", 0.1), at("dragTo", 0.6)]},
        {"image": "1.png", "ground_truth_actions": [at("moveTo", 0.1), {"type": "scroll", "params": {"amount": -3}}]},
    ]);
    scratch.write(
        "raw/t.json",
        json!({"user_task_description": "Sort the ledger", "steps": steps}).to_string(),
    );
    scratch.write("raw/images/1.png", picture(9, image::ImageFormat::Png));
    scratch
        .run("gym pack raw --out pack --test-share 1")
        .exits(0);
    let replies = [
        "pyautogui.press('return')",
        "drag(start_box='(290,590)', end_box='(790,410)')",
        "pyautogui.scroll(-9)",
    ];
    scratch.write(
        "m.jsonl",
        (0..)
            .zip(replies)
            .map(|(index, reply)| json!({"index": index, "response": reply}))
            .collect::<Value>()
            .to_string(),
    );
    scratch
        .run("gym score pack --predictions m.jsonl --output-dir run")
        .exits(0);
    assert_eq!(scratch.counts(), [3, 0, 0]);
}

#[test]
fn a_reviewer_can_keep_a_demonstration_out() {
    let scratch = Scratch::new();
    for id in ["a", "bb", "ccc"] {
        scratch.write_recording(id, &format!("Enter invoice {id}"), "1250.00");
    }
    scratch.write("raw/excluded.txt", "\u{feff}a\r\n\r\n");
    scratch
        .run("gym pack raw --out pack --exclude bb --allow a")
        .exits(0)
        .says("a is kept out")
        .says("1 of 3");
    assert!(scratch.files_holding("pack", "Enter invoice bb").is_empty());
    scratch
        .run("gym pack raw --out pack --exclude d")
        .exits(1)
        .says("no demonstration's id");
}

#[test]
fn a_speech_model_without_times_is_named_as_the_cause() {
    let refusal = json!({"error": {"message": "response_format 'verbose_json' is not compatible with this model"}});
    let (scratch, mock) = (
        Scratch::new(),
        Mock::start(move |_, _| respond(400, refusal.clone())),
    );
    scratch.write_recording("a", "Enter invoice", "1250.00");
    scratch.write("raw/a/voice.wav", "RIFF");
    let command = format!(
        "gym pack raw --out pack --transcriber t --base-url {}/v1",
        mock.url()
    );
    scratch.run(&command).exits(3).says("narration needs times");
    assert_eq!(mock.calls(), 1);
}
