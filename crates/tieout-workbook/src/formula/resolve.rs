//! What a formula's references point at, seen from one cell.

use super::reference::{Scope, TablePart};
use super::{Formula, Reference, Role, Target, Traits};
use crate::model::{Address, Area, COLUMNS, Place, ROWS, Range, Workbook};

/// What one reference points at.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Referent {
    /// The same range on each of these sheets.
    Cells {
        first: usize,
        last: usize,
        range: Range,
    },
    /// An index into the workbook's names.
    Name(usize),
    OtherFile,
    /// A sheet, table or name that does not exist, or a variable of LET or LAMBDA.
    Missing,
}

impl Referent {
    pub(crate) fn area(self) -> Option<Area> {
        match self {
            Self::Cells { first, last, range } if first == last => Some(Area {
                sheet: first,
                range,
            }),
            _ => None,
        }
    }
}

impl Workbook {
    /// `from.at` must be the formula's [`Formula::origin`].
    pub(crate) fn referent(&self, reference: &Reference, from: Place) -> Referent {
        let (first, last) = match reference.scope {
            Scope::OwnSheet => (from.sheet, from.sheet),
            Scope::Sheets(first, last) => (first as usize, last as usize),
            Scope::MissingSheet => return Referent::Missing,
            Scope::OtherFile => return Referent::OtherFile,
        };
        match &reference.target {
            Target::Cells(range) => Some(Referent::Cells {
                first,
                last,
                range: range.at(from.at),
            }),
            Target::Table(part) => self.table_referent(from, part),
            Target::Name(name) => match self.symbols.name(name, first) {
                Some(index) => Some(Referent::Name(index)),
                None => self.table_referent(
                    from,
                    &TablePart {
                        table: name.to_string(),
                        ..TablePart::default()
                    },
                ),
            },
        }
        .unwrap_or(Referent::Missing)
    }

    fn table_referent(&self, from: Place, part: &TablePart) -> Option<Referent> {
        self.table_area(part, from)
            .map(|Area { sheet, range }| Referent::Cells {
                first: sheet,
                last: sheet,
                range,
            })
    }

