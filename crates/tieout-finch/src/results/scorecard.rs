//! A model's results together with the checks behind them. `verdicts.json` holds both, each task's checks in its entry.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};
use tieout_key::Checklist;
use tieout_run::files::{read_saved, replace_json};
use tieout_stats::mean_of_shares;

use super::{Outcome, Results, Summary, TaskResult, xlsx};
use crate::layout::{SUMMARY, VERDICTS};
use crate::{Error, Hearings};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scorecard {
    pub results: Results,
    /// By task id. Empty for a run without keys.
    pub checklists: BTreeMap<String, Checklist>,
    /// The model's folder, which holds its tasks' folders.
    pub folder: PathBuf,
    /// What models were asked about single checks, and what they answered.
    pub hearings: Hearings,
}

impl Scorecard {
    pub fn new(results: Results, checklists: BTreeMap<String, Checklist>, folder: PathBuf) -> Self {
        Self {
            results,
            checklists,
            folder,
            hearings: Hearings::default(),
        }
    }

    /// A task's credit, and its credit with undecided checks counted as met. `None` without keys, and for a task
    /// that is unscored or excluded.
    pub fn credit(&self, task: &TaskResult) -> Option<(f64, f64)> {
        if self.checklists.is_empty()
            || matches!(task.outcome, Outcome::Unscored | Outcome::Excluded)
        {
            return None;
        }
        // An output that could not be assessed is wholly undecided.
        let checklist = self.checklists.get(&task.id);
        Some(checklist.map_or((0.0, 1.0), |checklist| {
            (checklist.credit, checklist.credit_high)
        }))
    }

    /// [`Results::summary`], with the credit.
    pub fn summary(&self) -> Summary {
        let mut summary = self.results.summary();
        if summary.pass_rate.is_some() {
            let (low, high): (Vec<f64>, Vec<f64>) = self
                .results
                .tasks
                .iter()
                .filter_map(|task| self.credit(task))
                .unzip();
            let credit = mean_of_shares(&low);
            summary.credit = credit.map(|credit| credit.value);
            summary.credit_ci95 = credit.map(|credit| credit.ci95);
            summary.credit_high = mean_of_shares(&high).map(|credit| credit.value);
        }
        summary
    }

    pub(crate) fn read(file: &Path, folder: &Path) -> Result<Self, Error> {
        let saved: Value = read_saved(file)?;
        let broken = |error| Error::file(file, error);
        let results = Results::deserialize(&saved).map_err(broken)?;
        let mut checklists = BTreeMap::new();
        for (task, entry) in results
            .tasks
            .iter()
            .zip(saved["tasks"].as_array().into_iter().flatten())
        {
            if entry.get("checks").is_some() {
                checklists.insert(
                    task.id.clone(),
                    Checklist::deserialize(entry).map_err(broken)?,
                );
            }
        }
        Ok(Self {
            hearings: Hearings::read(file)?,
            ..Self::new(results, checklists, folder.to_owned())
        })
    }

    /// Writes the workbook and, beside it, the JSON files.
    pub(crate) fn save(&self, workbook: &Path, id_prefix: &str) -> Result<(), Error> {
        let verdicts = workbook.with_file_name(VERDICTS);
        if !verdicts.exists() {
            xlsx::keep_foreign(workbook)?;
        }
        let json = self
            .to_json()
            .map_err(|error| Error::file(&verdicts, error))?;
        self.hearings.clone().save(&verdicts)?;
        replace_json(&verdicts, &json)?;
        replace_json(&workbook.with_file_name(SUMMARY), &self.summary())?;
        xlsx::write(self, workbook, id_prefix)
    }

    fn to_json(&self) -> serde_json::Result<Value> {
        // By way of text, so that a picture's marks keep their few digits.
        let mut saved: Value = serde_json::from_str(&serde_json::to_string(&self.results)?)?;
        for (task, entry) in self
            .results
            .tasks
            .iter()
            .zip(saved["tasks"].as_array_mut().into_iter().flatten())
        {
            if let (Some(entry), Value::Object(checklist)) =
                (entry.as_object_mut(), json!(self.checklists.get(&task.id)))
            {
                entry.extend(checklist);
            }
        }
        Ok(saved)
    }
}
