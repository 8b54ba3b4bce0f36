//! The zip archive of an xlsx file, and the relationships between its parts.
//!
//! `rawzip` reads it because the `zip` crate refuses archives whose headers disagree in harmless ways, which Excel opens.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use percent_encoding::percent_decode_str;
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveEntryWayfinder, ZipSliceArchive};
use rustc_hash::FxHashMap;

use super::xml::{Element, Stream};
use crate::read::error::{MAX_UNPACKED_BYTES, ReadError};

pub(crate) struct Package<'a> {
    archive: ZipSliceArchive<&'a [u8]>,
    /// By the [`key`] of the path.
    parts: FxHashMap<String, (ZipArchiveEntryWayfinder, CompressionMethod)>,
}

/// The parts and outside addresses that one part points at.
#[derive(Default)]
pub(super) struct Relationships(Vec<Relationship>);

pub(super) struct Relationship {
    id: String,
    /// The last word of its type, such as `worksheet`.
    pub kind: String,
    /// A path from the archive's root, or an outside address.
    pub target: String,
}

impl<'a> Package<'a> {
    pub(crate) fn open(bytes: &'a [u8]) -> Result<Self, ReadError> {
        let archive = ZipArchive::from_slice(bytes)
            .map_err(|_| ReadError::broken("its archive is cut off"))?;
        let (mut parts, mut unpacked) = (FxHashMap::default(), 0u64);
        let mut entries = archive.entries();
        while let Some(entry) = entries.next_entry().map_err(ReadError::broken)? {
            let path = key(&String::from_utf8_lossy(entry.file_path().as_ref()).replace('\\', "/"));
            unpacked = unpacked.saturating_add(entry.uncompressed_size_hint());
            parts.insert(
                path.trim_start_matches('/').to_owned(),
                (entry.wayfinder(), entry.compression_method()),
            );
        }
        // Real sheets pack about 10 to 1.
        if unpacked > MAX_UNPACKED_BYTES
            || (unpacked > 200_000_000 && unpacked / 200 > bytes.len() as u64)
        {
            return Err(ReadError::TooLarge(
                "1.5 GB unpacked, or 200 MB if it is packed over 200 to 1",
            ));
        }
        Ok(Self { archive, parts })
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.parts.contains_key(&key(path))
    }

    /// A part's bytes. Reading fails at a wrong checksum, and stops at the size that the archive declared.
    pub(super) fn reader(&self, path: &str) -> Result<Box<dyn Read + '_>, ReadError> {
        let (place, method) = self
            .parts
            .get(&key(path))
            .ok_or_else(|| ReadError::broken(format!("{path} is missing")))?;
        let entry = self.archive.get_entry(*place).map_err(ReadError::broken)?;
        let unpacked: Box<dyn Read> = match *method {
            CompressionMethod::STORE => Box::new(entry.data()),
            CompressionMethod::DEFLATE => {
                Box::new(flate2::bufread::DeflateDecoder::new(entry.data()))
            }
            _ => {
                return Err(ReadError::broken(format!(
                    "{path} is packed in a way that Excel does not use"
                )));
            }
        };
        Ok(Box::new(entry.verifying_reader(
            unpacked.take(place.uncompressed_size_hint()),
        )))
    }

    pub(super) fn size(&self, path: &str) -> u64 {
        self.parts
            .get(&key(path))
            .map_or(0, |(place, _)| place.uncompressed_size_hint())
    }

    pub(super) fn stream(&self, path: &str) -> Result<Stream<'_>, ReadError> {
        // A byte-order mark says that a part is in UTF-16.
        let decoded = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(self.reader(path)?);
        Ok(Stream::new(Box::new(decoded)))
    }

    /// The root element of a part that is small enough to hold whole.
    pub(super) fn tree(&self, path: &str) -> Result<Element, ReadError> {
        self.stream(path)?.root()
    }

    /// `path` is empty for the package's own relationships.
    pub(super) fn relationships(&self, path: &str) -> Result<Relationships, ReadError> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let listing = join(folder, &format!("_rels/{name}.rels"));
        if !self.has(&listing) {
            return Ok(Relationships::default());
        }
        let listing = self.tree(&listing)?;
        let relationships = listing.children.iter().map(|entry| Relationship {
            id: entry.text_of("Id").into(),
            kind: entry
                .text_of("Type")
                .rsplit('/')
                .next()
                .unwrap_or_default()
                .into(),
            target: match entry.text_of("TargetMode") {
                "External" => entry.text_of("Target").into(),
                _ => join(folder, entry.text_of("Target")),
            },
        });
        Ok(Relationships(relationships.collect()))
    }
}

impl Relationships {
    pub(super) fn get(&self, id: &str) -> Option<&Relationship> {
        self.0.iter().find(|relationship| relationship.id == id)
    }

    pub(super) fn target(&self, id: &str) -> Option<&str> {
        self.get(id)
            .map(|relationship| relationship.target.as_str())
    }

    pub(super) fn targets<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a str> {
        self.0
            .iter()
            .filter(move |relationship| relationship.kind == kind)
            .map(|relationship| relationship.target.as_str())
    }
}

/// A part may be named in any letter case, and with `%20` for a space.
fn key(path: &str) -> String {
    percent_decode_str(path).decode_utf8_lossy().to_lowercase()
}

fn join(folder: &str, target: &str) -> String {
    let mut path: Vec<&str> = Vec::new();
    for step in (if target.starts_with('/') { "" } else { folder })
        .split('/')
        .chain(target.split(['/', '\\']))
    {
        match step {
            "" | "." => {}
            ".." => drop(path.pop()),
            step => path.push(step),
        }
    }
    path.join("/")
}
