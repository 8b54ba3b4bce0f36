//! `object`: something besides cells exists, or is gone.

use serde_json::Value as Json;
use tieout_compare::FindingKind as Kind;
use tieout_workbook::{Address, Pivot, Place, Range, Sheet};

use super::chart;
use crate::case::{Case, Target};
use crate::key::{Object, ObjectKind, sheet_named};
use crate::layout::folded;
use crate::observation::Problem::{Doubt, Fault};
use crate::observation::{Observation, Outcome};
use crate::submission::Book;

pub(super) fn check<'a>(case: Case<'a>, rule: &Object) -> Outcome<'a> {
    if rule.object == ObjectKind::Chart && !rule.gone {
        return chart::check(case, rule);
    }
    let target = rule.at.as_ref().and_then(|location| case.target(location));
    let mut sheets = case.output.sheets();
    let is_there = sheets.any(|(_, book, sheet)| is_on_sheet(rule, target, book, sheet));
    if is_there != rule.gone {
        return Outcome::of(None);
    }
    let kind = match rule.object {
        ObjectKind::Chart => Kind::Chart,
        ObjectKind::Pivot => Kind::Pivot,
        ObjectKind::Sheet if !rule.gone => Kind::MissingSheet,
        _ => Kind::Layout,
    };
    let observation = if rule.gone {
        Observation::new(
            Fault(kind),
            format!("no {}", describe(rule)),
            "it is still there",
        )
    } else if rule.object == ObjectKind::Pivot && adds_a_pivot(case) {
        Observation::new(
            Doubt(kind),
            describe(rule),
            "a pivot table with other fields",
        )
    } else {
        Observation::new(Fault(kind), describe(rule), Json::Null)
    };
    let spot = target.map(|Target { book, area, .. }| {
        book.spot(Place {
            sheet: area.sheet,
            at: area.range.start,
        })
    });
    Outcome::of(Some(observation.at(spot, None)))
}

fn describe(rule: &Object) -> String {
    let mut words = vec![
        serde_json::json!(rule.object)
            .as_str()
            .unwrap_or_default()
            .replace('_', " "),
    ];
    words.extend(rule.name.as_ref().map(|name| format!("named {name}")));
    words.extend(rule.of_type.as_ref().map(|kind| format!("of type {kind}")));
    words.extend(rule.values.iter().map(|value| format!("with the {value}")));
    words.extend(rule.fields.iter().map(|field| format!("by {field}")));
    words.join(" ")
}

fn adds_a_pivot(case: Case) -> bool {
    let count = |sheets: &[Sheet]| sheets.iter().map(|sheet| sheet.pivots.len()).sum::<usize>();
    let mut books = case.output.books.iter();
    books.any(|book| {
        count(&book.workbook.sheets)
            > book
                .source
                .as_ref()
                .map_or(0, |source| count(&source.workbook.sheets))
    })
}

fn is_on_sheet(rule: &Object, target: Option<Target>, book: &Book, index: usize) -> bool {
    let sheet = &book.workbook.sheets[index];
    let mut range = None;
    if let Some(target) = target {
        let link = book
            .reference
            .as_ref()
            .filter(|link| link.our_sheet(target.area.sheet) == Some(index));
        let Some(link) = link else { return false };
        range = Some(
            link.from
                .shifted(target.area)
                .map_or(target.area.range, |area| area.range),
        );
    }
    let is_named = |name: &str| {
        rule.name
            .as_ref()
            .is_none_or(|wanted| folded(wanted) == folded(name))
    };
    let is_at = |covered: Range| {
        range.is_none_or(|range| range == Range::ALL || covered.contains(range.start))
    };
    match rule.object {
        ObjectKind::Chart => sheet
            .charts
            .iter()
            .any(|chart| is_named(&chart::text(book.workbook, chart.title.as_ref()))),
        ObjectKind::Pivot => sheet.pivots.iter().any(|pivot| is_that_pivot(rule, pivot)),
        ObjectKind::Filter => {
            has_filter(sheet)
                && (rule.gone || target.is_none_or(|target| hides_the_same(target, sheet)))
        }
        ObjectKind::Validation => sheet.validations.iter().any(|validation| {
            rule.of_type
                .as_ref()
                .is_none_or(|kind| kind.eq_ignore_ascii_case(&validation.kind))
                && validation.ranges.iter().copied().any(is_at)
        }),
        ObjectKind::Name => book
            .workbook
            .names
            .iter()
            .any(|name| !name.name.starts_with("_xl") && is_named(&name.name)),
        ObjectKind::Sheet => rule
            .name
            .as_ref()
            .is_none_or(|name| sheet_named(book.workbook, name) == Some(index)),
        ObjectKind::Table => sheet
            .tables
            .iter()
            .any(|table| is_named(&table.name) && is_at(table.range)),
        ObjectKind::FrozenPanes => is_frozen_at(
            sheet.frozen,
            range.map(|range| range.start).unwrap_or_default(),
        ),
        ObjectKind::Merge => sheet
            .merges
            .iter()
            .any(|merge| range.is_none_or(|range| range == Range::ALL || range == *merge)),
        ObjectKind::Comment => sheet
            .comments
            .iter()
            .any(|comment| is_at(comment.at.into())),
        ObjectKind::Link => sheet.links.iter().any(|link| is_at(link.range)),
        ObjectKind::Picture => !sheet.pictures.is_empty(),
    }
}

fn is_that_pivot(rule: &Object, pivot: &Pivot) -> bool {
    let has =
        |names: &[String], wanted: &String| names.iter().any(|name| folded(name) == folded(wanted));
    let groups_by = |field| {
        has(&pivot.row_fields, field)
            || has(&pivot.column_fields, field)
            || has(&pivot.filter_fields, field)
    };
    rule.fields.iter().all(groups_by)
        && rule
            .values
            .iter()
            .all(|value| has(&pivot.value_fields, value))
}

fn has_filter(sheet: &Sheet) -> bool {
    sheet.filter.is_some() || sheet.tables.iter().any(|table| table.filter.is_some())
}

fn hides_the_same(target: Target, ours: &Sheet) -> bool {
    hidden_rows(&target.book.workbook.sheets[target.area.sheet]) == hidden_rows(ours)
}

fn hidden_rows(sheet: &Sheet) -> Vec<u32> {
    Vec::from_iter(
        sheet
            .rows
            .iter()
            .filter(|(_, row)| row.hidden)
            .map(|(row, _)| *row),
    )
}

/// Freezing the labels as well as the header does no harm.
fn is_frozen_at(frozen: Address, wanted: Address) -> bool {
    frozen != Address::default()
        && (wanted.row == 0 || frozen.row == wanted.row)
        && (wanted.col == 0 || frozen.col == wanted.col)
}
