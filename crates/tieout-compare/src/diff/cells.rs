//! Changes to the cells' contents and results.

use serde_json::Value as Json;
use tieout_workbook::{Area, Cell, FormulaId, Pair, Place, Range, Value, Workbook};

use super::{Change, ChangeKind, Comparison};
use crate::fold::{Block, fold};

/// How many cells of a block are spelled out.
pub(super) const SAMPLES: usize = 12;

/// What cells must share to fold into one change. A cell that is unlike its neighbours stays on its own line.
#[derive(PartialEq, Eq, Hash)]
enum Likeness {
    Formula(Option<FormulaId>),
    Added,
    Cleared,
    /// The ratio of new to old, in millionths.
    Scaled(i64),
    SetTo(String),
    Any,
}

/// The edits, and the results that followed. The contents of inserted and deleted lines belong to those changes.
pub(super) fn changes(comparison: Comparison) -> (Vec<Change>, Vec<Change>) {
    let Comparison {
        before,
        after,
        mapping,
    } = comparison;
    let sameness = comparison.sameness();
    let mut found = Vec::new();
    mapping.for_each_pair(after, before, |pair| {
        let Some(place) = pair.our_place.filter(|place| {
            pair.their_place.is_some()
                || mapping.sheet(place.sheet).is_none()
                || fills_vacated(comparison, *place)
        }) else {
            return;
        };
        let (old, new) = (
            pair.theirs.filter(|cell| cell.is_filled()),
            pair.ours.filter(|cell| cell.is_filled()),
        );
        let same = if pair.their_place.is_some() {
            sameness.same_content(&pair)
        } else {
            new.is_none()
        };
        if same && new.is_none_or(|cell| cell.formula.is_none()) {
            return;
        }
        let (old_value, new_value) = (value(before, old), value(after, new));
        let is_new_error = matches!(new_value, Value::Error(_))
            && !matches!(old_value, Value::Error(_) | Value::Unknown);
        if is_new_error && new.is_some_and(|cell| cell.formula.is_some()) {
            found.push((
                place,
                (ChangeKind::Error, Likeness::SetTo(new_value.to_string())),
                pair,
            ));
        }
        let likeness = match (
            old.and_then(|cell| cell.formula),
            new.and_then(|cell| cell.formula),
        ) {
            _ if same
                && (is_new_error
                    || old_value == new_value
                    || old_value.agrees_with(&new_value)) =>
            {
                return;
            }
            _ if same => (ChangeKind::Recalculated, Likeness::Any),
            (_, formula @ Some(_)) => (ChangeKind::Formula, Likeness::Formula(formula)),
            (Some(_), None) if new.is_none() => (ChangeKind::Formula, Likeness::Cleared),
            (Some(_), None) if old_value.agrees_with(&new_value) => {
                (ChangeKind::FormulaToValue, Likeness::Any)
            }
            (Some(_), None) => (
                ChangeKind::FormulaToValue,
                value_likeness(&old_value, &new_value),
            ),
            (None, None) => (ChangeKind::Value, value_likeness(&old_value, &new_value)),
        };
        found.push((place, likeness, pair));
    });
    let blocks = fold(
        found
            .into_iter()
            .map(|(place, (kind, likeness), pair)| (place, (kind, likeness), (kind, pair))),
    );
    blocks
        .into_iter()
        .map(|block| describe(comparison, &block))
        .partition(|change| change.kind != ChangeKind::Recalculated)
}

/// Whether a cell has no counterpart only because a moved table used to lie there.
fn fills_vacated(comparison: Comparison, place: Place) -> bool {
    comparison
        .mapping
        .sheet(place.sheet)
        .is_some_and(|to| to.address(place.at).is_some())
}

fn value_likeness(old: &Value, new: &Value) -> Likeness {
    match (old, new) {
        (Value::Empty, _) => Likeness::Added,
        (_, Value::Empty) => Likeness::Cleared,
        (Value::Number(old), Value::Number(new)) if *old != 0.0 => {
            Likeness::Scaled((new / old * 1e6).round() as i64)
        }
        (_, new) => Likeness::SetTo(new.to_string()),
    }
}

fn describe(comparison: Comparison, block: &Block<(ChangeKind, Pair)>) -> Change {
    let Comparison { before, after, .. } = comparison;
    let kind = block.items[0].0;
    let change = Change {
        cells: Some(block.items.len()),
        ..Change::new(
            kind,
            side(block, before, |pair| pair.theirs),
            side(block, after, |pair| pair.ours),
        )
    };
    comparison.placed(
        change,
        span(block.items.iter().filter_map(|(_, pair)| pair.their_place)),
        Some(block.area),
    )
}

/// One side's cells: the first if they are all alike, or else a few of them.
fn side(
    block: &Block<(ChangeKind, Pair)>,
    workbook: &Workbook,
    cell: for<'a> fn(&Pair<'a>) -> Option<&'a Cell>,
) -> Json {
    let of_results = matches!(
        block.items[0].0,
        ChangeKind::Error | ChangeKind::Recalculated
    );
    let cells = block.items.iter().map(|(_, pair)| cell(pair));
    let mut samples: Vec<Json> = cells
        .clone()
        .take(SAMPLES)
        .map(|cell| {
            if of_results {
                json(&value(workbook, cell))
            } else {
                content(workbook, cell)
            }
        })
        .collect();
    let first = cell(&block.items[0].1);
    let formula = first.and_then(|cell| cell.formula);
    let is_one_formula = !of_results
        && formula.is_some()
        && cells
            .clone()
            .all(|cell| cell.and_then(|cell| cell.formula) == formula);
    let is_uniform = samples.iter().all(|sample| *sample == samples[0])
        && cells
            .clone()
            .all(|cell| cell.map(|cell| &cell.value) == first.map(|cell| &cell.value));
    if is_one_formula || is_uniform {
        samples.swap_remove(0)
    } else {
        samples.into()
    }
}

/// The smallest area around the places that lie on the first one's sheet.
pub(crate) fn span(mut places: impl Iterator<Item = Place>) -> Option<Area> {
    let Place { sheet, at } = places.next()?;
    Some(Area {
        sheet,
        range: places
            .filter(|place| place.sheet == sheet)
            .map(|place| place.at.into())
            .fold(at.into(), Range::union),
    })
}

/// A cell's value as it is compared between workbooks.
pub(crate) fn value(workbook: &Workbook, cell: Option<&Cell>) -> Value {
    cell.filter(|cell| !cell.value.is_blank())
        .map_or(Value::Empty, |cell| workbook.value_from_1900(cell))
}

pub(crate) fn json(value: &Value) -> Json {
    if *value == Value::Unknown {
        value.to_string().into()
    } else {
        serde_json::to_value(value).unwrap_or_default()
    }
}

/// What was typed into a cell: its formula, or else its value.
pub(super) fn content(workbook: &Workbook, cell: Option<&Cell>) -> Json {
    cell.and_then(|cell| workbook.formula_text(cell))
        .map_or_else(|| json(&value(workbook, cell)), Json::from)
}
