//! One file at a time: resumed, checked, and only then given its name.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::thread;

use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY, SHA256};
use serde_json::json;

use super::{ATTEMPTS, BrokenTransfer, Listed, Repository};
use crate::digest::digest_bytes;
use crate::{Error, files, http, threads};

const AT_ONCE: usize = 4;
/// Holds unfinished files, and the note of what was fetched.
const WORK_FOLDER: &str = ".tieout";

/// Whether a listed path stays inside its folder on every system.
pub(super) fn is_safe(path: &str) -> bool {
    !path.contains(['\\', '\0'])
        && !path
            .split('/')
            .any(|step| matches!(step, "" | "." | "..") || step.contains(':') && cfg!(windows))
}

impl Repository {
    /// Downloads what the folder lacks, and gives how many files that was. `advance` is told of bytes as they come.
    /// One file's failure does not stop the others.
    pub fn download(&self, folder: &Path, advance: impl Fn(u64) + Sync) -> Result<usize, Error> {
        let work = folder.join(WORK_FOLDER);
        fs::create_dir_all(&work).map_err(Error::io("create", &work))?;
        let results = threads::map(AT_ONCE, &self.files, |file| {
            self.fetch(file, folder, &advance)
        });
        let fetched = results
            .into_iter()
            .map(|result| result.map(usize::from))
            .sum::<Result<usize, Error>>()?;
        let note =
            json!({"format": files::FORMAT, "repository": self.name, "revision": self.revision});
        files::replace_json(&work.join("fetched.json"), &note)?;
        Ok(fetched)
    }

    /// False if the file was there already.
    fn fetch(&self, file: &Listed, folder: &Path, advance: &impl Fn(u64)) -> Result<bool, Error> {
        let path = destination(folder, &file.path)?;
        if is_whole(&path, file).unwrap_or(false) {
            advance(file.size());
            return Ok(false);
        }
        let partial = folder.join(WORK_FOLDER).join(digest_bytes(
            format!("{} {}", file.path, file.oid).as_bytes(),
        ));
        let mut shown = 0;
        let mut reach = |length: u64| {
            advance(length.saturating_sub(shown));
            shown = shown.max(length);
        };
        let mut problem = String::new();
        let mut damaged = 0;
        for attempt in 1..=ATTEMPTS {
            match self.continue_into(&partial, file, &mut reach)? {
                Err(broken) => problem = broken.to_string(),
                Ok(()) if is_whole(&partial, file).map_err(Error::io("read", &partial))? => {
                    move_into_place(&partial, &path).map_err(Error::io("write", &path))?;
                    return Ok(true);
                }
                Ok(()) => {
                    fs::remove_file(&partial).map_err(Error::io("remove", &partial))?;
                    (problem, damaged) = ("its checksum is wrong".into(), damaged + 1);
                }
            }
            if damaged == 2 || attempt == ATTEMPTS {
                break;
            }
            thread::sleep(http::back_off(attempt));
        }
        Err(Error::Network(format!(
            "cannot download {}: {problem}; the same command continues",
            file.path
        )))
    }

    /// After the inner error, the transfer is worth continuing.
    fn continue_into(
        &self,
        partial: &Path,
        file: &Listed,
        reach: &mut impl FnMut(u64),
    ) -> Result<Result<(), BrokenTransfer>, Error> {
        let failed = Error::io("write", partial);
        let mut out = OpenOptions::new()
            .create(true)
            .append(true)
            .open(partial)
            .map_err(&failed)?;
        let mut length = out.metadata().map_err(&failed)?.len();
        if length >= file.size() {
            return Ok(Ok(()));
        }
        let mut response = self.get(self.file_url(file), length)?;
        if response.status() != 206 {
            // The server ignores ranges, and starts from the beginning.
            (out, length) = (File::create(partial).map_err(&failed)?, 0);
        }
        while length <= file.size() {
            match self.wait_for(response.chunk()) {
                Ok(Some(piece)) => {
                    out.write_all(&piece).map_err(&failed)?;
                    length += piece.len() as u64;
                    reach(length);
                }
                Ok(None) if length < file.size() => return Ok(Err(BrokenTransfer::EndsEarly)),
                Ok(None) => break,
                Err(broken) => return Ok(Err(broken)),
            }
        }
        Ok(Ok(()))
    }
}

fn destination(folder: &Path, listed: &str) -> Result<PathBuf, Error> {
    let path = folder.join(listed);
    if !is_safe(listed) || passes_through_link(&path, folder) {
        return Err(Error::Network(format!(
            "the listed path {listed:?} leads outside {}, and was left out",
            folder.display()
        )));
    }
    Ok(path)
}

fn passes_through_link(path: &Path, folder: &Path) -> bool {
    path.ancestors()
        .skip(1)
        .take_while(|above| *above != folder)
        .any(Path::is_symlink)
}

fn move_into_place(partial: &Path, path: &Path) -> io::Result<()> {
    if let Some(parent) = path.parent() {
        fs::create_dir_all(parent)?;
    }
    fs::rename(partial, path)
}

/// Large files are listed with their SHA-256, and the others with their Git blob id.
fn is_whole(path: &Path, file: &Listed) -> io::Result<bool> {
    let mut content = File::open(path)?;
    if content.metadata()?.len() != file.size() {
        return Ok(false);
    }
    let (mut hash, expected) = match &file.lfs {
        Some(large) => (
            Context::new(&SHA256),
            large.oid.trim_start_matches("sha256:"),
        ),
        None if file.oid.len() != 40 => return Ok(true),
        None => {
            let mut hash = Context::new(&SHA1_FOR_LEGACY_USE_ONLY);
            hash.update(format!("blob {}\0", file.size).as_bytes());
            (hash, file.oid.as_str())
        }
    };
    let mut buffer = vec![0; 1 << 20];
    while let count @ 1.. = content.read(&mut buffer)? {
        hash.update(&buffer[..count]);
    }
    Ok(hash
        .finish()
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect::<String>()
        .eq_ignore_ascii_case(expected))
}
