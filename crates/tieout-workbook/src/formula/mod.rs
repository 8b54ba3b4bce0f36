//! Formulas, and the one view of their references that inheritance, diffing and the search for causes share.
//!
//! A [`Formula`] keeps relative references as offsets, so a column filled with one formula is stored once.

mod equivalence;
mod parse;
mod prefixes;
mod reference;
mod resolve;
mod symbols;
pub(crate) mod tree;

use std::num::NonZeroU32;

pub use equivalence::Sameness;
pub(crate) use reference::{Reference, Scope, Target};
pub(crate) use resolve::Referent;
pub(crate) use symbols::Symbols;

use crate::model::{Address, Range};

/// Names a formula within its workbook. Cells that were filled from one another have the same id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FormulaId(NonZeroU32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Formula {
    /// As written, without the `=` and without the coordinates of its references.
    text: Box<str>,
    /// All but the references, free of letter case, spacing and function prefixes.
    skeleton: Box<str>,
    tokens: Box<[tree::Token]>,
    tree: tree::LazyTree,
    pub(crate) references: Box<[Reference]>,
    pub(crate) traits: Traits,
    pub(crate) role: Role,
}

/// Which cells a formula gives values to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Cell,
    /// All cells of the range share the formula, which is written for the first. One that spills can change size.
    Array {
        range: Range,
        spills: bool,
    },
    /// A what-if table: the values above and left of the range are put into the input cells in turn.
    DataTable {
        range: Range,
        row_input: Option<Address>,
        column_input: Option<Address>,
    },
}

/// What a formula's result depends on besides the cells that it names, and how it was misspelled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Traits {
    /// The clock, a random number or the machine.
    pub volatile: bool,
    /// Any cell at all: it uses INDIRECT, or cannot be parsed.
    pub reads_anywhere: bool,
    /// Where cells lie, as with ROW.
    pub positional: bool,
    /// It calls SUBTOTAL or AGGREGATE, so other such calls leave its cell out.
    pub subtotal: bool,
    /// It calls a newer function without the `_xlfn.` that a file must have.
    pub lacks_prefix: bool,
    /// It has `;` between arguments, which no file may have.
    pub has_semicolons: bool,
}

impl FormulaId {
    pub(crate) fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub(crate) fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

impl Formula {
    /// The formula as it is written in a cell, with its `=`.
    pub fn text_at(&self, at: Address) -> String {
        let mut text = String::from("=");
        self.write(&mut text, at);
        text
    }

    /// A number that is equal for formulas that look alike from their own cells, in any workbook.
    pub fn pattern(&self) -> u64 {
        use std::hash::{Hash, Hasher};
        let mut hasher = rustc_hash::FxHasher::default();
        self.skeleton.hash(&mut hasher);
        for reference in &self.references {
            if let Target::Cells(range) = &reference.target {
                range.column_offsets().hash(&mut hasher);
            }
        }
        hasher.finish()
    }

    /// The cells that an array formula or what-if table fills.
    pub fn filled_range(&self) -> Option<Range> {
        match self.role {
            Role::Cell => None,
            Role::Array { range, .. } | Role::DataTable { range, .. } => Some(range),
        }
    }

    /// The cell that its references count from, when it is seen in the cell `at`.
    pub(crate) fn origin(&self, at: Address) -> Address {
        self.filled_range().map_or(at, |range| range.start)
    }

    pub(crate) fn write(&self, out: &mut String, at: Address) {
        self.write_with(out, |out, reference| {
            out.push_str(self.written(reference));
            if let Target::Cells(range) = &reference.target {
                range.write(out, self.origin(at));
            }
        });
    }

    /// Writes the formula with each reference spelled by the caller.
    pub(crate) fn write_with(
        &self,
        out: &mut String,
        mut spell: impl FnMut(&mut String, &Reference),
    ) {
        let mut done = 0;
        for reference in &self.references {
            out.push_str(&self.text[done..reference.start as usize]);
            spell(out, reference);
            done = reference.end as usize;
        }
        out.push_str(&self.text[done..]);
    }

    /// A reference as written, less its coordinates.
    pub(crate) fn written(&self, reference: &Reference) -> &str {
        &self.text[reference.start as usize..reference.end as usize]
    }

    /// Whether it has only numbers, plain references, operators and a few basic functions.
    pub(crate) fn is_plain_arithmetic(&self) -> bool {
        let mut words = self
            .skeleton
            .split(|character: char| !character.is_alphabetic() && character != '"');
        self.role == Role::Cell
            && self
                .references
                .iter()
                .all(|reference| matches!(reference.target, Target::Cells(_)))
            && words.all(|word| {
                matches!(
                    word,
                    "" | "SUM" | "AVERAGE" | "MIN" | "MAX" | "ABS" | "ROUND"
                )
            })
    }

    /// Whether it is one reference and nothing else.
    pub(crate) fn is_plain_reference(&self) -> bool {
        self.skeleton.strip_prefix(parse::REFERENCE_MARK) == Some("")
    }
}
