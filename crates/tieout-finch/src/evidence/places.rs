//! The places in the workbooks that matter, in order: where the sides disagree, then what either of them changed.

use tieout_compare::{Effect, Finding, FindingKind};
use tieout_workbook::{Range, Visibility};

use super::{Case, Edit};
use crate::eval_set::FileRole;

/// Later ones could not be shown anyway.
const MAX_PLACES: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Spot {
    pub(super) file: usize,
    pub(super) sheet: usize,
    pub(super) range: Range,
}

/// The same cells on each side that has them.
pub(super) struct Place {
    source: Option<Spot>,
    reference: Option<Spot>,
    output: Option<Spot>,
}

impl Place {
    pub(super) fn on(&self, side: FileRole) -> Option<Spot> {
        match side {
            FileRole::Source => self.source,
            FileRole::Reference => self.reference,
            FileRole::Output => self.output,
        }
    }
}

pub(super) fn find(case: &Case<'_>, edits: &[Edit<'_>]) -> Vec<Place> {
    let finder = Finder {
        case,
        edits,
        pairs: case.graded.pairs().into_iter().collect(),
    };
    let findings = case
        .graded
        .grade
        .findings
        .iter()
        .filter(|finding| finding.effect != Effect::Note);
    let mut places: Vec<Place> = findings
        .filter_map(|finding| finder.of_finding(finding))
        .take(MAX_PLACES)
        .collect();
    for edit in edits {
        let areas = edit
            .diff
            .changes
            .iter()
            .filter_map(|change| change.area_after)
            .take(MAX_PLACES);
        let spots = areas.map(|area| Spot {
            file: edit.file,
            sheet: area.sheet,
            range: area.range,
        });
        places.extend(spots.map(|spot| finder.place(edit.side, spot)));
    }
    for side in [FileRole::Reference, FileRole::Output] {
        for (file, workbook) in case
            .files(side)
            .iter()
            .enumerate()
            .filter_map(|(n, file)| Some((n, file.workbook()?)))
        {
            let visible = workbook
                .sheets
                .iter()
                .enumerate()
                .filter(|(_, sheet)| sheet.visibility == Visibility::Visible);
            let tops = visible
                .filter_map(|(index, sheet)| Some((index, sheet.filled_cells().next()?.at.into())));
            let all = tops.map(|(sheet, range)| finder.place(side, Spot { file, sheet, range }));
            let is_edit = edits
                .iter()
                .any(|edit| edit.side == side && edit.file == file);
            places.extend(all.filter(|place| !is_edit || place.source.is_none()));
        }
    }
    places
}

/// What pictures box: wrong or doubtful values that count. A remark on looks or layout is not boxed.
pub(super) fn boxed(case: &Case<'_>, edits: &[Edit<'_>]) -> Vec<Place> {
    let finder = Finder {
        case,
        edits,
        pairs: case.graded.pairs().into_iter().collect(),
    };
    let counting = case
        .findings
        .iter()
        .filter(|finding| finding.effect != Effect::Note);
    let of_values = counting
        .filter(|finding| !matches!(finding.kind, FindingKind::Format | FindingKind::Layout));
    of_values
        .filter_map(|finding| finder.of_finding(finding))
        .take(MAX_PLACES)
        .collect()
}

struct Finder<'c, 'a> {
    case: &'c Case<'a>,
    edits: &'c [Edit<'c>],
    /// Each output file, and the reference file that it was compared with.
    pairs: Vec<(usize, usize)>,
}

impl Finder<'_, '_> {
    fn of_finding(&self, finding: &Finding) -> Option<Place> {
        let reference = self.spot(
            FileRole::Reference,
            &self.reference_file(finding),
            &finding.sheet,
            &finding.range,
        );

        let output = self.spot(
            FileRole::Output,
            &finding.output_file,
            &finding.output_sheet,
            &finding.output_range,
        );
        let Some(reference) = reference else {
            let output = output.or_else(|| {
                self.spot(
                    FileRole::Output,
                    &finding.output_file,
                    &finding.sheet,
                    &finding.range,
                )
            })?;
            return Some(self.place(FileRole::Output, output));
        };
        let place = self.place(FileRole::Reference, reference);
        Some(Place {
            output: output.or(place.output),
            ..place
        })
    }

    /// In the first of a side's files that has this name, if one is given, and this sheet.
    fn spot(
        &self,
        side: FileRole,
        file: &Option<String>,
        sheet: &Option<String>,
        range: &Option<String>,
    ) -> Option<Spot> {
        let files = self.case.files(side).iter().enumerate();
        let (file, sheet) = files
            .filter(|(_, each)| file.as_ref().is_none_or(|name| *name == each.name))
            .find_map(|(n, file)| Some((n, file.workbook()?.sheet_index(sheet.as_ref()?)?)))?;
        Some(Spot {
            file,
            sheet,
            range: range.as_deref().and_then(Range::parse).unwrap_or_default(),
        })
    }

    /// A check that goes by labels names only the output's file, so its reference is the one paired with that.
    fn reference_file(&self, finding: &Finding) -> Option<String> {
        if finding.reference_file.is_some() {
            return finding.reference_file.clone();
        }
        let name = finding.output_file.as_ref()?;
        let outputs = self.case.files(FileRole::Output);
        let output = outputs.iter().position(|file| file.name == *name)?;
        let (_, reference) = self.pairs.iter().find(|pair| pair.0 == output)?;
        let file = self.case.files(FileRole::Reference).get(*reference)?;
        Some(file.name.clone())
    }

    /// Completes a spot on one side with the same range on the sheets of the same name.
    fn place(&self, side: FileRole, spot: Spot) -> Place {
        let edit = self
            .edits
            .iter()
            .find(|edit| edit.side == side && edit.file == spot.file);
        let source = edit.and_then(|edit| self.twin(side, spot, FileRole::Source, edit.source));
        if side == FileRole::Reference {
            let pair = self
                .pairs
                .iter()
                .find(|(_, reference)| *reference == spot.file);
            Place {
                source,
                reference: Some(spot),
                output: pair.and_then(|pair| self.twin(side, spot, FileRole::Output, pair.0)),
            }
        } else {
            let pair = self.pairs.iter().find(|(output, _)| *output == spot.file);
            Place {
                source,
                reference: pair.and_then(|pair| self.twin(side, spot, FileRole::Reference, pair.1)),
                output: Some(spot),
            }
        }
    }

    /// The same range in a file of the `other` side.
    fn twin(&self, side: FileRole, spot: Spot, other: FileRole, file: usize) -> Option<Spot> {
        let (ours, theirs) = (
            self.case.workbook(side, spot.file)?,
            self.case.workbook(other, file)?,
        );
        let only = (ours.sheets.len() == 1 && theirs.sheets.len() == 1).then_some(0);
        Some(Spot {
            file,
            sheet: theirs
                .sheet_index(&ours.sheets.get(spot.sheet)?.name)
                .or(only)?,
            ..spot
        })
    }
}
