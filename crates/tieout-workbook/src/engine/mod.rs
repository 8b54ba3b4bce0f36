//! The formula engine. It borrows a workbook, and computes a cell when its value is asked for.
//!
//! A value is right or unknown. It is what Excel would compute from the file as saved, in US English settings. A
//! formula depends on the cells that its evaluation reads, and on no others.
//!
//! `grid` holds the values, `schedule` and `circles` decide the order, `evaluate` walks one formula, and `functions`
//! has a file for each family.

mod arithmetic;
mod array;
mod calendar;
mod call;
mod changes;
mod circles;
mod convert;
mod data_table;
mod dependents;
mod evaluate;
mod functions;
mod grid;
mod halt;
mod memo;
mod operand;
mod operators;
mod order;
mod reading;
mod references;
mod results;
mod schedule;
mod typed_text;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use dependents::Dependents;

use crate::formula::Formula;
use crate::model::{Area, Cause, Place, PlaceSet, Reason, Value, Workbook};
use calendar::Calendar;
use halt::{Eval, Halt};

/// What all formulas of one calculation may cost, and what one may. The unit is about one cell visited. Work is
/// counted, and not seconds, so that every machine gives the same values.
const MAX_WORK: u64 = 3_000_000_000;
const MAX_FORMULA_WORK: u64 = 400_000_000;

pub(crate) struct Engine<'a> {
    workbook: &'a Workbook,
    calendar: Calendar,
    grid: grid::Grid<'a>,
    memo: memo::Memo,
    schedule: schedule::Schedule,
    changes: changes::Changes,
    scopes: evaluate::Scopes<'a>,
    /// Stored results to use where a formula cannot be computed, sorted.
    fallbacks: &'a [(Place, Value)],
    /// The cells that took their fallback.
    pub fell_back: PlaceSet,
    pub causes: FxHashMap<Place, Arc<Cause>>,
    /// The areas that formulas read, if somebody asked for them.
    reads: Option<Vec<Area>>,
    work: u64,
    /// The count of work at which the present formula is given up.
    work_limit: u64,
}

impl<'a> Engine<'a> {
    pub(crate) fn new(workbook: &'a Workbook) -> Self {
        Self {
            workbook,
            calendar: Calendar::of(workbook),
            grid: grid::Grid::new(workbook),
            memo: memo::Memo::default(),
            schedule: schedule::Schedule::default(),
            changes: changes::Changes::default(),
            scopes: evaluate::Scopes::default(),
            fallbacks: &[],
            fell_back: PlaceSet::default(),
            causes: FxHashMap::default(),
            reads: None,
            work: 0,
            work_limit: MAX_FORMULA_WORK,
        }
    }

    pub(crate) fn with_fallbacks(self, fallbacks: &'a [(Place, Value)]) -> Self {
        Self { fallbacks, ..self }
    }

    /// A cell's value, computed if need be.
    pub(crate) fn value(&mut self, place: Place) -> Value {
        self.settle_spills();
        self.compute(place);
        self.grid.value(place).clone()
    }

    /// The result that a formula would have in a cell, which stays as it is.
    pub(crate) fn try_formula(&mut self, formula: &'a Formula, place: Place) -> Value {
        self.compute_aside(formula, place)
    }

    /// The areas whose values a cell's formula reads.
    pub(crate) fn reads_of(&mut self, formula: &'a Formula, place: Place) -> Vec<Area> {
        // The first run computes what the formula needs, so that the second is the formula alone.
        self.compute_aside(formula, place);
        self.memo = memo::Memo::default();
        self.reads = Some(Vec::new());
        self.compute_aside(formula, place);
        self.reads.take().unwrap_or_default()
    }

    #[inline]
    fn spend(&mut self, work: usize) -> Eval<()> {
        self.work += work as u64;
        if self.work > self.work_limit {
            return Err(Halt::from(Reason::TooLarge));
        }
        Ok(())
    }

    fn begin_formula(&mut self) {
        // Plain arithmetic is still done when the workbook's work is used up.
        let left = MAX_WORK.saturating_sub(self.work).max(100);
        self.work_limit = self.work + left.min(MAX_FORMULA_WORK);
        self.scopes.clear();
    }
}
