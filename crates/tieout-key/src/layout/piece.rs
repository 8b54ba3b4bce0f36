//! What each cell is to a reader: a label, a number, or both.

use tieout_workbook::typed::parse_number;
use tieout_workbook::{Address, Cell, FileKind, Sheet, Value, Workbook};

use super::lexicon::folded;
use super::period::{is_year, iso_date, only_date};
use super::unit::stated_unit;

/// Ways to write that there is no number.
const PLACEHOLDERS: [&str; 7] = ["", "na", "nm", "nil", "none", "tbd", "nmf"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Role {
    Text,
    /// A year in a run of years.
    Year,
    /// Both a label and a value.
    Date,
    /// A whole number in a run such as 1, 2, 3. It is a label if its line has no other.
    Counter,
    Number,
}

#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub cell: &'a Cell,
    pub role: Role,
}

/// The cells of a sheet that say something, row by row.
pub(super) fn pieces<'a>(workbook: &Workbook, sheet: &'a Sheet) -> Vec<Piece<'a>> {
    let pieces = sheet.cells().iter().filter_map(|cell| {
        let role = role(workbook, sheet, cell)?;
        Some(Piece { cell, role })
    });
    pieces.collect()
}

fn role(workbook: &Workbook, sheet: &Sheet, cell: &Cell) -> Option<Role> {
    match &cell.value {
        Value::Empty => None,
        Value::Text(text) if is_placeholder(text) => None,
        Value::Text(text) => match number_in(text) {
            Some(number) if !is_year(number) || text.trim().len() > 4 => Some(Role::Number),
            _ => Some(Role::Text),
        },
        Value::Number(_) if workbook.is_date(cell) => Some(Role::Date),
        Value::Number(number) if number.fract() == 0.0 && is_in_a_run(sheet, cell.at, *number) => {
            Some(if is_year(*number) {
                Role::Year
            } else {
                Role::Counter
            })
        }
        _ => Some(Role::Number),
    }
}

pub(crate) fn is_placeholder(text: &str) -> bool {
    if text.len() > 8 {
        return text.trim().is_empty();
    }
    let letters: String = text
        .chars()
        .filter(|c| c.is_alphanumeric() || *c == '%')
        .collect();
    PLACEHOLDERS.contains(&letters.to_lowercase().as_str()) && !text.contains(['$', '€', '£'])
}

fn is_in_a_run(sheet: &Sheet, at: Address, number: f64) -> bool {
    if !(0.0..2100.0).contains(&number) {
        return false;
    }
    [(0, 1), (0, -1), (1, 0), (-1, 0)].into_iter().any(|step| {
        let mut next = neighbour(at, step);
        // Published statements put a narrow empty column between their years.
        if is_year(number) && next.is_some_and(|next| sheet.value(next).is_blank()) {
            next = next.and_then(|next| neighbour(next, step));
        }
        let other = next.and_then(|next| sheet.value(next).as_number());
        other.is_some_and(|other| (other - number).abs() == 1.0)
    })
}

fn neighbour(at: Address, (down, across): (i32, i32)) -> Option<Address> {
    Some(Address::new(
        at.row.checked_add_signed(down)?,
        at.col.checked_add_signed(across)?,
    ))
}

/// The number that a text spells, such as `(1,250)`, `12.5%`, `2.3x` or full-width digits.
pub(crate) fn number_in(text: &str) -> Option<f64> {
    if text.len() > 60 || !text.contains(char::is_numeric) {
        return None;
    }
    let text = folded(text);
    // "$000" is a unit.
    if stated_unit(&text).is_some() {
        return None;
    }
    Some(parse_number(text.strip_suffix('x').unwrap_or(&text), '.')?.value)
}

/// A cell's value as a reader takes it. A CSV file or a document has only text, so there a text that spells a number
/// or a date is one.
pub(crate) fn read_value(workbook: &Workbook, cell: &Cell) -> Value {
    if let Value::Text(text) = &cell.value
        && workbook.kind == FileKind::Delimited
        && !is_code(text)
        && let Some(number) = number_in(text).or_else(|| only_date(&folded(text)))
    {
        return Value::Number(number);
    }
    if cell.value.is_blank() {
        return Value::Empty;
    }
    workbook.value_from_1900(cell)
}

/// An account number would lose its leading zeros or its last digits.
fn is_code(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit()) && (text.starts_with('0') || text.len() > 15)
}

/// A cell as the text of a label.
pub(crate) fn label_text(workbook: &Workbook, cell: &Cell) -> String {
    match workbook.value_from_1900(cell) {
        Value::Number(serial) if workbook.is_date(cell) => iso_date(serial),
        value => value
            .to_string()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" "),
    }
}
