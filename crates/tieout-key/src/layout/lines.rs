//! Follows each row, or each column, of a sheet and gives its numbers the labels that come before them. Rows and
//! columns are read by the same rule, so a table reads alike in either orientation.

use rustc_hash::FxHashMap;
use tieout_workbook::{Address, Cell};

use super::piece::{Piece, Role};

/// How many stacked labels are kept for a line.
const MAX_STACKED: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Axis {
    Row,
    Column,
}

impl Axis {
    pub(crate) const BOTH: [Self; 2] = [Self::Row, Self::Column];

    pub(crate) fn other(self) -> Self {
        match self {
            Self::Row => Self::Column,
            Self::Column => Self::Row,
        }
    }

    /// Which row or column an address is in, and how far along it.
    pub(crate) fn split(self, at: Address) -> (u32, u32) {
        match self {
            Self::Row => (at.row, at.col),
            Self::Column => (at.col, at.row),
        }
    }
}

/// Numbers in one row or column that share their labels.
pub(super) struct Stretch<'a> {
    /// The labels directly before the numbers, the nearest last.
    pub stacked: Vec<&'a Cell>,
    /// Labels that also apply: a merged header, a section's title, an earlier period.
    pub context: Vec<&'a Cell>,
    /// The title of its section, or the corner of its table.
    pub section: Option<&'a Cell>,
    pub numbers: Vec<Address>,
}

/// What has been seen in earlier tracks.
#[derive(Default)]
struct Surroundings<'a> {
    /// The last label at each distance along the tracks.
    last_at: FxHashMap<u32, &'a Cell>,
    /// The first label of the last track that had no number.
    section: Option<&'a Cell>,
}

/// `pieces` are sorted by track, and then along it.
pub(super) fn stretches<'a>(pieces: &[Piece<'a>], axis: Axis) -> Vec<Stretch<'a>> {
    let (mut all, mut surroundings) = (Vec::new(), Surroundings::default());
    for track in pieces.chunk_by(|a, b| axis.split(a.cell.at).0 == axis.split(b.cell.at).0) {
        let found = follow(track, axis, &mut surroundings);
        if found.is_empty() {
            surroundings.section = Some(track[0].cell);
        }
        all.extend(found);
    }
    all
}

fn follow<'a>(
    track: &[Piece<'a>],
    axis: Axis,
    surroundings: &mut Surroundings<'a>,
) -> Vec<Stretch<'a>> {
    let mut found: Vec<Stretch> = Vec::new();
    let mut stacked: Vec<&Cell> = Vec::new();
    let mut period: Option<&Cell> = None;
    // Whether numbers have followed the labels in `stacked`.
    let mut is_open = false;
    for (index, Piece { cell, role }) in track.iter().copied().enumerate() {
        let next = track.get(index + 1).map(|next| next.role);
        let heads_numbers = matches!(next, Some(Role::Number | Role::Counter));
        let is_label = match role {
            Role::Text => true,
            Role::Year => heads_numbers || stacked.is_empty(),
            Role::Date => heads_numbers && !(is_open && follows_directly(track, index, axis)),
            Role::Counter => index == 0 && next.is_some(),
            Role::Number => false,
        };
        if is_label {
            if is_open {
                stacked.clear();
                is_open = false;
            }
            if stacked.len() == MAX_STACKED {
                stacked.remove(0);
            }
            stacked.push(cell);
            if matches!(role, Role::Year | Role::Date) {
                period = Some(cell);
            }
            surroundings.last_at.insert(axis.split(cell.at).1, cell);
            continue;
        }
        if !is_open {
            found.push(Stretch {
                context: surroundings.context(&stacked, period, axis),
                section: surroundings.section,
                stacked: stacked.clone(),
                numbers: Vec::new(),
            });
            is_open = true;
        }
        if let Some(stretch) = found.last_mut() {
            stretch.numbers.push(cell.at);
        }
    }
    found
}

/// A date straight after a number is one more value in a list, not the head of what follows.
fn follows_directly(track: &[Piece], index: usize, axis: Axis) -> bool {
    let along = |piece: &Piece| axis.split(piece.cell.at).1;
    index > 0 && along(&track[index - 1]) + 1 == along(&track[index])
}

impl<'a> Surroundings<'a> {
    fn context(&self, stacked: &[&'a Cell], period: Option<&'a Cell>, axis: Axis) -> Vec<&'a Cell> {
        let before_nearest = stacked
            .last()
            .and_then(|nearest| axis.split(nearest.at).1.checked_sub(1));
        let spanning = before_nearest.and_then(|distance| self.last_at.get(&distance).copied());
        let mut context: Vec<&Cell> = [spanning, self.section, period]
            .into_iter()
            .flatten()
            .collect();
        context.retain(|cell| stacked.iter().all(|own| own.at != cell.at));
        context
    }
}
