//! One cell of the reference against the output's cell that stands for it.

use tieout_compare::FindingKind as Kind;
use tieout_compare::aligned::{Need, is_residue};
use tieout_workbook::{Origin, Place, Value};

use super::values::{Standard, compare};
use crate::case::{Case, Target};
use crate::key::{Cells, Wording};
use crate::layout::{Label, read_value};
use crate::observation::Problem::{self, Doubt, Fault};
use crate::submission::Book;

/// Past this many texts, a swap between two of them is not looked for.
const MAX_SWAPPABLE: usize = 500;

pub(super) struct CellJudge<'a, 'r> {
    case: Case<'a>,
    rule: &'r Cells,
    target: Target<'a>,
    output: &'a Book<'a>,
    /// The texts in the target, where their wording may differ.
    texts: Vec<Label>,
}

impl<'a, 'r> CellJudge<'a, 'r> {
    pub(super) fn new(
        case: Case<'a>,
        rule: &'r Cells,
        target: Target<'a>,
        output: &'a Book<'a>,
    ) -> Self {
        let mut texts = Vec::new();
        if rule.wording != Wording::Same {
            let targets = rule
                .at
                .0
                .iter()
                .filter_map(|location| case.target(location));
            let cells = targets.flat_map(|Target { book, area, .. }| {
                book.workbook.sheets[area.sheet].cells_in(area.range)
            });
            let found = cells
                .filter_map(|cell| cell.value.as_text())
                .take(MAX_SWAPPABLE);
            texts.extend(found.map(|text| case.label(text)));
        }
        Self {
            case,
            rule,
            target,
            output,
            texts,
        }
    }

    pub(super) fn expected(&self, theirs: Place) -> Value {
        match &self.rule.value {
            Some(literal) => literal.value(),
            None => self.target.book.value(theirs),
        }
    }

    /// `theirs` is the reference's cell and `ours` the output's, if it has one. `None` if it is right.
    pub(super) fn judge(&self, theirs: Place, ours: Option<Place>) -> Option<Problem> {
        let expected = self.expected(theirs);
        let Some(ours) = ours else {
            return compare(&expected, &Value::Empty, self.standard(theirs, None));
        };
        let found = self.output.value(ours);
        if found == Value::Unknown && self.output.must_equal_reference(ours) {
            return None;
        }
        match compare(&expected, &found, self.standard(theirs, Some(ours))) {
            None => self.objection(theirs, ours, expected == found),
            Some(_) if self.is_right_otherwise(theirs, ours, &expected, &found) => None,
            Some(problem) => self.second_thoughts(theirs, ours, &expected, &found, problem),
        }
    }

