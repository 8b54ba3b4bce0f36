//! `tieout finch agreement`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};
use tieout_finch::{Agreement, load_results, read_labels};
use tieout_stats::Estimate;

use super::table::percent;
use crate::Ending;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A judged eval set, or one model's folder in it
    eval_set: PathBuf,
    /// A CSV or xlsx file with the columns model, task_id and label (pass or fail)
    #[arg(long, value_name = "FILE")]
    labels: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self) -> Result<Ending> {
        let (results, labels) = (load_results(&self.eval_set)?, read_labels(&self.labels)?);
        let agreement = Agreement::new(&results, &labels);
        if agreement.unmatched.len() == labels.len() {
            let models: Vec<&str> = results
                .iter()
                .map(|results| results.model.as_str())
                .collect();
            bail!(
                "{}: no label is for a judged task; the models are {}",
                self.labels.display(),
                models.join(", ")
            );
        }
        if let Some(first) = agreement.unmatched.first() {
            tracing::warn!(
                "{} labels, such as {first}, are for no judged task",
                agreement.unmatched.len()
            );
        }
        let mut out = io::stdout().lock();
        if self.json {
            writeln!(out, "{}", serde_json::to_string_pretty(&agreement)?)?;
        } else {
            print(&mut out, &agreement)?;
        }
        Ok(Ending::Done)
    }
}

fn print(out: &mut impl Write, agreement: &Agreement) -> io::Result<()> {
    let counts = agreement.confusion;
    let (compared, undecided) = (counts.total(), agreement.undecided);
    writeln!(
        out,
        "{compared} labelled tasks are compared; {undecided} more have no pass or fail.\n"
    )?;
    writeln!(out, "            label pass  label fail")?;
    writeln!(
        out,
        "judge pass  {:>10}  {:>10}",
        counts.true_pass, counts.false_pass
    )?;
    writeln!(
        out,
        "judge fail  {:>10}  {:>10}\n",
        counts.false_fail, counts.true_fail
    )?;
    let mut line = |name: &str, estimate: Option<Estimate>, show: fn(f64) -> String| match estimate
    {
        Some(Estimate {
            value,
            ci95: [low, high],
        }) => {
            writeln!(
                out,
                "{name:<10}  {:>6}  (95% interval {} to {})",
                show(value),
                show(low),
                show(high)
            )
        }
        None => writeln!(out, "{name:<10}  not defined for these labels"),
    };
    line("agreement", agreement.agreement, percent)?;
    line("precision", agreement.precision, percent)?;
    line("recall", agreement.recall, percent)?;
    line("kappa", agreement.kappa, |kappa| format!("{kappa:.3}"))?;
    if !agreement.disputes.is_empty() {
        writeln!(out, "\nIn dispute:")?;
    }
    for dispute in &agreement.disputes {
        let (judge, label) = if dispute.judge_passed {
            ("pass", "fail")
        } else {
            ("fail", "pass")
        };
        let reason: String = dispute
            .reason
            .chars()
            .map(|c| if c.is_control() { ' ' } else { c })
            .take(120)
            .collect();
        writeln!(
            out,
            "  {} task {}: judge {judge}, label {label}. {reason}",
            dispute.model, dispute.task_id
        )?;
    }
    Ok(())
}
