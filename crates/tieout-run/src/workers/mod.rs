//! Jobs run in reusable child processes, because a failed allocation or a stack overflow aborts a process.
//!
//! The parent holds a [`WorkerPool`]; each child calls [`serve`]. Jobs and results travel as lines of JSON.

mod child;
mod pool;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

pub use child::serve;
pub use pool::WorkerPool;
/// The released name of [`WorkerPool`].
pub use pool::WorkerPool as Pool;
use serde::{Deserialize, Serialize};

/// Starts each line of the protocol, so that a library that prints does no harm.
const MARK: &str = "\u{1e}tieout ";
/// Tells the child its memory bound, in bytes.
const MEMORY_VARIABLE: &str = "TIEOUT_WORKER_MEMORY";
/// The exit code of a child that passed its memory bound.
const OUT_OF_MEMORY: i32 = 86;

/// The command that starts a worker: a program that will call [`serve`].
#[derive(Clone, Debug)]
pub struct Launcher {
    pub program: PathBuf,
    pub args: Vec<OsString>,
}

#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub workers: usize,
    /// The wall-clock backstop for one job.
    pub time: Duration,
    /// The resident memory of one worker, in bytes.
    pub memory: usize,
}

/// Why a job has no result. The pool replaces the worker, and later jobs are not affected.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    #[error("the worker crashed: {0}")]
    Crashed(String),
    #[error("the work needed more than {} MB of memory", .0 >> 20)]
    OutOfMemory(usize),
    /// Depends on the machine's load, so it must not be saved as a result.
    #[error("the work took more than {} s", .0.as_secs())]
    TimedOut(Duration),
    /// No fault of the job's.
    #[error("cannot start a worker: {0}")]
    CannotStart(String),
}

#[derive(Serialize, Deserialize)]
enum Message<Output> {
    Ready,
    /// `spent` asks to be replaced: memory that the allocator keeps would count against the next job.
    Done {
        output: Output,
        spent: bool,
    },
}
