//! What stands round a chart's frame: scales, tick labels, titles and gridlines.

use tieout_workbook::{Axis, Color, Grouping, PlotKind};

use super::data::{ChartData, PlotData, SeriesData, text_of};
use super::frame::{Frame, Spacing};
use super::marks::{self, Stacks};
use super::scale::Scale;
use crate::paint::{Align, Canvas, Pen, Rect, mix};

const GAP: f32 = 8.0;

#[derive(Clone, Copy, PartialEq)]
enum Edge {
    Left,
    Right,
    Top,
    Bottom,
}

/// The plots that share a value axis.
struct AxisGroup<'d, 'a> {
    axis: &'d Axis,
    plots: Vec<(&'d PlotData<'a>, Stacks)>,
}

/// The labels along one side of the frame, each at a share of its length.
struct Ruler {
    side: Edge,
    labels: Vec<(f32, String)>,
    title: Option<String>,
    is_text: bool,
}

impl Ruler {
    fn texts(&self) -> impl Iterator<Item = &str> {
        self.labels.iter().map(|(_, text)| text.as_str())
    }

    fn title_room(&self, pen: Pen) -> f32 {
        if self.title.is_some() {
            pen.line_height() + GAP
        } else {
            0.0
        }
    }

    fn widest_label(&self, pen: Pen) -> f32 {
        self.texts()
            .map(|text| pen.width(text) + 1.0)
            .fold(0.0, f32::max)
    }
}

pub(super) fn paint(canvas: &mut Canvas, data: &ChartData<'_>, pen: Pen, room: Rect) {
    let Some(first) = data.plots.first() else {
        return;
    };
    let unnamed = Axis::default();

    let mut groups: Vec<AxisGroup<'_, '_>> = Vec::new();
    for plot in data.plots.iter().filter(|plot| !plot.is_round()) {
        let (axis, entry) = (
            axis_of(data, plot, 1).unwrap_or(&unnamed),
            (plot, marks::stack(plot)),
        );
        match groups
            .iter()
            .position(|group| group.axis.id == axis.id)
            .or((groups.len() == 2).then_some(1))
        {
            Some(index) => groups[index].plots.push(entry),
            None => groups.push(AxisGroup {
                axis,
                plots: vec![entry],
            }),
        }
    }
    let category_axis = axis_of(data, first, 0).unwrap_or(&unnamed);
    let on_its_side = first.plot.kind == PlotKind::Bar;
    let (along, base) = along_axis(
        data,
        category_axis,
        groups.first().map_or(&unnamed, |g| g.axis),
        pen,
        room,
    );
    let most_steps = if on_its_side {
        room.width() / (6.0 * pen.size)
    } else {
        room.height() / (2.0 * pen.size) - 1.5
    };
    let scales: Vec<Scale> = groups.iter().map(|group| group.scale(most_steps)).collect();
    let mut sides = if on_its_side {
        [Edge::Bottom, Edge::Top]
    } else {
        [Edge::Left, Edge::Right]
    };
    // Scripts often move the first axis to the far side, to make room for the second.
    let [first_is_far, second_is_far] = [0, 1].map(|index| {
        groups
            .get(index)
            .is_some_and(|group| group.axis.look.crosses_far)
    });
    if (first_is_far && !second_is_far)
        != matches!(along, Spacing::Categories { reversed: true, .. })
    {
        sides.reverse();
    }
    let mut rulers = vec![Ruler {
        side: if on_its_side {
            Edge::Left
        } else {
            Edge::Bottom
        },
        ..base
    }];
    for ((group, scale), side) in groups.iter().zip(&scales).zip(sides) {
        rulers.push(number_ruler(data, group.axis, *scale, group.format(), side));
    }

    let frame = Frame {
        area: lay_out(canvas, &rulers, pen, room),
        on_its_side,
        along,
    };
    if frame.area.is_empty() {
        return;
    }
    if let Some(fill) = data.chart.look.plot_background {
        canvas.fill(frame.area, fill);
    }
    let rule = mix(
        data.chart
            .look
            .plot_background
            .or(data.chart.look.background)
            .unwrap_or(Color::WHITE),
        pen.color,
        0.2,
    );

    for (_, scale) in groups
        .iter()
        .zip(&scales)
        .filter(|(group, _)| group.axis.look.gridlines)
        .take(1)
    {
        let shares = scale.ticks().map(|tick| scale.share(tick));
        shares.for_each(|share| {
            paint_rule(
                canvas,
                frame.point(0.0, share),
                frame.point(1.0, share),
                rule,
            )
        });
    }
    if let (Spacing::Numbers(scale), true) = (along, category_axis.look.gridlines) {
        let shares = scale.ticks().map(|tick| scale.share(tick));
        shares.for_each(|share| {
            paint_rule(
                canvas,
                frame.point(share, 0.0),
                frame.point(share, 1.0),
                rule,
            )
        });
    }
    let zero = scales
        .first()
        .map_or(0.0, |scale| scale.share(0.0).clamp(0.0, 1.0));
    paint_rule(
        canvas,
        frame.point(0.0, zero),
        frame.point(1.0, zero),
        mix(rule, pen.color, 0.3),
    );
    let plots = groups
        .iter()
        .zip(&scales)
        .flat_map(|(group, scale)| group.plots.iter().map(move |plot| (plot, *scale)));
    marks::paint(
        canvas,
        data,
        frame,
        pen,
        plots
            .map(|((plot, stacks), scale)| (*plot, stacks, scale))
            .collect(),
    );
}

