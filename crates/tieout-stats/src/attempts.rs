//! What several attempts at each task say about any `k` of them.

use crate::{Estimate, mean_of_shares};

/// Attempts at one task.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Attempts {
    pub passed: usize,
    pub scored: usize,
}

impl Attempts {
    pub fn new(passed: usize, scored: usize) -> Self {
        Self { passed, scored }
    }
}

/// pass@k: the chance that at least one of `k` attempts passes. It is the mean over the tasks that have `k` or more,
/// so further attempts add no samples to its interval.
pub fn pass_at_k(tasks: &[Attempts], k: usize) -> Option<Estimate> {
    mean_over_tasks(tasks, k, |task| {
        1.0 - all_among(task.scored.saturating_sub(task.passed), task.scored, k)
    })
}

/// pass^k: the chance that all of `k` attempts pass.
pub fn pass_all_k(tasks: &[Attempts], k: usize) -> Option<Estimate> {
    mean_over_tasks(tasks, k, |task| all_among(task.passed, task.scored, k))
}

fn mean_over_tasks(
    tasks: &[Attempts],
    k: usize,
    chance: impl Fn(&Attempts) -> f64,
) -> Option<Estimate> {
    let enough = tasks.iter().filter(|task| task.scored >= k.max(1));
    mean_of_shares(&enough.map(chance).collect::<Vec<_>>())
}

/// The chance that `k` drawn from `whole`, without putting any back, are all among `part`.
fn all_among(part: usize, whole: usize, k: usize) -> f64 {
    (0..k)
        .map(|drawn| part.saturating_sub(drawn) as f64 / (whole - drawn) as f64)
        .product()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_agree_with_counting_pairs() {
        // Of the 10 pairs among 5 attempts with 2 passes, 7 hold a pass and 1 holds two.
        let tasks = [
            Attempts::new(2, 5),
            Attempts::new(2, 2),
            Attempts::new(0, 1),
        ];
        assert!((pass_at_k(&tasks, 2).unwrap().value - 0.85).abs() < 1e-12);
        assert!((pass_all_k(&tasks, 2).unwrap().value - 0.55).abs() < 1e-12);
        assert!(pass_at_k(&tasks, 6).is_none());
    }
}
