//! Answer keys: what a task asks, as a list of checks that rules can decide.
//!
//! An [`AnswerKey`] is written by a person, imported from another benchmark, or derived from the source, the
//! reference and the instruction. A [`KeyedTask`] joins it with the task's files and assesses outputs. Each check
//! gives a [`CheckResult`], and [`score`] turns those into a verdict and credit. Nothing here touches a file, a clock
//! or the network.
//!
//! ```
//! use tieout_compare::{File, Deliverable, Task, Verdict};
//! use tieout_key::{AnswerKey, KeyedTask};
//!
//! fn csv(text: &str) -> Deliverable {
//!     Deliverable { files: vec![File::load("answer.csv", text.into())], text: String::new() }
//! }
//!
//! let task = Task::new(Vec::new(), csv("Enterprise value,1250400"))?;
//! let key = AnswerKey::parse(
//!     r#"{"checks": [{"id": "ev", "kind": "figure", "labels": ["Enterprise value"], "value": 1250400}]}"#,
//! )?;
//! let assessment = KeyedTask::new(task, key)?.assess(csv("$ in thousands\nEV,1250.4"));
//! assert_eq!(assessment.checklist.verdict(), Verdict::Pass);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assess;
mod audit;
mod case;
mod checks;
mod derive;
pub mod key;
mod layout;
mod observation;
mod score;
mod submission;
mod words;

pub use assess::{Assessment, KeyedGrade, KeyedTask, Standing};
pub use key::{AnswerKey, Author, Check, KeyError, Kind, Rule};
pub use layout::read_synonyms;
pub use score::{BY_RULES, CheckResult, Checklist, Score, Status, score};

/// The version of the checks and of deriving. It changes whenever a verdict or credit can.
pub const PROTOCOL: &str = "tieout-keys/2";
