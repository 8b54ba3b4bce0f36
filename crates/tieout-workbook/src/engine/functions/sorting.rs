//! FILTER, SORT, SORTBY and UNIQUE.

use rustc_hash::FxHashMap;

use super::Param::{Array as Arr, Value as One};
use super::shaping::Lines;
use super::{Call, Function, MANY, Outcome, mixed};
use crate::engine::array::Array;
use crate::engine::halt::{CALC, Eval, VALUE, require};
use crate::engine::memo::loose_hash;
use crate::engine::operand::Operand;
use crate::engine::{convert, order};
use crate::model::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    mixed("FILTER", 2..=3, &[Arr], filter),
    mixed("SORT", 1..=4, &[Arr, Arr, Arr, One], sort),
    mixed("SORTBY", 2..=MANY, &[Arr, Arr, One], sort_by).in_pairs(),
    mixed("UNIQUE", 1..=3, &[Arr, One], unique),
];

/// The lines of an array for which another has one value each.
fn lines_of(array: &Array, each: &Array) -> Eval<Lines> {
    if (each.rows, each.columns) == (array.rows, 1) {
        return Ok(Lines::Rows);
    }
    require((each.rows, each.columns) == (1, array.columns), VALUE)?;
    Ok(Lines::Columns)
}

fn filter(call: &mut Call) -> Outcome {
    call.size(0)?;
    let (array, tests) = (call.array_to_search(0)?, call.array_to_search(1)?);
    let (mut kept, mut next) = (Vec::new(), 0);
    for (test, count) in tests.runs() {
        if convert::flag(test)? {
            kept.extend(next..next + count);
        }
        next += count;
    }
    call.engine.spend(tests.stored().len() + kept.len())?;
    match kept.len() {
        0 if tests.len() > 1 && lines_of(&array, &tests).is_err() => Err(VALUE),
        0 if call.has(2) => Ok(call.operand(2).clone()),
        0 => Err(CALC),
        _ if tests.len() == 1 => Ok(Operand::Array(array)),
        _ => lines_of(&array, &tests)?.pick(call.engine, &array, &kept),
    }
}

/// One value for each line, and whether to sort by it from the largest down.
struct SortKey {
    values: Vec<Value>,
    is_falling: bool,
}

fn is_falling(order: &Value, call: &Call) -> Eval<bool> {
    let order = convert::number(order, call.calendar())?;
    require(order.abs() == 1.0, VALUE)?;
    Ok(order < 0.0)
}

fn sort(call: &mut Call) -> Outcome {
    let array = call.array(0)?;
    let lines = if call.flag(3)? {
        Lines::Columns
    } else {
        Lines::Rows
    };
    let (count, length) = lines.size(&array);
    let mut settings = [vec![Value::Number(1.0)], vec![Value::Number(1.0)]];
    for (index, setting) in settings.iter_mut().enumerate() {
        if call.has(index + 1) {
            *setting = call.array(index + 1)?.stored().to_vec();
        }
    }
    let [positions, orders] = settings;
    require(orders.len() == 1 || orders.len() == positions.len(), VALUE)?;
    let mut keys = Vec::new();
    for (position, order) in positions.iter().zip(orders.iter().cycle()) {
        let position = convert::number(position, call.calendar())? as usize;
        require((1..=length).contains(&position), VALUE)?;
        call.engine.reserve(count)?;
        keys.push(SortKey {
            values: (0..count)
                .map(|line| lines.get(&array, line, position - 1).clone())
                .collect(),
            is_falling: is_falling(order, call)?,
        });
    }
    in_order(call, &array, lines, &keys)
}

fn sort_by(call: &mut Call) -> Outcome {
    let (array, first) = (call.array(0)?, call.array(1)?);
    let (lines, mut keys) = (lines_of(&array, &first)?, Vec::new());
    for index in (1..call.len()).step_by(2) {
        let key = call.array(index)?;
        require(lines_of(&array, &key)? == lines, VALUE)?;
        call.engine.reserve(key.len())?;
        keys.push(SortKey {
            values: (0..key.len()).map(|line| key.at(line).clone()).collect(),
            is_falling: call.has(index + 1) && is_falling(call.value(index + 1), call)?,
        });
    }
    in_order(call, &array, lines, &keys)
}

/// Equal lines keep their order, and blanks come last either way.
fn in_order(call: &mut Call, array: &Array, lines: Lines, keys: &[SortKey]) -> Outcome {
    let mut sorted: Vec<usize> = (0..lines.size(array).0).collect();
    call.engine.spend(sorted.len() * keys.len() * 30)?;
    for SortKey { values, is_falling } in keys.iter().rev() {
        sorted.sort_by(|a, b| match (&values[*a], &values[*b]) {
            (a, b) if *is_falling && *a != Value::Empty && *b != Value::Empty => {
                order::presumed(b, a)
            }
            (a, b) => order::presumed(a, b),
        });
        // This fails if the order of two neighbours was only presumed.
        for pair in sorted.windows(2) {
            order::of_values(&values[pair[0]], &values[pair[1]])?;
        }
    }
    lines.pick(call.engine, array, &sorted)
}

fn unique(call: &mut Call) -> Outcome {
    let (array, only_once, calendar) = (call.array(0)?, call.flag(2)?, call.calendar());
    let lines = if call.flag(1)? {
        Lines::Columns
    } else {
        Lines::Rows
    };
    let (mut count, length) = lines.size(&array);
    if lines == Lines::Rows {
        count = count.min(array.distinct_rows() + 1);
    }
    call.engine.reserve(count * length)?;
    let values = |line| {
        (0..length).map({
            let array = &array;
            move |position| lines.get(array, line, position)
        })
    };
    // The first line of each kind, and how often it occurs.
    let mut kinds: Vec<(usize, usize)> = Vec::new();
    let mut by_hash: FxHashMap<Vec<u64>, Vec<usize>> = FxHashMap::default();
    for line in 0..count {
        let alike = by_hash
            .entry(values(line).map(|it| loose_hash(it, calendar)).collect())
            .or_default();
        let is_same = |kind: &&usize| {
            values(kinds[**kind].0)
                .zip(values(line))
                .all(|(a, b)| order::is_same(a, b))
        };
        match alike.iter().find(is_same) {
            Some(kind) => kinds[*kind].1 += 1,
            None => {
                alike.push(kinds.len());
                kinds.push((line, 1));
            }
        }
    }
    let kept = kinds.iter().filter(|(_, times)| !only_once || *times == 1);
    lines.pick(
        call.engine,
        &array,
        &kept.map(|(line, _)| *line).collect::<Vec<_>>(),
    )
}
