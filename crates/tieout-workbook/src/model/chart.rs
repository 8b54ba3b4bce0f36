//! Charts: their kinds, titles and axes, and the ranges that their series read.

use super::{Anchor, AxisLook, ChartLook, Color, PlotLook, SeriesLook, Value};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Chart {
    pub anchor: Anchor,
    pub title: Option<Data>,
    /// Whether the file turns off the title that Excel gives a chart with one series.
    pub no_auto_title: bool,
    /// More than one makes a combination chart.
    pub plots: Vec<Plot>,
    pub axes: Vec<Axis>,
    /// As in the file: `r`, `l`, `t`, `b` or `tr`. `None` is no legend.
    pub legend: Option<String>,
    pub look: ChartLook,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plot {
    pub kind: PlotKind,
    pub grouping: Grouping,
    pub series: Vec<Series>,
    /// The [`Axis::id`]s that it is drawn against: categories (or x) first.
    pub axis_ids: Vec<String>,
    pub look: PlotLook,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum PlotKind {
    #[default]
    Column,
    Bar,
    Line,
    Area,
    Pie,
    Doughnut,
    Scatter,
    Waterfall,
    /// Its name in the file, such as `radar`.
    Other(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grouping {
    #[default]
    Clustered,
    Stacked,
    Percent,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    pub name: Data,
    /// The x values of a scatter plot.
    pub categories: Data,
    pub values: Data,
    pub color: Option<Color>,
    pub shows_values: bool,
    pub look: SeriesLook,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Axis {
    pub id: String,
    pub title: Option<Data>,
    pub number_format: Option<String>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub hidden: bool,
    pub look: AxisLook,
}

/// Points or text of a chart. [`Workbook::chart_values`](super::Workbook::chart_values) gives what it shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Data {
    /// The cells that it reads, such as `Sales!$B$2:$B$9`.
    pub reference: Option<String>,
    /// What the file stores: typed-in points, or a copy of the cells. Scripts store no copy.
    pub stored: Vec<Value>,
}

impl PlotKind {
    pub fn name(&self) -> &str {
        match self {
            Self::Column => "column",
            Self::Bar => "bar",
            Self::Line => "line",
            Self::Area => "area",
            Self::Pie => "pie",
            Self::Doughnut => "doughnut",
            Self::Scatter => "scatter",
            Self::Waterfall => "waterfall",
            Self::Other(name) => name,
        }
    }
}
