//! Reads a block of the output as a list, and pairs its fields with a table's columns.

use std::cell::RefCell;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tieout_workbook::{Address, Place, Range, Value};

use crate::case::Case;
use crate::checks::table::Wanted;
use crate::layout::{Agreement, Axis, Label, folded, label_text, number_in, only_date};
use crate::submission::Book;

/// How far into a block its header may lie.
const MAX_TITLE_ROWS: usize = 6;
const MAX_FIELDS: u32 = 400;

/// A block of the output, with what follows it, read as a list. Its records are tracks along `axis`.
pub(super) struct List<'a, 'w> {
    pub case: Case<'a>,
    pub wanted: &'w Wanted<'w>,
    pub index: usize,
    pub book: &'a Book<'a>,
    pub sheet: usize,
    axis: Axis,
    /// The filled tracks below the header, each with its values by field.
    pub records: BTreeMap<u32, BTreeMap<u32, Value>>,
    /// For each of the table's columns, the field that is it, and whether only its values say so.
    pub fields: Vec<Option<(u32, bool)>>,
    /// Lists repeat their names, and reading one is slow.
    spellings: RefCell<FxHashMap<String, String>>,
}

impl<'a, 'w> List<'a, 'w> {
    pub(super) fn read(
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

    pub(super) fn place(&self, track: u32, field: u32) -> Place {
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
    pub(super) fn key_text(&self, value: &Value) -> String {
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

    pub(super) fn found(&self, track: u32, column: usize) -> Option<&Value> {
        self.records[&track].get(&self.fields[column]?.0)
    }

    pub(super) fn spelled(&self, track: u32, columns: &[usize]) -> Vec<Option<String>> {
        let values = columns.iter().map(|column| self.found(track, *column));
        values.map(|value| Some(self.key_text(value?))).collect()
    }
}
