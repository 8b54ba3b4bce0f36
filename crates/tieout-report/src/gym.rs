//! Gym runs as boards and step pages.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Value, json};
use tieout_gym::{
    Action, Dataset, Entrant, Failure, ModelSummary, Reference, Row, Run, Score, Step,
};
use tieout_run::{Journal, Role};

use crate::Error;
use crate::board::{Benchmark, Board, Cell, Entry, Item, group_by_basis, number_namesakes};
use crate::site::{Site, shorten};

/// Steps in one data file. The page script divides by the same number.
const CHUNK: usize = 40;
const LONGEST_REPLY: usize = 20_000;
const LONGEST_TURN: usize = 2000;

/// One model in one run.
struct Source<'a> {
    run: &'a Run,
    model: &'a Entrant,
    journal: &'a Journal,
}

pub(crate) fn boards(
    runs: &[Run],
    data: Option<&Dataset>,
    site: &mut Site,
    warnings: &mut Vec<String>,
) -> Result<Vec<Board>, Error> {
    let journals = runs
        .iter()
        .map(|run| Journal::read(&run.journal_path()))
        .collect::<Result<Vec<_>, _>>()?;
    let sources = runs.iter().zip(&journals).flat_map(|(run, journal)| {
        run.manifest.models.iter().map(move |model| Source {
            run,
            model,
            journal,
        })
    });
    let basis = |Source { run, .. }: &Source| json!({"dataset": run.manifest.dataset_hash, "protocol": run.manifest.rules.protocol()});
    let name = |Source { run, model, .. }: &Source| {
        format!(
            "{}\0{}{:?}",
            model.name, model.settings, run.manifest.selection
        )
    };
    let mut boards = Vec::new();
    for (number, (basis, group)) in group_by_basis(sources.collect(), basis, name)
        .into_iter()
        .enumerate()
    {
        boards.push(board(
            format!("gym{number}"),
            basis,
            &group,
            data,
            site,
            warnings,
        )?);
    }
    Ok(boards)
}

fn board(
    key: String,
    basis: Value,
    group: &[Source],
    data: Option<&Dataset>,
    site: &mut Site,
    warnings: &mut Vec<String>,
) -> Result<Board, Error> {
    let all: BTreeMap<&str, &Step> = group
        .iter()
        .flat_map(|source| &source.run.steps)
        .map(|step| (step.id.as_str(), step))
        .collect();
    let mut steps: Vec<&Step> = all
        .values()
        .copied()
        .filter(|step| step.excluded.is_none())
        .collect();
    steps.sort_by_key(|step| step.index);
    let mut entries = Vec::new();
    let mut scores: Vec<HashMap<String, Vec<Score>>> = Vec::new();
    for source in group {
        let all = source.run.scores(source.model, source.journal)?;
        entries.push(entry(source, &all));
        let mut by_step = HashMap::<String, Vec<Score>>::new();
        all.into_iter()
            .for_each(|score| by_step.entry(score.id.clone()).or_default().push(score));
        scores.push(by_step);
    }
    let contexts = add_contexts(&key, &steps, group, data, site)?;
    if let missing @ 1.. = steps
        .iter()
        .filter(|step| !contexts.contains_key(content_id(step)))
        .count()
    {
        warnings.push(format!(
            "FinanceGym: the screenshots of {missing} steps are left out; give their dataset with --data"
        ));
    }
    let rules = group
        .first()
        .map(|source| source.run.manifest.rules)
        .unwrap_or_default();
    let mut items = Vec::new();
    for (number, chunk) in steps.chunks(CHUNK).enumerate() {
        let mut pages = Vec::new();
        for step in chunk {
            let reference =
                Reference::parse(&step.reference).map_err(|problem| Error::Settings(problem.0))?;
            let mut answers = Vec::new();
            for ((entry, source), scores) in entries.iter_mut().zip(group).zip(&scores) {
                let scores = scores.get(&step.id).map_or(&[][..], Vec::as_slice);
                entry.cells.push(if scores.is_empty() {
                    Cell::not_run(source.model.rollouts as usize)
                } else {
                    cell(scores)
                });
                answers.push(
                    scores
                        .iter()
                        .map(|score| answer(source, step, score))
                        .collect::<Result<Value, _>>()?,
                );
            }
            pages.push(json!({
                "reference": reference,
                "described": Action::describe(&reference.actions),
                "tolerance": rules.tolerance,
                "screen": step.screen,
                "context": contexts.get(content_id(step)),
                "answers": answers,
            }));
            let tags = [
                ("action", Some(reference.kind())),
                ("scenario", step.scenario.clone()),
            ];
            items.push(Item {
                id: step.id.clone(),
                label: step.index.to_string(),
                cluster: step.episode.clone(),
                title: step.task.clone(),
                tags: tags
                    .into_iter()
                    .filter_map(|(breakdown, name)| Some((breakdown, name?)))
                    .collect(),
            });
        }
        site.add_data(&format!("{key}-steps{number}"), &pages.into())?;
    }
    number_namesakes(&mut entries);
    let scoring = format!(
        "A reply is correct if its whole sequence of actions matches the reference after equal spellings are folded: \
         points within {} units of the 1000x1000 grid (Euclidean, inclusive, no clipping) or inside a target box, \
         text and keys exactly, and scrolls by direction (protocol {}). Unreadable replies count as wrong.",
        rules.tolerance,
        rules.protocol()
    );
    Ok(Board {
        benchmark: Benchmark::Gym,
        key,
        basis,
        scoring,
        excluded: all.len() - items.len(),
        items,
        entries,
    })
}

