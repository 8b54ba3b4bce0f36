//! Making arrays, and cutting and joining them.

use std::ops::Range as Span;

use super::Param::{Array as Arr, Value as One};
use super::{Call, Function, MANY, Outcome, lazy, mixed, plain};
use crate::engine::Engine;
use crate::engine::array::Array;
use crate::engine::convert::{self, finite};
use crate::engine::evaluate::Frame;
use crate::engine::halt::{CALC, Code, Eval, NUM, VALUE, require};
use crate::engine::operand::{Operand, Shape};
use crate::formula::tree::Expr;
use crate::model::{Address, Area, Range, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    plain("SEQUENCE", 1..=4, sequence),
    lazy("TRANSPOSE", 1..=1, transpose),
    mixed("TAKE", 2..=3, &[Arr, One], |call| cut(call, taken)),
    mixed("DROP", 2..=3, &[Arr, One], |call| {
        cut(call, left_after_dropping)
    }),
    mixed("CHOOSEROWS", 2..=MANY, &[Arr], |call| {
        choose(call, Lines::Rows)
    }),
    mixed("CHOOSECOLS", 2..=MANY, &[Arr], |call| {
        choose(call, Lines::Columns)
    }),
    mixed("VSTACK", 1..=MANY, &[Arr], |call| stack(call, Lines::Rows)),
    mixed("HSTACK", 1..=MANY, &[Arr], |call| {
        stack(call, Lines::Columns)
    }),
    mixed("TOCOL", 1..=3, &[Arr, One], |call| {
        Ok(Array::new(1, flattened(call)?).into())
    }),
    mixed("TOROW", 1..=3, &[Arr, One], |call| {
        let values = flattened(call)?;
        Ok(Array::new(values.len(), values).into())
    }),
    mixed("WRAPROWS", 2..=3, &[Arr, One], |call| {
        wrap(call, Lines::Rows)
    }),
    mixed("WRAPCOLS", 2..=3, &[Arr, One], |call| {
        wrap(call, Lines::Columns)
    }),
    mixed("EXPAND", 2..=4, &[Arr, One], expand),
];

/// Whether an array is seen as a list of rows or of columns.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lines {
    Rows,
    Columns,
}

impl Lines {
    /// Turns a row and a column into a line and a position in it, or back.
    pub(super) fn orient(self, first: usize, second: usize) -> (usize, usize) {
        match self {
            Self::Rows => (first, second),
            Self::Columns => (second, first),
        }
    }

    /// How many lines there are, and how long each is.
    pub(super) fn size(self, array: &Array) -> (usize, usize) {
        self.orient(array.rows, array.columns)
    }

    pub(super) fn get(self, array: &Array, line: usize, position: usize) -> &Value {
        let (row, column) = self.orient(line, position);
        array.get(row, column)
    }

    /// An array of some lines of another.
    pub(super) fn pick(self, engine: &mut Engine, array: &Array, lines: &[usize]) -> Outcome {
        let (rows, columns) = self.orient(lines.len(), self.size(array).1);
        let distinct_rows = if self == Self::Rows {
            rows
        } else {
            array.distinct_rows()
        };
        let shape = Shape {
            rows,
            columns,
            distinct_rows,
        };
        let picked = engine.build_shape(shape, |_, row, column| {
            let (line, position) = self.orient(row, column);
            Ok(self.get(array, lines[line], position).clone())
        })?;
        Ok(picked.into())
    }
}

fn sequence(call: &mut Call) -> Outcome {
    let (rows, columns) = (call.count_or(0, 0, 1)?, call.count_or(1, 0, 1)?);
    let (start, step) = (call.number_or(2, 1.0)?, call.number_or(3, 1.0)?);
    let array = call.engine.build(rows, columns, |_, row, column| {
        finite(start + (row * columns + column) as f64 * step)
    })?;
    Ok(array.into())
}

fn transpose<'a>(engine: &mut Engine<'a>, parts: &'a [Expr], frame: &Frame<'a>) -> Outcome {
    let frame = Frame {
        is_in_list: true,
        ..frame.as_written()
    };
    let values = engine.values(&parts[0], &frame)?;
    let array = engine.array_of(&values)?;
    let turned = engine.build(array.columns, array.rows, |_, row, column| {
        Ok(array.get(column, row).clone())
    })?;
    Ok(turned.into())
}

fn taken(count: i64, length: usize) -> Span<usize> {
    let size = (count.unsigned_abs() as usize).min(length);
    if count < 0 {
        length - size..length
    } else {
        0..size
    }
}

fn left_after_dropping(count: i64, length: usize) -> Span<usize> {
    let dropped = taken(count, length);
    if count < 0 {
        0..dropped.start
    } else {
        dropped.end..length
    }
}

