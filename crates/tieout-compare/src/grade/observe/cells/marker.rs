//! Looks at one pair of cells: is the output's right, beyond proof, or a mismatch?

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use tieout_workbook::{Origin, Pair, Place, PlaceSet, Sameness, Value};

use super::mismatch::{Categories, Mismatch};
use super::{Mark, is_formula};
use crate::diff::value;
use crate::grade::clock::moving_with_clock;
use crate::grade::numbers;
use crate::grade::observation::Observation;
use crate::grade::output::Attempt;
use crate::grade::required::{Need, Required, equivalent};

struct Marker<'a> {
    required: Required<'a>,
    attempt: Attempt<'a>,
    sameness: Sameness<'a>,
    /// The output's stored results that its formulas do not give.
    claims: FxHashMap<Place, &'a Value>,
    volatile: OnceCell<PlaceSet>,
    categories: Categories<'a>,
}

pub(super) fn marks<'a>(required: Required<'a>, attempt: Attempt<'a>) -> Vec<Mark<'a>> {
    let disputes = attempt.calculation.disputes.iter();
    let marker = Marker {
        required,
        attempt,
        sameness: Sameness {
            ours: attempt.workbook,
            theirs: required.reference,
            mapping: attempt.to_reference,
        },
        claims: disputes
            .map(|dispute| (dispute.place, &dispute.stored))
            .collect(),
        volatile: OnceCell::new(),
        categories: Categories::new(required.reference),
    };
    let mut marks = Vec::new();
    attempt
        .to_reference
        .for_each_pair(attempt.workbook, required.reference, |pair| {
            let pair = Pair {
                ours: pair.ours.filter(|cell| cell.is_filled()),
                theirs: pair.theirs.filter(|cell| cell.is_filled()),
                ..pair
            };
            if let Some(observation) = marker.observe(&pair) {
                marks.push(Mark {
                    pair,
                    observation,
                    is_excused: false,
                    need: marker.need(&pair),
                });
            }
        });
    marks
}

impl<'a> Marker<'a> {
    fn observe(&self, pair: &Pair<'a>) -> Option<Observation> {
        let same_content = self.sameness.same_content(pair);
        if (same_content && self.is_plainly_right(pair)) || self.needs_no_look(pair) {
            return None;
        }
        let expected = value(self.required.reference, pair.theirs);
        let found = value(self.attempt.workbook, pair.ours);
        let is_proved = pair
            .ours
            .is_none_or(|cell| !matches!(cell.origin, Origin::Stored | Origin::Unknown));
        if is_proved && (is_right(&expected, &found) || self.is_residue(pair, &expected, &found)) {
            if let Some(observation) = self.false_claim(pair) {
                return Some(observation);
            }
            if same_content {
                return None;
            }
            return self.other_means(pair, &expected, &found);
        }
        let Some((place, cell)) = pair.their_place.zip(pair.theirs) else {
            return Some(self.surplus(pair));
        };
        if !is_proved || expected == Value::Unknown {
            return Some(Observation::NotComputed);
        }
        if let Some(doubt) = self.doubt(pair, &found) {
            return Some(doubt);
        }
        let mismatch = Mismatch {
            reference: self.required.reference,
            place,
            cell,
            ours: pair.ours,
            need: self.need(pair),
            same_content,
            is_as_in_source: self.is_as_in_source(pair),
            claims_the_answer: self
                .claim(pair)
                .is_some_and(|claim| claim.agrees_with(&cell.value)),
            categories: &self.categories,
        };
        Some(mismatch.observe(&expected, &found))
    }

    fn need(&self, pair: &Pair<'a>) -> Need {
        match pair.their_place {
            Some(place) => self.required.need(place, pair.theirs),
            None => Need::NewValue,
        }
    }

