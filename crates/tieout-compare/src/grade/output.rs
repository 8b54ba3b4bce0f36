//! An output made ready for grading: its workbooks paired, aligned and recalculated.

use tieout_workbook::{Calculation, Donor, Mapping, Values};

use super::Graded;
use super::cells::Attempt;
use super::task::{Task, pair_files};
use crate::align::align;
use crate::diff::{ChangeKind, Comparison, Diff};
use crate::file::{File, Side};

/// What goes with one workbook of the output: an index among the task's files, and the mapping to that file.
pub(super) struct Links {
    pub output: usize,
    pub reference: Option<(usize, Mapping)>,
    pub source: Option<(usize, Mapping)>,
    pub calculation: Calculation,
}

pub(super) fn link(task: &Task, output: &mut Side) -> Vec<Links> {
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
    let candidates = if own.len() >= task.keys().count() {
        own
    } else {
        workbooks.clone()
    };
    let to_references = pair_files(files, candidates, &task.reference.files);
    let partner = |pairs: &[(usize, usize)], index: usize| {
        pairs
            .iter()
            .find(|(ours, _)| *ours == index)
            .map(|(_, theirs)| *theirs)
    };
    let source_by_key = |index: usize| {
        let reference = partner(&to_references, index)?;
        task.keys()
            .find(|key| key.prepared.reference == reference)?
            .prepared
            .source
            .as_ref()
            .map(|(source, _)| *source)
    };
    let to_sources = pair_files(
        files,
        workbooks
            .iter()
            .copied()
            .filter(|index| source_by_key(*index).is_none()),
        &task.sources,
    );

    let links = workbooks.iter().filter_map(|&index| {
        let workbook = output.files[index].workbook_mut()?;
        let aligned = |files: &[File], other: Option<usize>| {
            Some((other?, align(workbook, files[other?].workbook()?)))
        };
        let reference = aligned(&task.reference.files, partner(&to_references, index));
        let source = aligned(
            &task.sources,
            source_by_key(index).or(partner(&to_sources, index)),
        );
        let donors = [
            (&reference, &task.reference.files),
            (&source, &task.sources),
        ]
        .into_iter()
        .filter_map(|(link, files)| {
            let (other, mapping) = link.as_ref()?;
            Some(Donor {
                workbook: files[*other].workbook()?,
                mapping,
            })
        });
        let calculation = workbook.calculate_with(Values::Claimed, &donors.collect::<Vec<_>>());
        Some(Links {
            output: index,
            reference,
            source,
            calculation,
        })
    });
    links.collect()
}

pub(super) fn is_a_source(task: &Task, file: &File) -> bool {
    task.sources.iter().any(|source| source.hash == file.hash)
}

impl Links {
    pub(super) fn attempt<'a>(&'a self, task: &'a Task, output: &'a Side) -> Option<Attempt<'a>> {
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
    fn comparison<'a>(&'a self, task: &'a Task, output: &'a Side) -> Option<Comparison<'a>> {
        let (source, mapping) = self.source.as_ref()?;
        Some(Comparison {
            before: task.sources[*source].workbook()?,
            after: output.files[self.output].workbook()?,
            mapping,
        })
    }

    /// Whether it is its source, saved again. Losing a chart or a pivot on saving is no work either.
    pub(super) fn is_saved_source(&self, task: &Task, output: &Side) -> bool {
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
