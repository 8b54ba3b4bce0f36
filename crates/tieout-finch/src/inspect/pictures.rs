//! Pictures for the report, where a build made none.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tieout_run::files::{FORMAT, read_saved};

use super::{Inspector, NotSeen, Question};
use crate::Picture;
use crate::disk::hash_file;
use crate::layout::CACHE;

/// `pictures.json` in a task's cache.
#[derive(Serialize, Deserialize)]
pub(super) struct Drawn {
    format: u32,
    /// A hash of the build's stamp, which changes with any of the task's files.
    stamp: Option<String>,
    pictures: Vec<Picture>,
}

impl Drawn {
    pub(super) fn path(folder: &Path) -> PathBuf {
        folder.join(CACHE).join("pictures.json")
    }

    pub(super) fn new(folder: &Path, pictures: Vec<Picture>) -> Self {
        Self {
            format: FORMAT,
            stamp: hash_file(&folder.join(CACHE).join("stamp.json")),
            pictures,
        }
    }

    /// With paths that are usable as they are.
    fn current(folder: &Path) -> Option<Vec<Picture>> {
        let saved: Self = read_saved(&Self::path(folder)).ok()?;
        if saved.stamp != Self::new(folder, Vec::new()).stamp {
            return None;
        }
        let pictures = saved.pictures.into_iter().map(|picture| {
            let path = picture.path_in(folder).filter(|path| path.is_file())?;
            Some(Picture { path, ..picture })
        });
        pictures.collect()
    }
}

impl Inspector {
    /// The pictures of each task folder: those that were saved, or else new ones.
    pub(crate) fn pictures(&self, folders: &[PathBuf]) -> Vec<Result<Vec<Picture>, NotSeen>> {
        self.pool.map(folders, |folder| {
            if let Some(pictures) = Drawn::current(folder) {
                return Ok(pictures);
            }
            self.ask(folder, Question::Illustrate)?;
            Ok(Drawn::current(folder).unwrap_or_default())
        })
    }
}
