//! Arithmetic, logarithms, angles and random numbers.

use std::hash::BuildHasher;

use statrs::function::factorial;

use super::aggregate::all_numbers;
use super::{Call, Function, Outcome, number, of_lists, plain, toolpak};
use crate::engine::arithmetic::{divide, power};
use crate::engine::convert::{finite, snap_to_whole};
use crate::engine::halt::{DIV0, Eval, NUM, VALUE, require, uncertain};

pub(super) const FUNCTIONS: &[Function] = &[
    plain("ABS", 1..=1, |call| apply(call, f64::abs)),
    plain("SIGN", 1..=1, |call| {
        apply(call, |x| f64::from(x > 0.0) - f64::from(x < 0.0))
    }),
    plain("SQRT", 1..=1, |call| apply(call, f64::sqrt)),
    toolpak("SQRTPI", 1..=1, |call| {
        apply(call, |x| (x * std::f64::consts::PI).sqrt())
    }),
    plain("EXP", 1..=1, |call| apply(call, f64::exp)),
    plain("LN", 1..=1, |call| apply(call, f64::ln)),
    plain("LOG10", 1..=1, |call| apply(call, f64::log10)),
    plain("LOG", 1..=2, |call| {
        let (x, base) = (call.number(0)?, call.number_or(1, 10.0)?);
        require(x > 0.0 && base > 0.0, NUM)?;
        number(divide(x.log10(), base.log10())?)
    }),
    plain("POWER", 2..=2, |call| {
        number(power(call.number(0)?, call.number(1)?)?)
    }),
    plain("MOD", 2..=2, remainder),
    toolpak("QUOTIENT", 2..=2, |call| {
        number(divide(call.number(0)?, call.number(1)?)?.trunc())
    }),
    plain("PI", 0..=0, |_| number(std::f64::consts::PI)),
    plain("DEGREES", 1..=1, |call| apply(call, f64::to_degrees)),
    plain("RADIANS", 1..=1, |call| apply(call, f64::to_radians)),
    plain("SIN", 1..=1, |call| apply(call, f64::sin)),
    plain("COS", 1..=1, |call| apply(call, f64::cos)),
    plain("TAN", 1..=1, |call| apply(call, f64::tan)),
    plain("COT", 1..=1, |call| {
        number(divide(1.0, call.number(0)?.tan())?)
    }),
    plain("SEC", 1..=1, |call| {
        number(divide(1.0, call.number(0)?.cos())?)
    }),
    plain("CSC", 1..=1, |call| {
        number(divide(1.0, call.number(0)?.sin())?)
    }),
    plain("ASIN", 1..=1, |call| apply(call, f64::asin)),
    plain("ACOS", 1..=1, |call| apply(call, f64::acos)),
    plain("ATAN", 1..=1, |call| apply(call, f64::atan)),
    plain("SINH", 1..=1, |call| apply(call, f64::sinh)),
    plain("COSH", 1..=1, |call| apply(call, f64::cosh)),
    plain("TANH", 1..=1, |call| apply(call, f64::tanh)),
    plain("ASINH", 1..=1, |call| apply(call, f64::asinh)),
    plain("ACOSH", 1..=1, |call| apply(call, f64::acosh)),
    plain("ATANH", 1..=1, |call| apply(call, f64::atanh)),
    plain("ATAN2", 2..=2, |call| {
        let [x, y] = call.first()?;
        require(x != 0.0 || y != 0.0, DIV0)?;
        number(y.atan2(x))
    }),
    plain("FACT", 1..=1, |call| {
        number(factorial::factorial(natural(call.number(0)?)?))
    }),
    plain("COMBIN", 2..=2, |call| {
        let (n, k) = choice(call)?;
        number(falling(n, k.min(n - k), true).round())
    }),
    plain("PERMUT", 2..=2, |call| {
        let (n, k) = choice(call)?;
        number(falling(n, k, false))
    }),
    of_lists("GCD", |call| {
        number(naturals(call)?.into_iter().fold(0, common_divisor) as f64)
    }),
    of_lists("LCM", common_multiple),
    toolpak("DELTA", 1..=2, |call| {
        number(f64::from(call.number(0)? == call.number(1)?))
    }),
    toolpak("GESTEP", 1..=2, |call| {
        number(f64::from(call.number(0)? >= call.number(1)?))
    }),
    plain("BITAND", 2..=2, |call| bits(call, |a, b| a & b)),
    plain("BITOR", 2..=2, |call| bits(call, |a, b| a | b)),
    plain("BITXOR", 2..=2, |call| bits(call, |a, b| a ^ b)),
    plain("RAND", 0..=0, |call| number(random(call))),
    toolpak("RANDBETWEEN", 2..=2, |call| {
        let [low, high] = call.first()?;
        require(low <= high, NUM)?;
        number(low.ceil() + (random(call) * (high.floor() - low.ceil() + 1.0)).floor())
    }),
    plain("RANDARRAY", 0..=5, random_array),
];

