//! How well the verdicts agree with people's labels.

use std::collections::BTreeMap;

use serde::Serialize;
use tieout_key::{BY_RULES, Status};
use tieout_run::files::FORMAT;
use tieout_stats::{Confusion, Estimate};

use crate::{Label, Labels, Results, Scorecard, TaskResult};

#[derive(Debug, Serialize)]
pub struct Agreement {
    format: u32,
    /// Of the labelled tasks that passed or failed.
    pub confusion: Confusion,
    pub agreement: Option<Estimate>,
    pub precision: Option<Estimate>,
    pub recall: Option<Estimate>,
    pub kappa: Option<Estimate>,
    pub disputes: Vec<Dispute>,
    /// Labelled tasks that are under review, unscored or excluded, and so in none of the figures.
    pub undecided: usize,
    /// Labels for which there is no result, as `model/task_id`.
    pub unmatched: Vec<String>,
}

/// A task on which the verdict and the label differ.
#[derive(Debug, Serialize)]
pub struct Dispute {
    pub model: String,
    pub task_id: String,
    pub judge_passed: bool,
    pub reason: String,
}

impl Agreement {
    /// Of an output's blind and other label, the blind one counts.
    pub fn new(results: &[Results], labels: &[Label]) -> Self {
        let (mut chosen, mut unmatched) = (BTreeMap::new(), Vec::new());
        for label in labels {
            let found =
                results
                    .iter()
                    .find_map(|results| match label.candidates(results, true)[..] {
                        [task] => Some((results.model.as_str(), task)),
                        _ => None,
                    });
            match found {
                Some((model, task))
                    if label.is_blind() || !chosen.contains_key(&(model, &task.id)) =>
                {
                    chosen.insert(
                        (model, &task.id),
                        Compared::of_task(model, task, label.passed),
                    );
                }
                Some(_) => {}
                None => unmatched.push(format!("{}/{}", label.model, label.task_id)),
            }
        }
        Self::of(chosen.into_values(), unmatched)
    }

    /// `cards` are those that the labels were placed on.
    pub fn of_tasks(cards: &[Scorecard], labels: &Labels) -> Self {
        let mut compared = Vec::new();
        for (position, Scorecard { results, .. }) in cards.iter().enumerate() {
            for task in &results.tasks {
                let label = labels.on(position, &task.id).measuring(None);
                compared.extend(label.map(|label| Compared::of_task(&results.model, task, label)));
            }
        }
        Self::of(compared, [&labels.unmatched[..], &labels.outdated].concat())
    }

    /// The same for labels on single checks, of those that `decided_by_rules` or else models decided. A check that is met
    /// counts as a pass, and undecided ones are listed with the models'.
    pub fn of_checks(cards: &[Scorecard], labels: &Labels, decided_by_rules: bool) -> Self {
        let mut compared = Vec::new();
        for (position, card) in cards.iter().enumerate() {
            for (task_id, checklist) in &card.checklists {
                for check in &checklist.checks {
                    let is_decided = check.status != Status::Undecided;
                    if (is_decided && check.decided_by == BY_RULES) == decided_by_rules
                        && let Some(label) = labels.on(position, task_id).measuring(Some(&check.id))
                    {
                        let judge_passed = is_decided.then_some(check.status == Status::Met);
                        let reason = format!("Check {}: {}", check.id, check.asks);
                        compared.push(Compared {
                            model: &card.results.model,
                            task_id,
                            judge_passed,
                            label,
                            reason,
                        });
                    }
                }
            }
        }
        Self::of(compared, Vec::new())
    }

    /// Whether any label was compared, or waits for a decision.
    pub fn has_labels(&self) -> bool {
        self.confusion.total() + self.undecided > 0
    }

    fn of<'a>(all: impl IntoIterator<Item = Compared<'a>>, unmatched: Vec<String>) -> Self {
        let (mut confusion, mut disputes, mut undecided) = (Confusion::default(), Vec::new(), 0);
        for Compared {
            model,
            task_id,
            judge_passed,
            label,
            reason,
        } in all
        {
            let Some(judge_passed) = judge_passed else {
                undecided += 1;
                continue;
            };
            confusion.add(judge_passed, label);
            if judge_passed != label {
                disputes.push(Dispute {
                    model: model.into(),
                    task_id: task_id.into(),
                    judge_passed,
                    reason,
                });
            }
        }
        Self {
            format: FORMAT,
            confusion,
            agreement: confusion.agreement(),
            precision: confusion.precision(),
            recall: confusion.recall(),
            kappa: confusion.kappa(),
            disputes,
            undecided,
            unmatched,
        }
    }
}

/// A verdict beside a label.
struct Compared<'a> {
    model: &'a str,
    task_id: &'a str,
    judge_passed: Option<bool>,
    label: bool,
    reason: String,
}

impl<'a> Compared<'a> {
    fn of_task(model: &'a str, task: &'a TaskResult, label: bool) -> Self {
        Self {
            model,
            task_id: &task.id,
            judge_passed: task.outcome.passed(),
            label,
            reason: task.reason.clone(),
        }
    }
}
