//! The files that are not measured cell by cell. Rules can tell of a document only that it is the reference's very own.

use serde_json::Value as Json;

use super::{Notes, Submission};
use crate::file::{Content, File};
use crate::grade::Finding;
use crate::grade::observation::Observation;

pub(super) fn observe_documents(submission: Submission, notes: &mut Notes) {
    for document in unmatched_documents(submission) {
        notes.findings.push(Finding {
            reference_file: Some(document.name.clone()),
            ..Observation::OtherDocument.finding("the reference's document", "another, or none")
        });
    }
}

pub(super) fn observe_extra_files(submission: Submission, notes: &mut Notes) {
    // While a document is missing, any other may be the attempt at it.
    let has_all_documents = unmatched_documents(submission).next().is_none();
    for (index, file) in submission.own_files() {
        let observation = match &file.content {
            Content::Workbook(_)
                if !submission.is_measured(index) && !submission.is_saved_source(index) =>
            {
                Observation::ExtraWorkbook
            }
            Content::Document(_)
                if has_all_documents
                    && !documents(submission).any(|asked| is_same(asked, file)) =>
            {
                Observation::ExtraDocument
            }
            _ => continue,
        };
        notes.findings.push(Finding {
            output_file: Some(file.name.clone()),
            ..observation.finding(Json::Null, "a file that the reference does not have")
        });
    }
}

/// The reference's files that are no workbooks.
fn documents(submission: Submission<'_>) -> impl Iterator<Item = &File> {
    let files = submission.task.reference.files.iter();
    files.filter(|file| file.workbook().is_none())
}

fn unmatched_documents(submission: Submission<'_>) -> impl Iterator<Item = &File> {
    let handed_in = &submission.output.files;
    documents(submission).filter(|asked| !handed_in.iter().any(|file| is_same(asked, file)))
}

fn is_same(one: &File, other: &File) -> bool {
    one.hash == other.hash || text_lines(one).is_some_and(|lines| Some(lines) == text_lines(other))
}

fn text_lines(file: &File) -> Option<Vec<&str>> {
    let document = file.document()?;
    if document.kind() != tieout_document::Kind::Text {
        return None;
    }
    Some(document.text().trim().lines().map(str::trim_end).collect())
}
