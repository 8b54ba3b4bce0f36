//! `results.xlsx`, with Finch's 13 columns first. Every text is written as text, never as a formula or a link.

use std::fs;
use std::path::Path;

use jiff::Timestamp;
use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, Worksheet, XlsxError};
use tieout_run::files::replace;
use tracing::warn;

use super::{Outcome, Scorecard, TaskResult};
use crate::{Error, Verdict};

/// Each column's name and width.
const COLUMNS: [(&str, u8); 13] = [
    ("task_id", 10),
    ("score", 8),
    ("completeness", 14),
    ("correctness", 13),
    ("over_edit_avoidance", 20),
    ("readability", 12),
    ("detailed_analysis", 80),
    ("timestamp", 27),
    ("model", 16),
    ("api_call_duration", 17),
    ("error", 30),
    ("source_jsonl", 30),
    ("line_num", 10),
];
/// With keys, these follow.
const CREDIT_COLUMNS: [(&str, u8); 2] = [("credit", 10), ("credit_high", 12)];
/// Excel counts in UTF-16.
const MAX_CELL_UNITS: usize = 32_767;
const SHORTENED: &str = " [shortened; verdicts.json has all of it]";

/// Keeps a copy of a workbook that we did not write, such as the published results in one of Finch's eval sets.
pub(super) fn keep_foreign(path: &Path) -> Result<(), Error> {
    let copy = path.with_extension("before-tieout.xlsx");
    if path.is_file() && !copy.exists() {
        replace(&copy, fs::read(path).map_err(Error::io("read", path))?)?;
        warn!(
            "{} is replaced; the earlier one is kept as {}",
            path.display(),
            copy.display()
        );
    }
    Ok(())
}

pub(super) fn write(scorecard: &Scorecard, path: &Path, id_prefix: &str) -> Result<(), Error> {
    let bytes = workbook(scorecard, id_prefix).map_err(|error| Error::file(path, error))?;
    // Windows lets nobody replace a file that Excel has open.
    replace(path, &bytes).or_else(|error| {
        let aside = path.with_extension("new.xlsx");
        replace(&aside, &bytes)?;
        warn!(
            "{error}. If it is open in Excel, close it and run again; the results are in {}",
            aside.display()
        );
        Ok(())
    })
}

fn workbook(scorecard: &Scorecard, id_prefix: &str) -> Result<Vec<u8>, XlsxError> {
    let results = &scorecard.results;
    let mut workbook = Workbook::new();
    // With a fixed date, the same verdicts give the same bytes.
    workbook.set_properties(
        &DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?),
    );
    let sheet = workbook
        .add_worksheet()
        .set_name("Results")?
        .set_freeze_panes(1, 1)?;
    let more = if scorecard.checklists.is_empty() {
        &[][..]
    } else {
        &CREDIT_COLUMNS
    };
    for (column, (name, width)) in (0..).zip(COLUMNS.iter().chain(more).copied()) {
        sheet
            .write_string_with_format(0, column, name, &Format::new().set_bold())?
            .set_column_width(column, width)?;
    }
    for (row, task) in (1..).zip(&results.tasks) {
        write_row(sheet, row, task, id_prefix, &results.source)?;
        if let Some((credit, credit_high)) = scorecard.credit(task) {
            sheet.write_row(row, COLUMNS.len() as u16, [credit, credit_high])?;
        }
    }
    workbook.save_to_buffer()
}

fn write_row(
    sheet: &mut Worksheet,
    row: u32,
    task: &TaskResult,
    id_prefix: &str,
    source: &str,
) -> Result<(), XlsxError> {
    let passed = task.outcome.passed();
    let verdicts = task.votes.iter().filter_map(|vote| vote.verdict.as_ref());
    let deciding = verdicts
        .into_iter()
        .find(|verdict| passed.is_some() && verdict.passes() == passed);
    for (column, mark) in (1..).zip(
        [passed.map(u8::from)]
            .into_iter()
            .chain(deciding.map(marks).unwrap_or_default()),
    ) {
        mark.map(|mark| sheet.write_number(row, column, mark).map(drop))
            .transpose()?;
    }
    let (analysis, error) = match task.outcome {
        Outcome::Unscored => (String::new(), task.reason.clone()),
        Outcome::Excluded => (String::new(), format!("Excluded: {}", task.reason)),
        Outcome::Review => (format!("Review: {}", task.reason), String::new()),
        Outcome::Pass | Outcome::Fail | Outcome::Missing => (task.reason.clone(), String::new()),
    };
    let (id, time) = (
        format!("{id_prefix}{}", task.id),
        task.time.parse().map(local_time).unwrap_or_default(),
    );
    for (column, text) in [
        (0, &*id),
        (6, &analysis),
        (7, &time),
        (8, &task.decided_by),
        (10, &error),
        (11, source),
    ] {
        sheet.write_string(row, column, within_a_cell(text))?;
    }
    sheet.write_number(
        row,
        9,
        task.votes.iter().fold(0.0, |sum, vote| sum + vote.seconds),
    )?;
    sheet.write_number(row, 12, task.line as f64).map(drop)
}

/// In the order of their columns.
fn marks(verdict: &Verdict) -> [Option<u8>; 4] {
    [
        verdict.completeness,
        verdict.correctness,
        verdict.over_edit_avoidance,
        verdict.readability,
    ]
}

fn local_time(time: Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system())
        .strftime("%Y-%m-%dT%H:%M:%S%.6f")
        .to_string()
}

fn within_a_cell(text: &str) -> String {
    let text = text.replace("\r\n", "\n").replace(is_forbidden, "\u{fffd}");
    if text.encode_utf16().count() <= MAX_CELL_UNITS {
        return text;
    }
    let mut units = SHORTENED.len();
    let mut kept = String::new();
    for character in text.chars() {
        units += character.len_utf16();
        if units > MAX_CELL_UNITS {
            break;
        }
        kept.push(character);
    }
    kept + SHORTENED
}

/// XML cannot hold these, and not every reader undoes Excel's escapes for them.
fn is_forbidden(c: char) -> bool {
    (c < ' ' && !matches!(c, '\n' | '\t')) || matches!(c, '\u{fffe}' | '\u{ffff}')
}
