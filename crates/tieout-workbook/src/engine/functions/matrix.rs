//! Matrices.

use super::Param::Array as Arr;
use super::{Call, Function, Outcome, mixed, number, plain};
use crate::engine::convert::finite;
use crate::engine::halt::{Eval, NUM, VALUE, raise, require};
use crate::model::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    mixed("MMULT", 2..=2, &[Arr], multiply),
    mixed("MDETERM", 1..=1, &[Arr], |call| {
        number(inverse(square(call)?).map_or(0.0, |(_, determinant)| determinant))
    }),
    mixed("MINVERSE", 1..=1, &[Arr], |call| {
        let (inverse, _) = inverse(square(call)?).ok_or(NUM)?;
        let size = inverse.len();
        let array = call
            .engine
            .build(size, size, |_, row, column| finite(inverse[row][column]));
        Ok(array?.into())
    }),
    plain("MUNIT", 1..=1, |call| {
        let size = call.count(0, 1)?;
        let array = call.engine.build(size, size, |_, row, column| {
            finite(f64::from(row == column))
        });
        Ok(array?.into())
    }),
];

/// Rows of numbers.
pub(super) type Matrix = Vec<Vec<f64>>;

/// An argument that must hold only numbers.
pub(super) fn read(call: &mut Call, index: usize) -> Eval<Matrix> {
    let array = call.array(index)?;
    call.engine.reserve(array.len())?;
    let number = |row, column| match array.get(row, column) {
        Value::Error(error) => Err(raise(error)),
        other => other.as_number().ok_or(VALUE),
    };
    (0..array.rows)
        .map(|row| {
            (0..array.columns)
                .map(|column| number(row, column))
                .collect()
        })
        .collect()
}

fn square(call: &mut Call) -> Eval<Matrix> {
    let matrix = read(call, 0)?;
    require(matrix.len() == matrix[0].len(), VALUE)?;
    call.engine.spend(2 * matrix.len().pow(3))?;
    Ok(matrix)
}

fn multiply(call: &mut Call) -> Outcome {
    let (left, right) = (read(call, 0)?, read(call, 1)?);
    require(left[0].len() == right.len(), VALUE)?;
    let product = call
        .engine
        .build(left.len(), right[0].len(), |engine, row, column| {
            engine.spend(right.len())?;
            finite(
                left[row]
                    .iter()
                    .zip(&right)
                    .map(|(a, b)| a * b[column])
                    .sum(),
            )
        })?;
    Ok(product.into())
}

/// The inverse and the determinant, by Gauss-Jordan elimination. `None` if the matrix is singular.
pub(super) fn inverse(mut rows: Matrix) -> Option<(Matrix, f64)> {
    let (size, mut determinant) = (rows.len(), 1.0);
    for (index, row) in rows.iter_mut().enumerate() {
        row.extend((0..size).map(|column| f64::from(column == index)));
    }
    for column in 0..size {
        let largest = (column..size)
            .max_by(|a, b| rows[*a][column].abs().total_cmp(&rows[*b][column].abs()))?;
        rows.swap(column, largest);
        let pivot = rows[column][column];
        if pivot == 0.0 {
            return None;
        }
        determinant *= if largest == column { pivot } else { -pivot };
        let unit: Vec<f64> = rows[column].iter().map(|it| it / pivot).collect();
        for row in &mut rows {
            let factor = row[column];
            row.iter_mut()
                .zip(&unit)
                .for_each(|(it, unit)| *it -= factor * unit);
        }
        rows[column] = unit;
    }
    let inverse = rows.iter().map(|row| row[size..].to_vec()).collect();
    Some((inverse, determinant))
}
