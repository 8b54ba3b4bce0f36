//! Describes cells of the reference by their labels, as tables that can be sought in any layout.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use tieout_workbook::{Address, Place, Range, Value};

use crate::case::Target;
use crate::key::{Literal, Table};
use crate::layout::{
    Agreement, Axis, Label, Layout, LineId, Number, blocks, bounds, iso_date, label_text, number_in,
};
use crate::observation::Item;
use crate::submission::Book;

/// A larger range is sought only at its address and where alignment puts it.
const MAX_CELLS: u64 = 50_000;

/// A table, and the reference's cell behind each of its entries.
pub(crate) struct Extract {
    pub table: Table,
    pub places: Vec<Vec<Option<Place>>>,
}

impl Extract {
    pub(crate) fn place_of(&self, item: Item) -> Option<Place> {
        let Item::Entry(row, column) = item else {
            return None;
        };
        *self.places.get(row)?.get(column)?
    }
}

/// `None` if labels cannot tell the range's cells apart, or if it is to be emptied.
pub(super) fn of_range(target: Target, is_ordered: bool) -> Option<Vec<Extract>> {
    let (book, sheet, range) = (target.book, target.area.sheet, target.area.range);
    let cells = book.workbook.sheets[sheet].cells_in(range);
    let filled: Vec<Address> = cells
        .filter(|cell| !cell.value.is_blank())
        .map(|cell| cell.at)
        .collect();
    let used = bounds(filled.iter().copied())?;
    if used.size() > MAX_CELLS {
        return None;
    }
    // Only a list can say that its rows are all there are, and in what order.
    if !is_ordered
        && used.end == range.end
        && let Some(extracts) = of_numbers(book, sheet, &filled)
    {
        return Some(extracts);
    }
    let block = blocks(&book.workbook.sheets[sheet])
        .into_iter()
        .find(|block| block.intersection(used) == Some(used))?;
    if block.size() > MAX_CELLS {
        return None;
    }
    Some(vec![of_list(book, sheet, block, range)?])
}

/// Tables of numbers under their row's and column's labels. `None` if one of the cells has no labels of its own.
pub(crate) fn of_numbers(book: &Book, sheet: usize, cells: &[Address]) -> Option<Vec<Extract>> {
    let layout = book.layout(sheet);
    let heads = LazyCell::new(|| heads(layout));
    let mut groups: BTreeMap<_, Vec<&Number>> = BTreeMap::new();
    for at in cells {
        let Some(number) = layout.number_at(*at) else {
            if heads.contains(at) {
                continue;
            }
            return None;
        };
        book.value(Place { sheet, at: *at }).as_number()?;
        let (row, column) = (&layout.lines[number.row], &layout.lines[number.column]);
        let is_alone = row.numbers.len() == 1;
        groups
            .entry((
                column.head,
                row.head,
                is_alone,
                number.unit.map(f64::to_bits),
            ))
            .or_default()
            .push(number);
    }
    if groups.is_empty() {
        return None;
    }
    groups
        .into_values()
        .map(|numbers| grid(book, sheet, &numbers))
        .collect()
}

/// The cells that are the nearest labels of lines.
pub(crate) fn heads(layout: &Layout) -> FxHashSet<Address> {
    let heads = layout.lines.iter().filter_map(|line| {
        let first = layout.numbers[*line.numbers.first()?].at;
        Some(match line.axis {
            Axis::Row => Address::new(first.row, line.head?),
            Axis::Column => Address::new(line.head?, first.col),
        })
    });
    heads.collect()
}

