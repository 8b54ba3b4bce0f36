//! `tieout finch keys`, and the flags that choose a run's keys.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use tieout_finch::{KeySource, TaskSet, author_keys, write_keys};
use tieout_key::Author;
use tracing::warn;

use super::options::WorkerOptions;
use crate::Ending;
use crate::calls::CallArgs;

#[derive(clap::Args)]
pub(super) struct KeyOptions {
    /// The folder of answer keys, each named ID.json; a task with none gets one by rules [default: the dataset's keys]
    #[arg(long, value_name = "DIR")]
    pub(super) keys: Option<PathBuf>,
    /// Use no keys: all that a reference holds counts
    #[arg(long, conflicts_with = "keys")]
    no_keys: bool,
}

impl KeyOptions {
    /// Relative paths start from `base`.
    pub(super) fn source(&self, base: &Path) -> KeySource {
        match &self.keys {
            Some(folder) => KeySource::Folder(base.join(folder)),
            None if self.no_keys => KeySource::Off,
            None => KeySource::Dataset,
        }
    }
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder with the task set and its files
    #[arg(long, value_name = "DIR")]
    dataset_dir: PathBuf,
    /// Where the keys go [default: the dataset's keys]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// A model that reads each task and writes its key. Values still come from the reference
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,
    #[command(flatten)]
    workers: WorkerOptions,
    #[command(flatten)]
    calls: CallArgs,
}

impl Args {
    pub(super) fn run(self) -> Result<Ending> {
        if let Some(name) = &self.model {
            return self.author(name);
        }
        let (launcher, bounds) = self.workers.resolve("audit-worker")?;
        let bar = crate::calls::bar(0);
        let keys = write_keys(
            &self.dataset_dir,
            self.out.as_deref(),
            launcher,
            bounds,
            &|tasks| {
                bar.set_length(tasks as u64);
                bar.inc(1);
            },
        )?;
        bar.finish_and_clear();
        for task in &keys.failed {
            warn!(
                "task {} has no key: {}",
                task.task_id,
                task.problems.join("; ")
            );
        }
        let (written, kept, folder) = (keys.written, keys.kept, keys.folder.display());
        writeln!(
            io::stdout(),
            "{written} keys written to {folder}; {kept} that were edited or imported are kept."
        )?;
        Ok(Ending::Done)
    }
}

impl Args {
    fn author(&self, name: &str) -> Result<Ending> {
        let calls = self.calls.start(&[name.to_owned()])?;
        let [model] = &calls.models[..] else {
            bail!("--model takes one model")
        };
        let progress = calls.progress(TaskSet::load(&self.dataset_dir, &[])?.tasks.len());
        let workers = self.workers.resolve("audit-worker")?;
        let (folder, tasks) = author_keys(
            &self.dataset_dir,
            self.out.as_deref(),
            workers,
            (&calls.session, model),
            &|| progress.advance(),
        )?;
        drop(progress);
        calls.finish()?;
        if calls.dry_run {
            return Ok(Ending::Done);
        }
        let mut out = io::stdout().lock();
        for (id, task) in &tasks {
            match (&task.unanswered, task.author) {
                (Some(why), _) => warn!("task {id} has no key from {name} yet: {why}"),
                (_, Some(Author::Rules)) => warn!(
                    "task {id} gets the derived key: {}",
                    task.problems.join("; ")
                ),
                (_, None) if !task.kept => {
                    warn!("task {id} has no key: {}", task.problems.join("; "))
                }
                _ => {}
            }
            for found in &task.contradictions {
                let line = format!(
                    "task {id}: the reference may contradict the instruction at {}: {}",
                    found.at, found.problem
                );
                writeln!(out, "{}", line.replace(char::is_control, " "))?;
            }
        }
        let [by_model, by_rules] = [Author::Model, Author::Rules].map(|author| {
            tasks
                .values()
                .filter(|task| task.author == Some(author))
                .count()
        });
        let (kept, folder) = (
            tasks.values().filter(|task| task.kept).count(),
            folder.display(),
        );
        writeln!(
            out,
            "{by_model} keys by {name} and {by_rules} by rules written to {folder}; {kept} that were edited or imported are kept."
        )?;
        Ok(if tasks.values().any(|task| task.unanswered.is_some()) {
            Ending::Incomplete
        } else {
            Ending::Done
        })
    }
}
