//! A number of the output, read in the unit that the output states.

use tieout_compare::FindingKind as Kind;
use tieout_compare::aligned::is_residue;
use tieout_workbook::{FileKind, Place, Value};

use super::values::{Standard, compare, compare_numbers};
use crate::case::Case;
use crate::key::{Table, Tolerance};
use crate::layout::{Number, is_year, number_in};
use crate::observation::Problem::{self, Doubt, Fault};
use crate::submission::Book;

/// The units in which a value is sought before it is called absent.
const ANY_UNIT: [f64; 9] = [1.0, 1e3, 1e6, 1e9, 1e-3, 1e-6, 1e-9, 1e2, 1e-2];
/// No rounding moves a number further than this share.
const ROUNDING_REACH: f64 = 0.1;

/// One number on one sheet of the output.
#[derive(Clone, Copy)]
pub(super) struct Shown<'a> {
    pub index: usize,
    pub book: &'a Book<'a>,
    pub sheet: usize,
    pub number: &'a Number,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reading {
    /// With what the cell is multiplied by to give the value. It is negative if only the size is right.
    Right(f64),
    Not(Problem),
}

impl<'a> Shown<'a> {
    pub(super) fn place(self) -> Place {
        Place {
            sheet: self.sheet,
            at: self.number.at,
        }
    }

    pub(super) fn is_own(self) -> bool {
        self.book.is_own(self.place())
    }

    pub(super) fn value(self) -> Value {
        self.book.value(self.place())
    }

    /// Its row's and its column's label.
    pub(super) fn names(self) -> String {
        let lines = &self.book.layout(self.sheet).lines;
        let mut names = vec![
            lines[self.number.row].name(),
            lines[self.number.column].name(),
        ];
        names.retain(|name| !name.is_empty());
        names.join(", ")
    }

    pub(super) fn read(self, case: Case, expected: f64, rule: &Table) -> Reading {
        let value = self.value();
        let Some(found) = value.as_number().or_else(|| number_in(value.as_text()?)) else {
            let problem = compare(&Value::Number(expected), &value, Standard::default());
            return problem.map_or(Reading::Right(1.0), Reading::Not);
        };
        let factors = self.factors(case, rule.unit);
        let mut problems = Vec::new();
        for factor in factors
            .iter()
            .copied()
            .chain(factors.iter().map(|factor| -factor))
        {
            match self.compare(expected, found, factor, rule.tolerance) {
                None if value.as_text().is_some() => {
                    return Reading::Not(Doubt(Kind::NumberAsText));
                }
                None if self.book.claims.contains_key(&self.place()) => {
                    return Reading::Not(Doubt(Kind::FalseStoredResult));
                }
                None => return Reading::Right(factor),
                Some(problem) => problems.push(problem),
            }
        }
        if self.may_be_in_another_unit(expected, found, rule) {
            return Reading::Not(problems[0].doubted());
        }
        let doubt = problems
            .iter()
            .take(factors.len())
            .find(|problem| !problem.is_fault());
        Reading::Not(doubt.copied().unwrap_or(problems[0]))
    }

    /// Whether the number is right in a unit that a reader might take it in, though the rules do not.
    fn may_be_in_another_unit(self, expected: f64, found: f64, rule: &Table) -> bool {
        // No title rescales a year.
        if is_year(found) && found == expected {
            return true;
        }
        let mut factors = [1e3, 1e6, 1e-3, 1e-6].into_iter();
        self.number.has_two_units
            && factors.any(|factor| {
                self.compare(expected, found, factor, rule.tolerance)
                    .is_none()
            })
    }

    fn compare(
        self,
        expected: f64,
        found: f64,
        factor: f64,
        tolerance: Option<Tolerance>,
    ) -> Option<Problem> {
        let (place, workbook) = (self.place(), self.book.workbook);
        let values = [expected / factor, found].map(Value::Number);
        if is_residue(&values[0], &values[1], [(workbook, place)]) {
            return None;
        }
        if tolerance.is_some_and(|tolerance| tolerance.admits(expected, found * factor)) {
            return None;
        }
        // A document can show only rounded figures, whatever the tolerance.
        if tolerance.is_some() && workbook.kind != FileKind::Delimited {
            return compare_numbers(
                expected,
                found * factor,
                Standard {
                    tolerance,
                    ..Standard::default()
                },
            );
        }
        let standard = Standard {
            format: if workbook
                .cell(place)
                .is_some_and(|cell| workbook.is_date(cell))
            {
                "yyyy-mm-dd"
            } else {
                ""
            },
            // A key's value may be rounded, however the output came by its own.
            is_typed: !self.book.has_formula(place)
                && tieout_compare::aligned::decimals(found) <= 4,
            ..Standard::default()
        };
        compare_numbers(expected / factor, found, standard)
    }

