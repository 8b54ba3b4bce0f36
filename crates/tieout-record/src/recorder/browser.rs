//! Starting Chromium with a fresh profile, and ending it.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use tempfile::TempDir;

use super::{RecordOptions, SCREEN};
use crate::Error;

const START_TIME: Duration = Duration::from_secs(60);
/// Room for the tab strip and the address bar.
const TOOLBARS: u32 = 160;
/// A recording should show the task, and not a browser that greets, updates or calls home.
const QUIET: [&str; 8] = [
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--password-store=basic",
    "--disable-features=Translate",
];

/// Names on PATH, then the usual places on Linux, macOS and Windows.
const PROGRAMS: [&str; 17] = [
    "chrome",
    "chrome-browser",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "msedge",
    "microsoft-edge",
    "microsoft-edge-stable",
    "google-chrome",
    "/opt/chromium.org/chromium/chrome",
    "/opt/google/chrome/chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Google\Chrome\Application\chrome.exe",
    r"C:\Program Files (x86)\Microsoft\Edge\Application\msedge.exe",
];

pub(super) struct Browser {
    pub(super) endpoint: String,
    process: Child,
    _profile: TempDir,
}

impl Browser {
    pub(super) fn start(options: &RecordOptions) -> Result<Self, Error> {
        let Some(program) = options.browser.clone().or_else(installed_browser) else {
            return Err(Error::Settings(
                "Chromium is not on PATH; install it, or give its program with --browser".into(),
            ));
        };
        let profile = tempfile::tempdir().map_err(Error::io("make a profile for", &program))?;
        let mut command = Command::new(&program);
        command
            .args(QUIET)
            .arg(format!("--user-data-dir={}", profile.path().display()));
        command.arg(format!(
            "--remote-debugging-port={}",
            options.debug_port.unwrap_or(0)
        ));
        command.arg(format!(
            "--window-size={},{}",
            SCREEN[0],
            SCREEN[1] + TOOLBARS
        ));
        if options.headless {
            command.args(["--headless", "--disable-gpu"]);
        }
        if is_root(&profile) {
            // Chromium refuses to start as root with its sandbox, which is usual in containers.
            command.arg("--no-sandbox");
        }
        command
            .arg("about:blank")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let mut process = command.spawn().map_err(Error::io("start", &program))?;
        let (sender, lines) = mpsc::channel();
        if let Some(errors) = process.stderr.take() {
            // Reads to the end even when nobody listens, so that the browser never blocks on a full pipe.
            thread::spawn(move || {
                BufReader::new(errors)
                    .lines()
                    .map_while(Result::ok)
                    .for_each(|line| drop(sender.send(line)))
            });
        }
        let mut browser = Self {
            endpoint: String::new(),
            process,
            _profile: profile,
        };
        let mut last = String::new();
        while let Ok(line) = lines.recv_timeout(START_TIME) {
            if let Some(endpoint) = line.strip_prefix("DevTools listening on ") {
                browser.endpoint = endpoint.trim().into();
                return Ok(browser);
            }
            last = line;
            if last.contains("Cannot start http server") {
                break;
            }
        }
        Err(Error::file(
            &program,
            format!(
                "it did not start; it needs a display or --headless, and a free --debug-port ({last})"
            ),
        ))
    }
}

fn installed_browser() -> Option<PathBuf> {
    let chosen = std::env::var_os("CHROME").and_then(|program| which::which(program).ok());
    chosen.or_else(|| PROGRAMS.iter().find_map(|name| which::which(name).ok()))
}

impl Drop for Browser {
    fn drop(&mut self) {
        // It has been asked to close. Waiting lets it finish with the profile, which can then be removed.
        for _ in 0..50 {
            if !matches!(self.process.try_wait(), Ok(None)) {
                return;
            }
            thread::sleep(Duration::from_millis(100));
        }
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A folder that we have just made belongs to our own user.
#[cfg(unix)]
fn is_root(ours: &TempDir) -> bool {
    ours.path()
        .metadata()
        .is_ok_and(|metadata| std::os::unix::fs::MetadataExt::uid(&metadata) == 0)
}

#[cfg(not(unix))]
fn is_root(_: &TempDir) -> bool {
    false
}
