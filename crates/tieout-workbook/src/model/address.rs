//! Positions on the grid. Rows and columns count from 0 in code and from 1 (or A) on screen.

use std::fmt;

/// The number of rows in a sheet.
pub const ROWS: u32 = 1_048_576;
/// The number of columns in a sheet.
pub const COLUMNS: u32 = 16_384;

/// A cell's position in its sheet. Addresses sort row by row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address {
    pub row: u32,
    pub col: u32,
}

/// A rectangle of cells; both corners are inside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Range {
    pub start: Address,
    pub end: Address,
}

/// A cell's position in its workbook.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub sheet: usize,
    pub at: Address,
}

pub type PlaceSet = rustc_hash::FxHashSet<Place>;

/// A range on one sheet of a workbook.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Area {
    pub sheet: usize,
    pub range: Range,
}

impl Address {
    pub const fn new(row: u32, col: u32) -> Self {
        Self { row, col }
    }

    /// Reads `B7` or `$b$7`.
    pub fn parse(text: &str) -> Option<Self> {
        match parse_corner(text)? {
            (Some(row), Some(col)) => Some(Self { row, col }),
            _ => None,
        }
    }
}

impl Range {
    /// The whole grid.
    pub const ALL: Self = Self {
        start: Address::new(0, 0),
        end: Address::new(ROWS - 1, COLUMNS - 1),
    };

    /// The range between two opposite corners, in any order.
    pub fn new(a: Address, b: Address) -> Self {
        Self {
            start: Address::new(a.row.min(b.row), a.col.min(b.col)),
            end: Address::new(a.row.max(b.row), a.col.max(b.col)),
        }
    }

    /// Reads `B7`, `A1:H40`, `A:G` or `3:5`.
    pub fn parse(text: &str) -> Option<Self> {
        let Some((first, last)) = text.trim().split_once(':') else {
            return Address::parse(text.trim()).map(Self::from);
        };
        let (start, end) = match (parse_corner(first)?, parse_corner(last)?) {
            ((Some(top), Some(left)), (Some(bottom), Some(right))) => {
                ((top, left), (bottom, right))
            }
            ((None, Some(left)), (None, Some(right))) => ((0, left), (ROWS - 1, right)),
            ((Some(top), None), (Some(bottom), None)) => ((top, 0), (bottom, COLUMNS - 1)),
            _ => return None,
        };
        Some(Self::new(
            Address::new(start.0, start.1),
            Address::new(end.0, end.1),
        ))
    }

    pub fn height(self) -> u32 {
        self.end.row - self.start.row + 1
    }

    pub fn width(self) -> u32 {
        self.end.col - self.start.col + 1
    }

    /// The number of cells, filled or not.
    pub fn size(self) -> u64 {
        u64::from(self.height()) * u64::from(self.width())
    }

    pub fn contains(self, at: Address) -> bool {
        (self.start.row..=self.end.row).contains(&at.row)
            && (self.start.col..=self.end.col).contains(&at.col)
    }

    pub fn intersection(self, other: Self) -> Option<Self> {
        let start = Address::new(
            self.start.row.max(other.start.row),
            self.start.col.max(other.start.col),
        );
        let end = Address::new(
            self.end.row.min(other.end.row),
            self.end.col.min(other.end.col),
        );
        (start.row <= end.row && start.col <= end.col).then_some(Self { start, end })
    }

    /// The smallest range that holds both.
    pub fn union(self, other: Self) -> Self {
        Self {
            start: Self::new(self.start, other.start).start,
            end: Self::new(self.end, other.end).end,
        }
    }

    /// Every address, row by row. Mind [`Range::size`]: a range can be the whole grid.
    pub fn addresses(self) -> impl Iterator<Item = Address> {
        (self.start.row..=self.end.row).flat_map(move |row| {
            (self.start.col..=self.end.col).map(move |col| Address { row, col })
        })
    }
}

impl From<Address> for Range {
    fn from(at: Address) -> Self {
        Self { start: at, end: at }
    }
}

impl From<Place> for Area {
    fn from(place: Place) -> Self {
        Self {
            sheet: place.sheet,
            range: place.at.into(),
        }
    }
}

/// The letters of a column: 0 is `A`, 26 is `AA`.
pub fn column_name(col: u32) -> String {
    let mut name = String::new();
    push_column_name(&mut name, col);
    name
}

/// A sheet's name as a formula spells it: in quotes, unless it is one plain word.
pub fn quoted_sheet_name(name: &str) -> String {
    let is_word = name
        .chars()
        .all(|it| it.is_alphanumeric() || matches!(it, '_' | '.'));
    if is_word && !name.starts_with(char::is_numeric) && Address::parse(name).is_none() {
        name.into()
    } else {
        format!("'{}'", name.replace('\'', "''"))
    }
}

pub(crate) fn push_column_name(out: &mut String, col: u32) {
    if col >= 26 {
        push_column_name(out, col / 26 - 1);
    }
    out.push(char::from(b'A' + (col % 26) as u8));
}

/// The row and column of one corner, either of which may be absent.
fn parse_corner(text: &str) -> Option<(Option<u32>, Option<u32>)> {
    let (mut row, mut col) = (0u32, 0u32);
    for byte in text.bytes() {
        match byte {
            b'$' => {}
            b'0'..=b'9' if row <= ROWS && (row > 0 || byte != b'0') => {
                row = row * 10 + u32::from(byte - b'0')
            }
            b'A'..=b'Z' | b'a'..=b'z' if row == 0 && col <= COLUMNS => {
                col = col * 26 + u32::from(byte & 0x1f)
            }
            _ => return None,
        }
    }
    (row <= ROWS && col <= COLUMNS).then(|| (row.checked_sub(1), col.checked_sub(1)))
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", column_name(self.col), self.row + 1)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.start == self.end {
            self.start.fmt(f)
        } else {
            write!(f, "{}:{}", self.start, self.end)
        }
    }
}
