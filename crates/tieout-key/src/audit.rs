//! Tests a key before it is used: the reference passes, the source fails, faults planted in what it asks fail, and a
//! restyled or moved reference passes.

use tieout_compare::{Content, Deliverable, File, Verdict};
use tieout_workbook::{Place, Value, Workbook};

use crate::assess::KeyedTask;
use crate::checks;
use crate::key::{Benchmark, Check, Rule};
use crate::score::{Checklist, Status};

/// How many checks get faults planted.
const MAX_PLANTED: usize = 6;
/// A larger reference is not written out again to be moved.
const MAX_MOVED_CELLS: usize = 100_000;

impl KeyedTask {
    /// The required checks that the reference itself does not meet. With any, the key cannot be used.
    pub fn failed_by_reference(&self) -> Vec<String> {
        if self.key().pass_at.is_some() {
            return Vec::new();
        }
        let checklist = self.assess_reference();
        let failed = checklist
            .checks
            .iter()
            .filter(|result| result.required && result.is_against());
        failed
            .map(|result| {
                format!(
                    "the reference does not meet its own check {}",
                    named(result)
                )
            })
            .collect()
    }

    /// The reasons why the key could not be trusted, in words. The closures load the task's files afresh.
    pub fn audit(
        &self,
        load_sources: impl Fn() -> Vec<File>,
        load_reference: impl Fn() -> Vec<File>,
    ) -> Vec<String> {
        let handed_in = || Deliverable {
            files: load_reference(),
            text: self.task().reference().text.clone(),
        };
        let own = self.assess(handed_in()).checklist;
        let mut problems = lapses(&own, "the reference", |_| true);
        if !problems.is_empty() {
            return problems;
        }
        // With a word beside it, the source is judged by the checks and not as an untouched output.
        let given = self
            .assess(Deliverable {
                files: load_sources(),
                text: "-".into(),
            })
            .checklist;
        if given.verdict() == Verdict::Pass {
            problems.push(
                "the source passes as it is; add a check that only the finished work meets".into(),
            );
        }
        for fault in self.faults() {
            let mut output = handed_in();
            if let Some(workbook) = workbook_of(&mut output.files[fault.file]) {
                workbook.overwrite(fault.place, fault.value);
            }
            let checklist = self.assess(output).checklist;
            if checklist
                .checks
                .iter()
                .any(|result| result.id == fault.check && result.status == Status::Met)
            {
                problems.push(format!(
                    "check {:?} is still met with {} in {}; tighten its tolerance",
                    fault.check, fault.name, fault.cell
                ));
            }
        }
        let mut restyled = handed_in();
        restyled
            .files
            .iter_mut()
            .filter_map(workbook_of)
            .for_each(restyle);
        problems.extend(self.new_lapses(
            &own,
            restyled,
            "the reference in another typeface",
            |check| !matches!(check.rule, Rule::Looks(_)),
        ));
        if let Some(moved) = self.moved_reference() {
            problems.extend(self.new_lapses(
                &own,
                moved,
                "the reference moved down and across",
                is_free_of_layout,
            ));
        }
        problems
    }

    fn new_lapses(
        &self,
        own: &Checklist,
        output: Deliverable,
        what: &str,
        applies: fn(&Check) -> bool,
    ) -> Vec<String> {
        let was_met = |id: &str| {
            own.checks
                .iter()
                .any(|result| result.id == id && result.status == Status::Met)
        };
        lapses(&self.assess(output).checklist, what, |id| {
            was_met(id) && self.key().check(id).is_some_and(applies)
        })
    }

