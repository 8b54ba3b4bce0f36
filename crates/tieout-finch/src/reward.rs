//! Grades one answer to a set of one task by the rules, as the verifier of another harness does.

use std::fs;
use std::path::Path;

use serde::Serialize;

use crate::eval_set::assessments;
use crate::handout::{answer_files, copy_content};
use crate::{Build, Error, KeySource, Ruling, Settings, Stages, TaskSet, organize_with_keys};

/// Only numbers, as Harbor's `reward.json` must hold.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Reward {
    /// 1 for a pass, and otherwise 0.
    pub reward: u8,
    /// 1 if the rules cannot tell, which earns no reward.
    pub review: u8,
    pub credit: f64,
    pub credit_high: f64,
    #[serde(skip)]
    pub reason: String,
}

impl Reward {
    /// `output` is the folder with the answer's files. Fails if the fault is ours or the task's.
    pub fn of(
        dataset: &Path,
        output: &Path,
        settings: &Settings,
        build: &Build,
    ) -> Result<Self, Error> {
        let set = TaskSet::load(dataset, &[output])?;
        let [task] = &set.tasks[..] else {
            return Err(Error::file(
                dataset,
                "it holds several tasks; grade those with `tieout finch run`",
            ));
        };
        let scratch = tempfile::tempdir().map_err(Error::io("create", &std::env::temp_dir()))?;
        let (outputs, eval_set) = (scratch.path().join("outputs"), scratch.path().join("set"));
        let handed_in = outputs.join("agent").join(task.id());
        fs::create_dir_all(&handed_in).map_err(Error::io("create", &handed_in))?;
        for (name, path) in answer_files(output) {
            copy_content(&path, &handed_in.join(name))?;
        }
        organize_with_keys(
            dataset,
            &outputs,
            &eval_set,
            &[],
            None,
            settings,
            &KeySource::Dataset,
        )?;
        let stages = Stages {
            prompts: true,
            ..Stages::default()
        };
        build.run(&eval_set, &[], stages, &|_| {})?;
        let Some(assessed) = assessments::read(&eval_set.join("agent"))?.pop() else {
            return Err(Error::file(dataset, "its task was not assessed"));
        };
        let (ruling, reason) = (assessed.brief.ruling, assessed.brief.reason);
        match (ruling, assessed.checklist) {
            (Ruling::Excluded | Ruling::Crashed | Ruling::Interrupted, _) | (_, None) => {
                Err(Error::Settings(format!("no reward is given: {reason}")))
            }
            (_, Some(checklist)) => Ok(Self {
                reward: (ruling == Ruling::Pass).into(),
                review: (ruling == Ruling::Review).into(),
                credit: checklist.credit,
                credit_high: checklist.credit_high,
                reason,
            }),
        }
    }
}
