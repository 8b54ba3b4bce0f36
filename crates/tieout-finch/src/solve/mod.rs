//! Runs an agent on each task, and writes its outputs as [`organize`](crate::organize) reads them.
//!
//! An attempt's record is written last, so one that has none, or an unfinished one, is simply made again.

mod budget;
mod command;
mod confine;
mod folder;
mod python;
mod single_call;
mod toolkit;
mod transcript;
mod with_tools;
mod workspace;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use rayon::prelude::*;
use serde_json::{Value, json};
use tieout_run::sandbox::{Exit, Isolation, Quota, Sandbox};
use tieout_run::{FolderLock, Journal, Model, Session, Shard, digest};
use tracing::warn;

use self::budget::Budget;
use self::command::AgentCommand;
use self::folder::OutputFolder;
use self::python::Python;
use self::transcript::Transcript;
use self::workspace::Workspace;
use crate::attempt::{Attempt, Ending};
use crate::handout::Handout;
use crate::tasks::is_plain_name;
use crate::{Error, Inspector, TaskSet};

#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Agent<'a> {
    /// A line for the shell.
    Command(&'a str),
    /// A model that runs Python and looks at its files, a step at a time.
    WithTools(&'a Model),
    /// A model that is shown the files, and writes one program.
    SingleCall(&'a Model),
}

#[derive(Clone)]
#[non_exhaustive]
pub struct SolveOptions {
    pub dataset: PathBuf,
    /// The folder with a subfolder for each agent.
    pub outputs: PathBuf,
    pub name: String,
    pub attempts: u32,
    pub limit: Option<usize>,
    pub shard: Option<Shard>,
    pub retry_crashed: bool,
    pub isolation: Isolation,
    /// Its time is for a command, or for all of a model's code together.
    pub quota: Quota,
    /// For one run of a model's code among several.
    pub step_time: Duration,
    pub max_steps: usize,
    /// For the files in a single call's prompt.
    pub max_prompt_chars: usize,
    /// How many pictures a model is shown on one task.
    pub max_images: usize,
    pub python: Option<PathBuf>,
    /// What the agent may read, beside the system's programs.
    pub shared: Vec<PathBuf>,
    /// What it must not read, beside the dataset and the outputs.
    pub hidden: Vec<PathBuf>,
    /// For a command.
    pub variables: Vec<(String, OsString)>,
    /// For a command. A model's are its own and its session's.
    pub concurrency: usize,
    pub max_cost: Option<f64>,
}

/// One folder's attempts at the chosen tasks, earlier runs' included.
#[derive(Debug)]
#[non_exhaustive]
pub struct Solved {
    pub name: String,
    /// With each task's id.
    pub attempts: Vec<(String, Attempt)>,
}

pub struct Solving<'a> {
    options: &'a SolveOptions,
    agent: Agent<'a>,
    session: &'a Session,
    inspector: &'a Inspector,
    handouts: Vec<Handout>,
    /// One for each attempt.
    folders: Vec<OutputFolder>,
    sandbox: Sandbox,
    python: Python,
    journal: Journal,
    /// Holds the workspaces of the attempts in progress.
    work: PathBuf,
    _lock: Option<FolderLock>,
}

/// One attempt to be made.
#[derive(Clone, Copy)]
struct Job<'a> {
    handout: &'a Handout,
    folder: &'a OutputFolder,
}

/// What an agent did in its workspace.
struct Work {
    ending: Ending,
    detail: String,
    cost: Option<f64>,
    seconds: f64,
    transcript: Transcript,
}

impl SolveOptions {
    pub fn new(dataset: PathBuf, outputs: PathBuf, name: String, quota: Quota) -> Self {
        Self {
            dataset,
            outputs,
            name,
            attempts: 1,
            limit: None,
            shard: None,
            retry_crashed: false,
            isolation: Isolation::Bubblewrap,
            quota,
            step_time: Duration::from_secs(120),
            max_steps: 50,
            max_prompt_chars: 400_000,
            max_images: 20,
            python: None,
            shared: Vec::new(),
            hidden: Vec::new(),
            variables: Vec::new(),
            concurrency: 8,
            max_cost: None,
        }
    }

