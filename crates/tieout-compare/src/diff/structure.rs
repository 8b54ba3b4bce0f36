//! Sheets, rows, columns and ranges that were added, removed or moved.

use serde_json::Value as Json;
use tieout_workbook::{
    Address, Area, FileKind, LineMapping, Place, Range, Run, Sheet, SheetMapping, Workbook,
    column_name,
};

use super::cells::{SAMPLES, content};
use super::{Change, ChangeKind, Comparison};
use crate::align::longest_rising;

/// More moves than this on one sheet are a sort.
const MAX_MOVES: usize = 2;

pub(super) fn changes(comparison: Comparison) -> Vec<Change> {
    let Comparison {
        before,
        after,
        mapping,
    } = comparison;
    let mut changes = sheet_changes(comparison);
    for (sheet, to) in mapping.sheets.iter().enumerate() {
        if let Some(to) = to.as_ref().filter(|to| !to.is_by_address()) {
            for axis in [Axis::Rows, Axis::Columns] {
                changes.extend(line_changes(comparison, sheet, to, axis));
            }
        }
    }
    let name = |workbook: &Workbook, area: Area| {
        format!("{}!{}", workbook.sheets[area.sheet].name, area.range)
    };
    changes.extend(mapping.blocks.iter().map(|&(new, old)| {
        comparison.placed(
            Change::new(ChangeKind::RangeMoved, name(before, old), name(after, new)),
            Some(old),
            Some(new),
        )
    }));
    changes
}

fn sheet_changes(comparison: Comparison) -> Vec<Change> {
    let Comparison {
        before,
        after,
        mapping,
    } = comparison;
    let used = |workbook: &Workbook, sheet: usize| {
        workbook.sheets[sheet]
            .used_range()
            .map(|range| Area { sheet, range })
    };
    let on = |sheet: &Sheet, change: Change| Change {
        sheet: Some(sheet.name.clone()),
        ..change
    };
    let mut changes = Vec::new();
    for (index, sheet) in after.sheets.iter().enumerate() {
        match mapping.sheet(index).map(|to| &before.sheets[to.sheet].name) {
            None => changes.push(on(
                sheet,
                comparison.placed(
                    Change::new(ChangeKind::SheetAdded, Json::Null, &*sheet.name),
                    None,
                    used(after, index),
                ),
            )),
            Some(old)
                if *old != sheet.name
                    && ![before.kind, after.kind].contains(&FileKind::Delimited) =>
            {
                changes.push(on(
                    sheet,
                    Change::new(ChangeKind::SheetRenamed, &**old, &*sheet.name),
                ));
            }
            Some(_) => {}
        }
    }
    for (index, sheet) in before
        .sheets
        .iter()
        .enumerate()
        .filter(|(index, _)| comparison.later_sheet(*index).is_none())
    {
        changes.push(on(
            sheet,
            comparison.placed(
                Change::new(ChangeKind::SheetRemoved, &*sheet.name, Json::Null),
                used(before, index),
                None,
            ),
        ));
    }
    if !mapping
        .sheets
        .iter()
        .flatten()
        .map(|to| to.sheet)
        .is_sorted()
    {
        changes.push(Change::new(
            ChangeKind::SheetsReordered,
            sheet_names(before),
            sheet_names(after),
        ));
    }
    changes
}

