//! New FinanceGym datasets from people's demonstrations.
//!
//! ```
//! // A recording of three keystrokes, the second of which is taken back.
//! let folder = tempfile::tempdir()?;
//! let header = r#"{"format": 1, "task": "Enter the amount", "screen": [1664, 928]}"#;
//! let events = r#"{"time": 1.0, "kind": "key", "key": "4"}
//!     {"time": 1.2, "kind": "key", "key": "7"}
//!     {"time": 1.4, "kind": "key", "key": "Backspace"}"#;
//! std::fs::write(folder.path().join("recording.json"), header)?;
//! std::fs::write(folder.path().join("events.jsonl"), events)?;
//!
//! let demonstration = tieout_record::Source::find(folder.path())?[0].load();
//! assert!(demonstration.steps[0].reference().contains(r#""text":"4""#));
//! assert!(demonstration.findings[0].problem.contains("screenshot"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! 1. [`record`] watches a person work in Chromium, and writes a folder of raw events and screenshots.
//! 2. A [`Source`] is such a folder, or a file in AgentNet's format. Loading it cleans the events into the [`Step`]s of
//!    a [`Demonstration`], aligns its narration, and audits it. The raw recording is never changed.
//! 3. [`pack`] writes the demonstrations without [`Finding`]s as parquet, with a card and a manifest.

mod agentnet;
mod audit;
mod clean;
mod demonstration;
mod narration;
mod pack;
mod privacy;
#[cfg(feature = "recorder")]
mod recorder;
mod recording;
mod source;

pub use demonstration::{Demonstration, Finding, Removal, Spread, Step};
pub use pack::{Pack, PackOptions, Packed, WrittenFile, pack};
#[cfg(feature = "recorder")]
pub use recorder::{RecordOptions, record};
pub use source::Source;
pub use tieout_run::Error;
