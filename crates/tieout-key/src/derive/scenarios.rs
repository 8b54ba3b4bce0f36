//! Chooses inputs to change for `live`, and new values that move the results and turn their branches.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use tieout_workbook::number_format::round_half_up;
use tieout_workbook::{Area, Place, Value};

use super::{Draft, Subject};
use crate::checks::live::upstream;
use crate::key::{Check, Literal, Live, Location, Rule};
use tieout_workbook::Scenario;

/// The weight of a working model, where it is asked for and where it is not.
const ASKED: f64 = 4.0;
const NOT_ASKED: f64 = 0.5;
const MAX_INPUTS: usize = 40;
/// How many cells are tried as inputs, and how many results are watched meanwhile.
const MAX_TRIED: usize = 80;
const MAX_WATCHED: usize = 60;
/// Work is counted in cells behind the results, times trials.
const BUDGET: usize = 2_000_000;
const MAX_BRANCH_SCENARIOS: usize = 2;

/// Whole numbers under these labels shape a model rather than feed it: a right answer may be built for just that many.
static STRUCTURAL: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\b(?:years?|months?|quarters?|periods?|days?|weeks?|term|tenor|life|payments|frequency|id|no|code|index)\b").expect("the pattern is valid")
});
static BRANCH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\b(?:IFS?|MIN|MAX)\(").expect("the pattern is valid"));

type Inputs = Vec<(Place, f64)>;

pub(super) fn add(subject: Subject, draft: &mut Draft) {
    let (results, checks) = (
        std::mem::take(&mut draft.results),
        std::mem::take(&mut draft.live_checks),
    );
    let (shown, guards) = (
        std::mem::take(&mut draft.shown_results),
        std::mem::take(&mut draft.live_guards),
    );
    let results = [results, shown].concat();
    let behind = upstream(subject.book.workbook, results.iter().copied());
    if behind.is_empty() {
        return;
    }
    let mut probe = Probe {
        subject,
        scenario: Scenario::new(subject.book.workbook),
        watched: spread(&results, MAX_WATCHED),
        trials: (BUDGET / behind.len().max(results.len())).max(4),
    };
    let inputs = probe.inputs(&behind);
    let is_asked = subject.instruction.asks_for_a_working_model();
    let nudged = probe.nudged(&inputs);
    if is_asked && !guards.is_empty() {
        let check = Check::new(
            "live workings",
            "The lines that lead to the results follow their inputs",
            live_rule(subject, &nudged, &guards),
        );
        draft.add_guard(Check {
            certain: false,
            ..check
        });
    }
    if checks.is_empty() {
        return;
    }
    draft.add(Check {
        weight: if is_asked { ASKED } else { NOT_ASKED },
        required: is_asked,
        ..Check::new(
            "live",
            "The results follow their inputs",
            live_rule(subject, &nudged, &checks),
        )
    });
    if is_asked {
        let branches = results
            .iter()
            .chain(&behind)
            .copied()
            .filter(|place| has_branch(subject, *place))
            .collect::<Vec<_>>();
        for values in probe.turning(&inputs, &spread(&branches, MAX_WATCHED)) {
            // The instruction may say nothing of what should happen there.
            let check = Check::new(
                "live branch",
                "The results follow inputs that take another branch",
                live_rule(subject, &values, &checks),
            );
            draft.add_guard(Check {
                certain: false,
                ..check
            });
        }
    }
}

fn live_rule(subject: Subject, values: &Inputs, checks: &[String]) -> Rule {
    let named = values
        .iter()
        .map(|(place, value)| (input_location(subject, *place), Literal::Number(*value)));
    Rule::Live(Live {
        inputs: named.collect(),
        checks: checks.to_vec(),
    })
}

/// The source's address where the source has the cell.
fn input_location(subject: Subject, place: Place) -> Location {
    let given = subject
        .book
        .source
        .as_ref()
        .and_then(|source| Some((source, source.to.place(place)?)));
    match given {
        Some((source, given)) if subject.book.is_as_in_source(place) => {
            Location::of(source.workbook, Area::from(given))
        }
        // The file's name says that the address is the reference's own.
        Some(_) | None => {
            let mut location = subject.location(place.into());
            if crate::checks::live::find_input(subject.case.task, &location)
                != Some((subject.baseline.file(), place))
            {
                location.file = subject
                    .book
                    .name
                    .rsplit(['/', '\\'])
                    .next()
                    .map(String::from);
            }
            location
        }
    }
}

/// At most so many, evenly spaced, with the first and the last.
fn spread(places: &[Place], most: usize) -> Vec<Place> {
    if places.len() <= most {
        return places.to_vec();
    }
    (0..most)
        .map(|step| places[step * (places.len() - 1) / (most - 1)])
        .collect()
}

fn has_branch(subject: Subject, place: Place) -> bool {
    let formula = subject
        .book
        .filled(place)
        .and_then(|cell| subject.book.workbook.formula_text(cell));
    formula.is_some_and(|formula| BRANCH.is_match(&formula.to_uppercase()))
}

struct Probe<'a> {
    subject: Subject<'a>,
    scenario: Scenario<'a>,
    watched: Vec<Place>,
    trials: usize,
}

