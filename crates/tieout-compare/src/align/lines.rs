//! Matches the rows, or the columns, of two sheets.
//!
//! Lines that are plainly the same become anchors. The longest chain of anchors that keeps its order stays in place,
//! the others have moved, and the lines between anchors are matched by likeness and at last by position.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;
use tieout_workbook::{LineMapping, Run};

use super::tokens::{Entry, mix, shared, similarity};

/// A long line votes with its smallest tokens, which are a fair sample.
const VOTING_TOKENS: usize = 256;
/// The most pairs of lines that are compared one by one in one gap.
const MAX_PAIRS: usize = 20_000;
const ALIKE: f32 = 0.25;
/// A line must be this alike to count as moved, and not as deleted and added.
const MOVED: f32 = 0.6;

/// The tokens of each line up to the last filled one.
pub(super) struct Lines {
    starts: Vec<usize>,
    /// Sorted within each line.
    tokens: Vec<u64>,
    /// Of each line's content; 0 for a blank one.
    hashes: Vec<u64>,
}

impl Lines {
    /// `locate` gives a cell's line and a salt for its tokens, or leaves it out.
    pub(super) fn new(entries: &[Entry], locate: impl Fn(&Entry) -> Option<(u32, u32)>) -> Self {
        let located = || {
            entries.iter().filter_map(|entry| {
                locate(entry).map(|(line, salt)| (line as usize, u64::from(salt), entry))
            })
        };
        let count = located().map(|(line, ..)| line + 1).max().unwrap_or(0);
        let (mut starts, mut hashes) = (vec![0; count + 1], vec![0u64; count]);
        located().for_each(|(line, _, entry)| starts[line + 1] += entry.tokens().count());
        (0..count).for_each(|line| starts[line + 1] += starts[line]);
        let (mut tokens, mut next) = (vec![0; starts[count]], starts.clone());
        for (line, salt, entry) in located() {
            hashes[line] = hashes[line].wrapping_add(mix(entry.content, salt));
            for token in entry.tokens() {
                tokens[next[line]] = mix(token, salt);
                next[line] += 1;
            }
        }
        starts
            .windows(2)
            .for_each(|ends| tokens[ends[0]..ends[1]].sort_unstable());
        Self {
            starts,
            tokens,
            hashes,
        }
    }

    fn len(&self) -> usize {
        self.hashes.len()
    }

    fn of(&self, line: usize) -> &[u64] {
        &self.tokens[self.starts[line]..self.starts[line + 1]]
    }

    fn is_blank(&self, line: usize) -> bool {
        self.of(line).is_empty()
    }
}

/// `limit` is the number of lines in the grid.
pub(super) fn align(ours: &Lines, theirs: &Lines, limit: u32) -> LineMapping {
    let mut matcher = Matcher {
        ours,
        theirs,
        to: vec![None; ours.len()],
        taken: vec![false; theirs.len()],
    };
    matcher.match_ends();
    matcher.match_unique_lines();
    matcher.match_by_votes();
    matcher.drop_weak_moves();
    for (ours, theirs) in matcher.gaps() {
        matcher.match_equal_in_order(ours, theirs);
    }
    matcher.match_moved_lines();
    for (ours, theirs) in matcher.gaps() {
        matcher.match_alike_in_order(ours, theirs);
    }
    matcher.finish(limit as usize)
}

struct Matcher<'a> {
    ours: &'a Lines,
    theirs: &'a Lines,
    to: Vec<Option<usize>>,
    taken: Vec<bool>,
}

