//! Folds like cells into rectangles, so that a filled column is one line.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use tieout_workbook::{Area, Place};

/// Neighbouring cells with one key. They fill the area exactly.
pub(crate) struct Block<T> {
    pub area: Area,
    /// Column by column, so the first is the top left and the last the bottom right.
    pub items: Vec<T>,
}

/// The blocks come in reading order.
pub(crate) fn fold<K: Eq + Hash, T>(
    cells: impl IntoIterator<Item = (Place, K, T)>,
) -> Vec<Block<T>> {
    let mut keys = FxHashMap::default();
    let numbered = cells.into_iter().map(|(place, key, item)| {
        let count = keys.len();
        (*keys.entry(key).or_insert(count), place, item)
    });
    let mut cells: Vec<(usize, Place, T)> = numbered.collect();
    cells.sort_by_key(|(key, place, _)| (*key, place.sheet, place.at.col, place.at.row));
    let mut strips: Vec<(usize, Block<T>)> = Vec::new();
    for (key, place, item) in cells {
        match strips.last_mut() {
            Some((last_key, Block { area, items }))
                if (
                    *last_key,
                    area.sheet,
                    area.range.end.col,
                    area.range.end.row + 1,
                ) == (key, place.sheet, place.at.col, place.at.row) =>
            {
                area.range.end = place.at;
                items.push(item);
            }
            _ => strips.push((
                key,
                Block {
                    area: place.into(),
                    items: vec![item],
                },
            )),
        }
    }
    strips.sort_by_key(rows);
    strips.dedup_by(|next, strip| {
        let joins = rows(next) == rows(strip)
            && next.1.area.range.start.col == strip.1.area.range.end.col + 1;
        if joins {
            strip.1.area.range.end = next.1.area.range.end;
            strip.1.items.append(&mut next.1.items);
        }
        joins
    });
    let mut blocks: Vec<Block<T>> = strips.into_iter().map(|(_, block)| block).collect();
    blocks.sort_by_key(|block| block.area);
    blocks
}

/// What strips must share to be joined side by side.
fn rows<T>((key, block): &(usize, Block<T>)) -> (usize, usize, u32, u32) {
    (
        *key,
        block.area.sheet,
        block.area.range.start.row,
        block.area.range.end.row,
    )
}
