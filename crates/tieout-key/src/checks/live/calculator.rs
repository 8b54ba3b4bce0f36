//! One side's results, before and after its inputs change.

use std::collections::BTreeMap;

use tieout_workbook::{Scenario, Value};

use super::inputs::Site;
use crate::observation::Sighting;
use crate::submission::Submission;

/// A scenario for each book of a submission that needs one.
pub(super) struct Calculator<'a> {
    submission: &'a Submission<'a>,
    scenarios: BTreeMap<usize, Scenario<'a>>,
}

impl<'a> Calculator<'a> {
    pub(super) fn new(submission: &'a Submission<'a>) -> Self {
        Self {
            submission,
            scenarios: BTreeMap::new(),
        }
    }

    pub(super) fn of(&mut self, book: usize) -> &mut Scenario<'a> {
        self.scenarios
            .entry(book)
            .or_insert_with(|| Scenario::new(self.submission.books[book].workbook))
    }

    pub(super) fn set_only(&mut self, inputs: impl Iterator<Item = (Site, Value)>) {
        self.scenarios.values_mut().for_each(Scenario::reset);
        for ((book, place), value) in inputs {
            self.of(book).set(place, value);
        }
    }

    pub(super) fn before(&self, seen: Sighting) -> Value {
        scaled(
            self.submission.books[seen.book]
                .workbook
                .value(seen.place)
                .clone(),
            seen.factor,
        )
    }

    pub(super) fn after(&mut self, seen: Sighting) -> Value {
        scaled(self.of(seen.book).value(seen.place), seen.factor)
    }

    pub(super) fn has_moved(&mut self, seen: Sighting) -> bool {
        let (before, after) = (self.before(seen), self.after(seen));
        let is_residue = [&before, &after]
            .iter()
            .all(|value| value.as_number().is_some_and(|number| number.abs() < 1e-5));
        !before.agrees_with(&after) && !is_residue
    }
}

pub(super) fn scaled(value: Value, factor: f64) -> Value {
    value
        .as_number()
        .map_or(value, |number| Value::Number(number * factor))
}
