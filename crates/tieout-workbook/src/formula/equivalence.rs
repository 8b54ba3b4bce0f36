//! Whether two formulas, in two workbooks, mean the same.

use super::{Formula, Reference, Referent, Role, Target};
use crate::mapping::Mapping;
use crate::model::{Address, Area, Place, Workbook};

/// The most names that one comparison looks through.
const MAX_NAMES: usize = 500;

/// Compares formulas of one workbook with those of another, given where its cells went.
#[derive(Clone, Copy)]
pub struct Sameness<'a> {
    pub ours: &'a Workbook,
    pub theirs: &'a Workbook,
    /// From our cells to theirs.
    pub mapping: &'a Mapping,
}

impl Sameness<'_> {
    /// Whether a person would call it the same formula: references may have shifted with their cells, and a range
    /// may have grown by an inserted row. Names compare as names.
    pub fn means_the_same(&self, ours: (&Formula, Place), theirs: (&Formula, Place)) -> bool {
        self.compare(ours, theirs, false, &mut 0)
    }

    /// Whether it must give the same result if the cells that it reads are unchanged: each range holds the same
    /// cells in the same order, and each name the same definition.
    pub(crate) fn computes_the_same(&self, ours: (&Formula, Place), theirs: (&Formula, Place)) -> bool {
        self.compare(ours, theirs, true, &mut 0)
    }

    fn compare(&self, ours: (&Formula, Place), theirs: (&Formula, Place), exact: bool, names: &mut usize) -> bool {
        let ((a, at_a), (b, at_b)) = (ours, theirs);
        if a.skeleton != b.skeleton
            || a.references.len() != b.references.len()
            || !same_role((a, at_a.at), (b, at_b.at), exact)
        {
            return false;
        }
        let from_a = Place { at: a.origin(at_a.at), ..at_a };
        let from_b = Place { at: b.origin(at_b.at), ..at_b };
        let in_place = exact && a.traits.positional;
        if in_place && from_a.at != from_b.at {
            return false;
        }
        a.references.iter().zip(&b.references).all(|(ref_a, ref_b)| {
            match (self.ours.referent(ref_a, from_a), self.theirs.referent(ref_b, from_b)) {
                (
                    Referent::Cells { first, last, range },
                    Referent::Cells { first: their_first, last: their_last, range: their_range },
                ) => {
                    let same_on = |sheet: usize| {
                        let area = Area { sheet, range };
                        let theirs = Area { sheet: their_first + (sheet - first), range: their_range };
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
                    let (name_a, name_b) = (&self.ours.names[name_a].formula, &self.theirs.names[name_b].formula);
                    *names < MAX_NAMES
                        && !in_place_moved(in_place, self.mapping)
                        && self.compare((name_a, from_a), (name_b, from_b), exact, names)
                }
                (Referent::Name(_), Referent::Name(_)) => ref_a.target == ref_b.target,
                (Referent::Missing, Referent::Missing) => {
                    same_target((ref_a, from_a), (ref_b, from_b))
                        && (matches!(ref_a.target, Target::Name(_)) || spelled(a, ref_a) == spelled(b, ref_b))
                }
                (Referent::OtherFile, Referent::OtherFile) => {
                    same_target((ref_a, from_a), (ref_b, from_b))
                        && self.ours.link_name(&spelled(a, ref_a)) == self.theirs.link_name(&spelled(b, ref_b))
                }
                _ => false,
            }
        })
    }
}

/// A name may have moved with its cells, which changes what ROW says of it.
fn in_place_moved(in_place: bool, mapping: &Mapping) -> bool {
    in_place && !mapping.moves_nothing()
}

fn same_role((a, at_a): (&Formula, Address), (b, at_b): (&Formula, Address), exact: bool) -> bool {
    let (Some(range_a), Some(range_b)) = (a.filled_range(), b.filled_range()) else {
        return a.role == b.role;
    };
    let inputs = |role| match role {
        Role::DataTable { row_input, column_input, .. } => Some((row_input.is_some(), column_input.is_some())),
        _ => None,
    };
    let offset = |at: Address, start: Address| (at.row.wrapping_sub(start.row), at.col.wrapping_sub(start.col));
    let same_size = (range_a.height(), range_a.width()) == (range_b.height(), range_b.width());
    inputs(a.role) == inputs(b.role)
        && offset(at_a, range_a.start) == offset(at_b, range_b.start)
        && (same_size || !exact)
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
        let numbered = written.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let named = numbered.and_then(|(number, rest)| {
            Some((self.linked_files.get(number.parse::<usize>().ok()?.checked_sub(1)?)?.as_str(), rest))
        });
        named.unwrap_or(("", written))
    }
}
