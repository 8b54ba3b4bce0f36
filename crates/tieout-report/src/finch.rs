//! Finch's verdicts, with people's labels applied, as boards and task pages.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};
use tieout_finch::{Label, Outcome, Results, TaskResult};
use tieout_stats::{Stratum, corrected};

use crate::Error;
use crate::board::{Benchmark, Board, Cell, Entry, Item, PERSON, group_by_basis, number_namesakes};
use crate::site::Site;

/// The `sample` of a label that was given without seeing the model or the verdict, on an item drawn at random.
const BLIND: &str = "blind";
/// The note on a verdict whose votes disagree.
pub(crate) const SPLIT: &str = "split votes";

pub(crate) fn boards(
    all: Vec<Results>,
    labels: &[Label],
    site: &mut Site,
) -> Result<Vec<Board>, Error> {
    let basis = |results: &Results| {
        let judge = &results.judge;
        json!({
            "dataset": results.dataset,
            "protocol": results.protocol,
            "judge": judge.kind,
            "judge models": judge.models,
            "votes": judge.votes,
            "prompt version": judge.prompt_version,
        })
    };
    let groups = group_by_basis(all, basis, |results| {
        format!("{}\0{:?}", results.model, results.shard)
    });
    (0..)
        .zip(groups)
        .map(|(number, (basis, group))| {
            board(format!("finch{number}"), basis, &group, labels, site)
        })
        .collect()
}

fn board(
    key: String,
    basis: Value,
    group: &[Results],
    labels: &[Label],
    site: &mut Site,
) -> Result<Board, Error> {
    // Ids are numbers in practice, and a shorter number comes first.
    let mut rows = BTreeMap::<(usize, &str), Vec<Option<&TaskResult>>>::new();
    for (position, results) in group.iter().enumerate() {
        for task in &results.tasks {
            rows.entry((task.id.len(), &task.id))
                .or_insert_with(|| vec![None; group.len()])[position] = Some(task);
        }
    }
    let all = rows.len();
    rows.retain(|_, row| {
        row.iter()
            .flatten()
            .any(|task| task.outcome != Outcome::Excluded)
    });
    let mut entries: Vec<Entry> = group.iter().map(|results| entry(results, labels)).collect();
    let mut items = Vec::new();
    for (position, ((_, id), row)) in rows.iter().enumerate() {
        let mut answers = Vec::new();
        for ((entry, results), task) in entries.iter_mut().zip(group).zip(row) {
            let label = label_of(labels, &results.model, id, |_| true);
            entry
                .cells
                .push(task.map_or(Cell::not_run(1), |task| cell(task, label)));
            answers.push(task.map(|task| answer(task, label, site)).transpose()?);
        }
        let text = row
            .iter()
            .flatten()
            .map(|task| &task.brief.task)
            .find(|text| !text.instruction.is_empty());
        let text = text.cloned().unwrap_or_default();
        let tags = [
            ("task_type", &text.task_type),
            ("business_type", &text.business_type),
        ]
        .into_iter()
        .flat_map(|(name, tags)| {
            tags.split(',')
                .map(str::trim)
                .filter(|tag| !tag.is_empty())
                .map(move |tag| (name, tag.to_owned()))
        });
        let (id, title) = (id.to_string(), text.instruction.clone());
        items.push(Item {
            label: id.clone(),
            cluster: id.clone(),
            id,
            title,
            tags: tags.collect(),
        });
        let page = json!({
            "instruction": text.instruction,
            "constraints": text.constraints,
            "reference_text": text.reference_text,
            "answers": answers,
        });
        site.add_data(&format!("{key}-task{position}"), &page)?;
    }
    number_namesakes(&mut entries);
    let scoring = describe(&basis);
    Ok(Board {
        benchmark: Benchmark::Finch,
        key,
        basis,
        scoring,
        excluded: all - items.len(),
        items,
        entries,
    })
}

fn entry(results: &Results, labels: &[Label]) -> Entry {
    let summary = results.summary();
    let mut strata = [Outcome::Pass, Outcome::Fail, Outcome::Review]
        .map(|outcome| {
            let tasks = || {
                results
                    .tasks
                    .iter()
                    .filter(move |task| task.outcome == outcome)
            };
            let blind = || {
                tasks().filter_map(|task| {
                    label_of(labels, &results.model, &task.id, |label| {
                        label.sample == BLIND
                    })
                })
            };
            let assumed = f64::from(outcome == Outcome::Pass);
            Stratum {
                items: tasks().count(),
                labelled: blind().count(),
                labelled_pass: blind().filter(|passed| *passed).count(),
                assumed,
            }
        })
        .to_vec();
    let blind_labels = strata.iter().map(|stratum| stratum.labelled).sum();
    // Nobody needs to look at a task for which nothing was handed in.
    strata.push(Stratum {
        items: summary.missing,
        labelled: summary.missing,
        labelled_pass: 0,
        assumed: 0.0,
    });
    let votes = results.tasks.iter().flat_map(|task| &task.votes);
    Entry {
        model: results.model.clone(),
        withheld: results.refused.is_some(),
        cost: summary.cost,
        seconds: votes
            .filter(|vote| vote.verdict.is_some())
            .map(|vote| vote.seconds)
            .collect(),
        corrected: corrected(&strata).filter(|_| blind_labels > 0),
        blind_labels,
        warnings: summary.warnings,
        ..Entry::default()
    }
}

