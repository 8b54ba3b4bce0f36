//! Compares a list's records with a table's rows.

use std::collections::VecDeque;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;
use tieout_compare::FindingKind as Kind;
use tieout_workbook::{Place, Value};

use super::list::List;
use crate::checks::reading::{Reading, Shown};
use crate::checks::values::{Standard, compare};
use crate::key::Absence;
use crate::layout::folded;
use crate::observation::Problem::{self, Doubt, Fault};
use crate::observation::{Item, Observation, Outcome, Sighting};

impl<'a> List<'a, '_> {
    /// How many rows were found, and the outcome. `None` if this is some other list.
    pub(super) fn compare(&self) -> Option<(usize, Outcome<'a>)> {
        let tracks = self.pair_rows();
        let matched = tracks.iter().flatten().count();
        if 3 * matched < tracks.len() || matched == 0 {
            return None;
        }
        let mut outcome = Outcome::default();
        for (row, track) in tracks.iter().enumerate() {
            match track {
                Some(track) => self.compare_row(row, *track, &mut outcome),
                None => self.miss_row(row, &mut outcome),
            }
        }
        let found: Vec<u32> = tracks.into_iter().flatten().collect();
        if !self.wanted.rule.more_rows {
            outcome.observations.extend(self.surplus(&found));
        }
        outcome.observations.extend(self.second_answer(&found));
        if self.wanted.rule.ordered
            && let Some(two) = found.windows(2).find(|two| two[1] < two[0])
        {
            let observation = Observation::new(
                Fault(Kind::Layout),
                "the rows in the order that was asked for",
                "another order",
            );
            outcome
                .observations
                .push(self.placed(observation, two[1], self.wanted.keys[0]));
        }
        let columns = self.fields.iter().flatten().count();
        Some((matched * columns, outcome))
    }

    /// The track of each of the table's rows. Of several with one key, each row takes one that is wholly right first.
    fn pair_rows(&self) -> Vec<Option<u32>> {
        let all: Vec<usize> = (0..self.fields.len())
            .filter(|column| self.fields[*column].is_some())
            .collect();
        let mut tracks = vec![None; self.wanted.rule.rows.len()];
        for columns in [&all, &self.wanted.keys] {
            let taken: FxHashSet<u32> = tracks.iter().flatten().copied().collect();
            let mut by_key: FxHashMap<Vec<Option<String>>, VecDeque<u32>> = FxHashMap::default();
            for track in self.records.keys().filter(|track| !taken.contains(track)) {
                by_key
                    .entry(self.spelled(*track, columns))
                    .or_default()
                    .push_back(*track);
            }
            for (row, track) in tracks
                .iter_mut()
                .enumerate()
                .filter(|(_, track)| track.is_none())
            {
                let key = columns.iter().map(|column| {
                    self.wanted
                        .value(row, *column)
                        .map(|value| self.key_text(&value))
                });
                *track = by_key
                    .get_mut(&key.collect::<Vec<_>>())
                    .and_then(VecDeque::pop_front);
            }
        }
        tracks
    }

    fn placed(&self, observation: Observation<'a>, track: u32, column: usize) -> Observation<'a> {
        observation.at(
            None,
            self.fields[column].map(|(field, _)| self.book.spot(self.place(track, field))),
        )
    }

    fn miss_row(&self, row: usize, outcome: &mut Outcome<'a>) {
        let name = self.wanted.row_name(row);
        let Some(mut problem) = Problem::of_absence(self.wanted.rule.if_absent, Kind::MissingValue)
        else {
            return;
        };
        if self.case.label(&name).is_total {
            problem = problem.doubted();
        }
        outcome.count(Some(Observation::new(
            problem,
            format!("a row for {name}"),
            Json::Null,
        )));
        outcome.asked += self.wanted.value_columns().count().saturating_sub(1);
    }

    fn compare_row(&self, row: usize, track: u32, outcome: &mut Outcome<'a>) {
        let before = outcome.asked;
        for column in self.wanted.value_columns() {
            let Some(expected) = self.wanted.value(row, column) else {
                continue;
            };
            let found = self.found(track, column).cloned().unwrap_or_default();
            let problem = match self.fields[column] {
                None if self.wanted.rule.if_absent == Absence::Met => None,
                // Words may have been put under another heading, or into another column's text.
                None if expected.as_text().is_some() => Some(Doubt(Kind::MissingValue)),
                None => Problem::of_absence(self.wanted.rule.if_absent, Kind::MissingValue),
                Some((field, by_values)) => {
                    let place = self.place(track, field);
                    let (problem, factor) = self.compare_value(&expected, &found, place);
                    outcome.sightings.push(Sighting {
                        item: Item::Entry(row, column),
                        book: self.index,
                        place,
                        factor,
                        is_certain: true,
                    });
                    problem.or(by_values.then_some(Doubt(Kind::Wording)))
                }
            };
            outcome.count(problem.map(|problem| Observation {
                labels: self.wanted.labels(row, column),
                ..self.placed(
                    Observation::of_values(problem, &expected, &found),
                    track,
                    column,
                )
            }));
        }
        if outcome.asked == before {
            outcome.count(None);
        }
    }

    /// With the factor that gives the cell's unit.
    fn compare_value(
        &self,
        expected: &Value,
        found: &Value,
        place: Place,
    ) -> (Option<Problem>, f64) {
        if let (Value::Number(expected), Some(number)) =
            (expected, self.book.layout(self.sheet).number_at(place.at))
        {
            let shown = Shown {
                index: self.index,
                book: self.book,
                sheet: self.sheet,
                number,
            };
            return match shown.read(self.case, *expected, self.wanted.rule) {
                Reading::Right(factor) if factor > 0.0 => (None, factor),
                Reading::Right(factor) => (Some(Fault(Kind::WrongSign)), -factor),
                Reading::Not(problem) => (Some(problem), 1.0),
            };
        }
        if let (Some(expected), Some(found)) = (expected.as_text(), found.as_text()) {
            if folded(expected) == folded(found).replace('|', " ")
                || self.case.label(expected).means(&self.case.label(found))
            {
                return (None, 1.0);
            }
            // Words that the reference's author chose can be chosen otherwise.
            if !self.case.source_texts().contains(&folded(expected)) {
                return (Some(Doubt(Kind::Wording)), 1.0);
            }
        }
        let standard = Standard {
            tolerance: self.wanted.rule.tolerance,
            is_typed: true,
            ..Standard::default()
        };
        (compare(expected, found, standard), 1.0)
    }

    /// A later record that repeats a row's keys with other values, before any new heading: a list of guesses.
    fn second_answer(&self, found: &[u32]) -> Option<Observation<'a>> {
        let values: Vec<usize> = self.wanted.value_columns().collect();
        let by_key: FxHashMap<_, u32> = found
            .iter()
            .map(|track| (self.spelled(*track, &self.wanted.keys), *track))
            .collect();
        for (track, record) in self.records.range(found.iter().max()? + 1..) {
            if record.values().all(|value| value.as_number().is_none()) {
                return None;
            }
            if let Some(first) = by_key.get(&self.spelled(*track, &self.wanted.keys))
                && self.spelled(*first, &values) != self.spelled(*track, &values)
            {
                let observation = Observation::new(
                    Doubt(Kind::Misplaced),
                    "one row for each key",
                    "a second row with other values",
                );
                return Some(self.placed(observation, *track, self.wanted.keys[0]));
            }
        }
        None
    }

    /// Records that the table does not have, in the runs of tracks where its rows are. Titles, a row of units and a
    /// total at the end are no records.
    fn surplus(&self, found: &[u32]) -> Vec<Observation<'a>> {
        let found: FxHashSet<u32> = found.iter().copied().collect();
        let (first, last) = (
            found.iter().min().copied().unwrap_or(0),
            found.iter().max().copied().unwrap_or(0),
        );
        let tracks: Vec<u32> = self.records.keys().copied().collect();
        let runs = tracks
            .chunk_by(|a, b| a + 1 == *b)
            .filter(|run| run.iter().any(|track| found.contains(track)));
        let mut observations = Vec::new();
        for run in runs {
            for track in run.iter().filter(|track| !found.contains(track)) {
                let values: Vec<&Value> = (0..self.fields.len())
                    .filter_map(|column| self.found(*track, column))
                    .collect();
                let has_number = values.iter().any(|value| value.as_number().is_some());
                let is_total = values
                    .iter()
                    .filter_map(|value| value.as_text())
                    .any(|text| self.case.label(text).is_total);
                let is_from_source = values
                    .iter()
                    .filter_map(|value| value.as_text())
                    .any(|text| self.case.source_texts().contains(&folded(text)));
                let is_furniture =
                    values.is_empty() || (!has_number && (*track < first || !is_from_source));
                if is_furniture || (is_total && *track > last && Some(track) == run.last()) {
                    continue;
                }
                let problem = if is_from_source {
                    Fault(Kind::ExtraCells)
                } else {
                    Doubt(Kind::ExtraCells)
                };
                let record: Vec<String> = values.iter().map(ToString::to_string).collect();
                let observation = Observation::new(
                    problem,
                    Json::Null,
                    format!("a row with {}", record.join(", ")),
                );
                observations.push(self.placed(observation, *track, self.wanted.keys[0]));
            }
        }
        observations
    }
}
