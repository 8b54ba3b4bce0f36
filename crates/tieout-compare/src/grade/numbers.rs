//! How a number relates to the one expected: equal, rounded, or a fault that reviewers know by name.

use tieout_workbook::number_format::{round_half_up, shown_decimals};

use tieout_workbook::{Place, Value, Workbook};

use super::{Effect, FindingKind};

/// Rounding never excuses more than this share of a value, so 5 is not 5.15 even where both show as 5.
const MAX_ROUNDING: f64 = 0.02;
/// Past this share, a number is wrong even if it is just what the reference shows: 1 is not 0.5.
const MAX_SHOWN_ROUNDING: f64 = 0.1;
/// What is left of a difference is noise below this share of the numbers that it was taken from.
const RESIDUE: f64 = 1e-11;
/// How many steps back the size of what feeds a result is sought.
const RESIDUE_DEPTH: usize = 3;

pub(super) fn equal(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-9 * a.abs().max(b.abs()).max(1.0)
}

/// The fewest decimals that write a number in full, up to 10.
pub fn decimals(number: f64) -> i32 {
    (0..10)
        .find(|places| (round_half_up(number, *places) - number).abs() <= 1e-12 * number.abs())
        .unwrap_or(10)
}

/// What a difference means if it is only rounding: a note where the reference shows that rounding itself, a review
/// where it does not. `format` is the reference cell's.
pub fn rounding(expected: f64, found: f64, format: &str, found_is_typed: bool) -> Option<Effect> {
    let (own, theirs) = (decimals(expected), decimals(found));
    let is_close = (expected - found).abs() <= MAX_ROUNDING * expected.abs();
    let same_at = |places| {
        equal(
            round_half_up(expected, places),
            round_half_up(found, places),
        )
    };
    let found_is_rounded = found != 0.0 && theirs < own && same_at(theirs);
    // A typed 1250.54 against 1250.5 is another amount, but 1250.5371 is the same one before rounding.
    let reference_is_rounded =
        own < theirs && same_at(own) && (!found_is_typed || theirs >= own + 2);
    match shown_decimals(format) {
        Some(shown) if found_is_rounded && theirs >= shown => {
            match (expected - found).abs() / expected.abs() {
                ..=MAX_ROUNDING => Some(Effect::Note),
                ..=MAX_SHOWN_ROUNDING => Some(Effect::Review),
                _ => None,
            }
        }
        Some(shown) if same_at(shown) && own <= shown && is_close => {
            Some(if reference_is_rounded {
                Effect::Note
            } else {
                Effect::Review
            })
        }
        Some(shown) if same_at(shown) && is_close => {
            Some(if (expected - found).abs() <= 5e-4 * expected.abs() {
                Effect::Note
            } else {
                Effect::Review
            })
        }
        None if reference_is_rounded && is_close => Some(if own > 0 {
            Effect::Note
        } else {
            Effect::Review
        }),
        _ if reference_is_rounded && own > 0 && !found_is_typed => Some(Effect::Review),
        _ => (found_is_rounded && is_close).then_some(Effect::Review),
    }
}

/// A wrong sign, or a factor of 100 or 1000.
pub fn named_fault(expected: f64, found: f64) -> Option<FindingKind> {
    // Loose enough for a value that was rounded too.
    let times = |factor: f64| expected != 0.0 && (found / expected / factor - 1.0).abs() < 1e-3;
    [
        (-1.0, FindingKind::WrongSign),
        (100.0, FindingKind::Factor100),
        (1000.0, FindingKind::Factor1000),
    ]
    .into_iter()
    .find(|(factor, _)| times(*factor) || times(1.0 / factor))
    .map(|(_, kind)| kind)
}

/// Whether two results differ only by floating-point residue, judged by the size of what feeds either cell. A closing
/// balance of -6.7e-8 is as paid off as one of -7.7e-8, on a loan of 12 million.
pub fn is_residue<'a>(
    expected: &Value,
    found: &Value,
    cells: impl IntoIterator<Item = (&'a Workbook, Place)>,
) -> bool {
    let [Some(expected), Some(found)] = [expected, found].map(|value| {
        if value.is_blank() {
            Some(0.0)
        } else {
            value.as_number()
        }
    }) else {
        return false;
    };
    // No workbook's numbers are large enough for more.
    let gap = (expected - found).abs();
    gap < 0.005
        && cells
            .into_iter()
            .any(|(workbook, place)| gap <= RESIDUE * largest_input(workbook, place))
}

fn largest_input(workbook: &Workbook, result: Place) -> f64 {
    const MAX_CELLS: usize = 200;
    let (mut largest, mut step) = (0.0_f64, vec![result]);
    for _ in 0..RESIDUE_DEPTH {
        let areas = step.iter().flat_map(|place| workbook.precedents(*place));
        let cells = areas.flat_map(|area| {
            let cells = workbook.sheets[area.sheet].cells_in(area.range);
            cells.map(move |cell| Place {
                sheet: area.sheet,
                at: cell.at,
            })
        });
        step = cells.take(MAX_CELLS).collect();
        let numbers = step
            .iter()
            .filter_map(|place| workbook.value(*place).as_number());
        largest = numbers.map(f64::abs).fold(largest, f64::max);
    }
    largest
}