fn entry(Source { run, model, .. }: &Source, scores: &[Score]) -> Entry {
    let summary = ModelSummary::new(run, model, scores);
    let mut settings = model.settings.clone();
    if let Some(fields) = settings.as_object_mut() {
        fields.extend([
            ("coordinates".into(), json!(model.coordinates)),
            ("rollouts".into(), json!(model.rollouts)),
        ]);
    }
    Entry {
        model: model.name.clone(),
        settings,
        withheld: model.withheld.is_some(),
        cost: summary.cost,
        seconds: scores.iter().filter_map(|score| score.seconds).collect(),
        by_tolerance: summary
            .accuracy_by_tolerance
            .into_iter()
            .map(|(name, score)| (name, score.as_f64()))
            .collect(),
        warnings: summary.warnings,
        ..Entry::default()
    }
}

fn cell(scores: &[Score]) -> Cell {
    let grades = || scores.iter().filter_map(|score| score.grade.as_ref());
    Cell {
        passed: grades().filter(|grade| grade.is_correct()).count(),
        scored: grades().count(),
        unscored: scores.len() - grades().count(),
        invalid: grades().filter(|grade| grade.is_invalid()).count(),
        decided_by: "rules".into(),
        note: grades()
            .find_map(|grade| grade.failure)
            .map_or("", |failure| failure.name()),
        failures: grades()
            .filter_map(|grade| grade.failure)
            .map(Failure::name)
            .collect(),
        ..Cell::default()
    }
}

fn answer(source: &Source, step: &Step, score: &Score) -> Result<Value, Error> {
    let record = source
        .run
        .record(source.model, step, score.rollout, source.journal)?;
    let reply = record.and_then(|record| record.reply).map(|reply| {
        let calls = reply
            .tool_calls
            .iter()
            .map(|call| format!("{} {}", call.name, call.arguments));
        let parts: Vec<String> = [reply.text.clone()]
            .into_iter()
            .chain(calls)
            .filter(|part| !part.is_empty())
            .collect();
        shorten(&parts.join("\n"), LONGEST_REPLY)
    });
    Ok(json!({
        "outcome": score.outcome,
        "grade": score.grade,
        "described": score.grade.as_ref().map(|grade| Action::describe(&grade.actions)),
        "error": score.error,
        "reply": reply,
    }))
}

/// A repeated row's id without its number.
fn content_id(step: &Step) -> &str {
    step.id.split('-').next().unwrap_or_default()
}

/// Streams the dataset once, saves each wanted row's screenshot and history, and gives the file and place of each.
fn add_contexts(
    key: &str,
    steps: &[&Step],
    group: &[Source],
    data: Option<&Dataset>,
    site: &mut Site,
) -> Result<HashMap<String, (String, usize)>, Error> {
    let is_there = |files: &&Vec<_>| files.iter().all(|file: &std::path::PathBuf| file.is_file());
    let recorded = group
        .iter()
        .map(|source| &source.run.manifest.files)
        .find(is_there);
    let recorded = recorded.and_then(|files| Dataset::find(files).ok());
    let mut wanted: HashSet<&str> = steps.iter().map(|step| content_id(step)).collect();
    let (mut places, mut chunk) = (HashMap::new(), Vec::new());
    let name = |places: &HashMap<_, _>| format!("{key}-context{}", places.len() / CHUNK);
    let mut file = name(&places);
    // A dataset that has become unreadable costs the screenshots, and not the report.
    let mut rows = data
        .into_iter()
        .chain(&recorded)
        .flat_map(|dataset| dataset.rows().flatten());
    while let Some(row) = (!wanted.is_empty()).then(|| rows.next()).flatten() {
        let id = row.id();
        if wanted.remove(id.as_str()) {
            places.insert(id, (file.clone(), chunk.len()));
            chunk.push(context(&row, site)?);
            if chunk.len() == CHUNK {
                site.add_data(
                    &std::mem::replace(&mut file, name(&places)),
                    &std::mem::take(&mut chunk).into(),
                )?;
            }
        }
    }
    if !chunk.is_empty() {
        site.add_data(&file, &chunk.into())?;
    }
    Ok(places)
}

fn context(row: &Row, site: &mut Site) -> Result<Value, Error> {
    let turns = row.messages.iter().filter_map(|turn| {
        let is_noise =
            |text: &&str| *text == Row::LEFT_OUT || turn.role == Role::Tool && *text == "done";
        let texts = turn
            .texts()
            .filter(|text| !is_noise(text))
            .map(str::to_owned);
        let text = texts
            .chain(turn.tool_calls.iter().map(|call| call.arguments.clone()))
            .collect::<Vec<_>>()
            .join("\n");
        (!text.is_empty()).then(|| json!([turn.role, shorten(&text, LONGEST_TURN)]))
    });
    let image = row
        .screenshot()
        .map(|image| site.add_image(&image.bytes))
        .transpose()?;
    Ok(json!({"image": image, "history": turns.collect::<Value>()}))
}
