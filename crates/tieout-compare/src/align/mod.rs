//! Finds where each cell of one workbook lies in another: first the sheets, then columns, then rows, then tables
//! that were put elsewhere.
//!
//! An alignment must explain more cells than comparing by address does, or it is not used.

mod blocks;
mod lines;
mod pairing;
mod tokens;

pub(crate) use lines::longest_rising;
use lines::{Lines, align as align_lines};
pub(crate) use pairing::pair_workbooks;
use tieout_workbook::{Address, COLUMNS, LineMapping, Mapping, ROWS, SheetMapping, Workbook};
use tokens::{Entry, entries};

/// What each insertion, deletion or move costs an alignment, in cells that agree.
const COST_OF_A_BREAK: f64 = 0.75;

/// From our cells to theirs. It needs no values: formulas without results are matched by their pattern.
pub(crate) fn align(ours: &Workbook, theirs: &Workbook) -> Mapping {
    let by_name = Mapping::by_address(ours, theirs);
    let overlaps: Vec<Option<Overlap>> = (0..ours.sheets.len())
        .map(|sheet| {
            by_name
                .sheet(sheet)
                .map(|to| Overlap::of(entries(ours, sheet), entries(theirs, to.sheet)))
        })
        .collect();
    let settled: Vec<bool> = overlaps
        .iter()
        .map(|overlap| {
            overlap.is_some_and(|overlap| {
                overlap.disagreeing() <= 2 && overlap.agreeing >= overlap.disagreeing()
            })
        })
        .collect();
    if settled.iter().all(|settled| *settled) {
        return by_name;
    }
    let pairs = pairing::pair_sheets(ours, theirs, &by_name, &settled);
    let sheets = pairs.into_iter().enumerate().map(|(sheet, to)| {
        let to = to?;
        let is_named_alike = by_name.sheet(sheet).is_some_and(|named| named.sheet == to);
        Some(match overlaps[sheet] {
            Some(overlap)
                if is_named_alike && (settled[sheet] || overlap.only_adds_or_clears()) =>
            {
                SheetMapping::by_address(to)
            }
            _ => align_sheet(
                &entries(ours, sheet).collect::<Vec<_>>(),
                &entries(theirs, to).collect::<Vec<_>>(),
                to,
            ),
        })
    });
    let mut mapping = Mapping {
        sheets: sheets.collect(),
        blocks: Vec::new(),
    };
    // A table that was put elsewhere leaves cells over on both sides.
    let all_named = mapping == by_name
        && ours.sheets.len() == theirs.sheets.len()
        && overlaps.iter().all(Option::is_some);
    if !all_named
        || (leaves_cells_over(&overlaps, |overlap| overlap.only_ours)
            && leaves_cells_over(&overlaps, |overlap| overlap.only_theirs))
    {
        mapping.blocks = blocks::find(ours, theirs, &mapping, &settled);
    }
    mapping
}

fn leaves_cells_over(overlaps: &[Option<Overlap>], count: fn(&Overlap) -> usize) -> bool {
    overlaps
        .iter()
        .flatten()
        .map(|overlap| overlap.differing + count(overlap))
        .sum::<usize>()
        >= 4
}

/// How two sheets compare by address.
#[derive(Clone, Copy, Default)]
struct Overlap {
    agreeing: usize,
    differing: usize,
    only_ours: usize,
    only_theirs: usize,
}

impl Overlap {
    fn of(ours: impl Iterator<Item = Entry>, theirs: impl Iterator<Item = Entry>) -> Self {
        let (mut overlap, mut theirs) = (Self::default(), theirs.peekable());
        for entry in ours {
            while theirs.next_if(|other| other.at < entry.at).is_some() {
                overlap.only_theirs += 1;
            }
            match theirs.next_if(|other| other.at == entry.at) {
                Some(other) if entry.agrees_with(&other) => overlap.agreeing += 1,
                Some(_) => overlap.differing += 1,
                None => overlap.only_ours += 1,
            }
        }
        overlap.only_theirs += theirs.count();
        overlap
    }

    fn disagreeing(self) -> usize {
        self.differing + self.only_ours + self.only_theirs
    }

    fn only_adds_or_clears(self) -> bool {
        self.differing == 0 && (self.only_ours == 0 || self.only_theirs == 0)
    }
}

fn align_sheet(ours: &[Entry], theirs: &[Entry], sheet: usize) -> SheetMapping {
    let by_address = SheetMapping::by_address(sheet);
    let by_column = |entries| Lines::new(entries, |entry| Some((entry.at.col, 0)));
    let columns = align_lines(&by_column(ours), &by_column(theirs), COLUMNS);
    let mut candidates = vec![
        by_address.clone(),
        with_rows(ours, theirs, sheet, by_address.columns.clone()),
    ];
    if !columns.is_identity() {
        candidates.extend([
            SheetMapping {
                columns: columns.clone(),
                ..by_address.clone()
            },
            with_rows(ours, theirs, sheet, columns),
        ]);
    }
    candidates.dedup();
    if candidates.len() == 1 {
        return by_address;
    }
    // Of equal ones the first wins, which is the simplest.
    let scored = candidates
        .into_iter()
        .map(|mapping| (score(ours, theirs, &mapping), mapping));
    scored
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map_or(by_address, |(_, mapping)| mapping)
}

fn score(ours: &[Entry], theirs: &[Entry], mapping: &SheetMapping) -> f64 {
    let mut hint = 0;
    let agreeing = ours
        .iter()
        .filter(|entry| agrees_at(entry, mapping, theirs, &mut hint))
        .count();
    agreeing as f64 - COST_OF_A_BREAK * (breaks(&mapping.rows) + breaks(&mapping.columns)) as f64
}

fn breaks(lines: &LineMapping) -> usize {
    lines.runs().len()
        - usize::from(
            lines
                .runs()
                .first()
                .is_some_and(|run| run.from == 0 && run.to == 0),
        )
}

/// Aligns the rows, with the columns as given.
fn with_rows(ours: &[Entry], theirs: &[Entry], sheet: usize, columns: LineMapping) -> SheetMapping {
    let back = columns.inverse();
    let our_rows = Lines::new(ours, |entry| {
        Some((entry.at.row, columns.get(entry.at.col)?))
    });
    let their_rows = Lines::new(theirs, |entry| {
        back.get(entry.at.col).map(|_| (entry.at.row, entry.at.col))
    });
    SheetMapping {
        sheet,
        rows: align_lines(&our_rows, &their_rows, ROWS),
        columns,
    }
}

/// `hint` is where the last search ended; the next cell is usually right after it.
fn agrees_at(entry: &Entry, mapping: &SheetMapping, theirs: &[Entry], hint: &mut usize) -> bool {
    let Some(at) = mapping.address(entry.at) else {
        return false;
    };
    if theirs.get(*hint).is_none_or(|other| other.at != at) {
        *hint = theirs.partition_point(|other| other.at < at);
    }
    let found = theirs.get(*hint).filter(|other| other.at == at);
    *hint += usize::from(found.is_some());
    found.is_some_and(|other| entry.agrees_with(other))
}

fn entry_at(entries: &[Entry], at: Address) -> Option<&Entry> {
    entries
        .binary_search_by_key(&at, |entry| entry.at)
        .ok()
        .map(|index| &entries[index])
}
