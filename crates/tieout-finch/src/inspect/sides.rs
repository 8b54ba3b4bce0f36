//! A task's opened files, and finding in them what a model names.

use tieout_compare::{File, Task};
use tieout_workbook::{Area, Range, Sheet, Workbook};

use crate::FileRole;

const NAMED_SHEETS: usize = 50;

pub(super) struct Sides<'a> {
    pub(super) source: &'a [File],
    pub(super) reference: &'a [File],
    pub(super) output: &'a [File],
    pub(super) reference_text: &'a str,
    pub(super) output_text: &'a str,
}

/// A model's mistake, in words that help it to try again.
#[derive(Debug, thiserror::Error)]
pub(super) enum Miss {
    #[error("The {0} has no such {1}. list_sheets names what it has.")]
    Absent(FileRole, &'static str),
    #[error("{0:?} is no range. Write a sheet's name, `!` and the cells.")]
    NoRange(String),
    #[error(
        "{0:?} is no range of this file. Write one of its sheets, `!` and the cells. Its sheets are {1}."
    )]
    NotInFile(String, String),
    #[error("{0:?} is not one cell.")]
    NoCell(String),
    #[error("It cannot be drawn: {0}")]
    Undrawable(#[from] tieout_document::Error),
}

/// Cells of one of a side's workbooks.
#[derive(Clone, Copy)]
pub(super) struct Cells<'a> {
    pub(super) workbook: &'a Workbook,
    pub(super) area: Area,
}

impl Miss {
    /// For an address that is in none of these workbooks. It names the sheets that they have.
    pub(super) fn of_address<'a>(
        address: &str,
        workbooks: impl Iterator<Item = &'a Workbook>,
    ) -> Self {
        let sheets = workbooks
            .flat_map(|workbook| &workbook.sheets)
            .take(NAMED_SHEETS);
        let names: Vec<String> = sheets.map(quoted_name).collect();
        Self::NotInFile(address.into(), names.join(", "))
    }
}

impl<'a> Cells<'a> {
    pub(super) fn sheet(self) -> &'a Sheet {
        &self.workbook.sheets[self.area.sheet]
    }
}

impl<'a> Sides<'a> {
    /// With no output.
    pub(super) fn of_task(task: &'a Task) -> Self {
        let reference = task.reference();
        Self {
            source: task.sources(),
            reference: &reference.files,
            reference_text: &reference.text,
            output: &[],
            output_text: "",
        }
    }

    pub(super) fn files(&self, side: FileRole) -> &'a [File] {
        match side {
            FileRole::Source => self.source,
            FileRole::Reference => self.reference,
            FileRole::Output => self.output,
        }
    }

    /// The answer in words.
    pub(super) fn text(&self, side: FileRole) -> &'a str {
        match side {
            FileRole::Source => "",
            FileRole::Reference => self.reference_text,
            FileRole::Output => self.output_text,
        }
    }

    /// All of a side's files, or the one with this name.
    pub(super) fn named(&self, side: FileRole, name: &str) -> impl Iterator<Item = &'a File> {
        let files = self.files(side).iter();
        files.filter(move |file| name.is_empty() || file.name.eq_ignore_ascii_case(name))
    }

    /// The first place that `address` can mean: a range with or without its sheet, a sheet alone, or a defined name.
    pub(super) fn cells(
        &self,
        side: FileRole,
        file: &str,
        address: &str,
    ) -> Result<Cells<'a>, Miss> {
        let mut workbooks = self.named(side, file).filter_map(File::workbook).peekable();
        if workbooks.peek().is_none() {
            return Err(Miss::Absent(side, "workbook"));
        }
        let found = self.places(side, file, address).next();
        found.ok_or_else(|| Miss::of_address(address, workbooks))
    }

    pub(super) fn places(
        &self,
        side: FileRole,
        file: &str,
        address: &str,
    ) -> impl Iterator<Item = Cells<'a>> {
        let workbooks = self.named(side, file).filter_map(File::workbook);
        workbooks.filter_map(move |workbook| {
            Some(Cells {
                workbook,
                area: area(workbook, address.trim())?,
            })
        })
    }
}

pub(super) fn area(workbook: &Workbook, address: &str) -> Option<Area> {
    if let Some(sheet) = sheet_named(workbook, address) {
        return Some(Area {
            sheet,
            range: workbook.sheets[sheet].used_range().unwrap_or_default(),
        });
    }
    match address.rsplit_once('!') {
        Some((sheet, range)) => Some(Area {
            sheet: sheet_named(workbook, sheet)?,
            range: Range::parse(range)?,
        }),
        None => workbook.areas_of(address, 0).first().copied(),
    }
}

/// Models quote a sheet's name or do not, whatever it holds.
fn sheet_named(workbook: &Workbook, name: &str) -> Option<usize> {
    let unquoted = name
        .strip_prefix(['\'', '"'])
        .and_then(|name| name.strip_suffix(['\'', '"']));
    workbook
        .sheet_index(name)
        .or_else(|| workbook.sheet_index(&unquoted?.replace("''", "'")))
}

/// As a formula would write it.
pub(super) fn address(sheet: &Sheet, range: impl Into<Range>) -> String {
    format!("{}!{}", quoted_name(sheet), range.into())
}

fn quoted_name(sheet: &Sheet) -> String {
    format!("'{}'", sheet.name.replace('\'', "''"))
}
