//! Evaluates the tree of one formula.

use super::Engine;
use super::array::Array;
use super::halt::{CALC, Code, Eval, VALUE, caught, uncertain};
use super::operand::Operand;
use crate::formula::Formula;
use crate::formula::tree::{Expr, Operator, Unary};
use crate::model::{Address, Area, Place, Reason, Value};

/// How deep names and LAMBDAs may call one another.
const MAX_DEPTH: usize = 1100;
const NESTED_WORK: usize = 50;
/// A shared part is remembered if it took this much work.
const WORTH_REMEMBERING: u64 = 64;

/// Where and how a part of a formula is evaluated.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    /// The formula that the part is from: a cell's or a name's.
    pub formula: &'a Formula,
    pub place: Place,
    /// The whole formula is an array formula.
    pub is_array_formula: bool,
    /// A range stands for all of its values here. Otherwise it stands for the one in line with the formula's cell.
    pub takes_arrays: bool,
    /// This is inside an argument that could take many values.
    pub is_in_list: bool,
    /// The latest variable that is visible.
    pub scope: Option<usize>,
}

/// What lives while one formula is evaluated.
#[derive(Default)]
pub(super) struct Scopes<'a> {
    variables: Vec<Variable<'a>>,
    closures: Vec<Closure<'a>>,
    depth: usize,
    pub random_draws: u64,
    /// Values were dropped that an array formula would have used.
    pub lost_values: bool,
}

struct Variable<'a> {
    name: &'a str,
    value: Operand,
    outer: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) enum Closure<'a> {
    /// A LAMBDA's parameters and body, and where it was written.
    Written(&'a [Expr], &'a Expr, Frame<'a>),
    /// A function passed by its name.
    Function(usize),
}

impl<'a> Frame<'a> {
    pub(super) fn of_cell(formula: &'a Formula, place: Place) -> Self {
        Self {
            formula,
            place,
            is_array_formula: false,
            takes_arrays: false,
            is_in_list: false,
            scope: None,
        }
    }

    pub(super) fn of_array(formula: &'a Formula, place: Place) -> Self {
        Self {
            is_array_formula: true,
            takes_arrays: true,
            ..Self::of_cell(formula, place)
        }
    }

    /// For the arguments, such as IF's, that take arrays only in an array formula, even inside SUMPRODUCT.
    pub(super) fn as_written(&self) -> Self {
        Self {
            takes_arrays: self.is_array_formula,
            ..*self
        }
    }
}

impl<'a> Scopes<'a> {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.variables.clear();
        self.closures.clear();
        (self.depth, self.random_draws, self.lost_values) = (0, 0, false);
    }

    /// Makes a variable visible in a frame.
    pub(super) fn bind(&mut self, name: &'a Expr, value: Operand, frame: &mut Frame) -> Eval<()> {
        let Expr::Variable(name) = name else {
            return Err(Reason::BareVariable.into());
        };
        let outer = frame.scope.replace(self.variables.len());
        self.variables.push(Variable { name, value, outer });
        Ok(())
    }

    pub(super) fn close(&mut self, closure: Closure<'a>) -> Operand {
        self.closures.push(closure);
        Operand::Lambda(self.closures.len() - 1)
    }

    fn variable(&self, name: &str, mut scope: Option<usize>) -> Operand {
        while let Some(variable) = scope.map(|index| &self.variables[index]) {
            if variable.name == name {
                return variable.value.clone();
            }
            scope = variable.outer;
        }
        Code::Name.value().into()
    }
}

impl<'a> Engine<'a> {
    pub(super) fn evaluate_root(&mut self, frame: &Frame<'a>) -> Eval<Operand> {
        if let Some(reason) = self.workbook.spelling_fault(frame.formula) {
            return Err(reason.into());
        }
        match frame.formula.tree() {
            Some(tree) => self.evaluate(tree, frame),
            None => Err(Reason::Syntax.into()),
        }
    }

