//! One reference workbook as a requirement: what had to change, and how far its own results can be trusted.

use std::sync::OnceLock;

use tieout_workbook::{
    Cell, Dependents, Mapping, Origin, Pair, Place, PlaceSet, Sameness, Value, Values, Workbook,
};

use super::Finding;
use super::observation::Observation;
use crate::diff::{Comparison, Diff, json, value};

/// A reference with no more formulas than this is always checked for stale results. A larger one is checked when an
/// output disagrees with it.
const SMALL: usize = 2_000;

/// What the task asks of a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Need {
    Stay,
    /// Its content changes but its value does not.
    Edit,
    NewValue,
}

/// What is worked out once for all outputs.
#[derive(Default)]
pub(super) struct Prepared {
    pub reference: usize,
    /// With the mapping from the reference's cells to the source's.
    pub source: Option<(usize, Mapping)>,
    /// How many cells need a new value.
    pub new_values: usize,
    /// Whether some cell needs a new value that is typed or has a new formula. An output that has it was touched.
    pub edits_a_value: bool,
    pub notes: Vec<Finding>,
    diff: OnceLock<Diff>,
    volatile: OnceLock<PlaceSet>,
    recomputed: OnceLock<Recomputed>,
}

/// The reference as the engine computes it.
pub(super) struct Recomputed {
    pub workbook: Workbook,
    /// Where it disagrees with the stored results, and the engine may be the one that is wrong.
    pub gaps: PlaceSet,
}

#[derive(Clone, Copy)]
pub(super) struct Required<'a> {
    pub prepared: &'a Prepared,
    pub reference: &'a Workbook,
    pub source: Option<(&'a Workbook, &'a Mapping)>,
}

impl Prepared {
    pub(super) fn new(
        index: usize,
        reference: &Workbook,
        source: Option<(usize, &Workbook, Mapping)>,
    ) -> Self {
        let source_workbook = source.as_ref().map(|(_, workbook, _)| *workbook);
        let prepared = Self {
            reference: index,
            source: source.map(|(index, _, mapping)| (index, mapping)),
            ..Self::default()
        };
        let required = Required {
            prepared: &prepared,
            reference,
            source: source_workbook.zip(prepared.source.as_ref().map(|(_, mapping)| mapping)),
        };
        let changed = required.changed_values();
        let notes = [required.errors(&changed), required.stale_results(&changed)];
        Self {
            new_values: changed.count,
            edits_a_value: changed.has_an_edit,
            notes: notes.into_iter().flatten().collect(),
            ..prepared
        }
    }
}

/// The cells to which the reference gives a new value.
#[derive(Default)]
struct ChangedValues {
    count: usize,
    has_an_edit: bool,
    errors: Vec<Place>,
    stored_results: Vec<Place>,
}

impl<'a> Required<'a> {
    fn changed_values(self) -> ChangedValues {
        let (nothing, unmapped) = (Workbook::default(), Mapping::default());
        let (source, mapping) = self.source.unwrap_or((&nothing, &unmapped));
        let sameness = Sameness {
            ours: self.reference,
            theirs: source,
            mapping,
        };
        let mut changed = ChangedValues::default();
        mapping.for_each_pair(self.reference, source, |pair| {
            if self.need_of(&pair, source, sameness) != Need::NewValue {
                return;
            }
            changed.count += 1;
            changed.has_an_edit = changed.has_an_edit || !sameness.same_content(&pair);
            let Some((place, cell)) = pair.our_place.zip(pair.ours) else {
                return;
            };
            if matches!(cell.value, Value::Error(_)) {
                changed.errors.push(place);
            }
            if cell.origin == Origin::Stored {
                changed.stored_results.push(place);
            }
        });
        changed
    }

    fn errors(self, changed: &ChangedValues) -> Option<Finding> {
        self.note(
            Observation::ErrorsInReference,
            &changed.errors,
            "a reference without errors".into(),
        )
    }

    fn stale_results(self, changed: &ChangedValues) -> Option<Finding> {
        if changed.stored_results.is_empty() || self.reference.formula_cells().nth(SMALL).is_some()
        {
            return None;
        }
        let mut stale = changed.stored_results.clone();
        stale.retain(|place| self.is_stale(*place));
        let recomputed = self.recomputed().workbook.value(*stale.first()?);
        self.note(Observation::StaleReference, &stale, json(recomputed))
    }

    /// One finding for some of the reference's cells, at the first.
    fn note(
        self,
        observation: Observation,
        places: &[Place],
        expected: serde_json::Value,
    ) -> Option<Finding> {
        let first = *places.first()?;
        Some(Finding {
            sheet: Some(self.reference.sheets[first.sheet].name.clone()),
            range: Some(first.at.to_string()),
            cells: Some(places.len()),
            ..observation.finding(expected, json(self.reference.value(first)))
        })
    }

