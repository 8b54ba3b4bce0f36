//! LET, LAMBDA and the functions that take one.

use super::Param::{Array as Arr, Value as One};
use super::reference::part_of;
use super::{Call, Function, MANY, Outcome, flag, lazy, mixed};
use crate::engine::Engine;
use crate::engine::evaluate::{Closure, Frame};
use crate::engine::halt::{CALC, Eval, caught};
use crate::engine::operand::Operand;
use crate::formula::tree::Expr;
use crate::model::{Place, Reason, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    lazy("LET", 3..=MANY, bind),
    lazy("LAMBDA", 1..=MANY, |engine, parts, frame| {
        let (parameters, body) = (&parts[..parts.len() - 1], &parts[parts.len() - 1]);
        Ok(engine
            .scopes
            .close(Closure::Written(parameters, body, *frame)))
    }),
    mixed("ISOMITTED", 1..=1, &[Arr], |call| flag(!call.has(0))),
    mixed("MAP", 2..=MANY, &[Arr], map),
    mixed("BYROW", 2..=2, &[Arr], |call| by_line(call, true)),
    mixed("BYCOL", 2..=2, &[Arr], |call| by_line(call, false)),
    mixed("REDUCE", 3..=3, &[Arr], reduce),
    mixed("SCAN", 3..=3, &[Arr], scan),
    mixed("MAKEARRAY", 3..=3, &[One, One, Arr], make_array),
];

fn bind<'a>(engine: &mut Engine<'a>, parts: &'a [Expr], frame: &Frame<'a>) -> Outcome {
    let (pairs, [body]) = parts.as_chunks() else {
        return Err(Reason::Arguments("LET".into()).into());
    };
    let mut frame = *frame;
    for [name, value] in pairs {
        let value = engine.evaluate(value, &frame)?;
        engine.scopes.bind(name, value, &mut frame)?;
    }
    engine.evaluate(body, &frame)
}

/// Calls a LAMBDA for one place of an array, where no other array fits.
fn one_value(
    engine: &mut Engine,
    lambda: &Operand,
    arguments: &[Operand],
    place: Place,
) -> Eval<Value> {
    match caught(engine.apply(lambda, arguments, place))? {
        Operand::Array(array) if array.len() > 1 => Err(CALC),
        Operand::Area(area) if area.range.size() > 1 => Err(CALC),
        result => engine.first_value(&result),
    }
}

/// The rows and columns of an argument that may be an error.
fn size(call: &Call, index: usize) -> Eval<(usize, usize)> {
    match call.operand(index) {
        Operand::Value(_) => Ok((1, 1)),
        _ => call.size(index),
    }
}

fn map(call: &mut Call) -> Outcome {
    let (lists, lambda) = call.arguments.split_at(call.len() - 1);
    let (mut rows, mut columns, place) = (1, 1, call.place);
    for index in 0..lists.len() {
        let size = size(call, index)?;
        (rows, columns) = (rows.max(size.0), columns.max(size.1));
    }
    for index in 0..lists.len() {
        if size(call, index)? != (rows, columns) {
            return Err(Reason::Uncertain.into());
        }
    }
    let array = call.engine.build(rows, columns, |engine, row, column| {
        let items = lists
            .iter()
            .map(|list| part_of(engine, list, Some(row), Some(column)));
        let items = items.collect::<Eval<Vec<_>>>()?;
        one_value(engine, &lambda[0], &items, place)
    })?;
    Ok(array.into())
}

fn by_line(call: &mut Call, by_row: bool) -> Outcome {
    let ((rows, columns), place) = (size(call, 0)?, call.place);
    let (list, lambda) = (&call.arguments[0], &call.arguments[1]);
    let (rows, columns) = if by_row { (rows, 1) } else { (1, columns) };
    let array = call.engine.build(rows, columns, |engine, row, column| {
        let line = part_of(
            engine,
            list,
            by_row.then_some(row),
            (!by_row).then_some(column),
        )?;
        one_value(engine, lambda, &[line], place)
    })?;
    Ok(array.into())
}

fn reduce(call: &mut Call) -> Outcome {
    let (rows, columns) = size(call, 1)?;
    let mut total = call.arguments[0].clone();
    for index in 0..rows * columns {
        let item = part_of(
            call.engine,
            &call.arguments[1],
            Some(index / columns),
            Some(index % columns),
        )?;
        total = match total {
            Operand::Omitted => item,
            _ => caught(
                call.engine
                    .apply(&call.arguments[2], &[total, item], call.place),
            )?,
        };
    }
    Ok(total)
}

fn scan(call: &mut Call) -> Outcome {
    let ((rows, columns), place, arguments) = (size(call, 1)?, call.place, call.arguments);
    let mut total = arguments[0].clone();
    let array = call.engine.build(rows, columns, |engine, row, column| {
        let item = part_of(engine, &arguments[1], Some(row), Some(column))?;
        let value = match total {
            Operand::Omitted => engine.first_value(&item)?,
            _ => one_value(engine, &arguments[2], &[total.clone(), item], place)?,
        };
        total = value.clone().into();
        Ok(value)
    })?;
    Ok(array.into())
}

fn make_array(call: &mut Call) -> Outcome {
    let (rows, columns) = (call.count(0, 1)?, call.count(1, 1)?);
    let (lambda, place) = (&call.arguments[2], call.place);
    let array = call.engine.build(rows, columns, |engine, row, column| {
        let position = [row, column].map(|index| Value::Number(index as f64 + 1.0).into());
        one_value(engine, lambda, &position, place)
    })?;
    Ok(array.into())
}
