//! Context: the cells of the sheets that matter, the rows around the disagreements and changes first.

use std::collections::BTreeSet;
use std::fmt::Write;

use tieout_workbook::{Cell, Range, Sheet, Value, Workbook, column_name};

use super::draft::{Kind, Section};
use super::places::Place;
use super::{Case, Edit, quoted};
use crate::eval_set::FileRole;
use crate::quoting::shortened;

/// The disagreements are found in all rows; a judge gains nothing from reading thousands that agree.
const MAX_ROWS: usize = 300;
/// A wider row shows its first cells and those near a place.
const MAX_CELLS_IN_A_ROW: usize = 40;
const HEADER_ROWS: usize = 8;
const TOTAL_ROWS: usize = 3;

struct Listing<'a> {
    side: FileRole,
    file: usize,
    workbook: &'a Workbook,
    sheet: &'a Sheet,
    places: Vec<Range>,
}

pub(super) fn sections(case: &Case<'_>, places: &[Place], edits: &[Edit<'_>]) -> Vec<Section> {
    let mut listings = Vec::new();
    for side in [FileRole::Output, FileRole::Reference, FileRole::Source] {
        for (file, workbook) in case
            .files(side)
            .iter()
            .enumerate()
            .filter_map(|(n, file)| Some((n, file.workbook()?)))
        {
            let is_edit = edits
                .iter()
                .any(|edit| edit.side == side && edit.file == file);
            for (index, sheet) in workbook.sheets.iter().enumerate() {
                let spots = places.iter().filter_map(|place| place.on(side));
                let places: Vec<Range> = spots
                    .filter(|s| (s.file, s.sheet) == (file, index))
                    .map(|s| s.range)
                    .collect();
                // An edited file's other sheets are the source's, which are listed once, there.
                if !is_edit || !places.is_empty() {
                    listings.push(Listing {
                        side,
                        file,
                        workbook,
                        sheet,
                        places,
                    });
                }
            }
        }
    }
    listings.sort_by_key(|listing| listing.places.is_empty());
    let room = (2 * case.room() / listings.len().max(1)).max(1500);
    listings
        .iter()
        .map(|listing| listing.section(case, room))
        .collect()
}

impl Listing<'_> {
    fn section(&self, case: &Case<'_>, room: usize) -> Section {
        let file = &case.files(self.side)[self.file];
        let heading = case.caption(
            "cells",
            self.side,
            file,
            &[("sheet", &quoted(&self.sheet.name))],
        );
        let (lines, total) = self.lines(room);
        Section::ranked(
            if self.side == FileRole::Source {
                Kind::Sources
            } else {
                Kind::Context
            },
            heading,
            lines,
            total,
        )
    }

    /// The most telling rows that fit in `room`, and how many rows there are.
    fn lines(&self, room: usize) -> (Vec<(u32, String)>, usize) {
        let rows = self.sheet.cells().chunk_by(|a, b| a.at.row == b.at.row);
        let rows: Vec<&[Cell]> = rows.filter(|row| row.iter().any(Cell::is_filled)).collect();
        let position = |row: u32| rows.partition_point(|cells| cells[0].at.row < row);
        let at_places = self
            .places
            .iter()
            .take(MAX_ROWS / 3)
            .map(|range| position(range.start.row));
        let beside_places = self.places.iter().flat_map(|range| {
            let (first, last) = (position(range.start.row), position(range.end.row));
            [first.saturating_sub(1), first + 1, last, last + 1]
        });
        let order = (0..2)
            .chain(at_places)
            .chain(2..HEADER_ROWS)
            .chain(rows.len().saturating_sub(TOTAL_ROWS)..rows.len());
        let (mut lines, mut seen, mut used) = (Vec::new(), BTreeSet::new(), 0);
        for index in order
            .chain(beside_places)
            .chain(0..rows.len())
            .filter(|index| *index < rows.len())
        {
            if used > room || lines.len() == MAX_ROWS {
                break;
            }
            if seen.insert(index) {
                let line = self.line(rows[index]);
                used += line.len();
                lines.push((rows[index][0].at.row, line));
            }
        }
        (lines, rows.len())
    }

    /// Such as `7: A "Revenue" | B 1234.5 shown $1,235 =SUM(B2:B6)`.
    fn line(&self, row: &[Cell]) -> String {
        let number = row[0].at.row;
        let here: Vec<u32> = self
            .places
            .iter()
            .filter(|r| r.start.row == number)
            .map(|r| r.start.col)
            .take(8)
            .collect();
        let others = self.places.iter().take(4).map(|range| range.start.col);
        let columns: Vec<u32> = here.into_iter().chain(others).collect();
        let filled = row.iter().filter(|cell| cell.is_filled());
        let cells: Vec<String> = filled
            .clone()
            .enumerate()
            .filter(|(index, cell)| *index < MAX_CELLS_IN_A_ROW || is_beside(cell, &columns))
            .map(|(_, cell)| self.cell(cell))
            .collect();
        let hidden = if self.sheet.row(number).hidden {
            " (hidden)"
        } else {
            ""
        };
        let mut line = format!("{}{hidden}: {}", number + 1, cells.join(" | "));
        if let more @ 1.. = filled.count() - cells.len() {
            let _ = write!(line, " | and {more} more cells");
        }
        line
    }

    fn cell(&self, cell: &Cell) -> String {
        let value = match &cell.value {
            Value::Text(text) => serde_json::Value::from(shortened(text, 400)).to_string(),
            Value::Number(_) if !self.workbook.style(cell.style).number_format.is_empty() => {
                let (raw, shown) = (cell.value.to_string(), self.workbook.shown(cell).text);
                if shown.trim() == raw {
                    raw
                } else {
                    format!("{raw} shown {}", shortened(shown.trim(), 60))
                }
            }
            other => other.to_string(),
        };
        let formula = self
            .workbook
            .formula_text(cell)
            .map(|formula| format!(" {}", shortened(&formula, 200)));
        format!(
            "{} {value}{}",
            column_name(cell.at.col),
            formula.unwrap_or_default()
        )
        .replace(char::is_control, " ")
    }
}

fn is_beside(cell: &Cell, columns: &[u32]) -> bool {
    columns
        .iter()
        .any(|column| column.abs_diff(cell.at.col) <= 1)
}
