//! `finch solve --command`, through the real sandbox.

use std::net::TcpListener;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::finch_fixtures::{RUN, right, task};
use crate::support::{Ran, Scratch};

pub(crate) const SOLVE: &str = "finch solve --dataset-dir data --output-dir out --name a";
/// Sets `$id` to the task's.
const WHICH_TASK: &str = r"id=$(sed -n 's/.*(task \(.*\))\./\1/p' TASK.md)";
const ANSWER_RIGHTLY: &str = "cp \"$TOOLS/right.xlsx\" output/answer.xlsx";

impl Scratch {
    /// Profit tasks, and a folder `tools` with the right answer for an agent to copy.
    pub(crate) fn with_tools(tasks: usize) -> Self {
        let scratch = Self::with_profit_tasks(tasks);
        scratch.write("tools/right.xlsx", right());
        scratch
    }

    fn solve_command(&self, script: &str, flags: &str) -> std::process::Command {
        let mut command = self.command(&format!("{SOLVE} --mount tools --env TOOLS {flags}"));
        command.env("TOOLS", self.path("tools"));
        command.args(["--command", &format!("{WHICH_TASK}\n{script}")]);
        command
    }

    fn solve(&self, script: &str, flags: &str) -> Ran {
        Ran::of(&mut self.solve_command(script, flags))
    }

    pub(crate) fn attempt(&self, id: usize) -> Value {
        self.json(&format!("out/a/_solve/tasks/{id}/attempt.json"))
    }

    pub(crate) fn endings(&self, tasks: usize) -> Vec<Value> {
        (0..tasks)
            .map(|id| self.attempt(id)["ending"].clone())
            .collect()
    }

    pub(crate) fn transcript(&self, id: usize) -> Value {
        self.json(&format!("out/a/_solve/tasks/{id}/trajectory.json"))
    }

    fn printed(&self, id: usize) -> String {
        self.transcript(id)["steps"][1]["message"]
            .as_str()
            .unwrap()
            .into()
    }
}

#[test]
fn a_command_gets_its_sources_and_the_task_and_its_output_is_graded() {
    let scratch = Scratch::with_tools(2);
    let mut hostile = task("1", &["1_src_0.xlsx"], &["1_ref_0.xlsx"], "");
    hostile["task_constraints"] = "'; touch output/x; $(touch output/y) `touch output/z`".into();
    scratch.write_tasks(&[task("0", &["0_src_0.xlsx"], &["0_ref_0.xlsx"], ""), hostile]);
    let script = format!("ls -A; cmp - TASK.md && {ANSWER_RIGHTLY}; echo done > output/answer.txt");
    scratch.solve(&script, "").exits(0);
    assert_eq!(scratch.printed(1), "1_src_0.xlsx\nTASK.md\noutput\n");
    assert_eq!(scratch.path("out/a/1").read_dir().unwrap().count(), 2);
    let ran = scratch.run(RUN).exits(0);
    assert!(!ran.stderr.contains("WARN"), "{}", ran.stderr);
    assert_eq!(scratch.outcomes("set/a"), ["pass", "pass"]);
    assert_eq!(
        scratch.json("set/a/0/metadata.json")["outputs"]["text"],
        "done\n"
    );
}

#[test]
fn a_script_is_found_from_the_users_folder() {
    let scratch = Scratch::with_tools(1);
    scratch.write("agent.sh", "echo \"$1\" > output/answer.txt");
    Ran::of(scratch.command(SOLVE).args(["--command", "sh agent.sh 42"])).exits(0);
    assert_eq!(scratch.read("out/a/0/answer.txt"), "42\n");
}

#[test]
fn answers_other_attempts_and_keys_are_out_of_reach_even_in_a_shared_folder() {
    let scratch = Scratch::with_tools(1);
    scratch.run("finch keys --dataset-dir data").exits(0);
    scratch.write("out/other/0.xlsx", right());
    scratch.write(".env", "OPENAI_API_KEY=sk-from-a-file");
    scratch.run(RUN).exits(0);
    let script = "cd \"$TOOLS/..\"; find . -type f -size +0 | sort; cat .env; env; touch tools/new; echo $GIVEN >&2; true";
    let mut command = scratch.solve_command(script, "--mount . --env GIVEN");
    command.env("OPENAI_API_KEY", "sk-from-the-environment");
    Ran::of(command.env("GIVEN", "sk-given-to-the-agent")).exits(0);
    let printed = scratch.printed(0);
    let files: Vec<&str> = printed
        .lines()
        .filter(|line| line.starts_with("./"))
        .collect();
    assert_eq!(files, ["./tools/right.xlsx"]);
    assert!(printed.contains("GIVEN=[GIVEN]"), "{printed}");
    assert!(scratch.files_holding("out", "sk-").is_empty());
    assert!(!scratch.path("tools/new").exists());

    scratch
        .solve(script, "--mount data")
        .exits(1)
        .says("it holds answers or keys");
    scratch
        .solve(script, "--mount out/other")
        .exits(1)
        .says("among the agents' outputs");
}

