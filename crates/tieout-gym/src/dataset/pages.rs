//! Streams the values of one column chunk from inside its pages.
//!
//! pyarrow checks a page's size only every 1,024 values, so one page of screenshots can hold 250 MB, and the parquet
//! library needs twice that to read it. Here the library reads only the page headers. This covers what pyarrow and
//! `datasets` write by default: plain and dictionary values, uncompressed or under Snappy.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{Page, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use super::snappy::{Snappy, invalid, read_bytes, read_varint};

/// How much of a dictionary is kept at hand. A screenshot is used again only by the next few rows.
const RECENT_BYTES: usize = 24 << 20;
/// Far more than a page holds. A damaged header must not decide how much memory we ask for.
const MOST_VALUES: usize = 1 << 24;

type Stream = Box<dyn Read + Send>;

/// One position in a nested column. Without a value, `bytes` is empty.
pub(super) struct Entry {
    pub(super) repetition: i16,
    pub(super) definition: i16,
    pub(super) bytes: Bytes,
}

/// Gives the library page headers, and notes where each page's body is instead of reading it.
struct HeadersOnly {
    file: File,
    /// Where the latest header starts.
    header: AtomicU64,
    body: [AtomicU64; 2],
}

impl HeadersOnly {
    fn open(
        path: &Path,
        chunk: &ColumnChunkMetaData,
    ) -> Result<(Arc<Self>, SerializedPageReader<Self>)> {
        let source = Arc::new(Self {
            file: File::open(path)?,
            header: AtomicU64::default(),
            body: Default::default(),
        });
        let as_stored = chunk
            .clone()
            .into_builder()
            .set_compression(Compression::UNCOMPRESSED)
            .build()?;
        let headers = SerializedPageReader::new(Arc::clone(&source), &as_stored, 0, None)?;
        Ok((source, headers))
    }

    /// The latest header's optional fourth field, which the library keeps to itself.
    fn stated_checksum(&self) -> Result<Option<u32>> {
        /// Thrift's mark for the next field in order, holding a 32-bit number.
        const NEXT_NUMBER: u8 = 0x15;
        let mut header = self.file.get_read(self.header.load(Ordering::Relaxed))?;
        let mut zigzag = 0;
        for _ in 0..4 {
            if read_bytes(&mut header, 1)? != [NEXT_NUMBER] {
                return Ok(None);
            }
            zigzag = read_varint(&mut header)? as u32;
        }
        Ok(Some((zigzag >> 1) ^ (zigzag & 1).wrapping_neg()))
    }
}

/// Checks a chunk's pages against their checksums, if it has any. The library's own check holds a page in memory.
pub(super) fn verify_checksums(path: &Path, chunk: &ColumnChunkMetaData) -> Result<()> {
    let (source, mut headers) = HeadersOnly::open(path, chunk)?;
    while headers.get_next_page()?.is_some() {
        let Some(stated) = source.stated_checksum()? else {
            break;
        };
        let [start, length] = [0, 1].map(|part| source.body[part].load(Ordering::Relaxed));
        let mut body = Body {
            path: path.to_owned(),
            start,
            length,
            snappy: false,
        }
        .open()?;
        let (mut checksum, mut buffer) = (crc32fast::Hasher::new(), vec![0; 1 << 16]);
        while let count @ 1.. = body.read(&mut buffer)? {
            checksum.update(&buffer[..count]);
        }
        if checksum.finalize() != stated {
            let column = chunk.column_path();
            return Err(ParquetError::General(format!(
                "a page of {column} fails its checksum"
            )));
        }
    }
    Ok(())
}

impl Length for HeadersOnly {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

impl ChunkReader for HeadersOnly {
    type T = BufReader<File>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        self.header.store(start, Ordering::Relaxed);
        self.file.get_read(start)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        self.body[0].store(start, Ordering::Relaxed);
        self.body[1].store(length as u64, Ordering::Relaxed);
        Ok(Bytes::new())
    }
}

#[derive(Clone)]
struct Body {
    path: PathBuf,
    start: u64,
    length: u64,
    snappy: bool,
}

