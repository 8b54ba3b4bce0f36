//! Reading files as people save them, and replacing files so that a crash leaves the old one whole.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Error;

/// The version of every format that we save.
pub const FORMAT: u32 = 1;

/// Fails, with the cure, if a file's first bytes are those of a Git LFS pointer.
pub fn refuse_lfs_pointer(path: &Path, start: &[u8]) -> Result<(), Error> {
    if start.starts_with(b"version https://git-lfs.github.com/spec/") {
        return Err(Error::file(
            path,
            "this is a Git LFS pointer, not the file itself; run `git lfs pull` to get it",
        ));
    }
    Ok(())
}

/// Reads UTF-8 text, or UTF-16 with a byte-order mark. The mark is removed.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let bytes = fs::read(path).map_err(Error::io("read", path))?;
    refuse_lfs_pointer(path, &bytes)?;
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Error::file(
            path,
            "this is not UTF-8 text; save it as UTF-8",
        )),
    }
}

/// Reads a JSON file that we saved, and refuses one from a later version.
pub fn read_saved<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let value: serde_json::Value =
        serde_json::from_str(&read_text(path)?).map_err(|error| Error::file(path, error))?;
    if let Some(format) = value["format"]
        .as_u64()
        .filter(|format| *format > u64::from(FORMAT))
    {
        return Err(Error::file(
            path,
            format!("format {format} needs a later version of tieout"),
        ));
    }
    serde_json::from_value(value).map_err(|error| Error::file(path, error))
}

/// Creates or replaces a file in one step, and the folders above it.
pub fn replace(path: &Path, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
    replace_with(path, |out| out.write_all(bytes.as_ref()))
}

/// Fails if a later version of tieout saved this JSON file, which must then stay as it is.
pub fn refuse_later_format(path: &Path) -> Result<(), Error> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u64,
    }
    let saved = fs::read(path)
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok());
    match saved {
        Some(Versioned { format }) if format > u64::from(FORMAT) => Err(Error::file(
            path,
            format!(
                "format {format} needs a later version of tieout; use that, or write to another folder"
            ),
        )),
        _ => Ok(()),
    }
}

/// [`replace`] with indented JSON. A file of a later format is never replaced.
pub fn replace_json(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    refuse_later_format(path)?;
    replace_with(path, |out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        out.write_all(b"\n")
    })
}

/// [`replace`] for content that is written piece by piece.
pub fn replace_with(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    write_then_rename(folder, path, write).map_err(Error::io("write", path))
}

fn write_then_rename(
    folder: &Path,
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    // Opened like any other file, it gets the user's usual permissions and not a temporary file's private ones.
    let mut draft = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    let mut out = BufWriter::new(draft.as_file_mut());
    write(&mut out)?;
    out.flush()?;
    drop(out);
    draft
        .persist(path)
        .map(drop)
        .map_err(|refusal| refusal.error)
}
