//! Files that the first version wrote must open for ever. They are never written again.

use std::path::Path;

use crate::support::{Mock, Scratch, say};

fn with_stored(folders: &[&str]) -> Scratch {
    let (scratch, stored) = (
        Scratch::new(),
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored"),
    );
    folders
        .iter()
        .for_each(|folder| scratch.copy(stored.join(folder), folder));
    scratch
}

#[test]
fn a_stored_eval_set_reports_and_resumes_without_a_call() {
    let (scratch, mock) = (with_stored(&["eval_set"]), Mock::start(|_, _| say("")));
    let results = tieout_finch::load_results(&scratch.path("eval_set")).unwrap();
    assert_eq!(
        (
            results[0].summary().passed,
            results[0].tasks[1].brief.pictures.len()
        ),
        (1, 2)
    );
    scratch.run("report eval_set --out report").exits(0);
    scratch
        .run(&format!(
            "finch judge eval_set --judge cascade --model j --base-url {}/v1",
            mock.url()
        ))
        .exits(0);
    assert_eq!(
        (
            scratch.outcomes("eval_set/m").join(" ").as_str(),
            mock.calls()
        ),
        ("pass fail missing", 0)
    );
}

#[test]
fn a_stored_run_scores_reports_and_resumes_without_a_call() {
    let (scratch, mock) = (
        with_stored(&["gym_data", "gym_run"]),
        Mock::start(|_, _| say("")),
    );
    scratch
        .run("gym score --run gym_run")
        .exits(0)
        .says("50.0%")
        .says("0 flipped");
    assert!(
        !scratch
            .run("report gym_run --out report")
            .exits(0)
            .stderr
            .contains("left out")
    );
    scratch
        .run(&format!(
            "gym eval gym_data --models m --output-dir gym_run --base-url {}/v1",
            mock.url()
        ))
        .exits(0)
        .says("50.0%");
    assert_eq!(mock.calls(), 0);
}

#[test]
fn a_stored_recording_packs_into_the_same_references() {
    let scratch = with_stored(&["recording", "gym_run"]);
    scratch
        .run("gym pack recording --out pack --test-share 1")
        .exits(0)
        .says("2 rows");
    let rows = tieout_gym::Dataset::find(&[scratch.path("pack")])
        .unwrap()
        .rows();
    let stored = scratch.json_lines("gym_run/rows.jsonl");
    assert!(
        rows.map(|row| row.unwrap().notes.reference.unwrap())
            .eq(stored.iter().map(|row| row["reference"].as_str().unwrap()))
    );
}

#[test]
fn stored_hearings_open_and_report() {
    let scratch = with_stored(&["heard"]);
    let cards = tieout_finch::load_scorecards(&scratch.path("heard")).unwrap();
    assert_eq!(cards[0].hearings.on("0")[0].uses[0].tool, "read_range");
    scratch.run("report heard --out report").exits(0);
}

#[test]
fn a_stored_batch_of_another_model_is_read_and_kept() {
    let (scratch, mock) = (
        with_stored(&["eval_set", "batch"]),
        Mock::start(|_, _| say("")),
    );
    scratch.copy("batch", "eval_set/m");
    scratch
        .run(&format!(
            "finch judge eval_set --judge cascade --model j --base-url {}/v1",
            mock.url()
        ))
        .exits(0);
    assert_eq!(
        scratch.json("eval_set/m/batches.json"),
        scratch.json("batch/batches.json")
    );
}

#[test]
fn a_stored_key_and_its_assessments_give_the_same_credit() {
    let scratch = with_stored(&["keyed_tasks", "keyed_set"]);
    let credit = |set: &str| scratch.json(&format!("{set}/m/summary.json"))["credit"].clone();
    scratch.run("finch judge keyed_set").exits(0);
    assert_eq!(credit("keyed_set"), 0.75);
    scratch.run("report keyed_set --out report").exits(0);
    scratch.copy("keyed_set/m/0/0.csv", "out/m/0.csv");
    scratch
        .run("finch run --dataset-dir keyed_tasks --output-dir out --target-dir again")
        .exits(0);
    assert_eq!(credit("again"), 0.75);
}

#[cfg(target_os = "linux")]
#[test]
fn stored_attempts_are_kept_graded_and_continued() {
    let scratch = with_stored(&["keyed_tasks", "solved"]);
    let places = "--dataset-dir keyed_tasks --output-dir solved";
    let record = "solved/agent/_solve/tasks/0/attempt.json";
    let before = scratch.read(record);
    scratch
        .run(&format!("finch solve {places} --command ./answer.sh"))
        .exits(0);
    assert_eq!(scratch.read(record), before);
    scratch.run(&format!("finch run {places}")).exits(3);
    assert_eq!(scratch.outcomes("eval_set/m"), ["unscored"]);
    assert_eq!(scratch.json("eval_set/agent/summary.json")["credit"], 0.75);
    scratch
        .run("report eval_set --out report")
        .exits(0)
        .says("$0.250");
    assert!(!scratch.files_holding("report", "total_cost_usd").is_empty());

    // Whether or not this Python's libraries let the journal's turn be found, the model is told the saved result.
    let mock = Mock::start(|_, request| match String::from_utf8_lossy(&request.body) {
        body if body.contains("tool_call_id") => say("Done."),
        _ => crate::finch_solve_model::python("import time; print(time.time())"),
    });
    let saved = scratch.json("solved/m/_solve/tasks/0/steps.json")["runs"][0]["result"].clone();
    scratch
        .run(&format!(
            "finch solve {places} --model m --base-url {}",
            mock.url()
        ))
        .exits(0);
    let transcript = scratch.json("solved/m/_solve/tasks/0/trajectory.json");
    assert_eq!(
        transcript["steps"][2]["observation"]["results"][0]["content"],
        saved
    );
}

#[test]
fn stored_targets_give_the_same_score_and_their_judge_is_not_asked_again() {
    let (scratch, mock) = (
        with_stored(&["gym_data", "gym_targets"]),
        Mock::start(|_, _| say("")),
    );
    let before = scratch.json("gym_targets/run/summary.json");
    scratch.run("report gym_targets/run --out report").exits(0);
    for command in [
        "gym score --run gym_targets/run",
        "gym score --run gym_targets/run --targets gym_targets/targets.jsonl",
    ] {
        let protocol = before["protocol"].as_str().unwrap();
        scratch.run(command).exits(0).says(protocol);
        let model = &scratch.json("gym_targets/run/summary.json")["models"]["m"];
        assert_eq!(model["accuracy"], 0.5);
        assert_eq!(model["accuracy_on_target"], 1.0);
    }
    scratch
        .run(&format!(
            "gym targets gym_data --out new.jsonl --run gym_targets/run --model j --base-url {}/v1",
            mock.url()
        ))
        .exits(0)
        .says("1 equally good");
    assert_eq!(mock.calls(), 0);
}
