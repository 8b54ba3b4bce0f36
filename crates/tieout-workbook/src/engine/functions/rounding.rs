//! Rounding. Excel rounds the 15 digits that a number shows, and not its binary value.

use super::{Call, Function, Outcome, flag, number, plain, toolpak};
use crate::engine::convert::snap_to_whole;
use crate::engine::halt::{DIV0, Eval, NUM, VALUE, require};
use crate::model::{Value, significant};
use crate::number_format::round_half_up;

pub(super) const FUNCTIONS: &[Function] = &[
    plain("ROUND", 2..=2, |call| {
        number(round_half_up(call.number(0)?, digits(call)?))
    }),
    plain("ROUNDUP", 2..=2, |call| to_digits(call, away_from_zero)),
    plain("ROUNDDOWN TRUNC", 1..=2, |call| to_digits(call, f64::trunc)),
    plain("INT", 1..=1, |call| {
        number(snap_to_whole(call.number(0)?).floor())
    }),
    plain("EVEN", 1..=1, |call| {
        to_multiple(call.number(0)?, 2.0, away_from_zero)
    }),
    plain("ODD", 1..=1, |call| {
        let x = call.number(0)? + 0.0;
        number((((snap_to_whole(x.abs()) + 1.0) / 2.0).ceil() * 2.0 - 1.0).copysign(x))
    }),
    toolpak("MROUND", 2..=2, |call| {
        let [x, step] = call.first()?;
        require(x * step >= 0.0, NUM)?;
        to_multiple(x, step, |steps| round_half_up(steps, 0))
    }),
    plain("CEILING", 2..=2, |call| {
        let [x, step] = call.first()?;
        require(x <= 0.0 || step >= 0.0, NUM)?;
        to_multiple(x, step, f64::ceil)
    }),
    plain("FLOOR", 2..=2, |call| {
        let [x, step] = call.first()?;
        require(x <= 0.0 || step >= 0.0, NUM)?;
        require(x == 0.0 || step != 0.0, DIV0)?;
        to_multiple(x, step, f64::floor)
    }),
    plain("CEILING.MATH CEILING.PRECISE ISO.CEILING", 1..=3, |call| {
        by_mode(call, f64::ceil, away_from_zero)
    }),
    plain("FLOOR.MATH FLOOR.PRECISE", 1..=3, |call| {
        by_mode(call, f64::floor, f64::trunc)
    }),
    toolpak("ISEVEN", 1..=1, |call| flag(is_even(call)?)),
    toolpak("ISODD", 1..=1, |call| flag(!is_even(call)?)),
];

fn digits(call: &Call) -> Eval<i32> {
    Ok(call.whole(1)?.clamp(-308, 308) as i32)
}

fn away_from_zero(number: f64) -> f64 {
    number.abs().ceil().copysign(number)
}

fn to_digits(call: &Call, round: fn(f64) -> f64) -> Outcome {
    let (x, digits) = (call.number(0)?, digits(call)?);
    let scale = 10f64.powi(digits.abs());
    number(if digits < 0 {
        round(snap_to_whole(x / scale)) * scale
    } else if (x * scale).abs() < 1e15 {
        round(snap_to_whole(x * scale)) / scale
    } else {
        x
    })
}

fn to_multiple(x: f64, step: f64, round: fn(f64) -> f64) -> Outcome {
    if step == 0.0 {
        return number(0.0);
    }
    number(significant(round(snap_to_whole(x / step)) * step, 15))
}

/// The third argument chooses the second way of rounding.
fn by_mode(call: &Call, usual: fn(f64) -> f64, by_size: fn(f64) -> f64) -> Outcome {
    let round = if call.number(2)? == 0.0 {
        usual
    } else {
        by_size
    };
    to_multiple(call.number(0)?, call.number_or(1, 1.0)?.abs(), round)
}

fn is_even(call: &Call) -> Eval<bool> {
    require(!matches!(call.value(0), Value::Bool(_)), VALUE)?;
    Ok(snap_to_whole(call.number(0)?).trunc() % 2.0 == 0.0)
}
