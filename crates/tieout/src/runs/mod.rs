//! Commands for both benchmarks: getting a dataset, joining shards, and reporting.

mod fetch;
mod merge;
mod report;

use crate::Ending;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Download a benchmark's dataset from the Hugging Face Hub
    #[command(
        after_help = "Example:\n  tieout fetch gym FinanceGym\n\nReads HF_TOKEN and HF_ENDPOINT."
    )]
    Fetch(fetch::Args),
    /// Write a leaderboard, and a report that explains every score
    #[command(after_help = "Example:\n  tieout report eval_set openrouter_rollouts --out report")]
    Report(report::Args),
    /// Join the shards of a gym run or a Finch eval set
    #[command(after_help = "Example:\n  tieout merge shard-0 shard-1 shard-2 --out whole")]
    Merge(merge::Args),
}

impl Command {
    pub(crate) fn run(self) -> anyhow::Result<Ending> {
        match self {
            Self::Fetch(args) => args.run(),
            Self::Report(args) => args.run(),
            Self::Merge(args) => args.run(),
        }
    }
}
