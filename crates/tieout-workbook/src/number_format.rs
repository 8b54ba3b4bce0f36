//! Number formats: what a value looks like in its cell.
//!
//! `ssfmt` parses the codes and lays out digits and dates. Choosing the section, scaling, rounding and the sign are
//! done here, because it rounds in binary, truncates scaled numbers and shows `-0.00`.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use ssfmt::ast::{self, DatePart, FormatPart, NamedColor};
use ssfmt::{DateSystem, FormatOptions, NumberFormat, Section};

use crate::model::{Color, Value, significant};

/// Stands in for a `*` fill while the library lays out the text.
const FILL_MARK: &str = "\u{1}";
/// The first serial past the year 9999.
const END_OF_DATES: f64 = 2_958_466.0;

/// What a number shows that is out of range for its date format.
pub(crate) const NO_DATE: &str = "########";

/// A value as its cell shows it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shown {
    pub text: String,
    /// The colour that the format asks for, as in `[Red]`.
    pub color: Option<Color>,
    /// Where in the text (a byte offset) a character is repeated to fill the cell, as accounting formats do.
    pub fill: Option<(usize, char)>,
}

/// Shows a value in a format code. An empty or unreadable code is General.
pub fn show(value: &Value, code: &str, date_1904: bool) -> Shown {
    let plain = |text| Shown {
        text,
        ..Shown::default()
    };
    match (value, parsed(code)) {
        (Value::Number(number), Some(format)) => show_number(*number, format.sections(), date_1904),
        (Value::Number(number), None) => plain(general(*number, 11)),
        (Value::Text(text), Some(format)) => match text_section(format.sections()) {
            Some(section) => finish(literals(section, text), section),
            None => plain(text.to_string()),
        },
        _ => plain(value.to_string()),
    }
}

/// The General format in at most `width` characters besides the sign (Excel's widest is 11), if it can be done.
pub fn general(number: f64, width: usize) -> String {
    let size = number.abs();
    let whole_digits = if size < 1.0 {
        1
    } else {
        size.log10() as usize + 1
    };
    let decimals = width.saturating_sub(whole_digits + 1);
    let rounded = round_half_up(number, decimals as i32);
    let loses_digits = size < 1e-4 && rounded != significant(number, 6) && width >= 5;
    if whole_digits <= width && !loses_digits {
        return Value::Number(rounded).to_string();
    }
    let scientific = format!("{:E}", significant(number, width.saturating_sub(5).max(1)));
    let (digits, exponent) = scientific.split_once('E').unwrap_or((&scientific, "0"));
    format!("{digits}E{:+03}", exponent.parse::<i32>().unwrap_or(0))
}

/// Whether a code shows a day, month or year, and not only a time.
pub fn is_date(code: &str) -> bool {
    use DatePart::{Hour, Hour2, Minute, Minute2, Second, Second2, SubSecond};
    let is_day = |part: &FormatPart| {
        matches!(part, FormatPart::DatePart(part)
            if !matches!(part, Hour | Hour2 | Minute | Minute2 | Second | Second2 | SubSecond(_)))
    };
    parsed(code).is_some_and(|format| {
        format
            .sections()
            .iter()
            .any(|section| section.parts.iter().any(is_day))
    })
}

/// Whether TEXT surely gives what [`show`] does. Other languages' letters, calendars and numerals are not covered.
pub(crate) fn is_understood(code: &str) -> bool {
    let mut rest = code.to_ascii_lowercase();
    for known in [
        "general",
        "am/pm",
        "a/p",
        "e+",
        "e-",
        "[$-409]",
        "[$-en-us]",
        "[red]",
        "[blue]",
        "[green]",
        "[black]",
    ] {
        rest = rest.replace(known, "");
    }
    let mut letters = rest.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '"' => drop(letters.find(|it| *it == '"')),
            '\\' | '_' | '*' => drop(letters.next()),
            '[' if letters.as_str().starts_with("$-") => return false,
            '[' if letters.as_str().starts_with('$') => drop(letters.find(|it| *it == ']')),
            'b' | 'e' | 'g' | 'j' | 'n' | 'À'..='Ö' | 'Ø'..='ö' | 'А'..='я' => return false,
            'a' | 't' if letters.as_str().starts_with(letter) => return false,
            _ => {}
        }
    }
    parsed(code).is_some()
}

