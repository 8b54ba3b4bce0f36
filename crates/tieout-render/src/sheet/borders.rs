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
            if let Some(border) = border.filter(|_| is_outer) {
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
    let mut stroke = |offset: f32, thickness: f32, dash: Option<(f32, f32)>, color: Color| {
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
    };
    match line {
        Line::Hair => stroke(0.0, 1.0, None, mix(color, Color::WHITE, 0.55)),
        Line::Dotted => stroke(0.0, 1.0, Some((2.0, 4.0)), color),
        Line::Dashed => stroke(0.0, 1.0, Some((5.0, 8.0)), color),
        Line::Thin => stroke(0.0, 1.0, None, color),
        Line::MediumDashed => stroke(-1.0, 2.0, Some((10.0, 14.0)), color),
        Line::Medium => stroke(-1.0, 2.0, None, color),
        Line::Thick => stroke(-2.0, 4.0, None, color),
        Line::Double => {
            stroke(-2.0, 1.0, None, color);
            stroke(-1.0, 2.0, None, Color::WHITE);
            stroke(1.0, 1.0, None, color);
        }
    }
}
