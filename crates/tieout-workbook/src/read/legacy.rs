//! xls, xlsb and ods, through calamine: values, merges, names and most formulas.

use std::io::Cursor;

use calamine::{Data, Ods, OdsError, Reader, SheetType, SheetVisible, Sheets, Xls, XlsError, Xlsb};
use rustc_hash::FxHashMap;

use super::builder::{Builder, WrittenName};
use super::error::ReadError;
use crate::formula::Role;
use crate::model::{Address, FileKind, Range, Sheet, Style, Value, Visibility, Workbook};
use crate::typed::parse_date;

/// calamine says only whether a number is a date or a duration. A style's id is its index here.
const FORMATS: [&str; 5] = [
    "",
    "yyyy-mm-dd",
    "yyyy-mm-dd hh:mm:ss",
    "hh:mm:ss",
    "[h]:mm:ss",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Xls,
    Xlsb,
    Ods,
}

type File<'a> = Sheets<Cursor<&'a [u8]>>;

pub(super) fn read(bytes: &[u8], format: Format) -> Result<Workbook, ReadError> {
    std::panic::catch_unwind(|| read_sheets(open(bytes, format)?, format))
        .unwrap_or(Err(ReadError::ReaderFailed))
}

fn open(bytes: &[u8], format: Format) -> Result<File<'_>, ReadError> {
    let bytes = Cursor::new(bytes);
    match format {
        Format::Xlsb => Xlsb::new(bytes)
            .map(Sheets::Xlsb)
            .map_err(ReadError::broken),
        Format::Xls => match Xls::new(bytes) {
            Err(XlsError::Password) => Err(ReadError::Encrypted),
            other => other.map(Sheets::Xls).map_err(ReadError::broken),
        },
        Format::Ods => match Ods::new(bytes) {
            Err(OdsError::Password) => Err(ReadError::Encrypted),
            other => other.map(Sheets::Ods).map_err(ReadError::broken),
        },
    }
}

fn read_sheets(mut file: File, format: Format) -> Result<Workbook, ReadError> {
    let sheets = file
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.typ != SheetType::Vba)
        .map(|sheet| Sheet {
            name: sheet.name.clone(),
            is_chart_sheet: sheet.typ == SheetType::ChartSheet,
            visibility: match sheet.visible {
                SheetVisible::Visible => Visibility::Visible,
                SheetVisible::Hidden => Visibility::Hidden,
                SheetVisible::VeryHidden => Visibility::VeryHidden,
            },
            ..Sheet::default()
        });
    // Built-in names, such as the print area, come as control characters.
    let names = file
        .defined_names()
        .iter()
        .filter(|(name, _)| !name.contains(char::is_control))
        .map(|(name, formula)| {
            let formula = if format == Format::Ods {
                from_open_formula(&format!("[{formula}]"))
            } else {
                formula.clone()
            };
            WrittenName {
                name: name.clone(),
                sheet: None,
                hidden: false,
                formula,
            }
        });
    let mut builder = Builder::new(
        FileKind::Legacy,
        sheets.collect(),
        &names.collect::<Vec<_>>(),
    )?;
    builder.workbook.styles = FORMATS
        .map(|code| Style {
            number_format: code.into(),
            ..Style::default()
        })
        .into();
    builder.workbook.date_1904 = match &file {
        Sheets::Xls(file) => file.has_1904_epoch(),
        Sheets::Xlsb(file) => file.has_1904_epoch(),
        _ => false,
    };
    builder.warn(
        "this file format gives no number formats, styles, sizes, hidden rows, tables, charts, pivots or comments, \
         and some formulas could be missing or not be read exactly; save it as xlsx to have them",
    );
    for index in 0..builder.workbook.sheets.len() {
        let name = builder.workbook.sheets[index].name.clone();
        if builder.workbook.sheets[index].is_chart_sheet {
            continue;
        }
        let mut formulas = FxHashMap::default();
        match file.worksheet_formula(&name) {
            Err(cause) => builder.warn(format!(
                "the formulas of sheet {name} could not be read ({cause})"
            )),
            Ok(written) => {
                for (at, text) in placed(&written) {
                    formulas.insert(
                        at,
                        builder.formula(&in_excel_syntax(format, text), at, Role::Cell, &[])?,
                    );
                }
            }
        }
        let values = file.worksheet_range(&name).map_err(ReadError::broken);
        for (at, data) in builder
            .tolerate(&format!("sheet {name}"), values)?
            .iter()
            .flat_map(placed)
        {
            let (value, style) = convert(data);
            builder.push(index, at, value, formulas.remove(&at), style)?;
        }
        // calamine leaves out a result that is the empty string.
        for (at, formula) in formulas {
            builder.push(index, at, Value::Text("".into()), Some(formula), 0)?;
        }
        let merges = match &mut file {
            Sheets::Xls(file) => file.merge_cells_by_sheet_name(&name).unwrap_or_default(),
            Sheets::Xlsb(file) => file.merge_cells_by_sheet_name(&name).unwrap_or_default(),
            _ => Vec::new(),
        };
        let address = |(row, col)| Address::new(row, col);
        builder.workbook.sheets[index].merges = merges
            .iter()
            .map(|merge| Range::new(address(merge.start), address(merge.end)))
            .collect();
    }
    Ok(builder.finish())
}

