//! Why a formula has no result, or not the one that its writer meant.

use std::fmt;

use super::Place;

/// The formula at which the trouble starts, and what the trouble is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cause {
    pub place: Place,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// A newer function is written without `_xlfn.`.
    MissingPrefix(String),
    /// A variable of LET or LAMBDA is written without `_xlpm.`.
    BareVariable,
    Semicolons,
    /// It cannot be parsed, or nests deeper than Excel allows.
    Syntax,
    /// This function is given too few or too many arguments.
    Arguments(String),
    /// It names a table, or a column of one, that does not exist.
    MissingTable,
    /// It was saved without the array flag, so Excel takes one value where it has many. The result is known.
    NotArray,
    /// It depends on itself, and iteration is off.
    Circular,
    /// It depends on itself, and iterating gives no single result.
    Unsettled,
    /// A function that the engine lacks, such as a macro's.
    MissingFunction(String),
    /// It reads another file, whose values the workbook does not hold.
    OtherFile,
    /// It needs more work or memory than a workbook is allowed.
    TooLarge,
    /// What Excel gives here is not documented, or depends on the machine.
    Uncertain,
}

impl Reason {
    /// Whether Excel itself would not load the formula, or not compute it as meant. Otherwise the gap is ours.
    pub fn is_fault_of_file(&self) -> bool {
        match self {
            Self::MissingPrefix(_)
            | Self::BareVariable
            | Self::Semicolons
            | Self::Arguments(_)
            | Self::MissingTable
            | Self::NotArray
            | Self::Circular => true,
            Self::Syntax
            | Self::Unsettled
            | Self::MissingFunction(_)
            | Self::OtherFile
            | Self::TooLarge
            | Self::Uncertain => false,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingPrefix(name) => write!(
                f,
                "{name} is saved without its _xlfn. prefix, so Excel shows #NAME?"
            ),
            Self::BareVariable => f.write_str(
                "a variable of LET or LAMBDA is saved without its _xlpm. prefix, so Excel does not load the formula",
            ),
            Self::Semicolons => f.write_str(
                "the formula is saved with semicolons between its arguments, so Excel does not load it",
            ),
            Self::Syntax => f.write_str("the formula cannot be parsed"),
            Self::Arguments(name) => write!(
                f,
                "{name} has too few or too many arguments, so Excel does not load the formula"
            ),
            Self::MissingTable => {
                f.write_str("the formula names a table, or a part of one, that does not exist")
            }
            Self::NotArray => f.write_str(
                "the formula is saved without its array flag, so Excel takes one value of each range or array (implicit intersection)",
            ),
            Self::Circular => f.write_str("the formula is circular, and iteration is off"),
            Self::Unsettled => {
                f.write_str("the formula is circular, and does not settle on one result")
            }
            Self::MissingFunction(name) => write!(f, "the engine lacks the function {name}"),
            Self::OtherFile => {
                f.write_str("the formula reads another file, whose values are not in this one")
            }
            Self::TooLarge => f.write_str("the formula needs more work than is allowed"),
            Self::Uncertain => {
                f.write_str("Excel's result is not documented, or depends on the machine")
            }
        }
    }
}
