//! Checks for the charts, pivot tables and the like that the reference adds and the instruction asks for.

use std::sync::LazyLock;

use regex::Regex;
use tieout_compare::{Change, ChangeKind};
use tieout_workbook::{Area, Chart, Range};

use super::{Draft, Subject};
use crate::checks::chart;
use crate::key::{ChartPart, Check, Criterion, Object, ObjectKind, Rule};

/// The weight of a chart or a pivot table. Other objects weigh 1.
const MAJOR: f64 = 3.0;
/// How many changes of one kind become checks.
const MAX_OF_A_KIND: usize = 10;

/// The words that ask for each kind of change.
static ASKED_BY: LazyLock<Vec<(ChangeKind, Regex)>> = LazyLock::new(|| {
    let kinds = [
        (
            ChangeKind::Chart,
            r"\b(?:charts?|graphs?|plot\w*|visuali[sz]\w*|diagram|histogram)\b",
        ),
        (
            ChangeKind::Pivot,
            r"\bpivot[ -]?(?:tables?|charts?)\b|\ba pivot\b",
        ),
        (ChangeKind::Filter, r"\b(?:auto)?filter\w*"),
        (
            ChangeKind::Validation,
            r"\b(?:validation|drop-?\s?downs?)\b",
        ),
        (ChangeKind::Name, r"\b(?:named? ranges?|defined names?)\b"),
        (
            ChangeKind::Table,
            r"\b(?:excel table|(?:as|into|to) a table)\b",
        ),
        (ChangeKind::View, r"\b(?:freez\w*|frozen)\b"),
        (ChangeKind::Merge, r"\b(?:un)?merg\w* (?:\w+ ){0,3}cells?\b"),
        (
            ChangeKind::Comment,
            r"\b(?:add|insert|leave) (?:a )?(?:comments?|notes?)\b",
        ),
        (ChangeKind::Link, r"\bhyperlinks?\b"),
        (ChangeKind::Picture, r"\b(?:pictures?|images?|logo)\b"),
        (ChangeKind::Hidden, r"\b(?:hide|unhide)\b"),
        (ChangeKind::Size, r"\b(?:widths?|heights?|auto-?fit)\b"),
        (ChangeKind::SheetRenamed, r"\brenam\w*"),
        (
            ChangeKind::SheetRemoved,
            r"\b(?:delete|remove|drop)\b.*\b(?:sheets?|tabs?|worksheets?)\b",
        ),
        (
            ChangeKind::SheetAdded,
            r"\b(?:sheet|tab|worksheet) (?:named|called|titled)\b",
        ),
    ];
    kinds
        .map(|(kind, words)| (kind, Regex::new(words).expect("the pattern is valid")))
        .into()
});

/// `has_values` says that the objects are not all of the work.
pub(super) fn add(subject: Subject, has_values: bool, draft: &mut Draft) {
    for (kind, words) in ASKED_BY.iter() {
        let is_asked = !subject.instruction.clauses_asking(words).is_empty();
        let is_major = matches!(kind, ChangeKind::Chart | ChangeKind::Pivot);
        if !is_asked && (has_values || !is_major) {
            continue;
        }
        let checks = match kind {
            ChangeKind::Chart => charts(subject),
            ChangeKind::Pivot => pivots(subject),
            _ => subject
                .baseline
                .changes()
                .iter()
                .filter(|change| change.kind == *kind)
                .filter_map(|change| of_change(subject, change))
                .collect(),
        };
        for check in checks.into_iter().take(MAX_OF_A_KIND) {
            // Beside values, "filter" or "merge" is as likely to be about the values.
            let certain = check.certain && is_asked && (is_major || !has_values);
            draft.add(Check {
                certain,
                weight: if is_major { MAJOR } else { 1.0 },
                ..check
            });
        }
    }
}

fn charts(subject: Subject) -> Vec<Check> {
    let workbook = subject.book.workbook;
    let given: Vec<&Chart> = subject
        .book
        .source
        .iter()
        .flat_map(|source| &source.workbook.sheets)
        .flat_map(|sheet| &sheet.charts)
        .collect();
    let mut checks = Vec::new();
    for (sheet, content) in workbook.sheets.iter().enumerate() {
        for found in content.charts.iter().filter(|found| !given.contains(found)) {
            let earlier = given
                .iter()
                .find(|old| chart::references(old) == chart::references(found));
            let rule = chart_rule(subject, sheet, found);
            let names_a_change =
                rule.of_type.is_some() || rule.name.is_some() || !rule.parts.is_empty();
            match earlier {
                None => checks.push(Check::new(
                    "chart",
                    format!(
                        "A chart like the {} chart on {}",
                        chart::type_of(found),
                        content.name
                    ),
                    Rule::Object(rule),
                )),
                Some(_) if names_a_change => checks.push(Check::new(
                    "chart",
                    format!("The chart on {} is changed", content.name),
                    Rule::Object(rule),
                )),
                Some(_) => {}
            }
        }
    }
    checks
}

