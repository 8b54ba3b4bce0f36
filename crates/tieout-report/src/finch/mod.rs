//! Finch's verdicts, with people's labels applied, as boards and task pages.

mod page;
mod transcript;

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};
use tieout_finch::{
    Attempt, Ending, Labels, Marks, Outcome, Scorecard, Settled, TaskResult, output_hash,
};
use tieout_stats::{Stratum, corrected};

use crate::Error;
use crate::board::{
    Benchmark, Board, Cell, Credit, Entry, Item, Labelling, PERSON, SPLIT_VOTES, group_by_basis,
    number_namesakes,
};
use crate::site::Site;

/// One model's scorecard, with the labels on it.
#[derive(Clone, Copy)]
struct LabelledCard<'a> {
    card: &'a Scorecard,
    labels: &'a Labels,
    /// Among the scorecards that the labels were placed on.
    position: usize,
}

impl<'a> LabelledCard<'a> {
    fn marks(self, task: &TaskResult) -> Marks<'a> {
        self.labels.on(self.position, &task.id)
    }

    /// What two models must share to be ranked together.
    fn basis(&self) -> Value {
        let results = &self.card.results;
        let judge = &results.judge;
        json!({
            "dataset": results.dataset,
            "protocol": results.protocol,
            "judge": judge.kind,
            "judge models": judge.models,
            "votes": judge.votes,
            "prompt version": judge.prompt_version,
        })
    }

    /// The tasks with one outcome, and what people made of those in the blind sample.
    fn stratum(self, outcome: Outcome) -> Stratum {
        let tasks = self
            .card
            .results
            .tasks
            .iter()
            .filter(|task| task.outcome == outcome);
        let blind = tasks
            .clone()
            .filter_map(|task| self.marks(task).blind(None));
        Stratum {
            items: tasks.count(),
            labelled: blind.clone().count(),
            labelled_pass: blind.filter(|passed| *passed).count(),
            assumed: f64::from(outcome == Outcome::Pass),
        }
    }
}

pub(crate) fn boards(
    cards: &[Scorecard],
    labels: &Labels,
    site: &mut Site,
) -> Result<Vec<Board>, Error> {
    let all = cards
        .iter()
        .enumerate()
        .map(|(position, card)| LabelledCard {
            card,
            labels,
            position,
        });

    let groups = group_by_basis(all.collect(), LabelledCard::basis, |model| {
        format!(
            "{}\0{:?}",
            model.card.results.model, model.card.results.shard
        )
    });
    (0..)
        .zip(groups)
        .map(|(number, (basis, group))| board(format!("finch{number}"), basis, &group, site))
        .collect()
}

