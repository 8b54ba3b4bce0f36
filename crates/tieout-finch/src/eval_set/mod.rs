//! The eval set on disk: a folder for each model, and in it a folder for each task.

pub(crate) mod assessments;
mod metadata;
pub(crate) mod prompts;
mod rules_report;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

pub(crate) use metadata::{IMAGE_FILES, Metadata};
pub use rules_report::{FileRole, Picture, RulesReport, Ruling, SavedFinding, Share, TaskText};
use serde::{Deserialize, Serialize};
use tieout_run::Shard;
use tieout_run::files::read_saved;
use tracing::warn;

use crate::Error;
use crate::disk::name_of;
use crate::layout::{MANIFEST, METADATA};
use crate::tasks::{is_clutter, is_plain_name};

/// Which tasks a model's folder holds. Finch's own scripts write none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub(crate) format: u32,
    /// A hash of the whole task set with its files, the same in every shard.
    pub(crate) dataset: String,
    pub(crate) shard: Option<Shard>,
    pub(crate) tasks: Vec<String>,
    /// A hash of the keys of the whole task set; absent for a run without keys.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) keys: Option<String>,
}

impl Manifest {
    pub(crate) fn read(model_folder: &Path) -> Result<Option<Self>, Error> {
        let path = model_folder.join(MANIFEST);
        path.is_file().then(|| read_saved(&path)).transpose()
    }
}

pub(crate) fn subfolders(root: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = root
        .read_dir()
        .map_err(Error::io("read the folder", root))?
        .flatten();
    let paths: BTreeSet<PathBuf> = entries
        .filter(|entry| !is_clutter(&entry.file_name()))
        .map(|e| e.path())
        .collect();
    Ok(paths.into_iter().filter(|path| path.is_dir()).collect())
}

/// The folders that `wanted` names, with commas or spaces between names. No names, or `all`, means every one.
pub(crate) fn choose_models(
    root: &Path,
    folders: Vec<PathBuf>,
    wanted: &[String],
) -> Result<Vec<PathBuf>, Error> {
    let known: Vec<String> = folders.iter().map(|folder| name_of(folder)).collect();
    let names = wanted
        .iter()
        .flat_map(|text| split_names(text, ',', &known))
        .flat_map(|text| split_names(&text, ' ', &known));
    let names: Vec<String> = names.filter(|name| !name.is_empty()).collect();
    if names.is_empty() || names.iter().any(|name| name.eq_ignore_ascii_case("all")) {
        return Ok(folders);
    }
    for name in names.iter().filter(|name| !known.contains(name)) {
        warn!("{} has no model {name:?}", root.display());
    }
    let chosen: Vec<PathBuf> = folders
        .into_iter()
        .filter(|folder| names.contains(&name_of(folder)))
        .collect();
    if chosen.is_empty() {
        return Err(Error::file(
            root,
            format!(
                "--models names none of its models, which are: {}",
                known.join(", ")
            ),
        ));
    }
    Ok(chosen)
}

/// A known model's name stays whole, whatever it holds.
fn split_names(text: &str, separator: char, known: &[String]) -> Vec<String> {
    let text = text.trim();
    if known.iter().any(|name| name == text) {
        vec![text.into()]
    } else {
        text.split(separator).map(String::from).collect()
    }
}

/// A model's task folders, ordered by their ids as text, as Finch orders them.
pub(crate) fn task_folders(model_folder: &Path) -> Result<Vec<PathBuf>, Error> {
    let Some(manifest) = Manifest::read(model_folder)? else {
        return Ok(subfolders(model_folder)?
            .into_iter()
            .filter(|folder| folder.join(METADATA).is_file())
            .collect());
    };
    let ids: BTreeSet<&String> = manifest
        .tasks
        .iter()
        .filter(|id| is_plain_name(id))
        .collect();
    Ok(ids.into_iter().map(|id| model_folder.join(id)).collect())
}
