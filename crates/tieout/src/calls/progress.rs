//! The progress bar, and Ctrl-C while calls are in flight.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, Once, PoisonError};
use std::time::{Duration, Instant};
use std::{process, thread};

use indicatif::{ProgressBar, ProgressStyle};
use tieout_run::Session;

/// How often a run without a terminal logs its progress.
const LOG_EVERY: Duration = Duration::from_secs(30);

/// The session that the next Ctrl-C interrupts. Without one, Ctrl-C ends the process.
static INTERRUPTIBLE: Mutex<Option<Arc<Session>>> = Mutex::new(None);

/// A bar on standard error, hidden when that is no terminal.
pub(crate) fn bar(items: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len}  {eta} left  {wide_msg}");
    ProgressBar::new(items as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

pub(crate) struct Progress {
    bar: ProgressBar,
    /// Dropping it ends the thread that updates the bar.
    _running: Sender<()>,
}

impl Progress {
    pub(super) fn start(session: Arc<Session>, items: usize) -> Self {
        watch_ctrl_c(Some(Arc::clone(&session)));
        let (running, stopped) = mpsc::channel();
        let progress = Self {
            bar: bar(items),
            _running: running,
        };
        let bar = progress.bar.clone();
        // On a timer, so that errors show while no item finishes.
        thread::spawn(move || {
            let mut logged = Instant::now();
            while stopped.recv_timeout(Duration::from_millis(200)) == Err(RecvTimeoutError::Timeout)
            {
                let tally = session.tally();
                let spent = tally
                    .spent
                    .map(|spent| format!("${spent:.2} spent, "))
                    .unwrap_or_default();
                bar.set_message(format!("{spent}{} errors", tally.errors));
                if bar.is_hidden() && logged.elapsed() >= LOG_EVERY {
                    tracing::info!("{} of {items} done, {}", bar.position(), bar.message());
                    logged = Instant::now();
                }
            }
        });
        progress
    }

    /// Counts from nothing again, for another round of batches.
    pub(crate) fn restart(&self) {
        self.bar.reset();
    }

    /// Counts one item as done.
    pub(crate) fn advance(&self) {
        self.bar.inc(1);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        watch_ctrl_c(None);
    }
}

fn watch_ctrl_c(session: Option<Arc<Session>>) {
    static WATCHING: Once = Once::new();
    *INTERRUPTIBLE.lock().unwrap_or_else(PoisonError::into_inner) = session;
    WATCHING.call_once(|| {
        thread::spawn(|| {
            let Ok(runtime) = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()
            else {
                return;
            };
            while runtime.block_on(tokio::signal::ctrl_c()).is_ok() {
                let Some(session) = INTERRUPTIBLE
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .take()
                else {
                    process::exit(3);
                };
                session.interrupt();
                tracing::warn!("saving the calls in flight; press Ctrl-C again to give them up");
            }
        });
    });
}
