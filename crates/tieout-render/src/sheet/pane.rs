//! Paints one block of neighbouring cells, in Excel's order: gridlines, fills, borders, text, then what floats above.

use tieout_workbook::{Address, COLUMNS, Color, Range};

use super::cell_text::{self, Text};
use super::grid::Run;
use super::look::{Bar, Icon, Look};
use super::{SheetView, borders, conditional, floating, table_style};
use crate::paint::{Canvas, Rect, mix};

const GRIDLINE: Color = Color::from_rgb(0xDADADA);
pub(super) const ICON_SIZE: f32 = 22.0;
/// How many columns away a cell's text can start and still be seen running into the pane.
const OVERRUN_REACH: u32 = 40;

pub(super) struct Pane<'v, 'a> {
    pub(super) view: &'v SheetView<'a>,
    pub(super) rows: &'v Run,
    pub(super) columns: &'v Run,
    pub(super) range: Range,
    /// Row by row, for the visible cells.
    pub(super) looks: Vec<Look<'a>>,
    pub(super) merges: Vec<Range>,
}

impl<'v, 'a> Pane<'v, 'a> {
    /// `None` if all its rows or columns are hidden.
    pub(super) fn new(view: &'v SheetView<'a>, rows: &'v Run, columns: &'v Run) -> Option<Self> {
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
        table_style::apply(&mut pane);
        conditional::apply(&mut pane);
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
            left: self.columns.edge(sizes, start.col),
            top: self.rows.edge(sizes, start.row),
            right: self.columns.edge(sizes, end.col + 1),
            bottom: self.rows.edge(sizes, end.row + 1),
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

    pub(super) fn paint(&self, canvas: &mut Canvas) {
        let texts = self.texts();
        if !self.view.sheet.hides_gridlines {
            self.paint_gridlines(canvas, &texts);
        }
        let loose = self
            .slots_in(self.range)
            .filter(|(slot, _)| !self.looks[*slot].merged);
        loose.for_each(|(slot, at)| paint_ground(canvas, &self.looks[slot], self.rect(at.into())));
        self.merges
            .iter()
            .for_each(|merge| paint_ground(canvas, &self.look(merge.start), self.rect(*merge)));
        borders::paint(canvas, self);
        texts.iter().for_each(|text| text.paint(canvas));
        self.paint_filter_buttons(canvas, &texts);
        self.paint_comment_marks(canvas);
        floating::paint(canvas, self);
    }

    fn texts(&self) -> Vec<Text> {
        let inside = self
            .slots_in(self.range)
            .filter(|(slot, _)| !self.looks[*slot].merged);
        let inside =
            inside.filter_map(|(slot, at)| cell_text::place(self, &self.looks[slot], at.into()));
        let merged = self
            .merges
            .iter()
            .filter_map(|merge| cell_text::place(self, &self.look(merge.start), *merge));
        let outside = self
            .rows
            .tracks
            .iter()
            .flat_map(|row| self.neighbours_outside(row.index));
        let outside = outside.filter_map(|at| cell_text::place(self, &self.look(at), at.into()));
        inside.chain(merged).chain(outside).collect()
    }

    /// The nearest cells left and right of the pane, if they hold text that may run into it.
    fn neighbours_outside(&self, row: u32) -> impl Iterator<Item = Address> {
        let filled = |from, to| {
            let range = Range::new(Address::new(row, from), Address::new(row, to));
            self.view
                .sheet
                .cells_in(range)
                .filter(|cell| cell.is_filled() && !self.range.contains(cell.at))
        };
        let (left, right) = (self.range.start.col, self.range.end.col);
        let before = filled(left.saturating_sub(OVERRUN_REACH), left).last();
        let after = filled(right, (right + OVERRUN_REACH).min(COLUMNS - 1)).next();
        let is_loose_text = |at: &Address| self.view.sizes.merge_at(*at).is_none();
        before
            .into_iter()
            .chain(after)
            .filter(|cell| cell.value.as_text().is_some())
            .map(|c| c.at)
            .filter(is_loose_text)
    }

    fn paint_gridlines(&self, canvas: &mut Canvas, texts: &[Text]) {
        let area = self.area();
        for row in &self.rows.tracks {
            canvas.fill(
                Rect {
                    top: row.end - 1.0,
                    bottom: row.end,
                    ..area
                },
                GRIDLINE,
            );
        }
        for column in &self.columns.tracks {
            canvas.fill(
                Rect {
                    left: column.end - 1.0,
                    right: column.end,
                    ..area
                },
                GRIDLINE,
            );
        }
        for span in self
            .merges
            .iter()
            .map(|merge| self.rect(*merge))
            .chain(texts.iter().map(|text| text.room))
        {
            canvas.fill(
                Rect {
                    right: span.right - 1.0,
                    bottom: span.bottom - 1.0,
                    ..span
                },
                Color::WHITE,
            );
        }
    }

    /// Excel's buttons hide the end of a heading. Ours give way to it.
    fn paint_filter_buttons(&self, canvas: &mut Canvas, texts: &[Text]) {
        let sheet = self.view.sheet;
        for filter in sheet.filter.iter().chain(
            sheet
                .tables
                .iter()
                .filter_map(|table| table.filter.as_ref()),
        ) {
            let headings = Range::new(
                filter.range.start,
                Address::new(filter.range.start.row, filter.range.end.col),
            );
            for (_, at) in self.slots_in(headings) {
                let cell = self.rect(at.into());
                let button = Rect::sized(cell.right - 23.0, cell.bottom - 24.0, 20.0, 20.0);
                if texts
                    .iter()
                    .any(|text| !text.ink().within(button).is_empty())
                {
                    continue;
                }
                let is_active = filter
                    .criteria
                    .iter()
                    .any(|(column, _)| filter.range.start.col + column == at.col);
                let mut face = Canvas::new(button.width(), button.height());
                face.fill(
                    face.area(),
                    Color::from_rgb(if is_active { 0xCFE3F7 } else { 0xF7F7F7 }),
                );
                face.frame(face.area(), 1.0, Color::from_rgb(0xA6A6A6));
                face.polygon(
                    &[(5.0, 8.0), (15.0, 8.0), (10.0, 14.0)],
                    Color::from_rgb(0x555555),
                );
                canvas.clipped(cell, |canvas| canvas.paste(&face, button.left, button.top));
            }
        }
    }

    fn paint_comment_marks(&self, canvas: &mut Canvas) {
        for comment in self
            .view
            .sheet
            .comments
            .iter()
            .filter(|comment| self.range.contains(comment.at))
        {
            let cell = self.rect(
                self.view
                    .sizes
                    .merge_at(comment.at)
                    .unwrap_or(comment.at.into()),
            );
            for step in (0..8u8).map(f32::from) {
                let line = Rect::sized(cell.right - 9.0 + step, cell.top + step, 8.0 - step, 1.0);
                canvas.fill(line.within(cell), Color::from_rgb(0xE00000));
            }
        }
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

/// What lies behind a cell's text.
fn paint_ground(canvas: &mut Canvas, look: &Look<'_>, cell: Rect) {
    if let Some(fill) = look.fill {
        // A fill hides the gridlines on all four sides, and the left and top ones belong to its neighbours.
        canvas.fill(
            Rect {
                left: cell.left - 1.0,
                top: cell.top - 1.0,
                ..cell
            },
            fill,
        );
    }
    if let Some(Bar { from, to, color }) = look.bar {
        let room = cell.inset(3.0, 3.0);
        let bar = Rect {
            left: room.left + room.width() * from,
            right: room.left + room.width() * to,
            ..room
        };
        canvas.fill(bar, mix(color, Color::WHITE, 0.35));
    }
    if let Some(icon) = look.icon {
        canvas.clipped(cell, |canvas| {
            canvas.paste(
                &icon_face(icon),
                cell.left + 3.0,
                cell.bottom - ICON_SIZE - 4.0,
            )
        });
    }
}

fn icon_face(Icon { level, is_arrow }: Icon) -> Canvas {
    let (color, arrow) = match level {
        ..0.2 => (0xD6553B, [(2.0, 5.0), (20.0, 5.0), (11.0, 19.0)]),
        ..0.8 => (0xEAB54A, [(5.0, 2.0), (5.0, 20.0), (19.0, 11.0)]),
        _ => (0x4E9F7C, [(2.0, 18.0), (20.0, 18.0), (11.0, 4.0)]),
    };
    let mut face = Canvas::new(ICON_SIZE, ICON_SIZE);
    if is_arrow {
        face.polygon(&arrow, Color::from_rgb(color));
    } else {
        face.disc(face.area().centre(), 9.0, Color::from_rgb(color));
    }
    face
}
