//! FinanceGym's parquet files: finding them, streaming their rows, and writing new ones.

mod images;
mod pages;
mod reader;
mod row;
mod snappy;
mod step;
mod writer;

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use self::reader::FileRows;
pub(crate) use self::row::Unsendable;
pub use self::row::{Content, Notes, Row, Turn};
pub(crate) use self::step::Indexer;
pub use self::step::Step;
pub use self::writer::RowWriter;
use crate::Error;

/// The key in a file's footer under which each row's [`Notes`] are kept, by the row's id.
const NOTES_KEY: &str = "tieout";

/// Parquet files in name order. Rows are numbered through them from 0.
#[derive(Clone, Debug)]
pub struct Dataset {
    files: Vec<PathBuf>,
}

impl Dataset {
    /// Takes files, folders and patterns. Of a folder that holds a test split beside others, it takes the test split.
    pub fn find(places: &[impl AsRef<Path>]) -> Result<Self, Error> {
        let mut files = Vec::new();
        for place in places.iter().map(AsRef::as_ref) {
            let matches = if place.exists() {
                vec![place.to_owned()]
            } else {
                expand(place)?
            };
            let found: Vec<PathBuf> = matches
                .into_iter()
                .flat_map(|path| {
                    if path.is_dir() {
                        in_folder(&path)
                    } else {
                        vec![path]
                    }
                })
                .collect();
            if found.is_empty() {
                return Err(Error::file(
                    place,
                    "no parquet file is there; `tieout fetch gym` downloads the dataset",
                ));
            }
            for file in found {
                files.push(std::path::absolute(&file).map_err(Error::io("read", &file))?);
            }
        }
        files.sort_by(|a, b| (a.file_name(), a).cmp(&(b.file_name(), b)));
        files.dedup();
        Ok(Self { files })
    }

    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    /// Streams the rows. Memory holds one row at a time, however the files are divided into groups and pages.
    pub fn rows(&self) -> impl Iterator<Item = Result<Row, Error>> + Send + use<> {
        self.files.clone().into_iter().flat_map(|path| {
            let (rows, failure) = FileRows::open(&path)
                .map_or_else(|error| (None, Some(error)), |rows| (Some(rows), None));
            failure
                .map(Err)
                .into_iter()
                .chain(rows.into_iter().flatten())
        })
    }

    /// Reads every row once, and keeps what scoring needs.
    pub(crate) fn steps(&self) -> Result<Vec<Step>, Error> {
        let mut indexer = Indexer::default();
        self.rows().map(|row| Ok(indexer.step(&row?))).collect()
    }
}

fn expand(pattern: &Path) -> Result<Vec<PathBuf>, Error> {
    // No shell has expanded the tilde of a quoted pattern.
    let home = pattern
        .strip_prefix("~")
        .ok()
        .and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    let matches = glob::glob(&home.as_deref().unwrap_or(pattern).to_string_lossy())
        .map_err(|error| Error::file(pattern, error))?;
    let mut matches: Vec<PathBuf> = matches.flatten().filter(|path| !is_clutter(path)).collect();
    if matches.iter().any(|path| is_parquet(path)) {
        matches.retain(|path| is_parquet(path));
    }
    Ok(matches)
}

fn in_folder(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).follow_links(true).into_iter();
    let entries = entries
        .filter_entry(|entry| entry.depth() == 0 || !is_clutter(entry.path()))
        .flatten();
    let files = entries
        .filter(|entry| entry.file_type().is_file())
        .map(walkdir::DirEntry::into_path);
    let mut files: Vec<PathBuf> = files.filter(|path| is_parquet(path)).collect();
    let all = files.len();
    if files.iter().any(|path| name(path).starts_with("test")) {
        files.retain(|path| {
            !["train", "validation"]
                .iter()
                .any(|split| name(path).starts_with(split))
        });
    }
    if files.len() < all {
        tracing::info!(
            "{}: using the test split only; name other files to use them",
            folder.display()
        );
    }
    files
}

fn name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

fn is_parquet(path: &Path) -> bool {
    name(path).ends_with(".parquet")
}

fn is_clutter(path: &Path) -> bool {
    let name = name(path);
    name.starts_with('.') || name.starts_with("~$") || name == "__macosx"
}
