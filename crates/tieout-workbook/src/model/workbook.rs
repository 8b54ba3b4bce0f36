//! A whole workbook.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Area, Cause, Cell, Data, Links, Origin, Place, Sheet, Style, StyleId, Theme, Value};
use crate::formula::{Formula, Symbols};
use crate::number_format::{self, Shown};

/// The most points that one chart series reads.
const MAX_CHART_POINTS: usize = 100_000;

/// The kind of file that a workbook came from, which decides how much of the model it can fill.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FileKind {
    /// xlsx or xlsm: everything.
    #[default]
    OpenXml,
    /// xls, xlsb or ods: values, merges and most formulas.
    Legacy,
    /// csv or tsv: values.
    Delimited,
}

#[derive(Clone, Debug)]
pub struct DefinedName {
    pub name: String,
    /// The sheet that it is local to.
    pub sheet: Option<usize>,
    pub hidden: bool,
    pub formula: Formula,
}

#[derive(Clone, Debug, Default)]
pub struct Workbook {
    pub kind: FileKind,
    pub sheets: Vec<Sheet>,
    pub names: Arc<[DefinedName]>,
    /// Never empty.
    pub styles: Arc<[Style]>,
    pub theme: Theme,
    /// Whether day 0 is 1 January 1904.
    pub date_1904: bool,
    /// What could not be read or computed.
    pub warnings: Vec<String>,
    /// Whether part of the file is broken, so that content may be missing.
    pub damaged: bool,
    /// Whether a script wrote the file, and stored 0 or empty text for the results that it could not compute.
    pub(crate) has_placeholders: bool,
    /// What the file holds in the other cells of an array or what-if table whose first cell has no result.
    pub(crate) leftovers: FxHashMap<Place, Value>,
    /// Whether a text such as `1/2/2025` means 1 February.
    pub(crate) day_first: bool,
    /// Whether circular formulas are iterated.
    pub(crate) iterates: bool,
    /// Excel's "precision as displayed".
    pub(crate) rounds_as_shown: bool,
    /// The names of the files that formulas call `[1]`, `[2]` and so on.
    pub(crate) linked_files: Vec<String>,
    pub(crate) links: Arc<Links>,
    /// For the formulas that the engine could not compute, or computed without their array flag.
    pub(crate) causes: Arc<FxHashMap<Place, Arc<Cause>>>,
    pub(crate) formulas: Arc<[Formula]>,
    pub(crate) symbols: Arc<Symbols>,
}

impl Workbook {
    /// Finds a sheet by name, in any letter case.
    pub fn sheet_index(&self, name: &str) -> Option<usize> {
        self.symbols.sheet(name)
    }

    pub fn cell(&self, place: Place) -> Option<&Cell> {
        self.sheets.get(place.sheet)?.cell(place.at)
    }

    pub fn value(&self, place: Place) -> &Value {
        self.cell(place).map_or(&Value::Empty, |cell| &cell.value)
    }

    /// After a calculation: why the engine has no result for a cell, or took one value where its formula has many.
    pub fn cause(&self, place: Place) -> Option<&Cause> {
        self.causes.get(&place).map(|cause| &**cause)
    }

    pub fn style(&self, id: StyleId) -> &Style {
        self.styles.get(usize::from(id)).unwrap_or(&self.styles[0])
    }

    pub fn formula(&self, cell: &Cell) -> Option<&Formula> {
        self.formulas.get(cell.formula?.index())
    }

    /// A cell's formula as it is written there, with its `=`.
    pub fn formula_text(&self, cell: &Cell) -> Option<String> {
        self.formula(cell).map(|formula| formula.text_at(cell.at))
    }

    /// Types a value over a cell that exists.
    pub fn overwrite(&mut self, place: Place, value: Value) {
        let sheet = self.sheets.get_mut(place.sheet);
        if let Some(cell) = sheet.and_then(|sheet| {
            sheet
                .index_of(place.at)
                .map(|index| &mut sheet.cells[index])
        }) {
            (cell.value, cell.formula, cell.origin) = (value, None, Origin::Constant);
        }
    }

    /// Each distinct formula, of cells and of names.
    pub(crate) fn all_formulas(&self) -> impl Iterator<Item = &Formula> {
        self.formulas
            .iter()
            .chain(self.names.iter().map(|name| &name.formula))
    }

    /// Every cell that has a formula.
    pub fn formula_cells(&self) -> impl Iterator<Item = (Place, &Cell, &Formula)> {
        self.sheets
            .iter()
            .enumerate()
            .flat_map(move |(sheet, content)| {
                content.cells.iter().filter_map(move |cell| {
                    Some((Place { sheet, at: cell.at }, cell, self.formula(cell)?))
                })
            })
    }

    /// Whether a cell's value is what a script stored in place of a result.
    pub(crate) fn is_placeholder(&self, cell: &Cell) -> bool {
        self.has_placeholders && cell.origin == Origin::Stored && cell.value.is_nought()
    }

    /// A cell's value in its number format.
    pub fn shown(&self, cell: &Cell) -> Shown {
        number_format::show(
            &cell.value,
            &self.style(cell.style).number_format,
            self.date_1904,
        )
    }

    /// Whether a cell's number is formatted as a day, so that its meaning depends on the date system.
    pub fn is_date(&self, cell: &Cell) -> bool {
        matches!(cell.value, Value::Number(_))
            && number_format::is_date(&self.style(cell.style).number_format)
    }

    /// A cell's value with a date counted from 1900, whatever the workbook's date system.
    pub fn value_from_1900(&self, cell: &Cell) -> Value {
        match cell.value {
            Value::Number(serial) if self.date_1904 && self.is_date(cell) => {
                Value::Number(serial + 1462.0)
            }
            _ => cell.value.clone(),
        }
    }

    /// What a chart shows for a series or title: its cells as they are now, or else what the file stores.
    pub fn chart_values(&self, data: &Data) -> Vec<Value> {
        let areas = data
            .reference
            .as_deref()
            .map(|text| self.areas_of(text, 0))
            .unwrap_or_default();
        if areas.is_empty() {
            return data.stored.clone();
        }
        let values = areas.into_iter().flat_map(|Area { sheet, mut range }| {
            let sheet = &self.sheets[sheet];
            if range.size() > MAX_CHART_POINTS as u64 {
                let last_row = sheet.cells.last().map_or(0, |cell| cell.at.row);
                range.end.row = last_row.clamp(range.start.row, range.end.row);
            }
            range.addresses().map(|at| sheet.value(at).clone())
        });
        values.take(MAX_CHART_POINTS).collect()
    }
}
