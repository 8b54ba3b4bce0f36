//! The flags that say how replies are scored.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use tieout_gym::{Parsing, Rules, Run, Space};

#[derive(clap::Args)]
#[command(next_help_heading = "Scoring")]
pub(super) struct RuleArgs {
    /// How far a point may lie from its target, in grid units [default: 30]
    #[arg(long, value_name = "UNITS", value_parser = tolerance)]
    tolerance: Option<f64>,
    /// Whether malformed calls are repaired [default: lenient]
    #[arg(long, value_parser = PossibleValuesParser::new(["lenient", "strict"]).map(parsing))]
    parsing: Option<Parsing>,
    /// grid, pixels, fractions, resized, resized-32 or a size such as 1456x812; for all models or for one [default: grid]
    #[arg(long, value_name = "[MODEL=]SPACE", value_delimiter = ',', value_parser = space)]
    coordinates: Vec<(Option<String>, Space)>,
    /// Also score each click by the control that it hits, with a file from `gym targets`
    #[arg(long, value_name = "FILE")]
    targets: Option<PathBuf>,
}

impl RuleArgs {
    pub(super) fn over(&self, rules: Rules) -> Rules {
        Rules {
            tolerance: self.tolerance.unwrap_or(rules.tolerance),
            parsing: self.parsing.unwrap_or(rules.parsing),
        }
    }

    pub(super) fn add_targets(&self, run: &mut Run) -> Result<()> {
        if let Some(path) = &self.targets {
            run.use_targets(path)?;
        }
        Ok(())
    }

    pub(super) fn space_of(&self, model: &str) -> Option<Space> {
        let given = |name: Option<&str>| {
            self.coordinates
                .iter()
                .rfind(|(named, _)| named.as_deref() == name)
        };
        given(Some(model)).or(given(None)).map(|(_, space)| *space)
    }

    /// A misspelt name would otherwise leave its model on the grid without a word.
    pub(super) fn check_names<'a>(
        &self,
        models: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<()> {
        let mut named = self
            .coordinates
            .iter()
            .filter_map(|(name, _)| name.as_deref());
        match named.find(|name| !models.clone().any(|model| model == *name)) {
            Some(name) => Err(super::wrong_usage(format!(
                "--coordinates names {name}, which is no model of this run"
            ))),
            None => Ok(()),
        }
    }
}

fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|units: &f64| units.is_finite() && *units >= 0.0)
        .ok_or("write a number from 0 up")
}

fn parsing(name: String) -> Parsing {
    if name == "strict" {
        Parsing::Strict
    } else {
        Parsing::Lenient
    }
}

fn space(text: &str) -> Result<(Option<String>, Space), String> {
    let (model, space) = text
        .rsplit_once('=')
        .map_or((None, text), |(model, space)| (Some(model.into()), space));
    Ok((model, space.parse()?))
}
