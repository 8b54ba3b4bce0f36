//! Which of a model's files answer which task: `7.xlsx`, `7_chart.png`, `7-2.png` and `7/answer.xlsx` all answer task 7.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tieout_document::{Document, Kind};
use tracing::warn;

use super::harbor_job::Trials;
use super::submissions::Submission;
use crate::attempt::{Attempt, Ending, Records, Run, TRANSCRIPT};
use crate::disk::name_of;
use crate::tasks::{FileIndex, TaskSpec, fold};
use crate::{Error, Settings};

/// A longer text answer stays a file, so that `metadata.json` stays small.
const MAX_ANSWER_BYTES: u64 = 4 << 20;
/// What may follow the id in a name, in the order that such files are listed.
const SEPARATORS: [char; 3] = ['.', '_', '-'];

pub(super) struct Outputs<'a> {
    settings: &'a Settings,
    origin: Origin<'a>,
}

enum Origin<'a> {
    Folder(Sorted),
    /// A folder that `finch solve` wrote.
    Solved(Sorted, Records, Run),
    Harbor(&'a Trials),
}

/// A folder's files, by the task that they answer.
struct Sorted {
    index: Arc<FileIndex>,
    /// By folded id.
    by_task: BTreeMap<String, BTreeSet<(usize, PathBuf)>>,
}

/// What a model gave for one task.
#[derive(Default)]
pub(super) struct HandedIn {
    pub(super) files: Vec<PathBuf>,
    /// Of its text answers.
    pub(super) text: String,
    /// Where the images of its Markdown are sought.
    pub(super) index: Arc<FileIndex>,
    pub(super) attempt: Option<Attempt>,
    pub(super) transcript: Option<PathBuf>,
}

impl<'a> Outputs<'a> {
    pub(super) fn find(
        submission: &'a Submission,
        tasks: &[TaskSpec],
        settings: &'a Settings,
    ) -> Result<Self, Error> {
        let (folder, records) = (&submission.folder, Records::of(&submission.folder));
        let origin = match (&submission.trials, records.run()?) {
            (Some(trials), _) => Origin::Harbor(trials),
            (None, Some(run)) => {
                Origin::Solved(Sorted::new(folder, tasks, settings, true)?, records, run)
            }
            (None, None) => Origin::Folder(Sorted::new(folder, tasks, settings, false)?),
        };
        Ok(Self { settings, origin })
    }

    pub(super) fn of(&self, id: &str) -> Result<HandedIn, Error> {
        let mut handed_in = HandedIn::default();
        let mut paths = Vec::new();
        match &self.origin {
            Origin::Folder(sorted) => (paths, handed_in.index) = sorted.of(id),
            Origin::Solved(sorted, records, run) => {
                (paths, handed_in.index) = sorted.of(id);
                let awaited = Attempt::awaited(&run.agent, run.number);
                handed_in.attempt = Some(records.attempt(id)?.unwrap_or(awaited));
                handed_in.transcript =
                    Some(records.task_file(id, TRANSCRIPT)).filter(|path| path.is_file());
            }
            Origin::Harbor(trials) => {
                if let Some(folder) = trials.output_folder(id) {
                    handed_in.index = index_of(&folder)?;
                    let files = wanted_files(&handed_in.index, self.settings);
                    paths.extend(files.map(|(_, path)| path.clone()));
                }
                handed_in.attempt = Some(trials.attempt(id));
                handed_in.transcript = trials.transcript(id);
            }
        }
        let attempt = handed_in.attempt.as_ref();
        if attempt.is_none_or(|attempt| attempt.ending == Ending::Finished) {
            (handed_in.files, handed_in.text) = self.files_and_text(paths)?;
        }
        Ok(handed_in)
    }

    fn files_and_text(&self, paths: Vec<PathBuf>) -> Result<(Vec<PathBuf>, String), Error> {
        let (mut files, mut texts) = (Vec::new(), Vec::new());
        for path in paths {
            if self.settings.extensions.answers.has(&name_of(&path))
                && let Some(text) = read_answer(&path)?
            {
                texts.push(text);
            } else {
                files.push(path);
            }
        }
        Ok((files, texts.join("\n\n")))
    }
}

