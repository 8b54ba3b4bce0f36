//! What both benchmarks need to run for hours and be paid for once. It knows neither of them.
//!
//! - [`Catalog`] turns names, flags, `tieout.toml` and the environment into [`Model`]s.
//! - A [`Session`] puts [`Request`]s to models within limits on concurrency, attempts and spend. Each paid reply is a
//!   [`Record`] in a [`Journal`] before anyone sees it, and is found there the next time.
//! - [`Session::converse`] lets a model use [`Tool`]s, a journalled turn at a time, and [`Session::in_rounds`] sends
//!   calls in batches.
//! - [`Shard`] splits work between machines, and [`digest`] names things by their content.
//! - [`workers`] runs jobs in child processes, so that a crash costs one job.
//! - [`sandbox`] runs programs that we do not trust.
//! - [`hub`] downloads a dataset, and [`files`] reads and replaces files safely.
//!
//! Every call blocks; the asynchronous runtime stays inside.

mod chat;
mod digest;
mod error;
pub mod files;
mod folder_lock;
mod http;
pub mod hub;
mod journal;
mod models;
pub mod sandbox;
mod session;
mod shard;
pub mod workers;

pub use chat::{
    Finish, Image, Message, Part, Reply, Request, Role, Schema, Spoken, ToolCall, Usage,
    without_reasoning,
};
pub use digest::digest;
pub use error::Error;
pub use folder_lock::FolderLock;
pub use journal::{Journal, Record};
pub use models::{Api, Catalog, Environment, Model, ModelOptions, Provider};
pub use session::{
    Answer, Call, Conversation, Limits, Plan, Session, Stop, Tally, Tool, ToolUse, Toolbox, Turn,
};
pub use shard::Shard;
