//! SUBTOTAL and AGGREGATE, which can leave out hidden rows, errors and one another.

use super::aggregate::{areas, average, product, totals_of};
use super::statistics::{self, Of};
use super::{Call, Function, MANY, Outcome, Param, lazy, mixed, number, whole};
use crate::engine::Engine;
use crate::engine::array::Array;
use crate::engine::evaluate::Frame;
use crate::engine::halt::{Eval, VALUE, caught, raise, require, uncertain};
use crate::engine::operand::Operand;
use crate::formula::tree::Expr;
use crate::model::{Area, FileKind, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    mixed(
        "SUBTOTAL",
        2..=MANY,
        &[Param::Value, Param::Range],
        subtotal,
    )
    .remembered(),
    lazy("AGGREGATE", 3..=MANY, aggregate),
];

/// What is left out.
#[derive(Clone, Copy)]
struct Skip {
    hidden_rows: bool,
    filtered_rows: bool,
    subtotals: bool,
    errors: bool,
}

fn subtotal(call: &mut Call) -> Outcome {
    let code = call.whole(0)?;
    require(matches!(code, 1..=11 | 101..=111), VALUE)?;
    let skip = Skip {
        hidden_rows: code > 100,
        filtered_rows: true,
        subtotals: true,
        errors: false,
    };
    let mut values = Vec::new();
    for (index, argument) in call.arguments.iter().enumerate().skip(1) {
        if areas(argument).is_empty() {
            call.area(index)?;
        }
        collect(call.engine, argument, skip, &mut values)?;
    }
    summarise(code % 100, &values)
}

/// From function 14 on it takes an array and a rank, and before that only references.
fn aggregate<'a>(engine: &mut Engine<'a>, parts: &'a [Expr], frame: &Frame<'a>) -> Outcome {
    let settings = [
        engine.values(&parts[0], frame)?,
        engine.values(&parts[1], frame)?,
    ];
    require(
        settings.iter().all(|it| matches!(it, Operand::Value(_))),
        uncertain(),
    )?;
    let call = Call {
        engine,
        arguments: &settings,
        place: frame.place,
        takes_arrays: false,
    };
    let (code, option) = (call.whole(0)?, call.whole(1)?);
    require((1..=19).contains(&code) && (0..=7).contains(&option), VALUE)?;
    let skip = Skip {
        hidden_rows: option % 2 == 1,
        filtered_rows: option % 2 == 1,
        subtotals: option < 4,
        errors: option % 4 >= 2,
    };
    let in_array = Frame {
        takes_arrays: true,
        ..*frame
    };
    let mut values = Vec::new();
    for part in if code < 14 { &parts[2..] } else { &parts[2..3] } {
        let operand = engine.evaluate(part, &in_array)?;
        require(code >= 14 || !areas(&operand).is_empty(), VALUE)?;
        collect(engine, &operand, skip, &mut values)?;
    }
    if code < 14 {
        return summarise(code, &values);
    }
    require(parts.len() == 4, VALUE)?;
    let sorted = sorted(&values)?;
    let ranks = engine.values(&parts[3], frame)?;
    let ranks = engine.array_of(&ranks)?;
    let results = engine.build(ranks.rows, ranks.columns, |engine, row, column| {
        let rank = crate::engine::convert::number(ranks.get(row, column), engine.calendar);
        caught(
            rank.and_then(|rank| by_rank(code, &sorted, rank))
                .map(Value::Number),
        )
    })?;
    Ok(results.into())
}

fn by_rank(code: i64, sorted: &[f64], rank: f64) -> Eval<f64> {
    match code {
        14 => statistics::large(sorted, rank),
        15 => statistics::small(sorted, rank),
        16 => statistics::percentile(sorted, rank),
        17 => statistics::percentile(sorted, rank.trunc() / 4.0),
        18 => statistics::percentile_exclusive(sorted, rank),
        _ => statistics::percentile_exclusive(sorted, rank.trunc() / 4.0),
    }
}

fn collect(
    engine: &mut Engine,
    operand: &Operand,
    skip: Skip,
    values: &mut Vec<Value>,
) -> Eval<()> {
    let counts = |value: &Value| match value {
        Value::Error(_) => !skip.errors,
        other => *other != Value::Empty,
    };
    if areas(operand).is_empty() {
        let array: &Array = &*engine.array_of(operand)?;
        for (value, count) in array.runs().filter(|(value, _)| counts(value)) {
            engine.reserve(count)?;
            values.extend(std::iter::repeat_n(value.clone(), count));
        }
    }
    for &area in areas(operand) {
        // Nothing says which rows are hidden in these.
        require(
            engine.workbook.kind != FileKind::Legacy && !engine.is_linked(area),
            uncertain(),
        )?;
        engine.settle(area)?;
        let (workbook, hidden) = (engine.workbook, skipped_rows(engine, area, skip));
        for col in engine.grid.columns_of(area) {
            let column = engine.grid.column(area.sheet, col);
            let span = column.span(area.range);
            for slot in &column.slots[span.clone()] {
                let is_subtotal = slot
                    .formula
                    .is_some_and(|id| workbook.formulas[id.index()].traits.subtotal);
                let is_skipped =
                    skip.subtotals && is_subtotal || hidden.binary_search(&slot.row).is_ok();
                if counts(&slot.value) && !is_skipped {
                    values.push(slot.value.clone());
                }
            }
            engine.reserve(span.len())?;
        }
    }
    Ok(())
}

/// Once a filter hides any row of a sheet, all of its hidden rows count as filtered.
fn skipped_rows(engine: &Engine, Area { sheet, range }: Area, skip: Skip) -> Vec<u32> {
    let sheet = &engine.workbook.sheets[sheet];
    if !(skip.hidden_rows || skip.filtered_rows && sheet.is_filtered()) {
        return Vec::new();
    }
    let rows = sheet.rows.range(range.start.row..=range.end.row);
    rows.filter(|(_, row)| row.hidden)
        .map(|(row, _)| *row)
        .collect()
}

fn numbers(values: &[Value]) -> Eval<Vec<f64>> {
    let numbers = values.iter().filter_map(|value| match value {
        Value::Error(error) => Some(Err(raise(error))),
        other => other.as_number().map(Ok),
    });
    numbers.collect()
}

fn sorted(values: &[Value]) -> Eval<Vec<f64>> {
    let mut numbers = numbers(values)?;
    numbers.sort_unstable_by(f64::total_cmp);
    Ok(numbers)
}

/// Applies the function of a number from 1 to 13 to values that are not blank.
pub(super) fn summarise(code: i64, values: &[Value]) -> Outcome {
    match code {
        1 => average(&totals_of(&numbers(values)?)),
        2 => whole(values.iter().filter_map(Value::as_number).count() as i64),
        3 => whole(values.len() as i64),
        4 => number(totals_of(&numbers(values)?).max),
        5 => number(totals_of(&numbers(values)?).min),
        6 => product(&numbers(values)?),
        7 => number(statistics::variance(&numbers(values)?, Of::Sample)?.sqrt()),
        8 => number(statistics::variance(&numbers(values)?, Of::Population)?.sqrt()),
        9 => number(totals_of(&numbers(values)?).sum()),
        10 => number(statistics::variance(&numbers(values)?, Of::Sample)?),
        11 => number(statistics::variance(&numbers(values)?, Of::Population)?),
        12 => number(statistics::percentile(&sorted(values)?, 0.5)?),
        _ => number(statistics::modes(&numbers(values)?)?[0]),
    }
}
