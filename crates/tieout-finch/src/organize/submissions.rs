//! Whose outputs a folder holds: a subfolder for each model, or the trials of Harbor jobs.

use std::path::{Path, PathBuf};

use super::harbor_job::{self, Trials};
use crate::Error;
use crate::disk::name_of;
use crate::eval_set;

/// One model's outputs for all tasks.
pub(super) struct Submission {
    pub(super) name: String,
    pub(super) folder: PathBuf,
    /// If the folder is a Harbor job's.
    pub(super) trials: Option<Trials>,
}

pub(super) fn find(
    dataset: &Path,
    outputs: &Path,
    target: &Path,
    wanted: &[String],
) -> Result<Vec<Submission>, Error> {
    let (real_dataset, real_target) = (real(dataset), real(target));
    let mut submissions = from_job(outputs, "")?;
    if submissions.is_empty() {
        for folder in eval_set::subfolders(outputs)? {
            if real(&folder) != real_target && real(&folder) != real_dataset {
                submissions.extend(from_subfolder(folder)?);
            }
        }
    }
    if submissions.is_empty() {
        return Err(Error::file(
            outputs,
            "it holds no model; put each model's files in a subfolder named after it",
        ));
    }
    let names = submissions.iter().map(|each| PathBuf::from(&each.name));
    let chosen = eval_set::choose_models(outputs, names.collect(), wanted)?;
    submissions.retain(|each| chosen.contains(&PathBuf::from(&each.name)));
    let originals: Vec<PathBuf> = submissions.iter().map(|each| real(&each.folder)).collect();
    for submission in &submissions {
        let copy = real(&target.join(&submission.name));
        if real_target == real_dataset
            || real_dataset.starts_with(&copy)
            || originals.iter().any(|original| overlap(original, &copy))
        {
            return Err(Error::file(
                target,
                "the eval set would mix with the original files; choose another --target-dir",
            ));
        }
    }
    Ok(submissions)
}

fn from_subfolder(folder: PathBuf) -> Result<Vec<Submission>, Error> {
    let name = name_of(&folder);
    let agents = from_job(&folder, &format!("{name}_"))?;
    if !agents.is_empty() {
        return Ok(agents);
    }
    Ok(vec![Submission {
        name,
        folder,
        trials: None,
    }])
}

fn from_job(folder: &Path, prefix: &str) -> Result<Vec<Submission>, Error> {
    let all = harbor_job::read(folder, prefix)?.into_iter();
    let submissions = all.map(|trials| Submission {
        name: trials.name(),
        folder: folder.to_owned(),
        trials: Some(trials),
    });
    Ok(submissions.collect())
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize()
        .or_else(|_| std::path::absolute(path))
        .unwrap_or_else(|_| path.into())
}

fn overlap(first: &Path, second: &Path) -> bool {
    first.starts_with(second) || second.starts_with(first)
}
