//! Pictures for the report, where a build made none.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tieout_run::files::{FORMAT, read_saved};

use super::{Inspector, Question};
use crate::eval_set::{CACHE, hash_file};
use crate::tasks::is_plain_name;
use crate::{Picture, Ruling, Scorecard, TaskResult};

/// `pictures.json` in a task's cache.
#[derive(Serialize, Deserialize)]
pub(super) struct Drawn {
    format: u32,
    /// A hash of the build's stamp, which changes with any of the task's files.
    stamp: Option<String>,
    pictures: Vec<Picture>,
}

impl Drawn {
    pub(super) fn path(folder: &Path) -> PathBuf {
        folder.join(CACHE).join("pictures.json")
    }

    pub(super) fn new(folder: &Path, pictures: Vec<Picture>) -> Self {
        Self {
            format: FORMAT,
            stamp: hash_file(&folder.join(CACHE).join("stamp.json")),
            pictures,
        }
    }

    /// With paths that are usable as they are.
    fn current(folder: &Path) -> Option<Vec<Picture>> {
        let saved: Self = read_saved(&Self::path(folder)).ok()?;
        if saved.stamp != Self::new(folder, Vec::new()).stamp {
            return None;
        }
        let pictures = saved.pictures.into_iter().map(|picture| {
            let path = picture.path_in(folder).filter(|path| path.is_file())?;
            Some(Picture { path, ..picture })
        });
        pictures.collect()
    }
}

impl Inspector {
    /// Gives pictures to the tasks that were assessed without prompts. They are drawn once, and kept in the eval set.
    pub fn illustrate(&self, card: &mut Scorecard) {
        let bare = card
            .results
            .tasks
            .iter_mut()
            .filter(|task| lacks_pictures(task) && is_plain_name(&task.id));
        let bare: Vec<&mut TaskResult> = bare.collect();
        let folders: Vec<PathBuf> = bare.iter().map(|task| card.folder.join(&task.id)).collect();
        let drawn = self
            .pool
            .map(&folders, |folder| match Drawn::current(folder) {
                Some(pictures) => Ok(pictures),
                None => self
                    .ask(folder, Question::Illustrate)
                    .map(|_| Drawn::current(folder).unwrap_or_default()),
            });
        for (task, drawn) in bare.into_iter().zip(drawn) {
            match drawn {
                Ok(pictures) => task.brief.pictures = pictures,
                Err(problem) => task
                    .brief
                    .gaps
                    .push(format!("No picture could be drawn: {problem}")),
            }
        }
    }
}

/// A task with a prompt has had its pictures drawn.
fn lacks_pictures(task: &TaskResult) -> bool {
    let brief = &task.brief;
    let is_readable = matches!(
        brief.ruling,
        Ruling::Pass | Ruling::PassWithNote | Ruling::Fail | Ruling::Review | Ruling::Untouched
    );
    is_readable && brief.shown.is_empty() && brief.pictures.is_empty()
}
