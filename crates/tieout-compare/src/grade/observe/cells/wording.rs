//! Turns marks into findings. Neighbours that tell one story become one finding.

use tieout_workbook::{FormulaId, Place, Value, Workbook};

use super::{BothLabels, Mark, is_typed};
use crate::diff::{json, span, value};
use crate::fold::{Block, fold};
use crate::grade::observation::Observation::{Damaged, OtherWords, WrongValue};
use crate::grade::output::Attempt;
use crate::grade::required::Required;
use crate::grade::{Effect, Finding, FindingKind};

/// Past this many wrong constants, neighbours fold into one finding however unlike they are.
const MAX_SINGLE_FINDINGS: usize = 500;

/// What neighbours must share to be told together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Story {
    kind: FindingKind,
    effect: Effect,
    is_in_reference: bool,
    is_filled: bool,
    cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cause {
    Any,
    Formula(FormulaId),
    /// Typed numbers that are off by the same ratio, in ten-thousandths.
    Ratio(i64),
    Alone(Place),
}

pub(in crate::grade::observe) fn findings(
    marks: &[Mark],
    required: Required,
    attempt: Attempt,
    labels: &BothLabels,
) -> Vec<Finding> {
    let keeps_apart = marks.iter().filter(|mark| is_mistyped(mark)).count() <= MAX_SINGLE_FINDINGS;
    let stories = marks.iter().filter_map(|mark| {
        let place = mark.pair.their_place.or(mark.pair.our_place)?;
        let story = Story {
            kind: mark.observation.kind(),
            effect: mark.effect(),
            is_in_reference: mark.pair.their_place.is_some(),
            is_filled: mark.pair.ours.is_some(),
            cause: cause(mark, place, keeps_apart),
        };
        Some((place, story, mark))
    });
    let blocks = fold(stories).into_iter();
    blocks
        .map(|block| finding(&block, required.reference, attempt, labels))
        .collect()
}

fn is_mistyped(mark: &Mark) -> bool {
    matches!(mark.observation, WrongValue | Damaged | OtherWords) && is_typed(mark.pair.ours)
}

fn cause(mark: &Mark, place: Place, keeps_apart: bool) -> Cause {
    if keeps_apart && is_mistyped(mark) {
        return ratio(mark).map_or(Cause::Alone(place), Cause::Ratio);
    }
    match mark.pair.ours.and_then(|cell| cell.formula) {
        Some(formula) if matches!(mark.observation, WrongValue | Damaged) => {
            Cause::Formula(formula)
        }
        _ => Cause::Any,
    }
}

fn ratio(mark: &Mark) -> Option<i64> {
    let ratio = mark.pair.ours?.value.as_number()? / mark.pair.theirs?.value.as_number()?;
    Some((ratio * 1e4).round() as i64)
}

fn finding(
    block: &Block<&Mark>,
    reference: &Workbook,
    attempt: Attempt,
    labels: &BothLabels,
) -> Finding {
    let (mark, output) = (block.items[0], attempt.workbook);
    let pair = mark.pair;
    let first = Place {
        sheet: block.area.sheet,
        at: block.area.range.start,
    };
    let (labels, sheet) = if pair.their_place.is_some() {
        (&labels.reference, &reference.sheets[first.sheet])
    } else if let Some(counterpart) = attempt.to_reference.sheet(first.sheet) {
        (&labels.output, &reference.sheets[counterpart.sheet])
    } else {
        (&labels.output, &output.sheets[first.sheet])
    };
    let in_output = span(block.items.iter().filter_map(|mark| mark.pair.our_place));
    let expected = value(reference, pair.theirs);
    Finding {
        effect: mark.effect(),
        sheet: Some(sheet.name.clone()),
        range: Some(block.area.range.to_string()),
        expected_formula: pair.theirs.and_then(|cell| reference.formula_text(cell)),
        found_formula: pair.ours.and_then(|cell| output.formula_text(cell)),
        row_label: labels.row(first),
        column_label: labels.column(first),
        cells: Some(block.items.len()),
        output_sheet: in_output.map(|area| output.sheets[area.sheet].name.clone()),
        output_range: in_output.map(|area| area.range.to_string()),
        ..mark
            .observation
            .finding(json(&expected), json(&found(mark, attempt)))
    }
}

/// Where only the stored result is in question, it is what the reader must see.
fn found(mark: &Mark, attempt: Attempt) -> Value {
    if mark.observation.kind() == FindingKind::FalseStoredResult && !mark.fails() {
        let mut disputes = attempt.calculation.disputes.iter();
        if let Some(dispute) = disputes.find(|dispute| Some(dispute.place) == mark.pair.our_place) {
            return dispute.stored.clone();
        }
    }
    value(attempt.workbook, mark.pair.ours)
}
