//! Making and converting texts.

use super::Param::{Array as Arr, Range as Ref, Value as One};
use super::aggregate::areas;
use super::{Call, Function, MANY, Outcome, flag, mixed, number, plain, whole};
use crate::engine::convert::{self, MAX_TEXT};
use crate::engine::halt::{Eval, Halt, VALUE, require, uncertain};
use crate::engine::operand::Operand;
use crate::engine::typed_text;
use crate::model::Value;
use crate::number_format::{self, round_half_up};

/// The work of laying out one number.
const FORMAT_WORK: usize = 200;

pub(super) const FUNCTIONS: &[Function] = &[
    plain("CONCATENATE", 1..=MANY, |call| {
        let parts = (0..call.len()).map(|index| call.text(index));
        call.give_text(&parts.collect::<Eval<Vec<_>>>()?.concat())
    }),
    mixed("CONCAT", 1..=MANY, &[Ref], |call| {
        let parts = texts(call, 0, true)?;
        call.give_text(&parts.concat())
    }),
    mixed("TEXTJOIN", 3..=MANY, &[Arr, One, Ref], join),
    plain("LEN", 1..=1, |call| {
        whole(call.text(0)?.encode_utf16().count() as i64)
    }),
    plain("EXACT", 2..=2, |call| flag(call.text(0)? == call.text(1)?)),
    plain("LOWER", 1..=1, |call| convert_text(call, str::to_lowercase)),
    plain("UPPER", 1..=1, |call| {
        convert_text(call, |text| text.chars().map(upper).collect())
    }),
    plain("PROPER", 1..=1, |call| convert_text(call, proper)),
    plain("TRIM", 1..=1, |call| {
        convert_text(call, |text| {
            text.split(' ')
                .filter(|word| !word.is_empty())
                .collect::<Vec<_>>()
                .join(" ")
        })
    }),
    plain("CLEAN", 1..=1, |call| {
        convert_text(call, |text| text.chars().filter(|it| *it >= ' ').collect())
    }),
    plain("REPT", 2..=2, |call| {
        let (text, times) = (call.text(0)?, call.count(1, 0)?);
        require(
            text.chars().count().saturating_mul(times) <= MAX_TEXT,
            VALUE,
        )?;
        call.give_text(&text.repeat(times.min(MAX_TEXT)))
    }),
    plain("CHAR", 1..=1, |call| {
        let code = [u8::try_from(call.count(0, 1)?).map_err(|_| VALUE)?];
        call.give_text(
            &encoding_rs::WINDOWS_1252
                .decode_without_bom_handling(&code)
                .0,
        )
    }),
    plain("CODE", 1..=1, |call| {
        let first = first_letter(call)?.to_string();
        let (bytes, _, is_foreign) = encoding_rs::WINDOWS_1252.encode(&first);
        require(!is_foreign, uncertain())?;
        whole(bytes[0].into())
    }),
    plain("UNICHAR", 1..=1, |call| {
        let code = u32::try_from(call.count(0, 1)?)
            .ok()
            .and_then(char::from_u32);
        call.give_text(&code.ok_or(VALUE)?.to_string())
    }),
    plain("UNICODE", 1..=1, |call| {
        whole(u32::from(first_letter(call)?).into())
    }),
    plain("VALUE", 1..=1, |call| {
        require(!matches!(call.value(0), Value::Bool(_)), VALUE)?;
        number(call.number(0)?)
    }),
    plain("NUMBERVALUE", 1..=3, number_value),
    plain("VALUETOTEXT", 1..=1, |call| {
        convert_text(call, str::to_owned)
    }),
    plain("TEXT", 2..=2, format),
    plain("FIXED", 1..=3, |call| {
        fixed(call, if call.flag(2)? { "0{}" } else { "#,##0{}" })
    }),
    plain("DOLLAR", 1..=2, |call| fixed(call, "$#,##0{};($#,##0{})")),
];

fn convert_text(call: &mut Call, convert: fn(&str) -> String) -> Outcome {
    call.give_text(&convert(&call.text(0)?))
}

/// One for one, so `ß` stays.
fn upper(letter: char) -> char {
    match letter.to_uppercase() {
        mut upper if upper.len() == 1 => upper.next().unwrap_or(letter),
        _ => letter,
    }
}

fn proper(text: &str) -> String {
    let (mut result, mut is_in_word) = (String::new(), false);
    for letter in text.chars() {
        if is_in_word {
            result.extend(letter.to_lowercase());
        } else {
            result.push(upper(letter));
        }
        is_in_word = letter.is_alphabetic();
    }
    result
}

