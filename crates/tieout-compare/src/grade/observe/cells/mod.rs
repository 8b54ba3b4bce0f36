//! Measures each cell of an output against the reference's.
//!
//! [`marker`] looks at each pair of cells alone. Then come second thoughts that need the whole picture: [`misplaced`]
//! asks whether a value is only elsewhere, and [`downstream`] whether a failure follows from another cell.

mod downstream;
mod marker;
mod mismatch;
mod misplaced;
mod values_elsewhere;
mod wording;

use tieout_workbook::{Cell, Pair};

pub(super) use self::values_elsewhere::ValuesElsewhere;
pub(super) use self::wording::findings;
use crate::grade::labels::Labels;
use crate::grade::observation::Observation;
use crate::grade::output::Attempt;
use crate::grade::required::{Need, Required};
use crate::grade::{Effect, Tally};

/// A cell that is not simply right. In the pair, ours is the output's and theirs the reference's.
#[derive(Clone, Copy)]
pub(super) struct Mark<'a> {
    pub pair: Pair<'a>,
    pub observation: Observation,
    /// Something else in the workbook may explain it.
    is_excused: bool,
    need: Need,
}

pub(super) struct BothLabels<'a> {
    pub reference: Labels<'a>,
    pub output: Labels<'a>,
}

/// `elsewhere` is what the output says outside its measured workbooks.
pub(super) fn marks<'a>(
    required: Required<'a>,
    attempt: Attempt<'a>,
    labels: &BothLabels,
    elsewhere: ValuesElsewhere,
) -> Vec<Mark<'a>> {
    let mut marks = marker::marks(required, attempt);
    misplaced::reconsider(&mut marks, required, attempt, labels, elsewhere);
    downstream::trace_formulas(&mut marks, attempt.workbook);
    downstream::trace_pivots(&mut marks, required.reference);
    marks
}

pub(super) fn tally(marks: &[Mark], required: Required) -> Tally {
    let (mut open, mut damaged, mut extra) = (0, 0, 0);
    for mark in marks.iter().filter(|mark| !mark.is_harmless()) {
        if mark.observation == Observation::ExtraCell {
            extra += 1;
        } else if mark.need == Need::NewValue {
            open += 1;
        } else if mark.fails() && mark.observation != Observation::Downstream {
            damaged += 1;
        }
    }
    Tally {
        required: required.prepared.new_values,
        fixed: required.prepared.new_values.saturating_sub(open),
        damaged,
        extra,
    }
}

impl Mark<'_> {
    fn effect(&self) -> Effect {
        let effect = self.observation.effect();
        if self.is_excused {
            effect.excused()
        } else {
            effect
        }
    }

    pub(super) fn fails(&self) -> bool {
        self.effect() == Effect::Fail
    }

    pub(super) fn is_harmless(&self) -> bool {
        self.effect() == Effect::Note
    }

    /// `sheet` is the reference's.
    pub(super) fn is_on_sheet(&self, sheet: usize) -> bool {
        self.pair
            .their_place
            .is_some_and(|place| place.sheet == sheet)
    }
}

fn is_formula(cell: Option<&Cell>) -> bool {
    cell.is_some_and(|cell| cell.formula.is_some())
}

fn is_typed(cell: Option<&Cell>) -> bool {
    cell.is_some_and(|cell| cell.formula.is_none())
}
