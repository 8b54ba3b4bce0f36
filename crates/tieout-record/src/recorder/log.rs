//! Pairs events with screenshots, and writes both as they come.

use std::collections::{HashMap, VecDeque};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use tieout_run::{Image, files};

use crate::Error;
use crate::recording::{EVENTS, Event, HEADER, Header, Input};

/// Seconds that an event waits, because a picture from before it may still be on its way.
const PATIENCE: f64 = 0.15;
/// Seconds for which older pictures are kept, for events that arrive late.
const MEMORY: f64 = 5.0;

/// On the clock that the browser uses too.
pub(super) fn now() -> f64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
        .as_secs_f64()
}

pub(super) struct Log {
    folder: PathBuf,
    header: Header,
    /// The file of events, and the time from which they count. The folder stays empty until there is a page to record.
    begun: Option<(File, f64)>,
    /// For each tab, its latest pictures with their times, as base64.
    screens: HashMap<String, VecDeque<(f64, String)>>,
    waiting: VecDeque<(String, Event)>,
    pub(super) written: usize,
}

impl Log {
    pub(super) fn new(folder: &Path, header: Header) -> Result<Self, Error> {
        fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        Ok(Self {
            folder: folder.to_owned(),
            header,
            begun: None,
            screens: HashMap::new(),
            waiting: VecDeque::new(),
            written: 0,
        })
    }

    pub(super) fn begin(&mut self) -> Result<(), Error> {
        if self.begun.is_none() {
            let path = self.folder.join(EVENTS);
            self.begun = Some((
                File::create_new(&path).map_err(Error::io("create", &path))?,
                now(),
            ));
            files::replace_json(&self.folder.join(HEADER), &self.header)?;
        }
        Ok(())
    }

    pub(super) fn add_screen(&mut self, tab: &str, time: f64, base64: String) {
        let screens = self.screens.entry(tab.into()).or_default();
        screens.push_back((time, base64));
        while screens
            .get(1)
            .is_some_and(|(next, _)| *next < time - MEMORY)
        {
            screens.pop_front();
        }
    }

    pub(super) fn add_event(&mut self, tab: &str, event: Event) -> Result<(), Error> {
        self.waiting.push_back((tab.into(), event));
        self.begin()
    }

    /// Writes the events that have waited long enough by `time`.
    pub(super) fn settle(&mut self, time: f64) -> Result<(), Error> {
        while let Some((tab, mut event)) = self
            .waiting
            .pop_front_if(|(_, event)| event.time + PATIENCE <= time)
        {
            let Some((file, start)) = &mut self.begun else {
                break;
            };

            let earlier = self
                .screens
                .get(&tab)
                .into_iter()
                .flatten()
                .filter(|(taken, _)| *taken < event.time);
            let begins_step = !matches!(event.input, Input::Move | Input::MouseUp { .. });
            if begins_step
                && let Some((taken, base64)) = earlier.max_by(|a, b| a.0.total_cmp(&b.0))
                && let Ok(bytes) = base64_simd::STANDARD.decode_to_vec(base64)
            {
                let image = Image::new(bytes);
                let name = format!("screenshots/{:.16}.jpg", image.digest());
                if !self.folder.join(&name).exists() {
                    files::replace(&self.folder.join(&name), &image.bytes)?;
                }
                (event.screenshot, event.screenshot_time) =
                    (Some(name), Some(seconds_since(*start, *taken)));
            }
            event.time = seconds_since(*start, event.time);
            let line = serde_json::to_string(&event).map_err(std::io::Error::from);
            line.and_then(|line| file.write_all((line + "\n").as_bytes()))
                .map_err(Error::io("write", &self.folder.join(EVENTS)))?;
            self.written += 1;
        }
        Ok(())
    }
}

/// To the millisecond.
fn seconds_since(start: f64, time: f64) -> f64 {
    ((time - start) * 1000.0).round() / 1000.0
}
