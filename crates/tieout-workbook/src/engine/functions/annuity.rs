//! Loans and annuities: level payments at one rate.

use super::{Call, Function, Outcome, number, plain, solve, toolpak};
use crate::engine::arithmetic::divide;
use crate::engine::halt::{Eval, NUM, require, uncertain};

pub(super) const FUNCTIONS: &[Function] = &[
    plain("PMT", 3..=5, |call| {
        let [rate, periods, present, future, timing] = call.first()?;
        require(rate > -1.0, NUM)?;
        number(Terms::new(rate, timing).payment(periods, present, future))
    }),
    plain("FV", 3..=5, |call| {
        let [rate, periods, payment, present, timing] = call.first()?;
        number(-Terms::new(rate, timing).balance(periods, payment, present))
    }),
    plain("PV", 3..=5, |call| {
        let [rate, periods, payment, future, timing] = call.first()?;
        let terms = Terms::new(rate, timing);
        number(-divide(
            future + payment * terms.accumulation(periods),
            terms.growth(periods),
        )?)
    }),
    plain("NPER", 3..=5, periods),
    plain("RATE", 3..=6, rate),
    plain("IPMT", 4..=6, |call| number(split_payment(call)?.0)),
    plain("PPMT", 4..=6, |call| number(split_payment(call)?.1)),
    toolpak("CUMIPMT", 6..=6, |call| number(split_payments(call)?.0)),
    toolpak("CUMPRINC", 6..=6, |call| number(split_payments(call)?.1)),
    plain("ISPMT", 4..=4, |call| {
        let [rate, period, periods, present] = call.first()?;
        number(present * rate * (divide(period, periods)? - 1.0))
    }),
    toolpak("EFFECT", 2..=2, |call| {
        let (rate, times) = compounding(call)?;
        number((1.0 + rate / times).powf(times) - 1.0)
    }),
    toolpak("NOMINAL", 2..=2, |call| {
        let (rate, times) = compounding(call)?;
        number(((1.0 + rate).powf(1.0 / times) - 1.0) * times)
    }),
    plain("RRI", 3..=3, |call| {
        let [periods, present, future] = call.first()?;
        require(periods > 0.0, NUM)?;
        require(present != 0.0 || future != 0.0, uncertain())?;
        number((future / present).powf(1.0 / periods) - 1.0)
    }),
    plain("PDURATION", 3..=3, |call| {
        let [rate, present, future] = call.first()?;
        require(rate > 0.0 && present > 0.0 && future > 0.0, NUM)?;
        number((future / present).ln() / rate.ln_1p())
    }),
    toolpak("DOLLARDE", 2..=2, |call| {
        let (price, scale) = fractional_price(call)?;
        number(price.trunc() + price.fract() * scale)
    }),
    toolpak("DOLLARFR", 2..=2, |call| {
        let (price, scale) = fractional_price(call)?;
        number(price.trunc() + price.fract() / scale)
    }),
];

#[derive(Clone, Copy)]
struct Terms {
    rate: f64,
    in_advance: bool,
}

impl Terms {
    fn new(rate: f64, timing: f64) -> Self {
        Self {
            rate,
            in_advance: timing != 0.0,
        }
    }

    fn growth(self, periods: f64) -> f64 {
        (1.0 + self.rate).powf(periods)
    }

    /// What a payment of 1 in each period has grown to at the end.
    fn accumulation(self, periods: f64) -> f64 {
        let gain = match self.rate {
            0.0 => return periods,
            rate if rate > -1.0 => (periods * rate.ln_1p()).exp_m1(),
            _ => self.growth(periods) - 1.0,
        };
        gain / self.rate
            * if self.in_advance {
                1.0 + self.rate
            } else {
                1.0
            }
    }

    fn balance(self, periods: f64, payment: f64, present: f64) -> f64 {
        present * self.growth(periods) + payment * self.accumulation(periods)
    }

    fn payment(self, periods: f64, present: f64, future: f64) -> f64 {
        -(present * self.growth(periods) + future) / self.accumulation(periods)
    }

    /// The interest in the payment of a period, counted from 1.
    fn interest(self, period: f64, payment: f64, present: f64) -> f64 {
        let interest = -self.balance(period - 1.0, payment, present) * self.rate;
        match self.in_advance {
            true if period == 1.0 => 0.0,
            true => interest / (1.0 + self.rate),
            false => interest,
        }
    }
}

fn periods(call: &mut Call) -> Outcome {
    let [rate, payment, present, future, timing] = call.first()?;
    if rate == 0.0 {
        return number(divide(-(present + future), payment)?);
    }
    let perpetuity = payment * (1.0 + rate * f64::from(timing != 0.0)) / rate;
    number(((perpetuity - future) / (perpetuity + present)).ln() / rate.ln_1p())
}

fn rate(call: &mut Call) -> Outcome {
    let [periods, payment, present, future, timing] = call.first()?;
    let amounts = [payment, present, future];
    let has_both_signs = amounts.iter().any(|it| *it > 0.0) && amounts.iter().any(|it| *it < 0.0);
    require(periods > 0.0 && has_both_signs, NUM)?;
    call.engine.spend(solve::EVALUATIONS * 10)?;
    number(solve::rate(call.number_or(5, 0.1)?, |rate| {
        Terms::new(rate, timing).balance(periods, payment, present) + future
    })?)
}

/// The interest and the principal in one payment.
fn split_payment(call: &mut Call) -> Eval<(f64, f64)> {
    let [rate, period, periods, present, future, timing] = call.first()?;
    require(period >= 1.0 && period < periods + 1.0 && rate > -1.0, NUM)?;
    let terms = Terms::new(rate, timing);
    let payment = terms.payment(periods, present, future);
    let interest = terms.interest(period, payment, present);
    Ok((interest, payment - interest))
}

/// The interest and the principal in a run of payments.
fn split_payments(call: &mut Call) -> Eval<(f64, f64)> {
    let [rate, periods, present, first, last, timing] = call.first()?;
    require(rate > 0.0 && periods > 0.0 && present > 0.0, NUM)?;
    require(1.0 <= first && first <= last && last <= periods, NUM)?;
    require(timing == 0.0 || timing == 1.0, NUM)?;
    require(first.fract() == 0.0 && last.fract() == 0.0, uncertain())?;
    let count = last - first + 1.0;
    call.engine.spend(count.min(1e12) as usize * 10)?;
    let terms = Terms::new(rate, timing);
    let payment = terms.payment(periods, present, 0.0);
    let interest: f64 = (0..count as u64)
        .map(|index| terms.interest(first + index as f64, payment, present))
        .sum();
    Ok((interest, payment * count - interest))
}

fn compounding(call: &Call) -> Eval<(f64, f64)> {
    let [rate, times] = call.first()?;
    require(rate > 0.0 && times >= 1.0, NUM)?;
    Ok((rate, times.trunc()))
}

/// A price, and the factor from its digits after the point to the fraction that they stand for.
fn fractional_price(call: &Call) -> Eval<(f64, f64)> {
    let [price, denominator] = call.first()?;
    require(denominator >= 0.0, NUM)?;
    let denominator = denominator.trunc();
    Ok((
        price,
        divide(10f64.powf(denominator.log10().ceil()), denominator)?,
    ))
}