    /// Excel's errors come back as values.
    pub(super) fn evaluate(&mut self, expr: &'a Expr, frame: &Frame<'a>) -> Eval<Operand> {
        caught(match expr {
            Expr::Constant(value) => return Ok(value.clone().into()),
            Expr::Omitted => return Ok(Operand::Omitted),
            Expr::Reference(index) => self.reference(&frame.formula.references[*index], frame),
            Expr::Variable(name) => return Ok(self.scopes.variable(name, frame.scope)),
            Expr::Array(columns, values) => {
                self.reserve(values.len())?;
                return Ok(Array::new(*columns, values.to_vec()).into());
            }
            Expr::Unary(operator, inner) => self.unary(*operator, inner, frame),
            Expr::Chain(first, rest) => self.chain(first, rest, is_root(expr, frame), frame),
            Expr::Join(join, parts) => self.join(*join, parts, frame),
            Expr::Call(invocation) => self.invoke(invocation, frame),
            Expr::Apply(callee, arguments) => {
                let callee = self.evaluate(callee, frame)?;
                self.apply_to_parts(&callee, arguments, frame)
            }
            Expr::Brackets(inner) => return self.evaluate(inner, frame),
            Expr::Shared(inner) => return self.shared(inner, frame),
        })
    }

    /// Evaluates to a value or an array.
    #[inline]
    pub(super) fn values(&mut self, expr: &'a Expr, frame: &Frame<'a>) -> Eval<Operand> {
        if let Some(number) = self.plain_number(expr, false, frame) {
            return Ok(Value::Number(number).into());
        }
        match self.evaluate(expr, frame)? {
            Operand::Value(value) => Ok(value.into()),
            operand => caught(self.dereference(operand, frame)),
        }
    }

    /// Reads a reference. The result is a value, or an array of more than one.
    #[inline]
    pub(super) fn dereference(&mut self, operand: Operand, frame: &Frame) -> Eval<Operand> {
        Ok(match operand {
            Operand::Area(Area { sheet, range }) if range.start == range.end => {
                let at = range.start;
                self.read(Place { sheet, at })?.into()
            }
            Operand::Area(area) if frame.takes_arrays => Operand::Array(self.read_array(area)?),
            Operand::Area(area) => {
                let place = self.intersect(area, frame.place);
                self.scopes.lost_values |= frame.is_in_list || place.is_err();
                self.read(place?)?.into()
            }
            Operand::Array(array) if array.len() == 1 => array.at(0).clone().into(),
            Operand::Value(_) | Operand::Array(_) => operand,
            Operand::Omitted => Value::Empty.into(),
            Operand::Areas(_) => return Err(VALUE),
            Operand::References(..) => return Err(uncertain()),
            Operand::Lambda(_) => return Err(CALC),
        })
    }

    /// The cell of an area that is in line with a formula's cell.
    pub(super) fn intersect(&mut self, Area { sheet, range }: Area, from: Place) -> Eval<Place> {
        self.memo.passing_reads += 1;
        let pick = |own: u32, first: u32, last: u32| if first == last { first } else { own };
        let at = Address::new(
            pick(from.at.row, range.start.row, range.end.row),
            pick(from.at.col, range.start.col, range.end.col),
        );
        if range.contains(at) {
            Ok(Place { sheet, at })
        } else {
            Err(VALUE)
        }
    }

    /// The `@` operator.
    pub(super) fn single(&mut self, operand: Operand, from: Place) -> Eval<Operand> {
        Ok(match operand {
            Operand::Area(area) => Operand::Area(self.intersect(area, from)?.into()),
            Operand::Array(array) => array.at(0).clone().into(),
            other => other,
        })
    }

    fn unary(&mut self, operator: Unary, inner: &'a Expr, frame: &Frame<'a>) -> Eval<Operand> {
        let (operator, number) = match operator {
            Unary::Plus => return self.values(inner, frame),
            Unary::Single => {
                let operand = self.evaluate(inner, frame)?;
                return self.single(operand, frame.place);
            }
            Unary::Spill => {
                let operand = self.evaluate(inner, frame)?;
                return self.whole_spill(&operand);
            }
            Unary::Minus => (Operator::Multiply, -1.0),
            Unary::Percent => (Operator::Divide, 100.0),
        };
        let operand = self.values(inner, frame)?;
        self.combine(operator, &operand, &Value::Number(number).into(), false)
    }

