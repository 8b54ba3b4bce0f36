//! Preprocessing and prompts. The file work of one task, for all models, is one job in a worker process: the source
//! and reference are read and drawn once, and a file that kills the worker costs only its own task.

pub(crate) mod assess;
mod cache;
mod job;
pub(crate) mod load;
mod preprocess;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

pub(crate) use cache::Evidence;
pub use job::serve_jobs;
pub(crate) use preprocess::SpecialCases;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tieout_run::files::{read_text, replace, replace_with};
use tieout_run::workers::{Bounds, Failure, Launcher, WorkerPool};
use tieout_run::{FolderLock, digest};
use tracing::warn;

use self::cache::{Stamp, Unit};
use self::job::Job;
use crate::disk;
use crate::disk::name_of;
use crate::eval_set::assessments::{self, SavedAssessment};
use crate::eval_set::{self, Metadata, RulesReport, prompts};
use crate::job_error::JobError;
use crate::layout::{ASSESSMENTS, MANIFEST, PROMPTS, PROMPTS_STAMP};
use crate::{Error, Ruling, Settings};

const SPECIAL_CASES: &str = "preprocessing_special_cases.log";

/// With neither stage, a job only applies the rules and writes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stages {
    pub preprocess: bool,
    /// Whether preprocessing also takes the source's documents. The evidence has them either way.
    pub source_documents: bool,
    pub prompts: bool,
}

impl Stages {
    fn writes_files(self) -> bool {
        self != Self::default()
    }
}

/// What a build did for one model.
#[derive(Clone, Debug, Default)]
pub struct Built {
    pub model: String,
    pub tasks: usize,
    /// Tasks whose files and settings were as before.
    pub unchanged: usize,
    /// Tasks that ran out of time or whose files the disk would not give, and that the next build tries again.
    pub interrupted: usize,
}

pub struct Build {
    settings: Settings,
    pool: WorkerPool<Job, Result<Vec<RulesReport>, JobError>>,
    /// Stands for all but the files that a result depends on.
    context: String,
    writes_prompts: bool,
}

impl Build {
    /// `launcher` starts a program that calls [`serve_jobs`].
    pub fn new(settings: Settings, launcher: Launcher, bounds: Bounds) -> Self {
        Self {
            context: digest(&json!([
                settings.version(),
                tieout_key::PROTOCOL,
                bounds.memory
            ])),
            settings,
            pool: WorkerPool::new(launcher, bounds),
            writes_prompts: true,
        }
    }

    /// The stage `prompts` then only assesses the outputs, and writes no prompt and no picture.
    pub fn without_prompts(self) -> Self {
        Self {
            writes_prompts: false,
            ..self
        }
    }

