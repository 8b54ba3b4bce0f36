//! The counts and the pass rate of one model.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use tieout_run::files::FORMAT;
use tieout_stats::wilson;

use super::{Judge, Outcome, Results, TaskResult, Vote};

/// `tasks` = `passed` + `failed` + `review` + `unscored`. Excluded tasks count nowhere else.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    format: u32,
    pub model: String,
    pub tasks: usize,
    pub passed: usize,
    pub failed: usize,
    /// The failed tasks that have no output.
    pub missing: usize,
    pub review: usize,
    pub unscored: usize,
    pub excluded: usize,
    /// Of the scored tasks.
    pub pass_rate: Option<f64>,
    /// The same, with the tasks under review counted as passed.
    pub pass_rate_high: Option<f64>,
    /// Wilson's interval around `pass_rate`.
    pub ci95: Option<[f64; 2]>,
    /// The scored tasks' mean credit, counting undecided checks as unmet. `None` without keys.
    pub credit: Option<f64>,
    /// The same, counting them as met.
    pub credit_high: Option<f64>,
    pub credit_ci95: Option<[f64; 2]>,
    /// The share of the scored tasks that the rules passed or failed by themselves.
    pub decided_by_rules: Option<f64>,
    /// Each excluded task's id, and why.
    pub excluded_tasks: BTreeMap<String, String>,
    /// In US dollars, for the votes that count.
    pub cost: Option<f64>,
    pub warnings: Vec<String>,
    dataset: String,
    protocol: String,
    judge: Judge,
}

impl Results {
    pub fn summary(&self) -> Summary {
        let (passed, review) = (self.count(Outcome::Pass), self.count(Outcome::Review));
        let (missing, unscored) = (self.count(Outcome::Missing), self.count(Outcome::Unscored));
        let failed = self.count(Outcome::Fail) + missing;
        let counted = passed + failed + review;
        let scored = if counted > 0 && self.refused.is_none() {
            Some(counted)
        } else {
            None
        };
        let decided = self
            .tasks
            .iter()
            .filter(|task| task.outcome.passed().is_some());
        let by_rules = decided
            .filter(|task| task.decided_by == tieout_key::BY_RULES)
            .count();
        let costs = self.votes().filter_map(|vote| vote.cost);
        Summary {
            format: FORMAT,
            model: self.model.clone(),
            tasks: passed + failed + review + unscored,
            passed,
            failed,
            missing,
            review,
            unscored,
            excluded: self.count(Outcome::Excluded),
            pass_rate: scored.map(|scored| passed as f64 / scored as f64),
            pass_rate_high: scored.map(|scored| (passed + review) as f64 / scored as f64),
            ci95: scored.and_then(|scored| wilson(passed, scored)),
            credit: None,
            credit_high: None,
            credit_ci95: None,
            decided_by_rules: scored.map(|scored| by_rules as f64 / scored as f64),
            excluded_tasks: self
                .tasks_with(Outcome::Excluded)
                .map(|task| (task.id.clone(), task.reason.clone()))
                .collect(),
            cost: costs
                .reduce(|sum, cost| sum + cost)
                .map(|sum| (sum * 1e8).round() / 1e8),
            warnings: self.warnings(),
            dataset: self.dataset.clone(),
            protocol: self.protocol.clone(),
            judge: self.judge.clone(),
        }
    }

    fn tasks_with(&self, outcome: Outcome) -> impl Iterator<Item = &TaskResult> {
        self.tasks
            .iter()
            .filter(move |task| task.outcome == outcome)
    }

    fn count(&self, outcome: Outcome) -> usize {
        self.tasks_with(outcome).count()
    }

    fn votes(&self) -> impl Iterator<Item = &Vote> {
        self.tasks.iter().flat_map(|task| &task.votes)
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::from_iter(
            self.refused
                .iter()
                .map(|message| format!("no score is given: {message}")),
        );
        for judge in self.judge.models.keys() {
            let served = self
                .votes()
                .filter(|vote| vote.judge == *judge)
                .filter_map(|vote| vote.provider.as_deref());
            let providers = Vec::from_iter(served.collect::<BTreeSet<_>>());
            if providers.len() > 1 {
                let names = providers.join(", ");
                warnings.push(format!(
                    "{judge} was served by several back ends ({names}); choose with --pin-provider"
                ));
            }
        }
        match self.votes().filter(|vote| vote.shrunk.is_some()).count() {
            0 => {}
            count => warnings.push(format!(
                "{count} votes saw a prompt that was rebuilt on a smaller budget"
            )),
        }
        warnings
    }
}
