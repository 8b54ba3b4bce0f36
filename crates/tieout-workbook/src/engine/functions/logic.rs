//! Choosing and combining. A branch that is not taken is not evaluated, and so reads nothing.

use super::aggregate::areas;
use super::{Call, Function, MANY, Outcome, flag, lazy, of_lists, plain};
use crate::engine::evaluate::Frame;
use crate::engine::halt::{Code, Eval, NA, VALUE, caught, require};
use crate::engine::operand::{Operand, Shape};
use crate::engine::{Engine, convert};
use crate::formula::tree::{Comparison, Expr, Operator};
use crate::model::{Reason, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    plain("TRUE", 0..=0, |_| flag(true)),
    plain("FALSE", 0..=0, |_| flag(false)),
    plain("NOT", 1..=1, |call| flag(!call.flag(0)?)),
    of_lists("AND", |call| flag(count_flags(call)?.0 == 0)),
    of_lists("OR", |call| flag(count_flags(call)?.1 > 0)),
    of_lists("XOR", |call| flag(count_flags(call)?.1 % 2 == 1)),
    lazy("IF", 2..=3, choose_if),
    lazy("CHOOSE", 2..=MANY, choose),
    lazy("IFS", 2..=MANY, first_true),
    lazy("SWITCH", 3..=MANY, switch),
    lazy("IFERROR", 2..=2, |engine, parts, frame| {
        replace(engine, parts, frame, |value| {
            matches!(value, Value::Error(_))
        })
    }),
    lazy("IFNA", 2..=2, |engine, parts, frame| {
        replace(engine, parts, frame, |value| {
            *value == Code::NotAvailable.value()
        })
    }),
];

/// How many values are false, and how many true. In a range, texts and blanks are left out.
fn count_flags(call: &mut Call) -> Eval<(usize, usize)> {
    let mut counts = [0, 0];
    for (index, argument) in call.arguments.iter().enumerate() {
        let arrays = match argument {
            Operand::Value(_) | Operand::Omitted => {
                counts[usize::from(call.flag(index)?)] += 1;
                continue;
            }
            Operand::Areas(_) => areas(argument)
                .iter()
                .map(|it| call.engine.read_array(*it))
                .collect::<Eval<_>>()?,
            _ => vec![call.array(index)?],
        };
        for (value, count) in arrays.iter().flat_map(|array| array.runs()) {
            if !matches!(value, Value::Text(_) | Value::Empty) {
                counts[usize::from(convert::flag(value)?)] += count;
            }
        }
    }
    require(counts != [0, 0], VALUE)?;
    Ok(counts.into())
}

/// A branch's result, which may be a reference. One that is left empty is 0.
fn branch<'a>(engine: &mut Engine<'a>, part: &'a Expr, frame: &Frame<'a>) -> Outcome {
    match part {
        Expr::Omitted => Ok(Value::Number(0.0).into()),
        _ => engine.evaluate(part, frame),
    }
}

/// A branch's values, where an array chooses among branches.
fn whole_branch<'a>(engine: &mut Engine<'a>, part: &'a Expr, frame: &Frame<'a>) -> Outcome {
    let operand = branch(engine, part, frame)?;
    caught(engine.dereference(operand, &Frame::of_array(frame.formula, frame.place)))
}

/// Takes the branch that each value of a selector picks, or FALSE where it picks a branch that is missing.
fn select<'a>(
    engine: &mut Engine<'a>,
    parts: &'a [Expr],
    frame: &Frame<'a>,
    pick: impl Fn(&Value) -> Eval<usize>,
) -> Outcome {
    let (frame, branches) = (frame.as_written(), &parts[1..]);
    let selector = engine.values(&parts[0], &frame)?;
    let Operand::Array(selectors) = &selector else {
        return match branches.get(pick(selector.stretched(0, 0))?) {
            Some(part) => branch(engine, part, &frame),
            None => flag(false),
        };
    };
    let mut results = vec![Operand::Value(Value::Bool(false)); branches.len() + 1];
    for (index, part) in branches.iter().enumerate() {
        engine.spend(selectors.stored().len())?;
        if selectors
            .stored()
            .iter()
            .any(|value| pick(value) == Ok(index))
        {
            results[index] = whole_branch(engine, part, &frame)?;
        }
    }
    let mut shape = Shape::of(results.iter().chain([&selector]));
    // Where the end of a whole column picks a single value, the rows there are all alike.
    if selectors.columns == 1 && selectors.rows == shape.rows {
        let last = pick(selectors.get(shape.rows - 1, 0));
        if last.is_ok_and(|index| matches!(results[index], Operand::Value(_))) {
            shape.distinct_rows = selectors.distinct_rows();
        }
    }
    let array = engine.build_shape(shape, |_, row, column| {
        let picked = pick(selectors.stretched(row, column));
        caught(picked.map(|index| results[index].stretched(row, column).clone()))
    })?;
    Ok(array.into())
}

