//! Names the cause where a cell is wrong or unknown because of how a formula was saved.

use tieout_workbook::{Cause, Workbook};

use super::cells::Mark;
use crate::grade::Finding;
use crate::grade::observation::Observation;

/// One finding for each reason, at the first formula that has it.
pub(super) fn findings(marks: &[Mark], output: &Workbook) -> Vec<Finding> {
    const MOST: usize = 20;
    let mut named: Vec<(&Cause, Observation)> = Vec::new();
    for mark in marks.iter().filter(|mark| !mark.is_harmless()) {
        if let Some(cause) = mark.pair.our_place.and_then(|place| output.cause(place))
            && cause.reason.is_fault_of_file()
            && named.len() < MOST
            && named.iter().all(|(known, _)| known.reason != cause.reason)
        {
            named.push((cause, mark.observation));
        }
    }
    named
        .into_iter()
        .map(|(cause, observation)| finding(cause, observation, output))
        .collect()
}

fn finding(cause: &Cause, observation: Observation, output: &Workbook) -> Finding {
    let sheet = &output.sheets[cause.place.sheet].name;
    let cell = cause.place.at.to_string();
    let mut finding = Finding {
        sheet: Some(sheet.clone()),
        range: Some(cell.clone()),
        output_sheet: Some(sheet.clone()),
        output_range: Some(cell),
        found_formula: output
            .cell(cause.place)
            .and_then(|cell| output.formula_text(cell)),
        cells: Some(1),
        ..observation.finding(
            "a formula that Excel computes as it is meant",
            cause.reason.to_string(),
        )
    };
    // It only explains. The cell's own finding has the weight.
    finding.excuse();
    finding
}
