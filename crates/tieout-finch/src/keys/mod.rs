//! A task set's answer keys: read from a folder, or derived where it has none for a task.

pub(crate) mod proposal;
pub(crate) mod rubric;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use proposal::Contradiction;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tieout_compare::{Deliverable, File, Task, TaskError};
use tieout_key::{AnswerKey, KeyError, KeyedTask, read_synonyms};
use tieout_run::digest;
use tieout_run::files::read_text;
use tracing::warn;

use crate::Error;
use crate::disk::name_of;
use crate::tasks::{TaskSet, fold, is_clutter};

/// The folder in a dataset that holds its keys.
pub(crate) const KEYS: &str = "keys";
const SYNONYMS: &str = "synonyms.txt";

/// Where the tasks' keys come from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum KeySource {
    /// The dataset's own `keys` folder, if it has one.
    #[default]
    Dataset,
    Folder(PathBuf),
    /// No keys: all that the reference holds counts.
    Off,
}

/// The keys in a folder.
#[derive(Default)]
pub(crate) struct Keys {
    /// By folded task id.
    written: BTreeMap<String, AnswerKey>,
    synonyms: Vec<Vec<String>>,
}

/// How one task gets its key. It travels in the task's metadata, so an eval set needs nothing from outside.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct KeyPlan {
    /// Without one, it is derived.
    pub(crate) key: Option<AnswerKey>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) synonyms: Vec<Vec<String>>,
}

/// Reads a key's file. An error names the file and the check.
pub fn read_key(path: &Path) -> Result<AnswerKey, Error> {
    AnswerKey::parse(&read_text(path)?).map_err(|error| Error::file(path, error))
}

impl Keys {
    /// `None` if keys are off. A key that cannot be read stops the run before any work is done.
    pub(crate) fn load(
        source: &KeySource,
        dataset: &Path,
        set: &TaskSet,
    ) -> Result<Option<Self>, Error> {
        let folder = match source {
            KeySource::Off => return Ok(None),
            KeySource::Folder(folder) => folder.clone(),
            KeySource::Dataset if dataset.join(KEYS).is_dir() => dataset.join(KEYS),
            KeySource::Dataset => return Self::default().with_rubrics(dataset, set).map(Some),
        };
        let mut keys = Self {
            synonyms: synonyms_in(&folder)?,
            ..Self::default()
        };
        for entry in folder
            .read_dir()
            .map_err(Error::io("read the folder of keys", &folder))?
            .flatten()
        {
            let (path, name) = (entry.path(), fold(&name_of(&entry.path())));
            let Some(id) = name.strip_suffix(".json") else {
                continue;
            };
            if is_clutter(&entry.file_name()) {
                continue;
            }
            if set.tasks.iter().any(|task| fold(task.id()) == id) {
                keys.written.insert(id.to_owned(), read_key(&path)?);
            } else {
                warn!(
                    "{} is the key of no task; name it <id>.json",
                    path.display()
                );
            }
        }
        keys.with_rubrics(dataset, set).map(Some)
    }

    /// A task's rubric is its key, unless it has a file.
    fn with_rubrics(mut self, dataset: &Path, set: &TaskSet) -> Result<Self, Error> {
        for task in &set.tasks {
            let key = rubric::key_of(task).map_err(|problem| {
                Error::file(
                    dataset,
                    format!("the rubric of task {}: {problem}", task.id()),
                )
            })?;
            if let Some(key) = key {
                self.written.entry(fold(task.id())).or_insert(key);
            }
        }
        Ok(self)
    }

    pub(crate) fn plan(&self, task: &crate::TaskSpec) -> KeyPlan {
        KeyPlan {
            key: self.written.get(&fold(task.id())).cloned(),
            synonyms: self.synonyms.clone(),
        }
    }

    /// Stands for the keys of the whole task set. Derived ones follow from the tasks and the rules' version.
    pub(crate) fn hash(&self) -> String {
        let hashes: BTreeMap<&String, String> = self
            .written
            .iter()
            .map(|(id, key)| (id, key.hash()))
            .collect();
        digest(&json!([hashes, self.synonyms]))[..12].to_owned()
    }
}

/// Only a key that is not derived can do without a reference.
pub(crate) fn open_task(
    sources: Vec<File>,
    reference: Deliverable,
    plan: Option<&KeyPlan>,
) -> Result<Task, TaskError> {
    if reference.files.is_empty()
        && reference.text.trim().is_empty()
        && plan.is_some_and(|plan| plan.key.is_some())
    {
        return Task::without_reference(sources);
    }
    Task::new(sources, reference)
}

pub(crate) fn synonyms_in(folder: &Path) -> Result<Vec<Vec<String>>, Error> {
    let path = folder.join(SYNONYMS);
    if !path.is_file() {
        return Ok(Vec::new());
    }
    Ok(read_synonyms(&read_text(&path)?))
}

impl KeyPlan {
    pub(crate) fn apply(self, task: Task, instruction: &str) -> Result<KeyedTask, KeyError> {
        let Some(mut key) = self.key else {
            return Ok(KeyedTask::derive(task, instruction, &self.synonyms));
        };
        for group in self.synonyms {
            if !key.synonyms.contains(&group) {
                key.synonyms.push(group);
            }
        }
        KeyedTask::new(task, key)
    }
}
