//! What a task's `_cache` folder holds, and how to tell that it is still true.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;
use tieout_key::Checklist;
use tieout_run::digest;
use tieout_run::files::{FORMAT, read_saved, replace, replace_json};
use walkdir::WalkDir;

use super::Stages;
use crate::disk;
use crate::disk::hash_file;
use crate::eval_set::{FileRole, Metadata, RulesReport};
use crate::evidence::Draft;
use crate::layout::{CACHE, LINKED};
use crate::{Error, Ruling, Settings, protocol};

const EVIDENCE: &str = "evidence.json";
const STAMP: &str = "stamp.json";

#[derive(Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub(crate) brief: RulesReport,
    /// With no rubric if there is nothing to ask a judge.
    pub(crate) draft: Draft,
    /// `None` without a key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) checklist: Option<Checklist>,
}

impl Evidence {
    /// For a task with nothing to show.
    pub(super) fn bare(
        metadata: &Metadata,
        settings: &Settings,
        ruling: Ruling,
        reason: String,
    ) -> Self {
        let (protocol, prompt_version, task) =
            (protocol(), settings.version(), metadata.task_text());
        let brief = RulesReport {
            format: FORMAT,
            protocol,
            prompt_version,
            task,
            ruling,
            reason,
            ..RulesReport::default()
        };
        Self {
            brief,
            draft: Draft::default(),
            checklist: None,
        }
    }

    pub(crate) fn read(folder: &Path) -> Result<Self, Error> {
        read_saved(&folder.join(CACHE).join(EVIDENCE))
    }

    pub(super) fn write(&self, folder: &Path) -> Result<(), Error> {
        let path = folder.join(CACHE).join(EVIDENCE);
        replace(
            &path,
            serde_json::to_vec(self).map_err(|error| Error::file(&path, error))?,
        )
    }
}

/// The fingerprints under which each stage was last finished. It is written after what it vouches for.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Stamp {
    format: u32,
    pub(super) preprocess: Option<String>,
    pub(super) prompts: Option<String>,
    /// In place of `prompts`, where the output was assessed and no prompt was made.
    assessed: Option<String>,
    /// Lines for the log of special cases: the tag, and the fields that follow the model and the id.
    pub(super) cases: Vec<(String, String)>,
    /// What the stages wrote, from the task's folder.
    pub(super) pages: Vec<PathBuf>,
    pub(super) pictures: Vec<PathBuf>,
}

impl Stamp {
    pub(super) fn read(folder: &Path) -> Self {
        read_saved(&folder.join(CACHE).join(STAMP)).unwrap_or_default()
    }

    pub(super) fn vouch_for_evidence(&mut self, unit: &Unit) {
        let fingerprint = Some(unit.fingerprint.clone());
        (self.prompts, self.assessed) = if unit.needs_prompt {
            (fingerprint, None)
        } else {
            (None, fingerprint)
        };
    }

    pub(super) fn withdraw(folder: &Path) -> Result<(), Error> {
        disk::remove(&folder.join(CACHE).join(STAMP))
    }

    pub(super) fn write(self, folder: &Path) -> Result<(), Error> {
        replace_json(
            &folder.join(CACHE).join(STAMP),
            &Self {
                format: FORMAT,
                ..self
            },
        )
    }
}

/// One task of one model, with hashes of all that its evidence depends on.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Unit {
    pub(super) folder: PathBuf,
    /// The task with its sources and references. Units that share it are one job.
    pub(super) dataset_side: String,
    pub(super) fingerprint: String,
    /// How large the files are, to start the longest jobs first.
    pub(super) bytes: u64,
    pub(super) needs_prompt: bool,
}

impl Unit {
    /// `context` stands for the settings.
    pub(super) fn new(folder: PathBuf, context: &str, needs_prompt: bool) -> Result<Self, Error> {
        let metadata = Metadata::read(&folder)?;
        let files = FileRole::ALL.map(|side| files_of(&folder, &metadata, side));
        let sizes = files
            .iter()
            .flatten()
            .filter_map(|path| path.metadata().ok());
        let bytes = sizes.map(|file| file.len()).sum();
        let [source, reference, output] = files.map(|paths| hashes_by_name(&folder, &paths));
        let mut task = metadata.essence();
        let outputs = task["outputs"].take();
        let dataset_side = digest(&json!([
            env!("CARGO_PKG_VERSION"),
            context,
            task,
            source,
            reference
        ]));
        Ok(Self {
            fingerprint: digest(&json!([dataset_side, outputs, output])),
            folder,
            dataset_side,
            bytes,
            needs_prompt,
        })
    }

    pub(super) fn preprocess_fingerprint(&self, stages: Stages) -> String {
        format!(
            "{}{}",
            self.fingerprint,
            if stages.source_documents {
                "+sources"
            } else {
                ""
            }
        )
    }

    pub(super) fn is_done(&self, stages: Stages) -> bool {
        let stamp = Stamp::read(&self.folder);
        (!stages.preprocess || self.is_preprocessed(&stamp, stages))
            && (!stages.prompts || self.has_evidence(&stamp))
    }

    fn is_preprocessed(&self, stamp: &Stamp, stages: Stages) -> bool {
        stamp.preprocess == Some(self.preprocess_fingerprint(stages))
            && self.holds(&stamp.pages)
            && Metadata::read(&self.folder).is_ok_and(|metadata| metadata.is_preprocessed())
    }

    fn has_evidence(&self, stamp: &Stamp) -> bool {
        let is_assessed = !self.needs_prompt && stamp.assessed.as_ref() == Some(&self.fingerprint);
        (is_assessed || stamp.prompts.as_ref() == Some(&self.fingerprint))
            && self.holds(&stamp.pictures)
            && self.holds(&[Path::new(CACHE).join(EVIDENCE)])
    }

    fn holds(&self, paths: &[PathBuf]) -> bool {
        paths.iter().all(|path| self.folder.join(path).is_file())
    }
}

/// A side's files in a task's folder, with the images that its Markdown shows.
fn files_of(folder: &Path, metadata: &Metadata, side: FileRole) -> Vec<PathBuf> {
    let own = metadata
        .files(side)
        .into_iter()
        .map(|name| folder.join(name));
    let linked = WalkDir::new(folder.join(LINKED).join(side.to_string())).min_depth(1);
    own.chain(
        linked
            .into_iter()
            .flatten()
            .map(walkdir::DirEntry::into_path),
    )
    .collect()
}

fn hashes_by_name(folder: &Path, paths: &[PathBuf]) -> BTreeMap<String, Option<String>> {
    let mut hashes = BTreeMap::new();
    for path in paths {
        let name = path.strip_prefix(folder).unwrap_or(path);
        hashes.insert(name.to_string_lossy().into_owned(), hash_file(path));
    }
    hashes
}
