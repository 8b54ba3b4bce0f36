//! `summary.json`. It holds no time or place, so the same replies give the same bytes, in one run or in shards.

use std::collections::{BTreeMap, BTreeSet};

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use tieout_run::files::FORMAT;
use tieout_stats::{Cluster, Interval, clustered};

use super::{Entrant, OnTarget, Run, Score};
use crate::{Action, Failure, Grade, Parsing, Reference, Repair, Space, Step, TOLERANCES};

#[derive(Debug)]
pub struct Summary {
    pub protocol: String,
    dataset: Value,
    /// What the dataset card asks a published result to state.
    method: Value,
    /// Each with `index`, `id` and `reason`.
    pub excluded: Vec<Value>,
    pub models: BTreeMap<String, ModelSummary>,
    /// By model, if the run has targets. In JSON its fields are the model's.
    pub on_target: BTreeMap<String, OnTarget>,
}

#[derive(Serialize)]
struct SavedModel<'a> {
    #[serde(flatten)]
    summary: &'a ModelSummary,
    #[serde(flatten)]
    on_target: Option<&'a OnTarget>,
}

impl Serialize for Summary {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut models = BTreeMap::new();
        for (name, summary) in &self.models {
            let on_target = self.on_target.get(name);
            models.insert(name, SavedModel { summary, on_target });
        }
        let mut saved = serializer.serialize_struct("Summary", 6)?;
        saved.serialize_field("format", &FORMAT)?;
        saved.serialize_field("protocol", &self.protocol)?;
        saved.serialize_field("dataset", &self.dataset)?;
        saved.serialize_field("method", &self.method)?;
        saved.serialize_field("excluded", &self.excluded)?;
        saved.serialize_field("models", &models)?;
        saved.end()
    }
}

#[derive(Debug, Serialize)]
pub struct ModelSummary {
    /// Rows. The other counts are of rollouts.
    pub examples: usize,
    pub rollouts: u32,
    pub scored: usize,
    pub correct: usize,
    pub invalid: usize,
    pub unscored: usize,
    /// Why the first unscored rollout is so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_error: Option<String>,
    pub accuracy: Option<f64>,
    /// Clustered by episode.
    pub ci95: Option<Interval>,
    pub action_type_accuracy: Option<f64>,
    /// Among replies of the right types that have points: the share whose points all match.
    pub grounding_accuracy: Option<f64>,
    pub accuracy_by_tolerance: serde_json::Map<String, Value>,
    pub by_action: BTreeMap<String, Rate>,
    pub by_history: BTreeMap<String, Rate>,
    pub by_scenario: BTreeMap<String, Rate>,
    /// Whole episodes: every selected step is right in the same rollout.
    pub episodes: Rate,
    pub failures: BTreeMap<Failure, usize>,
    pub pass_at_k: BTreeMap<u32, Option<f64>>,
    pub pass_hat_k: BTreeMap<u32, Option<f64>>,
    pub repairs: BTreeMap<Repair, usize>,
    pub points_off_screen: usize,
    pub settings: Value,
    pub coordinates: Space,
    pub request_changes: BTreeSet<String>,
    pub providers: BTreeMap<String, usize>,
    /// Dollars for the replies that are scored here.
    pub cost: Option<f64>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Rate {
    pub scored: usize,
    pub correct: usize,
    pub accuracy: Option<f64>,
}

impl Rate {
    pub(crate) fn add(&mut self, correct: bool) {
        self.scored += 1;
        self.correct += usize::from(correct);
        self.accuracy = Some(self.correct as f64 / self.scored as f64);
    }

    pub(super) fn of(results: impl IntoIterator<Item = bool>) -> Self {
        let mut rate = Self::default();
        results.into_iter().for_each(|correct| rate.add(correct));
        rate
    }
}

impl Summary {
    pub(super) fn new(run: &Run) -> Self {
        let manifest = &run.manifest;

        let repairs = match manifest.rules.parsing {
            Parsing::Lenient => {
                "Malformed calls with one meaning are repaired, and counted for each model."
            }
            Parsing::Strict => "No repair is made.",
        };
        let mut summary = Self {
            protocol: run.protocol(),
            dataset: json!({
                "hash": manifest.dataset_hash,
                "rows": manifest.dataset_rows,
                "limit": manifest.selection.limit,
                "shard": manifest.selection.shard,
            }),
            method: json!({
                "inference": "Each model's `settings` lists all that was set; the rest are the provider's defaults.",
                "prompt": "Each row's messages and tool, with its images byte for byte and no forced tool choice. \
                    Each model's `request_changes` lists what was changed for its provider.",
                "parsing": format!("Native tool calls, or else calls in the text outside reasoning. {repairs}"),
                "invalid_output": "A reply that cannot be read is wrong, and stays in the denominator.",
                "action_names": "Vocabularies and key aliases map to one set. Drags, typing followed by Enter, and a \
                    move before a click or scroll are folded. Text is exact; a scroll needs its direction.",
                "coordinates": format!(
                    "Converted from each model's `coordinates` to the 1000x1000 grid without rounding or clipping. \
                    A point matches within {} units (Euclidean, inclusive), or inside a target box.",
                    manifest.rules.tolerance
                ),
                "several_actions": "The whole sequence must match, in order. A surplus action is wrong.",
                "aggregation": "Correct rollouts over scored rollouts, with a Wilson interval clustered by episode. \
                    Provider faults are unscored, and rows with a faulty reference are excluded.",
            }),
            excluded: run.steps.iter().filter_map(exclusion).collect(),
            models: BTreeMap::new(),
            on_target: BTreeMap::new(),
        };
        if run.targets().is_some() {
            summary.method["targets"] = OnTarget::METHOD.into();
        }
        summary
    }

