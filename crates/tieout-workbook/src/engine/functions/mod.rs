//! Excel's functions, a file for each family. Each file lists its own in `FUNCTIONS`.

mod aggregate;
mod annuity;
mod bonds;
mod cash_flows;
mod conditional;
mod criterion;
mod database;
mod dates;
mod day_count;
mod depreciation;
mod distributions;
mod information;
mod lambda;
mod logic;
mod lookup;
mod math;
mod matrix;
mod reference;
mod regression;
mod rounding;
mod search;
mod shaping;
mod solve;
mod sorting;
mod statistics;
mod subtotal;
mod text;
mod text_parts;
mod working_days;

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::call::Call;
use super::evaluate::Frame;
use super::halt::Eval;
use super::operand::Operand;
use super::{Engine, convert};
use crate::formula::tree::Expr;
use crate::model::Value;

const FAMILIES: &[&[Function]] = &[
    aggregate::FUNCTIONS,
    annuity::FUNCTIONS,
    bonds::FUNCTIONS,
    cash_flows::FUNCTIONS,
    conditional::FUNCTIONS,
    database::FUNCTIONS,
    dates::FUNCTIONS,
    day_count::FUNCTIONS,
    depreciation::FUNCTIONS,
    distributions::FUNCTIONS,
    information::FUNCTIONS,
    lambda::FUNCTIONS,
    logic::FUNCTIONS,
    lookup::FUNCTIONS,
    math::FUNCTIONS,
    matrix::FUNCTIONS,
    reference::FUNCTIONS,
    regression::FUNCTIONS,
    rounding::FUNCTIONS,
    shaping::FUNCTIONS,
    sorting::FUNCTIONS,
    statistics::FUNCTIONS,
    subtotal::FUNCTIONS,
    text::FUNCTIONS,
    text_parts::FUNCTIONS,
    working_days::FUNCTIONS,
];

/// The most arguments that Excel takes.
const MANY: usize = 255;

static ALL: LazyLock<Vec<&Function>> =
    LazyLock::new(|| FAMILIES.iter().copied().flatten().collect());

/// The number of a function, from its name in upper case.
pub(super) fn find(name: &str) -> Option<usize> {
    static NUMBERS: LazyLock<FxHashMap<&str, usize>> = LazyLock::new(|| {
        let numbered = ALL.iter().enumerate();
        numbered
            .flat_map(|(number, function)| {
                function.names.split(' ').map(move |name| (name, number))
            })
            .collect()
    });
    NUMBERS.get(name).copied()
}

#[inline]
pub(super) fn get(number: usize) -> &'static Function {
    ALL[number]
}

pub(super) struct Function {
    /// With its other spellings, between spaces.
    names: &'static str,
    counts: RangeInclusive<usize>,
    /// The last one repeats, or the last two.
    params: &'static [Param],
    repeats_pair: bool,
    pub body: Body,
    /// It reads whole ranges, and its result depends on nothing but its arguments.
    pub is_remembered: bool,
    /// Repeated over an array, it gives an array of references.
    pub gives_references: bool,
}

/// What a parameter takes. The differences decide where Excel intersects a range, and where it computes an array.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Param {
    /// One value. For an array of them, the function is repeated.
    Value,
    /// The same, but a range is intersected unless the whole formula is an array formula.
    Key,
    /// The same, but a range is refused, as by the functions that came from the Analysis ToolPak.
    Cell,
    /// A reference or an array, whole.
    Range,
    /// The same, and the argument is computed as in an array formula.
    Array,
}

type Outcome = Eval<Operand>;
type Eager = fn(&mut Call) -> Outcome;
type Lazy = for<'a> fn(&mut Engine<'a>, &'a [Expr], &Frame<'a>) -> Outcome;

#[derive(Clone, Copy)]
pub(super) enum Body {
    Eager(Eager),
    /// It evaluates its own arguments, and only those that it needs.
    Lazy(Lazy),
}

impl Param {
    pub(super) fn is_one_value(self) -> bool {
        matches!(self, Self::Value | Self::Key | Self::Cell)
    }
}

impl Function {
    pub(super) fn takes(&self, arguments: usize) -> bool {
        self.counts.contains(&arguments)
    }

    #[inline]
    pub(super) fn param(&self, index: usize) -> Param {
        let count = self.params.len();
        match self.params.get(index) {
            Some(param) => *param,
            None if self.repeats_pair => self.params[count - 2 + (index - count) % 2],
            None => self.params[count - 1],
        }
    }

    const fn in_pairs(mut self) -> Self {
        self.repeats_pair = true;
        self
    }

    const fn remembered(mut self) -> Self {
        self.is_remembered = true;
        self
    }

    const fn giving_references(mut self) -> Self {
        self.gives_references = true;
        self
    }
}

const fn mixed(
    names: &'static str,
    counts: RangeInclusive<usize>,
    params: &'static [Param],
    body: Eager,
) -> Function {
    Function {
        names,
        counts,
        params,
        repeats_pair: false,
        body: Body::Eager(body),
        is_remembered: false,
        gives_references: false,
    }
}

/// A function of single values.
const fn plain(names: &'static str, counts: RangeInclusive<usize>, body: Eager) -> Function {
    mixed(names, counts, &[Param::Value], body)
}

/// A function of single values that takes no range for one.
const fn toolpak(names: &'static str, counts: RangeInclusive<usize>, body: Eager) -> Function {
    mixed(names, counts, &[Param::Cell], body)
}

/// A function of any number of values and ranges.
const fn of_lists(names: &'static str, body: Eager) -> Function {
    mixed(names, 1..=MANY, &[Param::Range], body)
}

const fn lazy(names: &'static str, counts: RangeInclusive<usize>, body: Lazy) -> Function {
    let mut function = plain(names, counts, |_| Ok(Operand::Omitted));
    function.body = Body::Lazy(body);
    function
}

#[inline]
fn number(number: f64) -> Outcome {
    convert::finite(number).map(Operand::Value)
}

fn whole(number: i64) -> Outcome {
    Ok(Value::Number(number as f64).into())
}

fn flag(flag: bool) -> Outcome {
    Ok(Value::Bool(flag).into())
}
