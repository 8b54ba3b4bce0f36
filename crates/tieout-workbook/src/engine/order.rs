//! How Excel orders values and matches texts.

use std::cmp::Ordering;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::halt::{Eval, require, uncertain};
use crate::model::{Value, significant};

/// The signs in Excel's order. All come before digits, and digits before letters.
const SIGNS: &str = " \u{a0}\t\n\r!\"#$%&()*,./:;?@[\\]^_`{|}~+<=>";

/// The comparison operators see 15 digits.
#[inline]
pub(super) fn of_rounded(left: f64, right: f64) -> Ordering {
    if left != right && (left - right).abs() < left.abs() * 1e-14 {
        return of_numbers(significant(left, 15), significant(right, 15));
    }
    of_numbers(left, right)
}

#[inline]
fn of_numbers(left: f64, right: f64) -> Ordering {
    left.partial_cmp(&right).unwrap_or(Ordering::Equal)
}

/// Numbers come first, then texts, logical values, errors and blanks.
pub(super) fn rank(value: &Value) -> u8 {
    match value {
        Value::Number(_) => 0,
        Value::Text(_) => 1,
        Value::Bool(_) => 2,
        Value::Error(_) => 3,
        Value::Empty | Value::Unknown => 4,
    }
}

#[inline]
pub(super) fn of_values(left: &Value, right: &Value) -> Eval<Ordering> {
    Ok(match (left, right) {
        (Value::Number(left), Value::Number(right)) => of_numbers(*left, *right),
        (Value::Text(left), Value::Text(right)) => of_texts(left, right)?,
        (Value::Bool(left), Value::Bool(right)) => left.cmp(right),
        _ => rank(left).cmp(&rank(right)),
    })
}

/// Equal in type and value, in any letter case.
#[inline]
pub(super) fn is_same(left: &Value, right: &Value) -> bool {
    match (left, right) {
        (Value::Text(left), Value::Text(right)) => is_same_text(left, right),
        _ => left == right,
    }
}

#[inline]
pub(super) fn is_same_text(left: &str, right: &str) -> bool {
    left.eq_ignore_ascii_case(right)
        || !(left.is_ascii() && right.is_ascii()) && folded(left).eq(folded(right))
}

/// The characters in lower case, one for one.
pub(super) fn folded(text: &str) -> impl Iterator<Item = char> {
    text.chars()
        .map(|letter| letter.to_lowercase().next().unwrap_or(letter))
}

/// A total order for sorting, which is [`of_values`] wherever that is known.
pub(super) fn presumed(left: &Value, right: &Value) -> Ordering {
    match (left, right) {
        (Value::Text(left), Value::Text(right)) => collate(left, right),
        _ => of_values(left, right).unwrap_or(Ordering::Equal),
    }
}

/// The order of other scripts and signs depends on the machine's language.
fn of_texts(left: &str, right: &str) -> Eval<Ordering> {
    if !(left.is_ascii() && right.is_ascii()) {
        let difference = base_letters(left)
            .zip(base_letters(right))
            .find(|(a, b)| a != b);
        if let Some((a, b)) = difference {
            let (first, last) = (a.min(b), a.max(b));
            require(
                is_ordered(first) && (is_ordered(last) || is_ideograph(last)),
                uncertain(),
            )?;
        }
    }
    Ok(collate(left, right))
}

/// Accents, hyphens and apostrophes only break ties.
fn collate(left: &str, right: &str) -> Ordering {
    let by_letters = base_letters(left)
        .map(weight)
        .cmp(base_letters(right).map(weight));
    by_letters
        .then_with(|| left.chars().count().cmp(&right.chars().count()))
        .then_with(|| folded(left).cmp(folded(right)))
}

fn base_letters(text: &str) -> impl Iterator<Item = char> {
    folded(text)
        .nfd()
        .filter(|letter| !matches!(letter, '-' | '\'') && !is_combining_mark(*letter))
}

fn weight(letter: char) -> usize {
    let sign = if letter.is_alphanumeric() {
        None
    } else {
        SIGNS.find(letter)
    };
    sign.unwrap_or(SIGNS.len() + letter as usize)
}

fn is_ordered(letter: char) -> bool {
    matches!(letter, '0'..='9' | 'a'..='z' | 'α'..='ω' | 'а'..='я') || SIGNS.contains(letter)
}

fn is_ideograph(letter: char) -> bool {
    letter.is_alphabetic() && letter >= '\u{1100}'
}

/// A text with `*` and `?`, and `~` to take one of them as it is.
pub(super) struct Pattern(Vec<Piece>);

#[derive(Clone, Copy, PartialEq)]
enum Piece {
    Letter(char),
    AnyOne,
    AnyRun,
}

impl Pattern {
    pub(super) fn is_in(text: &str) -> bool {
        text.contains(['*', '?', '~'])
    }

    pub(super) fn new(text: &str) -> Self {
        let (mut pieces, mut letters) = (Vec::new(), folded(text).peekable());
        while let Some(letter) = letters.next() {
            pieces.push(match letter {
                '*' => Piece::AnyRun,
                '?' => Piece::AnyOne,
                '~' => Piece::Letter(letters.next_if(|it| "*?~".contains(*it)).unwrap_or('~')),
                _ => Piece::Letter(letter),
            });
        }
        Self(pieces)
    }

    /// The same, with anything after it.
    pub(super) fn followed_by_anything(mut self) -> Self {
        self.0.push(Piece::AnyRun);
        self
    }

    pub(super) fn matches(&self, text: &str) -> bool {
        let (mut rest, mut next) = (text.chars(), 0);
        // Where to go on if the latest `*` must take one more character.
        let mut retry = None;
        loop {
            let piece = self.0.get(next);
            next += 1;
            if piece == Some(&Piece::AnyRun) {
                if next == self.0.len() {
                    return true;
                }
                retry = Some((rest.clone(), next));
                continue;
            }
            match (piece, rest.next()) {
                (None, None) => return true,
                (Some(Piece::AnyOne), Some(_)) => continue,
                (Some(Piece::Letter(wanted)), Some(found))
                    if found.to_lowercase().next() == Some(*wanted) =>
                {
                    continue;
                }
                _ => {}
            }
            let Some((from, piece)) = &mut retry else {
                return false;
            };
            if from.next().is_none() {
                return false;
            }
            (rest, next) = (from.clone(), *piece);
        }
    }
}
