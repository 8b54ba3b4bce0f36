//! A targets file: a JSON line for each row.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};
use tieout_run::{digest, files};

use super::Target;
use crate::run::write_lines;
use crate::{Error, Step};

#[derive(Clone, Debug, Default)]
pub struct Targets(BTreeMap<RowName, Target>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum RowName {
    Index(usize),
    Id(String),
}

impl RowName {
    fn of(target: &Target) -> Option<Self> {
        let id = target.id.clone().map(Self::Id);
        id.or(target.index.map(Self::Index))
    }

    fn all_of(step: &Step) -> [Self; 2] {
        [Self::Index(step.index), Self::Id(step.id.clone())]
    }
}

impl Targets {
    /// Of two lines for one row, a person's wins over a model's, and that over one from pixels.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let text = files::read_text(path)?;
        let mut targets = Self::default();
        let mut values = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
        while let Some(value) = values.next() {
            let value = value.map_err(|error| {
                Error::file(path, format!("{error}; each line must be one JSON object"))
            })?;
            let read = &text[..values.byte_offset()];
            let target = Target::from_json(value).map_err(|why| fault(path, read, why))?;
            let Some(name) = RowName::of(&target) else {
                return Err(fault(
                    path,
                    read,
                    "it names no row: give its `id` or `index`",
                ));
            };
            match targets.0.get(&name) {
                Some(other) if other.by > target.by || *other == target => {}
                Some(other) if other.by == target.by => {
                    return Err(fault(
                        path,
                        read,
                        "an earlier line has the same row; remove one",
                    ));
                }
                _ => drop(targets.0.insert(name, target)),
            }
        }
        Ok(targets)
    }

    pub fn write(&self, path: &Path) -> Result<(), Error> {
        write_lines(path, &self.lines())
    }

    /// In the order of their rows.
    pub fn lines(&self) -> Vec<&Target> {
        let mut lines: Vec<&Target> = self.0.values().collect();
        lines.sort_by_key(|target| target.index);
        lines
    }

    pub fn get(&self, step: &Step) -> Option<&Target> {
        let names = RowName::all_of(step);
        let lines = names.iter().filter_map(|name| self.0.get(name));
        lines.max_by_key(|target| target.by)
    }

    /// Of what the lines say, so that neither their order nor the file's encoding changes it.
    pub fn hash(&self) -> String {
        digest(&json!(self.lines()))[..12].to_owned()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn set(&mut self, step: &Step, target: Target) {
        let [index, id] = RowName::all_of(step);
        self.0.remove(&index);
        let named = Target {
            index: Some(step.index),
            id: Some(step.id.clone()),
            ..target
        };
        self.0.insert(id, named);
    }
}

/// Of the line with which `read` ends.
fn fault(path: &Path, read: &str, problem: impl std::fmt::Display) -> Error {
    Error::file(path, format!("line {}: {problem}", read.lines().count()))
}
