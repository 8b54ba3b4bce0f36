//! What an agent is given for a task, and what is taken as its answer.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::json;
use tieout_run::digest;
use walkdir::WalkDir;

use crate::disk::{hash_file, name_of};
use crate::tasks::{fold, is_clutter};
use crate::{Assignment, Error, TaskSet, TaskSpec};

const TASK_FILE: &str = "TASK.md";
pub(crate) const OUTPUT: &str = "output";
pub(crate) const ANSWER_IN_WORDS: &str = "answer.txt";
/// Deeper down in `output/`, a path could grow too long to be copied.
const MAX_DEPTH: usize = 8;

const HOW_TO_ANSWER: &str = "Save the files that you hand in to the folder `output/`, and nothing else there. \
    To change a workbook, save the whole changed workbook there. If the task asks a question, write the answer in \
    `output/answer.txt`. Nobody can reply to you, so finish without asking.";

/// All of a task that an agent is given. It has no place for the reference or the key.
pub(crate) struct Handout {
    pub(crate) id: String,
    assignment: Assignment,
    /// Each with the name that the agent knows it by.
    pub(crate) sources: Vec<(String, PathBuf)>,
    pub(crate) hash: String,
}

impl Handout {
    /// Fails if a source is lacking. A reference may be, as in a task set whose answers are held back.
    pub(crate) fn new(set: &TaskSet, task: &TaskSpec) -> Result<Self, Error> {
        let (assignment, files) = (task.assignment(), set.files(task));
        if files.sources.len() < assignment.sources.len() {
            return Err(Error::Settings(files.problems.join("; ")));
        }
        let mut taken = BTreeSet::from([fold(TASK_FILE), fold(OUTPUT)]);
        let (mut sources, mut hashes) = (Vec::new(), Vec::new());
        for path in files.sources {
            let mut name = name_of(&path);
            while !taken.insert(fold(&name)) {
                name = format!("source_{name}");
            }
            hashes.push(hash_file(&path).ok_or_else(|| Error::file(&path, "it cannot be read"))?);
            sources.push((name, path));
        }
        let names: Vec<&String> = sources.iter().map(|(name, _)| name).collect();
        Ok(Self {
            id: task.id().into(),
            hash: digest(&json!([assignment.whole_instruction(), names, hashes])),
            assignment,
            sources,
        })
    }

    /// What `TASK.md` holds.
    pub(crate) fn task_text(&self) -> String {
        let mut text = format!("# Task\n\n{}\n", self.assignment.instruction);
        if !self.assignment.constraints.is_empty() {
            text += &format!("\n## Constraints\n\n{}\n", self.assignment.constraints);
        }
        if !self.sources.is_empty() {
            text += "\n## Files\n\nThese are in your working folder:\n\n";
            text.extend(self.sources.iter().map(|(name, _)| format!("- {name}\n")));
        }
        text + &format!("\n## Your answer\n\n{HOW_TO_ANSWER}\n")
    }

    /// Writes `TASK.md` and the sources, which can be changed whatever the originals' permissions.
    pub(crate) fn lay_out(&self, folder: &Path) -> Result<(), Error> {
        tieout_run::files::replace(&folder.join(TASK_FILE), self.task_text())?;
        for (name, path) in &self.sources {
            copy_content(path, &folder.join(name))?;
        }
        Ok(())
    }
}

pub(crate) fn copy_content(from: &Path, to: &Path) -> Result<(), Error> {
    let mut original = fs::File::open(from).map_err(Error::io("read", from))?;
    tieout_run::files::replace_with(to, |out| io::copy(&mut original, out).map(drop))
}

/// The ordinary files in an agent's `output` folder that can be read: each one's path from there, and its whole path.
/// No link is followed.
pub(crate) fn answer_files(output: &Path) -> Vec<(PathBuf, PathBuf)> {
    let entries = WalkDir::new(output)
        .follow_root_links(false)
        .max_depth(MAX_DEPTH)
        .into_iter();
    let mut files = Vec::new();
    for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_clutter(entry.file_name()))
    {
        if let Ok(entry) = entry
            && entry.file_type().is_file()
            && entry.depth() > 0
            && let Ok(name) = entry.path().strip_prefix(output)
            && fs::File::open(entry.path()).is_ok()
        {
            files.push((name.to_owned(), entry.path().to_owned()));
        }
    }
    files
}
