//! `batches.json`, beside a journal: the batches that were sent, and whose results the journal does not hold yet.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Api, Error, Model, files};

const NAME: &str = "batches.json";

#[derive(Serialize, Deserialize)]
pub(super) struct Ledger {
    format: u32,
    pub(super) batches: Vec<Sent>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Sent {
    pub(super) id: String,
    pub(super) model: String,
    pub(super) settings: Value,
    pub(super) api: Api,
    /// By their keys in the journal, which are their ids in the batch too.
    pub(super) calls: BTreeMap<String, Queued>,
}

/// What a call's record needs besides the reply.
#[derive(Serialize, Deserialize)]
pub(super) struct Queued {
    pub(super) item: String,
    pub(super) repeat: u32,
    pub(super) notes: Value,
    pub(super) changes: Vec<String>,
    /// Of its request.
    pub(super) bytes: usize,
    /// The dollars that are set aside for it.
    pub(super) reserved: f64,
}

impl Sent {
    pub(super) fn is_for(&self, model: &Model) -> bool {
        self.model == model.name() && self.settings == model.settings()
    }
}

impl Ledger {
    pub(super) fn path(journal: &Path) -> PathBuf {
        journal.with_file_name(NAME)
    }

    pub(super) fn read(journal: &Path) -> Result<Self, Error> {
        let path = Self::path(journal);
        if path.exists() {
            files::read_saved(&path)
        } else {
            Ok(Self {
                format: files::FORMAT,
                batches: Vec::new(),
            })
        }
    }

    pub(super) fn save(&self, journal: &Path) -> Result<(), Error> {
        let path = Self::path(journal);
        if !self.batches.is_empty() {
            files::replace_json(&path, self)
        } else if path.exists() {
            fs::remove_file(&path).map_err(Error::io("remove", &path))
        } else {
            Ok(())
        }
    }
}
