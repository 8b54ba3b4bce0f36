//! Tests a dataset, and the grader on it, before money is spent. Each task is a job in a worker process.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tieout_compare::{Content, File, Side, Task};
use tieout_run::workers::{self, Bounds, Failure, Launcher, Pool};

use crate::eval_set::name_of;
use crate::{Error, TaskSet};

#[derive(Debug, Serialize)]
pub struct Audit {
    pub tasks: usize,
    pub untrusted: Vec<Untrusted>,
}

#[derive(Debug, Serialize)]
pub struct Untrusted {
    pub task_id: String,
    pub problems: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Job {
    sources: Vec<PathBuf>,
    references: Vec<PathBuf>,
    text: String,
}

impl Audit {
    /// `launcher` starts a program that calls [`Audit::serve_jobs`]. `progress` gets the number of tasks each time
    /// that one ends.
    pub fn run(
        dataset: &Path,
        launcher: Launcher,
        bounds: Bounds,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<Self, Error> {
        let set = TaskSet::load(dataset, &[])?;
        let pool = Pool::<Job, Vec<String>>::new(launcher, bounds);
        let audited = pool.map(&set.tasks, |task| {
            let files = set.files(task);
            let job = Job {
                sources: files.sources,
                references: files.references,
                text: task.reference_text(),
            };
            let problems = match files.problems.is_empty().then(|| pool.run(&job)) {
                None => files.problems,
                Some(Ok(problems)) => problems,
                Some(Err(failure @ Failure::CannotStart(_))) => {
                    return Err(Error::Settings(failure.to_string()));
                }
                Some(Err(failure)) => vec![format!("it could not be audited: {failure}")],
            };
            progress(set.tasks.len());
            Ok(Untrusted {
                task_id: task.id().into(),
                problems,
            })
        });
        let mut untrusted = audited.into_iter().collect::<Result<Vec<_>, _>>()?;
        untrusted.retain(|task| !task.problems.is_empty());
        Ok(Self {
            tasks: set.tasks.len(),
            untrusted,
        })
    }

    /// Answers [`Audit::run`]'s jobs on standard input until it closes that.
    pub fn serve_jobs() -> io::Result<()> {
        workers::serve(|job: Job| job.run().unwrap_or_else(|problem| vec![problem]))
    }
}

impl Job {
    fn run(&self) -> Result<Vec<String>, String> {
        let read = |paths: &[PathBuf]| {
            let read = |path: &PathBuf| {
                std::fs::read(path)
                    .map(|bytes| (name_of(path), bytes))
                    .map_err(|error| format!("{}: {error}", name_of(path)))
            };
            paths.iter().map(read).collect::<Result<Vec<_>, _>>()
        };
        let load = |files: &[(String, Vec<u8>)]| {
            files
                .iter()
                .map(|(name, bytes)| File::load(name, bytes.clone()))
                .collect::<Vec<_>>()
        };
        let (sources, references) = (read(&self.sources)?, read(&self.references)?);
        let task = Task::new(
            load(&sources),
            Side {
                files: load(&references),
                text: self.text.clone(),
            },
        )
        .map_err(|error| error.to_string())?;
        let unreadable = task
            .sources()
            .iter()
            .chain(&task.reference().files)
            .filter_map(|file| match &file.content {
                Content::Unreadable { reason, .. } => Some(format!("{}: {reason}", file.name)),
                _ => None,
            });
        Ok(unreadable
            .chain(task.audit(|| load(&sources), || load(&references)))
            .collect())
    }
}
