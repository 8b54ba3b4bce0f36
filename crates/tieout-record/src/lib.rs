//! New FinanceGym datasets from people's demonstrations.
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
