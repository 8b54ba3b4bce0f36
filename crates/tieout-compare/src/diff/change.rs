//! One difference between two files.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use tieout_workbook::Area;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    SheetAdded,
    SheetRemoved,
    SheetRenamed,
    SheetsReordered,
    RowsInserted,
    RowsDeleted,
    RowsMoved,
    RowsSorted,
    ColumnsInserted,
    ColumnsDeleted,
    ColumnsMoved,
    ColumnsSorted,
    RangeMoved,
    Value,
    Formula,
    /// A formula was replaced by a constant.
    FormulaToValue,
    /// A formula now gives an error.
    Error,
    /// The same formula has another result.
    Recalculated,
    Format,
    Merge,
    Hidden,
    /// A row's height or a column's width.
    Size,
    /// Frozen panes and gridlines.
    View,
    Name,
    Table,
    Filter,
    Validation,
    ConditionalFormat,
    Chart,
    Pivot,
    Picture,
    Comment,
    Link,
    /// Lines of a document.
    Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub kind: ChangeKind,
    /// Its name in the later file, if it is there.
    pub sheet: Option<String>,
    /// In the later file, or in the earlier one for what was deleted.
    pub range: Option<String>,
    /// A value, a formula or a description; null for nothing. For cells that differ, a list of the first few.
    pub before: Json,
    pub after: Json,
    /// How many cells the change stands for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cells: Option<usize>,
    #[serde(skip)]
    pub area_before: Option<Area>,
    #[serde(skip)]
    pub area_after: Option<Area>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Diff {
    /// What was edited.
    pub changes: Vec<Change>,
    /// Results that followed from those edits, a line for each block of cells.
    pub recalculated: Vec<Change>,
    /// What could not be compared.
    pub warnings: Vec<String>,
}

impl Change {
    pub(crate) fn new(kind: ChangeKind, before: impl Into<Json>, after: impl Into<Json>) -> Self {
        Self {
            kind,
            sheet: None,
            range: None,
            before: before.into(),
            after: after.into(),
            cells: None,
            area_before: None,
            area_after: None,
        }
    }
}

/// The kind in words, such as `rows inserted`.
impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&in_words(self))
    }
}

/// One line, such as `Plan!B2 value: 30 -> 45`.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_place(f, self.sheet.as_deref(), self.range.as_deref())?;
        write!(f, "{}", self.kind)?;
        if let Some(cells @ 2..) = self.cells {
            write!(f, " ({cells} cells)")?;
        }
        write!(
            f,
            ": {} -> {}",
            Readable(&self.before),
            Readable(&self.after)
        )
    }
}

pub(crate) fn in_words(kind: &impl Serialize) -> String {
    serde_json::to_value(kind)
        .unwrap_or_default()
        .as_str()
        .unwrap_or_default()
        .replace('_', " ")
}

pub(crate) fn write_place(
    f: &mut fmt::Formatter<'_>,
    sheet: Option<&str>,
    range: Option<&str>,
) -> fmt::Result {
    match (sheet, range) {
        (Some(sheet), Some(range)) => write!(f, "{sheet}!{range} "),
        (Some(place), None) | (None, Some(place)) => write!(f, "{place} "),
        (None, None) => Ok(()),
    }
}

/// A value for people: text in quotes with control characters escaped, numbers to 15 digits.
pub struct Readable<'a>(pub &'a Json);

impl fmt::Display for Readable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Json::Null => f.write_str("(nothing)"),
            Json::Number(number) => {
                tieout_workbook::Value::Number(number.as_f64().unwrap_or_default()).fmt(f)
            }
            Json::String(text) if text.starts_with('=') && !text.contains(char::is_control) => {
                f.write_str(text)
            }
            Json::Array(values) => {
                let values: Vec<String> = values
                    .iter()
                    .map(|value| Readable(value).to_string())
                    .collect();
                write!(f, "[{}]", values.join(", "))
            }
            other => other.fmt(f),
        }
    }
}
