//! A run's results as flat records.

use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use serde_json::{Value, json};
use tieout_finch::{Scorecard, TaskResult, Vote, is_eval_set, load_scorecards};
use tieout_gym::Run;
use tieout_run::{Error, Journal};

use crate::error;

/// A JSON list with a record for each Finch task, or for each rollout of a gym row, of each model.
#[pyfunction]
pub(crate) fn results(py: Python<'_>, folder: PathBuf) -> PyResult<String> {
    let records = py.detach(|| {
        if is_eval_set(&folder) {
            finch(&folder)
        } else {
            gym(&folder)
        }
    });
    Ok(Value::from(records.map_err(error)?).to_string())
}

fn finch(folder: &Path) -> Result<Vec<Value>, Error> {
    Ok(load_scorecards(folder)?
        .iter()
        .flat_map(|card| {
            card.results
                .tasks
                .iter()
                .map(move |task| task_record(card, task))
        })
        .collect())
}

fn task_record(scorecard: &Scorecard, task: &TaskResult) -> Value {
    let (results, credit) = (&scorecard.results, scorecard.credit(task));
    let total = |figure: fn(&Vote) -> Option<f64>| {
        task.votes.iter().filter_map(figure).reduce(|a, b| a + b)
    };
    json!({
        "model": results.model,
        "task_id": task.id,
        "outcome": task.outcome,
        "score": task.outcome.passed().map(u8::from),
        "credit": credit.map(|(credit, _)| credit),
        "credit_high": credit.map(|(_, high)| high),
        "decided_by": task.decided_by,
        "reason": task.reason,
        "task_type": task.brief.task.task_type,
        "business_type": task.brief.task.business_type,
        "cost": total(|vote| vote.cost),
        "seconds": total(|vote| Some(vote.seconds)),
        "protocol": results.protocol,
    })
}

fn gym(folder: &Path) -> Result<Vec<Value>, Error> {
    let run = Run::load(folder)?;
    let (journal, mut records) = (Journal::read(&run.journal_path())?, Vec::new());
    for model in &run.manifest.models {
        records.extend(run.scores(model, &journal)?.iter().map(|score| {
            json!({
                "model": score.model,
                "index": score.index,
                "id": score.id,
                "episode": score.episode,
                "rollout": score.rollout,
                "outcome": score.outcome,
                "score": score.grade.as_ref().map(|grade| u8::from(grade.is_correct())),
                "on_target": score.on_target.map(u8::from),
                "failure": score.grade.as_ref().and_then(|grade| grade.failure),
                "distance": score.grade.as_ref().and_then(|grade| grade.distance),
                "cost": score.cost,
                "seconds": score.seconds,
                "protocol": run.protocol(),
            })
        }));
    }
    Ok(records)
}
