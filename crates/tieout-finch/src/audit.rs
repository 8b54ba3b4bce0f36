//! Tests a dataset, its keys and the grader on them, before money is spent. Each task is a job in a worker process.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tieout_compare::{Content, Deliverable, File, Verdict};
use tieout_key::{AnswerKey, KeyedTask};
use tieout_run::workers::{self, Bounds, Failure, Launcher, WorkerPool};

use crate::build::assess::reason_of_checks;
use crate::disk::name_of;
use crate::inspect::describe_task;
use crate::keys::proposal::{Proposal, describe_draft};
use crate::keys::{KeyPlan, Keys, open_task};
use crate::{Error, KeySource, TaskSet, TaskSpec};

#[derive(Debug, Serialize)]
pub struct Audit {
    pub tasks: usize,
    pub untrusted: Vec<Untrusted>,
}

#[derive(Debug, Serialize)]
pub struct Untrusted {
    pub task_id: String,
    pub problems: Vec<String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) enum Purpose {
    Audit,
    /// Only the key is wanted.
    Derive,
    /// The key, and whether the reference passes it without a judge.
    Reward,
    /// The derived key, and the files in about this many characters for a model to read.
    Describe(usize),
    /// The key that follows from a model's proposal, and its audit.
    Compose(Proposal),
}

#[derive(Serialize, Deserialize)]
struct Job {
    purpose: Purpose,
    sources: Vec<PathBuf>,
    references: Vec<PathBuf>,
    text: String,
    instruction: String,
    /// `None` if keys are off.
    plan: Option<KeyPlan>,
}

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Examined {
    pub(crate) problems: Vec<String>,
    pub(crate) key: Option<AnswerKey>,
    pub(crate) description: String,
}

/// Opens tasks in workers.
pub(crate) struct Examiner(WorkerPool<Job, Examined>);

