//! Checks for a list that the reference adds, such as a row for each customer.

use tieout_workbook::{Address, Place, PlaceSet, Range};

use super::changes::read_by;
use super::extracted::{formulas, is_met};
use super::{Draft, Subject};
use crate::checks::extract::{self, Extract};
use crate::key::{Absence, Check, Literal, Rule, Table};
use crate::layout::Label;

/// A block whose rows stand each for itself, such as a customer or an invoice, is required whole.
pub(super) fn add_list(subject: Subject, sheet: usize, block: Range, draft: &mut Draft) -> bool {
    if holds_only_labels(subject, sheet, block) || is_labelled_from_outside(subject, sheet, block) {
        return false;
    }
    let Some(mut list) = extract::of_list(subject.book, sheet, block, block) else {
        return false;
    };
    let has_total = list
        .table
        .rows
        .last()
        .is_some_and(|row| is_total(subject, row));
    let records = list.places.len() - usize::from(has_total);
    if records == 0
        || !list.places[..records]
            .iter()
            .flatten()
            .flatten()
            .all(|place| stands_alone(subject, *place, block, records))
    {
        return false;
    }
    // A block that only looks like a list is read line by line instead.
    let has_unnamed_columns = list.table.headers.iter().skip(1).any(String::is_empty);
    if has_unnamed_columns
        || !is_met(
            subject,
            &Check::new("", "", Rule::Table(list.table.clone())),
        )
    {
        return false;
    }
    if has_total && !subject.instruction.asks_for_totals() {
        add_optional_total(subject, sheet, &list, draft);
        list.table.rows.pop();
        list.places.pop();
    }
    list.table.ordered = subject.instruction.asks_for_an_order();
    list.table.unit = subject
        .book
        .layout(sheet)
        .number_at(block.end)
        .and_then(|number| number.unit);
    let unasked = unasked_columns(subject, &list, records);
    let name = &subject.book.workbook.sheets[sheet].name;
    for (column, is_working) in &unasked {
        let mut table = only_columns(&list.table, &[*column]);
        (table.more_rows, table.ordered, table.if_absent) = (
            true,
            false,
            if *is_working {
                Absence::Met
            } else {
                Absence::Undecided
            },
        );
        let header = &list.table.headers[*column];
        draft.add_guard(Check {
            certain: !is_working,
            ..Check::new(header, format!("{header} for each row"), Rule::Table(table))
        });
    }
    let asked: Vec<usize> = (0..list.table.headers.len())
        .filter(|column| unasked.iter().all(|(other, _)| other != column))
        .collect();
    let mut table = only_columns(&list.table, &asked);
    // It may take the other columns to tell this list from another. An answer without them is not wrong.
    let is_found = is_met(subject, &Check::new("", "", Rule::Table(table.clone())));
    if !is_found {
        table = list.table.clone();
    }
    let keys = list.table.key_columns.join(" and ");
    let asks = if keys.is_empty() {
        format!("The table on {name}")
    } else {
        format!("A row for each {keys}")
    };
    let check = Check::new(name, asks, Rule::Table(table));
    draft.add_values(
        Check {
            weight: 2.0,
            certain: is_found && !may_be_labels(subject, sheet, block),
            ..check
        },
        formulas(subject, &list),
    );
    true
}

/// An empty column may part a model's labels from its numbers. The block is then no list of its own.
fn holds_only_labels(subject: Subject, sheet: usize, block: Range) -> bool {
    let heads = extract::heads(subject.book.layout(sheet)).into_iter();
    let heads = heads.filter(|at| block.contains(*at)).count();
    !has_numbers(subject, sheet, block) && 2 * heads > block.height() as usize
}

/// The other half of such a model: its first column has numbers, and their labels lie further left.
fn is_labelled_from_outside(subject: Subject, sheet: usize, block: Range) -> bool {
    let layout = subject.book.layout(sheet);
    let first_column = Range::new(block.start, Address::new(block.end.row, block.start.col));
    let numbers = first_column
        .addresses()
        .filter_map(|at| layout.number_at(at));
    let labelled = numbers.filter(|number| !layout.lines[number.row].name().is_empty());
    2 * labelled.count() > block.height() as usize
}

/// Words to the left of another block may be a list, or only more of that block's labels.
fn may_be_labels(subject: Subject, sheet: usize, block: Range) -> bool {
    let beside = Range::new(block.start, Address::new(block.end.row, block.end.col + 4));
    !has_numbers(subject, sheet, block) && has_numbers(subject, sheet, beside)
}

