//! From a reply to actions, in two steps. `text` and `calls` find calls in whatever form they were written, and
//! `vocabulary` says what each call means. Nothing is evaluated, and one unreadable call spoils the whole reply.

mod arguments;
mod calls;
mod keys;
mod literal;
mod text;
mod vocabulary;

use std::collections::BTreeSet;

pub(crate) use keys::chord;
pub use keys::key_name;
use serde::Serialize;
use serde_json::{Map, Value};
use tieout_run::Reply;

use crate::Action;

/// A departure from every documented form that still has only one meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Repair {
    /// Bare keys, single quotes, a trailing comma, doubled braces or a stray bracket.
    Json,
    /// Arguments written as a string where an object belongs, or encoded twice.
    EncodedArguments,
    /// A closing tag is missing.
    Unclosed,
    /// Template tags inside a name or value.
    LeakedTags,
    /// A tool with another name, or with its arguments glued to its name.
    ToolName,
    /// A point as a string, an object, quoted numbers or a box.
    Point,
    /// Keys as one string, or nested.
    Keys,
    /// A number as a string, or text as a number.
    Value,
}

/// Why a reply cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Unreadable(String);

impl From<String> for Unreadable {
    fn from(problem: String) -> Self {
        Self(problem)
    }
}

impl From<&str> for Unreadable {
    fn from(problem: &str) -> Self {
        Self(problem.into())
    }
}

/// A call as it was written: a function's name, which may be the action itself, and its arguments.
struct Call {
    name: String,
    arguments: Map<String, Value>,
    positional: Vec<Value>,
}

#[derive(Default)]
pub(crate) struct Parser {
    pub(crate) repairs: BTreeSet<Repair>,
    /// Only a reference may say where its targets' boxes are.
    keeps_boxes: bool,
    calls: Vec<Call>,
}

impl Parser {
    pub(crate) fn for_reference() -> Self {
        Self {
            keeps_boxes: true,
            ..Self::default()
        }
    }

    /// Native calls win over text, which is then only commentary.
    pub(crate) fn reply(&mut self, reply: &Reply) -> Result<Vec<Action>, Unreadable> {
        if reply.tool_calls.is_empty() {
            self.find_in_text(&reply.text)?;
        }
        for call in &reply.tool_calls {
            self.add_native(&call.name, &call.arguments)?;
        }
        self.actions()
    }

    /// Reads a call, or a list of calls, that is JSON already.
    pub(crate) fn json(&mut self, value: Value) -> Result<Vec<Action>, Unreadable> {
        self.add_json(value)?;
        self.actions()
    }

    fn actions(&mut self) -> Result<Vec<Action>, Unreadable> {
        let mut actions = Vec::new();
        for call in std::mem::take(&mut self.calls) {
            vocabulary::read(&call, self, &mut actions)?;
        }
        if actions.is_empty() {
            Err("it holds no action".into())
        } else {
            Ok(actions)
        }
    }

    fn repair(&mut self, repair: Repair) {
        self.repairs.insert(repair);
    }
}

/// The start of some text, for a message.
fn excerpt(text: &str) -> String {
    format!("{:?}", text.trim().chars().take(60).collect::<String>())
}
