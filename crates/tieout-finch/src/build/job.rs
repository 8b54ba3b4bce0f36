//! The worker's side: one task, for each model in turn.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tieout_compare::{self as compare, Task};
use tieout_run::workers;

use super::assess::{Assessed, Assessor, Exclusion, Opened, saved_finding};
use super::cache::{Evidence, Stamp, Unit};
use super::preprocess::{Preprocessor, SpecialCases};
use super::{Stages, load};
use crate::attempt::{Attempt, Ending};
use crate::disk;
use crate::eval_set::{FileRole, Metadata, RulesReport, Ruling};
use crate::evidence::{Case, Gallery};
use crate::job_error::JobError;
use crate::layout::CACHE;
use crate::{Error, Settings};

/// How many findings are saved with a verdict. The prompt holds as many as fit.
const SAVED_FINDINGS: usize = 100;

#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    /// A folder with the task's source and reference.
    pub(super) task: PathBuf,
    pub(super) units: Vec<Unit>,
    pub(super) stages: Stages,
    pub(super) settings: Settings,
}

/// Answers a [`Build`](super::Build)'s jobs on standard input until it closes that.
pub fn serve_jobs() -> io::Result<()> {
    workers::serve(|job: Job| job.run().map_err(JobError::new))
}

impl Job {
    /// Returns the briefs only if it has nowhere to write them.
    fn run(&self) -> Result<Vec<RulesReport>, Error> {
        let mut dataset_cases = SpecialCases::default();
        let assessor = Assessor::open(
            &self.task,
            &Metadata::read(&self.task)?,
            &self.settings,
            &mut dataset_cases,
        );
        let (mut gallery, mut briefs) = (Gallery::default(), Vec::new());
        for unit in &self.units {
            gallery.forget_output();
            let brief =
                self.answer(unit, assessor.as_ref(), &mut gallery, dataset_cases.clone())?;
            if !self.stages.writes_files() {
                briefs.push(brief);
            }
        }
        Ok(briefs)
    }

    fn answer(
        &self,
        unit: &Unit,
        assessor: Result<&Assessor, &Exclusion>,
        gallery: &mut Gallery,
        mut cases: SpecialCases,
    ) -> Result<RulesReport, Error> {
        let (folder, settings) = (&unit.folder, &self.settings);
        let (metadata, mut stamp) = (Metadata::read(folder)?, Stamp::read(folder));
        let files = load::files(folder, &metadata, FileRole::Output, settings, &mut cases);
        let attempt = metadata.attempt();
        let problem = attempt.as_ref().and_then(Attempt::problem);
        let is_unfinished = attempt.is_some_and(|attempt| attempt.ending == Ending::Unfinished);
        let mut assessed = match (assessor, files) {
            (Err(fault @ Exclusion::Unread(_)), _) => {
                return self.put_off(unit, &metadata, fault.to_string());
            }
            (Err(exclusion), _) => Assessed::bare(Ruling::Excluded, exclusion.to_string()),
            (_, Err(fault)) => {
                return self.put_off(unit, &metadata, Exclusion::Unread(fault).to_string());
            }
            _ if is_unfinished => {
                return self.put_off(unit, &metadata, problem.unwrap_or_default());
            }
            (Ok(assessor), Ok(files)) => assessor.assess(compare::Deliverable {
                files,
                text: metadata.output_text(),
            }),
        };
        if let (Ruling::Missing, Some(problem)) = (assessed.ruling, problem) {
            assessed.reason = problem;
        }
        let names_files = metadata.has_several_files();
        let mut evidence = Evidence::bare(&metadata, settings, assessed.ruling, assessed.reason);
        evidence.brief.findings = assessed
            .findings
            .iter()
            .take(SAVED_FINDINGS)
            .map(|finding| saved_finding(finding, names_files))
            .collect();
        evidence.brief.findings_total = assessed.findings.len();
        evidence.checklist = assessed.checklist;
        let task = assessor.map(Assessor::task);

        if self.stages.preprocess {
            let sources = task.map_or(&[][..], Task::sources);
            let references = task.map_or(&[][..], |task| &task.reference().files);
            let sides = [
                sources,
                references,
                assessed.output.as_ref().map_or(&[][..], Opened::files),
            ];
            let preprocessor = Preprocessor::new(folder, settings, gallery, &mut cases)?;
            stamp.pages = preprocessor.run(&metadata, sides, self.stages.source_documents)?;
            (stamp.preprocess, stamp.cases) =
                (Some(unit.preprocess_fingerprint(self.stages)), cases.0);
        }
        if self.stages.prompts {
            // No stamp may vouch for pictures that are being replaced.
            Stamp::withdraw(folder)?;
            disk::remove(&folder.join(CACHE).join("screenshots"))?;
            if let (Ok(task), Some(output)) = (task, assessed.output)
                && unit.needs_prompt
                && task.has_reference()
                && assessed.ruling != Ruling::Unreadable
            {
                let (graded, text) = (output.graded(task), evidence.brief.task.clone());
                let case = Case {
                    task,
                    graded: &graded,
                    findings: &assessed.findings,
                    text: &text,
                    settings,
                };
                let gathered = case.gather(gallery);
                evidence.brief.pictures = gathered.save_pictures(folder)?;
                evidence.brief.shown = gathered.draft.shares();
                (evidence.brief.gaps, evidence.draft) = (gathered.gaps, gathered.draft);
            }
            evidence.write(folder)?;
            stamp.vouch_for_evidence(unit);
            stamp.pictures = evidence
                .brief
                .pictures
                .iter()
                .map(|picture| picture.path.clone())
                .collect();
        }
        if self.stages.writes_files() {
            stamp.write(folder)?;
        }
        Ok(evidence.brief)
    }

    /// Our own fault in reading a file leaves the task unscored, and is not remembered.
    fn put_off(
        &self,
        unit: &Unit,
        metadata: &Metadata,
        reason: String,
    ) -> Result<RulesReport, Error> {
        let evidence = Evidence::bare(metadata, &self.settings, Ruling::Interrupted, reason);
        if self.stages.writes_files() {
            save_failure(unit, self.stages, &evidence)?;
        }
        Ok(evidence.brief)
    }
}

/// Records a task whose worker died. One that only ran out of time stays undone, so the next build tries again.
pub(super) fn save_failure(unit: &Unit, stages: Stages, evidence: &Evidence) -> Result<(), Error> {
    let mut stamp = Stamp::default();
    stamp.cases.push((
        "WORKER_FAIL".into(),
        format!(
            "error={}",
            evidence.brief.reason.replace(char::is_control, " ")
        ),
    ));
    let mut metadata = Metadata::read(&unit.folder)?;
    if stages.preprocess && !metadata.is_preprocessed() {
        metadata
            .task
            .fields
            .insert("preprocess_info".into(), Value::Array(Vec::new()));
        metadata.write(&unit.folder)?;
    }
    evidence.write(&unit.folder)?;
    if evidence.brief.ruling != Ruling::Interrupted {
        stamp.preprocess = stages
            .preprocess
            .then(|| unit.preprocess_fingerprint(stages));
        if stages.prompts {
            stamp.vouch_for_evidence(unit);
        }
    }
    stamp.write(&unit.folder)
}
