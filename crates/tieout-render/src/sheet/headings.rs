//! The column letters and row numbers.

use tieout_workbook::{Color, column_name};

use crate::layout::Layout;
use crate::paint::{Align, Canvas, Pen, Rect};

pub(super) const HEIGHT: f32 = 30.0;
const BACKGROUND: Color = Color::from_rgb(0xF0F0F0);
const RULE: Color = Color::from_rgb(0xB8B8B8);
/// Shows where a tile skips from its repeated rows or columns to its body.
const BREAK: Color = Color::from_rgb(0x606060);

/// The width of the row numbers, up to `last_row`.
pub(super) fn width(last_row: u32) -> f32 {
    18.0 + 11.0 * ((last_row + 1).ilog10() + 1).max(2) as f32
}

pub(super) fn paint(canvas: &mut Canvas, layout: &Layout) {
    let whole = canvas.area();
    let left = layout.columns.first().map_or(0.0, |run| run.start);
    let pen = Pen::plain(10.5, Color::from_rgb(0x333333));
    canvas.fill(
        Rect {
            bottom: HEIGHT,
            ..whole
        },
        BACKGROUND,
    );
    canvas.fill(
        Rect {
            right: left,
            ..whole
        },
        BACKGROUND,
    );

    paint_heading(canvas, pen, Rect::sized(0.0, 0.0, left, HEIGHT), "");
    for column in layout.columns.iter().flat_map(|run| &run.tracks) {
        paint_heading(
            canvas,
            pen,
            Rect {
                left: column.start,
                top: 0.0,
                right: column.end,
                bottom: HEIGHT,
            },
            &column_name(column.index),
        );
    }
    for row in layout.rows.iter().flat_map(|run| &run.tracks) {
        paint_heading(
            canvas,
            pen,
            Rect {
                left: 0.0,
                top: row.start,
                right: left,
                bottom: row.end,
            },
            &(row.index + 1).to_string(),
        );
    }

    if let Some(y) = layout.rows.get(1).map(|body| body.start) {
        canvas.fill(
            Rect {
                top: y - 1.0,
                bottom: y + 1.0,
                ..whole
            },
            BREAK,
        );
    }
    if let Some(x) = layout.columns.get(1).map(|body| body.start) {
        canvas.fill(
            Rect {
                left: x - 1.0,
                right: x + 1.0,
                ..whole
            },
            BREAK,
        );
    }
}

fn paint_heading(canvas: &mut Canvas, pen: Pen, area: Rect, text: &str) {
    canvas.clipped(area, |canvas| {
        pen.label(canvas, text, area.centre(), Align::Middle)
    });
    canvas.fill(
        Rect {
            left: area.right - 1.0,
            ..area
        },
        RULE,
    );
    canvas.fill(
        Rect {
            top: area.bottom - 1.0,
            ..area
        },
        RULE,
    );
}
