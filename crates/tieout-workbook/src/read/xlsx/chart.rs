//! A chart part, in the classic form or in the newer one that waterfalls use.

use super::chart_look;
use super::xml::Element;
use crate::model::{Axis, Chart, Data, Grouping, Plot, PlotKind, Series, Theme, Value};

const MAX_STORED_POINTS: usize = 100_000;

pub(super) fn read(root: &Element, theme: &Theme) -> Chart {
    let Some(chart) = root.child("chart") else {
        return Chart::default();
    };
    let parts = chart.list("plotArea");
    let classic = parts
        .iter()
        .filter(|part| part.name.ends_with("Chart"))
        .map(|part| plot(part, theme));
    let newer = chart
        .find("plotAreaRegion")
        .into_iter()
        .flat_map(|region| region.children_named("series"));
    Chart {
        title: chart.child("title").map(title),
        no_auto_title: chart.switch("autoTitleDeleted").unwrap_or(false),
        plots: classic
            .chain(newer.map(|series| newer_plot(series, root, theme)))
            .collect(),
        axes: parts
            .iter()
            .filter(|part| part.name.ends_with("Ax") || part.name == "axis")
            .map(axis)
            .collect(),
        legend: chart.child("legend").map(|legend| {
            legend
                .setting("legendPos")
                .or(legend.attribute("pos"))
                .unwrap_or("r")
                .into()
        }),
        look: chart_look::chart(root, chart, theme),
        ..Chart::default()
    }
}

fn plot(plot: &Element, theme: &Theme) -> Plot {
    let kind = match plot.name.trim_end_matches("Chart").trim_end_matches("3D") {
        "bar" if plot.setting("barDir") == Some("bar") => PlotKind::Bar,
        "bar" => PlotKind::Column,
        "line" => PlotKind::Line,
        "area" => PlotKind::Area,
        "pie" => PlotKind::Pie,
        "doughnut" => PlotKind::Doughnut,
        "scatter" => PlotKind::Scatter,
        other => PlotKind::Other(other.into()),
    };
    let grouping = match plot.setting("grouping") {
        Some("stacked") => Grouping::Stacked,
        Some("percentStacked") => Grouping::Percent,
        _ => Grouping::Clustered,
    };
    let series = plot.children_named("ser").map(|series| {
        let labels = series.child("dLbls").or(plot.child("dLbls"));
        Series {
            name: first_data(series, &["tx"]),
            categories: first_data(series, &["cat", "xVal"]),
            values: first_data(series, &["val", "yVal"]),
            color: chart_look::series_color(series, &kind, theme),
            shows_values: labels
                .and_then(|labels| labels.switch("showVal"))
                .unwrap_or(false),
            look: chart_look::series(series, labels, theme),
        }
    });
    let axis_ids = plot
        .children_named("axId")
        .map(|id| id.text_of("val").into())
        .collect();
    Plot {
        series: series.collect(),
        kind,
        grouping,
        axis_ids,
        look: chart_look::plot(plot),
    }
}

/// The data under the first of these names that the series has.
fn first_data(series: &Element, names: &[&str]) -> Data {
    names
        .iter()
        .find_map(|name| series.child(name))
        .map(data)
        .unwrap_or_default()
}

fn newer_plot(series: &Element, root: &Element, theme: &Theme) -> Plot {
    let source = root
        .list("chartData")
        .iter()
        .find(|source| source.attribute("id") == series.setting("dataId") && source.name == "data");
    let kind = match series.text_of("layoutId") {
        "waterfall" => PlotKind::Waterfall,
        other => PlotKind::Other(other.into()),
    };
    let series = Series {
        name: series.child("tx").map(data).unwrap_or_default(),
        categories: dimension(source, "strDim"),
        values: dimension(source, "numDim"),
        shows_values: series.child("dataLabels").is_some(),
        color: None,
        look: chart_look::series(series, series.child("dataLabels"), theme),
    };
    Plot {
        kind,
        series: vec![series],
        ..Plot::default()
    }
}

fn dimension(source: Option<&Element>, name: &str) -> Data {
    source
        .and_then(|source| source.child(name))
        .map(data)
        .unwrap_or_default()
}

fn axis(axis: &Element) -> Axis {
    let own_format = axis
        .child("numFmt")
        .filter(|format| !format.is_set("sourceLinked"));
    Axis {
        id: axis.setting("axId").unwrap_or(axis.text_of("id")).into(),
        title: axis.child("title").map(title),
        number_format: own_format.map(|format| format.text_of("formatCode").into()),
        min: bound(axis, "min"),
        max: bound(axis, "max"),
        hidden: axis.switch("delete").unwrap_or(false) || axis.is_set("hidden"),
        look: chart_look::axis(axis),
    }
}

fn bound(axis: &Element, name: &str) -> Option<f64> {
    axis.child("scaling")?
        .setting(name)?
        .parse()
        .ok()
        .filter(|bound: &f64| bound.is_finite())
}

/// A title with no text is Excel's automatic one.
fn title(title: &Element) -> Data {
    match title.child("tx").map(|text| (text, text.child("rich"))) {
        Some((_, Some(rich))) => {
            let lines: Vec<String> = rich.children_named("p").map(Element::run_text).collect();
            Data {
                reference: None,
                stored: vec![Value::Text(lines.join("\n").into())],
            }
        }
        Some((text, None)) => data(text),
        None => Data::default(),
    }
}

fn data(source: &Element) -> Data {
    let numeric =
        source.name == "numDim" || source.find("numCache").or(source.find("numLit")).is_some();
    let mut stored = Vec::new();
    // Of categories in several levels, the first is the innermost.
    for point in source.find("lvl").unwrap_or(source).descendants("pt") {
        if let Some(index) = point
            .number::<usize>("idx")
            .filter(|index| *index < MAX_STORED_POINTS)
        {
            stored.resize(stored.len().max(index + 1), Value::Empty);
            stored[index] = stored_value(numeric, &point.child("v").unwrap_or(point).text);
        }
    }
    if stored.is_empty() {
        stored.extend(
            source
                .find("v")
                .map(|text| stored_value(numeric, &text.text)),
        );
    }
    Data {
        reference: source
            .find("f")
            .map(|formula| formula.text.trim().to_owned())
            .filter(|text| !text.is_empty()),
        stored,
    }
}

fn stored_value(is_numeric: bool, text: &str) -> Value {
    match text.parse() {
        Ok(number) if is_numeric => Value::finite(number),
        _ => Value::Text(text.into()),
    }
}
