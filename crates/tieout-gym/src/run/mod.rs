//! A run's folder. The journal is the truth, and `run.json` and `rows.jsonl` say what it was a run of.
//! `scores.jsonl` and `summary.json` are derived from those three.

mod ask;
mod consensus;
mod merge;
mod on_target;
mod predictions;
mod rescore;
mod scores;
mod summary;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tieout_run::{Journal, Record, Shard, digest, files};

pub use self::consensus::Consensus;
pub use self::on_target::OnTarget;
pub use self::rescore::Flip;
pub use self::scores::Score;
pub(crate) use self::summary::count;
pub use self::summary::{ModelSummary, Rate, Summary};
use crate::{Dataset, Error, PROTOCOL, Rules, Space, Step, Targets};

/// Their journals hold the same requests, so only the scores are made anew.
const EARLIER_PROTOCOLS: [&str; 1] = ["tieout-gym-1"];
const MANIFEST: &str = "run.json";
const ROWS: &str = "rows.jsonl";
const JOURNAL: &str = "journal.jsonl";
const SCORES: &str = "scores.jsonl";
const SUMMARY: &str = "summary.json";

pub struct Run {
    pub folder: PathBuf,
    pub manifest: Manifest,
    /// The selected rows, excluded ones too.
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    benchmark: String,
    protocol: String,
    pub rules: Rules,
    /// The dataset's files, where they were at the time.
    pub files: Vec<PathBuf>,
    /// Of the rows' content, whatever their order and files.
    pub dataset_hash: String,
    pub dataset_rows: usize,
    #[serde(flatten)]
    pub selection: Selection,
    pub models: Vec<Entrant>,
    #[serde(rename = "targets", default, skip_serializing_if = "Option::is_none")]
    targets_hash: Option<String>,
    /// From the run's own copy, which the hash names.
    #[serde(skip)]
    targets: Option<Arc<Targets>>,
}

/// The limit applies first, so the shards of a limited run merge into that run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    pub limit: Option<usize>,
    pub shard: Option<Shard>,
}

/// A model as it takes part in a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entrant {
    pub name: String,
    pub settings: Value,
    pub coordinates: Space,
    pub rollouts: u32,
    /// Why it gets no score, although some rows were answered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withheld: Option<String>,
}

impl Entrant {
    fn key(&self, step: &Step, rollout: u32) -> String {
        Record::key_for(&step.prompt, &self.name, &self.settings, rollout)
    }
}

impl Run {
    /// Reads the dataset once, and writes nothing yet.
    pub fn new(
        folder: &Path,
        dataset: &Dataset,
        selection: Selection,
        rules: Rules,
    ) -> Result<Self, Error> {
        refuse_later_run(folder)?;
        let mut steps = dataset.steps()?;
        if steps.is_empty() {
            return Err(Error::Settings("the dataset has no rows".into()));
        }
        let mut contents: Vec<String> = steps
            .iter()
            .map(|step| digest(&json!([step.id, step.reference])))
            .collect();
        contents.sort_unstable();
        let manifest = Manifest {
            format: files::FORMAT,
            benchmark: "gym".into(),
            protocol: PROTOCOL.into(),
            rules,
            files: dataset
                .files()
                .iter()
                .map(|file| file.to_string_lossy().as_ref().into())
                .collect(),
            dataset_hash: digest(&contents.into()),
            dataset_rows: steps.len(),
            selection,
            models: Vec::new(),
            targets_hash: None,
            targets: None,
        };
        steps.truncate(selection.limit.unwrap_or(usize::MAX));
        steps.retain(|step| selection.shard.is_none_or(|shard| shard.holds(&step.id)));
        Ok(Self {
            folder: folder.to_owned(),
            manifest,
            steps,
        })
    }

    pub fn exists(folder: &Path) -> bool {
        files::read_saved::<Value>(&folder.join(MANIFEST))
            .is_ok_and(|manifest| manifest["benchmark"] == "gym")
    }

