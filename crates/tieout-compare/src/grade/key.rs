//! One reference workbook as an answer key: what had to change, and how far its own results can be trusted.

use std::sync::OnceLock;

use tieout_workbook::{
    Cell, Dependents, Mapping, Origin, Pair, Place, PlaceSet, Sameness, Value, Values, Workbook,
};

use super::{Effect, Finding, FindingKind};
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
    pub required: usize,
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
pub(super) struct Key<'a> {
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
        let key = Key {
            prepared: &prepared,
            reference,
            source: source_workbook.zip(prepared.source.as_ref().map(|(_, mapping)| mapping)),
        };
        let (mut required, mut edits_a_value, mut errors, mut results) =
            (0, false, Vec::new(), Vec::new());
        let (nothing, unmapped) = (Workbook::default(), Mapping::default());
        let (source, mapping) = key.source.unwrap_or((&nothing, &unmapped));
        let sameness = Sameness {
            ours: reference,
            theirs: source,
            mapping,
        };
        mapping.for_each_pair(reference, source, |pair| {
            if key.need_of(&pair, source, sameness) == Need::NewValue {
                required += 1;
                edits_a_value = edits_a_value || !sameness.same_content(&pair);
                let Some((place, cell)) = pair.our_place.zip(pair.ours) else {
                    return;
                };
                errors.extend(matches!(cell.value, Value::Error(_)).then_some(place));
                results.extend((cell.origin == Origin::Stored).then_some(place));
            }
        });
        let stale = if !results.is_empty() && reference.formula_cells().nth(SMALL).is_none() {
            results
                .into_iter()
                .filter(|place| key.is_stale(*place))
                .collect()
        } else {
            Vec::new()
        };
        let note = |kind, places: &[Place], expected: &dyn Fn(Place) -> serde_json::Value| {
            let first = *places.first()?;
            let (sheet, range) = (
                Some(reference.sheets[first.sheet].name.clone()),
                Some(first.at.to_string()),
            );
            Some(Finding {
                sheet,
                range,
                cells: Some(places.len()),
                ..Finding::new(
                    kind,
                    Effect::Note,
                    expected(first),
                    json(reference.value(first)),
                )
            })
        };
        let notes = [
            note(FindingKind::FaultyReference, &errors, &|_| {
                "a reference without errors".into()
            }),
            note(FindingKind::StaleReference, &stale, &|place| {
                json(key.recomputed().workbook.value(place))
            }),
        ];
        Self {
            required,
            edits_a_value,
            notes: notes.into_iter().flatten().collect(),
            ..prepared
        }
    }
}

impl<'a> Key<'a> {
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

/// Equal but for floating-point noise, and in numeric cells zero equals blank.
pub(super) fn equivalent(a: &Value, b: &Value) -> bool {
    let is_nought = |value: &Value| value.is_blank() || value.agrees_with(&Value::Number(0.0));
    a.agrees_with(b) || (is_nought(a) && is_nought(b))
}
