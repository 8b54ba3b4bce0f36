//! Finds a table's numbers by their row's and column's labels, on any sheet and in either orientation. The expected
//! value never picks the cell. It can only show that a value is absent, or that a reader should look at one cell.

mod matching;

use std::cell::LazyCell;

use serde_json::Value as Json;
use tieout_compare::FindingKind as Kind;

use self::matching::{Candidate, View};
use super::reading::{OwnNumbers, Reading, Shown};
use super::table::{Wanted, names};
use crate::case::Case;
use crate::key::Absence;
use crate::layout::{Agreement, Label};
use crate::observation::Problem::{self, Doubt, Fault};
use crate::observation::{Item, Observation, Outcome, Sighting, json};
use crate::words::mentions;

/// What became of one entry.
struct Entry<'a> {
    row: usize,
    column: usize,
    expected: f64,
    state: State<'a>,
}

enum State<'a> {
    /// Under its labels.
    Read(Shown<'a>, Reading),
    /// Under its labels twice, and only once right.
    Contested(Shown<'a>, f64),
    /// The value is in a cell whose labels the rules do not know. The flag says that it is the only such cell.
    Unlabelled(Shown<'a>, f64, bool),
    /// The value is nowhere.
    Absent,
    /// Its row and its column are there, and have nothing where they cross.
    Blank,
}

pub(super) fn check<'a>(case: Case<'a>, wanted: &Wanted) -> Outcome<'a> {
    let keys: Vec<Vec<Label>> = (0..wanted.rule.rows.len())
        .map(|row| names(case, &wanted.row_name(row)))
        .collect();
    let views = View::all(case, wanted, &keys);
    let own = LazyCell::new(|| OwnNumbers::of(case));
    let mut entries = Vec::new();
    for row in 0..keys.len() {
        for column in wanted.value_columns() {
            let Some(expected) = wanted
                .value(row, column)
                .and_then(|value| value.as_number())
            else {
                continue;
            };
            let candidates: Vec<Candidate> = views
                .iter()
                .flat_map(|view| view.candidates(row, column))
                .collect();
            let state = if candidates.is_empty()
                && expected.abs() < 1e-6
                && views.iter().any(|view| view.has_lines(row, column))
            {
                State::Blank
            } else {
                settle(case, wanted, expected, candidates, &own)
            };
            entries.push(Entry {
                row,
                column,
                expected,
                state,
            });
        }
    }
    let absent = entries
        .iter()
        .filter(|entry| matches!(entry.state, State::Absent))
        .count();
    let may_be_hidden = absent > 0
        && (own.unknown >= absent || case.output.has_unread_files || has_empty_pivot(case));
    let signs = Signs::of(&entries, &keys, wanted);
    let mut outcome = Outcome::default();
    for entry in &entries {
        outcome.count(observe(
            case,
            wanted,
            entry,
            signs.may_be_flipped(entry),
            may_be_hidden,
        ));
        outcome.sightings.extend(sighting(entry));
    }
    if let Some(view) = views.iter().max_by_key(|view| view.own_rows()) {
        outcome.observations.extend(view.surplus(case, wanted));
        outcome.observations.extend(view.disorder(wanted));
    }
    outcome
}

fn settle<'a>(
    case: Case<'a>,
    wanted: &Wanted,
    expected: f64,
    candidates: Vec<Candidate<'a>>,
    own: &LazyCell<OwnNumbers<'a>, impl FnOnce() -> OwnNumbers<'a>>,
) -> State<'a> {
    let read = candidates
        .into_iter()
        .map(|candidate| (candidate, candidate.shown.read(case, expected, wanted.rule)));
    let (worked, given): (Vec<_>, Vec<_>) =
        read.partition(|(candidate, _)| candidate.shown.is_own());
    let closest = worked
        .iter()
        .map(|(candidate, _)| candidate.agreement)
        .min();
    let best: Vec<_> = worked
        .iter()
        .filter(|(candidate, _)| Some(candidate.agreement) == closest)
        .collect();
    if !best.is_empty()
        && best
            .iter()
            .all(|(_, reading)| matches!(reading, Reading::Right(_)))
    {
        let (candidate, reading) = best
            .iter()
            .find(|(_, reading)| is_right_as_signed(*reading))
            .unwrap_or(&best[0]);
        return State::Read(candidate.shown, *reading);
    }
    for (candidate, reading) in &worked {
        if let Reading::Right(factor) = reading {
            return State::Contested(candidate.shown, *factor);
        }
    }
    if let Some((candidate, reading)) = best
        .iter()
        .find(|(_, reading)| matches!(reading, Reading::Not(Doubt(_))))
    {
        return State::Read(candidate.shown, *reading);
    }
    let mut holding = own.holding(expected, wanted.rule.tolerance);
    holding.retain(|(shown, _)| {
        best.iter()
            .all(|(candidate, _)| !std::ptr::eq(candidate.shown.number, shown.number))
    });
    let is_surely_it = closest.is_some_and(|agreement| agreement < Agreement::Loose);
    if is_surely_it {
        // The same label may mean something else there. Only a worked figure with a label of its own suggests that.
        holding.retain(|(shown, factor)| {
            *factor > 0.0 && shown.book.has_formula(shown.place()) && !shown.names().is_empty()
        });
    } else if let Some((candidate, reading)) = given
        .iter()
        .find(|(_, reading)| is_right_as_signed(*reading))
    {
        return State::Read(candidate.shown, *reading);
    }
    match (holding.first(), best.first()) {
        (Some((shown, factor)), _) if is_surely_it => State::Contested(*shown, *factor),
        (Some((shown, factor)), _) => State::Unlabelled(*shown, *factor, holding.len() == 1),
        (None, Some((candidate, reading)))
            if is_surely_it || wanted.rule.if_absent == Absence::Unmet =>
        {
            State::Read(candidate.shown, *reading)
        }
        (None, _) => State::Absent,
    }
}

