//! Which way a sentence says that something went, and whether it commits to it.

const UP: &[&str] = &[
    "over",
    "above",
    "ahead",
    "exceed",
    "exceeds",
    "exceeded",
    "higher",
    "more",
    "greater",
    "up",
    "rise",
    "rises",
    "rose",
    "risen",
    "increase",
    "increased",
    "increases",
    "grew",
    "grown",
    "gain",
    "gained",
    "surplus",
    "overspend",
    "overspends",
    "overspent",
    "overrun",
    "overstated",
    "profit",
];
const DOWN: &[&str] = &[
    "under",
    "below",
    "behind",
    "short",
    "lower",
    "less",
    "fewer",
    "down",
    "fall",
    "falls",
    "fell",
    "fallen",
    "decrease",
    "decreased",
    "decreases",
    "decline",
    "declined",
    "drop",
    "dropped",
    "shrank",
    "loss",
    "lost",
    "deficit",
    "shortfall",
    "saved",
    "saving",
    "savings",
    "underspend",
    "underspent",
    "understated",
];
/// Words that may take back what a sentence seems to say.
const HEDGES: &[&str] = &[
    "not",
    "no",
    "never",
    "neither",
    "nor",
    "isn",
    "wasn",
    "aren",
    "weren",
    "doesn",
    "didn",
    "cannot",
    "unable",
    "maybe",
    "perhaps",
    "possibly",
    "could",
    "might",
    "either",
    "second",
    "third",
    "runner",
    "except",
    "instead",
    "wrong",
    "incorrect",
];
/// How many bytes away from a figure a word still speaks of it.
const REACH: usize = 45;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Up,
    Down,
}

fn words_with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty());
    words.map(move |word| (word.as_ptr() as usize - text.as_ptr() as usize, word))
}

/// The word of direction nearest to the figure between two offsets of a folded text, and where that word is.
pub(crate) fn direction_near(text: &str, start: usize, end: usize) -> Option<(Direction, usize)> {
    let mut nearest: Option<(usize, Direction, usize)> = None;
    for (offset, word) in words_with_offsets(text) {
        let direction = match (UP.contains(&word), DOWN.contains(&word)) {
            (true, _) => Direction::Up,
            (_, true) => Direction::Down,
            _ => continue,
        };
        let between = if offset < start {
            &text[offset + word.len()..start]
        } else {
            &text[end.min(offset)..offset]
        };
        // "Profit fell" is told by its verb, and a word past another clause is about another figure.
        let distance = between.len() + if word == "profit" { REACH / 2 } else { 0 };
        let is_another_clause = [", and ", " but ", " while ", " against "]
            .iter()
            .any(|joint| between.contains(joint));
        if distance <= REACH
            && !is_another_clause
            && nearest.is_none_or(|(least, ..)| distance < least)
        {
            nearest = Some((distance, direction, offset));
        }
    }
    nearest.map(|(_, direction, offset)| (direction, offset))
}

pub(crate) fn is_hedged(text: &str) -> bool {
    words_with_offsets(text).any(|(_, word)| HEDGES.contains(&word))
}
