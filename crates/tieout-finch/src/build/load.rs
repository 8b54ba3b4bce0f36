//! Opens a side's files in a task's folder.

use std::path::Path;
use std::{fs, io};

use tieout_compare::{Content, File};
use tieout_document::{Document, Kind};

use super::preprocess::Cases;
use crate::eval_set::{LINKED, Metadata, Side, name_of};
use crate::tasks::{fold, is_plain_name};
use crate::{Error, Settings};

/// A larger file is refused before it is read into memory.
const MAX_FILE_BYTES: u64 = 500 << 20;

/// The files in the order of [`Metadata::files`]. What is wrong with any of them goes into `cases`. An error is
/// this machine's fault, and says nothing about the file.
pub(crate) fn files(
    folder: &Path,
    metadata: &Metadata,
    side: Side,
    settings: &Settings,
    cases: &mut Cases,
) -> Result<Vec<File>, Error> {
    let names = metadata.files(side);
    let model = folder.parent().map(name_of).unwrap_or_default();
    let find_image = |name: &str| {
        let linked = folder.join(LINKED).join(side.to_string()).join(name);
        let own = names
            .iter()
            .find(|own| fold(own) == fold(name))
            .map(|own| folder.join(own));
        is_plain_name(name)
            .then_some(linked)
            .into_iter()
            .chain(own)
            .find_map(|path| read(&path).ok())
    };
    let open = |name: &String| {
        let shown = if side == Side::Output {
            anonymous(name, &model)
        } else {
            name.clone()
        };
        let mut file = match read(&folder.join(name)) {
            Err(Unread::Io(cause)) => return Err(Error::io("read", &folder.join(name))(cause)),
            Ok(bytes) if settings.extensions.plain_text.has(name) => as_plain_text(&shown, bytes),
            Ok(bytes) => File::load(&shown, bytes),
            Err(reason) => {
                let mut file = File::load(&shown, Vec::new());
                file.content = Content::Unreadable {
                    reason: reason.to_string(),
                    ours: false,
                };
                file
            }
        };
        match &mut file.content {
            Content::Document(document) => {
                document
                    .link_images(find_image)
                    .iter()
                    .for_each(|target| cases.missing_image(side, target));
            }
            Content::Unreadable { reason, .. } => cases.unreadable(side, name, reason),
            Content::Workbook(_) => {}
        }
        Ok(file)
    };
    names.iter().map(open).collect()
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