fn has_numbers(subject: Subject, sheet: usize, range: Range) -> bool {
    let numbers = &subject.book.layout(sheet).numbers;
    numbers.iter().any(|number| range.contains(number.at))
}

/// A total that was not asked for may be left out, but not be wrong.
fn add_optional_total(subject: Subject, sheet: usize, list: &Extract, draft: &mut Draft) {
    let places = list.places.last().into_iter().flatten().flatten().copied();
    let formulas: Vec<Place> = places
        .filter(|place| subject.book.has_formula(*place))
        .collect();
    let as_a_row = Table {
        rows: list.table.rows.last().cloned().into_iter().collect(),
        ..list.table.clone()
    };
    let mut checks = vec![optional_total(as_a_row)];
    if !is_met(subject, &checks[0]) {
        // Other lists have totals too, so it needs a longer name.
        let cells: Vec<Address> = formulas.iter().map(|place| place.at).collect();
        let extracts = extract::of_numbers(subject.book, sheet, &cells).unwrap_or_default();
        checks = extracts
            .into_iter()
            .map(|extract| optional_total(extract.table))
            .collect();
        checks.retain(|check| is_met(subject, check));
    }
    if !checks.is_empty() {
        draft.shown_results.extend(formulas);
    }
    for check in checks {
        let id = draft.add_guard(check);
        draft.live_guards.push(id);
    }
}

fn optional_total(table: Table) -> Check {
    let rule = Rule::Table(Table {
        more_rows: true,
        if_absent: Absence::Met,
        ..table
    });
    Check {
        certain: false,
        ..Check::new("total", "The total is right, if it is shown", rule)
    }
}

fn is_total(subject: Subject, row: &[Option<Literal>]) -> bool {
    matches!(row.first(), Some(Some(Literal::Text(text))) if subject.case.label(text).is_total)
}

/// Whether a cell reads no other record of its list. A share of the total does not count.
fn stands_alone(subject: Subject, place: Place, block: Range, records: usize) -> bool {
    let first = block.end.row.saturating_sub(records as u32);
    subject
        .book
        .workbook
        .precedents(place)
        .into_iter()
        .all(|area| {
            if area.sheet != place.sheet {
                return true;
            }
            area.range.intersection(block).is_none_or(|read| {
                let reads_a_figure = subject
                    .book
                    .layout(place.sheet)
                    .number_at(read.end)
                    .is_some();
                let is_own_row = (read.start.row, read.end.row) == (place.at.row, place.at.row);
                is_own_row
                    || !reads_a_figure
                    || read.start.row > first + records as u32 - 1
                        && is_in_total_row(subject, place.sheet, read.end)
                    || read.height() as usize >= records.max(3)
            })
        })
}

fn is_in_total_row(subject: Subject, sheet: usize, at: Address) -> bool {
    let layout = subject.book.layout(sheet);
    layout
        .number_at(at)
        .is_some_and(|number| layout.lines[number.row].is_total())
}

/// The columns that the instruction does not name while it names others, each with whether it only feeds another.
fn unasked_columns(subject: Subject, list: &Extract, records: usize) -> Vec<(usize, bool)> {
    let table = &list.table;
    let labels: Vec<Label> = table
        .headers
        .iter()
        .map(|header| subject.case.label(header))
        .collect();
    let values: Vec<usize> = (0..labels.len())
        .filter(|column| !table.key_columns.contains(&table.headers[*column]))
        .collect();
    let is_asked =
        |column: &usize| subject.instruction.names(&labels[*column]) || labels[*column].is_period();
    if !values.iter().any(is_asked) {
        return Vec::new();
    }
    let Some(row) = list.places[..records].last() else {
        return Vec::new();
    };
    let cells: PlaceSet = row.iter().flatten().copied().collect();
    let readers = values
        .iter()
        .filter(|column| !labels[**column].is_total)
        .filter_map(|column| row[*column]);
    let read = read_by(subject, readers, &cells);
    let unasked = values.iter().filter(|column| !is_asked(column));
    unasked
        .map(|column| {
            (
                *column,
                labels[*column].is_total || row[*column].is_some_and(|place| read.contains(&place)),
            )
        })
        .collect()
}

/// The table with its keys, and values only in some columns. The other headers stay, since they tell its shape.
fn only_columns(table: &Table, columns: &[usize]) -> Table {
    let mut table = table.clone();
    for (column, header) in table.headers.iter().enumerate() {
        if !columns.contains(&column) && !table.key_columns.contains(header) {
            table.rows.iter_mut().for_each(|row| row[column] = None);
        }
    }
    table
}
