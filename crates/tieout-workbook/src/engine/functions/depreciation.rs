//! Depreciation.

use super::{Call, Function, Outcome, number, plain};
use crate::engine::arithmetic::divide;
use crate::engine::halt::{NUM, require, uncertain};
use crate::number_format::round_half_up;

pub(super) const FUNCTIONS: &[Function] = &[
    plain("SLN", 3..=3, |call| {
        let [cost, salvage, life] = call.first()?;
        number(divide(cost - salvage, life)?)
    }),
    plain("SYD", 4..=4, |call| {
        let [cost, salvage, life, period] = call.first()?;
        require(period > 0.0 && period <= life && salvage >= 0.0, NUM)?;
        number((cost - salvage) * (life - period + 1.0) * 2.0 / (life * (life + 1.0)))
    }),
    plain("DB", 4..=5, fixed_declining),
    plain("DDB", 4..=5, double_declining),
    plain("VDB", 5..=7, variable_declining),
];

fn fixed_declining(call: &mut Call) -> Outcome {
    let [cost, salvage, life, period] = call.first()?;
    let months = call.number_or(4, 12.0)?.trunc();
    require(
        cost >= 0.0 && salvage >= 0.0 && life > 0.0 && period > 0.0,
        NUM,
    )?;
    require((1.0..=12.0).contains(&months), NUM)?;
    require(period <= life + f64::from(months < 12.0), NUM)?;
    require(
        period.fract() == 0.0 && life.fract() == 0.0 && cost > 0.0,
        uncertain(),
    )?;
    let rate = round_half_up(1.0 - (salvage / cost).powf(1.0 / life), 3);
    let first = cost * rate * months / 12.0;
    if period == 1.0 {
        return number(first);
    }
    let full = (cost - first) * (1.0 - rate).powf(period - 2.0) * rate;
    number(if period > life {
        full * (12.0 - months) / 12.0
    } else {
        full
    })
}

fn double_declining(call: &mut Call) -> Outcome {
    let [cost, salvage, life, period] = call.first()?;
    let factor = call.number_or(4, 2.0)?;
    require(cost >= 0.0 && salvage >= 0.0 && factor > 0.0, NUM)?;
    require(period > 0.0 && period <= life, NUM)?;
    require(period >= 1.0, uncertain())?;
    let rate = (factor / life).min(1.0);
    let opening = cost * (1.0 - rate).powf(period - 1.0);
    number((opening * rate).min(opening - salvage).max(0.0))
}

/// Declining balance, which turns to a straight line once that is more. A part of a period takes its share.
fn variable_declining(call: &mut Call) -> Outcome {
    let [cost, salvage, life, start, end] = call.first()?;
    let (factor, never_switches) = (call.number_or(5, 2.0)?, call.flag(6)?);
    require(
        0.0 <= start && start <= end && end <= life && cost >= 0.0 && factor >= 0.0,
        NUM,
    )?;
    require((0.0..=cost).contains(&salvage), uncertain())?;
    call.engine.spend(end.min(1e12) as usize * 4)?;
    let (mut balance, mut total) = (cost, 0.0);
    for period in (0..end.ceil() as u64).map(|period| period as f64) {
        let declining = balance * factor / life;
        let straight = (balance - salvage) / (life - period);
        let is_straight = straight > declining && !never_switches;
        // After a part of a period, Excel's straight line is not the documented one.
        require(
            !is_straight || start.fract() == 0.0 && end.fract() == 0.0 && life.fract() == 0.0,
            uncertain(),
        )?;
        let mut amount = if is_straight { straight } else { declining };
        amount = amount.min(balance - salvage);
        total += amount * (end.min(period + 1.0) - start.max(period)).max(0.0);
        balance -= amount;
    }
    number(total)
}
