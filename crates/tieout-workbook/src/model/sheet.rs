//! One sheet: its cells, stored sparsely, and all that lies on and around them.

use std::collections::BTreeMap;

use super::{
    Address, Chart, Comment, ConditionalFormat, Filter, Link, Origin, Picture, Pivot, Range, Table,
    TextBox, Validation, Value,
};
use crate::formula::FormulaId;

/// An index into [`Workbook::styles`](super::Workbook::styles); 0 is the default style.
pub type StyleId = u16;

/// A cell that has content or a style of its own. It is 32 bytes, since a workbook can have millions.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub at: Address,
    pub value: Value,
    pub formula: Option<FormulaId>,
    pub style: StyleId,
    pub origin: Origin,
}

impl Cell {
    /// Whether it has a value or a formula, and not just a style.
    pub fn is_filled(&self) -> bool {
        self.formula.is_some() || !self.value.is_blank()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Visible,
    Hidden,
    /// Cannot be shown from Excel's menus.
    VeryHidden,
}

/// The layout of one row or column.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Track {
    /// A row's height in points, or a column's width in characters of the default font (padding included).
    pub size: Option<f32>,
    /// Whether a person set the size. Otherwise Excel fitted it.
    pub custom_size: bool,
    pub hidden: bool,
    /// The style of its cells that are not in the file.
    pub style: StyleId,
}

#[derive(Clone, Debug, Default)]
pub struct Sheet {
    pub name: String,
    pub visibility: Visibility,
    /// A chart sheet has one chart and no cells.
    pub is_chart_sheet: bool,
    /// Sorted by address, each address once.
    pub(crate) cells: Vec<Cell>,
    pub rows: BTreeMap<u32, Track>,
    /// First column, last column and their layout, in order.
    pub columns: Vec<(u32, u32, Track)>,
    pub default_row_height: Option<f32>,
    pub default_column_width: Option<f32>,
    pub hides_gridlines: bool,
    pub hides_zeros: bool,
    /// The first cell below and right of the frozen panes; A1 when nothing is frozen.
    pub frozen: Address,
    pub merges: Vec<Range>,
    pub tables: Vec<Table>,
    pub filter: Option<Filter>,
    pub validations: Vec<Validation>,
    /// In order of priority.
    pub conditional_formats: Vec<ConditionalFormat>,
    pub comments: Vec<Comment>,
    pub links: Vec<Link>,
    pub charts: Vec<Chart>,
    pub pictures: Vec<Picture>,
    pub text_boxes: Vec<TextBox>,
    pub pivots: Vec<Pivot>,
}

impl Sheet {
    /// All cells, row by row.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    pub fn filled_cells(&self) -> impl Iterator<Item = &Cell> + Clone {
        self.cells.iter().filter(|cell| cell.is_filled())
    }

    pub fn cell(&self, at: Address) -> Option<&Cell> {
        self.index_of(at).map(|index| &self.cells[index])
    }

    /// A cell's position in [`Sheet::cells`].
    pub fn index_of(&self, at: Address) -> Option<usize> {
        self.cells.binary_search_by_key(&at, |cell| cell.at).ok()
    }

    pub fn value(&self, at: Address) -> &Value {
        self.cell(at).map_or(&Value::Empty, |cell| &cell.value)
    }

    /// The cells inside a range, row by row. The time follows the cells present, not the range's size.
    pub fn cells_in(&self, range: Range) -> impl Iterator<Item = &Cell> {
        let mut rest = &self.cells[self.cells.partition_point(|cell| cell.at < range.start)..];
        std::iter::from_fn(move || {
            loop {
                let cell = rest.first().filter(|cell| cell.at <= range.end)?;
                if range.contains(cell.at) {
                    rest = &rest[1..];
                    return Some(cell);
                }
                let next = Address::new(
                    cell.at.row + u32::from(cell.at.col > range.end.col),
                    range.start.col,
                );
                // The next cell in range is near, so gallop to it.
                let mut reach = 2;
                while rest.get(reach).is_some_and(|cell| cell.at < next) {
                    reach *= 2;
                }
                rest =
                    &rest[rest[..reach.min(rest.len())].partition_point(|cell| cell.at < next)..];
            }
        })
    }

    /// The smallest range that holds every filled cell.
    pub fn used_range(&self) -> Option<Range> {
        self.filled_cells()
            .map(|cell| Range::from(cell.at))
            .reduce(Range::union)
    }

    pub fn row(&self, row: u32) -> Track {
        self.rows.get(&row).copied().unwrap_or_default()
    }

    pub fn column(&self, col: u32) -> Track {
        let span = self
            .columns
            .get(self.columns.partition_point(|(_, last, _)| *last < col));
        span.filter(|(first, ..)| *first <= col)
            .map(|(.., track)| *track)
            .unwrap_or_default()
    }

    /// The style that applies at an address, whether or not a cell is there.
    pub fn style_at(&self, at: Address) -> StyleId {
        match (self.cell(at), self.row(at.row).style) {
            (Some(cell), _) => cell.style,
            (None, 0) => self.column(at.col).style,
            (None, style) => style,
        }
    }

    /// Whether a merge hides this address behind its first cell.
    pub fn is_covered(&self, at: Address) -> bool {
        self.merges
            .iter()
            .any(|merge| merge.contains(at) && merge.start != at)
    }

    /// Whether a filter is hiding rows, as opposed to merely showing its buttons.
    pub(crate) fn is_filtered(&self) -> bool {
        let of_tables = self.tables.iter().filter_map(|table| table.filter.as_ref());
        self.filter
            .iter()
            .chain(of_tables)
            .any(|filter| !filter.criteria.is_empty())
    }

    /// Restores the order of the cells after some were appended. Of two at one address, the later stays.
    pub(crate) fn sort_cells(&mut self) {
        if !self.cells.is_sorted_by(|a, b| a.at < b.at) {
            self.cells.reverse();
            self.cells.sort_by_key(|cell| cell.at);
            self.cells.dedup_by_key(|cell| cell.at);
        }
    }
}
