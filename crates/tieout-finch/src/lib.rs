//! The Finch benchmark: from a task set and models' files to verdicts, in Finch's own formats.
//!
//! This reads a task set of one question, and puts it into an eval set with one model's answer.
//!
//! ```
//! use tieout_finch::{Settings, TaskSet, is_eval_set, organize};
//! use tieout_run::files::replace;
//!
//! let folder = tempfile::tempdir()?;
//! let [tasks, outputs, eval_set] = ["tasks", "outputs", "set"].map(|name| folder.path().join(name));
//! let task = r#"{"id": 1, "instruction_en": "What is 8% of 500?", "reference_outputs": {"text": "40"}}"#;
//! replace(&tasks.join("tasks.jsonl"), task)?;
//! replace(&outputs.join("my-model/1.txt"), "It is 40.")?;
//!
//! let set = TaskSet::load(&tasks, &[])?;
//! assert_eq!(set.tasks[0].reference_text(), "40");
//!
//! let settings = Settings::load(None, None, None, None)?;
//! let models = organize(&tasks, &outputs, &eval_set, &[], None, &settings)?;
//! assert_eq!(models, ["my-model"]);
//! assert!(is_eval_set(&eval_set));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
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
mod authoring;
mod build;
mod disk;
mod eval_set;
mod evidence;
mod exhibits;
mod formats;
mod handout;
mod inspect;
mod job_error;
mod judge;
mod keys;
mod labels;
mod layout;
mod organize;
mod quoting;
mod reply;
mod results;
mod reward;
mod settings;
mod solve;
mod tasks;

pub use agreement::{Agreement, Dispute};
pub use attempt::{Attempt, Ending, plain_name};
pub use audit::{Audit, Untrusted};
pub use authoring::{Authored, KeysWritten, author_keys, write_keys};
pub use build::{Build, Built, Stages, serve_jobs};
pub use eval_set::{FileRole, Picture, RulesReport, Ruling, SavedFinding, Share, TaskText};
pub use exhibits::{Sent, output_hash, prompts_heard, prompts_sent, text_files, worded_findings};
pub use formats::{Exported, HarborExport, Imported, import_ib_bench, import_spreadsheetbench};
pub use inspect::{Citation, Inspector};
pub use judge::{Checking, Input, Judging, JudgingOptions, ToolLimits};
pub use keys::{Contradiction, KeySource, read_key};
pub use labels::{Label, Labels, Mark, Marks, PERSON, Settled, read_labels};
pub use organize::{organize, organize_with_keys};
pub use results::{
    CheckVote, Exhibit, Hearing, Hearings, Judge, JudgeKind, Outcome, Results, Scorecard, Summary,
    TaskResult, Verdict, Vote, is_eval_set, load_results, load_scorecards, merge, merge_scorecards,
};
pub use reward::Reward;
pub use settings::{Limits, Settings};
pub use solve::{Agent, SolveOptions, Solved, Solving};
pub use tasks::{Assignment, TaskFiles, TaskSet, TaskSpec};
pub use tieout_run::Error;

// The names that these types were released under.
pub use eval_set::{FileRole as Side, RulesReport as Brief, SavedFinding as Finding};
pub use tasks::TaskSpec as Task;

/// Names how evidence is gathered and graded. It changes with anything that can move a score.
fn protocol() -> String {
    format!("tieout-finch/2 {}", tieout_compare::PROTOCOL)
}

/// For prompts that Finch's own scripts built.
const UPSTREAM_PROTOCOL: &str = "finch-upstream";
