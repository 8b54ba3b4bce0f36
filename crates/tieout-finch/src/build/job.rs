//! The worker's side: one task, for each model in turn.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tieout_compare::{self as compare, Effect, FindingKind, Grade, Graded, Task, Verdict};
use tieout_run::files::replace;
use tieout_run::workers;

use super::cache::{Evidence, Stamp, Unit};
use super::preprocess::{Cases, Preprocessor};
use super::{Stages, load};
use crate::eval_set::{self, Brief, CACHE, Finding, Metadata, Ruling, Side};
use crate::evidence::{Case, Gallery, shortened};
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
    workers::serve(|job: Job| job.run().map_err(|error| error.to_string()))
}

impl Job {
    /// Returns the briefs only if it has nowhere to write them.
    fn run(&self) -> Result<Vec<Brief>, Error> {
        let mut dataset_cases = Cases::default();
        let task = self.prepare(&Metadata::read(&self.task)?, &mut dataset_cases);
        let (mut gallery, mut briefs) = (Gallery::default(), Vec::new());
        for unit in &self.units {
            gallery.forget_output();
            let brief = self.answer(
                unit,
                task.as_ref().map_err(String::as_str),
                &mut gallery,
                dataset_cases.clone(),
            )?;
            briefs.extend((self.stages == Stages::default()).then_some(brief));
        }
        Ok(briefs)
    }

    /// The error says why the task is excluded.
    fn prepare(&self, metadata: &Metadata, cases: &mut Cases) -> Result<Task, String> {
        if let Some(reason) = metadata.exclusion() {
            return Err(reason);
        }
        let [sources, files] = [Side::Source, Side::Reference]
            .map(|side| load::files(&self.task, metadata, side, &self.settings, cases));
        Task::new(
            sources,
            compare::Side {
                files,
                text: metadata.task.reference_text(),
            },
        )
        .map_err(|error| error.to_string())
    }

    fn answer(
        &self,
        unit: &Unit,
        task: Result<&Task, &str>,
        gallery: &mut Gallery,
        mut cases: Cases,
    ) -> Result<Brief, Error> {
        let (folder, settings) = (&unit.folder, &self.settings);
        let (metadata, mut stamp) = (Metadata::read(folder)?, Stamp::read(folder));
        let files = load::files(folder, &metadata, Side::Output, settings, &mut cases);
        let output = compare::Side {
            files,
            text: metadata.output_text(),
        };
        let is_missing = output.files.is_empty() && output.text.trim().is_empty();
        let graded = task
            .ok()
            .filter(|_| !is_missing)
            .map(|task| task.grade(output));
        let (ruling, reason) = match (task, &graded) {
            (Err(reason), _) => (Ruling::Excluded, reason.to_owned()),
            (_, None) => (
                Ruling::Missing,
                "No output was handed in for this task.".into(),
            ),
            (_, Some(graded)) => (ruling(&graded.grade), reason(&graded.grade)),
        };
        let mut evidence = Evidence::bare(&metadata, settings, ruling, reason);
        let findings = graded
            .as_ref()
            .map_or(&[][..], |graded| &graded.grade.findings);
        evidence.brief.findings = findings
            .iter()
            .take(SAVED_FINDINGS)
            .map(saved_finding)
            .collect();
        evidence.brief.findings_total = findings.len();

        if self.stages.preprocess {
            let sources = task.map_or(&[][..], Task::sources);
            let references = task.map_or(&[][..], |task| &task.reference().files);
            let sides = [
                sources,
                references,
                graded
                    .as_ref()
                    .map_or(&[][..], |graded| &graded.output.files),
            ];
            let preprocessor = Preprocessor::new(folder, settings, gallery, &mut cases)?;
            stamp.pages = preprocessor.run(&metadata, sides, self.stages.source_documents)?;
            (stamp.preprocess, stamp.cases) =
                (Some(unit.preprocess_fingerprint(self.stages)), cases.0);
        }
        if self.stages.prompts {
            // No stamp may vouch for pictures that are being replaced.
            Stamp::withdraw(folder)?;
            eval_set::remove(&folder.join(CACHE).join("screenshots"))?;
            if let Some((task, graded)) = task
                .ok()
                .zip(graded.as_ref())
                .filter(|_| ruling != Ruling::Unreadable)
            {
                self.illustrate(unit, task, graded, gallery, &mut evidence)?;
            }
            evidence.write(folder)?;
            stamp.prompts = Some(unit.fingerprint.clone());
            stamp.pictures = evidence
                .brief
                .pictures
                .iter()
                .map(|picture| picture.path.clone())
                .collect();
        }
        if self.stages != Stages::default() {
            stamp.write(folder)?;
        }
        Ok(evidence.brief)
    }

