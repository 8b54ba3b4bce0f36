//! `tieout finch solve`.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::value_parser;
use tieout_finch::{Agent, Attempt, SolveOptions, Solved, Solving, plain_name};
use tieout_run::Environment;
use tieout_run::sandbox::{Isolation, Quota};
use tracing::warn;

use super::options::usual_inspector;
use super::table::print_table;
use crate::Ending;
use crate::calls::{CallArgs, Selection};

/// As in Finch's paper.
const SINGLE_CALL_TEMPERATURE: f64 = 0.7;
const SINGLE_CALL_SECONDS: u32 = 600;
const SECONDS: u32 = 1800;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("who").required(true).args(["command", "model"]))]
pub(crate) struct Args {
    /// The folder with the task set and its files
    #[arg(long, value_name = "DIR")]
    dataset_dir: PathBuf,
    /// The folder with a subfolder of outputs for each agent
    #[arg(long, value_name = "DIR")]
    output_dir: PathBuf,
    /// A shell command that reads TASK.md or its standard input, and saves its answer in output/
    #[arg(long, value_name = "CMD", conflicts_with_all = ["single_call", "batch"])]
    command: Option<String>,
    /// A model for the built-in agent
    #[arg(long, value_name = "MODEL")]
    model: Option<String>,
    /// A variable for the command, from the environment or .env unless a value is given
    #[arg(long, value_name = "NAME[=VALUE]", conflicts_with = "model")]
    env: Vec<String>,
    /// The most pictures that a model is shown on one task [default: 20]
    #[arg(long, value_name = "N")]
    max_images: Option<usize>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    agent: AgentOptions,
    #[command(flatten)]
    calls: CallArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Running the agent")]
pub(super) struct AgentOptions {
    /// The agent's name, and that of its folder of outputs [default: the model's, or agent]
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    /// How often each task is attempted; the second attempts go to NAME@2, and so on
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(1..=1000))]
    attempts: u32,
    /// Show the model the files and run the one program that it writes, as Finch's paper does
    #[arg(long)]
    single_call: bool,
    /// The most characters of the files in a single call
    #[arg(long, value_name = "N", default_value_t = 400_000)]
    max_prompt_chars: usize,
    /// The most tool calls on one task
    #[arg(long, value_name = "N", default_value_t = 50, value_parser = value_parser!(u16).range(1..))]
    step_limit: u16,
    /// The most time for a command, or for all of a model's code, on one task [default: 1800; 600 for a single call]
    #[arg(long, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    time_limit: Option<u32>,
    /// The most time for the code of one tool call
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = value_parser!(u32).range(1..))]
    step_time_limit: u32,
    /// The most memory for the agent's programs on one task
    #[arg(long, value_name = "MB", default_value_t = 4096, value_parser = value_parser!(u32).range(16..))]
    memory_limit: u32,
    /// The most that the agent's folder may hold
    #[arg(long, value_name = "MB", default_value_t = 2048, value_parser = value_parser!(u32).range(1..))]
    disk_limit: u32,
    /// A folder or file that the agent may read, at its own path
    #[arg(long, value_name = "PATH")]
    mount: Vec<PathBuf>,
    /// The Python that the agent gets [default: python3]
    #[arg(long, value_name = "FILE")]
    python: Option<PathBuf>,
    /// Use Docker or Podman with this image, in place of bubblewrap
    #[arg(long, value_name = "IMAGE")]
    image: Option<String>,
    /// Run the agent as you, where it can read the answers and your files
    #[arg(long, conflicts_with = "image")]
    no_sandbox: bool,
    /// Attempt again the tasks on which the agent crashed, as after a wrong key
    #[arg(long)]
    retry_crashed: bool,
}

pub(super) enum AgentChoice<'a> {
    /// With the variables that it is to get.
    Command(&'a str, &'a [String]),
    Model(&'a str),
}

pub(super) struct Places {
    pub(super) dataset: PathBuf,
    pub(super) outputs: PathBuf,
    /// Other folders that hold answers.
    pub(super) hidden: Vec<PathBuf>,
}

pub(super) struct Done {
    pub(super) solved: Vec<Solved>,
    /// Dollars paid to a model, earlier runs included.
    pub(super) spent: f64,
}

impl Args {
    pub(super) fn run(self) -> Result<Ending> {
        let choice = match &self.command {
            Some(line) => AgentChoice::Command(line, &self.env),
            None => AgentChoice::Model(self.model.as_deref().unwrap_or_default()),
        };
        let places = Places {
            dataset: self.dataset_dir,
            outputs: self.output_dir,
            hidden: Vec::new(),
        };
        let (selection, calls) = (self.selection, &self.calls);
        let done = self
            .agent
            .solve(choice, places, selection, calls, self.max_images)?;
        let mut attempts = done.solved.iter().flat_map(|solved| &solved.attempts);
        Ok(if attempts.any(|(_, attempt)| is_unfinished(attempt)) {
            Ending::Incomplete
        } else {
            Ending::Done
        })
    }
}

