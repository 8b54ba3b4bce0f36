//! `tieout gym score`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use tieout_gym::{Dataset, Rules, Run, Selection, Summary};
use tieout_run::{Catalog, Environment, Error, Journal, ModelOptions};

use super::print;
use super::rules::RuleArgs;
use crate::Ending;

/// The rest are in the file.
const FLIPS_SHOWN: usize = 20;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("replies").required(true)))]
pub(crate) struct Args {
    /// Parquet files, folders or quoted patterns; with --run, only if the references have changed
    #[arg(required_unless_present = "run")]
    data: Vec<PathBuf>,
    /// JSON lines with `index` and `response`; each file's stem names its model
    #[arg(long, num_args = 1.., value_name = "FILE", group = "replies")]
    predictions: Vec<PathBuf>,
    /// A run to score again; the rules that are not given stay as they were
    #[arg(long, value_name = "DIR", group = "replies")]
    run: Option<PathBuf>,
    /// Where the run is kept [default: openrouter_rollouts, or the folder of --run]
    #[arg(long, value_name = "DIR")]
    output_dir: Option<PathBuf>,
    /// Score only the first N rows
    #[arg(long, value_name = "N", conflicts_with = "run")]
    limit: Option<usize>,
    #[command(flatten)]
    rules: RuleArgs,
}

impl Args {
    pub(super) fn run(self) -> Result<Ending> {
        let summary = match &self.run {
            Some(folder) => self.score_again(folder)?,
            None => self.score_predictions()?,
        };
        Ok(print::ending(&summary))
    }

    fn score_predictions(&self) -> Result<Summary> {
        let stems: Vec<_> = self
            .predictions
            .iter()
            .map(|path| path.file_stem().unwrap_or_default().to_string_lossy())
            .collect();
        self.rules.check_names(stems.iter().map(AsRef::as_ref))?;
        let folder = self
            .output_dir
            .clone()
            .unwrap_or_else(|| "openrouter_rollouts".into());
        let selection = Selection {
            limit: self.limit,
            shard: None,
        };
        let mut run = Run::new(
            &folder,
            &Dataset::find(&self.data)?,
            selection,
            self.rules.over(Rules::default()),
        )?;
        self.rules.add_targets(&mut run)?;
        let catalog = Catalog::load(None, Environment::default())?;
        let journal = Journal::lock(&run.journal_path())?;
        run.enter_predictions(&self.predictions, &journal, |name| {
            let configured = catalog.options(name, &ModelOptions::default()).coordinates;
            let configured = configured
                .map(|space| space.parse())
                .transpose()
                .map_err(Error::Settings)?;
            Ok(self.rules.space_of(name).or(configured).unwrap_or_default())
        })?;
        let summary = run.conclude(&journal)?;
        print::summary(&run, &summary)?;
        Ok(summary)
    }

    fn score_again(&self, folder: &Path) -> Result<Summary> {
        let old = Run::load(folder)?;
        self.rules
            .check_names(old.manifest.models.iter().map(|model| model.name.as_str()))?;
        let (target, rules) = (
            self.output_dir.as_deref().unwrap_or(folder),
            self.rules.over(old.manifest.rules),
        );
        let mut run = if self.data.is_empty() {
            Run {
                folder: target.to_owned(),
                manifest: old.manifest.clone(),
                steps: old.steps.clone(),
            }
        } else {
            Run::new(
                target,
                &Dataset::find(&self.data)?,
                old.manifest.selection,
                rules,
            )?
        };
        (run.manifest.rules, run.manifest.models) = (rules, old.manifest.models.clone());
        for model in &mut run.manifest.models {
            model.coordinates = self
                .rules
                .space_of(&model.name)
                .unwrap_or(model.coordinates);
        }
        run.use_targets_of(&old);
        self.rules.add_targets(&mut run)?;
        let (summary, flips) = run.rescore(&old)?;
        print::summary(&run, &summary)?;
        let mut out = io::stdout().lock();
        writeln!(
            out,
            "\n{} flipped, listed in {}",
            flips.len(),
            target.join("flips.jsonl").display()
        )?;
        for flip in flips.iter().take(FLIPS_SHOWN) {
            writeln!(
                out,
                "  {} row {} rollout {}: {}, now {}",
                flip.model, flip.index, flip.rollout, flip.before, flip.after
            )?;
        }
        Ok(summary)
    }
}
