//! Pies and doughnuts.

use std::f32::consts::TAU;

use tieout_workbook::{Color, PlotKind};

use super::data::{PlotData, SeriesData};
use crate::paint::{Align, Canvas, Pen, Rect, is_dark};

/// A slice thinner than this share gets its label outside, where there is room.
const THIN: f32 = 0.07;

struct Ring {
    centre: (f32, f32),
    inner: f32,
    outer: f32,
}

impl Ring {
    /// `turn` runs clockwise from 0 at the top to 1.
    fn point(&self, turn: f32, radius: f32) -> (f32, f32) {
        let (sin, cos) = (turn * TAU).sin_cos();
        (self.centre.0 + radius * sin, self.centre.1 - radius * cos)
    }

    fn arc(&self, from: f32, to: f32, radius: f32) -> impl DoubleEndedIterator<Item = (f32, f32)> {
        let steps = ((to - from) * 180.0) as u16 + 1;
        (0..=steps).map(move |step| {
            self.point(
                from + (to - from) * f32::from(step) / f32::from(steps),
                radius,
            )
        })
    }
}

pub(super) fn paint(canvas: &mut Canvas, plot: &PlotData<'_>, pen: Pen, room: Rect) {
    let is_doughnut = plot.plot.kind == PlotKind::Doughnut;
    let rings = if is_doughnut {
        &plot.series[..]
    } else {
        plot.series.get(..1).unwrap_or_default()
    };
    let has_labels = rings
        .iter()
        .any(|series| (0..series.values.len()).any(|n| series.label(n, Some(0.0)).is_some()));
    let radius = (room.width().min(room.height()) / 2.0
        - if has_labels {
            (room.height() / 10.0).max(1.3 * pen.line_height())
        } else {
            4.0
        })
    .max(8.0);
    let hole = if is_doughnut {
        radius * plot.plot.look.hole.unwrap_or(0.5).clamp(0.3, 0.9)
    } else {
        0.0
    };
    let thickness = (radius - hole) / rings.len() as f32;
    for (index, series) in rings.iter().enumerate() {
        let inner = hole + thickness * index as f32;
        let ring = Ring {
            centre: room.centre(),
            inner,
            outer: inner + thickness,
        };
        let slices = slices(series);
        for &(point, from, to) in &slices {
            let outline: Vec<_> = ring
                .arc(from, to, ring.outer)
                .chain(ring.arc(from, to, ring.inner).rev())
                .collect();
            canvas.polygon(&outline, series.color_of(point));
            if let Some(color) = series.series.look.outline {
                canvas.line(&outline, 1.5, &[], color);
            }
        }
        if (2..100).contains(&slices.len()) && series.series.look.outline.is_none() {
            for &(_, from, _) in &slices {
                let divider = [ring.point(from, ring.inner), ring.point(from, ring.outer)];
                canvas.line(&divider, 2.0, &[], Color::WHITE);
            }
        }
        paint_labels(canvas, series, &slices, &ring, pen);
    }
}

/// Each point with a value, and the turns between which it lies.
fn slices(series: &SeriesData<'_>) -> Vec<(usize, f32, f32)> {
    let sizes =
        (0..series.values.len()).filter_map(|point| Some((point, series.value(point)?.abs())));
    let total: f64 = sizes.clone().map(|(_, size)| size).sum();
    let (mut slices, mut passed) = (Vec::new(), 0.0);
    for (point, size) in sizes {
        if size > 0.0 && total.is_finite() {
            passed += size;
            let [from, to] = [passed - size, passed].map(|sum| (sum / total) as f32);
            slices.push((point, from, to));
        }
    }
    slices
}

fn paint_labels(
    canvas: &mut Canvas,
    series: &SeriesData<'_>,
    slices: &[(usize, f32, f32)],
    ring: &Ring,
    pen: Pen,
) {
    let total: f64 = slices
        .iter()
        .filter_map(|(point, ..)| series.value(*point))
        .map(f64::abs)
        .sum();
    let mut taken: Vec<Rect> = Vec::new();
    for &(point, from, to) in slices.iter().take(100) {
        let Some(label) = series.label(point, series.value(point).map(|value| value.abs() / total))
        else {
            continue;
        };
        let (turn, width) = ((from + to) / 2.0, pen.width(&label));
        let wants_outside = series.series.look.labels.position.as_deref() == Some("outEnd");
        if to - from >= THIN && width < 0.9 * (ring.outer - ring.inner) && !wants_outside {
            let color = if is_dark(series.color_of(point)) {
                Color::WHITE
            } else {
                Color::BLACK
            };
            let radius = ((ring.inner + ring.outer) / 2.0).max(0.62 * ring.outer);
            pen.colored(color)
                .label(canvas, &label, ring.point(turn, radius), Align::Middle);
            continue;
        }
        let (x, y) = ring.point(turn, ring.outer + 0.6 * pen.line_height());
        let left = (if turn < 0.5 { x } else { x - width })
            .min(canvas.area().right - width - 2.0)
            .max(2.0);
        let mut area = Rect::sized(left, y - pen.size / 2.0, width, pen.size);
        // Labels of thin neighbours step away from each other, the way the circle runs.
        for _ in 0..4 {
            if taken.iter().any(|other| !other.within(area).is_empty()) {
                let top = area.top + if turn < 0.5 { pen.size } else { -pen.size };
                area = Rect::sized(left, top, width, pen.size);
            }
        }
        pen.label(canvas, &label, (left, area.centre().1), Align::Start);
        taken.push(area);
    }
}
