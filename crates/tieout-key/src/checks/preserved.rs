//! `preserved`: what the source holds is still there. Cells that the output adds do no harm.

use serde_json::Value as Json;
use tieout_compare::FindingKind as Kind;
use tieout_compare::aligned::ReferenceBook;
use tieout_workbook::{Area, Cell, FileKind, Origin, Place, Sheet, Value, Visibility};

use super::values::{Standard, compare};
use crate::case::Case;
use crate::key::{Preserved, Tolerance};
use crate::layout::read_value;
use crate::observation::Problem::{self, Doubt, Fault};
use crate::observation::{Observation, Outcome};
use crate::submission::{Book, Counterpart};

pub(super) fn check<'a>(case: Case<'a>, rule: &Preserved) -> Outcome<'a> {
    let mut outcome = Outcome::default();
    for baseline in case
        .task
        .reference_books()
        .filter(|baseline| baseline.source().is_some())
    {
        let Some((_, reference)) = case.reference.book_for(baseline.file()) else {
            continue;
        };
        let targets = rule
            .except
            .iter()
            .filter_map(|location| case.target(location));
        let except = targets
            .filter(|target| target.baseline.file() == baseline.file())
            .map(|target| target.area);
        let output = case.output.book_for(baseline.file()).map(|(_, book)| book);
        match output.and_then(|output| Survey::new(baseline, reference, output, except.collect())) {
            Some(survey) => survey.run(&mut outcome),
            None => outcome.observations.push(Observation::new(
                Fault(Kind::MissingFile),
                "the source's workbook",
                Json::Null,
            )),
        }
    }
    // Damage is not weighed against all that was left alone, which would make it vanish.
    outcome
}

struct Survey<'a> {
    baseline: ReferenceBook<'a>,
    reference: &'a Book<'a>,
    output: &'a Book<'a>,
    /// From the reference to the source, from the output to the source, and from the output to the reference.
    reference_source: &'a Counterpart<'a>,
    source: &'a Counterpart<'a>,
    link: &'a Counterpart<'a>,
    except: Vec<Area>,
}

impl<'a> Survey<'a> {
    fn new(
        baseline: ReferenceBook<'a>,
        reference: &'a Book<'a>,
        output: &'a Book<'a>,
        except: Vec<Area>,
    ) -> Option<Self> {
        Some(Self {
            baseline,
            reference,
            output,
            reference_source: reference.source.as_ref()?,
            source: output.source.as_ref()?,
            link: output.reference.as_ref()?,
            except,
        })
    }

    fn run(&self, outcome: &mut Outcome<'a>) {
        let workbook = self.output.workbook;
        if let Some(warning) = workbook.warnings.first()
            && workbook.damaged
        {
            outcome.observations.push(Observation::new(
                Doubt(Kind::NotCompared),
                "a sound file",
                warning.as_str(),
            ));
        }
        for (sheet, content) in self.source.workbook.sheets.iter().enumerate() {
            // What the reference removes did not have to stay.
            let Some(their_sheet) = self.reference_source.our_sheet(sheet) else {
                continue;
            };
            let mut lost: Vec<Observation> = content
                .filled_cells()
                .filter_map(|cell| self.survey_cell(sheet, cell))
                .collect();
            match self
                .source
                .our_sheet(sheet)
                .or(self.link.our_sheet(their_sheet))
            {
                Some(ours) => lost.extend(self.lost_objects(
                    content,
                    &self.reference.workbook.sheets[their_sheet],
                    &workbook.sheets[ours],
                )),
                None => {
                    lost.truncate(1);
                    for observation in &mut lost {
                        (observation.problem, observation.expected) =
                            (Fault(Kind::MissingSheet), content.name.as_str().into());
                    }
                }
            }
            outcome.observations.extend(lost);
        }
    }

