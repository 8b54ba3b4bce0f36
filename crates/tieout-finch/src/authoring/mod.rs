//! Writes a task set's keys to files, where a person can read and correct them.

mod by_model;
mod by_rules;

pub use by_model::{Authored, author_keys};
pub use by_rules::{KeysWritten, write_keys};
