//! What Python asks of a worker, and why a task may not be usable.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use tieout_compare::{File, TaskError};
use tieout_key::{AnswerKey, KeyError};

#[derive(Deserialize)]
pub(super) struct Job {
    pub source: Vec<GivenFile>,
    pub reference: Vec<GivenFile>,
    pub output: Vec<GivenFile>,
    pub reference_text: String,
    pub output_text: String,
    pub key: Option<GivenKey>,
    /// A key is derived from it, unless one is given.
    pub instruction: Option<String>,
    /// How much the worker may keep.
    pub warm_bytes: usize,
}

/// A fault that is not the agent's, so the job gets no grade.
#[derive(Debug, thiserror::Error)]
pub(super) enum Unusable {
    #[error("cannot read {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Content(#[from] base64::DecodeError),
    #[error(transparent)]
    KeyFile(#[from] tieout_finch::Error),
    #[error("the key: {0}")]
    Key(#[from] KeyError),
    #[error(transparent)]
    Task(#[from] TaskError),
    #[error("{0}")]
    ReferenceFailsKey(String),
}

/// An answer key, or the path of one.
#[derive(Deserialize)]
#[serde(untagged)]
pub(super) enum GivenKey {
    Path(PathBuf),
    Json(serde_json::Value),
}

impl GivenKey {
    pub(super) fn read(&self) -> Result<AnswerKey, Unusable> {
        match self {
            Self::Path(path) => Ok(tieout_finch::read_key(path)?),
            Self::Json(json) => Ok(AnswerKey::from_json(json.clone())?),
        }
    }
}

/// A file by its path, or else by its content in base64.
#[derive(Deserialize)]
pub(super) struct GivenFile {
    name: String,
    path: Option<PathBuf>,
    data: Option<String>,
}

/// A file's bytes, not yet parsed.
pub(super) struct RawFile<'a> {
    pub name: &'a str,
    pub bytes: Vec<u8>,
}

impl GivenFile {
    pub(super) fn read(&self) -> Result<RawFile<'_>, Unusable> {
        let bytes = match &self.path {
            Some(path) => fs::read(path).map_err(|cause| Unusable::File {
                path: path.clone(),
                cause,
            })?,
            None => BASE64_STANDARD.decode(self.data.as_deref().unwrap_or_default())?,
        };
        Ok(RawFile {
            name: &self.name,
            bytes,
        })
    }

    pub(super) fn is_absent(&self) -> bool {
        self.path.as_deref().is_some_and(is_absent)
    }
}

impl RawFile<'_> {
    pub(super) fn parse(self) -> File {
        File::load(self.name, self.bytes)
    }
}

/// Any other fault in looking for a file is ours, and shows when it is read.
fn is_absent(path: &Path) -> bool {
    match path.metadata() {
        Ok(found) => !found.is_file(),
        Err(fault) => matches!(
            fault.kind(),
            ErrorKind::NotFound
                | ErrorKind::NotADirectory
                | ErrorKind::InvalidFilename
                | ErrorKind::InvalidInput
        ),
    }
}
