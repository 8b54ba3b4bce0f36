//! Texts that Excel, in US English settings, reads as numbers, dates or times.

use super::calendar::{Calendar, Day, THIS_YEAR};
use super::halt::{Eval, VALUE, uncertain};

use crate::typed::MONTHS;

pub(super) fn flag(text: &str) -> Option<bool> {
    if text.eq_ignore_ascii_case("true") {
        Some(true)
    } else {
        text.eq_ignore_ascii_case("false").then_some(false)
    }
}

pub(super) fn number(text: &str, calendar: Calendar) -> Eval<f64> {
    let text = text.trim_matches(' ');
    if text.len() > 64 || !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return Err(VALUE);
    }
    if let Some(number) = amount(text).or_else(|| mixed_fraction(text)) {
        return Ok(number);
    }
    moment(text, calendar).map(|(day, time)| day.unwrap_or(0) as f64 + time)
}

/// A date, a time, or both. The time may be more than a day.
pub(super) fn moment(text: &str, calendar: Calendar) -> Eval<(Option<i64>, f64)> {
    // Whether these are read depends on the machine's language.
    if !text.is_ascii() {
        let is_local_mark = |it: char| "£¥￥年月日".contains(it) || it.is_numeric();
        let is_local = text
            .chars()
            .all(|it| is_local_mark(it) || " ,.-".contains(it));
        return Err(if is_local { uncertain() } else { VALUE });
    }
    let lower = text.trim_matches(' ').to_ascii_lowercase();
    let (day_text, time) = match time_start(&lower) {
        Some(start) => (
            lower[..start].trim_end(),
            time(&lower[start..]).ok_or(VALUE)?,
        ),
        None => (&*lower, 0.0),
    };
    if day_text.is_empty() && !lower.is_empty() {
        return Ok((None, time));
    }
    let day = day(day_text, calendar.day_first).ok_or(VALUE)?;
    Ok((Some(calendar.serial(day).map_err(|_| VALUE)?), time))
}

/// Such as `1,250.5`, `-$12`, `($300)`, `5%` or `1e3`.
fn amount(text: &str) -> Option<f64> {
    let (mut rest, mut sign, mut has_currency, mut is_percent) = (text, None, false, false);
    loop {
        rest = rest.trim_matches(' ');
        if let (Some(inner), false) = (rest.strip_prefix(['$', '€']), has_currency) {
            (rest, has_currency) = (inner, true);
        } else if let (Some(inner), false) = (rest.strip_suffix('€'), has_currency) {
            (rest, has_currency) = (inner, true);
        } else if let (Some(inner), false) = (rest.strip_suffix('%'), is_percent) {
            (rest, is_percent) = (inner, true);
        } else if sign.is_some() {
            break;
        } else if let Some(inner) = rest.strip_prefix('(') {
            (rest, sign) = (inner.strip_suffix(')')?, Some(-1.0));
        } else if let Some(inner) = rest.strip_prefix('-') {
            (rest, sign) = (inner, Some(-1.0));
        } else if let Some(inner) = rest.strip_prefix('+') {
            (rest, sign) = (inner, Some(1.0));
        } else {
            break;
        }
    }
    if !rest.starts_with(|it: char| it.is_ascii_digit() || it == '.') || has_currency && is_percent
    {
        return None;
    }
    let (whole, tail) = rest.split_at(rest.find(['.', 'e', 'E']).unwrap_or(rest.len()));
    if whole.split(',').skip(1).any(|group| group.len() < 3) {
        return None;
    }
    let mut digits = whole.replace(',', "").into_bytes();
    // Excel keeps 15 digits of what is typed.
    let leading_zeros = digits.iter().take_while(|digit| **digit == b'0').count();
    for digit in digits.iter_mut().skip(leading_zeros + 15) {
        *digit = if digit.is_ascii_digit() { b'0' } else { *digit };
    }
    digits.extend(tail.bytes());
    let size: f64 = fast_float2::parse(digits).ok()?;
    let size = if is_percent { size / 100.0 } else { size };
    size.is_finite().then_some(size * sign.unwrap_or(1.0))
}

/// Such as `1 1/2`.
fn mixed_fraction(text: &str) -> Option<f64> {
    let (sign, text) = text.strip_prefix('-').map_or((1.0, text), |it| (-1.0, it));
    let (whole, fraction) = text.split_once(' ')?;
    let (above, below) = fraction.split_once('/')?;
    let (whole, above, below) = (digits(whole)?, digits(above)?, digits(below)?);
    (below > 0).then(|| sign * (whole as f64 + above as f64 / below as f64))
}

fn digits(text: &str) -> Option<i64> {
    let is_plain = text.len() < 10 && text.bytes().all(|byte| byte.is_ascii_digit());
    if is_plain { text.parse().ok() } else { None }
}

