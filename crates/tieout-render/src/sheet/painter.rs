//! Paints a pane in Excel's order: gridlines, fills, borders, text, then what floats above.

use tieout_workbook::{Address, COLUMNS, Cell, Color, Range};

use super::cell_text::{self, CellText};
use super::look::{Bar, ICON_SIZE, Icon, Look};
use super::pane::Pane;
use super::{borders, floating};
use crate::paint::{Canvas, Rect, mix};

const GRIDLINE: Color = Color::from_rgb(0xDADADA);
/// How many columns away a cell's text can start and still be seen running into the pane.
const OVERRUN_REACH: u32 = 40;

impl Pane<'_, '_> {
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

    fn texts(&self) -> Vec<CellText> {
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
        let (left, right) = (self.range.start.col, self.range.end.col);
        let before = self
            .filled_outside(row, left.saturating_sub(OVERRUN_REACH), left)
            .last();
        let after = self
            .filled_outside(row, right, (right + OVERRUN_REACH).min(COLUMNS - 1))
            .next();

        before
            .into_iter()
            .chain(after)
            .filter(|cell| cell.value.as_text().is_some())
            .map(|c| c.at)
            .filter(|at| self.view.sizes.merge_at(*at).is_none())
    }

    fn filled_outside(&self, row: u32, from: u32, to: u32) -> impl Iterator<Item = &Cell> {
        let range = Range::new(Address::new(row, from), Address::new(row, to));
        self.view
            .sheet
            .cells_in(range)
            .filter(|cell| cell.is_filled() && !self.range.contains(cell.at))
    }

    fn paint_gridlines(&self, canvas: &mut Canvas, texts: &[CellText]) {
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
    fn paint_filter_buttons(&self, canvas: &mut Canvas, texts: &[CellText]) {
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
