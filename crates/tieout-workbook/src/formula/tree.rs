//! A formula as a tree, made from its tokens when it is first computed.
//!
//! The tokens are the library's. Its own tree drops brackets, which change Excel's rounding, and nests a long sum one
//! level for each term.

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use super::{Formula, Target};
use crate::model::Value;

/// Excel allows 64 levels of functions, and each may have brackets and signs of its own.
const MAX_DEPTH: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Token {
    pub kind: Kind,
    /// Where its text ends in the skeleton.
    pub end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Number,
    Text,
    Logical,
    Error,
    Reference,
    Function,
    Open,
    Close,
    Separator,
    Prefix,
    Infix,
    Postfix,
    Unreadable,
}

#[derive(Clone, Debug)]
pub(crate) enum Expr {
    Constant(Value),
    /// An argument that is left empty.
    Omitted,
    /// An index into the formula's references.
    Reference(usize),
    /// A variable of LET or LAMBDA, in lower case.
    Variable(Box<str>),
    /// The count of columns, and the values row by row.
    Array(usize, Box<[Value]>),
    Unary(Unary, Box<Expr>),
    /// Operators that apply from left to right.
    Chain(Box<Expr>, Box<[(Operator, Expr)]>),
    Join(Join, Box<[Expr]>),
    Call(Box<Invocation>),
    /// A LAMBDA and its arguments.
    Apply(Box<Expr>, Box<[Expr]>),
    Brackets(Box<Expr>),
    /// A part that reads ranges and is the same in every cell that has the formula.
    Shared(Box<Expr>),
}

#[derive(Clone, Debug)]
pub(crate) struct Invocation {
    /// In upper case, without its prefix.
    pub name: Box<str>,
    pub arguments: Box<[Expr]>,
    /// The engine's number for the function, once it has looked the name up.
    pub function: OnceLock<Option<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unary {
    Plus,
    Minus,
    Percent,
    /// `@`
    Single,
    /// `#`
    Spill,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Concatenate,
    Compare(Comparison),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

/// The operators between references.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Join {
    Span,
    Intersection,
    Union,
}

/// It follows from the rest of a formula, so it has no part in comparing formulas.
#[derive(Clone, Debug, Default)]
pub(super) struct LazyTree(OnceLock<Option<Box<Expr>>>);

impl PartialEq for LazyTree {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for LazyTree {}

impl Hash for LazyTree {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Formula {
    /// `None` if the formula is malformed or nests too deep.
    pub(crate) fn tree(&self) -> Option<&Expr> {
        let tree = self.tree.0.get_or_init(|| {
            let mut builder = Builder {
                formula: self,
                next: 0,
                references: 0,
                depth: 0,
            };
            let mut root = builder.union()?;
            if builder.next < self.tokens.len() {
                return None;
            }
            if self.mark_shared(&mut root) == Reads::FixedRanges {
                share(&mut root);
            }
            Some(Box::new(root))
        });
        tree.as_deref()
    }

    pub(super) fn token_text(&self, index: usize) -> &str {
        let start = index.checked_sub(1).map_or(0, |last| self.tokens[last].end);
        &self.skeleton[start as usize..self.tokens[index].end as usize]
    }

    /// Marks the largest parts that read only fixed ranges.
    fn mark_shared(&self, expr: &mut Expr) -> Reads {
        let parts: Vec<&mut Expr> = match expr {
            Expr::Constant(_) | Expr::Omitted | Expr::Array(..) => return Reads::FixedCells,
            Expr::Variable(_) => return Reads::Varying,
            Expr::Reference(index) => {
                let reference = &self.references[*index];
                return match &reference.target {
                    _ if !reference.is_fixed() => Reads::Varying,
                    Target::Cells(range) if range.single => Reads::FixedCells,
                    _ => Reads::FixedRanges,
                };
            }
            Expr::Unary(_, inner) | Expr::Brackets(inner) | Expr::Shared(inner) => {
                return self.mark_shared(inner);
            }
            Expr::Chain(first, rest) => std::iter::once(&mut **first)
                .chain(rest.iter_mut().map(|(_, operand)| operand))
                .collect(),
            Expr::Join(_, parts) => parts.iter_mut().collect(),
            Expr::Call(call) => call.arguments.iter_mut().collect(),
            Expr::Apply(callee, arguments) => {
                std::iter::once(&mut **callee).chain(arguments).collect()
            }
        };
        let parts: Vec<_> = parts
            .into_iter()
            .map(|part| (self.mark_shared(part), part))
            .collect();
        let whole = parts.iter().map(|(reads, _)| *reads).max();
        for (reads, part) in parts {
            if whole == Some(Reads::Varying) && reads == Reads::FixedRanges {
                share(part);
            }
        }
        whole.unwrap_or(Reads::FixedCells)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reads {
    FixedCells,
    FixedRanges,
    Varying,
}

fn share(expr: &mut Expr) {
    if !matches!(expr, Expr::Reference(_)) {
        *expr = Expr::Shared(Box::new(std::mem::replace(expr, Expr::Omitted)));
    }
}

struct Builder<'a> {
    formula: &'a Formula,
    next: usize,
    references: usize,
    depth: usize,
}

impl<'a> Builder<'a> {
    fn peek(&self) -> Option<(Kind, &'a str)> {
        let token = self.formula.tokens.get(self.next)?;
        Some((token.kind, self.formula.token_text(self.next)))
    }

