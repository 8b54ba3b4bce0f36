//! The words that a reader would use for a cell: its row's label and its column's heading.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use tieout_workbook::{Address, Cell, Place, Range, Value, Workbook};

const MAX_CHARACTERS: usize = 80;

pub(crate) struct Labels<'a> {
    workbook: &'a Workbook,
    /// For each sheet and column, the cells that could head what is below them.
    headings: Vec<OnceCell<FxHashMap<u32, Vec<Heading<'a>>>>>,
}

struct Heading<'a> {
    cell: &'a Cell,
    /// Nothing is directly above it.
    starts_block: bool,
}

impl<'a> Labels<'a> {
    pub(crate) fn new(workbook: &'a Workbook) -> Self {
        Self {
            workbook,
            headings: workbook.sheets.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    /// The first text or date of the row, or else its first number.
    pub(crate) fn row(&self, Place { sheet, at }: Place) -> Option<String> {
        let left = Range::new(
            Address::new(at.row, 0),
            Address::new(at.row, at.col.checked_sub(1)?),
        );
        let cells = || {
            self.workbook.sheets[sheet]
                .cells_in(left)
                .filter(|cell| !cell.value.is_blank())
                .take(50)
        };
        let label = cells()
            .find(|cell| is_text(cell))
            .or_else(|| cells().find(|cell| self.is_period(cell)))
            .or_else(|| cells().next().filter(|cell| cell.formula.is_none()));
        label.map(|cell| self.spell(cell))
    }

    /// The nearest text or period above. Text lies under other text, so it takes the top of its block.
    pub(crate) fn column(&self, place: Place) -> Option<String> {
        let headings = self.headings[place.sheet]
            .get_or_init(|| self.find_headings(place.sheet))
            .get(&place.at.col)?;
        let mut above = headings
            [..headings.partition_point(|heading| heading.cell.at.row < place.at.row)]
            .iter()
            .rev();
        let in_text = self.workbook.cell(place).is_some_and(is_text);
        above
            .find(|heading| heading.starts_block || !in_text)
            .map(|heading| self.spell(heading.cell))
    }

    fn find_headings(&self, sheet: usize) -> FxHashMap<u32, Vec<Heading<'a>>> {
        let (mut headings, mut last): (FxHashMap<u32, Vec<Heading>>, FxHashMap<u32, &Cell>) =
            Default::default();
        for cell in self.workbook.sheets[sheet]
            .cells()
            .iter()
            .filter(|cell| !cell.value.is_blank())
        {
            let above = last
                .insert(cell.at.col, cell)
                .filter(|above| above.at.row + 1 == cell.at.row);
            let column = headings.entry(cell.at.col).or_default();
            // Of a run of texts, only the first and the last can be headings.
            if is_text(cell)
                && column
                    .last()
                    .is_some_and(|last| !last.starts_block && last.cell.at.row + 1 == cell.at.row)
            {
                column.pop();
            }
            if is_text(cell) || (above.is_none() && self.is_period(cell)) {
                column.push(Heading {
                    cell,
                    starts_block: above.is_none(),
                });
            }
        }
        headings
    }

    fn is_period(&self, cell: &Cell) -> bool {
        cell.value
            .as_number()
            .is_some_and(|year| year.fract() == 0.0 && (1950.0..2100.0).contains(&year))
            || self.workbook.is_date(cell)
    }

    fn spell(&self, cell: &Cell) -> String {
        self.workbook
            .shown(cell)
            .text
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ")
            .chars()
            .take(MAX_CHARACTERS)
            .collect()
    }
}

/// With a letter or digit: a line of dashes labels nothing.
fn is_text(cell: &Cell) -> bool {
    matches!(&cell.value, Value::Text(text) if text.contains(char::is_alphanumeric))
}
