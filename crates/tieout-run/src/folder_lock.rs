//! Keeps a second run out of a folder that one is writing.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::Write;
use std::path::Path;
use std::process;

use crate::Error;

const NAME: &str = ".tieout-lock";

/// The system frees the folder when this is dropped, or when the process ends in any way.
pub struct FolderLock(File);

impl FolderLock {
    /// Creates the folder if need be. Fails, naming the holder, if another run has it.
    pub fn take(folder: &Path) -> Result<Self, Error> {
        fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        let path = folder.join(NAME);
        let file = OpenOptions::new()
            .write(true)
            .create(true)
            .truncate(false)
            .open(&path);
        let mut file = file.map_err(Error::io("write", folder))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                let holder = fs::read_to_string(&path).unwrap_or_default();
                let problem = format!(
                    "locked by another tieout process{holder:.80}; wait for it, or write to another folder"
                );
                return Err(Error::file(folder, problem));
            }
            // Some cluster file systems have no locks, which is no reason to refuse them.
            Err(TryLockError::Error(error)) => {
                tracing::warn!(
                    "cannot lock {} ({error}): start no second run on it",
                    folder.display()
                );
            }
        }
        let holder = format!(
            " (id {}, since {:.0})",
            process::id(),
            jiff::Timestamp::now()
        );
        file.set_len(0)
            .and_then(|()| file.write_all(holder.as_bytes()))
            .map_err(Error::io("write", &path))?;
        Ok(Self(file))
    }
}

impl Drop for FolderLock {
    /// The file stays: removing it would let two later runs lock two different files.
    fn drop(&mut self) {
        let _ = self.0.set_len(0);
        // A child that another thread is starting may hold a copy of the handle for a moment.
        let _ = self.0.unlock();
    }
}
