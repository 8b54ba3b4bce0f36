//! `tieout gym record`.

use std::path::PathBuf;

use anyhow::Result;

use crate::Ending;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The page on which the task begins
    url: String,
    /// What the operator is asked to do
    #[arg(long, value_name = "TEXT")]
    task: String,
    /// A new folder for this demonstration
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The kind of work, such as "bank reconciliation"
    #[arg(long, value_name = "TEXT")]
    scenario: Option<String>,
    /// Who does such work, such as "payables clerk"
    #[arg(long, value_name = "TEXT")]
    role: Option<String>,
    /// Chromium's or Chrome's program [default: found on PATH]
    #[arg(long, alias = "chromium", value_name = "FILE")]
    browser: Option<PathBuf>,
    /// Show no window, for a scripted operator
    #[arg(long)]
    headless: bool,
    /// The port on which a script can drive the browser through DevTools
    #[arg(long, value_name = "PORT")]
    debug_port: Option<u16>,
}

impl Args {
    #[cfg(not(feature = "recorder"))]
    pub(super) fn run(self) -> Result<Ending> {
        anyhow::bail!(
            "this tieout was built without the recorder; install it again with `--features recorder`"
        )
    }

    #[cfg(feature = "recorder")]
    pub(super) fn run(self) -> Result<Ending> {
        use std::io::{self, Write};

        use tieout_record::{RecordOptions, record};

        let Self {
            url,
            task,
            out,
            scenario,
            role,
            browser,
            headless,
            debug_port,
        } = self;
        let options = RecordOptions {
            url,
            task,
            scenario,
            role,
            browser,
            headless,
            debug_port,
        };
        let events = record(&options, &out, || {
            tracing::info!(
                "Recording; narration counts from now. Close the browser or press Ctrl-C to finish."
            );
        })?;
        writeln!(io::stdout(), "{events} events are in {}", out.display())?;
        Ok(Ending::Done)
    }
}
