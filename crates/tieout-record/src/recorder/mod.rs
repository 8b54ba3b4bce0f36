//! Watching a person work in Chromium.
//!
//! `page.js` runs in every frame and reports input. Meanwhile the browser streams each tab's screen, and an event gets
//! the latest picture that is older than itself: asking for one after the event would be too late.

mod browser;
mod connection;
mod devtools;
mod log;

use std::path::{Path, PathBuf};

use tieout_run::files;

use self::browser::Browser;
use self::log::Log;
use crate::Error;
use crate::recording::{HEADER, Header};

/// FinanceGym's screen.
const SCREEN: [u32; 2] = [1664, 928];

pub struct RecordOptions {
    pub url: String,
    pub task: String,
    pub scenario: Option<String>,
    pub role: Option<String>,
    /// By default, the first Chromium or Chrome that can be found.
    pub browser: Option<PathBuf>,
    pub headless: bool,
    /// Lets another program drive the same browser.
    pub debug_port: Option<u16>,
}

/// Records until the last tab closes or Ctrl-C is pressed, and gives the number of events.
/// `ready` is called when the first page is on the screen.
pub fn record(options: &RecordOptions, out: &Path, ready: impl FnOnce()) -> Result<usize, Error> {
    if out.join(HEADER).exists() {
        return Err(Error::file(
            out,
            "it holds a recording already; give --out a new folder",
        ));
    }
    let url = address(&options.url)?;
    let browser = Browser::start(options)?;
    let header = Header {
        format: files::FORMAT,
        task: options.task.clone(),
        scenario: options.scenario.clone(),
        role: options.role.clone(),
        screen: SCREEN,
        narration_offset: 0.0,
    };
    let mut log = Log::new(out, header)?;
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(Error::io("record into", out))?;
    let watched = runtime.block_on(devtools::watch(&browser.endpoint, &url, &mut log, ready));
    log.settle(f64::INFINITY)?;
    watched.map(|()| log.written)
}

/// Takes a file or a bare host too, as a browser's address bar does.
fn address(given: &str) -> Result<String, Error> {
    let path = Path::new(given);
    if path.is_file() {
        let path = std::path::absolute(path)
            .map_err(Error::io("read", path))?
            .to_string_lossy()
            .replace('\\', "/");
        let path = path
            .replace('%', "%25")
            .replace('#', "%23")
            .replace('?', "%3F");
        return Ok(format!("file:///{}", path.trim_start_matches('/')));
    }
    let is_local = given.starts_with("localhost") || given.starts_with("127.");
    let has_scheme =
        given.contains("://") || given.starts_with("about:") || given.starts_with("data:");
    Ok(if has_scheme {
        given.into()
    } else {
        format!("{}://{given}", if is_local { "http" } else { "https" })
    })
}