/// The table has a row for each line that holds one of the numbers, and all the columns that cross those rows.
fn grid(book: &Book, sheet: usize, numbers: &[&Number]) -> Option<Extract> {
    let layout = book.layout(sheet);
    let has_row_labels = numbers
        .iter()
        .all(|number| !layout.lines[number.row].name().is_empty());
    let axis = if has_row_labels {
        Axis::Row
    } else {
        Axis::Column
    };
    let rows: BTreeSet<LineId> = numbers.iter().map(|number| number.line(axis)).collect();
    let crossing = rows.iter().flat_map(|row| &layout.lines[*row].numbers);
    let columns: BTreeSet<LineId> = crossing
        .map(|index| layout.numbers[*index].line(axis.other()))
        .collect();
    let (rows, columns) = (Vec::from_iter(rows), Vec::from_iter(columns));

    let mut table = Table {
        headers: vec![String::new()],
        more_rows: true,
        unit: numbers[0].unit,
        ..Table::default()
    };
    table.headers.extend(
        columns
            .iter()
            .map(|column| plain(layout.lines[*column].name())),
    );
    for line in &rows {
        let mut row = vec![None; table.headers.len()];
        row[0] = Some(Literal::Text(distinct_name(layout, *line)?));
        table.rows.push(row);
    }
    let mut places = vec![vec![None; table.headers.len()]; rows.len()];
    for number in numbers {
        let row = rows.binary_search(&number.line(axis)).ok()?;
        let column = 1 + columns.binary_search(&number.line(axis.other())).ok()?;
        let place = Place {
            sheet,
            at: number.at,
        };
        table.rows[row][column] = literal(book, place);
        places[row][column] = Some(place);
    }
    Some(Extract { table, places })
}

/// A name that no other line of the sheet has: its label, that with its section's, or "Total [2/3]" for the second of
/// three.
fn distinct_name(layout: &Layout, id: LineId) -> Option<String> {
    let line = &layout.lines[id];
    let (nearest, label) = line.names.first()?;
    let namesakes = layout.namesakes(label, line.axis);
    if namesakes.len() == 1 {
        return Some(plain(nearest));
    }
    let place = 1 + namesakes.iter().position(|other| *other == id)?;
    let counted = format!("{} [{place}/{}]", plain(nearest), namesakes.len());
    Some(
        match line
            .names
            .iter()
            .skip(1)
            .find(|(_, label)| names_only(layout, id, label))
        {
            Some((longer, _)) => format!("{}|{counted}", plain(longer)),
            None => counted,
        },
    )
}

fn names_only(layout: &Layout, id: LineId, label: &Label) -> bool {
    let called = layout.lines_called(std::slice::from_ref(label), layout.lines[id].axis);
    called
        .into_iter()
        .filter(|(_, agreement)| *agreement < Agreement::Loose)
        .map(|(line, _)| line)
        .eq([id])
}

/// In a key, a bar parts one name from the next.
fn plain(name: &str) -> String {
    name.replace('|', " ")
}

/// A block as a list: its first full row of texts has the headers, and only the cells in `asked` are checked.
pub(crate) fn of_list(book: &Book, sheet: usize, block: Range, asked: Range) -> Option<Extract> {
    let place = |row: u32, col: u32| Place {
        sheet,
        at: Address::new(row, col),
    };
    let columns = block.start.col..=block.end.col;
    let header = header_row(book, sheet, block)?;
    let body = header + 1..=block.end.row;
    let headers: Vec<String> = columns
        .clone()
        .map(|col| heading(book, place(header, col)))
        .collect();
    let keys = key_columns(
        book,
        sheet,
        Range::new(Address::new(header + 1, block.start.col), block.end),
    );
    // Where the keys are what is asked, it is the rest of a row that tells which row it is.
    let asks_for_keys = keys
        .iter()
        .any(|col| (asked.start.col..=asked.end.col).contains(col));
    let asked = if asks_for_keys {
        Range::new(
            Address::new(asked.start.row, block.start.col),
            Address::new(asked.end.row, block.end.col),
        )
    } else {
        asked
    };
    let mut extract = Extract {
        table: Table {
            key_columns: keys
                .iter()
                .map(|col| headers[(col - block.start.col) as usize].clone())
                .collect(),
            headers,
            ..Table::default()
        },
        places: Vec::new(),
    };
    for row in body {
        let is_checked = |col: u32| keys.contains(&col) || asked.contains(Address::new(row, col));
        let places: Vec<Option<Place>> = columns
            .clone()
            .map(|col| is_checked(col).then_some(place(row, col)))
            .collect();
        let values: Vec<Option<Literal>> = places
            .iter()
            .map(|place| literal(book, (*place)?))
            .collect();
        if values.iter().any(Option::is_some) {
            extract.table.rows.push(values);
            extract.places.push(places);
        }
    }
    (!extract.table.rows.is_empty()).then_some(extract)
}

