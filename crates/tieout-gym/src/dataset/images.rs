//! The screenshots of one file, a row at a time.

use std::fs::File;
use std::iter::Peekable;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use parquet::basic::Type;
use parquet::column::reader::{ColumnReaderImpl, get_typed_column_reader};
use parquet::data_type::ByteArrayType;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{FileReader, SerializedFileReader};
use tieout_run::Image;

use super::pages::{Entry, StreamedChunk};

type Entries = Box<dyn Iterator<Item = Result<Entry>> + Send>;

pub(super) struct ImageColumn {
    path: PathBuf,
    file: SerializedFileReader<File>,
    /// `None` if no row has an image, so that the column has no type.
    column: Option<usize>,
    next_group: usize,
    entries: Peekable<Entries>,
}

impl ImageColumn {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let file = SerializedFileReader::new(File::open(path)?)?;
        let column = file
            .metadata()
            .file_metadata()
            .schema_descr()
            .columns()
            .iter()
            .position(|leaf| {
                leaf.path().parts()[0] == "images"
                    && leaf.name() != "path"
                    && leaf.physical_type() == Type::BYTE_ARRAY
            });
        let entries: Entries = Box::new(std::iter::empty());
        Ok(Self {
            path: path.to_owned(),
            file,
            column,
            next_group: 0,
            entries: entries.peekable(),
        })
    }

    pub(super) fn next_row(&mut self) -> Result<Vec<Image>> {
        let Some(column) = self.column else {
            return Ok(Vec::new());
        };
        while self.entries.peek().is_none() {
            self.entries = self.open_group(column)?.peekable();
        }
        let leaf = self
            .file
            .metadata()
            .file_metadata()
            .schema_descr()
            .column(column);
        let continues_row =
            |entry: &Result<Entry>| entry.as_ref().map_or(true, |entry| entry.repetition > 0);
        let mut images = Vec::new();
        let mut next = self.entries.next();
        while let Some(entry) = next.transpose()? {
            // A lower level marks an empty list, and not an image without bytes.
            if entry.definition >= leaf.repeated_ancestor_def_level() {
                images.push(Image::new(entry.bytes));
            }
            next = self.entries.next_if(continues_row);
        }
        Ok(images)
    }

    fn open_group(&mut self, column: usize) -> Result<Entries> {
        let index = self.next_group;
        self.next_group += 1;
        let group = self.file.metadata().row_groups().get(index);
        let group = group
            .ok_or_else(|| ParquetError::General("the images end before the rows do".into()))?;
        if let Some(chunk) = StreamedChunk::open(&self.path, group.column(column))? {
            return Ok(Box::new(chunk));
        }
        let mut reader =
            get_typed_column_reader(self.file.get_row_group(index)?.get_column_reader(column)?);
        let defined = group.column(column).column_descr().max_def_level();
        let rows = (0..group.num_rows()).map(move |_| read_whole_pages(&mut reader, defined));
        Ok(Box::new(rows.flat_map(|row| {
            row.map_or_else(
                |error| vec![Err(error)],
                |row| row.into_iter().map(Ok).collect(),
            )
        })))
    }
}

/// One row through the library, which knows every codec and encoding but holds a whole page in memory.
fn read_whole_pages(
    reader: &mut ColumnReaderImpl<ByteArrayType>,
    defined: i16,
) -> Result<Vec<Entry>> {
    let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
    let (_, _, levels) = reader.read_records(
        1,
        Some(&mut definitions),
        Some(&mut repetitions),
        &mut values,
    )?;
    let mut values = values.iter();
    let mut entries = Vec::new();
    for index in 0..levels {
        let definition = definitions.get(index).copied().unwrap_or(0);
        // A copy, so that a request in flight does not keep its page alive.
        let bytes = (definition == defined)
            .then(|| values.next())
            .flatten()
            .map(|value| Bytes::copy_from_slice(value.data()));
        entries.push(Entry {
            repetition: repetitions.get(index).copied().unwrap_or(0),
            definition,
            bytes: bytes.unwrap_or_default(),
        });
    }
    Ok(entries)
}