fn apply(call: &Call, function: fn(f64) -> f64) -> Outcome {
    number(function(call.number(0)?))
}

/// It has the sign of the divisor.
fn remainder(call: &mut Call) -> Outcome {
    let [dividend, divisor] = call.first()?;
    require(divide(dividend, divisor)?.abs() < 1.1e12, uncertain())?;
    let rest = dividend % divisor;
    number(if rest != 0.0 && (rest < 0.0) != (divisor < 0.0) {
        rest + divisor
    } else {
        rest
    })
}

fn natural(number: f64) -> Eval<u64> {
    require((0.0..9e15).contains(&number), NUM)?;
    Ok(snap_to_whole(number) as u64)
}

fn naturals(call: &mut Call) -> Eval<Vec<u64>> {
    all_numbers(call)?.into_iter().map(natural).collect()
}

fn choice(call: &Call) -> Eval<(u64, u64)> {
    let (n, k) = (natural(call.number(0)?)?, natural(call.number(1)?)?);
    require(k <= n, NUM)?;
    Ok((n, k))
}

/// The ways to pick `k` of `n`. With more than some hundred factors it has overflowed.
fn falling(n: u64, k: u64, in_any_order: bool) -> f64 {
    (0..k.min(1100)).fold(1.0, |ways, picked| {
        let orders = if in_any_order { picked + 1 } else { 1 };
        ways * (n - picked) as f64 / orders as f64
    })
}

fn common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

fn common_multiple(call: &mut Call) -> Outcome {
    let mut multiple = 1u64;
    for factor in naturals(call)? {
        let new_part = factor / common_divisor(multiple, factor).max(1);
        multiple = natural(multiple as f64 * new_part as f64)?;
    }
    number(multiple as f64)
}

fn bits(call: &Call, combine: fn(u64, u64) -> u64) -> Outcome {
    let numbers: [f64; 2] = call.first()?;
    require(
        numbers
            .iter()
            .all(|it| it.fract() == 0.0 && (0.0..2f64.powi(48)).contains(it)),
        NUM,
    )?;
    number(combine(numbers[0] as u64, numbers[1] as u64) as f64)
}

/// It follows from the cell alone, so a scenario draws the same numbers whatever it recomputes.
fn random(call: &mut Call) -> f64 {
    call.engine.memo.passing_reads += 1;
    call.engine.scopes.random_draws += 1;
    let seed = rustc_hash::FxBuildHasher.hash_one((call.place, call.engine.scopes.random_draws));
    fastrand::Rng::with_seed(seed).f64()
}

fn random_array(call: &mut Call) -> Outcome {
    let (rows, columns) = (call.count_or(0, 0, 1)?, call.count_or(1, 0, 1)?);
    let (low, high, is_whole) = (call.number(2)?, call.number_or(3, 1.0)?, call.flag(4)?);
    require(low <= high, VALUE)?;
    let mut generator = fastrand::Rng::with_seed(random(call).to_bits());
    let array = call.engine.build(rows, columns, |_, _, _| {
        let drawn = low + generator.f64() * (high - low + f64::from(is_whole));
        finite(if is_whole { drawn.floor() } else { drawn })
    })?;
    Ok(array.into())
}
