//! An agent that is a command of the user's. The instruction reaches it as a file and on standard input alone.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tieout_run::sandbox::{Exit, Sandbox};

use super::transcript::Transcript;
use super::workspace::Workspace;
use super::{SolveOptions, Work, ending_of};
use crate::Error;
use crate::attempt::Ending;
use crate::handout::Handout;
use crate::quoting::shortened;

/// `EX_TEMPFAIL`, by which a command says that its provider is down.
const TRY_AGAIN: i32 = 75;
/// The shell's codes for a program that cannot be run, and for one that is not there.
const NOT_STARTED: [i32; 2] = [126, 127];
const SCRIPTS: [&str; 8] = ["bash", "cjs", "js", "mjs", "py", "r", "sh", "ts"];

pub(super) struct AgentCommand {
    line: String,
    /// The program or script that the line starts with, which the agent cannot do without.
    pub(super) files: Vec<PathBuf>,
}

impl AgentCommand {
    /// `python3 agent.py` is meant from the user's folder, but runs in the task's, so the path is made whole.
    pub(super) fn new(line: &str) -> Self {
        let mut words: Vec<String> = line.trim().splitn(3, ' ').map(String::from).collect();
        let mut files = Vec::new();
        for (position, word) in words.iter_mut().take(2).enumerate() {
            let path = Path::new(word.as_str());
            let is_program = match position {
                0 => word.contains('/'),
                _ => is_script(path),
            };
            if is_program
                && path.is_file()
                && let Ok(whole) = std::path::absolute(path)
            {
                *word = format!("'{}'", whole.to_string_lossy().replace('\'', r"'\''"));
                files.push(whole);
            }
        }
        Self {
            line: words.join(" "),
            files,
        }
    }

    pub(super) fn run(
        &self,
        sandbox: &Sandbox,
        options: &SolveOptions,
        handout: &Handout,
        workspace: &Workspace,
    ) -> Result<Work, Error> {
        let (program, task) = (["sh", "-c", &self.line], handout.task_text());
        let ran = sandbox.run(&workspace.scratch, &program, &task, options.quota)?;
        let [stdout, stderr] = [&ran.stdout, &ran.stderr].map(|log| without_keys(log, options));
        let (ending, mut detail) = match ran.exit {
            Exit::Code(TRY_AGAIN) => (Ending::Unfinished, "it asks to be run again".into()),
            Exit::Code(code) if NOT_STARTED.contains(&code) => (
                Ending::Unfinished,
                "a program could not be started; share its folder with --mount".into(),
            ),
            exit => ending_of(exit, options.quota),
        };
        if ending != Ending::Finished
            && let Some(last) = stderr.trim().lines().last()
        {
            detail = format!("{detail} ({})", shortened(last, 300));
        }
        let cost = stated_cost(&stdout);
        let mut transcript = Transcript::new(&options.name, None);
        transcript.add_prompt("user", &task);
        transcript.add_logs(&stdout, &stderr, cost);
        Ok(Work {
            ending,
            detail,
            cost,
            seconds: ran.seconds,
            transcript,
        })
    }
}

fn is_script(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    SCRIPTS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// A short value, such as `1`, is no key and may be an ordinary word.
fn without_keys(log: &str, options: &SolveOptions) -> String {
    let mut log = log.to_owned();
    for (name, value) in &options.variables {
        if value.len() >= 8 {
            log = log.replace(&*value.to_string_lossy(), &format!("[{name}]"));
        }
    }
    log
}

/// From the last line of JSON that has `total_cost_usd`, as Claude Code prints it.
fn stated_cost(stdout: &str) -> Option<f64> {
    let lines = stdout.lines().rev();
    lines
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .find_map(|line| line["total_cost_usd"].as_f64())
        .filter(|cost| *cost >= 0.0)
}
