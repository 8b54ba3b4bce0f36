//! Answers in words. Rules can judge only a plain one: a single figure, a yes or no, or the very same words.

use tieout_workbook::number_format::round_half_up;
use tieout_workbook::typed::{TypedNumber, parse_number};

use super::{Effect, Finding, FindingKind, numbers};

/// Words around a figure that cannot change what it says.
const FILLER: [&str; 16] = [
    "a", "amount", "answer", "are", "comes", "equals", "final", "is", "it", "of", "result", "the",
    "to", "total", "value", "was",
];
/// What a figure may be counted in, without changing its size.
const UNITS: [&str; 20] = [
    "day",
    "days",
    "week",
    "weeks",
    "month",
    "months",
    "year",
    "years",
    "hours",
    "times",
    "units",
    "shares",
    "dollars",
    "usd",
    "euros",
    "eur",
    "pounds",
    "gbp",
    "invoices",
    "employees",
];
/// Groups of one-word answers that mean the same.
const SYNONYMS: [&[&str]; 6] = [
    &["yes", "true", "correct"],
    &["no", "false", "incorrect", "none", "nothing", "nil", "zero"],
    &[
        "up",
        "increase",
        "increased",
        "rose",
        "rise",
        "higher",
        "grew",
        "over",
        "above",
        "more",
    ],
    &[
        "down",
        "decrease",
        "decreased",
        "fell",
        "fall",
        "lower",
        "declined",
        "under",
        "below",
        "less",
    ],
    &["revenue", "sales", "turnover"],
    &["profit", "income", "earnings"],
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
    let same_words =
        reference.words.len() <= MAX_PLAIN_WORDS && reference.says_the_same_as(&answer);
    if reference.is_turned_round_in(&answer) {
        return finding(FindingKind::Answer, Effect::Fail);
    }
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
        _ if is_another_answer(expected, found) => finding(FindingKind::Answer, Effect::Fail),
        _ => finding(FindingKind::Answer, Effect::Review),
    }
}

/// Whether two answers are each a single word, and neither is another way to write the other.
pub fn is_another_answer(expected: &str, found: &str) -> bool {
    let (expected, found) = (Reading::of(expected), Reading::of(found));
    let ([one], [other], [], []) = (
        &expected.words[..],
        &found.words[..],
        &expected.figures[..],
        &found.figures[..],
    ) else {
        return false;
    };
    let (short, long) = if one.len() <= other.len() {
        (one, other)
    } else {
        (other, one)
    };
    let mut letters = long.chars();
    let is_abbreviation = short
        .chars()
        .all(|letter| letters.any(|next| next == letter));
    let has_same_stem = short
        .chars()
        .zip(long.chars())
        .take_while(|(a, b)| a == b)
        .count()
        >= 4;
    let are_synonyms = SYNONYMS
        .iter()
        .any(|group| group.contains(&one.as_str()) && group.contains(&other.as_str()));
    let are_words = one
        .chars()
        .chain(other.chars())
        .all(|letter| letter.is_ascii_alphabetic());
    are_words && !is_abbreviation && !has_same_stem && !are_synonyms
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
    /// A word such as "million" or "loss" that only one side has can change a figure's meaning, and so can their order.
    /// A unit that only one side names cannot.
    fn says_the_same_as(&self, other: &Self) -> bool {
        let (units, others) = (self.words_that_are(true), other.words_that_are(true));
        self.words_that_are(false) == other.words_that_are(false)
            && (units == others || units.is_empty() || others.is_empty())
    }

    fn words_that_are(&self, units: bool) -> Vec<&str> {
        let words = self.words.iter().map(String::as_str);
        words.filter(|word| UNITS.contains(word) == units).collect()
    }

    /// Whether the other has the same figure, with the two sides of a comparison changing places.
    fn is_turned_round_in(&self, other: &Self) -> bool {
        const COMPARING: [&str; 9] = [
            "exceed", "exceeds", "exceeded", "above", "below", "over", "under", "beat", "than",
        ];
        let differing: Vec<usize> = (0..self.words.len())
            .filter(|at| other.words.get(*at) != Some(&self.words[*at]))
            .collect();
        let [first, last] = differing[..] else {
            return false;
        };
        self.words.len() == other.words.len()
            && self.figures == other.figures
            && (&self.words[first], &self.words[last]) == (&other.words[last], &other.words[first])
            && self.words[first..last]
                .iter()
                .any(|word| COMPARING.contains(&word.as_str()))
    }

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
