//! Measures each cell of an output against the reference's.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use tieout_workbook::typed::{parse_number, possible_dates};
use tieout_workbook::{
    Address, Calculation, Cell, Mapping, Origin, Pair, Place, PlaceSet, Sameness, Value, Workbook,
};

use super::clock::moving_with_clock;
use super::key::{Key, Need, equivalent};
use super::pool::simplified;
use super::{Effect, FindingKind as Kind, numbers};
use crate::diff::value;

/// An output workbook with its values settled.
#[derive(Clone, Copy)]
pub(super) struct Attempt<'a> {
    pub workbook: &'a Workbook,
    pub to_reference: &'a Mapping,
    pub source: Option<(&'a Workbook, &'a Mapping)>,
    pub calculation: &'a Calculation,
}

/// A cell that is not simply right. In the pair, ours is the output's and theirs the reference's.
#[derive(Clone, Copy)]
pub(super) struct Mark<'a> {
    pub pair: Pair<'a>,
    pub kind: Kind,
    pub effect: Effect,
    pub need: Need,
}

pub(super) struct Marker<'a> {
    key: Key<'a>,
    attempt: Attempt<'a>,
    sameness: Sameness<'a>,
    /// The output's stored results that its formulas do not give.
    claims: FxHashMap<Place, &'a Value>,
    volatile: OnceCell<PlaceSet>,
    /// The texts of each column of the reference, by sheet and column.
    categories: OnceCell<FxHashSet<(usize, u32, &'a str)>>,
}

