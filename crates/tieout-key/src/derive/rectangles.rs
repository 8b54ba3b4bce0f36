//! Covers scattered cells with few ranges, so that a key stays short enough to read.

use tieout_workbook::{Address, Range, Sheet};

use crate::layout::bounds;

/// Rectangles that cover some cells. Gaps down a column are taken in if the reference leaves them empty, or if that
/// spares many small ranges.
pub(super) fn rectangles(cells: &[Address], sheet: &Sheet) -> Vec<Range> {
    let mut by_column: Vec<Address> = cells.to_vec();
    by_column.sort_unstable_by_key(|at| (at.col, at.row));
    let mut ranges: Vec<Range> = Vec::new();
    for column in by_column.chunk_by(|a, b| a.col == b.col) {
        let is_scattered = column
            .windows(2)
            .filter(|two| two[0].row + 1 < two[1].row)
            .count()
            > 3;
        for strip in column
            .chunk_by(|a, b| is_scattered || is_empty_between(sheet, *a, *b))
            .filter_map(|run| bounds(run.iter().copied()))
        {
            let beside = ranges.iter_mut().rev().take(8).find(|range| {
                (range.start.row, range.end.row, range.end.col + 1)
                    == (strip.start.row, strip.end.row, strip.start.col)
            });
            match beside {
                Some(range) => range.end = strip.end,
                None => ranges.push(strip),
            }
        }
    }
    ranges
}

fn is_empty_between(sheet: &Sheet, a: Address, b: Address) -> bool {
    let mut cells = sheet.cells_in(Range::new(a, b));
    !cells.any(|cell| cell.is_filled() && cell.at != a && cell.at != b)
}

pub(super) fn rectangles_of_runs(cells: &[Address]) -> Vec<Range> {
    let mut by_column = cells.to_vec();
    by_column.sort_unstable_by_key(|at| (at.col, at.row));
    let runs = by_column.chunk_by(|a, b| (a.col, a.row + 1) == (b.col, b.row));
    runs.filter_map(|run| bounds(run.iter().copied())).collect()
}
