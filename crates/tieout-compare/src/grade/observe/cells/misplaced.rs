//! Second thoughts on a cell that failed: the output may be a right answer, laid out otherwise.

use rustc_hash::FxHashSet;
use tieout_workbook::{Place, Value, Workbook};

use super::values_elsewhere::{ValuesElsewhere, simplified};
use super::{BothLabels, Mark};
use crate::diff::value;
use crate::grade::labels::Labels;
use crate::grade::observation::Observation;
use crate::grade::output::Attempt;
use crate::grade::required::{Need, Required};

/// A cell's row label and column heading, simplified.
type Names = [Option<String>; 2];

pub(super) fn reconsider(
    marks: &mut [Mark],
    required: Required,
    attempt: Attempt,
    labels: &BothLabels,
    mut elsewhere: ValuesElsewhere,
) {
    if !marks.iter().any(Mark::fails) {
        return;
    }
    // The labels of the output's own formulas that cannot be computed. Only under a value's labels can one be it.
    let mut not_computed = FxHashSet::default();
    for mark in marks.iter().filter(|mark| is_the_solvers_own(mark)) {
        match value(attempt.workbook, mark.pair.ours) {
            Value::Unknown if mark.observation != Observation::ExtraCell => {}
            Value::Unknown => not_computed.extend(
                mark.pair
                    .our_place
                    .map(|place| names(&labels.output, place)),
            ),
            found => elsewhere.add(&found),
        }
    }
    elsewhere.seal();

    for mark in marks
        .iter_mut()
        .filter(|mark| mark.fails() && mark.observation != Observation::Downstream)
    {
        let Some((place, cell)) = mark.pair.their_place.zip(mark.pair.theirs) else {
            continue;
        };
        let expected = value(required.reference, Some(cell));
        let format = &required.reference.style(cell.style).number_format;
        let has_text = mark
            .pair
            .ours
            .is_some_and(|ours| ours.value.as_text().is_some());
        if elsewhere.holds(&expected, format) && !is_answered_in_place(mark, &expected, labels) {
            mark.observation = Observation::Misplaced;
        } else if mark.need != Need::Stay
            && expected.as_text().is_some()
            && elsewhere.has_text()
            && !has_text
        {
            mark.observation = Observation::OtherWords;
        } else if mark.observation == Observation::MissingValue {
            mark.is_excused = elsewhere.has_unknown
                || is_among(names(&labels.reference, place), &not_computed)
                || may_be_in_an_empty_pivot(place, required.reference, attempt.workbook);
        }
    }
}

/// Whether the output's cell has a value that the solver put there, and that is not right where it stands.
fn is_the_solvers_own(mark: &Mark) -> bool {
    use Observation::{Downstream, LeftIn, LeftOutOfSight, NotEdited};
    !mark.is_harmless()
        && !matches!(
            mark.observation,
            LeftIn | LeftOutOfSight | NotEdited | Downstream
        )
}

/// Under the same labels, another number is a wrong answer, wherever else the right one stands.
fn is_answered_in_place(mark: &Mark, expected: &Value, labels: &BothLabels) -> bool {
    let Some((ours, theirs)) = mark.pair.our_place.zip(mark.pair.their_place) else {
        return false;
    };
    expected.as_number().is_some()
        && mark
            .pair
            .ours
            .is_some_and(|cell| cell.value.as_number().is_some())
        && names(&labels.reference, theirs) == names(&labels.output, ours)
}

/// A script can define a pivot table without filling its cells, and Excel fills them on opening.
fn may_be_in_an_empty_pivot(place: Place, reference: &Workbook, output: &Workbook) -> bool {
    let mut pivots = reference.sheets[place.sheet].pivots.iter();
    pivots.any(|pivot| pivot.range.contains(place.at))
        && output.sheets.iter().any(|sheet| !sheet.pivots.is_empty())
}

fn names(labels: &Labels, place: Place) -> Names {
    [labels.row(place), labels.column(place)].map(|label| label.as_deref().map(simplified))
}

/// In either orientation.
fn is_among([row, column]: Names, others: &FxHashSet<Names>) -> bool {
    others.contains(&[row.clone(), column.clone()]) || others.contains(&[column, row])
}
