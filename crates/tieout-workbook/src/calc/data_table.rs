//! What-if data tables, which the engine lacks: each case is a run of the formulas between the inputs and the results.

use super::engine::{Outcome, Overlay};
use super::schedule::{Budget, FORMULA_WORK};
use super::waiting::Waiting;
use super::{Dependents, circular};
use crate::formula::Role;
use crate::model::{Address, Area, Origin, Place, Range, Value, Workbook};

/// Fills the table that starts in this cell. Returns whether it could.
pub(super) fn compute(workbook: &mut Workbook, first: Place, budget: &mut Budget) -> bool {
    let Some(values) = table_values(workbook, first, budget) else {
        return false;
    };
    for (at, value) in values {
        workbook.set_result(Place { at, ..first }, value, Origin::Computed);
    }
    true
}

fn table_values(
    workbook: &Workbook,
    first: Place,
    budget: &mut Budget,
) -> Option<Vec<(Address, Value)>> {
    let Role::DataTable {
        range,
        row_input,
        column_input,
    } = workbook.formula(workbook.cell(first)?)?.role
    else {
        return None;
    };
    let (top, left) = (
        range.start.row.checked_sub(1)?,
        range.start.col.checked_sub(1)?,
    );
    let place = |at| Place { at, ..first };
    // For a cell of the table: the cell whose result it shows, and the cells whose values go into the two inputs.
    let case = |at: Address| {
        let (above, beside) = (Address::new(top, at.col), Address::new(at.row, left));
        match (row_input, column_input) {
            (Some(_), Some(_)) => Some((Address::new(top, left), [Some(above), Some(beside)])),
            (Some(_), None) => Some((beside, [Some(above), None])),
            (None, Some(_)) => Some((above, [None, Some(beside)])),
            (None, None) => None,
        }
    };
    let inputs = [row_input, column_input];
    let is_plain_formula = |cell: &Place| {
        let role = workbook
            .cell(*cell)
            .and_then(|cell| workbook.formula(cell))
            .map(|formula| formula.role);
        !matches!(role, Some(Role::DataTable { .. }))
            && !inputs.iter().flatten().any(|input| place(*input) == *cell)
    };
    budget
        .spend(workbook.formula_cells().count() as u64)
        .then_some(())?;
    let mut affected = Waiting::new(
        Dependents::new(workbook)
            .of(inputs.into_iter().flatten().map(place))
            .into_iter()
            .filter(is_plain_formula),
    );
    let mut between = Vec::new();
    let shown = Range::new(case(range.start)?.0, case(range.end)?.0);
    affected.take_with_precedents(
        workbook,
        Area {
            sheet: first.sheet,
            range: shown,
        },
        &mut between,
    );

    let mut cells: Vec<_> = range
        .addresses()
        .map(|at| Some((case(at)?, at)))
        .collect::<Option<_>>()?;
    cells.sort_by_key(|((_, sources), _)| *sources);
    let mut values = Vec::new();
    for alike in cells.chunk_by(|a, b| a.0.1 == b.0.1) {
        budget
            .spend((between.len() as u64 + 10) * FORMULA_WORK)
            .then_some(())?;
        let settings = inputs
            .into_iter()
            .zip(alike[0].0.1)
            .filter_map(|(input, source)| input.zip(source));
        let mut overlay: Overlay = settings
            .map(|(input, source)| (place(input), workbook.value(place(source)).clone()))
            .collect();
        let results = circular::solve(workbook, &between, &overlay, budget);
        overlay.extend(
            results
                .cells
                .into_iter()
                .map(|(place, outcome)| (place, Outcome::into_value(outcome))),
        );
        for ((result, _), at) in alike {
            values.push(
                match overlay
                    .get(&place(*result))
                    .unwrap_or(workbook.value(place(*result)))
                {
                    Value::Unknown => return None,
                    Value::Empty => (*at, Value::Number(0.0)),
                    value => (*at, value.clone()),
                },
            );
        }
    }
    Some(values)
}
