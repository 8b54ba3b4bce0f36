//! A label, reduced to the forms in which it is compared with others.

use super::lexicon::{Lexicon, folded, words};
use super::period::{iso_date, only_date, periods_of, with_plain_periods};
use super::unit::{may_not_be_an_amount, stated_unit, without_unit};

/// Words that tell how a line enters a sum, not what it is.
const OPERATORS: [&str; 3] = ["less", "minus", "plus"];
/// Words that a label may leave out, at the risk of meaning something else.
const OPTIONAL: [&str; 10] = [
    "total", "percent", "day", "year", "yr", "period", "month", "quarter", "amount", "rate",
];

/// How well two labels agree, the best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Agreement {
    /// The same words, in any case, order or number.
    Words,
    /// Synonyms, or other spellings of a period.
    Meaning,
    /// One of them says less, as "Revenue" does of "Total revenue". A wrong number here proves nothing.
    Loose,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Label {
    pub(super) words: String,
    pub(super) meaning: String,
    pub(super) loose: Vec<String>,
    pub unit: Option<f64>,
    /// It is a ratio, a price or a count, perhaps.
    pub may_not_be_an_amount: bool,
    pub is_percent: bool,
    /// It may be shown as a negative.
    pub is_cost: bool,
    pub is_total: bool,
}

impl Label {
    pub(crate) fn new(text: &str, lexicon: &Lexicon) -> Self {
        let text = folded(text);
        if let Some(serial) = only_date(&text) {
            return Self::of_date(serial);
        }
        let stripped = without_unit(&text);
        let mut plain = words(&with_plain_bounds(&stripped));
        let is_subtracted = plain
            .first()
            .is_some_and(|first| first == "less" || first == "minus");
        if plain.len() > 1 && OPERATORS.contains(&plain[0].as_str()) {
            plain.remove(0);
        }
        let meanings = lexicon.meanings(&with_plain_periods(&plain));
        let is_total = meanings
            .iter()
            .any(|word| word == "total" || word == "subtotal");
        let mut loose = vec![
            sorted(
                meanings
                    .iter()
                    .filter(|word| !OPTIONAL.contains(&word.as_str())),
            ),
            sorted(meanings.iter().filter(|word| *word != "total")),
            sorted(meanings.iter().filter(|word| *word != "percent")),
        ];
        if let Some((before, _)) = stripped.split_once(['(', '[']) {
            loose.push(sorted(
                &lexicon.meanings(&with_plain_periods(&words(before))),
            ));
        }
        if is_total {
            loose.push("total".into());
        }
        if let Some(number) = plain
            .iter()
            .find_map(|word| word.strip_prefix(['y', 'm', 'p'])?.parse::<u8>().ok())
        {
            loose.push(number.to_string());
        }
        let meaning = sorted(&meanings);
        loose.retain(|form| !form.is_empty() && *form != meaning);
        loose.dedup();
        Self {
            words: sorted(&plain),
            meaning,
            loose,
            unit: stated_unit(&text),
            may_not_be_an_amount: may_not_be_an_amount(&text),
            is_percent: plain.iter().any(|word| word == "percent"),
            is_cost: is_subtracted || meanings.iter().any(|word| lexicon.is_cost(word)),
            is_total,
        }
    }

    fn of_date(serial: f64) -> Self {
        let day = iso_date(serial);
        Self {
            loose: periods_of(&day).iter().map(sorted).collect(),
            words: day.clone(),
            meaning: day,
            ..Self::default()
        }
    }

    /// Whether it is only a period or a count, such as FY25, "Year 3" or "1-30 days".
    pub(crate) fn is_period(&self) -> bool {
        self.meanings().any(is_dated)
            && self
                .meanings()
                .all(|word| is_dated(word) || OPTIONAL.contains(&word))
    }

    /// It has only a unit or punctuation.
    pub(crate) fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub(crate) fn agreement(&self, other: &Self) -> Option<Agreement> {
        if self.is_empty() || other.is_empty() {
            None
        } else if self.words == other.words {
            Some(Agreement::Words)
        } else if self.meaning == other.meaning {
            Some(Agreement::Meaning)
        } else if self.loose.contains(&other.meaning) || other.loose.contains(&self.meaning) {
            Some(Agreement::Loose)
        } else {
            None
        }
    }

    pub(crate) fn means(&self, other: &Self) -> bool {
        self.agreement(other)
            .is_some_and(|agreement| agreement < Agreement::Loose)
    }

    /// Its words, each phrase that has synonyms as the one word for them.
    pub(crate) fn meanings(&self) -> impl Iterator<Item = &str> {
        self.meaning.split_whitespace()
    }

    pub(crate) fn plain_words(&self) -> impl Iterator<Item = &str> {
        self.words.split_whitespace()
    }

    /// The forms under which it is filed. Two labels that agree share one.
    pub(super) fn forms(&self) -> impl Iterator<Item = &String> {
        [&self.words, &self.meaning].into_iter().chain(&self.loose)
    }
}

fn is_dated(word: &str) -> bool {
    word.trim_start_matches("month")
        .trim_start_matches(['q', 'h', 'y'])
        .starts_with(|c: char| c.is_ascii_digit())
}

/// Spells the open end of an ageing bucket in one way: "61+" is "over 60".
fn with_plain_bounds(text: &str) -> String {
    if let Some((number, rest)) = text.split_once('+')
        && let Ok(first) = number.trim().parse::<u32>()
    {
        return format!("over {} {rest}", first - u32::from(first % 10 == 1));
    }
    text.replace("more than ", "over ")
}

fn sorted<'a>(words: impl IntoIterator<Item = &'a String>) -> String {
    let mut words: Vec<&str> = words.into_iter().map(String::as_str).collect();
    words.sort_unstable();
    words.dedup();
    words.join(" ")
}
