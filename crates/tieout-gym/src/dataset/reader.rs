//! The rows of one file. The library assembles the text columns, and `images` streams the screenshots beside them.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use parquet::basic::Compression;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::Type;
use serde_json::Value;
use tieout_run::files;

use super::NOTES_KEY;
use super::images::ImageColumn;
use super::pages::verify_checksums;
use super::step::Repeats;
use crate::{Error, Notes, Row, Turn};

const REQUIRED: [&str; 4] = ["messages", "images", "tools", "ground_truth"];
/// In order of preference.
const EPISODE_COLUMNS: [&str; 3] = ["episode", "episode_id", "trajectory_id"];

pub(super) struct FileRows {
    path: PathBuf,
    texts: RowIter<'static>,
    images: ImageColumn,
    notes: HashMap<String, Notes>,
    ids: Repeats,
    failed: bool,
}

impl FileRows {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let mut start = Vec::new();
        File::open(path)
            .and_then(|file| file.take(64).read_to_end(&mut start))
            .map_err(Error::io("read", path))?;
        files::refuse_lfs_pointer(path, &start)?;
        let reader = guarded(path, || SerializedFileReader::new(File::open(path)?))?;
        for chunk in reader
            .metadata()
            .row_groups()
            .iter()
            .flat_map(|group| group.columns())
        {
            if matches!(
                chunk.compression(),
                Compression::BROTLI(_) | Compression::LZO
            ) {
                let problem = "it is compressed with Brotli or LZO, which are not read; write it with Snappy or zstd";
                return Err(Error::file(path, problem));
            }
            guarded(path, || verify_checksums(path, chunk))?;
        }
        let metadata = reader.metadata().file_metadata();
        let columns = metadata.schema().get_fields();
        if let Some(missing) = REQUIRED
            .iter()
            .find(|name| !columns.iter().any(|column| column.name() == **name))
        {
            return Err(Error::file(
                path,
                format!(
                    "it has no column `{missing}`; FinanceGym's are {}",
                    REQUIRED.join(", ")
                ),
            ));
        }

        let texts = columns
            .iter()
            .filter(|column| is_text_column(column.name()))
            .cloned()
            .collect();
        let projection = Type::group_type_builder(metadata.schema().name())
            .with_fields(texts)
            .build();
        let notes = metadata
            .key_value_metadata()
            .into_iter()
            .flatten()
            .find(|entry| entry.key == NOTES_KEY);
        let notes = notes
            .and_then(|entry| entry.value.as_deref())
            .map(serde_json::from_str::<Footer>)
            .transpose();
        let notes = notes
            .map_err(|error| Error::file(path, format!("its row notes cannot be read: {error}")))?;
        guarded(path, || {
            Ok(Self {
                path: path.to_owned(),
                images: ImageColumn::open(path)?,
                texts: RowIter::from_file_into(Box::new(reader))
                    .project(Some(projection?))?
                    .with_batch_size(64),
                notes: notes.map(|footer| footer.rows).unwrap_or_default(),
                ids: Repeats::default(),
                failed: false,
            })
        })
    }

    fn read(&mut self) -> Result<Option<Row>> {
        let Some(columns) = self.texts.next().transpose()? else {
            return Ok(None);
        };
        let mut columns = Value::from_iter(
            columns
                .into_columns()
                .into_iter()
                .map(|(name, field)| (name, json(&field))),
        );
        let (messages, damage) = match Turn::read_all(columns["messages"].take()) {
            Ok(turns) => (turns, None),
            Err(why) => (Vec::new(), Some(why.to_string())),
        };
        let mut row = Row {
            messages,
            images: self.images.next_row()?,
            tools: text_of(&columns["tools"]).unwrap_or_default(),
            ground_truth: text_of(&columns["ground_truth"]).unwrap_or_default(),
            notes: Notes {
                episode: EPISODE_COLUMNS
                    .into_iter()
                    .find_map(|name| text_of(&columns[name])),
                scenario: text_of(&columns["scenario"]),
                reference: None,
            },
            damage,
        };
        if !self.notes.is_empty() {
            row.notes = self
                .notes
                .remove(&self.ids.distinct(row.id()))
                .unwrap_or(row.notes);
        }
        Ok(Some(row))
    }
}

#[derive(serde::Deserialize)]
struct Footer {
    rows: HashMap<String, Notes>,
}

impl Iterator for FileRows {
    type Item = Result<Row, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return None;
        }
        let path = self.path.clone();
        guarded(&path, || self.read())
            .inspect_err(|_| self.failed = true)
            .transpose()
    }
}

/// The library panics on some damaged files.
fn guarded<T>(path: &Path, read: impl FnOnce() -> Result<T>) -> Result<T, Error> {
    let result = panic::catch_unwind(AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(ParquetError::General("bad data".into())));
    result.map_err(|error| {
        Error::file(
            path,
            format!("this is no whole parquet file ({error}); download it again"),
        )
    })
}

fn json(field: &Field) -> Value {
    match field {
        Field::Null => Value::Null,
        Field::Str(text) => text.as_str().into(),
        Field::Bytes(bytes) => String::from_utf8_lossy(bytes.data()).into(),
        Field::ListInternal(list) => list.elements().iter().map(json).collect(),
        Field::Group(group) => {
            // A struct has the fields of all its kinds, and those that do not apply are null.
            let fields = group
                .get_column_iter()
                .filter(|(_, field)| **field != Field::Null);
            fields
                .map(|(name, field)| (name.clone(), json(field)))
                .collect()
        }
        other => {
            serde_json::from_str(&other.to_string()).unwrap_or_else(|_| other.to_string().into())
        }
    }
}

fn is_text_column(name: &str) -> bool {
    name != "images" && REQUIRED.contains(&name)
        || EPISODE_COLUMNS.contains(&name)
        || name == "scenario"
}

fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}
