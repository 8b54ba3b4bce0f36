//! The values that a workbook keeps from the files that it links to.

use super::{Area, Range, Sheet};

/// Formulas call the files `[1]`, `[2]` and so on.
#[derive(Debug, Default)]
pub(crate) struct Links {
    pub sheets: Vec<LinkedSheet>,
    pub names: Vec<LinkedName>,
}

#[derive(Debug)]
pub(crate) struct LinkedSheet {
    pub file: usize,
    /// It has only the cells that formulas read when the link was last refreshed.
    pub content: Sheet,
    /// The last refresh failed, so a missing cell need not be empty.
    pub is_partial: bool,
}

#[derive(Debug)]
pub(crate) struct LinkedName {
    pub file: usize,
    pub name: String,
    /// Such as `='Rates'!$A$1`.
    pub refers_to: String,
}

impl Links {
    /// For a prefix such as `'[1]Rates 2024'!`. The area's sheet is an index into the linked sheets.
    pub(crate) fn cells(&self, prefix: &str, range: Range) -> Option<Area> {
        let (file, sheet) = split_file(prefix)?;
        self.area(file, &sheet, range)
    }

    /// For a reference such as `[1]!Rate`.
    pub(crate) fn named(&self, written: &str, lowercase: &str) -> Option<Area> {
        let (file, _) = split_file(written.get(..=written.rfind('!')?)?)?;
        let mut found = self
            .names
            .iter()
            .filter(|it| it.file == file && it.name.to_lowercase() == lowercase);
        let (Some(name), None) = (found.next(), found.next()) else {
            return None;
        };
        let (sheet, cells) = name.refers_to.strip_prefix('=')?.rsplit_once('!')?;
        self.area(file, &unquoted(sheet), Range::parse(cells)?)
    }

    fn area(&self, file: usize, name: &str, range: Range) -> Option<Area> {
        let is_it =
            |it: &LinkedSheet| it.file == file && it.content.name.eq_ignore_ascii_case(name);
        let sheet = self.sheets.iter().position(is_it)?;
        let linked = &self.sheets[sheet];
        let is_known = !linked.is_partial || linked.content.cells_in(range).next().is_some();
        is_known.then_some(Area { sheet, range })
    }
}

fn split_file(prefix: &str) -> Option<(usize, String)> {
    let prefix = unquoted(prefix.strip_suffix('!')?);
    let (file, sheet) = prefix.strip_prefix('[')?.split_once(']')?;
    Some((file.parse().ok()?, sheet.into()))
}

fn unquoted(name: &str) -> String {
    match name
        .strip_prefix('\'')
        .and_then(|name| name.strip_suffix('\''))
    {
        Some(quoted) => quoted.replace("''", "'"),
        None => name.into(),
    }
}
