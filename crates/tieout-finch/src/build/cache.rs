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
use crate::eval_set::{Brief, CACHE, LINKED, Metadata, Side, hash_file};
use crate::evidence::Draft;
use crate::{Error, Ruling, Settings, protocol};

const EVIDENCE: &str = "evidence.json";
const STAMP: &str = "stamp.json";

#[derive(Serialize, Deserialize)]
pub(crate) struct Evidence {
    pub(crate) brief: Brief,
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
        let brief = Brief {
            format: FORMAT,
            protocol,
            prompt_version,
            task,
            ruling,
            reason,
            ..Brief::default()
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
        crate::eval_set::remove(&folder.join(CACHE).join(STAMP))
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
        let mut bytes = 0;
        let [source, reference, output] = Side::ALL.map(|side| {
            let linked = WalkDir::new(folder.join(LINKED).join(side.to_string()))
                .min_depth(1)
                .into_iter()
                .flatten();
            let paths = metadata
                .files(side)
                .into_iter()
                .map(|name| folder.join(name));
            let hash = |path: PathBuf| {
                bytes += path.metadata().map_or(0, |file| file.len());
                (
                    path.strip_prefix(&folder)
                        .unwrap_or(&path)
                        .to_string_lossy()
                        .into_owned(),
                    hash_file(&path),
                )
            };
            paths
                .chain(linked.map(walkdir::DirEntry::into_path))
                .map(hash)
                .collect::<BTreeMap<_, _>>()
        });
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
        let all_there =
            |paths: &[PathBuf]| paths.iter().all(|path| self.folder.join(path).is_file());
        let is_preprocessed = || {
            stamp.preprocess == Some(self.preprocess_fingerprint(stages))
                && all_there(&stamp.pages)
                && Metadata::read(&self.folder).is_ok_and(|metadata| metadata.is_preprocessed())
        };
        let has_evidence = || {
            let is_assessed =
                !self.needs_prompt && stamp.assessed.as_ref() == Some(&self.fingerprint);
            (is_assessed || stamp.prompts.as_ref() == Some(&self.fingerprint))
                && all_there(&stamp.pictures)
                && all_there(&[Path::new(CACHE).join(EVIDENCE)])
        };
        (!stages.preprocess || is_preprocessed()) && (!stages.prompts || has_evidence())
    }
}
