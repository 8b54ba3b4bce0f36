//! Whether one model is better than another.

use statrs::distribution::ContinuousCDF;

use crate::rate::{Interval, critical_t, student};

/// The standard normal's 80th percentile, for a test's usual power.
const Z_POWER: f64 = 0.841_621_233_572_914_3;

/// With fewer clusters that differ, no sign-flip test reaches 5%.
const FEWEST_DIFFERING: f64 = 6.0;

/// The mean difference between two models on the items that they share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    pub mean: f64,
    pub ci95: Interval,
    /// Two-sided, before any correction.
    pub p: f64,
    /// The smallest true gap that this test would find four times in five.
    pub detectable: f64,
}

/// A paired t test with cluster-robust variance. Each cluster is the sum of its items' differences, and their count.
pub fn paired(clusters: &[(f64, usize)]) -> Option<Difference> {
    let clusters: Vec<(f64, f64)> = clusters
        .iter()
        .filter(|(_, items)| *items > 0)
        .map(|&(sum, items)| (sum, items as f64))
        .collect();
    let items: f64 = clusters.iter().map(|(_, items)| items).sum();
    if clusters.is_empty() {
        return None;
    }
    let mean = clusters.iter().map(|(sum, _)| sum).sum::<f64>() / items;
    if clusters.len() == 1 {
        return Some(Difference {
            mean,
            ci95: [-1.0, 1.0],
            p: 1.0,
            detectable: 1.0,
        });
    }
    let count = clusters.len() as f64;
    let spread: f64 = clusters
        .iter()
        .map(|(sum, items)| (sum - mean * items).powi(2))
        .sum();
    let error = (spread * count / (count - 1.0)).sqrt() / items;
    let by_t = if error > 0.0 {
        2.0 * student(count - 1.0).sf(mean.abs() / error)
    } else {
        0.0
    };
    // The t test is too eager when few clusters differ: chance alone puts k of them on one side this often.
    let differing = clusters.iter().filter(|(sum, _)| sum.abs() > 1e-12).count();
    let by_chance = 2.0 * 0.5_f64.powf(differing as f64);
    let critical = critical_t(count - 1.0);
    let detectable = if count < FEWEST_DIFFERING {
        1.0
    } else {
        ((critical + Z_POWER) * error)
            .max(FEWEST_DIFFERING / items)
            .min(1.0)
    };
    Some(Difference {
        mean,
        ci95: [
            (mean - critical * error).max(-1.0),
            (mean + critical * error).min(1.0),
        ],
        p: by_t.max(by_chance).min(1.0),
        detectable,
    })
}

/// Holm's adjusted p-values, in the order given.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut adjusted = vec![1.0; p_values.len()];
    let mut highest: f64 = 0.0;
    for (rank, &index) in order.iter().enumerate() {
        highest = highest
            .max((p_values.len() - rank) as f64 * p_values[index])
            .min(1.0);
        adjusted[index] = highest;
    }
    adjusted
}

/// The tier, from 1, of each of `count` models in rank order. A new tier starts at the first model for which
/// `is_below(leader, model)` holds, the leader being the first of the current tier.
pub fn tiers(count: usize, is_below: impl Fn(usize, usize) -> bool) -> Vec<usize> {
    let (mut leader, mut tier) = (0, 1);
    (0..count)
        .map(|model| {
            if model != leader && is_below(leader, model) {
                (leader, tier) = (model, tier + 1);
            }
            tier
        })
        .collect()
}
