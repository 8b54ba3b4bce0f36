//! What stands in the way of a proof although no difference was seen.

use tieout_workbook::{FileKind, Workbook};

use crate::grade::Finding;
use crate::grade::observation::Observation::{DamagedReference, NoLooksInReference, NotCompared};
use crate::grade::output::Attempt;
use crate::grade::required::{Required, damage};

pub(super) fn findings(required: Required, attempt: Attempt) -> Vec<Finding> {
    const LOOKS: &str = "the reference's formats and charts";
    let (reference, output) = (required.reference, attempt.workbook);
    let mut findings = Vec::new();
    if let Some(warning) = damage(output) {
        findings.push(NotCompared.finding("a sound file", warning));
    }
    if let Some(warning) = damage(reference) {
        findings.push(DamagedReference.finding("a sound reference", warning));
    }
    match (reference.kind, output.kind) {
        (FileKind::OpenXml, FileKind::OpenXml) | (FileKind::Delimited, _) => {}
        (FileKind::Legacy, _) => {
            findings.push(NoLooksInReference.finding(LOOKS, "its file format does not give them"))
        }
        (FileKind::OpenXml, _) => {
            findings
                .push(NotCompared.finding(LOOKS, "the output's file format does not give them"));
        }
    }
    // The diff overlooks what libraries drop on saving. That is no excuse for what the reference adds.
    let source = required.source.map(|(source, _)| source);
    if lacks_an_added_picture(source, reference, output) {
        findings
            .push(NotCompared.finding("the picture that the reference adds", "none, or another"));
    }
    if rules(reference) > source.map_or(0, rules) && rules(output) < rules(reference) {
        findings.push(NotCompared.finding(
            "the validations and conditional formats that the reference adds",
            "fewer",
        ));
    }
    findings
}

fn lacks_an_added_picture(
    source: Option<&Workbook>,
    reference: &Workbook,
    output: &Workbook,
) -> bool {
    let (given, asked, made) = (
        source.map(pictures).unwrap_or_default(),
        pictures(reference),
        pictures(output),
    );
    asked.len() > given.len()
        && asked
            .iter()
            .any(|picture| !made.contains(picture) && !given.contains(picture))
}

fn pictures(workbook: &Workbook) -> Vec<&[u8]> {
    let pictures = workbook.sheets.iter().flat_map(|sheet| &sheet.pictures);
    pictures.map(|picture| &*picture.bytes).collect()
}

fn rules(workbook: &Workbook) -> usize {
    let sheets = workbook.sheets.iter();
    sheets
        .map(|sheet| sheet.validations.len() + sheet.conditional_formats.len())
        .sum()
}
