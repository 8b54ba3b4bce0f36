//! Measures each of the reference's workbooks against the output's that stands for it.

use serde_json::Value as Json;

use super::cells::{self, ValuesElsewhere};
use super::{Notes, Submission, gaps, saving, structure};
use crate::file::Content;
use crate::grade::labels::Labels;
use crate::grade::observation::Observation;
use crate::grade::output::{Attempt, Links};
use crate::grade::required::Required;
use crate::grade::{Finding, Tally};

pub(super) fn observe(submission: Submission, notes: &mut Notes) {
    let mut missing = Vec::new();
    for required in submission.task.requirements() {
        let reference = &submission.task.reference.files[required.prepared.reference];
        let Some((links, attempt)) = attempt_at(submission, required) else {
            missing.push((reference, required));
            continue;
        };
        let file = &submission.output.files[links.output];
        let mut own = if file.hash == reference.hash {
            Notes {
                findings: Vec::new(),
                tally: Tally {
                    fixed: required.prepared.new_values,
                    ..Tally::default()
                },
            }
        } else {
            measure(required, attempt, said_elsewhere(submission))
        };
        own.findings.extend(required.prepared.notes.iter().cloned());
        notes
            .findings
            .extend(own.findings.into_iter().map(|finding| Finding {
                reference_file: Some(reference.name.clone()),
                output_file: Some(file.name.clone()),
                ..finding
            }));
        notes.tally.fixed += own.tally.fixed;
        notes.tally.damaged += own.tally.damaged;
        notes.tally.extra += own.tally.extra;
    }
    // The work may be in another file's extra cells, in a document or in the text.
    let may_be_elsewhere = notes.tally.extra > 0
        || submission.output.has_text()
        || submission
            .own_files()
            .any(|(_, file)| file.workbook().is_none());
    for (reference, required) in missing {
        let mut finding = Observation::MissingWorkbook.finding("a workbook", Json::Null);
        finding.reference_file = Some(reference.name.clone());
        if may_be_elsewhere || !required.asks_for_something() {
            finding.excuse();
        }
        notes.findings.push(finding);
    }
}

fn attempt_at<'a>(
    submission: Submission<'a>,
    required: Required,
) -> Option<(&'a Links, Attempt<'a>)> {
    let links = submission.links.iter().find(|links| {
        let reference = links.reference.as_ref();
        reference.is_some_and(|(file, _)| *file == required.prepared.reference)
    })?;
    Some((links, links.attempt(submission.task, submission.output)?))
}

fn measure(required: Required, attempt: Attempt, elsewhere: ValuesElsewhere) -> Notes {
    let labels = cells::BothLabels {
        reference: Labels::new(required.reference),
        output: Labels::new(attempt.workbook),
    };
    let mut marks = cells::marks(required, attempt, &labels, elsewhere);
    let tally = cells::tally(&marks, required);

    let mut findings = structure::findings(required, attempt, &mut marks);
    findings.extend(gaps::findings(required, attempt));
    findings.extend(cells::findings(&marks, required, attempt, &labels));
    findings.extend(saving::findings(&marks, attempt.workbook));
    if required.reference.damaged {
        findings.iter_mut().for_each(Finding::excuse);
    }
    Notes { findings, tally }
}

/// What the output says outside the workbooks that are measured against a reference.
fn said_elsewhere(submission: Submission) -> ValuesElsewhere {
    let mut values = ValuesElsewhere::default();
    values.add_figures(&submission.output.text);
    for (index, file) in submission.own_files() {
        match &file.content {
            Content::Document(document) => values.add_figures(document.text()),
            Content::Workbook(workbook) if !submission.is_measured(index) => {
                for cell in workbook.sheets.iter().flat_map(|sheet| sheet.cells()) {
                    values.add(&cell.value);
                }
            }
            Content::Workbook(_) | Content::Unreadable { .. } => {}
        }
    }
    values
}
