//! The Finch benchmark: from a task set and models' files to verdicts, in Finch's own formats.
//!
//! The stages are joined by saved files, so each can run alone and again:
//!
//! 1. [`organize`] copies a [`TaskSet`]'s files and the models' outputs into an eval set.
//! 2. [`Build`] assesses each output in a worker process, by its task's answer key, and writes the prompts.
//! 3. [`Judging`] settles each task by the rules or by a model's votes, and saves a [`Scorecard`].
//!
//! [`load_results`] reads those back for reports, [`merge`] joins shards, and [`Agreement`] sets verdicts beside
//! people's [`Label`]s.

mod agreement;
mod attempt;
mod audit;
mod build;
mod eval_set;
mod evidence;
mod formats;
mod handout;
mod inspect;
mod judge;
mod keys;
mod labels;
mod organize;
mod results;
mod reward;
mod settings;
mod solve;
mod tasks;

pub use agreement::{Agreement, Dispute};
pub use attempt::{Attempt, Ending, plain_name};
pub use audit::{Audit, Untrusted};
pub use build::{Build, Built, Stages, serve_jobs};
pub use eval_set::{Brief, Finding, Picture, Ruling, Share, Side, TaskText};
pub use evidence::{Sent, output_hash, prompts_heard, prompts_sent, text_files, worded_findings};
pub use formats::{Exported, HarborExport, Imported, import_ib_bench, import_spreadsheetbench};
pub use inspect::{Citation, Inspector};
pub use judge::{
    CheckVote, Checking, Exhibit, Hearing, Hearings, Input, JudgeKind, Judging, JudgingOptions,
    ToolLimits, Verdict,
};
pub use keys::{
    Authored, Contradiction, KeySource, KeysWritten, author_keys, read_key, write_keys,
};
pub use labels::{Label, Labels, Mark, Marks, PERSON, Settled, read_labels};
pub use organize::{organize, organize_with_keys};
pub use results::{
    Judge, Outcome, Results, Scorecard, Summary, TaskResult, Vote, is_eval_set, load_results,
    load_scorecards, merge, merge_scorecards,
};
pub use reward::Reward;
pub use settings::{Limits, Settings};
pub use solve::{Agent, SolveOptions, Solved, Solving};
pub use tasks::{Assignment, Task, TaskFiles, TaskSet};
pub use tieout_run::Error;

/// Names how evidence is gathered and graded. It changes with anything that can move a score.
fn protocol() -> String {
    format!("tieout-finch/2 {}", tieout_compare::PROTOCOL)
}

/// For prompts that Finch's own scripts built.
const UPSTREAM_PROTOCOL: &str = "finch-upstream";
