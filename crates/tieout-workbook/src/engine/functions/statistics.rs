//! Statistics of one list of numbers.

use rustc_hash::FxHashMap;

use super::Param::{Array as Arr, Range, Value as One};
use super::aggregate::{all_numbers, numbers, numbers_of_all_types};
use super::{Call, Function, MANY, Outcome, mixed, number, of_lists, plain};
use crate::engine::arithmetic::divide;
use crate::engine::array::Array;
use crate::engine::convert::snap_to_whole;
use crate::engine::halt::{DIV0, Eval, Halt, NA, NUM, require, uncertain};
use crate::engine::operand::Operand;
use crate::model::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    of_lists("STDEV STDEV.S", |call| {
        number(variance(&all_numbers(call)?, Of::Sample)?.sqrt())
    })
    .remembered(),
    of_lists("STDEVP STDEV.P", |call| {
        number(variance(&all_numbers(call)?, Of::Population)?.sqrt())
    })
    .remembered(),
    of_lists("VAR VAR.S", |call| {
        number(variance(&all_numbers(call)?, Of::Sample)?)
    })
    .remembered(),
    of_lists("VARP VAR.P", |call| {
        number(variance(&all_numbers(call)?, Of::Population)?)
    })
    .remembered(),
    of_lists("STDEVA", |call| {
        number(variance(&numbers_of_all_types(call)?, Of::Sample)?.sqrt())
    }),
    of_lists("STDEVPA", |call| {
        number(variance(&numbers_of_all_types(call)?, Of::Population)?.sqrt())
    }),
    of_lists("VARA", |call| {
        number(variance(&numbers_of_all_types(call)?, Of::Sample)?)
    }),
    of_lists("VARPA", |call| {
        number(variance(&numbers_of_all_types(call)?, Of::Population)?)
    }),
    of_lists("DEVSQ", |call| number(central_sum(&some_numbers(call)?, 2))),
    of_lists("AVEDEV", average_deviation),
    of_lists("GEOMEAN", |call| {
        number(mean_of_positive(call, f64::ln)?.exp())
    }),
    of_lists("HARMEAN", |call| {
        number(mean_of_positive(call, f64::recip)?.recip())
    }),
    of_lists("SKEW", |call| skew(&all_numbers(call)?, Of::Sample)),
    of_lists("SKEW.P", |call| skew(&all_numbers(call)?, Of::Population)),
    of_lists("KURT", kurtosis),
    of_lists("MEDIAN", median).remembered(),
    mixed("MODE MODE.SNGL", 1..=MANY, &[Arr], |call| {
        number(modes(&all_numbers(call)?)?[0])
    })
    .remembered(),
    mixed("MODE.MULT", 1..=MANY, &[Arr], |call| {
        Ok(column_of(modes(&all_numbers(call)?)?))
    }),
    mixed("LARGE", 2..=2, &[Range, One], |call| of_sorted(call, large)),
    mixed("SMALL", 2..=2, &[Range, One], |call| of_sorted(call, small)),
    mixed("PERCENTILE PERCENTILE.INC", 2..=2, &[Range, One], |call| {
        of_sorted(call, percentile)
    }),
    mixed("PERCENTILE.EXC", 2..=2, &[Range, One], |call| {
        of_sorted(call, percentile_exclusive)
    }),
    mixed("QUARTILE QUARTILE.INC", 2..=2, &[Range, One], |call| {
        of_sorted(call, |sorted, quarter| {
            percentile(sorted, quarter.floor() / 4.0)
        })
    }),
    mixed("QUARTILE.EXC", 2..=2, &[Range, One], |call| {
        of_sorted(call, |sorted, quarter| {
            percentile_exclusive(sorted, quarter.floor() / 4.0)
        })
    }),
    mixed("TRIMMEAN", 2..=2, &[Range, One], |call| {
        of_sorted(call, trimmed_mean)
    }),
    mixed(
        "PERCENTRANK PERCENTRANK.INC",
        2..=3,
        &[Range, One],
        |call| percent_rank(call, 0.0),
    ),
    mixed("PERCENTRANK.EXC", 2..=3, &[Range, One], |call| {
        percent_rank(call, 1.0)
    }),
    mixed("RANK RANK.EQ", 2..=3, &[One, Range, One], |call| {
        rank(call, 0.0)
    }),
    mixed("RANK.AVG", 2..=3, &[One, Range, One], |call| {
        rank(call, 0.5)
    }),
    mixed("FREQUENCY", 2..=2, &[Arr], frequency),
    plain("STANDARDIZE", 3..=3, |call| {
        let [x, mean, deviation] = call.first()?;
        require(deviation > 0.0, NUM)?;
        number((x - mean) / deviation)
    }),
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Of {
    Sample,
    Population,
}

