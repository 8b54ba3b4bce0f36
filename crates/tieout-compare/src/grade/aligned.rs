//! A task's files and an output, paired, aligned and recalculated: what a grader other than [`Task::grade`] builds on.

use tieout_workbook::{Calculation, Mapping, Place, Workbook};

use super::Task;
pub use super::clock::moving_with_clock;
use super::labels::Labels;
pub use super::numbers::{Rounding, decimals, is_residue, named_fault, rounding};
pub use super::observe::answer::is_another_answer;
use super::output::{self, Links};
pub use super::required::Need;
use super::required::Required;
use crate::diff::Change;
use crate::file::{Deliverable, File};

/// An output whose workbooks are paired with the task's, aligned and recalculated.
pub struct Alignment {
    pub(super) output: Deliverable,
    pub(super) links: Vec<Links>,
}

/// Another workbook of the task, and where our cells lie in it.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Link<'a> {
    /// An index into the task's sources, or into its reference's files.
    pub file: usize,
    pub workbook: &'a Workbook,
    pub mapping: &'a Mapping,
}

/// One workbook of an output.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct OutputBook<'a> {
    pub file: &'a File,
    pub workbook: &'a Workbook,
    pub reference: Option<Link<'a>>,
    pub source: Option<Link<'a>>,
    pub calculation: &'a Calculation,
}

/// One workbook of the reference: what it changes in its source, and how far its results can be trusted.
#[derive(Clone, Copy)]
pub struct ReferenceBook<'a>(Required<'a>);

impl Task {
    pub fn align(&self, mut output: Deliverable) -> Alignment {
        let links = output::link(self, &mut output);
        Alignment { output, links }
    }

    pub fn reference_books(&self) -> impl Iterator<Item = ReferenceBook<'_>> {
        self.requirements().map(ReferenceBook)
    }

    /// Whether a file is one of the sources, byte for byte.
    pub fn is_a_source(&self, file: &File) -> bool {
        output::is_a_source(self, file)
    }
}

impl Alignment {
    pub fn output(&self) -> &Deliverable {
        &self.output
    }

    pub fn into_output(self) -> Deliverable {
        self.output
    }

    /// `task` must be the one that made this alignment.
    pub fn books<'a>(&'a self, task: &'a Task) -> Vec<OutputBook<'a>> {
        let books = self.links.iter().filter_map(|links| {
            let file = &self.output.files[links.output];
            Some(OutputBook {
                file,
                workbook: file.workbook()?,
                reference: link(&links.reference, &task.reference.files),
                source: link(&links.source, &task.sources),
                calculation: &links.calculation,
            })
        });
        books.collect()
    }

    /// Whether every file is a source, as it was or saved again.
    pub fn is_untouched(&self, task: &Task) -> bool {
        // If the rules see no change in the reference either, a file that was saved again may hold one that they miss.
        let mut files = self.output.files.iter().enumerate();
        files.all(|(index, file)| {
            let mut links = self.links.iter().filter(|links| links.output == index);
            task.is_a_source(file)
                || (links.any(|links| links.is_saved_source(task, &self.output))
                    && task.asks_for_something())
        })
    }
}

fn link<'a>(found: &'a Option<(usize, Mapping)>, files: &'a [File]) -> Option<Link<'a>> {
    let (file, mapping) = found.as_ref()?;
    Some(Link {
        file: *file,
        workbook: files.get(*file)?.workbook()?,
        mapping,
    })
}

impl<'a> ReferenceBook<'a> {
    /// An index into the reference's files.
    pub fn file(self) -> usize {
        self.0.prepared.reference
    }

    pub fn workbook(self) -> &'a Workbook {
        self.0.reference
    }

    pub fn source(self) -> Option<Link<'a>> {
        let ((file, _), (workbook, mapping)) =
            self.0.prepared.source.as_ref().zip(self.0.source)?;
        Some(Link {
            file: *file,
            workbook,
            mapping,
        })
    }

    /// What the task asks of a cell.
    pub fn need(self, place: Place) -> Need {
        self.0.need(place, self.0.reference.cell(place))
    }

    /// From the source to the reference. Empty without a source.
    pub fn changes(self) -> &'a [Change] {
        self.0.diff().map_or(&[], |diff| &diff.changes)
    }

    /// Whether a cell rests on the clock or a random number.
    pub fn is_volatile(self, place: Place) -> bool {
        self.0.volatile().contains(&place)
    }

    /// The workbook as the engine computes it, whatever it stores.
    pub fn recomputed(self) -> &'a Workbook {
        &self.0.recomputed().workbook
    }

    /// Whether the engine misses the stored result here, and may be the one that is wrong.
    pub fn is_engine_gap(self, place: Place) -> bool {
        self.0.recomputed().gaps.contains(&place)
    }
}

/// A cell's row label and column heading, in the words that findings use.
pub fn labels_of(workbook: &Workbook, place: Place) -> [Option<String>; 2] {
    let labels = Labels::new(workbook);
    [labels.row(place), labels.column(place)]
}
