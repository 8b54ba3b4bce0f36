//! The folder that holds one of an agent's attempts at every task: `ID/` for the outputs, and the records.

use std::path::PathBuf;

use serde_json::Value;
use tieout_run::Model;
use tieout_run::files::{FORMAT, replace, replace_json};

use super::workspace::Workspace;
use super::{SolveOptions, Solved, Work};
use crate::Error;
use crate::attempt::{Attempt, Ending, RECORDS, Records, Run, TRANSCRIPT, folder_name};
use crate::disk::{name_of, remove};
use crate::eval_set::subfolders;
use crate::handout::{ANSWER_IN_WORDS, Handout, copy_content};
use crate::tasks::is_clutter;

const MAX_OUTPUT_FILES: usize = 500;
/// Among a task's records: what a failed attempt left, which is not graded.
const LEFT: &str = "left";
/// Among a task's records: what the tools of an unfinished attempt said.
pub(super) const STEPS: &str = "steps.json";

pub(super) struct OutputFolder {
    path: PathBuf,
    pub(super) records: Records,
    run: Run,
}

impl OutputFolder {
    /// Fails if the folder holds any other agent's work.
    pub(super) fn check(
        options: &SolveOptions,
        number: u32,
        settings: Value,
    ) -> Result<Self, Error> {
        let path = options.outputs.join(folder_name(&options.name, number));
        let folder = Self {
            records: Records::of(&path),
            path,
            run: Run {
                format: FORMAT,
                agent: options.name.clone(),
                number,
                settings,
            },
        };
        let held = match folder.records.run()? {
            None if folder.holds_files() => "files that `finch solve` did not write".into(),
            Some(earlier)
                if earlier.settings != folder.run.settings
                    && folder.holds_results(options.retry_crashed)? =>
            {
                let changes = Model::differences(&earlier.settings, &folder.run.settings);
                format!("the work of another agent ({changes})")
            }
            _ => return Ok(folder),
        };
        Err(Error::file(
            &folder.path,
            format!("it holds {held}; choose another --name, or remove it"),
        ))
    }

    fn holds_files(&self) -> bool {
        let entries = self.path.read_dir().into_iter().flatten().flatten();
        entries
            .map(|entry| entry.file_name())
            .any(|name| !is_clutter(&name) && name != RECORDS)
    }

    fn holds_results(&self, retry_crashed: bool) -> Result<bool, Error> {
        let attempts = self.attempts()?;
        Ok(attempts.iter().any(|each| stands(each, retry_crashed)))
    }

    fn attempts(&self) -> Result<Vec<Attempt>, Error> {
        let mut attempts = Vec::new();
        for task in subfolders(&self.records.tasks_folder()).unwrap_or_default() {
            attempts.extend(self.records.attempt(&name_of(&task))?);
        }
        Ok(attempts)
    }

    pub(super) fn claim(&self) -> Result<(), Error> {
        replace_json(&self.records.run_file(), &self.run)
    }

    pub(super) fn number(&self) -> u32 {
        self.run.number
    }

    pub(super) fn costs(&self) -> Result<Vec<f64>, Error> {
        let attempts = self.attempts()?;
        Ok(attempts.iter().filter_map(|each| each.cost).collect())
    }

    pub(super) fn is_done(&self, handout: &Handout, retry_crashed: bool) -> Result<bool, Error> {
        let attempt = self.records.attempt(&handout.id)?;
        Ok(attempt.is_some_and(|attempt| {
            attempt.assignment == handout.hash && stands(&attempt, retry_crashed)
        }))
    }

    pub(super) fn solved(&self, handouts: &[Handout]) -> Result<Solved, Error> {
        let mut attempts = Vec::new();
        for handout in handouts {
            let saved = self.records.attempt(&handout.id)?;
            let current = saved.filter(|attempt| attempt.assignment == handout.hash);
            attempts.push((handout.id.clone(), current.unwrap_or(self.awaited())));
        }
        Ok(Solved {
            name: name_of(&self.path),
            attempts,
        })
    }

    fn awaited(&self) -> Attempt {
        Attempt::awaited(&self.run.agent, self.run.number)
    }

    pub(super) fn save(
        &self,
        handout: &Handout,
        workspace: &Workspace,
        work: Work,
    ) -> Result<(), Error> {
        let (id, files) = (&handout.id, workspace.outputs());
        let mut attempt = self.awaited();
        (attempt.ending, attempt.detail) = (work.ending, work.detail);
        (attempt.cost, attempt.seconds) = (work.cost, Some(work.seconds));
        attempt.assignment.clone_from(&handout.hash);
        if attempt.ending != Ending::Unfinished && files.len() > MAX_OUTPUT_FILES {
            attempt.ending = Ending::OutOfDisk;
            attempt.detail = format!("the limit is {MAX_OUTPUT_FILES} files");
        }
        let (handed_in, left) = (self.path.join(id), self.records.task_file(id, LEFT));
        for earlier in [&self.records.attempt_file(id), &handed_in, &left] {
            remove(earlier)?;
        }
        let kept_in = match attempt.ending {
            Ending::Finished => Some(&handed_in),
            Ending::Unfinished | Ending::OutOfDisk => None,
            _ => Some(&left),
        };
        if let Some(folder) = kept_in {
            for (name, path) in &files {
                copy_content(path, &folder.join(name))?;
            }
        }
        if attempt.ending == Ending::Finished
            && files.is_empty()
            && let Some(words) = work.transcript.last_words()
        {
            replace(&handed_in.join(ANSWER_IN_WORDS), words)?;
        }
        let transcript = work.transcript.into_json();
        replace_json(&self.records.task_file(id, TRANSCRIPT), &transcript)?;
        replace_json(&self.records.attempt_file(id), &attempt)?;
        if attempt.ending != Ending::Unfinished {
            remove(&self.records.task_file(id, STEPS))?;
        }
        Ok(())
    }
}

/// Whether an attempt is over for good.
fn stands(attempt: &Attempt, retry_crashed: bool) -> bool {
    match attempt.ending {
        Ending::Unfinished => false,
        Ending::Crashed => !retry_crashed,
        _ => true,
    }
}
