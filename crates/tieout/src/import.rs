//! `tieout import`: another benchmark's tasks, as a dataset with keys.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use tieout_finch::{import_ib_bench, import_spreadsheetbench};
use tracing::warn;

use crate::Ending;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Benchmark {
    /// The 912 tasks, Verified, or v2
    Spreadsheetbench,
    IbBench,
}

#[derive(clap::Args)]
pub(crate) struct Args {
    benchmark: Benchmark,
    /// The benchmark's folder
    dir: PathBuf,
    /// Where the dataset goes
    #[arg(long, value_name = "DATASET")]
    out: PathBuf,
}

impl Args {
    pub(crate) fn run(self) -> Result<Ending> {
        let imported = match self.benchmark {
            Benchmark::Spreadsheetbench => import_spreadsheetbench(&self.dir, &self.out)?,
            Benchmark::IbBench => import_ib_bench(&self.dir, &self.out)?,
        };
        for (id, why) in &imported.skipped {
            warn!("task {id} is left out: {why}");
        }
        for id in &imported.kept_keys {
            warn!("the key of task {id} was edited, and is kept; delete it to import it again");
        }
        writeln!(
            io::stdout(),
            "{} tasks with their keys are in {}.",
            imported.tasks,
            self.out.display()
        )?;
        Ok(Ending::Done)
    }
}
