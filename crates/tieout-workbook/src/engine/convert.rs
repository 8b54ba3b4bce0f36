//! How Excel turns one type of value into another.

use arcstr::ArcStr;

use super::calendar::Calendar;
use super::halt::{Eval, NUM, VALUE, raise, uncertain};
use super::{Engine, typed_text};
use crate::model::{Value, significant};

/// The most characters that a cell holds.
pub(super) const MAX_TEXT: usize = 32_767;

#[inline]
pub(super) fn number(value: &Value, calendar: Calendar) -> Eval<f64> {
    match value {
        Value::Number(number) => Ok(*number),
        Value::Empty => Ok(0.0),
        Value::Bool(flag) => Ok(f64::from(*flag)),
        Value::Text(text) => typed_text::number(text, calendar),
        Value::Error(error) => Err(raise(error)),
        Value::Unknown => Err(uncertain()),
    }
}

pub(super) fn flag(value: &Value) -> Eval<bool> {
    match value {
        Value::Bool(flag) => Ok(*flag),
        Value::Number(number) => Ok(*number != 0.0),
        Value::Empty => Ok(false),
        Value::Text(text) => typed_text::flag(text).ok_or(VALUE),
        Value::Error(error) => Err(raise(error)),
        Value::Unknown => Err(uncertain()),
    }
}

pub(super) fn text(value: &Value) -> Eval<ArcStr> {
    match value {
        Value::Text(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number_text(*number).into()),
        Value::Empty | Value::Bool(_) => Ok(value.to_string().into()),
        Value::Error(error) => Err(raise(error)),
        Value::Unknown => Err(uncertain()),
    }
}

/// Fifteen digits, written out if that takes at most 20 characters.
fn number_text(number: f64) -> String {
    let rounded = significant(number, 15) + 0.0;
    let plain = rounded.to_string();
    if plain.trim_start_matches('-').len() <= 20 {
        return plain;
    }
    let scientific = format!("{rounded:E}");
    let (digits, exponent) = scientific.split_once('E').unwrap_or((&scientific, "0"));
    format!("{digits}E{:+03}", exponent.parse::<i32>().unwrap_or(0))
}

#[inline]
pub(super) fn finite(number: f64) -> Eval<Value> {
    if number.is_finite() {
        Ok(Value::Number(number))
    } else {
        Err(NUM)
    }
}

/// The whole number that a number shows at 15 digits, or else the number itself.
pub(super) fn snap_to_whole(number: f64) -> f64 {
    let whole = number.round();
    let is_near = whole != number && (whole - number).abs() < number.abs() * 1e-14;
    if is_near && significant(number, 15) == whole {
        whole
    } else {
        number
    }
}

impl Engine<'_> {
    /// Pays for a text, so that a workbook cannot fill the memory with them.
    pub(super) fn make_text(&mut self, text: &str) -> Eval<Value> {
        self.spend(10 + text.len() * 4)?;
        if text.len() > MAX_TEXT && text.chars().count() > MAX_TEXT {
            return Err(VALUE);
        }
        Ok(Value::Text(text.into()))
    }
}