/// Where the hour starts, in a text that has a colon or ends in AM or PM.
fn time_start(text: &str) -> Option<usize> {
    let hour_end = text.find(':').or_else(|| {
        let before = text.strip_suffix(" am").or(text.strip_suffix(" pm"))?;
        Some(before.len())
    })?;
    Some(
        text[..hour_end]
            .trim_end_matches(|it: char| it.is_ascii_digit())
            .len(),
    )
    .filter(|start| *start == 0 || text[..*start].ends_with(' '))
}

fn time(text: &str) -> Option<f64> {
    let (clock, half) = match text.split_once(' ') {
        Some((clock, half)) => (clock, Some(half.trim_start())),
        None => (text, None),
    };
    let parts: Vec<&str> = clock.split(':').collect();
    let seconds = |text: &str| -> Option<f64> {
        let is_plain = text.bytes().all(|it| it.is_ascii_digit() || it == b'.');
        if is_plain { text.parse().ok() } else { None }
    };
    let (hour, minute, second) = match parts[..] {
        [hour] | [hour, ""] => (digits(hour)?, 0, 0.0),
        [minute, second] if second.contains('.') => (0, digits(minute)?, seconds(second)?),
        [hour, minute] => (digits(hour)?, digits(minute)?, 0.0),
        [hour, minute, second] => (digits(hour)?, digits(minute)?, seconds(second)?),
        _ => return None,
    };
    let overflows = [hour > 23, minute > 59, second >= 60.0];
    if hour > 9999 || overflows.iter().filter(|over| **over).count() > 1 {
        return None;
    }
    let hour = match half {
        None => hour,
        Some("am" | "a") if hour <= 12 => hour % 12,
        Some("pm" | "p") if hour <= 12 => hour % 12 + 12,
        Some(_) => return None,
    };
    Some(((hour * 3600 + minute * 60) as f64 + second) / 86_400.0)
}

#[derive(Clone, Copy)]
enum Word {
    /// Its value and its count of digits.
    Number(i64, usize),
    Month(i64),
}

fn day(text: &str, day_first: bool) -> Option<Day> {
    use Word::{Month, Number};
    let mut words = words(text)?;
    let has_name = words.iter().any(|word| matches!(word, Month(_)));
    let marks = text.matches(['/', '-']).count();
    if !has_name && (text.contains([',', '.']) || marks + 1 != words.len()) {
        return None;
    }
    if let (true, [Number(_, ..=2), Number(_, ..=2), ..]) = (day_first, &words[..]) {
        words.swap(0, 1);
    }
    match words[..] {
        [
            Number(year, 4),
            Number(month, ..=2) | Month(month),
            Number(day, ..=2),
        ] => valid(year, month, day),
        // Without its comma, `Jan 5 2025` is no date.
        [Month(_), Number(..), Number(..)] if !text.contains(',') => None,
        [
            Number(month, ..=2) | Month(month),
            Number(day, ..=2),
            Number(year, width),
        ]
        | [Number(day, ..=2), Month(month), Number(year, width)] => {
            valid(full_year(year, width)?, month, day)
        }
        [Number(year, 4), Number(month, ..=2)] => valid(year, month, 1),
        [Number(day, ..=2), Month(month)] => valid(THIS_YEAR, month, day),
        [Number(day @ 13.., ..=2), Number(month, ..=2)] => valid(THIS_YEAR, month, day),
        [Number(month, ..=2) | Month(month), Number(last, width)] => {
            valid(THIS_YEAR, month, last).or_else(|| valid(full_year(last, width)?, month, 1))
        }
        _ => None,
    }
}

fn words(text: &str) -> Option<Vec<Word>> {
    let (mut words, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let is_number = rest.starts_with(|it: char| it.is_ascii_digit());
        let end =
            rest.find(|it: char| !it.is_ascii_alphanumeric() || it.is_ascii_digit() != is_number);
        let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
        words.push(if is_number {
            Word::Number(digits(word)?, word.len())
        } else if word.len() >= 3 {
            Word::Month(MONTHS.iter().position(|month| month.starts_with(word))? as i64 + 1)
        } else {
            return None;
        });
        rest = after.trim_start_matches([' ', '/', '-', ',', '.']);
        if rest.is_empty() && !after.is_empty() {
            return None;
        }
    }
    Some(words)
}

fn full_year(year: i64, width: usize) -> Option<i64> {
    match width {
        ..=2 if year < 30 => Some(2000 + year),
        ..=2 => Some(1900 + year),
        4 => Some(year),
        _ => None,
    }
}

fn valid(year: i64, month: i64, day: i64) -> Option<Day> {
    let found = Day::new(year, month, day);
    let exists = (1..=12).contains(&month) && (1..=found.days_in_month()).contains(&day);
    (year >= 1900 && exists).then_some(found)
}
