//! The eval set on disk: a folder for each model, and in it a folder for each task.

pub(crate) mod assessments;
mod brief;
mod metadata;
pub(crate) mod prompts;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

pub use brief::{Brief, Finding, Picture, Ruling, Share, Side, TaskText};
pub(crate) use metadata::{IMAGE_FILES, Metadata};
use serde::{Deserialize, Serialize};
use tieout_run::Shard;
use tieout_run::files::read_saved;
use tracing::warn;

use crate::Error;
use crate::attempt::RECORDS;
use crate::tasks::{is_clutter, is_plain_name};

pub(crate) const MANIFEST: &str = "manifest.json";
pub(crate) const ASSESSMENTS: &str = "assessments.jsonl";
pub(crate) const PROMPTS: &str = "content_parts.jsonl";
/// Says which evidence the prompts were made from.
pub(crate) const PROMPTS_STAMP: &str = "content_parts.stamp";
pub(crate) const JOURNAL: &str = "journal.jsonl";
pub(crate) const VERDICTS: &str = "verdicts.json";
pub(crate) const HEARINGS: &str = "hearings.json";
/// The results of runs over fewer tasks than the folder has results for.
pub(crate) const TRIALS: &str = "_trials";
pub(crate) const SUMMARY: &str = "summary.json";
pub(crate) const RESULTS: &str = "results.xlsx";
pub(crate) const RESERVED_IN_MODEL_FOLDER: [&str; 12] = [
    RECORDS,
    HEARINGS,
    TRIALS,
    "batches.json",
    MANIFEST,
    ASSESSMENTS,
    PROMPTS,
    PROMPTS_STAMP,
    JOURNAL,
    VERDICTS,
    SUMMARY,
    RESULTS,
];

pub(crate) const METADATA: &str = "metadata.json";
pub(crate) const CACHE: &str = "_cache";
pub(crate) const PREPROCESSED: &str = "preprocessed";
/// Holds, in a folder for each side, the images that its Markdown files show.
pub(crate) const LINKED: &str = "_linked";
pub(crate) const RESERVED_IN_TASK_FOLDER: [&str; 5] =
    [RECORDS, METADATA, CACHE, PREPROCESSED, LINKED];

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

pub(crate) fn name_of(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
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
    let split = |text: &str, at: char| -> Vec<String> {
        let text = text.trim();
        if known.iter().any(|name| name == text) {
            vec![text.into()]
        } else {
            text.split(at).map(String::from).collect()
        }
    };
    let names = wanted
        .iter()
        .flat_map(|text| split(text, ','))
        .flat_map(|text| split(&text, ' '));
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

pub(crate) fn hash_bytes(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..32].to_owned()
}

/// A hash of a file's content, which is read a piece at a time. `None` if it cannot be read.
pub(crate) fn hash_file(path: &Path) -> Option<String> {
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(fs::File::open(path).ok()?).ok()?;
    Some(hasher.finalize().to_hex()[..32].to_owned())
}

/// Removes a file or folder that an earlier run wrote, if it is there.
pub(crate) fn remove(path: &Path) -> Result<(), Error> {
    let removed = match path.symlink_metadata() {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    };
    removed.map_err(Error::io("remove", path))
}