impl AgentOptions {
    /// Runs the agent, and prints how its attempts ended.
    pub(super) fn solve(
        &self,
        choice: AgentChoice,
        places: Places,
        selection: Selection,
        call_args: &CallArgs,
        max_images: Option<usize>,
    ) -> Result<Done> {
        let mut options = self.options(&choice, places, call_args)?;
        (options.limit, options.shard) = (selection.limit, selection.shard);
        options.max_images = max_images.unwrap_or(options.max_images);
        let mut call_args = call_args.clone();
        if self.single_call {
            call_args.temperature.get_or_insert(SINGLE_CALL_TEMPERATURE);
        }
        let calls = match choice {
            AgentChoice::Command(..) => call_args.start_without_models(),
            AgentChoice::Model(name) => call_args.start(&[name.to_owned()])?,
        };
        let agent = match (choice, &calls.models[..]) {
            (AgentChoice::Command(line, _), _) if line.trim().is_empty() => {
                bail!("--command is empty")
            }
            (AgentChoice::Command(line, _), _) => Agent::Command(line),
            (_, [model]) if self.single_call => Agent::SingleCall(model),
            (_, [model]) => Agent::WithTools(model),
            _ => bail!("name one model; run the command again for each other one"),
        };
        let inspector = usual_inspector()?;
        let solving = Solving::open(&options, agent, &calls.session, &inspector)?;
        let remaining = solving.remaining()?;
        let progress = calls.progress(remaining);
        let mut solved = solving.run(&|| progress.advance())?;
        drop(progress);
        if !calls.models.is_empty() {
            calls.finish()?;
        }
        if calls.dry_run {
            solved.clear();
            let note = match agent {
                Agent::WithTools(_) => " Only the first call of each is counted above.",
                _ => "",
            };
            writeln!(io::stdout(), "{remaining} attempts would be made.{note}")?;
        } else {
            print_solved(&solved)?;
        }
        let spent = calls.session.tally().spent.unwrap_or(0.0);
        Ok(Done { solved, spent })
    }

    fn options(
        &self,
        choice: &AgentChoice,
        places: Places,
        calls: &CallArgs,
    ) -> Result<SolveOptions> {
        let (name, variables) = match choice {
            AgentChoice::Command(_, variables) => ("agent".into(), look_up(variables)?),
            AgentChoice::Model(model) => (plain_name(model), Vec::new()),
        };
        let name = self.name.clone().unwrap_or(name);
        let mut options = SolveOptions::new(places.dataset, places.outputs, name, self.quota());
        options.attempts = self.attempts;
        options.retry_crashed = self.retry_crashed;
        options.isolation = match &self.image {
            Some(image) => Isolation::Container(image.clone()),
            None if self.no_sandbox => Isolation::None,
            None => Isolation::Bubblewrap,
        };
        options.step_time = Duration::from_secs(self.step_time_limit.into());
        options.max_steps = self.step_limit.into();
        options.max_prompt_chars = self.max_prompt_chars;
        options.python.clone_from(&self.python);
        options.shared.clone_from(&self.mount);
        options.hidden = places.hidden;
        options.hidden.extend(calls.config.clone());
        options.variables = variables;
        options.concurrency = calls.concurrency.unwrap_or(options.concurrency);
        options.max_cost = calls.max_cost;
        Ok(options)
    }

    fn quota(&self) -> Quota {
        let seconds = match self.time_limit {
            Some(seconds) => seconds,
            None if self.single_call => SINGLE_CALL_SECONDS,
            None => SECONDS,
        };
        let [memory, disk] = [self.memory_limit, self.disk_limit].map(|mb| u64::from(mb) << 20);
        Quota::new(Duration::from_secs(seconds.into()), memory, disk)
    }
}

fn look_up(variables: &[String]) -> Result<Vec<(String, OsString)>> {
    let environment = Environment::load();
    let mut found = Vec::new();
    for variable in variables {
        let (name, value) = match variable.split_once('=') {
            Some(given) => given,
            None => {
                let value = environment.get(variable).with_context(|| {
                    format!("--env {variable} is not set in the environment or in .env")
                })?;
                (variable.as_str(), value)
            }
        };
        found.push((name.into(), value.into()));
    }
    Ok(found)
}

fn is_unfinished(attempt: &Attempt) -> bool {
    attempt.ending == tieout_finch::Ending::Unfinished
}

fn print_solved(all: &[Solved]) -> io::Result<()> {
    let heading = [
        "agent",
        "tasks",
        "finished",
        "failed",
        "unfinished",
        "cost",
        "time per task",
    ];
    print_table(heading, all.iter().map(row))?;
    for Solved { name, attempts, .. } in all {
        let failed = attempts.iter().find(|(_, each)| each.ending.is_failure());
        let unfinished = attempts.iter().find(|(_, each)| is_unfinished(each));
        for (example, cure) in [(failed, ""), (unfinished, "; the same command continues")] {
            if let Some((id, attempt)) = example {
                let problem = attempt.problem().unwrap_or_default();
                warn!(
                    "{name}, task {id}: {}{cure}",
                    problem.replace(char::is_control, " ")
                );
            }
        }
    }
    Ok(())
}

fn row(solved: &Solved) -> [String; 7] {
    let attempts = solved.attempts.iter().map(|(_, attempt)| attempt);
    let tasks = attempts.len();
    let failed = attempts
        .clone()
        .filter(|each| each.ending.is_failure())
        .count();
    let unfinished = attempts.clone().filter(|each| is_unfinished(each)).count();
    let cost = attempts
        .clone()
        .filter_map(|each| each.cost)
        .reduce(|sum, cost| sum + cost);
    let times: Vec<f64> = attempts
        .filter(|each| !is_unfinished(each))
        .filter_map(|each| each.seconds)
        .collect();
    let time = match times.len() {
        0 => "-".into(),
        count => format!("{:.1} s", times.iter().sum::<f64>() / count as f64),
    };
    [
        solved.name.clone(),
        tasks.to_string(),
        (tasks - failed - unfinished).to_string(),
        failed.to_string(),
        unfinished.to_string(),
        cost.map_or("-".into(), |cost| format!("${cost:.2}")),
        time,
    ]
}
