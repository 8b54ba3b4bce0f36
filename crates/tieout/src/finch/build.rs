//! The stages that work on files: `organize`, `preprocess`, `prompts`, and `build` for all three.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use tieout_finch::{Build, Built, Checking, Stages, organize_with_keys};
use tieout_run::Shard;

use super::keys::KeyOptions;
use super::options::{PromptOptions, WorkerOptions};
use super::solve::Places;
use super::table::print_built;
use crate::{Ending, calls};

#[derive(clap::Args)]
pub(crate) struct Organize {
    /// The folder with the task set (a .jsonl file) and its files
    #[arg(long, value_name = "DIR")]
    dataset_dir: PathBuf,
    /// The folder with a subfolder of outputs for each model
    #[arg(long, value_name = "DIR")]
    output_dir: PathBuf,
    /// Where the eval set goes
    #[arg(long, value_name = "DIR", default_value = "eval_set")]
    target_dir: PathBuf,
    #[command(flatten)]
    models: Models,
    /// A TOML file of limits, captions and extension sets
    #[arg(long, value_name = "FILE")]
    prompt_settings: Option<PathBuf>,
    #[command(flatten)]
    keys: KeyOptions,
}

#[derive(clap::Args)]
struct Models {
    /// Only these models' outputs, with commas or spaces between them [default: all]
    #[arg(long, value_name = "NAMES", num_args = 1..)]
    models: Vec<String>,
}

#[derive(clap::Args)]
pub(crate) struct Preprocess {
    /// The eval set
    #[arg(long, value_name = "DIR")]
    root_dir: PathBuf,
    #[command(flatten)]
    models: Models,
    /// Also extract the source's documents and images; the judge gets them either way
    #[arg(long)]
    enable_source_non_excel_preprocess: bool,
    #[command(flatten)]
    prompts: PromptOptions,
    #[command(flatten)]
    workers: WorkerOptions,
}

#[derive(clap::Args)]
pub(crate) struct Prompts {
    /// The eval set
    root_dir: PathBuf,
    #[command(flatten)]
    models: Models,
    #[command(flatten)]
    prompts: PromptOptions,
    #[command(flatten)]
    workers: WorkerOptions,
}

#[derive(clap::Args)]
pub(crate) struct Pipeline {
    /// The folder with the task set (a .jsonl file) and its files
    #[arg(long, value_name = "DIR", default_value = "Finch")]
    dataset_dir: PathBuf,
    /// The folder with a subfolder of outputs for each model
    #[arg(long, value_name = "DIR")]
    output_dir: PathBuf,
    /// Where the eval set goes
    #[arg(long, value_name = "DIR", default_value = "eval_set")]
    target_dir: PathBuf,
    /// The eval set for the stages after organizing [default: --target-dir]
    #[arg(long, value_name = "DIR")]
    root_dir: Option<PathBuf>,
    #[command(flatten)]
    models: Models,
    /// The folder that relative paths start from
    #[arg(long, value_name = "DIR")]
    project_root: Option<PathBuf>,
    /// If organizing fails, go on with what the eval set holds, and exit with 3
    #[arg(long)]
    continue_on_error: bool,
    #[command(flatten)]
    keys: KeyOptions,
    /// Write no prompt or picture; a judge and the report make those that they need
    #[arg(long)]
    no_prompts: bool,
    /// Also extract the source's documents and images; the judge gets them either way
    #[arg(long)]
    enable_source_non_excel_preprocess: bool,
    #[command(flatten)]
    prompts: PromptOptions,
    #[command(flatten)]
    workers: WorkerOptions,
}

impl Organize {
    pub(super) fn run(self) -> Result<Ending> {
        let settings =
            tieout_finch::Settings::load(self.prompt_settings.as_deref(), None, None, None)?;
        let models = organize_with_keys(
            &self.dataset_dir,
            &self.output_dir,
            &self.target_dir,
            &self.models.models,
            None,
            &settings,
            &self.keys.source(Path::new("")),
        )?;
        models.iter().try_for_each(|model| {
            writeln!(io::stdout(), "{}", self.target_dir.join(model).display())
        })?;
        Ok(Ending::Done)
    }
}

