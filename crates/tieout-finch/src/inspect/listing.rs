//! Files and cells as lines for a model to read.

use std::fmt::Write;

use tieout_compare::{Content, File};
use tieout_render::describe_chart;
use tieout_workbook::{Cell, Sheet, Value, Visibility, Workbook};

use super::sides::{Cells, address};
use crate::quoting::shortened;

/// A wider row is cut, with a note.
const CELLS_IN_A_ROW: usize = 40;

pub(super) fn outline(file: &File) -> Vec<String> {
    let workbook = match &file.content {
        Content::Workbook(workbook) => workbook,
        Content::Document(document) => {
            let (kind, length) = (document.kind(), document.text().chars().count());
            return vec![format!("File {:?}: {kind}, {length} characters", file.name)];
        }
        Content::Unreadable { reason, .. } => {
            return vec![format!("File {:?} cannot be read: {reason}", file.name)];
        }
    };
    let mut lines = vec![format!("File {:?}: workbook", file.name)];
    for sheet in &workbook.sheets {
        let hidden = if sheet.visibility == Visibility::Visible {
            ""
        } else {
            ", hidden"
        };
        let formulas = sheet
            .cells()
            .iter()
            .filter(|cell| cell.formula.is_some())
            .count();
        lines.push(format!(
            "Sheet {}, {formulas} formulas{hidden}",
            address(sheet, sheet.used_range().unwrap_or_default())
        ));
        for (number, chart) in (1..).zip(&sheet.charts) {
            lines.push(format!(
                "  chart {number}: {}",
                shortened(&describe_chart(workbook, chart), 500)
            ));
        }
        lines.extend(
            sheet
                .tables
                .iter()
                .map(|table| format!("  table {} at {}", table.name, table.range)),
        );
        lines.extend(
            sheet
                .pivots
                .iter()
                .map(|pivot| format!("  pivot table at {}", pivot.range)),
        );
    }
    let names = workbook
        .names
        .iter()
        .filter(|name| !name.hidden && !name.name.starts_with("_xl"));
    lines.extend(names.map(|name| {
        format!(
            "Name {} {}",
            name.name,
            name.formula.text_at(Default::default())
        )
    }));
    lines
}

/// A line for each row that holds something, then one for each comment. They are made as they are read.
pub(super) fn rows(cells: Cells<'_>, with_formats: bool) -> impl Iterator<Item = String> {
    let (sheet, range) = (cells.sheet(), cells.area.range);
    let mut filled = sheet
        .cells_in(range)
        .filter(|cell| cell.is_filled())
        .peekable();
    let rows = std::iter::from_fn(move || {
        let number = filled.peek()?.at.row;
        let row: Vec<&Cell> =
            std::iter::from_fn(|| filled.next_if(|cell| cell.at.row == number)).collect();
        Some(row_line(cells.workbook, sheet, &row, with_formats))
    });
    let comments = sheet
        .comments
        .iter()
        .filter(move |comment| range.contains(comment.at));
    rows.chain(comments.map(|comment| {
        format!(
            "Comment on {}: {:?}",
            comment.at,
            shortened(&comment.text, 400)
        )
    }))
}

fn row_line(workbook: &Workbook, sheet: &Sheet, row: &[&Cell], with_formats: bool) -> String {
    let mut cells = Vec::new();
    for cell in row.iter().take(CELLS_IN_A_ROW) {
        let format = if with_formats {
            format(workbook, cell)
        } else {
            String::new()
        };
        cells.push(format!("{} {}{format}", cell.at, content(workbook, cell)));
    }
    if row.len() > CELLS_IN_A_ROW {
        cells.push(format!("and {} more cells", row.len() - CELLS_IN_A_ROW));
    }
    let is_hidden = row
        .first()
        .is_some_and(|cell| sheet.row(cell.at.row).hidden);
    format!(
        "{}{}",
        if is_hidden { "(hidden) " } else { "" },
        cells.join(" | ")
    )
}

/// Such as `1234.5 shown $1,235 =SUM(B2:B6)`.
pub(super) fn content(workbook: &Workbook, cell: &Cell) -> String {
    let mut text = value(&cell.value);
    if cell.value.as_number().is_some() && !workbook.style(cell.style).number_format.is_empty() {
        let shown = workbook.shown(cell).text;
        if shown.trim() != text {
            let _ = write!(text, " shown {}", shortened(shown.trim(), 60));
        }
    }
    if let Some(formula) = workbook.formula_text(cell) {
        let _ = write!(text, " {}", shortened(&formula, 300));
    }
    text.replace(char::is_control, " ")
}

pub(super) fn value(value: &Value) -> String {
    match value {
        Value::Text(text) => serde_json::Value::from(shortened(text, 400)).to_string(),
        Value::Empty => "(blank)".into(),
        other => other.to_string(),
    }
}

fn format(workbook: &Workbook, cell: &Cell) -> String {
    let style = workbook.style(cell.style);
    let mut aspects = Vec::new();
    if !style.number_format.is_empty() {
        aspects.push(format!("format {:?}", style.number_format));
    }
    for (is_set, name) in [
        (style.font.bold, "bold"),
        (style.font.italic, "italic"),
        (style.borders != Default::default(), "border"),
    ] {
        if is_set {
            aspects.push(name.into());
        }
    }
    aspects.extend(style.font.color.map(|color| format!("font {color}")));
    aspects.extend(
        style
            .fill
            .as_ref()
            .map(|fill| format!("fill {}", fill.color)),
    );
    if aspects.is_empty() {
        String::new()
    } else {
        format!(" [{}]", aspects.join(", "))
    }
}

/// The lines that fit in `room` characters, and a last one that says so if there were more.
pub(super) fn bounded(lines: impl IntoIterator<Item = String>, room: usize) -> String {
    let (mut text, mut left) = (String::new(), room);
    for line in lines {
        let length = line.chars().count() + 1;
        if length > left {
            if text.is_empty() {
                text = shortened(&line, left) + "\n";
            }
            return text + "(The rest is left out.)";
        }
        left -= length;
        text += &line;
        text.push('\n');
    }
    text.trim_end().into()
}
