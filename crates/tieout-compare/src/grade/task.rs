//! A task's sources and reference, prepared once for any number of outputs.

use tieout_workbook::{Donor, Values, Workbook};

use super::required::{Prepared, Required};
use crate::align::{align, pair_workbooks};
use crate::diff::Diff;
use crate::file::{Content, Deliverable, File};

/// A fault of the dataset, for which no model may be scored.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TaskError {
    #[error("the task has no reference; give it a file or a text")]
    NoReference,
    #[error("{name}: {reason}")]
    UnreadableReference { name: String, reason: String },
}

pub struct Task {
    pub(super) sources: Vec<File>,
    pub(super) reference: Deliverable,
    /// One for each workbook of the reference.
    prepared: Vec<Prepared>,
}

impl Task {
    /// Pairs sources with references by their content, and settles their values.
    pub fn new(sources: Vec<File>, reference: Deliverable) -> Result<Self, TaskError> {
        if reference.files.is_empty() && reference.text.trim().is_empty() {
            return Err(TaskError::NoReference);
        }
        Self::prepare(sources, reference)
    }

    /// For a task whose key says all that is asked, as a rubric does.
    pub fn without_reference(sources: Vec<File>) -> Result<Self, TaskError> {
        Self::prepare(sources, Deliverable::default())
    }

    pub fn has_reference(&self) -> bool {
        !self.reference().files.is_empty() || !self.reference().text.trim().is_empty()
    }

    fn prepare(mut sources: Vec<File>, mut reference: Deliverable) -> Result<Self, TaskError> {
        for file in &reference.files {
            if let Content::Unreadable {
                reason,
                ours: false,
            } = &file.content
            {
                return Err(TaskError::UnreadableReference {
                    name: file.name.clone(),
                    reason: reason.clone(),
                });
            }
        }
        let pairs = pair_files(&reference.files, 0..reference.files.len(), &sources);
        let mut prepared = Vec::new();
        for (index, file) in reference.files.iter_mut().enumerate() {
            let Some(workbook) = file.workbook_mut() else {
                continue;
            };
            let source = pairs
                .iter()
                .find(|(ours, _)| *ours == index)
                .and_then(|(_, source)| Some((*source, sources[*source].workbook_mut()?)));
            let Some((source_index, source)) = source else {
                workbook.calculate(Values::Auto);
                prepared.push(Prepared::new(index, workbook, None));
                continue;
            };
            // Either may have been saved by a script, and then has Excel's results only through the other.
            let mapping = align(workbook, source);
            workbook.calculate_with(
                Values::Auto,
                &[Donor {
                    workbook: source,
                    mapping: &mapping,
                }],
            );
            source.calculate_with(
                Values::Auto,
                &[Donor {
                    workbook,
                    mapping: &mapping.inverse(source.sheets.len()),
                }],
            );
            prepared.push(Prepared::new(
                index,
                workbook,
                Some((source_index, source, mapping)),
            ));
        }
        let unpaired = sources
            .iter_mut()
            .enumerate()
            .filter(|(index, _)| pairs.iter().all(|(_, source)| source != index));
        for workbook in unpaired.filter_map(|(_, file)| file.workbook_mut()) {
            workbook.calculate(Values::Auto);
        }
        Ok(Self {
            sources,
            reference,
            prepared,
        })
    }

    pub fn sources(&self) -> &[File] {
        &self.sources
    }

    pub fn reference(&self) -> &Deliverable {
        &self.reference
    }

    /// Each reference workbook that has a source, that source, and what the reference changes in it.
    pub fn changes(&self) -> Vec<(&File, &File, &Diff)> {
        let changes = self.requirements().filter_map(|required| {
            let (source, _) = required.prepared.source.as_ref()?;
            let reference = &self.reference.files[required.prepared.reference];
            Some((reference, &self.sources[*source], required.diff()?))
        });
        changes.collect()
    }

    /// Whether the rules can see anything that the reference has and the sources lack.
    pub(super) fn asks_for_something(&self) -> bool {
        let mut files = self.reference.files.iter();
        !self.reference.text.trim().is_empty()
            || files.any(|file| file.workbook().is_none() && !self.is_a_source(file))
            || self.requirements().any(Required::asks_for_something)
    }

    pub(super) fn requirements(&self) -> impl Iterator<Item = Required<'_>> {
        self.prepared.iter().filter_map(|prepared| {
            let source = prepared
                .source
                .as_ref()
                .and_then(|(index, mapping)| Some((self.sources[*index].workbook()?, mapping)));
            Some(Required {
                prepared,
                reference: self.reference.files[prepared.reference].workbook()?,
                source,
            })
        })
    }
}

/// Pairs the chosen workbooks among our files with the workbooks among theirs, as indexes into the two lists.
pub(super) fn pair_files(
    ours: &[File],
    chosen: impl IntoIterator<Item = usize>,
    theirs: &[File],
) -> Vec<(usize, usize)> {
    let (our_indexes, ours): (Vec<usize>, Vec<&Workbook>) = chosen
        .into_iter()
        .filter_map(|index| Some((index, ours[index].workbook()?)))
        .unzip();
    let (their_indexes, theirs): (Vec<usize>, Vec<&Workbook>) = theirs
        .iter()
        .enumerate()
        .filter_map(|(index, file)| Some((index, file.workbook()?)))
        .unzip();
    if ours.is_empty() || theirs.is_empty() {
        return Vec::new();
    }
    pair_workbooks(&ours, &theirs)
        .into_iter()
        .map(|(i, j)| (our_indexes[i], their_indexes[j]))
        .collect()
}