    /// Shards may write to one folder at the same time, so what is not a task's is named after its shard.
    fn for_shard(&self, name: &str) -> String {
        match self.shard {
            Some(shard) => format!("{name}-{shard}").replace('/', "-of-"),
            None => name.into(),
        }
    }
}

impl<'a> Agent<'a> {
    fn model(self) -> Option<&'a Model> {
        match self {
            Self::Command(_) => None,
            Self::WithTools(model) | Self::SingleCall(model) => Some(model),
        }
    }

    fn settings(self) -> Value {
        let (kind, mut settings) = match self {
            Self::Command(line) => ("command", json!({"command": digest(&json!(line))})),
            Self::WithTools(model) => ("tools", model.settings()),
            Self::SingleCall(model) => ("single call", model.settings()),
        };
        settings["kind"] = kind.into();
        settings
    }
}

impl<'a> Solving<'a> {
    /// Tries the sandbox and claims the folders, so that whatever cannot work fails before the first paid call.
    pub fn open(
        options: &'a SolveOptions,
        agent: Agent<'a>,
        session: &'a Session,
        inspector: &'a Inspector,
    ) -> Result<Self, Error> {
        if !is_plain_name(&options.name) || options.name.contains('@') {
            return Err(Error::Settings(format!(
                "{:?} cannot name a folder; give a --name of letters, digits, - and _",
                options.name
            )));
        }
        let set = TaskSet::load(&options.dataset, &[&options.outputs])?;
        let folders = (1..=options.attempts.max(1))
            .map(|number| OutputFolder::check(options, number, agent.settings()))
            .collect::<Result<Vec<_>, _>>()?;
        let mut python = Python::find(options)?;
        let access = confine::access(options, agent, &set, &python)?;
        let sandbox = Sandbox::new(&options.isolation, access)?;
        if agent.model().is_some() {
            python.find_libraries(&sandbox)?;
        }
        let records = &folders[0].records;
        let work = records.file(&options.for_shard("work"));
        let mut lock = None;
        if !session.is_dry_run() {
            folders.iter().try_for_each(OutputFolder::claim)?;
            lock = Some(FolderLock::take(&work)?);
        }
        let journal = records.file(&(options.for_shard("journal") + ".jsonl"));
        let journal = match agent.model() {
            Some(model) => session.open(&journal, std::slice::from_ref(model))?,
            None => Journal::read(&journal)?,
        };
        Ok(Self {
            handouts: choose_tasks(&set, options),
            options,
            agent,
            session,
            inspector,
            folders,
            sandbox,
            python,
            journal,
            work,
            _lock: lock,
        })
    }

    /// How many attempts are still to be made.
    pub fn remaining(&self) -> Result<usize, Error> {
        Ok(self.jobs()?.len())
    }

    /// Makes those attempts, and calls `advance` after each.
    pub fn run(&self, advance: &(dyn Fn() + Sync)) -> Result<Vec<Solved>, Error> {
        match self.agent {
            Agent::Command(_) if self.session.is_dry_run() => {}
            Agent::Command(line) => self.run_command(&AgentCommand::new(line), advance)?,
            Agent::WithTools(model) | Agent::SingleCall(model) => {
                let models = std::slice::from_ref(model);
                self.session.in_rounds(&[&self.journal], models, || {
                    let jobs = self.jobs()?;
                    self.session.for_each(
                        models,
                        |_| jobs.iter().copied(),
                        |model, job| self.ask_model(model, job).map(|()| advance()),
                    )
                })?;
            }
        }
        self.folders
            .iter()
            .map(|folder| folder.solved(&self.handouts))
            .collect()
    }

