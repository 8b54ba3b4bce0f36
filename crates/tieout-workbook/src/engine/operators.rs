//! The operators, on values of any type and on arrays.

use super::Engine;
use super::halt::{Eval, caught, raise};
use super::operand::{Operand, Shape};
use super::{arithmetic, convert, order};
use crate::formula::tree::{Comparison, Operator};
use crate::model::Value;

impl Engine<'_> {
    /// Both operands are values or arrays. `is_final` says that this is the last step of the whole formula.
    #[inline]
    pub(super) fn combine(
        &mut self,
        operator: Operator,
        left: &Operand,
        right: &Operand,
        is_final: bool,
    ) -> Eval<Operand> {
        if let (Operand::Value(left), Operand::Value(right)) = (left, right) {
            return caught(self.operate(operator, left, right, is_final)).map(Operand::Value);
        }
        self.combine_arrays(operator, left, right)
    }

    fn combine_arrays(
        &mut self,
        operator: Operator,
        left: &Operand,
        right: &Operand,
    ) -> Eval<Operand> {
        let shape = Shape::of([left, right].into_iter());
        let array = self.build_shape(shape, |engine, row, column| {
            let (left, right) = (left.stretched(row, column), right.stretched(row, column));
            caught(engine.operate(operator, left, right, false))
        })?;
        Ok(array.into())
    }

    #[inline(always)]
    fn operate(
        &mut self,
        operator: Operator,
        left: &Value,
        right: &Value,
        is_final: bool,
    ) -> Eval<Value> {
        match operator {
            Operator::Compare(comparison) => return compare(comparison, left, right),
            Operator::Concatenate => return self.concatenate(left, right),
            _ => {}
        }
        let left = convert::number(left, self.calendar)?;
        let right = convert::number(right, self.calendar)?;
        arithmetic::apply(operator, left, right, is_final).map(Value::Number)
    }

    fn concatenate(&mut self, left: &Value, right: &Value) -> Eval<Value> {
        let joined = [&*convert::text(left)?, &*convert::text(right)?].concat();
        self.make_text(&joined)
    }
}

#[inline]
fn compare(comparison: Comparison, left: &Value, right: &Value) -> Eval<Value> {
    let order = match (left, right) {
        (Value::Number(left), Value::Number(right)) => order::of_rounded(*left, *right),
        (Value::Error(error), _) | (_, Value::Error(error)) => return Err(raise(error)),
        (Value::Text(left), Value::Text(right))
            if matches!(comparison, Comparison::Equal | Comparison::Unequal) =>
        {
            let is_same = order::is_same_text(left, right);
            return Ok(Value::Bool(is_same == (comparison == Comparison::Equal)));
        }
        (Value::Empty, other) => order::of_values(&blank_like(other), other)?,
        (other, Value::Empty) => order::of_values(other, &blank_like(other))?,
        _ => order::of_values(left, right)?,
    };
    Ok(Value::Bool(comparison.holds(order)))
}

/// What an empty cell counts as beside another value.
fn blank_like(other: &Value) -> Value {
    match other {
        Value::Number(_) => Value::Number(0.0),
        Value::Text(_) => Value::Text(arcstr::ArcStr::new()),
        Value::Bool(_) => Value::Bool(false),
        _ => Value::Empty,
    }
}
