//! `tieout report`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use tieout_report::{Inputs, write_report_with};

use crate::Ending;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Finch eval sets and gym runs, in any mix
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<PathBuf>,
    /// Where to write index.html and the exports
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// People's verdicts on Finch tasks: CSV or xlsx with model, task_id, label and optionally sample
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// The gym's dataset, for the screenshots [default: where the runs found it]
    #[arg(long, num_args = 1.., value_name = "DATA")]
    data: Vec<PathBuf>,
}

impl Args {
    pub(super) fn run(self) -> Result<Ending> {
        let leaderboard = write_report_with(
            &Inputs {
                runs: &self.runs,
                labels: self.labels.as_deref(),
                data: &self.data,
            },
            &self.out,
            Some(&crate::finch::usual_inspector()?),
        )?;
        leaderboard
            .warnings
            .iter()
            .for_each(|warning| tracing::warn!("{warning}"));
        let mut out = io::stdout().lock();
        for ranking in &leaderboard.rankings {
            writeln!(out, "{}", ranking.caption())?;
            let table = ranking.table();
            let width = |column: usize| {
                table
                    .iter()
                    .map(|row| row[column].chars().count())
                    .max()
                    .unwrap_or(0)
            };
            for row in &table {
                let pad = |(column, cell): (usize, &String)| match column {
                    1 => format!("{cell:<0$}", width(column)),
                    _ => format!("{cell:>0$}", width(column)),
                };
                writeln!(
                    out,
                    "{}",
                    row.iter()
                        .enumerate()
                        .map(pad)
                        .collect::<Vec<_>>()
                        .join("  ")
                )?;
            }
            writeln!(out)?;
        }
        writeln!(out, "Open {}", self.out.join("index.html").display())?;
        Ok(Ending::Done)
    }
}