    fn advance(&mut self) -> Option<(Kind, &'a str)> {
        self.peek().inspect(|_| self.next += 1)
    }

    fn accept(&mut self, kind: Kind, text: &str) -> bool {
        let found = self
            .peek()
            .is_some_and(|next| next.0 == kind && next.1.trim() == text);
        self.next += usize::from(found);
        found
    }

    /// Goes a level down, if there is room.
    fn descend(&mut self) -> Option<()> {
        self.depth += 1;
        (self.depth <= MAX_DEPTH).then_some(())
    }

    fn union(&mut self) -> Option<Expr> {
        self.joined(Join::Union, |this| this.chain(0))
    }

    fn joined(&mut self, join: Join, part: fn(&mut Self) -> Option<Expr>) -> Option<Expr> {
        let first = part(self)?;
        if !self.accept_join(join) {
            return Some(first);
        }
        let mut parts = vec![first, part(self)?];
        while self.accept_join(join) {
            parts.push(part(self)?);
        }
        Some(Expr::Join(join, parts.into()))
    }

    fn accept_join(&mut self, join: Join) -> bool {
        match join {
            Join::Union => self.accept(Kind::Separator, ","),
            Join::Span => self.accept(Kind::Infix, ":"),
            // Between two names, the library takes the space for mere spacing.
            Join::Intersection => {
                self.accept(Kind::Infix, "") || matches!(self.peek(), Some((Kind::Reference, _)))
            }
        }
    }

    fn chain(&mut self, lowest: u8) -> Option<Expr> {
        let (first, mut rest) = (self.signed()?, Vec::new());
        while let Some((Kind::Infix, text)) = self.peek() {
            let (operator, precedence) = operator(text)?;
            if precedence < lowest {
                break;
            }
            self.next += 1;
            rest.push((operator, self.chain(precedence + 1)?));
        }
        Some(if rest.is_empty() {
            first
        } else {
            Expr::Chain(Box::new(first), rest.into())
        })
    }

    fn signed(&mut self) -> Option<Expr> {
        let depth = self.depth;
        self.descend()?;
        let mut expr = if let Some((Kind::Prefix, sign)) = self.peek() {
            self.next += 1;
            let sign = match sign {
                "-" => Unary::Minus,
                "@" => Unary::Single,
                _ => Unary::Plus,
            };
            Expr::Unary(sign, Box::new(self.signed()?))
        } else {
            self.joined(Join::Intersection, |this| {
                this.joined(Join::Span, Self::applied)
            })?
        };
        while self.accept(Kind::Postfix, "%") {
            self.descend()?;
            expr = Expr::Unary(Unary::Percent, Box::new(expr));
        }
        self.depth = depth;
        Some(expr)
    }

    fn applied(&mut self) -> Option<Expr> {
        let mut expr = self.primary()?;
        while matches!(expr, Expr::Call(_) | Expr::Apply(..)) && self.accept(Kind::Open, "(") {
            self.descend()?;
            expr = Expr::Apply(Box::new(expr), self.arguments()?);
        }
        if self.accept(Kind::Postfix, "#") {
            expr = Expr::Unary(Unary::Spill, Box::new(expr));
        }
        Some(expr)
    }