impl Sorted {
    /// `by_folder_alone` says that no file is named after its task.
    fn new(
        folder: &Path,
        tasks: &[TaskSpec],
        settings: &Settings,
        by_folder_alone: bool,
    ) -> Result<Self, Error> {
        let index = index_of(folder)?;
        let ids: BTreeSet<String> = tasks.iter().map(|task| fold(task.id())).collect();
        let mut by_subfolder = BTreeMap::<String, Vec<_>>::new();
        for (name, path) in wanted_files(&index, settings) {
            let subfolder = subfolder_of(path, folder).unwrap_or_default();
            by_subfolder
                .entry(subfolder)
                .or_default()
                .push((name, path));
        }
        let (mut by_task, mut strays) = (BTreeMap::<_, BTreeSet<_>>::new(), Vec::new());
        for (subfolder, files) in by_subfolder {
            let is_of_task = ids.contains(&subfolder)
                && (by_folder_alone || !is_batch(&subfolder, &files, &ids));
            for (name, path) in files {
                let (id, group) = match named_task(name, &ids) {
                    Some((id, group)) if is_of_task && id == subfolder => (id, group),
                    _ if is_of_task => (subfolder.as_str(), 0),
                    _ if by_folder_alone => continue,
                    Some(named) => named,
                    None if settings.extensions.images.has(name) => continue,
                    None => {
                        strays.push(name_of(path));
                        continue;
                    }
                };
                let own = by_task.entry(id.to_owned()).or_default();
                own.insert((group, path.clone()));
            }
        }
        if let Some(first) = strays.first() {
            let (folder, count) = (folder.display(), strays.len());
            warn!(
                "{folder}: {count} of its files, such as {first}, answer no task; name them <id>.* or <id>_*.*, \
                 or put them in a folder named <id>"
            );
        }
        Ok(Self { index, by_task })
    }

    fn of(&self, id: &str) -> (Vec<PathBuf>, Arc<FileIndex>) {
        let files = self.by_task.get(&fold(id)).into_iter().flatten();
        let paths = files.map(|(_, path)| path.clone()).collect();
        (paths, Arc::clone(&self.index))
    }
}

fn index_of(folder: &Path) -> Result<Arc<FileIndex>, Error> {
    let index = FileIndex::of_outputs(folder);
    // An output that we could not list would count as one that was not handed in.
    match &index.fault {
        Some(fault) => Err(Error::file(folder, fault)),
        None => Ok(Arc::new(index)),
    }
}

fn wanted_files<'a>(
    index: &'a FileIndex,
    settings: &'a Settings,
) -> impl Iterator<Item = (&'a str, &'a PathBuf)> {
    let ignored = &settings.extensions.ignored;
    index.iter().filter(|(name, _)| !ignored.has(name))
}

/// The folded name of the first folder on the way from `root` to a file.
fn subfolder_of(file: &Path, root: &Path) -> Option<String> {
    let first = file.parent()?.strip_prefix(root).ok()?.iter().next()?;
    Some(fold(&first.to_string_lossy()))
}

/// The task that a folded name starts with, and the position of the separator that follows it. The longest id wins,
/// so that task `7_b` keeps `7_b.xlsx` from task `7`.
fn named_task<'a>(name: &'a str, ids: &BTreeSet<String>) -> Option<(&'a str, usize)> {
    let stem_end = name.rfind('.').map_or(0, |dot| dot + 1);
    let (end, separator) = name[..stem_end]
        .rmatch_indices(SEPARATORS)
        .find(|(end, _)| ids.contains(&name[..*end]))?;
    let group = SEPARATORS.iter().position(|c| separator.starts_with(*c));
    Some((&name[..end], group.unwrap_or(0)))
}

/// Whether a folder only happens to have a task's name, as `1` does when it holds `5.xlsx` and `6.xlsx`.
fn is_batch(subfolder: &str, files: &[(&str, &PathBuf)], ids: &BTreeSet<String>) -> bool {
    let (mut others, mut unnamed) = (0, 0);
    for (name, _) in files {
        match named_task(name, ids) {
            Some((id, 0)) if id != subfolder => others += 1,
            Some(_) => {}
            None => unnamed += 1,
        }
    }
    others > unnamed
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
