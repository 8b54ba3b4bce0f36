//! `tieout fetch`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use tieout_run::Environment;
use tieout_run::hub::Repository;

use crate::Ending;

#[derive(clap::Args)]
pub(crate) struct Args {
    benchmark: Benchmark,
    /// Where to put it [default: Finch or FinanceGym]
    dir: Option<PathBuf>,
    /// A branch, tag or commit
    #[arg(long, default_value = "main")]
    revision: String,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Benchmark {
    Finch,
    Gym,
}

impl Args {
    pub(super) fn run(self) -> Result<Ending> {
        let (owner, name) = match self.benchmark {
            Benchmark::Finch => ("FinWorkBench", "Finch"),
            Benchmark::Gym => ("embodied-analysis", "FinanceGym"),
        };
        let folder = self.dir.unwrap_or_else(|| name.into());
        let repository = Repository::open(
            &format!("{owner}/{name}"),
            &self.revision,
            &Environment::load(),
        )?;
        let (files, size) = (repository.file_count(), HumanBytes(repository.bytes()));
        tracing::info!("{owner}/{name} has {files} files, {size}");
        let style = ProgressStyle::with_template(
            "{bar:30} {bytes}/{total_bytes}  {bytes_per_sec}  {eta} left",
        )?;
        let bar = ProgressBar::new(repository.bytes()).with_style(style);
        let fetched = repository.download(&folder, |bytes| bar.inc(bytes));
        bar.finish_and_clear();
        let (fetched, revision) = (fetched?, &repository.revision);
        writeln!(
            io::stdout(),
            "{} holds {owner}/{name} at {revision}: {files} files, {fetched} of them new",
            folder.display()
        )?;
        Ok(Ending::Done)
    }
}
