//! What lists and models share when they turn the reference's cells into checks.

use tieout_workbook::{Area, Place};

use super::{Draft, Subject};
use crate::checks::extract::Extract;
use crate::checks::run;
use crate::key::{Cells, Check, OneOrMore, Rule};
use crate::score::Status;

pub(super) fn formulas(subject: Subject, extract: &Extract) -> Vec<Place> {
    let places = extract.places.iter().flatten().flatten().copied();
    places
        .filter(|place| subject.book.has_formula(*place))
        .collect()
}

pub(super) fn is_met(subject: Subject, check: &Check) -> bool {
    run(subject.case, check).status() == Status::Met
}

/// For what its labels cannot find even in the reference. An output that has it elsewhere is not failed for that.
pub(super) fn add_by_address(subject: Subject, area: Area, draft: &mut Draft) {
    let rule = Cells {
        at: OneOrMore(vec![subject.location(area)]),
        ..Cells::default()
    };
    let asks = format!("The values in {}", rule.at.0[0]);
    let sheet = area.sheet;
    let cells = subject.book.workbook.sheets[sheet].cells_in(area.range);
    let formulas = cells.filter(|cell| cell.formula.is_some());
    let check = Check {
        certain: false,
        ..Check::new("values", asks, Rule::Cells(rule))
    };
    draft.add_values(
        check,
        formulas.map(|cell| Place { sheet, at: cell.at }).collect(),
    );
}