    fn survey_cell(&self, sheet: usize, cell: &Cell) -> Option<Observation<'a>> {
        let given = Place { sheet, at: cell.at };
        let theirs = self.reference_source.from.place(given)?;
        if self
            .except
            .iter()
            .any(|area| area.sheet == theirs.sheet && area.range.contains(theirs.at))
        {
            return None;
        }
        // Alignment can be misled by the output's own work, so the cell may be in any of three places.
        let in_place = self
            .source
            .our_sheet(sheet)
            .map(|sheet| Place { sheet, at: cell.at });
        let places = [
            self.source.from.place(given),
            self.link.from.place(theirs),
            in_place,
        ];
        let mut first = None;
        for ours in places.into_iter().flatten() {
            let problem = self.problem(given, cell, theirs, ours)?;
            first = first.or(Some((problem, Some(ours))));
        }
        let (mut problem, ours) = first.unwrap_or((Fault(Kind::Damaged), None));
        let reference_keeps_it = self
            .reference
            .is_same(theirs, self.reference_source, Some(given));
        if !reference_keeps_it {
            if ours.is_none() && self.reference.filled(theirs).is_none() {
                return None;
            }
            problem = problem.doubted();
        }
        let found = ours
            .map(|place| self.output.value(place))
            .unwrap_or_default();
        let observation =
            Observation::of_values(problem, &read_value(self.source.workbook, cell), &found);
        Some(observation.at(
            Some(self.reference.spot(theirs)),
            ours.map(|place| self.output.spot(place)),
        ))
    }

    fn problem(&self, given: Place, cell: &Cell, theirs: Place, ours: Place) -> Option<Problem> {
        if self.output.is_same(ours, self.source, Some(given))
            || self.output.is_same(ours, self.link, Some(theirs))
        {
            return if cell.formula.is_some() {
                self.side_effect(theirs, ours)
            } else {
                None
            };
        }
        let exactly = Standard {
            tolerance: Some(Tolerance::absolute(noise_in(&cell.value))),
            ..Standard::default()
        };
        let found = self.output.value(ours);
        let problem = compare(&read_value(self.source.workbook, cell), &found, exactly);
        let keeps_value =
            problem.is_none() || compare(&self.reference.value(theirs), &found, exactly).is_none();
        if cell.formula.is_some() && !self.still_computes(given, ours) {
            // Files in the old formats and CSV may not give their formulas.
            let knows_formulas = self.output.workbook.kind == FileKind::OpenXml;
            // Clearing a formula that shows nothing may be tidying.
            if keeps_value && found.is_blank() {
                return Some(Doubt(Kind::PastedValue));
            }
            let kind = if keeps_value {
                Kind::PastedValue
            } else {
                Kind::Damaged
            };
            return Some(if knows_formulas || !keeps_value {
                Fault(kind)
            } else {
                Doubt(kind)
            });
        }
        match problem? {
            _ if keeps_value => None,
            Doubt(Kind::FaultyReference) => None,
            Fault(_) => Some(Fault(Kind::Damaged)),
            doubt => Some(doubt),
        }
    }

    /// Whether a formula that was rewritten still reads cells, if it did before.
    fn still_computes(&self, given: Place, ours: Place) -> bool {
        let read_nothing = self.source.workbook.precedents(given).is_empty();
        read_nothing
            || (self.output.has_formula(ours)
                && (self.output.value(ours) == Value::Unknown
                    || !self.output.workbook.precedents(ours).is_empty()))
    }

    /// A formula that was left alone can still be spoilt, by a new cell in a range that it reads.
    fn side_effect(&self, theirs: Place, ours: Place) -> Option<Problem> {
        let is_recomputed = self.output.filled(ours)?.origin == Origin::Computed;
        let (expected, found) = (
            self.reference.workbook.value(theirs),
            self.output.workbook.value(ours),
        );
        if !is_recomputed
            || expected.agrees_with(found)
            || self.reference.is_own(theirs)
            || self.baseline.is_volatile(theirs)
        {
            return None;
        }
        let engine_agrees = self
            .baseline
            .recomputed()
            .value(theirs)
            .agrees_with(expected);
        let problem = compare(expected, found, Standard::default())?;
        (engine_agrees && problem.is_fault()).then_some(Doubt(Kind::Downstream))
    }

    /// Libraries lose charts and pivot tables on saving, and only a reader can say whether that matters here.
    fn lost_objects(&self, given: &Sheet, theirs: &Sheet, ours: &Sheet) -> Vec<Observation<'a>> {
        let mut lost = Vec::new();
        let counts = [
            (
                Kind::Chart,
                "charts",
                [given, theirs, ours].map(|sheet| sheet.charts.len()),
            ),
            (
                Kind::Pivot,
                "pivot tables",
                [given, theirs, ours].map(|sheet| sheet.pivots.len()),
            ),
        ];
        for (kind, things, [given_count, their_count, our_count]) in counts {
            let kept = given_count.min(their_count);
            if our_count < kept {
                lost.push(Observation::new(
                    Doubt(kind),
                    format!("the {kept} {things} on {}", given.name),
                    our_count,
                ));
            }
        }
        if [given, theirs]
            .iter()
            .all(|sheet| sheet.visibility == Visibility::Visible)
            && ours.visibility != Visibility::Visible
        {
            lost.push(Observation::new(
                Doubt(Kind::Layout),
                format!("{} to be shown", given.name),
                "it is hidden",
            ));
        }
        lost
    }
}

/// A figure that came through single precision, such as 39.499999, is not damaged by being typed as 39.5.
fn noise_in(value: &Value) -> f64 {
    value
        .as_number()
        .map_or(0.0, |number| (1e-7 * number.abs()).min(1e-5))
}
