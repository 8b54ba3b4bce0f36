//! The lookup functions. Each reads the line that it searches, and then only the cell that it finds.

use std::cmp::Ordering;

use super::Param::{Array as Arr, Key, Range as Ref, Value as One};
use super::reference::part_of;
use super::search::{self, Direction};
use super::{Call, Function, Outcome, mixed, whole};
use crate::engine::halt::{Eval, NA, REF, VALUE, require, uncertain};
use crate::engine::operand::Operand;
use crate::engine::order;
use crate::model::{Address, Place, Range, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    mixed("VLOOKUP", 3..=4, &[Key, Ref, One], |call| {
        in_table(call, Axis::Down)
    }),
    mixed("HLOOKUP", 3..=4, &[Key, Ref, One], |call| {
        in_table(call, Axis::Across)
    }),
    mixed("MATCH", 2..=3, &[One, Ref, One], position),
    mixed("LOOKUP", 2..=3, &[One, Arr], lookup),
    mixed("XMATCH", 2..=4, &[One, Arr, One], |call| {
        whole(by_modes(call, 2)? as i64 + 1)
    }),
    mixed("XLOOKUP", 3..=6, &[One, Arr, Arr, Ref, One], x_lookup),
];

/// The way in which a search runs.
#[derive(Clone, Copy, PartialEq)]
enum Axis {
    Down,
    Across,
}

/// A part of an argument: `along` counts in the direction of the search, and `line` across it.
fn part(
    call: &mut Call,
    index: usize,
    axis: Axis,
    along: Option<usize>,
    line: Option<usize>,
) -> Outcome {
    let whole = &call.arguments[index];
    match axis {
        Axis::Down => part_of(call.engine, whole, along, line),
        Axis::Across => part_of(call.engine, whole, line, along),
    }
}

fn in_table(call: &mut Call, axis: Axis) -> Outcome {
    let key = call.checked(0)?.clone();
    let (rows, columns) = call.size(1)?;
    let (line, is_sorted) = (call.count(2, 1)? - 1, call.flag_or(3, true)?);
    let keys = part(call, 1, axis, None, Some(0))?;
    let found = if is_sorted {
        search::sorted(call.engine, &keys, &key, Ordering::Greater)?
    } else {
        search::with_wildcards(call.engine, &keys, &key, Direction::Forward)?
    };
    require(line < if axis == Axis::Down { columns } else { rows }, REF)?;
    let cell = part(call, 1, axis, Some(found), Some(line))?;
    Ok(call.engine.first_value(&cell)?.into())
}

fn position(call: &mut Call) -> Outcome {
    let key = call.checked(0)?.clone();
    let (rows, columns) = call.size(1)?;
    require(rows == 1 || columns == 1, NA)?;
    let line = &call.arguments[1];
    let kind = if call.len() == 3 {
        call.number(2)?
    } else {
        1.0
    };
    let found = if kind == 0.0 {
        search::with_wildcards(call.engine, line, &key, Direction::Forward)?
    } else if kind > 0.0 {
        search::sorted(call.engine, line, &key, Ordering::Greater)?
    } else {
        descending(call)?
    };
    whole(found as i64 + 1)
}

/// MATCH in a falling list goes from the start, to the first equal value or the last larger one.
fn descending(call: &mut Call) -> Eval<usize> {
    let (key, line, mut found) = (call.value(0).clone(), call.array(1)?, Err(NA));
    for (index, value) in line.filled().enumerate() {
        if order::rank(value) == order::rank(&key) {
            match order::of_values(value, &key)? {
                Ordering::Greater => found = Ok(index),
                Ordering::Equal => return Ok(index),
                Ordering::Less => break,
            }
        }
    }
    found
}

fn lookup(call: &mut Call) -> Outcome {
    let key = call.checked(0)?.clone();
    let (rows, columns) = call.size(1)?;
    let axis = if columns > rows {
        Axis::Across
    } else {
        Axis::Down
    };
    let keys = match rows.min(columns) {
        1 => call.arguments[1].clone(),
        _ => part(call, 1, axis, None, Some(0))?,
    };
    let found = search::sorted(call.engine, &keys, &key, Ordering::Greater)?;
    if call.len() == 2 {
        let cell = part(call, 1, axis, Some(found), Some(rows.min(columns) - 1))?;
        return Ok(call.engine.first_value(&cell)?.into());
    }
    let (rows, columns) = call.size(2)?;
    require(rows == 1 || columns == 1, NA)?;
    let Operand::Area(results) = *call.operand(2) else {
        require(found < rows * columns, NA)?;
        return Ok(call.array_to_search(2)?.at(found).clone().into());
    };
    // A range of results that is too short is stretched.
    let (Address { row, col }, found) = (results.range.start, found as u32);
    require(rows * columns > 1 || found == 0, uncertain())?;
    let at = if rows > 1 {
        Address::new(row + found, col)
    } else {
        Address::new(row, col + found)
    };
    require(Range::ALL.contains(at), REF)?;
    let sheet = results.sheet;
    Ok(call.engine.read(Place { sheet, at })?.into())
}

/// Searches by the match mode and search mode from an argument on. On sorted data a binary search finds the same.
fn by_modes(call: &mut Call, modes: usize) -> Eval<usize> {
    let key = call.checked(0)?.clone();
    let (rows, columns) = call.size(1)?;
    require(rows == 1 || columns == 1, VALUE)?;
    let (matching, searching) = (call.whole(modes)?, call.whole_or(modes + 1, 1)?);
    let direction = match searching {
        1 => Direction::Forward,
        -1 => Direction::Backward,
        2 | -2 if matching != 2 => {
            require_strict_order(
                call,
                if searching == 2 {
                    Ordering::Less
                } else {
                    Ordering::Greater
                },
            )?;
            Direction::Forward
        }
        _ => return Err(VALUE),
    };
    let line = &call.arguments[1];
    match matching {
        0 => search::exact(call.engine, line, &key, direction),
        -1 => search::nearest(call.engine, line, &key, Ordering::Less, direction),
        1 => search::nearest(call.engine, line, &key, Ordering::Greater, direction),
        2 => search::with_wildcards(call.engine, line, &key, direction),
        3 => Err(uncertain()),
        _ => Err(VALUE),
    }
}

fn require_strict_order(call: &mut Call, expected: Ordering) -> Eval<()> {
    for pair in call.array(1)?.stored().windows(2) {
        let is_end = pair[1] == Value::Empty;
        require(
            is_end || order::of_values(&pair[0], &pair[1])? == expected,
            uncertain(),
        )?;
    }
    Ok(())
}

fn x_lookup(call: &mut Call) -> Outcome {
    call.checked(0)?;
    let (keys, results) = (call.size(1)?, call.size(2)?);
    let axis = if keys.1 == 1 && keys.0 == results.0 {
        Axis::Down
    } else {
        Axis::Across
    };
    require(axis == Axis::Down || keys == (1, results.1), VALUE)?;
    match by_modes(call, 4) {
        Err(halt) if halt == NA && call.has(3) => Ok(call.operand(3).clone()),
        found => part(call, 2, axis, Some(found?), None),
    }
}
