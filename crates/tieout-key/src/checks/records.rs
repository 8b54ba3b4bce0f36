//! Finds a list of records: rows that are told apart by their keys, in any place, column order or orientation.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value as Json;
use tieout_compare::FindingKind as Kind;
use tieout_workbook::{Address, Place, Range, Value};

use super::reading::{OwnNumbers, Reading, Shown};
use super::table::Wanted;
use super::values::{Standard, compare};
use crate::case::Case;
use crate::key::Absence;
use crate::layout::{Agreement, Axis, Label, blocks, folded, label_text, number_in, only_date};
use crate::observation::Problem::{self, Doubt, Fault};
use crate::observation::{Item, Observation, Outcome, Sighting};
use crate::submission::Book;

/// How many of a sheet's blocks are tried, the largest first.
const MAX_BLOCKS: usize = 12;
/// How far into a block its header may lie.
const MAX_TITLE_ROWS: usize = 6;
const MAX_FIELDS: u32 = 400;

pub(super) fn check<'a>(case: Case<'a>, wanted: &Wanted) -> Outcome<'a> {
    let mut best: Option<(usize, Outcome)> = None;
    for (index, book, sheet) in case
        .output
        .sheets()
        .filter(|(_, book, sheet)| book.is_worked_on(*sheet) || book.is_rearranged(*sheet))
    {
        for block in own_blocks(book, sheet) {
            for axis in Axis::BOTH {
                let Some((matched, outcome)) = List::read(case, wanted, index, sheet, block, axis)
                    .and_then(|list| list.compare())
                else {
                    continue;
                };
                best = Some(match best {
                    Some((most, earlier)) if most == matched => (most, earlier.or_better(outcome)),
                    Some(earlier) if earlier.0 > matched => earlier,
                    _ => (matched, outcome),
                });
            }
        }
    }
    best.map_or_else(|| not_found(case, wanted), |(_, outcome)| outcome)
}

fn own_blocks(book: &Book, sheet: usize) -> Vec<Range> {
    let content = &book.workbook.sheets[sheet];
    let mut blocks = blocks(content);
    blocks.retain(|block| {
        book.is_rearranged(sheet)
            || content
                .cells_in(*block)
                .any(|cell| cell.is_filled() && book.is_own(Place { sheet, at: cell.at }))
    });
    blocks.sort_by_key(|block| std::cmp::Reverse(block.size()));
    blocks.truncate(MAX_BLOCKS);
    blocks
}

/// The list may be there in a shape that the rules cannot read, but only if its numbers are.
fn not_found<'a>(case: Case<'a>, wanted: &Wanted) -> Outcome<'a> {
    let Some(problem) = Problem::of_absence(wanted.rule.if_absent, Kind::MissingValue) else {
        return Outcome::default();
    };
    let (own, rows) = (OwnNumbers::of(case), wanted.rule.rows.len());
    let values = (0..rows).flat_map(|row| {
        wanted
            .value_columns()
            .filter_map(move |column| wanted.value(row, column))
    });
    let numbers: Vec<f64> = values
        .filter_map(|value| value.as_number())
        .filter(|number| *number != 0.0)
        .collect();
    let absent = numbers
        .iter()
        .filter(|number| own.holding(**number, wanted.rule.tolerance).is_empty())
        .count();
    let may_be_there = if numbers.is_empty() {
        !case.output.texts.is_empty()
    } else {
        absent <= own.unknown
    };
    let problem = if may_be_there || case.output.has_unread_files {
        problem.doubted()
    } else {
        problem
    };
    let expected = format!(
        "a table of {rows} rows with the columns {}",
        wanted.rule.headers.join(", ")
    );
    Outcome {
        asked: rows,
        ..Outcome::of(Some(Observation::new(problem, expected, Json::Null)))
    }
}

/// A block of the output, with what follows it, read as a list. Its records are tracks along `axis`.
struct List<'a, 'w> {
    case: Case<'a>,
    wanted: &'w Wanted<'w>,
    index: usize,
    book: &'a Book<'a>,
    sheet: usize,
    axis: Axis,
    /// The filled tracks below the header, each with its values by field.
    records: BTreeMap<u32, BTreeMap<u32, Value>>,
    /// For each of the table's columns, the field that is it, and whether only its values say so.
    fields: Vec<Option<(u32, bool)>>,
    /// Lists repeat their names, and reading one is slow.
    spellings: RefCell<FxHashMap<String, String>>,
}

impl<'a, 'w> List<'a, 'w> {
    fn read(
        case: Case<'a>,
        wanted: &'w Wanted<'w>,
        index: usize,
        sheet: usize,
        block: Range,
        axis: Axis,
    ) -> Option<Self> {
        let book = &case.output.books[index];
        let ((_, first), (_, last)) = (axis.split(block.start), axis.split(block.end));
        if last - first >= MAX_FIELDS {
            return None;
        }
        let end = match axis {
            Axis::Row => Address::new(Range::ALL.end.row, block.end.col),
            Axis::Column => Address::new(block.end.row, Range::ALL.end.col),
        };
        let mut records: BTreeMap<u32, BTreeMap<u32, Value>> = BTreeMap::new();
        for cell in book.workbook.sheets[sheet].cells_in(Range::new(block.start, end)) {
            let (value, (track, field)) = (
                book.value(Place { sheet, at: cell.at }),
                axis.split(cell.at),
            );
            if !value.is_blank() {
                records.entry(track).or_default().insert(field, value);
            }
        }
        let mut list = Self {
            case,
            wanted,
            index,
            book,
            sheet,
            axis,
            records,
            fields: vec![None; wanted.headers.len()],
            spellings: RefCell::default(),
        };
        list.take_header();
        list.find_the_other_fields(first, last);
        wanted
            .keys
            .iter()
            .all(|key| list.fields[*key].is_some())
            .then_some(list)
    }

