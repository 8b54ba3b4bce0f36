//! An agent's several attempts have a column each in the grid, and one line between them in the ranking.

use serde::Serialize;
use tieout_stats::{Attempts, Estimate, pass_all_k, pass_at_k};

use crate::board::{Board, Cell, Credit, Entry, PERSON};

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct AtK {
    pub k: usize,
    /// The chance that at least one of `k` attempts passes.
    pub pass_at_k: Option<Estimate>,
    /// The chance that all of them do.
    pub pass_all_k: Option<Estimate>,
}

/// For each number of attempts up to the entry's. Empty if it made one.
pub(crate) fn at_each_k(entry: &Entry) -> Vec<AtK> {
    if entry.pooled.len() < 2 || entry.withheld {
        return Vec::new();
    }
    let cells = entry.cells.iter();
    let tasks: Vec<Attempts> = cells
        .map(|cell| Attempts::new(cell.passed, cell.scored))
        .collect();
    let all = (1..=entry.pooled.len()).map(|k| AtK {
        k,
        pass_at_k: pass_at_k(&tasks, k),
        pass_all_k: pass_all_k(&tasks, k),
    });
    all.collect()
}

/// The board with one entry for each agent. `None` if it has that already.
pub(crate) fn pooled(board: &Board) -> Option<Board> {
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for (position, entry) in board.entries.iter().enumerate() {
        let own = groups
            .iter_mut()
            .find(|group| entry.agent.is_some() && board.entries[group[0]].agent == entry.agent);
        match own {
            Some(group) => group.push(position),
            None => groups.push(vec![position]),
        }
    }
    if groups.len() == board.entries.len() {
        return None;
    }
    let scoring = "An agent's score is the mean over its attempts, which are clustered by task and add no samples.";
    Some(Board {
        benchmark: board.benchmark,
        key: board.key.clone(),
        basis: board.basis.clone(),
        scoring: format!("{} {scoring}", board.scoring),
        items: board.items.clone(),
        entries: groups.into_iter().map(|group| pool(board, group)).collect(),
        excluded: board.excluded,
    })
}

fn pool(board: &Board, positions: Vec<usize>) -> Entry {
    let members: Vec<&Entry> = positions.iter().map(|at| &board.entries[*at]).collect();
    let mut entry = Entry {
        model: members[0].model.clone(),
        pooled: positions,
        ..Entry::default()
    };
    // Blind labels correct one attempt's rate, and such estimates do not add up.
    if let [only] = members[..] {
        (entry.corrected, entry.blind_labels) = (only.corrected, only.blind_labels);
    }
    for member in &members {
        entry.withheld |= member.withheld;
        entry.cost = [entry.cost, member.cost]
            .into_iter()
            .flatten()
            .reduce(|a, b| a + b);
        entry.seconds.extend(&member.seconds);
        entry.attempt_costs.extend(&member.attempt_costs);
        entry.attempt_seconds.extend(&member.attempt_seconds);
        entry.warnings.extend(member.warnings.iter().cloned());
    }
    for item in 0..board.items.len() {
        let cells: Vec<&Cell> = members.iter().map(|member| &member.cells[item]).collect();
        entry.cells.push(sum(&cells));
    }
    entry
}

fn sum(cells: &[&Cell]) -> Cell {
    let mut total = Cell::default();
    for cell in cells {
        total.passed += cell.passed;
        total.scored += cell.scored;
        total.review += cell.review;
        total.unscored += cell.unscored;
        total.invalid += cell.invalid;
        if cell.decided_by == PERSON {
            total.decided_by = PERSON.into();
        }
    }
    let credits: Vec<Credit> = cells.iter().filter_map(|cell| cell.credit).collect();
    if !credits.is_empty() {
        let count = credits.len() as f64;
        total.credit = Some(Credit {
            low: credits.iter().map(|credit| credit.low).sum::<f64>() / count,
            high: credits.iter().map(|credit| credit.high).sum::<f64>() / count,
        });
    }
    total
}
