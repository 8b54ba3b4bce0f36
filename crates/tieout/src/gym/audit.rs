//! `tieout gym audit`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use tieout_gym::{Dataset, Rules};

use super::print::percent;
use crate::Ending;

/// Of each kind. `--json` has them all.
const FINDINGS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Parquet files, folders or quoted patterns
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Also find the tasks and screenshots that are shared with this dataset
    #[arg(long, num_args = 1.., value_name = "DATA")]
    against: Vec<PathBuf>,
    /// Print every finding as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self) -> Result<Ending> {
        let against = (!self.against.is_empty()).then(|| Dataset::find(&self.against)).transpose()?;
        let audit = tieout_gym::audit(&Dataset::find(&self.data)?, against.as_ref(), &Rules::default())?;
        let mut out = io::stdout().lock();
        if self.json {
            writeln!(out, "{}", serde_json::to_string_pretty(&audit)?)?;
            return Ok(Ending::Done);
        }
        writeln!(out, "{} rows in {} episodes\n\nActions", audit.rows, audit.episodes)?;
        for (action, rows) in &audit.actions {
            writeln!(out, "  {action:<24}{rows:>7}  {:>6}", percent(Some(*rows as f64 / audit.rows as f64)))?;
        }
        writeln!(out, "\nScores without a model")?;
        for (name, rate) in &audit.baselines {
            writeln!(out, "  {:<24}{:>7}  {:>6}", name.replace('_', " "), rate.correct, percent(rate.accuracy))?;
        }
        let mut findings: Vec<_> = audit.findings.iter().collect();
        findings.sort_by_key(|finding| finding.kind);
        if findings.is_empty() {
            writeln!(out, "\nNo findings")?;
        }
        for alike in findings.chunk_by(|a, b| a.kind == b.kind) {
            writeln!(out, "\n{}: {}", alike[0].kind.replace('_', " "), alike.len())?;
            for finding in alike.iter().take(FINDINGS_SHOWN) {
                writeln!(out, "  row {} ({}): {}", finding.index, finding.id, finding.detail)?;
            }
            if alike.len() > FINDINGS_SHOWN {
                writeln!(out, "  and {} more, which --json lists", alike.len() - FINDINGS_SHOWN)?;
            }
        }
        Ok(Ending::Done)
    }
}
