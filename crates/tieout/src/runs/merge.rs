//! `tieout merge`.

use std::path::PathBuf;

use anyhow::Result;
use tieout_gym::Run;

use crate::{Ending, finch, gym};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shards' folders
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// Where to put the whole run
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Args {
    pub(super) fn run(self) -> Result<Ending> {
        if self
            .runs
            .iter()
            .all(|folder| !Run::exists(folder) && tieout_finch::is_eval_set(folder))
        {
            return Ok(finch::print_results(&tieout_finch::merge_scorecards(
                &self.runs, &self.out,
            )?)?);
        }
        let parts = self
            .runs
            .iter()
            .map(|folder| Run::load(folder))
            .collect::<Result<Vec<_>, _>>()?;
        let (run, summary) = Run::merge(&parts, &self.out)?;
        gym::print::summary(&run, &summary)?;
        Ok(gym::print::ending(&summary))
    }
}
