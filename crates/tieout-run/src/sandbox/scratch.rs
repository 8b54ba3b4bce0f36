//! The only place where a sandboxed program can write.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use walkdir::WalkDir;

use crate::Error;

/// What even an empty file takes on a disk.
const BLOCK: u64 = 4096;

/// A folder that is removed when this is dropped.
pub struct Scratch(PathBuf);

impl Scratch {
    /// Whatever a killed run left at `path` is removed first.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let scratch = Self(std::path::absolute(path).map_err(Error::io("create", path))?);
        if scratch.0.exists() {
            remove(&scratch.0).map_err(Error::io("remove", path))?;
        }
        for folder in [scratch.workspace(), scratch.temporary()] {
            fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
        }
        Ok(scratch)
    }

    /// The program's working folder. It may hold links to anywhere.
    pub fn workspace(&self) -> PathBuf {
        self.0.join("workspace")
    }

    /// A path for a file of ours, out of the program's reach.
    pub fn private(&self, name: &str) -> PathBuf {
        self.0.join(format!("private-{name}"))
    }

    /// The program's home and temporary folder.
    pub(super) fn temporary(&self) -> PathBuf {
        self.0.join("tmp")
    }

    /// Shared folders may be mounted below it, so it must hold no link that an earlier run made.
    pub(super) fn empty_temporary(&self) -> Result<(), Error> {
        let folder = self.temporary();
        remove(&folder)
            .and_then(|()| fs::create_dir(&folder))
            .map_err(Error::io("empty", &folder))
    }

    /// Whether the folder holds this many bytes. Counting stops there.
    pub(super) fn holds(&self, bytes: u64) -> bool {
        let mut total: u64 = 0;
        WalkDir::new(&self.0).into_iter().flatten().any(|entry| {
            let size = entry.metadata().map_or(0, |file| file.len());
            total = total.saturating_add(size.max(BLOCK));
            total >= bytes
        })
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Err(error) = remove(&self.0) {
            tracing::warn!("cannot remove {}: {error}", self.0.display());
        }
    }
}

fn remove(folder: &Path) -> std::io::Result<()> {
    fs::remove_dir_all(folder).or_else(|_| {
        // Some programs make their folders read-only. `chmod -R` follows no link.
        let mut unlock = Command::new("chmod");
        unlock.args(["-R", "u+rwx"]).arg(folder);
        unlock.stderr(Stdio::null()).status()?;
        fs::remove_dir_all(folder)
    })
}
