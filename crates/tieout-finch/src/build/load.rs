//! Opens a side's files in a task's folder.

use std::path::Path;
use std::{fs, io};

use tieout_compare::{Content, File};
use tieout_document::{Document, Kind};

use super::preprocess::SpecialCases;
use crate::disk::name_of;
use crate::eval_set::{FileRole, Metadata};
use crate::layout::LINKED;
use crate::tasks::{fold, is_plain_name};
use crate::{Error, Settings};

/// A larger file is refused before it is read into memory.
const MAX_FILE_BYTES: u64 = 500 << 20;

/// The files in the order of [`Metadata::files`]. What is wrong with any of them goes into `cases`. An error is
/// this machine's fault, and says nothing about the file.
pub(crate) fn files(
    folder: &Path,
    metadata: &Metadata,
    side: FileRole,
    settings: &Settings,
    cases: &mut SpecialCases,
) -> Result<Vec<File>, Error> {
    let names = metadata.files(side);
    let model = folder.parent().map(name_of).unwrap_or_default();
    let mut files = Vec::new();
    for name in &names {
        let shown = if side == FileRole::Output {
            anonymous(name, &model)
        } else {
            name.clone()
        };
        let mut file = open(folder, name, &shown, settings)?;
        match &mut file.content {
            Content::Document(document) => {
                for target in document.link_images(|image| find_image(folder, side, &names, image))
                {
                    cases.missing_image(side, &target);
                }
            }
            Content::Unreadable { reason, .. } => cases.unreadable(side, name, reason),
            Content::Workbook(_) => {}
        }
        files.push(file);
    }

    /// `shown` is the name that the file goes by from here on.
    fn open(folder: &Path, name: &str, shown: &str, settings: &Settings) -> Result<File, Error> {
        let path = folder.join(name);
        match read(&path) {
            Err(Unread::Io(cause)) => Err(Error::io("read", &path)(cause)),
            Ok(bytes) if settings.extensions.plain_text.has(name) => {
                Ok(as_plain_text(shown, bytes))
            }
            Ok(bytes) => Ok(File::load(shown, bytes)),
            Err(reason) => {
                let mut file = File::load(shown, Vec::new());
                file.content = Content::Unreadable {
                    reason: reason.to_string(),
                    ours: false,
                };
                Ok(file)
            }
        }
    }

    /// An image that a document shows: one that was copied for it, or else one of the side's own files.
    fn find_image(
        folder: &Path,
        side: FileRole,
        own_names: &[String],
        name: &str,
    ) -> Option<Vec<u8>> {
        if is_plain_name(name)
            && let Ok(bytes) = read(&folder.join(LINKED).join(side.to_string()).join(name))
        {
            return Some(bytes);
        }
        let own = own_names.iter().find(|own| fold(own) == fold(name))?;
        read(&folder.join(own)).ok()
    }
    Ok(files)
}

#[derive(Debug, thiserror::Error)]
enum Unread {
    #[error("it is a link or a folder, not a file")]
    NotAFile,
    #[error("it is past the limit of {} MB", MAX_FILE_BYTES >> 20)]
    TooLarge,
    #[error("the file does not exist")]
    Absent,
    #[error(transparent)]
    Io(#[from] io::Error),
}

fn read(path: &Path) -> Result<Vec<u8>, Unread> {
    // Organizing makes no links, so one in an eval set could only lead to something that is not the task's.
    match path.symlink_metadata() {
        Ok(file) if !file.is_file() => Err(Unread::NotAFile),
        Ok(file) if file.len() > MAX_FILE_BYTES => Err(Unread::TooLarge),
        Ok(_) => Ok(fs::read(path)?),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Unread::Absent),
        Err(error) => Err(error.into()),
    }
}

fn as_plain_text(name: &str, bytes: Vec<u8>) -> File {
    let document = Document::open_text(Kind::Text, &bytes);
    let mut file = File::load("", bytes);
    file.name = name.into();
    if let Ok(document) = document {
        file.content = Content::Document(Box::new(document));
    }
    file
}

/// An output's name without the model's, which the judge must not learn: `7_gpt-5.xlsx` becomes `7_model.xlsx`.
fn anonymous(name: &str, model: &str) -> String {
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let family = model
        .split(|c: char| !c.is_alphabetic())
        .next()
        .unwrap_or_default();
    let mut stem = stem.to_owned();
    for word in [model, family].into_iter().filter(|word| word.len() >= 3) {
        let pieces = stem
            .to_ascii_lowercase()
            .match_indices(&word.to_ascii_lowercase())
            .map(|(at, _)| at)
            .collect::<Vec<_>>();
        pieces
            .into_iter()
            .rev()
            .for_each(|at| stem.replace_range(at..at + word.len(), "model"));
    }
    stem + extension
}
