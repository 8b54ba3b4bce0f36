//! `tieout gym eval`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use tieout_gym::{Dataset, Rules, Run, Space};
use tieout_run::{Model, ModelOptions};

use super::print;
use super::rules::RuleArgs;
use crate::Ending;
use crate::calls::{CallArgs, Selection};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Parquet files, folders or quoted patterns
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// Separated by commas or spaces [default: those of tieout.toml]
    #[arg(long, alias = "model", num_args = 1.., value_name = "MODEL")]
    models: Vec<String>,
    /// Replies to ask for, for each row
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1024))]
    rollouts: u32,
    /// Where the run is kept [default: openrouter_rollouts, and under it a folder for a shard]
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// Send only a row's latest N screenshots
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_screenshots: Option<u32>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    rules: RuleArgs,
    #[command(flatten)]
    calls: CallArgs,
}

impl Args {
    pub(super) fn run(self) -> Result<Ending> {
        let dataset = Dataset::find(&self.data)?;
        let own = ModelOptions {
            max_screenshots: self.max_screenshots.map(|most| most as usize),
            ..Default::default()
        };
        let calls = self.calls.start_with(&self.models, own)?;
        if calls.models.is_empty() {
            return Err(super::wrong_usage(
                "name at least one model, with --models or in tieout.toml",
            ));
        }
        self.rules
            .check_names(calls.models.iter().map(Model::name))?;
        let models = calls
            .models
            .iter()
            .map(|model| Ok((model, self.space_of(model)?)))
            .collect::<Result<Vec<_>>>()?;
        let selection = tieout_gym::Selection {
            limit: self.selection.limit,
            shard: self.selection.shard,
        };
        let mut run = Run::new(
            &self.folder(),
            &dataset,
            selection,
            self.rules.over(Rules::default()),
        )?;
        self.rules.add_targets(&mut run)?;
        let journal = calls.session.open(&run.journal_path(), &calls.models)?;
        if !calls.dry_run {
            run.enter_models(&models, self.rollouts)?;
        }
        let progress =
            calls.progress(run.usable_steps().count() * self.rollouts as usize * models.len());
        let asked = calls.session.in_rounds(&[&journal], &calls.models, || {
            progress.restart();
            run.ask(
                &dataset,
                (&calls.session, &journal),
                &calls.models,
                self.rollouts,
                || progress.advance(),
            )
        });
        drop(progress);
        asked?;
        calls.finish()?;
        if calls.dry_run {
            return Ok(Ending::Done);
        }
        let summary = run.conclude(&journal)?;
        print::summary(&run, &summary)?;
        // Models that only an earlier command named are not this command's to finish.
        let open = calls
            .models
            .iter()
            .filter_map(|model| summary.models.get(model.name()))
            .any(|model| model.unscored > 0);
        Ok(if open {
            Ending::Incomplete
        } else {
            Ending::Done
        })
    }

    fn space_of(&self, model: &Model) -> Result<Space> {
        let configured = model
            .options()
            .coordinates
            .as_deref()
            .map(str::parse)
            .transpose();
        let configured =
            configured.map_err(|problem| anyhow!("the settings of {}: {problem}", model.name()))?;
        Ok(self
            .rules
            .space_of(model.name())
            .or(configured)
            .unwrap_or_default())
    }

    /// The shards of a job array share a command line, and must not share a journal.
    fn folder(&self) -> PathBuf {
        let usual = PathBuf::from("openrouter_rollouts");
        let for_shard = self
            .selection
            .shard
            .map(|shard| usual.join(format!("shard-{shard}").replace('/', "-of-")));
        self.output_dir.clone().or(for_shard).unwrap_or(usual)
    }
}