impl Matcher<'_> {
    fn pair(&mut self, ours: usize, theirs: usize) {
        (self.to[ours], self.taken[theirs]) = (Some(theirs), true);
    }

    fn are_free(&self, ours: usize, theirs: usize) -> bool {
        self.to[ours].is_none() && !self.taken[theirs]
    }

    fn likeness(&self, ours: usize, theirs: usize) -> f32 {
        if self.ours.hashes[ours] == self.theirs.hashes[theirs] {
            1.0
        } else {
            similarity(self.ours.of(ours), self.theirs.of(theirs))
        }
    }

    /// The filled lines that have no match yet.
    fn open_lines(&self, ours: Range<usize>, theirs: Range<usize>) -> (Vec<usize>, Vec<usize>) {
        (
            ours.filter(|line| self.to[*line].is_none() && !self.ours.is_blank(*line))
                .collect(),
            theirs
                .filter(|line| !self.taken[*line] && !self.theirs.is_blank(*line))
                .collect(),
        )
    }

    fn all_open_lines(&self) -> (Vec<usize>, Vec<usize>) {
        self.open_lines(0..self.ours.len(), 0..self.theirs.len())
    }

    fn match_ends(&mut self) {
        let (ours, theirs) = (&self.ours.hashes, &self.theirs.hashes);
        let head = ours.iter().zip(theirs).take_while(|(a, b)| a == b).count();
        let tail = ours[head..]
            .iter()
            .rev()
            .zip(theirs[head..].iter().rev())
            .take_while(|(a, b)| a == b)
            .count();
        (0..head).for_each(|line| self.pair(line, line));
        (1..=tail).for_each(|back| self.pair(ours.len() - back, theirs.len() - back));
    }

    fn match_unique_lines(&mut self) {
        let (ours, theirs) = self.all_open_lines();
        let pairs = unique_pairs(
            ours.iter().map(|line| (self.ours.hashes[*line], *line)),
            theirs.iter().map(|line| (self.theirs.hashes[*line], *line)),
        );
        pairs
            .into_iter()
            .for_each(|(ours, theirs)| self.pair(ours, theirs));
    }

    /// Each token that only one line of each side has votes for that pair.
    fn match_by_votes(&mut self) {
        fn ballots<'a>(lines: &'a Lines, open: &'a [usize]) -> impl Iterator<Item = (u64, usize)> {
            open.iter().flat_map(|line| {
                lines
                    .of(*line)
                    .chunk_by(u64::eq)
                    .take(VOTING_TOKENS)
                    .map(|same| (same[0], *line))
            })
        }
        let (ours, theirs) = self.all_open_lines();
        let mut votes = unique_pairs(ballots(self.ours, &ours), ballots(self.theirs, &theirs));
        votes.sort_unstable();
        let mut ranked: Vec<(usize, (usize, usize))> = votes
            .chunk_by(|a, b| a == b)
            .map(|same| (same.len(), same[0]))
            .collect();
        ranked.sort_by_key(|(count, (ours, theirs))| {
            (std::cmp::Reverse(*count), ours.abs_diff(*theirs))
        });
        for (_, (ours, theirs)) in ranked {
            if self.are_free(ours, theirs) && self.likeness(ours, theirs) >= ALIKE {
                self.pair(ours, theirs);
            }
        }
    }

    fn could_have_moved(&self, ours: usize, theirs: usize) -> bool {
        let likeness = self.likeness(ours, theirs);
        likeness == 1.0
            || (likeness >= MOVED && shared(self.ours.of(ours), self.theirs.of(theirs)) > 1)
    }

    fn drop_weak_moves(&mut self) {
        let in_order = self.in_order();
        for ours in 0..self.to.len() {
            if let Some(theirs) = self.to[ours].filter(|theirs| {
                in_order.binary_search(&(ours, *theirs)).is_err()
                    && !self.could_have_moved(ours, *theirs)
            }) {
                (self.to[ours], self.taken[theirs]) = (None, false);
            }
        }
    }

    fn in_order(&self) -> Vec<(usize, usize)> {
        let pairs: Vec<(usize, usize)> = self
            .to
            .iter()
            .enumerate()
            .filter_map(|(ours, theirs)| Some((ours, (*theirs)?)))
            .collect();
        longest_rising(&pairs, |(_, theirs)| *theirs)
            .into_iter()
            .map(|index| pairs[index])
            .collect()
    }

    /// The stretches between matches that are in order. The last one is what follows the last match.
    fn gaps(&self) -> Vec<(Range<usize>, Range<usize>)> {
        let (mut gaps, mut from) = (Vec::new(), (0, 0));
        for (ours, theirs) in self.in_order() {
            if ours > from.0 && theirs > from.1 {
                gaps.push((from.0..ours, from.1..theirs));
            }
            from = (ours + 1, theirs + 1);
        }
        gaps.push((from.0..self.ours.len(), from.1..self.theirs.len()));
        gaps
    }

    /// For lines that stand several times. A match may skip only about as many lines as one side has to spare.
    fn match_equal_in_order(&mut self, ours: Range<usize>, theirs: Range<usize>) {
        let (ours, theirs) = self.open_lines(ours, theirs);
        let mut positions = queues(theirs.iter().map(|line| self.theirs.hashes[*line]));
        let mut next = 0;
        for (index, line) in ours.iter().enumerate() {
            let Some(queue) = positions.get_mut(&self.ours.hashes[*line]) else {
                continue;
            };
            while queue.pop_front_if(|position| *position < next).is_some() {}
            let spare = (theirs.len() - next).saturating_sub(ours.len() - index);
            if let Some(position) = queue.pop_front_if(|position| *position <= next + spare + 1) {
                self.pair(*line, theirs[position]);
                next = position + 1;
            }
        }
    }

    fn match_moved_lines(&mut self) {
        // With nothing out of order, what is left was edited in place, however like another line it has become.
        if self.in_order().len() == self.to.iter().flatten().count()
            && self.all_open_lines().0.len() < 4
        {
            return;
        }
        let (ours, theirs) = self.all_open_lines();
        let mut positions = queues(theirs.iter().map(|line| self.theirs.hashes[*line]));
        for line in ours {
            if let Some(position) = positions
                .get_mut(&self.ours.hashes[line])
                .and_then(VecDeque::pop_front)
            {
                self.pair(line, theirs[position]);
            }
        }
    }

    /// The pairing in order whose likenesses have the greatest sum.
    fn match_alike_in_order(&mut self, ours: Range<usize>, theirs: Range<usize>) {
        let (ours, theirs) = self.open_lines(ours, theirs);
        if ours.len() * theirs.len() > MAX_PAIRS {
            return;
        }
        let width = theirs.len() + 1;
        let mut best = vec![0f32; (ours.len() + 1) * width];
        for (i, j) in (0..ours.len())
            .rev()
            .flat_map(|i| (0..theirs.len()).rev().map(move |j| (i, j)))
        {
            let likeness = self.likeness(ours[i], theirs[j]);
            let paired = if likeness >= ALIKE {
                likeness + best[(i + 1) * width + j + 1]
            } else {
                0.0
            };
            best[i * width + j] = paired
                .max(best[(i + 1) * width + j])
                .max(best[i * width + j + 1]);
        }
        let (mut i, mut j) = (0, 0);
        while i < ours.len() && j < theirs.len() {
            let likeness = self.likeness(ours[i], theirs[j]);
            if likeness >= ALIKE && likeness + best[(i + 1) * width + j + 1] >= best[i * width + j]
            {
                self.pair(ours[i], theirs[j]);
                (i, j) = (i + 1, j + 1);
            } else if best[(i + 1) * width + j] >= best[i * width + j + 1] {
                i += 1;
            } else {
                j += 1;
            }
        }
    }

    /// Pairs what is left in each gap by position, and all lines past the last match to the end of the grid.
    fn finish(mut self, limit: usize) -> LineMapping {
        let mut gaps = self.gaps();
        let (our_tail, their_tail) = gaps.pop().unwrap_or_default();
        for (ours, theirs) in gaps {
            let ours: Vec<usize> = ours.filter(|line| self.to[*line].is_none()).collect();
            let theirs: Vec<usize> = theirs.filter(|line| !self.taken[*line]).collect();
            let count = ours.len().min(theirs.len());
            let (top, bottom) = (
                (&ours[..count], &theirs[..count]),
                (&ours[ours.len() - count..], &theirs[theirs.len() - count..]),
            );
            let (ours, theirs) = if self.like_with_like(bottom) > self.like_with_like(top) {
                bottom
            } else {
                top
            };
            ours.iter()
                .zip(theirs)
                .for_each(|(ours, theirs)| self.pair(*ours, *theirs));
        }
        let run = |from: usize, to: usize, len: usize| Run {
            from: from as u32,
            to: to as u32,
            len: len as u32,
        };
        let mut runs: Vec<Run> = self
            .to
            .iter()
            .enumerate()
            .filter_map(|(from, to)| Some(run(from, (*to)?, 1)))
            .collect();
        let ours =
            (our_tail.start..limit).filter(|line| self.to.get(*line).is_none_or(Option::is_none));
        let theirs = (their_tail.start..limit).filter(|line| self.taken.get(*line) != Some(&true));
        for (from, to) in ours.zip(theirs) {
            let past_both = from >= our_tail.end && to >= their_tail.end;
            runs.push(run(
                from,
                to,
                if past_both { limit - from.max(to) } else { 1 },
            ));
            if past_both {
                break;
            }
        }
        LineMapping::new(runs)
    }

    /// How many of the pairs are both blank or both filled.
    fn like_with_like(&self, (ours, theirs): (&[usize], &[usize])) -> usize {
        ours.iter()
            .zip(theirs)
            .filter(|(a, b)| self.ours.is_blank(**a) == self.theirs.is_blank(**b))
            .count()
    }
}

