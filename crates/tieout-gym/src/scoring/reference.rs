//! The right answer to one row.

use serde::Serialize;
use serde_json::Value;

use super::Unscorable;
use super::fold::fold;
use crate::Action;
use crate::parse::Parser;

/// Folded actions on the grid, and other sequences that are as good.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Reference {
    pub actions: Vec<Action>,
    pub alternatives: Vec<Vec<Action>>,
}

impl Reference {
    /// Reads a list of actions, or `{"actions": [...], "alternatives": [[...]]}`. An action may carry `boxes`.
    pub fn parse(json: &str) -> Result<Self, Unscorable> {
        let mut value: Value = serde_json::from_str(json).map_err(unreadable)?;
        let alternatives = match value
            .as_object_mut()
            .and_then(|fields| fields.remove("alternatives"))
        {
            Some(Value::Array(choices)) => choices
                .into_iter()
                .map(read_actions)
                .collect::<Result<_, _>>()?,
            _ => Vec::new(),
        };
        Ok(Self {
            actions: read_actions(value)?,
            alternatives,
        })
    }

    pub(crate) fn choices(&self) -> impl Iterator<Item = &[Action]> {
        std::iter::once(&self.actions)
            .chain(&self.alternatives)
            .map(Vec::as_slice)
    }

    /// The type under which the row is counted, such as `left_click` or `left_click+type`.
    pub fn kind(&self) -> String {
        let mut names: Vec<&str> = self.actions.iter().map(Action::name).collect();
        names.dedup();
        names.join("+")
    }

    pub(crate) fn has_points(&self) -> bool {
        self.actions
            .iter()
            .flat_map(Action::targets)
            .any(|point| point.is_some())
    }
}

fn read_actions(calls: Value) -> Result<Vec<Action>, Unscorable> {
    let actions = Parser::for_reference().json(calls).map_err(unreadable)?;
    Ok(fold(actions))
}

fn unreadable(problem: impl std::fmt::Display) -> Unscorable {
    Unscorable(format!("the reference cannot be read: {problem}"))
}
