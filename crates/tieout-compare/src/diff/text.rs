//! The differences between two documents' texts, line by line.

use similar::{Algorithm, DiffTag, capture_diff_slices};
use tieout_document::Document;

use super::{Change, ChangeKind, Diff};

pub(super) fn diff(before: &Document, after: &Document, same_bytes: bool) -> Diff {
    let (old, new) = (lines(before), lines(after));
    let edits = capture_diff_slices(Algorithm::Patience, &old, &new)
        .into_iter()
        .map(|edit| edit.as_tag_tuple());
    let changes = edits
        .filter(|(tag, ..)| *tag != DiffTag::Equal)
        .map(|(_, removed, added)| {
            let text = |lines: &[&str]| (!lines.is_empty()).then(|| lines.join("\n"));
            Change {
                range: Some(format!("line {}", added.start + 1)),
                ..Change::new(ChangeKind::Text, text(&old[removed]), text(&new[added]))
            }
        });
    let mut diff = Diff {
        changes: changes.collect(),
        ..Diff::default()
    };
    if diff.changes.is_empty() && !same_bytes {
        diff.warnings.push(
            "the texts are the same but the files are not; layout and pictures are not compared"
                .into(),
        );
    }
    diff
}

fn lines(document: &Document) -> Vec<&str> {
    Document::text(document)
        .lines()
        .map(str::trim_end)
        .collect::<Vec<&str>>()
}
