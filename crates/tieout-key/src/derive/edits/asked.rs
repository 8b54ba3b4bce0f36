//! Tells the edits that the task asks for from the author's own trials and helper columns.

use std::collections::BTreeSet;

use tieout_workbook::{Address, Place, PlaceSet};

use super::groups::{Group, heading, overwrites};
use crate::derive::Subject;
use crate::derive::changes::{Changes, is_typed_text, read_by};
use crate::layout::bounds;

fn is_named(subject: Subject, group: &Group) -> bool {
    let (first, last) = (group.places().next(), group.places().last());
    let typed = first
        .filter(|place| is_typed_text(subject, *place))
        .map(|place| subject.book.value(place).to_string());
    let mut names = typed
        .into_iter()
        .chain(last.and_then(|place| heading(subject, place)));
    names.any(|name| subject.instruction.names(&subject.case.label(&name)))
}

/// Which groups were surely asked for. New formulas are; other edits only if the instruction points to them, or
/// nothing else is the work.
pub(super) fn sure_groups(subject: Subject, groups: &[Group], has_other_work: bool) -> Vec<bool> {
    let pointed: Vec<bool> = groups
        .iter()
        .map(|group| subject.instruction.points_at(group.range()))
        .collect();
    let computes: Vec<bool> = groups
        .iter()
        .map(|group| group.places().any(|place| subject.book.has_formula(place)))
        .collect();
    let largest = groups
        .iter()
        .map(|group| group.cells.len())
        .max()
        .unwrap_or(0);
    let sure = groups.iter().enumerate().map(|(index, group)| {
        let is_new = !group.places().any(|place| overwrites(subject, place));
        let is_main = !has_other_work && 2 * group.cells.len() > largest;
        let is_stray = group.cells.len() <= 2
            && 5 * group.cells.len() <= largest
            && subject.instruction.gives_places();
        if is_stray && !pointed[index] {
            false
        } else if computes[index] {
            let another_is_pointed_at =
                (0..groups.len()).any(|other| pointed[other] && computes[other]);
            pointed[index]
                || (!another_is_pointed_at
                    && (is_main || is_named(subject, group) || group.table != group.range()))
        } else if computes.contains(&true) {
            // Beside new formulas, retyped inputs may only be the author's trial of them.
            is_new && (is_main || is_named(subject, group)) && !subject.instruction.gives_places()
        } else {
            pointed[index] || (!pointed.contains(&true) && (is_main || is_named(subject, group)))
        }
    });
    let mut sure: Vec<bool> = sure.collect();
    if !has_other_work
        && !sure.contains(&true)
        && let Some(index) = groups.iter().position(|group| group.cells.len() == largest)
    {
        sure[index] = true;
    }
    sure
}

/// New columns that only feed other new cells, and that neither the source nor the instruction calls for.
pub(super) fn helper_cells(subject: Subject, changes: &Changes, groups: &[Group]) -> PlaceSet {
    let mut helpers = PlaceSet::default();
    let all: Vec<Place> = changes
        .sheets
        .iter()
        .enumerate()
        .flat_map(|(sheet, changed)| {
            changed
                .edited
                .iter()
                .map(move |at| Place { sheet, at: *at })
        })
        .collect();
    for group in groups {
        let columns: BTreeSet<u32> = group.cells.iter().map(|at| at.col).collect();
        for col in columns.into_iter().take(50) {
            let column: PlaceSet = group.places().filter(|place| place.at.col == col).collect();
            let Some(top) = column.iter().min().copied() else {
                continue;
            };
            let above = top.at.row.checked_sub(1).map(|row| Place {
                at: Address::new(row, col),
                ..top
            });
            let has_given_heading = above.is_some_and(|place| subject.book.filled(place).is_some());
            let own_heading = is_typed_text(subject, top)
                .then(|| subject.case.label(&subject.book.value(top).to_string()));
            let is_called_for = has_given_heading
                || column.iter().any(|place| overwrites(subject, *place))
                || subject
                    .instruction
                    .points_at(bounds(column.iter().map(|place| place.at)).unwrap_or_default())
                || own_heading
                    .is_some_and(|label| subject.instruction.names(&label) || label.is_period());
            if is_called_for || !column.iter().any(|place| subject.book.has_formula(*place)) {
                continue;
            }
            let readers = all
                .iter()
                .copied()
                .filter(|place| (place.sheet, place.at.col) != (group.sheet, col));
            if 2 * read_by(subject, readers, &column).len() >= column.len() {
                helpers.extend(column);
            }
        }
    }
    helpers
}