    pub(super) fn add(&mut self, run: &Run, model: &Entrant, scores: &[Score]) {
        let name = &model.name;
        self.models
            .insert(name.clone(), ModelSummary::new(run, model, scores));
        if let Some(on_target) = OnTarget::new(run, model, scores) {
            self.on_target.insert(name.clone(), on_target);
        }
    }
}

fn exclusion(step: &Step) -> Option<Value> {
    Some(json!({"index": step.index, "id": step.id, "reason": step.excluded.as_ref()?}))
}

impl ModelSummary {
    /// `scores` are those of [`Run::scores`].
    pub fn new(run: &Run, model: &Entrant, scores: &[Score]) -> Self {
        let rows: Vec<(&Step, &[Score])> = run
            .usable_steps()
            .zip(scores.chunks(model.rollouts.max(1) as usize))
            .collect();
        let grades: Vec<&Grade> = scores
            .iter()
            .filter_map(|score| score.grade.as_ref())
            .collect();
        // A withheld model's answered rows are no fair sample, so they give counts and no rate.
        let (rated_rows, rated_scores, rated) = if model.withheld.is_none() {
            (&rows[..], scores, &grades[..])
        } else {
            Default::default()
        };
        let tolerance = run.manifest.rules.tolerance;
        let points = grades
            .iter()
            .flat_map(|grade| &grade.actions)
            .flat_map(Action::targets)
            .flatten();
        let mut failures: BTreeMap<Failure, usize> =
            Failure::ALL.map(|failure| (failure, 0)).into();
        failures.extend(count(grades.iter().filter_map(|grade| grade.failure)));
        let mut summary = Self {
            examples: rows.len(),
            rollouts: model.rollouts,
            scored: grades.len(),
            correct: grades.iter().filter(|grade| grade.is_correct()).count(),
            invalid: grades.iter().filter(|grade| grade.is_invalid()).count(),
            unscored: scores.len() - grades.len(),
            first_error: scores.iter().find_map(|score| score.error.clone()),
            accuracy: share(rated, Grade::is_correct),
            ci95: clustered(&clusters(
                rated_rows.iter().map(|(_, scores)| *scores),
                verdict,
            )),
            action_type_accuracy: share(rated, |grade| grade.same_types),
            grounding_accuracy: grounding(rated, tolerance),
            accuracy_by_tolerance: by_tolerance(rated, tolerance),
            by_action: by_group(rated_rows, action_kind),
            by_history: by_group(rated_rows, |step| Some(history_band(step.history).into())),
            by_scenario: by_group(rated_rows, |step| step.scenario.clone()),
            episodes: whole_episodes(rated_scores),
            failures,
            pass_at_k: at_each_k(rated_rows, model.rollouts, chance_of_any),
            pass_hat_k: at_each_k(rated_rows, model.rollouts, chance_of_all),
            repairs: count(
                grades
                    .iter()
                    .flat_map(|grade| grade.repairs.iter().copied()),
            ),
            points_off_screen: points.filter(|point| !point.is_on_grid()).count(),
            settings: model.settings.clone(),
            coordinates: model.coordinates,
            request_changes: scores
                .iter()
                .flat_map(|score| &score.changes)
                .cloned()
                .collect(),
            providers: count(scores.iter().filter_map(|score| score.provider.clone())),
            cost: scores
                .iter()
                .filter_map(|score| score.cost)
                .reduce(|sum, cost| sum + cost),
            warnings: Vec::new(),
        };
        summary.warnings = summary.find_warnings(model, scores);
        summary
    }