fn choose_if<'a>(engine: &mut Engine<'a>, parts: &'a [Expr], frame: &Frame<'a>) -> Outcome {
    select(engine, parts, frame, |test| {
        Ok(usize::from(!convert::flag(test)?))
    })
}

fn choose<'a>(engine: &mut Engine<'a>, parts: &'a [Expr], frame: &Frame<'a>) -> Outcome {
    let calendar = engine.calendar;
    select(engine, parts, frame, |position| {
        let position = convert::snap_to_whole(convert::number(position, calendar)?) as usize;
        require((1..parts.len()).contains(&position), VALUE)?;
        Ok(position - 1)
    })
}

fn first_true<'a>(engine: &mut Engine<'a>, parts: &'a [Expr], frame: &Frame<'a>) -> Outcome {
    if parts.len() % 2 == 1 {
        return Err(Reason::Arguments("IFS".into()).into());
    }
    first_case(engine, parts, None, frame)
}

fn switch<'a>(engine: &mut Engine<'a>, parts: &'a [Expr], frame: &Frame<'a>) -> Outcome {
    let subject = engine.values(&parts[0], frame)?;
    first_case(engine, &parts[1..], Some(&subject), frame)
}

/// Goes through pairs of a test and a result, with a default at the end. With a subject, a test is to equal it.
fn first_case<'a>(
    engine: &mut Engine<'a>,
    parts: &'a [Expr],
    subject: Option<&Operand>,
    frame: &Frame<'a>,
) -> Outcome {
    // Once a test is an array, each place takes its own first case.
    let mut cases = Vec::new();
    for case in parts.chunks(2) {
        let mut test = Value::Bool(true).into();
        if case.len() == 2 {
            test = engine.values(&case[0], frame)?;
            if let Some(subject) = subject {
                test =
                    engine.combine(Operator::Compare(Comparison::Equal), subject, &test, false)?;
            }
        }
        let result = &case[case.len() - 1];
        match &test {
            Operand::Value(test) if cases.is_empty() => {
                if convert::flag(test)? {
                    return branch(engine, result, frame);
                }
            }
            _ => cases.push([test, whole_branch(engine, result, frame)?]),
        }
    }
    require(!cases.is_empty(), NA)?;
    let array = engine.build_shape(Shape::of(cases.iter().flatten()), |_, row, column| {
        for [test, result] in &cases {
            match convert::flag(test.stretched(row, column)) {
                Ok(false) => {}
                Ok(true) => return Ok(result.stretched(row, column).clone()),
                Err(halt) => return caught(Err(halt)),
            }
        }
        Ok(Code::NotAvailable.value())
    })?;
    Ok(array.into())
}

fn replace<'a>(
    engine: &mut Engine<'a>,
    parts: &'a [Expr],
    frame: &Frame<'a>,
    is_bad: fn(&Value) -> bool,
) -> Outcome {
    let frame = frame.as_written();
    let first = engine.values(&parts[0], &frame)?;
    match &first {
        Operand::Value(value) if is_bad(value) => {
            let second = branch(engine, &parts[1], &frame)?;
            caught(engine.dereference(second, &frame))
        }
        Operand::Array(array) if array.stored().iter().any(is_bad) => {
            let second = whole_branch(engine, &parts[1], &frame)?;
            let shape = Shape::of([&first, &second].into_iter());
            let array = engine.build_shape(shape, |_, row, column| {
                let value = array.stretched(row, column);
                Ok(if is_bad(value) {
                    second.stretched(row, column)
                } else {
                    value
                }
                .clone())
            })?;
            Ok(array.into())
        }
        _ => Ok(first),
    }
}
