//! Grades one output workbook against one reference, and words the findings.

use serde_json::Value as Json;
use tieout_workbook::{Area, FileKind, FormulaId, Place, Workbook};

use super::cells::{Attempt, Mark, Marker};
use super::key::{Key, Need};
use super::labels::Labels;
use super::pool::Pool;
use super::{Effect, Finding, FindingKind as Kind, Tally, causes, saving};
use crate::diff::{Brief, Change, ChangeKind, Comparison, json, span, value};
use crate::fold::{Block, fold};

/// Past this many wrong constants, neighbours fold into one finding however unlike they are.
const MAX_SINGLE_FINDINGS: usize = 500;

pub(super) fn grade(key: Key, attempt: Attempt, elsewhere: Pool) -> (Vec<Finding>, Tally) {
    let labels = [&Labels::new(key.reference), &Labels::new(attempt.workbook)];
    let mut marks = Marker::marks(key, attempt);
    causes::excuse_other_layouts(&mut marks, key, attempt, labels, elsewhere);
    causes::trace(&mut marks, attempt);
    causes::trace_pivots(&mut marks, key.reference);
    let tally = tally(&marks, key);

    let comparison = Comparison {
        before: key.reference,
        after: attempt.workbook,
        mapping: attempt.to_reference,
    };
    let mut findings = Vec::new();
    for change in comparison
        .structure()
        .into_iter()
        .chain(comparison.appearance())
    {
        let mut finding = from_change(&change, comparison);
        if let Some(lost) = change
            .area_before
            .filter(|_| change.kind == ChangeKind::SheetRemoved)
        {
            let is_on_it = |mark: &Mark| {
                mark.pair
                    .their_place
                    .is_some_and(|place| place.sheet == lost.sheet)
            };
            finding.effect = marks
                .iter()
                .filter(|mark| is_on_it(mark))
                .map(|mark| mark.effect)
                .fold(Effect::Review, Effect::min);
            // The one finding says all there is to say of cells that only had to stay.
            marks.retain(|mark| !(is_on_it(mark) && mark.kind == Kind::Damaged));
        }
        findings.push(finding);
    }
    findings.extend(not_compared(key, attempt));
    findings.extend(cell_findings(&marks, key, attempt, labels));
    findings.extend(saving::findings(&marks, attempt.workbook));
    if key.reference.damaged {
        findings
            .iter_mut()
            .for_each(|finding| finding.effect = finding.effect.max(Effect::Review));
    }
    findings.extend(key.prepared.notes.iter().cloned());
    (findings, tally)
}

fn tally(marks: &[Mark], key: Key) -> Tally {
    let count = |test: &dyn Fn(&Mark) -> bool| {
        marks
            .iter()
            .filter(|mark| mark.effect != Effect::Note && test(mark))
            .count()
    };
    let extra = count(&|mark| mark.kind == Kind::ExtraCells);
    let open = count(&|mark| mark.kind != Kind::ExtraCells && mark.need == Need::NewValue);
    let damaged = count(&|mark| {
        mark.need != Need::NewValue && mark.effect == Effect::Fail && mark.kind != Kind::Downstream
    });
    Tally {
        required: key.prepared.required,
        fixed: key.prepared.required.saturating_sub(open),
        damaged,
        extra,
    }
}

fn cell_findings(marks: &[Mark], key: Key, attempt: Attempt, labels: [&Labels; 2]) -> Vec<Finding> {
    let is_own_story = |mark: &Mark| {
        matches!(mark.kind, Kind::WrongValue | Kind::Damaged | Kind::Wording)
            && mark.pair.ours.is_some_and(|cell| cell.formula.is_none())
    };
    let keep_apart = marks.iter().filter(|mark| is_own_story(mark)).count() <= MAX_SINGLE_FINDINGS;
    let keyed = marks.iter().filter_map(|mark| {
        let place = mark.pair.their_place.or(mark.pair.our_place)?;
        // Cells that are off by the same ratio tell one story. One that is off otherwise stays on its own line.
        let ratio = || {
            Some(
                (mark.pair.ours?.value.as_number()? / mark.pair.theirs?.value.as_number()? * 1e4)
                    .round() as i64,
            )
        };
        let story = (keep_apart && is_own_story(mark)).then(|| ratio().ok_or(place));
        let formula: Option<FormulaId> = mark
            .pair
            .ours
            .and_then(|cell| cell.formula)
            .filter(|_| matches!(mark.kind, Kind::WrongValue | Kind::Damaged));
        Some((
            place,
            (
                mark.kind,
                mark.effect,
                mark.pair.their_place.is_some(),
                mark.pair.ours.is_some(),
                formula,
                story,
            ),
            mark,
        ))
    });
    fold(keyed)
        .into_iter()
        .map(|block| from_block(&block, key.reference, attempt, labels))
        .collect()
}

