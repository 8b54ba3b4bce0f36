//! Sums, counts and extremes, and how any function takes the numbers of a list of arguments.

use std::ops::Range as Span;

use super::{Call, Function, MANY, Outcome, Param, mixed, number, of_lists, whole};
use crate::engine::arithmetic::divide;
use crate::engine::convert;
use crate::engine::halt::{Eval, Halt, VALUE, raise, require, uncertain};
use crate::engine::memo::Totals;
use crate::engine::operand::{Operand, Shape};
use crate::model::{Area, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    of_lists("SUM", |call| number(totals(call)?.checked()?.sum())),
    of_lists("AVERAGE", |call| average(&totals(call)?)),
    of_lists("MIN", |call| number(totals(call)?.checked()?.min)),
    of_lists("MAX", |call| number(totals(call)?.checked()?.max)),
    of_lists("COUNT", |call| whole(totals(call)?.numbers as i64)),
    of_lists("COUNTA", |call| whole(totals(call)?.filled as i64)),
    of_lists("PRODUCT", |call| product(&all_numbers(call)?)).remembered(),
    of_lists("SUMSQ", |call| {
        number(all_numbers(call)?.iter().map(|x| x * x).sum())
    })
    .remembered(),
    of_lists("AVERAGEA", |call| {
        average(&totals_of(&numbers_of_all_types(call)?))
    }),
    of_lists("MINA", |call| {
        number(totals_of(&numbers_of_all_types(call)?).min)
    }),
    of_lists("MAXA", |call| {
        number(totals_of(&numbers_of_all_types(call)?).max)
    }),
    mixed("COUNTBLANK", 1..=1, &[Param::Range], count_blank).remembered(),
    mixed("SUMPRODUCT", 1..=MANY, &[Param::Array], sum_product).remembered(),
    mixed("PERCENTOF", 2..=2, &[Param::Array], |call| {
        let (part, all) = (numbers(call, 0..1)?, numbers(call, 1..2)?);
        number(divide(part.iter().sum(), all.iter().sum())?)
    }),
];

/// The areas of a reference. Anything else has none.
pub(super) fn areas(operand: &Operand) -> &[Area] {
    match operand {
        Operand::Area(area) => std::slice::from_ref(area),
        Operand::Areas(areas) => areas,
        _ => &[],
    }
}

fn totals(call: &mut Call) -> Eval<Totals> {
    let mut totals = Totals::default();
    for argument in call.arguments {
        match argument {
            Operand::Area(area) => call.engine.add_to_totals(*area, &mut totals)?,
            Operand::Areas(areas) => {
                call.engine.settle_all(areas.iter().copied())?;
                for area in areas.iter() {
                    call.engine.add_to_totals(*area, &mut totals)?;
                    totals.end_argument();
                }
            }
            Operand::Array(array) => {
                call.engine.spend(array.stored().len())?;
                array
                    .runs()
                    .for_each(|(value, count)| totals.add_repeated(value, count));
            }
            // A value that is given directly counts as a number if it can.
            Operand::Value(_) | Operand::Omitted => {
                let value = match convert::number(argument.stretched(0, 0), call.calendar()) {
                    Ok(number) => Value::Number(number),
                    Err(Halt::Error(code)) => code.value(),
                    Err(halt) => return Err(halt),
                };
                totals.add(&value, u32::MAX);
            }
            Operand::References(..) | Operand::Lambda(_) => return Err(uncertain()),
        }
        totals.end_argument();
    }
    Ok(totals)
}

pub(super) fn totals_of(numbers: &[f64]) -> Totals {
    let mut totals = Totals::default();
    for number in numbers {
        totals.add(&Value::Number(*number), 0);
    }
    totals
}

pub(super) fn average(totals: &Totals) -> Outcome {
    number(divide(totals.checked()?.sum(), totals.numbers as f64)?)
}

pub(super) fn product(numbers: &[f64]) -> Outcome {
    number(if numbers.is_empty() {
        0.0
    } else {
        numbers.iter().product()
    })
}

pub(super) fn all_numbers(call: &mut Call) -> Eval<Vec<f64>> {
    numbers(call, 0..call.len())
}

/// The numbers of some arguments, in order. In a range or array, other types are left out.
pub(super) fn numbers(call: &mut Call, arguments: Span<usize>) -> Eval<Vec<f64>> {
    let mut numbers = Vec::new();
    for index in arguments {
        match call.operand(index).clone() {
            Operand::Value(_) | Operand::Omitted => numbers.push(call.number(index)?),
            Operand::Areas(areas) => {
                call.engine.settle_all(areas.iter().copied())?;
                for area in areas.iter() {
                    call.engine.read_array(*area)?.push_numbers(&mut numbers)?;
                }
            }
            _ => call.array(index)?.push_numbers(&mut numbers)?,
        }
    }
    call.engine.spend(numbers.len())?;
    Ok(numbers)
}

/// For AVERAGEA and its kin: in a range, a text is 0 and a logical value is 0 or 1.
pub(super) fn numbers_of_all_types(call: &mut Call) -> Eval<Vec<f64>> {
    let mut numbers = Vec::new();
    for index in 0..call.len() {
        if matches!(call.operand(index), Operand::Value(_) | Operand::Omitted) {
            numbers.push(call.number(index)?);
            continue;
        }
        let is_reference = matches!(call.operand(index), Operand::Area(_));
        for value in call.array(index)?.filled() {
            match value {
                Value::Number(number) => numbers.push(*number),
                Value::Error(error) => return Err(raise(error)),
                Value::Empty => {}
                _ if !is_reference => return Err(uncertain()),
                _ => numbers.push(f64::from(*value == Value::Bool(true))),
            }
        }
    }
    Ok(numbers)
}

fn count_blank(call: &mut Call) -> Outcome {
    call.area(0)?;
    let array = call.array(0)?;
    let blanks = array.runs().filter(|(value, _)| value.is_blank());
    whole(blanks.map(|(_, count)| count as i64).sum())
}

fn sum_product(call: &mut Call) -> Outcome {
    let arrays = (0..call.len()).map(|index| call.array_to_search(index));
    let arrays = arrays.collect::<Eval<Vec<_>>>()?;
    let (rows, columns) = (arrays[0].rows, arrays[0].columns);
    for array in &arrays {
        if let (1, Value::Error(error)) = (array.len(), array.at(0)) {
            return Err(raise(error));
        }
    }
    require(
        arrays
            .iter()
            .all(|it| (it.rows, it.columns) == (rows, columns)),
        VALUE,
    )?;
    let operands: Vec<_> = arrays.iter().cloned().map(Operand::Array).collect();
    let distinct_rows = Shape::of(operands.iter()).distinct_rows;
    call.engine.spend(distinct_rows * columns * arrays.len())?;
    let mut sum = 0.0;
    for index in 0..distinct_rows * columns {
        let mut product = 1.0;
        for array in &arrays {
            match array.at(index) {
                Value::Number(number) => product *= number,
                Value::Error(error) => return Err(raise(error)),
                _ => product = 0.0,
            }
        }
        if index >= (distinct_rows - 1) * columns {
            product *= (rows - distinct_rows + 1) as f64;
        }
        sum += product;
    }
    number(sum)
}
