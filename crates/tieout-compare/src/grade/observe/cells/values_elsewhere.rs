//! The values that an output has in other places than the reference. A value missing from its place but found here
//! may be a right answer laid out otherwise.

use rustc_hash::FxHashSet;
use tieout_workbook::Value;

use crate::grade::numbers;
use crate::grade::observe::answer;

#[derive(Clone, Default)]
pub(in crate::grade::observe) struct ValuesElsewhere {
    /// Sorted by [`ValuesElsewhere::seal`].
    numbers: Vec<f64>,
    texts: FxHashSet<String>,
    /// Some of it could not be computed or read, so it may hold anything.
    pub has_unknown: bool,
}

impl ValuesElsewhere {
    pub(in crate::grade::observe) fn add(&mut self, value: &Value) {
        match value {
            Value::Number(number) => self.numbers.push(*number),
            Value::Text(text) => self.add_text(text),
            Value::Unknown => self.has_unknown = true,
            Value::Bool(_) | Value::Error(_) => self.texts.extend([simplified(&value.to_string())]),
            Value::Empty => {}
        }
    }

    fn add_text(&mut self, text: &str) {
        self.add_figures(text);
        self.texts.insert(simplified(text));
    }

    pub(in crate::grade::observe) fn add_figures(&mut self, text: &str) {
        self.numbers.extend(answer::figures(text));
    }

    pub(super) fn seal(&mut self) {
        self.numbers.sort_by(f64::total_cmp);
    }

    pub(super) fn has_text(&self) -> bool {
        !self.texts.is_empty()
    }

    /// `format` is the reference cell's, whose rounding counts.
    pub(super) fn holds(&self, expected: &Value, format: &str) -> bool {
        let Value::Number(expected) = expected else {
            return self.texts.contains(&simplified(&expected.to_string()));
        };
        let next = self.numbers.partition_point(|number| number < expected);
        let nearest = &self.numbers[next.saturating_sub(1)..self.numbers.len().min(next + 1)];
        nearest.iter().any(|found| {
            numbers::equal(*expected, *found)
                || numbers::rounding(*expected, *found, format, false).is_some()
        })
    }
}

/// Letters and digits only, in lower case.
pub(super) fn simplified(text: &str) -> String {
    text.chars()
        .filter(|character| character.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}
