//! The differences between two files, after alignment.

mod aspect;
mod cells;
mod change;
mod formats;
mod items;
mod objects;
mod structure;
mod text;
mod tracks;

pub(crate) use cells::{json, span, value};
pub use change::{Change, ChangeKind, Diff, Readable};
pub(crate) use change::{in_words, write_place};
use tieout_workbook::{Area, Donor, FileKind, Mapping, Sameness, Values, Workbook};

use crate::align::align;
use crate::file::{Content, File};

/// Compares two workbooks, or two documents by their text. Workbooks get their missing results first.
/// The error names a file that cannot be compared, and why.
pub fn diff(before: &mut File, after: &mut File) -> Result<Diff, String> {
    match (&mut before.content, &mut after.content) {
        (Content::Unreadable { reason, .. }, _) => Err(format!("{}: {reason}", before.name)),
        (_, Content::Unreadable { reason, .. }) => Err(format!("{}: {reason}", after.name)),
        (Content::Document(old), Content::Document(new)) => {
            Ok(text::diff(old, new, before.hash == after.hash))
        }
        (Content::Workbook(old), Content::Workbook(new)) => {
            let mapping = align(new, old);
            old.calculate_with(
                Values::Auto,
                &[Donor {
                    workbook: new,
                    mapping: &mapping.inverse(old.sheets.len()),
                }],
            );
            new.calculate_with(
                Values::Auto,
                &[Donor {
                    workbook: old,
                    mapping: &mapping,
                }],
            );
            let mut diff = Comparison {
                before: old,
                after: new,
                mapping: &mapping,
            }
            .diff();
            for (name, workbook) in [(&before.name, old), (&after.name, new)] {
                diff.warnings.extend(
                    workbook
                        .warnings
                        .iter()
                        .map(|warning| format!("{name}: {warning}")),
                );
            }
            Ok(diff)
        }
        _ => Err(format!(
            "{} and {} cannot be compared: give two workbooks or two documents",
            before.name, after.name
        )),
    }
}

/// Two aligned workbooks.
#[derive(Clone, Copy)]
pub(crate) struct Comparison<'a> {
    pub before: &'a Workbook,
    pub after: &'a Workbook,
    /// From `after` to `before`.
    pub mapping: &'a Mapping,
}

impl<'a> Comparison<'a> {
    pub(crate) fn diff(self) -> Diff {
        let (edits, recalculated) = cells::changes(self);
        let mut changes = structure::changes(self);
        changes.extend(edits);
        changes.extend(self.appearance());
        Diff {
            changes,
            recalculated,
            warnings: Vec::new(),
        }
    }

    /// Sheets, rows and columns that came, went or moved.
    pub(crate) fn structure(self) -> Vec<Change> {
        structure::changes(self)
    }

    /// All that is neither structure nor a cell's content: formats, sizes, charts and the like.
    pub(crate) fn appearance(self) -> Vec<Change> {
        if !self.knows_appearance() {
            return Vec::new();
        }
        let mut changes = formats::changes(self);
        changes.extend(tracks::changes(self));
        changes.extend(objects::changes(self));
        changes
    }

    /// Only xlsx and xlsm files give it.
    pub(crate) fn knows_appearance(self) -> bool {
        self.before.kind == FileKind::OpenXml && self.after.kind == FileKind::OpenXml
    }

    pub(crate) fn sameness(self) -> Sameness<'a> {
        Sameness {
            ours: self.after,
            theirs: self.before,
            mapping: self.mapping,
        }
    }

    /// Gives a change its place.
    fn placed(self, change: Change, before: Option<Area>, after: Option<Area>) -> Change {
        let sheet = match (before, after) {
            (_, Some(area)) => Some(&self.after.sheets[area.sheet].name),
            (Some(area), None) => Some(
                self.later_sheet(area.sheet)
                    .map_or(&self.before.sheets[area.sheet].name, |sheet| {
                        &self.after.sheets[sheet].name
                    }),
            ),
            (None, None) => None,
        };
        Change {
            sheet: sheet.cloned(),
            range: after.or(before).map(|area| area.range.to_string()),
            area_before: before,
            area_after: after,
            ..change
        }
    }

    fn later_sheet(self, earlier: usize) -> Option<usize> {
        self.mapping
            .sheets
            .iter()
            .position(|to| to.as_ref().is_some_and(|to| to.sheet == earlier))
    }
}
