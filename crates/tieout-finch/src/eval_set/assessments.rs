//! `assessments.jsonl`: what the rules found in each output. Verdicts are made from it, with or without prompts.

use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};
use tieout_key::Checklist;
use tieout_run::files::{FORMAT, read_text, replace_with};

use super::RulesReport;
use crate::Error;
use crate::layout::ASSESSMENTS;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedAssessment {
    pub(crate) task_id: String,
    pub(crate) brief: RulesReport,
    /// `None` without a key, and where the task could not be assessed.
    pub(crate) checklist: Option<Checklist>,
}

/// Empty for an eval set that has none, as those of Finch's own scripts do.
pub(crate) fn read(model_folder: &Path) -> Result<Vec<SavedAssessment>, Error> {
    let path = model_folder.join(ASSESSMENTS);
    if !path.is_file() {
        return Ok(Vec::new());
    }
    let mut all = Vec::new();
    for (number, line) in (1..)
        .zip(read_text(&path)?.lines())
        .filter(|(_, line)| !line.trim().is_empty())
    {
        let saved: SavedAssessment = serde_json::from_str(line).map_err(|error| {
            Error::file(
                &path,
                format!("line {number}: {error}; run `tieout finch build` again"),
            )
        })?;
        if saved.brief.format > FORMAT {
            return Err(Error::file(
                &path,
                "these assessments need a later version of tieout",
            ));
        }
        all.push(saved);
    }
    Ok(all)
}

pub(crate) fn write(model_folder: &Path, all: &[SavedAssessment]) -> Result<(), Error> {
    replace_with(&model_folder.join(ASSESSMENTS), |out: &mut dyn Write| {
        for saved in all {
            serde_json::to_writer(&mut *out, saved)?;
            out.write_all(b"\n")?;
        }
        Ok(())
    })
}
