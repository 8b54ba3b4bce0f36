//! A task folder's `metadata.json`: the task, the model's outputs, and what preprocessing made of them.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};
use tieout_key::KeyError;
use tieout_run::files::{read_text, replace_json};

use super::{FileRole, TaskText};
use crate::Error;
use crate::attempt::Attempt;
use crate::keys::KeyPlan;
use crate::layout::METADATA;
use crate::tasks::{TaskSpec, is_plain_name, names_of, text_of};

/// The description of the item to which preprocessing moves a side's image files.
pub(crate) const IMAGE_FILES: &str = "Image file";
/// The field that says how the task gets its key. Without it, the task has none.
const ANSWER_KEY: &str = "answer_key";
/// How much of a model's text answer is repeated in the records.
const RECORDED_CHARS: usize = 20_000;

#[derive(Clone, Debug)]
pub(crate) struct Metadata {
    pub(crate) task: TaskSpec,
}

impl Metadata {
    pub(crate) fn read(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(METADATA);
        let broken =
            |error| Error::file(&path, format!("{error}; run `tieout finch organize` again"));
        Ok(Self {
            task: TaskSpec::new(serde_json::from_str(&read_text(&path)?).map_err(broken)?),
        })
    }

    pub(crate) fn write(&self, folder: &Path) -> Result<(), Error> {
        replace_json(&folder.join(METADATA), &self.task.fields)
    }

    fn listed(&self, side: FileRole) -> Vec<String> {
        names_of(match side {
            FileRole::Source => self.task.fields.get("source_files"),
            FileRole::Reference => self.task.nested("reference_outputs", "files"),
            FileRole::Output => self.task.nested("outputs", "files"),
        })
    }

    /// The names of a side's files in the task's folder, the images that preprocessing moved coming last.
    pub(crate) fn files(&self, side: FileRole) -> Vec<String> {
        let items = self
            .task
            .fields
            .get("preprocess_info")
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        let moved = items
            .filter(|item| item["description"] == IMAGE_FILES)
            .flat_map(|item| {
                names_of(item.get("value"))
                    .into_iter()
                    .filter(|name| self.side_of_image(name, item) == side)
            });
        let mut files = Vec::new();
        // Finch's scripts keep a path as it was written, though they copy the file by its base name.
        for path in self.listed(side).into_iter().chain(moved) {
            let name = path
                .rsplit(['/', '\\'])
                .next()
                .unwrap_or_default()
                .to_owned();
            if is_plain_name(&name) && !files.contains(&name) {
                files.push(name);
            }
        }
        files
    }

    /// Finch's scripts do not record it, and tell by the name.
    fn side_of_image(&self, name: &str, item: &Value) -> FileRole {
        match serde_json::from_value(item["kind"].clone()) {
            Ok(side) => side,
            Err(_)
                if self
                    .listed(FileRole::Source)
                    .iter()
                    .any(|source| source.ends_with(name)) =>
            {
                FileRole::Source
            }
            Err(_) if name.contains("_ref_") || name.contains("reference") => FileRole::Reference,
            Err(_) => FileRole::Output,
        }
    }

    pub(crate) fn set_files(&mut self, side: FileRole, names: &[String]) {
        match side {
            FileRole::Source => drop(self.task.fields.insert("source_files".into(), json!(names))),
            FileRole::Reference => self.set_nested("reference_outputs", "files", json!(names)),
            FileRole::Output => self.set_nested("outputs", "files", json!(names)),
        }
    }

    pub(crate) fn set_nested(&mut self, field: &str, part: &str, value: Value) {
        let holder = self.task.fields.entry(field).or_insert(Value::Null);
        if !holder.is_object() {
            *holder = json!({});
        }
        holder[part] = value;
    }

    /// Whether a finding must name its file to be understood.
    pub(crate) fn has_several_files(&self) -> bool {
        [FileRole::Reference, FileRole::Output]
            .iter()
            .any(|side| self.files(*side).len() > 1)
    }

    pub(crate) fn output_text(&self) -> String {
        text_of(self.task.nested("outputs", "text"))
    }

    /// How the outputs came about, if an agent was run for them here or in Harbor.
    pub(crate) fn attempt(&self) -> Option<Attempt> {
        Attempt::deserialize(self.task.nested("outputs", "attempt")?).ok()
    }

    pub(crate) fn set_attempt(&mut self, attempt: &Attempt) {
        self.set_nested("outputs", "attempt", json!(attempt));
    }

    /// Why organizing found the task unusable.
    pub(crate) fn exclusion(&self) -> Option<String> {
        Some(self.task.text("excluded")).filter(|reason| !reason.is_empty())
    }

    pub(crate) fn key_plan(&self) -> Result<Option<KeyPlan>, KeyError> {
        let plan = self.task.fields.get(ANSWER_KEY).map(KeyPlan::deserialize);
        plan.transpose()
            .map_err(|error| KeyError::NotAKey(error.to_string()))
    }

    pub(crate) fn set_key_plan(&mut self, plan: Option<KeyPlan>) {
        match plan {
            Some(plan) => self.task.fields.insert(ANSWER_KEY.into(), json!(plan)),
            None => self.task.fields.shift_remove(ANSWER_KEY),
        };
    }

    pub(crate) fn is_preprocessed(&self) -> bool {
        self.task.fields.contains_key("preprocess_info")
    }

    /// The same before and after preprocessing.
    pub(crate) fn essence(&self) -> Value {
        let mut plain = self.clone();
        for side in FileRole::ALL {
            let mut files = self.files(side);
            files.sort();
            plain.set_files(side, &files);
        }
        plain.task.fields.shift_remove("preprocess_info");
        Value::Object(plain.task.fields)
    }

    pub(crate) fn task_text(&self) -> TaskText {
        let mut output_text = self.output_text();
        if let Some((end, _)) = output_text.char_indices().nth(RECORDED_CHARS) {
            output_text.replace_range(end.., " [shortened]");
        }
        let assignment = self.task.assignment();
        TaskText {
            instruction: assignment.instruction,
            constraints: assignment.constraints,
            task_type: self.tags("task_type"),
            business_type: self.tags("business_type"),
            reference_text: self.task.reference_text(),
            output_text,
        }
    }

    fn tags(&self, field: &str) -> String {
        self.task.text(field).replace('\n', ", ")
    }
}
