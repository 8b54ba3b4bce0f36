//! A task set: a JSON Lines file of tasks, and the files that they name.

mod files;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub(crate) use files::{FileIndex, fold, is_clutter, is_plain_name};
use serde_json::{Map, Value};
use tieout_run::files::read_text;
use tracing::warn;

use crate::Error;
use crate::layout::RESERVED_IN_MODEL_FOLDER;

/// The fields that we read, which are recognised in any letter case.
const FIELDS: [&str; 7] = [
    "id",
    "instruction_en",
    "task_constraints",
    "source_files",
    "reference_outputs",
    "task_type",
    "business_type",
];
/// The fields of `reference_outputs`.
const REFERENCE_FIELDS: [&str; 2] = ["files", "text"];

/// Fields that are not read, and that Finch's task set or an imported one has all the same.
const OTHER_FIELDS: [&str; 5] = [
    "source_files_urls",
    "reference_file_urls",
    "imported_from",
    "answer_position",
    "rubric",
];

/// All that a solver is told.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assignment {
    pub instruction: String,
    pub constraints: String,
    /// The names of the files that it is given.
    pub sources: Vec<String>,
}

impl Assignment {
    /// The instruction, followed by the constraints.
    pub fn whole_instruction(&self) -> String {
        format!("{}\n{}", self.instruction, self.constraints)
            .trim()
            .to_owned()
    }
}

/// One task, with every field that its line had.
#[derive(Clone, Debug)]
pub struct TaskSpec {
    pub(crate) fields: Map<String, Value>,
}

pub struct TaskSet {
    /// In the file's order, each id once.
    pub tasks: Vec<TaskSpec>,
    /// The one that lists them.
    pub(crate) file: PathBuf,
    pub(crate) index: FileIndex,
}

/// Where a task's files are.
#[derive(Debug, Default)]
pub struct TaskFiles {
    pub sources: Vec<PathBuf>,
    pub references: Vec<PathBuf>,
    /// Why the task cannot be judged: a file is missing, or there is no reference.
    pub problems: Vec<String>,
}

impl TaskSpec {
    pub(crate) fn new(fields: Map<String, Value>) -> Self {
        let mut fields = with_plain_keys(fields);
        if let Some(Value::Object(reference)) = fields.get_mut("reference_outputs") {
            *reference = with_plain_keys(std::mem::take(reference));
        }
        let id = match fields.get("id") {
            // A spreadsheet or pandas turns the id 7 into 7.0.
            Some(Value::Number(number)) => number.to_string().trim_end_matches(".0").to_owned(),
            other => text_of(other).trim().to_owned(),
        };
        fields.insert("id".into(), id.into());
        Self { fields }
    }

    pub fn id(&self) -> &str {
        self.fields
            .get("id")
            .and_then(Value::as_str)
            .unwrap_or_default()
    }

    pub fn assignment(&self) -> Assignment {
        Assignment {
            instruction: self.text("instruction_en").trim().into(),
            constraints: self.text("task_constraints").trim().into(),
            sources: names_of(self.fields.get("source_files")),
        }
    }

    /// The fields that nothing reads. Most often they are misspelt.
    pub(crate) fn unknown_fields(&self) -> Vec<String> {
        let mut unknown: Vec<String> = self
            .fields
            .keys()
            .filter(|name| !is_known_field(name))
            .cloned()
            .collect();
        let parts = self
            .fields
            .get("reference_outputs")
            .and_then(Value::as_object)
            .into_iter()
            .flat_map(Map::keys);
        unknown.extend(
            parts
                .filter(|name| !REFERENCE_FIELDS.contains(&name.as_str()))
                .map(|name| format!("reference_outputs.{name}")),
        );
        unknown
    }

    /// It is then judged by that, and needs no reference.
    pub(crate) fn has_rubric(&self) -> bool {
        match self.fields.get("rubric") {
            None | Some(Value::Null) => false,
            Some(Value::String(text)) => !matches!(text.trim(), "" | "[]"),
            Some(list) => list.as_array().is_none_or(|items| !items.is_empty()),
        }
    }

    /// The answer to a question; empty where the reference is files alone.
    pub fn reference_text(&self) -> String {
        text_of(self.nested("reference_outputs", "text"))
    }

    pub(crate) fn text(&self, field: &str) -> String {
        text_of(self.fields.get(field))
    }

    pub(crate) fn nested(&self, field: &str, part: &str) -> Option<&Value> {
        self.fields.get(field)?.get(part)
    }
}

fn with_plain_keys(fields: Map<String, Value>) -> Map<String, Value> {
    fields
        .into_iter()
        .map(|(key, value)| (usual_spelling(key), value))
        .collect()
}

fn usual_spelling(field: String) -> String {
    let mut known = FIELDS.into_iter().chain(REFERENCE_FIELDS);
    known
        .find(|known| field.trim().eq_ignore_ascii_case(known))
        .map_or(field, String::from)
}

fn is_known_field(name: &str) -> bool {
    FIELDS.contains(&name) || OTHER_FIELDS.contains(&name)
}

/// A list counts as its lines, and null as nothing.
pub(crate) fn text_of(value: Option<&Value>) -> String {
    match value {
        None | Some(Value::Null) => String::new(),
        Some(Value::String(text)) => text.clone(),
        Some(Value::Array(lines)) => lines
            .iter()
            .map(|line| text_of(Some(line)))
            .collect::<Vec<_>>()
            .join("\n"),
        Some(other) => other.to_string(),
    }
}

