//! Cells reduced to hashes, which is all that alignment looks at.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use tieout_workbook::{Address, Cell, Value, Workbook};

/// A filled cell.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub at: Address,
    /// Of the constant, or of the formula's pattern.
    pub content: u64,
    /// Of the value, if it is known. A formula has it so that it can be matched with its pasted result.
    pub value: Option<std::num::NonZeroU64>,
}

impl Entry {
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        self.content == other.content || (self.value.is_some() && self.value == other.value)
    }

    pub(super) fn tokens(&self) -> impl Iterator<Item = u64> + use<> {
        let content = self.content;
        std::iter::once(content).chain(
            self.value
                .map(u64::from)
                .filter(move |value| *value != content),
        )
    }
}

/// The filled cells of a sheet, in order.
pub(super) fn entries(workbook: &Workbook, sheet: usize) -> impl Iterator<Item = Entry> {
    let mut patterns = FxHashMap::default();
    workbook.sheets[sheet].filled_cells().map(move |cell| {
        let value = value_token(workbook, cell).and_then(std::num::NonZeroU64::new);
        let pattern = cell
            .formula
            .zip(workbook.formula(cell))
            .map(|(id, formula)| {
                *patterns
                    .entry(id)
                    .or_insert_with(|| mix(formula.pattern(), 1))
            });
        Entry {
            at: cell.at,
            content: pattern.or(value.map(u64::from)).unwrap_or(0),
            value,
        }
    })
}

fn value_token(workbook: &Workbook, cell: &Cell) -> Option<u64> {
    // The last bits differ from one library to the next.
    let of_number = |number: f64| mix(((number + 0.0).to_bits() + (1 << 15)) >> 16, 2);
    match &cell.value {
        Value::Number(_) if workbook.date_1904 => {
            workbook.value_from_1900(cell).as_number().map(of_number)
        }
        Value::Number(number) => Some(of_number(*number)),
        Value::Text(text) | Value::Error(text) if !text.is_empty() => {
            Some(mix(FxBuildHasher.hash_one(text.trim_ascii()), 3))
        }
        Value::Bool(flag) => Some(mix(u64::from(*flag), 4)),
        _ => None,
    }
}

/// Joins two numbers into a hash whose bits are all well spread.
pub(super) fn mix(token: u64, salt: u64) -> u64 {
    let spread = |bits: u64| (bits ^ (bits >> 31)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    spread(spread(spread(salt + 1) ^ token))
}

/// How many tokens two sorted lists share.
pub(super) fn shared(a: &[u64], b: &[u64]) -> usize {
    let (mut i, mut j, mut count) = (0, 0, 0);
    while let (Some(x), Some(y)) = (a.get(i), b.get(j)) {
        count += usize::from(x == y);
        i += usize::from(x <= y);
        j += usize::from(y <= x);
    }
    count
}

/// From 0 to 1, for sorted lists.
pub(super) fn similarity(a: &[u64], b: &[u64]) -> f32 {
    shared(a, b) as f32 / (a.len() as f32 * b.len() as f32).sqrt().max(1.0)
}
