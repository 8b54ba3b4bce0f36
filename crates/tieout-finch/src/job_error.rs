//! An error on its way from a worker process.

use serde::{Deserialize, Serialize};

/// Only its message survives the journey.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{0}")]
pub(crate) struct JobError(String);

impl JobError {
    pub(crate) fn new(error: impl std::error::Error) -> Self {
        Self(error.to_string())
    }
}
