//! Looking into a task's files for a model: the evidence for a check, the judge's tools, and whether a cited cell
//! holds what was quoted. Files are opened only in workers, each of which keeps its latest task open.

mod citation;
mod evidence;
mod listing;
mod pictures;
mod sides;
mod tools;
mod view;
mod worker;

use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tieout_key::CheckResult;
use tieout_run::workers::{Bounds, Failure, Launcher, WorkerPool};
use tieout_run::{Image, Part, Tool};

pub use self::citation::Citation;
pub(crate) use self::evidence::describe_task;
pub(crate) use self::tools::describe_tools;
pub(crate) use self::view::{View, ViewOptions};
use crate::job_error::JobError;
use crate::quoting::fenced;
use crate::{Error, Limits, Settings};

pub struct Inspector {
    settings: Settings,
    pool: WorkerPool<Job, Result<Vec<Piece>, JobError>>,
}

#[derive(Serialize, Deserialize)]
struct Job {
    /// A task's, in an eval set. For a view, the one that holds its file.
    folder: PathBuf,
    settings: Settings,
    question: Question,
}

#[derive(Serialize, Deserialize)]
enum Question {
    Evidence(Vec<CheckResult>, Limits),
    Tool(tools::Kind, tools::Arguments),
    /// The answer is what is untrue about them.
    Verify(Vec<Citation>),
    /// The pictures are saved in the task's folder.
    Illustrate,
    View(PathBuf, View, ViewOptions),
}

/// A part of a prompt, on its way from a worker.
#[derive(Serialize, Deserialize)]
enum Piece {
    Text(String),
    /// In base64.
    Picture(String),
}

/// Our own fault.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NotSeen {
    #[error(transparent)]
    Worker(#[from] Failure),
    #[error(transparent)]
    Files(#[from] JobError),
}

impl Piece {
    fn picture(picture: &tieout_document::Picture) -> Self {
        Self::Picture(BASE64_STANDARD.encode(&picture.bytes))
    }

    fn chars(&self) -> usize {
        match self {
            Self::Text(text) => text.chars().count(),
            Self::Picture(_) => 0,
        }
    }

    fn into_part(self) -> Part {
        match self {
            Self::Text(text) => Part::Text(text),
            Self::Picture(data) => {
                Part::Image(Image::new(BASE64_STANDARD.decode(data).unwrap_or_default()))
            }
        }
    }
}

impl Inspector {
    /// `launcher` starts a program that calls [`Inspector::serve_jobs`].
    pub fn new(settings: Settings, launcher: Launcher, bounds: Bounds) -> Self {
        Self {
            settings,
            pool: WorkerPool::new(launcher, bounds),
        }
    }

    /// Answers an inspector's jobs on standard input until it closes that.
    pub fn serve_jobs() -> std::io::Result<()> {
        worker::serve()
    }

    fn ask(&self, folder: &Path, question: Question) -> Result<Vec<Part>, NotSeen> {
        let job = Job {
            folder: folder.to_owned(),
            settings: self.settings.clone(),
            question,
        };
        let pieces = self.pool.run(&job)??;
        Ok(pieces.into_iter().map(Piece::into_part).collect())
    }

    pub(crate) fn evidence(
        &self,
        folder: &Path,
        checks: &[CheckResult],
        limits: Limits,
    ) -> Result<Vec<Part>, NotSeen> {
        self.ask(folder, Question::Evidence(checks.to_vec(), limits))
    }

    /// What is untrue in the first citation that is.
    pub(crate) fn verify(
        &self,
        folder: &Path,
        cells: &[Citation],
    ) -> Result<Option<String>, NotSeen> {
        if cells.is_empty() {
            return Ok(None);
        }
        Ok(
            match self.ask(folder, Question::Verify(cells.to_vec()))?.pop() {
                Some(Part::Text(fault)) => Some(fault),
                _ => None,
            },
        )
    }

    /// Shows an agent one file.
    pub(crate) fn view(
        &self,
        file: &Path,
        view: View,
        options: ViewOptions,
    ) -> Result<Vec<Part>, Error> {
        let folder = file.parent().unwrap_or(file);
        self.ask_as_tool(folder, Question::View(file.to_owned(), view, options))
    }

    fn ask_as_tool(&self, folder: &Path, question: Question) -> Result<Vec<Part>, Error> {
        match self.ask(folder, question) {
            // It would be the same on every run, so it must not leave the task unscored for ever.
            Err(NotSeen::Worker(Failure::Crashed(_) | Failure::OutOfMemory(_))) => {
                Ok(vec![Part::Text(
                    "That is more than the tool can do.".into(),
                )])
            }
            other => other.map_err(|problem| Error::file(folder, problem)),
        }
    }

    /// The tools of one conversation, which give at most `pictures` between them.
    pub(crate) fn tools<'a>(
        &'a self,
        folder: &'a Path,
        pictures: usize,
    ) -> Vec<Box<dyn Tool + 'a>> {
        let pictures_left = Rc::new(Cell::new(pictures));
        let kinds = tools::Kind::ALL
            .into_iter()
            .filter(|kind| pictures > 0 || *kind != tools::Kind::Look);
        kinds
            .map(|kind| {
                Box::new(FileTool {
                    inspector: self,
                    folder,
                    kind,
                    pictures_left: Rc::clone(&pictures_left),
                }) as _
            })
            .collect()
    }
}

struct FileTool<'a> {
    inspector: &'a Inspector,
    folder: &'a Path,
    kind: tools::Kind,
    pictures_left: Rc<Cell<usize>>,
}

impl Tool for FileTool<'_> {
    fn name(&self) -> &str {
        self.kind.wording().0
    }

    fn description(&self) -> &str {
        self.kind.wording().1
    }

    fn parameters(&self) -> Value {
        self.kind.parameters()
    }

    fn run(&self, arguments: &Value) -> Result<Vec<Part>, Error> {
        let arguments = match serde_json::from_value(arguments.clone()) {
            Ok(arguments) => arguments,
            Err(mistake) => {
                return Ok(vec![Part::Text(format!(
                    "The arguments do not fit.\n{}",
                    fenced(&mistake.to_string())
                ))]);
            }
        };
        let question = Question::Tool(self.kind, arguments);
        let mut parts = self.inspector.ask_as_tool(self.folder, question)?;
        if let Some(last @ Part::Image(_)) = parts.last_mut() {
            match self.pictures_left.get().checked_sub(1) {
                Some(left) => self.pictures_left.set(left),
                None => *last = Part::Text("No more pictures can be shown.".into()),
            }
        }
        Ok(parts)
    }
}