/// The first row that names most of a block's columns and has no amount, if anything follows it.
pub(crate) fn header_row(book: &Book, sheet: usize, block: Range) -> Option<u32> {
    let layout = book.layout(sheet);
    (block.start.row..block.end.row).take(6).find(|row| {
        let line = Range::new(
            Address::new(*row, block.start.col),
            Address::new(*row, block.end.col),
        );
        let cells: Vec<_> = book.workbook.sheets[sheet]
            .cells_in(line)
            .filter(|cell| !cell.value.is_blank())
            .collect();
        let names_most = cells.len() as u32 + 1 >= block.width()
            && (cells.len() > 1
                || block.width() == 1
                || line.start.col < cells.first().map_or(0, |cell| cell.at.col));
        names_most && cells.iter().all(|cell| layout.number_at(cell.at).is_none())
    })
}

fn heading(book: &Book, place: Place) -> String {
    plain(
        &book
            .filled(place)
            .map(|cell| label_text(book.workbook, cell))
            .unwrap_or_default(),
    )
}

/// The fewest columns of text or dates, from the left, that tell the rows apart; or all of them if none do.
fn key_columns(book: &Book, sheet: usize, body: Range) -> Vec<u32> {
    let rows = body.start.row..=body.end.row;
    let mut keys = Vec::new();
    for col in body.start.col..=body.end.col {
        let cells = rows
            .clone()
            .filter_map(|row| cell_at(book, sheet, row, col));
        let named = cells
            .filter(|cell| cell.value.as_text().is_some() || book.workbook.is_date(cell))
            .count();
        if 2 * named <= body.height() as usize && col > body.start.col {
            continue;
        }
        keys.push(col);
        if rows
            .clone()
            .map(|row| key_of(book, sheet, &keys, row))
            .collect::<FxHashSet<_>>()
            .len()
            == body.height() as usize
        {
            break;
        }
    }
    keys
}

fn key_of(book: &Book, sheet: usize, keys: &[u32], row: u32) -> Vec<Option<String>> {
    Vec::from_iter(
        keys.iter()
            .map(|col| cell_at(book, sheet, row, *col).map(|cell| cell.value.to_string())),
    )
}

fn cell_at<'a>(
    book: &Book<'a>,
    sheet: usize,
    row: u32,
    col: u32,
) -> Option<&'a tieout_workbook::Cell> {
    book.filled(Place {
        sheet,
        at: Address::new(row, col),
    })
}

pub(crate) fn literal(book: &Book, place: Place) -> Option<Literal> {
    // A CSV file has its dates as text.
    let is_date = book.filled(place).is_some_and(|cell| {
        book.workbook.is_date(cell)
            || cell
                .value
                .as_text()
                .is_some_and(|text| number_in(text).is_none())
    });
    match book.value(place) {
        Value::Number(serial) if is_date && serial > 366.0 => Some(Literal::Text(iso_date(serial))),
        Value::Number(number) => Some(Literal::Number(number)),
        Value::Text(text) => Some(Literal::Text(plain(text.trim()))),
        Value::Bool(flag) => Some(Literal::Bool(flag)),
        Value::Empty | Value::Error(_) | Value::Unknown => None,
    }
}
