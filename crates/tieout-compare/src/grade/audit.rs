//! Tests a task, and the grader on it, before any model is judged.

use tieout_workbook::{Cell, Origin, Place, Value, Workbook};

use super::key::{Key, Need};
use super::{Effect, FindingKind, Task, Verdict};
use crate::file::{File, Side};

impl Task {
    /// The reasons why the task's scores could not be trusted, in words. The closures load its files afresh.
    pub fn audit(
        &self,
        load_sources: impl Fn() -> Vec<File>,
        load_reference: impl Fn() -> Vec<File>,
    ) -> Vec<String> {
        let handed_in = || {
            let mut files = load_reference();
            // A byte-for-byte copy would pass unread, and that would test nothing.
            files
                .iter_mut()
                .filter(|file| file.workbook().is_some())
                .for_each(|file| file.hash = blake3::hash(file.hash.as_bytes()));
            Side {
                files,
                text: self.reference.text.clone(),
            }
        };
        let mut problems = Vec::new();
        let own = self.grade(handed_in()).grade;
        if let Some(finding) = own
            .findings
            .iter()
            .find(|finding| finding.effect != Effect::Note)
        {
            problems.push(match finding.kind {
                FindingKind::FaultyReference | FindingKind::Untouched if !self.keys().any(Key::asks_for_something) => {
                    "the reference does not differ from the source in any way that the rules can see".into()
                }
                _ => format!("the reference does not pass against itself: {finding}"),
            });
        }
        let untouched = self
            .grade(Side {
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
        for key in self.keys() {
            let name = &self.reference.files[key.prepared.reference].name;
            problems.extend(flaws(key).into_iter().map(|flaw| format!("{name}: {flaw}")));
            for (fault, place, value) in faults(key) {
                let mut output = handed_in();
                output.files[key.prepared.reference]
                    .workbook_mut()
                    .into_iter()
                    .for_each(|workbook| workbook.overwrite(place, value.clone()));
                if self.grade(output).grade.verdict == Verdict::Pass {
                    problems.push(format!(
                        "{name}: a planted fault passes ({fault} in {})",
                        named(key.reference, place)
                    ));
                }
            }
        }
        problems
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

fn flaws(key: Key) -> Vec<String> {
    let reference = key.reference;
    let count = |what: &str, test: &dyn Fn(Place, &Cell) -> bool| {
        let mut found = cells(reference).filter(|(place, cell)| test(*place, cell));
        let (first, cell) = found.next()?;
        Some(format!(
            "{what}: {}, the first in {} ({})",
            found.count() + 1,
            named(reference, first),
            cell.value
        ))
    };
    let flaws = [
        reference
            .warnings
            .first()
            .filter(|_| reference.damaged)
            .cloned(),
        count("cells with an error", &|_, cell| {
            matches!(cell.value, Value::Error(_))
        }),
        count(
            "stale results, which their formulas do not give",
            &|place, cell| cell.origin == Origin::Stored && key.is_stale(place),
        ),
        count(
            "formulas with no stored result that cannot be computed",
            &|_, cell| cell.origin == Origin::Unknown,
        ),
    ];
    flaws.into_iter().flatten().collect()
}

/// Faults in the middle figure of those that had to change, and of those that had to stay.
fn faults(key: Key) -> Vec<(&'static str, Place, Value)> {
    let middle = |need: Need| {
        let figures = cells(key.reference).filter_map(|(place, cell)| {
            let number = cell
                .value
                .as_number()
                .filter(|number| number.abs() > 1e-3)?;
            (key.need(place, Some(cell)) == need).then_some((place, number))
        });
        let figures: Vec<(Place, f64)> = figures.take(10_000).collect();
        figures.get(figures.len() / 2).copied()
    };
    let required = middle(Need::NewValue)
        .into_iter()
        .flat_map(|(place, number)| {
            [
                ("3% off", place, Value::Number(number * 0.97)),
                ("a wrong sign", place, Value::Number(-number)),
                ("an omission", place, Value::Empty),
            ]
        });
    required
        .chain(
            middle(Need::Stay)
                .map(|(place, number)| ("damage elsewhere", place, Value::Number(number / 2.0))),
        )
        .collect()
}