    fn illustrate(
        &self,
        unit: &Unit,
        task: &Task,
        graded: &Graded,
        gallery: &mut Gallery,
        evidence: &mut Evidence,
    ) -> Result<(), Error> {
        let gathered = Case {
            task,
            graded,
            text: &evidence.brief.task,
            settings: &self.settings,
        }
        .gather(gallery);
        for (picture, bytes) in gathered.draft.pictures.iter().zip(&gathered.pictures) {
            replace(&unit.folder.join(&picture.path), bytes)?;
        }
        evidence.brief.shown = gathered.draft.shares();
        evidence.brief.pictures = gathered.draft.pictures.clone();
        (evidence.brief.gaps, evidence.draft) = (gathered.gaps, gathered.draft);
        Ok(())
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
        stamp.prompts = stages.prompts.then(|| unit.fingerprint.clone());
    }
    stamp.write(&unit.folder)
}

fn ruling(grade: &Grade) -> Ruling {
    let gravest = grade.findings.first().filter(|_| grade.is_beyond_doubt());
    match (grade.verdict, gravest.map(|finding| finding.kind)) {
        (Verdict::Pass, _) if grade.is_beyond_doubt() => Ruling::Pass,
        (Verdict::Pass, _) => Ruling::PassWithNote,
        (Verdict::Review, _) => Ruling::Review,
        (Verdict::Fail, Some(FindingKind::MissingOutput)) => Ruling::Missing,
        (Verdict::Fail, Some(FindingKind::Unreadable)) => Ruling::Unreadable,
        (Verdict::Fail, Some(FindingKind::Untouched)) => Ruling::Untouched,
        (Verdict::Fail, _) => Ruling::Fail,
    }
}

fn reason(grade: &Grade) -> String {
    const NAMED: usize = 5;
    let mut lines: Vec<String> = grade
        .findings
        .iter()
        .take(NAMED)
        .map(|f| shortened(&f.to_string(), 500))
        .collect();
    if grade.verdict == Verdict::Pass {
        lines.insert(0, "The output matches the reference.".into());
    }
    if grade.findings.len() > NAMED {
        lines.push(format!(
            "And {} more findings.",
            grade.findings.len() - NAMED
        ));
    }
    lines.join("\n")
}

fn saved_finding(finding: &compare::Finding) -> Finding {
    let side = |value: &Value, formula: &Option<String>| {
        let formula = formula
            .as_ref()
            .map(|formula| format!(" ({formula})"))
            .unwrap_or_default();
        shortened(&format!("{}{formula}", compare::Brief(value)), 500)
    };
    let details = [
        finding
            .row_label
            .as_ref()
            .map(|label| format!("row {label}")),
        finding
            .column_label
            .as_ref()
            .map(|label| format!("column {label}")),
        finding
            .cells
            .filter(|cells| *cells > 1)
            .map(|cells| format!("{cells} cells, the first shown")),
        (finding.effect == Effect::Note).then(|| "only a note".into()),
    ];
    Finding {
        kind: finding.kind.to_string().replace(' ', "_"),
        sheet: finding.sheet.clone().unwrap_or_default(),
        range: finding.range.clone().unwrap_or_default(),
        expected: side(&finding.expected, &finding.expected_formula),
        found: side(&finding.found, &finding.found_formula),
        detail: details.into_iter().flatten().collect::<Vec<_>>().join(", "),
        downstream: finding.kind == FindingKind::Downstream,
    }
}
