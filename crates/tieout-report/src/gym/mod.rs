//! Gym runs as boards and step pages.

mod context;
mod page;

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};
use tieout_gym::{
    Action, Consensus, Dataset, Entrant, Failure, Grade, ModelSummary, OnTarget, Reference, Run,
    Score, Step,
};
use tieout_run::Journal;

use self::context::{Contexts, recorded_dataset};
use crate::Error;
use crate::board::{
    Benchmark, Board, Cell, Entry, Item, LikelyFault, group_by_basis, number_namesakes,
};
use crate::site::Site;

/// Steps in one data file. The page script divides by the same number.
const CHUNK: usize = 40;

/// One model in one run.
struct ModelRun<'a> {
    run: &'a Run,
    model: &'a Entrant,
    journal: &'a Journal,
}

impl ModelRun<'_> {
    /// What two models must share to be ranked together.
    fn basis(&self) -> Value {
        json!({"dataset": self.run.manifest.dataset_hash, "protocol": self.run.protocol()})
    }

    fn sorting_name(&self) -> String {
        let (name, settings) = (&self.model.name, &self.model.settings);
        format!("{name}\0{settings}{:?}", self.run.manifest.selection)
    }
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
        run.manifest.models.iter().map(move |model| ModelRun {
            run,
            model,
            journal,
        })
    });
    let groups = group_by_basis(sources.collect(), ModelRun::basis, ModelRun::sorting_name);
    let mut boards = Vec::new();
    for (number, (basis, group)) in groups.into_iter().enumerate() {
        let key = format!("gym{number}");
        boards.push(board(key, basis, &group, data, site, warnings)?);
    }
    Ok(boards)
}

fn board(
    key: String,
    basis: Value,
    group: &[ModelRun],
    data: Option<&Dataset>,
    site: &mut Site,
    warnings: &mut Vec<String>,
) -> Result<Board, Error> {
    // All of a group's runs have the same rules and targets.
    let run = group[0].run;
    let all: BTreeMap<&str, &Step> = group
        .iter()
        .flat_map(|source| &source.run.steps)
        .map(|step| (step.id.as_str(), step))
        .collect();
    let mut steps: Vec<&Step> = all.values().copied().collect();
    steps.retain(|step| step.excluded.is_none());
    steps.sort_by_key(|step| step.index);

    let (mut entries, mut scores) = (Vec::new(), Vec::new());
    for source in group {
        let own = source.run.scores(source.model, source.journal)?;
        entries.push(entry(source, &own));
        scores.push(by_step(own));
    }
    number_namesakes(&mut entries);

    let recorded = recorded_dataset(group);
    let datasets: Vec<&Dataset> = data.into_iter().chain(&recorded).collect();
    let contexts = Contexts::save(&key, &steps, &datasets, site)?;
    let missing = steps.iter().filter(|step| contexts.of(step).is_none());
    if let missing @ 1.. = missing.count() {
        warnings.push(format!(
            "FinanceGym: the screenshots of {missing} steps are left out; give their dataset with --data"
        ));
    }

    let mut items = Vec::new();
    for (number, chunk) in steps.chunks(CHUNK).enumerate() {
        let mut pages = Vec::new();
        for step in chunk {
            let reference =
                Reference::parse(&step.reference).map_err(|problem| Error::Settings(problem.0))?;
            let rollouts: Vec<&[Score]> = (scores.iter())
                .map(|own| own.get(&step.id).map_or(&[][..], Vec::as_slice))
                .collect();
            for ((entry, source), own) in entries.iter_mut().zip(group).zip(&rollouts) {
                entry.cells.push(cell(source.model, own));
            }
            pages.push(page::step(
                (step, &reference),
                run,
                (group, &rollouts),
                &contexts,
            )?);
            let consensus = Consensus::among(&rollouts, &run.manifest.rules);
            let fault = consensus.map(|consensus| likely_fault(&consensus, &reference, &entries));
            items.push(item(step, &reference, fault));
        }
        site.add_data(&format!("{key}-steps{number}"), &pages.into())?;
    }
    // The page saves the whole file, with the lines of rows that these runs left out.
    let targets = run.targets().map(|targets| targets.lines());
    site.add_data(
        &format!("{key}-targets"),
        &json!(targets.unwrap_or_default()),
    )?;
    Ok(Board {
        benchmark: Benchmark::Gym,
        key,
        basis,
        scoring: scoring(run),
        excluded: all.len() - items.len(),
        items,
        entries,
    })
}

fn by_step(scores: Vec<Score>) -> HashMap<String, Vec<Score>> {
    let mut by_step = HashMap::<String, Vec<Score>>::new();
    for score in scores {
        by_step.entry(score.id.clone()).or_default().push(score);
    }
    by_step
}

fn scoring(run: &Run) -> String {
    let by_radius = format!(
        "A reply is correct if its whole sequence of actions matches the reference after equal spellings are folded: \
         points within {} units of the 1000x1000 grid (Euclidean, inclusive, no clipping) or inside a target box, \
         text and keys exactly, and scrolls by direction (protocol {}). Unreadable replies count as wrong.",
        run.manifest.rules.tolerance,
        run.protocol()
    );
    match run.targets() {
        Some(_) => format!(
            "{by_radius} A second score is given beside it. {}",
            OnTarget::METHOD
        ),
        None => by_radius,
    }
}

fn item(step: &Step, reference: &Reference, likely_fault: Option<LikelyFault>) -> Item {
    let mut tags = vec![("action", reference.kind())];
    tags.extend(step.scenario.clone().map(|name| ("scenario", name)));
    Item {
        id: step.id.clone(),
        label: step.index.to_string(),
        cluster: step.episode.clone(),
        title: step.task.clone(),
        tags,
        likely_fault,
    }
}

fn likely_fault(consensus: &Consensus, reference: &Reference, entries: &[Entry]) -> LikelyFault {
    let models = consensus.models.iter();
    LikelyFault {
        reference: Action::describe(&reference.actions),
        instead: Action::describe(&consensus.actions),
        models: models.map(|model| entries[*model].model.clone()).collect(),
        out_of: consensus.out_of,
    }
}

fn entry(ModelRun { run, model, .. }: &ModelRun, scores: &[Score]) -> Entry {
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
        on_target: OnTarget::new(run, model, scores),
        warnings: summary.warnings,
        ..Entry::default()
    }
}

fn cell(model: &Entrant, scores: &[Score]) -> Cell {
    if scores.is_empty() {
        return Cell::not_run(model.rollouts as usize);
    }
    let grades: Vec<&Grade> = scores
        .iter()
        .filter_map(|score| score.grade.as_ref())
        .collect();
    let failures = grades.iter().filter_map(|grade| grade.failure);
    let failures: Vec<&str> = failures.map(Failure::name).collect();
    Cell {
        passed: grades.iter().filter(|grade| grade.is_correct()).count(),
        scored: grades.len(),
        unscored: scores.len() - grades.len(),
        invalid: grades.iter().filter(|grade| grade.is_invalid()).count(),
        decided_by: "rules".into(),
        note: failures.first().copied().unwrap_or_default(),
        failures,
        is_changed_by_target: scores
            .iter()
            .any(|score| score.on_target == Some(!score.is_correct())),
        ..Cell::default()
    }
}