/// A plot's category axis has the role 0, and its value axis 1.
fn axis_of<'a>(data: &ChartData<'a>, plot: &PlotData<'_>, role: usize) -> Option<&'a Axis> {
    let axes = &data.chart.axes;
    let by_id = axes
        .iter()
        .find(|axis| plot.plot.axis_ids.get(role) == Some(&axis.id));
    by_id.or(axes.get(role))
}

fn paint_rule(canvas: &mut Canvas, from: (f32, f32), to: (f32, f32), color: Color) {
    canvas.fill(Rect::between(from, to).inset(-0.5, -0.5), color);
}

impl AxisGroup<'_, '_> {
    fn is_share(&self) -> bool {
        self.plots
            .iter()
            .all(|(plot, _)| plot.plot.grouping == Grouping::Percent)
    }

    fn scale(&self, most_steps: f32) -> Scale {
        let spans = self
            .plots
            .iter()
            .flat_map(|(_, stacks)| stacks.iter().flatten().flatten());
        let ends = spans
            .flat_map(|&(from, to)| [(from != 0.0).then_some(from), Some(to)])
            .flatten();
        let stacked = self.plots.iter().any(|(plot, _)| marks::is_stacked(plot));
        Scale::fit(
            ends.chain(stacked.then_some(0.0)),
            self.axis,
            most_steps,
            self.is_share(),
        )
    }

    fn format(&self) -> &str {
        let first = self.plots.iter().flat_map(|(plot, _)| &plot.series).next();
        if self.is_share() {
            "0%"
        } else {
            first.map_or("", |series| series.format)
        }
    }
}

fn along_axis(
    data: &ChartData<'_>,
    axis: &Axis,
    value_axis: &Axis,
    pen: Pen,
    room: Rect,
) -> (Spacing, Ruler) {
    if data.is_all(PlotKind::Scatter) {
        let xs = data
            .series()
            .flat_map(|series| (0..series.values.len()).filter_map(|point| series.x(point)));
        let scale = Scale::fit(xs, axis, room.width() / (5.5 * pen.size), false);
        let format = data.series().next().map_or("", |series| series.x_format);
        return (
            Spacing::Numbers(scale),
            number_ruler(data, axis, scale, format, Edge::Bottom),
        );
    }
    let count = data
        .series()
        .map(|series| series.values.len())
        .max()
        .unwrap_or(0)
        .max(1);
    let has_bars = data.plots.iter().any(marks::has_bars);
    let between = has_bars
        || value_axis
            .look
            .between
            .unwrap_or(!data.is_all(PlotKind::Area));
    let along = Spacing::Categories {
        count,
        between,
        reversed: axis.look.reversed,
    };
    let source = data
        .series()
        .find(|series| !series.categories.is_empty())
        .or(data.series().next());
    let own_format = axis
        .number_format
        .as_deref()
        .filter(|format| *format != "General");
    let mut labels = Vec::new();
    if !axis.hidden {
        for point in (0..count).step_by(count.div_ceil(400)) {
            let text = source.map(|series| category_label(data, series, point, own_format));
            labels.push((along.share(point as f64), text.unwrap_or_default()));
        }
    }
    (
        along,
        Ruler {
            side: Edge::Bottom,
            labels,
            title: title_of(data, axis),
            is_text: true,
        },
    )
}

