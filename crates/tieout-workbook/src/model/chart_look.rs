//! How the parts of a chart are drawn, as opposed to what they plot. `None` leaves the choice to the painter.

use std::collections::BTreeMap;

use super::Color;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChartLook {
    pub background: Option<Color>,
    pub plot_background: Option<Color>,
    /// In points.
    pub title_size: Option<f32>,
    pub bold_title: bool,
    /// Whether cells in hidden rows and columns are plotted too.
    pub plots_hidden: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlotLook {
    /// Whether each point has a colour of its own.
    pub varies_colors: Option<bool>,
    /// The room between two categories, in widths of a bar.
    pub gap: Option<f32>,
    /// How much of a bar the next series covers; negative leaves room between them.
    pub overlap: Option<f32>,
    /// A doughnut's hole, as a share of its width.
    pub hole: Option<f32>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SeriesLook {
    /// Unfilled bars carry the visible ones of a waterfall that is built from stacked columns.
    pub no_fill: bool,
    pub no_line: bool,
    /// Around bars and slices.
    pub outline: Option<Color>,
    /// In points.
    pub line_width: Option<f32>,
    pub dashed: bool,
    pub markers: bool,
    pub point_colors: BTreeMap<usize, Color>,
    pub labels: LabelLook,
    /// The points of a waterfall that stand on the axis.
    pub totals: Vec<usize>,
    /// As in the file: `linear`, `exp`, `poly` and so on.
    pub trendline: Option<String>,
}

/// What data labels show besides the value, and how.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LabelLook {
    pub series_name: bool,
    pub categories: bool,
    /// Each slice's percentage.
    pub shares: bool,
    pub number_format: Option<String>,
    /// As in the file: `outEnd`, `ctr`, `t`, `b` and so on.
    pub position: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AxisLook {
    pub gridlines: bool,
    pub reversed: bool,
    /// The distance between ticks.
    pub step: Option<f64>,
    pub log_base: Option<f64>,
    /// What the labels count in, such as thousands.
    pub unit: Option<f64>,
    /// Whether it stands at the far end of the axis that it crosses.
    pub crosses_far: bool,
    /// On a value axis: whether points lie between the category ticks rather than on them.
    pub between: Option<bool>,
}
