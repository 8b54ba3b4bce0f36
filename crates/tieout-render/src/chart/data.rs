//! A chart with its references resolved: the names, labels and numbers that its cells hold now.

use tieout_workbook::number_format::show;
use tieout_workbook::{
    Address, Area, Chart, Color, Data, Plot, PlotKind, Range, Series, Value, Workbook,
};

/// Excel's own limit.
const MAX_SERIES: usize = 255;
/// Over all series. A chart is a thousand pixels wide.
const MAX_POINTS: usize = 300_000;

pub(super) struct ChartData<'a> {
    pub(super) workbook: &'a Workbook,
    pub(super) chart: &'a Chart,
    pub(super) title: Option<String>,
    pub(super) plots: Vec<PlotData<'a>>,
    pub(super) warnings: Vec<String>,
}

pub(super) struct PlotData<'a> {
    pub(super) plot: &'a Plot,
    pub(super) series: Vec<SeriesData<'a>>,
}

pub(super) struct SeriesData<'a> {
    workbook: &'a Workbook,
    pub(super) series: &'a Series,
    pub(super) name: String,
    /// As their cells show them.
    pub(super) categories: Vec<String>,
    /// The categories as numbers, unless one is text: then Excel counts 1, 2, 3 instead.
    pub(super) xs: Option<Vec<Option<f64>>>,
    pub(super) values: Vec<Value>,
    /// The number formats of the first cells of the values and of the categories.
    pub(super) format: &'a str,
    pub(super) x_format: &'a str,
    pub(super) color: Color,
    varies_colors: bool,
}

impl<'a> ChartData<'a> {
    pub(super) fn new(workbook: &'a Workbook, chart: &'a Chart) -> Self {
        let total: usize = chart.plots.iter().map(|plot| plot.series.len()).sum();
        let (mut count, mut hidden, mut points, mut plots) = (0, 0, 0, Vec::new());
        for plot in &chart.plots {
            let mut data = PlotData {
                plot,
                series: Vec::new(),
            };
            let varies_colors = plot.look.varies_colors.unwrap_or(data.is_round())
                && (data.is_round() || total == 1);
            for series in &plot.series {
                if count < MAX_SERIES && points < MAX_POINTS {
                    let series = SeriesData::new(workbook, chart, series, count, varies_colors);
                    (count, points) = (
                        count + 1,
                        points + series.values.len().max(series.categories.len()),
                    );
                    let is_hidden =
                        series.values.is_empty() && series.series.values.reference.is_some();
                    hidden += usize::from(is_hidden);
                    data.series.extend((!is_hidden).then_some(series));
                }
            }
            plots.push(data);
        }
        let mut data = Self {
            workbook,
            chart,
            title: None,
            plots,
            warnings: Vec::new(),
        };
        let only_series = data
            .series()
            .next()
            .filter(|only| total == 1 && only.series.name != Data::default());
        let automatic = only_series.map(|series| series.name.clone());
        data.title = match chart.title.as_ref().map(|title| text_of(workbook, title)) {
            Some(title) if !title.is_empty() => Some(title),
            Some(_) => automatic.or(Some("Chart Title".into())),
            None if chart.no_auto_title => None,
            None => automatic,
        };
        if hidden > 0 {
            data.warnings.push(format!(
                "{hidden} of its series are in hidden or missing cells, so Excel plots nothing for them"
            ));
        }
        if count < total {
            data.warnings
                .push(format!("only {count} of its {total} series are shown"));
        }
        if data
            .series()
            .any(|series| series.values.contains(&Value::Unknown))
        {
            data.warnings
                .push("some of its values could not be computed and are left out".into());
        }
        data
    }

    pub(super) fn series(&self) -> impl Iterator<Item = &SeriesData<'a>> {
        self.plots.iter().flat_map(|plot| &plot.series)
    }

    pub(super) fn is_all(&self, kind: PlotKind) -> bool {
        self.plots.iter().all(|plot| plot.plot.kind == kind)
    }

    pub(super) fn has_points(&self) -> bool {
        self.series().any(|series| {
            series
                .values
                .iter()
                .any(|value| value.as_number().is_some())
        })
    }

    pub(super) fn show(&self, number: f64, format: &str) -> String {
        shown(self.workbook, number, format)
    }
}

impl PlotData<'_> {
    pub(super) fn is_round(&self) -> bool {
        matches!(self.plot.kind, PlotKind::Pie | PlotKind::Doughnut)
    }
}

impl<'a> SeriesData<'a> {
    fn new(
        workbook: &'a Workbook,
        chart: &Chart,
        series: &'a Series,
        index: usize,
        varies_colors: bool,
    ) -> Self {
        let mut values = workbook.chart_values(&series.values);
        let mut raw_categories = workbook.chart_values(&series.categories);
        let x_format = format_of(workbook, &series.categories);
        let mut categories = layered_categories(workbook, &series.categories, values.len())
            .unwrap_or_else(|| {
                raw_categories
                    .iter()
                    .map(|value| show(value, x_format, workbook.date_1904).text.trim().into())
                    .collect()
            });
        // Excel leaves out the points whose rows or columns are hidden.
        let hidden = hidden_points(workbook, &series.values, values.len());
        if !chart.look.plots_hidden {
            drop_hidden(&mut values, &hidden);
            drop_hidden(&mut categories, &hidden);
            drop_hidden(&mut raw_categories, &hidden);
        }
        let is_numeric = !raw_categories.is_empty()
            && raw_categories.iter().all(|value| value.as_text().is_none());
        let name = Some(text_of(workbook, &series.name)).filter(|name| !name.is_empty());
        Self {
            workbook,
            series,
            name: name.unwrap_or_else(|| format!("Series{}", index + 1)),
            categories,
            xs: is_numeric.then(|| raw_categories.iter().map(Value::as_number).collect()),
            values,
            format: format_of(workbook, &series.values),
            x_format,
            color: series
                .color
                .unwrap_or_else(|| automatic_color(workbook, index)),
            varies_colors,
        }
    }