impl Body {
    fn open(&self) -> io::Result<Stream> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(self.start))?;
        let stream = BufReader::new(file.take(self.length));
        Ok(if self.snappy {
            Box::new(Snappy::new(stream)?)
        } else {
            Box::new(stream)
        })
    }
}

pub(super) struct StreamedChunk {
    headers: SerializedPageReader<HeadersOnly>,
    source: Arc<HeadersOnly>,
    path: PathBuf,
    snappy: bool,
    /// The highest repetition and definition levels.
    highest: [i16; 2],
    dictionary: Option<Dictionary>,
    levels: std::vec::IntoIter<(u32, u32)>,
    values: Values,
}

enum Values {
    Plain(Stream),
    Indexes(std::vec::IntoIter<u32>),
}

impl StreamedChunk {
    /// `None` if the chunk uses another codec or encoding.
    pub(super) fn open(path: &Path, chunk: &ColumnChunkMetaData) -> Result<Option<Self>> {
        let snappy = chunk.compression() == Compression::SNAPPY;
        let known = [
            Encoding::PLAIN,
            Encoding::RLE,
            Encoding::RLE_DICTIONARY,
            Encoding::PLAIN_DICTIONARY,
        ];
        if !snappy && chunk.compression() != Compression::UNCOMPRESSED
            || !chunk.encodings().all(|used| known.contains(&used))
        {
            return Ok(None);
        }
        let (source, headers) = HeadersOnly::open(path, chunk)?;
        Ok(Some(Self {
            headers,
            source,
            path: path.to_owned(),
            snappy,
            highest: [
                chunk.column_descr().max_rep_level(),
                chunk.column_descr().max_def_level(),
            ],
            dictionary: None,
            levels: Vec::new().into_iter(),
            values: Values::Indexes(Vec::new().into_iter()),
        }))
    }

    fn read(&mut self) -> Result<Option<Entry>> {
        let (repetition, definition) = loop {
            if let Some((repetition, definition)) = self.levels.next() {
                break (repetition as i16, definition as i16);
            }
            let Some(page) = self.headers.get_next_page()? else {
                return Ok(None);
            };
            self.start(&page)?;
        };
        let bytes = match (&mut self.values, &mut self.dictionary) {
            _ if definition < self.highest[1] => Bytes::new(),
            (Values::Plain(stream), _) => read_sized(stream)?.into(),
            (Values::Indexes(indexes), Some(dictionary)) => {
                dictionary.get(indexes.next().ok_or_else(invalid)? as usize)?
            }
            (Values::Indexes(_), None) => return Err(invalid().into()),
        };
        Ok(Some(Entry {
            repetition,
            definition,
            bytes,
        }))
    }

    fn start(&mut self, page: &Page) -> io::Result<()> {
        let [start, length] = [0, 1].map(|part| self.source.body[part].load(Ordering::Relaxed));
        let body = Body {
            path: self.path.clone(),
            start,
            length,
            snappy: self.snappy,
        };
        let mut encoded = [Vec::new(), Vec::new()];
        let mut stream = match *page {
            Page::DictionaryPage { .. } => {
                self.dictionary = Some(Dictionary::new(body)?);
                return Ok(());
            }
            Page::DataPage { .. } => {
                let mut stream = body.open()?;
                for (levels, _) in encoded
                    .iter_mut()
                    .zip(self.highest)
                    .filter(|(_, highest)| *highest > 0)
                {
                    *levels = read_sized(&mut stream)?;
                }
                stream
            }
            // Here the levels come before the compressed part.
            Page::DataPageV2 {
                rep_levels_byte_len: first,
                def_levels_byte_len: second,
                is_compressed,
                ..
            } => {
                let mut stream = Body {
                    snappy: false,
                    ..body.clone()
                }
                .open()?;
                encoded = [
                    read_bytes(&mut stream, first.into())?,
                    read_bytes(&mut stream, second.into())?,
                ];
                let levels = u64::from(first) + u64::from(second);
                let (start, length) = (start + levels, length - levels);
                Body {
                    start,
                    length,
                    snappy: self.snappy && is_compressed && length > 0,
                    ..body
                }
                .open()?
            }
        };
        let count = page.num_values() as usize;
        let widths = self.highest.map(|level| 16 - level.leading_zeros());
        let repetitions = unpack(&encoded[0], widths[0], count)?;
        let definitions = unpack(&encoded[1], widths[1], count)?;
        self.values = if page.encoding() == Encoding::PLAIN {
            Values::Plain(stream)
        } else {
            let mut packed = Vec::new();
            stream.read_to_end(&mut packed)?;
            let (width, packed) = packed.split_first().unwrap_or((&0, &[]));
            let present = definitions
                .iter()
                .filter(|level| **level == self.highest[1] as u32)
                .count();
            Values::Indexes(unpack(packed, (*width).into(), present)?.into_iter())
        };
        self.levels = repetitions
            .into_iter()
            .zip(definitions)
            .collect::<Vec<_>>()
            .into_iter();
        Ok(())
    }
}

