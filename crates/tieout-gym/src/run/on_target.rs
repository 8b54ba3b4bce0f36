//! A run's targets, and the scores under them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use tieout_stats::{Interval, clustered};

use super::summary::clusters;
use super::{Entrant, Manifest, Rate, Run, Score};
use crate::{Error, Reference, Step, TargetedReference, Targets};

/// What a model's summary gains when the run has targets.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct OnTarget {
    pub accuracy_on_target: Option<f64>,
    /// Clustered by episode.
    pub ci95_on_target: Option<Interval>,
    /// Of the rows whose reference has points, the share that has a box for each.
    pub targets_known: Option<f64>,
}

impl OnTarget {
    /// The rule, as a published result should state it.
    pub const METHOD: &str = "On target, a point must lie in the box of the reference's control where one is known, \
        and within the tolerance elsewhere. A scroll must lie over the reference's pane where one is known, and the \
        targets' alternatives count as right.";

    /// `scores` are those of [`Run::scores`]. `None` if the run has no targets.
    pub fn new(run: &Run, model: &Entrant, scores: &[Score]) -> Option<Self> {
        run.targets()?;
        let known = run.usable_steps().filter_map(|step| {
            let reference = Reference::parse(&step.reference).ok()?;
            run.targeted(step, &reference)?.is_known()
        });
        let mut summary = Self {
            accuracy_on_target: None,
            ci95_on_target: None,
            targets_known: Rate::of(known).accuracy,
        };
        if model.withheld.is_none() {
            let verdicts = scores.iter().filter_map(|score| score.on_target);
            summary.accuracy_on_target = Rate::of(verdicts).accuracy;
            let rows = scores.chunks(model.rollouts.max(1) as usize);
            summary.ci95_on_target = clustered(&clusters(rows, |score| score.on_target));
        }
        Some(summary)
    }
}

impl Run {
    /// Also scores by the targets in a file. The run keeps a copy, so the file may change afterwards.
    pub fn use_targets(&mut self, path: &Path) -> Result<(), Error> {
        let targets = Targets::read(path)?;
        let missing = self.steps.iter().filter(|step| targets.get(step).is_none());
        let missing = missing.count();
        let is_whole = self.steps.len() == self.manifest.dataset_rows;
        if targets.is_empty() || is_whole && missing == self.steps.len() {
            return Err(Error::file(
                path,
                "it has a line for none of these rows; make one for this dataset with `tieout gym targets`",
            ));
        } else if missing > 0 {
            tracing::warn!(
                "{}: {missing} of {} rows have no line; `tieout gym targets` adds them",
                path.display(),
                self.steps.len()
            );
        }
        self.manifest.targets_hash = Some(targets.hash());
        self.manifest.targets = Some(Arc::new(targets));
        Ok(())
    }

    /// Scores by the same targets as another run, or by none if that has none.
    pub fn use_targets_of(&mut self, other: &Run) {
        self.manifest.targets_hash = other.manifest.targets_hash.clone();
        self.manifest.targets = other.manifest.targets.clone();
    }

    pub fn targets(&self) -> Option<&Targets> {
        self.manifest.targets.as_deref()
    }

    /// A step's reference with its target. `None` if the run has no targets.
    pub fn targeted(&self, step: &Step, reference: &Reference) -> Option<TargetedReference> {
        let target = self.targets()?.get(step);
        Some(TargetedReference::new(reference.clone(), target))
    }

    /// Scores are comparable when this text is equal.
    pub fn protocol(&self) -> String {
        let rules = self.manifest.rules.protocol();
        match &self.manifest.targets_hash {
            Some(hash) => format!("{rules} targets={hash}"),
            None => rules,
        }
    }

    /// Where a judge of targets has its replies about this run kept.
    pub fn judge_journal_path(&self) -> PathBuf {
        self.folder.join("judge-journal.jsonl")
    }
}

impl Manifest {
    /// Named by its hash, so that it never replaces the user's own file or that of earlier scores.
    fn targets_path(&self, folder: &Path) -> Option<PathBuf> {
        let hash = self.targets_hash.as_ref()?;
        Some(folder.join(format!("targets-{hash}.jsonl")))
    }

    pub(super) fn load_targets(&mut self, folder: &Path) -> Result<(), Error> {
        let Some(path) = self.targets_path(folder) else {
            return Ok(());
        };
        let targets = Targets::read(&path)?;
        if Some(targets.hash()) != self.targets_hash {
            return Err(Error::file(
                &path,
                "the run's own copy of its targets was edited; undo that, and give an edited copy to --targets",
            ));
        }
        self.targets = Some(Arc::new(targets));
        Ok(())
    }

    pub(super) fn save_targets(&self, folder: &Path) -> Result<(), Error> {
        match (&self.targets, self.targets_path(folder)) {
            (Some(targets), Some(path)) => targets.write(&path),
            _ => Ok(()),
        }
    }
}
