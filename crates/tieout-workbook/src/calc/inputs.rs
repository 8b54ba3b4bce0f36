//! The cells that the engine must be given for a set of formulas.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use crate::formula::{Formula, Skip};
use crate::model::{Cell, Place, ROWS, Range, Workbook};

/// A sheet as some formulas see it: whole, or without the cells that SUBTOTAL skips.
pub(super) type View = (usize, Option<Skip>);

/// The ranges that formulas read.
#[derive(Default)]
pub(super) struct Inputs {
    ranges: BTreeMap<View, Vec<Range>>,
    /// One of them may read any cell.
    pub anywhere: bool,
}

impl Inputs {
    pub(super) fn add(&mut self, workbook: &Workbook, formula: &Formula, place: Place) {
        let traits = workbook.for_each_read(formula, place, |area, reference| {
            self.ranges
                .entry((area.sheet, reference.skip))
                .or_default()
                .push(area.range);
        });
        if traits.reads_anywhere && !std::mem::replace(&mut self.anywhere, true) {
            (0..workbook.sheets.len()).for_each(|sheet| {
                self.ranges
                    .entry((sheet, None))
                    .or_default()
                    .push(Range::ALL)
            });
        }
    }

    /// The sheets and columns of the ranges such as `F:G`.
    pub(super) fn whole_columns(&self) -> BTreeSet<(usize, u32)> {
        let ranges = self
            .ranges
            .iter()
            .flat_map(|((sheet, _), ranges)| ranges.iter().map(move |range| (*sheet, *range)));
        ranges
            .filter(|(_, range)| range.height() == ROWS && range.width() < 200)
            .flat_map(|(sheet, range)| {
                (range.start.col..=range.end.col).map(move |col| (sheet, col))
            })
            .collect()
    }

    /// The filled cells of each view, in order, and about how many of them lie in ranges that many formulas share.
    pub(super) fn cells(self, workbook: &Workbook) -> (BTreeMap<View, Vec<&Cell>>, usize) {
        let mut shared = 0;
        let views = self.ranges.into_iter().map(|((sheet, skip), mut ranges)| {
            let content = &workbook.sheets[sheet];
            ranges.sort_unstable_by_key(|range| {
                (
                    range.start.col,
                    range.end.col,
                    range.start.row,
                    range.end.row,
                )
            });
            let repeated = ranges
                .chunk_by(|a, b| a == b)
                .filter(|alike| alike.len() > 1 && alike[0].size() > 1000);
            shared += repeated
                .map(|alike| content.cells_in(alike[0]).count())
                .sum::<usize>();
            // Ranges that overlap down the same columns are visited as one.
            ranges.dedup_by(|next, range| {
                let joins = (next.start.col, next.end.col) == (range.start.col, range.end.col)
                    && next.start.row <= range.end.row + 1;
                *range = if joins { range.union(*next) } else { *range };
                joins
            });
            let filtered = content.is_filtered();
            let is_skipped = |cell: &Cell, skip: Skip| {
                (skip.hidden_rows || skip.filtered_rows && filtered)
                    && content.row(cell.at.row).hidden
                    || skip.subtotals
                        && workbook
                            .formula(cell)
                            .is_some_and(|formula| formula.traits.subtotal)
            };
            let mut seen = FxHashSet::default();
            let cells = ranges.into_iter().flat_map(|range| content.cells_in(range));
            let cells = cells.filter(|cell| {
                cell.value != Default::default()
                    && seen.insert(cell.at)
                    && !skip.is_some_and(|skip| is_skipped(cell, skip))
            });
            let mut cells: Vec<&Cell> = cells.collect();
            cells.sort_by_key(|cell| cell.at);
            ((sheet, skip), cells)
        });
        (views.collect(), shared)
    }
}
