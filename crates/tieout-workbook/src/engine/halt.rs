//! The ways in which an evaluation ends without a result.

use arcstr::literal;

use crate::model::{Place, Reason, Value};

pub(super) type Eval<T> = Result<T, Halt>;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Halt {
    /// One of Excel's errors, which is a value like any other once it leaves the function.
    Error(Code),
    /// The formula reads cells that are not computed yet, and is tried again after them.
    Waiting,
    /// The formula reads this unknown cell.
    Blocked(Box<Place>),
    Unknown(Box<Reason>),
}

/// Excel's errors, numbered as by ERROR.TYPE.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Code {
    Null = 1,
    DivideByZero = 2,
    Value = 3,
    Ref = 4,
    Name = 5,
    Num = 6,
    NotAvailable = 7,
    Spill = 9,
    Calc = 14,
}

pub(super) const DIV0: Halt = Halt::Error(Code::DivideByZero);
pub(super) const VALUE: Halt = Halt::Error(Code::Value);
pub(super) const REF: Halt = Halt::Error(Code::Ref);
pub(super) const NUM: Halt = Halt::Error(Code::Num);
pub(super) const NA: Halt = Halt::Error(Code::NotAvailable);
pub(super) const CALC: Halt = Halt::Error(Code::Calc);

impl Code {
    pub(super) fn parse(text: &str) -> Option<Self> {
        Some(match text {
            "#NULL!" => Self::Null,
            "#DIV/0!" => Self::DivideByZero,
            "#VALUE!" => Self::Value,
            "#REF!" => Self::Ref,
            "#NAME?" => Self::Name,
            "#NUM!" => Self::Num,
            "#N/A" => Self::NotAvailable,
            "#SPILL!" => Self::Spill,
            "#CALC!" => Self::Calc,
            _ => return None,
        })
    }

    pub(super) fn value(self) -> Value {
        Value::Error(match self {
            Self::Null => literal!("#NULL!"),
            Self::DivideByZero => literal!("#DIV/0!"),
            Self::Value => literal!("#VALUE!"),
            Self::Ref => literal!("#REF!"),
            Self::Name => literal!("#NAME?"),
            Self::Num => literal!("#NUM!"),
            Self::NotAvailable => literal!("#N/A"),
            Self::Spill => literal!("#SPILL!"),
            Self::Calc => literal!("#CALC!"),
        })
    }
}

impl From<Reason> for Halt {
    #[cold]
    fn from(reason: Reason) -> Self {
        Self::Unknown(Box::new(reason))
    }
}

/// For a case in which we do not know what Excel gives.
pub(super) fn uncertain() -> Halt {
    Reason::Uncertain.into()
}

/// The halt that passes on an error's text.
pub(super) fn raise(error: &str) -> Halt {
    Code::parse(error).map_or_else(uncertain, Halt::Error)
}

/// Ends with an error unless a condition holds.
pub(super) fn require(condition: bool, otherwise: Halt) -> Eval<()> {
    if condition { Ok(()) } else { Err(otherwise) }
}

/// Makes one of Excel's errors a value.
#[inline]
pub(super) fn caught<T: From<Value>>(result: Eval<T>) -> Eval<T> {
    match result {
        Err(Halt::Error(code)) => Ok(code.value().into()),
        other => other,
    }
}
