//! The kinds of check, with the fields of each. `docs/answer-key.schema.json` repeats them, and a test
//! holds the two together.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tieout_workbook::Value;

use super::Location;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Rule {
    Cells(Cells),
    Figure(Figure),
    Table(Table),
    Live(Live),
    Preserved(Preserved),
    Looks(Looks),
    Object(Object),
    Fact(Fact),
    Criterion(Criterion),
}

/// A rule's name, without its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    Cells,
    Figure,
    Table,
    Live,
    Preserved,
    Looks,
    Object,
    Fact,
    Criterion,
}

impl Rule {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Cells(_) => Kind::Cells,
            Self::Figure(_) => Kind::Figure,
            Self::Table(_) => Kind::Table,
            Self::Live(_) => Kind::Live,
            Self::Preserved(_) => Kind::Preserved,
            Self::Looks(_) => Kind::Looks,
            Self::Object(_) => Kind::Object,
            Self::Fact(_) => Kind::Fact,
            Self::Criterion(_) => Kind::Criterion,
        }
    }
}

/// The cells `at` a range of the reference hold its values, wherever alignment or their labels find them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Cells {
    pub at: OneOrMore<Location>,
    /// What the cells must hold, if it is not what the reference has.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<Literal>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<Tolerance>,
    /// The order of the rows was asked for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ordered: bool,
    /// The place was asked for, so the right values elsewhere, or zero for blank, are undecided.
    #[serde(default, skip_serializing_if = "is_default")]
    pub in_place: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub wording: Wording,
    #[serde(default, skip_serializing_if = "is_default")]
    pub compare_as: Benchmark,
}

/// How far texts may differ from the reference's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Wording {
    /// Other words are wrong.
    #[default]
    Same,
    /// A synonym is right, and other words are undecided.
    Similar,
    /// Any words will do, as in a heading, but not those that belong to another of the cells.
    Free,
}

/// Whose rule says that two values are equal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Benchmark {
    #[default]
    Tieout,
    /// By address, to two decimals.
    Spreadsheetbench,
    /// By address, within 1%. All cells that had to change must be right, and 99.8% of the others.
    SpreadsheetbenchV2,
    /// The same, comparing formulas.
    SpreadsheetbenchV2Formulas,
    /// The same, and the font's colour too.
    SpreadsheetbenchV2Colours,
    /// By address, with texts in any case.
    IbBench,
}

/// The number that the output presents under one of `labels` equals `value`, in the unit that the output states.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Figure {
    pub labels: Vec<String>,
    /// Names for its other heading, such as a period, where its line has several numbers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub under: Vec<String>,
    pub value: f64,
    /// What `value` is counted in: 1000 for thousands.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<Tolerance>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub if_absent: Absence,
}

/// A table with these headers has these rows, in any place, column order or orientation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Table {
    /// A range of the reference whose first row has the headers. Give it in place of `headers` and `rows`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Location>,
    /// Each column's name. Put | between several names for one column, or for one row's key.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headers: Vec<String>,
    /// A value for each header; null where nothing is asked.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<Vec<Option<Literal>>>,
    /// The headers whose values tell the rows apart. By default, the first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub key_columns: Vec<String>,
    /// The order of the rows was asked for.
    #[serde(default, skip_serializing_if = "is_default")]
    pub ordered: bool,
    /// The output's table may have other rows as well.
    #[serde(default, skip_serializing_if = "is_default")]
    pub more_rows: bool,
    /// What its amounts are counted in: 1000 for thousands.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<Tolerance>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub if_absent: Absence,
}

/// What it means if the output does not show something at all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Absence {
    #[default]
    Unmet,
    Undecided,
    /// It may be left out, but must not be shown wrong.
    Met,
}

/// With these inputs changed in both workbooks, the named checks still hold.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Live {
    /// Each input's cell, in the source if it has the cell and else in the reference, with its new value. With no
    /// inputs, the results only have to be formulas.
    #[serde(default)]
    pub inputs: BTreeMap<Location, Literal>,
    /// The ids of `cells`, `figure` or `table` checks.
    pub checks: Vec<String>,
}

/// All of the source outside `except` is as it was.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Preserved {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<Location>,
}

/// A range has the named aspects of the reference, by their effect, or follows a named convention.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Looks {
    pub at: OneOrMore<Location>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub aspects: Vec<Aspect>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub convention: Option<Convention>,
}