    fn find_warnings(&self, model: &Entrant, scores: &[Score]) -> Vec<String> {
        let mut warnings: Vec<String> = model
            .withheld
            .iter()
            .map(|why| format!("no score is given: {why}"))
            .collect();
        if self.providers.len() > 1 {
            let names = self
                .providers
                .keys()
                .cloned()
                .collect::<Vec<_>>()
                .join(", ");
            warnings.push(format!(
                "several back ends served it ({names}); choose one with --pin-provider"
            ));
        }
        let pointing: Vec<&Score> = scores
            .iter()
            .filter(|score| {
                score
                    .grade
                    .as_ref()
                    .is_some_and(|grade| grade.distance.is_some())
            })
            .collect();
        let own = pointing.iter().filter(|score| score.is_correct()).count();
        let mut rights = Vec::new();
        for (index, space) in Space::USUAL.into_iter().enumerate() {
            let right = pointing.iter().filter(|score| score.right_in[index]);
            rights.push((right.count(), space));
        }
        if let Some((right, space)) = rights.into_iter().rev().max_by_key(|(right, _)| *right)
            && right > own + own / 2
            && (right - own) * 7 >= pointing.len()
        {
            warnings.push(format!(
                "{own} of its {} replies with points are right as {}, but {right} would be with --coordinates {space}",
                pointing.len(),
                model.coordinates
            ));
        }
        warnings
    }
}

pub(crate) fn count<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, usize> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

fn share(grades: &[&Grade], test: impl Fn(&Grade) -> bool) -> Option<f64> {
    Rate::of(grades.iter().copied().map(test)).accuracy
}

fn grounding(grades: &[&Grade], tolerance: f64) -> Option<f64> {
    let mut rate = Rate::default();
    for &grade in grades.iter().filter(|grade| grade.distance.is_some()) {
        let points_alone = Grade {
            same_arguments: true,
            ..grade.clone()
        };
        rate.add(points_alone.is_correct_within(tolerance));
    }
    rate.accuracy
}

fn by_tolerance(grades: &[&Grade], own: f64) -> serde_json::Map<String, Value> {
    let mut tolerances = [&TOLERANCES[..], &[own]].concat();
    tolerances.sort_by(f64::total_cmp);
    let mut rates = serde_json::Map::new();
    for radius in tolerances {
        let rate = share(grades, |grade| grade.is_correct_within(radius));
        rates.insert(radius.to_string(), rate.into());
    }
    rates
}

fn action_kind(step: &Step) -> Option<String> {
    Some(Reference::parse(&step.reference).ok()?.kind())
}

fn by_group(
    rows: &[(&Step, &[Score])],
    group: fn(&Step) -> Option<String>,
) -> BTreeMap<String, Rate> {
    let mut rates = BTreeMap::<String, Rate>::new();
    for (name, scores) in rows
        .iter()
        .filter_map(|(step, scores)| Some((group(step)?, scores)))
    {
        let rate = rates.entry(name).or_default();
        scores
            .iter()
            .filter_map(|score| score.grade.as_ref())
            .for_each(|grade| rate.add(grade.is_correct()));
    }
    rates
}

/// Two digits each, so that they sort.
fn history_band(turns: usize) -> &'static str {
    match turns {
        0 => "00",
        1..=2 => "01-02",
        3..=5 => "03-05",
        6..=10 => "06-10",
        11..=20 => "11-20",
        _ => "21+",
    }
}

/// Whether a rollout is right, if it is scored.
fn verdict(score: &Score) -> Option<bool> {
    score.grade.as_ref().map(Grade::is_correct)
}

fn tally(scores: &[Score]) -> Rate {
    Rate::of(scores.iter().filter_map(verdict))
}

/// One for each episode. Each of `rows` holds the rollouts of one step.
pub(super) fn clusters<'a>(
    rows: impl Iterator<Item = &'a [Score]>,
    verdict: fn(&Score) -> Option<bool>,
) -> Vec<Cluster> {
    let mut episodes = BTreeMap::<&str, Cluster>::new();
    for scores in rows {
        let row = Rate::of(scores.iter().filter_map(verdict));
        let cluster = episodes.entry(&scores[0].episode).or_default();
        cluster.successes += row.correct;
        cluster.trials += row.scored;
        cluster.items += usize::from(row.scored > 0);
    }
    episodes.into_values().collect()
}

/// An episode with an unscored step is left out.
fn whole_episodes(scores: &[Score]) -> Rate {
    let mut episodes = BTreeMap::<(&str, u32), Option<bool>>::new();
    for score in scores {
        let right = episodes
            .entry((&score.episode, score.rollout))
            .or_insert(Some(true));
        *right = right
            .zip(score.grade.as_ref())
            .map(|(so_far, grade)| so_far && grade.is_correct());
    }
    Rate::of(episodes.into_values().flatten())
}

/// For each k, the mean of a chance over the rows that have k scored rollouts.
fn at_each_k(
    rows: &[(&Step, &[Score])],
    rollouts: u32,
    chance: fn(Rate, usize) -> f64,
) -> BTreeMap<u32, Option<f64>> {
    let mut means = BTreeMap::new();
    for k in 1..=rollouts {
        let chances: Vec<f64> = rows
            .iter()
            .map(|(_, scores)| tally(scores))
            .filter(|row| row.scored >= k as usize)
            .map(|row| chance(row, k as usize))
            .collect();
        let sum: f64 = chances.iter().sum();
        means.insert(k, (!chances.is_empty()).then(|| sum / chances.len() as f64));
    }
    means
}

fn chance_of_any(row: Rate, k: usize) -> f64 {
    1.0 - chance_of_drawing(k, row.scored - row.correct, row.scored)
}

fn chance_of_all(row: Rate, k: usize) -> f64 {
    chance_of_drawing(k, row.correct, row.scored)
}

/// That `k` draws without replacement from `total` things all come from `some` of them.
fn chance_of_drawing(k: usize, some: usize, total: usize) -> f64 {
    (0..k)
        .map(|drawn| some.saturating_sub(drawn) as f64 / (total - drawn) as f64)
        .product()
}
