//! Numbers and dates as people type them.

use jiff::civil::{Date, DateTime, date};

/// A number read from text.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TypedNumber {
    /// `12.5%` is 0.125.
    pub value: f64,
    /// The digits after the decimal mark, as typed.
    pub decimals: usize,
    pub percent: bool,
}

/// Reads `1,234.50`, `$-12`, `(300)`, `12.5%`, `1e3` and the like. The decimal mark is `.` or `,`, and the other
/// one, a space or an apostrophe may group thousands.
pub fn parse_number(text: &str, decimal_mark: char) -> Option<TypedNumber> {
    let bare = |text| str::trim_matches(text, |c: char| c.is_whitespace() || "$€£¥₹".contains(c));
    let text = bare(text);
    let bracketed = text
        .strip_prefix('(')
        .and_then(|text| text.strip_suffix(')'));
    let signed = bracketed
        .or(text.strip_prefix(['-', '−']))
        .or(text.strip_suffix('-'));
    let text = bare(signed.or(text.strip_prefix('+')).unwrap_or(text));
    let (text, percent) = text
        .strip_suffix('%')
        .map_or((text, false), |text| (text.trim_end(), true));
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once(decimal_mark).unwrap_or((mantissa, ""));
    let groups: Vec<&str> = whole
        .split([',', '.', ' ', '\u{a0}', '\u{202f}', '\''])
        .collect();
    // Indian grouping has pairs before the last three digits.
    let well_grouped = match groups[..] {
        [first, ref middle @ .., last] => {
            (1..=3).contains(&first.len())
                && !first.starts_with('0')
                && last.len() == 3
                && middle.iter().all(|group| matches!(group.len(), 2 | 3))
        }
        _ => true,
    };
    let whole = groups.concat();
    if !well_grouped
        || whole.len() + fraction.len() == 0
        || !whole
            .bytes()
            .chain(fraction.bytes())
            .all(|byte| byte.is_ascii_digit())
    {
        return None;
    }
    let exponent = exponent
        .parse::<i16>()
        .ok()?
        .saturating_sub(if percent { 2 } else { 0 });
    let size: f64 = format!("0{whole}.{fraction}0e{exponent}")
        .parse()
        .ok()
        .filter(|size: &f64| size.is_finite())?;
    Some(TypedNumber {
        value: if signed.is_some() { -size } else { size },
        decimals: fraction.len(),
        percent,
    })
}

/// In English, in lower case.
pub const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// The serial number, counted from 1900, of an ISO date such as `2024-03-01` or `2024-03-01 09:30`.
pub fn parse_date(text: &str) -> Option<f64> {
    let text = text.trim().trim_end_matches('Z');
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    serial(text.parse().ok()?)
}

/// Every date that a text may mean, as serial numbers: `01/02/2024` has two, and `1 Feb 2024` has one.
pub fn possible_dates(text: &str) -> Vec<f64> {
    const ORDERS: [&str; 10] = [
        "%d %m %Y", "%m %d %Y", "%Y %m %d", "%d %m %y", "%m %d %y", "%d %b %Y", "%d %B %Y",
        "%b %d %Y", "%B %d %Y", "%d %b %y",
    ];
    let spaced = text.replace(['/', '.', '-', ',', '年', '月', '日'], " ");
    let days = ORDERS
        .iter()
        .filter_map(|order| Date::strptime(order, spaced.trim()).ok());
    days.filter_map(|day| serial(day.into()))
        .chain(parse_date(text))
        .collect()
}

fn serial(moment: DateTime) -> Option<f64> {
    let days = moment
        .duration_since(date(1899, 12, 30).at(0, 0, 0, 0))
        .as_secs_f64()
        / 86_400.0;
    // Excel counts a 29 February 1900 that never was.
    Some(if days < 61.0 { days - 1.0 } else { days }).filter(|serial| *serial >= 0.0)
}
