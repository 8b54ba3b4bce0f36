//! `table` and `figure`. A figure is a table with one entry.

use tieout_compare::FindingKind;
use tieout_workbook::{Place, Value};

use super::{by_label, extract, records};
use crate::case::Case;
use crate::key::{Figure, Literal, Table};
use crate::layout::{Label, label_text, only_date};
use crate::observation::{Outcome, Problem};

/// A table with its labels read and its dates as numbers.
pub(super) struct Wanted<'r> {
    pub rule: &'r Table,
    /// The names of each column.
    pub headers: Vec<Vec<Label>>,
    pub keys: Vec<usize>,
    /// Even a line's only number must stand under the header.
    pub needs_header: bool,
}

pub(super) fn check<'a>(case: Case<'a>, rule: &Table) -> Outcome<'a> {
    if let Some(filled_in) = with_rows_of_reference(case, rule) {
        return check(case, &filled_in);
    }
    let wanted = Wanted::new(case, rule);
    if !wanted.is_numbers_by_one_key() {
        return records::check(case, &wanted);
    }
    let by_label = by_label::check(case, &wanted);
    // Rows that were only sorted are nobody's new work, and are found as a list too.
    if rule.ordered
        || wanted.has_numbers_for_keys()
        || wanted.has_dates()
        || lacks_labels(rule, &by_label)
    {
        return records::check(case, &wanted).or_better(by_label);
    }
    by_label
}

/// Whether a list's numbers are all there and none has its label before it, as when its keys are its last column.
fn lacks_labels(rule: &Table, outcome: &Outcome) -> bool {
    let mut problems = outcome
        .observations
        .iter()
        .map(|observation| observation.problem);
    !rule.key_columns.is_empty()
        && outcome.right == 0
        && problems.any(|problem| problem == Problem::Doubt(FindingKind::Wording))
}

pub(super) fn check_figure<'a>(case: Case<'a>, rule: &Figure) -> Outcome<'a> {
    let table = Table {
        headers: vec![String::new(), rule.under.join("|")],
        rows: vec![vec![
            Some(Literal::Text(rule.labels.join("|"))),
            Some(Literal::Number(rule.value)),
        ]],
        more_rows: true,
        unit: rule.unit,
        tolerance: rule.tolerance,
        if_absent: rule.if_absent,
        ..Table::default()
    };
    let mut wanted = Wanted::new(case, &table);
    wanted.needs_header = !rule.under.is_empty();
    by_label::check(case, &wanted)
}

fn with_rows_of_reference(case: Case, rule: &Table) -> Option<Table> {
    let target = case.target(rule.at.as_ref()?)?;
    let (book, sheet) = (target.book, target.area.sheet);
    let used = book.workbook.sheets[sheet].used_range().unwrap_or_default();
    let range = target.area.range.intersection(used).unwrap_or(used);
    let places: Vec<Place> = range.addresses().map(|at| Place { sheet, at }).collect();
    let mut rows = places.chunks(range.width() as usize);
    let headers = rows.next()?.iter().map(|place| {
        book.filled(*place)
            .map(|cell| label_text(book.workbook, cell))
    });
    let mut table = Table {
        at: None,
        headers: headers.map(Option::unwrap_or_default).collect(),
        rows: rows
            .map(|row| {
                row.iter()
                    .map(|place| extract::literal(book, *place))
                    .collect()
            })
            .collect(),
        unit: rule
            .unit
            .or_else(|| book.layout(sheet).number_at(range.end)?.unit),
        ..rule.clone()
    };
    table.rows.retain(|row| row.iter().any(Option::is_some));
    Some(table)
}

impl<'r> Wanted<'r> {
    fn new(case: Case, rule: &'r Table) -> Self {
        let mut keys: Vec<usize> = rule
            .key_columns
            .iter()
            .filter_map(|name| rule.column_named(&rule.headers, name))
            .collect();
        if keys.is_empty() {
            keys.push(0);
        }
        Self {
            rule,
            headers: rule
                .headers
                .iter()
                .map(|header| names(case, header))
                .collect(),
            keys,
            needs_header: false,
        }
    }

    pub(super) fn value_columns(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.headers.len()).filter(|column| !self.keys.contains(column))
    }

    /// `None` where nothing is asked.
    pub(super) fn value(&self, row: usize, column: usize) -> Option<Value> {
        let value = self.rule.rows[row][column].as_ref()?.value();
        Some(
            value
                .as_text()
                .and_then(only_date)
                .map_or(value, Value::Number),
        )
    }

    /// A row's keys, for people.
    pub(super) fn row_name(&self, row: usize) -> String {
        let keys = self
            .keys
            .iter()
            .filter_map(|column| self.rule.rows[row][*column].as_ref());
        keys.map(|key| key.value().to_string())
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub(super) fn labels(&self, row: usize, column: usize) -> [Option<String>; 2] {
        [self.row_name(row), self.rule.headers[column].clone()].map(|names| {
            let first = names.split('|').next().unwrap_or_default().trim();
            (!first.is_empty()).then(|| first.to_owned())
        })
    }

    /// A number such as an account's is not read as a label, but it can tell a list's rows apart.
    fn has_numbers_for_keys(&self) -> bool {
        let mut keys = self.rule.rows.iter().map(|row| &row[self.keys[0]]);
        keys.any(|key| matches!(key, Some(Literal::Number(_))))
    }

    /// A date before a number is read as that number's label, but in a list it is a value.
    fn has_dates(&self) -> bool {
        let rows = self.rule.rows.iter();
        let mut values = rows.flat_map(|row| self.value_columns().map(move |column| &row[column]));
        !self.rule.key_columns.is_empty()
            && values.any(|value| matches!(value, Some(Literal::Text(_))))
    }

    fn is_numbers_by_one_key(&self) -> bool {
        let rows = 0..self.rule.rows.len();
        let names: rustc_hash::FxHashSet<String> =
            rows.clone().map(|row| self.row_name(row)).collect();
        let mut values = rows.flat_map(|row| {
            self.value_columns()
                .filter_map(move |column| self.value(row, column))
        });
        self.keys.len() == 1
            && self.headers.len() > 1
            && names.len() == self.rule.rows.len()
            && values.all(|value| value.as_number().is_some())
    }
}

/// The labels among some names that are parted by bars.
pub(super) fn names(case: Case, names: &str) -> Vec<Label> {
    let labels = names
        .split('|')
        .map(|name| case.label(counted(name).map_or(name, |(label, ..)| label)));
    labels.filter(|label| !label.is_empty()).collect()
}

/// "Total [2/3]" is the second of three lines that are all called Total.
pub(super) fn counted(name: &str) -> Option<(&str, usize, usize)> {
    let (label, numbers) = name.trim().strip_suffix(']')?.rsplit_once('[')?;
    let (place, count) = numbers.split_once('/')?;
    Some((label, place.parse().ok()?, count.parse().ok()?))
}