impl Preprocess {
    pub(super) fn run(self) -> Result<Ending> {
        let stages = Stages {
            preprocess: true,
            source_documents: self.enable_source_non_excel_preprocess,
            prompts: false,
        };
        let build = self.workers.build(self.prompts.settings(Path::new(""))?)?;
        Ok(print_built(&run_stages(
            &build,
            &self.root_dir,
            &self.models.models,
            stages,
        )?)?)
    }
}

impl Prompts {
    pub(super) fn run(self) -> Result<Ending> {
        let build = self.workers.build(self.prompts.settings(Path::new(""))?)?;
        let stages = Stages {
            prompts: true,
            ..Stages::default()
        };
        Ok(print_built(&run_stages(
            &build,
            &self.root_dir,
            &self.models.models,
            stages,
        )?)?)
    }
}

impl Pipeline {
    fn base(&self) -> &Path {
        self.project_root.as_deref().unwrap_or(Path::new(""))
    }

    /// The eval set that the prompts are written to.
    pub(super) fn root(&self) -> PathBuf {
        self.base()
            .join(self.root_dir.as_ref().unwrap_or(&self.target_dir))
    }

    /// Where an agent's run reads and writes, and what it must not see.
    pub(super) fn places(&self) -> Places {
        let keys = self.keys.keys.as_ref().map(|keys| self.base().join(keys));
        let mut hidden = vec![self.base().join(&self.target_dir), self.root()];
        hidden.extend(keys);
        Places {
            dataset: self.base().join(&self.dataset_dir),
            outputs: self.base().join(&self.output_dir),
            hidden,
        }
    }

    /// Adds to the models that `--models` names, if it names any.
    pub(super) fn include(&mut self, models: impl Iterator<Item = String>) {
        if !self.models.models.is_empty() {
            self.models.models.extend(models);
        }
    }

    /// The models that were built, and whether every stage ended.
    pub(super) fn run(&self, shard: Option<Shard>) -> Result<(Vec<Built>, Ending)> {
        let settings = self.prompts.settings(self.base())?;
        let [dataset, outputs, target] =
            [&self.dataset_dir, &self.output_dir, &self.target_dir].map(|p| self.base().join(p));
        let organized = organize_with_keys(
            &dataset,
            &outputs,
            &target,
            &self.models.models,
            shard,
            &settings,
            &self.keys.source(self.base()),
        );
        // An earlier run's models may still be in the target, but this run is about those that have outputs now.
        let (models, ending) = match organized {
            Ok(models) if self.root_dir.is_none() => (models, Ending::Done),
            Ok(_) => (self.models.models.clone(), Ending::Done),
            Err(error) if self.continue_on_error => {
                tracing::error!("{error}");
                (self.models.models.clone(), Ending::Incomplete)
            }
            Err(error) => return Err(error.into()),
        };
        let stages = Stages {
            preprocess: !self.no_prompts,
            source_documents: self.enable_source_non_excel_preprocess,
            prompts: true,
        };
        let build = if self.no_prompts {
            self.build()?.without_prompts()
        } else {
            self.build()?
        };
        Ok((run_stages(&build, &self.root(), &models, stages)?, ending))
    }

    pub(super) fn build(&self) -> Result<Build> {
        self.workers.build(self.prompts.settings(self.base())?)
    }

    pub(super) fn checking(&self) -> Result<Checking> {
        let mut checking = Checking::new(
            self.workers
                .inspector(self.prompts.settings(self.base())?)?,
        );
        checking.max_images = self.prompts.max_images;
        Ok(checking)
    }
}

fn run_stages(build: &Build, root: &Path, models: &[String], stages: Stages) -> Result<Vec<Built>> {
    let bar = calls::bar(0);
    let built = build.run(root, models, stages, &|jobs| {
        bar.set_length(jobs as u64);
        bar.inc(1);
    });
    bar.finish_and_clear();
    Ok(built?)
}