impl Probe<'_> {
    fn set_only(&mut self, inputs: &[(Place, f64)]) {
        self.scenario.reset();
        for (place, value) in inputs {
            self.scenario.set(*place, Value::Number(*value));
        }
    }

    /// Typed numbers that the results follow smoothly. A key or a code breaks them at the smallest change.
    fn inputs(&mut self, behind: &[Place]) -> Inputs {
        let book = self.subject.book;
        let typed: Vec<Place> = behind
            .iter()
            .copied()
            .filter(|place| !book.has_formula(*place) && self.may_vary(*place))
            .collect();
        // The nearest come first, and so the assumptions; the rest stand for the long lists.
        let (near, far) = typed.split_at(typed.len().min(MAX_TRIED / 2));
        let mut inputs = Vec::new();
        for place in [near, &spread(far, MAX_TRIED / 2)]
            .concat()
            .into_iter()
            .take(self.trials)
        {
            let value = book.value(place).as_number().unwrap_or_default();
            if inputs.len() < MAX_INPUTS && self.is_smooth(place, value) {
                inputs.push((place, value));
            }
        }
        inputs
    }

    fn may_vary(&self, place: Place) -> bool {
        let book = self.subject.book;
        let Some(cell) = book.filled(place) else {
            return false;
        };
        let Some(number) = cell.value.as_number().filter(|number| *number != 0.0) else {
            return false;
        };
        if book.workbook.is_date(cell) || book.number_format(place).contains(':') {
            return false;
        }
        if number.fract() != 0.0 || number.abs() > 2100.0 {
            return true;
        }
        let layout = book.layout(place.sheet);
        let Some(found) = layout.number_at(place.at) else {
            return false;
        };
        let names = [found.row, found.column].map(|line| layout.lines[line].name());
        let is_count = number.abs() <= 366.0 || number >= 1950.0;
        !(is_count && names.iter().any(|name| STRUCTURAL.is_match(name)))
    }

    fn is_smooth(&mut self, place: Place, value: f64) -> bool {
        self.set_only(&[(place, value * 1.001)]);
        let mut moves = false;
        for result in self.watched.clone() {
            let before = self.subject.book.workbook.value(result).clone();
            let after = self.scenario.value(result);
            match (before.as_number(), after.as_number()) {
                _ if after == Value::Unknown || before.agrees_with(&after) => {}
                (Some(before), Some(after))
                    if (after - before).abs() <= 0.1 * before.abs().max(value.abs())
                        && (after != 0.0 || before.abs() < 1e-4) =>
                {
                    moves = true
                }
                _ => return false,
            }
        }
        moves
    }

    /// Each input a few percent off, by a share of its own so that no two changes cancel.
    fn nudged(&mut self, inputs: &Inputs) -> Inputs {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3 {
            let changed: Inputs = inputs
                .iter()
                .map(|(place, value)| (*place, scaled(*value, 1.04 + 0.12 * random.f64())))
                .collect();
            if self.computes(&changed) {
                return changed;
            }
        }
        Vec::new()
    }

    /// Whether the results that are numbers stay numbers.
    fn computes(&mut self, inputs: &Inputs) -> bool {
        self.set_only(inputs);
        let workbook = self.subject.book.workbook;
        self.watched.clone().into_iter().all(|result| {
            !matches!(self.scenario.value(result), Value::Error(_))
                || matches!(workbook.value(result), Value::Error(_))
        })
    }

    /// Scenarios in which some IF, MIN or MAX goes a way that it has not gone yet.
    fn turning(&mut self, inputs: &Inputs, branches: &[Place]) -> Vec<Inputs> {
        if branches.is_empty() {
            return Vec::new();
        }
        self.set_only(&[]);
        let mut seen = self.ways(branches);
        let mut found = Vec::new();
        let singles = inputs.iter().flat_map(|(place, value)| {
            [4.0, 0.25].map(|factor| vec![(*place, scaled(*value, factor))])
        });
        for candidate in singles.take(self.trials) {
            if found.len() == MAX_BRANCH_SCENARIOS || !self.computes(&candidate) {
                continue;
            }
            let ways = self.ways(branches);
            if !ways.is_subset(&seen) {
                seen.extend(ways);
                found.push(candidate);
            }
        }
        found
    }

    /// For each formula, the ways that it goes: to zero, to a text, to one of the cells that it reads, or otherwise.
    fn ways(
        &mut self,
        branches: &[Place],
    ) -> BTreeSet<(Option<tieout_workbook::FormulaId>, String)> {
        let workbook = self.subject.book.workbook;
        let mut ways = BTreeMap::new();
        for place in branches {
            let value = self.scenario.value(*place);
            let singles = workbook
                .precedents(*place)
                .into_iter()
                .filter(|area| area.range.size() == 1);
            let mut read = singles.map(|area| Place {
                sheet: area.sheet,
                at: area.range.start,
            });
            let way = match &value {
                Value::Number(number) if *number != 0.0 => format!(
                    "{:?}",
                    read.position(|cell| self.scenario.value(cell).agrees_with(&value))
                ),
                other => other.to_string(),
            };
            ways.insert(
                *place,
                (workbook.cell(*place).and_then(|cell| cell.formula), way),
            );
        }
        ways.into_values().collect()
    }
}

/// A whole number stays whole, a share stays under 1, and the others keep four digits.
fn scaled(value: f64, factor: f64) -> f64 {
    let mut scaled = value * factor;
    if value < 1.0 && scaled >= 1.0 {
        scaled = value / factor;
    }
    if value.fract() != 0.0 {
        return round_half_up(scaled, (3 - scaled.abs().log10().floor() as i32).max(2));
    }
    if scaled.round() == value || scaled.round() == 0.0 {
        value + value.signum()
    } else {
        scaled.round()
    }
}
