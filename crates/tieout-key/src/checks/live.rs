//! `live`: with some inputs changed in both workbooks, the output's results still equal the reference's.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tieout_compare::{FindingKind as Kind, Task};
use tieout_workbook::{Place, PlaceSet, Value, Workbook};

use super::values::{Standard, compare_numbers, is_nought};
use super::{extract, table};
use crate::case::{Case, resolve};
use crate::key::{Check, Live, Location};
use crate::observation::Problem::{self, Doubt, Fault};
use crate::observation::{Item, Observation, Outcome, Sighting};
use crate::score::Status;
use crate::submission::{Book, Submission};
use tieout_workbook::Scenario;

/// How many cells are followed back from a result.
const MAX_TRACED: usize = 300_000;
/// For how many results that went wrong the ignored input is sought.
const MAX_EXPLAINED: usize = 8;

/// A cell in one of a submission's books.
type Site = (usize, Place);

struct Input<'r> {
    name: &'r Location,
    value: Value,
    in_reference: Site,
    /// With what the cell is multiplied by to give the reference's.
    in_output: (Site, f64),
}

/// One result, in the reference and in the output.
#[derive(Clone, Copy)]
struct Result {
    theirs: Sighting,
    ours: Sighting,
}

/// The reference's file and cell for an input. Its address is the source's where the source has that cell.
pub(crate) fn find_input(task: &Task, input: &Location) -> Option<(usize, Place)> {
    let in_source = task.reference_books().find_map(|book| {
        let source = book.source()?;
        let area = input.area_in(source.workbook)?;
        let given = Place {
            sheet: area.sheet,
            at: area.range.start,
        };
        source
            .workbook
            .cell(given)
            .filter(|cell| cell.is_filled())?;
        Some((
            book.file(),
            source
                .mapping
                .inverse(source.workbook.sheets.len())
                .place(given)?,
        ))
    });
    let in_reference = resolve(task, input).map(|(book, area)| {
        (
            book.file(),
            Place {
                sheet: area.sheet,
                at: area.range.start,
            },
        )
    });
    if input.file.is_some() {
        in_reference
    } else {
        in_source.or(in_reference)
    }
}

/// The cells that some cells read, directly or through others, the nearest first.
pub(crate) fn upstream(
    workbook: &Workbook,
    results: impl IntoIterator<Item = Place>,
) -> Vec<Place> {
    let mut queue: Vec<Place> = results.into_iter().collect();
    let (mut seen, mut areas) = (PlaceSet::default(), rustc_hash::FxHashSet::default());
    let (mut found, mut next) = (Vec::new(), 0);
    while let Some(place) = queue
        .get(next)
        .copied()
        .filter(|_| found.len() < MAX_TRACED)
    {
        next += 1;
        for area in workbook
            .precedents(place)
            .into_iter()
            .filter(|area| areas.insert(*area))
        {
            for cell in workbook.sheets[area.sheet]
                .cells_in(area.range)
                .filter(|cell| cell.is_filled())
            {
                let read = Place {
                    sheet: area.sheet,
                    at: cell.at,
                };
                if seen.insert(read) {
                    found.push(read);
                    queue.extend(cell.formula.map(|_| read));
                }
            }
        }
    }
    found
}

pub(super) fn check<'a>(
    case: Case<'a>,
    rule: &Live,
    named: &[(&Check, &Outcome<'a>)],
) -> Outcome<'a> {
    let mut results = Vec::new();
    let mut unseen = None;
    for (check, outcome) in named {
        if outcome.status() == Status::Unmet {
            let expected = format!("{} to be right before inputs change", check.title());
            return Outcome::of(Some(Observation::new(
                Fault(Kind::Downstream),
                expected,
                "it is not",
            )));
        }
        let ours: FxHashMap<Item, Sighting> = outcome
            .sightings
            .iter()
            .map(|sighting| (sighting.item, *sighting))
            .collect();
        for theirs in super::run(case.of_reference(), check).sightings {
            match ours.get(&theirs.item) {
                Some(ours) => results.push(Result {
                    theirs,
                    ours: *ours,
                }),
                None if outcome.status() == Status::Undecided => unseen = Some(check.title()),
                None => {}
            }
        }
    }
    results
        .retain(|result| case.reference.books[result.theirs.book].has_formula(result.theirs.place));
    let inputs: Vec<Input> = rule
        .inputs
        .iter()
        .filter_map(|(name, value)| locate(case, name, value.value()))
        .collect();
    let mut trial = Trial {
        case,
        theirs: Calculator::new(case.reference),
        ours: Calculator::new(case.output),
    };
    let mut outcome = trial.run(&inputs, &results);
    if let Some(title) = unseen {
        outcome.count(Some(Observation::new(
            Doubt(Kind::NotCompared),
            format!("the cells of {title}"),
            "not all were found",
        )));
    }
    if inputs.is_empty() && !rule.inputs.is_empty() && outcome.status() == Status::Met {
        outcome.count(Some(Observation::new(
            Doubt(Kind::NotCompared),
            "the inputs",
            "none of them was found in the output",
        )));
    }
    outcome
}

