//! Workbooks written as text: `# Name` starts a sheet, a line is a row, and `|` parts the cells. In a formula, `@` is
//! the cell's own row number.

use rust_xlsxwriter::{Workbook, Worksheet};
use serde_json::{Value, json};
use tieout_compare::{Deliverable, File, Task};
use tieout_key::{AnswerKey, Checklist, KeyedTask};

pub(crate) const BUDGET: &str =
    "Line|Budget|Actual\nRent|1200|1250\nWages|5400|5130\nPower|310|355";
pub(crate) const INPUTS: &str =
    "# Inputs\nCash flow|2500000\nDiscount rate|0.095\nGrowth|0.025\nNet debt|4200000";

/// The budget with more cells at the end of each line.
pub(crate) fn budget_with(heading: &str, cells: &str) -> String {
    let lines = BUDGET.lines().enumerate();
    let lines =
        lines.map(|(row, line)| format!("{line}|{}\n", if row == 0 { heading } else { cells }));
    lines.collect()
}

pub(crate) fn book(text: &str) -> File {
    dressed(text, |_| {})
}

/// `dress` gets the first sheet.
pub(crate) fn dressed(text: &str, dress: impl Fn(&mut Worksheet)) -> File {
    let mut workbook = Workbook::new();
    let text = if text.starts_with("# ") {
        text.to_owned()
    } else {
        format!("# Plan\n{text}")
    };
    for (index, part) in text.split("# ").skip(1).enumerate() {
        let (name, rows) = part.split_once('\n').unwrap();
        let sheet = workbook.add_worksheet().set_name(name).unwrap();
        for (line, row) in rows.lines().zip(0..) {
            for (cell, col) in line
                .split('|')
                .zip(0..)
                .filter(|(cell, _)| !cell.is_empty())
            {
                match cell.parse::<f64>() {
                    Ok(number) => sheet.write(row, col, number),
                    Err(_) if cell.starts_with('=') => sheet.write_formula(
                        row,
                        col,
                        cell.replace('@', &(row + 1).to_string()).as_str(),
                    ),
                    Err(_) => sheet.write(row, col, cell.trim_start_matches('\'')),
                }
                .unwrap();
            }
        }
        if index == 0 {
            dress(sheet);
        }
    }
    File::load("made.xlsx", workbook.save_to_buffer().unwrap())
}

pub(crate) fn file(file: File) -> Deliverable {
    Deliverable {
        files: vec![file],
        text: String::new(),
    }
}

pub(crate) fn said(text: &str) -> Deliverable {
    Deliverable {
        files: Vec::new(),
        text: text.into(),
    }
}

pub(crate) fn named(name: &str, text: &str) -> Deliverable {
    file(File::load(name, text.into()))
}

pub(crate) fn derived(source: &str, reference: Deliverable, instruction: &str) -> KeyedTask {
    KeyedTask::derive(task(source, reference), instruction, &[])
}

pub(crate) fn task(source: &str, reference: Deliverable) -> Task {
    let sources = if source.is_empty() {
        Vec::new()
    } else {
        vec![book(source)]
    };
    Task::new(sources, reference).unwrap()
}

pub(crate) fn written(source: &str, reference: &str, checks: Value) -> KeyedTask {
    let key = AnswerKey::from_json(json!({"checks": checks})).unwrap();
    KeyedTask::new(task(source, file(book(reference))), key).unwrap()
}

pub(crate) fn checklist(task: &KeyedTask, output: &str) -> Checklist {
    task.assess(file(book(output))).checklist
}

/// Checks an output's verdict, and returns its findings as text.
#[track_caller]
pub(crate) fn expect(task: &KeyedTask, output: Deliverable, verdict: &str) -> String {
    let assessment = task.assess(output);
    let findings: Vec<String> = assessment
        .findings()
        .iter()
        .map(ToString::to_string)
        .collect();
    assert_eq!(
        assessment.checklist.verdict().to_string(),
        verdict,
        "{findings:#?}\n{}",
        task.key().to_json()
    );
    findings.join("\n")
}

#[track_caller]
pub(crate) fn expect_book(task: &KeyedTask, output: &str, verdict: &str) -> String {
    expect(task, file(book(output)), verdict)
}