/// The axis's own number format wins over that of the cells.
fn category_label(
    data: &ChartData<'_>,
    series: &SeriesData<'_>,
    point: usize,
    format: Option<&str>,
) -> String {
    match (series.x(point), format) {
        (Some(x), Some(format)) if series.xs.is_some() => data.show(x, format),
        _ => series.category(point),
    }
}

fn number_ruler(
    data: &ChartData<'_>,
    axis: &Axis,
    scale: Scale,
    format: &str,
    side: Edge,
) -> Ruler {
    let format = axis.number_format.as_deref().unwrap_or(format);
    let unit = axis.look.unit.unwrap_or(1.0);
    let mut labels = Vec::new();
    if !axis.hidden {
        labels.extend(
            scale
                .ticks()
                .map(|tick| (scale.share(tick), data.show(tick / unit, format))),
        );
    }
    let unit_note = axis
        .look
        .unit
        .map(|unit| format!("(× {})", data.show(unit, "#,##0")));
    let title = [title_of(data, axis), unit_note]
        .into_iter()
        .flatten()
        .reduce(|title, note| format!("{title} {note}"));
    Ruler {
        side,
        labels,
        title,
        is_text: false,
    }
}

fn title_of(data: &ChartData<'_>, axis: &Axis) -> Option<String> {
    let title = text_of(data.workbook, axis.title.as_ref()?);
    Some(if title.is_empty() {
        "Axis Title".into()
    } else {
        title
    })
}

/// Paints the rulers around the frame, and returns what is left for it.
fn lay_out(canvas: &mut Canvas, rulers: &[Ruler], pen: Pen, room: Rect) -> Rect {
    let mut area = Rect {
        top: room.top + pen.size / 2.0,
        bottom: room.bottom - pen.size / 2.0,
        ..room
    };
    let (upright, level): (Vec<_>, Vec<_>) = rulers
        .iter()
        .partition(|r| matches!(r.side, Edge::Left | Edge::Right));

    for ruler in &upright {
        let width = ruler.title_room(pen) + ruler.widest_label(pen).min(room.width() / 3.0) + GAP;
        if ruler.side == Edge::Left {
            area.left += width
        } else {
            area.right -= width
        }
    }
    // The last label of a level ruler may be centred on the frame's corner.
    let overhangs = level
        .iter()
        .filter(|ruler| ruler.labels.iter().any(|(share, _)| *share > 0.999));
    area.right = area.right.min(
        room.right
            - overhangs
                .map(|ruler| ruler.widest_label(pen) / 2.0)
                .fold(0.0, f32::max)
                .min(50.0),
    );
    let fits: Vec<LabelFit> = level
        .iter()
        .map(|ruler| LabelFit::new(ruler, pen, area.width(), room.height() / 3.0))
        .collect();
    for (ruler, fit) in level.iter().zip(&fits) {
        let height = ruler.title_room(pen) + fit.height;
        if ruler.side == Edge::Top {
            area.top += height
        } else {
            area.bottom -= height
        }
    }
    upright
        .iter()
        .for_each(|ruler| paint_upright(canvas, ruler, pen, area, room));
    level
        .iter()
        .zip(&fits)
        .for_each(|(ruler, fit)| paint_level(canvas, ruler, fit, pen, area));
    area
}

