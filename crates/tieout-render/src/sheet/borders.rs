//! Cell borders. A line lies on the gridline: the last pixel of the cell above or to the left.

use tieout_workbook::{Border, Color, Line, Range};

use super::pane::Pane;
use crate::paint::{Canvas, Rect, mix};

pub(super) fn paint(canvas: &mut Canvas, pane: &Pane<'_, '_>) {
    let mut merge_of = vec![None; pane.looks.len()];
    for merge in &pane.merges {
        pane.slots_in(*merge)
            .for_each(|(slot, _)| merge_of[slot] = Some(*merge));
    }
    // The neighbours' gridlines are outside the first row and column, so lines there move inside.
    let area = pane.area();
    for (slot, at) in pane.slots_in(pane.range) {
        let borders = pane.looks[slot].borders;
        if borders == Default::default() {
            continue;
        }
        let (cell, whole) = (
            pane.rect(at.into()),
            merge_of[slot].unwrap_or(Range::from(at)),
        );
        let (left, top) = (
            (cell.left - 1.0).max(area.left),
            (cell.top - 1.0).max(area.top),
        );
        let sides = [
            (borders.top, at.row == whole.start.row, true, top),
            (
                borders.bottom,
                at.row == whole.end.row,
                true,
                cell.bottom - 1.0,
            ),
            (borders.left, at.col == whole.start.col, false, left),
            (
                borders.right,
                at.col == whole.end.col,
                false,
                cell.right - 1.0,
            ),
        ];
        for (border, is_outer, is_level, place) in sides {
            if is_outer && let Some(border) = border {
                let reach = if is_level {
                    (left, cell.right)
                } else {
                    (top, cell.bottom)
                };
                paint_line(canvas, border, is_level, place, reach);
            }
        }
    }
}

fn paint_line(
    canvas: &mut Canvas,
    Border { line, color }: Border,
    is_level: bool,
    place: f32,
    (from, to): (f32, f32),
) {
    for Stroke {
        offset,
        thickness,
        dash,
        color,
    } in strokes(line, color)
    {
        let (ink, period) = dash.unwrap_or((to - from, to - from));
        // Dashes are counted from the picture's edge, so that they run on evenly from cell to cell.
        let mut start = if dash.is_some() {
            (from / period).floor() * period
        } else {
            from
        };
        while start < to {
            let (a, b, near) = (start.max(from), (start + ink).min(to), place + offset);
            let piece = Rect {
                left: a,
                right: b,
                top: near,
                bottom: near + thickness,
            };
            let upright = Rect {
                top: a,
                bottom: b,
                left: near,
                right: near + thickness,
            };
            canvas.fill(if is_level { piece } else { upright }, color);
            start += period;
        }
    }
}

/// A border is one of these, or three for a double line.
#[derive(Clone, Copy)]
struct Stroke {
    /// From the gridline.
    offset: f32,
    thickness: f32,
    /// The length of a dash, and the distance from one to the next.
    dash: Option<(f32, f32)>,
    color: Color,
}

fn strokes(line: Line, color: Color) -> Vec<Stroke> {
    let thin = Stroke {
        offset: 0.0,
        thickness: 1.0,
        dash: None,
        color,
    };
    let medium = Stroke {
        offset: -1.0,
        thickness: 2.0,
        ..thin
    };
    match line {
        Line::Hair => vec![thin.colored(mix(color, Color::WHITE, 0.55))],
        Line::Dotted => vec![thin.dashed(2.0, 4.0)],
        Line::Dashed => vec![thin.dashed(5.0, 8.0)],
        Line::Thin => vec![thin],
        Line::MediumDashed => vec![medium.dashed(10.0, 14.0)],
        Line::Medium => vec![medium],
        Line::Thick => vec![Stroke {
            offset: -2.0,
            thickness: 4.0,
            ..thin
        }],
        Line::Double => vec![
            thin.moved(-2.0),
            medium.colored(Color::WHITE),
            thin.moved(1.0),
        ],
    }
}

impl Stroke {
    fn colored(self, color: Color) -> Self {
        Self { color, ..self }
    }

    fn dashed(self, length: f32, period: f32) -> Self {
        let dash = Some((length, period));
        Self { dash, ..self }
    }

    fn moved(self, offset: f32) -> Self {
        Self { offset, ..self }
    }
}
