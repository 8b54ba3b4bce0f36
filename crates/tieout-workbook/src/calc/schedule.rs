//! Computes a workbook's unknown formulas in batches, within a budget of work.
//!
//! The engine needs some 300 bytes for each cell that it is given, so it sees one batch and its inputs at a time.

use rustc_hash::FxHashMap;

use super::engine::{Outcome, Results};
use super::waiting::Waiting;
use super::{circular, data_table, rewrite};
use crate::formula::{Formula, Role};
use crate::model::{Cell, Origin, Place, Range, Value, Workbook};

const BATCH_FORMULAS: usize = 5_000;
/// What one workbook's formulas may cost together, in cells visited.
const MAX_WORK: u64 = 200_000_000;
/// What computing one formula costs besides its ranges, in the same unit.
pub(super) const FORMULA_WORK: u64 = 20;
/// Formulas wait for what-if tables and stored results, and those for formulas, this many times over.
const MAX_ROUNDS: usize = 8;

/// The work that is left. It counts cells and not seconds, so that every machine gives the same values.
pub(super) struct Budget(u64);

impl Budget {
    pub(super) fn spend(&mut self, work: u64) -> bool {
        self.0
            .checked_sub(work)
            .inspect(|left| self.0 = *left)
            .is_some()
    }
}

/// `fallbacks` are stored results to use where the engine declines.
pub(super) fn compute_unknown(workbook: &mut Workbook, fallbacks: &FxHashMap<Place, Value>) {
    let (mut tables, mut cells) = unknown_cells(workbook);
    let mut budget = Budget(MAX_WORK);
    for _ in 0..MAX_ROUNDS {
        let (declined, mut blocked) = compute(workbook, cells, &mut budget);
        let mut progress = false;
        for (place, value) in declined
            .iter()
            .filter_map(|place| fallbacks.get_key_value(place))
        {
            workbook.set_result(*place, value.clone(), Origin::Stored);
            progress = true;
        }
        tables.retain(|table| {
            let done = data_table::compute(workbook, *table, &mut budget);
            progress |= done;
            !done
        });
        if !progress {
            return;
        }
        blocked.sort_unstable();
        cells = blocked;
    }
}

/// The first cells of unknown what-if tables, and the other formula cells to compute.
fn unknown_cells(workbook: &Workbook) -> (Vec<Place>, Vec<Place>) {
    let is_unknown = |cell: &Cell| cell.origin == Origin::Unknown;
    // The engine can say how far a cell spills only if it computes that cell too.
    let needs_spills = workbook
        .formula_cells()
        .any(|(_, cell, formula)| is_unknown(cell) && formula.traits.reads_spill);
    let (mut tables, mut spilling, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for (place, cell, formula) in workbook.formula_cells() {
        let first_is_unknown = || {
            workbook.sheets[place.sheet]
                .cell(formula.origin(place.at))
                .is_some_and(is_unknown)
        };
        match formula.role {
            Role::Cell => others.extend(is_unknown(cell).then_some(place)),
            Role::DataTable { range, .. } => {
                tables.extend((range.start == place.at && is_unknown(cell)).then_some(place))
            }
            // These go first, since they may fill cells that are empty now.
            Role::Array { spills: true, .. } if needs_spills || first_is_unknown() => {
                spilling.push(place)
            }
            Role::Array { .. } => others.extend(first_is_unknown().then_some(place)),
        }
    }
    spilling.append(&mut others);
    (tables, spilling)
}

/// Returns the cells that the engine declined, and those that are unknown only because an input is.
fn compute(
    workbook: &mut Workbook,
    mut cells: Vec<Place>,
    budget: &mut Budget,
) -> (Vec<Place>, Vec<Place>) {
    let (mut declined, mut blocked) = (Vec::new(), Vec::new());
    if cells.is_empty() {
        return (declined, blocked);
    }
    let used: Vec<Option<Range>> = workbook
        .sheets
        .iter()
        .map(|sheet| sheet.used_range())
        .collect();
    cells.retain(|place| {
        let formula = workbook
            .cell(*place)
            .and_then(|cell| workbook.formula(cell));
        let affordable =
            formula.is_some_and(|formula| budget.spend(work(workbook, formula, *place, &used)));
        declined.extend((!affordable).then_some(*place));
        affordable
    });
    let mut waiting = Waiting::new(cells.iter().copied());
    let (mut batch, mut batch_size) = (Vec::new(), BATCH_FORMULAS);
    for (index, place) in cells.iter().enumerate() {
        waiting.take_with_precedents(workbook, (*place).into(), &mut batch);
        if batch.len() >= batch_size || (index + 1 == cells.len() && !batch.is_empty()) {
            let results = circular::solve(workbook, &batch, &FxHashMap::default(), budget);
            // A large lookup table would be handed over again for each batch, so it makes the batches larger.
            batch_size = BATCH_FORMULAS.max(results.shared_inputs / 2);
            apply(workbook, results, &mut declined, &mut blocked);
            batch.clear();
        }
    }
    (declined, blocked)
}

fn work(workbook: &Workbook, formula: &Formula, place: Place, used: &[Option<Range>]) -> u64 {
    if formula.origin(place.at) != place.at
        || rewrite::running_sum(workbook, formula, place).is_some()
    {
        return 1;
    }
    let mut visited = 0u64;
    let traits = workbook.for_each_read(formula, place, |area, reference| {
        let size = used[area.sheet]
            .and_then(|used| used.intersection(area.range))
            .map_or(0, Range::size);
        visited += if reference.roams {
            100
        } else {
            size.min(workbook.sheets[area.sheet].cells.len() as u64)
        };
    });
    FORMULA_WORK
        + if traits.looks_up {
            visited / 32
        } else {
            visited
        }
}

fn apply(
    workbook: &mut Workbook,
    results: Results,
    declined: &mut Vec<Place>,
    blocked: &mut Vec<Place>,
) {
    for (place, outcome) in results.cells {
        match outcome {
            Outcome::Value(value) => workbook.set_result(place, value, Origin::Computed),
            Outcome::Blocked => blocked.push(place),
            Outcome::Declined | Outcome::Circular => declined.push(place),
        }
    }
    let mut added = Vec::new();
    for (first, at, value) in results.spills {
        let sheet = &mut workbook.sheets[first.sheet];
        let cell = Cell {
            at,
            value,
            formula: sheet.cell(first.at).and_then(|cell| cell.formula),
            style: sheet.style_at(at),
            origin: Origin::Computed,
        };
        match sheet.index_of(at) {
            Some(index) => sheet.cells[index] = cell,
            None => added.push((first.sheet, cell)),
        }
    }
    if !added.is_empty() {
        added
            .into_iter()
            .for_each(|(sheet, cell)| workbook.sheets[sheet].cells.push(cell));
        workbook
            .sheets
            .iter_mut()
            .for_each(|sheet| sheet.sort_cells());
    }
}