/// An input that the output does not have is changed on neither side.
fn locate<'r>(case: Case, name: &'r Location, value: Value) -> Option<Input<'r>> {
    let (file, theirs) = find_input(case.task, name)?;
    let (their_book, reference) = case.reference.book_for(file)?;
    let aligned = by_alignment(case, file, reference, theirs).map(|site| (site, 1.0));
    // An input that the solver typed may stand anywhere, and alignment may take a like number for it.
    let in_output = if reference.is_as_in_source(theirs) {
        aligned
    } else if has_a_twin(reference, theirs) {
        return None;
    } else {
        by_label(case, reference, theirs).or(aligned)
    };
    Some(Input {
        name,
        value,
        in_reference: (their_book, theirs),
        in_output: in_output.or_else(|| by_label(case, reference, theirs))?,
    })
}

/// Whether another typed number has the same labels and value. No one could tell which of the two an output means.
fn has_a_twin(book: &Book, input: Place) -> bool {
    let layout = book.layout(input.sheet);
    let Some(number) = layout.number_at(input.at) else {
        return false;
    };
    let row = &layout.lines[number.row];
    let siblings = &layout.lines[number.column].numbers;
    siblings
        .iter()
        .map(|index| &layout.numbers[*index])
        .filter(|other| other.at != input.at && layout.lines[other.row].name() == row.name())
        .map(|other| Place {
            sheet: input.sheet,
            at: other.at,
        })
        .any(|other| {
            !row.name().is_empty()
                && !book.has_formula(other)
                && book.value(other) == book.value(input)
        })
}

fn by_alignment(case: Case, file: usize, reference: &Book, theirs: Place) -> Option<Site> {
    let (index, output) = case.output.book_for(file)?;
    let given = reference
        .source
        .as_ref()
        .and_then(|source| source.to.place(theirs));
    let through_source = given.and_then(|given| output.source.as_ref()?.from.place(given));
    let places = [
        through_source,
        output.reference.as_ref()?.from.place(theirs),
    ];
    let expected = reference.value(theirs);
    let ours = places
        .into_iter()
        .flatten()
        .find(|place| output.value(*place).agrees_with(&expected))?;
    Some((index, ours))
}

fn by_label(case: Case, reference: &Book, theirs: Place) -> Option<(Site, f64)> {
    let extract = extract::of_numbers(reference, theirs.sheet, &[theirs.at])?.pop()?;
    let found = *table::check(case, &extract.table).sightings.first()?;
    let is_typed = !case.output.books[found.book].has_formula(found.place);
    (found.is_certain && is_typed).then_some(((found.book, found.place), found.factor))
}

/// A scenario for each book of a submission that needs one.
struct Calculator<'a> {
    submission: &'a Submission<'a>,
    scenarios: BTreeMap<usize, Scenario<'a>>,
}

impl<'a> Calculator<'a> {
    fn new(submission: &'a Submission<'a>) -> Self {
        Self {
            submission,
            scenarios: BTreeMap::new(),
        }
    }

