//! Second thoughts on a cell that failed: its failure may follow from another cell.

use std::cell::OnceCell;

use tieout_workbook::{Area, Dependents, Place, PlaceSet, Workbook};

use super::{Mark, is_formula};
use crate::grade::FindingKind;
use crate::grade::observation::Observation;

/// A formula that reads a doubtful cell is doubtful too. One that is wrong with no wrong input is a cause itself.
pub(super) fn trace_formulas(marks: &mut [Mark], output: &Workbook) {
    if !marks.iter().any(is_a_failed_formula) {
        return;
    }
    let readers = Readers {
        output,
        dependents: OnceCell::new(),
    };
    let read_a_doubt = readers.of(marks
        .iter()
        .filter(|mark| mark.observation.casts_doubt_on_readers()));
    let read_a_rounding = readers.of(marks
        .iter()
        .filter(|mark| mark.observation.kind() == FindingKind::Rounding));
    for mark in marks.iter_mut().filter(|mark| is_a_failed_formula(mark)) {
        // A rounded input excuses the reference's own formula, or a result that is near, but not one that is far off.
        let rounding_may_explain = is_downstream(mark) || is_near(mark);
        mark.is_excused = is_among(mark, &read_a_doubt)
            || (rounding_may_explain && is_among(mark, &read_a_rounding));
    }

    let has_no_cause = marks
        .iter()
        .all(|mark| !mark.fails() || is_downstream(mark));
    if has_no_cause && marks.iter().any(is_downstream) {
        let explained = readers.of(marks.iter());
        for mark in marks.iter_mut().filter(|mark| is_downstream(mark)) {
            if mark.pair.our_place.is_some() && !is_among(mark, &explained) {
                mark.observation = Observation::WrongValue;
            }
        }
    }
}

/// A pivot table's cells are constants, but they follow from its source range like any formula.
pub(super) fn trace_pivots(marks: &mut [Mark], reference: &Workbook) {
    for (sheet, content) in reference.sheets.iter().enumerate() {
        for pivot in &content.pivots {
            let sources = reference.areas_of(&pivot.source, sheet);
            let mut faults = marks.iter().filter(|mark| mark.fails());
            if !faults.any(|mark| sources.iter().any(|source| is_in(mark, *source))) {
                continue;
            }
            let results = Area {
                sheet,
                range: pivot.range,
            };
            for mark in marks.iter_mut() {
                if mark.observation == Observation::WrongValue && is_in(mark, results) {
                    mark.observation = Observation::Downstream;
                }
            }
        }
    }
}

struct Readers<'a> {
    output: &'a Workbook,
    /// It is costly, and often not needed.
    dependents: OnceCell<Dependents>,
}

impl Readers<'_> {
    /// The formulas that read some marked cells, directly or through others.
    fn of<'m>(&self, marks: impl Iterator<Item = &'m Mark<'m>>) -> PlaceSet {
        let places: Vec<Place> = marks.filter_map(|mark| mark.pair.our_place).collect();
        if places.is_empty() {
            return PlaceSet::default();
        }
        self.dependents
            .get_or_init(|| Dependents::new(self.output))
            .of(places)
    }
}

fn is_a_failed_formula(mark: &Mark) -> bool {
    mark.fails() && is_formula(mark.pair.ours)
}

fn is_downstream(mark: &Mark) -> bool {
    mark.observation == Observation::Downstream
}

/// The places are the output's.
fn is_among(mark: &Mark, places: &PlaceSet) -> bool {
    mark.pair
        .our_place
        .is_some_and(|place| places.contains(&place))
}

/// The area is the reference's.
fn is_in(mark: &Mark, area: Area) -> bool {
    mark.pair
        .their_place
        .is_some_and(|place| place.sheet == area.sheet && area.range.contains(place.at))
}

/// Whether a result is near enough to be off only because an input was rounded.
fn is_near(mark: &Mark) -> bool {
    const MOST: f64 = 0.25;
    let [ours, theirs] = [mark.pair.ours, mark.pair.theirs].map(|cell| cell?.value.as_number());
    ours.zip(theirs)
        .is_some_and(|(ours, theirs)| (ours - theirs).abs() <= MOST * theirs.abs())
}