impl Of {
    pub(super) fn freedom(self, count: usize) -> f64 {
        count.saturating_sub(usize::from(self == Self::Sample)) as f64
    }
}

pub(super) fn mean(numbers: &[f64]) -> f64 {
    numbers.iter().sum::<f64>() / numbers.len() as f64
}

fn central_sum(numbers: &[f64], power: i32) -> f64 {
    let mean = mean(numbers);
    numbers.iter().map(|x| (x - mean).powi(power)).sum()
}

pub(super) fn variance(numbers: &[f64], of: Of) -> Eval<f64> {
    divide(central_sum(numbers, 2), of.freedom(numbers.len()))
}

fn some_numbers(call: &mut Call) -> Eval<Vec<f64>> {
    let numbers = all_numbers(call)?;
    require(!numbers.is_empty(), NUM)?;
    Ok(numbers)
}

fn average_deviation(call: &mut Call) -> Outcome {
    let numbers = some_numbers(call)?;
    let mean = mean(&numbers);
    number(numbers.iter().map(|x| (x - mean).abs()).sum::<f64>() / numbers.len() as f64)
}

fn mean_of_positive(call: &mut Call, transform: fn(f64) -> f64) -> Eval<f64> {
    let numbers = some_numbers(call)?;
    require(numbers.iter().all(|x| *x > 0.0), NUM)?;
    Ok(mean(
        &numbers.into_iter().map(transform).collect::<Vec<_>>(),
    ))
}

fn skew(numbers: &[f64], of: Of) -> Outcome {
    require(numbers.len() >= 3, DIV0)?;
    let n = numbers.len() as f64;
    let sum = divide(central_sum(numbers, 3), variance(numbers, of)?.powf(1.5))?;
    number(match of {
        Of::Sample => sum * n / ((n - 1.0) * (n - 2.0)),
        Of::Population => sum / n,
    })
}

fn kurtosis(call: &mut Call) -> Outcome {
    let numbers = all_numbers(call)?;
    require(numbers.len() >= 4, DIV0)?;
    let n = numbers.len() as f64;
    let sum = divide(
        central_sum(&numbers, 4),
        variance(&numbers, Of::Sample)?.powi(2),
    )?;
    number((sum * n * (n + 1.0) / (n - 1.0) - 3.0 * (n - 1.0).powi(2)) / ((n - 2.0) * (n - 3.0)))
}

fn median(call: &mut Call) -> Outcome {
    let mut numbers = all_numbers(call)?;
    call.engine.spend(numbers.len() * 8)?;
    numbers.sort_unstable_by(f64::total_cmp);
    number(percentile(&numbers, 0.5)?)
}

/// The most frequent numbers, in the order in which they first occur. There is at least one.
pub(super) fn modes(numbers: &[f64]) -> Eval<Vec<f64>> {
    let mut counts: FxHashMap<u64, usize> = FxHashMap::default();
    for number in numbers {
        *counts.entry(key(*number)).or_default() += 1;
    }
    let most = counts.values().copied().max().unwrap_or(0);
    require(most > 1, NA)?;
    let modes = numbers
        .iter()
        .filter(|it| counts.remove(&key(**it)) == Some(most));
    Ok(modes.copied().collect())
}

fn key(number: f64) -> u64 {
    (number + 0.0).to_bits().swap_bytes()
}

fn column_of(numbers: Vec<f64>) -> Operand {
    Array::new(1, numbers.into_iter().map(Value::Number).collect()).into()
}

/// Runs a function on the sorted numbers of an argument.
fn with_sorted<T>(
    call: &mut Call,
    index: usize,
    function: impl FnOnce(&[f64]) -> Eval<T>,
) -> Eval<T> {
    if let Operand::Area(_) | Operand::Array(_) = call.operand(index) {
        return function(call.array_to_search(index)?.sorted_numbers()?);
    }
    let mut numbers = numbers(call, index..index + 1)?;
    numbers.sort_unstable_by(f64::total_cmp);
    function(&numbers)
}

