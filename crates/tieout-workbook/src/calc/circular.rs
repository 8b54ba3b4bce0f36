//! Circular models, such as interest on an average balance, when the workbook has iteration switched on.
//!
//! The engine declines a circle. So each circle is cut at a cell, which holds its last value while its formula is
//! computed aside, until nothing moves.

use rustc_hash::FxHashMap;

use super::engine::{self, Job, Outcome, Overlay, Results};
use super::schedule::{Budget, FORMULA_WORK};
use super::waiting::Waiting;
use crate::formula::Role;
use crate::model::{Place, Value, Workbook};

const MAX_ITERATIONS: usize = 500;
/// A first guess can divide by zero, and an error would go round for ever. So a cut cell passes on no error, and
/// one that still gives an error after this many iterations leaves its circle unknown.
const FORGIVING_ITERATIONS: usize = 50;
const MAX_EDGES: usize = 5_000_000;

/// Computes cells, which must include every unknown cell that they depend on.
pub(super) fn solve(
    workbook: &Workbook,
    cells: &[Place],
    overlay: &Overlay,
    budget: &mut Budget,
) -> Results {
    let results = engine::run(
        workbook,
        &Job {
            cells,
            probes: &[],
            overlay,
        },
    );
    if !workbook.iterates
        || !results
            .cells
            .iter()
            .any(|(_, outcome)| *outcome == Outcome::Circular)
    {
        return results;
    }
    let mut overlay = overlay.clone();
    overlay.extend(
        results
            .cells
            .iter()
            .filter_map(|(place, outcome)| Some((*place, outcome.value()?.clone()))),
    );
    let Some((looping, cuts)) = cut_circles(workbook, &results) else {
        return results;
    };
    let mut second = overlay.clone();
    if !iterate(workbook, &looping, &cuts, 0.0, &mut overlay, budget)
        || !iterate(workbook, &looping, &cuts, 1.0, &mut second, budget)
    {
        return results;
    }
    // A circle that merely holds on to an earlier value has no result of its own.
    for (cut, value) in overlay.iter_mut() {
        if second
            .get(cut)
            .is_some_and(|other| !other.agrees_with(value))
        {
            *value = Value::Unknown;
        }
    }
    let rest: Vec<Place> = cells
        .iter()
        .filter(|place| !overlay.contains_key(place))
        .copied()
        .collect();
    let mut settled = engine::run(
        workbook,
        &Job {
            cells: &rest,
            probes: &[],
            overlay: &overlay,
        },
    );
    settled.cells.extend(
        cells
            .iter()
            .filter_map(|place| Some((*place, Outcome::from(overlay.get(place)?.clone())))),
    );
    settled.spills.extend(results.spills);
    settled
}

/// Whether the cut cells came to rest. Their values are left in the overlay.
fn iterate(
    workbook: &Workbook,
    looping: &[Place],
    cuts: &[Place],
    start: f64,
    overlay: &mut Overlay,
    budget: &mut Budget,
) -> bool {
    let formula = |place: &Place| {
        Some((
            *place,
            workbook
                .formula(workbook.cell(*place)?)
                .filter(|formula| formula.role == Role::Cell)?,
        ))
    };
    let Some(probes) = cuts.iter().map(formula).collect::<Option<Vec<_>>>() else {
        return false;
    };
    overlay.extend(cuts.iter().map(|cut| (*cut, Value::Number(start))));
    let mut movement = f64::INFINITY;
    for iteration in 0..MAX_ITERATIONS {
        if movement < 1e-13 || !budget.spend((looping.len() + cuts.len()) as u64 * FORMULA_WORK) {
            break;
        }
        let results = engine::run(
            workbook,
            &Job {
                cells: looping,
                probes: &probes,
                overlay,
            },
        );
        movement = 0.0;
        for (cut, outcome) in cuts.iter().zip(results.probes) {
            let (value, forgiven) = match outcome {
                Outcome::Value(Value::Error(_)) if iteration < FORGIVING_ITERATIONS => {
                    (Value::Number(1.0 + iteration as f64), true)
                }
                Outcome::Value(value) if !matches!(value, Value::Error(_)) => (value, false),
                _ => return false,
            };
            movement = movement.max(match (overlay.insert(*cut, value.clone()), value) {
                (Some(Value::Number(old)), Value::Number(new)) if !forgiven => {
                    (new - old).abs() / new.abs().max(1.0)
                }
                (Some(old), new) if old == new && !forgiven => 0.0,
                _ => f64::INFINITY,
            });
        }
    }
    movement < 1e-9
}

/// The unsolved cells that the circles need, and apart from those, cells at which cutting leaves no circle.
fn cut_circles(workbook: &Workbook, results: &Results) -> Option<(Vec<Place>, Vec<Place>)> {
    #[derive(PartialEq)]
    enum Visit {
        OnPath,
        Done,
        Cut,
    }
    let unsolved = Waiting::new(
        results
            .cells
            .iter()
            .filter(|(_, outcome)| outcome.value().is_none())
            .map(|(place, _)| *place),
    );
    let (mut visits, mut edges) = (FxHashMap::default(), 0);
    // Each entry is a cell to enter, or with `true`, one to leave.
    let mut stack: Vec<(Place, bool)> = results
        .cells
        .iter()
        .filter(|(_, outcome)| *outcome == Outcome::Circular)
        .map(|(place, _)| (*place, false))
        .collect();
    while let Some((place, leaving)) = stack.pop() {
        match visits.get_mut(&place) {
            Some(visit @ Visit::OnPath) => *visit = if leaving { Visit::Done } else { Visit::Cut },
            Some(_) => {}
            None => {
                visits.insert(place, Visit::OnPath);
                stack.push((place, true));
                let before = stack.len();
                let formula = workbook.formula(workbook.cell(place)?)?;
                workbook.for_each_read(formula, place, |area, _| {
                    unsolved.within(area, |read| stack.push((read, false)))
                });
                edges += stack.len() - before;
                if edges > MAX_EDGES {
                    return None;
                }
            }
        }
    }
    let of_kind = |kind: Visit| {
        let mut places: Vec<Place> = visits
            .iter()
            .filter(|(_, visit)| **visit == kind)
            .map(|(place, _)| *place)
            .collect();
        places.sort_unstable();
        places
    };
    Some((of_kind(Visit::Done), of_kind(Visit::Cut)))
}