fn in_excel_syntax(format: Format, formula: &str) -> String {
    if format == Format::Ods {
        from_open_formula(formula)
    } else {
        formula.to_owned()
    }
}

fn placed<T: calamine::CellType>(
    range: &calamine::Range<T>,
) -> impl Iterator<Item = (Address, &T)> {
    let (top, left) = range.start().unwrap_or_default();
    let cells = range.used_cells().map(move |(row, col, content)| {
        (Address::new(top + row as u32, left + col as u32), content)
    });
    cells.filter(|(at, _)| Range::ALL.contains(*at))
}

fn convert(data: &Data) -> (Value, u16) {
    let text = |text: &str| (Value::Text(text.into()), 0);
    match data {
        Data::Int(number) => (Value::Number(*number as f64), 0),
        Data::Float(number) => (Value::finite(*number), 0),
        Data::String(content) => text(content),
        Data::Bool(flag) => (Value::Bool(*flag), 0),
        Data::Error(error) => (Value::Error(error.to_string().into()), 0),
        Data::DateTime(time) if time.is_duration() => (Value::finite(time.as_f64()), 4),
        Data::DateTime(time) => moment(time.as_f64()),
        Data::DateTimeIso(iso) => parse_date(iso).map_or_else(|| text(iso), moment),
        Data::DurationIso(iso) => match iso.parse::<jiff::SignedDuration>() {
            Ok(duration) => (Value::Number(duration.as_secs_f64() / 86_400.0), 4),
            Err(_) => text(iso),
        },
        Data::Empty => (Value::Empty, 0),
    }
}

/// With the style of a time, a date, or both.
fn moment(serial: f64) -> (Value, u16) {
    (
        Value::finite(serial),
        if serial < 1.0 {
            3
        } else {
            1 + u16::from(serial.fract() != 0.0)
        },
    )
}

/// Respells `of:=SUM([$Data.A1:.A3];2)` as `SUM(Data!A1:A3,2)`.
fn from_open_formula(formula: &str) -> String {
    let formula = formula
        .strip_prefix("of:")
        .unwrap_or(formula)
        .trim_start_matches('=');
    let outside_strings = formula.split('"').enumerate();
    outside_strings
        .map(|(index, part)| {
            if index % 2 == 0 {
                respell(part)
            } else {
                part.into()
            }
        })
        .collect::<Vec<_>>()
        .join("\"")
}

/// Respells a part of a formula that lies outside quotes. References stand in brackets.
fn respell(code: &str) -> String {
    let pieces = code.split(['[', ']']).enumerate().map(|(index, piece)| {
        if index % 2 == 1 && piece.contains('.') {
            respell_reference(piece)
        } else {
            piece.replace(';', ",").replace("COM.MICROSOFT.", "")
        }
    });
    pieces.collect()
}

/// `$Plan.A1:.B2` is `Plan!A1:B2`.
fn respell_reference(reference: &str) -> String {
    let corners: Vec<(&str, &str)> = reference
        .split(':')
        .filter_map(|corner| corner.rsplit_once('.'))
        .collect();
    let sheet = corners
        .first()
        .map_or("", |(sheet, _)| sheet.trim_start_matches('$'));
    let cells: Vec<&str> = corners.iter().map(|(_, cell)| *cell).collect();
    if sheet.is_empty() {
        cells.join(":")
    } else {
        format!("{sheet}!{}", cells.join(":"))
    }
}
