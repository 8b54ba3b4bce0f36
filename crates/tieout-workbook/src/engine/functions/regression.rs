//! Statistics of pairs, and least squares.

use super::Param::{Array as Arr, Value as One};
use super::matrix::{Matrix, inverse};
use super::statistics::{Of, mean};
use super::{Call, Function, Outcome, mixed, number};
use crate::engine::arithmetic::divide;
use crate::engine::array::Array;
use crate::engine::halt::{Code, DIV0, Eval, NA, NUM, REF, raise, require, uncertain};
use crate::model::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    of_pairs("CORREL PEARSON", |call| {
        number(Moments::of(call, 0)?.correlation()?)
    }),
    of_pairs("RSQ", |call| {
        number(Moments::of(call, 0)?.correlation()?.powi(2))
    }),
    of_pairs("SLOPE", |call| number(Moments::of(call, 0)?.slope()?)),
    of_pairs("INTERCEPT", |call| {
        number(Moments::of(call, 0)?.line_at(0.0)?)
    }),
    of_pairs("COVAR COVARIANCE.P", |call| {
        Moments::of(call, 0)?.covariance(Of::Population)
    }),
    of_pairs("COVARIANCE.S", |call| {
        Moments::of(call, 0)?.covariance(Of::Sample)
    }),
    of_pairs("STEYX", |call| {
        let moments = Moments::of(call, 0)?;
        require(moments.count > 2, DIV0)?;
        let residual = (moments.yy - moments.slope()? * moments.xy).max(0.0);
        number((residual / (moments.count - 2) as f64).sqrt())
    }),
    of_pairs("SUMX2MY2", |call| sum_of_pairs(call, |a, b| a * a - b * b)),
    of_pairs("SUMX2PY2", |call| sum_of_pairs(call, |a, b| a * a + b * b)),
    of_pairs("SUMXMY2", |call| sum_of_pairs(call, |a, b| (a - b).powi(2))),
    mixed("FORECAST FORECAST.LINEAR", 3..=3, &[One, Arr], |call| {
        let x = call.number(0)?;
        number(Moments::of(call, 1)?.line_at(x)?)
    }),
    mixed("LINEST", 1..=4, &[Arr, Arr, One], |call| {
        estimate(call, Curve::Line)
    }),
    mixed("LOGEST", 1..=4, &[Arr, Arr, One], |call| {
        estimate(call, Curve::Exponential)
    }),
    mixed("TREND", 1..=4, &[Arr, Arr, Arr, One], |call| {
        predict(call, Curve::Line)
    }),
    mixed("GROWTH", 1..=4, &[Arr, Arr, Arr, One], |call| {
        predict(call, Curve::Exponential)
    }),
];

const fn of_pairs(names: &'static str, body: super::Eager) -> Function {
    mixed(names, 2..=2, &[Arr], body).remembered()
}

/// Two arguments' numbers. A pair is dropped if either is no number.
fn pairs(call: &mut Call, first: usize) -> Eval<(Vec<f64>, Vec<f64>)> {
    let (left, right) = (call.array(first)?, call.array(first + 1)?);
    require(left.len() == right.len(), NA)?;
    let mut pairs = (Vec::new(), Vec::new());
    for index in 0..left.filled_len().max(right.filled_len()) {
        match (left.at(index), right.at(index)) {
            (Value::Number(a), Value::Number(b)) => pairs.extend([(*a, *b)]),
            (Value::Error(error), _) | (_, Value::Error(error)) => return Err(raise(error)),
            _ => {}
        }
    }
    require(!pairs.0.is_empty(), DIV0)?;
    Ok(pairs)
}

fn sum_of_pairs(call: &mut Call, term: fn(f64, f64) -> f64) -> Outcome {
    let (left, right) = pairs(call, 0)?;
    number(left.iter().zip(right).map(|(a, b)| term(*a, b)).sum())
}