/// How the labels of a level ruler are made to fit: wrapped, or else slanted and thinned out.
struct LabelFit {
    slanted: bool,
    every: usize,
    width: f32,
    height: f32,
}

impl LabelFit {
    fn new(ruler: &Ruler, pen: Pen, length: f32, most_height: f32) -> Self {
        let slot = length / ruler.labels.len().max(1) as f32;
        let widest = ruler
            .texts()
            .map(|text| pen.width(text))
            .fold(0.0, f32::max);
        let longest_word = ruler
            .texts()
            .flat_map(str::split_whitespace)
            .map(|word| pen.width(word))
            .fold(0.0, f32::max);
        if !ruler.is_text || widest < 2.2 * pen.size {
            let every = ((widest + GAP) / (slot * 1.1)).ceil().max(1.0) as usize;
            let height = if ruler.labels.is_empty() {
                0.0
            } else {
                pen.line_height()
            };
            return Self {
                slanted: false,
                every,
                width: f32::MAX,
                height,
            };
        }
        let lines = ruler
            .texts()
            .map(|text| pen.wrap(text, slot - 4.0).len())
            .max()
            .unwrap_or(0);
        if longest_word <= slot - 4.0 && lines <= 3 {
            return Self {
                slanted: false,
                every: 1,
                width: slot - 4.0,
                height: lines as f32 * pen.line_height(),
            };
        }
        let width = widest.min(most_height / 0.71) + 1.0;
        Self {
            slanted: true,
            every: (1.35 * pen.size / slot).ceil() as usize,
            width,
            height: 0.71 * width + GAP,
        }
    }
}

fn paint_level(canvas: &mut Canvas, ruler: &Ruler, fit: &LabelFit, pen: Pen, area: Rect) {
    let top = if ruler.side == Edge::Top {
        area.top - fit.height - 4.0
    } else {
        area.bottom + 4.0
    };
    for (share, text) in ruler.labels.iter().step_by(fit.every.max(1)) {
        let x = area.left + share * area.width();
        if fit.slanted {
            let text = pen.shorten(text, fit.width.min(x / 0.71));
            pen.turned(
                canvas,
                &text,
                (x + 2.0, top + pen.size * 0.4),
                Align::End,
                45.0,
            );
            continue;
        }
        for (line, text) in (0u8..).zip(pen.wrap(text, fit.width).into_iter().take(3)) {
            pen.label(
                canvas,
                text,
                (x, top + (f32::from(line) + 0.5) * pen.line_height()),
                Align::Middle,
            );
        }
    }
    if let Some(title) = &ruler.title {
        let away = pen.line_height() / 2.0 + GAP / 2.0;
        let y = if ruler.side == Edge::Top {
            top - away
        } else {
            top + fit.height + away
        };
        pen.label(
            canvas,
            &pen.shorten(title, area.width()),
            (area.centre().0, y),
            Align::Middle,
        );
    }
}

fn paint_upright(canvas: &mut Canvas, ruler: &Ruler, pen: Pen, area: Rect, room: Rect) {
    let on_left = ruler.side == Edge::Left;
    let (x, align) = if on_left {
        (area.left - GAP, Align::End)
    } else {
        (area.right + GAP, Align::Start)
    };
    let every = (ruler.labels.len() as f32 * pen.size / area.height().max(1.0))
        .ceil()
        .max(1.0) as usize;
    for (share, text) in ruler.labels.iter().step_by(every) {
        pen.label(
            canvas,
            &pen.shorten(text, room.width() / 3.0),
            (x, area.bottom - share * area.height()),
            align,
        );
    }
    if let Some(title) = &ruler.title {
        let x = if on_left {
            room.left + pen.size / 2.0
        } else {
            room.right - pen.size / 2.0
        };
        pen.turned(
            canvas,
            &pen.shorten(title, room.height()),
            (x, area.centre().1),
            Align::Middle,
            90.0,
        );
    }
}
