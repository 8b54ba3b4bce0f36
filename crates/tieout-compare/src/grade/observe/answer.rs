//! Answers in words. Rules can judge only a plain one: a single figure, a yes or no, or the very same words.

use tieout_workbook::number_format::round_half_up;
use tieout_workbook::typed::{TypedNumber, parse_number};

use super::{Notes, Submission};
use crate::grade::observation::Observation;
use crate::grade::{Effect, numbers};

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

pub(super) fn observe(submission: Submission, notes: &mut Notes) {
    let (reference, output) = (&submission.task.reference, submission.output);
    if !reference.has_text() {
        return;
    }
    let Some(difference) = compare(&reference.text, &output.text) else {
        notes.tally.fixed += 1;
        return;
    };
    let mut finding = difference
        .observation
        .finding(quoted(&reference.text), quoted(&output.text));
    notes.tally.fixed += usize::from(finding.effect == Effect::Note);
    // Beside files, a text is usually a remark on them, and the answer may be in the files.
    if difference.is_excused
        || !reference.files.is_empty()
        || submission.own_files().next().is_some()
    {
        finding.excuse();
    }
    notes.findings.push(finding);
}

struct Difference {
    observation: Observation,
    is_excused: bool,
}

impl From<Observation> for Difference {
    fn from(observation: Observation) -> Self {
        Self {
            observation,
            is_excused: false,
        }
    }
}

fn quoted(text: &str) -> Option<String> {
    let quoted: String = text.trim().chars().take(MAX_QUOTED_CHARACTERS).collect();
    if quoted.is_empty() {
        None
    } else {
        Some(quoted)
    }
}

/// Nothing if the answer is right.
fn compare(expected: &str, found: &str) -> Option<Difference> {
    if tokens(expected)
        .map(str::to_lowercase)
        .eq(tokens(found).map(str::to_lowercase))
    {
        return None;
    }
    let (reference, answer) = (Reading::of(expected), Reading::of(found));
    if reference.is_turned_round_in(&answer) {
        return Some(Observation::WrongAnswer.into());
    }
    let same_words =
        reference.words.len() <= MAX_PLAIN_WORDS && reference.says_the_same_as(&answer);
    let same_currencies = reference
        .currencies
        .iter()
        .zip(&answer.currencies)
        .all(|(a, b)| a == b);
    if let ([expected], [found]) = (&reference.figures[..], &answer.figures[..])
        && same_words
        && same_currencies
    {
        return compare_figures(expected, found);
    }
    let are_yes_or_no = reference.is_yes_or_no() && answer.is_yes_or_no();
    if are_yes_or_no && same_words {
        None
    } else if are_yes_or_no || is_another_answer(expected, found) {
        Some(Observation::WrongAnswer.into())
    } else {
        Some(Observation::UnclearAnswer.into())
    }
}

fn compare_figures(expected: &TypedNumber, found: &TypedNumber) -> Option<Difference> {
    if numbers::equal(expected.value, found.value) {
        return None;
    }
    let places = expected.decimals as i32 + if expected.percent { 2 } else { 0 };
    let is_shown_so = numbers::equal(round_half_up(found.value, places), expected.value)
        && (found.value - expected.value).abs() <= 0.02 * expected.value.abs();
    if is_shown_so && found.decimals > expected.decimals && expected.decimals > 0 {
        return Some(Observation::RoundedAsShown.into());
    }
    if is_shown_so || numbers::rounding(expected.value, found.value, "", true).is_some() {
        return Some(Observation::Rounded.into());
    }
    let observation =
        numbers::slip(expected.value, found.value).unwrap_or(Observation::WrongAnswer);
    Some(Difference {
        observation,
        // "12.5" may be meant as a percentage.
        is_excused: observation == Observation::Factor100 && expected.percent != found.percent,
    })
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
    fn is_yes_or_no(&self) -> bool {
        self.figures.is_empty()
            && matches!(&self.words[..], [word] if word == "yes" || word == "no")
    }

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
