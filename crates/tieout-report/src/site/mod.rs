//! The static site. `index.html` holds only the rankings; the rest is in script files that are loaded when needed,
//! because a page opened from disk may load scripts but may not fetch.

mod demonstrations;
mod report;

use std::collections::BTreeSet;
use std::fs;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

pub use demonstrations::write_demonstrations;
use serde_json::Value;
use tieout_run::{Image, files};

use crate::Error;

/// Holds all but the pages and exports. Nothing else in the output folder is ever removed.
const FILES: &str = "tieout-files";
const SHELL: &str = include_str!("../../assets/page.html");
const STYLE: &str = include_str!("../../assets/style.css");

pub(crate) struct Site {
    out: PathBuf,
    written: BTreeSet<String>,
    /// Folders whose names must not be published, the longest first.
    private: Vec<String>,
}

impl Site {
    pub(crate) fn new<'a>(out: &Path, inputs: impl Iterator<Item = &'a Path>) -> Self {
        let inputs =
            inputs.flat_map(|path| [std::path::absolute(path).ok(), path.canonicalize().ok()]);
        let folders = inputs
            .chain([std::env::current_dir().ok(), std::env::home_dir()])
            .flatten();
        let folders = folders
            .filter(|folder| folder.parent().is_some())
            .map(|folder| folder.to_string_lossy().into_owned());
        let mut private: Vec<String> = folders
            .map(|folder| {
                format!(
                    "{}{MAIN_SEPARATOR}",
                    folder.trim_end_matches(MAIN_SEPARATOR)
                )
            })
            .collect();
        private.sort_by_key(|folder| std::cmp::Reverse(folder.len()));
        private.dedup();
        Self {
            out: out.to_owned(),
            written: BTreeSet::new(),
            private,
        }
    }

    /// Removes this machine's folders from a message.
    pub(crate) fn scrub(&self, text: &str) -> String {
        self.private.iter().fold(text.to_owned(), |text, folder| {
            if text.contains(folder) {
                text.replace(folder, "")
            } else {
                text
            }
        })
    }

    fn scrub_all(&self, value: &mut Value) {
        match value {
            Value::String(text) if text.contains(MAIN_SEPARATOR) => *text = self.scrub(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub_all(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.scrub_all(field)),
            _ => {}
        }
    }

    /// JSON that is safe inside a script, and inside HTML.
    fn json(&self, value: &Value) -> String {
        let mut value = value.clone();
        self.scrub_all(&mut value);
        value
            .to_string()
            .replace('<', "\\u003c")
            .replace('>', "\\u003e")
    }

    fn add(&mut self, name: String, bytes: &[u8]) -> Result<String, Error> {
        let address = format!("{FILES}/{name}");
        if self.written.insert(name) {
            files::replace(&self.out.join(&address), bytes)?;
        }
        Ok(address)
    }

    /// Stores an image under its hash, so once however often it is shown, and gives its address.
    pub(crate) fn add_image(&mut self, bytes: &[u8]) -> Result<String, Error> {
        let image = Image::new(bytes.to_vec());
        let extension = image
            .media_type
            .trim_start_matches("image/")
            .replace("jpeg", "jpg");
        self.add(format!("{}.{extension}", image.digest()), bytes)
    }

    /// Stores data that the page gets with `load(name)`.
    pub(crate) fn add_data(&mut self, name: &str, value: &Value) -> Result<(), Error> {
        self.add(
            format!("{name}.js"),
            format!("receive(\"{name}\", {});\n", self.json(value)).as_bytes(),
        )
        .map(drop)
    }

    /// Writes the page, and removes the files of an earlier site that this one does not use.
    fn finish(mut self, title: &str, script: &str, data: &Value) -> Result<(), Error> {
        self.add("style.css".into(), STYLE.as_bytes())?;
        self.add("page.js".into(), script.as_bytes())?;
        let page = SHELL
            .replace("{title}", title)
            .replace("{files}", FILES)
            .replace("{data}", &self.json(data));
        files::replace(&self.out.join("index.html"), page)?;
        let folder = self.out.join(FILES);
        for entry in fs::read_dir(&folder)
            .map_err(Error::io("read", &folder))?
            .flatten()
        {
            if !self
                .written
                .contains(entry.file_name().to_string_lossy().as_ref())
                && entry.path().is_file()
            {
                fs::remove_file(entry.path()).map_err(Error::io("remove", &entry.path()))?;
            }
        }
        Ok(())
    }
}

/// Says so when it cuts.
pub(crate) fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!(
            "{}… ({} more characters)",
            &text[..end],
            text[end..].chars().count()
        ),
        None => text.into(),
    }
}
