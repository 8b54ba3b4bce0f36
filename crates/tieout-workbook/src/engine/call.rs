//! Calling a function: its arguments are evaluated as it wants them, and it is repeated over arrays of them.

use std::sync::Arc;

use arcstr::ArcStr;
use smallvec::SmallVec;

use super::array::Array;
use super::calendar::{Calendar, Day};
use super::evaluate::Frame;
use super::functions::{self, Body, Function, Param};
use super::halt::{Eval, NUM, VALUE, caught, raise, require, uncertain};
use super::memo::Key;
use super::operand::{Operand, Shape};
use super::{Engine, convert};
use crate::formula::tree::{Expr, Invocation};
use crate::model::{Area, Place, Reason, Value};

const CALL_WORK: usize = 10;
/// A call is remembered only if it reads a range of this size.
const LARGE_RANGE: u64 = 100;

type Arguments = SmallVec<[Operand; 4]>;

/// One call of a function, with a single value for each parameter that takes one.
pub(super) struct Call<'e, 'a> {
    pub engine: &'e mut Engine<'a>,
    pub arguments: &'e [Operand],
    pub place: Place,
    /// Whether the caller can use an array.
    pub takes_arrays: bool,
}

impl<'a> Engine<'a> {
    pub(super) fn invoke(
        &mut self,
        invocation: &'a Invocation,
        frame: &Frame<'a>,
    ) -> Eval<Operand> {
        let Invocation {
            name, arguments, ..
        } = invocation;
        let Some(number) = *invocation.function.get_or_init(|| functions::find(name)) else {
            return self.invoke_name(invocation, frame);
        };
        let function = functions::get(number);
        if !function.takes(arguments.len()) {
            return Err(Reason::Arguments(name.to_string()).into());
        }
        if let Body::Lazy(body) = function.body {
            self.spend(CALL_WORK)?;
            return body(self, arguments, frame);
        }
        let mut evaluated = Arguments::new();
        for (index, argument) in arguments.iter().enumerate() {
            evaluated.push(self.argument(function.param(index), argument, frame)?);
        }
        self.call_over_arrays(number, &evaluated, frame.place, frame.takes_arrays)
    }

    fn invoke_name(&mut self, invocation: &'a Invocation, frame: &Frame<'a>) -> Eval<Operand> {
        let name = invocation.name.to_lowercase();
        let callee = match self.workbook.symbols.name(&name, frame.place.sheet) {
            Some(index) => self.name(index, frame.place)?,
            None => Operand::Omitted,
        };
        // Files also list macros among their names.
        if !matches!(callee, Operand::Lambda(_)) {
            return Err(Reason::MissingFunction(invocation.name.to_string()).into());
        }
        self.apply_to_parts(&callee, &invocation.arguments, frame)
    }

    /// Calls a function that was passed by its name, as in `BYROW(A1:C9, SUM)`.
    pub(super) fn call_with(
        &mut self,
        number: usize,
        arguments: &[Operand],
        place: Place,
    ) -> Eval<Operand> {
        let function = functions::get(number);
        require(function.takes(arguments.len()), VALUE)?;
        let mut prepared = Arguments::new();
        for (index, argument) in arguments.iter().enumerate() {
            prepared.push(match argument {
                Operand::Area(area) if function.param(index).is_one_value() => {
                    Operand::Array(self.read_array(*area)?)
                }
                other => other.clone(),
            });
        }
        self.call_over_arrays(number, &prepared, place, true)
    }

    fn argument(&mut self, param: Param, expr: &'a Expr, frame: &Frame<'a>) -> Eval<Operand> {
        match param {
            _ if matches!(expr, Expr::Omitted) => Ok(Operand::Omitted),
            Param::Value => self.values(expr, frame),
            Param::Key => self.values(expr, &frame.as_written()),
            Param::Cell => match self.evaluate(expr, frame)? {
                Operand::Area(area) if area.range.size() > 1 => {
                    // Whether such a range is intersected differs between versions.
                    require(frame.takes_arrays, uncertain())?;
                    Err(VALUE)
                }
                operand => caught(self.dereference(operand, frame)),
            },
            Param::Range | Param::Array => {
                let frame = Frame {
                    takes_arrays: frame.takes_arrays || param == Param::Array,
                    is_in_list: true,
                    ..*frame
                };
                self.evaluate(expr, &frame)
            }
        }
    }

