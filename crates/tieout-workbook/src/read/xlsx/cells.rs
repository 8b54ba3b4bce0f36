//! The rows and cells of a worksheet, and the shared strings: the two things that can be huge, so they stream.

use arcstr::ArcStr;
use jiff::civil::Time;
use quick_xml::events::{BytesStart, Event};
use rustc_hash::FxHashMap;

use super::xml::{Element, Stream, cut_off, is_true, unescaped};
use crate::formula::{FormulaId, Role};
use crate::model::{Address, Origin, Place, Range, StyleId, Track, Value};
use crate::read::builder::Builder;
use crate::read::error::ReadError;
use crate::typed::parse_date;

/// The most cells that the array formulas of one sheet may add to those in the file.
const MAX_ARRAY_CELLS: u64 = 1_000_000;

pub(super) fn read_shared_strings(
    mut stream: Stream,
    strings: &mut Vec<ArcStr>,
    builder: &mut Builder,
) -> Result<(), ReadError> {
    let (mut buffer, mut inner, mut text) = (Vec::new(), Vec::new(), String::new());
    loop {
        match stream.next(&mut buffer)? {
            Event::Start(start) if start.local_name().as_ref() == "si" => {
                text.clear();
                read_runs(&mut stream, &mut inner, &mut text)?;
                builder.count_content(text.len() + 32)?;
                strings.push(unescaped(&text).into());
            }
            Event::Empty(start) if start.local_name().as_ref() == "si" => {
                builder.count_content(8)?;
                strings.push(ArcStr::new());
            }
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}

/// Joins the runs of the string that was just opened, without the phonetic guides of Japanese text.
fn read_runs(stream: &mut Stream, buffer: &mut Vec<u8>, out: &mut String) -> Result<(), ReadError> {
    let mut depth = 0usize;
    loop {
        match stream.next(buffer)? {
            Event::Start(start) => match start.local_name().as_ref() {
                "t" => stream.text(buffer, out)?,
                "rPh" => drop(stream.element(&start)?),
                _ => depth += 1,
            },
            Event::End(_) if depth == 0 => return Ok(()),
            Event::End(_) => depth -= 1,
            Event::Eof => return Err(cut_off()),
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    #[default]
    Number,
    SharedString,
    Text,
    Bool,
    Error,
    IsoDate,
}

/// The cell being read.
#[derive(Default)]
struct OpenCell {
    at: Address,
    kind: Kind,
    style: StyleId,
    spills: bool,
    has_value: bool,
    formula: Option<FormulaId>,
}

pub(super) struct CellReader<'a> {
    builder: &'a mut Builder,
    strings: &'a [ArcStr],
    sheet: usize,
    /// Where a cell without an address goes.
    next: Address,
    next_row: u32,
    cell: OpenCell,
    text: String,
    /// The latest formula of each column, and of the whole sheet.
    above: Vec<Option<FormulaId>>,
    latest: Option<FormulaId>,
    shared: FxHashMap<u32, FormulaId>,
    arrays: Vec<(Range, FormulaId)>,
    first_bad_cell: Option<Address>,
}

impl<'a> CellReader<'a> {
    pub(super) fn new(builder: &'a mut Builder, strings: &'a [ArcStr], sheet: usize) -> Self {
        Self {
            builder,
            strings,
            sheet,
            next: Address::default(),
            next_row: 0,
            cell: OpenCell::default(),
            text: String::new(),
            above: Vec::new(),
            latest: None,
            shared: FxHashMap::default(),
            arrays: Vec::new(),
            first_bad_cell: None,
        }
    }

    /// Reads to the end of `sheetData`. On an error, the cells before it stay.
    pub(super) fn read(mut self, stream: &mut Stream) -> Result<(), ReadError> {
        let result = self.read_rows(stream);
        self.fill_arrays()?;
        if let Some(at) = self.first_bad_cell {
            let part = format!("sheet {}", self.builder.workbook.sheets[self.sheet].name);
            self.builder.tolerate::<()>(
                &part,
                Err(ReadError::broken(format!("cell {at} cannot be read"))),
            )?;
        }
        result
    }

    fn read_rows(&mut self, stream: &mut Stream) -> Result<(), ReadError> {
        let (mut buffer, mut inner, mut formula) = (Vec::new(), Vec::new(), String::new());
        loop {
            match stream.next(&mut buffer)? {
                Event::Start(start) => match local(start.name().0) {
                    "c" => self.open_cell(&start),
                    "v" => {
                        self.cell.has_value = true;
                        self.text.clear();
                        stream.text(&mut inner, &mut self.text)?;
                    }
                    "f" => {
                        formula.clear();
                        stream.text(&mut inner, &mut formula)?;
                        self.formula(&start, &formula)?;
                    }
                    "is" => {
                        (self.cell.has_value, self.cell.kind) = (true, Kind::Text);
                        self.text.clear();
                        read_runs(stream, &mut inner, &mut self.text)?;
                    }
                    "row" => self.open_row(&start),
                    _ => drop(stream.element(&start)?),
                },
                Event::Empty(start) => match local(start.name().0) {
                    "c" => {
                        self.open_cell(&start);
                        self.close_cell()?;
                    }
                    "v" => self.cell.has_value = true,
                    "f" => self.formula(&start, "")?,
                    "row" => self.open_row(&start),
                    _ => {}
                },
                Event::End(end) => match local(end.name().0) {
                    "c" => self.close_cell()?,
                    "sheetData" => return Ok(()),
                    _ => {}
                },
                Event::Eof => return Err(cut_off()),
                _ => {}
            }
        }
    }

    fn open_row(&mut self, start: &BytesStart) {
        let (mut row, mut track, mut styled) = (self.next_row, Track::default(), false);
        for attribute in start.attributes().with_checks(false).flatten() {
            let value = &*attribute.value;
            match attribute.key.0 {
                "r" => {
                    row = value
                        .parse::<u32>()
                        .map_or(row, |number| number.saturating_sub(1))
                }
                "ht" => {
                    track.size = value
                        .parse()
                        .ok()
                        .filter(|height| (0.0..=1000.0).contains(height))
                }
                "customHeight" => track.custom_size = is_true(value),
                "hidden" => track.hidden = is_true(value),
                "s" => track.style = value.parse().unwrap_or(0),
                "customFormat" => styled = is_true(value),
                _ => {}
            }
        }
        track.style *= StyleId::from(styled);
        (self.next, self.next_row) = (Address::new(row, 0), row.saturating_add(1));
        if track != Track::default() && Range::ALL.contains(self.next) {
            self.builder.workbook.sheets[self.sheet]
                .rows
                .insert(row, track);
        }
    }

    fn open_cell(&mut self, start: &BytesStart) {
        let mut cell = OpenCell {
            at: self.next,
            ..OpenCell::default()
        };
        for attribute in start.attributes().with_checks(false).flatten() {
            let value = &*attribute.value;
            match attribute.key.0 {
                "r" => {
                    cell.at = Address::parse(value).unwrap_or(Address::new(self.next.row, u32::MAX))
                }
                "s" => cell.style = value.parse().unwrap_or(0),
                "cm" => cell.spills = true,
                "t" => {
                    cell.kind = match value {
                        "s" => Kind::SharedString,
                        "str" | "inlineStr" => Kind::Text,
                        "b" => Kind::Bool,
                        "e" => Kind::Error,
                        "d" => Kind::IsoDate,
                        _ => Kind::Number,
                    }
                }
                _ => {}
            }
        }
        self.next = Address::new(cell.at.row, cell.at.col.saturating_add(1));
        self.cell = cell;
        self.text.clear();
    }

    fn close_cell(&mut self) -> Result<(), ReadError> {
        let OpenCell {
            at, style, formula, ..
        } = self.cell;
        let value = if Range::ALL.contains(at) {
            self.value()
        } else {
            None
        };
        match value {
            None => drop(self.first_bad_cell.get_or_insert(Address::new(
                at.row.min(Range::ALL.end.row),
                at.col.min(Range::ALL.end.col),
            ))),
            Some(Value::Empty) if style == 0 && formula.is_none() => {}
            Some(value) => {
                if matches!(self.cell.kind, Kind::Text | Kind::Error) {
                    self.builder.count_content(self.text.len())?;
                }
                self.builder.push(self.sheet, at, value, formula, style)?;
            }
        }
        Ok(())
    }

    fn value(&self) -> Option<Value> {
        let trimmed = self.text.trim_ascii();
        Some(match self.cell.kind {
            _ if !self.cell.has_value => Value::Empty,
            Kind::Text => Value::Text(unescaped(&self.text).into()),
            _ if trimmed.is_empty() => Value::Empty,
            Kind::Number => fast_float2::parse(trimmed)
                .map_or_else(|_| Value::Text(trimmed.into()), Value::finite),
            Kind::SharedString => {
                Value::Text(self.strings.get(trimmed.parse::<usize>().ok()?)?.clone())
            }
            Kind::Bool => Value::Bool(is_true(trimmed)),
            Kind::Error => Value::Error(trimmed.into()),
            Kind::IsoDate => match iso_serial(trimmed, self.builder.workbook.date_1904) {
                Some(serial) => Value::Number(serial),
                None => Value::Text(trimmed.into()),
            },
        })
    }

    fn formula(&mut self, start: &BytesStart, text: &str) -> Result<(), ReadError> {
        let at = self.cell.at;
        if !Range::ALL.contains(at) {
            return Ok(());
        }
        let (mut group, mut fills_range) = (None, false);
        for attribute in start.attributes().with_checks(false).flatten() {
            match (attribute.key.0, &*attribute.value) {
                ("si", index) => group = index.parse::<u32>().ok(),
                ("t", "array" | "dataTable") => fills_range = true,
                _ => {}
            }
        }
        self.cell.formula = if fills_range {
            Some(self.range_formula(&Element::from(start), text)?)
        } else if text.is_empty() {
            group.and_then(|group| self.shared.get(&group).copied())
        } else {
            let col = at.col as usize;
            self.above.resize(self.above.len().max(col + 1), None);
            let id = self
                .builder
                .formula(text, at, Role::Cell, &[self.above[col], self.latest])?;
            (self.above[col], self.latest) = (Some(id), Some(id));
            self.shared.extend(group.map(|group| (group, id)));
            Some(id)
        };
        Ok(())
    }

    fn range_formula(&mut self, element: &Element, text: &str) -> Result<FormulaId, ReadError> {
        let at = self.cell.at;
        let range = element
            .range("ref")
            .filter(|range| range.start == at)
            .unwrap_or(at.into());
        let id = if element.text_of("t") == "array" {
            self.builder.formula(
                text,
                at,
                Role::Array {
                    range,
                    spills: self.cell.spills,
                },
                &[],
            )?
        } else {
            let (row_input, column_input) = match (element.is_set("dt2D"), element.is_set("dtr")) {
                (true, _) => table_input(element, "r1", "del1")
                    .zip(table_input(element, "r2", "del2"))
                    .unzip(),
                (false, true) => (table_input(element, "r1", "del1"), None),
                (false, false) => (None, table_input(element, "r1", "del1")),
            };
            let [row, column] = [row_input, column_input]
                .map(|input| input.map(|at| at.to_string()).unwrap_or_default());
            self.builder.formula(
                &format!("TABLE({row},{column})"),
                at,
                Role::DataTable {
                    range,
                    row_input,
                    column_input,
                },
                &[],
            )?
        };
        if range.size() > 1 {
            self.arrays.push((range, id));
        }
        Ok(id)
    }

    /// Files write an array formula only in its first cell. The others look like constants, or are absent.
    fn fill_arrays(&mut self) -> Result<(), ReadError> {
        self.builder.workbook.sheets[self.sheet].sort_cells();
        let (mut absent, mut budget) = (Vec::new(), MAX_ARRAY_CELLS);
        for &(range, id) in &self.arrays {
            let sheet = &mut self.builder.workbook.sheets[self.sheet];
            budget = budget.checked_sub(range.size()).ok_or(ReadError::TooLarge(
                "1 million cells of array formulas on a sheet",
            ))?;
            let has_results = sheet
                .cell(range.start)
                .is_some_and(|first| first.origin == Origin::Stored);
            for at in range.addresses().skip(1) {
                match sheet.index_of(at).map(|index| &mut sheet.cells[index]) {
                    Some(cell) if cell.formula.is_some() => {}
                    Some(cell) => {
                        // A library that drops the first cell's result leaves the others behind, out of date.
                        if !has_results && !cell.value.is_blank() {
                            let left = std::mem::replace(&mut cell.value, Value::Empty);
                            self.builder.workbook.leftovers.insert(
                                Place {
                                    sheet: self.sheet,
                                    at,
                                },
                                left,
                            );
                        }
                        cell.give_formula(id);
                    }
                    None => absent.push((at, id)),
                }
            }
        }
        absent
            .into_iter()
            .try_for_each(|(at, id)| self.builder.push(self.sheet, at, Value::Empty, Some(id), 0))
    }
}

fn table_input(element: &Element, name: &str, deleted: &str) -> Option<Address> {
    if element.is_set(deleted) {
        return None;
    }
    Address::parse(element.text_of(name))
}

/// An ISO date, time or duration as a number of days.
fn iso_serial(text: &str, date_1904: bool) -> Option<f64> {
    // Excel writes more decimals of a second than the library reads.
    let nanoseconds = text.find('.').and_then(|point| text.get(..point + 10));
    let text = nanoseconds.unwrap_or(text).trim_end_matches('Z');
    if let Some(serial) = parse_date(text) {
        return Some(if date_1904 { serial - 1462.0 } else { serial });
    }
    let length = match text.parse::<Time>() {
        Ok(time) => time.duration_since(Time::midnight()),
        Err(_) => text.parse().ok()?,
    };
    Some(length.as_secs_f64() / 86_400.0)
}

/// A tag's name without its prefix. Cheaper than the library's search for the one-letter names that fill a sheet.
fn local(name: &str) -> &str {
    if name.len() == 1 {
        name
    } else {
        name.rsplit(':').next().unwrap_or(name)
    }
}