    /// The cells that a reference means, looking through names that stand for a plain range.
    pub(crate) fn plain_area<'a>(
        &'a self,
        mut reference: &'a Reference,
        from: Place,
    ) -> Option<Area> {
        for _ in 0..16 {
            match self.referent(reference, from) {
                Referent::Name(index) if self.names[index].formula.is_plain_reference() => {
                    reference = self.names[index].formula.references.first()?;
                }
                referent => return referent.area(),
            }
        }
        None
    }

    /// The cells named by a text such as `Sales!$A$1:$A$9`, a name, or a list of those in brackets.
    pub fn areas_of(&self, text: &str, sheet: usize) -> Vec<Area> {
        let from = Place {
            sheet,
            at: Address::default(),
        };
        let formula = Formula::parse(text, from.at, Role::Cell, &self.symbols);
        let areas = formula
            .references
            .iter()
            .filter_map(|reference| self.plain_area(reference, from));
        areas
            .filter(|area| area.sheet < self.sheets.len())
            .collect()
    }

    /// The one cell that a text such as `'My sheet'!B4`, or a name, stands for. Without a sheet, it is on the first.
    pub fn place_of(&self, text: &str) -> Option<Place> {
        let is_reference = self
            .parse_formula(text, Address::default())
            .is_plain_reference();
        match self.areas_of(text, 0)[..] {
            [Area { sheet, range }] if is_reference && range.size() == 1 => Some(Place {
                sheet,
                at: range.start,
            }),
            _ => None,
        }
    }

    /// Reads a formula that stands outside the cells, such as a validation's, as written for the cell `at`.
    pub fn parse_formula(&self, text: &str, at: Address) -> Formula {
        Formula::parse(text, at, Role::Cell, &self.symbols)
    }

    /// Visits every area that a formula may read, through names and tables. Returns its traits and its names'.
    /// If those say that it reads anywhere, the areas are only the ones that it names.
    pub(crate) fn for_each_read(
        &self,
        formula: &Formula,
        place: Place,
        mut visit: impl FnMut(Area, &Reference),
    ) -> Traits {
        let from = Place {
            sheet: place.sheet,
            at: formula.origin(place.at),
        };
        if let (Role::DataTable { range, .. }, Some(input)) =
            (formula.role, formula.references.first())
        {
            let corner = Address::new(
                range.start.row.saturating_sub(1),
                range.start.col.saturating_sub(1),
            );
            for end in [
                Address::new(corner.row, range.end.col),
                Address::new(range.end.row, corner.col),
            ] {
                visit(
                    Area {
                        sheet: from.sheet,
                        range: Range::new(corner, end),
                    },
                    input,
                );
            }
        }
        let mut traits = Traits::default();
        // Each name is read once for each way in which it is used, so that names defined by one another end.
        let mut names: Vec<(usize, Reference)> = Vec::new();
        let (mut current, mut user, mut next) = (formula, None::<Reference>, 0);
        loop {
            traits.add(current.traits);
            for reference in &current.references {
                let merged = user.as_ref().map(|user| Reference {
                    roams: reference.roams || user.roams,
                    ..reference.clone()
                });
                let reference = merged.as_ref().unwrap_or(reference);
                let stretched = self.stretched(current, reference, from);
                match stretched.unwrap_or_else(|| self.referent(reference, from)) {
                    Referent::Cells { first, last, range } => {
                        let range = if reference.roams { Range::ALL } else { range };
                        (first..=last).for_each(|sheet| visit(Area { sheet, range }, reference));
                    }
                    Referent::Name(index) => {
                        let is_same = |(known, use_): &(usize, Reference)| {
                            (*known, use_.roams) == (index, reference.roams)
                        };
                        if !names.iter().any(is_same) {
                            names.push((index, reference.clone()));
                        }
                    }
                    Referent::OtherFile | Referent::Missing => {}
                }
            }
            let Some((index, reference)) = names.get(next) else {
                return traits;
            };
            (current, user, next) = (
                &self.names[*index].formula,
                Some(reference.clone()),
                next + 1,
            );
        }
    }

    /// The range that SUMIF or LOOKUP really reads, where it is given a smaller one.
    fn stretched(&self, formula: &Formula, reference: &Reference, from: Place) -> Option<Referent> {
        let model = self
            .plain_area(
                formula.references.get(usize::from(reference.sized_like?))?,
                from,
            )?
            .range;
        let Area { sheet, range } = self.plain_area(reference, from).filter(|area| {
            area.range.height() < model.height() || area.range.width() < model.width()
        })?;
        let end = Address::new(
            (range.start.row + model.height()).min(ROWS) - 1,
            (range.start.col + model.width()).min(COLUMNS) - 1,
        );
        Some(Referent::Cells {
            first: sheet,
            last: sheet,
            range: range.union(end.into()),
        })
    }

    /// Whether a reference to "this row" names real columns, but from a row that the table does not have.
    pub(crate) fn is_beside_table(&self, part: &TablePart, from: Place) -> bool {
        let columns = TablePart {
            this_row: false,
            ..part.clone()
        };
        part.this_row && self.table_area(&columns, from).is_some()
    }

    fn table_area(&self, part: &TablePart, from: Place) -> Option<Area> {
        let mut tables =
            self.sheets.iter().enumerate().flat_map(|(sheet, content)| {
                content.tables.iter().map(move |table| (sheet, table))
            });
        let (sheet, table) = tables.find(|(sheet, table)| match part.table.as_str() {
            "" => *sheet == from.sheet && table.range.contains(from.at),
            name => is_same_name(&table.name, name),
        })?;
        let Range { start, end } = table.range;
        let column = |name: &str| {
            Some(
                start.col
                    + table
                        .columns
                        .iter()
                        .position(|column| is_same_name(column, name))?
                        as u32,
            )
            .filter(|col| *col <= end.col)
        };
        let (left, right) = match &part.columns {
            Some((first, last)) => (column(first)?, column(last)?),
            None => (start.col, end.col),
        };
        let (first_data, past_data) = (
            start.row + table.header_rows,
            (end.row + 1).checked_sub(table.totals_rows)?,
        );
        let (top, past) = if part.this_row {
            (
                from.at.row.max(first_data),
                (from.at.row + 1).min(past_data),
            )
        } else {
            let data = part.data || !(part.headers || part.totals);
            let top = if part.headers {
                start.row
            } else if data {
                first_data
            } else {
                past_data
            };
            (
                top,
                if part.totals {
                    end.row + 1
                } else if data {
                    past_data
                } else {
                    first_data
                },
            )
        };
        (top < past).then(|| Area {
            sheet,
            range: Range::new(Address::new(top, left), Address::new(past - 1, right)),
        })
    }
}

fn is_same_name(a: &str, b: &str) -> bool {
    if a.is_ascii() && b.is_ascii() {
        return a.trim().eq_ignore_ascii_case(b.trim());
    }
    a.trim()
        .chars()
        .flat_map(char::to_lowercase)
        .eq(b.trim().chars().flat_map(char::to_lowercase))
}

impl Traits {
    fn add(&mut self, other: Self) {
        self.volatile |= other.volatile;
        self.reads_anywhere |= other.reads_anywhere;
        self.positional |= other.positional;
        self.subtotal |= other.subtotal;
    }
}
