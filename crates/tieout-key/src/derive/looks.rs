//! Checks for the formatting that the reference changes and the instruction asks for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;
use tieout_workbook::{Address, Area, FileKind, Place, Range};

use super::{Draft, Subject};
use crate::checks::colour::Shade;
use crate::checks::looks::{Look, appearances};
use crate::key::{Aspect, Check, Looks, OneOrMore, Rule};
use crate::layout::{blocks, bounds, clusters};

/// With more ranges than this, a check names the first: the rest are more of the same.
const MAX_RANGES: usize = 200;

/// Each aspect, what it is called in a check, and the words that ask for it.
static ASKED_BY: LazyLock<Vec<(Aspect, &str, Regex)>> = LazyLock::new(|| {
    let aspects = [
        (
            Aspect::NumberKind,
            "Number formats",
            r"\b(?:format\w*|currency|accounting|percentages? (?:format|style|type)|as (?:a )?(?:percent\w*|dates?)|(?:number|date|data) type)\b",
        ),
        (
            Aspect::Decimals,
            "Decimals",
            r"\b(?:decimals?|d\.?p|whole (?:dollars|numbers?|pounds|euros))\b",
        ),
        (
            Aspect::Thousands,
            "Thousands separators",
            r"\b(?:with commas|commas? (?:and|separators?)|thousands? separators?)\b",
        ),
        (
            Aspect::Negatives,
            "Negatives in brackets",
            r"\b(?:brackets?|parenthes[ei]s)\b",
        ),
        (
            Aspect::Fill,
            "Fills",
            r"\b(?:highlight\w*|shad(?:e|ed|ing)|background|band(?:s|ed|ing)?|fill colou?r|colou?r(?:ed)?(?: the| in|-code)|(?:red|green|blue|yellow|orange|gr[ae]y|light|dark) fill|mark\w* .* (?:red|green|blue|yellow|orange))\b",
        ),
        (
            Aspect::FontColour,
            "Text colours",
            r"\b(?:(?:font|text) colou?r|(?:white|red|green|blue|gr[ae]y)(?: bold)? (?:text|font)|(?:in|are|be|as|to) (?:white|red|green|blue))\b",
        ),
        (Aspect::Bold, "Bold", r"\bbold\w*"),
        (Aspect::Italic, "Italics", r"\bitalic\w*"),
        (Aspect::Underline, "Underlining", r"\bunderlin\w*"),
        (
            Aspect::Border,
            "Borders",
            r"\b(?:borders?|(?:rule|line) (?:above|below|under))\b",
        ),
        (
            Aspect::Alignment,
            "Alignment",
            r"\b(?:align\w*|cent(?:er|re)(?:ed|d)?)\b",
        ),
        (
            Aspect::Font,
            "The typeface",
            r"\b(?:font(?: size| throughout|s\b)|calibri|arial|times new roman|typeface)",
        ),
        (
            Aspect::ConditionalFormat,
            "Conditional formats",
            r"\b(?:conditional(?:ly)? format\w*|data bars?|colou?r scales?|icon sets?)\b",
        ),
    ];
    aspects
        .map(|(aspect, name, words)| {
            (
                aspect,
                name,
                Regex::new(words).expect("the pattern is valid"),
            )
        })
        .into()
});

