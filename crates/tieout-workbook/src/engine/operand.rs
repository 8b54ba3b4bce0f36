//! What a part of a formula gives.

use std::sync::Arc;

use super::array::Array;
use crate::model::{Area, Value};

#[derive(Clone, Debug)]
pub(super) enum Operand {
    Value(Value),
    Array(Arc<Array>),
    /// A reference, whose cells are not read until somebody needs their values.
    Area(Area),
    /// A union, or the same range on several sheets.
    Areas(Arc<Vec<Area>>),
    /// What OFFSET or INDIRECT gives for an array: the count of columns, and a reference or error for each place.
    References(usize, Arc<Vec<Operand>>),
    /// An index into the closures of the present formula.
    Lambda(usize),
    Omitted,
}

impl From<Value> for Operand {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<Array> for Operand {
    fn from(array: Array) -> Self {
        Self::Array(Arc::new(array))
    }
}

impl Operand {
    /// Its value at a position when it is stretched over a larger array. It must be a value or an array.
    #[inline]
    pub(super) fn stretched(&self, row: usize, column: usize) -> &Value {
        match self {
            Self::Value(value) => value,
            Self::Array(array) => array.stretched(row, column),
            _ => &Value::Empty,
        }
    }
}

/// The size of the result when arrays are combined place by place.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub rows: usize,
    pub columns: usize,
    /// The rows that need computing, since all later ones repeat the last of them.
    pub distinct_rows: usize,
}

impl Shape {
    pub(super) fn of<'a>(operands: impl Iterator<Item = &'a Operand> + Clone) -> Self {
        let sizes = operands.filter_map(|operand| match operand {
            Operand::Array(array) => Some((array.rows, array.columns, array.distinct_rows())),
            Operand::References(columns, all) => {
                Some((all.len() / columns, *columns, all.len() / columns))
            }
            _ => None,
        });
        let rows = sizes.clone().map(|size| size.0).max().unwrap_or(1);
        let columns = sizes.clone().map(|size| size.1).max().unwrap_or(1);
        // Past the end of a shorter array, every row is #N/A.
        let distinct = sizes.map(|(own_rows, _, distinct)| {
            if own_rows == rows || own_rows == 1 {
                distinct
            } else {
                own_rows + 1
            }
        });
        Self {
            rows,
            columns,
            distinct_rows: distinct.max().unwrap_or(1),
        }
    }
}
