//! The folder that a recorder writes: `recording.json`, `events.jsonl` and screenshots.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use tieout_gym::Button;
use tieout_run::files;

use crate::Error;

pub(crate) const HEADER: &str = "recording.json";
pub(crate) const EVENTS: &str = "events.jsonl";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Header {
    pub(crate) format: u32,
    pub(crate) task: String,
    pub(crate) scenario: Option<String>,
    pub(crate) role: Option<String>,
    /// The width and height to which the events' points refer.
    pub(crate) screen: [u32; 2],
    /// Seconds to add to the narration's times, if its recording began later than this one.
    #[serde(default)]
    pub(crate) narration_offset: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Event {
    /// Seconds since the recording began.
    pub(crate) time: f64,
    #[serde(flatten)]
    pub(crate) input: Input,
    /// In pixels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) point: Option<[f64; 2]>,
    /// The control that was hit: left, top, right, bottom.
    #[serde(default, rename = "box", skip_serializing_if = "Option::is_none")]
    pub(crate) bounds: Option<[f64; 4]>,
    /// The control's own text or label.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) label: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) modifiers: Vec<String>,
    /// From the recording's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) screenshot: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) screenshot_time: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Input {
    MouseDown {
        button: Button,
    },
    MouseUp {
        button: Button,
    },
    Move,
    /// Pixels to the right and down.
    Wheel {
        delta: [f64; 2],
    },
    /// Named as in the web's `KeyboardEvent.key`.
    Key {
        key: String,
        /// Sent by holding the key down.
        #[serde(default)]
        repeat: bool,
        /// In a text field, where the arrow keys move the caret.
        #[serde(default)]
        in_field: bool,
    },
    /// Text that came without keys, as from an input method.
    Text {
        text: String,
    },
    /// Something was typed into a password field.
    Secret,
}

/// Each event with its line's number. A last line that a crash cut short is left out.
pub(crate) fn read_events(folder: &Path) -> Result<Vec<(usize, Event)>, Error> {
    let path = folder.join(EVENTS);
    let mut bytes = std::fs::read(&path).map_err(Error::io("read", &path))?;
    files::refuse_lfs_pointer(&path, &bytes)?;
    if bytes.starts_with("\u{feff}".as_bytes()) {
        bytes.drain(..3);
    }
    let mut events = Vec::new();
    for (number, line) in (1..).zip(bytes.split_inclusive(|byte| *byte == b'\n')) {
        match serde_json::from_slice(line) {
            Ok(event) => events.push((number, event)),
            Err(_) if line.trim_ascii().is_empty() || !line.ends_with(b"\n") => {}
            Err(error) => {
                return Err(Error::file(
                    &path,
                    format!("line {number} is no event: {error}"),
                ));
            }
        }
    }
    Ok(events)
}

/// A file that a recording names, if it is there and does not lead out of the recording's folder.
pub(crate) fn file_in(folder: &Path, name: &str) -> Option<PathBuf> {
    let name = name.replace('\\', "/");
    let plain = Path::new(&name)
        .components()
        .all(|step| matches!(step, Component::Normal(_) | Component::CurDir));
    let path = folder.join(name);
    (plain
        && path.is_file()
        && path
            .canonicalize()
            .ok()?
            .starts_with(folder.canonicalize().ok()?))
    .then_some(path)
}
