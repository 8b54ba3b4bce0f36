//! Grading in worker processes, so that a hostile file cannot end a training run. Each worker keeps the tasks that
//! it has prepared, by the content of their sources and references.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tieout_compare::{File, Side, Task};
use tieout_key::{AnswerKey, KeyedTask};
use tieout_run::workers::{self, Bounds, Failure, Launcher, Pool};

use crate::error;

/// Roughly what a prepared task holds for each cell of its files: the cell, its alignment and its part in the key.
const BYTES_A_CELL: usize = 120;

#[derive(Deserialize)]
struct Job {
    source: Vec<Given>,
    reference: Vec<Given>,
    output: Vec<Given>,
    reference_text: String,
    output_text: String,
    /// An answer key, or the path of one.
    key: Option<GivenKey>,
    /// A key is derived from it, unless one is given.
    instruction: Option<String>,
    /// How much the worker may keep.
    warm_bytes: usize,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum GivenKey {
    Path(PathBuf),
    Json(serde_json::Value),
}

/// A task, ready for its outputs.
enum Prepared {
    Keyed(Box<KeyedTask>),
    Plain(Task),
}

/// A file by its path, or else by its content in base64.
#[derive(Deserialize)]
struct Given {
    name: String,
    path: Option<PathBuf>,
    data: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Answer {
    Grade(serde_json::Value),
    /// The source or the reference cannot be used.
    Excluded(String),
}

impl Given {
    fn read(&self) -> Result<(&str, Vec<u8>), String> {
        let bytes = match &self.path {
            Some(path) => {
                fs::read(path).map_err(|cause| format!("cannot read {}: {cause}", path.display()))
            }
            None => BASE64_STANDARD
                .decode(self.data.as_deref().unwrap_or_default())
                .map_err(|cause| cause.to_string()),
        };
        Ok((&self.name, bytes?))
    }
}

impl GivenKey {
    fn read(&self) -> Result<AnswerKey, String> {
        match self {
            Self::Path(path) => tieout_finch::read_key(path).map_err(|error| error.to_string()),
            Self::Json(json) => {
                AnswerKey::from_json(json.clone()).map_err(|error| format!("the key: {error}"))
            }
        }
    }
}

impl Prepared {
    fn new(task: Task, key: Option<AnswerKey>, instruction: Option<&str>) -> Result<Self, String> {
        let keyed = match (key, instruction) {
            (Some(key), _) => {
                KeyedTask::new(task, key).map_err(|error| format!("the key: {error}"))?
            }
            (None, Some(instruction)) => KeyedTask::derive(task, instruction, &[]),
            (None, None) => return Ok(Self::Plain(task)),
        };
        match keyed.failed_by_reference().into_iter().next() {
            Some(problem) => Err(problem),
            None => Ok(Self::Keyed(Box::new(keyed))),
        }
    }

    /// What `tieout grade --json` prints.
    fn grade(&self, output: Side) -> serde_json::Value {
        match self {
            Self::Keyed(keyed) => serde_json::json!(keyed.grade(output)),
            Self::Plain(task) => serde_json::json!(task.grade(output).grade),
        }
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

/// The prepared tasks, the last used first, each with its key and its size.
#[derive(Default)]
struct Warm(VecDeque<(blake3::Hash, usize, Prepared)>);

impl Warm {
    fn grade(&mut self, job: &Job) -> Result<serde_json::Value, String> {
        let answer_key = job.key.as_ref().map(GivenKey::read).transpose()?;
        let load = |(name, bytes)| File::load(name, bytes);
        let sources = job
            .source
            .iter()
            .map(Given::read)
            .collect::<Result<Vec<_>, _>>()?;
        let references = job
            .reference
            .iter()
            .map(Given::read)
            .collect::<Result<Vec<_>, _>>()?;
        let key = blake3::hash(
            format!(
                "{:?}",
                (
                    hashes(&sources),
                    hashes(&references),
                    &job.reference_text,
                    answer_key.as_ref().map(AnswerKey::hash),
                    &job.instruction
                )
            )
            .as_bytes(),
        );
        let known = self
            .0
            .iter()
            .position(|(known, ..)| *known == key)
            .and_then(|index| self.0.remove(index));
        let (_, size, task) = match known {
            Some(known) => known,
            None => {
                let bytes: usize = sources
                    .iter()
                    .chain(&references)
                    .map(|(_, bytes)| bytes.len())
                    .sum();
                let reference = Side {
                    files: references.into_iter().map(load).collect(),
                    text: job.reference_text.clone(),
                };
                let task = Task::new(sources.into_iter().map(load).collect(), reference)
                    .map_err(|why| why.to_string())?;
                let workbooks = task
                    .sources()
                    .iter()
                    .chain(&task.reference().files)
                    .filter_map(File::workbook);
                let cells: usize = workbooks
                    .flat_map(|workbook| &workbook.sheets)
                    .map(|sheet| sheet.cells().len())
                    .sum();
                let prepared = Prepared::new(task, answer_key, job.instruction.as_deref())?;
                (key, 4096 + 4 * bytes + BYTES_A_CELL * cells, prepared)
            }
        };
        // An agent that wrote no file has failed, which is a grade and not an error.
        let written = job
            .output
            .iter()
            .filter(|file| !file.path.as_deref().is_some_and(is_absent));
        let files = written
            .map(|file| file.read().map(load))
            .collect::<Result<_, _>>()?;
        let grade = task.grade(Side {
            files,
            text: job.output_text.clone(),
        });
        self.0.push_front((key, size, task));
        while self.0.len() > 1
            && self.0.iter().map(|(_, size, _)| size).sum::<usize>() > job.warm_bytes
        {
            self.0.pop_back();
        }
        Ok(grade)
    }
}

fn hashes(files: &[(&str, Vec<u8>)]) -> Vec<String> {
    files
        .iter()
        .map(|(name, bytes)| format!("{name:?} {}", blake3::hash(bytes)))
        .collect()
}

/// Is the whole life of a worker.
#[pyfunction]
pub(crate) fn serve_grades(py: Python<'_>) -> PyResult<()> {
    let mut warm = Warm::default();
    Ok(py.detach(|| {
        workers::serve(|job: Job| {
            warm.grade(&job)
                .map_or_else(Answer::Excluded, Answer::Grade)
        })
    })?)
}

/// Worker processes, which start when they are first needed and end with this object.
#[pyclass(frozen)]
pub(crate) struct Workers {
    pool: Option<Pool<Box<RawValue>, Box<RawValue>>>,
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
            pool: Some(Pool::new(Launcher { program, args }, bounds)),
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
