//! What scoring needs of a row, small enough to keep for a whole dataset.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tieout_run::{Image, Role, digest};

use crate::{Reference, Row};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Step {
    /// From 0, through the files in name order.
    pub index: usize,
    /// From the content. A repeated row's ends in `-2`, `-3` and so on.
    pub id: String,
    /// A hash of what the model is shown, under which its replies are kept. A mended reference leaves it alone.
    pub prompt: String,
    pub episode: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub scenario: Option<String>,
    /// The task's first 300 characters.
    pub task: String,
    /// The number of earlier assistant turns.
    pub history: usize,
    /// The latest screenshot's width and height.
    pub screen: Option<(u32, u32)>,
    /// JSON, for [`Reference::parse`].
    pub reference: String,
    /// The dataset's fault that keeps this row from being scored for any model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub excluded: Option<String>,
}

/// Numbers rows, and tells repeated ones apart.
#[derive(Default)]
pub(crate) struct Indexer {
    rows: usize,
    seen: Repeats,
}

impl Indexer {
    pub(crate) fn step(&mut self, row: &Row) -> Step {
        let (prompt, id) = row.digests();
        let reference = row
            .notes
            .reference
            .clone()
            .unwrap_or_else(|| row.ground_truth.clone());
        self.rows += 1;
        Step {
            index: self.rows - 1,
            id: self.seen.distinct(id),
            prompt: self.seen.distinct(prompt),
            episode: row
                .notes
                .episode
                .clone()
                .unwrap_or_else(|| digest(&json!(row.task()))[..12].to_owned()),
            scenario: row.notes.scenario.clone(),
            task: row.task().chars().take(300).collect(),
            history: row
                .messages
                .iter()
                .filter(|turn| turn.role == Role::Assistant)
                .count(),
            screen: row.screenshot().and_then(Image::size),
            excluded: Reference::parse(&reference)
                .err()
                .map(|problem| problem.0)
                .or_else(|| row.request(None).err().map(|why| why.to_string())),
            reference,
        }
    }
}

/// Tells equal names apart: the second becomes `NAME-2`, and so on.
#[derive(Default)]
pub(super) struct Repeats(HashMap<String, u32>);

impl Repeats {
    pub(super) fn distinct(&mut self, name: String) -> String {
        match *self
            .0
            .entry(name.clone())
            .and_modify(|count| *count += 1)
            .or_insert(1)
        {
            1 => name,
            count => format!("{name}-{count}"),
        }
    }
}
