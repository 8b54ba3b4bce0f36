//! `tieout finch keys`, and the flags that choose a run's keys.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use tieout_finch::{KeySource, write_keys};
use tracing::warn;

use super::options::WorkerOptions;
use crate::Ending;

#[derive(clap::Args)]
pub(super) struct KeyOptions {
    /// The folder of answer keys, each named ID.json; a task with none gets one by rules [default: the dataset's keys]
    #[arg(long, value_name = "DIR")]
    keys: Option<PathBuf>,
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
    #[command(flatten)]
    workers: WorkerOptions,
}

impl Args {
    pub(super) fn run(self) -> Result<Ending> {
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
