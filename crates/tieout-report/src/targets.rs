//! How a gym ranking moves when clicks are scored by the controls that they hit.

use serde::Serialize;
use tieout_gym::OnTarget;

use crate::board::{Board, Entry};

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct TargetStanding {
    #[serde(flatten)]
    pub scores: OnTarget,
    /// From 1. Equal scores share a rank.
    pub rank_by_radius: Option<usize>,
    pub rank_on_target: Option<usize>,
}

impl TargetStanding {
    /// `None` if the entry was scored without targets.
    pub(crate) fn new(board: &Board, entry: &Entry) -> Option<Self> {
        Some(Self {
            scores: entry.on_target?,
            rank_by_radius: rank(board, entry, by_radius),
            rank_on_target: rank(board, entry, |entry| entry.on_target?.accuracy_on_target),
        })
    }
}

fn by_radius(entry: &Entry) -> Option<f64> {
    let passed: usize = entry.cells.iter().map(|cell| cell.passed).sum();
    let scored: usize = entry.cells.iter().map(|cell| cell.scored).sum();
    entry.share(passed, scored)
}

fn rank(board: &Board, entry: &Entry, score: fn(&Entry) -> Option<f64>) -> Option<usize> {
    let own = score(entry)?;
    let others = board.entries.iter().filter_map(score);
    Some(1 + others.filter(|other| *other > own).count())
}