impl Iterator for StreamedChunk {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// Writers number values in the order of their first use, so the page can be read alongside the rows.
struct Dictionary {
    body: Body,
    stream: Stream,
    /// Where each value read so far starts in the unpacked page, and where the next one does.
    starts: Vec<u64>,
    recent: VecDeque<Bytes>,
    /// The unpacked page, made only if a value is wanted again after it has left `recent`.
    spool: Option<File>,
}

impl Dictionary {
    fn new(body: Body) -> io::Result<Self> {
        Ok(Self {
            stream: body.open()?,
            body,
            starts: vec![0],
            recent: VecDeque::new(),
            spool: None,
        })
    }

    fn get(&mut self, index: usize) -> io::Result<Bytes> {
        while self.starts.len() <= index + 1 {
            let value = read_sized(&mut self.stream)?;
            let end = self.starts[self.starts.len() - 1] + 4 + value.len() as u64;
            while !self.recent.is_empty()
                && end - self.starts[self.starts.len() - 1 - self.recent.len()]
                    > RECENT_BYTES as u64
            {
                self.recent.pop_back();
            }
            self.starts.push(end);
            self.recent.push_front(value.into());
        }
        if let Some(value) = self.recent.get(self.starts.len() - 2 - index) {
            return Ok(value.clone());
        }
        let spool = match &mut self.spool {
            Some(spool) => spool,
            none => {
                let mut spool = tempfile::tempfile()?;
                io::copy(&mut self.body.open()?, &mut spool)?;
                none.insert(spool)
            }
        };
        spool.seek(SeekFrom::Start(self.starts[index]))?;
        read_sized(spool).map(Bytes::from)
    }
}

/// Four bytes of length, then that many bytes.
fn read_sized(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    read_bytes(stream, u32::from_le_bytes(length).into())
}

/// Parquet's mix of repeated and bit-packed runs.
fn unpack(mut bytes: &[u8], width: u32, count: usize) -> io::Result<Vec<u32>> {
    if width > 32 || count > MOST_VALUES {
        return Err(invalid());
    }
    let mut numbers = vec![0; if width == 0 { count } else { 0 }];

    while numbers.len() < count {
        let header = read_varint(&mut bytes)?;
        let (run, wanted) = ((header >> 1) as usize, count - numbers.len());
        let used = if header & 1 == 1 {
            numbers.extend(
                (0..run.saturating_mul(8).min(wanted)).map(|index| number_at(bytes, width, index)),
            );
            run.saturating_mul(width as usize)
        } else {
            numbers.extend(std::iter::repeat_n(
                number_at(bytes, width, 0),
                run.min(wanted),
            ));
            width.div_ceil(8) as usize
        };
        bytes = bytes.get(used..).unwrap_or_default();
    }
    Ok(numbers)
}

/// One of a row of numbers of `width` bits, each with its lowest bit first. Bits past the end are 0.
fn number_at(bytes: &[u8], width: u32, index: usize) -> u32 {
    let mut number = 0;
    for place in 0..width as usize {
        let at = index * width as usize + place;
        let byte = bytes.get(at / 8).copied().unwrap_or(0);
        number |= u32::from(byte >> (at % 8) & 1) << place;
    }
    number
}
