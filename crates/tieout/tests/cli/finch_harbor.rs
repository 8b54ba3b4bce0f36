//! `finch export harbor`, its verifier, and reading a Harbor job's folder.

use serde_json::{Value, json};

use crate::finch_fixtures::{RUN, right, task, wrong};
use crate::support::Scratch;

const EXPORT: &str = "finch export harbor --dataset-dir data --out tasks --tieout program";
const VERIFY: &str =
    "finch verify --dataset-dir tasks/task-0/tests/task --reward reward.json --output";

fn exported() -> Scratch {
    let scratch = Scratch::with_profit_tasks(1);
    scratch.write("program", "stands in for the binary");
    scratch.write_tasks(&[
        task("0", &["0_src_0.xlsx"], &["0_ref_0.xlsx"], ""),
        task("how much", &["0_src_0.xlsx"], &[], "9,350"),
        task("judged", &["0_src_0.xlsx"], &["0_ref_0.xlsx"], ""),
    ]);
    let key = json!({"checks": [{"id": "clear", "kind": "criterion", "asks": "It is clear"}]});
    scratch.write("data/keys/judged.json", key.to_string());
    scratch
        .run(EXPORT)
        .exits(0)
        .says("2 tasks written")
        .says("task judged is left out");
    scratch
}

#[test]
fn only_the_verifier_and_the_oracle_get_the_answer() {
    let scratch = exported();
    scratch.run(EXPORT).exits(0);
    let mut listing = Vec::new();
    for entry in walkdir::WalkDir::new(scratch.path("tasks")).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            listing.push(
                path.strip_prefix(scratch.path("tasks"))
                    .unwrap()
                    .display()
                    .to_string(),
            );
        }
    }
    for name in [
        "task.toml",
        "environment/Dockerfile",
        "tests/Dockerfile",
        "tests/test.sh",
    ] {
        listing.push(scratch.read(&format!("tasks/task-0/{name}")));
    }
    insta::assert_snapshot!(listing.join("\n"));
    scratch
        .run(&EXPORT.replace("--out tasks", "--out data/tasks"))
        .exits(1)
        .says("in the dataset's folder");
}

#[test]
fn the_verifier_rewards_a_pass_and_writes_nothing_when_the_fault_is_not_the_agents() {
    let scratch = exported();
    scratch.write("wrong/answer.xlsx", wrong());
    std::fs::create_dir(scratch.path("linked")).unwrap();
    let reference = "tasks/task-0/tests/task/reference/0_ref_0.xlsx";
    std::os::unix::fs::symlink(scratch.path(reference), scratch.path("linked/a.xlsx")).unwrap();
    for (output, reward) in [
        ("tasks/task-0/solution/output", 1),
        ("wrong", 0),
        ("linked", 0),
        ("absent", 0),
    ] {
        scratch.run(&format!("{VERIFY} {output}")).exits(0);
        let credit = f64::from(reward);
        let expected =
            json!({"reward": reward, "review": 0, "credit": credit, "credit_high": credit});
        assert_eq!(scratch.json("reward.json"), expected, "{output}");
    }
    scratch.write(reference, "damaged");
    scratch
        .run(&format!("{VERIFY} wrong"))
        .exits(1)
        .says("no reward is given");
    assert!(!scratch.path("reward.json").exists());
}

fn add_trial(scratch: &Scratch, minute: usize, id: usize, exception: Value) {
    let folder = format!("out/task-{id}__{minute}");
    let result = json!({
        "task_name": format!("tieout/task-{id}"),
        "trial_name": format!("task-{id}__{minute}"),
        "agent_info": {"name": "codex", "model_info": {"name": "m"}},
        "agent_result": {"cost_usd": 0.5},
        "started_at": format!("2026-01-01T10:0{minute}:00Z"),
        "agent_execution": {"started_at": "2026-01-01T10:00:00Z", "finished_at": "2026-01-01T10:00:30Z"},
        "exception_info": {"exception_type": exception},
    });
    scratch.write(&format!("{folder}/result.json"), result.to_string());
    scratch.write(
        &format!("{folder}/artifacts/workspace/output/answer.xlsx"),
        right(),
    );
    let steps =
        json!([{"source": "agent", "message": [{"type": "text", "text": "Said in Harbor"}]}]);
    scratch.write(
        &format!("{folder}/agent/trajectory.json"),
        json!({"steps": steps}).to_string(),
    );
}

#[test]
fn a_jobs_trials_are_attempts_and_whose_fault_it_is_decides() {
    let scratch = Scratch::with_profit_tasks(4);
    add_trial(&scratch, 0, 0, Value::Null);
    add_trial(&scratch, 1, 1, json!("AgentTimeoutError"));
    add_trial(&scratch, 2, 2, json!("ApiRateLimitError"));
    add_trial(&scratch, 3, 3, json!("RewardFileNotFoundError"));
    add_trial(&scratch, 4, 1, Value::Null);
    scratch.run(&format!("{RUN} --no-prompts")).exits(3);
    assert_eq!(
        scratch.outcomes("set/codex_m"),
        ["pass", "missing", "unscored", "pass"]
    );
    assert_eq!(
        scratch.outcomes("set/codex_m@2"),
        ["unscored", "pass", "unscored", "unscored"]
    );
    scratch
        .run("report set --out report")
        .exits(0)
        .says("$0.500")
        .says("30.0 s");
    assert!(!scratch.files_holding("report", "Said in Harbor").is_empty());
}
