//! Aligns workbooks, lists their differences, and grades an output against a reference.
//!
//! A [`File`] is a workbook, a document, or unreadable. [`diff`] compares two files. A [`Task`] compares three ways:
//! source to reference says what had to change and what had to stay, and [`Task::grade`] measures an output on
//! both, giving a [`Verdict`] and its [`Finding`]s. All of it is pure: no file, clock or network is touched.
//!
//! ```
//! use tieout_compare::{Deliverable, File, FindingKind, Task, Verdict};
//!
//! fn csv(text: &str) -> Deliverable {
//!     Deliverable { files: vec![File::load("costs.csv", text.into())], text: String::new() }
//! }
//!
//! let task = Task::new(Vec::new(), csv("Line,Amount\nRent,1200\nWages,5400"))?;
//! let grade = task.grade(csv("Line,Amount\nRent,1200\nWages,5.4")).grade;
//! assert_eq!(grade.verdict, Verdict::Fail);
//! assert_eq!(grade.findings[0].kind, FindingKind::Factor1000);
//! # Ok::<(), tieout_compare::TaskError>(())
//! ```

mod align;
mod diff;
pub mod explore;
mod file;
mod fold;
mod grade;

pub use diff::{Change, ChangeKind, Diff, Readable, diff};
pub use file::{Content, Deliverable, File};
pub use grade::{
    Effect, Finding, FindingKind, Grade, Graded, PROTOCOL, Tally, Task, TaskError, Verdict, aligned,
};

// The names under which these were first released.
pub use {Deliverable as Side, Readable as Brief};
