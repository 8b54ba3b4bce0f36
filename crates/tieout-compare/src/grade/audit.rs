//! Tests a task, and the grader on it, before any model is judged.

use tieout_workbook::{Cell, Origin, Place, Value, Workbook};

use super::required::{Need, Required, damage};
use super::{Effect, FindingKind, Task, Verdict};
use crate::file::{Deliverable, File};

impl Task {
    /// The reasons why the task's scores could not be trusted, in words. The closures load its files afresh.
    pub fn audit(
        &self,
        load_sources: impl Fn() -> Vec<File>,
        load_reference: impl Fn() -> Vec<File>,
    ) -> Vec<String> {
        let mut problems = Vec::new();
        let own = self.grade(self.handed_in(load_reference())).grade;
        if let Some(finding) = own
            .findings
            .iter()
            .find(|finding| finding.effect != Effect::Note)
        {
            problems.push(match finding.kind {
                FindingKind::FaultyReference | FindingKind::Untouched if !self.requirements().any(Required::asks_for_something) => {
                    "the reference does not differ from the source in any way that the rules can see".into()
                }
                _ => format!("the reference does not pass against itself: {finding}"),
            });
        }
        let untouched = self
            .grade(Deliverable {
                files: load_sources(),
                text: String::new(),
            })
            .grade;
        if untouched.verdict != Verdict::Fail {
            problems.push(format!(
                "the untouched source does not fail: its verdict is {}",
                untouched.verdict
            ));
        }
        for required in self.requirements() {
            let name = &self.reference.files[required.prepared.reference].name;
            problems.extend(
                flaws(required)
                    .into_iter()
                    .map(|flaw| format!("{name}: {flaw}")),
            );
            for (fault, place, value) in faults(required) {
                let mut output = self.handed_in(load_reference());
                if let Some(workbook) = output.files[required.prepared.reference].workbook_mut() {
                    workbook.overwrite(place, value);
                }
                if self.grade(output).grade.verdict == Verdict::Pass {
                    problems.push(format!(
                        "{name}: a planted fault passes ({fault} in {})",
                        named(required.reference, place)
                    ));
                }
            }
        }
        problems
    }

    /// The reference as an output. A byte-for-byte copy would pass unread, and that would test nothing.
    fn handed_in(&self, mut files: Vec<File>) -> Deliverable {
        for file in files.iter_mut().filter(|file| file.workbook().is_some()) {
            file.hash = blake3::hash(file.hash.as_bytes());
        }
        Deliverable {
            files,
            text: self.reference.text.clone(),
        }
    }
}

fn named(workbook: &Workbook, place: Place) -> String {
    format!("{}!{}", workbook.sheets[place.sheet].name, place.at)
}

fn cells(workbook: &Workbook) -> impl Iterator<Item = (Place, &Cell)> {
    workbook
        .sheets
        .iter()
        .enumerate()
        .flat_map(|(sheet, content)| {
            content
                .filled_cells()
                .map(move |cell| (Place { sheet, at: cell.at }, cell))
        })
}

fn flaws(required: Required) -> Vec<String> {
    let reference = required.reference;
    let flaws = [
        damage(reference).map(String::from),
        counted(reference, "cells with an error", |_, cell| {
            matches!(cell.value, Value::Error(_))
        }),
        counted(
            reference,
            "stale results, which their formulas do not give",
            |place, cell| cell.origin == Origin::Stored && required.is_stale(place),
        ),
        counted(
            reference,
            "formulas with no stored result that cannot be computed",
            |_, cell| cell.origin == Origin::Unknown,
        ),
    ];
    flaws.into_iter().flatten().collect()
}

fn counted(
    workbook: &Workbook,
    what: &str,
    is_one: impl Fn(Place, &Cell) -> bool,
) -> Option<String> {
    let mut found = cells(workbook).filter(|(place, cell)| is_one(*place, cell));
    let (first, cell) = found.next()?;
    Some(format!(
        "{what}: {}, the first in {} ({})",
        found.count() + 1,
        named(workbook, first),
        cell.value
    ))
}

/// Faults in the middle figure of those that had to change, and of those that had to stay.
fn faults(required: Required) -> Vec<(&'static str, Place, Value)> {
    let mut faults = Vec::new();
    if let Some((place, number)) = middle_figure(required, Need::NewValue) {
        faults.push(("3% off", place, Value::Number(number * 0.97)));
        faults.push(("a wrong sign", place, Value::Number(-number)));
        faults.push(("an omission", place, Value::Empty));
    }
    if let Some((place, number)) = middle_figure(required, Need::Stay) {
        faults.push(("damage elsewhere", place, Value::Number(number / 2.0)));
    }
    faults
}

fn middle_figure(required: Required, need: Need) -> Option<(Place, f64)> {
    let figures = cells(required.reference).filter_map(|(place, cell)| {
        let number = cell.value.as_number()?;
        (number.abs() > 1e-3 && required.need(place, Some(cell)) == need).then_some((place, number))
    });
    let figures: Vec<(Place, f64)> = figures.take(10_000).collect();
    figures.get(figures.len() / 2).copied()
}
