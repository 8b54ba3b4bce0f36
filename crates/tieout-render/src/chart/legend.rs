//! The legend, which takes its room from one side of the chart.

use tieout_workbook::{Color, Grouping, PlotKind};

use super::data::{ChartData, PlotData};
use super::marks::waterfall_colors;
use crate::paint::{Align, Canvas, Pen, Rect};

const KEY_WIDTH: f32 = 30.0;
const SPACING: f32 = 16.0;
const MAX_ENTRIES: usize = 60;

struct Entry {
    text: String,
    color: Color,
    is_line: bool,
}

impl Entry {
    fn block(text: String, color: Color) -> Self {
        Self {
            text,
            color,
            is_line: false,
        }
    }

    /// With its key, and the space after it.
    fn width(&self, pen: Pen, widest_text: f32) -> f32 {
        KEY_WIDTH + pen.width(&self.text).min(widest_text) + SPACING
    }
}

fn entries(data: &ChartData<'_>) -> Vec<Entry> {
    let mut entries = Vec::new();

    for plot in &data.plots {
        for series in plot
            .series
            .iter()
            .take(if plot.is_round() { 1 } else { usize::MAX })
        {
            let look = &series.series.look;
            match plot.plot.kind {
                PlotKind::Waterfall => {
                    let kinds = ["Increase", "Decrease", "Total"]
                        .into_iter()
                        .zip(waterfall_colors(data.workbook));
                    entries.extend(kinds.map(|(text, color)| Entry::block(text.into(), color)));
                }
                PlotKind::Line | PlotKind::Scatter => {
                    entries.push(Entry {
                        text: series.name.clone(),
                        color: series.color,
                        is_line: !look.no_line,
                    });
                }
                _ if series.varies_colors() => {
                    let points = 0..series.values.len().min(MAX_ENTRIES);
                    entries.extend(
                        points.map(|point| {
                            Entry::block(series.category(point), series.color_of(point))
                        }),
                    );
                }
                _ if look.no_fill => {}
                _ => entries.push(Entry::block(series.name.clone(), series.color)),
            }
        }
    }
    entries.truncate(MAX_ENTRIES);
    entries
}

pub(super) fn paint(canvas: &mut Canvas, data: &ChartData<'_>, pen: Pen, room: &mut Rect) {
    let Some(side) = data.chart.legend.as_deref() else {
        return;
    };
    let mut entries = entries(data);

    // Beside a pile, the entries stand in the pile's own order.
    if !matches!(side, "t" | "b") && data.plots.iter().all(is_pile) {
        entries.reverse();
    }
    if matches!(side, "t" | "b") {
        paint_rows(canvas, &entries, pen, room, side == "t");
    } else {
        paint_column(canvas, &entries, pen, room, side == "l");
    }
}

fn paint_rows(canvas: &mut Canvas, entries: &[Entry], pen: Pen, room: &mut Rect, on_top: bool) {
    let widest = room.width() / 2.0 - KEY_WIDTH - SPACING;

    let (mut rows, mut rest) = (Vec::new(), entries);
    while !rest.is_empty() && (rows.len() as f32) * pen.line_height() < room.height() / 4.0 {
        let mut used = 0.0;
        let fitting = rest.iter().take_while(|entry| {
            used += entry.width(pen, widest);
            used <= room.width()
        });
        let (row, below) = rest.split_at(fitting.count().max(1));
        rows.push(row);
        rest = below;
    }
    let height = rows.len() as f32 * pen.line_height();
    let mut y = if on_top {
        room.top
    } else {
        room.bottom - height
    } + pen.line_height() / 2.0;
    for row in rows {
        let mut x = room.centre().0
            - (row
                .iter()
                .map(|entry| entry.width(pen, widest))
                .sum::<f32>()
                - SPACING)
                / 2.0;
        for entry in row {
            paint_entry(canvas, entry, pen, (x, y), widest);
            x += entry.width(pen, widest);
        }
        y += pen.line_height();
    }
    if on_top {
        room.top += height + 6.0;
    } else {
        room.bottom -= height + 6.0;
    }
}

fn paint_column(canvas: &mut Canvas, entries: &[Entry], pen: Pen, room: &mut Rect, on_left: bool) {
    let widest = entries
        .iter()
        .map(|entry| pen.width(&entry.text) + 1.0)
        .fold(0.0, f32::max)
        .min(room.width() / 3.0);
    let shown = entries
        .len()
        .min((room.height() / pen.line_height()) as usize);
    let pitch = (room.height() / shown as f32).min(1.4 * pen.line_height());
    let x = if on_left {
        room.left
    } else {
        room.right - widest - KEY_WIDTH
    };
    let mut y = room.centre().1 - pitch * (shown as f32 - 1.0) / 2.0;
    for entry in &entries[..shown] {
        paint_entry(canvas, entry, pen, (x, y), widest);
        y += pitch;
    }
    if on_left {
        room.left += widest + KEY_WIDTH + SPACING;
    } else {
        room.right -= widest + KEY_WIDTH + SPACING;
    }
}

fn paint_entry(canvas: &mut Canvas, entry: &Entry, pen: Pen, (x, y): (f32, f32), widest: f32) {
    let key = if entry.is_line {
        Rect::sized(x, y - 2.0, 25.0, 4.0)
    } else {
        Rect::sized(x + 13.0, y - 6.0, 12.0, 12.0)
    };
    canvas.fill(key, entry.color);
    // A pale key would vanish on white.
    canvas.frame(
        key,
        if entry.is_line { 0.0 } else { 1.0 },
        entry.color.tinted(-0.3),
    );
    pen.label(
        canvas,
        &pen.shorten(&entry.text, widest),
        (x + KEY_WIDTH, y),
        Align::Start,
    );
}

fn is_pile(plot: &PlotData<'_>) -> bool {
    plot.plot.kind != PlotKind::Bar && plot.plot.grouping != Grouping::Clustered
}