#[test]
fn a_link_among_the_outputs_is_not_followed() {
    let scratch = Scratch::with_tools(2);
    let script = r#"d="$TOOLS/../data/files/$id"
        case $id in 0) ln -s "$d/0_ref_0.xlsx" output/a.xlsx; ln -s "$d" output/b; mkfifo output/c.xlsx;;
        1) rmdir output; ln -s "$d" output;; esac"#;
    scratch.solve(script, "").exits(0);
    scratch.run(RUN).exits(0);
    assert_eq!(scratch.outcomes("set/a"), ["missing", "missing"]);
}

#[test]
fn a_crash_an_endless_loop_and_a_huge_file_each_cost_one_task() {
    let scratch = Scratch::with_tools(7);
    let script = format!(
        "{ANSWER_RIGHTLY}; case $id in 0) echo broken >&2; exit 1;; 1) while :; do sleep 1; done;;
         2) cat /dev/zero > output/huge;; 3) yes;; 4) tail /dev/zero;;
         5) for n in 1 2 3 4; do head -c 3000000 /dev/zero > /tmp/$n; done;; esac"
    );
    let limits = "--time-limit 8 --disk-limit 8 --memory-limit 32";
    scratch
        .solve(&script, limits)
        .exits(0)
        .says("exit code was 1 (broken)");
    let disk = "out_of_disk";
    let expected = [
        "crashed",
        "out_of_time",
        disk,
        disk,
        "out_of_memory",
        disk,
        "finished",
    ];
    assert_eq!(scratch.endings(7), expected);
    assert!(
        scratch
            .path("out/a/_solve/tasks/0/left/answer.xlsx")
            .is_file()
    );
    scratch
        .run(&format!("{RUN} --no-prompts"))
        .exits(0)
        .says("6 (6)");
    let reason = &scratch.json("set/a/verdicts.json")["tasks"][1]["reason"];
    assert_eq!(reason, "The agent ran out of time: the limit is 8 s");
}

#[test]
fn an_outage_is_unscored_and_the_same_command_continues() {
    let scratch = Scratch::with_tools(4);
    let script = format!(
        "{ANSWER_RIGHTLY}; test -e \"$TOOLS/up\" || case $id in 0) exit 75;; 1) no-such-agent;; 2) exit 1;; esac"
    );
    scratch
        .solve(&script, "--limit 3")
        .exits(3)
        .says("the same command continues");
    scratch.run(RUN).exits(3);
    assert_eq!(
        scratch.outcomes("set/a"),
        ["unscored", "unscored", "missing", "unscored"]
    );
    scratch.write("tools/up", "");
    scratch.solve(&script, "").exits(0);
    scratch.run(RUN).exits(0);
    assert_eq!(
        scratch.outcomes("set/a"),
        ["pass", "pass", "missing", "pass"]
    );
    scratch.solve(&script, "--retry-crashed").exits(0);
    assert_eq!(scratch.endings(4), ["finished"; 4]);
}

#[test]
fn killed_twice_it_loses_and_repeats_no_finished_task() {
    let scratch = Scratch::with_tools(4);
    let script = "cat /proc/sys/kernel/random/uuid > output/answer.txt; until test -e \"$TOOLS/$id\"; do sleep 0.05; done";
    let mut answers = Vec::new();
    for id in 0..2 {
        scratch.write(&format!("tools/{id}"), "");
        let mut command = scratch.solve_command(script, "--concurrency 1");
        let mut run = command.stderr(Stdio::null()).spawn().unwrap();
        let next = format!("out/a/_solve/work/1-{}/workspace/output/answer.txt", id + 1);
        while !scratch.path(&next).exists() {
            assert!(run.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(10));
        }
        run.kill().unwrap();
        run.wait().unwrap();
        answers.push(scratch.read(&format!("out/a/{id}/answer.txt")));
    }
    scratch.write("tools/2", "");
    scratch.write("tools/3", "");
    scratch.solve(script, "").exits(0);
    assert_eq!(scratch.endings(4), ["finished"; 4]);
    assert_eq!(
        answers,
        [0, 1].map(|id| scratch.read(&format!("out/a/{id}/answer.txt")))
    );
}

#[test]
fn a_command_keeps_its_network() {
    let (scratch, server) = (
        Scratch::with_tools(1),
        TcpListener::bind("127.0.0.1:0").unwrap(),
    );
    let port = server.local_addr().unwrap().port();
    scratch
        .solve(&format!("bash -c ': > /dev/tcp/127.0.0.1/{port}'"), "")
        .exits(0);
    assert_eq!(scratch.endings(1), ["finished"]);
}

