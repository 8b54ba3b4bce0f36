//! Why a file could not be read or drawn.

use std::panic::{AssertUnwindSafe, catch_unwind};

/// The messages leave out the file's name, which the caller knows best.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the file is empty")]
    Empty,
    #[error("this is a Git LFS pointer, not the file itself; run `git lfs pull` to get the file")]
    LfsPointer,
    #[error("the file is protected by a password; save it again without one")]
    Encrypted,
    #[error("not a readable {what}: {detail}")]
    Broken { what: &'static str, detail: String },
    #[error("past a limit: {0}")]
    TooLarge(String),
    /// The file may be sound: we have no reader for its kind.
    #[error("{0}")]
    Unsupported(String),
    /// The file may be sound: a library that we use failed on it.
    #[error("could not {0}")]
    Failed(String),
}

impl Error {
    /// Whether the gap is ours rather than a fault of the file, so that it must not fail whoever made the file.
    pub fn is_ours(&self) -> bool {
        matches!(self, Self::Unsupported(_) | Self::Failed(_))
    }

    pub(crate) fn broken(what: &'static str, detail: impl ToString) -> Self {
        Self::Broken {
            what,
            detail: detail.to_string(),
        }
    }
}

/// Runs a library's parser on untrusted bytes, so that its panic costs only this file.
pub(crate) fn guarded<T>(doing: &str, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::Failed(format!("{doing}: the reader crashed"))))
}
