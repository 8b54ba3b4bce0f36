//! Changes the inputs on both sides, compares the results, and names what a wrong one does not follow.

use tieout_compare::FindingKind as Kind;
use tieout_workbook::{Place, PlaceSet, Value};

use super::calculator::{Calculator, scaled};
use super::inputs::Input;
use super::upstream::upstream;
use crate::case::Case;
use crate::checks::values::{Standard, compare_numbers, is_nought};
use crate::observation::Problem::{self, Doubt, Fault};
use crate::observation::{Item, Observation, Outcome, Sighting};
use crate::submission::Book;

/// For how many results that went wrong the ignored input is sought.
const MAX_EXPLAINED: usize = 8;

/// One result, in the reference and in the output.
#[derive(Clone, Copy)]
pub(super) struct Compared {
    pub theirs: Sighting,
    pub ours: Sighting,
}

pub(super) struct Trial<'a> {
    case: Case<'a>,
    theirs: Calculator<'a>,
    ours: Calculator<'a>,
}

impl<'a> Trial<'a> {
    pub(super) fn new(case: Case<'a>) -> Self {
        Self {
            case,
            theirs: Calculator::new(case.reference),
            ours: Calculator::new(case.output),
        }
    }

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

    fn is_typed(&self, result: Compared) -> bool {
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

    fn observation(&self, result: Compared, observation: Observation<'a>) -> Observation<'a> {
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

    pub(super) fn run(&mut self, inputs: &[Input], results: &[Compared]) -> Outcome<'a> {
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

    fn problem(&mut self, result: Compared) -> Option<Problem> {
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
    fn is_near_enough(&mut self, result: Compared, expected: f64, found: f64) -> bool {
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
        wrong: &[(Compared, Value, Value)],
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
    fn reads_other_inputs(&self, result: Compared) -> bool {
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
