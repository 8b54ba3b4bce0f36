//! Gathers what the judge should see of one output, ranks it, and fits it to the budget.

mod cells;
mod draft;
mod gallery;
mod pictures;
mod places;
mod text;

use std::path::Path;

pub(crate) use draft::{Cut, Draft, describe_cut};
pub(crate) use gallery::{Gallery, PictureSpec, Subject};
use tieout_compare::{Diff, File, Graded, Task};
use tieout_run::files::replace;
use tieout_workbook::Workbook;

use crate::eval_set::{FileRole, TaskText};
use crate::quoting::shortened;
use crate::settings::TaskKind;
use crate::{Error, Picture, Settings};

/// One graded output, with its task.
pub(crate) struct Case<'a> {
    pub(crate) task: &'a Task,
    pub(crate) graded: &'a Graded,
    /// Those that the verdict rests on. With a key they are fewer than the grade's.
    pub(crate) findings: &'a [tieout_compare::Finding],
    pub(crate) text: &'a TaskText,
    pub(crate) settings: &'a Settings,
}

/// A file of the reference or the output, and how it differs from the source that it was made from.
struct Edit<'a> {
    side: FileRole,
    file: usize,
    source: usize,
    diff: &'a Diff,
}

/// The evidence, before its pictures are written.
pub(crate) struct Gathered {
    pub(crate) draft: Draft,
    /// The draft's, and then those that only the report shows, each with its bytes.
    pictures: Vec<(Picture, Vec<u8>)>,
    pub(crate) gaps: Vec<String>,
}

impl Gathered {
    pub(crate) fn save_pictures(&self, task_folder: &Path) -> Result<Vec<Picture>, Error> {
        for (picture, bytes) in &self.pictures {
            replace(&task_folder.join(&picture.path), bytes)?;
        }
        Ok(self
            .pictures
            .iter()
            .map(|(picture, _)| picture.clone())
            .collect())
    }
}

impl<'a> Case<'a> {
    pub(crate) fn files(&self, side: FileRole) -> &'a [File] {
        match side {
            FileRole::Source => self.task.sources(),
            FileRole::Reference => &self.task.reference().files,
            FileRole::Output => &self.graded.output.files,
        }
    }

    fn workbook(&self, side: FileRole, file: usize) -> Option<&'a Workbook> {
        self.files(side).get(file)?.workbook()
    }

    pub(crate) fn gather(&self, gallery: &mut Gallery) -> Gathered {
        let (of_reference, of_output) = (self.task.changes(), self.graded.changes(self.task));
        let of_reference = of_reference
            .iter()
            .filter_map(|(file, source, diff)| self.edit(FileRole::Reference, file, source, diff));
        let of_output = of_output
            .iter()
            .filter_map(|(file, source, diff)| self.edit(FileRole::Output, file, source, diff));
        let edits: Vec<Edit<'_>> = of_reference.chain(of_output).collect();
        let places = places::find(self, &edits);
        let boxed = places::boxed(self, &edits);
        let drawn = pictures::draw(self, &places, &boxed, gallery);
        let kind = if self.files(FileRole::Reference).is_empty() {
            TaskKind::Question
        } else if edits.iter().any(|edit| edit.side == FileRole::Reference) {
            TaskKind::Edit
        } else {
            TaskKind::New
        };
        let mut draft = Draft {
            rubric: self.settings.rubric(kind),
            sections: text::sections(self, &edits, &drawn.gaps),
            pictures: drawn.pictures,
            pictures_total: drawn.wanted,
            left_out: self.settings.caption("left_out", &[]),
            reply: self.settings.caption("reply", &[]),
            limits: self.settings.limits,
        };
        draft
            .sections
            .extend(cells::sections(self, &places, &edits));
        draft.fit(self.settings.limits);
        let further = pictures::new_sheets(self, &draft.pictures, &boxed, gallery);
        let sent = draft.pictures.clone().into_iter().zip(drawn.bytes);
        Gathered {
            draft,
            pictures: sent
                .chain(further.pictures.into_iter().zip(further.bytes))
                .collect(),
            gaps: drawn.gaps,
        }
    }

    fn edit<'d>(
        &self,
        side: FileRole,
        file: &File,
        source: &File,
        diff: &'d Diff,
    ) -> Option<Edit<'d>> {
        Some(Edit {
            side,
            file: self.index_of(side, file)?,
            source: self.index_of(FileRole::Source, source)?,
            diff,
        })
    }

    fn index_of(&self, side: FileRole, file: &File) -> Option<usize> {
        self.files(side)
            .iter()
            .position(|other| std::ptr::eq(other, file))
    }

    /// A caption about one file. Names are quoted, because anyone can write anything in them.
    fn caption(&self, name: &str, side: FileRole, file: &File, more: &[(&str, &str)]) -> String {
        let (side, file) = (side.to_string().to_uppercase(), quoted(&file.name));
        self.settings.caption(
            name,
            &[&[("side", side.as_str()), ("file", file.as_str())], more].concat(),
        )
    }

    fn room(&self) -> usize {
        self.settings.limits.max_text_chars
    }
}

fn quoted(name: &str) -> String {
    serde_json::Value::from(shortened(name, 100)).to_string()
}