impl<'a> Marker<'a> {
    pub(super) fn marks(key: Key<'a>, attempt: Attempt<'a>) -> Vec<Mark<'a>> {
        let sameness = Sameness {
            ours: attempt.workbook,
            theirs: key.reference,
            mapping: attempt.to_reference,
        };
        let claims = attempt
            .calculation
            .disputes
            .iter()
            .map(|dispute| (dispute.place, &dispute.stored))
            .collect();
        let marker = Self {
            key,
            attempt,
            sameness,
            claims,
            volatile: OnceCell::new(),
            categories: OnceCell::new(),
        };
        let mut marks = Vec::new();
        attempt
            .to_reference
            .for_each_pair(attempt.workbook, key.reference, |pair| {
                let pair = Pair {
                    ours: pair.ours.filter(|cell| cell.is_filled()),
                    theirs: pair.theirs.filter(|cell| cell.is_filled()),
                    ..pair
                };
                marks.extend(marker.mark(pair));
            });
        marks
    }

    fn mark(&self, pair: Pair<'a>) -> Option<Mark<'a>> {
        let same = self.sameness.same_content(&pair);
        let (output, reference) = (self.attempt.workbook, self.key.reference);
        if same
            && pair.ours.is_none_or(|cell| {
                cell.formula.is_none()
                    || (cell.origin == Origin::Inherited
                        && self.claims.is_empty()
                        && pair.theirs.is_some_and(|theirs| theirs.value == cell.value))
            })
        {
            return None;
        }
        if pair.ours.is_none()
            && pair
                .their_place
                .is_some_and(|place| self.key.came_from_saving(place))
        {
            return None;
        }
        let (expected, found) = (value(reference, pair.theirs), value(output, pair.ours));
        let need = || {
            pair.their_place
                .map_or(Need::NewValue, |place| self.key.need(place, pair.theirs))
        };
        let is_proved = pair
            .ours
            .is_none_or(|cell| !matches!(cell.origin, Origin::Stored | Origin::Unknown));
        let (kind, effect) = if pair
            .our_place
            .is_some_and(|place| self.attempt.calculation.same_as_donor.contains(&place))
        {
            return None;
        } else if is_proved
            && (is_right(&expected, &found) || self.is_residue(&pair, &expected, &found))
        {
            self.remark_on_right_value(&pair, same, &expected, &found, need)?
        } else if pair.theirs.is_none() {
            self.surplus(&pair)
        } else if !is_proved || expected == Value::Unknown {
            (Kind::UnknownValue, Effect::Review)
        } else {
            self.doubt(&pair, &found)
                .unwrap_or_else(|| self.fault(&pair, same, &expected, &found, need()))
        };
        Some(Mark {
            pair,
            kind,
            effect,
            need: need(),
        })
    }

    fn is_residue(&self, pair: &Pair, expected: &Value, found: &Value) -> bool {
        let theirs = pair.their_place.map(|place| (self.key.reference, place));
        let ours = pair.our_place.map(|place| (self.attempt.workbook, place));
        numbers::is_residue(expected, found, theirs.into_iter().chain(ours))
    }

    fn remark_on_right_value(
        &self,
        pair: &Pair,
        same: bool,
        expected: &Value,
        found: &Value,
        need: impl Fn() -> Need,
    ) -> Option<(Kind, Effect)> {
        if let Some(claim) = pair.our_place.and_then(|place| self.claims.get(&place)) {
            let is_true_result = pair.their_place.is_some_and(|place| {
                self.key
                    .recomputed()
                    .workbook
                    .value(place)
                    .agrees_with(claim)
            });
            return Some(if is_true_result {
                (Kind::StaleReference, Effect::Note)
            } else {
                (Kind::FalseStoredResult, Effect::Review)
            });
        }
        if same {
            return None;
        }
        // An equivalence must not excuse leaving undone what may be the very task, such as trimming spaces.
        let zero_for_blank =
            (pair.ours.is_none() || pair.theirs.is_none()) && self.key.prepared.edits_a_value;
        if !zero_for_blank
            && self.key.source.is_some()
            && need() != Need::Stay
            && self.is_as_in_source(pair)
        {
            return Some((Kind::NotEdited, Effect::Review));
        }
        let has_formula = |cell: Option<&Cell>| cell.is_some_and(|cell| cell.formula.is_some());
        (has_formula(pair.theirs)
            && !has_formula(pair.ours)
            && !expected.is_blank()
            && !found.is_blank())
        .then_some((Kind::PastedValue, Effect::Note))
    }

    /// The output has something where the reference has nothing.
    fn surplus(&self, pair: &Pair) -> (Kind, Effect) {
        let Some(place) = pair.our_place.filter(|_| self.is_as_in_source(pair)) else {
            return (Kind::ExtraCells, Effect::Review);
        };
        // Keeping a whole sheet, or hiding a row instead of deleting it, may well be allowed.
        let is_plainly_left = self.attempt.to_reference.sheet(place.sheet).is_some()
            && !self.attempt.workbook.sheets[place.sheet]
                .row(place.at.row)
                .hidden;
        (
            Kind::NotRemoved,
            if is_plainly_left {
                Effect::Fail
            } else {
                Effect::Review
            },
        )
    }

    /// A reason why a mismatch proves nothing.
    fn doubt(&self, pair: &Pair, found: &Value) -> Option<(Kind, Effect)> {
        let (place, reference) = pair.their_place.zip(pair.theirs)?;
        if matches!(reference.value, Value::Error(_)) {
            return Some((Kind::FaultyReference, Effect::Review));
        }
        let (our_place, ours) = pair.our_place.zip(pair.ours)?;
        let is_volatile = (reference.formula.is_some() && self.key.volatile().contains(&place))
            || (ours.formula.is_some()
                && self
                    .volatile
                    .get_or_init(|| moving_with_clock(self.attempt.workbook))
                    .contains(&our_place));
        if is_volatile {
            return Some((Kind::Volatile, Effect::Review));
        }
        if !matches!(reference.origin, Origin::Stored | Origin::Inherited) {
            return None;
        }
        let recomputed = self.key.recomputed();
        if recomputed
            .workbook
            .cell(place)
            .is_some_and(|cell| value(&recomputed.workbook, Some(cell)).agrees_with(found))
        {
            return Some((Kind::StaleReference, Effect::Note));
        }
        (ours.origin == Origin::Computed && recomputed.gaps.contains(&place))
            .then_some((Kind::EngineGap, Effect::Review))
    }

    fn fault(
        &self,
        pair: &Pair,
        same: bool,
        expected: &Value,
        found: &Value,
        need: Need,
    ) -> (Kind, Effect) {
        let reference = self.key.reference;
        let Some((place, cell)) = pair.their_place.zip(pair.theirs) else {
            return (Kind::ExtraCells, Effect::Review);
        };
        let left_as_it_was = || need != Need::Stay && self.is_as_in_source(pair);
        let claims_the_answer = pair
            .our_place
            .and_then(|place| self.claims.get(&place))
            .is_some_and(|claim| claim.agrees_with(&cell.value));
        let wrong = match (same, need) {
            (true, _) => Kind::Downstream,
            _ if claims_the_answer => Kind::FalseStoredResult,
            (_, Need::Stay) => Kind::Damaged,
            _ if found.is_blank() => Kind::MissingValue,
            _ => Kind::WrongValue,
        };
        let named = |kind: Option<Kind>| {
            (
                kind.filter(|_| matches!(wrong, Kind::WrongValue | Kind::Damaged))
                    .unwrap_or(wrong),
                Effect::Fail,
            )
        };
        match (expected, found) {
            (Value::Number(expected), Value::Number(found)) => {
                let is_typed = pair.ours.is_some_and(|cell| cell.formula.is_none());
                match numbers::rounding(
                    *expected,
                    *found,
                    &reference.style(cell.style).number_format,
                    is_typed,
                ) {
                    // Only a result may be rounded: a typed figure that had to stay must stay as it is.
                    Some(_)
                        if need == Need::Stay
                            && cell.formula.is_none()
                            && numbers::decimals(*found) >= numbers::decimals(*expected) =>
                    {
                        named(None)
                    }
                    Some(Effect::Note)
                        if (need != Need::Stay || cell.formula.is_some()) && !left_as_it_was() =>
                    {
                        (Kind::Rounding, Effect::Note)
                    }
                    Some(_) => (Kind::Rounding, Effect::Review),
                    None if reference.is_date(cell) && expected.floor() == found.floor() => {
                        (Kind::Rounding, Effect::Review)
                    }
                    None => named(numbers::named_fault(*expected, *found).or_else(|| {
                        self.is_neighbours(place, *found)
                            .then_some(Kind::ShiftedPeriod)
                    })),
                }
            }
            (Value::Number(number), Value::Text(text))
            | (Value::Text(text), Value::Number(number))
                if spells(text, *number)
                    || (expected.as_number().is_some()
                        && reference.shown(cell).text.trim() == text.trim()) =>
            {
                (Kind::NumberAsText, Effect::Review)
            }
            (Value::Text(expected), Value::Text(found))
                if simplified(expected) == simplified(found) =>
            {
                (Kind::Wording, Effect::Review)
            }
            (Value::Text(_), Value::Text(found))
                if need != Need::Stay && !self.is_category(place, found) =>
            {
                (Kind::Wording, Effect::Review)
            }
            // A dash or "n/a" is one way to write nothing.
            (Value::Text(text), other) | (other, Value::Text(text))
                if need != Need::Stay
                    && equivalent(other, &Value::Empty)
                    && matches!(&*simplified(text), "" | "na") =>
            {
                (Kind::Wording, Effect::Review)
            }
            (Value::Bool(flag), Value::Text(text)) | (Value::Text(text), Value::Bool(flag))
                if text.eq_ignore_ascii_case(&flag.to_string()) =>
            {
                (Kind::Wording, Effect::Review)
            }
            (_, Value::Error(_)) => named(Some(Kind::ErrorValue)),
            _ => named(None),
        }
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

    /// Whether the reference has this number one period earlier or later.
    fn is_neighbours(&self, Place { sheet, at }: Place, found: f64) -> bool {
        let steps = [(0, -1), (0, 1), (-1, 0), (1, 0)];
        let neighbours = steps.iter().filter_map(|(down, across)| {
            Some(Address::new(
                at.row.checked_add_signed(*down)?,
                at.col.checked_add_signed(*across)?,
            ))
        });
        found != 0.0
            && neighbours
                .filter_map(|at| self.key.reference.sheets[sheet].value(at).as_number())
                .any(|number| numbers::equal(number, found))
    }

    /// Whether the reference uses this text elsewhere in the column, so that it is another answer and not another wording.
    fn is_category(&self, place: Place, text: &str) -> bool {
        let categories = self.categories.get_or_init(|| {
            let sheets = self.key.reference.sheets.iter().enumerate();
            sheets
                .flat_map(|(sheet, content)| {
                    content
                        .cells()
                        .iter()
                        .filter_map(move |cell| Some((sheet, cell.at.col, cell.value.as_text()?)))
                })
                .collect()
        });
        categories.contains(&(place.sheet, place.at.col, text))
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

fn spells(text: &str, number: f64) -> bool {
    let figures = ['.', ',']
        .into_iter()
        .filter_map(|mark| parse_number(text, mark))
        .map(|typed| typed.value);
    figures
        .chain(possible_dates(text))
        .any(|reading| numbers::equal(reading, number))
}
