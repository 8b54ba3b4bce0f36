//! Changing inputs. The formulas that they may reach become stale, and are computed again when they are read.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::grid::State;
use super::results::is_spilling;
use super::{Dependents, Engine};
use crate::formula::FormulaId;
use crate::model::{Place, PlaceSet, Value};

/// Spills may feed one another this many times over.
const MAX_SPILL_ROUNDS: usize = 64;

#[derive(Default)]
pub(super) struct Changes {
    dependents: Arc<OnceLock<Dependents>>,
    /// The formulas that a cell may reach, sorted.
    reach: FxHashMap<Place, Arc<[Place]>>,
    /// The cells that were changed, each with the formulas that it made stale.
    touched: FxHashMap<Place, Arc<[Place]>>,
    /// Stale dynamic arrays. They go first, since they may fill cells that are empty now.
    spills_due: Vec<Place>,
    /// The cells that spills have filled beyond their ranges in the file, and those of them that just changed.
    pub spilled: PlaceSet,
    just_spilled: Vec<Place>,
    /// The formulas that became stale for another reason than a changed input.
    also_stale: PlaceSet,
    /// This engine tries out the cases of a what-if table.
    pub is_trial: bool,
}

impl Changes {
    pub(super) fn note_spilled(&mut self, place: Place) {
        self.spilled.insert(place);
        self.just_spilled.push(place);
    }
}

impl Engine<'_> {
    /// Prepares for computing every formula that has no result.
    pub(crate) fn expect_all(&mut self) {
        let workbook = self.workbook;
        if workbook.formulas.iter().any(is_spilling) {
            let spills = workbook.formula_cells().filter(|(place, _, formula)| {
                is_spilling(formula) && formula.origin(place.at) == place.at
            });
            self.changes.spills_due = spills.map(|(place, ..)| place).collect();
            self.changes.spills_due.reverse();
        }
    }

    /// Types a value into a cell.
    pub(crate) fn set(&mut self, place: Place, value: Value) {
        self.grid.put(place, value, None);
        self.causes.remove(&place);
        self.touch(place);
    }

    /// Makes stale all that a cell may reach.
    pub(crate) fn touch(&mut self, place: Place) {
        let reach = self.changes.reach.get(&place).cloned();
        let reach = reach.unwrap_or_else(|| self.reach_of(vec![place]).into());
        self.make_stale(&reach);
        self.changes.reach.insert(place, reach.clone());
        self.changes.touched.insert(place, reach);
        if !self.changes.is_trial {
            self.work = 0;
        }
    }

    /// Computes a cell's own formula again, whatever result the workbook has for it.
    pub(crate) fn recompute(&mut self, place: Place) -> Value {
        self.make_stale(&[place]);
        self.changes.also_stale.insert(place);
        self.value(place)
    }

    /// Every cell that may differ from the workbook's, in no order and perhaps more than once.
    pub(crate) fn touched(&mut self) -> Vec<Place> {
        self.settle_spills();
        self.touched_so_far()
    }

    /// The cells that spills have filled beyond their ranges in the file, with their formulas.
    pub(crate) fn spilled(&mut self) -> Vec<(Place, FormulaId)> {
        self.settle_spills();
        let places = self.changes.spilled.iter();
        places
            .filter_map(|place| Some((*place, self.grid.slot(*place)?.formula?)))
            .collect()
    }

    /// Goes back to the workbook as it is.
    pub(crate) fn reset(&mut self) {
        for place in self.touched_so_far() {
            self.grid.restore(place);
        }
        self.changes = Changes {
            dependents: self.changes.dependents.clone(),
            reach: std::mem::take(&mut self.changes.reach),
            ..Changes::default()
        };
        self.memo.forget();
    }

    /// Another engine on the unchanged workbook, which shares the index of dependents.
    pub(crate) fn sibling(&self) -> Self {
        let mut sibling = Self::new(self.workbook);
        sibling.changes.dependents = self.changes.dependents.clone();
        sibling
    }

    fn touched_so_far(&self) -> Vec<Place> {
        let changes = &self.changes;
        let reached = changes.touched.values().flat_map(|reach| reach.iter());
        let all = changes.touched.keys().chain(reached);
        all.chain(&changes.spilled)
            .chain(&changes.also_stale)
            .copied()
            .collect()
    }

    fn reach_of(&self, places: Vec<Place>) -> Vec<Place> {
        let dependents = &self.changes.dependents;
        let dependents = dependents.get_or_init(|| Dependents::new(self.workbook));
        let mut reach: Vec<Place> = dependents.of(places).into_iter().collect();
        reach.sort_unstable();
        reach
    }

    fn make_stale(&mut self, places: &[Place]) {
        self.memo.forget();
        self.work += places.len() as u64;
        for place in places.iter().rev() {
            let column = self.grid.column(place.sheet, place.at.col);
            let Some(index) = column.index_of(place.at.row) else {
                continue;
            };
            if let Some(formula) = column.slots[index].formula {
                column.set_state(index, State::Stale);
                if is_spilling(self.formula(formula)) {
                    self.changes.spills_due.push(*place);
                }
            }
        }
    }

    /// Computes the stale dynamic arrays, and again whatever had read the cells that they then filled.
    #[inline]
    pub(super) fn settle_spills(&mut self) {
        for _ in 0..MAX_SPILL_ROUNDS {
            while let Some(place) = self.changes.spills_due.pop() {
                self.compute(place);
            }
            if self.changes.just_spilled.is_empty() {
                return;
            }
            let spilled = std::mem::take(&mut self.changes.just_spilled);
            let reach = self.reach_of(spilled);
            self.make_stale(&reach);
            self.changes.also_stale.extend(reach);
        }
        // They feed on their own cells, and never come to rest.
        for place in std::mem::take(&mut self.changes.spills_due) {
            let formula = self.grid.slot(place).and_then(|slot| slot.formula);
            self.grid.put(place, Value::Unknown, formula);
        }
    }
}
