//! An output made ready for grading: its workbooks paired, aligned and recalculated.

use tieout_workbook::{Calculation, Donor, Mapping, Values, Workbook};

use super::Graded;
use super::task::{Task, pair_files};
use crate::align::align;
use crate::diff::{ChangeKind, Comparison, Diff};
use crate::file::{Deliverable, File};

/// What goes with one workbook of the output: an index among the task's files, and the mapping to that file.
pub(super) struct Links {
    pub output: usize,
    pub reference: Option<(usize, Mapping)>,
    pub source: Option<(usize, Mapping)>,
    pub calculation: Calculation,
}

/// An output workbook with its values settled.
#[derive(Clone, Copy)]
pub(super) struct Attempt<'a> {
    pub workbook: &'a Workbook,
    pub to_reference: &'a Mapping,
    pub source: Option<(&'a Workbook, &'a Mapping)>,
    pub calculation: &'a Calculation,
}

pub(super) fn link(task: &Task, output: &mut Deliverable) -> Vec<Links> {
    let files = &output.files;
    let workbooks: Vec<usize> = (0..files.len())
        .filter(|index| files[*index].workbook().is_some())
        .collect();
    // Agents often hand in the sources beside their work.
    let own: Vec<usize> = workbooks
        .iter()
        .copied()
        .filter(|index| !is_a_source(task, &files[*index]))
        .collect();
    let candidates = if own.len() >= task.requirements().count() {
        own
    } else {
        workbooks.clone()
    };
    let to_references = pair_files(files, candidates, &task.reference.files);
    let mut to_sources: Vec<(usize, usize)> = to_references
        .iter()
        .filter_map(|(file, reference)| Some((*file, source_of_reference(task, *reference)?)))
        .collect();
    let unpaired = workbooks
        .iter()
        .copied()
        .filter(|file| partner(&to_sources, *file).is_none());
    to_sources.extend(pair_files(files, unpaired, &task.sources));

    let mut links = Vec::new();
    for index in workbooks {
        let Some(workbook) = output.files[index].workbook_mut() else {
            continue;
        };
        let reference = aligned(
            workbook,
            &task.reference.files,
            partner(&to_references, index),
        );
        let source = aligned(workbook, &task.sources, partner(&to_sources, index));
        let donors = [
            donor(&reference, &task.reference.files),
            donor(&source, &task.sources),
        ];
        let donors: Vec<Donor> = donors.into_iter().flatten().collect();
        let calculation = workbook.calculate_with(Values::Claimed, &donors);
        links.push(Links {
            output: index,
            reference,
            source,
            calculation,
        });
    }
    links
}

fn partner(pairs: &[(usize, usize)], file: usize) -> Option<usize> {
    let (_, theirs) = pairs.iter().find(|(ours, _)| *ours == file)?;
    Some(*theirs)
}

fn source_of_reference(task: &Task, reference: usize) -> Option<usize> {
    let required = task
        .requirements()
        .find(|required| required.prepared.reference == reference)?;
    let (source, _) = required.prepared.source.as_ref()?;
    Some(*source)
}

fn aligned(workbook: &Workbook, files: &[File], other: Option<usize>) -> Option<(usize, Mapping)> {
    let other = other?;
    Some((other, align(workbook, files[other].workbook()?)))
}

fn donor<'a>(link: &'a Option<(usize, Mapping)>, files: &'a [File]) -> Option<Donor<'a>> {
    let (other, mapping) = link.as_ref()?;
    Some(Donor {
        workbook: files[*other].workbook()?,
        mapping,
    })
}

pub(super) fn is_a_source(task: &Task, file: &File) -> bool {
    task.sources.iter().any(|source| source.hash == file.hash)
}

impl Links {
    pub(super) fn attempt<'a>(
        &'a self,
        task: &'a Task,
        output: &'a Deliverable,
    ) -> Option<Attempt<'a>> {
        let source = self
            .source
            .as_ref()
            .and_then(|(index, mapping)| Some((task.sources[*index].workbook()?, mapping)));
        Some(Attempt {
            workbook: output.files[self.output].workbook()?,
            to_reference: &self.reference.as_ref()?.1,
            source,
            calculation: &self.calculation,
        })
    }

    /// From its source to the output.
    fn comparison<'a>(&'a self, task: &'a Task, output: &'a Deliverable) -> Option<Comparison<'a>> {
        let (source, mapping) = self.source.as_ref()?;
        Some(Comparison {
            before: task.sources[*source].workbook()?,
            after: output.files[self.output].workbook()?,
            mapping,
        })
    }

    /// Whether it is its source, saved again. Losing a chart or a pivot on saving is no work either.
    pub(super) fn is_saved_source(&self, task: &Task, output: &Deliverable) -> bool {
        self.comparison(task, output).is_some_and(|comparison| {
            let (sameness, mut same) = (
                comparison.sameness(),
                comparison.before.kind == comparison.after.kind,
            );
            comparison
                .mapping
                .for_each_pair(comparison.after, comparison.before, |pair| {
                    same = same && sameness.same_content(&pair)
                });
            same && comparison.structure().is_empty()
                && comparison.appearance().iter().all(|change| {
                    matches!(change.kind, ChangeKind::Chart | ChangeKind::Pivot)
                        && change.after.is_null()
                })
        })
    }
}

impl Graded {
    /// Each workbook of the output that has a source, that source, and what the output changes in it.
    pub fn changes<'a>(&'a self, task: &'a Task) -> Vec<(&'a File, &'a File, Diff)> {
        let changes = self.links.iter().filter_map(|links| {
            let diff = links.comparison(task, &self.output)?.diff();
            Some((
                &self.output.files[links.output],
                &task.sources[links.source.as_ref()?.0],
                diff,
            ))
        });
        changes.collect()
    }

    /// Which of the output's files was measured against which of the reference's, as indexes.
    pub fn pairs(&self) -> Vec<(usize, usize)> {
        self.links
            .iter()
            .filter_map(|links| Some((links.output, links.reference.as_ref()?.0)))
            .collect()
    }
}
