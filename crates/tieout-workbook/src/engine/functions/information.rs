//! What kind of value or cell something is.

use super::Param::{Range, Value as One};
use super::aggregate::areas;
use super::{Call, Function, Outcome, flag, mixed, number, plain, whole};
use crate::engine::halt::{Code, Eval, NA, VALUE, require, uncertain};
use crate::engine::operand::Operand;
use crate::model::{Address, Place, Value, column_name};

pub(super) const FUNCTIONS: &[Function] = &[
    plain("NA", 0..=0, |_| Err(NA)),
    plain("ISBLANK", 1..=1, |call| {
        flag(*call.value(0) == Value::Empty)
    }),
    plain("ISNUMBER", 1..=1, |call| {
        flag(matches!(call.value(0), Value::Number(_)))
    }),
    plain("ISTEXT", 1..=1, |call| {
        flag(matches!(call.value(0), Value::Text(_)))
    }),
    plain("ISNONTEXT", 1..=1, |call| {
        flag(!matches!(call.value(0), Value::Text(_)))
    }),
    plain("ISLOGICAL", 1..=1, |call| {
        flag(matches!(call.value(0), Value::Bool(_)))
    }),
    plain("ISERROR", 1..=1, |call| {
        flag(matches!(call.value(0), Value::Error(_)))
    }),
    plain("ISNA", 1..=1, |call| flag(call.checked(0) == Err(NA))),
    plain("ISERR", 1..=1, |call| {
        flag(call.checked(0).is_err_and(|halt| halt != NA))
    }),
    plain("ERROR.TYPE", 1..=1, |call| match call.value(0) {
        Value::Error(error) => whole(Code::parse(error).ok_or_else(uncertain)? as i64),
        _ => Err(NA),
    }),
    mixed("ISREF", 1..=1, &[Range], |call| {
        flag(!areas(call.operand(0)).is_empty())
    }),
    mixed("TYPE", 1..=1, &[Range], kind),
    mixed("N", 1..=1, &[Range], |call| {
        of_first(call, |value| match value {
            Value::Number(_) | Value::Error(_) => value.clone(),
            _ => Value::Number(f64::from(*value == Value::Bool(true))),
        })
    }),
    mixed("T", 1..=1, &[Range], |call| {
        of_first(call, |value| match value {
            Value::Text(_) | Value::Error(_) => value.clone(),
            _ => Value::Text("".into()),
        })
    }),
    mixed("ISFORMULA", 1..=1, &[Range], |call| {
        let (first, (rows, columns)) = (first_place(call, 0)?, call.size(0)?);
        require(call.takes_arrays || rows * columns == 1, uncertain())?;
        let array = call.engine.build(rows, columns, |engine, row, column| {
            let at = Address::new(first.at.row + row as u32, first.at.col + column as u32);
            let slot = engine.grid.slot(Place { at, ..first });
            Ok(Value::Bool(slot.is_some_and(|slot| slot.formula.is_some())))
        })?;
        Ok(array.into())
    }),
    mixed("FORMULATEXT", 1..=1, &[Range], formula_text),
    mixed("SHEET", 0..=1, &[Range], |call| {
        call.engine.memo.passing_reads += 1;
        let sheet = match call.operand(0) {
            Operand::Omitted => call.place.sheet,
            Operand::Value(Value::Text(name)) => {
                call.engine.workbook.sheet_index(name).ok_or(NA)?
            }
            _ => first_place(call, 0)?.sheet,
        };
        whole(sheet as i64 + 1)
    }),
    mixed("SHEETS", 0..=1, &[Range], |call| {
        match areas(call.operand(0)).len() {
            0 if call.has(0) => Err(uncertain()),
            0 => whole(call.engine.workbook.sheets.len() as i64),
            count => whole(count as i64),
        }
    }),
    mixed("CELL", 1..=2, &[One, Range], cell),
    plain("HYPERLINK", 1..=2, |call| {
        Ok(call.value(call.len() - 1).clone().into())
    }),
];

fn kind(call: &mut Call) -> Outcome {
    match call.operand(0).clone() {
        Operand::Array(_) => whole(64),
        Operand::Area(area) if area.range.size() > 1 => Err(uncertain()),
        operand => whole(match call.engine.first_value(&operand)? {
            Value::Text(_) => 2,
            Value::Bool(_) => 4,
            Value::Error(_) => 16,
            _ => 1,
        }),
    }
}

/// N and T see only the first cell of a range, but all of an array.
fn of_first(call: &mut Call, convert: fn(&Value) -> Value) -> Outcome {
    let operand = &call.arguments[0];
    let Operand::Array(array) = operand else {
        return Ok(convert(&call.engine.first_value(operand)?).into());
    };
    let converted = call
        .engine
        .build(array.rows, array.columns, |_, row, column| {
            Ok(convert(array.get(row, column)))
        });
    Ok(converted?.into())
}

fn first_place(call: &Call, index: usize) -> Eval<Place> {
    let area = call.area(index)?;
    require(!call.engine.is_linked(area), uncertain())?;
    Ok(Place {
        sheet: area.sheet,
        at: area.range.start,
    })
}

fn formula_text(call: &mut Call) -> Outcome {
    let place = first_place(call, 0)?;
    let id = call.engine.grid.slot(place).and_then(|slot| slot.formula);
    let formula = call.engine.formula(id.ok_or(NA)?);
    let text = formula.text_at(place.at);
    // Excel shows these in other words than the file has.
    let is_respelled =
        formula.filled_range().is_some() || text.contains("_xl") || text.contains('[');
    require(!is_respelled, uncertain())?;
    call.give_text(&text)
}

/// The other kinds of information depend on the file's path, or on the cell that was last edited.
fn cell(call: &mut Call) -> Outcome {
    require(call.has(1), uncertain())?;
    let place = first_place(call, 1)?;
    call.engine.memo.passing_reads += 1;
    match call.text(0)?.to_ascii_lowercase().as_str() {
        "row" => number(f64::from(place.at.row + 1)),
        "col" => number(f64::from(place.at.col + 1)),
        "contents" => Ok(call.engine.read(place)?.into()),
        "address" if place.sheet == call.place.sheet => call.give_text(&format!(
            "${}${}",
            column_name(place.at.col),
            place.at.row + 1
        )),
        "type" => {
            let kind = match call.engine.read(place)? {
                Value::Empty => "b",
                Value::Text(_) => "l",
                _ => "v",
            };
            call.give_text(kind)
        }
        "" => Err(VALUE),
        _ => Err(uncertain()),
    }
}
