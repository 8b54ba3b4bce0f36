//! Replies that were made elsewhere, brought into a run's journal.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tieout_run::{Finish, Journal, Record, Reply, digest, files};

use super::{Entrant, Run};
use crate::{Error, Space};

/// Bounds the work that one mistyped number can cause.
const MOST_ROLLOUTS: u64 = 1024;

/// By row and rollout.
type Predictions = BTreeMap<(usize, u32), Prediction>;

enum Prediction {
    Reply(Reply),
    /// The call failed where the replies were made, with this message.
    Failed(String),
}

#[derive(Debug, thiserror::Error)]
enum BadLine {
    #[error("`index` must be the row's number, from 0")]
    NoIndex,
    #[error("index {index} is past the dataset's {rows} rows, which count from 0")]
    PastEnd { index: u64, rows: usize },
    #[error("`rollout` must be a number from 0 to 1023")]
    Rollout,
    #[error("`response` is missing: give the reply's text, or the assistant message")]
    NoResponse,
    #[error("index {0} is given twice; number its replies with `rollout`, from 0")]
    Repeated(usize),
}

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
                let (reply, error) = match replies.remove(&(step.index, rollout)) {
                    Some(Prediction::Reply(reply)) => (Some(reply), None),
                    Some(Prediction::Failed(error)) => (None, Some(error)),
                    None => {
                        missing.push(step.index);
                        (Some(Reply::default()), None)
                    }
                };
                let record = Record {
                    format: files::FORMAT,
                    key: entrant.key(step, rollout),
                    item: step.id.clone(),
                    repeat: rollout,
                    model: entrant.name.clone(),
                    settings: entrant.settings.clone(),
                    error,
                    reply,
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

fn read(path: &Path, text: &str, rows: usize) -> Result<Predictions, Error> {
    let mut replies = Predictions::new();
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    while let Some(value) = values.next() {
        let value = value.map_err(|error| {
            Error::file(path, format!("{error}; each line must be one JSON object"))
        })?;
        add_lines(&value, rows, &mut replies).map_err(|problem| {
            let line = text[..values.byte_offset()].lines().count();
            Error::file(path, format!("line {line}: {problem}"))
        })?;
    }
    if replies.is_empty() {
        Err(Error::file(path, "it holds no predictions"))
    } else {
        Ok(replies)
    }
}

/// `value` is one line, or the whole file if that is one JSON list.
fn add_lines(value: &Value, rows: usize, predictions: &mut Predictions) -> Result<(), BadLine> {
    let lines = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    for line in lines {
        let (index, rollout) = place_of(line, rows)?;
        if predictions
            .insert((index, rollout), prediction_of(line)?)
            .is_some()
        {
            return Err(BadLine::Repeated(index));
        }
    }
    Ok(())
}

fn place_of(line: &Value, rows: usize) -> Result<(usize, u32), BadLine> {
    let index = field(line, "index")
        .and_then(whole_number)
        .ok_or(BadLine::NoIndex)?;
    if index >= rows as u64 {
        return Err(BadLine::PastEnd { index, rows });
    }
    let rollout = match field(line, "rollout") {
        None | Some(Value::Null) => Some(0),
        Some(value) => whole_number(value),
    };
    match rollout {
        Some(rollout @ ..MOST_ROLLOUTS) => Ok((index as usize, rollout as u32)),
        _ => Err(BadLine::Rollout),
    }
}

fn prediction_of(line: &Value) -> Result<Prediction, BadLine> {
    let error = field(line, "error")
        .and_then(Value::as_str)
        .filter(|error| !error.is_empty());
    match (field(line, "response"), error) {
        (None | Some(Value::Null), Some(error)) => Ok(Prediction::Failed(error.into())),
        (None, None) => Err(BadLine::NoResponse),
        (Some(response), _) => {
            let finish_reason = field(line, "finish_reason");
            Ok(Prediction::Reply(reply(response, finish_reason)))
        }
    }
}

/// Whatever the case of its name, and the spaces round it.
fn field<'a>(line: &'a Value, wanted: &str) -> Option<&'a Value> {
    let mut fields = line.as_object()?.iter();
    let (_, value) = fields.find(|(name, _)| name.trim().eq_ignore_ascii_case(wanted))?;
    Some(value)
}

fn whole_number(value: &Value) -> Option<u64> {
    let number = value
        .as_f64()
        .or_else(|| value.as_str()?.trim().parse().ok())?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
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