fn of_sorted(call: &mut Call, function: fn(&[f64], f64) -> Eval<f64>) -> Outcome {
    let parameter = call.number(1);
    number(with_sorted(call, 0, |sorted| function(sorted, parameter?))?)
}

pub(super) fn small(sorted: &[f64], rank: f64) -> Eval<f64> {
    let rank = snap_to_whole(rank);
    require(rank >= 1.0 && rank <= sorted.len() as f64, NUM)?;
    Ok(sorted[rank as usize - 1])
}

pub(super) fn large(sorted: &[f64], rank: f64) -> Eval<f64> {
    small(sorted, sorted.len() as f64 + 1.0 - rank)
}

pub(super) fn percentile(sorted: &[f64], share: f64) -> Eval<f64> {
    require((0.0..=1.0).contains(&share), NUM)?;
    interpolate(sorted, share * (sorted.len() as f64 - 1.0))
}

pub(super) fn percentile_exclusive(sorted: &[f64], share: f64) -> Eval<f64> {
    interpolate(
        sorted,
        snap_to_whole(share * (sorted.len() as f64 + 1.0)) - 1.0,
    )
}

fn interpolate(sorted: &[f64], position: f64) -> Eval<f64> {
    require(
        position >= 0.0 && position <= sorted.len() as f64 - 1.0,
        NUM,
    )?;
    let (below, above) = (sorted[position as usize], sorted[position.ceil() as usize]);
    Ok(below + position.fract() * (above - below))
}

fn trimmed_mean(sorted: &[f64], share: f64) -> Eval<f64> {
    require((0.0..1.0).contains(&share) && !sorted.is_empty(), NUM)?;
    let cut = snap_to_whole(sorted.len() as f64 * share / 2.0) as usize;
    Ok(mean(sorted.get(cut..sorted.len() - cut).ok_or(NUM)?))
}

/// `margin` is 1 where the ranks 0 and 1 are excluded.
fn percent_rank(call: &mut Call, margin: f64) -> Outcome {
    let (x, digits) = (call.number(1)?, call.whole_or(2, 3)?);
    require(digits >= 1, NUM)?;
    let share = with_sorted(call, 0, |sorted| {
        let below = sorted.partition_point(|it| *it < x);
        let position = match (sorted[..below].last(), sorted.get(below)) {
            (_, Some(next)) if *next == x => below as f64,
            (Some(last), Some(next)) => below as f64 - (next - x) / (next - last),
            _ => return Err(NA),
        };
        let span = sorted.len() as f64 - 1.0 + 2.0 * margin;
        Ok(if span == 0.0 {
            1.0
        } else {
            (position + margin) / span
        })
    })?;
    let scale = 10f64.powi(digits.min(15) as i32);
    number(snap_to_whole(share * scale).floor() / scale)
}

/// Each other number that ties adds `per_tie`.
fn rank(call: &mut Call, per_tie: f64) -> Outcome {
    let (x, is_rising) = (call.number(0)?, call.flag(2)?);
    let rank = with_sorted(call, 1, |sorted| {
        let below = sorted.partition_point(|it| *it < x);
        let up_to = sorted.partition_point(|it| *it <= x);
        require(up_to > below, NA)?;
        let ahead = if is_rising {
            below
        } else {
            sorted.len() - up_to
        };
        Ok(ahead as f64 + 1.0 + (up_to - below - 1) as f64 * per_tie)
    });
    // Some versions of Excel pass over an error in the list.
    match rank {
        Err(Halt::Error(_)) if with_sorted(call, 1, |_| Ok(())).is_err() => Err(uncertain()),
        rank => number(rank?),
    }
}

fn frequency(call: &mut Call) -> Outcome {
    let (data, mut bins) = (call.array(0)?, Vec::new());
    call.array(1)?.push_numbers(&mut bins)?;
    if bins.is_empty() {
        bins.push(0.0);
    }
    call.engine.reserve(bins.len() * 4)?;
    let sorted = data.sorted_numbers()?;
    let mut order: Vec<usize> = (0..bins.len()).collect();
    order.sort_by(|a, b| bins[*a].total_cmp(&bins[*b]));
    let (mut counts, mut counted) = (vec![0.0; bins.len()], 0);
    for bin in order {
        let up_to = sorted.partition_point(|it| *it <= bins[bin]);
        (counts[bin], counted) = ((up_to - counted) as f64, up_to);
    }
    counts.push((sorted.len() - counted) as f64);
    Ok(column_of(counts))
}
