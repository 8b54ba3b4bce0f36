//! What the engine remembers so that the work grows with the data, and not with its square.
//!
//! Nothing is remembered that rests on a guess at a circle, or on the cell in which a formula stands.

use std::hash::{Hash, Hasher};
use std::ops::Range as Span;
use std::sync::Arc;

use arcstr::ArcStr;
use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use super::arithmetic::add_and_snap;
use super::array::Array;
use super::calendar::Calendar;
use super::halt::{Eval, raise};
use super::operand::Operand;
use super::typed_text;
use crate::model::{Area, Value};

/// How many values may be held before all are forgotten.
const MAX_HELD: usize = 6_000_000;

/// Forgotten whenever an input changes.
#[derive(Default)]
pub(super) struct Memo {
    pub arrays: FxHashMap<Area, Arc<Array>>,
    pub parts: FxHashMap<PartKey, Operand>,
    /// By a function's number and its arguments.
    pub calls: FxHashMap<(usize, Vec<Key>), Operand>,
    held: usize,
    /// Counts the reads that hold only for now or for one cell. A result is remembered if this stood still.
    pub passing_reads: u64,
}

/// A shared part of a formula by its address in memory, its sheet, and the two ways of being in an array.
pub(super) type PartKey = (usize, usize, [bool; 2]);

/// An operand that can be hashed.
#[derive(PartialEq, Eq, Hash)]
pub(super) enum Key {
    Area(Area),
    Number(u64),
    Text(ArcStr),
    Bool(bool),
    Empty,
}

impl Key {
    pub(super) fn of(operand: &Operand) -> Option<Self> {
        Some(match operand {
            Operand::Area(area) => Self::Area(*area),
            Operand::Value(Value::Number(number)) => Self::Number(number.to_bits()),
            Operand::Value(Value::Text(text)) => Self::Text(text.clone()),
            Operand::Value(Value::Bool(flag)) => Self::Bool(*flag),
            Operand::Value(Value::Empty) => Self::Empty,
            _ => return None,
        })
    }
}

impl Memo {
    pub(super) fn forget(&mut self) {
        if self.held > 0 {
            *self = Self {
                passing_reads: self.passing_reads,
                ..Self::default()
            };
        }
    }

    /// To be called before a result is stored.
    pub(super) fn make_room(&mut self, result: &Operand) {
        let size = match result {
            Operand::Array(array) => array.stored().len(),
            Operand::References(_, all) => 2 * all.len(),
            _ => 0,
        };
        if self.held + size > MAX_HELD {
            self.forget();
        }
        self.held += size + 12;
    }
}

/// Forgotten whenever a ready cell of its column changes. Positions are indexes of slots.
#[derive(Clone, Default)]
pub(super) struct ColumnMemo {
    /// Slots that were seen to be ready.
    pub ready: Span<usize>,
    /// By start and end.
    pub totals: FxHashMap<(usize, usize), Totals>,
    /// For a start, the latest end and its totals, from which a running total goes on.
    pub running: FxHashMap<usize, (usize, Totals)>,
    /// By start.
    pub indexes: FxHashMap<usize, Index>,
}

/// Where the values of a column are, from some slot on.
#[derive(Clone, Default)]
pub(super) struct Index {
    pub requests: usize,
    /// How many slots it covers.
    pub len: usize,
    /// By [`loose_hash`], in rising order.
    pub rows: FxHashMap<u64, SmallVec<[u32; 2]>>,
}

/// Equal for values that any lookup or criterion takes as equal: in any letter case, and as number or as text.
pub(super) fn loose_hash(value: &Value, calendar: Calendar) -> u64 {
    let mut hasher = FxHasher::default();
    match value {
        Value::Number(number) => return (number + 0.0).to_bits().swap_bytes(),
        Value::Text(text) => match typed_text::number(text, calendar) {
            Ok(number) => return loose_hash(&Value::Number(number), calendar),
            Err(_) if text.is_ascii() => text
                .bytes()
                .for_each(|byte| char::from(byte.to_ascii_lowercase()).hash(&mut hasher)),
            Err(_) => super::order::folded(text).for_each(|letter| letter.hash(&mut hasher)),
        },
        Value::Bool(flag) => flag.hash(&mut hasher),
        _ => {}
    }
    hasher.finish()
}

/// All that SUM, COUNT, COUNTA, AVERAGE, MIN and MAX need to know.
#[derive(Clone, Default)]
pub(super) struct Totals {
    /// The sum of all numbers but the last, and the last, since Excel rounds its final addition.
    earlier: f64,
    last: f64,
    pub numbers: usize,
    pub filled: usize,
    pub min: f64,
    pub max: f64,
    /// The first error, and its row.
    error: Option<(u32, ArcStr)>,
}

impl Totals {
    #[inline]
    pub(super) fn add(&mut self, value: &Value, row: u32) {
        match value {
            Value::Empty => return,
            Value::Number(number) => self.add_numbers(*number, 1, *number, *number),
            Value::Error(error) => self.add_error(row, error),
            _ => {}
        }
        self.filled += 1;
    }

    pub(super) fn add_repeated(&mut self, value: &Value, count: usize) {
        self.add(value, u32::MAX);
        if let (Value::Number(number), 2..) = (value, count) {
            self.add_numbers(number * (count - 1) as f64, count - 1, *number, *number);
        }
        if *value != Value::Empty {
            self.filled += count - 1;
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        if other.numbers > 0 {
            self.add_numbers(other.earlier, 0, other.min, other.max);
            self.add_numbers(other.last, other.numbers, other.min, other.max);
        }
        if let Some((row, error)) = &other.error {
            self.add_error(*row, error);
        }
        self.filled += other.filled;
    }

    /// An error so far wins over any in a later argument.
    pub(super) fn end_argument(&mut self) {
        if let Some((row, _)) = &mut self.error {
            *row = 0;
        }
    }

    /// Passes on the first error.
    pub(super) fn checked(&self) -> Eval<&Self> {
        match &self.error {
            Some((_, error)) => Err(raise(error)),
            None => Ok(self),
        }
    }

    pub(super) fn sum(&self) -> f64 {
        add_and_snap(self.earlier, self.last)
    }

    #[inline]
    fn add_numbers(&mut self, sum: f64, count: usize, min: f64, max: f64) {
        if self.numbers == 0 || min < self.min {
            self.min = min;
        }
        if self.numbers == 0 || max > self.max {
            self.max = max;
        }
        self.earlier += self.last;
        self.last = sum;
        self.numbers += count;
    }

    fn add_error(&mut self, row: u32, error: &ArcStr) {
        if self.error.as_ref().is_none_or(|(first, _)| row < *first) {
            self.error = Some((row, error.clone()));
        }
    }
}