    fn of(&mut self, book: usize) -> &mut Scenario<'a> {
        self.scenarios
            .entry(book)
            .or_insert_with(|| Scenario::new(self.submission.books[book].workbook))
    }

    fn set_only(&mut self, inputs: impl Iterator<Item = (Site, Value)>) {
        self.scenarios.values_mut().for_each(Scenario::reset);
        for ((book, place), value) in inputs {
            self.of(book).set(place, value);
        }
    }

    fn before(&self, seen: Sighting) -> Value {
        scaled(
            self.submission.books[seen.book]
                .workbook
                .value(seen.place)
                .clone(),
            seen.factor,
        )
    }

    fn after(&mut self, seen: Sighting) -> Value {
        scaled(self.of(seen.book).value(seen.place), seen.factor)
    }

    fn has_moved(&mut self, seen: Sighting) -> bool {
        let (before, after) = (self.before(seen), self.after(seen));
        let is_residue = [&before, &after]
            .iter()
            .all(|value| value.as_number().is_some_and(|number| number.abs() < 1e-5));
        !before.agrees_with(&after) && !is_residue
    }
}

fn scaled(value: Value, factor: f64) -> Value {
    value
        .as_number()
        .map_or(value, |number| Value::Number(number * factor))
}

struct Trial<'a> {
    case: Case<'a>,
    theirs: Calculator<'a>,
    ours: Calculator<'a>,
}

impl<'a> Trial<'a> {
    fn set_only(&mut self, inputs: &[Input]) {
        self.theirs.set_only(
            inputs
                .iter()
                .map(|input| (input.in_reference, input.value.clone())),
        );
        self.ours.set_only(inputs.iter().map(|input| {
            (
                input.in_output.0,
                scaled(input.value.clone(), 1.0 / input.in_output.1),
            )
        }));
    }

    fn is_typed(&self, result: Result) -> bool {
        let book = &self.case.output.books[result.ours.book];
        !book.has_formula(result.ours.place)
    }

    /// A count of periods, or a zero, is as good typed as computed.
    fn is_a_computed_figure(&self, theirs: Sighting) -> bool {
        let book = &self.case.reference.books[theirs.book];
        let is_a_figure = book
            .value(theirs.place)
            .as_number()
            .is_some_and(|number| number.abs() > 1e-6);
        let is_labelled = matches!(theirs.item, Item::Entry(..));
        is_a_figure && is_labelled && !book.workbook.precedents(theirs.place).is_empty()
    }

    fn observation(&self, result: Result, observation: Observation<'a>) -> Observation<'a> {
        let problem = if result.ours.is_certain {
            observation.problem
        } else {
            observation.problem.doubted()
        };
        let theirs = self.case.reference.books[result.theirs.book].spot(result.theirs.place);
        let ours = self.case.output.books[result.ours.book].spot(result.ours.place);
        Observation {
            problem,
            ..observation
        }
        .at(Some(theirs), Some(ours))
    }

    fn run(&mut self, inputs: &[Input], results: &[Result]) -> Outcome<'a> {
        let mut outcome = Outcome::default();
        if results.iter().all(|result| self.is_typed(*result)) {
            for result in results
                .iter()
                .filter(|result| !self.theirs.before(result.theirs).is_blank())
            {
                let observation =
                    Observation::new(Fault(Kind::PastedValue), "a formula", "a typed value");
                outcome.count(Some(self.observation(*result, observation)));
            }
            return outcome;
        }
        self.set_only(inputs);
        let mut wrong = Vec::new();
        for result in results {
            match self.problem(*result) {
                Some(Fault(_)) => wrong.push((
                    *result,
                    self.theirs.after(result.theirs),
                    self.ours.after(result.ours),
                )),
                Some(doubt) => {
                    let observation = Observation::new(
                        doubt,
                        "a result for the changed inputs",
                        "none can be computed",
                    );
                    outcome.count(Some(self.observation(*result, observation)));
                }
                None if self.theirs.has_moved(result.theirs) => outcome.count(None),
                // These inputs do not reach it, and others might.
                None if self.is_typed(*result) && self.is_a_computed_figure(result.theirs) => {
                    let observation =
                        Observation::new(Doubt(Kind::PastedValue), "a formula", "a typed value");
                    outcome.count(Some(self.observation(*result, observation)));
                }
                None => {}
            }
        }
        if !wrong.is_empty() {
            self.explain(inputs, &wrong, &mut outcome);
            // A model that breaks when its inputs change is of no use in part.
            outcome.right = 0;
        }
        outcome
    }