/// A list of file names, or a single one.
pub(crate) fn names_of(value: Option<&Value>) -> Vec<String> {
    text_of(value)
        .lines()
        .map(str::trim)
        .filter(|name| !name.is_empty())
        .map(String::from)
        .collect()
}

impl TaskSet {
    /// Reads the `.jsonl` file in a dataset's folder. Files under the `ignored` folders are no part of the dataset.
    pub fn load(root: &Path, ignored: &[&Path]) -> Result<Self, Error> {
        let path = find_task_file(root)?;
        let (mut tasks, mut ids) = (Vec::new(), BTreeSet::new());
        for (number, line) in (1..)
            .zip(read_text(&path)?.lines())
            .filter(|(_, line)| !line.trim().is_empty())
        {
            match parse_task(line) {
                Ok(task) if ids.insert(fold(task.id())) => tasks.push(task),
                Ok(task) => {
                    return Err(Error::file(
                        &path,
                        format!(
                            "line {number} repeats the id {:?}; give each task its own",
                            task.id()
                        ),
                    ));
                }
                Err(problem) => warn!("{} line {number} is skipped: {problem}", path.display()),
            }
        }
        if tasks.is_empty() {
            return Err(Error::file(
                &path,
                "it holds no task; write one JSON object with an \"id\" on each line",
            ));
        }
        let unknown: BTreeSet<String> = tasks.iter().flat_map(TaskSpec::unknown_fields).collect();
        if !unknown.is_empty() {
            warn!(
                "{}: the fields {unknown:?} are not read; docs/own-tasks.md lists those that are",
                path.display()
            );
        }
        Ok(Self {
            tasks,
            file: path,
            index: FileIndex::of_dataset(root, ignored),
        })
    }

    pub fn files(&self, task: &TaskSpec) -> TaskFiles {
        let mut problems = Vec::new();
        let sources = self.find("source", &task.assignment().sources, &mut problems);
        let references = self.find(
            "reference",
            &names_of(task.nested("reference_outputs", "files")),
            &mut problems,
        );
        let has_answer =
            !references.is_empty() || !task.reference_text().trim().is_empty() || task.has_rubric();
        if problems.is_empty() && !has_answer {
            problems.push(
                "the task has no reference; give reference_outputs some \"files\" or a \"text\""
                    .into(),
            );
        }
        TaskFiles {
            sources,
            references,
            problems,
        }
    }

    fn find(&self, side: &str, names: &[String], problems: &mut Vec<String>) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for name in names {
            match self.index.resolve(name) {
                Ok(path) => found.push(path),
                Err(why) => problems.push(format!("the {side} {name} {why}")),
            }
        }
        found
    }
}

fn find_task_file(root: &Path) -> Result<PathBuf, Error> {
    let entries = root
        .read_dir()
        .map_err(Error::io("read the dataset folder", root))?;
    let found: BTreeSet<PathBuf> = entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| is_json_lines(path))
        .collect();
    let mut candidates: Vec<&PathBuf> = found.iter().collect();
    if found.len() > 1 {
        candidates.retain(|path| holds_tasks(path));
    }
    let problem = match candidates[..] {
        [only] => return Ok(only.clone()),
        [] if found.is_empty() => "no .jsonl task set is directly in this folder".into(),
        [] => format!(
            "none of {} holds tasks, which have an \"id\", an \"instruction_en\" and their files or answer",
            names(found.iter())
        ),
        _ => format!(
            "{} all hold tasks; keep one here, or join them",
            names(candidates.into_iter())
        ),
    };
    Err(Error::file(root, problem))
}

fn is_json_lines(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl"))
        && !path.file_name().is_some_and(is_clutter)
        && path.is_file()
}

fn names<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> String {
    let names = paths.map(|path| path.file_name().unwrap_or_default().to_string_lossy());
    names.collect::<Vec<_>>().join(", ")
}

/// Results and logs have ids too, and may repeat the instruction.
fn holds_tasks(path: &Path) -> bool {
    let text = read_text(path).unwrap_or_default();
    let mut tasks = text.lines().filter_map(|line| parse_task(line).ok());
    tasks.any(|task| {
        let mut parts = ["source_files", "reference_outputs", "rubric"].into_iter();
        task.fields.contains_key("instruction_en")
            && parts.any(|part| task.fields.contains_key(part))
    })
}

/// Why a line is no task.
#[derive(Debug, thiserror::Error)]
enum BadLine {
    #[error("it is no JSON object ({0})")]
    NoObject(#[from] serde_json::Error),
    #[error("it has no \"id\"")]
    NoId,
    #[error("the id {0:?} cannot name a folder; use letters, digits, - and _")]
    BadId(String),
}

fn parse_task(line: &str) -> Result<TaskSpec, BadLine> {
    let task = TaskSpec::new(serde_json::from_str(line)?);
    match task.id() {
        "" => Err(BadLine::NoId),
        id if !is_plain_name(id) || RESERVED_IN_MODEL_FOLDER.contains(&fold(id).as_str()) => {
            Err(BadLine::BadId(id.into()))
        }
        _ => Ok(task),
    }
}
