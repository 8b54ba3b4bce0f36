//! Whether two cells, in two workbooks, have the same content.

use super::{Formula, Reference, Referent, Role, Target};
use crate::mapping::{Mapping, Pair};
use crate::model::{Address, Area, Cell, Place, Value, Workbook};
use crate::number_format::is_date_or_time;

/// The most names that one comparison looks through.
const MAX_NAMES: usize = 500;

/// Compares the cells of one workbook with those of another, given where its cells went.
#[derive(Clone, Copy)]
pub struct Sameness<'a> {
    pub ours: &'a Workbook,
    pub theirs: &'a Workbook,
    /// From our cells to theirs.
    pub mapping: &'a Mapping,
}

impl Sameness<'_> {
    /// Whether a person would say that the same was typed into both cells: references may have shifted with their
    /// cells, and a range may have grown by an inserted row. Names compare as names. Results play no part.
    pub fn same_content(&self, pair: &Pair) -> bool {
        self.compare_cells(pair, false)
    }

    /// Whether the cells must have the same value if the cells that they read have: each range holds the same cells
    /// in the same order, and each name the same definition.
    pub(crate) fn same_computation(&self, pair: &Pair) -> bool {
        self.compare_cells(pair, true)
    }

    /// [`Sameness::same_content`] for formulas outside the cells, each as written for a place.
    pub fn same_formula(&self, ours: (&Formula, Place), theirs: (&Formula, Place)) -> bool {
        self.compare(ours, theirs, false, &mut 0)
    }

    fn compare_cells(&self, pair: &Pair, exact: bool) -> bool {
        match (
            pair.ours
                .filter(|cell| cell.is_filled())
                .zip(pair.our_place),
            pair.theirs
                .filter(|cell| cell.is_filled())
                .zip(pair.their_place),
        ) {
            (Some((ours, our_place)), Some((theirs, their_place))) => {
                match (self.ours.formula(ours), self.theirs.formula(theirs)) {
                    (Some(a), Some(b)) => {
                        self.compare((a, our_place), (b, their_place), exact, &mut 0)
                    }
                    (None, None) => self.same_constant(ours, theirs),
                    _ => false,
                }
            }
            (None, None) => true,
            (Some(ours), None) if self.is_link_written_out(ours, pair.their_place) => true,
            // Libraries empty the cells behind a merge on saving.
            _ => pair
                .our_place
                .zip(pair.their_place)
                .is_some_and(|(ours, theirs)| {
                    self.ours.sheets[ours.sheet].is_covered(ours.at)
                        && self.theirs.sheets[theirs.sheet].is_covered(theirs.at)
                }),
        }
    }

    /// On loading, openpyxl writes a link's address into each empty cell that the link covers.
    fn is_link_written_out(&self, (cell, place): (&Cell, Place), empty: Option<Place>) -> bool {
        if cell.formula.is_some() {
            return false;
        }
        cell.value
            .as_text()
            .zip(empty)
            .is_some_and(|(text, empty)| {
                is_linked(text, self.theirs, empty) && is_linked(text, self.ours, place)
            })
    }

    /// Equal but for what saving does: libraries write 15 or 16 digits, round times to the millisecond, and
    /// change line ends.
    fn same_constant(&self, ours: &Cell, theirs: &Cell) -> bool {
        if self.ours.date_1904 == self.theirs.date_1904 && ours.value == theirs.value {
            return true;
        }
        match (
            self.ours.value_from_1900(ours),
            self.theirs.value_from_1900(theirs),
        ) {
            (Value::Number(a), Value::Number(b)) => {
                let is_time = || is_date_or_time(&self.ours.style(ours.style).number_format);
                (a - b).abs() <= 6e-15 * a.abs() || ((a - b).abs() < 1.2e-8 && is_time())
            }
            (Value::Text(a), Value::Text(b)) => {
                a.replace("\r\n", "\n").replace('\r', "\n")
                    == b.replace("\r\n", "\n").replace('\r', "\n")
            }
            (a, b) => a == b,
        }
    }

    fn compare(
        &self,
        ours: (&Formula, Place),
        theirs: (&Formula, Place),
        exact: bool,
        names: &mut usize,
    ) -> bool {
        let ((a, at_a), (b, at_b)) = (ours, theirs);
        if a.skeleton != b.skeleton
            || a.references.len() != b.references.len()
            || !same_role((a, at_a.at), (b, at_b.at), exact)
        {
            return false;
        }
        let from_a = Place {
            at: a.origin(at_a.at),
            ..at_a
        };
        let from_b = Place {
            at: b.origin(at_b.at),
            ..at_b
        };
        let in_place = exact && a.traits.positional;
        if in_place && from_a.at != from_b.at {
            return false;
        }
        a.references
            .iter()
            .zip(&b.references)
            .all(|(ref_a, ref_b)| {
                match (
                    self.ours.referent(ref_a, from_a),
                    self.theirs.referent(ref_b, from_b),
                ) {
                    (
                        Referent::Cells { first, last, range },
                        Referent::Cells {
                            first: their_first,
                            last: their_last,
                            range: their_range,
                        },
                    ) => {
                        let same_on = |sheet: usize| {
                            let area = Area { sheet, range };
                            let theirs = Area {
                                sheet: their_first + (sheet - first),
                                range: their_range,
                            };
                            if exact {
                                self.mapping.shifted(area) == Some(theirs)
                            } else {
                                self.mapping.follows(area, theirs)
                            }
                        };
                        last - first == their_last - their_first
                            && (!in_place || range == their_range)
                            && (first..=last).all(same_on)
                    }
                    (Referent::Name(name_a), Referent::Name(name_b)) if exact => {
                        *names += 1;
                        let (name_a, name_b) = (
                            &self.ours.names[name_a].formula,
                            &self.theirs.names[name_b].formula,
                        );
                        // A name may have moved with its cells, which changes what ROW says of it.
                        *names < MAX_NAMES
                            && (!in_place || self.mapping.moves_nothing())
                            && self.compare((name_a, from_a), (name_b, from_b), exact, names)
                    }
                    (Referent::Name(_), Referent::Name(_)) => ref_a.target == ref_b.target,
                    (Referent::Missing, Referent::Missing) => {
                        same_target((ref_a, from_a), (ref_b, from_b))
                            && (matches!(ref_a.target, Target::Name(_))
                                || spelled(a, ref_a) == spelled(b, ref_b))
                    }
                    (Referent::OtherFile, Referent::OtherFile) => {
                        same_target((ref_a, from_a), (ref_b, from_b))
                            && self.ours.link_name(&spelled(a, ref_a))
                                == self.theirs.link_name(&spelled(b, ref_b))
                    }
                    _ => false,
                }
            })
    }
}

