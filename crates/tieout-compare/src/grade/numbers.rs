//! How a number relates to the one expected: equal, rounded, or a fault that reviewers know by name.

use tieout_workbook::number_format::{round_half_up, shown_decimals};

use tieout_workbook::{Place, Value, Workbook};

use super::FindingKind;
use super::observation::Observation;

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

/// A difference that is only rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rounding {
    /// The reference shows that rounding itself.
    AsShown,
    Other,
}

/// `None` if rounding cannot explain the difference. `format` is the reference cell's.
pub fn rounding(expected: f64, found: f64, format: &str, found_is_typed: bool) -> Option<Rounding> {
    let (own, theirs) = (decimals(expected), decimals(found));
    let is_close = (expected - found).abs() <= MAX_ROUNDING * expected.abs();
    let found_is_rounded = found != 0.0 && theirs < own && are_equal_at(expected, found, theirs);
    // A typed 1250.54 against 1250.5 is another amount, but 1250.5371 is the same one before rounding.
    let reference_is_rounded = own < theirs
        && are_equal_at(expected, found, own)
        && (!found_is_typed || theirs >= own + 2);
    match shown_decimals(format) {
        Some(shown) if found_is_rounded && theirs >= shown => {
            match (expected - found).abs() / expected.abs() {
                ..=MAX_ROUNDING => Some(Rounding::AsShown),
                ..=MAX_SHOWN_ROUNDING => Some(Rounding::Other),
                _ => None,
            }
        }
        Some(shown) if are_equal_at(expected, found, shown) && own <= shown && is_close => {
            Some(if reference_is_rounded {
                Rounding::AsShown
            } else {
                Rounding::Other
            })
        }
        Some(shown) if are_equal_at(expected, found, shown) && is_close => {
            Some(if (expected - found).abs() <= 5e-4 * expected.abs() {
                Rounding::AsShown
            } else {
                Rounding::Other
            })
        }
        None if reference_is_rounded && is_close => Some(if own > 0 {
            Rounding::AsShown
        } else {
            Rounding::Other
        }),
        _ if reference_is_rounded && own > 0 && !found_is_typed => Some(Rounding::Other),
        _ => (found_is_rounded && is_close).then_some(Rounding::Other),
    }
}

fn are_equal_at(one: f64, other: f64, places: i32) -> bool {
    equal(round_half_up(one, places), round_half_up(other, places))
}

/// A wrong sign, or a factor of 100 or 1000.
pub fn named_fault(expected: f64, found: f64) -> Option<FindingKind> {
    slip(expected, found).map(Observation::kind)
}

pub(super) fn slip(expected: f64, found: f64) -> Option<Observation> {
    const SLIPS: [(f64, Observation); 5] = [
        (-1.0, Observation::WrongSign),
        (100.0, Observation::Factor100),
        (0.01, Observation::Factor100),
        (1000.0, Observation::Factor1000),
        (0.001, Observation::Factor1000),
    ];
    if expected == 0.0 {
        return None;
    }
    // Loose enough for a value that was rounded too.
    let (_, slip) = SLIPS
        .into_iter()
        .find(|(factor, _)| (found / expected / factor - 1.0).abs() < 1e-3)?;
    Some(slip)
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