    /// Faults in the middle number of each required check.
    fn faults(&self) -> Vec<Fault> {
        self.with_case(None, |case| {
            let mut faults = Vec::new();
            let required = self
                .key()
                .checks
                .iter()
                .filter(|check| check.required && check.weight > 0.0);
            for check in required.take(MAX_PLANTED) {
                let mut numbers = Vec::new();
                for seen in checks::run(case, check).sightings {
                    let book = &case.reference.books[seen.book];
                    let number = book
                        .value(seen.place)
                        .as_number()
                        .filter(|number| number.abs() > 1e-3);
                    if let (Some(number), Some(link), true) =
                        (number, &book.reference, book.is_own(seen.place))
                    {
                        numbers.push((link.file, book.workbook, seen.place, number));
                    }
                }
                let Some((file, workbook, place, number)) = numbers.get(numbers.len() / 2).copied()
                else {
                    continue;
                };
                let cell = format!("{}!{}", workbook.sheets[place.sheet].name, place.at);
                for (name, value) in [
                    (
                        "a figure 10% off",
                        Value::Number(number * 1.1 + 0.01 * number.signum()),
                    ),
                    ("nothing", Value::Empty),
                ] {
                    faults.push(Fault {
                        check: check.id.clone(),
                        name,
                        file,
                        place,
                        cell: cell.clone(),
                        value,
                    });
                }
            }
            faults
        })
    }

    /// The reference's values, with their number formats, two rows down and a column across.
    fn moved_reference(&self) -> Option<Deliverable> {
        let mut files = Vec::new();
        for book in self.task().reference_books() {
            let workbook = book.workbook();
            if workbook
                .sheets
                .iter()
                .map(|sheet| sheet.cells().len())
                .sum::<usize>()
                > MAX_MOVED_CELLS
            {
                return None;
            }
            files.push(File::load("moved.xlsx", write_moved(workbook).ok()?));
        }
        let is_all_there = files.len() == self.task().reference().files.len();
        is_all_there.then(|| Deliverable {
            files,
            text: self.task().reference().text.clone(),
        })
    }
}

struct Fault {
    check: String,
    name: &'static str,
    file: usize,
    place: Place,
    cell: String,
    value: Value,
}

fn named(result: &crate::CheckResult) -> String {
    match result.findings.first() {
        Some(finding) => format!("{:?} ({finding})", result.id),
        None => format!("{:?}", result.id),
    }
}

/// The required checks that rules decide, and that an answer which must be right does not meet.
fn lapses(checklist: &Checklist, what: &str, applies: impl Fn(&str) -> bool) -> Vec<String> {
    let counting = checklist
        .checks
        .iter()
        .filter(|result| result.required || checklist.pass_at.is_some());
    let lapsed = counting.filter(|result| {
        result.kind != crate::Kind::Criterion
            && result.weight >= 0.0
            && result.status != Status::Met
            && applies(&result.id)
    });
    lapsed
        .map(|result| format!("{what} does not meet check {}", named(result)))
        .collect()
}

fn is_free_of_layout(check: &Check) -> bool {
    match &check.rule {
        Rule::Figure(_) | Rule::Table(_) => true,
        Rule::Cells(cells) => {
            !cells.in_place && cells.compare_as == Benchmark::Tieout && cells.value.is_none()
        }
        _ => false,
    }
}

fn workbook_of(file: &mut File) -> Option<&mut Workbook> {
    match &mut file.content {
        Content::Workbook(workbook) => Some(workbook),
        _ => None,
    }
}

fn restyle(workbook: &mut Workbook) {
    let mut styles = workbook.styles.to_vec();
    for style in &mut styles {
        (style.font.name, style.font.size) = ("Georgia".into(), style.font.size + 1.0);
    }
    workbook.styles = styles.into();
}

fn write_moved(workbook: &Workbook) -> Result<Vec<u8>, rust_xlsxwriter::XlsxError> {
    let mut moved = rust_xlsxwriter::Workbook::new();
    for sheet in &workbook.sheets {
        let target = moved.add_worksheet().set_name(&sheet.name)?;
        for cell in sheet.filled_cells() {
            let (row, col) = (cell.at.row + 2, cell.at.col as u16 + 1);
            let format = rust_xlsxwriter::Format::new()
                .set_num_format(&workbook.style(cell.style).number_format);
            match workbook.value_from_1900(cell) {
                Value::Number(number) => {
                    target.write_number_with_format(row, col, number, &format)?
                }
                Value::Text(text) => target.write_string(row, col, text.as_str())?,
                Value::Bool(flag) => target.write_boolean(row, col, flag)?,
                Value::Error(error) => {
                    target.write_formula(row, col, format!("={error}").as_str())?
                }
                Value::Empty | Value::Unknown => continue,
            };
        }
    }
    moved.save_to_buffer()
}
