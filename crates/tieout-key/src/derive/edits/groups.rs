//! Gathers the reference's edits into groups, one for each table that it works on.

use std::collections::BTreeMap;

use tieout_compare::aligned::labels_of;
use tieout_workbook::{Address, Area, Place, Range};

use crate::derive::changes::{Changes, SMALL, is_an_aside, is_typed_text};
use crate::derive::{Draft, Subject};
use crate::layout::{blocks, bounds, clusters};

/// With more groups of edits than this on a sheet, they are one check.
const MAX_GROUPS: usize = 6;

/// Edits that belong together.
pub(super) struct Group {
    pub sheet: usize,
    /// Sorted.
    pub cells: Vec<Address>,
    /// The table that they are in, if they touch anything else.
    pub table: Range,
}

impl Group {
    pub(super) fn places(&self) -> impl Iterator<Item = Place> + '_ {
        self.cells.iter().map(|at| Place {
            sheet: self.sheet,
            at: *at,
        })
    }

    pub(super) fn range(&self) -> Range {
        bounds(self.cells.iter().copied()).unwrap_or_default()
    }
}

/// The edits in each table of a sheet, without the author's asides.
pub(super) fn groups_on(
    subject: Subject,
    changes: &Changes,
    sheet: usize,
    draft: &mut Draft,
) -> Vec<Group> {
    let content = &subject.book.workbook.sheets[sheet];
    let edited: Vec<Address> = changes.sheets[sheet]
        .edited
        .iter()
        .copied()
        .filter(|at| !content.pivots.iter().any(|pivot| pivot.range.contains(*at)))
        .collect();
    if edited.is_empty() {
        return Vec::new();
    }
    let tables = blocks(content);
    let mut by_table: BTreeMap<(Range, u32, bool), Vec<Address>> = BTreeMap::new();
    for cluster in clusters(&edited) {
        let range = bounds(cluster.iter().copied()).unwrap_or_default();
        let table = tables
            .iter()
            .filter(|table| table.intersection(range).is_some())
            .max_by_key(|table| table.size());
        let is_apart =
            table.is_none_or(|table| *table == range) || is_a_remark(subject, sheet, &cluster);
        if is_apart && is_an_aside(subject, changes, sheet, &cluster) {
            draft.changed.push(subject.location(Area { sheet, range }));
            continue;
        }
        let is_pointed_at = subject.instruction.points_at(range);
        for at in cluster {
            // Beside the cells that are asked for, the author may have repaired a formula unasked.
            let is_a_repair = is_pointed_at
                && range.height() == 1
                && range.size() <= SMALL as u64
                && overwrites(subject, Place { sheet, at })
                && !subject.instruction.points_at(at.into());
            by_table
                .entry((
                    table.copied().unwrap_or(range),
                    range.start.col,
                    is_a_repair,
                ))
                .or_default()
                .push(at);
        }
    }
    let mut groups: Vec<Group> = by_table
        .into_iter()
        .map(|((table, ..), cells)| Group {
            sheet,
            cells,
            table,
        })
        .collect();
    if groups.len() > MAX_GROUPS {
        let table = groups
            .iter()
            .map(|group| group.table)
            .reduce(Range::union)
            .unwrap_or_default();
        groups = vec![Group {
            sheet,
            table,
            cells: groups.into_iter().flat_map(|group| group.cells).collect(),
        }];
    }
    for group in &mut groups {
        group.cells.sort_unstable();
    }
    groups
}

/// A sentence typed into an empty cell.
fn is_a_remark(subject: Subject, sheet: usize, cluster: &[Address]) -> bool {
    let [at] = cluster else { return false };
    let place = Place { sheet, at: *at };
    let is_long = subject
        .book
        .value(place)
        .as_text()
        .is_some_and(|text| text.split_whitespace().count() >= 4);
    is_typed_text(subject, place) && is_long && !overwrites(subject, place)
}

pub(super) fn overwrites(subject: Subject, place: Place) -> bool {
    let source = subject.book.source.as_ref();
    source
        .and_then(|source| source.workbook.cell(source.to.place(place)?))
        .is_some_and(|cell| cell.is_filled())
}

pub(super) fn heading(subject: Subject, place: Place) -> Option<String> {
    let [row, column] = labels_of(subject.book.workbook, place);
    column.or(row)
}
