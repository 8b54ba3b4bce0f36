//! Replies that were made elsewhere, brought into a run's journal.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tieout_run::{Finish, Journal, Record, Reply, digest, files};

use super::{Entrant, Run};
use crate::{Error, Space};

/// Bounds the work that one mistyped number can cause.
const MOST_ROLLOUTS: u64 = 1024;

/// By row and rollout. An error stands for a call that failed where the replies were made.
type Replies = BTreeMap<(usize, u32), Result<Reply, String>>;

impl Run {
    /// Enters each file as the model that its stem names. A row that a file leaves out has no output, and is wrong.
    pub fn enter_predictions(
        &mut self,
        paths: &[PathBuf],
        journal: &Journal,
        space_of: impl Fn(&str) -> Result<Space, Error>,
    ) -> Result<(), Error> {
        let mut entrants: Vec<Entrant> = Vec::new();
        for path in paths {
            let name = path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            if entrants.iter().any(|entrant| entrant.name == name) {
                return Err(Error::file(
                    path,
                    format!("another file also names the model {name}; rename one"),
                ));
            }
            let text = files::read_text(path)?;
            let mut replies = read(path, &text, self.manifest.dataset_rows)?;
            let rollouts = replies
                .keys()
                .map(|(_, rollout)| rollout + 1)
                .max()
                .unwrap_or(1);
            let settings = json!({"predictions": digest(&text.into())});
            let entrant = Entrant {
                coordinates: space_of(&name)?,
                name,
                settings,
                rollouts,
                withheld: None,
            };
            let mut missing = Vec::new();
            for (step, rollout) in self
                .usable_steps()
                .flat_map(|step| (0..rollouts).map(move |rollout| (step, rollout)))
            {
                let reply = replies.remove(&(step.index, rollout)).unwrap_or_else(|| {
                    missing.push(step.index);
                    Ok(Reply::default())
                });
                let record = Record {
                    format: files::FORMAT,
                    key: entrant.key(step, rollout),
                    item: step.id.clone(),
                    repeat: rollout,
                    model: entrant.name.clone(),
                    settings: entrant.settings.clone(),
                    error: reply.as_ref().err().cloned(),
                    reply: reply.ok(),
                    ..Record::default()
                };
                match journal.find(&record.key)? {
                    Some(saved) if saved == record => {}
                    Some(_) => {
                        return Err(Error::file(
                            path,
                            "it was scored here with the rows in another order; use another --output-dir",
                        ));
                    }
                    None => journal.append(&record)?,
                }
            }
            if let Some(first) = missing.first() {
                let count = missing.len();
                tracing::warn!(
                    "{}: {count} replies are missing, the first at index {first}; they count as invalid",
                    path.display()
                );
            }
            entrants.push(entrant);
        }
        self.enter(entrants)
    }
}

fn read(path: &Path, text: &str, rows: usize) -> Result<Replies, Error> {
    let mut replies = Replies::new();
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    while let Some(value) = values.next() {
        let value = value.map_err(|error| {
            Error::file(path, format!("{error}; each line must be one JSON object"))
        })?;
        let fail = |problem: String| {
            Error::file(
                path,
                format!(
                    "line {}: {problem}",
                    text[..values.byte_offset()].lines().count()
                ),
            )
        };
        // The whole file may be one JSON list.
        for line in value
            .as_array()
            .map_or(std::slice::from_ref(&value), Vec::as_slice)
        {
            let (place, reply) = read_line(line, rows).map_err(fail)?;
            if replies.insert(place, reply).is_some() {
                return Err(fail(format!(
                    "index {} is given twice; number its replies with `rollout`, from 0",
                    place.0
                )));
            }
        }
    }
    if replies.is_empty() {
        Err(Error::file(path, "it holds no predictions"))
    } else {
        Ok(replies)
    }
}

#[expect(clippy::type_complexity, reason = "one entry of Replies")]
fn read_line(line: &Value, rows: usize) -> Result<((usize, u32), Result<Reply, String>), String> {
    let field = |wanted: &str| {
        line.as_object()?
            .iter()
            .find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted))
            .map(|(_, value)| value)
    };
    let whole_number = |value: &Value| {
        let number = value
            .as_f64()
            .or_else(|| value.as_str()?.trim().parse().ok())?;
        (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
    };
    let index = field("index")
        .and_then(whole_number)
        .ok_or("`index` must be the row's number, from 0")?;
    if index >= rows as u64 {
        return Err(format!(
            "index {index} is past the dataset's {rows} rows, which count from 0"
        ));
    }
    let rollout = field("rollout")
        .filter(|value| !value.is_null())
        .map_or(Some(0), whole_number);
    let rollout = rollout
        .filter(|rollout| *rollout < MOST_ROLLOUTS)
        .ok_or("`rollout` must be a number from 0 to 1023")?;
    let reply = match (
        field("response"),
        field("error")
            .and_then(Value::as_str)
            .filter(|error| !error.is_empty()),
    ) {
        (None | Some(Value::Null), Some(error)) => Err(error.to_owned()),
        (None, None) => {
            return Err(
                "`response` is missing: give the reply's text, or the assistant message".into(),
            );
        }
        (Some(response), _) => Ok(reply(response, field("finish_reason"))),
    };
    Ok(((index as usize, rollout as u32), reply))
}

fn reply(response: &Value, finish_reason: Option<&Value>) -> Reply {
    let choice = &response["choices"][0];
    let message = choice.get("message").unwrap_or(response);
    let mut reply = Reply::from_any(message);
    if finish_reason.unwrap_or(&choice["finish_reason"]) == "length" {
        reply.finish = Finish::CutOff;
    }
    reply
}
