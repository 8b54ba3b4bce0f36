//! What grading says: a verdict, and the findings behind it.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::diff::{Readable, in_words, write_place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Fail,
    /// The rules can prove neither.
    Review,
}

/// What one finding does to the verdict; the gravest decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Fail,
    Review,
    /// It still passes.
    Note,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    MissingOutput,
    Unreadable,
    Untouched,
    MissingFile,
    MissingSheet,
    /// A required value is absent.
    MissingValue,
    WrongValue,
    WrongSign,
    #[serde(rename = "factor_100")]
    Factor100,
    #[serde(rename = "factor_1000")]
    Factor1000,
    ShiftedPeriod,
    NumberAsText,
    ErrorValue,
    /// A value that had to stay was changed or lost.
    Damaged,
    /// A value that had to go is still there.
    NotRemoved,
    /// The reference edits this cell without changing its value, and the output does not.
    NotEdited,
    /// The same formula as the reference's, wrong because an input is.
    Downstream,
    /// A stored result that its formula does not give.
    FalseStoredResult,
    PastedValue,
    Rounding,
    Wording,
    /// The value is not in its place, but somewhere else.
    Misplaced,
    ExtraCells,
    ExtraFile,
    Layout,
    Format,
    Chart,
    Pivot,
    /// It could not be computed.
    UnknownValue,
    /// It rests on the clock or a random number.
    Volatile,
    /// The engine misses Excel's result here in the reference too.
    EngineGap,
    StaleReference,
    FaultyReference,
    /// Part of a file could not be read or compared.
    NotCompared,
    Document,
    /// The answer in words.
    Answer,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub effect: Effect,
    /// The reference's sheet and cells; the output's for what only it has.
    pub sheet: Option<String>,
    pub range: Option<String>,
    /// Raw values, of the first cell if there are several; or descriptions.
    pub expected: Json,
    pub found: Json,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected_formula: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub found_formula: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row_label: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column_label: Option<String>,
    /// How many cells it stands for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cells: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference_file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_file: Option<String>,
    /// The same cells in the output, if it has them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_sheet: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_range: Option<String>,
}

/// The parts of a score, in cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// Cells whose value had to change. Cells that were right already are not among them.
    pub required: usize,
    /// Required cells that are proved right.
    pub fixed: usize,
    /// Cells that had to stay and were changed or lost.
    pub damaged: usize,
    /// Filled cells that the reference does not have.
    pub extra: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grade {
    pub verdict: Verdict,
    /// Ranked: what fails, then what needs review, then notes; causes before the cells downstream of them.
    pub findings: Vec<Finding>,
    pub tally: Tally,
    /// The version of the rules.
    pub protocol: String,
}

impl Grade {
    /// Whether the verdict holds whatever the instruction says: a missing, unreadable or untouched output, or a
    /// pass that carries no note.
    pub fn is_beyond_doubt(&self) -> bool {
        use FindingKind::{MissingOutput, Unreadable, Untouched};
        self.findings.first().is_none_or(|first| {
            first.effect == Effect::Fail
                && matches!(first.kind, MissingOutput | Unreadable | Untouched)
        })
    }
}

impl Finding {
    pub fn new(
        kind: FindingKind,
        effect: Effect,
        expected: impl Into<Json>,
        found: impl Into<Json>,
    ) -> Self {
        Self {
            kind,
            effect,
            sheet: None,
            range: None,
            expected: expected.into(),
            found: found.into(),
            expected_formula: None,
            found_formula: None,
            row_label: None,
            column_label: None,
            cells: None,
            reference_file: None,
            output_file: None,
            output_sheet: None,
            output_range: None,
        }
    }

    /// Lower comes first.
    pub(super) fn rank(&self) -> (u8, Effect, bool) {
        use FindingKind::*;
        let tier = match (self.kind, self.effect) {
            (MissingOutput | Unreadable | Untouched, Effect::Fail) => 0,
            (_, Effect::Note) => 4,
            (Format | Layout, _) => 3,
            (Downstream, _) => 2,
            _ => 1,
        };
        (
            tier,
            self.effect,
            self.cells.is_some() && self.kind != MissingSheet,
        )
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&in_words(self))
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&in_words(self))
    }
}

/// The kind in words, such as `wrong sign`.
impl fmt::Display for FindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&in_words(self))
    }
}

/// One line, such as `Plan!C4 wrong sign (row "Costs", column "Q2"): expected -30 (=B4*2), found 30`.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_place(f, self.sheet.as_deref(), self.range.as_deref())?;
        let moved = self
            .output_sheet
            .as_ref()
            .zip(self.output_range.as_ref())
            .filter(|(sheet, range)| {
                (Some(*sheet), Some(*range)) != (self.sheet.as_ref(), self.range.as_ref())
            });
        let remarks = [
            self.cells
                .filter(|cells| *cells > 1)
                .map(|cells| format!("{cells} cells, the first shown")),
            self.row_label
                .as_ref()
                .map(|label| format!("row {label:?}")),
            self.column_label
                .as_ref()
                .map(|label| format!("column {label:?}")),
            moved.map(|(sheet, range)| format!("at {sheet}!{range} in the output")),
        ];
        let remarks = remarks.into_iter().flatten().collect::<Vec<_>>().join(", ");
        write!(f, "{}{}: ", self.kind, bracketed(Some(&remarks)))?;
        write!(
            f,
            "expected {}{}, ",
            Readable(&self.expected),
            bracketed(self.expected_formula.as_deref())
        )?;
        write!(
            f,
            "found {}{}",
            Readable(&self.found),
            bracketed(self.found_formula.as_deref())
        )
    }
}

/// Nothing for no text.
fn bracketed(text: Option<&str>) -> String {
    match text {
        None | Some("") => String::new(),
        Some(text) => format!(" ({})", text.replace(char::is_control, " ")),
    }
}
