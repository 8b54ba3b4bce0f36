//! Formula cells that wait to be computed, looked up by the areas that read them.

use std::collections::BTreeSet;

use crate::model::{Address, Area, Place, Workbook};

/// Sorted by sheet, column and row, since most ranges run down a column.
pub(super) struct Waiting(BTreeSet<(usize, u32, u32)>);

impl Waiting {
    pub(super) fn new(cells: impl IntoIterator<Item = Place>) -> Self {
        Self(
            cells
                .into_iter()
                .map(|Place { sheet, at }| (sheet, at.col, at.row))
                .collect(),
        )
    }

    pub(super) fn within(&self, Area { sheet, range }: Area, mut visit: impl FnMut(Place)) {
        let mut col = range.start.col;
        while col <= range.end.col {
            let mut next = None;
            for &(_, found_col, row) in self
                .0
                .range((sheet, col, range.start.row)..=(sheet, range.end.col, range.end.row))
            {
                if found_col != col || row > range.end.row {
                    next = Some(found_col.max(col + 1));
                    break;
                }
                visit(Place {
                    sheet,
                    at: Address::new(row, col),
                });
            }
            let Some(next) = next else { return };
            col = next;
        }
    }

    /// Moves the waiting cells of an area to `taken`, and with them all waiting cells that they depend on.
    pub(super) fn take_with_precedents(
        &mut self,
        workbook: &Workbook,
        area: Area,
        taken: &mut Vec<Place>,
    ) {
        let mut next = taken.len();
        self.take(area, taken);
        while let Some(&place) = taken.get(next) {
            next += 1;
            let Some(formula) = workbook.cell(place).and_then(|cell| workbook.formula(cell)) else {
                continue;
            };
            if let Some(range) = formula.filled_range() {
                // The first cell of an array stands for all of it.
                self.take(
                    Area {
                        sheet: place.sheet,
                        range: if place.at == range.start {
                            range
                        } else {
                            range.start.into()
                        },
                    },
                    taken,
                );
            }
            if workbook
                .for_each_read(formula, place, |area, _| self.take(area, taken))
                .reads_anywhere
            {
                let rest = std::mem::take(&mut self.0).into_iter();
                taken.extend(rest.map(|(sheet, col, row)| Place {
                    sheet,
                    at: Address::new(row, col),
                }));
            }
        }
    }

    fn take(&mut self, area: Area, taken: &mut Vec<Place>) {
        let first = taken.len();
        self.within(area, |place| taken.push(place));
        for Place { sheet, at } in &taken[first..] {
            self.0.remove(&(*sheet, at.col, at.row));
        }
    }
}
