//! The data of one step's page.

use serde_json::{Value, json};
use tieout_gym::{Action, Reference, Run, Score, Step};
use tieout_run::Reply;

use super::ModelRun;
use super::context::Contexts;
use crate::Error;
use crate::site::shorten;

const LONGEST_REPLY: usize = 20_000;

/// `scores` holds the rollouts of each of `group`.
pub(super) fn step(
    (step, reference): (&Step, &Reference),
    run: &Run,
    (group, scores): (&[ModelRun], &[&[Score]]),
    contexts: &Contexts,
) -> Result<Value, Error> {
    let mut answers = Vec::new();
    for (source, scores) in group.iter().zip(scores) {
        let rollouts = scores.iter().map(|score| answer(source, step, score));
        answers.push(rollouts.collect::<Result<Value, _>>()?);
    }
    Ok(json!({
        "reference": reference,
        "described": Action::describe(&reference.actions),
        "tolerance": run.manifest.rules.tolerance,
        "target": run.targets().and_then(|targets| targets.get(step)),
        "screen": step.screen,
        "context": contexts.of(step),
        "answers": answers,
    }))
}

fn answer(source: &ModelRun, step: &Step, score: &Score) -> Result<Value, Error> {
    let record = (source.run).record(source.model, step, score.rollout, source.journal)?;
    let actions = score.grade.as_ref().map(|grade| &grade.actions[..]);
    Ok(json!({
        "outcome": score.outcome,
        "on_target": score.on_target,
        "grade": score.grade,
        "described": actions.map(Action::describe),
        "calls": actions.map(Action::to_calls),
        "error": score.error,
        "reply": record.and_then(|record| record.reply).as_ref().map(raw_text),
    }))
}

fn raw_text(reply: &Reply) -> String {
    let mut parts = vec![reply.text.clone()];
    for call in &reply.tool_calls {
        parts.push(format!("{} {}", call.name, call.arguments));
    }
    parts.retain(|part| !part.is_empty());
    shorten(&parts.join("\n"), LONGEST_REPLY)
}