    fn standard(&self, theirs: Place, ours: Option<Place>) -> Standard<'a> {
        Standard {
            tolerance: self.rule.tolerance,
            format: self.target.book.number_format(theirs),
            is_typed: !ours.is_some_and(|place| self.output.has_formula(place)),
            minds_blanks: self.rule.in_place,
        }
    }

    fn is_left_undone(&self, theirs: Place, ours: Place) -> bool {
        self.target.baseline.need(theirs) != Need::Stay && self.output.is_as_in_source(ours)
    }

    /// What can be wrong with a cell whose value is right.
    fn objection(&self, theirs: Place, ours: Place, is_identical: bool) -> Option<Problem> {
        if let Some(claim) = self.output.claims.get(&ours)
            && !self
                .target
                .baseline
                .recomputed()
                .value(theirs)
                .agrees_with(claim)
        {
            return Some(Doubt(Kind::FalseStoredResult));
        }
        if self.output.is_misread_by_excel(ours) && !self.target.book.is_misread_by_excel(theirs) {
            return Some(Doubt(Kind::NotCompared));
        }
        // Being near enough must not excuse leaving undone what may be the very task, such as trimming or rounding.
        let is_typed = self.output.filled(ours).is_some() && !self.output.has_formula(ours);
        let is_same = is_identical || self.expected(theirs).agrees_with(&self.output.value(ours));
        if !is_same
            && is_typed
            && self.rule.tolerance.is_none()
            && self.is_left_undone(theirs, ours)
        {
            return Some(Doubt(Kind::NotEdited));
        }
        None
    }

    /// The reference's stored result may be stale, or rest on the day that it was saved.
    fn is_right_otherwise(
        &self,
        theirs: Place,
        ours: Place,
        expected: &Value,
        found: &Value,
    ) -> bool {
        let reference = self.target.book;
        if self.rule.value.is_some() {
            return false;
        }
        let is_zero_for_blank = [expected, found]
            .iter()
            .all(|value| value.is_blank() || **value == Value::Number(0.0));
        if !is_zero_for_blank
            && is_residue(
                expected,
                found,
                [(reference.workbook, theirs), (self.output.workbook, ours)],
            )
        {
            return true;
        }
        let Some(cell) = reference
            .filled(theirs)
            .filter(|cell| cell.formula.is_some())
        else {
            return false;
        };
        let is_same_formula = self
            .output
            .reference
            .as_ref()
            .is_some_and(|link| self.output.is_same(ours, link, Some(theirs)));
        if is_same_formula && self.target.baseline.is_volatile(theirs) {
            return true;
        }
        if !matches!(cell.origin, Origin::Stored | Origin::Inherited) {
            return false;
        }
        let recomputed = self.target.baseline.recomputed();
        let fresh = recomputed
            .cell(theirs)
            .map(|cell| read_value(recomputed, cell));
        let is_an_answer = !matches!(found, Value::Error(_) | Value::Empty);
        is_an_answer && fresh.is_some_and(|fresh| fresh.agrees_with(found))
    }

    /// Reasons why a mismatch proves less, or more, than it seems to.
    fn second_thoughts(
        &self,
        theirs: Place,
        ours: Place,
        expected: &Value,
        found: &Value,
        problem: Problem,
    ) -> Option<Problem> {
        let baseline = self.target.baseline;
        if let (Some(expected), Some(found)) = (expected.as_text(), found.as_text())
            && self.rule.wording != Wording::Same
            && !self.is_left_undone(theirs, ours)
        {
            return self.other_words(expected, found);
        }
        if expected.as_text().is_some() && self.rule.wording == Wording::Free {
            return Some(problem.doubted());
        }
        if !problem.is_fault() || self.output.filled(ours).is_none() {
            return Some(problem);
        }
        // Excel's own engine may take the formula as it was meant, where it is opened and entered again.
        if self.output.is_misread_by_excel(ours) {
            return Some(problem.doubted());
        }
        let reference_is_typed = !self.target.book.has_formula(theirs);
        if baseline.is_volatile(theirs)
            || (reference_is_typed
                && self.output.has_formula(ours)
                && self.output.moves_with_clock(ours))
        {
            return Some(Doubt(Kind::Volatile));
        }
        if self.output.has_formula(ours) && !reference_is_typed && baseline.is_engine_gap(theirs) {
            return Some(Doubt(Kind::EngineGap));
        }
        if self
            .output
            .claims
            .get(&ours)
            .is_some_and(|claim| claim.agrees_with(expected))
        {
            return Some(Fault(Kind::FalseStoredResult));
        }
        if problem == Fault(Kind::ExtraCells) && self.output.is_as_in_source(ours) {
            return Some(Fault(Kind::NotRemoved));
        }
        let is_same_formula = self
            .output
            .reference
            .as_ref()
            .is_some_and(|link| self.output.is_same(ours, link, Some(theirs)));
        Some(if is_same_formula {
            Fault(Kind::Downstream)
        } else {
            problem
        })
    }

    fn other_words(&self, expected: &str, found: &str) -> Option<Problem> {
        let (expected, found) = (self.case.label(expected), self.case.label(found));
        if expected.means(&found) {
            None
        } else if self.texts.iter().any(|other| other.means(&found)) {
            Some(Fault(Kind::WrongValue))
        } else if self.rule.wording == Wording::Free {
            None
        } else {
            Some(Doubt(Kind::Wording))
        }
    }
}