    /// Every task's first attempt comes before any task's second.
    fn jobs(&self) -> Result<Vec<Job<'_>>, Error> {
        let mut jobs = Vec::new();
        for folder in &self.folders {
            for handout in &self.handouts {
                if !folder.is_done(handout, self.options.retry_crashed)? {
                    jobs.push(Job { handout, folder });
                }
            }
        }
        Ok(jobs)
    }

    fn workspace(&self, job: Job) -> Result<Workspace, Error> {
        let name = format!("{}-{}", job.folder.number(), job.handout.id);
        Workspace::create(&self.work.join(name), job.handout)
    }

    fn ask_model(&self, model: &Model, job: Job) -> Result<(), Error> {
        let is_single_call = matches!(self.agent, Agent::SingleCall(_));
        if self.session.is_dry_run() {
            return if is_single_call {
                self.ask_once(model, job).map(drop)
            } else {
                self.plan_conversation(model, job)
            };
        }
        if self.session.stopped(model).is_some() {
            return Ok(());
        }
        let workspace = self.workspace(job)?;
        let work = if is_single_call {
            self.solve_in_one_call(model, job, &workspace)?
        } else {
            self.solve_with_tools(model, job, &workspace)?
        };
        job.folder.save(job.handout, &workspace, work)
    }

    fn run_command(
        &self,
        command: &AgentCommand,
        advance: &(dyn Fn() + Sync),
    ) -> Result<(), Error> {
        let mut costs = Vec::new();
        for folder in &self.folders {
            costs.extend(folder.costs()?);
        }
        let budget = Budget::new(self.options.max_cost, &costs);
        let threads = rayon::ThreadPoolBuilder::new()
            .num_threads(self.options.concurrency.max(1))
            .build()
            .map_err(|error| Error::Settings(format!("cannot start the agents: {error}")))?;
        let jobs = self.jobs()?.into_iter().par_bridge();
        threads.install(|| {
            jobs.try_for_each(|job| {
                self.command_attempt(command, job, &budget)
                    .map(|()| advance())
            })
        })?;
        if let Some(stop) = budget.stop() {
            tracing::error!("{} stopped early: {stop}", self.options.name);
        }
        Ok(())
    }

    fn command_attempt(
        &self,
        command: &AgentCommand,
        job: Job,
        budget: &Budget,
    ) -> Result<(), Error> {
        let Some(mut admission) = budget.admit() else {
            return Ok(());
        };
        if self.session.is_interrupted() {
            return Ok(());
        }
        let workspace = self.workspace(job)?;
        let work = command.run(&self.sandbox, self.options, job.handout, &workspace)?;
        admission.pay(work.cost);
        job.folder.save(job.handout, &workspace, work)
    }
}

/// In the order of an eval set, so that `--limit` takes the same tasks here and there.
fn choose_tasks(set: &TaskSet, options: &SolveOptions) -> Vec<Handout> {
    let mut tasks: Vec<_> = set.tasks.iter().collect();
    tasks.sort_by_key(|task| task.id());
    tasks.retain(|task| options.shard.is_none_or(|shard| shard.holds(task.id())));
    tasks.truncate(options.limit.unwrap_or(usize::MAX));
    let mut handouts = Vec::new();
    for task in tasks {
        match Handout::new(set, task) {
            Ok(handout) => handouts.push(handout),
            Err(problem) => warn!("task {} is left out: {problem}", task.id()),
        }
    }
    handouts
}

/// How the attempt ends if its last program ended so, and why.
fn ending_of(exit: Exit, quota: Quota) -> (Ending, String) {
    match exit {
        Exit::Code(0) => (Ending::Finished, String::new()),
        Exit::Code(code) => (Ending::Crashed, format!("its exit code was {code}")),
        Exit::OutOfTime => (
            Ending::OutOfTime,
            format!("the limit is {} s", quota.time.as_secs()),
        ),
        Exit::OutOfMemory => (
            Ending::OutOfMemory,
            format!("the limit is {} MB", quota.memory >> 20),
        ),
        Exit::OutOfDisk => (
            Ending::OutOfDisk,
            format!("the limit is {} MB", quota.disk >> 20),
        ),
        _ => (
            Ending::Unfinished,
            "its sandbox was stopped from outside".into(),
        ),
    }
}
