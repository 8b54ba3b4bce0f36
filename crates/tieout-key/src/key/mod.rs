//! The answer key as a file: a list of checks that a person can read and correct.

mod location;
mod read;
mod rule;

use std::borrow::Cow;

pub use location::Location;
pub(crate) use location::sheet_named;
pub use read::KeyError;
pub use rule::*;
use serde::{Deserialize, Serialize};

/// The version of the key's file format.
pub const FORMAT: u32 = 1;

/// What a task asks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AnswerKey {
    /// For editors that validate as you type.
    #[serde(default, rename = "$schema", skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// Always 1.
    #[serde(default = "current_format")]
    pub format: u32,
    #[serde(default)]
    pub author: Author,
    /// With it, an output passes when its credit reaches this share, whichever checks it meets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass_at: Option<f64>,
    /// Groups of labels that mean the same, besides the built-in ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub synonyms: Vec<Vec<String>>,
    pub checks: Vec<Check>,
    /// The key's hash when a program wrote it. If it no longer fits, someone has edited the key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seal: Option<String>,
}

/// Who made a key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Author {
    #[default]
    Person,
    /// Derived from the source, the reference and the instruction.
    Rules,
    /// Taken from another benchmark.
    Import,
    Model,
}

/// One thing that the task asks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Check {
    /// A short name, unique in the key.
    pub id: String,
    /// What is asked, in words. For a criterion, the sentence that must be true.
    #[serde(default)]
    pub asks: String,
    #[serde(flatten)]
    pub rule: Rule,
    /// Its share of the credit. A negative weight is a penalty for meeting it.
    #[serde(default = "one", skip_serializing_if = "is_one")]
    pub weight: f64,
    /// Whether the verdict depends on it. Otherwise it only earns credit.
    #[serde(default = "yes", skip_serializing_if = "is_true")]
    pub required: bool,
    /// False where the task may not ask for this: it is then undecided instead of unmet.
    #[serde(default = "yes", skip_serializing_if = "is_true")]
    pub certain: bool,
    /// Checks that earn nothing if this one is unmet.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<String>,
}

impl AnswerKey {
    pub fn new(author: Author, checks: Vec<Check>) -> Self {
        Self {
            schema: None,
            format: FORMAT,
            author,
            pass_at: None,
            synonyms: Vec::new(),
            checks,
            seal: None,
        }
    }

    /// Stands for all in the key that can move a score.
    pub fn hash(&self) -> String {
        let content = serde_json::json!([self.checks, self.pass_at, self.synonyms]);
        blake3::hash(content.to_string().as_bytes()).to_hex()[..16].to_owned()
    }

    /// Marks the key as a program's work, so that [`AnswerKey::is_edited`] can tell later.
    pub fn sealed(mut self) -> Self {
        self.seal = Some(self.hash());
        self
    }

    /// Whether a person wrote or changed it.
    pub fn is_edited(&self) -> bool {
        self.seal.as_ref() != Some(&self.hash())
    }

    /// The key as a file, with each check on a line of its own.
    pub fn to_json(&self) -> String {
        let mut fields = Vec::new();
        if let serde_json::Value::Object(object) = serde_json::json!(self) {
            for (name, value) in object {
                let text = match value.as_array() {
                    Some(items) if name == "checks" => {
                        let lines: Vec<String> = items.iter().map(ToString::to_string).collect();
                        format!("[\n    {}\n  ]", lines.join(",\n    "))
                    }
                    _ => value.to_string(),
                };
                fields.push(format!("  \"{name}\": {text}"));
            }
        }
        format!("{{\n{}\n}}\n", fields.join(",\n"))
    }

    pub fn check(&self, id: &str) -> Option<&Check> {
        self.checks.iter().find(|check| check.id == id)
    }
}

impl Check {
    /// A required check of weight 1.
    pub fn new(id: impl Into<String>, asks: impl Into<String>, rule: Rule) -> Self {
        Self {
            id: id.into(),
            asks: asks.into(),
            rule,
            weight: 1.0,
            required: true,
            certain: true,
            gates: Vec::new(),
        }
    }

    /// What it asks, or else its id.
    pub(crate) fn title(&self) -> Cow<'_, str> {
        if self.asks.trim().is_empty() {
            self.id.replace(['_', '-'], " ").into()
        } else {
            self.asks.as_str().into()
        }
    }
}

fn current_format() -> u32 {
    FORMAT
}

fn one() -> f64 {
    1.0
}

fn is_one(number: &f64) -> bool {
    *number == 1.0
}

fn yes() -> bool {
    true
}

fn is_true(flag: &bool) -> bool {
    *flag
}