    pub fn load(folder: &Path) -> Result<Self, Error> {
        if !folder.join(MANIFEST).is_file() {
            return Err(Error::file(
                folder,
                "this is no gym run: give the --output-dir of `gym eval` or `gym score`",
            ));
        }
        let mut manifest: Manifest = files::read_saved(&folder.join(MANIFEST))?;
        if EARLIER_PROTOCOLS.contains(&manifest.protocol.as_str()) {
            tracing::info!(
                "{} was scored under {}; its replies are read again under {PROTOCOL}",
                folder.display(),
                manifest.protocol
            );
            manifest.protocol = PROTOCOL.into();
        }
        if manifest.protocol != PROTOCOL {
            return Err(Error::file(
                folder,
                format!(
                    "it was scored under {}, and this is {PROTOCOL}",
                    manifest.protocol
                ),
            ));
        }
        manifest.load_targets(folder)?;
        let steps = read_steps(&folder.join(ROWS))?;
        Ok(Self {
            folder: folder.to_owned(),
            manifest,
            steps,
        })
    }

    pub fn journal_path(&self) -> PathBuf {
        self.folder.join(JOURNAL)
    }

    /// The rows that can be scored.
    pub fn usable_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.excluded.is_none())
    }

    /// Enters models. Those that ran here before on the same rows stay in the run, so a leaderboard can grow.
    fn enter(&mut self, entrants: Vec<Entrant>) -> Result<(), Error> {
        let mut models = entrants;
        if let Ok(earlier) = files::read_saved::<Manifest>(&self.folder.join(MANIFEST)) {
            let same_rows = earlier.dataset_hash == self.manifest.dataset_hash
                && earlier.selection == self.manifest.selection;
            for model in earlier.models {
                if models.iter().any(|entered| entered.name == model.name) {
                } else if same_rows {
                    models.push(model);
                } else {
                    tracing::warn!(
                        "{} ran here on other rows, so it leaves the summary; its replies are kept",
                        model.name
                    );
                }
            }
        }
        models.sort_by(|a, b| a.name.cmp(&b.name));
        self.manifest.models = models;
        self.save_plan()
    }

    fn save_plan(&self) -> Result<(), Error> {
        refuse_later_run(&self.folder)?;
        write_lines(&self.folder.join(ROWS), &self.steps)?;
        self.manifest.save_targets(&self.folder)?;
        files::replace_json(&self.folder.join(MANIFEST), &self.manifest)
    }

    /// Scores the journal's replies, and writes the scores and their summary.
    pub fn conclude(&self, journal: &Journal) -> Result<Summary, Error> {
        self.save_plan()?;
        let mut summary = Summary::new(self);
        // A model at a time, so that memory does not grow with their number.
        files::replace_with(&self.folder.join(SCORES), |out| {
            self.manifest.models.iter().try_for_each(|model| {
                let scores = self.scores(model, journal).map_err(std::io::Error::other)?;
                summary.add(self, model, &scores);
                scores.iter().try_for_each(|score| write_line(out, score))
            })
        })?;
        files::replace_json(&self.folder.join(SUMMARY), &summary)?;
        Ok(summary)
    }
}

fn read_steps(path: &Path) -> Result<Vec<Step>, Error> {
    let mut steps = Vec::new();
    for (line, text) in (1..).zip(files::read_text(path)?.lines()) {
        let step = serde_json::from_str(text)
            .map_err(|error| Error::file(path, format!("line {line}: {error}")))?;
        steps.push(step);
    }
    Ok(steps)
}

fn refuse_later_run(folder: &Path) -> Result<(), Error> {
    [MANIFEST, SUMMARY]
        .iter()
        .try_for_each(|name| files::refuse_later_format(&folder.join(name)))
}

pub(crate) fn write_lines(path: &Path, lines: &[impl Serialize]) -> Result<(), Error> {
    files::replace_with(path, |out| {
        lines.iter().try_for_each(|line| write_line(out, line))
    })
}

fn write_line(out: &mut dyn Write, line: &impl Serialize) -> std::io::Result<()> {
    serde_json::to_writer(&mut *out, line)?;
    out.write_all(b"\n")
}