fn first_letter(call: &Call) -> Eval<char> {
    call.text(0)?.chars().next().ok_or(VALUE)
}

/// The texts of the arguments from one on.
fn texts(call: &mut Call, first: usize, skips_empty: bool) -> Eval<Vec<arcstr::ArcStr>> {
    let (mut texts, mut length) = (Vec::new(), 0);
    for argument in &call.arguments[first..] {
        let arrays = match argument {
            Operand::Omitted => vec![call.engine.array_of(&Value::Empty.into())?],
            Operand::Areas(_) => areas(argument)
                .iter()
                .map(|it| call.engine.read_array(*it))
                .collect::<Eval<_>>()?,
            _ => vec![call.engine.array_of(argument)?],
        };
        for array in arrays {
            let count = if skips_empty && array.at(array.len() - 1).is_blank() && array.columns == 1
            {
                array.stored().len()
            } else {
                array.len()
            };
            call.engine.reserve(count)?;
            for value in (0..count).map(|index| array.at(index)) {
                if !(skips_empty && value.is_blank()) {
                    let text = convert::text(value)?;
                    length += text.len();
                    require(length <= 4 * MAX_TEXT, VALUE)?;
                    texts.push(text);
                }
            }
        }
    }
    Ok(texts)
}

fn join(call: &mut Call) -> Outcome {
    let mut delimiters = vec![arcstr::ArcStr::new()];
    if call.has(0) {
        delimiters = call
            .array(0)?
            .stored()
            .iter()
            .map(convert::text)
            .collect::<Eval<_>>()?;
    }
    let skips_empty = !call.has(1) || call.flag(1)?;
    let mut joined = String::new();
    for (index, text) in texts(call, 2, skips_empty)?.iter().enumerate() {
        if index > 0 {
            joined.push_str(&delimiters[(index - 1) % delimiters.len()]);
        }
        joined.push_str(text);
        require(joined.len() <= 4 * MAX_TEXT, VALUE)?;
    }
    call.give_text(&joined)
}

fn number_value(call: &mut Call) -> Outcome {
    let (decimal, group) = (mark_or(call, 1, '.')?, mark_or(call, 2, ',')?);
    require(decimal != group || !call.has(2), VALUE)?;
    let text = call.text(0)?.replace(char::is_whitespace, "");
    let digits = text.trim_end_matches('%');
    let (whole, fraction) = digits
        .split_once(decimal)
        .map_or((digits, None), |(a, b)| (a, Some(b)));
    let mut plain = whole.replace(group, "");
    if let Some(fraction) = fraction {
        plain = format!("{plain}.{fraction}");
    }
    let size = if text.is_empty() {
        0.0
    } else {
        typed_text::number(&plain, call.calendar())?
    };
    number(size / 100f64.powi((text.len() - digits.len()) as i32))
}

/// The first character of an optional argument.
fn mark_or(call: &mut Call, index: usize, usual: char) -> Eval<char> {
    if call.has(index) {
        call.text(index)?.chars().next().ok_or(VALUE)
    } else {
        Ok(usual)
    }
}

fn format(call: &mut Call) -> Outcome {
    let value = match call.checked(0)? {
        Value::Empty => Value::Number(0.0),
        text @ Value::Text(_) => match call.number(0) {
            Ok(number) => Value::Number(number),
            Err(Halt::Error(_)) => text.clone(),
            Err(halt) => return Err(halt),
        },
        other => other.clone(),
    };
    show(call, &value, &call.text(1)?)
}

fn show(call: &mut Call, value: &Value, code: &str) -> Outcome {
    call.engine.spend(FORMAT_WORK)?;
    if code.is_empty() {
        return call.give_text(value.as_text().unwrap_or(""));
    }
    require(number_format::is_understood(code), uncertain())?;
    let shown = number_format::show(value, code, call.engine.workbook.date_1904);
    require(shown.text != number_format::NO_DATE, VALUE)?;
    call.give_text(&shown.text)
}

/// `code` has `{}` where the decimals go.
fn fixed(call: &mut Call, code: &str) -> Outcome {
    let decimals = call.whole_or(1, 2)?.max(-308);
    require(decimals <= 15, uncertain())?;
    let rounded = round_half_up(call.number(0)?, decimals as i32);
    let places = if decimals > 0 {
        format!(".{}", "0".repeat(decimals as usize))
    } else {
        String::new()
    };
    show(call, &Value::finite(rounded), &code.replace("{}", &places))
}
