//! What stands inside a chart's frame: bars, lines, areas, markers and data labels.

use tieout_workbook::{Color, Grouping, PlotKind, Value, Workbook};

use super::data::{ChartData, PlotData, SeriesData};
use super::frame::{Frame, Spacing};
use super::scale::Scale;
use crate::paint::{Align, Canvas, POINT, Pen, Rect, is_dark};

/// More labels than this on one series would only hide each other.
const MAX_LABELS: usize = 200;

/// For each series and point, the two values between which its mark lies.
pub(super) type Stacks = Vec<Vec<Option<(f64, f64)>>>;

pub(super) fn has_bars(plot: &PlotData<'_>) -> bool {
    matches!(
        plot.plot.kind,
        PlotKind::Column | PlotKind::Bar | PlotKind::Waterfall
    )
}

pub(super) fn is_stacked(plot: &PlotData<'_>) -> bool {
    plot.plot.grouping != Grouping::Clustered || plot.plot.kind == PlotKind::Waterfall
}

/// The colours of a rise, a fall and a total.
pub(super) fn waterfall_colors(workbook: &Workbook) -> [Color; 3] {
    [0, 1, 2].map(|index| workbook.theme.accent(index))
}

pub(super) fn stack(plot: &PlotData<'_>) -> Stacks {
    if plot.plot.kind == PlotKind::Waterfall {
        return plot.series.iter().map(cascade).collect();
    }
    let count = plot
        .series
        .iter()
        .map(|series| series.values.len())
        .max()
        .unwrap_or(0);
    let wholes: Vec<f64> = (0..count).map(|point| whole_at(plot, point)).collect();
    // Bars pile up and down from zero apart; lines and areas simply add up.
    let mut piles = vec![[0.0; 2]; count];
    let mut stacks = Stacks::new();
    for series in &plot.series {
        let points = 0..series.values.len();
        let spans = points
            .map(|point| pile_up(plot, series.value(point), wholes[point], &mut piles[point]));
        stacks.push(spans.collect());
    }
    stacks
}

/// What a point's values are shares of.
fn whole_at(plot: &PlotData<'_>, point: usize) -> f64 {
    if plot.plot.grouping != Grouping::Percent {
        return 1.0;
    }
    let values = plot.series.iter().filter_map(|series| series.value(point));
    values.map(f64::abs).sum()
}

/// Puts a value on the rising or the falling pile of its point, and gives its span there.
fn pile_up(
    plot: &PlotData<'_>,
    value: Option<f64>,
    whole: f64,
    piles: &mut [f64; 2],
) -> Option<(f64, f64)> {
    let as_zero = plot.plot.kind == PlotKind::Area || (is_stacked(plot) && !has_bars(plot));
    let value = value.or(as_zero.then_some(0.0))?;
    if !is_stacked(plot) {
        return Some((0.0, value));
    }
    let pile = &mut piles[usize::from(value < 0.0 && has_bars(plot))];
    let from = *pile;
    *pile += if whole > 0.0 { value / whole } else { 0.0 };
    Some((from, *pile))
}

fn cascade(series: &SeriesData<'_>) -> Vec<Option<(f64, f64)>> {
    let mut level = 0.0;
    let mut spans = vec![None; series.values.len()];
    for (point, span) in spans.iter_mut().enumerate() {
        if let Some(value) = series.value(point) {
            let is_total = series.series.look.totals.contains(&point);
            let from = if is_total { 0.0 } else { level };
            level = from + value;
            *span = Some((from, level));
        }
    }
    spans
}

struct Label {
    text: String,
    place: (f32, f32),
    align: Align,
    /// The colour of the bar that it lies on.
    on: Option<Color>,
}

/// Paints on a canvas the size of the frame, which clips what lies past a fixed end of an axis.
struct Painter<'c> {
    canvas: &'c mut Canvas,
    frame: Frame,
    scale: Scale,
    pen: Pen,
    labels: &'c mut Vec<Label>,
}