fn is_linked(text: &str, workbook: &Workbook, Place { sheet, at }: Place) -> bool {
    workbook.sheets[sheet]
        .links
        .iter()
        .any(|link| link.range.contains(at) && link.is_written_as(text))
}

fn same_role((a, at_a): (&Formula, Address), (b, at_b): (&Formula, Address), exact: bool) -> bool {
    let (Some(range_a), Some(range_b)) = (a.filled_range(), b.filled_range()) else {
        return a.role == b.role;
    };
    let same_size = (range_a.height(), range_a.width()) == (range_b.height(), range_b.width());
    table_inputs(a.role) == table_inputs(b.role)
        && offset(at_a, range_a.start) == offset(at_b, range_b.start)
        && (same_size || !exact)
}

fn offset(at: Address, start: Address) -> (u32, u32) {
    (
        at.row.wrapping_sub(start.row),
        at.col.wrapping_sub(start.col),
    )
}

/// Whether a what-if table has a row input and a column input.
fn table_inputs(role: Role) -> Option<(bool, bool)> {
    match role {
        Role::DataTable {
            row_input,
            column_input,
            ..
        } => Some((row_input.is_some(), column_input.is_some())),
        _ => None,
    }
}

fn same_target((a, from_a): (&Reference, Place), (b, from_b): (&Reference, Place)) -> bool {
    match (&a.target, &b.target) {
        (Target::Cells(a), Target::Cells(b)) => a.at(from_a.at) == b.at(from_b.at),
        (a, b) => a == b,
    }
}

fn spelled(formula: &Formula, reference: &Reference) -> String {
    formula.written(reference).replace('\'', "").to_lowercase()
}

impl Workbook {
    /// Turns `[2]sheet!` into `budget.xlsx` and `sheet!`, since two files may number their links differently.
    fn link_name<'a>(&'a self, written: &'a str) -> (&'a str, &'a str) {
        let numbered = written
            .strip_prefix('[')
            .and_then(|rest| rest.split_once(']'));
        let named = numbered.and_then(|(number, rest)| {
            Some((
                self.linked_files
                    .get(number.parse::<usize>().ok()?.checked_sub(1)?)?
                    .as_str(),
                rest,
            ))
        });
        named.unwrap_or(("", written))
    }
}
