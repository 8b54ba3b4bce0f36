//! Grading in worker processes, so that a hostile file cannot end a training run.

mod job;
mod warm;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use pyo3::prelude::*;
use serde::Serialize;
use serde_json::value::RawValue;
use tieout_run::workers::{self, Bounds, Failure, Launcher, WorkerPool};

use self::job::Job;
use self::warm::WarmTasks;
use crate::error;

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Grade(serde_json::Value),
    /// The source or the reference cannot be used.
    Excluded(String),
}

/// Is the whole life of a worker.
#[pyfunction]
pub(crate) fn serve_grades(py: Python<'_>) -> PyResult<()> {
    let mut warm = WarmTasks::default();
    Ok(py.detach(|| {
        workers::serve(|job: Job| match warm.grade(&job) {
            Ok(grade) => Answer::Grade(grade),
            Err(why) => Answer::Excluded(why.to_string()),
        })
    })?)
}

/// Worker processes, which start when they are first needed and end with this object.
#[pyclass(frozen)]
pub(crate) struct Workers {
    pool: Option<WorkerPool<Box<RawValue>, Box<RawValue>>>,
    /// The process that they answer to.
    #[pyo3(get)]
    owner: u32,
}

#[pymethods]
impl Workers {
    #[new]
    fn new(
        program: PathBuf,
        args: Vec<OsString>,
        workers: usize,
        megabytes: usize,
        seconds: f64,
    ) -> PyResult<Self> {
        let time = Duration::try_from_secs_f64(seconds).map_err(error)?;
        let bounds = Bounds {
            workers,
            time,
            memory: megabytes.saturating_mul(1 << 20),
        };
        Ok(Self {
            pool: Some(WorkerPool::new(Launcher { program, args }, bounds)),
            owner: std::process::id(),
        })
    }

    /// Takes a job as JSON, and gives a `grade`, an `excluded` or a `failure` as JSON. Any thread may call it.
    fn run(&self, py: Python<'_>, job: String) -> PyResult<String> {
        let pool = self
            .pool
            .as_ref()
            .ok_or_else(|| error("the workers have ended"))?;
        let job = RawValue::from_string(job).map_err(error)?;
        let answer = py.detach(|| match pool.run(&job) {
            // The worker may have been killed from outside, or have been full of other tasks.
            Err(Failure::Crashed(_) | Failure::OutOfMemory(_)) => pool.run(&job),
            answer => answer,
        });
        match answer {
            Ok(answer) => Ok(answer.get().to_owned()),
            Err(failure @ Failure::CannotStart(_)) => {
                Err(pyo3::exceptions::PyOSError::new_err(failure.to_string()))
            }
            Err(failure) => {
                let timed_out = matches!(failure, Failure::TimedOut(_));
                Ok(
                    serde_json::json!({"failure": failure.to_string(), "timed_out": timed_out})
                        .to_string(),
                )
            }
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        // A forked copy must not end its parent's workers.
        if self.owner != std::process::id() {
            std::mem::forget(self.pool.take());
        }
    }
}
