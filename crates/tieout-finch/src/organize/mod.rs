//! Copies each task's files and each model's outputs into the eval set. The originals are only read.

mod folder;
mod harbor_job;
mod outputs;
mod submissions;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::json;
use tieout_run::FolderLock;
use tieout_run::files::refuse_later_format;
use tieout_run::files::{FORMAT, replace_json};
use tieout_run::{Shard, digest};
use tracing::warn;

use self::folder::Plan;
use self::outputs::Outputs;
use crate::disk;
use crate::disk::{hash_file, name_of};
use crate::eval_set::{FileRole, Manifest};
use crate::keys::Keys;
use crate::layout::{ASSESSMENTS, MANIFEST, PROMPTS, PROMPTS_STAMP};
use crate::tasks::{TaskFiles, TaskSet, TaskSpec};
use crate::{Error, KeySource, Settings};

/// A task's files, each with the hash of its content.
struct Located<'a> {
    task: &'a TaskSpec,
    files: TaskFiles,
    hashes: BTreeMap<PathBuf, String>,
}

/// [`organize_with_keys`], without keys.
pub fn organize(
    dataset: &Path,
    outputs: &Path,
    target: &Path,
    models: &[String],
    shard: Option<Shard>,
    settings: &Settings,
) -> Result<Vec<String>, Error> {
    organize_with_keys(
        dataset,
        outputs,
        target,
        models,
        shard,
        settings,
        &KeySource::Off,
    )
}

/// Gives every task a folder for every chosen model, also where there is no output. Returns the models' names.
pub fn organize_with_keys(
    dataset: &Path,
    outputs: &Path,
    target: &Path,
    models: &[String],
    shard: Option<Shard>,
    settings: &Settings,
    keys: &KeySource,
) -> Result<Vec<String>, Error> {
    let set = TaskSet::load(dataset, &[outputs, target])?;
    let keys = Keys::load(keys, dataset, &set)?;
    let submissions = submissions::find(dataset, outputs, target, models)?;
    let located: Vec<Located<'_>> = set
        .tasks
        .par_iter()
        .map(|task| Located::new(&set, task))
        .collect();
    let by_id: BTreeMap<&str, String> = located
        .iter()
        .map(|task| (task.task.id(), task.hash()))
        .collect();
    let ours: Vec<_> = located
        .iter()
        .filter(|task| shard.is_none_or(|shard| shard.holds(task.task.id())))
        .collect();
    let ids = ours.iter().map(|task| task.task.id().to_owned()).collect();
    let manifest = Manifest {
        format: FORMAT,
        dataset: digest(&json!(by_id)),
        shard,
        tasks: ids,
        keys: keys.as_ref().map(Keys::hash),
    };

    for folder in submissions.iter().map(|each| target.join(&each.name)) {
        let earlier = Manifest::read(&folder)
            .ok()
            .flatten()
            .and_then(|earlier| earlier.shard);
        if let Some(earlier) =
            earlier.filter(|earlier| shard.is_some_and(|shard| shard != *earlier))
        {
            return Err(Error::file(
                target,
                format!("it holds shard {earlier}; give each shard its own --target-dir"),
            ));
        }
    }
    for submission in &submissions {
        let found = Outputs::find(submission, &set.tasks, settings)?;
        let folder = target.join(&submission.name);
        let _lock = FolderLock::take(&folder)?;
        refuse_later_format(&folder.join(MANIFEST))?;
        let changed = ours
            .par_iter()
            .map(|task| task.copy_into(&folder, &set, keys.as_ref(), &found))
            .collect::<Result<Vec<bool>, Error>>();
        let is_same = Manifest::read(&folder).is_ok_and(|saved| saved.as_ref() == Some(&manifest));
        // Prompts about files that are gone must not be judged.
        if !is_same
            || changed
                .as_ref()
                .map_or(true, |changed| changed.contains(&true))
        {
            [ASSESSMENTS, PROMPTS, PROMPTS_STAMP]
                .iter()
                .try_for_each(|name| disk::remove(&folder.join(name)))?;
        }
        changed?;
        if !is_same {
            replace_json(&folder.join(MANIFEST), &manifest)?;
        }
    }
    for task in ours.iter().filter(|task| !task.files.problems.is_empty()) {
        warn!(
            "task {} is excluded: {}",
            task.task.id(),
            task.files.problems.join("; ")
        );
    }
    Ok(submissions.into_iter().map(|each| each.name).collect())
}

impl<'a> Located<'a> {
    fn new(set: &TaskSet, task: &'a TaskSpec) -> Self {
        let mut files = set.files(task);
        let paths = files.sources.iter().chain(&files.references);
        let hashes: BTreeMap<_, _> = paths
            .clone()
            .filter_map(|path| Some((path.clone(), hash_file(path)?)))
            .collect();
        let unreadable = paths.filter(|path| !hashes.contains_key(*path));
        files
            .problems
            .extend(unreadable.map(|path| format!("{} cannot be read", name_of(path))));
        files.sources.retain(|path| hashes.contains_key(path));
        files.references.retain(|path| hashes.contains_key(path));
        Self {
            task,
            files,
            hashes,
        }
    }

    /// Fills the task's folder in a model's. Says whether anything in it changed.
    fn copy_into(
        &self,
        folder: &Path,
        set: &TaskSet,
        keys: Option<&Keys>,
        found: &Outputs,
    ) -> Result<bool, Error> {
        let mut plan = Plan::new(
            self.task,
            &self.files.problems,
            keys.map(|keys| keys.plan(self.task)),
        );
        plan.add(
            FileRole::Source,
            &self.files.sources,
            &set.index,
            &self.hashes,
        );
        plan.add(
            FileRole::Reference,
            &self.files.references,
            &set.index,
            &self.hashes,
        );
        plan.add_output(found.of(self.task.id())?);
        plan.carry_out(&folder.join(self.task.id()))
    }

    /// Stands for what is asked and what is right, wherever the files lie.
    fn hash(&self) -> String {
        let texts = [
            self.task.text("instruction_en"),
            self.task.text("task_constraints"),
            self.task.reference_text(),
        ];
        digest(&json!([
            texts,
            self.hashes_of(&self.files.sources),
            self.hashes_of(&self.files.references)
        ]))
    }

    fn hashes_of(&self, paths: &[PathBuf]) -> Vec<Option<&String>> {
        paths.iter().map(|path| self.hashes.get(path)).collect()
    }
}
