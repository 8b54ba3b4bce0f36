//! `tieout gym audit`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;
use tieout_gym::{Dataset, Rules};
use tieout_record::{Source, Spread};

use super::print::{self, percent};
use crate::Ending;

/// Of each kind. `--json` has them all.
const FINDINGS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Parquet files, folders or quoted patterns; or a folder of recordings
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Also find the tasks and screenshots that are shared with this dataset
    #[arg(long, num_args = 1.., value_name = "DATA")]
    against: Vec<PathBuf>,
    /// Print every finding as JSON
    #[arg(long)]
    json: bool,
    /// For recordings: where to write a page for stepping through all of them
    #[arg(long, value_name = "DIR", conflicts_with = "against")]
    out: Option<PathBuf>,
}

impl Args {
    pub(super) fn run(self) -> Result<Ending> {
        let dataset = match Dataset::find(&self.data) {
            Ok(dataset) => dataset,
            Err(error) => {
                let sources: Vec<Source> = self
                    .data
                    .iter()
                    .filter_map(|folder| Source::find(folder).ok())
                    .flatten()
                    .collect();
                return if sources.is_empty() || !self.against.is_empty() {
                    Err(error.into())
                } else {
                    self.audit_recordings(&sources)
                };
            }
        };
        if self.out.is_some() {
            return Err(super::wrong_usage(
                "--out is for recordings; a packed dataset has its page in audit/",
            ));
        }
        let against = (!self.against.is_empty())
            .then(|| Dataset::find(&self.against))
            .transpose()?;
        let audit = tieout_gym::audit(&dataset, against.as_ref(), &Rules::default())?;
        let mut out = io::stdout().lock();
        if self.json {
            writeln!(out, "{}", serde_json::to_string_pretty(&audit)?)?;
            return Ok(Ending::Done);
        }
        writeln!(
            out,
            "{} rows in {} episodes\n\nActions",
            audit.rows, audit.episodes
        )?;
        for (action, rows) in &audit.actions {
            writeln!(
                out,
                "  {action:<24}{rows:>7}  {:>6}",
                percent(Some(*rows as f64 / audit.rows as f64))
            )?;
        }
        writeln!(out, "\nScores without a model")?;
        for (name, rate) in &audit.baselines {
            writeln!(
                out,
                "  {:<24}{:>7}  {:>6}",
                name.replace('_', " "),
                rate.correct,
                percent(rate.accuracy)
            )?;
        }
        let mut findings: Vec<_> = audit.findings.iter().collect();
        findings.sort_by_key(|finding| finding.kind);
        if findings.is_empty() {
            writeln!(out, "\nNo findings")?;
        }
        for alike in findings.chunk_by(|a, b| a.kind == b.kind) {
            writeln!(
                out,
                "\n{}: {}",
                alike[0].kind.replace('_', " "),
                alike.len()
            )?;
            for finding in alike.iter().take(FINDINGS_SHOWN) {
                writeln!(
                    out,
                    "  row {} ({}): {}",
                    finding.index, finding.id, finding.detail
                )?;
            }
            if alike.len() > FINDINGS_SHOWN {
                writeln!(
                    out,
                    "  and {} more, which --json lists",
                    alike.len() - FINDINGS_SHOWN
                )?;
            }
        }
        Ok(Ending::Done)
    }

    fn audit_recordings(&self, sources: &[Source]) -> Result<Ending> {
        let (mut spread, mut audited) = (Spread::default(), Vec::new());
        for demonstration in sources.iter().map(Source::load) {
            spread.add(&demonstration);
            audited.push((
                demonstration.id,
                demonstration.steps.len(),
                demonstration.findings,
            ));
        }
        if let Some(folder) = &self.out {
            tieout_report::write_demonstrations(
                sources.iter().map(|source| (source.load(), true)),
                &spread,
                folder,
            )?;
        }
        let mut out = io::stdout().lock();
        if self.json {
            let each = audited.iter().map(
                |(id, steps, findings)| json!({"id": id, "steps": steps, "findings": findings}),
            );
            writeln!(
                out,
                "{:#}",
                json!({"demonstrations": each.collect::<Vec<_>>(), "spread": spread})
            )?;
            return Ok(Ending::Done);
        }
        for (id, steps, findings) in &audited {
            print::findings(
                &mut out,
                &format!("{id}: {steps} steps, {} findings", findings.len()),
                findings,
            )?;
        }
        writeln!(out, "{}", print::PIXELS)?;
        Ok(Ending::Done)
    }
}