    fn place(&self, track: u32, field: u32) -> Place {
        let at = if self.axis == Axis::Row {
            Address::new(track, field)
        } else {
            Address::new(field, track)
        };
        Place {
            sheet: self.sheet,
            at,
        }
    }

    /// Pairs columns with fields by the track that names the most of them, and drops that track and those before it.
    fn take_header(&mut self) {
        let tracks = self.records.keys().take(MAX_TITLE_ROWS).rev();
        let named = tracks.map(|track| (*track, self.named_fields(*track)));
        let Some((track, fields)) = named.max_by_key(|(_, fields)| fields.iter().flatten().count())
        else {
            return;
        };
        if fields.iter().any(Option::is_some) {
            self.fields = fields;
            self.records = self.records.split_off(&(track + 1));
        }
    }

    fn named_fields(&self, track: u32) -> Vec<Option<(u32, bool)>> {
        let mut pairs: Vec<(Agreement, usize, u32)> = Vec::new();
        for field in self.records[&track].keys() {
            let Some(cell) = self.book.filled(self.place(track, *field)) else {
                continue;
            };
            let label = self.case.label(&label_text(self.book.workbook, cell));
            for (column, names) in self.wanted.headers.iter().enumerate() {
                let agreement = names.iter().filter_map(|name| name.agreement(&label)).min();
                pairs.extend(agreement.map(|agreement| (agreement, column, *field)));
            }
        }
        pairs.sort_unstable();
        let mut fields = vec![None; self.wanted.headers.len()];
        for (_, column, field) in pairs {
            if fields[column].is_none() && !fields.contains(&Some((field, false))) {
                fields[column] = Some((field, false));
            }
        }
        fields
    }

    /// A column of names is known by the names in it, and the last column left by being the last. A column of numbers
    /// that only its values give away is doubted.
    fn find_the_other_fields(&mut self, first: u32, last: u32) {
        let mut unmatched: Vec<usize> = (0..self.fields.len())
            .filter(|column| self.fields[*column].is_none())
            .collect();
        unmatched.sort_by_key(|column| !self.is_names(*column));
        for (done, column) in unmatched.iter().copied().enumerate() {
            let mut free: Vec<u32> = (first..=last).collect();
            free.retain(|field| {
                self.fields
                    .iter()
                    .flatten()
                    .all(|(taken, _)| taken != field)
            });
            let is_last = free.len() == 1 && done + 1 == unmatched.len() && self.fields.len() > 1;
            if is_last && !self.wanted.keys.contains(&column) {
                self.fields[column] = Some((free[0], false));
                continue;
            }
            let expected: FxHashSet<String> = self
                .expected_in(column)
                .map(|value| self.key_text(&value))
                .collect();
            let shared = free.into_iter().rev().map(|field| {
                let values = self
                    .records
                    .values()
                    .filter_map(|record| record.get(&field));
                let found: FxHashSet<String> = values.map(|value| self.key_text(value)).collect();
                (found.intersection(&expected).count(), field)
            });
            if let Some((count, field)) = shared.max_by_key(|(count, _)| *count)
                && 2 * count >= expected.len().max(1)
            {
                self.fields[column] = Some((field, !self.is_names(column)));
            }
        }
    }

    fn expected_in(&self, column: usize) -> impl Iterator<Item = Value> {
        (0..self.wanted.rule.rows.len()).filter_map(move |row| self.wanted.value(row, column))
    }

    fn is_names(&self, column: usize) -> bool {
        let mut literals = self
            .wanted
            .rule
            .rows
            .iter()
            .filter_map(|row| row[column].as_ref());
        self.wanted.keys.contains(&column)
            || literals.all(|literal| literal.value().as_text().is_some())
    }

    /// The same for two spellings of one key.
    fn key_text(&self, value: &Value) -> String {
        let Value::Text(text) = value else {
            return value.to_string();
        };
        let mut spellings = self.spellings.borrow_mut();
        spellings
            .entry(text.to_string())
            .or_insert_with(|| self.plain_spelling(text))
            .clone()
    }

    fn plain_spelling(&self, text: &str) -> String {
        if let Some(number) = number_in(text).or_else(|| only_date(text)) {
            return Value::Number(number).to_string();
        }
        let text = folded(text);
        // A short word may be a month or a total, which have several spellings.
        if text.len() <= 12 && text.chars().all(|c| c.is_alphabetic() || c == ' ') {
            let label: Label = self.case.label(&text);
            if let Some(meaning) = label
                .meanings()
                .find(|word| *word == "total" || word.starts_with("month"))
                && label.meanings().count() == 1
            {
                return meaning.to_owned();
            }
        }
        text
    }

    fn found(&self, track: u32, column: usize) -> Option<&Value> {
        self.records[&track].get(&self.fields[column]?.0)
    }

    /// How many rows were found, and the outcome. `None` if this is some other list.
    fn compare(&self) -> Option<(usize, Outcome<'a>)> {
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
                let key = columns.iter().map(|column| {
                    self.found(*track, *column)
                        .map(|value| self.key_text(value))
                });
                by_key.entry(key.collect()).or_default().push_back(*track);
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
