//! Finds files by name under one folder, and nowhere else.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use tracing::warn;
use unicode_normalization::UnicodeNormalization;
use walkdir::WalkDir;

use crate::attempt::RECORDS;

/// A name as Windows and macOS compare it: in any letter case, and however its accents are encoded.
pub(crate) fn fold(name: &str) -> String {
    name.nfc().collect::<String>().to_lowercase()
}

/// What programs leave beside people's files: lock files, Finder's files, and hidden folders such as `.git`.
pub(crate) fn is_clutter(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_lowercase();
    name.starts_with("~$")
        || name.starts_with('.')
        || matches!(name.as_str(), "__macosx" | "thumbs.db" | "desktop.ini")
}

/// Whether a name is one ordinary step of a path, on every system.
pub(crate) fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.len() <= 200 && !name.starts_with('.') && !name.contains(is_special)
}

fn is_special(c: char) -> bool {
    c.is_control() || matches!(c, '/' | '\\' | ':')
}

/// Why a name gives no file. Each completes "the file …".
#[derive(Debug, thiserror::Error)]
pub(crate) enum NotFound {
    #[error("lies outside the dataset's folder; give its path from there, without ..")]
    Outside,
    #[error("is not in the dataset's folder")]
    Absent,
    #[error("matches {0} files; give its path from the dataset's folder")]
    Ambiguous(usize),
}

#[derive(Default)]
pub(crate) struct FileIndex {
    root: PathBuf,
    /// By folded file name, each list in the order of the paths.
    by_name: BTreeMap<String, Vec<PathBuf>>,
    /// Why some files may be lacking.
    pub(crate) fault: Option<String>,
}

impl FileIndex {
    /// Follows links wherever they lead, because the Hugging Face cache holds a dataset as links.
    pub(crate) fn of_dataset(root: &Path, ignored: &[&Path]) -> Self {
        let ignored: Vec<PathBuf> = ignored
            .iter()
            .filter_map(|folder| folder.canonicalize().ok())
            .collect();
        Self::new(root, true, |path| !is_one_of(path, &ignored))
    }

    /// A model could link to the reference instead of doing the work, so links out of its folder are left out.
    pub(crate) fn of_outputs(root: &Path) -> Self {
        let inside = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        Self::new(root, false, |path| {
            if path == root.join(RECORDS) {
                return false;
            }
            let is_safe = !path.is_symlink()
                || path
                    .canonicalize()
                    .is_ok_and(|target| target.starts_with(&inside));
            if !is_safe {
                warn!(
                    "{} is ignored: it is a link that leads out of the model's folder",
                    path.display()
                );
            }
            is_safe
        })
    }

    fn new(root: &Path, follow_links: bool, admits: impl Fn(&Path) -> bool) -> Self {
        let walk = WalkDir::new(root)
            .follow_links(follow_links)
            .sort_by_file_name()
            .into_iter();
        let (mut by_name, mut fault) = (BTreeMap::<String, Vec<PathBuf>>::new(), None);
        for entry in walk.filter_entry(|entry| {
            entry.depth() == 0 || (!is_clutter(entry.file_name()) && admits(entry.path()))
        }) {
            match entry {
                Ok(entry) if entry.path().is_file() => {
                    by_name
                        .entry(fold(&entry.file_name().to_string_lossy()))
                        .or_default()
                        .push(entry.into_path());
                }
                Ok(_) => {}
                Err(error) => {
                    warn!("{error}");
                    fault = Some(error.to_string());
                }
            }
        }
        Self {
            root: root.to_owned(),
            by_name,
            fault,
        }
    }

    /// Every file with its folded name.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &PathBuf)> {
        self.by_name
            .iter()
            .flat_map(|(name, paths)| paths.iter().map(move |path| (name.as_str(), path)))
    }

    /// The one file with this bare name, or at this path from the root.
    pub(crate) fn resolve(&self, written: &str) -> Result<PathBuf, NotFound> {
        let steps: Vec<&str> = written
            .split(['/', '\\'])
            .filter(|step| *step != ".")
            .collect();
        if steps
            .iter()
            .any(|step| matches!(*step, "" | "..") || step.ends_with(':'))
        {
            return Err(NotFound::Outside);
        }
        let name = steps.last().copied().unwrap_or_default();
        let mut found: Vec<&PathBuf> = self
            .by_name
            .get(&fold(name))
            .into_iter()
            .flatten()
            .collect();
        if written.contains(['/', '\\']) {
            let wanted: Vec<String> = steps.iter().map(|step| fold(step)).collect();
            found.retain(|path| {
                path.strip_prefix(&self.root)
                    .is_ok_and(|path| folded_steps(path) == wanted)
            });
        }
        if found.iter().any(|path| path.ends_with(name)) {
            found.retain(|path| path.ends_with(name));
        }
        match found[..] {
            [only] => Ok(only.clone()),
            [] => Err(NotFound::Absent),
            _ => Err(NotFound::Ambiguous(found.len())),
        }
    }

    /// Of the files with this name, the one closest to `beside`.
    pub(crate) fn nearest(&self, name: &str, beside: &Path) -> Option<&PathBuf> {
        self.by_name
            .get(&fold(name))?
            .iter()
            .min_by_key(|path| (usize::MAX - shared_steps(path, beside), path.iter().count()))
    }
}

/// `folders` are canonical paths.
fn is_one_of(path: &Path, folders: &[PathBuf]) -> bool {
    path.is_dir()
        && path
            .canonicalize()
            .is_ok_and(|path| folders.contains(&path))
}

fn folded_steps(path: &Path) -> Vec<String> {
    path.iter()
        .map(|step| fold(&step.to_string_lossy()))
        .collect()
}

/// How many steps two paths have in common at their start.
fn shared_steps(one: &Path, other: &Path) -> usize {
    one.iter().zip(other).take_while(|(a, b)| a == b).count()
}
