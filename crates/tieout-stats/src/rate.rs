//! The interval of one rate.

use serde::{Deserialize, Serialize};
use statrs::distribution::{ContinuousCDF, StudentsT};

/// The standard normal's 97.5th percentile.
pub(crate) const Z: f64 = 1.959_963_984_540_054;

/// A 95% interval, `[low, high]`.
pub type Interval = [f64; 2];

/// A value with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub value: f64,
    pub ci95: Interval,
}

/// Items that are not independent of each other, such as the steps of one episode.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cluster {
    pub successes: usize,
    pub trials: usize,
    /// The distinct items behind the trials: trying one item again adds no sample.
    pub items: usize,
}

/// Wilson's interval for independent trials; `None` without any.
pub fn wilson(successes: usize, trials: usize) -> Option<Interval> {
    (trials > 0).then(|| wilson_at(successes as f64 / trials as f64, trials as f64))
}

fn wilson_at(rate: f64, samples: f64) -> Interval {
    let shrink = 1.0 + Z * Z / samples;
    let centre = (rate + Z * Z / (2.0 * samples)) / shrink;
    let half =
        Z * (rate * (1.0 - rate) / samples + Z * Z / (4.0 * samples * samples)).sqrt() / shrink;
    // Rounding must not leave a rate of exactly 0 or 1 outside its own interval.
    [
        if rate <= 0.0 { 0.0 } else { centre - half },
        if rate >= 1.0 { 1.0 } else { centre + half },
    ]
}

/// Wilson's interval at the effective sample size, which lies between the number of clusters (their items always
/// agree) and the number of items (they are independent). `None` without any trial.
pub fn clustered(clusters: &[Cluster]) -> Option<Interval> {
    let clusters: Vec<&Cluster> = clusters
        .iter()
        .filter(|cluster| cluster.trials > 0)
        .collect();
    if clusters.is_empty() {
        return None;
    }
    let sum =
        |of: &dyn Fn(&Cluster) -> f64| clusters.iter().map(|cluster| of(cluster)).sum::<f64>();
    let trials = sum(&|cluster| cluster.trials as f64);
    let rate = sum(&|cluster| cluster.successes as f64) / trials;
    let fewest = trials * trials / sum(&|cluster| (cluster.trials as f64).powi(2));
    if clusters.len() == 1 || rate <= 0.0 || rate >= 1.0 {
        // Nothing shows how alike a cluster's items are, so assume the worst.
        return Some(wilson_at(rate, fewest));
    }
    let count = clusters.len() as f64;
    let spread = sum(&|cluster| (cluster.successes as f64 - rate * cluster.trials as f64).powi(2));
    // The variance is itself estimated from the clusters, which Student's t allows for.
    let variance =
        spread / (trials * trials) * count / (count - 1.0) * (critical_t(count - 1.0) / Z).powi(2);
    let samples = (rate * (1.0 - rate) / variance)
        .min(sum(&|cluster| cluster.items as f64))
        .max(fewest);
    Some(wilson_at(rate, samples))
}

pub(crate) fn student(freedom: f64) -> StudentsT {
    StudentsT::new(0.0, 1.0, freedom.max(1.0))
        .expect("the scale and the degrees of freedom are positive")
}

pub(crate) fn critical_t(freedom: f64) -> f64 {
    student(freedom).inverse_cdf(0.975)
}

/// The mean of independent shares between 0 and 1, such as partial credits; `None` without any.
///
/// The interval is Wilson's at the number of passes and fails that would vary as little. Two extra shares, a 0 and a
/// 1, keep a few equal ones from claiming certainty.
pub fn mean_of_shares(shares: &[f64]) -> Option<Estimate> {
    if shares.is_empty() {
        return None;
    }
    let count = shares.len() as f64;
    let value = shares.iter().sum::<f64>() / count;
    let padded = (value * count + 1.0) / (count + 2.0);
    let squares: f64 = shares
        .iter()
        .chain(&[0.0, 1.0])
        .map(|share| (share - padded).powi(2))
        .sum();
    let samples = count * padded * (1.0 - padded) / (squares / (count + 2.0));
    Some(Estimate {
        value,
        ci95: wilson_at(value, samples),
    })
}
