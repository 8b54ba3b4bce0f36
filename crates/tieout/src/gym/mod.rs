//! `tieout gym`: next actions on screenshots.

mod audit;
mod eval;
mod pack;
pub(crate) mod print;
mod record;
mod rules;
mod score;
mod targets;

use crate::Ending;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Ask models for each row's next action, and score their replies
    #[command(after_help = "Examples:\n  \
        tieout gym eval 'data/test-*.parquet' --models z-ai/glm-5v-turbo\n  \
        tieout gym eval data --models my-model --base-url http://localhost:8000/v1 --limit 20")]
    Eval(Box<eval::Args>),
    /// Score saved replies, or a run again under other rules, with no network
    #[command(after_help = "Examples:\n  \
        tieout gym score data --predictions my-model.jsonl\n  \
        tieout gym score --run openrouter_rollouts --tolerance 14")]
    Score(score::Args),
    /// Find the control that each reference points at, so that a click is scored by what it hits
    #[command(after_help = "Examples:\n  \
        tieout gym targets data --out targets.jsonl\n  \
        tieout gym targets data --out targets.jsonl --run openrouter_rollouts --model z-ai/glm-5v-turbo --max-cost 5")]
    Targets(Box<targets::Args>),
    /// Check a dataset and give the scores of trivial strategies, or check recordings
    #[command(after_help = "Examples:\n  \
        tieout gym audit data\n  \
        tieout gym audit 'data/train-*.parquet' --against 'data/test-*.parquet'")]
    Audit(audit::Args),
    /// Record a person doing a task in Chromium
    #[command(
        after_help = "Example:\n  tieout gym record http://localhost:8069 --task 'Enter invoice 417' --out recordings/417"
    )]
    Record(record::Args),
    /// Clean and audit demonstrations, and write them as a dataset
    #[command(after_help = "Example:\n  tieout gym pack recordings --out my-gym --test-share 0.2")]
    Pack(Box<pack::Args>),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<Ending> {
        match self {
            Self::Eval(args) => args.run(),
            Self::Score(args) => args.run(),
            Self::Targets(args) => args.run(),
            Self::Audit(args) => args.run(),
            Self::Record(args) => args.run(),
            Self::Pack(args) => args.run(),
        }
    }
}

/// An error that ends with exit code 2.
fn wrong_usage(message: impl std::fmt::Display) -> anyhow::Error {
    clap::Error::raw(
        clap::error::ErrorKind::ValueValidation,
        format!("{message}\n"),
    )
    .into()
}
