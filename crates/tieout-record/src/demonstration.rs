//! A clean demonstration, whatever recorded it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};
use tieout_gym::Reference;

#[derive(Clone, Debug, Default)]
pub struct Demonstration {
    pub id: String,
    pub task: String,
    pub scenario: Option<String>,
    pub role: Option<String>,
    pub steps: Vec<Step>,
    pub removals: Vec<Removal>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Default)]
pub struct Step {
    /// The screen just before the step.
    pub screenshot: Option<PathBuf>,
    pub narration: String,
    /// Arguments of `computer_use` calls, on the grid. A point's action may also carry `boxes`.
    pub(crate) actions: Vec<Value>,
    pub(crate) alternatives: Vec<Vec<Value>>,
    /// When it began, and when its screenshot was taken, in seconds.
    pub(crate) time: Option<f64>,
    pub(crate) screenshot_time: Option<f64>,
    /// The text of the control that it acts on.
    pub(crate) label: String,
    /// Typing a password: part of the history, but nothing to predict.
    pub(crate) secret: bool,
}

/// Raw events that became no step of their own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Removal {
    /// Lines of `events.jsonl`, from 1.
    pub lines: Vec<usize>,
    pub reason: &'static str,
}

/// A reason to keep a demonstration out of a pack. It never quotes the private text that it is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    pub place: String,
    pub problem: String,
}

impl Step {
    /// The actions with their boxes and alternatives, as [`Reference::parse`] reads them.
    pub fn reference(&self) -> String {
        json!({"actions": self.actions, "alternatives": self.alternatives}).to_string()
    }

    /// The actions as FinanceGym writes them.
    pub(crate) fn plain_actions(&self) -> Vec<Value> {
        let mut actions = self.actions.clone();
        actions
            .iter_mut()
            .filter_map(Value::as_object_mut)
            .for_each(|fields| drop(fields.shift_remove("boxes")));
        actions
    }
}

/// An action at a point, both given as shares of the screen.
pub(crate) fn pointing(name: &str, point: [f64; 2], boxes: &[[f64; 4]]) -> Value {
    let mut action =
        json!({"action": name, "coordinate": point.map(|share| (share * 1000.0).round() as i64)});
    if !boxes.is_empty() {
        action["boxes"] = boxes
            .iter()
            .map(|bounds| json!(bounds.map(|share| (share * 1e5).round() / 100.0)))
            .collect();
    }
    action
}

#[derive(Debug, Default, Serialize)]
pub struct Spread {
    /// Steps by type.
    pub actions: BTreeMap<String, usize>,
    /// Demonstrations by number of steps.
    pub lengths: BTreeMap<usize, usize>,
    pub scenarios: BTreeMap<String, usize>,
}

impl Spread {
    pub fn add(&mut self, demonstration: &Demonstration) {
        for reference in demonstration
            .steps
            .iter()
            .filter_map(|step| Reference::parse(&step.reference()).ok())
        {
            *self.actions.entry(reference.kind()).or_default() += 1;
        }
        *self.lengths.entry(demonstration.steps.len()).or_default() += 1;
        *self
            .scenarios
            .entry(demonstration.scenario.clone().unwrap_or("(none)".into()))
            .or_default() += 1;
    }
}
