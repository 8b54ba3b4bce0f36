//! The settings of a chart part that only change how it is drawn.

use super::shape::{fill, is_unfilled};
use super::xml::Element;
use crate::model::{AxisLook, ChartLook, Color, LabelLook, PlotKind, PlotLook, SeriesLook, Theme};

/// A line's width is given in these parts of a point.
const EMU_PER_POINT: f32 = 12_700.0;

fn number(parent: &Element, name: &str) -> Option<f64> {
    parent
        .setting(name)?
        .trim_end_matches('%')
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
}

fn ground(owner: &Element, theme: &Theme) -> Option<Color> {
    fill(owner.child("spPr")?, theme)
}

pub(super) fn chart(root: &Element, chart: &Element, theme: &Theme) -> ChartLook {
    let runs = || {
        ["rPr", "defRPr"]
            .into_iter()
            .filter_map(|name| chart.child("title")?.find(name))
    };
    ChartLook {
        background: ground(root, theme),
        plot_background: chart.child("plotArea").and_then(|area| ground(area, theme)),
        title_size: runs()
            .find_map(|run| run.number::<f32>("sz"))
            .map(|hundredths| hundredths / 100.0),
        plots_hidden: chart.switch("plotVisOnly") == Some(false),
        bold_title: runs().find_map(|run| run.flag("b")).unwrap_or(true),
    }
}

pub(super) fn plot(plot: &Element) -> PlotLook {
    let share = |name| number(plot, name).map(|percent| percent as f32 / 100.0);
    PlotLook {
        varies_colors: match plot.name.as_str() {
            "lineChart" | "areaChart" => None,
            _ => plot.switch("varyColors"),
        },
        gap: share("gapWidth"),
        overlap: share("overlap"),
        hole: share("holeSize"),
    }
}

/// Lines and points take their colour from the line or marker, and everything else from its fill.
pub(super) fn series_color(series: &Element, kind: &PlotKind, theme: &Theme) -> Option<Color> {
    if !matches!(kind, PlotKind::Line | PlotKind::Scatter) {
        return ground(series, theme);
    }
    let line = series
        .child("spPr")
        .and_then(|shape| fill(shape.child("ln")?, theme));
    line.or_else(|| ground(series.child("marker")?, theme))
}

/// `labels` are the series' data labels, or else its plot's.
pub(super) fn series(series: &Element, labels: Option<&Element>, theme: &Theme) -> SeriesLook {
    let line = series.child("spPr").and_then(|shape| shape.child("ln"));
    let points = series
        .children
        .iter()
        .filter(|child| matches!(child.name.as_str(), "dPt" | "dataPt"));
    let totals = series
        .find("subtotals")
        .map_or(&[][..], |totals| &totals.children);
    SeriesLook {
        no_fill: series.child("spPr").is_some_and(is_unfilled),
        no_line: line.is_some_and(is_unfilled),
        outline: line.and_then(|line| fill(line, theme)),
        line_width: line
            .and_then(|line| line.number::<u32>("w"))
            .map(|width| width as f32 / EMU_PER_POINT),
        dashed: line
            .and_then(|line| line.setting("prstDash"))
            .is_some_and(|dash| dash != "solid"),
        markers: series
            .child("marker")
            .and_then(|marker| marker.setting("symbol"))
            != Some("none"),
        point_colors: points
            .filter_map(|point| point_color(point, theme))
            .collect(),
        labels: labels.map(label).unwrap_or_default(),
        totals: totals
            .iter()
            .filter_map(|total| total.number("val"))
            .collect(),
        trendline: series
            .child("trendline")
            .map(|line| line.setting("trendlineType").unwrap_or("linear").into()),
    }
}

fn point_color(point: &Element, theme: &Theme) -> Option<(usize, Color)> {
    let index = point
        .setting("idx")
        .or(point.attribute("idx"))?
        .parse()
        .ok()?;
    Some((index, ground(point, theme)?))
}

fn label(labels: &Element) -> LabelLook {
    let shows = |name| labels.switch(name).unwrap_or(false);
    let own_format = labels
        .child("numFmt")
        .filter(|format| !format.is_set("sourceLinked"));
    LabelLook {
        series_name: shows("showSerName"),
        categories: shows("showCatName"),
        shares: shows("showPercent"),
        number_format: own_format.map(|format| format.text_of("formatCode").into()),
        position: labels
            .setting("dLblPos")
            .or(labels.attribute("pos"))
            .map(Into::into),
    }
}

pub(super) fn axis(axis: &Element) -> AxisLook {
    let scaling = axis.child("scaling");
    let unit = axis
        .child("dispUnits")
        .and_then(|units| match units.setting("builtInUnit") {
            Some("hundreds") => Some(1e2),
            Some("thousands") => Some(1e3),
            Some("tenThousands") => Some(1e4),
            Some("hundredThousands") => Some(1e5),
            Some("millions") => Some(1e6),
            Some("tenMillions") => Some(1e7),
            Some("hundredMillions") => Some(1e8),
            Some("billions") => Some(1e9),
            Some("trillions") => Some(1e12),
            _ => number(units, "custUnit").filter(|unit| *unit > 0.0),
        });
    AxisLook {
        gridlines: axis
            .child("majorGridlines")
            .is_some_and(|lines| lines.find("noFill").is_none()),
        reversed: scaling.and_then(|scaling| scaling.setting("orientation")) == Some("maxMin"),
        step: number(axis, "majorUnit"),
        log_base: scaling.and_then(|scaling| number(scaling, "logBase")),
        unit,
        crosses_far: axis.setting("crosses") == Some("max"),
        between: axis
            .setting("crossBetween")
            .map(|crossing| crossing == "between"),
    }
}
