//! Changes to whole rows, columns and sheets: hidden state, sizes, default formats and the view.

use std::collections::BTreeSet;

use tieout_workbook::{Address, Area, Range, Sheet, SheetMapping, Track, Visibility};

use super::structure::Axis;
use super::{Change, ChangeKind, Comparison, formats};

/// Programs round sizes differently, by up to a pixel or so.
const SIZE_TOLERANCE: f32 = 0.8;

pub(super) fn changes(comparison: Comparison) -> Vec<Change> {
    let (blank, mut changes) = (Sheet::default(), Vec::new());
    for (index, new) in comparison.after.sheets.iter().enumerate() {
        let to = comparison.mapping.sheet(index);
        let old = to.map_or(&blank, |to| &comparison.before.sheets[to.sheet]);
        let mut states = vec![
            (ChangeKind::Hidden, visibility(old), visibility(new)),
            (ChangeKind::View, gridlines(old), gridlines(new)),
        ];
        if to.and_then(|to| to.address(new.frozen)) != Some(old.frozen) {
            states.push((ChangeKind::View, frozen(old), frozen(new)));
        }
        for (kind, was, is) in states.into_iter().filter(|(_, was, is)| was != is) {
            changes.push(Change {
                sheet: Some(new.name.clone()),
                ..Change::new(kind, was, is)
            });
        }
        for axis in [Axis::Rows, Axis::Columns] {
            changes.extend(line_changes(
                comparison,
                index,
                old,
                to.unwrap_or(&SheetMapping::by_address(0)),
                axis,
            ));
        }
    }
    changes
}

fn visibility(sheet: &Sheet) -> String {
    if sheet.visibility == Visibility::Visible {
        "sheet shown".into()
    } else {
        "sheet hidden".into()
    }
}

fn gridlines(sheet: &Sheet) -> String {
    if sheet.hides_gridlines {
        "no gridlines".into()
    } else {
        "gridlines".into()
    }
}

fn frozen(sheet: &Sheet) -> String {
    if sheet.frozen == Address::default() {
        "nothing frozen".into()
    } else {
        format!("frozen at {}", sheet.frozen)
    }
}

fn line_changes(
    comparison: Comparison,
    sheet: usize,
    old: &Sheet,
    to: &SheetMapping,
    axis: Axis,
) -> Vec<Change> {
    let new = &comparison.after.sheets[sheet];
    let (lines, back) = (axis.of(to), axis.of(to).inverse());
    let same_styles = comparison.before.styles == comparison.after.styles;
    if lines.is_identity()
        && same_styles
        && if axis == Axis::Rows {
            old.rows == new.rows
        } else {
            old.columns == new.columns
        }
    {
        return Vec::new();
    }
    let used = new.used_range().unwrap_or_default();
    let candidates: BTreeSet<u32> = set_lines(axis, used, new)
        .into_iter()
        .chain(
            set_lines(axis, used, old)
                .into_iter()
                .filter_map(|line| back.get(line)),
        )
        .collect();
    let mut found: Vec<(ChangeKind, (String, String), u32, u32)> = Vec::new();
    for line in candidates {
        let (was, is) = (
            lines.get(line).map(|line| track(axis, old, line)),
            track(axis, new, line),
        );
        if was.unwrap_or_default().hidden != is.hidden {
            found.push((
                ChangeKind::Hidden,
                (state(was.unwrap_or_default()), state(is)),
                line,
                line,
            ));
        }
        let Some(was) = was.filter(|was| !was.hidden && !is.hidden) else {
            continue;
        };
        if size_differs(was, is, axis) {
            found.push((ChangeKind::Size, (size(was), size(is)), line, line));
        }
        let is_styled = was.style != 0 || is.style != 0;
        if is_styled && !(same_styles && was.style == is.style) {
            let described = formats::describe_blank(
                comparison.before.style(was.style),
                comparison.after.style(is.style),
            );
            found
                .extend(described.map(|description| (ChangeKind::Format, description, line, line)));
        }
    }
    found.sort_by_key(|(kind, ..)| *kind as u8);
    found.dedup_by(|next, run| {
        let joins = (next.0, &next.1, next.2) == (run.0, &run.1, run.3 + 1);
        run.3 += u32::from(joins);
        joins
    });
    let changes = found.into_iter().map(|(kind, (was, is), first, last)| {
        let area = Area {
            sheet,
            range: axis.range(first, last, used),
        };
        let name = axis.name(first, last);
        comparison.placed(
            Change::new(kind, format!("{name}: {was}"), format!("{name}: {is}")),
            comparison.mapping.shifted(area),
            Some(area),
        )
    });
    changes.collect()
}

fn size(track: Track) -> String {
    track
        .size
        .map_or("default".into(), |size| format!("{size:.1}"))
}

fn state(track: Track) -> String {
    if track.hidden { "hidden" } else { "shown" }.to_owned()
}

fn track(axis: Axis, sheet: &Sheet, line: u32) -> Track {
    if axis == Axis::Rows {
        sheet.row(line)
    } else {
        sheet.column(line)
    }
}

/// The rows or columns that have a layout of their own.
fn set_lines(axis: Axis, used: Range, sheet: &Sheet) -> Vec<u32> {
    match axis {
        Axis::Rows => sheet.rows.keys().copied().collect(),
        // A layout that runs to the edge of the grid is seen in its first columns.
        Axis::Columns => sheet
            .columns
            .iter()
            .flat_map(|&(first, last, _)| first..=last.min(used.end.col.max(first) + 1))
            .collect(),
    }
}

fn size_differs(was: Track, is: Track, axis: Axis) -> bool {
    // Excel fits the other sizes to the content by itself.
    let is_chosen = |track: Track| track.size.is_some() && track.custom_size;
    (is_chosen(was) || is_chosen(is))
        && match (was.size, is.size) {
            (Some(was), Some(is)) => (was - is).abs() > SIZE_TOLERANCE,
            (was, is) => !was.or(is).is_none_or(|size| is_default(axis, size)),
        }
}

fn is_default(axis: Axis, size: f32) -> bool {
    if axis == Axis::Rows {
        (12.0..=16.0).contains(&size)
    } else {
        (8.0..=9.5).contains(&size)
    }
}
