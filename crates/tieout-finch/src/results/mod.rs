//! One model's verdicts. `verdicts.json` holds them in full; `summary.json` and `results.xlsx` are made from it.

mod attempts;
mod hearings;
mod merge;
mod scorecard;
mod summary;
mod verdict;
mod xlsx;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

pub use hearings::{CheckVote, Exhibit, Hearing, Hearings};
pub use merge::{merge, merge_scorecards};
pub use scorecard::Scorecard;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use summary::Summary;
use tieout_run::Shard;
use tieout_run::files::read_saved;
pub use verdict::Verdict;

use crate::Error;
use crate::eval_set::{self, RulesReport};
use crate::layout::{ASSESSMENTS, MANIFEST, PROMPTS, VERDICTS};
use crate::tasks::is_plain_name;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Results {
    pub format: u32,
    /// The model that did the work.
    pub model: String,
    /// A hash of the task set, the same for all its models and shards. Empty for an eval set that does not say.
    pub dataset: String,
    pub protocol: String,
    pub judge: Judge,
    pub shard: Option<Shard>,
    /// How often `--no-skip-processed` has asked for new votes.
    pub round: u32,
    /// The provider's message, if it refused so many requests that the rest are no fair sample.
    pub refused: Option<String>,
    pub tasks: Vec<TaskResult>,
    /// The `source_jsonl` column: where the prompts were, as the command line gave it.
    pub source: String,
}

/// Results are comparable only if this is equal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judge {
    pub kind: JudgeKind,
    /// Each judging model's settings, by its name.
    pub models: BTreeMap<String, Value>,
    /// For each judging model.
    pub votes: u32,
    /// Empty where no prompt is sent, or Finch's own are.
    pub prompt_version: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JudgeKind {
    /// The structural grader alone.
    Rules,
    /// A model, for every output that can be read.
    Llm,
    /// The rules where they cannot be wrong, and a model for the rest: with keys, for the undecided checks alone.
    Cascade,
}

impl FromStr for JudgeKind {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        serde_json::from_value(name.to_lowercase().into())
            .map_err(|_| "choose rules, llm or cascade")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Pass,
    Fail,
    /// A fail for handing in nothing.
    Missing,
    /// Our fault, or neither rules nor votes can tell.
    Review,
    /// The provider's fault or an interruption. The next run tries again.
    Unscored,
    /// The dataset's fault.
    Excluded,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TaskResult {
    pub id: String,
    pub outcome: Outcome,
    /// `rules`, or the names of the judging models.
    pub decided_by: String,
    pub reason: String,
    pub votes: Vec<Vote>,
    /// In UTC (RFC 3339).
    pub time: String,
    /// The prompt's line, from 1.
    pub line: usize,
    pub brief: RulesReport,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Vote {
    pub judge: String,
    /// From 0.
    pub number: u32,
    pub verdict: Option<Verdict>,
    /// Why there is no verdict.
    pub error: Option<String>,
    pub provider: Option<String>,
    /// In US dollars.
    pub cost: Option<f64>,
    pub seconds: f64,
    /// The smaller limits, and what was then shown, if the provider found the prompt too long.
    pub shrunk: Option<Value>,
}

impl Outcome {
    /// `None` while the task is open or does not count.
    pub fn passed(self) -> Option<bool> {
        match self {
            Self::Pass => Some(true),
            Self::Fail | Self::Missing => Some(false),
            Self::Review | Self::Unscored | Self::Excluded => None,
        }
    }
}

/// Whether a folder is an eval set, or one model's folder in one.
pub fn is_eval_set(path: &Path) -> bool {
    !model_folders(path).is_empty()
}

fn model_folders(path: &Path) -> Vec<PathBuf> {
    if is_built(path) {
        return vec![path.to_owned()];
    }
    eval_set::subfolders(path)
        .unwrap_or_default()
        .into_iter()
        .filter(|folder| is_built(folder) || is_organized(folder))
        .collect()
}

fn is_built(folder: &Path) -> bool {
    [VERDICTS, PROMPTS, ASSESSMENTS]
        .iter()
        .any(|name| folder.join(name).is_file())
}

fn is_organized(folder: &Path) -> bool {
    read_saved::<eval_set::Manifest>(&folder.join(MANIFEST)).is_ok()
}

/// A model's verdict files: its own first, then those that `-o FOLDER/results.xlsx` put below it.
fn verdict_files(model_folder: &Path) -> Vec<PathBuf> {
    let folders = [model_folder.to_owned()]
        .into_iter()
        .chain(eval_set::subfolders(model_folder).unwrap_or_default());
    folders
        .map(|folder| folder.join(VERDICTS))
        .filter(|path| path.is_file())
        .collect()
}

fn not_judged(path: &Path) -> Error {
    Error::file(
        path,
        "it holds no verdicts; run `tieout finch judge` on it first",
    )
}

/// Reads the latest verdicts of every model in an eval set, or of one model's folder. Nothing is computed again.
pub fn load_results(path: &Path) -> Result<Vec<Results>, Error> {
    Ok(without_checks(load_scorecards(path)?))
}

pub(crate) fn without_checks(scorecards: Vec<Scorecard>) -> Vec<Results> {
    scorecards
        .into_iter()
        .map(|scorecard| scorecard.results)
        .collect()
}

/// [`load_results`], with each task's checks.
pub fn load_scorecards(path: &Path) -> Result<Vec<Scorecard>, Error> {
    let mut all = Vec::new();
    for folder in model_folders(path) {
        let Some(file) = verdict_files(&folder).into_iter().next() else {
            tracing::warn!("{}", not_judged(&folder));
            continue;
        };
        let mut scorecard = Scorecard::read(&file, &folder)?;
        for TaskResult { id, brief, .. } in &mut scorecard.results.tasks {
            brief.pictures.retain_mut(|picture| {
                let path = picture
                    .path_in(&folder.join(&*id))
                    .filter(|path| is_plain_name(id) && path.is_file());
                path.map(|path| picture.path = path).is_some()
            });
        }
        all.push(scorecard);
    }
    if all.is_empty() {
        Err(not_judged(path))
    } else {
        Ok(all)
    }
}
