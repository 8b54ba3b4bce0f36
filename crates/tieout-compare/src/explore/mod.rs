//! Questions about one calculated workbook: [`what_if`] changes inputs, and [`trace`] follows references.

mod trace;
mod what_if;

pub use trace::{Direction, Step, Trace, trace};
pub use what_if::{Outcome, WhatIf, what_if};

use tieout_workbook::{Address, Area, Place, Range, Workbook, quoted_sheet_name};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ExploreError {
    #[error("it has no sheet named {sheet:?}; its sheets are {sheets}")]
    NoSheet { sheet: String, sheets: String },
    #[error("{0:?} does not say which sheet it is on; write it like Inputs!B4")]
    WhichSheet(String),
    #[error("{0:?} is no cell, range or name in it; write it like Inputs!B4")]
    NoReference(String),
    #[error("{0:?} is more than one cell; name a single one")]
    ManyCells(String),
    #[error("{0:?} sets nothing; write it like Inputs!B4=0.11")]
    NoSetting(String),
    #[error("{0:?} is a formula; only values can be set")]
    Formula(String),
}

/// Reads a cell, range or name. A sheet's name needs no quotes, since a shell takes them away.
fn find_area(workbook: &Workbook, text: &str) -> Result<Area, ExploreError> {
    let text = text.trim();
    let (sheet, rest) = match text.rsplit_once('!') {
        Some((name, rest)) => (find_sheet(workbook, name)?, rest),
        None if workbook.sheets.len() > 1 && Range::parse(text).is_some() => {
            return Err(ExploreError::WhichSheet(text.into()));
        }
        None => (0, text),
    };
    if let Some(range) = Range::parse(rest) {
        return Ok(Area { sheet, range });
    }
    match workbook.areas_of(rest, sheet)[..] {
        [area] if !rest.contains(['(', '+', '*', '=']) => Ok(area),
        _ => Err(ExploreError::NoReference(text.into())),
    }
}

fn find_sheet(workbook: &Workbook, name: &str) -> Result<usize, ExploreError> {
    let quoted = name
        .strip_prefix('\'')
        .and_then(|name| name.strip_suffix('\''));
    let name = quoted.map_or(name.into(), |name| name.replace("''", "'"));
    workbook.sheet_index(&name).ok_or_else(|| {
        let names: Vec<&str> = workbook.sheets.iter().map(|sheet| &*sheet.name).collect();
        ExploreError::NoSheet {
            sheet: name,
            sheets: names.join(", "),
        }
    })
}

fn find_place(workbook: &Workbook, text: &str) -> Result<Place, ExploreError> {
    let Area { sheet, range } = find_area(workbook, text)?;
    if range.size() > 1 {
        return Err(ExploreError::ManyCells(text.into()));
    }
    Ok(on_sheet(sheet, range.start))
}

fn on_sheet(sheet: usize, at: Address) -> Place {
    Place { sheet, at }
}

/// Such as `'Cash flow'!B4`.
fn full_name(workbook: &Workbook, place: Place) -> String {
    format!(
        "{}!{}",
        quoted_sheet_name(&workbook.sheets[place.sheet].name),
        place.at
    )
}
