//! Names the cause where a cell is wrong or unknown because of how a formula was saved.

use tieout_workbook::{Cause, Workbook};

use super::cells::Mark;
use super::{Effect, Finding, FindingKind};

/// One finding for each reason, at the first formula that has it.
pub(super) fn findings(marks: &[Mark], output: &Workbook) -> Vec<Finding> {
    const MOST: usize = 20;
    let mut named: Vec<(&Cause, FindingKind)> = Vec::new();
    for mark in marks.iter().filter(|mark| mark.effect != Effect::Note) {
        if let Some(cause) = mark.pair.our_place.and_then(|place| output.cause(place))
            && cause.reason.is_fault_of_file()
            && named.len() < MOST
            && named.iter().all(|(known, _)| known.reason != cause.reason)
        {
            named.push((cause, mark.kind));
        }
    }
    named
        .into_iter()
        .map(|(cause, kind)| finding(cause, kind, output))
        .collect()
}

fn finding(cause: &Cause, kind: FindingKind, output: &Workbook) -> Finding {
    let (sheet, cell) = (
        &output.sheets[cause.place.sheet].name,
        cause.place.at.to_string(),
    );
    Finding {
        sheet: Some(sheet.clone()),
        range: Some(cell.clone()),
        output_sheet: Some(sheet.clone()),
        output_range: Some(cell),
        found_formula: output
            .cell(cause.place)
            .and_then(|cell| output.formula_text(cell)),
        cells: Some(1),
        ..Finding::new(
            kind,
            Effect::Review,
            "a formula that Excel computes as it is meant",
            cause.reason.to_string(),
        )
    }
}