fn names(label: &Label, model: &str, task: &str) -> bool {
    // The review page saves text that looks like a formula with an apostrophe before it.
    label.is_for(model, task)
        || label.is_for(
            &crate::export::spreadsheet_text(model),
            &crate::export::spreadsheet_text(task),
        )
}

/// The last label given wins.
fn label_of(
    labels: &[Label],
    model: &str,
    task: &str,
    counts: impl Fn(&Label) -> bool,
) -> Option<bool> {
    labels
        .iter()
        .rfind(|label| counts(label) && names(label, model, task))
        .map(|label| label.passed)
}

fn cell(task: &TaskResult, label: Option<bool>) -> Cell {
    let decided = Cell {
        scored: 1,
        decided_by: task.decided_by.clone(),
        ..Cell::default()
    };
    let mut verdicts = task
        .votes
        .iter()
        .filter_map(|vote| vote.verdict.as_ref())
        .map(|verdict| verdict.score);
    let split = verdicts
        .next()
        .is_some_and(|first| verdicts.any(|other| other != first));
    let decided = Cell {
        note: if split { SPLIT } else { "" },
        ..decided
    };
    match (task.outcome, label) {
        (Outcome::Pass, _) => Cell {
            passed: 1,
            ..decided
        },
        (Outcome::Fail, _) => decided,
        (Outcome::Missing, _) => Cell {
            invalid: 1,
            note: "no output",
            ..decided
        },
        (Outcome::Review, Some(passed)) => Cell {
            passed: passed.into(),
            decided_by: PERSON.into(),
            ..decided
        },
        (Outcome::Review, None) => Cell {
            review: 1,
            ..decided
        },
        (Outcome::Unscored, _) => Cell {
            unscored: 1,
            ..Cell::default()
        },
        (Outcome::Excluded, _) => Cell::default(),
    }
}

fn answer(task: &TaskResult, label: Option<bool>, site: &mut Site) -> Result<Value, Error> {
    let brief = &task.brief;
    let mut pictures = Vec::new();
    for picture in &brief.pictures {
        let mut shown = json!(picture);
        shown["path"] = site
            .add_image(&fs::read(&picture.path).map_err(Error::io("read", &picture.path))?)?
            .into();
        pictures.push(shown);
    }
    Ok(json!({
        "reason": task.reason,
        "decided_by": if task.outcome == Outcome::Review && label.is_some() { PERSON } else { &task.decided_by },
        "label": label,
        "votes": task.votes,
        "findings": brief.findings,
        "findings_total": brief.findings_total,
        "shown": brief.shown,
        "gaps": brief.gaps,
        "output_text": brief.task.output_text,
        "pictures": pictures,
    }))
}

pub(crate) fn label_warnings(all: &[Results], labels: &[Label]) -> Vec<String> {
    let is_known = |label: &&Label| {
        all.iter()
            .any(|r| r.tasks.iter().any(|task| names(label, &r.model, &task.id)))
    };
    let mut warnings = Vec::new();
    if let Some(first) = labels.iter().find(|label| !is_known(label)) {
        let count = labels.len() - labels.iter().filter(is_known).count();
        warnings.push(format!(
            "{count} labels match no task here, the first for {}, task {}",
            first.model, first.task_id
        ));
    }
    if !labels.is_empty() && labels.iter().all(|label| label.sample != BLIND) {
        warnings.push(
            "no label has `blind` in a `sample` column, so no pass rate is corrected for the judge's error".into(),
        );
    }
    warnings
}

fn describe(basis: &Value) -> String {
    let judges: Vec<&str> = basis["judge models"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, _)| name.as_str())
        .collect();
    let votes = format!(
        "the majority of {} vote(s) from each of {}",
        basis["votes"],
        judges.join(", ")
    );
    let how = match basis["judge"].as_str() {
        Some("rules") => {
            "Outputs were compared with their sources and references by rules, without a model"
                .into()
        }
        Some("cascade") => {
            format!(
                "Rules settled missing, unreadable, untouched and plainly right outputs, and {votes} the rest"
            )
        }
        _ => format!("Each verdict was {votes}"),
    };
    let protocol = basis["protocol"].as_str().unwrap_or_default();
    format!(
        "{how} (protocol {protocol}). A missing output fails, and a task still under review counts as not passed."
    )
}
