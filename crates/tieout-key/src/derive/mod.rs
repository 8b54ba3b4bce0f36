//! Derives a key by rules, from what the reference changes and what the instruction says.
//!
//! Values are required. Looks and objects are required only where the instruction asks for them, or they are all that
//! the reference changes. Notes and scratch work are not. Where the rules cannot tell whether something was asked, its
//! check is not `certain`, and so can be undecided but never unmet.

mod changes;
mod edits;
mod extracted;
mod facts;
mod instruction;
mod lists;
mod looks;
mod model;
mod objects;
mod rectangles;
mod results;
mod scenarios;

use rustc_hash::FxHashSet;
use tieout_compare::aligned::ReferenceBook;
use tieout_workbook::{Area, Place};

use self::changes::Changes;
use self::instruction::Instruction;
use crate::case::Case;
use crate::checks;
use crate::key::{AnswerKey, Author, Check, Criterion, Kind, Location, Preserved, Rule};
use crate::score::Status;
use crate::submission::Book;

/// The weight of all required values together.
const VALUES: f64 = 6.0;
/// The weight of all lines that only earn credit. It is small, since a right answer need show none of them.
const WORKINGS: f64 = 0.2;
/// Damage to the source costs a third of the credit.
const PRESERVED: f64 = 3.0;

/// One workbook of the reference, with the instruction.
#[derive(Clone, Copy)]
struct Subject<'a> {
    case: Case<'a>,
    instruction: &'a Instruction,
    baseline: ReferenceBook<'a>,
    book: &'a Book<'a>,
}

/// The checks so far.
#[derive(Default)]
struct Draft {
    checks: Vec<Check>,
    /// The ids of the checks of required values, and of those that only earn credit.
    values: Vec<String>,
    workings: Vec<String>,
    /// The formulas of the present workbook that must follow their inputs, and the checks that they belong to.
    results: Vec<Place>,
    live_checks: Vec<String>,
    /// The same for lines that an answer need not show.
    shown_results: Vec<Place>,
    live_guards: Vec<String>,
    /// What may differ from the source.
    changed: Vec<Location>,
    ids: FxHashSet<String>,
}

impl Subject<'_> {
    fn location(self, area: Area) -> Location {
        let mut location = Location::of(self.book.workbook, area);
        if self.case.task.reference_books().count() > 1 {
            location.file = self.book.name.rsplit(['/', '\\']).next().map(String::from);
        }
        location
    }
}

impl Draft {
    /// Gives the check a short id that no other has, and returns it.
    fn add(&mut self, mut check: Check) -> String {
        let words: Vec<String> = crate::layout::folded(&check.id)
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .take(4)
            .map(String::from)
            .collect();
        let stem = if words.is_empty() {
            "check".into()
        } else {
            words.join("-")
        };
        let mut choices = [stem.clone()]
            .into_iter()
            .chain((2..).map(|number| format!("{stem}-{number}")));
        check.id = choices
            .find(|id| !self.ids.contains(id))
            .unwrap_or_default();
        self.ids.insert(check.id.clone());
        let id = check.id.clone();
        self.checks.push(check);
        id
    }

    /// Adds a check of required values, with the formulas behind them.
    fn add_values(&mut self, check: Check, formulas: Vec<Place>) -> String {
        let is_certain = check.certain;
        let id = self.add(check);
        self.values.push(id.clone());
        if formulas.is_empty() {
            return id;
        }
        if is_certain {
            self.results.extend(formulas);
            self.live_checks.push(id.clone());
        } else {
            self.shown_results.extend(formulas);
            self.live_guards.push(id.clone());
        }
        id
    }

    fn add_working(&mut self, mut check: Check) {
        check.required = false;
        let id = self.add(check);
        self.workings.push(id);
    }

    /// A guard earns nothing. It only keeps a wrong answer from passing.
    fn add_guard(&mut self, mut check: Check) -> String {
        check.weight = 0.0;
        self.add(check)
    }

    fn asks_for_work(&self) -> bool {
        self.checks
            .iter()
            .any(|check| check.required && check.weight > 0.0)
    }

    /// Shares a weight among some checks, in proportion to what they weigh now.
    fn share_out(&mut self, ids: &[String], weight: f64) {
        let total: f64 = self
            .checks
            .iter()
            .filter(|check| ids.contains(&check.id))
            .map(|check| check.weight)
            .sum();
        for check in self
            .checks
            .iter_mut()
            .filter(|check| ids.contains(&check.id))
        {
            check.weight = ((weight * check.weight / total * 1000.0).round() / 1000.0).max(0.001);
        }
    }
}

/// `case` has the reference as its output.
pub(crate) fn key(case: Case, written: &str) -> AnswerKey {
    let instruction = Instruction::read(case, written);
    let mut draft = Draft::default();
    let mut keeps_a_source = false;
    let subjects: Vec<Subject> = case
        .task
        .reference_books()
        .filter_map(|baseline| {
            let (_, book) = case.reference.book_for(baseline.file())?;
            Some(Subject {
                case,
                instruction: &instruction,
                baseline,
                book,
            })
        })
        .collect();
    for subject in subjects.iter().copied() {
        let changes = Changes::of(subject);
        keeps_a_source |= changes.keeps_the_source;
        results::add(subject, &changes, &mut draft);
        edits::add(subject, &changes, &mut draft);
        scenarios::add(subject, &mut draft);
    }
    facts::add(case, &instruction, &mut draft);
    let has_values = draft.asks_for_work();
    for subject in subjects.iter().copied() {
        objects::add(subject, has_values, &mut draft);
        looks::add(subject, has_values, &mut draft);
    }
    doubt_what_the_reference_misses(case, &mut draft);
    if !draft.asks_for_work() {
        let asks =
            "The output makes the changes that the instruction asks for, as the reference does";
        draft.add(Check::new(
            "task",
            asks,
            Rule::Criterion(Criterion::default()),
        ));
    }
    let (values, workings) = (draft.values.clone(), draft.workings.clone());
    draft.share_out(&values, VALUES);
    draft.share_out(&workings, WORKINGS);
    if keeps_a_source {
        let rule = Rule::Preserved(Preserved {
            except: std::mem::take(&mut draft.changed),
        });
        draft.add(Check {
            weight: PRESERVED,
            ..Check::new("rest", "The rest of the source is as it was", rule)
        });
    }
    AnswerKey::new(Author::Rules, draft.checks)
}

/// A check that the reference itself does not meet was misread from it, and must fail nobody.
fn doubt_what_the_reference_misses(case: Case, draft: &mut Draft) {
    for check in &mut draft.checks {
        if check.rule.kind() != Kind::Cells && checks::run(case, check).status() != Status::Met {
            check.certain = false;
        }
    }
}