    /// Runs the stages on an organized eval set. `progress` gets the number of jobs each time that one ends.
    pub fn run(
        &self,
        root: &Path,
        models: &[String],
        stages: Stages,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<Vec<Built>, Error> {
        let mut folders = eval_set::subfolders(root)?;
        folders.retain(|folder| {
            folder.join(MANIFEST).is_file()
                || eval_set::task_folders(folder).is_ok_and(|t| !t.is_empty())
        });
        if folders.is_empty() {
            return Err(Error::file(
                root,
                "it holds no model's tasks; run `tieout finch organize` first",
            ));
        }
        let chosen = eval_set::choose_models(root, folders.clone(), models)?;
        let _locks = chosen
            .iter()
            .map(|folder| FolderLock::take(folder))
            .collect::<Result<Vec<_>, _>>()?;
        let units = chosen
            .iter()
            .map(|folder| self.units(eval_set::task_folders(folder)?));
        let units = units.collect::<Result<Vec<_>, _>>()?;
        let stale: Vec<Unit> = units
            .par_iter()
            .flatten()
            .filter(|unit| !unit.is_done(stages))
            .cloned()
            .collect();
        let jobs = by_task(&stale);
        self.pool
            .map(&jobs, |job| {
                self.work(job, stages).map(|_| progress(jobs.len()))
            })
            .into_iter()
            .collect::<Result<(), Error>>()?;
        if stages.preprocess {
            write_special_cases(root, &folders)?;
        }
        chosen
            .par_iter()
            .zip(&units)
            .map(|(folder, units)| self.finish(folder, units, &stale, stages))
            .collect()
    }

    /// Writes one model's results, and counts its tasks. `stale` are those of all models that this run has worked on.
    fn finish(
        &self,
        folder: &Path,
        units: &[Unit],
        stale: &[Unit],
        stages: Stages,
    ) -> Result<Built, Error> {
        let redone: Vec<&Unit> = stale
            .iter()
            .filter(|unit| unit.folder.parent() == Some(folder))
            .collect();
        if stages.prompts {
            self.write_results(folder, units, !redone.is_empty())?;
        }
        let interrupted = redone.iter().filter(|unit| !unit.is_done(stages)).count();
        Ok(Built {
            model: name_of(folder),
            tasks: units.len(),
            unchanged: units.len() - redone.len(),
            interrupted,
        })
    }

    fn write_results(
        &self,
        model_folder: &Path,
        units: &[Unit],
        has_changed: bool,
    ) -> Result<(), Error> {
        if has_changed || !model_folder.join(ASSESSMENTS).is_file() {
            let mut all = Vec::new();
            for Unit { folder, .. } in units {
                let Evidence {
                    brief, checklist, ..
                } = Evidence::read(folder)?;
                all.push(SavedAssessment {
                    task_id: name_of(folder),
                    brief,
                    checklist,
                });
            }
            assessments::write(model_folder, &all)?;
        }
        if self.writes_prompts {
            return write_prompts(model_folder, units, has_changed);
        }
        if has_changed {
            disk::remove(&model_folder.join(PROMPTS_STAMP))?;
            disk::remove(&model_folder.join(PROMPTS))?;
        }
        Ok(())
    }

    /// What the rules say of some task folders, in which nothing is written.
    pub(crate) fn apply_rules(&self, folders: &[PathBuf]) -> Result<Vec<RulesReport>, Error> {
        let briefs = self
            .pool
            .map(&self.units(folders.to_vec())?, |unit| {
                self.work(std::slice::from_ref(unit), Stages::default())
            })
            .into_iter()
            .collect::<Result<Vec<_>, _>>()?;
        Ok(briefs.concat())
    }

    fn units(&self, folders: Vec<PathBuf>) -> Result<Vec<Unit>, Error> {
        folders
            .into_par_iter()
            .map(|folder| Unit::new(folder, &self.context, self.writes_prompts))
            .collect()
    }

    /// Runs one task's job. If the worker dies, finds out whose file did it: the dataset's, or which model's.
    fn work(&self, units: &[Unit], stages: Stages) -> Result<Vec<RulesReport>, Error> {
        let Some(first) = units.first() else {
            return Ok(Vec::new());
        };
        let first_failure = match self.try_job(&first.folder, units, stages)? {
            Ok(briefs) => return Ok(briefs),
            Err(failure) => failure,
        };
        let of_dataset = self.try_job(&first.folder, &[], stages)?.err();
        let mut briefs = Vec::new();
        for unit in units
            .iter()
            .filter(|unit| !stages.writes_files() || !unit.is_done(stages))
        {
            // A worker may also have been killed from outside, so only a job that ran out of time is not repeated.
            let is_known = units.len() == 1 && matches!(first_failure, Failure::TimedOut(_));
            let outcome = match &of_dataset {
                Some(failure) => Err(failure.clone()),
                None if is_known => Err(first_failure.clone()),
                None => self.try_job(&first.folder, std::slice::from_ref(unit), stages)?,
            };
            match outcome {
                Ok(done) => briefs.extend(done),
                Err(failure) => {
                    briefs.push(self.give_up(unit, stages, &failure, of_dataset.is_some())?)
                }
            }
        }
        Ok(briefs)
    }

    /// The inner error is the worker's death. With no units, it only opens the source and the reference in `task`.
    fn try_job(
        &self,
        task: &Path,
        units: &[Unit],
        stages: Stages,
    ) -> Result<Result<Vec<RulesReport>, Failure>, Error> {
        let job = Job {
            task: task.to_owned(),
            units: units.to_vec(),
            stages,
            settings: self.settings.clone(),
        };
        match self.pool.run(&job) {
            Ok(done) => done
                .map(Ok)
                .map_err(|error| Error::Settings(error.to_string())),
            Err(failure @ Failure::CannotStart(_)) => Err(Error::Settings(failure.to_string())),
            Err(failure) => Ok(Err(failure)),
        }
    }

    fn give_up(
        &self,
        unit: &Unit,
        stages: Stages,
        failure: &Failure,
        of_dataset: bool,
    ) -> Result<RulesReport, Error> {
        let (ruling, cure) = match failure {
            Failure::TimedOut(_) => (Ruling::Interrupted, "; run again, or raise --task-timeout"),
            Failure::OutOfMemory(_) if of_dataset => (Ruling::Excluded, "; raise --worker-memory"),
            Failure::OutOfMemory(_) => (Ruling::Crashed, "; raise --worker-memory"),
            _ if of_dataset => (Ruling::Excluded, ""),
            _ => (Ruling::Crashed, ""),
        };
        let reason = format!(
            "on the {}, {failure}{cure}",
            if of_dataset {
                "source or reference"
            } else {
                "output"
            }
        );
        warn!("{}: {reason}", unit.folder.display());
        let evidence = Evidence::bare(
            &Metadata::read(&unit.folder)?,
            &self.settings,
            ruling,
            reason,
        );
        if stages.writes_files() {
            job::save_failure(unit, stages, &evidence)?;
        }
        Ok(evidence.brief)
    }
}

/// The jobs, the largest first, so that no worker is left with a long one at the end.
fn by_task(units: &[Unit]) -> Vec<Vec<Unit>> {
    let mut jobs = BTreeMap::<&str, Vec<Unit>>::new();
    units.iter().for_each(|unit| {
        jobs.entry(&unit.dataset_side)
            .or_default()
            .push(unit.clone())
    });
    let mut jobs: Vec<Vec<Unit>> = jobs.into_values().collect();
    jobs.sort_by_key(|units| std::cmp::Reverse(units.iter().map(|unit| unit.bytes).sum::<u64>()));
    jobs
}

/// Lists the cases of every model, also of those that this run left alone.
fn write_special_cases(root: &Path, model_folders: &[PathBuf]) -> Result<(), Error> {
    let mut log = String::new();
    for model in model_folders {
        for task in eval_set::task_folders(model)? {
            let place = format!("model={}\tid={}", name_of(model), name_of(&task));
            log.extend(
                Stamp::read(&task)
                    .cases
                    .iter()
                    .map(|(tag, fields)| format!("[{tag}]\t{place}\t{fields}\n")),
            );
        }
    }
    let path = root.join(SPECIAL_CASES);
    if log.is_empty() {
        disk::remove(&path)
    } else {
        replace(&path, log)
    }
}

fn write_prompts(model_folder: &Path, units: &[Unit], has_changed: bool) -> Result<(), Error> {
    let (path, stamp_path) = (model_folder.join(PROMPTS), model_folder.join(PROMPTS_STAMP));
    if !has_changed
        && read_text(&stamp_path).is_ok_and(|saved| saved == prompts_stamp(&path, units))
    {
        return Ok(());
    }
    disk::remove(&stamp_path)?;
    replace_with(&path, |out| {
        units.iter().try_for_each(|Unit { folder, .. }| {
            let Evidence { brief, draft, .. } = Evidence::read(folder).map_err(io::Error::other)?;
            let parts = if draft.rubric.is_empty() {
                Vec::new()
            } else {
                draft.parts(folder).map_err(io::Error::other)?
            };
            prompts::write_line(out, &name_of(folder), &parts, &brief)
        })
    })?;
    replace(&stamp_path, prompts_stamp(&path, units))
}

/// Stands for the evidence that a prompt file was made from, and for its length.
fn prompts_stamp(path: &Path, units: &[Unit]) -> String {
    let fingerprints: Vec<&str> = units.iter().map(|unit| unit.fingerprint.as_str()).collect();
    digest(&json!([
        fingerprints,
        path.metadata().map(|file| file.len()).ok()
    ]))
}
