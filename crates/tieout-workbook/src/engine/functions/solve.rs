//! Finding the rate at which a present value is 0.

use roots::{Convergency, find_root_brent, find_root_newton_raphson};

use crate::engine::halt::{Eval, NUM, uncertain};

/// About how often a search evaluates its function.
pub(super) const EVALUATIONS: usize = 100;

/// Converges to the last digits, in at most this many steps.
struct Precise(usize);

impl Convergency<f64> for Precise {
    fn is_root_found(&mut self, y: f64) -> bool {
        y == 0.0
    }

    fn is_converged(&mut self, a: f64, b: f64) -> bool {
        (a - b).abs() <= 1e-15 + 1e-14 * a.abs()
    }

    fn is_iteration_limit_reached(&mut self, steps: usize) -> bool {
        steps >= self.0
    }
}

pub(super) fn root_between(low: f64, high: f64, function: impl Fn(f64) -> f64) -> Option<f64> {
    find_root_brent(low, high, function, &mut Precise(300)).ok()
}

/// Like Excel, takes the root that Newton's method reaches from the guess. Where that strays, a sole root is still
/// the answer, and among several we cannot tell which Excel would reach.
pub(super) fn rate(guess: f64, value: impl Fn(f64) -> f64) -> Eval<f64> {
    let slope = |rate: f64| (value(rate + 1e-7) - value(rate - 1e-7)) / 2e-7;
    let changes_sign = |low: f64, high: f64| value(low).signum() * value(high).signum() < 0.0;
    let found = find_root_newton_raphson(guess, &value, slope, &mut Precise(25));
    if let Ok(rate) = found
        && rate > -1.0
        && (value(rate) == 0.0 || changes_sign(rate - 1e-9, rate + 1e-9))
    {
        return Ok(rate);
    }
    // From just above -100% to many thousand percent, and most finely near 0.
    let rates = (-60..=60).map(|step| (f64::from(step).powi(3) / 14_000.0).exp_m1());
    let points: Vec<(f64, f64)> = rates.map(|rate| (rate, value(rate))).collect();
    let mut brackets = points.windows(2).filter(|pair| {
        let (left, right) = (pair[0].1, pair[1].1);
        left.is_finite() && right.is_finite() && (left < 0.0) != (right < 0.0)
    });
    match (brackets.next(), brackets.next()) {
        (None, _) => Err(NUM),
        (Some(pair), None) => root_between(pair[0].0, pair[1].0, value).ok_or_else(uncertain),
        _ => Err(uncertain()),
    }
}
