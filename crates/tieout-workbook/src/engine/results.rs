//! Running a cell's formula, and storing its result in the cells that it fills.

use std::sync::Arc;

use super::Engine;
use super::evaluate::Frame;
use super::grid::State;
use super::halt::{Code, Eval, Halt, caught};
use super::operand::Operand;
use super::schedule::Job;
use crate::formula::{Formula, FormulaId, Role};
use crate::model::{Address, Area, Cause, Place, Range, Reason, Value};
use crate::number_format::{round_half_up, shown_decimals};

/// The most cells that the spills of one calculation may add.
const MAX_SPILLED_CELLS: usize = 2_000_000;

impl<'a> Engine<'a> {
    pub(super) fn formula(&self, id: FormulaId) -> &'a Formula {
        &self.workbook.formulas[id.index()]
    }

    pub(super) fn job(&mut self, formula: FormulaId, place: Place) -> Job {
        let range = match self.formula(formula).role {
            Role::Cell => place.at.into(),
            Role::Array {
                range,
                spills: true,
            } => {
                let first = Place {
                    at: range.start,
                    ..place
                };
                let spilled = self.spilled_range(first, formula, |_| true);
                range.union(spilled).union(place.at.into())
            }
            Role::Array { range, .. } | Role::DataTable { range, .. } => range,
        };
        let sheet = place.sheet;
        Job {
            formula,
            area: Area { sheet, range },
        }
    }

    /// How far the cells of a formula reach, down and to the right of its first, while their values pass a test.
    pub(super) fn spilled_range(
        &mut self,
        first: Place,
        formula: FormulaId,
        counts: fn(&Value) -> bool,
    ) -> Range {
        let mut belongs = |row, col| {
            let at = Address::new(row, col);
            let slot = self.grid.slot(Place { at, ..first });
            slot.is_some_and(|slot| slot.formula == Some(formula) && counts(&slot.value))
        };
        let mut end = first.at;
        while belongs(end.row + 1, first.at.col) {
            end.row += 1;
        }
        while belongs(first.at.row, end.col + 1) {
            end.col += 1;
        }
        Range::new(first.at, end)
    }

    /// Computes a formula without a task, if it is plain arithmetic on cells that are ready.
    #[inline]
    pub(super) fn finish_at_once(&mut self, id: FormulaId, place: Place) -> bool {
        let formula = self.formula(id);
        let (Role::Cell, Some(tree)) = (&formula.role, formula.tree()) else {
            return false;
        };
        let Some(number) = self.plain_number(tree, true, &Frame::of_cell(formula, place)) else {
            return false;
        };
        if !self.causes.is_empty() {
            self.causes.remove(&place);
        }
        self.write(place, id, Value::Number(number + 0.0), State::Ready)
    }

    /// A value, or an array for a formula that fills a range.
    pub(super) fn run(&mut self, job: Job) -> Eval<Operand> {
        let formula = self.formula(job.formula);
        match formula.role {
            Role::Cell => self.run_plain(formula, job.place()).map(Operand::Value),
            Role::Array { .. } => {
                let frame = Frame::of_array(formula, job.place());
                let result = self.evaluate_root(&frame)?;
                caught(self.dereference(result, &frame))
            }
            Role::DataTable { .. } => self.run_data_table(job),
        }
    }

    /// Formulas outside the cells, such as a conditional format's, are array formulas.
    pub(super) fn run_aside(&mut self, formula: &'a Formula, place: Place) -> Eval<Value> {
        if self.reads.is_some() && formula.role == Role::Cell {
            return self.run_plain(formula, place);
        }
        let frame = Frame::of_array(formula, place);
        let result = self.evaluate_root(&frame)?;
        let values = caught(self.dereference(result, &frame))?;
        Ok(as_result(values.stretched(0, 0).clone()))
    }

    fn run_plain(&mut self, formula: &'a Formula, place: Place) -> Eval<Value> {
        let frame = Frame::of_cell(formula, place);
        let result = self.evaluate_root(&frame)?;
        match caught(self.dereference(result, &frame))? {
            Operand::Value(value) => Ok(value),
            array => {
                self.scopes.lost_values = true;
                Ok(array.stretched(0, 0).clone())
            }
        }
    }

    /// Gives a state to those cells of a job that are not settled.
    pub(super) fn set_states(&mut self, job: Job, state: State) {
        let spills = is_spilling(self.formula(job.formula));
        let Area { sheet, range } = job.area;
        for col in range.start.col..=range.end.col {
            let column = self.grid.column(sheet, col);
            for index in column.span(range) {
                let slot = &column.slots[index];
                if slot.formula == Some(job.formula) && (spills || slot.state() != State::Ready) {
                    column.set_state(index, state);
                }
            }
        }
    }

    pub(super) fn store(&mut self, job: Job, outcome: Eval<Operand>, state: State) {
        let first = job.place();
        let outcome = match outcome {
            Ok(result) if is_spilling(self.formula(job.formula)) => {
                match self.spill(job, &result, state) {
                    Ok(()) => return,
                    Err(halt) => Err(halt),
                }
            }
            other => other,
        };
        let result = match caught(outcome) {
            Ok(result) => result,
            Err(halt) => return self.store_unknown(job, halt, state),
        };
        if self.scopes.lost_values {
            self.causes.insert(first, cause(first, Reason::NotArray));
        } else if !self.causes.is_empty() {
            self.causes.remove(&first);
        }
        for at in job.area.range.addresses() {
            let (row, column) = (at.row - first.at.row, at.col - first.at.col);
            let value = as_result(result.stretched(row as usize, column as usize).clone());
            self.write(Place { at, ..first }, job.formula, value, state);
        }
    }

    fn store_unknown(&mut self, job: Job, halt: Halt, state: State) {
        let first = job.place();
        let (cause, starts_here) = match halt {
            Halt::Blocked(input) => {
                let known = self.causes.get(&input).cloned();
                (
                    known.unwrap_or_else(|| cause(*input, Reason::Uncertain)),
                    false,
                )
            }
            Halt::Unknown(reason) => (cause(first, *reason), true),
            Halt::Error(_) | Halt::Waiting => (cause(first, Reason::Uncertain), true),
        };
        for at in job.area.range.addresses() {
            let place = Place { at, ..first };
            let fallback = self.fallbacks.binary_search_by_key(&place, |(it, _)| *it);
            match fallback {
                Ok(index) if starts_here && state == State::Ready => {
                    self.write(place, job.formula, self.fallbacks[index].1.clone(), state);
                    self.fell_back.insert(place);
                    self.causes.remove(&place);
                }
                _ => {
                    let state = match state {
                        State::Ready => State::Unknown,
                        provisional => provisional,
                    };
                    if self.write(place, job.formula, Value::Unknown, state) {
                        self.causes.insert(place, cause.clone());
                    }
                }
            }
        }
    }

    /// Returns whether the cell was waiting for this formula's result.
    fn write(&mut self, place: Place, formula: FormulaId, mut value: Value, state: State) -> bool {
        if let (true, Value::Number(number)) = (self.workbook.rounds_as_shown, &mut value) {
            let style = self.workbook.sheets[place.sheet].style_at(place.at);
            if let Some(decimals) = shown_decimals(&self.workbook.style(style).number_format) {
                *number = round_half_up(*number, decimals);
            }
        }
        let column = self.grid.column(place.sheet, place.at.col);
        let Some(index) = column.index_of(place.at.row) else {
            return false;
        };
        let slot = &mut column.slots[index];
        let is_waiting = slot.formula == Some(formula) && slot.state() != State::Ready;
        if is_waiting {
            slot.value = value;
            column.set_state(index, state);
        }
        is_waiting
    }

    /// Stores the result of a dynamic array, whose size may have changed.
    fn spill(&mut self, job: Job, result: &Operand, state: State) -> Eval<()> {
        let first = job.place();
        let (rows, columns) = match result {
            Operand::Array(array) => (array.rows as u32, array.columns as u32),
            _ => (1, 1),
        };
        let end = Address::new(first.at.row + rows - 1, first.at.col + columns - 1);
        let mut range = Range::new(first.at, end);
        if state != State::Ready && range.union(job.area.range).size() > 1 {
            return Err(Reason::Unsettled.into());
        }
        let blocked = Operand::Value(Code::Spill.value());
        let result = if self.is_obstructed(job, range) {
            range = first.at.into();
            &blocked
        } else {
            result
        };
        if self.changes.spilled.len() as u64 + range.size() > MAX_SPILLED_CELLS as u64 {
            return Err(Reason::TooLarge.into());
        }
        let declared = self.formula(job.formula).filled_range().unwrap_or(range);
        let vacated = job.area.range.addresses().filter(|at| !range.contains(*at));
        for at in range.addresses().chain(vacated) {
            let (place, mut value) = (Place { at, ..first }, Value::Empty);
            let slot = self.grid.slot(place);
            if range.contains(at) {
                let (row, column) = (at.row - first.at.row, at.col - first.at.col);
                value = as_result(result.stretched(row as usize, column as usize).clone());
            } else if slot.is_none_or(|slot| slot.formula != Some(job.formula)) {
                continue;
            }
            if !declared.contains(at) && slot.is_none_or(|slot| slot.value != value) {
                self.changes.note_spilled(place);
            }
            self.grid.put(place, value, Some(job.formula));
            self.causes.remove(&place);
        }
        if state != State::Ready {
            self.set_states(job, state);
        }
        Ok(())
    }

    fn is_obstructed(&mut self, job: Job, range: Range) -> bool {
        if range.size() == 1 {
            return false;
        }
        let sheet = &self.workbook.sheets[job.area.sheet];
        let tables = sheet.tables.iter().map(|table| &table.range);
        let mut fixed = sheet.merges.iter().chain(tables);
        if !Range::ALL.contains(range.end) || fixed.any(|it| it.intersection(range).is_some()) {
            return true;
        }
        (range.start.col..=range.end.col).any(|col| {
            let column = self.grid.column(job.area.sheet, col);
            column.slots[column.span(range)].iter().any(|slot| {
                let is_free = slot.value == Value::Empty && slot.state() == State::Ready;
                slot.formula != Some(job.formula) && !is_free
            })
        })
    }
}

pub(super) fn is_spilling(formula: &Formula) -> bool {
    matches!(formula.role, Role::Array { spills: true, .. })
}

fn cause(place: Place, reason: Reason) -> Arc<Cause> {
    Arc::new(Cause { place, reason })
}

/// A formula that reads an empty cell shows 0.
fn as_result(value: Value) -> Value {
    match value {
        Value::Empty => Value::Number(0.0),
        Value::Number(number) => Value::Number(number + 0.0),
        other => other,
    }
}
