//! A judge's answers on numbered checks. Nothing is assumed: without one answer for each, there are none.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};
use tieout_key::Status;
use tieout_run::{Reply, Schema};

use crate::reply::{Unreadable, objects, strict_object};
use crate::{Citation, FileRole};

#[derive(Debug, thiserror::Error)]
pub(super) enum NoAnswers {
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
    #[error("the reply holds no whole JSON object of answers")]
    Absent,
    #[error("the reply does not answer check {0}")]
    Missing(usize),
    #[error("the reply holds several answers on check {0} that differ")]
    Differing(usize),
}

#[derive(Debug)]
pub(super) struct Answer {
    pub(super) status: Status,
    pub(super) reason: String,
    pub(super) cells: Vec<Citation>,
}

#[derive(Deserialize)]
struct Written {
    checks: Vec<WrittenAnswer>,
}

#[derive(Deserialize)]
struct WrittenAnswer {
    check: Value,
    reason: String,
    #[serde(default)]
    cells: Vec<WrittenCell>,
    answer: Word,
}

#[derive(Deserialize)]
struct WrittenCell {
    side: FileRole,
    cell: String,
    value: Value,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Word {
    Met,
    #[serde(alias = "not met", alias = "not_met")]
    Unmet,
    #[serde(alias = "cannot tell")]
    CannotTell,
}

/// The reason and the cells come first, so that a model gives them before it commits itself.
pub(super) fn schema() -> Schema {
    let text = json!({"type": "string"});
    let cell = strict_object(
        json!({"side": {"type": "string", "enum": FileRole::ALL}, "cell": text, "value": text}),
    );
    let answer = strict_object(json!({
        "check": {"type": "integer"},
        "reason": text,
        "cells": {"type": "array", "items": cell},
        "answer": {"type": "string", "enum": ["met", "unmet", "cannot_tell"]},
    }));
    Schema {
        name: "answers".into(),
        schema: strict_object(json!({"checks": {"type": "array", "items": answer}})),
    }
}

/// In the order of the checks, of which there are `count`.
pub(super) fn read(reply: &Reply, count: usize) -> Result<Vec<Answer>, NoAnswers> {
    let written = objects::<Written>(reply, &["checks"])?;
    if !matches!(written.last(), Some(Some(_))) {
        return Err(NoAnswers::Absent);
    }
    let mut answers = BTreeMap::<usize, Answer>::new();
    for written in written
        .into_iter()
        .flatten()
        .flat_map(|written| written.checks)
    {
        let Ok(number) = plain(&written.check).parse() else {
            continue;
        };
        let status = match written.answer {
            Word::Met => Status::Met,
            Word::Unmet => Status::Unmet,
            Word::CannotTell => Status::Undecided,
        };
        let cells = written
            .cells
            .into_iter()
            .map(|cell| Citation::new(cell.side, cell.cell, plain(&cell.value)));
        let answer = Answer {
            status,
            reason: written.reason,
            cells: cells.collect(),
        };
        if answers
            .insert(number, answer)
            .is_some_and(|earlier| earlier.status != status)
        {
            return Err(NoAnswers::Differing(number));
        }
    }
    (1..=count)
        .map(|number| answers.remove(&number).ok_or(NoAnswers::Missing(number)))
        .collect()
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn said(answers: &[(usize, &str)]) -> String {
        let answers = answers
            .iter()
            .map(|(check, answer)| json!({"check": check, "reason": "", "answer": answer}));
        json!({"checks": answers.collect::<Value>()}).to_string()
    }

    fn statuses(text: String) -> Option<Vec<Status>> {
        let answers = read(
            &Reply {
                text,
                ..Reply::default()
            },
            2,
        )
        .ok()?;
        Some(answers.iter().map(|answer| answer.status).collect())
    }

    #[test]
    fn each_check_needs_one_answer() {
        let whole = said(&[(2, "cannot tell"), (1, "unmet")]);
        assert_eq!(
            statuses(format!("```json\n{whole}\n```")),
            Some(vec![Status::Unmet, Status::Undecided])
        );
        assert_eq!(statuses(said(&[(1, "met")])), None);
        assert_eq!(statuses(said(&[(1, "met"), (2, "mostly")])), None);
        assert_eq!(
            statuses(format!(
                "{whole} A1 says {}",
                said(&[(1, "met"), (2, "met")])
            )),
            None
        );
    }
}
