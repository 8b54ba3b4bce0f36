//! `tieout finch export`, and `tieout finch verify`, which the exported tasks run.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use tieout_finch::{HarborExport, KeySource, Reward};
use tieout_run::files::replace_json;
use tracing::warn;

use super::options::{PromptOptions, WorkerOptions, own_program};
use crate::Ending;

#[derive(clap::Subcommand)]
pub(crate) enum Format {
    /// Tasks for Harbor, with a separate verifier and an oracle's solution
    #[command(
        after_help = "Example:\n  tieout finch export harbor --dataset-dir Finch --out harbor_tasks"
    )]
    Harbor(Harbor),
}

#[derive(clap::Args)]
pub(crate) struct Harbor {
    /// The folder with the task set and its files
    #[arg(long, value_name = "DIR")]
    dataset_dir: PathBuf,
    /// Where the tasks go, each in a folder of its own
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The folder of answer keys; a task with none gets one by rules [default: the dataset's keys]
    #[arg(long, value_name = "DIR")]
    keys: Option<PathBuf>,
    /// A Linux build or wheel of tieout for the verifier [default: this program]
    #[arg(long, value_name = "FILE")]
    tieout: Option<PathBuf>,
    /// The image that the containers start from; it needs Python and pip [default: python:3.13-slim]
    #[arg(long, value_name = "IMAGE")]
    image: Option<String>,
    /// The most time for an agent on one task [default: 1800]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    time_limit: Option<u32>,
    #[command(flatten)]
    workers: WorkerOptions,
}

#[derive(clap::Args)]
pub(crate) struct Verify {
    /// A task set of one task, with its key
    #[arg(long, value_name = "DIR")]
    dataset_dir: PathBuf,
    /// The folder with the answer's files
    #[arg(long, value_name = "DIR")]
    output: PathBuf,
    /// Where the reward goes. It is not written if the fault is the grader's or the task's
    #[arg(long, value_name = "FILE")]
    reward: PathBuf,
    #[command(flatten)]
    workers: WorkerOptions,
}

impl Format {
    pub(super) fn run(self) -> Result<Ending> {
        let Self::Harbor(args) = self;
        let program = match (args.tieout, own_program()) {
            (Some(path), _) if !path.is_file() => bail!("--tieout {} is no file", path.display()),
            (Some(path), _) => path,
            (None, Some(path)) if cfg!(target_os = "linux") => path,
            _ => bail!(
                "the verifier needs tieout for Linux as one file; give --tieout its wheel, which `pip wheel .` builds there"
            ),
        };
        let mut export = HarborExport::new(args.dataset_dir, args.out, program);
        export.keys = args.keys.map_or(KeySource::Dataset, KeySource::Folder);
        export.image = args.image.unwrap_or(export.image);
        export.agent_seconds = args.time_limit.unwrap_or(export.agent_seconds);
        let (launcher, bounds) = args.workers.resolve("audit-worker")?;
        let bar = crate::calls::bar(0);
        let exported = export.run(launcher, bounds, &|tasks| {
            bar.set_length(tasks as u64);
            bar.inc(1);
        })?;
        bar.finish_and_clear();
        for task in &exported.left_out {
            warn!(
                "task {} is left out: {}",
                task.task_id,
                task.problems.join("; ")
            );
        }
        let (tasks, left_out, out) = (
            exported.tasks,
            exported.left_out.len(),
            export.out.display(),
        );
        writeln!(
            io::stdout(),
            "{tasks} tasks written to {out}; {left_out} left out."
        )?;
        Ok(Ending::Done)
    }
}

impl Verify {
    pub(super) fn run(self) -> Result<Ending> {
        // An earlier reward must not stand for this answer.
        let _ = std::fs::remove_file(&self.reward);
        let settings = PromptOptions::default().settings(Path::new(""))?;
        let build = self.workers.build(settings.clone())?.without_prompts();
        let reward = Reward::of(&self.dataset_dir, &self.output, &settings, &build)?;
        replace_json(&self.reward, &reward)?;
        writeln!(io::stdout(), "{}", reward.reason)?;
        Ok(Ending::Done)
    }
}