    /// The ways to read the cell in the key's unit, the likeliest first.
    fn factors(self, case: Case, key_unit: Option<f64>) -> Vec<f64> {
        let mut factors = match (self.number.unit, key_unit) {
            (Some(stated), Some(wanted)) => vec![stated / wanted],
            (None, Some(wanted)) => vec![1.0, 1.0 / wanted],
            // A key with no unit counts in ones, or in the unit of the source.
            (Some(stated), None) => [1.0]
                .iter()
                .chain(case.source_units())
                .map(|unit| stated / unit)
                .collect(),
            (None, None) => vec![1.0],
        };
        let format = self.book.number_format(self.place());
        let labels: Vec<_> = self
            .book
            .layout(self.sheet)
            .labels_of(self.number)
            .collect();
        if format.contains(['%', 'x']) || labels.iter().any(|label| label.may_not_be_an_amount) {
            factors.push(1.0);
        }
        if format.contains("0,") && !format.contains(",0") {
            // The format does the dividing.
            factors.push(1.0 / key_unit.unwrap_or(1.0));
        }
        if format.contains('%') {
            factors.push(100.0);
        } else if labels.iter().any(|label| label.is_percent) {
            factors.push(0.01);
        }
        factors
    }
}

/// The numbers that the solver put into the output, by size. They can prove that a value is absent, never that it is
/// presented.
pub(super) struct OwnNumbers<'a> {
    sorted: Vec<(f64, Shown<'a>)>,
    /// How many labelled formulas read other cells but could not be computed.
    pub unknown: usize,
}

impl<'a> OwnNumbers<'a> {
    pub(super) fn of(case: Case<'a>) -> Self {
        let (mut sorted, mut unknown) = (Vec::new(), 0);
        for (index, book, sheet) in case
            .output
            .sheets()
            .filter(|(_, book, sheet)| book.is_worked_on(*sheet))
        {
            let all = book.layout(sheet).numbers.iter().map(|number| Shown {
                index,
                book,
                sheet,
                number,
            });
            for shown in all.filter(|shown| shown.is_own()) {
                let value = shown.value();
                if let Some(number) = value.as_number().or_else(|| number_in(value.as_text()?)) {
                    sorted.push((number.abs(), shown));
                } else if value == Value::Unknown
                    && !shown.names().is_empty()
                    && !book.workbook.precedents(shown.place()).is_empty()
                {
                    unknown += 1;
                }
            }
        }
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        Self { sorted, unknown }
    }

    /// Up to a few cells that hold a value in some unit, with either sign, each with its factor.
    pub(super) fn holding(
        &self,
        expected: f64,
        tolerance: Option<Tolerance>,
    ) -> Vec<(Shown<'a>, f64)> {
        const ENOUGH: usize = 3;
        const NEAREST: usize = 8;
        let mut found = Vec::new();
        for unit in ANY_UNIT {
            let size = expected.abs() / unit;
            let next = self.sorted.partition_point(|(number, _)| *number < size);
            let around =
                &self.sorted[next.saturating_sub(NEAREST)..self.sorted.len().min(next + NEAREST)];
            for (number, shown) in around
                .iter()
                .filter(|(number, _)| (number - size).abs() <= ROUNDING_REACH * size + 1e-6)
            {
                // In another unit, a coarse rounding matches far too much.
                let is_there = match shown.compare(expected.abs(), *number, unit, tolerance) {
                    None => true,
                    Some(Doubt(_)) => (number - size).abs() <= 0.005 * size,
                    Some(Fault(_)) => false,
                };
                if is_there && found.len() < ENOUGH {
                    let is_flipped = shown
                        .value()
                        .as_number()
                        .is_some_and(|number| number * expected < 0.0);
                    found.push((*shown, if is_flipped { -unit } else { unit }));
                }
            }
        }
        found
    }
}
