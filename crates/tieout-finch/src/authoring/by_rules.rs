//! Writes the derived keys out, for a person to read and correct.

use std::path::{Path, PathBuf};

use tieout_key::{AnswerKey, Author};
use tieout_run::files::replace;
use tieout_run::workers::{Bounds, Launcher};

use crate::audit::{Examiner, Purpose};
use crate::keys::{KEYS, KeyPlan, read_key, synonyms_in};
use crate::{Error, TaskSet, Untrusted};

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct KeysWritten {
    pub folder: PathBuf,
    pub written: usize,
    /// Keys that a person wrote or edited, or that were imported. They are left as they are.
    pub kept: usize,
    /// The tasks that have no key, and why.
    pub failed: Vec<Untrusted>,
}

enum Done {
    Written,
    Kept,
    Failed(Untrusted),
}

/// Derives a key for each task into `out`, or the dataset's `keys`. `launcher` starts a program that calls
/// [`Audit::serve_jobs`](crate::Audit::serve_jobs), and `progress` gets the number of tasks each time that one ends.
pub fn write_keys(
    dataset: &Path,
    out: Option<&Path>,
    launcher: Launcher,
    bounds: Bounds,
    progress: &(dyn Fn(usize) + Sync),
) -> Result<KeysWritten, Error> {
    let folder = out.map_or_else(|| dataset.join(KEYS), Path::to_owned);
    let (set, examiner) = (
        TaskSet::load(dataset, &[])?,
        Examiner::new(launcher, bounds),
    );
    let plan = KeyPlan {
        key: None,
        synonyms: synonyms_in(&folder)?,
    };
    let all = examiner.for_each(&set, |task| {
        progress(set.tasks.len());
        let path = folder.join(format!("{}.json", task.id()));
        if task.has_rubric()
            || path.exists() && !read_key(&path).is_ok_and(|key| is_replaceable(&key))
        {
            return Ok(Done::Kept);
        }
        let findings = examiner.examine(&set, task, Some(plan.clone()), Purpose::Derive)?;
        let Some(key) = findings.key else {
            return Ok(Done::Failed(Untrusted {
                task_id: task.id().into(),
                problems: findings.problems,
            }));
        };
        replace(&path, key.to_json())?;
        Ok(Done::Written)
    })?;
    let mut summary = KeysWritten {
        folder,
        ..KeysWritten::default()
    };
    for done in all {
        match done {
            Done::Written => summary.written += 1,
            Done::Kept => summary.kept += 1,
            Done::Failed(task) => summary.failed.push(task),
        }
    }
    Ok(summary)
}

/// Only what the rules wrote, and nobody has touched since.
fn is_replaceable(key: &AnswerKey) -> bool {
    key.author == Author::Rules && !key.is_edited()
}
