//! Second thoughts on the cells that failed, which need the whole picture: is the value only elsewhere, and does the
//! failure follow from a cell that proves nothing?

use rustc_hash::FxHashSet;
use tieout_workbook::{Area, Dependents, Place, Value, Workbook};

use super::cells::{Attempt, Mark};
use super::key::{Key, Need};
use super::labels::Labels;
use super::pool::{Pool, simplified};
use super::{Effect, FindingKind as Kind};
use crate::diff::value;

/// `pool` starts with what the output says outside its paired workbooks.
pub(super) fn excuse_other_layouts(
    marks: &mut [Mark],
    key: Key,
    attempt: Attempt,
    labels: [&Labels; 2],
    mut pool: Pool,
) {
    if marks.iter().all(|mark| mark.effect != Effect::Fail) {
        return;
    }
    // The labels of the output's own formulas that cannot be computed. Only under a value's labels can one be it.
    let mut unknown = FxHashSet::default();
    for mark in marks.iter().filter(|mark| {
        mark.effect != Effect::Note
            && !matches!(
                mark.kind,
                Kind::NotRemoved | Kind::NotEdited | Kind::Downstream
            )
    }) {
        match value(attempt.workbook, mark.pair.ours) {
            Value::Unknown if mark.kind != Kind::ExtraCells => {}
            Value::Unknown => {
                unknown.extend(mark.pair.our_place.map(|place| named(labels[1], place)))
            }
            found => pool.add(&found),
        }
    }
    pool.seal();
    for mark in marks.iter_mut().filter(|mark| {
        mark.effect == Effect::Fail && !matches!(mark.kind, Kind::Downstream | Kind::NumberAsText)
    }) {
        let Some((place, cell)) = mark.pair.their_place.zip(mark.pair.theirs) else {
            continue;
        };
        let expected = value(key.reference, Some(cell));
        let is_absent = mark.kind == Kind::MissingValue;
        // Under the same labels, another number is a wrong answer, wherever else the right one stands.
        let is_answered_in_place = || {
            let has_number = mark
                .pair
                .ours
                .is_some_and(|ours| ours.value.as_number().is_some())
                && expected.as_number().is_some();
            mark.pair
                .our_place
                .is_some_and(|ours| has_number && named(labels[0], place) == named(labels[1], ours))
        };
        if pool.holds(&expected, &key.reference.style(cell.style).number_format)
            && !is_answered_in_place()
        {
            (mark.kind, mark.effect) = (Kind::Misplaced, Effect::Review);
        } else if mark.need != Need::Stay
            && expected.as_text().is_some()
            && pool.has_text()
            && mark
                .pair
                .ours
                .is_none_or(|ours| ours.value.as_text().is_none())
        {
            (mark.kind, mark.effect) = (Kind::Wording, Effect::Review);
        } else if is_absent
            && (pool.has_unknown
                || is_among(named(labels[0], place), &unknown)
                || key.reference.sheets[place.sheet]
                    .pivots
                    .iter()
                    .any(|pivot| pivot.range.contains(place.at))
                    && attempt
                        .workbook
                        .sheets
                        .iter()
                        .any(|sheet| !sheet.pivots.is_empty()))
        {
            // A script can define a pivot table without filling its cells, and Excel fills them on opening.
            mark.effect = Effect::Review;
        }
    }
}

/// A cell's row label and column heading, simplified.
type Names = [Option<String>; 2];

fn named(labels: &Labels, place: Place) -> Names {
    [labels.row(place), labels.column(place)].map(|label| label.as_deref().map(simplified))
}

/// In either orientation.
fn is_among([row, column]: Names, others: &FxHashSet<Names>) -> bool {
    others.contains(&[row.clone(), column.clone()]) || others.contains(&[column, row])
}

/// Whether a result is near enough to be off only because an input was rounded.
fn is_near(mark: &Mark) -> bool {
    const MOST: f64 = 0.25;
    let [ours, theirs] = [mark.pair.ours, mark.pair.theirs].map(|cell| cell?.value.as_number());
    ours.zip(theirs)
        .is_some_and(|(ours, theirs)| (ours - theirs).abs() <= MOST * theirs.abs())
}

/// A pivot table's cells are constants, but they follow from its source range like any formula.
pub(super) fn trace_pivots(marks: &mut [Mark], reference: &Workbook) {
    let is_in = |mark: &Mark, area: Area| {
        mark.pair
            .their_place
            .is_some_and(|place| place.sheet == area.sheet && area.range.contains(place.at))
    };
    for (sheet, pivot) in reference
        .sheets
        .iter()
        .enumerate()
        .flat_map(|(index, sheet)| sheet.pivots.iter().map(move |pivot| (index, pivot)))
    {
        let sources = reference.areas_of(&pivot.source, sheet);
        if marks.iter().any(|mark| {
            mark.effect == Effect::Fail && sources.iter().any(|source| is_in(mark, *source))
        }) {
            let results = marks.iter_mut().filter(|mark| {
                mark.kind == Kind::WrongValue
                    && is_in(
                        mark,
                        Area {
                            sheet,
                            range: pivot.range,
                        },
                    )
            });
            results.for_each(|mark| mark.kind = Kind::Downstream);
        }
    }
}

/// A formula that reads a doubtful cell is doubtful too. One that is wrong with no wrong input is a cause itself.
pub(super) fn trace(marks: &mut [Mark], attempt: Attempt) {
    let is_failed_formula = |mark: &Mark| {
        mark.effect == Effect::Fail && mark.pair.ours.is_some_and(|cell| cell.formula.is_some())
    };
    if !marks.iter().any(is_failed_formula) {
        return;
    }
    let dependents = std::cell::LazyCell::new(|| Dependents::new(attempt.workbook));
    let downstream_of = |marks: &[Mark], chosen: &dyn Fn(&Mark) -> bool| {
        let places: Vec<_> = marks
            .iter()
            .filter(|mark| chosen(mark))
            .filter_map(|mark| mark.pair.our_place)
            .collect();
        if places.is_empty() {
            Default::default()
        } else {
            dependents.of(places)
        }
    };
    let doubtful = downstream_of(marks, &|mark| {
        matches!(
            mark.kind,
            Kind::UnknownValue
                | Kind::Volatile
                | Kind::EngineGap
                | Kind::Misplaced
                | Kind::StaleReference
                | Kind::FaultyReference
        )
    });
    for mark in marks.iter_mut().filter(|mark| {
        is_failed_formula(mark)
            && mark
                .pair
                .our_place
                .is_some_and(|place| doubtful.contains(&place))
    }) {
        mark.effect = Effect::Review;
    }
    // A rounded input excuses the reference's own formula, or a result that is near, but not a formula that is far off.
    let rounded = downstream_of(marks, &|mark| mark.kind == Kind::Rounding);
    for mark in marks.iter_mut().filter(|mark| is_failed_formula(mark)) {
        let reads_rounded = mark
            .pair
            .our_place
            .is_some_and(|place| rounded.contains(&place));
        if reads_rounded && (mark.kind == Kind::Downstream || is_near(mark)) {
            mark.effect = Effect::Review;
        }
    }
    if marks.iter().any(|mark| mark.kind == Kind::Downstream)
        && marks
            .iter()
            .all(|mark| mark.effect != Effect::Fail || mark.kind == Kind::Downstream)
    {
        let explained = downstream_of(marks, &|_| true);
        for mark in marks.iter_mut().filter(|mark| {
            mark.kind == Kind::Downstream
                && mark
                    .pair
                    .our_place
                    .is_some_and(|place| !explained.contains(&place))
        }) {
            mark.kind = Kind::WrongValue;
        }
    }
}
