//! The trials of a Harbor job that ran an exported task set. Their files are graded again; Harbor's rewards are not used.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::Value;
use tieout_run::files::read_text;

use crate::Error;
use crate::attempt::{Attempt, Ending, TRANSCRIPT, folder_name};
use crate::eval_set::subfolders;
use crate::formats::harbor::{OUTPUT_FOLDER, task_name};
use crate::quoting::shortened;

const RESULT: &str = "result.json";

/// One attempt of one agent at each task.
pub(super) struct Trials {
    agent: String,
    number: u32,
    /// By the task's name in Harbor, without its organisation.
    by_task: BTreeMap<String, Trial>,
}

struct Trial {
    folder: PathBuf,
    result: Value,
}

/// Empty if the folder is no job's. `prefix` goes before each agent's name.
pub(super) fn read(job: &Path, prefix: &str) -> Result<Vec<Trials>, Error> {
    let mut trials = Vec::new();
    for folder in subfolders(job)? {
        // A file of this name may also be a model's output.
        let text = read_text(&folder.join(RESULT)).unwrap_or_default();
        let result: Value = serde_json::from_str(&text).unwrap_or_default();
        if result["trial_name"].is_string() && result["agent_info"].is_object() {
            trials.push(Trial { folder, result });
        }
    }
    trials.sort_by_key(|trial| trial.time("/started_at"));
    let mut by_agent = BTreeMap::<String, Vec<Trials>>::new();
    for trial in trials {
        let (agent, task) = (format!("{prefix}{}", trial.agent()), trial.task());
        let attempts = by_agent.entry(agent.clone()).or_default();
        let position = attempts.partition_point(|each| each.by_task.contains_key(&task));
        if position == attempts.len() {
            attempts.push(Trials {
                agent,
                number: position as u32 + 1,
                by_task: BTreeMap::new(),
            });
        }
        attempts[position].by_task.insert(task, trial);
    }
    Ok(by_agent.into_values().flatten().collect())
}

impl Trials {
    pub(super) fn name(&self) -> String {
        folder_name(&self.agent, self.number)
    }

    pub(super) fn attempt(&self, id: &str) -> Attempt {
        let mut attempt = Attempt::awaited(&self.agent, self.number);
        if let Some(trial) = self.by_task.get(&task_name(id)) {
            (attempt.ending, attempt.detail) = trial.ending();
            attempt.cost = trial.result["agent_result"]["cost_usd"].as_f64();
            attempt.seconds = trial.seconds();
        }
        attempt
    }

    pub(super) fn output_folder(&self, id: &str) -> Option<PathBuf> {
        let trial = self.by_task.get(&task_name(id))?;
        trial.own(&format!("artifacts{OUTPUT_FOLDER}"))
    }

    pub(super) fn transcript(&self, id: &str) -> Option<PathBuf> {
        let trial = self.by_task.get(&task_name(id))?;
        trial.own(&format!("agent/{TRANSCRIPT}"))
    }
}

impl Trial {
    fn text(&self, pointer: &str) -> &str {
        let field = self.result.pointer(pointer);
        field.and_then(Value::as_str).unwrap_or_default()
    }

    fn time(&self, pointer: &str) -> Option<Timestamp> {
        self.text(pointer).parse().ok()
    }

    fn seconds(&self) -> Option<f64> {
        let started = self.time("/agent_execution/started_at")?;
        let finished = self.time("/agent_execution/finished_at")?;
        Some(finished.duration_since(started).as_secs_f64())
    }

    fn task(&self) -> String {
        let name = self.text("/task_name").rsplit('/').next();
        name.unwrap_or_default().into()
    }

    fn agent(&self) -> String {
        let name = match self.text("/agent_info/model_info/name") {
            "" => self.text("/agent_info/name").to_owned(),
            model => format!("{}_{model}", self.text("/agent_info/name")),
        };
        crate::attempt::plain_name(&name)
    }

    /// Only the exceptions that are known to be the agent's count against it.
    fn ending(&self) -> (Ending, String) {
        let kind = self.text("/exception_info/exception_type");
        let ending = match kind {
            "" => return (Ending::Finished, String::new()),
            // Harbor's verifier failed, but the files had been collected for it.
            "VerifierTimeoutError"
            | "RewardFileNotFoundError"
            | "RewardFileEmptyError"
            | "VerifierOutputParseError" => return (Ending::Finished, String::new()),
            "AgentTimeoutError" => Ending::OutOfTime,
            "ContextWindowExceededError" | "ContextLengthExceededError" => Ending::OutOfContext,
            "NonZeroAgentExitCodeError"
            | "AgentSafetyRefusalError"
            | "OutputTokenExceededError"
            | "OutputLengthExceededError" => Ending::Crashed,
            _ => Ending::Unfinished,
        };
        // Its message may quote the agent's command line, with a key in it.
        (ending, format!("Harbor reports {}", shortened(kind, 80)))
    }

    /// A path in the trial's folder, unless it is absent or a link leads out of there.
    fn own(&self, name: &str) -> Option<PathBuf> {
        let path = self.folder.join(name);
        let is_inside = (path.canonicalize().ok()?).starts_with(self.folder.canonicalize().ok()?);
        is_inside.then_some(path)
    }
}