/// The means, and the sums of products about them.
struct Moments {
    count: usize,
    x: f64,
    y: f64,
    xx: f64,
    yy: f64,
    xy: f64,
}

impl Moments {
    fn of(call: &mut Call, first: usize) -> Eval<Self> {
        let (ys, xs) = pairs(call, first)?;
        Ok(Self {
            count: xs.len(),
            x: mean(&xs),
            y: mean(&ys),
            xx: dot(&centred(&xs), &centred(&xs)),
            yy: dot(&centred(&ys), &centred(&ys)),
            xy: dot(&centred(&xs), &centred(&ys)),
        })
    }

    fn correlation(&self) -> Eval<f64> {
        divide(self.xy, (self.xx * self.yy).sqrt())
    }

    fn slope(&self) -> Eval<f64> {
        divide(self.xy, self.xx)
    }

    fn line_at(&self, x: f64) -> Eval<f64> {
        Ok(self.y + self.slope()? * (x - self.x))
    }

    fn covariance(&self, of: Of) -> Outcome {
        number(divide(self.xy, of.freedom(self.count))?)
    }
}

fn centred(numbers: &[f64]) -> Vec<f64> {
    let mean = mean(numbers);
    numbers.iter().map(|x| x - mean).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[derive(Clone, Copy, PartialEq)]
enum Curve {
    Line,
    Exponential,
}

impl Curve {
    fn undo(self, number: f64) -> Value {
        Value::finite(if self == Self::Line {
            number
        } else {
            number.exp()
        })
    }
}

/// How the observations of several variables lie.
#[derive(Clone, Copy)]
enum Layout {
    OneVariable,
    InColumns,
    InRows,
}

impl Layout {
    fn variables(self, matrix: &Matrix) -> Vec<Vec<f64>> {
        match self {
            Self::OneVariable => vec![matrix.concat()],
            Self::InRows => matrix.clone(),
            Self::InColumns => (0..matrix[0].len())
                .map(|column| matrix.iter().map(|row| row[column]).collect())
                .collect(),
        }
    }
}

struct Fit {
    layout: Layout,
    known: Matrix,
    slopes: Vec<f64>,
    intercept: f64,
    means: Vec<f64>,
    /// The inverse of the variables' sums of products.
    inverse: Matrix,
    count: f64,
    total: f64,
    residual: f64,
}

fn fit(call: &mut Call, curve: Curve, has_intercept: bool) -> Eval<Fit> {
    let y_matrix = super::matrix::read(call, 0)?;
    let (rows, columns) = (y_matrix.len(), y_matrix[0].len());
    let mut ys = y_matrix.concat();
    if curve == Curve::Exponential {
        require(ys.iter().all(|y| *y > 0.0), NUM)?;
        ys.iter_mut().for_each(|y| *y = y.ln());
    }
    let known = if call.has(1) {
        super::matrix::read(call, 1)?
    } else {
        let counted: Vec<f64> = (1..=ys.len()).map(|x| x as f64).collect();
        counted.chunks(columns).map(<[f64]>::to_vec).collect()
    };
    let layout = match (known.len() == rows, known[0].len() == columns) {
        (true, true) => Layout::OneVariable,
        (true, false) if columns == 1 => Layout::InColumns,
        (false, true) if rows == 1 => Layout::InRows,
        _ => return Err(REF),
    };
    let mut xs = layout.variables(&known);
    call.engine.spend(
        xs.len()
            .saturating_pow(2)
            .saturating_mul(xs.len() + ys.len()),
    )?;
    let (mut means, mut mean_y) = (vec![0.0; xs.len()], 0.0);
    if has_intercept {
        (means, mean_y) = (xs.iter().map(|x| mean(x)).collect(), mean(&ys));
        (xs, ys) = (xs.iter().map(|x| centred(x)).collect(), centred(&ys));
    }
    let inverse = inverse_of_products(&xs)?;
    let with_y: Vec<f64> = xs.iter().map(|x| dot(x, &ys)).collect();
    let slopes: Vec<f64> = inverse.iter().map(|row| dot(row, &with_y)).collect();
    let fitted = |index: usize| {
        xs.iter()
            .zip(&slopes)
            .map(|(x, slope)| x[index] * slope)
            .sum::<f64>()
    };
    Ok(Fit {
        residual: (0..ys.len())
            .map(|index| (ys[index] - fitted(index)).powi(2))
            .sum(),
        total: dot(&ys, &ys),
        count: ys.len() as f64,
        intercept: mean_y - dot(&slopes, &means),
        layout,
        known,
        slopes,
        means,
        inverse,
    })
}

/// Excel drops a variable that the others nearly explain, by a rule that it does not give.
fn inverse_of_products(xs: &[Vec<f64>]) -> Eval<Matrix> {
    let products: Matrix = xs
        .iter()
        .map(|a| xs.iter().map(|b| dot(a, b)).collect())
        .collect();
    let (inverse, _) = inverse(products.clone()).ok_or_else(uncertain)?;
    let inflations = (0..xs.len()).map(|index| inverse[index][index] * products[index][index]);
    require(
        inflations.into_iter().all(|it| (0.5..1e6).contains(&it)),
        uncertain(),
    )?;
    Ok(inverse)
}

fn estimate(call: &mut Call, curve: Curve) -> Outcome {
    let has_intercept = !call.has(2) || call.flag(2)?;
    let fit = fit(call, curve, has_intercept)?;
    let coefficients = fit.slopes.iter().rev().chain([&fit.intercept]);
    let mut values: Vec<Value> = coefficients.map(|it| curve.undo(*it)).collect();
    let columns = values.len();
    if call.flag(3)? {
        let variables = fit.slopes.len() as f64;
        let freedom = fit.count - variables - f64::from(has_intercept);
        require(
            freedom > 0.0 && fit.residual > fit.total * 1e-20,
            uncertain(),
        )?;
        let (variance, explained) = (fit.residual / freedom, fit.total - fit.residual);
        let of_slopes = (0..columns - 1)
            .rev()
            .map(|index| fit.inverse[index][index]);
        values.extend(of_slopes.map(|it| Value::finite((it * variance).sqrt())));
        if has_intercept {
            let spread: Vec<f64> = fit.inverse.iter().map(|row| dot(row, &fit.means)).collect();
            let factor = 1.0 / fit.count + dot(&spread, &fit.means);
            values.push(Value::finite((factor * variance).sqrt()));
        }
        for pair in [
            [explained / fit.total, variance.sqrt()],
            [explained / variables / variance, freedom],
            [explained, fit.residual],
        ] {
            values.resize(
                values.len().next_multiple_of(columns),
                Code::NotAvailable.value(),
            );
            values.extend(pair.map(Value::finite));
        }
        values.resize(5 * columns, Code::NotAvailable.value());
    }
    Ok(Array::new(columns, values).into())
}

fn predict(call: &mut Call, curve: Curve) -> Outcome {
    let has_intercept = !call.has(3) || call.flag(3)?;
    let fit = fit(call, curve, has_intercept)?;
    let new = if call.has(2) {
        super::matrix::read(call, 2)?
    } else {
        fit.known.clone()
    };
    let xs = fit.layout.variables(&new);
    require(xs.len() == fit.slopes.len(), REF)?;
    let values = (0..xs[0].len()).map(|index| {
        let terms = xs
            .iter()
            .zip(&fit.slopes)
            .map(|(x, slope)| x[index] * slope);
        curve.undo(fit.intercept + terms.sum::<f64>())
    });
    let columns = match fit.layout {
        Layout::InColumns => 1,
        Layout::OneVariable | Layout::InRows => new[0].len(),
    };
    Ok(Array::new(columns, values.collect()).into())
}