    pub(super) fn need(self, place: Place, cell: Option<&'a Cell>) -> Need {
        let Some((source, mapping)) = self.source else {
            return Need::NewValue;
        };
        let their_place = mapping.place(place);
        let pair = Pair {
            our_place: Some(place),
            ours: cell,
            their_place,
            theirs: their_place.and_then(|place| source.cell(place)),
        };
        match self.need_of(
            &pair,
            source,
            Sameness {
                ours: self.reference,
                theirs: source,
                mapping,
            },
        ) {
            // A cell that the source lacks cannot have had to stay.
            Need::Stay if their_place.is_none() => Need::Edit,
            need => need,
        }
    }

    /// Whether the reference holds something where the source is empty, and yet nobody edited the cell.
    pub(super) fn came_from_saving(self, place: Place) -> bool {
        let was_empty = self.source.is_some_and(|(source, mapping)| {
            mapping
                .place(place)
                .is_some_and(|place| !source.cell(place).is_some_and(Cell::is_filled))
        });
        was_empty && self.need(place, self.reference.cell(place)) == Need::Stay
    }

    fn need_of(self, pair: &Pair, source: &Workbook, sameness: Sameness) -> Need {
        let same = sameness.same_content(pair);
        if same && pair.ours.is_none_or(|cell| cell.formula.is_none()) {
            return Need::Stay;
        }
        let (new, old) = (value(self.reference, pair.ours), value(source, pair.theirs));
        match (same, new == old || equivalent(&new, &old)) {
            (true, true) => Need::Stay,
            (false, true) => Need::Edit,
            (true, false)
                if pair
                    .our_place
                    .is_some_and(|place| self.volatile().contains(&place)) =>
            {
                Need::Stay
            }
            (_, false) => Need::NewValue,
        }
    }

    /// From the source to the reference.
    pub(super) fn diff(self) -> Option<&'a Diff> {
        let (before, mapping) = self.source?;
        Some(self.prepared.diff.get_or_init(|| {
            Comparison {
                before,
                after: self.reference,
                mapping,
            }
            .diff()
        }))
    }

    /// Whether the rules can see anything that the reference changes.
    pub(super) fn asks_for_something(self) -> bool {
        self.prepared.edits_a_value || self.diff().is_none_or(|diff| !diff.changes.is_empty())
    }

    pub(super) fn volatile(self) -> &'a PlaceSet {
        self.prepared
            .volatile
            .get_or_init(|| self.reference.volatile_cells())
    }

    pub(super) fn recomputed(self) -> &'a Recomputed {
        self.prepared.recomputed.get_or_init(|| {
            let mut workbook = self.reference.clone();
            // Results that we computed ourselves cannot disagree with the engine.
            let has_excels_results = workbook
                .formula_cells()
                .any(|(_, cell, _)| matches!(cell.origin, Origin::Stored | Origin::Inherited));
            if !has_excels_results {
                return Recomputed {
                    workbook,
                    gaps: PlaceSet::default(),
                };
            }
            let disputes = workbook.calculate(Values::Computed).disputes;
            let doubtful = disputes
                .iter()
                .map(|dispute| dispute.place)
                .filter(|place| !workbook.is_plain_arithmetic(*place));
            let mut gaps: PlaceSet = doubtful.collect();
            if !gaps.is_empty() {
                gaps.extend(Dependents::new(&workbook).of(gaps.clone()));
                let disputed: PlaceSet = disputes.iter().map(|dispute| dispute.place).collect();
                gaps.retain(|place| disputed.contains(place));
            }
            Recomputed { workbook, gaps }
        })
    }

    /// Whether a stored result is provably not what its formula gives.
    pub(super) fn is_stale(self, place: Place) -> bool {
        let Recomputed { workbook, gaps } = self.recomputed();
        let is_computed = workbook
            .cell(place)
            .is_some_and(|cell| cell.origin == Origin::Computed);
        is_computed
            && !workbook
                .value(place)
                .agrees_with(self.reference.value(place))
            && !gaps.contains(&place)
            && !self.volatile().contains(&place)
    }
}

/// Why part of a workbook could not be read, if it could not.
pub(super) fn damage(workbook: &Workbook) -> Option<&str> {
    if !workbook.damaged {
        return None;
    }
    workbook.warnings.first().map(String::as_str)
}

/// Equal but for floating-point noise, and in numeric cells zero equals blank.
pub(super) fn equivalent(a: &Value, b: &Value) -> bool {
    let is_nought = |value: &Value| value.is_blank() || value.agrees_with(&Value::Number(0.0));
    a.agrees_with(b) || (is_nought(a) && is_nought(b))
}