    fn chain(
        &mut self,
        first: &'a Expr,
        rest: &'a [(Operator, Expr)],
        is_root: bool,
        frame: &Frame<'a>,
    ) -> Eval<Operand> {
        let mut left = self.values(first, frame)?;
        for (index, (operator, right)) in rest.iter().enumerate() {
            let right = self.values(right, frame)?;
            let is_final = is_root && index + 1 == rest.len();
            left = self.combine(*operator, &left, &right, is_final)?;
        }
        self.work += rest.len() as u64;
        Ok(left)
    }

    fn shared(&mut self, expr: &'a Expr, frame: &Frame<'a>) -> Eval<Operand> {
        let modes = [frame.is_array_formula, frame.takes_arrays];
        let key = (std::ptr::from_ref(expr).addr(), frame.place.sheet, modes);
        if let Some(known) = self.memo.parts.get(&key) {
            return Ok(known.clone());
        }
        let (work, passing_reads) = (self.work, self.memo.passing_reads);
        let result = self.evaluate(expr, frame)?;
        if self.work - work >= WORTH_REMEMBERING
            && self.memo.passing_reads == passing_reads
            && !matches!(result, Operand::Lambda(_))
        {
            self.memo.make_room(&result);
            self.memo.parts.insert(key, result.clone());
        }
        Ok(result)
    }

    /// Runs the body of a name or a LAMBDA, which may call itself.
    pub(super) fn nested(
        &mut self,
        body: impl FnOnce(&mut Self) -> Eval<Operand>,
    ) -> Eval<Operand> {
        self.spend(NESTED_WORK)?;
        if self.scopes.depth >= MAX_DEPTH {
            return Err(Reason::TooLarge.into());
        }
        self.scopes.depth += 1;
        let result = stacker::maybe_grow(1 << 19, 1 << 22, || body(self));
        self.scopes.depth -= 1;
        result
    }

    pub(super) fn apply_to_parts(
        &mut self,
        callee: &Operand,
        arguments: &'a [Expr],
        frame: &Frame<'a>,
    ) -> Eval<Operand> {
        let arguments = arguments.iter().map(|part| self.evaluate(part, frame));
        let arguments = arguments.collect::<Eval<Vec<_>>>()?;
        self.apply(callee, &arguments, frame.place)
    }

    /// Calls a LAMBDA.
    pub(super) fn apply(
        &mut self,
        callee: &Operand,
        arguments: &[Operand],
        place: Place,
    ) -> Eval<Operand> {
        let closure = match callee {
            Operand::Lambda(index) => self.scopes.closures[*index],
            Operand::Value(Value::Error(_)) => return Ok(callee.clone()),
            _ => return Err(uncertain()),
        };
        let (parameters, body, mut frame) = match closure {
            Closure::Written(parameters, body, frame) => (parameters, body, frame),
            Closure::Function(function) => return self.call_with(function, arguments, place),
        };
        if arguments.len() > parameters.len() {
            return Err(VALUE);
        }
        let (variables, closures) = (self.scopes.variables.len(), self.scopes.closures.len());
        for (index, parameter) in parameters.iter().enumerate() {
            let argument = arguments.get(index).cloned().unwrap_or(Operand::Omitted);
            self.scopes.bind(parameter, argument, &mut frame)?;
        }
        let result = self.nested(|engine| engine.evaluate(body, &frame))?;
        if !matches!(result, Operand::Lambda(_)) {
            self.scopes.variables.truncate(variables);
            self.scopes.closures.truncate(closures);
        }
        Ok(result)
    }
}

/// Whether this is the whole formula, outside any brackets.
fn is_root(expr: &Expr, frame: &Frame) -> bool {
    match frame.formula.tree() {
        Some(Expr::Shared(root)) => std::ptr::eq(&**root, expr),
        root => root.is_some_and(|root| std::ptr::eq(root, expr)),
    }
}
