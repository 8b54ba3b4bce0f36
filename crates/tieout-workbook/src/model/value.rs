//! What a cell holds, and where that came from.

use std::fmt;

use arcstr::ArcStr;
use serde::{Deserialize, Serialize, Serializer};

/// A cell's value. A date is its serial number in the workbook's date system.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Empty,
    /// Always finite.
    Number(f64),
    Text(ArcStr),
    Bool(bool),
    /// The error's text, such as `#DIV/0!`.
    Error(ArcStr),
    /// A formula's result that nobody stored and the engine cannot give.
    Unknown,
}

/// Where a cell's value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// Typed in.
    Constant,
    /// The result that Excel stored in another file for the same formula on the same inputs.
    Inherited,
    /// From the engine, with a fixed clock and seed.
    Computed,
    /// The file's own stored result.
    Stored,
    /// Nothing is stored and the engine declines.
    Unknown,
}

impl Value {
    /// A number, or `#NUM!` for one that no cell can hold.
    pub(crate) fn finite(number: f64) -> Self {
        if number.is_finite() {
            Self::Number(number)
        } else {
            Self::Error("#NUM!".into())
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = self {
            Some(*number)
        } else {
            None
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    /// Empty, or the empty string, which libraries turn into an empty cell on saving.
    pub fn is_blank(&self) -> bool {
        matches!(self, Self::Empty) || self.as_text() == Some("")
    }

    /// Blank, or the number 0.
    pub(crate) fn is_nought(&self) -> bool {
        self.is_blank() || *self == Self::Number(0.0)
    }

    /// Whether two results are the same but for floating-point noise. An unknown value agrees with nothing.
    pub fn agrees_with(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Number(a), Self::Number(b)) => {
                (a - b).abs() <= 1e-9 * a.abs().max(b.abs()).max(1.0)
            }
            (Self::Unknown, _) | (_, Self::Unknown) => false,
            _ => self == other || (self.is_blank() && other.is_blank()),
        }
    }
}

/// The raw value, with no number format, to Excel's 15 significant digits.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => Ok(()),
            Self::Number(number) => match significant(*number, 15) + 0.0 {
                rounded if rounded == 0.0 || (1e-9..1e21).contains(&rounded.abs()) => {
                    write!(f, "{rounded}")
                }
                rounded => write!(f, "{rounded:E}"),
            },
            Self::Text(text) | Self::Error(text) => f.write_str(text),
            Self::Bool(true) => f.write_str("TRUE"),
            Self::Bool(false) => f.write_str("FALSE"),
            Self::Unknown => f.write_str("(unknown)"),
        }
    }
}

/// A JSON number, string, boolean or null; an error is its text.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Empty | Self::Unknown => serializer.serialize_none(),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 1e15 => {
                serializer.serialize_i64(*number as i64)
            }
            Self::Number(number) => serializer.serialize_f64(*number),
            Self::Text(text) | Self::Error(text) => serializer.serialize_str(text),
            Self::Bool(flag) => serializer.serialize_bool(*flag),
        }
    }
}

/// Rounds to a count of significant decimal digits.
pub(crate) fn significant(number: f64, digits: usize) -> f64 {
    if number.fract() == 0.0 && number.abs() < 10f64.powi(digits as i32) {
        return number;
    }
    format!("{number:.*e}", digits - 1)
        .parse()
        .ok()
        .filter(|rounded: &f64| rounded.is_finite())
        .unwrap_or(number)
}
