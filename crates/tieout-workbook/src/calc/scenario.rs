//! Asking "what if" of a workbook, which itself stays as it is.

use std::sync::Arc;

use crate::engine::Engine;
use crate::model::{Cause, Origin, Place, Range, Value, Workbook};

/// Sets inputs of a calculated workbook, and computes again only what is asked for and depends on them.
///
/// The first change indexes the workbook's formulas, so for many trials keep one scenario and reset it.
///
/// ```
/// use tieout_workbook::{Scenario, Value, Workbook};
///
/// let workbook = Workbook::read("rates.csv", b"Rate,0.05")?;
/// let rate = workbook.place_of("B1").unwrap();
/// let mut scenario = Scenario::new(&workbook);
/// scenario.set(rate, Value::Number(0.11));
/// assert_eq!(scenario.value(rate), Value::Number(0.11));
/// scenario.undo();
/// assert_eq!(scenario.value(rate), Value::Number(0.05));
/// # Ok::<(), tieout_workbook::ReadError>(())
/// ```
pub struct Scenario<'a> {
    workbook: &'a Workbook,
    engine: Engine<'a>,
    inputs: Vec<(Place, Value)>,
    /// Computes the same formulas from the unchanged inputs, which are listed.
    control: Option<(Engine<'a>, Vec<Place>)>,
}

impl<'a> Scenario<'a> {
    pub fn new(workbook: &'a Workbook) -> Self {
        Self {
            workbook,
            engine: Engine::new(workbook),
            inputs: Vec::new(),
            control: None,
        }
    }

    /// Types a value into a cell, over any formula there. A place outside the workbook is ignored.
    pub fn set(&mut self, place: Place, value: Value) {
        if self.exists(place) {
            let value = value.as_number().map_or(value, Value::finite);
            self.engine.set(place, value.clone());
            self.inputs.push((place, value));
        }
    }

    /// Takes back the latest [`Scenario::set`]. Returns whether there was one.
    pub fn undo(&mut self) -> bool {
        let Some(_) = self.inputs.pop() else {
            return false;
        };
        self.engine.reset();
        for (place, value) in &self.inputs {
            self.engine.set(*place, value.clone());
        }
        true
    }

    /// Takes back every change.
    pub fn reset(&mut self) {
        self.inputs.clear();
        self.engine.reset();
    }

    /// A cell's value with the inputs as they are set. A result that a model's output merely claims is unknown.
    pub fn value(&mut self, place: Place) -> Value {
        if self.exists(place) {
            self.engine.value(place)
        } else {
            Value::Empty
        }
    }

    /// Why a cell's value is unknown.
    pub fn cause(&mut self, place: Place) -> Option<Cause> {
        if self.value(place) != Value::Unknown {
            return None;
        }
        self.engine
            .causes
            .get(&place)
            .map(|cause| Cause::clone(cause))
    }

    /// Whether computing a cell, and all between it and the inputs, gives the workbook's own value when the inputs
    /// are left as they were. If not, a change in the cell may be the engine's doing and not the inputs'.
    pub fn reproduces(&mut self, place: Place) -> bool {
        if !self.exists(place) {
            return false;
        }
        let inputs: Vec<Place> = self.inputs.iter().map(|(input, _)| *input).collect();
        let (control, touched) = self
            .control
            .get_or_insert_with(|| (self.engine.sibling(), Vec::new()));
        if *touched != inputs {
            control.reset();
            inputs.iter().for_each(|input| control.touch(*input));
            *touched = inputs;
        }
        if touched.contains(&place) {
            return true;
        }
        // Excel stops iterating a circle, or a rate of return, before the last digits.
        let tolerance = if self.workbook.iterates { 1e-5 } else { 1e-7 };
        match (control.recompute(place), self.workbook.value(place)) {
            (Value::Number(ours), Value::Number(stored)) => {
                (ours - stored).abs() <= tolerance * stored.abs().max(1.0)
            }
            (ours, stored) => ours.agrees_with(stored),
        }
    }

    /// The inputs and the formulas that they may reach, in order.
    pub fn affected(&mut self) -> Vec<Place> {
        let mut places = self.engine.touched();
        places.sort_unstable();
        places.dedup();
        places
    }

    /// A copy of the workbook with this scenario's inputs and results.
    pub fn to_workbook(&mut self) -> Workbook {
        let mut workbook = self.workbook.clone();
        let (inputs, spilled) = (
            self.inputs.iter().map(|(place, _)| (*place, None)),
            self.engine.spilled(),
        );
        workbook.place_cells(
            spilled
                .into_iter()
                .map(|(place, id)| (place, Some(id)))
                .chain(inputs),
        );
        for place in self.affected() {
            let value = self.value(place);
            let origin = match workbook.cell(place).and_then(|cell| cell.formula) {
                None => Origin::Constant,
                Some(_) if value == Value::Unknown => Origin::Unknown,
                Some(_) => Origin::Computed,
            };
            workbook.set_result(place, value, origin);
            let causes = Arc::make_mut(&mut workbook.causes);
            causes.remove(&place);
            causes.extend(
                self.engine
                    .causes
                    .get(&place)
                    .map(|cause| (place, cause.clone())),
            );
        }
        workbook
    }

    fn exists(&self, place: Place) -> bool {
        place.sheet < self.workbook.sheets.len() && Range::ALL.contains(place.at)
    }
}
