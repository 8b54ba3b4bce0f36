//! When two values are the same answer.

use tieout_compare::FindingKind as Kind;
use tieout_compare::aligned::{Rounding, decimals, named_fault, rounding};
use tieout_workbook::Value;
use tieout_workbook::number_format::{is_date, round_half_up};
use tieout_workbook::typed::possible_dates;

use crate::key::Tolerance;
use crate::layout::{folded, is_placeholder, number_in};
use crate::observation::Problem::{self, Doubt, Fault};

/// Rounding that moves a number by less than this share is never the point.
const SLIGHT: f64 = 5e-4;
/// The same for a number that keeps two decimals or more.
const SLIGHT_AT_CENTS: f64 = 5e-3;
/// How far rounding along the way, or an iteration that stops early, can carry a result.
const DRIFT: f64 = 1e-4;

/// How strictly one cell is compared.
#[derive(Clone, Copy, Default)]
pub(super) struct Standard<'a> {
    pub tolerance: Option<Tolerance>,
    /// The reference's number format, whose rounding counts.
    pub format: &'a str,
    pub is_typed: bool,
    /// Zero for blank is not taken for granted.
    pub minds_blanks: bool,
}

/// `None` if the value is right.
pub(super) fn compare(expected: &Value, found: &Value, standard: Standard) -> Option<Problem> {
    match (expected, found) {
        (Value::Unknown, _) | (_, Value::Unknown) => Some(Doubt(Kind::UnknownValue)),
        _ if expected == found => None,
        (Value::Error(_), _) => Some(Doubt(Kind::FaultyReference)),
        (_, Value::Error(_)) => Some(Fault(Kind::ErrorValue)),
        (Value::Number(expected), Value::Number(found)) => {
            compare_numbers(*expected, *found, standard)
        }
        (Value::Text(expected), Value::Text(found)) => compare_texts(expected, found),
        _ if is_blank(expected) && is_blank(found) => None,
        _ if is_nought(expected) && is_nought(found) => {
            standard.minds_blanks.then_some(Doubt(Kind::Wording))
        }
        (Value::Number(number), Value::Text(text)) | (Value::Text(text), Value::Number(number))
            if spells(text, *number, standard) =>
        {
            Some(Doubt(Kind::NumberAsText))
        }
        (Value::Bool(flag), Value::Text(text)) | (Value::Text(text), Value::Bool(flag))
            if text.eq_ignore_ascii_case(&flag.to_string()) =>
        {
            Some(Doubt(Kind::Wording))
        }
        _ if is_blank(found) => Some(Fault(Kind::MissingValue)),
        _ if is_blank(expected) => Some(Fault(Kind::ExtraCells)),
        _ => Some(Fault(Kind::WrongValue)),
    }
}

pub(super) fn compare_numbers(expected: f64, found: f64, standard: Standard) -> Option<Problem> {
    let wrong = Some(Fault(
        named_fault(expected, found).unwrap_or(Kind::WrongValue),
    ));
    if let Some(tolerance) = standard.tolerance {
        return if tolerance.admits(expected, found) {
            None
        } else {
            wrong
        };
    }
    if Tolerance::default().admits(expected, found) {
        return None;
    }
    if is_date(standard.format) {
        return if expected.floor() == found.floor() {
            Some(Doubt(Kind::Rounding))
        } else {
            wrong
        };
    }
    if is_slightly_rounded(expected, found)
        || (!standard.is_typed && is_slightly_rounded(found, expected))
    {
        return None;
    }
    let gap = (expected - found).abs() / expected.abs();
    let is_computed = !standard.is_typed && found.fract() != 0.0;
    match rounding(expected, found, standard.format, standard.is_typed) {
        Some(Rounding::AsShown) => None,
        _ if is_computed && gap <= DRIFT / 1000.0 => None,
        Some(_) => Some(Doubt(Kind::Rounding)),
        None if is_computed && gap <= DRIFT => Some(Doubt(Kind::Rounding)),
        None => wrong,
    }
}

fn is_slightly_rounded(exact: f64, rounded: f64) -> bool {
    let places = decimals(rounded);
    let most = if places >= 2 { SLIGHT_AT_CENTS } else { SLIGHT };
    places < decimals(exact)
        && Tolerance::default().admits(round_half_up(exact, places), rounded)
        && (exact - rounded).abs() <= most * exact.abs()
}

fn compare_texts(expected: &str, found: &str) -> Option<Problem> {
    if expected.split_whitespace().eq(found.split_whitespace()) {
        None
    } else if letters(expected) == letters(found) {
        Some(Doubt(Kind::Wording))
    } else {
        Some(Fault(Kind::WrongValue))
    }
}

fn letters(text: &str) -> String {
    folded(text).replace(|c: char| !c.is_alphanumeric(), "")
}

fn is_blank(value: &Value) -> bool {
    *value == Value::Empty || value.as_text().is_some_and(|text| text.trim().is_empty())
}

/// A dash or "n/a" is one way to write nothing.
pub(super) fn is_nought(value: &Value) -> bool {
    is_blank(value)
        || value.agrees_with(&Value::Number(0.0))
        || value.as_text().is_some_and(is_placeholder)
}

fn spells(text: &str, number: f64, standard: Standard) -> bool {
    let mut readings = number_in(text).into_iter().chain(possible_dates(text));
    let shown =
        tieout_workbook::number_format::show(&Value::Number(number), standard.format, false).text;
    shown.trim() == text.trim()
        || readings.any(|reading| compare_numbers(number, reading, standard).is_none())
}
