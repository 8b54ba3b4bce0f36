//! How well the verdicts agree with people's labels.

use serde::Serialize;
use tieout_run::files::FORMAT;
use tieout_stats::{Confusion, Estimate};

use crate::{Label, Results};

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
    pub fn new(results: &[Results], labels: &[Label]) -> Self {
        let (mut confusion, mut disputes, mut undecided, mut unmatched) =
            (Confusion::default(), vec![], 0, vec![]);
        for label in labels {
            let of_model = results
                .iter()
                .filter(|results| results.model.eq_ignore_ascii_case(&label.model));
            let mut tasks = of_model
                .flat_map(|results| results.tasks.iter().map(|task| (&results.model, task)));
            let Some((model, task)) = tasks.find(|(model, task)| label.is_for(model, &task.id))
            else {
                unmatched.push(format!("{}/{}", label.model, label.task_id));
                continue;
            };
            let Some(judge_passed) = task.outcome.passed() else {
                undecided += 1;
                continue;
            };
            confusion.add(judge_passed, label.passed);
            if judge_passed != label.passed {
                let (model, task_id, reason) =
                    (model.clone(), task.id.clone(), task.reason.clone());
                disputes.push(Dispute {
                    model,
                    task_id,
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
