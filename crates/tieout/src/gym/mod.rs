//! `tieout gym`: next actions on screenshots.

mod audit;
mod eval;
pub(crate) mod print;
mod rules;
mod score;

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
    /// Check a dataset, and give the scores of trivial strategies
    #[command(after_help = "Examples:\n  \
        tieout gym audit data\n  \
        tieout gym audit 'data/train-*.parquet' --against 'data/test-*.parquet'")]
    Audit(audit::Args),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<Ending> {
        match self {
            Self::Eval(args) => args.run(),
            Self::Score(args) => args.run(),
            Self::Audit(args) => args.run(),
        }
    }
}

/// An error that ends with exit code 2.
fn wrong_usage(message: impl std::fmt::Display) -> anyhow::Error {
    clap::Error::raw(clap::error::ErrorKind::ValueValidation, format!("{message}\n")).into()
}
