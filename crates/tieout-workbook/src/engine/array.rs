//! A rectangle of values.

use std::sync::{LazyLock, OnceLock};

use super::Engine;
use super::halt::{CALC, Code, Eval, raise};
use super::operand::Shape;
use crate::model::{Reason, Value};

/// The most values that one array may store.
const MAX_VALUES: usize = 6_000_000;
/// The work of making one value.
const VALUE_WORK: usize = 4;

/// Never empty. The last stored row repeats to the end, so a whole column costs only its filled part.
#[derive(Debug)]
pub(super) struct Array {
    pub rows: usize,
    pub columns: usize,
    values: Vec<Value>,
    sorted: OnceLock<Eval<Vec<f64>>>,
}

impl Array {
    /// From values row by row.
    pub(super) fn new(columns: usize, values: Vec<Value>) -> Self {
        Self::with_rows(values.len() / columns, columns, values)
    }

    pub(super) fn with_rows(rows: usize, columns: usize, values: Vec<Value>) -> Self {
        Self {
            rows,
            columns,
            values,
            sorted: OnceLock::new(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.rows * self.columns
    }

    pub(super) fn is_line(&self) -> bool {
        self.rows == 1 || self.columns == 1
    }

    pub(super) fn distinct_rows(&self) -> usize {
        self.values.len() / self.columns
    }

    /// Every value occurs among these, at its first position.
    pub(super) fn stored(&self) -> &[Value] {
        &self.values
    }

    #[inline]
    pub(super) fn get(&self, row: usize, column: usize) -> &Value {
        match self.values.get(row * self.columns + column) {
            Some(value) => value,
            None => &self.values[self.values.len() - self.columns + column],
        }
    }

    /// The value at a position, counting row by row.
    #[inline]
    pub(super) fn at(&self, index: usize) -> &Value {
        match self.values.get(index) {
            Some(value) => value,
            None => self.get(index / self.columns, index % self.columns),
        }
    }

    /// A single row or column repeats, and anything else is `#N/A` past its end.
    #[inline]
    pub(super) fn stretched(&self, row: usize, column: usize) -> &Value {
        static MISSING: LazyLock<Value> = LazyLock::new(|| Code::NotAvailable.value());
        let row = if self.rows == 1 { 0 } else { row };
        let column = if self.columns == 1 { 0 } else { column };
        if row < self.rows && column < self.columns {
            self.get(row, column)
        } else {
            &MISSING
        }
    }

    /// The values row by row, without the empty rows at the end of a whole column.
    pub(super) fn filled(&self) -> impl Iterator<Item = &Value> {
        (0..self.filled_len()).map(|index| self.at(index))
    }

    pub(super) fn filled_len(&self) -> usize {
        let last_row = &self.values[self.values.len() - self.columns..];
        if last_row.iter().all(|value| *value == Value::Empty) {
            self.values.len()
        } else {
            self.len()
        }
    }

    /// The stored values, each with how often it occurs.
    pub(super) fn runs(&self) -> impl Iterator<Item = (&Value, usize)> {
        let (early, last_row) = self.values.split_at(self.values.len() - self.columns);
        let repeats = self.rows - self.distinct_rows() + 1;
        let early = early.iter().map(|value| (value, 1));
        early.chain(last_row.iter().map(move |value| (value, repeats)))
    }

    /// Appends the numbers. Text, logical values and blanks are left out, and an error is passed on.
    pub(super) fn push_numbers(&self, numbers: &mut Vec<f64>) -> Eval<()> {
        for (value, count) in self.runs() {
            match value {
                Value::Number(_) if numbers.len() + count > 4 * MAX_VALUES => {
                    return Err(Reason::TooLarge.into());
                }
                Value::Number(number) => numbers.extend(std::iter::repeat_n(number, count)),
                Value::Error(error) => return Err(raise(error)),
                _ => {}
            }
        }
        Ok(())
    }

    /// The numbers in rising order. A range that many formulas rank is sorted once.
    pub(super) fn sorted_numbers(&self) -> Eval<&[f64]> {
        let sorted = self.sorted.get_or_init(|| {
            let mut numbers = Vec::new();
            self.push_numbers(&mut numbers)?;
            numbers.sort_unstable_by(f64::total_cmp);
            Ok(numbers)
        });
        sorted.as_deref().map_err(Clone::clone)
    }
}

impl Engine<'_> {
    /// Pays for an array of this many values.
    pub(super) fn reserve(&mut self, values: usize) -> Eval<()> {
        if values > MAX_VALUES {
            return Err(Reason::TooLarge.into());
        }
        self.spend(values * VALUE_WORK)
    }

    /// An array with a value for each row and column. Excel has no empty arrays.
    pub(super) fn build(
        &mut self,
        rows: usize,
        columns: usize,
        value: impl FnMut(&mut Self, usize, usize) -> Eval<Value>,
    ) -> Eval<Array> {
        let shape = Shape {
            rows,
            columns,
            distinct_rows: rows,
        };
        self.build_shape(shape, value)
    }

    #[inline]
    pub(super) fn build_shape(
        &mut self,
        shape: Shape,
        mut value: impl FnMut(&mut Self, usize, usize) -> Eval<Value>,
    ) -> Eval<Array> {
        let count = shape.distinct_rows.saturating_mul(shape.columns);
        if count == 0 {
            return Err(CALC);
        }
        self.reserve(count)?;
        let mut values = Vec::with_capacity(count);
        for row in 0..shape.distinct_rows {
            for column in 0..shape.columns {
                values.push(value(self, row, column)?);
            }
        }
        Ok(Array::with_rows(shape.rows, shape.columns, values))
    }
}
