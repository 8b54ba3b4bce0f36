//! Finds tables that were put elsewhere, on their own sheet or another, without their whole rows or columns.

use tieout_workbook::{Address, Area, Mapping, Place, Range, Workbook};

use super::lines::unique_pairs;
use super::tokens::{Entry, entries};
use super::{agrees_at, entry_at};

const MIN_CELLS: usize = 4;
const MAX_BLOCKS: usize = 20;

/// A sheet of ours, a sheet of theirs, and the rows and columns between a cell and its counterpart.
type Shift = (usize, usize, i64, i64);

/// `settled` says which of our sheets have nothing to explain.
pub(super) fn find(
    ours: &Workbook,
    theirs: &Workbook,
    mapping: &Mapping,
    settled: &[bool],
) -> Vec<(Area, Area)> {
    let back = mapping.inverse(theirs.sheets.len());
    let our_entries: Vec<Vec<Entry>> = (0..ours.sheets.len())
        .map(|sheet| open_entries(ours, sheet, settled[sheet]))
        .collect();
    let their_entries: Vec<Vec<Entry>> = (0..theirs.sheets.len())
        .map(|sheet| {
            open_entries(
                theirs,
                sheet,
                back.sheet(sheet).is_some_and(|to| settled[to.sheet]),
            )
        })
        .collect();
    let our_strays = strays(&our_entries, &their_entries, mapping);
    let their_strays = strays(&their_entries, &our_entries, &back);
    let pairs = unique_pairs(by_value(&our_strays), by_value(&their_strays));
    let offset = |from: u32, to: u32| i64::from(to) - i64::from(from);
    let mut votes: Vec<Shift> = pairs
        .iter()
        .map(|(a, b)| {
            (
                a.sheet,
                b.sheet,
                offset(a.at.row, b.at.row),
                offset(a.at.col, b.at.col),
            )
        })
        .collect();
    votes.sort_unstable();
    let mut ranked: Vec<&[Shift]> = votes
        .chunk_by(|a, b| a == b)
        .filter(|same| same.len() >= MIN_CELLS)
        .collect();
    ranked.sort_by_key(|same| std::cmp::Reverse(same.len()));

    let mut blocks: Vec<(Area, Area)> = Vec::new();
    for &(sheet, their_sheet, rows, cols) in ranked.iter().take(MAX_BLOCKS).map(|same| &same[0]) {
        let moved = our_strays.iter().filter(|(place, entry)| {
            place.sheet == sheet
                && shifted(rows, cols, place.at).is_some_and(|at| {
                    is_stray(&their_strays, their_sheet, at)
                        && entry_at(&their_entries[their_sheet], at)
                            .is_some_and(|other| entry.agrees_with(other))
                })
        });
        let moved: Vec<Range> = moved.map(|(place, _)| place.at.into()).collect();
        let Some(range) = moved.iter().copied().reduce(Range::union) else {
            continue;
        };
        let Some(target) = shifted(rows, cols, range.start)
            .zip(shifted(rows, cols, range.end))
            .map(|(start, end)| Range::new(start, end))
        else {
            continue;
        };
        let block = (
            Area { sheet, range },
            Area {
                sheet: their_sheet,
                range: target,
            },
        );
        // One row or column that slid along itself is a shifted period, which is a fault and no move.
        let is_table = range.height() > 1 && range.width() > 1;
        let is_whole = moved.len() * 10 >= filled(ours, block.0).max(filled(theirs, block.1)) * 7;
        if is_table
            && is_whole
            && !blocks
                .iter()
                .any(|known| overlap(known.0, block.0) || overlap(known.1, block.1))
        {
            blocks.push(block);
        }
    }
    blocks
}

fn overlap(a: Area, b: Area) -> bool {
    a.sheet == b.sheet && a.range.intersection(b.range).is_some()
}

fn filled(workbook: &Workbook, area: Area) -> usize {
    workbook.sheets[area.sheet]
        .cells_in(area.range)
        .filter(|cell| cell.is_filled())
        .count()
}

fn is_stray(strays: &[(Place, Entry)], sheet: usize, at: Address) -> bool {
    strays
        .binary_search_by_key(&Place { sheet, at }, |(place, _)| *place)
        .is_ok()
}

fn shifted(rows: i64, cols: i64, at: Address) -> Option<Address> {
    Some(Address::new(
        u32::try_from(i64::from(at.row) + rows).ok()?,
        u32::try_from(i64::from(at.col) + cols).ok()?,
    ))
}

fn by_value(strays: &[(Place, Entry)]) -> impl Iterator<Item = (u64, Place)> {
    strays
        .iter()
        .filter_map(|(place, entry)| Some((entry.value?.get(), *place)))
}

fn open_entries(workbook: &Workbook, sheet: usize, is_settled: bool) -> Vec<Entry> {
    if is_settled {
        Vec::new()
    } else {
        entries(workbook, sheet).collect()
    }
}

/// The cells, in order, that the mapping pairs with nothing like them.
fn strays(ours: &[Vec<Entry>], theirs: &[Vec<Entry>], mapping: &Mapping) -> Vec<(Place, Entry)> {
    let mut strays = Vec::new();
    for (sheet, entries) in ours.iter().enumerate() {
        let mut hint = 0;
        let unmatched = entries.iter().filter(|entry| {
            !mapping
                .sheet(sheet)
                .is_some_and(|to| agrees_at(entry, to, &theirs[to.sheet], &mut hint))
        });
        strays.extend(unmatched.map(|entry| {
            (
                Place {
                    sheet,
                    at: entry.at,
                },
                *entry,
            )
        }));
    }
    strays
}
