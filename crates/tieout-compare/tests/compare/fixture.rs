//! Workbooks written as text: a line for each row, `|` between cells, and `=formula -> result` for a stored result.
//! In a formula, `#` is the cell's own row number.

use rust_xlsxwriter::{Formula, Workbook, Worksheet};
use tieout_compare::{Deliverable, File, Grade, Task};

pub(crate) const BUDGET: &str = "Line|Budget|Actual\nRent|1200|1250\nWages|5400|5130\nPower|310|355\nTotal|=SUM(B2:B4)|=SUM(C2:C4)";

pub(crate) fn book(rows: &str) -> File {
    dressed(&[("Plan", rows)], |_| {})
}

/// `dress` gets the first sheet.
pub(crate) fn dressed(sheets: &[(&str, &str)], dress: impl Fn(&mut Worksheet)) -> File {
    let mut workbook = Workbook::new();
    for (index, (name, rows)) in sheets.iter().enumerate() {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        for (line, row) in rows.lines().zip(0..) {
            for (text, col) in line
                .split('|')
                .zip(0..)
                .filter(|(text, _)| !text.is_empty())
            {
                let (content, result) = text.split_once(" -> ").unwrap_or((text, "0"));
                match content.parse::<f64>() {
                    Ok(number) => sheet.write(row, col, number),
                    Err(_) if content.starts_with('=') => sheet.write(
                        row,
                        col,
                        Formula::new(content.replace('#', &(row + 1).to_string()))
                            .set_result(result),
                    ),
                    Err(_) => sheet.write(row, col, content.trim_start_matches('\'')),
                }
                .unwrap();
            }
        }
        if index == 0 {
            dress(sheet);
        }
    }
    // Two files with the same content still differ in their bytes, as they would in use.
    static MADE: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
    let serial = MADE.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    workbook.set_properties(&rust_xlsxwriter::DocProperties::new().set_comment(serial.to_string()));
    File::load("made.xlsx", workbook.save_to_buffer().unwrap())
}

pub(crate) fn files(files: impl IntoIterator<Item = File>) -> Deliverable {
    Deliverable {
        files: files.into_iter().collect(),
        text: String::new(),
    }
}

pub(crate) fn grade(source: Option<File>, reference: File, output: File) -> Grade {
    Task::new(source.into_iter().collect(), files([reference]))
        .unwrap()
        .grade(files([output]))
        .grade
}

/// The verdict, then each finding's kind and range.
pub(crate) fn outline(grade: &Grade) -> String {
    let findings = grade.findings.iter().map(|finding| {
        format!(
            "{} {}",
            finding.kind,
            finding.range.as_deref().unwrap_or_default()
        )
        .trim()
        .to_owned()
    });
    format!(
        "{}: {}",
        grade.verdict,
        findings.collect::<Vec<_>>().join(", ")
    )
    .trim_end_matches([':', ' '])
    .to_owned()
}
