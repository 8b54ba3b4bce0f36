//! Sheets, looks, charts and the like that differ from the reference's. Only a reader of the instruction can weigh most.

use serde_json::Value as Json;
use tieout_workbook::{Area, Workbook};

use super::cells::Mark;
use crate::diff::{Change, ChangeKind, Comparison, Readable};
use crate::grade::Finding;
use crate::grade::observation::Observation;
use crate::grade::output::Attempt;
use crate::grade::required::Required;

/// Takes the marks that a missing sheet's finding stands for.
pub(super) fn findings(
    required: Required,
    attempt: Attempt,
    marks: &mut Vec<Mark>,
) -> Vec<Finding> {
    let comparison = Comparison {
        before: required.reference,
        after: attempt.workbook,
        mapping: attempt.to_reference,
    };
    let mut findings = Vec::new();
    for change in comparison
        .structure()
        .into_iter()
        .chain(comparison.appearance())
    {
        let observation = match (change.kind, change.area_before) {
            (ChangeKind::SheetRemoved, Some(area)) => missing_sheet(area.sheet, marks),
            (ChangeKind::SheetRemoved, None) => Observation::MissingSheet,
            (ChangeKind::Chart, _) => Observation::OtherChart,
            (ChangeKind::Pivot, _) => Observation::OtherPivot,
            (
                ChangeKind::Format
                | ChangeKind::Size
                | ChangeKind::View
                | ChangeKind::ConditionalFormat,
                _,
            ) => Observation::OtherFormat,
            _ => Observation::OtherLayout,
        };
        findings.push(finding(observation, &change, comparison));
    }
    findings
}

fn missing_sheet(sheet: usize, marks: &mut Vec<Mark>) -> Observation {
    let loses_values = marks
        .iter()
        .any(|mark| mark.is_on_sheet(sheet) && mark.fails());
    // The one finding says all there is to say of cells that only had to stay.
    marks.retain(|mark| !(mark.is_on_sheet(sheet) && mark.observation == Observation::Damaged));
    if loses_values {
        Observation::LostSheet
    } else {
        Observation::MissingSheet
    }
}

fn finding(observation: Observation, change: &Change, comparison: Comparison) -> Finding {
    // Many kinds of change are one kind of finding, so the text has to say which.
    let found = match &change.after {
        after if observation != Observation::OtherLayout => after.clone(),
        Json::Null => format!("{}: none", change.kind).into(),
        Json::String(text) => format!("{}: {text}", change.kind).into(),
        other => format!("{}: {}", change.kind, Readable(other)).into(),
    };
    let area = change.area_before.or(change.area_after);
    Finding {
        sheet: sheet_in_reference(change, comparison).or(change.sheet.clone()),
        range: area.map(|area| area.range.to_string()),
        output_sheet: change
            .area_after
            .map(|area| sheet_name(comparison.after, area)),
        output_range: change.area_after.map(|area| area.range.to_string()),
        ..observation.finding(change.before.clone(), found)
    }
}

fn sheet_in_reference(change: &Change, comparison: Comparison) -> Option<String> {
    if let Some(area) = change.area_before {
        return Some(sheet_name(comparison.before, area));
    }
    if change.kind == ChangeKind::SheetRemoved {
        return None;
    }
    let in_output = comparison.after.sheet_index(change.sheet.as_deref()?)?;
    let counterpart = comparison.mapping.sheet(in_output)?.sheet;
    Some(comparison.before.sheets[counterpart].name.clone())
}

fn sheet_name(workbook: &Workbook, area: Area) -> String {
    workbook.sheets[area.sheet].name.clone()
}