impl Audit {
    /// [`Audit::run_with_keys`], with the dataset's own keys.
    pub fn run(
        dataset: &Path,
        launcher: Launcher,
        bounds: Bounds,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<Self, Error> {
        Self::run_with_keys(dataset, &KeySource::Dataset, launcher, bounds, progress)
    }

    /// `launcher` starts a program that calls [`Audit::serve_jobs`]. `progress` gets the number of tasks each time
    /// that one ends.
    pub fn run_with_keys(
        dataset: &Path,
        keys: &KeySource,
        launcher: Launcher,
        bounds: Bounds,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<Self, Error> {
        let set = TaskSet::load(dataset, &[])?;
        let (keys, examiner) = (
            Keys::load(keys, dataset, &set)?,
            Examiner::new(launcher, bounds),
        );
        let mut untrusted = examiner.for_each(&set, |task| {
            let plan = keys.as_ref().map(|keys| keys.plan(task));
            let mut problems = examiner.examine(&set, task, plan, Purpose::Audit)?.problems;
            problems.extend(problems_with_fields(task));
            progress(set.tasks.len());
            Ok(Untrusted {
                task_id: task.id().into(),
                problems,
            })
        })?;
        untrusted.retain(|task| !task.problems.is_empty());
        Ok(Self {
            tasks: set.tasks.len(),
            untrusted,
        })
    }

    /// Answers [`Audit::run`]'s jobs on standard input until it closes that.
    pub fn serve_jobs() -> io::Result<()> {
        workers::serve(|job: Job| job.run().unwrap_or_else(Examined::failed))
    }
}

fn problems_with_fields(task: &TaskSpec) -> Vec<String> {
    let mut problems = Vec::new();
    if task.assignment().instruction.is_empty() {
        problems.push(
            "its instruction is empty; put what the agent must do in \"instruction_en\"".into(),
        );
    }
    for field in task.unknown_fields() {
        problems.push(format!(
            "its field {field:?} is not read; docs/own-tasks.md lists those that are"
        ));
    }
    problems
}

impl Examined {
    fn failed(problem: impl ToString) -> Self {
        Self {
            problems: vec![problem.to_string()],
            ..Examined::default()
        }
    }
}

impl Examiner {
    pub(crate) fn new(launcher: Launcher, bounds: Bounds) -> Self {
        Self(WorkerPool::new(launcher, bounds))
    }

    /// As many tasks at once as there are workers.
    pub(crate) fn for_each<T: Send>(
        &self,
        set: &TaskSet,
        work: impl Fn(&TaskSpec) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        self.0.map(&set.tasks, work).into_iter().collect()
    }

    pub(crate) fn examine(
        &self,
        set: &TaskSet,
        task: &TaskSpec,
        plan: Option<KeyPlan>,
        purpose: Purpose,
    ) -> Result<Examined, Error> {
        let files = set.files(task);
        if !files.problems.is_empty() {
            return Ok(Examined {
                problems: files.problems,
                ..Examined::default()
            });
        }
        let job = Job {
            purpose,
            sources: files.sources,
            references: files.references,
            text: task.reference_text(),
            instruction: task.assignment().whole_instruction(),
            plan,
        };
        match self.0.run(&job) {
            Ok(examined) => Ok(examined),
            Err(failure @ Failure::CannotStart(_)) => Err(Error::Settings(failure.to_string())),
            Err(failure) => Ok(Examined::failed(format!(
                "it could not be opened: {failure}"
            ))),
        }
    }
}

/// Files' names and bytes, to be parsed as often as a test needs them fresh.
struct Unparsed(Vec<(String, Vec<u8>)>);

impl Unparsed {
    fn read(paths: &[PathBuf]) -> Result<Self, Error> {
        let mut files = Vec::new();
        for path in paths {
            files.push((
                name_of(path),
                std::fs::read(path).map_err(Error::io("read", path))?,
            ));
        }
        Ok(Self(files))
    }

    fn parse(&self) -> Vec<File> {
        self.0
            .iter()
            .map(|(name, bytes)| File::load(name, bytes.clone()))
            .collect()
    }
}

impl Job {
    fn run(self) -> Result<Examined, Box<dyn std::error::Error>> {
        let (sources, references) = (
            Unparsed::read(&self.sources)?,
            Unparsed::read(&self.references)?,
        );
        let reference = || Deliverable {
            files: references.parse(),
            text: self.text.clone(),
        };
        let task = open_task(sources.parse(), reference(), self.plan.as_ref())?;
        let mut examined = Examined::default();
        if self.purpose == Purpose::Audit {
            for file in task.sources().iter().chain(&task.reference().files) {
                if let Content::Unreadable { reason, .. } = &file.content {
                    examined.problems.push(format!("{}: {reason}", file.name));
                }
            }
            if task.has_reference() {
                examined
                    .problems
                    .extend(task.audit(|| sources.parse(), || references.parse()));
            }
        }
        let Some(plan) = self.plan.clone() else {
            return Ok(examined);
        };
        let mut keyed = match plan.apply(task, &self.instruction) {
            Ok(keyed) => keyed,
            Err(error) => {
                examined
                    .problems
                    .push(format!("its key cannot be used: {error}"));
                return Ok(examined);
            }
        };
        match &self.purpose {
            Purpose::Audit | Purpose::Derive => {}
            Purpose::Reward => {
                let checklist = keyed.assess(reference()).checklist;
                if checklist.verdict() != Verdict::Pass {
                    let reason = reason_of_checks(&checklist).replace('\n', " ");
                    (examined.problems).push(format!(
                        "the rules alone do not pass its reference: {reason}"
                    ));
                }
            }
            Purpose::Describe(room) => {
                examined.description =
                    describe_task(keyed.task(), *room) + &describe_draft(keyed.key())
            }
            Purpose::Compose(proposal) => {
                let key = proposal.key(&keyed)?;
                keyed = KeyedTask::new(open_task(sources.parse(), reference(), None)?, key)?;
            }
        }
        if matches!(self.purpose, Purpose::Audit | Purpose::Compose(_)) {
            examined
                .problems
                .extend(keyed.audit(|| sources.parse(), || references.parse()));
        }
        examined.key = Some(keyed.key().clone());
        Ok(examined)
    }
}
