//! Scoring a run again under other rules, with no call.

use std::collections::HashMap;
use std::fs;

use serde::Serialize;
use tieout_run::Journal;

use super::{MANIFEST, ROWS, Run, SCORES, SUMMARY, Summary, write_lines};
use crate::Error;

/// A reply that was right and is not, or the other way round. A line of `flips.jsonl`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Flip {
    pub model: String,
    pub index: usize,
    pub id: String,
    pub rollout: u32,
    pub before: &'static str,
    pub after: &'static str,
}

impl Run {
    /// Scores the replies of `old` as this run. In `old`'s own folder, its scores first move to `previous/N`.
    pub fn rescore(&self, old: &Run) -> Result<(Summary, Vec<Flip>), Error> {
        let in_place = self.is_in(&old.folder);
        if !in_place {
            self.take_journals(&[old])?;
        }
        let journal = Journal::lock(&self.journal_path())?;
        if in_place {
            self.keep_scores()?;
        }
        let mut flips = Vec::new();
        for (was, is) in old.manifest.models.iter().zip(&self.manifest.models) {
            let earlier = old.scores(was, &journal)?;
            let earlier: HashMap<_, _> = earlier
                .iter()
                .map(|score| ((score.index, score.rollout), score.outcome))
                .collect();
            for score in self.scores(is, &journal)? {
                if let Some(&before) = earlier.get(&(score.index, score.rollout))
                    && (before == "correct") != score.is_correct()
                {
                    let (model, id) = (score.model, score.id);
                    flips.push(Flip {
                        model,
                        index: score.index,
                        id,
                        rollout: score.rollout,
                        before,
                        after: score.outcome,
                    });
                }
            }
        }
        write_lines(&self.folder.join("flips.jsonl"), &flips)?;
        Ok((self.conclude(&journal)?, flips))
    }

    pub(super) fn is_in(&self, folder: &std::path::Path) -> bool {
        fs::canonicalize(&self.folder)
            .ok()
            .is_some_and(|own| fs::canonicalize(folder).ok() == Some(own))
    }

    fn keep_scores(&self) -> Result<(), Error> {
        let folders =
            (1..).map(|number: u32| self.folder.join("previous").join(number.to_string()));
        let kept = folders
            .into_iter()
            .find(|folder| !folder.exists())
            .unwrap_or_default();
        fs::create_dir_all(&kept).map_err(Error::io("create", &kept))?;
        for name in [MANIFEST, ROWS, SCORES, SUMMARY]
            .into_iter()
            .filter(|name| self.folder.join(name).exists())
        {
            fs::copy(self.folder.join(name), kept.join(name)).map_err(Error::io("write", &kept))?;
        }
        Ok(())
    }
}