    fn call_over_arrays(
        &mut self,
        number: usize,
        arguments: &[Operand],
        place: Place,
        takes_arrays: bool,
    ) -> Eval<Operand> {
        let function = functions::get(number);
        let varies = |(index, argument): &(usize, &Operand)| match argument {
            Operand::Array(_) => function.param(*index).is_one_value(),
            other => matches!(other, Operand::References(..)),
        };
        let varying = arguments.iter().enumerate().filter(varies);
        if varying.clone().next().is_none() {
            return self.call_once(number, arguments, place, takes_arrays);
        }
        let mut shape = Shape::of(varying.clone().map(|(_, argument)| argument));
        if function.gives_references {
            shape.distinct_rows = shape.rows;
        }
        let (mut single, mut references) = (Arguments::from(arguments), Vec::new());
        let array = self.build_shape(shape, |engine, row, column| {
            for (index, argument) in varying.clone() {
                single[index] = element(argument, row, column)?;
            }
            let result = caught(engine.call_once(number, &single, place, true))?;
            if function.gives_references {
                references.push(result);
                return Ok(Value::Empty);
            }
            engine.first_value(&result)
        })?;
        Ok(if function.gives_references {
            Operand::References(shape.columns, Arc::new(references))
        } else {
            array.into()
        })
    }

    /// The top left value of an operand.
    pub(super) fn first_value(&mut self, operand: &Operand) -> Eval<Value> {
        match operand {
            Operand::Area(Area { sheet, range }) => self.read(Place {
                sheet: *sheet,
                at: range.start,
            }),
            Operand::Value(_) | Operand::Array(_) | Operand::Omitted => {
                Ok(operand.stretched(0, 0).clone())
            }
            _ => Err(uncertain()),
        }
    }

    fn call_once(
        &mut self,
        number: usize,
        arguments: &[Operand],
        place: Place,
        takes_arrays: bool,
    ) -> Eval<Operand> {
        let function = functions::get(number);
        let Body::Eager(body) = function.body else {
            return Err(uncertain());
        };
        self.spend(CALL_WORK)?;
        let key = memo_key(function, arguments).map(|keys| (number, keys));
        if let Some(known) = key.as_ref().and_then(|key| self.memo.calls.get(key)) {
            return Ok(known.clone());
        }
        let (work, passing_reads) = (self.work, self.memo.passing_reads);
        let result = caught(body(&mut Call {
            engine: self,
            arguments,
            place,
            takes_arrays,
        }))?;
        if let Some(key) = key
            && self.work - work >= LARGE_RANGE / 2
            && self.memo.passing_reads == passing_reads
        {
            self.memo.make_room(&result);
            self.memo.calls.insert(key, result.clone());
        }
        Ok(result)
    }
}

fn memo_key(function: &Function, arguments: &[Operand]) -> Option<Vec<Key>> {
    let is_large =
        |it: &Operand| matches!(it, Operand::Area(area) if area.range.size() >= LARGE_RANGE);
    if function.is_remembered && arguments.iter().any(is_large) {
        arguments.iter().map(Key::of).collect()
    } else {
        None
    }
}

fn element(argument: &Operand, row: usize, column: usize) -> Eval<Operand> {
    let Operand::References(columns, all) = argument else {
        return Ok(argument.stretched(row, column).clone().into());
    };
    let row = if all.len() == *columns { 0 } else { row };
    let column = if *columns == 1 { 0 } else { column };
    match all.get(row * columns + column) {
        Some(reference) if column < *columns => Ok(reference.clone()),
        _ => Err(uncertain()),
    }
}

impl Call<'_, '_> {
    pub(super) fn len(&self) -> usize {
        self.arguments.len()
    }

    pub(super) fn calendar(&self) -> Calendar {
        self.engine.calendar
    }

    pub(super) fn operand(&self, index: usize) -> &Operand {
        self.arguments.get(index).unwrap_or(&Operand::Omitted)
    }

    /// Whether an argument is there and not left empty.
    pub(super) fn has(&self, index: usize) -> bool {
        !matches!(self.operand(index), Operand::Omitted)
    }

    /// A missing argument is blank.
    pub(super) fn value(&self, index: usize) -> &Value {
        self.operand(index).stretched(0, 0)
    }

    /// The value, unless it is an error.
    pub(super) fn checked(&self, index: usize) -> Eval<&Value> {
        match self.value(index) {
            Value::Error(error) => Err(raise(error)),
            value => Ok(value),
        }
    }