    pub(super) fn value(&self, point: usize) -> Option<f64> {
        self.values.get(point)?.as_number()
    }

    pub(super) fn x(&self, point: usize) -> Option<f64> {
        self.xs
            .as_ref()
            .map_or(Some(point as f64 + 1.0), |xs| *xs.get(point)?)
    }

    pub(super) fn category(&self, point: usize) -> String {
        match self.categories.get(point) {
            None if self.categories.is_empty() => (point + 1).to_string(),
            label => label.cloned().unwrap_or_default(),
        }
    }

    /// Whether each point has a colour, and so an entry in the legend, of its own.
    pub(super) fn varies_colors(&self) -> bool {
        self.varies_colors
    }

    pub(super) fn color_of(&self, point: usize) -> Color {
        let own = self.series.look.point_colors.get(&point).copied();
        own.unwrap_or_else(|| {
            if self.varies_colors && self.series.color.is_none() {
                automatic_color(self.workbook, point)
            } else {
                self.color
            }
        })
    }

    /// A point's data label, if the series has them. `share` is its part of a pie.
    pub(super) fn label(&self, point: usize, share: Option<f64>) -> Option<String> {
        let (labels, value) = (&self.series.look.labels, self.value(point)?);
        let format = labels.number_format.as_deref();
        let share = if labels.shares { share } else { None };
        let share_format = format.filter(|format| format.contains('%')).unwrap_or("0%");
        let parts = [
            labels.series_name.then(|| self.name.clone()),
            labels.categories.then(|| self.category(point)),
            self.series
                .shows_values
                .then(|| shown(self.workbook, value, format.unwrap_or(self.format))),
            share.map(|share| shown(self.workbook, share, share_format)),
        ];
        Some(parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
            .filter(|label| !label.is_empty())
    }
}

/// The six accents, then darker and lighter rounds of them.
fn automatic_color(workbook: &Workbook, index: usize) -> Color {
    workbook
        .theme
        .accent(index)
        .tinted([0.0, -0.4, 0.3, -0.2, 0.55][index / 6 % 5])
}

fn shown(workbook: &Workbook, number: f64, format: &str) -> String {
    show(&Value::Number(number), format, workbook.date_1904)
        .text
        .trim()
        .to_owned()
}

/// A title or a name, which may be spread over a few cells.
pub(super) fn text_of(workbook: &Workbook, data: &Data) -> String {
    let format = format_of(workbook, data);
    let values = workbook.chart_values(data);
    let texts = values
        .iter()
        .filter(|value| !value.is_blank())
        .map(|value| show(value, format, workbook.date_1904).text);
    texts
        .take(12)
        .collect::<Vec<_>>()
        .join(" ")
        .trim()
        .chars()
        .take(300)
        .collect()
}

fn areas(workbook: &Workbook, data: &Data) -> Vec<Area> {
    data.reference
        .as_deref()
        .map(|text| workbook.areas_of(text, 0))
        .unwrap_or_default()
}

fn format_of<'a>(workbook: &'a Workbook, data: &Data) -> &'a str {
    let areas = areas(workbook, data);
    let mut cells = areas
        .iter()
        .flat_map(|area| workbook.sheets[area.sheet].cells_in(area.range))
        .take(100);
    cells
        .find(|cell| cell.value.as_number().is_some())
        .map_or("", |cell| &workbook.style(cell.style).number_format)
}

/// Categories that take several columns (or rows), such as a year beside a quarter, joined for each point.
fn layered_categories(workbook: &Workbook, data: &Data, points: usize) -> Option<Vec<String>> {
    let [Area { sheet, range }] = areas(workbook, data)[..] else {
        return None;
    };
    let runs_down = range.height() as usize == points || range.width() as usize != points;
    let layers = if runs_down {
        range.width()
    } else {
        range.height()
    };
    if range.width() == 1 || range.height() == 1 || layers > 8 {
        return None;
    }
    let length = if runs_down {
        range.height()
    } else {
        range.width()
    };
    let (Range { start, end }, mut labels) = (range, Vec::new());
    for point in 0..(points as u32).min(length) {
        let (row, col) = (start.row + point, start.col + point);
        let strip = if runs_down {
            Range::new(Address::new(row, start.col), Address::new(row, end.col))
        } else {
            Range::new(Address::new(start.row, col), Address::new(end.row, col))
        };
        let texts = workbook.sheets[sheet]
            .cells_in(strip)
            .filter(|cell| cell.is_filled())
            .map(|cell| workbook.shown(cell).text.trim().to_owned());
        labels.push(texts.collect::<Vec<_>>().join(" "));
    }
    Some(labels)
}

fn hidden_points(workbook: &Workbook, data: &Data, points: usize) -> Vec<bool> {
    areas(workbook, data)
        .into_iter()
        .flat_map(|Area { sheet, range }| {
            let sheet = &workbook.sheets[sheet];
            range
                .addresses()
                .map(move |at| sheet.row(at.row).hidden || sheet.column(at.col).hidden)
        })
        .take(points)
        .collect()
}

fn drop_hidden<T>(points: &mut Vec<T>, hidden: &[bool]) {
    let mut hidden = hidden.iter();
    points.retain(|_| hidden.next() != Some(&true));
}
