//! What the Finch commands print.

use std::collections::BTreeMap;
use std::io::{self, Write};

use tieout_finch::{Built, Outcome, Scorecard, Summary};
use tieout_stats::{Attempts, pass_all_k, pass_at_k};
use tracing::warn;

use crate::Ending;

pub(super) fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

/// Prints rows under a heading row, the first column to the left and the others to the right.
pub(super) fn print_table<const N: usize>(
    heading: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> io::Result<()> {
    let rows: Vec<[String; N]> = [heading.map(String::from)]
        .into_iter()
        .chain(rows)
        .collect();
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let mut out = io::stdout().lock();
    for row in &rows {
        let figures: String = (1..N)
            .map(|column| format!("  {:>1$}", row[column], width(column)))
            .collect();
        writeln!(out, "{:<1$}{figures}", row[0], width(0))?;
    }
    Ok(())
}

pub(super) fn print_built(models: &[Built]) -> io::Result<Ending> {
    let row = |built: &Built| {
        let done = built.tasks - built.unchanged - built.interrupted;
        let [tasks, done, unchanged, interrupted] =
            [built.tasks, done, built.unchanged, built.interrupted].map(|n| n.to_string());
        [built.model.clone(), tasks, done, unchanged, interrupted]
    };
    print_table(
        ["model", "tasks", "built", "unchanged", "unfinished"],
        models.iter().map(row),
    )?;
    Ok(if models.iter().any(|built| built.interrupted > 0) {
        Ending::Incomplete
    } else {
        Ending::Done
    })
}

/// Prints each model's pass rate with the counts behind it, and logs what a reader of it must know.
pub(crate) fn print_results(scorecards: &[Scorecard]) -> io::Result<Ending> {
    let all: Vec<_> = scorecards
        .iter()
        .map(|scorecard| &scorecard.results)
        .collect();
    let summaries: Vec<Summary> = scorecards.iter().map(Scorecard::summary).collect();
    let row = |s: &Summary| {
        let rate = |rate: Option<f64>| rate.map_or("-".into(), percent);
        let interval = s.ci95.map_or("-".into(), |[low, high]| {
            format!("{} to {}", percent(low), percent(high))
        });
        let [tasks, passed, failed, missing, review, unscored, excluded] = [
            s.tasks, s.passed, s.failed, s.missing, s.review, s.unscored, s.excluded,
        ]
        .map(|count| count.to_string());
        let (failed, high) = (format!("{failed} ({missing})"), rate(s.pass_rate_high));
        [
            s.model.clone(),
            rate(s.pass_rate),
            interval,
            high,
            tasks,
            passed,
            failed,
            review,
            unscored,
            excluded,
            rate(s.credit),
        ]
    };
    let heading = [
        "model",
        "pass rate",
        "95% interval",
        "with review",
        "tasks",
        "passed",
        "failed (missing)",
        "review",
        "unscored",
        "excluded",
        "credit",
    ];
    print_table(heading, summaries.iter().map(row))?;
    print_attempts(scorecards)?;
    let excluded: BTreeMap<_, _> = summaries.iter().flat_map(|s| &s.excluded_tasks).collect();
    excluded
        .iter()
        .for_each(|(id, reason)| warn!("task {id} is excluded: {reason}"));
    if let Some(shard) = all.iter().find_map(|results| results.shard) {
        tracing::info!(
            "these are the tasks of shard {shard} only; `tieout merge` joins the shards"
        );
    }
    for (summary, results) in summaries.iter().zip(all) {
        summary
            .warnings
            .iter()
            .for_each(|warning| warn!("{}: {warning}", summary.model));
        if let Some(task) = results
            .tasks
            .iter()
            .find(|task| task.outcome == Outcome::Unscored)
        {
            let (model, count) = (&summary.model, summary.unscored);
            warn!(
                "{model}: {count} unscored, such as task {} ({}); the same command continues",
                task.id, task.reason
            );
        }
    }
    Ok(if summaries.iter().any(|summary| summary.unscored > 0) {
        Ending::Incomplete
    } else {
        Ending::Done
    })
}

/// A line for each agent that made several attempts.
fn print_attempts(scorecards: &[Scorecard]) -> io::Result<()> {
    let mut by_agent = BTreeMap::<String, Vec<&Scorecard>>::new();
    for card in scorecards
        .iter()
        .filter(|card| card.results.refused.is_none())
    {
        if let Some(agent) = card.agent() {
            by_agent.entry(agent).or_default().push(card);
        }
    }
    by_agent.retain(|_, cards| cards.len() > 1);
    if by_agent.is_empty() {
        return Ok(());
    }
    writeln!(io::stdout())?;
    let rows = by_agent
        .iter()
        .map(|(agent, cards)| attempts_row(agent, cards));
    print_table(
        ["agent", "attempts (k)", "pass@1", "pass@k", "pass^k"],
        rows,
    )
}

fn attempts_row(agent: &str, cards: &[&Scorecard]) -> [String; 5] {
    let mut by_task = BTreeMap::<&str, Attempts>::new();
    for task in cards.iter().flat_map(|card| &card.results.tasks) {
        if !matches!(task.outcome, Outcome::Unscored | Outcome::Excluded) {
            let attempts = by_task.entry(&task.id).or_default();
            attempts.scored += 1;
            attempts.passed += usize::from(task.outcome == Outcome::Pass);
        }
    }
    let (tasks, k) = (Vec::from_iter(by_task.into_values()), cards.len());
    let [one, any, all] = [
        pass_at_k(&tasks, 1),
        pass_at_k(&tasks, k),
        pass_all_k(&tasks, k),
    ]
    .map(|rate| rate.map_or("-".into(), |rate| percent(rate.value)));
    [agent.into(), k.to_string(), one, any, all]
}
