//! A file of labels: a CSV or a workbook, as people save them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use tieout_workbook::{Value, Values, Workbook};

use super::{Label, Mark};
use crate::Error;

const COLUMNS: [&str; 3] = ["model", "task_id", "label"];
/// How an xlsx and an xls file begin. Any other is delimited text.
const WORKBOOK_STARTS: [&[u8]; 2] = [b"PK\x03\x04", b"\xd0\xcf\x11\xe0"];

#[derive(Clone, Default)]
struct Field {
    text: String,
    is_number: bool,
}

/// Rows by their numbers, and their fields by column.
type Table = BTreeMap<u64, BTreeMap<usize, Field>>;

/// Reads the columns wherever their header row is. Rows without a label are skipped.
pub(super) fn marks(path: &Path) -> Result<Vec<Mark>, Error> {
    let bytes = fs::read(path).map_err(Error::io("read", path))?;
    let tables = if WORKBOOK_STARTS.iter().any(|start| bytes.starts_with(start)) {
        sheets(&bytes).map_err(|error| Error::file(path, error))?
    } else {
        // Not through the workbook reader, which would take the id 1.10 for the number 1.1.
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        b",;\t".map(|delimiter| delimited(&text, delimiter)).into()
    };
    let found = tables
        .iter()
        .find_map(|table| Some((table, find_header(table)?)));
    let (table, (header_row, columns)) = found.ok_or_else(|| {
        Error::file(
            path,
            format!("no row names the columns {}", COLUMNS.join(", ")),
        )
    })?;
    let (mut marks, mut seen) = (Vec::new(), BTreeMap::new());
    for (number, row) in table.range(header_row + 1..) {
        let field = |name: &str| {
            columns
                .get(name)
                .and_then(|column| row.get(column))
                .cloned()
                .unwrap_or_default()
        };
        let at_row = |problem: String| Error::file(path, format!("row {number}: {problem}"));
        let passed = match field("label").text.to_lowercase().as_str() {
            "" | "label" => continue,
            "pass" | "passed" | "met" | "1" | "1.0" | "true" | "yes" | "y" => true,
            "fail" | "failed" | "unmet" | "0" | "0.0" | "false" | "no" | "n" => false,
            other => {
                return Err(at_row(format!(
                    "the label {other:?} is neither pass nor fail (or 1 nor 0)"
                )));
            }
        };
        let [model, task_id, sample, check, output] =
            ["model", "task_id", "sample", "check", "output"].map(|name| field(name).text);
        if model.is_empty() || task_id.is_empty() {
            return Err(at_row("it has a label but no model or no task_id".into()));
        }
        let (sample, output) = (sample.to_lowercase(), output.to_lowercase());
        match seen.insert(
            [&model, &task_id, &sample, &check, &output].map(String::clone),
            passed,
        ) {
            Some(earlier) if earlier != passed => {
                return Err(at_row(format!(
                    "task {task_id} of {model} has both labels; keep one"
                )));
            }
            Some(_) => {}
            None => marks.push(Mark {
                label: Label {
                    model,
                    task_id,
                    passed,
                    sample,
                },
                check: (!check.is_empty()).then_some(check),
                output: (!output.is_empty()).then_some(output),
                id_is_number: field("task_id").is_number,
            }),
        }
    }
    Ok(marks)
}

fn sheets(bytes: &[u8]) -> Result<Vec<Table>, tieout_workbook::ReadError> {
    let mut workbook = Workbook::read("labels.xlsx", bytes)?;
    workbook.calculate(Values::Auto);
    let mut tables = Vec::new();
    for sheet in &workbook.sheets {
        let mut table = Table::new();
        for cell in sheet.cells() {
            let field = Field {
                text: cell.value.to_string().trim().into(),
                is_number: matches!(cell.value, Value::Number(_)),
            };
            table
                .entry(u64::from(cell.at.row) + 1)
                .or_default()
                .insert(cell.at.col as usize, field);
        }
        tables.push(table);
    }
    Ok(tables)
}

fn delimited(text: &str, delimiter: u8) -> Table {
    let mut options = csv::ReaderBuilder::new();
    let reader = options
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(text.as_bytes());
    let rows = reader.into_records().flatten().map(|record| {
        let fields = record.iter().map(|text| Field {
            text: text.trim().into(),
            is_number: false,
        });
        fields.enumerate().collect()
    });
    (1..).zip(rows).collect()
}

/// The header's row, and each of its columns by name.
fn find_header(table: &Table) -> Option<(u64, BTreeMap<String, usize>)> {
    table.iter().take(100).find_map(|(number, row)| {
        let names = row
            .iter()
            .map(|(column, field)| (field.text.to_lowercase().replace([' ', '-'], "_"), *column));
        let columns: BTreeMap<String, usize> = names.collect();
        COLUMNS
            .iter()
            .all(|name| columns.contains_key(*name))
            .then_some((*number, columns))
    })
}
