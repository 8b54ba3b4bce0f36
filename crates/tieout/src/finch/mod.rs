//! `tieout finch`: the stages of the Finch benchmark, with the flags of the scripts that they replace.

mod agreement;
mod audit;
mod build;
mod export;
mod judge;
mod keys;
mod options;
mod run;
mod solve;
mod table;

use std::path::{Path, PathBuf};

pub use self::options::start_workers_with;
pub(crate) use self::options::usual_inspector;
use self::options::{PromptOptions, WorkerOptions};
pub(crate) use self::table::print_results;
use tieout_finch::Checking;

use crate::Ending;
use crate::calls::Selection;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Run an agent on each task in a sandbox, and save its outputs
    #[command(after_help = "Examples:\n  \
        tieout finch solve --dataset-dir Finch --output-dir outputs --command ./agent.py\n  \
        tieout finch solve --dataset-dir Finch --output-dir outputs --model openai/gpt-5.4-mini")]
    Solve(Box<solve::Args>),
    /// Copy the tasks' files and the models' outputs into an eval set
    #[command(
        after_help = "Example:\n  tieout finch organize --dataset-dir Finch --output-dir outputs --target-dir eval_set"
    )]
    Organize(build::Organize),
    /// Open every file of an eval set, extract documents' text and pages, and log the special cases
    #[command(after_help = "Example:\n  tieout finch preprocess --root-dir eval_set")]
    Preprocess(build::Preprocess),
    /// Grade an eval set's files, and write the judge's prompts
    #[command(after_help = "Example:\n  tieout finch prompts eval_set --max-images 20")]
    Prompts(build::Prompts),
    /// Organize, preprocess and write the prompts
    #[command(
        after_help = "Example:\n  tieout finch build --dataset-dir Finch --output-dir outputs --target-dir eval_set"
    )]
    Build {
        #[command(flatten)]
        pipeline: build::Pipeline,
        /// Do one of N parts, split by id; count from 0 or from 1
        #[arg(long, value_name = "I/N")]
        shard: Option<tieout_run::Shard>,
    },
    /// Give each task a verdict, and write results.xlsx and summary.json
    #[command(after_help = "Examples:\n  tieout finch judge eval_set\n  \
        tieout finch judge eval_set --judge cascade --model openai/gpt-5.4-mini --votes 3")]
    Judge {
        /// An eval set, one model's folder in it, or a content_parts.jsonl
        input: PathBuf,
        /// Only these models' outputs, with commas or spaces between them [default: all]
        #[arg(long, value_name = "NAMES", num_args = 1..)]
        models: Vec<String>,
        /// The most pictures that a judge is sent at once [default: 6 for checks; for a verdict, all that were built]
        #[arg(long, value_name = "N")]
        max_images: Option<usize>,
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        judge: Box<judge::Args>,
    },
    /// Build and judge; with --solve-with, run the agent first
    #[command(
        after_help = "Example:\n  tieout finch run --dataset-dir Finch --output-dir outputs --judge rules"
    )]
    Run(Box<run::Args>),
    /// Derive each task's answer key by rules or have a model write it, and write it out for a person to correct
    #[command(after_help = "Example:\n  tieout finch keys --dataset-dir Finch")]
    Keys(Box<keys::Args>),
    /// List the tasks of a dataset whose scores could not be trusted, and why
    #[command(after_help = "Example:\n  tieout finch audit --dataset-dir Finch")]
    Audit(audit::Args),
    /// Compare the verdicts with people's labels
    #[command(after_help = "Example:\n  tieout finch agreement eval_set --labels labels.csv")]
    Agreement(agreement::Args),
    /// Write a task set for another harness
    #[command(
        subcommand,
        after_help = "Example:\n  tieout finch export harbor --dataset-dir Finch --out harbor_tasks"
    )]
    Export(export::Format),
    /// Grade one answer to an exported task, as its verifier does
    #[command(
        after_help = "Example:\n  tieout finch verify --dataset-dir task --output output --reward reward.json"
    )]
    Verify(export::Verify),
    /// Does the file work of `build`, which starts it
    #[command(hide = true)]
    Worker,
    /// Does the file work of `audit`, which starts it
    #[command(hide = true)]
    AuditWorker,
    /// Does the file work of a judge, which starts it
    #[command(hide = true)]
    InspectWorker,
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<Ending> {
        match self {
            Self::Organize(args) => args.run(),
            Self::Preprocess(args) => args.run(),
            Self::Prompts(args) => args.run(),
            Self::Build { pipeline, shard } => {
                let (built, ending) = pipeline.run(shard)?;
                Ok(table::print_built(&built)?.or(ending))
            }
            Self::Judge {
                input,
                models,
                max_images,
                selection,
                judge,
            } => {
                let build = WorkerOptions::default()
                    .build(PromptOptions::default().settings(Path::new(""))?)?;
                let mut checking = Checking::new(usual_inspector()?);
                checking.max_images = max_images;
                judge
                    .prepare()?
                    .run(&input, &models, selection, &build, checking)
            }
            Self::Solve(args) => args.run(),
            Self::Run(args) => args.run(),
            Self::Export(format) => format.run(),
            Self::Verify(args) => args.run(),
            Self::Keys(args) => args.run(),
            Self::Audit(args) => args.run(),
            Self::AuditWorker => Ok(tieout_finch::Audit::serve_jobs().map(|()| Ending::Done)?),
            Self::InspectWorker => {
                Ok(tieout_finch::Inspector::serve_jobs().map(|()| Ending::Done)?)
            }
            Self::Agreement(args) => args.run(),
            Self::Worker => Ok(tieout_finch::serve_jobs().map(|()| Ending::Done)?),
        }
    }
}
