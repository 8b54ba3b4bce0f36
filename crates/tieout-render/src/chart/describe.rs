//! A chart in words, for a judge that must check its numbers and not only its look.

use tieout_workbook::{Chart, Data, Grouping, PlotKind, Value, Workbook};

use super::data::{ChartData, PlotData, SeriesData, text_of};

/// A longer series is listed this far, and says how much is left.
const MAX_LISTED_POINTS: usize = 120;

/// The chart's kind, titles, axes, series and values, on a few lines.
pub fn describe_chart(workbook: &Workbook, chart: &Chart) -> String {
    let data = ChartData::new(workbook, chart);
    let kinds: Vec<String> = data.plots.iter().map(kind).collect();
    let title = data
        .title
        .as_ref()
        .map_or("no title".into(), |title| format!("title {title:?}"));
    let legend = if chart.legend.is_some() {
        "a legend"
    } else {
        "no legend"
    };
    let mut lines = vec![format!("{} chart, {title}, {legend}", kinds.join(" + "))];
    let first_axes = data.plots.first().map(|plot| &plot.plot.axis_ids);
    for axis in &chart.axes {
        let place = first_axes.and_then(|ids| ids.iter().position(|id| *id == axis.id));
        let role = ["category (x) axis", "value axis"]
            .get(place.unwrap_or(2))
            .unwrap_or(&"other axis");
        let details = [
            axis.title
                .as_ref()
                .map(|title| format!("title {:?}", text_of(workbook, title))),
            axis.number_format
                .as_ref()
                .filter(|code| *code != "General")
                .map(|code| format!("format {code}")),
            axis.min.map(|min| format!("from {min}")),
            axis.max.map(|max| format!("to {max}")),
        ];
        let details: Vec<String> = details.into_iter().flatten().collect();
        if !details.is_empty() {
            lines.push(format!("  {role}: {}", details.join(", ")));
        }
    }
    for plot in &data.plots {
        let second = if Some(&plot.plot.axis_ids) == first_axes {
            ""
        } else {
            ", second axis"
        };
        let kind = if data.plots.len() > 1 {
            format!(" ({}{second})", kind(plot))
        } else {
            String::new()
        };
        lines.extend(
            plot.series
                .iter()
                .map(|series| describe_series(series, &kind)),
        );
    }
    lines.extend(
        data.warnings
            .iter()
            .map(|warning| format!("  note: {warning}")),
    );
    lines.join("\n")
}

fn kind(plot: &PlotData<'_>) -> String {
    let grouping = match plot.plot.grouping {
        Grouping::Clustered if matches!(plot.plot.kind, PlotKind::Column | PlotKind::Bar) => {
            "clustered "
        }
        Grouping::Clustered => "",
        Grouping::Stacked => "stacked ",
        Grouping::Percent => "100% stacked ",
    };
    format!("{grouping}{}", plot.plot.kind.name())
}

fn describe_series(series: &SeriesData<'_>, kind: &str) -> String {
    let sources = source_note("values", &series.series.values)
        + &source_note("categories", &series.series.categories);
    let labelled = (0..series.values.len()).any(|point| series.label(point, Some(0.0)).is_some());
    let labels = if labelled { ", data labels" } else { "" };
    let trend = series
        .series
        .look
        .trendline
        .as_ref()
        .map(|kind| format!(", {kind} trendline"))
        .unwrap_or_default();
    let mut points: Vec<String> = series
        .values
        .iter()
        .enumerate()
        .take(MAX_LISTED_POINTS)
        .map(|(index, value)| describe_point(&series.category(index), value))
        .collect();
    if series.values.len() > points.len() {
        points.push(format!(
            "and {} more points",
            series.values.len() - points.len()
        ));
    }
    format!(
        "  series {:?}{kind}{sources}{labels}{trend}: {}",
        series.name,
        points.join("; ")
    )
}

fn source_note(what: &str, data: &Data) -> String {
    match &data.reference {
        Some(cells) => format!(", {what} {cells}"),
        None => String::new(),
    }
}

fn describe_point(category: &str, value: &Value) -> String {
    match value {
        Value::Empty => format!("{category} = (blank)"),
        value => format!("{category} = {value}"),
    }
}
