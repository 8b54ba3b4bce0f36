//! Periods, however they are spelled: FY25, 2025E and 2025 are one word, as are Jul and July.

use tieout_workbook::Value;
use tieout_workbook::number_format::show;
use tieout_workbook::typed::{MONTHS, possible_dates};

pub(crate) fn is_year(number: f64) -> bool {
    number.fract() == 0.0 && (1950.0..2100.0).contains(&number)
}

/// The serial number of a text that can be only one date.
pub(crate) fn only_date(text: &str) -> Option<f64> {
    if text.len() > 32 || text.bytes().filter(u8::is_ascii_digit).count() < 3 {
        return None;
    }
    let mut dates = possible_dates(text);
    // `%Y` also reads the 25 of 1/15/25 as the year 25, which is no date that a sheet can hold.
    dates.retain(|serial| *serial > 366.0);
    let first = *dates.first()?;
    dates.iter().all(|date| *date == first).then_some(first)
}

pub(crate) fn iso_date(serial: f64) -> String {
    let code = if serial.fract() == 0.0 {
        "yyyy-mm-dd"
    } else {
        "yyyy-mm-dd hh:mm:ss"
    };
    show(&Value::Number(serial), code, false).text
}

/// The periods that a date may stand for: its year, its month, and its quarter.
pub(super) fn periods_of(iso_date: &str) -> Vec<Vec<String>> {
    let mut parts = iso_date.split('-');
    let (Some(year), Some(Ok(month))) = (parts.next(), parts.next().map(str::parse::<u32>)) else {
        return Vec::new();
    };
    let (year, quarter, month) = (
        year.to_owned(),
        format!("q{}", month.div_ceil(3)),
        format!("month{month}"),
    );
    vec![
        vec![year.clone()],
        vec![year.clone(), month.clone()],
        vec![month],
        vec![year, quarter],
    ]
}

/// Spells each period among a label's words in one way.
pub(super) fn with_plain_periods(words: &[String]) -> Vec<String> {
    let mut plain: Vec<String> = Vec::new();
    let mut expects_year = false;
    for (index, word) in words.iter().enumerate() {
        let next_is_number = words
            .get(index + 1)
            .is_some_and(|next| next.starts_with(|c: char| c.is_ascii_digit()));
        if matches!(word.as_str(), "fy" | "cy") && next_is_number {
            expects_year = true;
        } else if let Some(year) = year(word, expects_year) {
            plain.push(year);
            expects_year = false;
        } else if let Some((part, rest)) = part_of_year(word) {
            plain.push(part);
            plain.extend(year(rest, true));
            expects_year = true;
        } else {
            plain.push(word.clone());
            expects_year = false;
        }
    }
    plain
}

/// Two digits alone are a year only after a month, a quarter or FY.
fn year(word: &str, is_expected: bool) -> Option<String> {
    let unprefixed = word
        .strip_prefix("fy")
        .or(word.strip_prefix("cy"))
        .unwrap_or(word);
    let digits = unprefixed
        .strip_suffix(['a', 'e', 'f', 'p'])
        .unwrap_or(unprefixed);
    let number: u32 = digits.parse().ok()?;
    match digits.len() {
        4 if is_year(number.into()) => Some(number.to_string()),
        2 if is_expected || digits.len() < word.len() => {
            Some((number + if number < 70 { 2000 } else { 1900 }).to_string())
        }
        _ => None,
    }
}

/// A month, a quarter or a half, and what follows it in the word.
fn part_of_year(word: &str) -> Option<(String, &str)> {
    if word.len() >= 3
        && let Some(index) = MONTHS
            .iter()
            .position(|month| *month == word || (word.len() <= 4 && month.starts_with(word)))
    {
        return Some((format!("month{}", index + 1), ""));
    }
    let (head, rest) = word.split_at_checked(2)?;
    if !rest.is_empty() && year(rest, true).is_none() {
        return None;
    }
    match head.as_bytes() {
        [letter @ (b'q' | b'h'), digit @ b'1'..=b'4']
        | [digit @ b'1'..=b'4', letter @ (b'q' | b'h')] => Some((
            format!("{}{}", char::from(*letter), char::from(*digit)),
            rest,
        )),
        _ => None,
    }
}