/// The pairs of places of the keys that stand exactly once on each side.
pub(super) fn unique_pairs<T: Copy + Ord>(
    ours: impl Iterator<Item = (u64, T)>,
    theirs: impl Iterator<Item = (u64, T)>,
) -> Vec<(T, T)> {
    let mut seen: FxHashMap<u64, (T, Option<T>, bool)> = FxHashMap::default();
    for (key, place) in ours {
        seen.entry(key)
            .and_modify(|(.., repeated)| *repeated = true)
            .or_insert((place, None, false));
    }
    for (key, place) in theirs {
        seen.entry(key)
            .and_modify(|(_, other, repeated)| *repeated |= other.replace(place).is_some());
    }
    seen.into_values()
        .filter(|(_, _, repeated)| !repeated)
        .filter_map(|(ours, theirs, _)| Some((ours, theirs?)))
        .collect()
}

fn queues(keys: impl Iterator<Item = u64>) -> FxHashMap<u64, VecDeque<usize>> {
    let mut positions: FxHashMap<u64, VecDeque<usize>> = FxHashMap::default();
    keys.enumerate()
        .for_each(|(position, key)| positions.entry(key).or_default().push_back(position));
    positions
}

/// The indexes of a longest subsequence whose keys rise.
pub(crate) fn longest_rising<T>(items: &[T], key: impl Fn(&T) -> usize) -> Vec<usize> {
    let (mut ends, mut before): (Vec<usize>, Vec<Option<usize>>) = (Vec::new(), Vec::new());
    for (index, item) in items.iter().enumerate() {
        let length = ends.partition_point(|end| key(&items[*end]) < key(item));
        before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        if length == ends.len() {
            ends.push(index)
        } else {
            ends[length] = index
        }
    }
    let mut chain: Vec<usize> =
        std::iter::successors(ends.last().copied(), |index| before[*index]).collect();
    chain.reverse();
    chain
}
