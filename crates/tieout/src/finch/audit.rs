//! `tieout finch audit`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use tieout_finch::Audit;

use super::keys::KeyOptions;
use super::options::WorkerOptions;
use crate::Ending;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder with the task set and its files
    #[arg(long, value_name = "DIR")]
    dataset_dir: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    keys: KeyOptions,
    #[command(flatten)]
    workers: WorkerOptions,
}

impl Args {
    pub(super) fn run(self) -> Result<Ending> {
        let (launcher, bounds) = self.workers.resolve("audit-worker")?;
        let bar = crate::calls::bar(0);
        let keys = self.keys.source(Path::new(""));
        let audit = Audit::run_with_keys(&self.dataset_dir, &keys, launcher, bounds, &|tasks| {
            bar.set_length(tasks as u64);
            bar.inc(1);
        })?;
        bar.finish_and_clear();
        let mut out = io::stdout().lock();
        if self.json {
            writeln!(out, "{}", serde_json::to_string_pretty(&audit)?)?;
            return Ok(Ending::Done);
        }
        for task in &audit.untrusted {
            for problem in &task.problems {
                writeln!(
                    out,
                    "{}",
                    format!("task {}: {problem}", task.task_id).replace(char::is_control, " ")
                )?;
            }
        }
        writeln!(
            out,
            "{} of {} tasks can be trusted.",
            audit.tasks - audit.untrusted.len(),
            audit.tasks
        )?;
        Ok(Ending::Done)
    }
}
