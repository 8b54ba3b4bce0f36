//! Targets: the control that a reference's point stands for, and the other steps that are as good.
//!
//! `find` reads them from screenshots, `judge` asks a model about the replies that miss them, and a person can correct
//! either. All three write a [`Target`] for a row, and [`TargetedReference`] scores by it.

mod file;
mod find;
mod judge;
mod matching;
mod question;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use tieout_run::files::FORMAT;

pub use self::file::Targets;
pub use self::judge::{Disputes, Rulings};
pub use self::matching::TargetedReference;
use crate::{Action, Reference, Step};

/// Left, top, right and bottom, on the grid.
pub(crate) type Bounds = [f64; 4];

/// What is known of one row beyond its reference. A line of a targets file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Target {
    format: Option<u32>,
    pub index: Option<usize>,
    /// It names the row, whatever the index says. Only a line without one goes by its index.
    pub id: Option<String>,
    /// Each belongs to the reference's points that it holds, or else to the nearest.
    #[serde(deserialize_with = "or_default")]
    pub boxes: Vec<Bounds>,
    /// Each is a list of actions, written as a `ground_truth` is.
    #[serde(deserialize_with = "or_default")]
    pub alternatives: Vec<Value>,
    /// Typed text may differ from the reference's in letter case.
    #[serde(deserialize_with = "or_default", skip_serializing_if = "is_false")]
    pub ignore_case: bool,
    #[serde(deserialize_with = "or_default")]
    pub by: Author,
}

/// Who made a target. A later one wins over an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Author {
    Pixels,
    Model,
    #[default]
    Person,
}

/// Why a target cannot be used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BadTarget {
    #[error("{0}")]
    Json(#[from] serde_json::Error),
    #[error("format {0} needs a later version of tieout")]
    LaterFormat(u64),
    #[error("{0:?} is no box: write [left, top, right, bottom], each from 0 to 1000 on the grid")]
    Box(Bounds),
    #[error(
        "alternative {0} is no list of actions, such as [{{\"action\": \"key\", \"keys\": [\"enter\"]}}]"
    )]
    Alternative(usize),
}

impl Target {
    /// Reads and checks a line of a targets file.
    pub fn from_json(line: Value) -> Result<Self, BadTarget> {
        if let Some(format) = line["format"].as_u64()
            && format > u64::from(FORMAT)
        {
            return Err(BadTarget::LaterFormat(format));
        }
        let target = Self {
            format: Some(FORMAT),
            ..serde_json::from_value(line)?
        };
        if let Some(bounds) = target.boxes.iter().find(|bounds| !is_box(bounds)) {
            return Err(BadTarget::Box(*bounds));
        }
        match (target.alternatives.iter()).position(|calls| actions_of(calls).is_none()) {
            Some(position) => Err(BadTarget::Alternative(position + 1)),
            None => Ok(target),
        }
    }

    fn of_step(step: &Step, boxes: Vec<Bounds>) -> Self {
        Self {
            format: Some(FORMAT),
            index: Some(step.index),
            id: Some(step.id.clone()),
            boxes,
            by: Author::Pixels,
            ..Self::default()
        }
    }
}

fn is_box(bounds: &Bounds) -> bool {
    let [left, top, right, bottom] = bounds;
    left <= right && top <= bottom && bounds.iter().all(|edge| (0.0..=1000.0).contains(edge))
}

fn actions_of(calls: &Value) -> Option<Vec<Action>> {
    Some(Reference::parse(&calls.to_string()).ok()?.actions)
}

/// A table of targets gives `null` for a field that a line left out.
fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

fn is_false(flag: &bool) -> bool {
    !flag
}
