//! What every command that calls a model shares: its flags, its progress bar, Ctrl-C, and its closing lines.

mod args;
mod progress;

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use indicatif::{HumanBytes, HumanCount};
use tieout_run::{Model, Session};

pub(crate) use self::args::{CallArgs, Selection, amount, split_names};
pub(crate) use self::progress::{Progress, bar};

/// The models of one command, and the session that calls them.
pub(crate) struct Calls {
    pub(crate) models: Vec<Model>,
    pub(crate) session: Arc<Session>,
    pub(crate) dry_run: bool,
    save_request: Option<PathBuf>,
}

impl Calls {
    /// Shows progress, spend and errors until it is dropped. Meanwhile Ctrl-C waits for the calls in flight.
    pub(crate) fn progress(&self, items: usize) -> Progress {
        Progress::start(Arc::clone(&self.session), items)
    }

    /// Prints the plan of a dry run, or else what was asked, reused and spent, and why any model stopped early.
    pub(crate) fn finish(&self) -> Result<()> {
        if self.dry_run {
            return self.print_plan();
        }
        for model in &self.models {
            if let Some(stop) = self.session.stopped(model) {
                tracing::error!("{} stopped early: {stop}", model.name());
            }
        }
        let tally = self.session.tally();
        let spent = tally
            .spent
            .map(|spent| format!("; ${spent:.2} spent in all"))
            .unwrap_or_default();
        tracing::info!(
            "{} new replies written to the journal, {} reused from it, {} failed attempts{spent}",
            tally.answered,
            tally.reused,
            tally.errors
        );
        Ok(())
    }

    fn print_plan(&self) -> Result<()> {
        let mut out = io::stdout().lock();
        writeln!(
            out,
            "Dry run: nothing was sent. Tokens and dollars are estimates."
        )?;
        let mut unsaved = self.save_request.as_deref();
        for model in &self.models {
            let plan = self.session.plan(model);
            let cost = plan.dollars.map_or(
                "cost unknown without --input-price and --output-price".into(),
                |dollars| format!("about ${dollars:.2}"),
            );
            write!(out, "{}: {} calls", model.name(), plan.calls)?;
            if plan.calls > 0 {
                let (input, output) = (
                    HumanCount(plan.input_tokens),
                    HumanCount(plan.output_tokens),
                );
                let upload = HumanBytes(plan.upload_bytes);
                write!(
                    out,
                    ", {upload} to upload, {input} input and {output} output tokens, {cost}"
                )?;
            }
            writeln!(
                out,
                "{}",
                plan.address
                    .as_ref()
                    .map(|to| format!("\n  to {to}"))
                    .unwrap_or_default()
            )?;
            if let Some(path) = unsaved
                && plan.save_first_request(path)?
            {
                writeln!(out, "  its first request is in {}", path.display())?;
                unsaved = None;
            }
        }
        Ok(())
    }
}