fn from_block(
    block: &Block<&Mark>,
    reference: &Workbook,
    attempt: Attempt,
    labels: [&Labels; 2],
) -> Finding {
    let Mark {
        pair, kind, effect, ..
    } = *block.items[0];
    let output = attempt.workbook;
    let in_output = span(block.items.iter().filter_map(|mark| mark.pair.our_place));
    let first = Place {
        sheet: block.area.sheet,
        at: block.area.range.start,
    };
    let (labels, sheet) = match pair.their_place {
        Some(_) => (labels[0], &reference.sheets[first.sheet]),
        None => (
            labels[1],
            attempt
                .to_reference
                .sheet(first.sheet)
                .map_or(&output.sheets[first.sheet], |to| {
                    &reference.sheets[to.sheet]
                }),
        ),
    };
    let stored = attempt
        .calculation
        .disputes
        .iter()
        .filter(|_| (kind, effect) == (Kind::FalseStoredResult, Effect::Review))
        .find(|dispute| Some(dispute.place) == pair.our_place);
    let found = stored.map_or_else(
        || value(output, pair.ours),
        |dispute| dispute.stored.clone(),
    );
    Finding {
        sheet: Some(sheet.name.clone()),
        range: Some(block.area.range.to_string()),
        expected_formula: pair.theirs.and_then(|cell| reference.formula_text(cell)),
        found_formula: pair.ours.and_then(|cell| output.formula_text(cell)),
        row_label: labels.row(first),
        column_label: labels.column(first),
        cells: Some(block.items.len()),
        output_sheet: in_output.map(|area| output.sheets[area.sheet].name.clone()),
        output_range: in_output.map(|area| area.range.to_string()),
        ..Finding::new(
            kind,
            effect,
            json(&value(reference, pair.theirs)),
            json(&found),
        )
    }
}

/// A change from the reference to the output, which only a reader of the instruction can weigh.
fn from_change(change: &Change, comparison: Comparison) -> Finding {
    use ChangeKind::*;
    let kind = match change.kind {
        SheetRemoved => Kind::MissingSheet,
        Chart => Kind::Chart,
        Pivot => Kind::Pivot,
        Format | Size | View | ConditionalFormat => Kind::Format,
        _ => Kind::Layout,
    };
    // Many kinds of change are one kind of finding, so the text has to say which.
    let found = match &change.after {
        Json::Null if kind == Kind::Layout => format!("{}: none", change.kind).into(),
        Json::String(text) if kind == Kind::Layout => format!("{}: {text}", change.kind).into(),
        other if kind == Kind::Layout => format!("{}: {}", change.kind, Brief(other)).into(),
        other => other.clone(),
    };
    let name = |workbook: &Workbook, area: Area| workbook.sheets[area.sheet].name.clone();
    let output_sheet = change
        .sheet
        .as_deref()
        .filter(|_| change.kind != SheetRemoved)
        .and_then(|name| comparison.after.sheet_index(name));
    let counterpart = output_sheet
        .and_then(|sheet| comparison.mapping.sheet(sheet))
        .map(|to| comparison.before.sheets[to.sheet].name.clone());
    Finding {
        sheet: change
            .area_before
            .map(|area| name(comparison.before, area))
            .or(counterpart)
            .or(change.sheet.clone()),
        range: change
            .area_before
            .or(change.area_after)
            .map(|area| area.range.to_string()),
        output_sheet: change.area_after.map(|area| name(comparison.after, area)),
        output_range: change.area_after.map(|area| area.range.to_string()),
        ..Finding::new(kind, Effect::Review, change.before.clone(), found)
    }
}

/// What stands in the way of a proof although no difference was seen.
fn not_compared(key: Key, attempt: Attempt) -> Vec<Finding> {
    let (reference, output) = (key.reference, attempt.workbook);
    let gap = |effect, expected: &str, found: &str| {
        Finding::new(Kind::NotCompared, effect, expected, found)
    };
    let mut findings = Vec::new();
    findings.extend(
        output
            .warnings
            .first()
            .filter(|_| output.damaged)
            .map(|warning| gap(Effect::Review, "a sound file", warning)),
    );
    findings.extend(
        reference
            .warnings
            .first()
            .filter(|_| reference.damaged)
            .map(|warning| Finding {
                kind: Kind::FaultyReference,
                ..gap(Effect::Review, "a sound reference", warning)
            }),
    );
    match (reference.kind, output.kind) {
        (FileKind::OpenXml, FileKind::OpenXml) | (FileKind::Delimited, _) => {}
        (FileKind::Legacy, _) => findings.push(gap(
            Effect::Note,
            "the reference's formats and charts",
            "its file format does not give them",
        )),
        (FileKind::OpenXml, _) => findings.push(gap(
            Effect::Review,
            "the reference's formats and charts",
            "the output's file format does not give them",
        )),
    }
    // The diff overlooks what libraries drop on saving. That is no excuse for what the reference adds.
    fn pictures(workbook: &Workbook) -> impl Iterator<Item = &[u8]> {
        workbook
            .sheets
            .iter()
            .flat_map(|sheet| &sheet.pictures)
            .map(|picture| &*picture.bytes)
    }
    let rules = |workbook: &Workbook| {
        workbook
            .sheets
            .iter()
            .map(|sheet| sheet.validations.len() + sheet.conditional_formats.len())
            .sum::<usize>()
    };
    let source = key.source.map(|(source, _)| source);
    let adds_pictures =
        pictures(reference).count() > source.map_or(0, |source| pictures(source).count());
    if adds_pictures
        && pictures(reference).any(|added| {
            !pictures(output)
                .chain(source.into_iter().flat_map(pictures))
                .any(|other| other == added)
        })
    {
        findings.push(gap(
            Effect::Review,
            "the picture that the reference adds",
            "none, or another",
        ));
    }
    if rules(reference) > source.map_or(0, rules) && rules(output) < rules(reference) {
        findings.push(gap(
            Effect::Review,
            "the validations and conditional formats that the reference adds",
            "fewer",
        ));
    }
    findings
}