    fn primary(&mut self) -> Option<Expr> {
        match self.advance()? {
            (Kind::Reference, _) => self.reference(),
            (Kind::Function, name) => {
                self.next += 1;
                let arguments = self.arguments()?;
                Some(match name.strip_prefix("_XLPM.") {
                    Some(variable) => Expr::Apply(
                        Box::new(Expr::Variable(variable.to_lowercase().into())),
                        arguments,
                    ),
                    None => Expr::Call(Box::new(Invocation {
                        name: name.into(),
                        arguments,
                        function: OnceLock::new(),
                    })),
                })
            }
            (Kind::Open, "(") => {
                let inner = self.union()?;
                self.accept(Kind::Close, ")")
                    .then(|| Expr::Brackets(Box::new(inner)))
            }
            (Kind::Open, "{") => self.array(),
            (Kind::Error, "#REF!") => {
                // Where a sheet was deleted, its cells' address follows the error.
                if let Some((kind @ (Kind::Reference | Kind::Error), _)) = self.peek() {
                    self.next += 1;
                    self.references += usize::from(kind == Kind::Reference);
                }
                Some(Expr::Constant(Value::Error("#REF!".into())))
            }
            token => constant(token).map(Expr::Constant),
        }
    }

    fn reference(&mut self) -> Option<Expr> {
        let index = self.references;
        self.references += 1;
        let reference = self.formula.references.get(index)?;
        let written = self.formula.written(reference);
        match written.split_at_checked(6) {
            Some(("_xlpm." | "_xlop.", name)) => Some(Expr::Variable(name.to_lowercase().into())),
            // A name that is called as a function is listed before the call.
            _ if written.is_empty() && matches!(reference.target, Target::Name(_)) => {
                self.primary()
            }
            _ => Some(Expr::Reference(index)),
        }
    }

    /// What follows an opening bracket.
    fn arguments(&mut self) -> Option<Box<[Expr]>> {
        let mut arguments = Vec::new();
        while !self.accept(Kind::Close, ")") {
            if !arguments.is_empty() && !self.accept(Kind::Separator, ",") {
                return None;
            }
            arguments.push(match self.peek()?.0 {
                Kind::Separator | Kind::Close => Expr::Omitted,
                _ => self.chain(0)?,
            });
        }
        Some(arguments.into())
    }

    fn array(&mut self) -> Option<Expr> {
        let (mut values, mut columns, mut rows) = (Vec::new(), None, 0);
        loop {
            self.accept(Kind::Prefix, "");
            let is_negative = self.accept(Kind::Prefix, "-");
            values.push(match constant(self.advance()?)? {
                Value::Number(number) if is_negative => Value::Number(-number),
                value => value,
            });
            let (_, mark) = self.advance()?;
            if mark == "," {
                continue;
            }
            rows += 1;
            let columns = *columns.get_or_insert(values.len());
            match mark {
                _ if values.len() != rows * columns => return None,
                "}" => return Some(Expr::Array(columns, values.into())),
                ";" => {}
                _ => return None,
            }
        }
    }
}

fn constant((kind, text): (Kind, &str)) -> Option<Value> {
    Some(match kind {
        Kind::Number => Value::finite(text.parse().ok()?),
        Kind::Logical => Value::Bool(text == "TRUE"),
        Kind::Error => Value::Error(text.to_uppercase().into()),
        Kind::Text => {
            let inner = text.strip_prefix('"')?.strip_suffix('"')?;
            Value::Text(inner.replace("\"\"", "\"").into())
        }
        _ => return None,
    })
}

fn operator(text: &str) -> Option<(Operator, u8)> {
    Some(match text {
        "^" => (Operator::Power, 5),
        "*" => (Operator::Multiply, 4),
        "/" => (Operator::Divide, 4),
        "+" => (Operator::Add, 3),
        "-" => (Operator::Subtract, 3),
        "&" => (Operator::Concatenate, 2),
        _ => (Operator::Compare(Comparison::parse(text)?), 1),
    })
}

impl Comparison {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        Some(match text {
            "=" => Self::Equal,
            "<>" => Self::Unequal,
            "<" => Self::Less,
            "<=" => Self::AtMost,
            ">" => Self::Greater,
            ">=" => Self::AtLeast,
            _ => return None,
        })
    }

    pub(crate) fn holds(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::Unequal => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::AtLeast => order.is_ge(),
        }
    }
}
