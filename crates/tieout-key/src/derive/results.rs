//! Checks for a sheet or a file that the reference adds. No two right answers share its layout, so its results are
//! named by their labels. They are required; the lines that lead to them earn credit only.

use tieout_workbook::{Address, Area, Place, Value};

use super::changes::{Changes, is_an_aside};
use super::extracted::add_by_address;
use super::lists::add_list;
use super::model::Model;
use super::{Draft, Subject};
use crate::key::{Check, Criterion, Rule};
use crate::layout::{Number, bounds, clusters};

pub(super) fn add(subject: Subject, changes: &Changes, draft: &mut Draft) {
    let (mut model, mut unread): (Vec<Place>, Vec<Area>) = Default::default();
    for (sheet, changed) in changes.sheets.iter().enumerate() {
        let content = &subject.book.workbook.sheets[sheet];
        let is_free = changed.is_new && !subject.instruction.gives_places();
        for cluster in clusters(&changed.edited) {
            let Some(block) = bounds(cluster.iter().copied()) else {
                continue;
            };
            let is_pivot = content
                .pivots
                .iter()
                .any(|pivot| pivot.range.intersection(block).is_some());
            if !(is_free || is_pivot) {
                continue;
            }
            if is_an_aside(subject, changes, sheet, &cluster)
                && !is_part_of_a_table(subject, sheet, &cluster)
            {
                continue;
            }
            if is_pivot && !changed.is_new {
                draft.changed.push(subject.location(Area {
                    sheet,
                    range: block,
                }));
            }
            doubt_unknown_results(subject, sheet, &cluster, draft);
            if !add_list(subject, sheet, block, draft) {
                unread.push(Area {
                    sheet,
                    range: block,
                });
                model.extend(cluster.into_iter().map(|at| Place { sheet, at }));
            }
        }
    }
    model.retain(|place| {
        subject
            .book
            .layout(place.sheet)
            .number_at(place.at)
            .is_some()
            && subject.book.value(*place).as_number().is_some()
    });
    if !model.is_empty() {
        Model::new(subject, &model).add(draft);
    }
    if !draft.asks_for_work() {
        // Nothing has labels by which it could be found.
        for area in unread {
            add_by_address(subject, area, draft);
        }
    }
}

/// A result that the reference does not store, and the engine cannot compute, is in no other check. Left out in
/// silence, any number in its place would pass. A date stamp reads no cell, and is no result.
fn doubt_unknown_results(subject: Subject, sheet: usize, cells: &[Address], draft: &mut Draft) {
    let unknown = cells.iter().copied().filter(|at| {
        let place = Place { sheet, at: *at };
        subject.book.value(place) == Value::Unknown
            && !subject.book.workbook.precedents(place).is_empty()
    });
    let Some(range) = bounds(unknown) else {
        return;
    };
    let asks = format!(
        "The output has the results of the reference's formulas in {}, which could not be computed",
        subject.location(Area { sheet, range })
    );
    draft.add_guard(Check::new(
        "not computed",
        asks,
        Rule::Criterion(Criterion::default()),
    ));
}

/// Blank rows and columns may set a total apart. Its labels show that it is no scratch sum: a row's and a column's, or
/// those of several rows.
fn is_part_of_a_table(subject: Subject, sheet: usize, cells: &[Address]) -> bool {
    let layout = subject.book.layout(sheet);
    let numbers: Vec<&Number> = cells
        .iter()
        .filter_map(|at| layout.number_at(*at))
        .collect();
    let mut rows: Vec<&str> = numbers
        .iter()
        .map(|number| layout.lines[number.row].name())
        .collect();
    rows.retain(|name| !name.is_empty());
    rows.dedup();
    let have_both = numbers
        .iter()
        .all(|number| layout.labels_of(number).count() == 2);
    numbers.len() == cells.len() && (have_both || rows.len() > 1)
}
