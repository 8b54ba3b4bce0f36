//! Aligns workbooks, lists their differences, and grades an output against a reference.
//!
//! A [`File`] is a workbook, a document, or unreadable. [`diff`] compares two files. A [`Task`] compares three ways:
//! source to reference says what had to change and what had to stay, and [`Task::grade`] measures an output on
//! both, giving a [`Verdict`] and its [`Finding`]s. All of it is pure: no file, clock or network is touched.

mod align;
mod diff;
pub mod explore;
mod file;
mod fold;
mod grade;

pub use diff::{Brief, Change, ChangeKind, Diff, diff};
pub use file::{Content, File, Side};
pub use grade::{
    Effect, Finding, FindingKind, Grade, Graded, PROTOCOL, Tally, Task, TaskError, Verdict, aligned,
};