    fn claim(&self, pair: &Pair) -> Option<&'a Value> {
        self.claims.get(&pair.our_place?).copied()
    }

    /// Of cells with the same content: a constant, or a formula that has taken over the reference's result.
    fn is_plainly_right(&self, pair: &Pair) -> bool {
        let Some(ours) = pair.ours else {
            return true;
        };
        let is_inherited = ours.origin == Origin::Inherited && self.claims.is_empty();
        ours.formula.is_none()
            || (is_inherited && pair.theirs.is_some_and(|theirs| theirs.value == ours.value))
    }

    /// Only saving filled the reference's cell, or the output's must give the same result as the reference's.
    fn needs_no_look(&self, pair: &Pair) -> bool {
        let came_from_saving = pair.ours.is_none()
            && pair
                .their_place
                .is_some_and(|place| self.required.came_from_saving(place));
        let same_as_donor = &self.attempt.calculation.same_as_donor;
        came_from_saving
            || pair
                .our_place
                .is_some_and(|place| same_as_donor.contains(&place))
    }

    fn is_residue(&self, pair: &Pair, expected: &Value, found: &Value) -> bool {
        let theirs = pair
            .their_place
            .map(|place| (self.required.reference, place));
        let ours = pair.our_place.map(|place| (self.attempt.workbook, place));
        numbers::is_residue(expected, found, theirs.into_iter().chain(ours))
    }

    /// The value is right, but the file stores another.
    fn false_claim(&self, pair: &Pair) -> Option<Observation> {
        let claim = self.claim(pair)?;
        let recomputed = pair
            .their_place
            .map(|place| self.required.recomputed().workbook.value(place));
        if recomputed.is_some_and(|result| result.agrees_with(claim)) {
            Some(Observation::StaleReference)
        } else {
            Some(Observation::StoresAnotherResult)
        }
    }

    /// The value is right, with other content than the reference's.
    fn other_means(&self, pair: &Pair<'a>, expected: &Value, found: &Value) -> Option<Observation> {
        // An equivalence must not excuse leaving undone what may be the very task, such as trimming spaces.
        let is_zero_for_blank =
            (pair.ours.is_none() || pair.theirs.is_none()) && self.required.prepared.edits_a_value;
        if !is_zero_for_blank
            && self.required.source.is_some()
            && self.need(pair) != Need::Stay
            && self.is_as_in_source(pair)
        {
            return Some(Observation::NotEdited);
        }
        if is_formula(pair.theirs)
            && !is_formula(pair.ours)
            && !expected.is_blank()
            && !found.is_blank()
        {
            return Some(Observation::Pasted);
        }
        None
    }

    /// The output has something where the reference has nothing.
    fn surplus(&self, pair: &Pair) -> Observation {
        let Some(place) = pair.our_place else {
            return Observation::ExtraCell;
        };
        if !self.is_as_in_source(pair) {
            return Observation::ExtraCell;
        }
        // Keeping a whole sheet, or hiding a row instead of deleting it, may well be allowed.
        let is_hidden = self.attempt.workbook.sheets[place.sheet]
            .row(place.at.row)
            .hidden;
        if is_hidden || self.attempt.to_reference.sheet(place.sheet).is_none() {
            Observation::LeftOutOfSight
        } else {
            Observation::LeftIn
        }
    }

    /// A reason why a mismatch proves nothing.
    fn doubt(&self, pair: &Pair, found: &Value) -> Option<Observation> {
        let (place, theirs) = pair.their_place.zip(pair.theirs)?;
        if matches!(theirs.value, Value::Error(_)) {
            return Some(Observation::AgainstAnError);
        }
        let (our_place, ours) = pair.our_place.zip(pair.ours)?;
        if (theirs.formula.is_some() && self.required.volatile().contains(&place))
            || (ours.formula.is_some() && self.volatile().contains(&our_place))
        {
            return Some(Observation::Volatile);
        }
        if !matches!(theirs.origin, Origin::Stored | Origin::Inherited) {
            return None;
        }
        let recomputed = self.required.recomputed();
        if let Some(cell) = recomputed.workbook.cell(place)
            && value(&recomputed.workbook, Some(cell)).agrees_with(found)
        {
            return Some(Observation::StaleReference);
        }
        if ours.origin == Origin::Computed && recomputed.gaps.contains(&place) {
            return Some(Observation::EngineGap);
        }
        None
    }

    fn volatile(&self) -> &PlaceSet {
        self.volatile
            .get_or_init(|| moving_with_clock(self.attempt.workbook))
    }

    fn is_as_in_source(&self, pair: &Pair) -> bool {
        let Some(((source, mapping), place)) = self.attempt.source.zip(pair.our_place) else {
            return false;
        };
        let their_place = mapping.place(place);
        let pair = Pair {
            their_place,
            theirs: their_place.and_then(|place| source.cell(place)),
            ..*pair
        };
        Sameness {
            ours: self.attempt.workbook,
            theirs: source,
            mapping,
        }
        .same_content(&pair)
    }
}

fn is_right(expected: &Value, found: &Value) -> bool {
    equivalent(expected, found)
        || match (expected, found) {
            (Value::Text(a), Value::Text(b)) => a.trim().lines().eq(b.trim().lines()),
            (Value::Text(text), Value::Empty) | (Value::Empty, Value::Text(text)) => {
                text.trim().is_empty()
            }
            _ => false,
        }
}
