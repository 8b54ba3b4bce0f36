//! Charts as pictures and as text.

mod axes;
mod data;
mod describe;
mod frame;
mod legend;
mod marks;
mod pie;
mod scale;

pub use describe::describe_chart;
use tieout_document::Error;
use tieout_workbook::{Chart, Color, PlotKind, Workbook};

use self::data::ChartData;
use crate::drawing::Drawing;
use crate::layout::Layout;
use crate::paint::{Align, Canvas, Pen, Rect, is_dark, labelled_box, own_size};

const FAINT: Color = Color::from_rgb(0xD9D9D9);

/// Paints one chart alone, large enough to read.
pub fn draw_chart(workbook: &Workbook, chart: &Chart) -> Result<Drawing, Error> {
    let shape = own_size(&chart.anchor)
        .map(|(width, height)| height / width)
        .filter(|shape| shape.is_finite());
    draw_at_size(
        workbook,
        chart,
        1000.0,
        1000.0 * shape.unwrap_or(0.6).clamp(0.45, 1.0),
    )
}

pub(crate) fn draw_at_size(
    workbook: &Workbook,
    chart: &Chart,
    width: f32,
    height: f32,
) -> Result<Drawing, Error> {
    let mut canvas = Canvas::new(width, height);
    let warnings = paint(&mut canvas, workbook, chart);
    Drawing::new(canvas, Layout::default(), warnings.into_iter().collect())
}

/// Fills the canvas with the chart, and returns warnings.
pub(crate) fn paint(canvas: &mut Canvas, workbook: &Workbook, chart: &Chart) -> Vec<String> {
    let data = ChartData::new(workbook, chart);
    let name = data
        .title
        .as_deref()
        .map_or("a chart".into(), |title| format!("the chart \"{title}\""));
    let unknown_kind = chart
        .plots
        .iter()
        .find(|plot| matches!(plot.kind, PlotKind::Other(_)));
    let obstacle = match unknown_kind {
        Some(plot) => Some(format!(
            "{} chart (this kind is not drawn)",
            plot.kind.name()
        )),
        None => (!data.has_points()).then(|| "chart with no numbers to plot".into()),
    };
    if let Some(obstacle) = obstacle {
        let names: Vec<_> = data
            .series()
            .map(|series| series.name.as_str())
            .take(12)
            .collect();
        labelled_box(
            canvas,
            &[
                data.title.as_deref().unwrap_or_default(),
                &obstacle,
                &names.join(", "),
            ],
        );
        return vec![format!("{name} is shown as a labelled box: {obstacle}")];
    }

    let background = chart.look.background.unwrap_or(Color::WHITE);
    canvas.fill(canvas.area(), background);
    canvas.frame(canvas.area(), 1.0, FAINT);
    let ink = Color::from_rgb(if is_dark(background) {
        0xF2F2F2
    } else {
        0x404040
    });
    // A small chart cannot spare the room for full-size print, and a large one will be seen shrunk.
    let height = canvas.area().height().min(canvas.area().width());
    let size = (height / 260.0)
        .clamp(0.7, 1.0)
        .max(height / 700.0)
        .min(1.3);
    let pen = Pen::plain(9.0, ink).scaled(size);
    let mut room = canvas.area().inset(12.0, 10.0);
    if let Some(title) = &data.title {
        paint_title(canvas, title, chart, pen, &mut room);
    }
    legend::paint(canvas, &data, pen, &mut room);
    match data.plots.first() {
        Some(plot) if plot.is_round() => pie::paint(canvas, plot, pen, room),
        _ => axes::paint(canvas, &data, pen, room),
    }
    data.warnings
        .iter()
        .map(|warning| format!("{name}: {warning}"))
        .collect()
}

fn paint_title(canvas: &mut Canvas, title: &str, chart: &Chart, body: Pen, room: &mut Rect) {
    let points = chart
        .look
        .title_size
        .unwrap_or(14.0)
        .min(room.height() / 14.0)
        .max(8.0);
    let pen = Pen::new("Calibri", points, chart.look.bold_title, false, body.color);
    for line in pen.wrap(title, room.width()).into_iter().take(3) {
        pen.label(
            canvas,
            line,
            (room.centre().0, room.top + pen.line_height() / 2.0),
            Align::Middle,
        );
        room.top += pen.line_height();
    }
    room.top += 6.0;
}