/// One side of how a cell looks, whether a style, a table or a conditional format gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Aspect {
    /// Decimals, separators, percent, currency, how negatives are written, and dates.
    NumberFormat,
    /// Only whether it shows a number, a percentage, a currency or a date.
    NumberKind,
    Decimals,
    /// Whether thousands are separated.
    Thousands,
    /// Whether negatives are in brackets.
    Negatives,
    /// Filled or not, in any colour.
    Fill,
    /// Filled in a shade of the same colour.
    FillColour,
    /// Written in a shade of the same colour.
    FontColour,
    Bold,
    Italic,
    Underline,
    Border,
    Alignment,
    /// The typeface and its size.
    Font,
    /// The same cells stand out, through a conditional format.
    ConditionalFormat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Convention {
    /// Typed numbers are blue, and formulas are not.
    BlueInputs,
    /// Typed numbers are blue, formulas that read another sheet green, and those that read another file red.
    BankingColours,
}

/// A chart, pivot table or the like exists, or is gone, with the named properties.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Object {
    pub object: ObjectKind,
    #[serde(default, skip_serializing_if = "is_default")]
    pub gone: bool,
    /// The cells that it must cover; for frozen panes, the first cell that scrolls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Location>,
    /// The name of a sheet, a range or a table, or a chart's title.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// A chart's type, such as `line`, `column` or `stacked bar`; or a validation's, such as `list`.
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub of_type: Option<String>,
    /// Ranges of the reference whose values a chart must show.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub series: Vec<Location>,
    /// What else a chart must have.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<ChartPart>,
    /// The fields that a pivot table groups by, in its rows or columns.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
    /// What a pivot table works out, such as `sum of Revenue`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ObjectKind {
    #[default]
    Chart,
    Pivot,
    /// It must hide the same rows as the reference's.
    Filter,
    Validation,
    Name,
    Sheet,
    Table,
    FrozenPanes,
    Merge,
    Comment,
    Link,
    Picture,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChartPart {
    Title,
    AxisTitles,
    DataLabels,
    Legend,
    LegendAtBottom,
    LegendAtTop,
    LegendAtLeft,
    LegendAtRight,
}

/// The words or a document state this figure or one of these phrases, and nothing that contradicts it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Fact {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tolerance: Option<Tolerance>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub phrases: Vec<String>,
    /// Names for what the fact is about. One of them must be in the same sentence, or row of a table or sheet.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
    /// The fact as a sentence, such as "Revenue exceeded costs by 42". Saying the opposite contradicts it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sentence: Option<String>,
    /// Regular expressions, in any case, of which one must be found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub patterns: Vec<String>,
    /// Texts that must all be there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub must_have: Vec<String>,
    /// Texts that must not be there.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub forbidden: Vec<String>,
    /// Where the answer is a JSON object, the field to look in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub if_absent: Absence,
}

/// A model or a person finds the check's `asks` true.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Criterion {}

/// A number is right if it is within either bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Tolerance {
    /// A share of the expected value: 0.005 is half a percent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub relative: f64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub absolute: f64,
}

impl Tolerance {
    pub fn absolute(absolute: f64) -> Self {
        Self {
            relative: 0.0,
            absolute,
        }
    }

    pub(crate) fn admits(self, expected: f64, found: f64) -> bool {
        let noise = 1e-9 * expected.abs().max(1.0);
        (expected - found).abs() <= self.absolute.max(self.relative * expected.abs()) + noise
    }
}

/// A value written in a key. A date is a text such as `2025-09-30`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    expecting = "a value must be a number, a text, true or false"
)]
#[non_exhaustive]
pub enum Literal {
    Number(f64),
    Bool(bool),
    Text(String),
}

impl Literal {
    pub(crate) fn value(&self) -> Value {
        match self {
            Self::Number(number) => Value::Number(*number),
            Self::Bool(flag) => Value::Bool(*flag),
            Self::Text(text) => Value::Text(text.as_str().into()),
        }
    }
}

/// A list that may be written as its only item.
#[derive(Clone, Debug, PartialEq)]
pub struct OneOrMore<T>(pub Vec<T>);

impl<T> Default for OneOrMore<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Serialize> Serialize for OneOrMore<T> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [only] => only.serialize(serializer),
            items => items.serialize(serializer),
        }
    }
}

// By hand, because an untagged enum would hide the item's own error.
impl<'de, T: serde::de::DeserializeOwned> Deserialize<'de> for OneOrMore<T> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let list = match serde_json::Value::deserialize(deserializer)? {
            list @ serde_json::Value::Array(_) => list,
            only => vec![only].into(),
        };
        serde_json::from_value(list)
            .map(Self)
            .map_err(serde::de::Error::custom)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
