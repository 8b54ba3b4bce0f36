//! FinanceGym: given screenshots and a history, name the next mouse or keyboard action.
//!
//! ```
//! use tieout_gym::{Failure, Rules, score_text};
//!
//! let reference = r#"[{"action": "left_click", "coordinate": [504, 555]}]"#;
//! let grade = score_text("pyautogui.click(504, 600)", reference, &Rules::default())?;
//! assert_eq!(grade.failure, Some(Failure::NearMiss));
//! assert_eq!(grade.distance, Some(45.0));
//! # Ok::<(), tieout_gym::Unscorable>(())
//! ```
//!
//! - A [`Dataset`] streams [`Row`]s out of parquet files, and [`RowWriter`] writes them.
//! - [`score_text`] and [`score_reply`] are the whole scoring rule. They read a reply in any known form into
//!   [`Action`]s, match those against a [`Reference`] under some [`Rules`], and give a [`Grade`]. They are pure.
//! - A [`Run`] is a folder that joins a dataset's [`Step`]s with a journal of replies; [`Summary`] is derived from it.
//! - [`Targets`] say which control each reference points at, so that a click can be scored by what it hits.
//! - [`audit`] checks a dataset before anything is paid for.

mod action;
mod audit;
mod calls;
mod dataset;
mod parse;
mod run;
mod scoring;
mod targets;

pub use action::{Action, Button, Direction, Point};
pub use audit::{Audit, Finding, audit, plain_task};
pub use dataset::{Content, Dataset, Notes, Row, RowWriter, Step, Turn};
pub use parse::{Repair, key_name};
pub use run::{
    Consensus, Entrant, Flip, Manifest, ModelSummary, OnTarget, Rate, Run, Score, Selection,
    Summary,
};
pub use scoring::{
    Failure, Grade, PROTOCOL, Parsing, Reference, Rules, Space, TOLERANCES, Unscorable,
    score_reply, score_text,
};
pub use targets::{Author, BadTarget, Disputes, Rulings, Target, TargetedReference, Targets};
pub use tieout_run::Error;
