//! One split's parquet files. They get their names only when all are whole.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use ring::digest::{Context, SHA256};
use serde::Serialize;
use serde_json::Value;
use tieout_gym::{Row, RowWriter};
use tieout_run::files;

use super::MANIFEST;
use crate::Error;

/// The Hub's usual size for one file.
const SHARD_BYTES: usize = 500_000_000;

#[derive(Debug, Serialize)]
pub struct WrittenFile {
    /// From the pack's folder.
    pub path: String,
    pub split: &'static str,
    pub rows: usize,
    sha256: String,
}

pub(super) struct Shards {
    out: PathBuf,
    split: &'static str,
    writer: Option<RowWriter>,
    /// Of each file so far.
    rows: Vec<usize>,
}

impl Shards {
    pub(super) fn new(out: &Path, split: &'static str) -> Self {
        Self {
            out: out.to_owned(),
            split,
            writer: None,
            rows: Vec::new(),
        }
    }

    fn draft(&self, index: usize) -> PathBuf {
        self.out
            .join("data")
            .join(format!(".{}-{index}.unfinished", self.split))
    }

    pub(super) fn push(&mut self, row: &Row) -> Result<(), Error> {
        self.writer
            .take_if(|writer| writer.bytes_written() >= SHARD_BYTES)
            .map(RowWriter::finish)
            .transpose()?;
        let writer = match &mut self.writer {
            Some(writer) => writer,
            None => {
                let writer = RowWriter::create(&self.draft(self.rows.len()))?;
                self.rows.push(0);
                self.writer.insert(writer)
            }
        };
        self.rows.last_mut().into_iter().for_each(|rows| *rows += 1);
        writer.push(row)
    }

    pub(super) fn finish(mut self) -> Result<Vec<WrittenFile>, Error> {
        self.writer.take().map(RowWriter::finish).transpose()?;
        let mut written = Vec::new();
        for (index, &rows) in self.rows.iter().enumerate() {
            let path = format!(
                "data/{}-{index:05}-of-{:05}.parquet",
                self.split,
                self.rows.len()
            );
            let file = self.out.join(&path);
            let sha256 = fs::rename(self.draft(index), &file)
                .and_then(|()| sha256(&file))
                .map_err(Error::io("write", &file))?;
            written.push(WrittenFile {
                path,
                split: self.split,
                rows,
                sha256,
            });
        }
        Ok(written)
    }
}

fn sha256(path: &Path) -> std::io::Result<String> {
    let (mut file, mut hash, mut buffer) =
        (File::open(path)?, Context::new(&SHA256), vec![0; 1 << 16]);
    while let count @ 1.. = file.read(&mut buffer)? {
        hash.update(&buffer[..count]);
    }
    Ok(hash
        .finish()
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect())
}

/// The files of an earlier pack in this folder. Refuses a folder that holds someone else's dataset.
pub(super) fn earlier_files(out: &Path) -> Result<Vec<PathBuf>, Error> {
    let manifest = files::read_saved::<Value>(&out.join(MANIFEST))
        .ok()
        .filter(|manifest| manifest["demonstrations"].is_array());
    let data = fs::read_dir(out.join("data"))
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let present: Vec<PathBuf> = data
        .filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "parquet")
        })
        .collect();
    let listed = manifest
        .iter()
        .filter_map(|manifest| manifest["files"].as_array())
        .flatten();
    let ours: Vec<PathBuf> = listed
        .filter_map(|file| Some(out.join(file["path"].as_str()?)))
        .collect();
    let others = ["README.md", MANIFEST].map(|name| out.join(name));
    let foreign = present.iter().find(|path| !ours.contains(path)).or(others
        .iter()
        .find(|path| manifest.is_none() && path.exists()));
    match foreign {
        Some(path) => Err(Error::file(
            path,
            "this file is not from an earlier pack; give --out another folder",
        )),
        None => Ok(present),
    }
}

pub(super) fn remove_stale(
    out: &Path,
    earlier: &[PathBuf],
    written: &[WrittenFile],
) -> Result<(), Error> {
    let mut stale = earlier
        .iter()
        .filter(|path| !written.iter().any(|file| out.join(&file.path) == **path));
    stale.try_for_each(|path| fs::remove_file(path).map_err(Error::io("remove", path)))
}
