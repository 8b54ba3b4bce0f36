//! Present values and rates of return of uneven cash flows.

use super::Param::{Array as Arr, Cell, Range, Value as One};
use super::aggregate::numbers;
use super::{Call, Function, MANY, Outcome, mixed, number, solve};
use crate::engine::halt::{DIV0, Eval, NA, NUM, VALUE, raise, require, uncertain};
use crate::model::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    mixed("NPV", 2..=MANY, &[One, Range], |call| {
        let (rate, flows) = (call.number(0)?, numbers(call, 1..call.len())?);
        require(rate != -1.0, DIV0)?;
        number(present_value(rate, &flows) / (1.0 + rate))
    }),
    mixed("IRR", 1..=2, &[Arr, One], internal_rate).remembered(),
    mixed("MIRR", 3..=3, &[Arr, One], modified_rate),
    mixed("XNPV", 3..=3, &[Cell, Arr], dated_value),
    mixed("XIRR", 2..=3, &[Arr, Arr, Cell], dated_rate).remembered(),
    mixed("FVSCHEDULE", 2..=2, &[Cell, Arr], |call| {
        let growth: f64 = numbers_or_blanks(call, 1)?
            .iter()
            .map(|rate| 1.0 + rate)
            .product();
        number(call.number(0)? * growth)
    }),
];

/// As of the first flow.
fn present_value(rate: f64, flows: &[f64]) -> f64 {
    let discount = 1.0 / (1.0 + rate);
    flows
        .iter()
        .rev()
        .fold(0.0, |later, flow| flow + later * discount)
}

fn has_both_signs(flows: &[f64]) -> bool {
    flows.iter().any(|flow| *flow > 0.0) && flows.iter().any(|flow| *flow < 0.0)
}

fn internal_rate(call: &mut Call) -> Outcome {
    let flows = numbers(call, 0..1)?;
    let guess = call.number_or(1, 0.1)?;
    require(has_both_signs(&flows), NUM)?;
    require(guess > -1.0, VALUE)?;
    call.engine.spend(flows.len() * solve::EVALUATIONS)?;
    let first = flows.iter().position(|flow| *flow != 0.0).unwrap_or(0);
    number(solve::rate(guess, |rate| {
        present_value(rate, &flows[first..])
    })?)
}

fn modified_rate(call: &mut Call) -> Outcome {
    let (flows, financing, reinvesting) = (numbers(call, 0..1)?, call.number(1)?, call.number(2)?);
    require(has_both_signs(&flows), DIV0)?;
    let (gains, costs): (Vec<f64>, Vec<f64>) =
        flows.iter().map(|it| (it.max(0.0), it.min(0.0))).unzip();
    let ratio = present_value(reinvesting, &gains) / -present_value(financing, &costs);
    number(ratio.powf(1.0 / (flows.len() - 1) as f64) * (1.0 + reinvesting) - 1.0)
}

/// A blank counts as 0.
fn numbers_or_blanks(call: &mut Call, index: usize) -> Eval<Vec<f64>> {
    let array = call.array(index)?;
    call.engine.reserve(array.len())?;
    let numbers = (0..array.len()).map(|index| match array.at(index) {
        Value::Number(number) => Ok(*number),
        Value::Empty => Ok(0.0),
        Value::Error(error) => Err(raise(error)),
        // Some versions read a text that spells a date.
        Value::Text(text) if text.contains(|it: char| it.is_ascii_digit()) => Err(uncertain()),
        _ => Err(VALUE),
    });
    numbers.collect()
}

/// Each flow that is not 0, with its years since the first date.
fn dated_flows(call: &mut Call, first: usize) -> Eval<Vec<(f64, f64)>> {
    let (flows, dates) = (
        numbers_or_blanks(call, first)?,
        numbers_or_blanks(call, first + 1)?,
    );
    require(
        flows.len() == dates.len() && dates.iter().all(|it| *it >= 0.0),
        NUM,
    )?;
    let years = dates
        .iter()
        .map(|date| (date.trunc() - dates[0].trunc()) / 365.0);
    let dated: Vec<_> = flows
        .into_iter()
        .zip(years)
        .filter(|it| it.0 != 0.0)
        .collect();
    require(dated.iter().all(|(_, years)| *years >= 0.0), NUM)?;
    Ok(dated)
}

fn discounted(rate: f64, flows: &[(f64, f64)]) -> f64 {
    flows
        .iter()
        .map(|(flow, years)| flow / (1.0 + rate).powf(*years))
        .sum()
}

fn dated_value(call: &mut Call) -> Outcome {
    let (rate, flows) = (call.number(0)?, dated_flows(call, 1)?);
    // Excel's versions differ on a rate that is not positive, and on blanks.
    let has_blank = call.array(1)?.stored().contains(&Value::Empty)
        || call.array(2)?.stored().contains(&Value::Empty);
    require(rate > 0.0 && !has_blank, uncertain())?;
    number(discounted(rate, &flows))
}

fn dated_rate(call: &mut Call) -> Outcome {
    let (flows, guess) = (dated_flows(call, 0)?, call.number_or(2, 0.1)?);
    let amounts = call.array(0)?;
    require(amounts.len() > 1, NA)?;
    require(
        has_both_signs(&flows.iter().map(|it| it.0).collect::<Vec<_>>()),
        NUM,
    )?;
    require(guess > -1.0, NUM)?;
    // After a first flow of 0, Excel gives a number near 0 that is no root.
    require(!amounts.at(0).is_nought(), uncertain())?;
    call.engine.spend(flows.len() * solve::EVALUATIONS * 5)?;
    number(solve::rate(guess, |rate| discounted(rate, &flows))?)
}
