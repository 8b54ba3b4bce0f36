//! The names of a workbook's sheets and ranges, which formulas spell in any letter case.

use rustc_hash::FxHashMap;

#[derive(Debug, Default)]
pub(crate) struct Symbols {
    sheets: FxHashMap<String, usize>,
    /// For each name, its definitions: the sheet that one is local to, and its index in the workbook's names.
    names: FxHashMap<String, Vec<(Option<usize>, usize)>>,
}

impl Symbols {
    pub(crate) fn new<'a>(
        sheets: impl Iterator<Item = &'a str>,
        names: impl Iterator<Item = (&'a str, Option<usize>)>,
    ) -> Self {
        let mut symbols = Self::default();
        for (index, sheet) in sheets.enumerate() {
            symbols.sheets.entry(sheet.to_lowercase()).or_insert(index);
        }
        for (index, (name, sheet)) in names.enumerate() {
            symbols
                .names
                .entry(name.to_lowercase())
                .or_default()
                .push((sheet, index));
        }
        symbols
    }

    pub(crate) fn sheet(&self, name: &str) -> Option<usize> {
        self.sheets.get(&name.to_lowercase()).copied()
    }

    pub(crate) fn has_name(&self, lowercase: &str) -> bool {
        self.names.contains_key(lowercase)
    }

    /// The definition that a sheet sees: its own, or else the workbook's.
    pub(crate) fn name(&self, lowercase: &str, sheet: usize) -> Option<usize> {
        let definitions = self.names.get(lowercase)?;
        let in_scope = |wanted| {
            definitions
                .iter()
                .find(|(scope, _)| *scope == wanted)
                .map(|(_, index)| *index)
        };
        in_scope(Some(sheet)).or_else(|| in_scope(None))
    }
}