pub(super) fn paint(
    canvas: &mut Canvas,
    data: &ChartData<'_>,
    frame: Frame,
    pen: Pen,
    mut plots: Vec<(&PlotData<'_>, &Stacks, Scale)>,
) {
    const RIM: f32 = 6.0;
    let (left, top) = (frame.area.left.round() - RIM, frame.area.top.round() - RIM);
    let mut own = Canvas::new(
        frame.area.width() + 2.0 * RIM,
        frame.area.height() + 2.0 * RIM,
    );
    let area = Rect::sized(
        frame.area.left - left,
        frame.area.top - top,
        frame.area.width(),
        frame.area.height(),
    );
    let mut labels = Vec::new();
    // Areas lie at the back and lines in front.
    plots.sort_by_key(|(plot, ..)| (plot.plot.kind != PlotKind::Area, !has_bars(plot)));
    for (plot, stacks, scale) in plots {
        let mut painter = Painter {
            canvas: &mut own,
            frame: Frame { area, ..frame },
            scale,
            pen,
            labels: &mut labels,
        };
        for (index, (series, spans)) in plot.series.iter().zip(stacks).enumerate() {
            match plot.plot.kind {
                _ if has_bars(plot) => painter.bars(data, plot, index, spans),
                PlotKind::Area => painter.area(series, spans),
                _ => painter.line(series, spans),
            }
            painter.trendline(series);
        }
    }
    canvas.paste(&own, left, top);
    for Label {
        text,
        place: (x, y),
        align,
        on,
    } in labels
    {
        let color = on.map_or(pen.color, |bar| {
            if is_dark(bar) {
                Color::WHITE
            } else {
                Color::BLACK
            }
        });
        pen.colored(color)
            .label(canvas, &text, (x + left, y + top), align);
    }
}

impl Painter<'_> {
    fn place(&self, series: &SeriesData<'_>, point: usize) -> Option<f64> {
        if matches!(self.frame.along, Spacing::Numbers(_)) {
            series.x(point)
        } else {
            Some(point as f64)
        }
    }

    fn point(&self, place: f64, value: f64) -> (f32, f32) {
        self.frame
            .point(self.frame.along.share(place), self.scale.share(value))
    }

    fn locate(
        &self,
        series: &SeriesData<'_>,
        point: usize,
        span: Option<(f64, f64)>,
    ) -> Option<(f32, f32)> {
        Some(self.point(self.place(series, point)?, span?.1))
    }

    /// Like `point`, but no further than the frame's edge.
    fn point_inside(&self, place: f64, value: f64) -> (f32, f32) {
        self.frame.point(
            self.frame.along.share(place),
            self.scale.share(value).clamp(0.0, 1.0),
        )
    }

    fn label(
        &mut self,
        series: &SeriesData<'_>,
        point: usize,
        place: (f32, f32),
        align: Align,
        on: Option<Color>,
    ) {
        let text = (series.values.len() <= MAX_LABELS)
            .then(|| series.label(point, None))
            .flatten();
        self.labels.extend(text.map(|text| Label {
            text,
            place,
            align,
            on,
        }));
    }

    fn bars(
        &mut self,
        data: &ChartData<'_>,
        plot: &PlotData<'_>,
        index: usize,
        spans: &[Option<(f64, f64)>],
    ) {
        let (series, look) = (&plot.series[index], &plot.plot.look);
        let is_waterfall = plot.plot.kind == PlotKind::Waterfall;
        // In widths of one bar: from one series to the next, and between two categories.
        let pitch = if is_stacked(plot) {
            0.0
        } else {
            1.0 - f64::from(look.overlap.unwrap_or(0.0).clamp(-1.0, 1.0))
        };
        let gap = f64::from(
            look.gap
                .unwrap_or(if is_waterfall { 0.5 } else { 1.5 })
                .clamp(0.0, 5.0),
        );
        let width = 1.0 / (1.0 + pitch * (plot.series.len() - 1) as f64 + gap);
        let offset = -0.5 + width * (gap / 2.0 + pitch * index as f64);
        for (point, (from, to)) in spans
            .iter()
            .enumerate()
            .filter_map(|(point, span)| Some((point, (*span)?)))
        {
            let start = point as f64 + offset;
            let mut bar = Rect::between(
                self.point_inside(start, from),
                self.point_inside(start + width, to),
            );
            if self.frame.on_its_side {
                bar.bottom = bar.bottom.max(bar.top + 1.0);
            } else {
                bar.right = bar.right.max(bar.left + 1.0);
            }
            let color = match waterfall_colors(data.workbook) {
                _ if !is_waterfall || series.series.look.point_colors.contains_key(&point) => {
                    series.color_of(point)
                }
                [_, _, total] if series.series.look.totals.contains(&point) => total,
                [rise, fall, _] => {
                    if to >= from {
                        rise
                    } else {
                        fall
                    }
                }
            };
            let is_seen =
                !series.series.look.no_fill || series.series.look.point_colors.contains_key(&point);
            if is_seen {
                self.canvas.fill(bar, color);
                let is_wide = bar.width().min(bar.height()) > 4.0;
                if is_wide && let Some(outline) = series.series.look.outline {
                    self.canvas.frame(bar, 1.0, outline);
                }
            }
            if is_waterfall && point + 1 < spans.len() {
                let link = [
                    self.point_inside(start + width, to),
                    self.point_inside(start + 1.0, to),
                ];
                self.canvas.line(&link, 1.0, &[], Color::from_rgb(0xA6A6A6));
            }
            let position = series.series.look.labels.position.as_deref();
            if position.map_or(is_stacked(plot) && !is_waterfall, |position| {
                position != "outEnd"
            }) {
                self.label(
                    series,
                    point,
                    bar.centre(),
                    Align::Middle,
                    is_seen.then_some(color),
                );
            } else {
                let (x, y) = self.point_inside(start + width / 2.0, to);
                let outwards = if self.scale.share(to) >= self.scale.share(from) {
                    1.0
                } else {
                    -1.0
                };
                let (place, align) = match self.frame.on_its_side {
                    true => (
                        (x + 5.0 * outwards, y),
                        if outwards > 0.0 {
                            Align::Start
                        } else {
                            Align::End
                        },
                    ),
                    false => ((x, y - 0.75 * self.pen.size * outwards), Align::Middle),
                };
                let needed = series
                    .label(point, None)
                    .map_or(0.0, |text| self.pen.width(&text));
                if align == Align::Start
                    && place.0 + needed > self.frame.area.right + 12.0
                    && bar.width() > needed
                {
                    self.label(
                        series,
                        point,
                        (x - 5.0, y),
                        Align::End,
                        is_seen.then_some(color),
                    );
                } else {
                    self.label(series, point, place, align, None);
                }
            }
        }
    }

    fn area(&mut self, series: &SeriesData<'_>, spans: &[Option<(f64, f64)>]) {
        let spans = spans
            .iter()
            .enumerate()
            .filter_map(|(point, span)| Some((point, (*span)?)));
        let upper = spans
            .clone()
            .map(|(point, (_, to))| self.point_inside(point as f64, to));
        let lower = spans
            .clone()
            .map(|(point, (from, _))| self.point_inside(point as f64, from));
        let outline: Vec<_> = upper.chain(lower.rev()).collect();
        if !series.series.look.no_fill {
            self.canvas.polygon(&outline, series.color);
        }
        for (point, (from, to)) in spans {
            self.label(
                series,
                point,
                self.point_inside(point as f64, (from + to) / 2.0),
                Align::Middle,
                None,
            );
        }
    }

    fn line(&mut self, series: &SeriesData<'_>, spans: &[Option<(f64, f64)>]) {
        let look = &series.series.look;

        // A blank breaks the line, but it runs on across an error such as #N/A.
        let points =
            (0..spans.len()).filter(|point| !matches!(series.values[*point], Value::Error(_)));
        let points: Vec<(usize, Option<(f32, f32)>)> = points
            .map(|point| (point, self.locate(series, point, spans[point])))
            .collect();
        let joined = if look.no_line { &[] } else { &points[..] };
        for stretch in joined
            .split(|(_, place)| place.is_none())
            .filter(|stretch| !stretch.is_empty())
        {
            let mut places: Vec<_> = stretch.iter().filter_map(|(_, place)| *place).collect();
            places.dedup_by(|next, last| (next.0 - last.0).abs() + (next.1 - last.1).abs() < 0.7);
            let width = look.line_width.unwrap_or(2.25).clamp(0.5, 8.0) * POINT * 0.85;
            self.canvas.line(
                &places,
                width,
                if look.dashed { &[3.0, 2.0] } else { &[] },
                series.color,
            );
        }
        for (point, (x, y)) in points
            .into_iter()
            .filter_map(|(point, place)| Some((point, place?)))
        {
            if look.markers {
                let color = look
                    .point_colors
                    .get(&point)
                    .copied()
                    .unwrap_or(series.color);
                self.canvas
                    .disc((x, y), if spans.len() > 500 { 3.0 } else { 5.5 }, color);
            }
            let below = if look.labels.position.as_deref() == Some("b") {
                1.0
            } else {
                -1.0
            };
            self.label(
                series,
                point,
                (x, y + below * self.pen.size),
                Align::Middle,
                None,
            );
        }
    }

    /// Draws a straight least-squares line. Other trendlines are only named in the chart's text.
    fn trendline(&mut self, series: &SeriesData<'_>) {
        if series.series.look.trendline.as_deref() != Some("linear") {
            return;
        }
        let points = (0..series.values.len())
            .filter_map(|point| self.place(series, point).zip(series.value(point)));
        let (xs, ys): (Vec<f64>, Vec<f64>) = points.unzip();

        let (mean_x, mean_y) = (mean(&xs), mean(&ys));
        let slope = co_moment(&xs, &ys) / co_moment(&xs, &xs);
        if slope.is_finite() {
            let ends = [
                xs.iter().copied().fold(f64::MAX, f64::min),
                xs.iter().copied().fold(f64::MIN, f64::max),
            ];
            let ends = ends.map(|x| self.point(x, mean_y + slope * (x - mean_x)));
            self.canvas
                .line(&ends, 2.0, &[2.0, 2.0], series.color.tinted(-0.3));
        }
    }
}

fn mean(numbers: &[f64]) -> f64 {
    numbers.iter().sum::<f64>() / numbers.len() as f64
}

/// The sum of the products of the two lists' deviations from their means.
fn co_moment(xs: &[f64], ys: &[f64]) -> f64 {
    let (mean_x, mean_y) = (mean(xs), mean(ys));
    xs.iter()
        .zip(ys)
        .map(|(x, y)| (x - mean_x) * (y - mean_y))
        .sum()
}
