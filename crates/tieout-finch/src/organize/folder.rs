//! Brings one task's folder up to date, touching only what differs.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use tieout_document::{Document, Kind};
use tieout_run::files::replace_with;
use walkdir::WalkDir;

use super::outputs::HandedIn;
use crate::Error;
use crate::attempt::{RECORDS, TRANSCRIPT};
use crate::disk;
use crate::disk::{hash_file, name_of};
use crate::eval_set::{FileRole, Metadata};
use crate::keys::KeyPlan;
use crate::layout::{LINKED, RESERVED_IN_TASK_FOLDER};
use crate::tasks::{FileIndex, TaskSpec, fold, is_plain_name};

/// A larger Markdown file is not searched for images.
const MAX_MARKDOWN_BYTES: u64 = 16 << 20;

/// What a task's folder should hold.
pub(super) struct Plan {
    metadata: Metadata,
    /// By path from the task's folder: the original, and its hash.
    copies: BTreeMap<PathBuf, (PathBuf, Option<String>)>,
    /// Folded, since names that differ only in case are one file on Windows and macOS.
    taken: BTreeSet<String>,
}

impl Plan {
    pub(super) fn new(task: &TaskSpec, problems: &[String], key: Option<KeyPlan>) -> Self {
        let mut metadata = Metadata { task: task.clone() };
        metadata.set_key_plan(key);
        // A task set may have been made from another eval set's metadata.
        for field in ["outputs", "preprocess_info", "excluded"] {
            metadata.task.fields.shift_remove(field);
        }
        if !problems.is_empty() {
            metadata
                .task
                .fields
                .insert("excluded".into(), problems.join("; ").into());
        }
        Self {
            metadata,
            copies: BTreeMap::new(),
            taken: RESERVED_IN_TASK_FOLDER.map(String::from).into(),
        }
    }

    /// Adds a side's files, and the images that its Markdown shows from among the files of `index`.
    pub(super) fn add(
        &mut self,
        side: FileRole,
        paths: &[PathBuf],
        index: &FileIndex,
        known: &BTreeMap<PathBuf, String>,
    ) {
        let mut names = Vec::new();
        for path in paths {
            let name = self.free_name(side, &name_of(path));
            self.copies.insert(
                name.clone().into(),
                (
                    path.clone(),
                    known.get(path).cloned().or_else(|| hash_file(path)),
                ),
            );
            names.push(name);
            for image in image_names(path)
                .into_iter()
                .filter(|image| is_plain_name(image))
            {
                if let Some(found) = index.nearest(&image, path) {
                    let copy = Path::new(LINKED).join(side.to_string()).join(image);
                    self.copies.insert(copy, (found.clone(), hash_file(found)));
                }
            }
        }
        self.metadata.set_files(side, &names);
    }

    pub(super) fn add_output(&mut self, output: HandedIn) {
        self.add(
            FileRole::Output,
            &output.files,
            &output.index,
            &BTreeMap::new(),
        );
        self.metadata
            .set_nested("outputs", "text", output.text.into());
        if let Some(attempt) = &output.attempt {
            self.metadata.set_attempt(attempt);
        }
        if let Some(transcript) = output.transcript {
            let hash = hash_file(&transcript);
            self.copies
                .insert(Path::new(RECORDS).join(TRANSCRIPT), (transcript, hash));
        }
    }

    /// The file's own name, unless that would overwrite another: an output may well be called `7_src_0.xlsx`.
    fn free_name(&mut self, side: FileRole, name: &str) -> String {
        let name = name
            .trim()
            .replace(|c: char| c.is_control() || matches!(c, '\\' | ':'), "_");
        let name = &name[name.ceil_char_boundary(name.len().saturating_sub(160))..];
        let numbered = (2..).map(|number| format!("{side}{number}_{name}"));
        let mut choices = [name.to_owned(), format!("{side}_{name}")]
            .into_iter()
            .chain(numbered);
        choices
            .find(|choice| is_plain_name(choice) && self.taken.insert(fold(choice)))
            .unwrap_or_default()
    }

    /// Returns whether anything changed.
    pub(super) fn carry_out(self, folder: &Path) -> Result<bool, Error> {
        let earlier = Metadata::read(folder).ok();
        let mut changed = earlier
            .as_ref()
            .is_none_or(|earlier| earlier.essence() != self.metadata.essence());
        let listed = earlier
            .iter()
            .flat_map(|earlier| FileRole::ALL.map(|side| earlier.files(side)))
            .flatten();
        let linked = [LINKED, RECORDS]
            .into_iter()
            .flat_map(|name| WalkDir::new(folder.join(name)))
            .flatten()
            .filter(|entry| !entry.file_type().is_dir());
        for path in listed
            .map(|name| folder.join(name))
            .chain(linked.map(walkdir::DirEntry::into_path))
        {
            if path
                .strip_prefix(folder)
                .is_ok_and(|name| !self.copies.contains_key(name))
            {
                disk::remove(&path)?;
                changed = true;
            }
        }
        for (name, (original, hash)) in &self.copies {
            let copy = folder.join(name);
            if hash.is_none() || hash_file(&copy) != *hash {
                let mut file = fs::File::open(original).map_err(Error::io("read", original))?;
                replace_with(&copy, |out| io::copy(&mut file, out).map(drop))?;
                changed = true;
            }
        }
        if changed {
            self.metadata.write(folder)?;
        }
        Ok(changed)
    }
}

/// The bare names of the images that a Markdown file shows.
fn image_names(path: &Path) -> Vec<String> {
    let name = name_of(path).to_lowercase();
    let is_markdown = name.ends_with(".md") || name.ends_with(".markdown");
    if !is_markdown
        || !path
            .metadata()
            .is_ok_and(|file| file.len() <= MAX_MARKDOWN_BYTES)
    {
        return Vec::new();
    }
    let names = RefCell::new(Vec::new());
    if let Ok(bytes) = fs::read(path)
        && let Ok(mut document) = Document::open_text(Kind::Markdown, &bytes)
    {
        document.link_images(|image| {
            names.borrow_mut().push(image.to_owned());
            None
        });
    }
    names.into_inner()
}
