//! One block of neighbouring cells: where each lies, and how it looks.

use tieout_workbook::{Address, Range};

use super::SheetView;
use super::look::Look;
use crate::layout::TrackRun;
use crate::paint::Rect;

pub(super) struct Pane<'v, 'a> {
    pub(super) view: &'v SheetView<'a>,
    pub(super) rows: &'v TrackRun,
    pub(super) columns: &'v TrackRun,
    pub(super) range: Range,
    /// Row by row, for the visible cells.
    pub(super) looks: Vec<Look<'a>>,
    pub(super) merges: Vec<Range>,
}

impl<'v, 'a> Pane<'v, 'a> {
    /// With the cells' own styles alone. `None` if all its rows or columns are hidden.
    pub(super) fn new(
        view: &'v SheetView<'a>,
        rows: &'v TrackRun,
        columns: &'v TrackRun,
    ) -> Option<Self> {
        let ((top, bottom), (left, right)) = (rows.bounds()?, columns.bounds()?);
        let range = Range::new(Address::new(top, left), Address::new(bottom, right));
        let cells = rows.tracks.iter().flat_map(|row| {
            columns
                .tracks
                .iter()
                .map(|col| Address::new(row.index, col.index))
        });
        let looks: Vec<_> = cells.map(|at| own_look(view, at)).collect();
        let merges = view
            .sheet
            .merges
            .iter()
            .filter(|merge| merge.intersection(range).is_some());
        let merges = merges.take(looks.len()).copied().collect();
        let mut pane = Self {
            view,
            rows,
            columns,
            range,
            looks,
            merges,
        };

        for merge in pane.merges.clone() {
            pane.slots_in(merge)
                .for_each(|(slot, _)| pane.looks[slot].merged = true);
        }
        Some(pane)
    }

    pub(super) fn area(&self) -> Rect {
        Rect {
            left: self.columns.start,
            top: self.rows.start,
            right: self.columns.end,
            bottom: self.rows.end,
        }
    }

    /// The visible cells of a range: each one's place in `looks`, and its address.
    pub(super) fn slots_in(
        &self,
        range: Range,
    ) -> impl Iterator<Item = (usize, Address)> + use<'v> {
        let (rows, columns) = (self.rows, self.columns);
        let across = columns.slots(range.start.col, range.end.col);
        rows.slots(range.start.row, range.end.row)
            .flat_map(move |y| {
                across.clone().map(move |x| {
                    (
                        y * columns.tracks.len() + x,
                        Address::new(rows.tracks[y].index, columns.tracks[x].index),
                    )
                })
            })
    }

    /// Where a range lies, also past the pane's edges.
    pub(super) fn rect(&self, Range { start, end }: Range) -> Rect {
        let sizes = &self.view.sizes;
        Rect {
            left: sizes.edge(self.columns, start.col),
            top: sizes.edge(self.rows, start.row),
            right: sizes.edge(self.columns, end.col + 1),
            bottom: sizes.edge(self.rows, end.row + 1),
        }
    }

    /// The look of any cell. One outside the pane has only its own style.
    pub(super) fn look(&self, at: Address) -> Look<'a> {
        let inside = self.slots_in(at.into()).next();
        inside.map_or_else(
            || own_look(self.view, at),
            |(slot, _)| self.looks[slot].clone(),
        )
    }
}

fn own_look<'a>(view: &SheetView<'a>, at: Address) -> Look<'a> {
    let cell = view.sheet.cell(at);
    Look::new(
        cell,
        view.workbook
            .style(cell.map_or_else(|| view.sheet.style_at(at), |cell| cell.style)),
    )
}