fn sheet_names(workbook: &Workbook) -> Vec<String> {
    workbook
        .sheets
        .iter()
        .map(|sheet| sheet.name.clone())
        .collect::<Vec<_>>()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Axis {
    Rows,
    Columns,
}

impl Axis {
    pub(super) fn of(self, mapping: &SheetMapping) -> &LineMapping {
        if self == Self::Rows {
            &mapping.rows
        } else {
            &mapping.columns
        }
    }

    pub(super) fn line(self, at: Address) -> u32 {
        if self == Self::Rows { at.row } else { at.col }
    }

    /// Some lines, as wide or as long as the sheet's used range.
    pub(super) fn range(self, first: u32, last: u32, used: Range) -> Range {
        match self {
            Self::Rows => Range::new(
                Address::new(first, used.start.col),
                Address::new(last, used.end.col),
            ),
            Self::Columns => Range::new(
                Address::new(used.start.row, first),
                Address::new(used.end.row, last),
            ),
        }
    }

    pub(super) fn name(self, first: u32, last: u32) -> String {
        let (word, label): (_, fn(u32) -> String) = if self == Self::Rows {
            ("row", |row| (row + 1).to_string())
        } else {
            ("column", column_name)
        };
        if first == last {
            format!("{word} {}", label(first))
        } else {
            format!("{word}s {} to {}", label(first), label(last))
        }
    }

    fn pick(self, rows: ChangeKind, columns: ChangeKind) -> ChangeKind {
        if self == Self::Rows { rows } else { columns }
    }
}

fn line_changes(
    comparison: Comparison,
    sheet: usize,
    to: &SheetMapping,
    axis: Axis,
) -> Vec<Change> {
    let Comparison {
        before,
        after,
        mapping,
    } = comparison;
    let lines = axis.of(to);
    let (new_used, old_used) = (
        after.sheets[sheet].used_range().unwrap_or_default(),
        before.sheets[to.sheet].used_range().unwrap_or_default(),
    );
    let new_area = |first, last| Area {
        sheet,
        range: axis.range(first, last, new_used),
    };
    let old_area = |first, last| Area {
        sheet: to.sheet,
        range: axis.range(first, last, old_used),
    };
    let back = mapping.inverse(before.sheets.len());
    let mut changes = Vec::new();
    for (first, last) in unmatched(lines, axis.line(new_used.end)) {
        let (held, cells) = contents(after, new_area(first, last), |place| {
            mapping.place(place).is_none()
        });
        let change = Change {
            cells,
            ..Change::new(
                axis.pick(ChangeKind::RowsInserted, ChangeKind::ColumnsInserted),
                Json::Null,
                held,
            )
        };
        changes.push(comparison.placed(change, None, Some(new_area(first, last))));
    }
    for (first, last) in unmatched(&lines.inverse(), axis.line(old_used.end)) {
        let (held, cells) = contents(before, old_area(first, last), |place| {
            back.place(place).is_none()
        });
        let change = Change {
            cells,
            ..Change::new(
                axis.pick(ChangeKind::RowsDeleted, ChangeKind::ColumnsDeleted),
                held,
                Json::Null,
            )
        };
        changes.push(comparison.placed(change, Some(old_area(first, last)), None));
    }
    // The longest runs are the ones that stayed, so the chain is sought among lines and not among runs.
    let last_line = axis.line(new_used.end) + 1;
    let each_line: Vec<(u32, u32)> = lines
        .runs()
        .iter()
        .flat_map(|run| {
            (0..run.len.min((last_line + 1).saturating_sub(run.from)))
                .map(|step| (run.from + step, run.to + step))
        })
        .collect();
    let stayed: Vec<u32> = longest_rising(&each_line, |(_, to)| *to as usize)
        .into_iter()
        .map(|index| each_line[index].0)
        .collect();
    let moved: Vec<&Run> = lines
        .runs()
        .iter()
        .filter(|run| run.from < last_line && stayed.binary_search(&run.from).is_err())
        .collect();
    if moved.len() > MAX_MOVES {
        let first = moved
            .iter()
            .map(|run| run.from.min(run.to))
            .min()
            .unwrap_or(0);
        let last = moved
            .iter()
            .map(|run| run.from.max(run.to) + run.len - 1)
            .max()
            .unwrap_or(0);
        let leading = (first..=last)
            .filter_map(|line| lines.get(line))
            .take(5)
            .map(|line| axis.name(line, line))
            .collect::<Vec<_>>();
        let change = Change::new(
            axis.pick(ChangeKind::RowsSorted, ChangeKind::ColumnsSorted),
            axis.name(first, last),
            format!("in another order, starting with {}", leading.join(", ")),
        );
        changes.push(comparison.placed(
            change,
            Some(old_area(first, last)),
            Some(new_area(first, last)),
        ));
    } else {
        changes.extend(moved.into_iter().map(|&Run { from, to, len }| {
            let change = Change::new(
                axis.pick(ChangeKind::RowsMoved, ChangeKind::ColumnsMoved),
                axis.name(to, to + len - 1),
                axis.name(from, from + len - 1),
            );
            comparison.placed(
                change,
                Some(old_area(to, to + len - 1)),
                Some(new_area(from, from + len - 1)),
            )
        }));
    }
    changes
}

/// The first and last line of each stretch that has no counterpart, up to the last filled line.
fn unmatched(lines: &LineMapping, last_filled: u32) -> Vec<(u32, u32)> {
    let (mut stretches, mut next) = (Vec::new(), 0);
    for run in lines.runs().iter().chain([&Run {
        from: last_filled + 1,
        to: 0,
        len: 0,
    }]) {
        if run.from > next && next <= last_filled {
            stretches.push((next, run.from - 1));
        }
        next = next.max(run.from + run.len);
    }
    stretches
}

/// The first few contents of an area, and how many cells it has.
fn contents(
    workbook: &Workbook,
    area: Area,
    counts: impl Fn(Place) -> bool,
) -> (Json, Option<usize>) {
    let cells = workbook.sheets[area.sheet]
        .cells_in(area.range)
        .filter(|cell| {
            cell.is_filled()
                && counts(Place {
                    sheet: area.sheet,
                    at: cell.at,
                })
        });
    let cells: Vec<_> = cells.collect();
    (
        cells
            .iter()
            .take(SAMPLES)
            .map(|cell| content(workbook, Some(cell)))
            .collect(),
        Some(cells.len()),
    )
}