/// A part of a reference is a reference.
fn cut(call: &mut Call, keep: fn(i64, usize) -> Span<usize>) -> Outcome {
    let (height, width) = call.size(0)?;
    let rows = if call.has(1) {
        keep(call.whole(1)?, height)
    } else {
        0..height
    };
    let columns = if call.has(2) {
        keep(call.whole(2)?, width)
    } else {
        0..width
    };
    require(!rows.is_empty() && !columns.is_empty(), CALC)?;
    if let Operand::Area(Area { sheet, range }) = *call.operand(0) {
        let corner = |row: usize, col: usize| {
            Address::new(range.start.row + row as u32, range.start.col + col as u32)
        };
        let range = Range::new(
            corner(rows.start, columns.start),
            corner(rows.end - 1, columns.end - 1),
        );
        return Ok(Operand::Area(Area { sheet, range }));
    }
    let array = call.array_to_search(0)?;
    let part = call
        .engine
        .build(rows.len(), columns.len(), |_, row, column| {
            Ok(array.get(rows.start + row, columns.start + column).clone())
        })?;
    Ok(part.into())
}

fn choose(call: &mut Call, lines: Lines) -> Outcome {
    call.size(0)?;
    let (array, mut chosen) = (call.array_to_search(0)?, Vec::new());
    let count = lines.size(&array).0 as f64;
    for index in 1..call.len() {
        for value in call.array(index)?.filled() {
            let number = convert::number(value, call.calendar())?.trunc();
            require((1.0..=count).contains(&number.abs()), VALUE)?;
            chosen.push(if number < 0.0 {
                count + number
            } else {
                number - 1.0
            } as usize);
        }
    }
    lines.pick(call.engine, &array, &chosen)
}

/// The arrays of an argument, which are several if it spans sheets.
fn arrays(call: &mut Call, index: usize) -> Eval<Vec<std::sync::Arc<Array>>> {
    match &call.arguments[index] {
        Operand::Areas(areas) => areas
            .iter()
            .map(|area| call.engine.read_array(*area))
            .collect(),
        _ => Ok(vec![call.array(index)?]),
    }
}

fn stack(call: &mut Call, lines: Lines) -> Outcome {
    let mut parts = Vec::new();
    for index in 0..call.len() {
        parts.extend(arrays(call, index)?);
    }
    let (mut starts, mut count, mut length) = (Vec::new(), 0, 0);
    for part in &parts {
        starts.push(count);
        count += lines.size(part).0;
        length = length.max(lines.size(part).1);
    }
    let (rows, columns) = lines.orient(count, length);
    let stacked = call.engine.build(rows, columns, |_, row, column| {
        let (line, position) = lines.orient(row, column);
        let index = starts.partition_point(|start| *start <= line) - 1;
        Ok(if position < lines.size(&parts[index]).1 {
            lines
                .get(&parts[index], line - starts[index], position)
                .clone()
        } else {
            Code::NotAvailable.value()
        })
    })?;
    Ok(stacked.into())
}

fn flattened(call: &mut Call) -> Eval<Vec<Value>> {
    let ignored = call.count(1, 0)?;
    require(ignored <= 3, VALUE)?;
    let lines = if call.flag(2)? {
        Lines::Columns
    } else {
        Lines::Rows
    };
    let mut values = Vec::new();
    for array in arrays(call, 0)? {
        let used = if ignored % 2 == 1 {
            array.filled_len()
        } else {
            array.len()
        };
        call.engine.reserve(used)?;
        let (count, length) = lines.orient(used / array.columns, array.columns);
        let all =
            (0..count * length).map(|index| lines.get(&array, index / length, index % length));
        let kept = all.filter(|value| match value {
            Value::Empty => ignored % 2 == 0,
            Value::Error(_) => ignored < 2,
            _ => true,
        });
        values.extend(kept.cloned());
    }
    require(!values.is_empty(), CALC)?;
    Ok(values)
}

pub(super) fn padding(call: &Call, index: usize) -> Value {
    if call.has(index) {
        call.value(index).clone()
    } else {
        Code::NotAvailable.value()
    }
}

fn wrap(call: &mut Call, lines: Lines) -> Outcome {
    let (array, length, padding) = (call.array(0)?, call.whole(1)?, padding(call, 2));
    require(array.is_line(), VALUE)?;
    require(length >= 1, NUM)?;
    let length = length as usize;
    let (rows, columns) = lines.orient(array.len().div_ceil(length), length);
    let wrapped = call.engine.build(rows, columns, |_, row, column| {
        let (line, position) = lines.orient(row, column);
        let index = line * length + position;
        Ok(if index < array.len() {
            array.at(index)
        } else {
            &padding
        }
        .clone())
    })?;
    Ok(wrapped.into())
}

fn expand(call: &mut Call) -> Outcome {
    let (array, padding) = (call.array(0)?, padding(call, 3));
    let rows = call.count_or(1, array.rows, array.rows)?;
    let columns = call.count_or(2, array.columns, array.columns)?;
    let expanded = call.engine.build(rows, columns, |_, row, column| {
        let is_inside = row < array.rows && column < array.columns;
        Ok(if is_inside {
            array.get(row, column)
        } else {
            &padding
        }
        .clone())
    })?;
    Ok(expanded.into())
}
