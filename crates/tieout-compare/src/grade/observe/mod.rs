//! Looks at an output. Each file observes one thing, and leaves its cost to the policy.

pub(super) mod answer;
mod attempt;
mod cells;
mod files;
mod gaps;
mod saving;
mod structure;
mod workbook;

use super::output::{Links, is_a_source};
use super::{Finding, Tally, Task};
use crate::file::{Deliverable, File};

/// In order: a later one may read what the earlier ones have noted.
const OBSERVERS: [fn(Submission, &mut Notes); 5] = [
    workbook::observe,
    files::observe_documents,
    files::observe_extra_files,
    answer::observe,
    attempt::observe_effort,
];

/// An output, aligned with its task.
#[derive(Clone, Copy)]
pub(super) struct Submission<'a> {
    pub task: &'a Task,
    pub output: &'a Deliverable,
    pub links: &'a [Links],
}

#[derive(Default)]
pub(super) struct Notes {
    pub findings: Vec<Finding>,
    pub tally: Tally,
}

pub(super) fn all(submission: Submission) -> Notes {
    let mut notes = Notes::default();
    let workbooks = submission.task.requirements();
    notes.tally.required = workbooks.map(|required| required.prepared.new_values).sum();
    notes.tally.required += usize::from(submission.task.reference.has_text());
    if attempt::has_something_to_grade(submission, &mut notes) {
        for observe in OBSERVERS {
            observe(submission, &mut notes);
        }
    }
    notes
}

impl<'a> Submission<'a> {
    /// The output's files that are not copies of a source, each with its index.
    fn own_files(self) -> impl Iterator<Item = (usize, &'a File)> {
        let files = self.output.files.iter().enumerate();
        files.filter(move |(_, file)| !is_a_source(self.task, file))
    }

    /// Whether a file is measured against one of the reference's.
    fn is_measured(self, file: usize) -> bool {
        let mut links = self.links.iter();
        links.any(|links| links.output == file && links.reference.is_some())
    }

    fn is_saved_source(self, file: usize) -> bool {
        let mut links = self.links.iter();
        links.any(|links| links.output == file && links.is_saved_source(self.task, self.output))
    }
}
