//! Finding a value in one row or column.

use std::cmp::Ordering;

use crate::engine::Engine;
use crate::engine::array::Array;
use crate::engine::halt::{Eval, NA, uncertain};
use crate::engine::operand::Operand;
use crate::engine::order::{self, Pattern};
use crate::model::{Address, Area, Place, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Forward,
    Backward,
}

/// The position of a value of the same type, in any letter case.
pub(super) fn exact(
    engine: &mut Engine,
    line: &Operand,
    key: &Value,
    direction: Direction,
) -> Eval<usize> {
    if let (Operand::Area(area), false) = (line, *key == Value::Empty)
        && let Some(rows) = engine.rows_like(*area, key)?
    {
        // The first candidate is nearly always the one. If it is not, the whole line is searched.
        let row = *if direction == Direction::Forward {
            rows.first()
        } else {
            rows.last()
        }
        .ok_or(NA)?;
        let Area { sheet, range } = *area;
        let at = Address::new(row, range.start.col);
        if order::is_same(engine.grid.value(Place { sheet, at }), key) {
            return Ok((row - range.start.row) as usize);
        }
    }
    scan(engine, line, direction, |value| order::is_same(value, key))
}

/// The same, but a text may have wildcards, and a blank finds no blank.
pub(super) fn with_wildcards(
    engine: &mut Engine,
    line: &Operand,
    key: &Value,
    direction: Direction,
) -> Eval<usize> {
    match key {
        // Accounts differ on whether it finds a 0.
        Value::Empty => {
            exact(engine, line, &Value::Number(0.0), direction)?;
            Err(uncertain())
        }
        Value::Text(text) if Pattern::is_in(text) => {
            let pattern = Pattern::new(text);
            scan(engine, line, direction, |value| {
                value.as_text().is_some_and(|it| pattern.matches(it))
            })
        }
        _ => exact(engine, line, key, direction),
    }
}

fn scan(
    engine: &mut Engine,
    line: &Operand,
    direction: Direction,
    is_it: impl Fn(&Value) -> bool,
) -> Eval<usize> {
    let array = engine.array_of(line)?;
    let stored = array.stored();
    engine.spend(stored.len())?;
    let found = match direction {
        Direction::Forward => stored.iter().position(is_it),
        Direction::Backward => stored
            .iter()
            .rposition(is_it)
            .map(|index| last_of_run(&array, index)),
    };
    found.ok_or(NA)
}

/// The last stored value of a line repeats to its end.
fn last_of_run(array: &Array, index: usize) -> usize {
    if index + 1 == array.stored().len() {
        array.len() - 1
    } else {
        index
    }
}

/// Excel's binary search, for the last value that is not `beyond` the key. It passes over values of other types.
pub(super) fn sorted(
    engine: &mut Engine,
    line: &Operand,
    key: &Value,
    beyond: Ordering,
) -> Eval<usize> {
    let key = if *key == Value::Empty {
        &Value::Number(0.0)
    } else {
        key
    };
    let array = engine.array_of(line)?;
    let is_comparable = |index: &usize| order::rank(array.at(*index)) == order::rank(key);
    let end = if is_comparable(&(array.len() - 1)) {
        array.len()
    } else {
        array.stored().len()
    };
    let (mut low, mut high, mut found) = (0, array.len(), Err(NA));
    while low < high {
        let middle = low + (high - low - 1) / 2;
        let next = (middle..high.min(end)).find(is_comparable);
        engine.spend(next.unwrap_or(high.min(end)).saturating_sub(middle) + 1)?;
        let Some(next) = next else {
            high = middle;
            continue;
        };
        match order::of_values(array.at(next), key)? {
            Ordering::Equal => return last_equal(engine, &array, next, key),
            order if order == beyond => high = middle,
            _ => (low, found) = (next + 1, Ok(next)),
        }
    }
    found
}

fn last_equal(engine: &mut Engine, array: &Array, first: usize, key: &Value) -> Eval<usize> {
    let mut last = first;
    for index in first + 1..array.stored().len() {
        engine.spend(1)?;
        match array.at(index) {
            value if order::is_same(value, key) => last = index,
            value if order::rank(value) == order::rank(key) => break,
            _ => {}
        }
    }
    Ok(last_of_run(array, last))
}

/// The key itself, or else the closest value on one `side` of it, in a line of any order.
pub(super) fn nearest(
    engine: &mut Engine,
    line: &Operand,
    key: &Value,
    side: Ordering,
    direction: Direction,
) -> Eval<usize> {
    let array = engine.array_of(line)?;
    let stored = array.stored();
    engine.spend(stored.len() * 2)?;
    let mut best: Option<usize> = None;
    for step in 0..stored.len() {
        let index = if direction == Direction::Forward {
            step
        } else {
            stored.len() - 1 - step
        };
        let value = &stored[index];
        if matches!(value, Value::Empty | Value::Error(_)) {
            continue;
        }
        let order = order::of_values(value, key)?;
        if order == Ordering::Equal {
            return Ok(index);
        }
        let is_closer = match best {
            Some(best) => order::of_values(&stored[best], value)? == side,
            None => true,
        };
        if order == side && is_closer {
            best = Some(index);
        }
    }
    // Whether another type, or a blank, can be the next larger or smaller is not documented.
    let has_blank_beyond = side == Ordering::Greater && stored.contains(&Value::Empty);
    match best {
        Some(best) if order::rank(&stored[best]) == order::rank(key) => Ok(best),
        None if !has_blank_beyond && *key != Value::Empty => Err(NA),
        _ => Err(uncertain()),
    }
}