/// Whether a code shows a date, a time or a duration.
pub(crate) fn is_date_or_time(code: &str) -> bool {
    parsed(code).is_some_and(|format| format.is_date_format())
}

/// The decimal place of the value that a code rounds to: 2 for `0.00`, 3 for `0.0%`, -3 for `#,##0,`.
pub fn shown_decimals(code: &str) -> Option<i32> {
    let digits = Digits::of(parsed(code)?.sections().first()?)?;
    Some(digits.decimals + 2 * digits.percents - 3 * digits.scaling_commas.len() as i32)
}

/// Rounds as Excel does: on the decimal digits, halves away from zero.
pub fn round_half_up(number: f64, decimals: i32) -> f64 {
    let scale = 10f64.powi(decimals.abs());
    let scaled = if decimals < 0 {
        number / scale
    } else {
        number * scale
    };
    if scaled.abs() >= 1e15 || !scaled.is_finite() {
        return number;
    }
    let near_half = (scaled.abs().fract() - 0.5).abs() < 0.01;
    let rounded = if near_half {
        significant(scaled, 15)
    } else {
        scaled
    }
    .round();
    if decimals < 0 {
        rounded * scale
    } else {
        rounded / scale
    }
}

fn parsed(code: &str) -> Option<Rc<NumberFormat>> {
    thread_local!(static PARSED: RefCell<FxHashMap<String, Option<Rc<NumberFormat>>>> = RefCell::default());
    // Excel takes no code longer than 255 characters.
    if code.is_empty() || code.len() > 1024 {
        return None;
    }
    PARSED.with_borrow_mut(|known| {
        if let Some(format) = known.get(code) {
            return format.clone();
        }
        if known.len() > 4096 {
            known.clear();
        }
        // The library reads an empty section as General, where Excel shows nothing.
        let mut spelled = code.replace(";;", ";\"\";").replace(";;", ";\"\";");
        if spelled.starts_with(';') {
            spelled.insert_str(0, "\"\"");
        }
        if spelled.ends_with(';') && !spelled.ends_with("\\;") {
            spelled.push_str("\"\"");
        }
        let format = std::panic::catch_unwind(|| NumberFormat::parse(&spelled).ok())
            .ok()
            .flatten()
            .map(Rc::new);
        known.insert(code.into(), format.clone());
        format
    })
}

fn text_section(sections: &[Section]) -> Option<&Section> {
    sections
        .get(3)
        .or(sections.last().filter(|last| last.has_text_placeholder()))
}

/// The section for a number, and whether a negative one needs a minus sign in front.
fn number_section(number: f64, sections: &[Section]) -> Option<(&Section, bool)> {
    let sections = &sections[..sections.len().min(3)
        - usize::from(sections.len() < 4 && text_section(sections).is_some())];
    if sections.iter().any(|section| section.condition.is_some()) {
        let section = sections
            .iter()
            .find(|section| section.condition.is_none_or(|test| test.evaluate(number)))?;
        let only_negatives = section
            .condition
            .is_some_and(|test| !test.evaluate(0.0) && !test.evaluate(f64::MAX));
        return Some((section, !only_negatives));
    }
    match sections {
        [_, negative, ..] if number < 0.0 => Some((negative, false)),
        [_, _, zero] if number == 0.0 => Some((zero, false)),
        _ => sections.first().map(|section| (section, true)),
    }
}

