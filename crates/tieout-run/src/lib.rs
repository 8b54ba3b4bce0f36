//! What both benchmarks need to run for hours and be paid for once. It knows neither of them.
//!
//! This plans one call to a server of your own. Without `dry_run`, it would be sent and its reply saved.
//!
//! ```
//! use tieout_run::{Call, Catalog, Environment, Limits, ModelOptions, Part, Request, Session};
//!
//! let options = ModelOptions {
//!     base_url: Some("http://localhost:8000/v1".into()),
//!     ..ModelOptions::default()
//! };
//! let catalog = Catalog::load(None, Environment::default())?;
//! let models = catalog.models(&["my-model".into()], &options, false)?;
//! let session = Session::new(Limits { dry_run: true, ..Limits::default() });
//! let journal = session.open("journal.jsonl".as_ref(), &models)?;
//!
//! let request = Request::user(vec![Part::Text("What is EBITDA?".into())]);
//! let call = Call {
//!     model: &models[0],
//!     item: "question 1",
//!     content: &request.digest(),
//!     repeat: 0,
//!     notes: serde_json::Value::Null,
//!     can_shrink: false,
//! };
//! session.ask(&journal, &call, &request, |_reply| Ok(()))?;
//! assert_eq!(session.plan(&models[0]).calls, 1);
//! # Ok::<(), tieout_run::Error>(())
//! ```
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
mod threads;
mod usage;
pub mod workers;

pub use chat::{
    Finish, Image, Message, Part, Reply, Request, Role, Schema, Spoken, ToolCall, without_reasoning,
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
pub use usage::Usage;
