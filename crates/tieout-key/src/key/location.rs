//! A range as a key writes it, such as `'Q3 sales'!F2:F40` or `[model.xlsx]DCF!C40`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use tieout_workbook::{Area, Range, Workbook};

/// A range of the reference, such as `'Q3 sales'!F2:F40`. Without a sheet it means the first, and `Notes!` is a whole
/// sheet. Where the reference has several files, put the file's name in front: `[model.xlsx]DCF!C40`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub struct Location {
    pub file: Option<String>,
    pub sheet: Option<String>,
    pub range: Range,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "{0:?} is no range; write it as Sheet!B2:D9, with quotes round a sheet's name that has spaces"
)]
pub struct NotARange(String);

impl Location {
    pub fn new(sheet: Option<&str>, range: Range) -> Self {
        Self {
            file: None,
            sheet: sheet.map(String::from),
            range,
        }
    }

    pub(crate) fn of(workbook: &Workbook, area: Area) -> Self {
        Self::new(Some(&workbook.sheets[area.sheet].name), area.range)
    }

    /// Sheets' names are compared in any case, and without outer spaces if nothing else fits.
    pub(crate) fn area_in(&self, workbook: &Workbook) -> Option<Area> {
        let sheet = match &self.sheet {
            Some(name) => sheet_named(workbook, name)?,
            None if workbook.sheets.is_empty() => return None,
            None => 0,
        };
        Some(Area {
            sheet,
            range: self.range,
        })
    }
}

pub(crate) fn sheet_named(workbook: &Workbook, name: &str) -> Option<usize> {
    let wanted = name.trim().to_lowercase();
    workbook.sheet_index(name).or_else(|| {
        let mut sheets = workbook.sheets.iter();
        sheets.position(|sheet| sheet.name.trim().to_lowercase() == wanted)
    })
}

impl FromStr for Location {
    type Err = NotARange;

    fn from_str(written: &str) -> Result<Self, NotARange> {
        let text = written.trim().trim_start_matches('=');
        let (file, text) = match text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            Some((file, rest)) => (Some(file.to_owned()), rest),
            None => (None, text),
        };
        let (sheet, cells) = match text.rsplit_once('!') {
            Some((sheet, cells)) => (Some(unquoted(sheet)), cells),
            None => (None, text),
        };
        let range = if sheet.is_some() && cells.is_empty() {
            Range::ALL
        } else {
            Range::parse(cells).ok_or_else(|| NotARange(written.into()))?
        };
        Ok(Self { file, sheet, range })
    }
}

fn unquoted(sheet: &str) -> String {
    match sheet
        .strip_prefix('\'')
        .and_then(|rest| rest.strip_suffix('\''))
    {
        Some(inner) => inner.replace("''", "'"),
        None => sheet.to_owned(),
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(f, "[{file}]")?;
        }
        match &self.sheet {
            Some(sheet) if sheet.chars().all(char::is_alphanumeric) => write!(f, "{sheet}!")?,
            Some(sheet) => write!(f, "'{}'!", sheet.replace('\'', "''"))?,
            None => return write!(f, "{}", self.range),
        }
        if self.range == Range::ALL {
            return Ok(());
        }
        write!(f, "{}", self.range)
    }
}

impl TryFrom<String> for Location {
    type Error = NotARange;

    fn try_from(text: String) -> Result<Self, NotARange> {
        text.parse()
    }
}

impl From<Location> for String {
    fn from(location: Location) -> Self {
        location.to_string()
    }
}
