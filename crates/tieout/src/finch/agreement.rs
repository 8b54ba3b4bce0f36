//! `tieout finch agreement`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;
use tieout_finch::{Agreement, Labels, load_scorecards};
use tieout_stats::Estimate;

use super::table::percent;
use crate::Ending;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A judged eval set, or one model's folder in it
    eval_set: PathBuf,
    /// A CSV or xlsx file with the columns model, task_id and label (pass or fail), and perhaps check
    #[arg(long, value_name = "FILE")]
    labels: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self) -> Result<Ending> {
        let cards = load_scorecards(&self.eval_set)?;
        let labels = Labels::read(&self.labels, &cards)?;
        labels
            .warnings()
            .iter()
            .for_each(|warning| tracing::warn!("{warning}"));
        let agreement = Agreement::of_tasks(&cards, &labels);
        let [by_rules, by_models] =
            [true, false].map(|by_rules| Agreement::of_checks(&cards, &labels, by_rules));
        if labels.all().next().is_none() {
            let models: Vec<&str> = cards
                .iter()
                .map(|card| card.results.model.as_str())
                .collect();
            bail!(
                "{}: no label is for a judged task; the models are {}",
                self.labels.display(),
                models.join(", ")
            );
        }
        let mut out = io::stdout().lock();
        if self.json {
            let mut figures = json!(agreement);
            figures["checks"] = json!({"by_rules": by_rules, "by_models": by_models});
            writeln!(out, "{figures:#}")?;
            return Ok(Ending::Done);
        }
        let all = [
            ("tasks", agreement),
            ("checks that the rules decided", by_rules),
            ("checks that were left to models", by_models),
        ];
        for (position, (what, agreement)) in all
            .iter()
            .filter(|(_, agreement)| agreement.has_labels())
            .enumerate()
        {
            write!(out, "{}", if position == 0 { "" } else { "\n" })?;
            print(&mut out, what, agreement)?;
        }
        Ok(Ending::Done)
    }
}

fn print(out: &mut impl Write, what: &str, agreement: &Agreement) -> io::Result<()> {
    let counts = agreement.confusion;
    let (compared, undecided) = (counts.total(), agreement.undecided);
    writeln!(
        out,
        "{compared} labelled {what} are compared; {undecided} more have no pass or fail.\n"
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