    fn problem(&mut self, result: Result) -> Option<Problem> {
        let (expected, found) = (
            self.theirs.after(result.theirs),
            self.ours.after(result.ours),
        );
        if matches!(expected, Value::Error(_)) || (is_nought(&expected) && is_nought(&found)) {
            return None;
        }
        let reproduces = self
            .theirs
            .of(result.theirs.book)
            .reproduces(result.theirs.place)
            && self.ours.of(result.ours.book).reproduces(result.ours.place);
        let is_misread =
            self.case.output.books[result.ours.book].is_misread_by_excel(result.ours.place);
        if expected == Value::Unknown || found == Value::Unknown || !reproduces || is_misread {
            return Some(Doubt(Kind::UnknownValue));
        }
        let is_right = match (&expected, &found) {
            (Value::Number(expected), Value::Number(found)) => {
                self.is_near_enough(result, *expected, *found)
            }
            // Other words for the same thing are the named check's concern.
            _ => {
                expected == found
                    || (expected.as_text().is_some()
                        && self.theirs.has_moved(result.theirs) == self.ours.has_moved(result.ours))
            }
        };
        (!is_right).then_some(Fault(Kind::WrongValue))
    }

    /// Whatever rounding the named check has let pass does no harm here either.
    fn is_near_enough(&mut self, result: Result, expected: f64, found: f64) -> bool {
        let before = self
            .theirs
            .before(result.theirs)
            .as_number()
            .zip(self.ours.before(result.ours).as_number());
        let gap_before = before.map_or(0.0, |(theirs, ours)| (theirs - ours).abs());
        if (expected - found).abs() <= 1e-5 {
            return true;
        }
        if !self.ours.has_moved(result.ours) {
            return !self.theirs.has_moved(result.theirs)
                || compare_numbers(expected, found, Standard::default()).is_none();
        }
        let factor = result.ours.factor;
        let problem = compare_numbers(expected / factor, found / factor, Standard::default());
        (expected - found).abs() <= 3.0 * gap_before || !problem.is_some_and(Problem::is_fault)
    }

    /// Changes one input at a time, to name those that a wrong result does not follow.
    fn explain(
        &mut self,
        inputs: &[Input],
        wrong: &[(Result, Value, Value)],
        outcome: &mut Outcome<'a>,
    ) {
        let explained = &wrong[..wrong.len().min(MAX_EXPLAINED)];
        let mut ignored: Vec<Vec<String>> = vec![Vec::new(); explained.len()];
        for input in inputs {
            self.set_only(std::slice::from_ref(input));
            for ((result, ..), names) in explained.iter().zip(&mut ignored) {
                if self.theirs.has_moved(result.theirs) && !self.ours.has_moved(result.ours) {
                    names.push(input.name.to_string());
                }
            }
        }
        for ((result, expected, found), names) in explained.iter().zip(ignored) {
            let (kind, cause) = if self.is_typed(*result) {
                (Kind::PastedValue, "it is typed in".to_owned())
            } else if names.is_empty() {
                (
                    Kind::WrongValue,
                    "it is right only for the inputs as they were".to_owned(),
                )
            } else {
                (
                    Kind::WrongValue,
                    format!(
                        "it does not follow {}",
                        names[..names.len().min(3)].join(", ")
                    ),
                )
            };
            let problem = if self.reads_other_inputs(*result) {
                Doubt(kind)
            } else {
                Fault(kind)
            };
            let observation = Observation::new(
                problem,
                format!("{expected} once the inputs change"),
                format!("{found}: {cause}"),
            );
            outcome.count(Some(self.observation(*result, observation)));
        }
    }

    /// A source may give one figure twice, as a typed total does. An output that builds on the other is not wrong.
    fn reads_other_inputs(&self, result: Result) -> bool {
        let (reference, output) = (
            &self.case.reference.books[result.theirs.book],
            &self.case.output.books[result.ours.book],
        );
        let theirs: PlaceSet = given_numbers(reference, result.theirs.place).collect();
        given_numbers(output, result.ours.place).any(|given| !theirs.contains(&given))
    }
}

/// The source's cells whose typed numbers a result rests on.
fn given_numbers<'b>(book: &'b Book, result: Place) -> impl Iterator<Item = Place> + 'b {
    upstream(book.workbook, [result])
        .into_iter()
        .filter_map(|place| {
            let is_given = !book.has_formula(place)
                && book.value(place).as_number().is_some()
                && book.is_as_in_source(place);
            if is_given {
                book.source.as_ref()?.to.place(place)
            } else {
                None
            }
        })
}
