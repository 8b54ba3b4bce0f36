//! `content_parts.jsonl`: a line for each task, in Finch's form, with our [`RulesReport`] in a field of its own.
//!
//! The file can hold gigabytes of pictures, so it is indexed once and a prompt is read only when it is sent.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tieout_run::files::{FORMAT, refuse_lfs_pointer};
use tieout_run::{Image, Part};

use super::RulesReport;
use super::assessments::SavedAssessment;
use crate::Error;
use crate::disk::hash_bytes;
use crate::tasks::text_of;

/// Writes one task's line. Without parts it has an `error`, as Finch's lines have.
pub(crate) fn write_line(
    out: &mut dyn Write,
    id: &str,
    parts: &[Part],
    brief: &RulesReport,
) -> io::Result<()> {
    write!(out, "{{\"task_id\":{},\"content_parts\":[", json!(id))?;
    for (index, part) in parts.iter().enumerate() {
        out.write_all(if index == 0 { b"" } else { b"," })?;
        match part {
            Part::Text(text) => write!(
                out,
                "{{\"type\":\"text\",\"text\":{}}}",
                serde_json::to_string(text)?
            )?,
            Part::Image(Image { media_type, bytes }) => {
                let data = BASE64_STANDARD.encode(bytes);
                write!(
                    out,
                    "{{\"type\":\"image_url\",\"image_url\":{{\"url\":\"data:{media_type};base64,{data}\"}}}}"
                )?;
            }
        }
    }
    out.write_all(b"]")?;
    if parts.is_empty() {
        write!(
            out,
            ",\"error\":{}",
            json!(format!("{:?}: {}", brief.ruling, brief.reason))
        )?;
    }
    writeln!(out, ",\"tieout\":{}}}", serde_json::to_string(brief)?)
}

#[derive(Deserialize)]
struct Line<'a> {
    task_id: Option<Value>,
    #[serde(borrow)]
    content_parts: Option<&'a RawValue>,
    error: Option<Value>,
    tieout: Option<RulesReport>,
}

/// One line, without its parts.
#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) id: String,
    /// From 1.
    pub(crate) line: usize,
    pub(crate) content: Content,
    /// Absent from the lines that Finch's own scripts write.
    pub(crate) brief: Option<RulesReport>,
    start: u64,
    length: usize,
}

#[derive(Debug)]
pub(crate) enum Content {
    /// The hash of the parts.
    Prompt(String),
    /// The line has no parts, for this reason.
    Absent(String),
    /// The line is no record at all.
    Damaged(String),
}

#[derive(Debug, thiserror::Error)]
#[error("line {line} has a part that is neither text nor an inline image")]
pub(crate) struct BadPart {
    line: usize,
}

pub(crate) struct PromptFile {
    pub(crate) path: PathBuf,
    pub(crate) entries: Vec<Entry>,
}

impl PromptFile {
    pub(crate) fn index(path: &Path) -> Result<Self, Error> {
        let mut reader =
            BufReader::with_capacity(1 << 20, File::open(path).map_err(Error::io("read", path))?);
        let (mut entries, mut bytes, mut start) = (Vec::new(), Vec::new(), 0);
        for number in 1.. {
            bytes.clear();
            let length = reader
                .read_until(b'\n', &mut bytes)
                .map_err(Error::io("read", path))?;
            refuse_lfs_pointer(path, &bytes)?;
            match without_mark(&bytes).trim_ascii() {
                _ if length == 0 => break,
                [] => {}
                text => entries.push(Entry {
                    start,
                    length,
                    ..Entry::parse(text, number)
                }),
            }
            start += length as u64;
        }
        if entries.iter().any(|entry| {
            entry
                .brief
                .as_ref()
                .is_some_and(|brief| brief.format > FORMAT)
        }) {
            return Err(Error::file(
                path,
                "these prompts need a later version of tieout",
            ));
        }
        Ok(Self {
            path: path.to_owned(),
            entries,
        })
    }

    /// For an eval set that has no prompts: an entry with no parts for each assessment.
    pub(crate) fn absent(path: &Path, assessments: &[SavedAssessment]) -> Self {
        let entries = (1..).zip(assessments).map(|(line, saved)| Entry {
            id: saved.task_id.clone(),
            line,
            content: Content::Absent("none was asked for".into()),
            brief: Some(saved.brief.clone()),
            start: 0,
            length: 0,
        });
        Self {
            path: path.to_owned(),
            entries: entries.collect(),
        }
    }

    /// The line as it stands in the file.
    pub(crate) fn raw(&self, entry: &Entry) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![0; entry.length];
        let failed = Error::io("read", &self.path);
        let mut file = File::open(&self.path).map_err(&failed)?;
        file.seek(SeekFrom::Start(entry.start)).map_err(&failed)?;
        file.read_exact(&mut bytes).map_err(&failed)?;
        Ok(bytes)
    }

    /// The prompt, unchanged. The inner error says why it cannot be sent.
    pub(crate) fn parts(&self, entry: &Entry) -> Result<Result<Vec<Part>, BadPart>, Error> {
        let bytes = self.raw(entry)?;
        let raw = serde_json::from_slice::<Line<'_>>(without_mark(&bytes))
            .ok()
            .and_then(|line| line.content_parts);
        let raw = raw
            .filter(|parts| entry.has_prompt(parts))
            .ok_or_else(|| Error::file(&self.path, "it changed during the run; run again"))?;
        let parts = serde_json::from_str::<Vec<Value>>(raw.get())
            .ok()
            .and_then(|parts| parts.iter().map(read_part).collect());
        Ok(parts.ok_or(BadPart { line: entry.line }))
    }
}

fn read_part(part: &Value) -> Option<Part> {
    match part["text"].as_str() {
        Some(text) => Some(Part::Text(text.to_owned())),
        None => Image::from_data_url(part["image_url"]["url"].as_str()?).map(Part::Image),
    }
}

fn without_mark(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)
}

impl Entry {
    fn new(number: usize, id: String, content: Content, brief: Option<RulesReport>) -> Self {
        let id = if id.is_empty() {
            format!("task_{number}")
        } else {
            id
        };
        Self {
            id,
            line: number,
            content,
            brief,
            start: 0,
            length: 0,
        }
    }

    pub(crate) fn is_damaged(&self) -> bool {
        matches!(self.content, Content::Damaged(_))
    }

    /// Whether these are the parts that the line had when it was indexed.
    fn has_prompt(&self, parts: &RawValue) -> bool {
        matches!(&self.content, Content::Prompt(hash) if *hash == hash_bytes(parts.get().as_bytes()))
    }

    fn parse(text: &[u8], number: usize) -> Self {
        let line: Line<'_> = match serde_json::from_slice(text) {
            Ok(line) => line,
            Err(error) => {
                return Self::new(
                    number,
                    String::new(),
                    Content::Damaged(format!("line {number} is no record: {error}")),
                    None,
                );
            }
        };
        let parts = line
            .content_parts
            .map(RawValue::get)
            .filter(|parts| parts.contains('{'));
        let content = match (parts, text_of(line.error.as_ref())) {
            (Some(parts), _) => Content::Prompt(hash_bytes(parts.as_bytes())),
            (None, error) if error.is_empty() => {
                Content::Damaged(format!("line {number} has no content_parts"))
            }
            (None, error) => Content::Absent(error),
        };
        Self::new(number, text_of(line.task_id.as_ref()), content, line.tieout)
    }
}
