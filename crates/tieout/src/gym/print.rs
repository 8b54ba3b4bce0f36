//! A gym run's table and warnings.

use std::io::{self, Write};

use anyhow::Result;
use tieout_gym::{Run, Summary};

use crate::Ending;

/// The rest are in `summary.json`.
const EXCLUSIONS_SHOWN: usize = 10;

pub(super) const PIXELS: &str = "Text was searched for personal data, but pixels are not searched.";

pub(super) fn findings(
    out: &mut impl Write,
    heading: &str,
    findings: &[tieout_record::Finding],
) -> io::Result<()> {
    writeln!(out, "{heading}")?;
    findings
        .iter()
        .try_for_each(|finding| writeln!(out, "  {}: {}", finding.place, finding.problem))
}

pub(super) fn percent(rate: Option<f64>) -> String {
    rate.map_or("-".into(), |rate| format!("{:.1}%", 100.0 * rate))
}

fn interval(ci95: Option<[f64; 2]>) -> String {
    ci95.map_or("-".into(), |[low, high]| {
        format!("{} to {}", percent(Some(low)), percent(Some(high)))
    })
}

pub(crate) fn ending(summary: &Summary) -> Ending {
    if summary.models.values().any(|model| model.unscored > 0) {
        Ending::Incomplete
    } else {
        Ending::Done
    }
}

pub(crate) fn summary(run: &Run, summary: &Summary) -> Result<()> {
    let excluded = run
        .steps
        .iter()
        .filter_map(|step| Some((step.index, step.excluded.as_ref()?)));
    for (index, reason) in excluded.take(EXCLUSIONS_SHOWN) {
        tracing::warn!("row {index} is excluded: {reason}");
    }
    for (name, model) in &summary.models {
        model
            .warnings
            .iter()
            .for_each(|warning| tracing::warn!("{name}: {warning}"));
        if let Some(reason) = &model.first_error {
            tracing::warn!(
                "{name}: {} unscored, and the same command continues. The first: {reason}",
                model.unscored
            );
        }
    }
    let mut models: Vec<_> = summary.models.iter().collect();
    models.sort_by(|(_, a), (_, b)| {
        b.accuracy
            .unwrap_or(-1.0)
            .total_cmp(&a.accuracy.unwrap_or(-1.0))
    });
    let width = models
        .iter()
        .map(|(name, _)| name.chars().count())
        .fold("model".len(), usize::max);
    let mut out = io::stdout().lock();
    let more = if summary.on_target.is_empty() {
        ""
    } else {
        "  on target     95% interval"
    };
    writeln!(
        out,
        "{:width$}  accuracy     95% interval  right type  grounding  correct  invalid  unscored{more}",
        "model"
    )?;
    for (name, model) in models {
        write!(
            out,
            "{name:width$}  {:>8}  {:>15}  {:>10}  {:>9}  {:>7}  {:>7}  {:>8}",
            percent(model.accuracy),
            interval(model.ci95),
            percent(model.action_type_accuracy),
            percent(model.grounding_accuracy),
            model.correct,
            model.invalid,
            model.unscored
        )?;
        if let Some(own) = summary.on_target.get(name) {
            let (accuracy, ci95) = (own.accuracy_on_target, own.ci95_on_target);
            write!(out, "  {:>9}  {:>15}", percent(accuracy), interval(ci95))?;
        }
        writeln!(out)?;
    }
    if let Some(own) = summary.on_target.values().next() {
        let known = percent(own.targets_known);
        writeln!(
            out,
            "{known} of the rows that point at the screen have a box"
        )?;
    }
    let (rows, excluded) = (run.usable_steps().count(), summary.excluded.len());
    writeln!(
        out,
        "{rows} rows, {excluded} excluded; {}; {}",
        summary.protocol,
        run.folder.join("summary.json").display()
    )?;
    Ok(())
}
