//! The leaderboard as JSON, Markdown, CSV and LaTeX, a row for each item, and the methods paragraph.

mod escape;
mod tables;

use std::io;
use std::path::Path;

use tieout_run::files;

use self::escape::spreadsheet_text;
use crate::board::Board;
use crate::{Error, Leaderboard, Standing};

pub(crate) fn write(leaderboard: &Leaderboard, boards: &[Board], out: &Path) -> Result<(), Error> {
    files::replace_json(&out.join("leaderboard.json"), &leaderboard.to_json())?;
    files::replace(&out.join("leaderboard.md"), tables::markdown(leaderboard))?;
    files::replace(&out.join("leaderboard.tex"), tables::latex(leaderboard))?;
    files::replace_with(&out.join("leaderboard.csv"), |out| {
        standings(leaderboard, boards, out)
    })?;
    files::replace_with(&out.join("items.csv"), |out| items(boards, out))?;
    files::replace_with(&out.join("likely-faults.csv"), |out| {
        likely_faults(boards, out)
    })?;
    let paragraphs = leaderboard.rankings.iter().map(|ranking| {
        format!(
            "## {}\n\n{}\n",
            escape::markdown(&tables::title(ranking)),
            escape::markdown(&ranking.methods)
        )
    });
    files::replace(
        &out.join("methods.md"),
        paragraphs.collect::<Vec<_>>().join("\n"),
    )
}

fn number(value: Option<f64>) -> String {
    value.map(|value| format!("{value:.6}")).unwrap_or_default()
}

fn standings(
    leaderboard: &Leaderboard,
    boards: &[Board],
    out: &mut dyn io::Write,
) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    let header = "benchmark,ranking,model,tier,score,ci95_low,ci95_high,worst_case,best_case,corrected,corrected_low,\
                  corrected_high,coverage,cost,latency,passed,scored,review,unscored,credit,\
                  credit_ci95_low,credit_ci95_high,credit_high,cost_per_task,seconds_per_task,k,pass_at_k,pass_all_k,\
                  accuracy_on_target,ci95_on_target_low,ci95_on_target_high";
    csv.write_record(header.split(','))?;
    for (ranking, board) in leaderboard.rankings.iter().zip(boards) {
        for s in &ranking.models {
            let tier = s.tier.map(|tier| tier.to_string()).unwrap_or_default();
            let names = [
                board.benchmark.name().into(),
                board.key.clone(),
                spreadsheet_text(&s.model),
                tier,
            ];
            let own = [
                s.score,
                s.ci95.map(|ci| ci[0]),
                s.ci95.map(|ci| ci[1]),
                s.worst_case,
                s.best_case,
            ];
            let corrected = s
                .corrected
                .map_or([None; 3], |c| [c.value, c.ci95[0], c.ci95[1]].map(Some));
            let rates = own
                .into_iter()
                .chain(corrected)
                .chain([Some(s.coverage), s.cost, s.latency])
                .map(number);
            let counts = [s.passed, s.scored, s.review, s.unscored].map(|count| count.to_string());
            let credit = [
                s.credit,
                s.credit_ci95.map(|ci| ci[0]),
                s.credit_ci95.map(|ci| ci[1]),
                s.credit_high,
            ];
            let most = s.attempts.last();
            let agent = [
                number(s.cost_per_task),
                number(s.seconds_per_task),
                most.map(|most| most.k.to_string()).unwrap_or_default(),
                number(most.and_then(|most| Some(most.pass_at_k?.value))),
                number(most.and_then(|most| Some(most.pass_all_k?.value))),
            ];
            csv.write_record(
                names
                    .into_iter()
                    .chain(rates)
                    .chain(counts)
                    .chain(credit.map(number))
                    .chain(agent)
                    .chain(on_target(s).map(number)),
            )?;
        }
    }
    csv.flush()
}

fn on_target(standing: &Standing) -> [Option<f64>; 3] {
    let scores = standing.on_target.as_ref().map(|own| own.scores);
    let ci95 = scores.and_then(|scores| scores.ci95_on_target);
    [
        scores.and_then(|scores| scores.accuracy_on_target),
        ci95.map(|ci| ci[0]),
        ci95.map(|ci| ci[1]),
    ]
}

fn likely_faults(boards: &[Board], out: &mut dyn io::Write) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record("ranking,item,label,reference,instead,models,agreeing,out_of".split(','))?;
    for board in boards {
        for item in &board.items {
            let Some(fault) = &item.likely_fault else {
                continue;
            };
            let models = fault.models.join("; ");
            let texts = [
                &board.key,
                &item.id,
                &item.label,
                &fault.reference,
                &fault.instead,
                &models,
            ];
            let counts = [fault.models.len(), fault.out_of].map(|count| count.to_string());
            csv.write_record(
                texts
                    .map(|text| spreadsheet_text(text))
                    .iter()
                    .chain(&counts),
            )?;
        }
    }
    csv.flush()
}

fn items(boards: &[Board], out: &mut dyn io::Write) -> io::Result<()> {
    let mut csv = csv::Writer::from_writer(out);
    csv.write_record(
        "benchmark,ranking,model,item,label,cluster,tags,outcome,decided_by,note,score,passed,scored,unscored,credit,credit_high"
            .split(','),
    )?;
    for board in boards {
        for entry in &board.entries {
            for (item, cell) in board.items.iter().zip(&entry.cells) {
                let tags = item
                    .tags
                    .iter()
                    .map(|(_, tag)| tag.as_str())
                    .collect::<Vec<_>>()
                    .join("; ");
                let (benchmark, outcome) = (board.benchmark.name(), cell.outcome());
                let texts = [
                    benchmark,
                    &board.key,
                    &entry.model,
                    &item.id,
                    &item.label,
                    &item.cluster,
                    &tags,
                    outcome,
                    &cell.decided_by,
                    cell.note,
                ];
                let counts =
                    [cell.passed, cell.scored, cell.unscored].map(|count| count.to_string());
                csv.write_record(
                    texts
                        .into_iter()
                        .map(spreadsheet_text)
                        .chain([number(cell.rate())])
                        .chain(counts)
                        .chain(
                            [cell.credit.map(|c| c.low), cell.credit.map(|c| c.high)].map(number),
                        ),
                )?;
            }
        }
    }
    csv.flush()
}