fn is_right_as_signed(reading: Reading) -> bool {
    matches!(reading, Reading::Right(factor) if factor > 0.0)
}

/// A script can define a pivot table without filling its cells, and Excel fills them on opening.
fn has_empty_pivot(case: Case) -> bool {
    case.output.sheets().any(|(_, book, sheet)| {
        let sheet = &book.workbook.sheets[sheet];
        sheet
            .pivots
            .iter()
            .any(|pivot| !sheet.cells_in(pivot.range).any(|cell| cell.is_filled()))
    })
}

/// The rows and columns that may be shown negative: costs, if the whole line is.
struct Signs {
    rows: Vec<bool>,
    columns: Vec<bool>,
}

impl Signs {
    fn of(entries: &[Entry], keys: &[Vec<Label>], wanted: &Wanted) -> Self {
        let mut signs = Self {
            rows: are_costs(keys),
            columns: are_costs(&wanted.headers),
        };
        for entry in entries {
            if matches!(entry.state, State::Read(_, reading) if is_right_as_signed(reading))
                && entry.expected.abs() > 1e-6
            {
                (signs.rows[entry.row], signs.columns[entry.column]) = (false, false);
            }
        }
        signs
    }

    fn may_be_flipped(&self, entry: &Entry) -> bool {
        self.rows[entry.row] || self.columns[entry.column]
    }
}

fn are_costs(lines: &[Vec<Label>]) -> Vec<bool> {
    lines
        .iter()
        .map(|names| names.iter().any(|label| label.is_cost))
        .collect()
}

fn observe<'a>(
    case: Case,
    wanted: &Wanted,
    entry: &Entry<'a>,
    may_be_flipped: bool,
    may_be_hidden: bool,
) -> Option<Observation<'a>> {
    let if_absent = wanted.rule.if_absent;
    let (problem, shown, found) = match entry.state {
        State::Blank => return None,
        State::Read(_, Reading::Right(factor)) if factor > 0.0 || may_be_flipped => return None,
        State::Read(shown, Reading::Right(_)) => {
            (Fault(Kind::WrongSign), Some(shown), json(&shown.value()))
        }
        State::Read(shown, Reading::Not(problem)) => (problem, Some(shown), json(&shown.value())),
        State::Unlabelled(..) if if_absent == Absence::Met => return None,
        State::Unlabelled(shown, ..) => {
            let found = format!("{} under the label {:?}", shown.value(), shown.names());
            (Doubt(Kind::Wording), Some(shown), found.into())
        }
        State::Contested(shown, _) => {
            let found = format!(
                "{} under {:?}, and another number under a like label",
                shown.value(),
                shown.names()
            );
            (Doubt(Kind::Misplaced), Some(shown), found.into())
        }
        State::Absent => {
            let problem = Problem::of_absence(if_absent, Kind::MissingValue)?;
            let is_in_prose = case.output.texts.iter().any(|text| {
                mentions(text)
                    .iter()
                    .any(|mention| mention.may_be(entry.expected))
            });
            (
                if may_be_hidden || is_in_prose {
                    problem.doubted()
                } else {
                    problem
                },
                None,
                Json::Null,
            )
        }
    };
    let mut observation = Observation::new(problem, entry.expected, found)
        .at(None, shown.map(|shown| shown.book.spot(shown.place())));
    observation.labels = wanted.labels(entry.row, entry.column);
    Some(observation)
}

fn sighting(entry: &Entry) -> Option<Sighting> {
    let (shown, factor, is_certain) = match entry.state {
        State::Read(shown, Reading::Right(factor)) => (shown, factor, true),
        State::Contested(shown, factor) => (shown, factor, false),
        State::Unlabelled(shown, factor, is_only) => (shown, factor, is_only),
        State::Read(..) | State::Absent | State::Blank => return None,
    };
    Some(Sighting {
        item: Item::Entry(entry.row, entry.column),
        book: shown.index,
        place: shown.place(),
        factor,
        is_certain,
    })
}
