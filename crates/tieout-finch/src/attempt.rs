//! How one try of an agent at one task ended, and where `finch solve` keeps that.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tieout_run::files::{FORMAT, read_saved};

use crate::Error;

/// The folder of records, among a model's outputs and in a task's folder of an eval set.
pub(crate) const RECORDS: &str = "_solve";
pub(crate) const TRANSCRIPT: &str = "trajectory.json";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Attempt {
    format: u32,
    /// The name that all of an agent's attempts share.
    pub agent: String,
    /// From 1.
    pub number: u32,
    pub ending: Ending,
    /// Why it failed or is unfinished.
    pub detail: String,
    /// In US dollars.
    pub cost: Option<f64>,
    pub seconds: Option<f64>,
    /// A hash of the instruction and the sources.
    pub(crate) assignment: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// The agent stopped by itself, and what it left is graded.
    Finished,
    Crashed,
    OutOfSteps,
    OutOfTime,
    OutOfMemory,
    OutOfDisk,
    OutOfContext,
    /// An outage or an interruption, which is no fault of the agent's.
    Unfinished,
}

impl Ending {
    /// Whether the task is failed whatever the agent left.
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Finished | Self::Unfinished)
    }
}

impl Attempt {
    /// One that has not been made yet.
    pub(crate) fn awaited(agent: &str, number: u32) -> Self {
        Self {
            format: FORMAT,
            agent: agent.into(),
            number,
            ending: Ending::Unfinished,
            detail: "it has not been attempted".into(),
            cost: None,
            seconds: None,
            assignment: String::new(),
        }
    }

    /// Why nothing of this attempt is graded, if nothing is.
    pub fn problem(&self) -> Option<String> {
        let what = match self.ending {
            Ending::Finished => return None,
            Ending::Crashed => "The agent crashed",
            Ending::OutOfSteps => "The agent ran out of steps",
            Ending::OutOfTime => "The agent ran out of time",
            Ending::OutOfMemory => "The agent ran out of memory",
            Ending::OutOfDisk => "The agent wrote too much",
            Ending::OutOfContext => "The agent's conversation grew too long for its model",
            Ending::Unfinished => "The agent has not finished",
        };
        Some(format!("{what}: {}", self.detail))
    }
}

/// The name of the folder that holds one of an agent's attempts at all tasks.
pub(crate) fn folder_name(agent: &str, number: u32) -> String {
    match number {
        1 => agent.into(),
        _ => format!("{agent}@{number}"),
    }
}

/// A model's name as a folder's: `openai/gpt-5` becomes `openai_gpt-5`.
pub fn plain_name(model: &str) -> String {
    let plain = model.replace(|c: char| !c.is_alphanumeric() && !"-.".contains(c), "_");
    let plain: String = plain.trim_start_matches('.').chars().take(120).collect();
    if plain.is_empty() {
        "agent".into()
    } else {
        plain
    }
}

/// Says whose attempts a folder of outputs holds.
#[derive(Serialize, Deserialize)]
pub(crate) struct Run {
    pub(crate) format: u32,
    pub(crate) agent: String,
    pub(crate) number: u32,
    /// What tells this agent from another. A command may hold a key, so only its hash is here.
    pub(crate) settings: Value,
}

/// The records in one folder of outputs.
#[derive(Clone)]
pub(crate) struct Records(PathBuf);

impl Records {
    pub(crate) fn of(outputs: &Path) -> Self {
        Self(outputs.join(RECORDS))
    }

    pub(crate) fn file(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub(crate) fn run_file(&self) -> PathBuf {
        self.file("run.json")
    }

    /// `None` for outputs that were made in some other way.
    pub(crate) fn run(&self) -> Result<Option<Run>, Error> {
        read_if_saved(&self.run_file())
    }

    pub(crate) fn tasks_folder(&self) -> PathBuf {
        self.file("tasks")
    }

    pub(crate) fn task_file(&self, id: &str, name: &str) -> PathBuf {
        self.tasks_folder().join(id).join(name)
    }

    pub(crate) fn attempt_file(&self, id: &str) -> PathBuf {
        self.task_file(id, "attempt.json")
    }

    pub(crate) fn attempt(&self, id: &str) -> Result<Option<Attempt>, Error> {
        read_if_saved(&self.attempt_file(id))
    }
}

fn read_if_saved<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    if path.is_file() {
        read_saved(path).map(Some)
    } else {
        Ok(None)
    }
}
