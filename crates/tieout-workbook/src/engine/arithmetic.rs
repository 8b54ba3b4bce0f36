//! Arithmetic on numbers, and a short cut for the formulas that are nothing else, as most of a model's are.

use super::Engine;
use super::evaluate::Frame;
use super::grid::State;
use super::halt::{DIV0, Eval, NUM};
use crate::formula::tree::{Expr, Operator, Unary};
use crate::formula::{Reference, Scope, Target};
use crate::model::Place;

impl Engine<'_> {
    /// The result of a part that has only arithmetic on numbers that are ready. Anything else gives `None`, and is
    /// left to the full evaluation. `is_root` says that the part is the whole formula.
    #[inline(always)]
    pub(super) fn plain_number(
        &mut self,
        expr: &Expr,
        is_root: bool,
        frame: &Frame,
    ) -> Option<f64> {
        match expr {
            Expr::Constant(value) => value.as_number(),
            Expr::Reference(index) => {
                self.ready_number(&frame.formula.references[*index], frame.place)
            }
            Expr::Chain(..) | Expr::Brackets(_) | Expr::Unary(..) => {
                self.compound_number(expr, is_root, frame)
            }
            _ => None,
        }
    }

    fn compound_number(&mut self, expr: &Expr, is_root: bool, frame: &Frame) -> Option<f64> {
        match expr {
            Expr::Brackets(inner) | Expr::Unary(Unary::Plus, inner) => {
                self.plain_number(inner, false, frame)
            }
            Expr::Unary(Unary::Minus, inner) => Some(-self.plain_number(inner, false, frame)?),
            Expr::Chain(first, rest) => {
                self.work += rest.len() as u64;
                let mut left = self.plain_number(first, false, frame)?;
                for (index, (operator, right)) in rest.iter().enumerate() {
                    let right = self.plain_number(right, false, frame)?;
                    left =
                        apply(*operator, left, right, is_root && index + 1 == rest.len()).ok()?;
                }
                Some(left)
            }
            _ => None,
        }
    }

    #[inline]
    fn ready_number(&mut self, reference: &Reference, from: Place) -> Option<f64> {
        let sheet = match reference.scope {
            Scope::OwnSheet => from.sheet,
            Scope::Sheets(first, last) if first == last => first as usize,
            _ => return None,
        };
        let (Target::Cells(range), None) = (&reference.target, &self.reads) else {
            return None;
        };
        let at = range.single_at(from.at)?;
        let slot = self.grid.slot(Place { sheet, at })?;
        if slot.state() == State::Ready {
            slot.value.as_number()
        } else {
            None
        }
    }
}

/// `is_final` says that this is the last step of the whole formula. An operator that is not arithmetic is an error.
#[inline(always)]
pub(super) fn apply(operator: Operator, left: f64, right: f64, is_final: bool) -> Eval<f64> {
    let result = match operator {
        Operator::Add if is_final => add_and_snap(left, right),
        Operator::Subtract if is_final => add_and_snap(left, -right),
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left * right,
        Operator::Divide => divide(left, right)?,
        Operator::Power => power(left, right)?,
        Operator::Concatenate | Operator::Compare(_) => return Err(NUM),
    };
    if result.is_finite() {
        Ok(result)
    } else {
        Err(NUM)
    }
}

/// Excel makes a final sum 0 where all that is left of it is the last few bits.
pub(super) fn add_and_snap(left: f64, right: f64) -> f64 {
    let sum = left + right;
    if sum.abs() < left.abs() * 4.0 * f64::EPSILON {
        0.0
    } else {
        sum
    }
}

#[inline]
pub(super) fn divide(dividend: f64, divisor: f64) -> Eval<f64> {
    if divisor == 0.0 {
        Err(DIV0)
    } else {
        Ok(dividend / divisor)
    }
}

pub(super) fn power(base: f64, exponent: f64) -> Eval<f64> {
    if base == 0.0 && exponent <= 0.0 {
        return Err(if exponent == 0.0 { NUM } else { DIV0 });
    }
    // An odd root of a negative number is real.
    if base < 0.0 && exponent.fract() != 0.0 && (1.0 / exponent).abs() % 2.0 == 1.0 {
        return Ok(-(-base).powf(exponent));
    }
    Ok(base.powf(exponent))
}
