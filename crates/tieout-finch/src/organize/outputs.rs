//! Which of a model's files answer which task: `7.xlsx`, `7_chart.png` and `7-2.png` all answer task 7.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use tieout_document::{Document, Kind};
use tracing::warn;

use crate::eval_set::name_of;
use crate::tasks::{FileIndex, Task, fold};
use crate::{Error, Settings};

/// A longer text answer stays a file, so that `metadata.json` stays small.
const MAX_ANSWER_BYTES: u64 = 4 << 20;
/// What may follow the id in a name, in the order that such files are listed.
const SEPARATORS: [char; 3] = ['.', '_', '-'];

pub(super) struct Outputs<'a> {
    pub(super) index: FileIndex,
    settings: &'a Settings,
    /// By folded id.
    by_task: BTreeMap<String, BTreeSet<(usize, PathBuf)>>,
}

impl<'a> Outputs<'a> {
    pub(super) fn find(
        model_folder: &Path,
        tasks: &[Task],
        settings: &'a Settings,
    ) -> Result<Self, Error> {
        let index = FileIndex::of_outputs(model_folder);
        // An output that we could not list would count as one that was not handed in.
        if let Some(fault) = &index.fault {
            return Err(Error::file(model_folder, fault));
        }
        let mut by_task: BTreeMap<String, BTreeSet<_>> = tasks
            .iter()
            .map(|t| (fold(t.id()), BTreeSet::new()))
            .collect();
        let mut strays = Vec::new();
        for (name, path) in index
            .iter()
            .filter(|(name, _)| !settings.extensions.ignored.has(name))
        {
            let stem_end = name.rfind('.').map_or(0, |dot| dot + 1);
            // The longest id wins, so that task `7_b` keeps `7_b.xlsx` from task `7`.
            let cuts = name[..stem_end].rmatch_indices(SEPARATORS);
            let owner = cuts
                .map(|(end, separator)| (&name[..end], separator))
                .find(|(id, _)| by_task.contains_key(*id));
            match owner.and_then(|(id, separator)| Some((by_task.get_mut(id)?, separator))) {
                Some((files, separator)) => {
                    let group = SEPARATORS
                        .iter()
                        .position(|known| separator.starts_with(*known))
                        .unwrap_or(0);
                    files.insert((group, path.clone()));
                }
                None if settings.extensions.images.has(name) => {}
                None => strays.push(name_of(path)),
            }
        }
        if let Some(first) = strays.first() {
            let (folder, count) = (model_folder.display(), strays.len());
            warn!(
                "{folder}: {count} of its files, such as {first}, answer no task; name them <id>.* or <id>_*.*"
            );
        }
        Ok(Self {
            index,
            settings,
            by_task,
        })
    }

    /// A task's output files, and the text of its text answers.
    pub(super) fn of(&self, id: &str) -> Result<(Vec<PathBuf>, String), Error> {
        let (mut files, mut texts) = (Vec::new(), Vec::new());
        for (_, path) in self.by_task.get(&fold(id)).into_iter().flatten() {
            let answer = self
                .settings
                .extensions
                .answers
                .has(&name_of(path))
                .then(|| read_answer(path));
            match answer.transpose()?.flatten() {
                Some(text) => texts.push(text),
                None => files.push(path.clone()),
            }
        }
        Ok((files, texts.join("\n\n")))
    }
}

/// `None` for a file that is no ordinary text. It is kept as a file, and the build says what is wrong with it.
fn read_answer(path: &Path) -> Result<Option<String>, Error> {
    let mut bytes = Vec::new();
    let read =
        File::open(path).and_then(|file| file.take(MAX_ANSWER_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(Error::io("read", path))? as u64 > MAX_ANSWER_BYTES {
        return Ok(None);
    }
    Ok(match Document::open_text(Kind::Text, &bytes) {
        Ok(document) => {
            document
                .warnings()
                .iter()
                .for_each(|warning| warn!("{}: {warning}", path.display()));
            Some(document.text().to_owned())
        }
        Err(tieout_document::Error::Empty) => Some(String::new()),
        _ => None,
    })
}
