//! Other benchmarks' task sets, written again in Finch's layout with a key for each task, and ours in Harbor's.

mod answer_position;
pub(crate) mod harbor;
mod ib_bench;
mod spreadsheetbench;

use std::fs;
use std::path::{Path, PathBuf};

pub use harbor::{Exported, HarborExport};
pub use ib_bench::import_ib_bench;
use serde_json::{Map, Value, json};
pub use spreadsheetbench::import_spreadsheetbench;
use tieout_key::AnswerKey;
use tieout_run::files::replace;

use crate::Error;
use crate::keys::{KEYS, read_key};
use crate::tasks::is_plain_name;

const TASK_FILE: &str = "tasks.jsonl";

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Imported {
    pub tasks: usize,
    /// Each task that was left out, and why.
    pub skipped: Vec<(String, String)>,
    /// The tasks whose keys someone has edited since an earlier import. Those are left as they are.
    pub kept_keys: Vec<String>,
}

/// A task of another benchmark.
struct Foreign {
    id: String,
    instruction: String,
    task_type: String,
    sources: Vec<PathBuf>,
    reference: PathBuf,
    key: AnswerKey,
    /// Fields of its own that are worth keeping.
    more: Map<String, Value>,
}

/// Why a task cannot be imported.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Skip(String);

/// A dataset that is being written.
struct Importer<'a> {
    out: &'a Path,
    lines: String,
    imported: Imported,
}

impl<'a> Importer<'a> {
    /// Refuses a folder that holds a task set of someone's own.
    fn new(out: &'a Path) -> Result<Self, Error> {
        let entries = out.read_dir().into_iter().flatten().flatten();
        let task_files: Vec<PathBuf> = entries
            .map(|entry| entry.path())
            .filter(|path| path.extension().is_some_and(|end| end == "jsonl"))
            .collect();
        if !task_files.iter().all(|path| is_an_import(path)) {
            return Err(Error::file(
                out,
                "it holds another task set; give --out a new folder",
            ));
        }
        Ok(Self {
            out,
            lines: String::new(),
            imported: Imported::default(),
        })
    }

    fn skip(&mut self, id: &str, why: impl ToString) {
        self.imported.skipped.push((id.to_owned(), why.to_string()));
    }

    fn add(&mut self, benchmark: &str, task: Foreign) -> Result<(), Error> {
        if !is_plain_name(&task.id) {
            self.skip(&task.id, "its id cannot name a folder");
            return Ok(());
        }
        if let Err(error) = task.key.validate() {
            self.skip(&task.id, error);
            return Ok(());
        }
        let mut sources = Vec::new();
        for (index, source) in task.sources.iter().enumerate() {
            sources.push(self.copy(&task.id, source, &format!("src_{index}"))?);
        }
        let mut line = json!({
            "id": task.id,
            "instruction_en": task.instruction,
            "source_files": sources,
            "reference_outputs": {"files": [self.copy(&task.id, &task.reference, "ref_0")?], "text": ""},
            "task_type": task.task_type,
            "imported_from": benchmark,
        });
        for (name, value) in task.more {
            line[name] = value;
        }
        self.lines += &format!("{line}\n");
        self.imported.tasks += 1;
        let path = self.out.join(KEYS).join(format!("{}.json", task.id));
        if path.exists() && read_key(&path).map_or(true, |key| key.is_edited()) {
            self.imported.kept_keys.push(task.id);
            return Ok(());
        }
        replace(&path, task.key.sealed().to_json())
    }

    /// Returns the copy's name.
    fn copy(&self, id: &str, original: &Path, role: &str) -> Result<String, Error> {
        let extension = original
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        let name = format!("{id}_{role}.{extension}");
        let bytes = fs::read(original).map_err(Error::io("read", original))?;
        replace(&self.out.join("files").join(id).join(&name), bytes)?;
        Ok(name)
    }

    fn finish(self, from: &Path) -> Result<Imported, Error> {
        if self.imported.tasks == 0 {
            let why = self
                .imported
                .skipped
                .first()
                .map(|(id, why)| format!(" (task {id}: {why})"));
            return Err(Error::file(
                from,
                format!("no task in it can be imported{}", why.unwrap_or_default()),
            ));
        }
        replace(&self.out.join(TASK_FILE), self.lines)?;
        Ok(self.imported)
    }
}

/// The files directly in a folder, in the order of their names.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let own = entries.filter(|entry| !crate::tasks::is_clutter(&entry.file_name()));
    let mut files: Vec<PathBuf> = own
        .map(|entry| entry.path())
        .filter(|path| path.is_file())
        .collect();
    files.sort();
    files
}

fn is_an_import(path: &Path) -> bool {
    let text = fs::read_to_string(path).unwrap_or_default();
    path.ends_with(TASK_FILE) && text.lines().all(|line| line.contains("\"imported_from\""))
}
