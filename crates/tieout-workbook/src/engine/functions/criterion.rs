//! The criteria of SUMIF, COUNTIFS, the database functions and their kin.

use arcstr::ArcStr;

use crate::engine::calendar::Calendar;
use crate::engine::halt::{Code, Eval, Halt};
use crate::engine::order::{self, Pattern};
use crate::engine::typed_text;
use crate::formula::tree::Comparison;
use crate::model::Value;

pub(super) struct Criterion {
    test: Test,
    is_negated: bool,
    calendar: Calendar,
}

enum Test {
    /// An empty cell, or an empty text.
    Blank,
    Empty,
    /// A number also equals a text that spells it.
    Equals(Value),
    /// Only values of the same type compare.
    Compares(Comparison, Value),
    Matches(Pattern),
}

impl Criterion {
    pub(super) fn new(criterion: &Value, calendar: Calendar) -> Eval<Self> {
        let (test, is_negated) = match criterion {
            Value::Empty => (Test::Equals(Value::Number(0.0)), false),
            Value::Text(text) if text.is_empty() => (Test::Blank, false),
            Value::Text(text) => parse(text, calendar)?,
            other => (Test::Equals(other.clone()), false),
        };
        Ok(Self {
            test,
            is_negated,
            calendar,
        })
    }

    /// In a database's criteria, a text without an operator matches all that start with it.
    pub(super) fn of_database(criterion: &Value, calendar: Calendar) -> Eval<Self> {
        let mut parsed = Self::new(criterion, calendar)?;
        if let (Value::Text(text), Test::Equals(Value::Text(_)) | Test::Matches(_)) =
            (criterion, &parsed.test)
            && !text.starts_with(['=', '<', '>'])
        {
            parsed.test = Test::Matches(Pattern::new(text).followed_by_anything());
        }
        Ok(parsed)
    }

    /// The value that all matching cells equal, if there is one.
    pub(super) fn key(&self) -> Option<&Value> {
        match &self.test {
            Test::Equals(value) if !self.is_negated => Some(value),
            _ => None,
        }
    }

    #[inline]
    pub(super) fn matches(&self, value: &Value) -> Eval<bool> {
        let holds = match (&self.test, value) {
            (Test::Blank, _) => value.is_blank(),
            (Test::Empty, _) => *value == Value::Empty,
            // Though `5` finds the text "5", `<>5` finds it too.
            (Test::Equals(Value::Number(wanted)), Value::Text(text)) if !self.is_negated => {
                typed_text::number(text, self.calendar) == Ok(*wanted)
            }
            (Test::Equals(wanted), _) => order::is_same(wanted, value),
            (Test::Compares(comparison, bound), _) => {
                order::rank(bound) == order::rank(value)
                    && comparison.holds(order::of_values(value, bound)?)
            }
            (Test::Matches(pattern), _) => {
                value.as_text().is_some_and(|text| pattern.matches(text))
            }
        };
        Ok(holds != self.is_negated)
    }
}

fn parse(text: &str, calendar: Calendar) -> Eval<(Test, bool)> {
    let with_operator = [2, 1].into_iter().find_map(|length| {
        let (operator, rest) = text.split_at_checked(length)?;
        Some((Comparison::parse(operator)?, rest))
    });
    let (comparison, rest) = with_operator.unwrap_or((Comparison::Equal, text));
    let test = match (comparison, typed(rest, calendar)?) {
        (Comparison::Equal | Comparison::Unequal, value) => match value {
            _ if rest.is_empty() => Test::Empty,
            Value::Text(_) if Pattern::is_in(rest) => Test::Matches(Pattern::new(rest)),
            _ => Test::Equals(value),
        },
        // A bound that was joined from an empty cell matches nothing.
        _ if rest.is_empty() => Test::Equals(Value::Unknown),
        (_, bound) => Test::Compares(comparison, bound),
    };
    Ok((test, comparison == Comparison::Unequal))
}

/// What a cell would hold if the text were typed into it.
fn typed(text: &str, calendar: Calendar) -> Eval<Value> {
    match typed_text::number(text, calendar) {
        Ok(number) => return Ok(Value::Number(number)),
        // A text such as `2024年` is at least equal to itself, whatever the machine's language.
        Err(Halt::Error(_)) => {}
        Err(_) if !text.contains(['£', '¥', '￥']) => {}
        Err(halt) => return Err(halt),
    }
    Ok(match (typed_text::flag(text), text.starts_with('#')) {
        (Some(flag), _) => Value::Bool(flag),
        (_, true) => Code::parse(&text.to_ascii_uppercase())
            .map_or_else(|| Value::Text(text.into()), Code::value),
        _ => Value::Text(ArcStr::from(text)),
    })
}
