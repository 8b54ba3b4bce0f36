//! Why a judge has not answered.

use crate::Error;
use crate::inspect::NotSeen;

#[derive(Debug, thiserror::Error)]
pub(super) enum NoAnswer {
    /// The task is unscored, and the run goes on.
    #[error("{0}")]
    Unanswered(String),
    #[error(transparent)]
    Fatal(#[from] Error),
}

impl From<NotSeen> for NoAnswer {
    fn from(problem: NotSeen) -> Self {
        Self::Unanswered(format!("the evidence cannot be made: {problem}"))
    }
}
