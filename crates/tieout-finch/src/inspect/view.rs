//! What an agent is shown of one file in its own folder. No other file is read for it.

use std::path::Path;

use serde::{Deserialize, Serialize};
use tieout_compare::File;
use tieout_document::Document;
use tieout_workbook::{Area, Cell, Sheet, Value, Values, Workbook};

use super::Piece;
use super::listing::{self, bounded};
use super::sides::{Cells, Miss, address, area};
use super::tools::{self, ROOM, Seen, Setting};
use crate::FileRole;
use crate::disk::name_of;

/// The rows of each sheet that an overview shows.
const FIRST_ROWS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum View {
    Show,
    Recalculate,
    Render,
    /// As much as fits, in the encoding of Finch's paper.
    Whole {
        chars: usize,
        pictures: usize,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ViewOptions {
    range: Option<String>,
    set: Option<Vec<Setting>>,
    chart: Option<usize>,
    page: Option<usize>,
}

pub(super) fn answer(path: &Path, view: View, options: &ViewOptions) -> Vec<Piece> {
    let mut file = match std::fs::read(path) {
        Ok(bytes) => File::load(&name_of(path), bytes),
        Err(error) => return vec![Piece::Text(format!("It cannot be read: {error}"))],
    };
    let values = match view {
        View::Recalculate => Values::Computed,
        _ => Values::Auto,
    };
    file.calculate(values, None);
    let seen = match (file.workbook(), file.document(), view) {
        (Some(workbook), _, View::Whole { chars, .. }) => {
            let lines = (workbook.sheets.iter()).flat_map(|sheet| encoded(workbook, sheet));
            Ok(Seen::text(bounded(lines, chars)))
        }
        (_, Some(document), View::Whole { chars, pictures }) => {
            return whole_document(document, chars, pictures);
        }
        (Some(workbook), _, _) => of_workbook(&file, workbook, view, options),
        (_, Some(document), _) => {
            tools::page_of(document, FileRole::Output, options.page.unwrap_or(1))
        }
        (None, None, _) => Ok(Seen::text(listing::outline(&file).concat())),
    };
    let seen = seen.unwrap_or_else(|miss| Seen::text(explain(&miss)));
    let mut pieces = vec![Piece::Text(seen.text)];
    if view == View::Render {
        pieces.extend(seen.picture.as_ref().map(Piece::picture));
    }
    pieces
}

/// An agent has no sides, and other tools than a judge.
fn explain(miss: &Miss) -> String {
    match miss {
        Miss::Absent(_, what) => format!("The file has no such {what}."),
        other => other.to_string(),
    }
}

fn of_workbook(
    file: &File,
    workbook: &Workbook,
    view: View,
    options: &ViewOptions,
) -> Result<Seen, Miss> {
    let range = options.range.as_deref().unwrap_or_default().trim();
    let text = match (view, range) {
        (View::Render, "") => {
            let first = whole_sheets(workbook).next();
            let first = first.ok_or(Miss::Absent(FileRole::Output, "sheet"))?;
            return tools::look(first, FileRole::Output, options.chart);
        }
        (View::Render, _) => {
            return tools::look(cells(workbook, range)?, FileRole::Output, options.chart);
        }
        (View::Recalculate, "") => faults(workbook),
        (View::Recalculate, _) => tools::recalculate(
            cells(workbook, range)?,
            options.set.as_deref().unwrap_or_default(),
        )?,
        (_, "") => overview(file, workbook),
        _ => bounded(listing::rows(cells(workbook, range)?, true), ROOM),
    };
    if text.is_empty() {
        return Ok(Seen::text("The range is empty.".into()));
    }
    Ok(Seen::text(text))
}

fn cells<'a>(workbook: &'a Workbook, range: &str) -> Result<Cells<'a>, Miss> {
    let area =
        area(workbook, range).ok_or_else(|| Miss::of_address(range, [workbook].into_iter()))?;
    Ok(Cells { workbook, area })
}

fn whole_sheets(workbook: &Workbook) -> impl Iterator<Item = Cells<'_>> {
    let sheets = workbook.sheets.iter().enumerate();
    sheets.map(move |(position, sheet)| Cells {
        workbook,
        area: Area {
            sheet: position,
            range: sheet.used_range().unwrap_or_default(),
        },
    })
}

fn overview(file: &File, workbook: &Workbook) -> String {
    let mut lines = listing::outline(file);
    for cells in whole_sheets(workbook) {
        lines.push(format!("The first rows of {:?}:", cells.sheet().name));
        lines.extend(listing::rows(cells, false).take(FIRST_ROWS));
    }
    bounded(lines, ROOM)
}

fn faults(workbook: &Workbook) -> String {
    let (mut formulas, mut lines) = (0, Vec::new());
    for sheet in &workbook.sheets {
        for cell in sheet.cells().iter().filter(|cell| cell.formula.is_some()) {
            formulas += 1;
            if matches!(cell.value, Value::Error(_) | Value::Unknown) {
                let content = listing::content(workbook, cell);
                lines.push(format!("{} {content}", address(sheet, cell.at)));
            }
        }
    }
    let heading = format!(
        "Of {formulas} formulas, {} give an error or cannot be computed here.",
        lines.len()
    );
    bounded([heading].into_iter().chain(lines), ROOM)
}

/// A heading, and a Markdown row for each row that holds something.
fn encoded<'a>(workbook: &'a Workbook, sheet: &'a Sheet) -> impl Iterator<Item = String> + 'a {
    let used = sheet.used_range().unwrap_or_default();
    let rows = sheet.cells().chunk_by(|a, b| a.at.row == b.at.row);
    let rows = rows.filter_map(move |row| {
        let filled = row.iter().filter(|cell| cell.is_filled());
        let cells: Vec<String> = filled.map(|cell| encoded_cell(workbook, cell)).collect();
        (!cells.is_empty()).then(|| format!("| {} |", cells.join(" | ")))
    });
    [format!("## Sheet: {} ({used})", sheet.name)]
        .into_iter()
        .chain(rows)
}

fn encoded_cell(workbook: &Workbook, cell: &Cell) -> String {
    let (value, kind) = match &cell.value {
        Value::Number(_) if workbook.is_date(cell) => (workbook.shown(cell).text, 'D'),
        Value::Number(number) if number.fract() == 0.0 => (cell.value.to_string(), 'I'),
        Value::Number(_) => (cell.value.to_string(), 'F'),
        Value::Bool(_) => (cell.value.to_string(), 'B'),
        other => (other.to_string(), 'T'),
    };
    let text = match workbook.formula_text(cell) {
        Some(formula) => format!("({}, {value}, {kind}, {formula}->{value})", cell.at),
        None => format!("({}, {value}, {kind})", cell.at),
    };
    text.replace(char::is_control, " ").replace('|', "\\|")
}

fn whole_document(document: &Document, chars: usize, pictures: usize) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let text = bounded(document.text().lines().map(str::to_owned), chars);
    if !text.is_empty() {
        pieces.push(Piece::Text(text));
    }
    let figures = match document.kind() {
        tieout_document::Kind::Pdf => document.figures().unwrap_or_default(),
        _ => document.image_figures(),
    };
    let drawn = figures.iter().filter_map(|each| document.draw(*each).ok());
    let drawn: Vec<_> = drawn.take(pictures).collect();
    pieces.extend(drawn.iter().map(Piece::picture));
    if drawn.len() < figures.len() {
        let count = figures.len() - drawn.len();
        pieces.push(Piece::Text(format!("({count} pictures are left out.)")));
    }
    pieces
}
