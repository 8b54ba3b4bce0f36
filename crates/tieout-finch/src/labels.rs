//! People's labels, from a CSV or a workbook as people save them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use tieout_workbook::{Cell, Sheet, Value, Values, Workbook};

use crate::Error;

const COLUMNS: [&str; 3] = ["model", "task_id", "label"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub model: String,
    pub task_id: String,
    pub passed: bool,
    /// The optional `sample` column in lower case, such as `blind` or `queue`; empty without it.
    pub sample: String,
}

/// Reads the columns `model`, `task_id` and `label`, wherever their header row is. Rows without a label are skipped.
pub fn read_labels(path: &Path) -> Result<Vec<Label>, Error> {
    let bytes = fs::read(path).map_err(Error::io("read", path))?;
    // The reader tells a real workbook by its content, and any other file is delimited text.
    let mut workbook =
        Workbook::read("labels.csv", &bytes).map_err(|error| Error::file(path, error))?;
    workbook.calculate(Values::Auto);
    let table = workbook
        .sheets
        .iter()
        .find_map(|sheet| Some((sheet, find_header(sheet)?)));
    let no_header = || {
        Error::file(
            path,
            format!("no row names the columns {}", COLUMNS.join(", ")),
        )
    };
    let (sheet, (header_row, columns)) = table.ok_or_else(no_header)?;
    let mut labels: Vec<Label> = Vec::new();
    let mut seen = BTreeMap::new();
    for row in rows(sheet).filter(|row| row[0].at.row > header_row) {
        let text = |name: &str| {
            let cell = row
                .iter()
                .find(|cell| columns.get(name) == Some(&cell.at.col));
            cell.map(|cell| cell.value.to_string().trim().to_owned())
                .unwrap_or_default()
        };
        let (model, task_id, label) = (text("model"), text("task_id"), text("label"));
        let at_row =
            |problem: String| Error::file(path, format!("row {}: {problem}", row[0].at.row + 1));
        let passed = match label.to_lowercase().as_str() {
            "" | "label" => continue,
            "pass" | "passed" | "1" | "true" | "yes" | "y" => true,
            "fail" | "failed" | "0" | "false" | "no" | "n" => false,
            _ => {
                return Err(at_row(format!(
                    "the label {label:?} is neither pass nor fail (or 1 nor 0)"
                )));
            }
        };
        if model.is_empty() || task_id.is_empty() {
            return Err(at_row("it has a label but no model or no task_id".into()));
        }
        let label = Label {
            model,
            task_id,
            passed,
            sample: text("sample").to_lowercase(),
        };
        match seen.insert((label.model.clone(), label.task_id.clone()), passed) {
            Some(earlier) if earlier != passed => {
                return Err(at_row(format!(
                    "task {} of {} has both labels; keep one",
                    label.task_id, label.model
                )));
            }
            Some(_) => {}
            None => labels.push(label),
        }
    }
    Ok(labels)
}

impl Label {
    /// Whether it is about this task. A spreadsheet turns the id `007` into `7`, and people type names in any case.
    pub fn is_for(&self, model: &str, task_id: &str) -> bool {
        let number = |id: &str| id.parse::<u64>().ok();
        let same_number = number(task_id).is_some() && number(task_id) == number(&self.task_id);
        self.model.eq_ignore_ascii_case(model)
            && (self.task_id.eq_ignore_ascii_case(task_id) || same_number)
    }
}

fn rows(sheet: &Sheet) -> impl Iterator<Item = &[Cell]> {
    sheet.cells().chunk_by(|a, b| a.at.row == b.at.row)
}

/// The header's row, and each of its columns by name.
fn find_header(sheet: &Sheet) -> Option<(u32, BTreeMap<String, u32>)> {
    let name = |value: &Value| {
        value
            .to_string()
            .trim()
            .to_lowercase()
            .replace([' ', '-'], "_")
    };
    let named = |row: &[Cell]| {
        (
            row[0].at.row,
            row.iter()
                .map(|cell| (name(&cell.value), cell.at.col))
                .collect(),
        )
    };
    let has_all = |(_, columns): &(u32, BTreeMap<String, u32>)| {
        COLUMNS.iter().all(|name| columns.contains_key(*name))
    };
    rows(sheet).take(100).map(named).find(has_all)
}