fn board(
    key: String,
    basis: Value,
    group: &[LabelledCard],
    site: &mut Site,
) -> Result<Board, Error> {
    // Ids are numbers in practice, and a shorter number comes first.
    let mut rows = BTreeMap::<(usize, &str), Vec<Option<&TaskResult>>>::new();
    for (position, model) in group.iter().enumerate() {
        for task in &model.card.results.tasks {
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
    let mut entries: Vec<Entry> = group.iter().copied().map(entry).collect();
    let mut items = Vec::new();
    for (position, ((_, id), row)) in rows.iter().enumerate() {
        let mut answers = Vec::new();
        for (number, ((entry, model), task)) in entries.iter_mut().zip(group).zip(row).enumerate() {
            let Some(task) = task else {
                entry.cells.push(Cell::not_run(1));
                entry.labelling.outputs.push(String::new());
                answers.push(Value::Null);
                continue;
            };
            let settled = model
                .marks(task)
                .settle(task, model.card.checklists.get(&task.id));
            entry
                .cells
                .push(cell(task, &settled, !model.card.checklists.is_empty()));
            add_labels(&mut entry.labelling, *model, task);
            answers.push(page::answer(
                *model,
                task,
                &settled,
                &format!("{key}-sent{position}-{number}"),
                site,
            )?);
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
            likely_fault: None,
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
            "reference_documents": page::reference_documents(group, &items[position].id),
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

fn entry(model: LabelledCard) -> Entry {
    let results = &model.card.results;
    let summary = results.summary();
    let mut strata = [Outcome::Pass, Outcome::Fail, Outcome::Review]
        .map(|outcome| model.stratum(outcome))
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
    let attempts: Vec<Attempt> = (results.tasks.iter())
        .filter(|task| !matches!(task.outcome, Outcome::Excluded))
        .filter_map(|task| model.card.attempt(&task.id))
        .filter(|attempt| attempt.ending != Ending::Unfinished)
        .collect();
    let eval_set = model.card.folder.parent().map(Path::to_owned);
    Entry {
        agent: eval_set.zip(model.card.agent()),
        attempt_costs: attempts.iter().filter_map(|each| each.cost).collect(),
        attempt_seconds: attempts.iter().filter_map(|each| each.seconds).collect(),
        model: results.model.clone(),
        labelling: Labelling {
            model: results.model.clone(),
            ..Labelling::default()
        },
        withheld: results.refused.is_some(),
        cost: summary.cost,
        seconds: votes
            .filter(|vote| vote.error.is_none())
            .map(|vote| vote.seconds)
            .collect(),
        corrected: if blind_labels > 0 {
            corrected(&strata)
        } else {
            None
        },
        blind_labels,
        warnings: summary.warnings,
        ..Entry::default()
    }
}

/// The page starts from the labels that it was built with, so that saving it again loses none.
fn add_labels(labelling: &mut Labelling, model: LabelledCard, task: &TaskResult) {
    let output = output_hash(&model.card.folder, &task.id).unwrap_or_default();
    for mark in model.marks(task).all() {
        let sample = match mark.check {
            _ if mark.label.is_blind() => "blind",
            Some(_) => "task",
            None => "queue",
        };
        let key = [
            &labelling.model,
            &task.id,
            sample,
            mark.check.as_deref().unwrap_or_default(),
            &output,
        ];
        labelling.given.push((
            key.map(str::to_owned),
            if mark.label.passed { "pass" } else { "fail" },
        ));
    }
    labelling.outputs.push(output);
}

fn cell(task: &TaskResult, settled: &Settled, has_keys: bool) -> Cell {
    let mut verdicts = task
        .votes
        .iter()
        .filter_map(|vote| vote.verdict.as_ref())
        .map(|verdict| verdict.score);
    let split = verdicts
        .next()
        .is_some_and(|first| verdicts.any(|other| other != first));
    let passed = settled.outcome == Outcome::Pass;
    let credit = match &settled.checklist {
        Some(checklist) => Credit {
            low: checklist.credit,
            high: checklist.credit_high,
        },
        // An output that could not be assessed is wholly undecided.
        None => Credit {
            low: 0.0,
            high: 1.0,
        },
    };
    let decided = Cell {
        passed: passed.into(),
        scored: 1,
        review: (settled.outcome == Outcome::Review).into(),
        decided_by: if settled.by_person {
            PERSON
        } else {
            &task.decided_by
        }
        .into(),
        note: if split { SPLIT_VOTES } else { "" },
        credit: has_keys.then_some(credit),
        ..Cell::default()
    };
    match settled.outcome {
        Outcome::Pass | Outcome::Fail | Outcome::Review => decided,
        Outcome::Missing => Cell {
            invalid: 1,
            note: "no output",
            ..decided
        },
        Outcome::Unscored => Cell {
            unscored: 1,
            ..Cell::default()
        },
        Outcome::Excluded => Cell::default(),
    }
}

pub(crate) fn label_warnings(labels: &Labels) -> Vec<String> {
    let mut warnings = labels.warnings();
    let mut whole = labels.all().filter(|mark| mark.check.is_none()).peekable();
    if whole.peek().is_some() && !whole.any(|mark| mark.label.is_blind()) {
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
        Some("cascade")
            if basis["prompt version"]
                .as_str()
                .is_some_and(|version| version.starts_with("checks")) =>
        {
            format!(
                "Rules decided every check of a task's answer key that they could, and {votes} each of the others"
            )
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
