//! What a sheet holds besides cells and charts.

use std::sync::Arc;

use super::{Address, Color, Font, Range, StyleOverlay};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    pub name: String,
    /// With the header and totals rows.
    pub range: Range,
    pub header_rows: u32,
    pub totals_rows: u32,
    pub columns: Vec<String>,
    /// A built-in style's name, such as `TableStyleMedium2`.
    pub style: Option<String>,
    pub banded_rows: bool,
    pub banded_columns: bool,
    pub bold_first_column: bool,
    pub bold_last_column: bool,
    pub filter: Option<Filter>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    pub range: Range,
    /// A column, counted from the range's first, and its condition in words.
    pub criteria: Vec<(u32, String)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Validation {
    pub ranges: Vec<Range>,
    /// As in the file: `list`, `whole`, `decimal`, `date` and so on.
    pub kind: String,
    pub operator: String,
    pub formulas: Vec<String>,
    /// Stored in the file's extension list, which libraries drop on saving.
    pub in_extension: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConditionalFormat {
    pub ranges: Vec<Range>,
    pub condition: Condition,
    pub overlay: StyleOverlay,
    pub stop_if_true: bool,
    /// Stored in the file's extension list, which libraries drop on saving.
    pub in_extension: bool,
}

/// Formulas have no `=` and are written for the first cell of the first range.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Condition {
    /// The operator is as in the file: `greaterThan`, `between` and so on.
    CellIs {
        operator: String,
        formulas: Vec<String>,
    },
    /// Also the rules for text, blanks, errors and dates, for which files store a formula.
    Formula(String),
    Top {
        rank: u32,
        percent: bool,
        bottom: bool,
    },
    Average {
        above: bool,
        or_equal: bool,
    },
    Duplicates,
    Uniques,
    ColorScale(Vec<(Threshold, Color)>),
    DataBar {
        low: Threshold,
        high: Threshold,
        color: Color,
    },
    Icons {
        set: String,
        thresholds: Vec<Threshold>,
    },
    #[default]
    Other,
}

/// A point on a colour scale, data bar or icon set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Threshold {
    /// As in the file: `min`, `max`, `num`, `percent`, `percentile` or `formula`.
    pub kind: String,
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comment {
    pub at: Address,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub range: Range,
    /// An address, or `#` and a place in this workbook. It is never followed.
    pub target: String,
}

impl Link {
    /// Whether the text is the address, with or without its place, or the place alone if there is no address.
    pub(crate) fn is_written_as(&self, text: &str) -> bool {
        let (address, place) = self.target.split_once('#').unwrap_or((&self.target, ""));
        text == self.target || text == if address.is_empty() { place } else { address }
    }
}

/// Where a chart or picture lies. Lengths are in EMU: 9,525 to the pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Anchor {
    pub from: Corner,
    pub extent: Extent,
}

/// A cell, and an offset from its top left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Corner {
    pub cell: Address,
    pub dx: i64,
    pub dy: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    To(Corner),
    Size { width: i64, height: i64 },
}

impl Default for Extent {
    fn default() -> Self {
        Self::Size {
            width: 5_400_000,
            height: 2_700_000,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub anchor: Anchor,
    /// The image file as embedded; empty if it is missing or only linked.
    pub bytes: Arc<[u8]>,
}

/// A shape with text in it, in the font of its first words.
#[derive(Clone, Debug, PartialEq)]
pub struct TextBox {
    pub anchor: Anchor,
    pub text: String,
    pub font: Font,
    pub centred: bool,
    pub fill: Option<Color>,
    pub outline: Option<Color>,
}

/// A pivot table's layout. Its figures are ordinary cells of the sheet.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pivot {
    pub name: String,
    pub range: Range,
    /// A range such as `Sales!A1:F90`, or the name of a table or range.
    pub source: String,
    pub row_fields: Vec<String>,
    pub column_fields: Vec<String>,
    pub filter_fields: Vec<String>,
    /// Such as `sum of Revenue`.
    pub value_fields: Vec<String>,
}
