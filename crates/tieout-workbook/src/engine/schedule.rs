//! The order of computing. A formula that reads a stale cell stops, and is tried again once that cell is computed.
//!
//! The waiting formulas are on a stack of our own, so a chain of any length is safe.

use rustc_hash::FxHashMap;

use super::Engine;
use super::grid::State;
use super::halt::Halt;
use crate::formula::{Formula, FormulaId};
use crate::model::{Address, Area, Place, Range, Value};

#[derive(Default)]
pub(super) struct Schedule {
    pub tasks: Vec<Task>,
    /// Parts of columns that tasks wait for.
    pub needs: Vec<Area>,
    /// The formulas that have provisional results.
    pub in_circles: Vec<Job>,
    /// What a cell is taken to hold when it is read before it is finished.
    pub guesses: FxHashMap<Place, Value>,
    started: u32,
}

/// A formula, and the cells that it gives values to.
#[derive(Clone, Copy)]
pub(super) struct Job {
    pub formula: FormulaId,
    pub area: Area,
}

pub(super) struct Task {
    pub job: Job,
    /// Later tasks have higher numbers.
    pub number: u32,
    /// The earliest unfinished task that it has read. As in Tarjan's algorithm, a circle ends where that is itself.
    pub leads_back_to: Option<u32>,
    /// Where its entries start in the schedule's lists.
    needs_from: usize,
    pub circle_from: usize,
    pub iteration: Option<Box<Iteration>>,
}

/// How far the rounds of a circle have come.
#[derive(Default)]
pub(super) struct Iteration {
    pub round: usize,
    pub movement: f64,
    /// Where the guesses came to rest from the first start.
    pub first_rest: Option<Vec<(Place, Value)>>,
}

impl Job {
    pub(super) fn place(self) -> Place {
        Place {
            sheet: self.area.sheet,
            at: self.area.range.start,
        }
    }
}

impl Task {
    pub(super) fn lead_back_to(&mut self, number: u32) {
        self.leads_back_to = Some(self.leads_back_to.map_or(number, |own| own.min(number)));
    }
}

impl<'a> Engine<'a> {
    /// Computes a cell if it is stale, with all that it needs.
    pub(super) fn compute(&mut self, place: Place) {
        self.schedule.started = 0;
        self.start(place);
        while let Some(task) = self.schedule.tasks.last() {
            let (job, needs_from) = (task.job, task.needs_from);
            if let Some(needed) = self.next_need(needs_from) {
                self.start(needed);
                continue;
            }
            self.begin_formula();
            match self.run(job) {
                Err(Halt::Waiting) => {}
                outcome => {
                    self.schedule.needs.truncate(needs_from);
                    self.finish(outcome);
                }
            }
        }
    }

    pub(super) fn compute_aside(&mut self, formula: &'a Formula, place: Place) -> Value {
        loop {
            self.begin_formula();
            match self.run_aside(formula, place) {
                Err(Halt::Waiting) => {
                    let mut needed = Vec::new();
                    while let Some(place) = self.next_need(0) {
                        needed.push(place);
                    }
                    needed.into_iter().for_each(|place| self.compute(place));
                }
                outcome => {
                    self.schedule.needs.clear();
                    return outcome.unwrap_or(Value::Unknown);
                }
            }
        }
    }

    fn start(&mut self, place: Place) {
        let Some(slot) = self.grid.slot(place) else {
            return;
        };
        let (State::Stale, Some(formula)) = (slot.state(), slot.formula) else {
            return;
        };
        if self.finish_at_once(formula, place) {
            return;
        }
        let job = self.job(formula, place);
        let schedule = &mut self.schedule;
        schedule.started = schedule.started.saturating_add(1);
        let number = schedule.started;
        schedule.tasks.push(Task {
            job,
            number,
            leads_back_to: None,
            needs_from: schedule.needs.len(),
            circle_from: schedule.in_circles.len(),
            iteration: None,
        });
        self.set_states(job, State::Running(number));
    }

    /// The next stale cell among the needs from an index on.
    fn next_need(&mut self, from: usize) -> Option<Place> {
        while self.schedule.needs.len() > from {
            let Area { sheet, range } = self.schedule.needs.pop()?;
            let column = self.grid.column(sheet, range.start.col);
            let slots = &column.slots[column.span(range)];
            if let Some(slot) = slots.iter().find(|slot| slot.state() == State::Stale) {
                let at = Address::new(slot.row, range.start.col);
                if at.row < range.end.row {
                    let range = Range::new(Address::new(at.row + 1, at.col), range.end);
                    self.schedule.needs.push(Area { sheet, range });
                }
                return Some(Place { sheet, at });
            }
        }
        None
    }
}
