//! Grades one output, by its task's key or without one, and words the ruling.

use std::path::Path;

use serde_json::Value;
use tieout_compare::aligned::Alignment;
use tieout_compare::{
    self as compare, Effect, FindingKind, Grade, Graded, Task, TaskError, Verdict,
};
use tieout_key::{Checklist, KeyError, KeyedTask, Standing, Status};

use super::load;
use super::preprocess::SpecialCases;
use crate::Settings;
use crate::eval_set::{FileRole, Metadata, Ruling, SavedFinding};
use crate::keys::open_task;
use crate::quoting::shortened;

/// How many findings or checks a reason names.
const NAMED: usize = 5;
const MAX_LINE_CHARS: usize = 500;

/// A task, prepared once for the outputs of all models.
pub(crate) enum Assessor {
    Keyed(Box<KeyedTask>),
    /// All that the reference holds counts.
    Plain(Task),
}

/// Why no model can be scored on a task.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Exclusion {
    #[error("{0}")]
    Organizing(String),
    /// Only for now.
    #[error("{0}; the next run tries again")]
    Unread(#[from] crate::Error),
    #[error(transparent)]
    Files(#[from] TaskError),
    #[error("its key cannot be used: {0}")]
    Key(#[from] KeyError),
    #[error("{0}; correct the key, and test it with `tieout finch audit`")]
    KeyFailsReference(String),
}

pub(crate) struct Assessed {
    pub(crate) ruling: Ruling,
    pub(crate) reason: String,
    pub(crate) findings: Vec<compare::Finding>,
    pub(crate) checklist: Option<Checklist>,
    /// `None` if nothing was handed in.
    pub(crate) output: Option<Opened>,
}

/// An output that has been read and recalculated.
pub(crate) enum Opened {
    Aligned(Alignment),
    Graded(Graded),
}

impl Opened {
    pub(crate) fn files(&self) -> &[compare::File] {
        match self {
            Self::Aligned(alignment) => &alignment.output().files,
            Self::Graded(graded) => &graded.output.files,
        }
    }

    /// With every difference from the reference, which is what a whole prompt shows.
    pub(crate) fn graded(self, task: &Task) -> Graded {
        match self {
            Self::Aligned(alignment) => task.grade_aligned(alignment),
            Self::Graded(graded) => graded,
        }
    }
}

impl Assessor {
    /// Opens the source and the reference in a task's folder.
    pub(crate) fn open(
        folder: &Path,
        metadata: &Metadata,
        settings: &Settings,
        cases: &mut SpecialCases,
    ) -> Result<Self, Exclusion> {
        if let Some(reason) = metadata.exclusion() {
            return Err(Exclusion::Organizing(reason));
        }
        let [sources, files] = [FileRole::Source, FileRole::Reference]
            .map(|side| load::files(folder, metadata, side, settings, cases));
        let reference = compare::Deliverable {
            files: files?,
            text: metadata.task.reference_text(),
        };
        let plan = metadata.key_plan()?;
        let task = open_task(sources?, reference, plan.as_ref())?;
        let Some(plan) = plan else {
            return Ok(Self::Plain(task));
        };
        let is_derived = plan.key.is_none();
        let keyed = plan.apply(task, &metadata.task.assignment().whole_instruction())?;
        // Deriving has tried the key on the reference already.
        if !is_derived && let Some(problem) = keyed.failed_by_reference().into_iter().next() {
            return Err(Exclusion::KeyFailsReference(problem));
        }
        Ok(Self::Keyed(Box::new(keyed)))
    }

    pub(crate) fn task(&self) -> &Task {
        match self {
            Self::Keyed(keyed) => keyed.task(),
            Self::Plain(task) => task,
        }
    }

    pub(crate) fn assess(&self, output: compare::Deliverable) -> Assessed {
        let is_missing = output.files.is_empty() && output.text.trim().is_empty();
        let mut assessed = match self {
            Self::Keyed(keyed) => by_key(keyed, output),
            Self::Plain(_) if is_missing => Assessed::bare(Ruling::Missing, String::new()),
            Self::Plain(task) => by_reference(task.grade(output)),
        };
        if is_missing {
            assessed.reason = "No output was handed in for this task.".into();
            assessed.findings.clear();
            assessed.output = None;
        }
        assessed
    }
}

impl Assessed {
    pub(crate) fn bare(ruling: Ruling, reason: String) -> Self {
        Self {
            ruling,
            reason,
            findings: Vec::new(),
            checklist: None,
            output: None,
        }
    }
}

fn by_key(keyed: &KeyedTask, output: compare::Deliverable) -> Assessed {
    let assessment = keyed.assess(output);
    let ruling = match (assessment.standing, assessment.checklist.verdict()) {
        (Standing::Missing, _) => Ruling::Missing,
        (Standing::Unreadable, _) => Ruling::Unreadable,
        (Standing::Untouched, _) => Ruling::Untouched,
        (_, Verdict::Pass) => Ruling::Pass,
        (_, Verdict::Fail) => Ruling::Fail,
        (_, Verdict::Review) => Ruling::Review,
    };
    Assessed {
        ruling,
        reason: reason_of_checks(&assessment.checklist),
        findings: assessment.findings(),
        checklist: Some(assessment.checklist),
        output: Some(Opened::Aligned(assessment.alignment)),
    }
}

/// The checks that stand in the way of a pass, each with its first finding.
pub(crate) fn reason_of_checks(checklist: &Checklist) -> String {
    let met = checklist
        .checks
        .iter()
        .filter(|check| check.status == Status::Met)
        .count();
    let mut lines = vec![format!(
        "{met} of {} checks are met.",
        checklist.checks.len()
    )];
    let mut open: Vec<_> = checklist
        .checks
        .iter()
        .filter(|check| check.is_against() || check.status == Status::Undecided)
        .collect();
    open.sort_by_key(|check| (!check.required, check.status == Status::Undecided));
    for check in open.iter().take(NAMED) {
        let optional = if check.required || checklist.pass_at.is_some() {
            ""
        } else {
            ", not required"
        };
        let finding = check
            .findings
            .first()
            .map(|finding| format!(" {finding}"))
            .unwrap_or_default();
        lines.push(shortened(
            &format!("{} ({}{optional}).{finding}", check.asks, check.status),
            MAX_LINE_CHARS,
        ));
    }
    if open.len() > NAMED {
        lines.push(format!("And {} more checks.", open.len() - NAMED));
    }
    lines.join("\n")
}

fn by_reference(graded: Graded) -> Assessed {
    Assessed {
        ruling: ruling(&graded.grade),
        reason: reason(&graded.grade),
        findings: graded.grade.findings.clone(),
        checklist: None,
        output: Some(Opened::Graded(graded)),
    }
}

fn ruling(grade: &Grade) -> Ruling {
    let gravest = if grade.is_beyond_doubt() {
        grade.findings.first()
    } else {
        None
    };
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
    let mut lines: Vec<String> = grade
        .findings
        .iter()
        .take(NAMED)
        .map(|f| shortened(&f.to_string(), MAX_LINE_CHARS))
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

/// `names_files` is for a task that has several on a side.
pub(crate) fn saved_finding(finding: &compare::Finding, names_files: bool) -> SavedFinding {
    let mut files = Vec::new();
    for (side, name) in [
        ("reference", &finding.reference_file),
        ("output", &finding.output_file),
    ] {
        if names_files && let Some(name) = name {
            files.push(Some(format!("{side} file {name}")));
        }
    }
    let in_output = match (&finding.output_sheet, &finding.output_range) {
        (Some(sheet), Some(range))
            if (&finding.output_sheet, &finding.output_range)
                != (&finding.sheet, &finding.range) =>
        {
            Some(format!("at {sheet}!{range} in the output"))
        }
        _ => None,
    };
    let details = [
        in_output,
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
    SavedFinding {
        kind: finding.kind.to_string().replace(' ', "_"),
        sheet: finding.sheet.clone().unwrap_or_default(),
        range: finding.range.clone().unwrap_or_default(),
        expected: value_and_formula(&finding.expected, &finding.expected_formula),
        found: value_and_formula(&finding.found, &finding.found_formula),
        detail: details
            .into_iter()
            .chain(files)
            .flatten()
            .collect::<Vec<_>>()
            .join(", "),
        downstream: finding.kind == FindingKind::Downstream,
    }
}

/// Such as `1200 (=B2*C2)`.
fn value_and_formula(value: &Value, formula: &Option<String>) -> String {
    let formula = formula
        .as_ref()
        .map(|formula| format!(" ({formula})"))
        .unwrap_or_default();
    shortened(
        &format!("{}{formula}", compare::Readable(value)),
        MAX_LINE_CHARS,
    )
}
