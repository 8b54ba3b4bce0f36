//! What all readers share: storing each formula once, and counting against the limits.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::error::{MAX_CELLS, MAX_CONTENT_BYTES, MAX_SHEETS, ReadError};
use crate::formula::{Formula, FormulaId, Role, Symbols};
use crate::model::{Address, Cell, DefinedName, FileKind, Origin, Sheet, Style, Value, Workbook};

/// A defined name as the file has it.
pub(super) struct WrittenName {
    pub name: String,
    pub sheet: Option<usize>,
    pub hidden: bool,
    pub formula: String,
}

pub(super) struct Builder {
    pub workbook: Workbook,
    formulas: Vec<Formula>,
    by_hash: FxHashMap<u64, FormulaId>,
    scratch: String,
    cells: usize,
    content_bytes: usize,
}

impl Builder {
    /// Formulas can name any sheet, so all sheets are declared before cells are read.
    pub(super) fn new(
        kind: FileKind,
        sheets: Vec<Sheet>,
        names: &[WrittenName],
    ) -> Result<Self, ReadError> {
        if sheets.len() > MAX_SHEETS {
            return Err(ReadError::TooLarge("2,000 sheets"));
        }
        let symbols = Symbols::new(
            sheets.iter().map(|sheet| sheet.name.as_str()),
            names.iter().map(|name| (name.name.as_str(), name.sheet)),
        );
        let names = names.iter().map(|name| DefinedName {
            name: name.name.clone(),
            sheet: name.sheet,
            hidden: name.hidden,
            formula: Formula::parse(&name.formula, Address::default(), Role::Cell, &symbols),
        });
        let (names, styles) = (names.collect(), [Style::default()].into());
        let workbook = Workbook {
            kind,
            sheets,
            names,
            styles,
            symbols: symbols.into(),
            ..Workbook::default()
        };
        Ok(Self {
            workbook,
            formulas: Vec::new(),
            by_hash: FxHashMap::default(),
            scratch: String::new(),
            cells: 0,
            content_bytes: 0,
        })
    }

    /// The id of a formula. Most repeat a neighbour's, and seeing that is much cheaper than parsing.
    pub(super) fn formula(
        &mut self,
        text: &str,
        at: Address,
        role: Role,
        neighbours: &[Option<FormulaId>],
    ) -> Result<FormulaId, ReadError> {
        for &id in neighbours.iter().flatten() {
            let known = &self.formulas[id.index()];
            self.scratch.clear();
            known.write(&mut self.scratch, at);
            if known.role == role && self.scratch == text {
                return Ok(id);
            }
        }
        let formula = Formula::parse(text, at, role, &self.workbook.symbols);
        let fresh = FormulaId::new(self.formulas.len());
        let known = *self
            .by_hash
            .entry(FxBuildHasher.hash_one(&formula))
            .or_insert(fresh);
        if self.formulas.get(known.index()) == Some(&formula) {
            return Ok(known);
        }
        self.count_content(
            6 * text.len() + size_of::<Formula>() + size_of_val(&*formula.references),
        )?;
        self.formulas.push(formula);
        Ok(fresh)
    }

    pub(super) fn count_content(&mut self, bytes: usize) -> Result<(), ReadError> {
        self.content_bytes += bytes;
        if self.content_bytes > MAX_CONTENT_BYTES {
            Err(ReadError::TooLarge("400 MB of text, formulas and pictures"))
        } else {
            Ok(())
        }
    }

    /// Adds a cell. With a formula, the value is its stored result, or unknown.
    pub(super) fn push(
        &mut self,
        sheet: usize,
        at: Address,
        value: Value,
        formula: Option<FormulaId>,
        style: u16,
    ) -> Result<(), ReadError> {
        self.cells += 1;
        if self.cells > MAX_CELLS {
            return Err(ReadError::TooLarge("12 million cells"));
        }
        let mut cell = Cell {
            at,
            value,
            formula: None,
            style,
            origin: Origin::Constant,
        };
        if let Some(formula) = formula {
            cell.give_formula(formula);
        }
        self.workbook.sheets[sheet].cells.push(cell);
        Ok(())
    }

    pub(super) fn warn(&mut self, warning: impl Into<String>) {
        self.workbook.warnings.push(warning.into());
    }

    /// Notes a broken part and goes on. Only a passed limit ends the reading.
    pub(super) fn tolerate<T>(
        &mut self,
        part: &str,
        result: Result<T, ReadError>,
    ) -> Result<Option<T>, ReadError> {
        match result {
            Err(ReadError::Broken(cause)) => {
                self.workbook.damaged = true;
                self.warn(format!(
                    "{part} is damaged ({cause}); some of it may be missing"
                ));
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    pub(super) fn finish(mut self) -> Workbook {
        for sheet in &mut self.workbook.sheets {
            sheet.sort_cells();
            sheet.cells.shrink_to_fit();
        }
        Workbook {
            formulas: self.formulas.into(),
            ..self.workbook
        }
    }
}

impl Cell {
    /// Makes the cell's value the stored result of a formula.
    pub(super) fn give_formula(&mut self, formula: FormulaId) {
        self.formula = Some(formula);
        self.origin = Origin::Stored;
        if matches!(self.value, Value::Empty | Value::Unknown) {
            (self.value, self.origin) = (Value::Unknown, Origin::Unknown);
        }
    }
}
