//! Groups of cells that touch.

use rustc_hash::FxHashSet;
use tieout_workbook::{Address, Range, Sheet};

/// The rectangles round each group of touching cells, in reading order.
pub(crate) fn blocks(sheet: &Sheet) -> Vec<Range> {
    let filled: Vec<Address> = sheet.filled_cells().map(|cell| cell.at).collect();
    let mut blocks: Vec<Range> = Vec::new();
    for cluster in clusters(&filled) {
        blocks.extend(bounds(cluster));
    }
    blocks
}

/// The smallest rectangle that holds all the cells.
pub(crate) fn bounds(cells: impl IntoIterator<Item = Address>) -> Option<Range> {
    cells.into_iter().map(Range::from).reduce(Range::union)
}

/// Groups addresses that touch, also at a corner. Each group is sorted.
pub(crate) fn clusters(addresses: &[Address]) -> Vec<Vec<Address>> {
    let mut open: FxHashSet<Address> = addresses.iter().copied().collect();
    let mut clusters = Vec::new();
    for start in addresses {
        if !open.remove(start) {
            continue;
        }
        let (mut cluster, mut next) = (vec![*start], 0);
        while let Some(at) = cluster.get(next).copied() {
            let before = Address::new(at.row.saturating_sub(1), at.col.saturating_sub(1));
            let around = Range::new(before, Address::new(at.row + 1, at.col + 1));
            cluster.extend(
                around
                    .addresses()
                    .filter(|neighbour| open.remove(neighbour)),
            );
            next += 1;
        }
        cluster.sort_unstable();
        clusters.push(cluster);
    }
    clusters
}
