//! The flags that shape prompts, and those that bound the workers.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use anyhow::Result;
use tieout_finch::{Build, Inspector, Settings};
use tieout_run::workers::{Bounds, Launcher};

const WORKER_MEGABYTES: u32 = 1800;
const TASK_SECONDS: u32 = 300;

static OWN_COMMAND: OnceLock<Launcher> = OnceLock::new();

/// Says how to start this command again as a worker, where the running program is not `tieout` but Python.
pub fn start_workers_with(command: Launcher) {
    OWN_COMMAND.get_or_init(|| command);
}

/// The file of this program, unless it runs inside Python.
pub(super) fn own_program() -> Option<PathBuf> {
    match OWN_COMMAND.get() {
        Some(_) => None,
        None => std::env::current_exe().ok(),
    }
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Prompts")]
pub(super) struct PromptOptions {
    /// A template that replaces the built-in rubric
    #[arg(long, value_name = "FILE")]
    rubric: Option<PathBuf>,
    /// The most characters in one prompt [default: 200000]
    #[arg(long, value_name = "N")]
    max_text_chars: Option<usize>,
    /// The most pictures in one prompt [default: 40]
    #[arg(long, value_name = "N")]
    pub(super) max_images: Option<usize>,
    /// A TOML file of limits, captions and extension sets
    #[arg(long, value_name = "FILE")]
    prompt_settings: Option<PathBuf>,
}

impl PromptOptions {
    /// Relative paths start from `base`.
    pub(super) fn settings(&self, base: &Path) -> Result<Settings> {
        let [file, rubric] = [&self.prompt_settings, &self.rubric]
            .map(|path| path.as_ref().map(|path| base.join(path)));
        Ok(Settings::load(
            file.as_deref(),
            rubric.as_deref(),
            self.max_text_chars,
            self.max_images,
        )?)
    }
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Workers")]
pub(super) struct WorkerOptions {
    /// How many tasks to work on at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// The most memory for one task [default: 1800]
    #[arg(long, value_name = "MB", value_parser = clap::value_parser!(u32).range(64..))]
    worker_memory: Option<u32>,
    /// The most time for one task, after which it is unscored [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    task_timeout: Option<u32>,
}

impl WorkerOptions {
    pub(super) fn build(&self, settings: Settings) -> Result<Build> {
        let (launcher, bounds) = self.resolve("worker")?;
        Ok(Build::new(settings, launcher, bounds))
    }

    pub(super) fn inspector(&self, settings: Settings) -> Result<Inspector> {
        let (launcher, bounds) = self.resolve("inspect-worker")?;
        Ok(Inspector::new(settings, launcher, bounds))
    }

    /// For workers that run this hidden subcommand of `finch`.
    pub(super) fn resolve(&self, subcommand: &str) -> Result<(Launcher, Bounds)> {
        let bounds = Bounds {
            workers: self
                .jobs
                .or(std::thread::available_parallelism().ok())
                .map_or(1, NonZeroUsize::get)
                .min(1024),
            time: Duration::from_secs(self.task_timeout.unwrap_or(TASK_SECONDS).into()),
            memory: (self.worker_memory.unwrap_or(WORKER_MEGABYTES) as usize)
                .saturating_mul(1 << 20),
        };
        let mut launcher = match OWN_COMMAND.get() {
            Some(command) => command.clone(),
            None => Launcher {
                program: std::env::current_exe()?,
                args: Vec::new(),
            },
        };
        launcher.args.extend(["finch".into(), subcommand.into()]);
        Ok((launcher, bounds))
    }
}

/// For a command that has no flags for workers.
pub(crate) fn usual_inspector() -> Result<Inspector> {
    WorkerOptions::default().inspector(PromptOptions::default().settings(Path::new(""))?)
}