fn show_number(number: f64, sections: &[Section], date_1904: bool) -> Shown {
    let Some((section, signed)) = (!sections.is_empty())
        .then(|| number_section(number, sections))
        .flatten()
    else {
        return Shown {
            text: general(number, 11),
            ..Shown::default()
        };
    };
    let mut size = number.abs();
    let has_layout = |part: &FormatPart| {
        part.is_date_part() || matches!(part, FormatPart::Digit(_) | FormatPart::Fraction { .. })
    };
    let mut text = if section.parts.is_empty() {
        general(size, 11)
    } else if !section.parts.iter().any(has_layout) {
        literals(section, &general(size, 11))
    } else if section.has_date_parts() && (size >= END_OF_DATES || (number < 0.0 && !date_1904)) {
        return Shown {
            text: NO_DATE.into(),
            ..Shown::default()
        };
    } else {
        let mut parts = section.parts.clone();
        if let Some(digits) = Digits::of(section) {
            size /= 1000f64.powi(digits.scaling_commas.len() as i32);
            size = round_half_up(size, digits.decimals + 2 * digits.percents);
            parts.drain(digits.scaling_commas);
        }
        for part in &mut parts {
            match part {
                FormatPart::Fill(_) => *part = FormatPart::Literal(FILL_MARK.into()),
                // The library overflows past nine decimals of a second.
                FormatPart::DatePart(DatePart::SubSecond(places)) => *places = (*places).min(9),
                _ => {}
            }
        }
        let alone = Section {
            condition: None,
            color: None,
            parts,
            metadata: section.metadata.clone(),
        };
        let date_system = if date_1904 {
            DateSystem::Date1904
        } else {
            DateSystem::Date1900
        };
        let options = FormatOptions {
            date_system,
            ..FormatOptions::default()
        };
        std::panic::catch_unwind(|| NumberFormat::from_sections(vec![alone]).format(size, &options))
            .unwrap_or_else(|_| general(size, 11))
    };
    if signed && number < 0.0 && size != 0.0 && !text.is_empty() {
        text.insert(0, '-');
    }
    finish(text, section)
}

/// A section without digits or dates, around a text.
fn literals(section: &Section, content: &str) -> String {
    let pieces = section.parts.iter().map(|part| match part {
        FormatPart::Literal(text) | FormatPart::EscapedLiteral(text) => text,
        FormatPart::TextPlaceholder | FormatPart::GeneralNumber => content,
        FormatPart::Locale(locale) => locale.currency.as_deref().unwrap_or(""),
        FormatPart::Fill(_) => FILL_MARK,
        FormatPart::Skip(_) => " ",
        FormatPart::Percent => "%",
        FormatPart::DecimalPoint => ".",
        _ => "",
    });
    if section.parts.is_empty() {
        content.into()
    } else {
        pieces.collect()
    }
}

fn finish(text: String, section: &Section) -> Shown {
    let filler = section.parts.iter().find_map(|part| {
        if let FormatPart::Fill(with) = part {
            Some(*with)
        } else {
            None
        }
    });
    let color = section.color.as_ref().and_then(|color| match color {
        ast::Color::Indexed(index) => Color::from_palette(usize::from(*index) + 7),
        ast::Color::Named(name) => Some(Color::from_rgb(match name {
            NamedColor::Black => 0x000000,
            NamedColor::Blue => 0x0000FF,
            NamedColor::Cyan => 0x00FFFF,
            NamedColor::Green => 0x00FF00,
            NamedColor::Magenta => 0xFF00FF,
            NamedColor::Red => 0xFF0000,
            NamedColor::White => 0xFFFFFF,
            NamedColor::Yellow => 0xFFFF00,
        })),
    });
    match text.find(FILL_MARK).zip(filler) {
        None => Shown {
            text,
            color,
            fill: None,
        },
        fill => Shown {
            text: text.replace(FILL_MARK, ""),
            color,
            fill,
        },
    }
}

/// How a plain numeric section scales and rounds.
struct Digits {
    decimals: i32,
    percents: i32,
    /// The commas after the last digit, each of which divides by 1,000.
    scaling_commas: std::ops::Range<usize>,
}

impl Digits {
    fn of(section: &Section) -> Option<Self> {
        let parts = &section.parts;
        if parts.iter().any(|part| {
            part.is_date_part()
                || matches!(
                    part,
                    FormatPart::Scientific { .. } | FormatPart::Fraction { .. }
                )
        }) {
            return None;
        }
        let is_digit = |part: &&FormatPart| matches!(part, FormatPart::Digit(_));
        let end = parts.iter().rposition(|part| is_digit(&part))? + 1;
        let commas = parts[end..]
            .iter()
            .take_while(|part| matches!(part, FormatPart::ThousandsSeparator))
            .count();
        let fraction = parts
            .iter()
            .skip_while(|part| !matches!(part, FormatPart::DecimalPoint));
        Some(Self {
            decimals: fraction.filter(is_digit).count() as i32,
            percents: parts
                .iter()
                .filter(|part| matches!(part, FormatPart::Percent))
                .count() as i32,
            scaling_commas: end..end + commas,
        })
    }
}