#[test]
fn the_cost_that_a_command_states_is_kept_within_the_cap() {
    let scratch = Scratch::with_tools(4);
    let script = r#"echo '{"type": "result", "total_cost_usd": 0.4}'"#;
    scratch
        .solve(script, "--max-cost 1")
        .exits(3)
        .says("$0.80")
        .says("could pass --max-cost 1");
    scratch
        .solve(script, "--max-cost 1.2")
        .exits(3)
        .says("$1.20");
    scratch.solve(script, "").exits(0).says("$1.60");
    Scratch::with_tools(2)
        .solve("true", "--max-cost 1")
        .exits(3)
        .says("states no cost");
}

#[test]
fn shards_share_a_folder_but_agents_do_not() {
    let scratch = Scratch::with_tools(4);
    scratch
        .solve(ANSWER_RIGHTLY, "--dry-run")
        .exits(0)
        .says("4 attempts would be made");
    assert!(!scratch.path("out").exists());
    scratch.solve(ANSWER_RIGHTLY, "--shard 0/2").exits(0);
    scratch.solve(ANSWER_RIGHTLY, "--shard 1/2").exits(0);
    assert_eq!(scratch.endings(4), ["finished"; 4]);
    scratch
        .solve("true", "")
        .exits(1)
        .says("the work of another agent");

    let own = Scratch::with_tools(1);
    own.write("out/a/0.xlsx", right());
    own.solve("true", "").exits(1).says("did not write");
}

#[test]
fn without_a_sandbox_it_refuses_unless_told_not_to() {
    let scratch = Scratch::with_tools(1);
    let mut command = scratch.solve_command(ANSWER_RIGHTLY, "");
    Ran::of(command.env("PATH", scratch.path("tools")))
        .exits(1)
        .says("apt install bubblewrap")
        .says("--no-sandbox");
    assert!(!scratch.path("out").exists());
    scratch.solve(ANSWER_RIGHTLY, "--no-sandbox").exits(0);
    assert!(scratch.path("out/a/0/answer.xlsx").is_file());
}

#[test]
fn a_container_is_given_only_its_folder_and_the_names_of_its_variables() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::with_tools(1);
    scratch.write(
        "engine/docker",
        "#!/bin/sh\necho \"$@\" >> \"$HOME/calls\"\n",
    );
    std::fs::set_permissions(
        scratch.path("engine/docker"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    let mut command = scratch.solve_command("true", "--image python:3 --env KEY=sk-a-secret");
    Ran::of(command.env("PATH", scratch.path("engine"))).exits(0);
    let calls = scratch
        .read("calls")
        .replace(scratch.path("").to_str().unwrap(), "");
    let run = calls
        .lines()
        .rfind(|line| line.starts_with("run "))
        .unwrap();
    let volumes: Vec<&str> = run
        .split(' ')
        .filter_map(|word| word.strip_prefix("--volume="))
        .collect();
    let work = "out/a/_solve/work/1-0";
    assert_eq!(
        json!(volumes),
        json!([
            format!("{work}/workspace:/agent-workspace:rw"),
            format!("{work}/tmp:/tmp:rw"),
            "tools:tools:ro"
        ])
    );
    assert!(
        run.contains("--env KEY --env TOOLS python:3 sh -c") && !calls.contains("sk-a-secret"),
        "{run}"
    );
    assert!(
        calls
            .lines()
            .last()
            .unwrap()
            .starts_with("rm --force tieout-")
    );
}

#[test]
fn outputs_may_lie_in_a_folder_for_each_task() {
    let scratch = Scratch::with_profit_tasks(3);
    scratch.write("out/a/0/answer.xlsx", right());
    scratch.write("out/a/1/output/2_final.xlsx", right());
    // Here `1` is a batch of tasks, which only happens to have the name of one.
    scratch.write("out/b/1/0.xlsx", right());
    scratch.write("out/b/1/2.xlsx", right());
    scratch.run(RUN).exits(0);
    assert_eq!(scratch.outcomes("set/a"), ["pass", "pass", "missing"]);
    assert_eq!(scratch.outcomes("set/b"), ["pass", "missing", "pass"]);
}

#[test]
fn of_several_jsonl_files_the_one_with_tasks_is_read() {
    let scratch = Scratch::with_profit_tasks(1);
    scratch.write("out/a/0.xlsx", right());
    scratch.write(
        "data/answers.jsonl",
        r#"{"id": 9, "instruction_en": "Add.", "score": 1}"#,
    );
    scratch.run(RUN).exits(0);
    assert_eq!(scratch.outcomes("set/a"), ["pass"]);
    scratch.copy("data/tasks.jsonl", "data/old.jsonl");
    scratch
        .run(RUN)
        .exits(1)
        .says("old.jsonl, tasks.jsonl all hold tasks");
}