/// `has_values` says that the looks are not all of the work.
pub(super) fn add(subject: Subject, has_values: bool, draft: &mut Draft) {
    if subject.book.workbook.kind != FileKind::OpenXml {
        return;
    }
    let mut asked: Vec<_> = ASKED_BY
        .iter()
        .filter(|(.., words)| !subject.instruction.clauses_asking(words).is_empty())
        .collect();
    let is_unnamed = asked.is_empty();
    if is_unnamed && !draft.asks_for_work() {
        asked = ASKED_BY.iter().collect();
    }
    if asked.is_empty() {
        return;
    }
    let aspects: Vec<Aspect> = asked.iter().map(|(aspect, ..)| *aspect).collect();
    let changes: Vec<_> = (0..subject.book.workbook.sheets.len())
        .map(|sheet| changed_looks(subject, sheet, &aspects))
        .collect();
    for (aspect, name, words) in asked {
        let clauses = subject.instruction.clauses_asking(words);
        let (mut areas, mut shades) = (Vec::new(), Vec::new());
        for (sheet, changed) in changes.iter().enumerate() {
            let mut cells: Vec<&(Address, Option<Shade>)> =
                changed.get(aspect).into_iter().flatten().collect();
            if *aspect == Aspect::FontColour && !is_unnamed {
                cells.retain(|(_, shade)| is_called_for(*shade, &clauses));
            }
            shades.extend(cells.iter().map(|(_, shade)| *shade));
            let cells: Vec<Address> = cells.into_iter().map(|(at, _)| *at).collect();
            areas.extend(
                ranges(subject, sheet, &cells, *aspect)
                    .into_iter()
                    .map(|range| Area { sheet, range }),
            );
        }
        if areas.is_empty() {
            continue;
        }
        let names_the_colour =
            *aspect == Aspect::Fill && shades.iter().all(|shade| is_called_for(*shade, &clauses));
        let rule = Looks {
            at: OneOrMore(
                areas
                    .into_iter()
                    .take(MAX_RANGES)
                    .map(|area| subject.location(area))
                    .collect(),
            ),
            aspects: vec![if names_the_colour {
                Aspect::FillColour
            } else {
                *aspect
            }],
            convention: None,
        };
        // Beside values, a word such as "format" may be about something else than these cells.
        let certain = !has_values && !is_unnamed;
        draft.add(Check {
            certain,
            ..Check::new(
                *name,
                format!("{name} as in the reference"),
                Rule::Looks(rule),
            )
        });
    }
}

fn is_called_for(shade: Option<Shade>, clauses: &[&str]) -> bool {
    let names = shade.map_or(&[][..], Shade::names);
    clauses.iter().any(|clause| {
        clause.contains('#')
            || clause
                .split(|c: char| !c.is_alphabetic())
                .any(|word| names.contains(&word))
    })
}

/// For each aspect, the cells that gain it, each with its colour if it has one.
fn changed_looks(
    subject: Subject,
    sheet: usize,
    aspects: &[Aspect],
) -> BTreeMap<Aspect, Vec<(Address, Option<Shade>)>> {
    let (book, mut changed) = (subject.book, BTreeMap::<Aspect, Vec<_>>::new());
    let source = book
        .source
        .as_ref()
        .and_then(|source| Some((source, source.to.sheet(sheet)?.sheet)));
    let before = source
        .map(|(source, sheet)| appearances(source.workbook, sheet, Range::ALL))
        .unwrap_or_default();
    let now: BTreeMap<Address, _> = appearances(book.workbook, sheet, Range::ALL)
        .into_iter()
        .collect();
    for (at, appearance) in &now {
        let place = Place { sheet, at: *at };
        let earlier = source.and_then(|(source, _)| before.get(&source.to.place(place)?.at));
        for aspect in aspects
            .iter()
            .filter(|aspect| aspect.shows_on(book.workbook.value(place)))
        {
            let coloured = if *aspect == Aspect::Fill {
                Aspect::FillColour
            } else {
                *aspect
            };
            let look = coloured.of(appearance);
            if look != Look::Plain && earlier.is_none_or(|earlier| coloured.of(earlier) != look) {
                let shade = if let Look::Shade(shade) = look {
                    Some(shade)
                } else {
                    None
                };
                changed.entry(*aspect).or_default().push((*at, shade));
            }
        }
    }
    changed
}

/// Where some cells of a column are picked out, the check takes in the whole column of their table.
fn ranges(subject: Subject, sheet: usize, cells: &[Address], aspect: Aspect) -> Vec<Range> {
    let mut ranges = BTreeSet::new();
    let tables = if aspect.marks() && !cells.is_empty() {
        blocks(&subject.book.workbook.sheets[sheet])
    } else {
        Vec::new()
    };
    for cluster in clusters(cells) {
        let Some(mut range) = bounds(cluster.iter().copied()) else {
            continue;
        };
        let table = tables
            .iter()
            .find(|table| table.contains(range.start) && table.start.row < range.start.row);
        if let Some(table) = table {
            (range.start.row, range.end.row) =
                (table.start.row + 1, table.end.row.max(range.end.row));
        }
        if table.is_some() || range.size() == cluster.len() as u64 {
            ranges.insert(range);
        } else {
            let rows = cluster.chunk_by(|a, b| (a.row, a.col + 1) == (b.row, b.col));
            ranges.extend(rows.map(|run| Range::new(run[0], run[run.len() - 1])));
        }
    }
    ranges.into_iter().collect()
}
