//! Writes rows in FinanceGym's four columns, so that the `datasets` library decodes their images.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use serde_json::{Value, json};
use tieout_run::files::FORMAT;

use super::NOTES_KEY;
use super::step::Repeats;
use crate::{Content, Error, Notes, Row, Turn};

/// Rows wait in memory until their images reach this size.
const GROUP_BYTES: usize = 4 << 20;

const SCHEMA: &str = "message schema {
  optional group messages (LIST) { repeated group list { optional group element {
    optional binary role (STRING);
    optional group content (LIST) { repeated group list { optional group element {
      optional binary type (STRING); optional binary text (STRING); optional int32 image_index;
    }}}
    optional group tool_calls (LIST) { repeated group list { optional group element {
      optional binary id (STRING); optional binary type (STRING);
      optional group function { optional binary name (STRING); optional binary arguments (STRING); }
    }}}
    optional binary tool_call_id (STRING);
  }}}
  optional group images (LIST) { repeated group list { optional group element {
    optional binary bytes; optional binary path (STRING);
  }}}
  optional binary tools (STRING);
  optional binary ground_truth (STRING);
}";

/// The values and levels of one of the schema's leaves.
#[derive(Default)]
struct Leaf {
    repetitions: Vec<i16>,
    definitions: Vec<i16>,
    bytes: Vec<ByteArray>,
    numbers: Vec<i32>,
}

impl Leaf {
    /// `depth` is how many of the optional and repeated levels above this leaf are present.
    fn push(&mut self, repetition: i16, depth: i16, value: Option<impl Into<ByteArray>>) {
        self.repetitions.push(repetition);
        self.definitions.push(depth + i16::from(value.is_some()));
        self.bytes.extend(value.map(Into::into));
    }

    fn push_null(&mut self, repetition: i16, depth: i16) {
        self.push(repetition, depth, None::<&str>);
    }
}

pub struct RowWriter {
    path: PathBuf,
    file: SerializedFileWriter<File>,
    leaves: [Leaf; 13],
    waiting_bytes: usize,
    notes: BTreeMap<String, Notes>,
    ids: Repeats,
}

impl RowWriter {
    /// The file is whole only after [`RowWriter::finish`].
    pub fn create(path: &Path) -> Result<Self, Error> {
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        }
        let file = File::create(path).map_err(Error::io("write", path))?;
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::None)
            .set_key_value_metadata(Some(vec![KeyValue::new(
                "huggingface".into(),
                features().to_string(),
            )]));
        let file = parse_message_type(SCHEMA)
            .and_then(|schema| {
                SerializedFileWriter::new(file, Arc::new(schema), Arc::new(properties.build()))
            })
            .map_err(|error| Error::file(path, error))?;
        Ok(Self {
            path: path.to_owned(),
            file,
            leaves: Default::default(),
            waiting_bytes: 0,
            notes: BTreeMap::new(),
            ids: Repeats::default(),
        })
    }

    pub fn push(&mut self, row: &Row) -> Result<(), Error> {
        let [messages @ .., bytes, path, tools, ground_truth] = &mut self.leaves;
        if row.messages.is_empty() {
            messages.iter_mut().for_each(|leaf| leaf.push_null(0, 1));
        }
        for (position, turn) in row.messages.iter().enumerate() {
            push_turn(messages, i16::from(position > 0), turn);
        }
        if row.images.is_empty() {
            [&mut *bytes, path]
                .into_iter()
                .for_each(|leaf| leaf.push_null(0, 1));
        }
        for (position, image) in row.images.iter().enumerate() {
            bytes.push(i16::from(position > 0), 3, Some(image.bytes.clone()));
            path.push_null(i16::from(position > 0), 3);
            self.waiting_bytes += image.bytes.len();
        }
        tools.push(0, 0, Some(row.tools.as_str()));
        ground_truth.push(0, 0, Some(row.ground_truth.as_str()));
        let id = self.ids.distinct(row.id());
        if row.notes != Notes::default() {
            self.notes.insert(id, row.notes.clone());
        }
        if self.waiting_bytes >= GROUP_BYTES {
            self.write_group()
                .map_err(|error| Error::file(&self.path, error))?;
        }
        Ok(())
    }

    pub fn bytes_written(&self) -> usize {
        self.file.bytes_written()
    }

    pub fn finish(mut self) -> Result<(), Error> {
        if !self.notes.is_empty() {
            let notes = json!({"format": FORMAT, "rows": self.notes});
            self.file
                .append_key_value_metadata(KeyValue::new(NOTES_KEY.into(), notes.to_string()));
        }
        self.write_group()
            .and_then(|()| self.file.finish())
            .map(drop)
            .map_err(|error| Error::file(&self.path, error))
    }

    fn write_group(&mut self) -> Result<()> {
        if self.leaves[0].definitions.is_empty() {
            return Ok(());
        }
        self.waiting_bytes = 0;
        let mut group = self.file.next_row_group()?;
        for leaf in std::mem::take(&mut self.leaves) {
            let mut column = group
                .next_column()?
                .ok_or_else(|| ParquetError::General("too few columns".into()))?;
            let (definitions, repetitions) =
                (Some(&leaf.definitions[..]), Some(&leaf.repetitions[..]));
            match column.untyped() {
                ColumnWriter::Int32ColumnWriter(out) => {
                    out.write_batch(&leaf.numbers, definitions, repetitions)?
                }
                ColumnWriter::ByteArrayColumnWriter(out) => {
                    out.write_batch(&leaf.bytes, definitions, repetitions)?
                }
                _ => return Err(ParquetError::General("an unexpected column".into())),
            };
            column.close()?;
        }
        group.close().map(drop)
    }
}

