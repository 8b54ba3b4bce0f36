//! `hearings.json`, beside the verdicts: what each judge was sent about a task's checks, and what it answered.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tieout_key::Status;
use tieout_run::ToolUse;
use tieout_run::files::{FORMAT, read_saved, replace_json};

use crate::disk;
use crate::layout::HEARINGS;
use crate::{Citation, Error};

/// One vote of one judge on a few checks.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Hearing {
    pub judge: String,
    /// The vote's, from 0.
    pub number: u32,
    pub prompt: Vec<Exhibit>,
    /// Each time that the prompt was made smaller, and why.
    pub cuts: Vec<String>,
    /// What the judge looked at.
    pub uses: Vec<ToolUse>,
    pub answers: Vec<CheckVote>,
    /// Why there are no answers.
    pub error: Option<String>,
    pub provider: Option<String>,
    /// In US dollars, for all turns.
    pub cost: Option<f64>,
    pub seconds: f64,
    /// Of the last reply, in UTC (RFC 3339).
    pub time: Option<String>,
}

/// A part of a prompt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Exhibit {
    Text(String),
    /// From the task's folder.
    Picture(PathBuf),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CheckVote {
    /// Its id.
    pub check: String,
    /// Undecided if the judge cannot tell, or its answer is void.
    pub status: Status,
    pub reason: String,
    pub cells: Vec<Citation>,
    /// What is untrue in the cells that it cites.
    pub void: Option<String>,
}

/// One model's hearings, by task.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hearings {
    format: u32,
    pub tasks: BTreeMap<String, Vec<Hearing>>,
}

impl Hearings {
    /// Those beside a verdicts file. There are none if no model judged checks.
    pub(crate) fn read(verdicts: &Path) -> Result<Self, Error> {
        let path = verdicts.with_file_name(HEARINGS);
        if path.is_file() {
            read_saved(&path)
        } else {
            Ok(Self::default())
        }
    }

    pub(crate) fn save(mut self, verdicts: &Path) -> Result<(), Error> {
        let path = verdicts.with_file_name(HEARINGS);
        if self.tasks.is_empty() {
            return disk::remove(&path);
        }
        self.format = FORMAT;
        replace_json(&path, &self)
    }

    pub fn on(&self, task_id: &str) -> &[Hearing] {
        self.tasks.get(task_id).map_or(&[], Vec::as_slice)
    }
}
