//! csv and tsv, with numbers and dates typed as a spreadsheet would type them.

use encoding_rs::{UTF_8, WINDOWS_1252};

use super::builder::Builder;
use super::error::ReadError;
use crate::model::{Address, COLUMNS, FileKind, ROWS, Sheet, Style, Value, Workbook};
use crate::typed::{parse_date, parse_number};

/// The number formats that fields can get; a style's id is its index.
const FORMATS: [&str; 4] = ["", "0.00%", "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"];

pub(super) fn read(bytes: &[u8], delimiters: &[u8]) -> Result<Workbook, ReadError> {
    // Excel's plain "CSV" on Windows is not UTF-8. A byte-order mark overrules either.
    let is_utf8 = str::from_utf8(bytes).is_ok();
    let (text, encoding, malformed) = if is_utf8 { UTF_8 } else { WINDOWS_1252 }.decode(bytes);
    let (text, delimiter) = match text
        .strip_prefix("sep=")
        .and_then(|rest| rest.split_once('\n'))
    {
        Some((declared, rest)) => (rest, declared.bytes().next().unwrap_or(b',')),
        None => (&*text, likeliest_delimiter(&text, delimiters)),
    };
    let sheet = Sheet {
        name: "Sheet1".into(),
        ..Sheet::default()
    };
    let mut builder = Builder::new(FileKind::Delimited, vec![sheet], &[])?;
    builder.count_content(text.len())?;
    builder.workbook.styles = FORMATS
        .map(|code| Style {
            number_format: code.into(),
            ..Style::default()
        })
        .into();
    if malformed {
        builder.tolerate::<()>(
            "the text",
            Err(ReadError::broken(
                "it is not in the encoding that it declares; save it as CSV UTF-8",
            )),
        )?;
    }
    if encoding == WINDOWS_1252 {
        builder.warn("it is not UTF-8, so it was read as Windows-1252; if its letters look wrong, save it as CSV UTF-8");
    }
    let decimal_mark = decimal_mark(text, delimiter, &mut builder);
    for (row, record) in records(text, delimiter).enumerate() {
        if row >= ROWS as usize || record.len() > COLUMNS as usize {
            return Err(ReadError::TooLarge("1,048,576 rows and 16,384 columns"));
        }
        for (col, field) in record
            .iter()
            .enumerate()
            .filter(|(_, field)| !field.trim().is_empty())
        {
            let (value, style) = typed(field, decimal_mark);
            builder.push(0, Address::new(row as u32, col as u32), value, None, style)?;
        }
    }
    Ok(builder.finish())
}

/// Reading valid text from memory with rows of any length cannot fail. Blank lines are skipped.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = csv::StringRecord> {
    let mut options = csv::ReaderBuilder::new();
    options
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter);
    options
        .from_reader(text.as_bytes())
        .into_records()
        .flatten()
}

/// The delimiter that gives the most rows one width. On a tie the comma loses, since it may be a decimal mark.
fn likeliest_delimiter(text: &str, delimiters: &[u8]) -> u8 {
    delimiters
        .iter()
        .copied()
        .max_by_key(|delimiter| evenness(text, *delimiter))
        .unwrap_or(b',')
}

/// How many rows a delimiter gives the same width. Where none splits anything, the comma wins.
fn evenness(text: &str, delimiter: u8) -> (usize, bool) {
    let widths: Vec<usize> = records(text, delimiter)
        .take(100)
        .map(|record| record.len())
        .filter(|width| *width > 1)
        .collect();
    let rows = widths
        .iter()
        .map(|width| widths.iter().filter(|other| *other == width).count())
        .max()
        .unwrap_or(0);
    (rows, (rows == 0) == (delimiter == b','))
}

/// Decided once for the file, by the fields that can be read in only one way.
fn decimal_mark(text: &str, delimiter: u8, builder: &mut Builder) -> char {
    let (mut points, mut commas, mut ambiguous) = (0, 0, None);
    for record in records(text, delimiter).take(10_000) {
        for field in record.iter().filter(|field| field.contains([',', '.'])) {
            match (parse_number(field, '.'), parse_number(field, ',')) {
                (Some(_), None) => points += 1,
                (None, Some(_)) => commas += 1,
                (Some(_), Some(_)) => drop(ambiguous.get_or_insert_with(|| field.to_owned())),
                (None, None) => {}
            }
        }
    }
    let mark = if commas > points || (commas == points && delimiter == b';') {
        ','
    } else {
        '.'
    };
    if let Some(field) = ambiguous
        && commas == points
        && delimiter == b';'
    {
        builder.warn(format!(
            "`{field}` can be read in two ways; the comma was taken as the decimal mark. Save as xlsx to be sure"
        ));
    }
    mark
}

fn typed(field: &str, decimal_mark: char) -> (Value, u16) {
    let trimmed = field.trim();
    // An account number would lose its leading zeros or its last digits.
    let is_code = trimmed.bytes().all(|byte| byte.is_ascii_digit())
        && (trimmed.len() > 15 || trimmed.len() > 1 && trimmed.starts_with('0'));
    if let Some(number) = parse_number(trimmed, decimal_mark)
        && !is_code
    {
        (Value::Number(number.value), u16::from(number.percent))
    } else if let Some(serial) = parse_date(trimmed) {
        (
            Value::Number(serial),
            if serial.fract() == 0.0 { 2 } else { 3 },
        )
    } else if trimmed.eq_ignore_ascii_case("true") || trimmed.eq_ignore_ascii_case("false") {
        (Value::Bool(trimmed.len() == 4), 0)
    } else {
        (Value::Text(field.replace("\r\n", "\n").into()), 0)
    }
}