    pub(super) fn number(&self, index: usize) -> Eval<f64> {
        convert::number(self.value(index), self.calendar())
    }

    pub(super) fn number_or(&self, index: usize, default: f64) -> Eval<f64> {
        if self.has(index) {
            self.number(index)
        } else {
            Ok(default)
        }
    }

    /// The first arguments as numbers. Missing ones are 0.
    pub(super) fn first<const N: usize>(&self) -> Eval<[f64; N]> {
        let mut numbers = [0.0; N];
        for (index, number) in numbers.iter_mut().enumerate() {
            *number = self.number(index)?;
        }
        Ok(numbers)
    }

    /// Without its fraction, and small enough for any arithmetic on it.
    pub(super) fn whole(&self, index: usize) -> Eval<i64> {
        Ok(convert::snap_to_whole(self.number(index)?).clamp(-1e15, 1e15) as i64)
    }

    pub(super) fn whole_or(&self, index: usize, default: i64) -> Eval<i64> {
        if self.has(index) {
            self.whole(index)
        } else {
            Ok(default)
        }
    }

    /// A length or position of at least `least`.
    pub(super) fn count(&self, index: usize, least: usize) -> Eval<usize> {
        require(self.number(index)? >= 0.0, VALUE)?;
        let count = self.whole(index)? as usize;
        require(count >= least, VALUE)?;
        Ok(count)
    }

    pub(super) fn count_or(&self, index: usize, least: usize, default: usize) -> Eval<usize> {
        if self.has(index) {
            self.count(index, least)
        } else {
            Ok(default)
        }
    }

    pub(super) fn flag(&self, index: usize) -> Eval<bool> {
        convert::flag(self.value(index))
    }

    /// An argument that is left empty is false, and only a missing one takes the default.
    pub(super) fn flag_or(&self, index: usize, default: bool) -> Eval<bool> {
        if index < self.len() {
            self.flag(index)
        } else {
            Ok(default)
        }
    }

    pub(super) fn text(&self, index: usize) -> Eval<ArcStr> {
        convert::text(self.value(index))
    }

    /// A date's serial number, without its time.
    pub(super) fn serial(&self, index: usize) -> Eval<i64> {
        let number = self.number(index)?;
        require(number >= 0.0, NUM)?;
        // A time is rounded to the second first.
        self.calendar().checked((number + 0.5 / 86_400.0) as i64)
    }

    pub(super) fn day(&self, index: usize) -> Eval<Day> {
        self.calendar().day(self.serial(index)?)
    }

    pub(super) fn area(&self, index: usize) -> Eval<Area> {
        match self.operand(index) {
            Operand::Area(area) => Ok(*area),
            Operand::Value(Value::Error(error)) => Err(raise(error)),
            _ => Err(VALUE),
        }
    }

    /// The values of an argument, paid for as if each will be visited.
    pub(super) fn array(&mut self, index: usize) -> Eval<Arc<Array>> {
        let array = self.array_to_search(index)?;
        self.engine.spend(array.filled_len())?;
        Ok(array)
    }

    pub(super) fn array_to_search(&mut self, index: usize) -> Eval<Arc<Array>> {
        let operand = self.operand(index).clone();
        self.engine.array_of(&operand)
    }

    /// The rows and columns of an argument. No value is read.
    pub(super) fn size(&self, index: usize) -> Eval<(usize, usize)> {
        match self.operand(index) {
            Operand::Area(Area { range, .. }) => {
                Ok((range.height() as usize, range.width() as usize))
            }
            Operand::Array(array) => Ok((array.rows, array.columns)),
            Operand::Value(Value::Error(error)) => Err(raise(error)),
            Operand::Value(_) => Ok((1, 1)),
            _ => Err(VALUE),
        }
    }

    pub(super) fn give_text(&mut self, text: &str) -> Eval<Operand> {
        self.engine.make_text(text).map(Operand::Value)
    }
}

impl Engine<'_> {
    pub(super) fn array_of(&mut self, operand: &Operand) -> Eval<Arc<Array>> {
        match operand {
            Operand::Area(area) => self.read_array(*area),
            Operand::Array(array) => Ok(array.clone()),
            Operand::Value(value) => Ok(Arc::new(Array::new(1, vec![value.clone()]))),
            Operand::Omitted | Operand::Lambda(_) => Err(VALUE),
            Operand::Areas(_) | Operand::References(..) => Err(uncertain()),
        }
    }
}