fn push_turn(leaves: &mut [Leaf; 9], repetition: i16, turn: &Turn) {
    let [
        role,
        kind,
        text,
        image_index,
        id,
        call_kind,
        name,
        arguments,
        call_id,
    ] = leaves;
    role.push(repetition, 3, json!(turn.role).as_str());
    call_id.push(repetition, 3, turn.tool_call_id.as_deref());
    if turn.content.is_empty() {
        [&mut *kind, text, image_index]
            .into_iter()
            .for_each(|leaf| leaf.push_null(repetition, 4));
    }
    for (position, part) in turn.content.iter().enumerate() {
        let repetition = if position > 0 { 2 } else { repetition };
        match part {
            Content::Text(words) => {
                kind.push(repetition, 6, Some("text"));
                text.push(repetition, 6, Some(words.as_str()));
                image_index.push_null(repetition, 6);
            }
            Content::Image(index) => {
                kind.push(repetition, 6, Some("image"));
                text.push_null(repetition, 6);
                image_index.push_null(repetition, 7);
                image_index.numbers.push(*index as i32);
            }
        }
    }
    if turn.tool_calls.is_empty() {
        [&mut *id, call_kind, name, arguments]
            .into_iter()
            .for_each(|leaf| leaf.push_null(repetition, 4));
    }
    for (position, call) in turn.tool_calls.iter().enumerate() {
        let repetition = if position > 0 { 2 } else { repetition };
        id.push(repetition, 6, Some(call.id.as_str()));
        call_kind.push(repetition, 6, Some("function"));
        name.push(repetition, 7, Some(call.name.as_str()));
        arguments.push(repetition, 7, Some(call.arguments.as_str()));
    }
}

/// Lists are written as plain lists, which old and new versions of `datasets` both read.
fn features() -> Value {
    let text = json!({"dtype": "string", "_type": "Value"});
    let part =
        json!({"type": text, "text": text, "image_index": {"dtype": "int32", "_type": "Value"}});
    let call = json!({"id": text, "type": text, "function": {"name": text, "arguments": text}});
    let message =
        json!({"role": text, "content": [part], "tool_calls": [call], "tool_call_id": text});
    json!({"info": {"features": {"messages": [message], "images": [{"_type": "Image"}], "tools": text, "ground_truth": text}}})
}
