//! Runs the engine over the formulas that have no result, and writes down what it finds.

use std::sync::Arc;

use crate::engine::Engine;
use crate::formula::FormulaId;
use crate::model::{Cell, Origin, Place, Value, Workbook};

impl Workbook {
    /// `fallbacks` are stored results to use where the engine declines, sorted.
    pub(super) fn compute_unknown(&mut self, fallbacks: &[(Place, Value)]) {
        let mut engine = Engine::new(self).with_fallbacks(fallbacks);
        engine.expect_all();
        let spilled = engine.spilled();
        let unknown = self
            .formula_cells()
            .filter(|(_, cell, _)| cell.origin == Origin::Unknown);
        let values: Vec<Value> = unknown.map(|(place, ..)| engine.value(place)).collect();
        let spilled: Vec<_> = spilled
            .into_iter()
            .map(|(place, id)| (place, id, engine.value(place)))
            .collect();
        let (mut causes, fell_back) = (engine.causes, engine.fell_back);

        let cells = self.sheets.iter_mut().flat_map(|sheet| &mut sheet.cells);
        let unknown = cells.filter(|cell| cell.formula.is_some() && cell.origin == Origin::Unknown);
        for (cell, value) in unknown.zip(values) {
            (cell.origin, cell.value) = (origin_of(&value), value);
        }
        self.place_cells(spilled.iter().map(|(place, id, _)| (*place, Some(*id))));
        for (place, _, value) in spilled {
            self.set_result(place, value.clone(), origin_of(&value));
        }
        for place in fell_back {
            self.set_result(place, self.value(place).clone(), Origin::Stored);
        }
        causes.retain(|place, _| {
            self.cell(*place)
                .is_some_and(|cell| matches!(cell.origin, Origin::Unknown | Origin::Computed))
        });
        Arc::make_mut(&mut self.causes).extend(causes);
    }

    /// Gives cells a formula or none, and makes those that do not exist.
    pub(super) fn place_cells(&mut self, cells: impl Iterator<Item = (Place, Option<FormulaId>)>) {
        let mut added = Vec::new();
        for (place, formula) in cells {
            let sheet = &mut self.sheets[place.sheet];
            match sheet.index_of(place.at) {
                Some(index) => sheet.cells[index].formula = formula,
                None => added.push((place, formula, sheet.style_at(place.at))),
            }
        }
        if added.is_empty() {
            return;
        }
        for (place, formula, style) in added {
            self.sheets[place.sheet].cells.push(Cell {
                at: place.at,
                value: Value::Empty,
                formula,
                style,
                origin: Origin::Constant,
            });
        }
        self.sheets.iter_mut().for_each(|sheet| sheet.sort_cells());
    }
}

fn origin_of(result: &Value) -> Origin {
    match result {
        Value::Unknown => Origin::Unknown,
        _ => Origin::Computed,
    }
}
