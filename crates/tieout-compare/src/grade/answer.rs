//! Answers in words. Rules can judge only a plain one: a single figure, a yes or no, or the very same words.

use tieout_workbook::number_format::round_half_up;
use tieout_workbook::typed::{TypedNumber, parse_number};

use super::{Effect, Finding, FindingKind, numbers};

/// Words around a figure that cannot change what it says.
const FILLER: [&str; 16] = [
    "a", "amount", "answer", "are", "comes", "equals", "final", "is", "it", "of", "result", "the",
    "to", "total", "value", "was",
];
const MAX_PLAIN_WORDS: usize = 12;
const MAX_QUOTED_CHARACTERS: usize = 2_000;

/// Nothing if the answer is right.
pub(super) fn grade(expected: &str, found: &str) -> Option<Finding> {
    let quoted = |text: &str| {
        (!text.trim().is_empty()).then(|| {
            text.trim()
                .chars()
                .take(MAX_QUOTED_CHARACTERS)
                .collect::<String>()
        })
    };
    let finding = |kind, effect| Some(Finding::new(kind, effect, quoted(expected), quoted(found)));
    let (reference, answer) = (Reading::of(expected), Reading::of(found));
    if tokens(expected)
        .map(str::to_lowercase)
        .eq(tokens(found).map(str::to_lowercase))
    {
        return None;
    }
    let is_plain = reference.words.len() <= MAX_PLAIN_WORDS
        && answer
            .words
            .iter()
            .all(|word| reference.words.contains(word));
    // A word such as "million" or "loss" that only one side has can change the figure's meaning.
    let same_words = is_plain
        && reference
            .words
            .iter()
            .all(|word| answer.words.contains(word));
    let is_yes_or_no = |reading: &Reading| {
        reading.figures.is_empty()
            && matches!(&reading.words[..], [word] if word == "yes" || word == "no")
    };
    match (&reference.figures[..], &answer.figures[..]) {
        ([expected], [found])
            if same_words
                && reference
                    .currencies
                    .iter()
                    .zip(&answer.currencies)
                    .all(|(a, b)| a == b) =>
        {
            let places = expected.decimals as i32 + if expected.percent { 2 } else { 0 };
            let is_shown_so = numbers::equal(round_half_up(found.value, places), expected.value)
                && (found.value - expected.value).abs() <= 0.02 * expected.value.abs();
            match numbers::named_fault(expected.value, found.value) {
                _ if numbers::equal(expected.value, found.value) => None,
                _ if is_shown_so && found.decimals > expected.decimals && expected.decimals > 0 => {
                    finding(FindingKind::Rounding, Effect::Note)
                }
                _ if is_shown_so
                    || numbers::rounding(expected.value, found.value, "", true).is_some() =>
                {
                    finding(FindingKind::Rounding, Effect::Review)
                }
                Some(FindingKind::Factor100) if expected.percent != found.percent => {
                    finding(FindingKind::Factor100, Effect::Review)
                }
                named => finding(named.unwrap_or(FindingKind::Answer), Effect::Fail),
            }
        }
        _ if is_yes_or_no(&reference) && is_yes_or_no(&answer) => {
            if same_words {
                None
            } else {
                finding(FindingKind::Answer, Effect::Fail)
            }
        }
        _ => finding(FindingKind::Answer, Effect::Review),
    }
}

/// Every figure in a text.
pub(super) fn figures(text: &str) -> impl Iterator<Item = f64> {
    tokens(text)
        .filter_map(|token| parse_number(token, '.'))
        .map(|number| number.value)
}

struct Reading {
    figures: Vec<TypedNumber>,
    currencies: Vec<char>,
    /// In lower case, without the fillers.
    words: Vec<String>,
}

impl Reading {
    fn of(text: &str) -> Self {
        let words = tokens(text)
            .filter(|token| parse_number(token, '.').is_none())
            .map(str::to_lowercase);
        Self {
            figures: tokens(text)
                .filter_map(|token| parse_number(token, '.'))
                .collect(),
            currencies: text
                .chars()
                .filter(|character| "$€£¥₹".contains(*character))
                .collect(),
            words: words
                .filter(|word| !FILLER.contains(&word.as_str()))
                .collect(),
        }
    }
}

/// Without Markdown's marks and a sentence's punctuation.
fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text
        .split(|character: char| character.is_whitespace() || "|=*`\"\u{feff}".contains(character));
    pieces
        .map(|piece| piece.trim_end_matches(['.', ',', ':', ';', '!']))
        .filter(|token| !token.is_empty())
}
