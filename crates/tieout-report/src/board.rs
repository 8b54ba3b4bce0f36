//! Items by models: all that ranking needs, for either benchmark.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;
pub(crate) use tieout_finch::PERSON;
use tieout_gym::OnTarget;
use tieout_stats::Estimate;

/// The note on a verdict whose votes disagree.
pub(crate) const SPLIT_VOTES: &str = "split votes";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Benchmark {
    Finch,
    Gym,
}

impl Benchmark {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Finch => "finch",
            Self::Gym => "gym",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Finch => "Finch",
            Self::Gym => "FinanceGym",
        }
    }
}

/// Models whose scores can be compared.
pub(crate) struct Board {
    pub(crate) benchmark: Benchmark,
    /// Names this board's files in the site.
    pub(crate) key: String,
    /// The dataset, protocol and judge that all entries share.
    pub(crate) basis: Value,
    /// The sentences of the methods paragraph that say how an item was scored.
    pub(crate) scoring: String,
    pub(crate) items: Vec<Item>,
    pub(crate) entries: Vec<Entry>,
    pub(crate) excluded: usize,
}

#[derive(Clone)]
pub(crate) struct Item {
    pub(crate) id: String,
    /// A task's id, or a row's index.
    pub(crate) label: String,
    /// Items of one cluster rise and fall together.
    pub(crate) cluster: String,
    pub(crate) title: String,
    /// Each a breakdown and a group in it, such as `("task_type", "Calculation")`.
    pub(crate) tags: Vec<(&'static str, String)>,
    pub(crate) likely_fault: Option<LikelyFault>,
}

/// A gym step at which most models agree with each other against the reference.
#[derive(Clone, Serialize)]
pub(crate) struct LikelyFault {
    pub(crate) reference: String,
    /// What they do.
    pub(crate) instead: String,
    pub(crate) models: Vec<String>,
    /// The models with a scored reply.
    pub(crate) out_of: usize,
}

#[derive(Default)]
pub(crate) struct Entry {
    pub(crate) model: String,
    pub(crate) settings: Value,
    /// For Finch, what the review page needs.
    pub(crate) labelling: Labelling,
    /// One for each of the board's items.
    pub(crate) cells: Vec<Cell>,
    /// Its answered items are no fair sample, so it gets no score.
    pub(crate) withheld: bool,
    pub(crate) cost: Option<f64>,
    /// Of each call.
    pub(crate) seconds: Vec<f64>,
    /// For Finch, the eval set and the name that an agent's several attempts share.
    pub(crate) agent: Option<(PathBuf, String)>,
    /// In a board of agents, the positions of this one's attempts in the board that it was made from.
    pub(crate) pooled: Vec<usize>,
    /// For Finch, what the agent itself took for each task that it ended.
    pub(crate) attempt_costs: Vec<f64>,
    pub(crate) attempt_seconds: Vec<f64>,
    pub(crate) corrected: Option<Estimate>,
    pub(crate) blind_labels: usize,
    /// The score under each tolerance, by its name.
    pub(crate) by_tolerance: Vec<(String, Option<f64>)>,
    pub(crate) on_target: Option<OnTarget>,
    pub(crate) warnings: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Labelling {
    /// The model's own name, which namesakes share.
    pub(crate) model: String,
    /// The hash of each item's output, or nothing.
    pub(crate) outputs: Vec<String>,
    /// The labels that the report was built with, each as the page's key and `pass` or `fail`.
    pub(crate) given: Vec<([String; 5], &'static str)>,
}

/// One model on one item. The counts are of rollouts; a Finch task has one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cell {
    pub(crate) passed: usize,
    /// Passed, failed and under review.
    pub(crate) scored: usize,
    pub(crate) review: usize,
    /// Also when the model's run left the item out.
    pub(crate) unscored: usize,
    /// Failed for want of a readable answer.
    pub(crate) invalid: usize,
    pub(crate) decided_by: String,
    /// The kind of failure, or of doubt.
    pub(crate) note: &'static str,
    /// In the gym, the kind of each rollout's failure.
    pub(crate) failures: Vec<&'static str>,
    /// In the gym, the step's target turns the verdict on some rollout.
    pub(crate) is_changed_by_target: bool,
    /// For a scored task with a key.
    pub(crate) credit: Option<Credit>,
}

/// With undecided checks counted as unmet, and as met.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Credit {
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Cell {
    pub(crate) fn not_run(rollouts: usize) -> Self {
        Self {
            unscored: rollouts,
            note: "not in this run",
            ..Self::default()
        }
    }

    pub(crate) fn rate(&self) -> Option<f64> {
        (self.scored > 0).then(|| self.passed as f64 / self.scored as f64)
    }

    pub(crate) fn outcome(&self) -> &'static str {
        match self {
            Self {
                scored: 0,
                unscored: 0,
                ..
            } => "excluded",
            Self { scored: 0, .. } => "unscored",
            Self { review: 1.., .. } => "review",
            _ if self.passed == self.scored => "pass",
            _ if self.invalid == self.scored => "invalid",
            Self { passed: 0, .. } => "fail",
            _ => "mixed",
        }
    }
}

/// Sorts things into groups of equal basis: the largest first, and the same whatever order they came in.
pub(crate) fn group_by_basis<T>(
    things: Vec<T>,
    basis: impl Fn(&T) -> Value,
    name: impl Fn(&T) -> String,
) -> Vec<(Value, Vec<T>)> {
    let mut groups: Vec<(Value, Vec<T>)> = Vec::new();
    for thing in things {
        let own = basis(&thing);
        match groups.iter_mut().find(|(basis, _)| *basis == own) {
            Some((_, group)) => group.push(thing),
            None => groups.push((own, vec![thing])),
        }
    }
    groups
        .iter_mut()
        .for_each(|(_, group)| group.sort_by_key(&name));
    groups.sort_by_key(|(basis, group)| (std::cmp::Reverse(group.len()), basis.to_string()));
    groups
}

/// Numbers a model that several runs hold, so that each line of a table has its own name.
pub(crate) fn number_namesakes(entries: &mut [Entry]) {
    for namesakes in entries
        .chunk_by_mut(|a, b| a.model == b.model)
        .filter(|namesakes| namesakes.len() > 1)
    {
        for (number, entry) in (1..).zip(namesakes) {
            entry.model = format!("{} ({number})", entry.model);
            entry.warnings.push(
                "several runs hold this model; if they are shards, join them with `tieout merge`"
                    .into(),
            );
        }
    }
}

impl Entry {
    /// A withheld model has counts, and no rates.
    pub(crate) fn share(&self, part: usize, whole: usize) -> Option<f64> {
        (whole > 0 && !self.withheld).then(|| part as f64 / whole as f64)
    }
}