fn chart_rule(subject: Subject, sheet: usize, found: &Chart) -> Object {
    let (workbook, instruction) = (subject.book.workbook, subject.instruction);
    let references = found
        .plots
        .iter()
        .flat_map(|plot| &plot.series)
        .filter_map(|series| series.values.reference.as_ref());
    let kind = chart::type_of(found);
    let named: Vec<&str> = kind
        .split(' ')
        .filter(|word| *word != "and" && instruction.has_word(word))
        .collect();
    let title = chart::text(workbook, found.title.as_ref());
    let wishes = [
        (ChartPart::AxisTitles, &["axis", "title"][..]),
        (ChartPart::DataLabels, &["data", "label"]),
        (ChartPart::Legend, &["legend"]),
        (ChartPart::LegendAtBottom, &["legend", "bottom"]),
        (ChartPart::LegendAtTop, &["legend", "top"]),
        (ChartPart::LegendAtLeft, &["legend", "left"]),
        (ChartPart::LegendAtRight, &["legend", "right"]),
    ];
    let wished = wishes.into_iter().filter(|(_, words)| {
        words.iter().all(|word| {
            crate::layout::words(word)
                .iter()
                .all(|word| instruction.has_word(word))
        })
    });
    Object {
        object: ObjectKind::Chart,
        series: references
            .flat_map(|reference| workbook.areas_of(reference, sheet))
            .map(|area| subject.location(area))
            .collect(),
        of_type: named
            .iter()
            .any(|word| *word != "stacked")
            .then(|| named.join(" ")),
        name: (!title.is_empty()
            && instruction.quotes_exactly(&title)
            && instruction.has_word("title"))
        .then_some(title),
        parts: wished
            .map(|(part, _)| part)
            .filter(|part| chart::has_part(workbook, found, *part))
            .collect(),
        ..Object::default()
    }
}

fn pivots(subject: Subject) -> Vec<Check> {
    let given: Vec<_> = subject
        .book
        .source
        .iter()
        .flat_map(|source| &source.workbook.sheets)
        .flat_map(|sheet| &sheet.pivots)
        .collect();
    let added = subject
        .book
        .workbook
        .sheets
        .iter()
        .flat_map(|sheet| &sheet.pivots)
        .filter(|pivot| !given.contains(pivot));
    let checks = added.map(|pivot| {
        let rule = Object {
            object: ObjectKind::Pivot,
            fields: [&pivot.row_fields[..], &pivot.column_fields].concat(),
            values: pivot.value_fields.clone(),
            ..Object::default()
        };
        Check::new(
            "pivot",
            format!("A pivot table of the {}", rule.values.join(" and the ")),
            Rule::Object(rule),
        )
    });
    checks.collect()
}

fn of_change(subject: Subject, change: &Change) -> Option<Check> {
    let workbook = subject.book.workbook;
    let sheet = change
        .sheet
        .as_deref()
        .and_then(|name| workbook.sheet_index(name));
    let gone = change.after.is_null();
    let object = match change.kind {
        ChangeKind::SheetRenamed | ChangeKind::SheetAdded | ChangeKind::SheetRemoved => {
            ObjectKind::Sheet
        }
        ChangeKind::Filter => ObjectKind::Filter,
        ChangeKind::Validation => ObjectKind::Validation,
        ChangeKind::Name => ObjectKind::Name,
        ChangeKind::Table => ObjectKind::Table,
        ChangeKind::View => ObjectKind::FrozenPanes,
        ChangeKind::Merge => ObjectKind::Merge,
        ChangeKind::Comment => ObjectKind::Comment,
        ChangeKind::Link => ObjectKind::Link,
        ChangeKind::Picture => ObjectKind::Picture,
        _ => {
            return Some(Check::new(
                change.kind.to_string(),
                format!("The output makes this change too: {change}"),
                Rule::Criterion(Criterion::default()),
            ));
        }
    };
    let mut rule = Object {
        object,
        gone,
        ..Object::default()
    };
    match object {
        ObjectKind::Sheet => {
            rule.name = Some(
                change
                    .sheet
                    .clone()
                    .filter(|name| subject.instruction.quotes(name))?,
            )
        }
        ObjectKind::FrozenPanes => {
            let frozen = workbook.sheets[sheet?].frozen;
            change
                .after
                .as_str()
                .filter(|state| state.starts_with("frozen"))?;
            rule.at = Some(subject.location(Area {
                sheet: sheet?,
                range: frozen.into(),
            }));
        }
        ObjectKind::Name => {
            rule.name = workbook
                .names
                .iter()
                .map(|name| name.name.clone())
                .find(|name| subject.instruction.quotes(name))
        }
        _ => {
            rule.at = Some(
                subject.location(Area {
                    sheet: sheet?,
                    range: change
                        .range
                        .as_deref()
                        .and_then(Range::parse)
                        .unwrap_or(Range::ALL),
                }),
            )
        }
    }
    Some(Check::new(
        change.kind.to_string(),
        format!("As in the reference: {change}"),
        Rule::Object(rule),
    ))
}
