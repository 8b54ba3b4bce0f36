//! SUMIF, COUNTIFS and their kin. Of the range that is summed, only the matching cells are read.

use super::Param::{Range as Ref, Value as One};
use super::aggregate::average;
use super::criterion::Criterion;
use super::{Call, Function, MANY, Outcome, mixed, number};
use crate::engine::Engine;
use crate::engine::halt::{Eval, VALUE, require};
use crate::engine::memo::Totals;
use crate::model::{Address, Area, Range, Reason, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    mixed("COUNTIF", 2..=2, &[Ref, One], count).remembered(),
    mixed("COUNTIFS", 2..=MANY, &[Ref, One], count)
        .in_pairs()
        .remembered(),
    mixed("SUMIF", 2..=3, &[Ref, One, Ref], |call| {
        number(of_one(call)?.checked()?.sum())
    })
    .remembered(),
    mixed("AVERAGEIF", 2..=3, &[Ref, One, Ref], |call| {
        average(&of_one(call)?)
    })
    .remembered(),
    with_criteria("SUMIFS", |call| number(of_many(call)?.checked()?.sum())),
    with_criteria("AVERAGEIFS", |call| average(&of_many(call)?)),
    with_criteria("MAXIFS", |call| number(of_many(call)?.checked()?.max)),
    with_criteria("MINIFS", |call| number(of_many(call)?.checked()?.min)),
];

const fn with_criteria(name: &'static str, body: super::Eager) -> Function {
    mixed(name, 3..=MANY, &[Ref, Ref, One], body)
        .in_pairs()
        .remembered()
}

struct Condition {
    area: Area,
    criterion: Criterion,
}

fn condition(call: &Call, index: usize) -> Eval<Condition> {
    // Excel gives #VALUE! unless the other file is open.
    if call.engine.is_linked(call.area(index)?) {
        return Err(Reason::OtherFile.into());
    }
    Ok(Condition {
        area: call.area(index)?,
        criterion: Criterion::new(call.value(index + 1), call.calendar())?,
    })
}

/// The pairs of a range and a criterion from an argument on. All ranges must have the size of the first argument.
fn conditions(call: &Call, first: usize) -> Eval<Vec<Condition>> {
    if (call.len() - first) % 2 == 1 {
        return Err(Reason::Arguments("a function of criteria".into()).into());
    }
    let pairs = (first..call.len()).step_by(2).map(|index| {
        require(call.size(index)? == call.size(0)?, VALUE)?;
        condition(call, index)
    });
    pairs.collect()
}

fn count(call: &mut Call) -> Outcome {
    let conditions = conditions(call, 0)?;
    let (height, width) = filled_size(call.engine, &conditions, None)?;
    let mut count = 0;
    for across in 0..width {
        count += matching_rows(call.engine, &conditions, across, height)?.len() as u64;
    }
    let mut blanks = conditions
        .iter()
        .map(|it| it.criterion.matches(&Value::Empty));
    if blanks.all(|matches| matches == Ok(true)) {
        count += conditions[0].area.range.size() - u64::from(height) * u64::from(width);
    }
    number(count as f64)
}

/// The range to sum takes the size of the range that is tested.
fn of_one(call: &mut Call) -> Eval<Totals> {
    let condition = condition(call, 0)?;
    let (Area { sheet, range }, tested) = (
        call.area(if call.has(2) { 2 } else { 0 })?,
        condition.area.range,
    );
    let end = Address::new(
        (range.start.row + tested.height() - 1).min(Range::ALL.end.row),
        (range.start.col + tested.width() - 1).min(Range::ALL.end.col),
    );
    let range = Range::new(range.start, end);
    totals(call.engine, &[condition], Area { sheet, range })
}

fn of_many(call: &mut Call) -> Eval<Totals> {
    let (summed, conditions) = (call.area(0)?, conditions(call, 1)?);
    totals(call.engine, &conditions, summed)
}

fn totals(engine: &mut Engine, conditions: &[Condition], summed: Area) -> Eval<Totals> {
    let (height, width) = filled_size(engine, conditions, Some(summed))?;
    let (Area { sheet, range }, mut totals) = (summed, Totals::default());
    for across in 0..width.min(range.width()) {
        let (rows, col) = (
            matching_rows(engine, conditions, across, height)?,
            range.start.col + across,
        );
        let rows = rows.iter().map(|row| range.start.row + row);
        if !engine.grid.column(sheet, col).is_ready() || engine.reads.is_some() {
            let cells = rows.clone().rev().map(|row| Address::new(row, col).into());
            engine.settle_all(cells.map(|range| Area { sheet, range }))?;
        }
        let column = engine.grid.column(sheet, col);
        rows.for_each(|row| totals.add(column.value(row), row));
    }
    Ok(totals)
}

/// Reads the tested ranges, and gives the height and width beyond which every range is empty.
fn filled_size(
    engine: &mut Engine,
    conditions: &[Condition],
    summed: Option<Area>,
) -> Eval<(u32, u32)> {
    let tested = conditions.iter().map(|condition| condition.area);
    engine.settle_all(tested.clone())?;
    let (mut height, mut width) = (0, 0);
    for area in tested.chain(summed) {
        height = height.max(engine.grid.filled_height(area));
        width = width.max(engine.grid.columns_of(area).len() as u32);
    }
    Ok((height, width))
}

/// The rows, counted from the top of the ranges, that meet all conditions in one of their columns.
fn matching_rows(
    engine: &mut Engine,
    conditions: &[Condition],
    across: u32,
    height: u32,
) -> Eval<Vec<u32>> {
    let mut rows = match candidates(engine, conditions)? {
        Some(rows) => rows,
        None => (0..height).collect(),
    };
    for Condition { area, criterion } in conditions {
        engine.spend(2 * rows.len())?;
        let column = engine
            .grid
            .column(area.sheet, area.range.start.col + across);
        let mut kept = 0;
        for index in 0..rows.len() {
            rows[kept] = rows[index];
            kept +=
                usize::from(criterion.matches(column.value(area.range.start.row + rows[index]))?);
        }
        rows.truncate(kept);
    }
    Ok(rows)
}

/// The fewest rows that an index leaves to be tested.
fn candidates(engine: &mut Engine, conditions: &[Condition]) -> Eval<Option<Vec<u32>>> {
    let mut best: Option<(usize, Area, &Value)> = None;
    for Condition { area, criterion } in conditions {
        if let Some(key) = criterion.key()
            && let Some(rows) = engine.rows_like(*area, key)?
            && best.is_none_or(|(fewest, ..)| rows.len() < fewest)
        {
            best = Some((rows.len(), *area, key));
        }
    }
    let Some((_, area, key)) = best else {
        return Ok(None);
    };
    let rows = engine.rows_like(area, key)?;
    Ok(rows.map(|rows| rows.iter().map(|row| row - area.range.start.row).collect()))
}
