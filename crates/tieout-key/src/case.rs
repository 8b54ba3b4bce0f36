//! One output with its task: all that a check may look at.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;
use tieout_compare::Task;
use tieout_compare::aligned::ReferenceBook;
use tieout_workbook::{Area, Workbook};

use crate::key::Location;
use crate::layout::{Label, Lexicon, folded};
use crate::submission::{Book, Submission};

/// Units are stated near the top of a sheet.
const TITLE_CELLS: usize = 200;

/// What is worked out once for all outputs of a task.
pub(crate) struct Knowledge {
    pub lexicon: Lexicon,
    source_texts: OnceLock<FxHashSet<String>>,
    source_units: OnceLock<Vec<f64>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    pub task: &'a Task,
    pub knowledge: &'a Knowledge,
    pub reference: &'a Submission<'a>,
    pub output: &'a Submission<'a>,
}

/// A range in one workbook of the reference.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    /// What the workbook changes in its source.
    pub baseline: ReferenceBook<'a>,
    pub book: &'a Book<'a>,
    pub area: Area,
}

impl Knowledge {
    pub(crate) fn new(synonyms: &[Vec<String>]) -> Self {
        Self {
            lexicon: Lexicon::with(synonyms),
            source_texts: OnceLock::new(),
            source_units: OnceLock::new(),
        }
    }
}

/// The first workbook of the reference that has a location's sheet.
pub(crate) fn resolve<'a>(
    task: &'a Task,
    location: &Location,
) -> Option<(ReferenceBook<'a>, Area)> {
    task.reference_books().find_map(|book| {
        let name = &task.reference().files[book.file()].name;
        if location
            .file
            .as_ref()
            .is_some_and(|file| !name.to_lowercase().ends_with(&file.to_lowercase()))
        {
            return None;
        }
        Some((book, location.area_in(book.workbook())?))
    })
}

impl<'a> Case<'a> {
    /// The same case with the reference handed in.
    pub(crate) fn of_reference(self) -> Self {
        Self {
            output: self.reference,
            ..self
        }
    }

    pub(crate) fn target(self, location: &Location) -> Option<Target<'a>> {
        let (baseline, area) = resolve(self.task, location)?;
        let (_, book) = self.reference.book_for(baseline.file())?;
        Some(Target {
            baseline,
            book,
            area,
        })
    }

    pub(crate) fn label(self, text: &str) -> Label {
        Label::new(text, &self.knowledge.lexicon)
    }

    pub(crate) fn source_workbooks(self) -> impl Iterator<Item = &'a Workbook> {
        self.task
            .sources()
            .iter()
            .filter_map(|file| file.workbook())
    }

    /// Every text in a cell of the sources, folded.
    pub(crate) fn source_texts(self) -> &'a FxHashSet<String> {
        self.knowledge.source_texts.get_or_init(|| {
            let sheets = self
                .source_workbooks()
                .flat_map(|workbook| &workbook.sheets);
            let texts = sheets
                .flat_map(|sheet| sheet.cells())
                .filter_map(|cell| cell.value.as_text());
            texts
                .collect::<FxHashSet<_>>()
                .into_iter()
                .map(folded)
                .collect()
        })
    }

    /// The units that the sources state.
    pub(crate) fn source_units(self) -> &'a [f64] {
        self.knowledge.source_units.get_or_init(|| {
            let sheets = self
                .source_workbooks()
                .flat_map(|workbook| &workbook.sheets);
            let tops = sheets.flat_map(|sheet| sheet.filled_cells().take(TITLE_CELLS));
            let mut units: Vec<f64> = tops
                .filter_map(|cell| self.label(cell.value.as_text()?).unit)
                .collect();
            units.sort_by(f64::total_cmp);
            units.dedup();
            units
        })
    }
}
