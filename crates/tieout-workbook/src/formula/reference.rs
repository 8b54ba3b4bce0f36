//! One reference inside a formula.

use crate::model::{Address, COLUMNS, ROWS, Range, push_column_name};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Reference {
    /// Its span in the formula's text.
    pub start: u32,
    pub end: u32,
    pub scope: Scope,
    pub target: Target,
    /// It is only a starting point, as for OFFSET, so any cell of its sheet may be read.
    pub roams: bool,
    /// Excel stretches it to the size of this other reference of the formula, as with SUMIF's last argument.
    pub sized_like: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    OwnSheet,
    /// The first and last sheet; they differ in `Jan:Dec!A1`.
    Sheets(u32, u32),
    MissingSheet,
    OtherFile,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Target {
    Cells(RelativeRange),
    /// In lower case.
    Name(Box<str>),
    Table(Box<TablePart>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct TablePart {
    /// Empty inside the table itself.
    pub table: String,
    pub columns: Option<(String, String)>,
    pub headers: bool,
    pub data: bool,
    pub totals: bool,
    pub this_row: bool,
}

/// A row or column: an index if it has a `$`, else an offset from the formula's cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Coordinate {
    value: i32,
    absolute: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RelativeRange {
    /// `None` for whole columns.
    pub rows: Option<(Coordinate, Coordinate)>,
    /// `None` for whole rows.
    pub cols: Option<(Coordinate, Coordinate)>,
    /// Written `A1` and not `A1:A1`.
    pub single: bool,
}

impl Reference {
    /// Whether it means the same cells from every cell of a sheet. A name's own definition may still vary.
    pub(crate) fn is_fixed(&self) -> bool {
        match &self.target {
            Target::Cells(range) => [range.rows, range.cols]
                .iter()
                .flatten()
                .all(|(first, last)| first.absolute && last.absolute),
            Target::Name(_) => true,
            Target::Table(part) => !part.this_row && !part.table.is_empty(),
        }
    }
}

impl Coordinate {
    /// From a row or column number that counts from 1.
    pub(super) fn new(number: u32, absolute: bool, origin: u32) -> Self {
        let index = number.min(ROWS) as i32 - 1;
        Self {
            value: if absolute {
                index
            } else {
                index - origin as i32
            },
            absolute,
        }
    }

    /// Offsets wrap round the grid's edge, which is how files write relative references in names.
    fn index(self, origin: u32, limit: u32) -> u32 {
        (self.value + if self.absolute { 0 } else { origin as i32 }).rem_euclid(limit as i32) as u32
    }
}

impl RelativeRange {
    #[inline]
    pub(crate) fn at(&self, origin: Address) -> Range {
        let span = |ends: Option<(Coordinate, Coordinate)>, origin, limit| {
            ends.map_or((0, limit - 1), |(first, last)| {
                (first.index(origin, limit), last.index(origin, limit))
            })
        };
        let ((top, bottom), (left, right)) = (
            span(self.rows, origin.row, ROWS),
            span(self.cols, origin.col, COLUMNS),
        );
        Range::new(Address::new(top, left), Address::new(bottom, right))
    }

    /// The cell, if it is written as one.
    #[inline]
    pub(crate) fn single_at(&self, origin: Address) -> Option<Address> {
        let ((row, _), (col, _)) = self.rows.zip(self.cols)?;
        self.single
            .then(|| Address::new(row.index(origin.row, ROWS), col.index(origin.col, COLUMNS)))
    }

    pub(super) fn column_offsets(&self) -> Option<[Option<i32>; 2]> {
        self.cols
            .map(|(first, last)| [first, last].map(|col| (!col.absolute).then_some(col.value)))
    }

    pub(crate) fn write(&self, out: &mut String, origin: Address) {
        write_corner(
            origin,
            out,
            self.rows.map(|rows| rows.0),
            self.cols.map(|cols| cols.0),
        );
        if !self.single {
            out.push(':');
            write_corner(
                origin,
                out,
                self.rows.map(|rows| rows.1),
                self.cols.map(|cols| cols.1),
            );
        }
    }
}

fn write_corner(
    origin: Address,
    out: &mut String,
    row: Option<Coordinate>,
    col: Option<Coordinate>,
) {
    if let Some(col) = col {
        out.extend(col.absolute.then_some('$'));
        push_column_name(out, col.index(origin.col, COLUMNS));
    }
    if let Some(row) = row {
        out.extend(row.absolute.then_some('$'));
        out.push_str(itoa::Buffer::new().format(row.index(origin.row, ROWS) + 1));
    }
}
