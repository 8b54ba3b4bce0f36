//! Checks for work that the reference does in place: on the source's sheets, or wherever the instruction says.

mod asked;
mod groups;
mod texts;

use tieout_compare::aligned::Need;
use tieout_workbook::{Address, Area, Place, PlaceSet, Range, Value};

use self::asked::{helper_cells, sure_groups};
use self::groups::{Group, groups_on, heading};
use self::texts::{is_a_label, wording};
use super::changes::Changes;
use super::rectangles::{rectangles, rectangles_of_runs};
use super::{Draft, Subject};
use crate::key::{Cells, Check, OneOrMore, Rule, Wording};
use crate::layout::bounds;

pub(super) fn add(subject: Subject, changes: &Changes, draft: &mut Draft) {
    let mut groups = Vec::new();
    for (sheet, changed) in changes.sheets.iter().enumerate() {
        if let Some(range) = changed.rearranged {
            add_rearranged(subject, Area { sheet, range }, changed.is_reordered, draft);
        } else if !changed.is_new || subject.instruction.gives_places() {
            groups.extend(groups_on(subject, changes, sheet, draft));
        }
    }
    let helpers = helper_cells(subject, changes, &groups);
    let sure = sure_groups(subject, &groups, draft.asks_for_work());
    let is_all_the_work =
        !draft.asks_for_work() && !groups.iter().any(|group| changes_a_value(subject, group));
    let (mut asked, mut doubtful) = (Vec::new(), Vec::new());
    for (group, is_sure) in groups.iter().zip(sure) {
        if !(changes_a_value(subject, group) || (is_sure && is_all_the_work)) {
            draft.changed.push(subject.location(Area {
                sheet: group.sheet,
                range: group.range(),
            }));
            continue;
        }
        add_group(subject, group, is_sure, &helpers, draft);
        if is_sure {
            asked.extend(group.places());
        } else {
            doubtful.extend(group.places());
        }
    }
    add_following(subject, changes, asked, doubtful, draft);
}

/// Saving a file again can rewrite formulas and spaces, and leave every value as it was.
fn changes_a_value(subject: Subject, group: &Group) -> bool {
    let source = subject.book.source.as_ref();
    group.places().any(|place| {
        let before = source.and_then(|source| Some(source.workbook.value(source.to.place(place)?)));
        let is_only_spaced = before.is_some_and(|before| {
            before.to_string().trim() == subject.book.value(place).to_string().trim()
                && group.cells.len() == 1
        });
        subject.baseline.need(place) == Need::NewValue && !is_only_spaced
    })
}

fn cells_rule(subject: Subject, areas: impl IntoIterator<Item = Area>) -> Cells {
    Cells {
        at: OneOrMore(
            areas
                .into_iter()
                .map(|area| subject.location(area))
                .collect(),
        ),
        in_place: subject.instruction.gives_places(),
        ordered: subject.instruction.asks_for_an_order(),
        ..Cells::default()
    }
}

fn add_rearranged(subject: Subject, area: Area, is_reordered: bool, draft: &mut Draft) {
    let mut rule = cells_rule(subject, [without_margins(subject, area)]);
    rule.ordered |= is_reordered;
    draft.changed.push(subject.location(area));
    let name = &subject.book.workbook.sheets[area.sheet].name;
    draft.add_values(
        Check::new(name, format!("The rows of {name}"), Rule::Cells(rule)),
        Vec::new(),
    );
}

/// Leaves out the columns on the right in which the reference has nothing and the source only a remark or two.
fn without_margins(subject: Subject, mut area: Area) -> Area {
    let Some((source, mapping)) = subject
        .book
        .source
        .as_ref()
        .and_then(|source| Some((source, source.to.sheet(area.sheet)?)))
    else {
        return area;
    };
    let sheets = [
        &subject.book.workbook.sheets[area.sheet],
        &source.workbook.sheets[mapping.sheet],
    ];
    while area.range.width() > 1 && area.range.height() > 4 {
        let column = Range::new(
            Address::new(area.range.start.row, area.range.end.col),
            area.range.end,
        );
        let [kept, given] = sheets.map(|sheet| {
            sheet
                .cells_in(column)
                .filter(|cell| cell.is_filled())
                .count()
        });
        if kept > 0 || given > 2 {
            break;
        }
        area.range.end.col -= 1;
    }
    area
}

fn add_group(
    subject: Subject,
    group: &Group,
    is_sure: bool,
    helpers: &PlaceSet,
    draft: &mut Draft,
) {
    let area = |range| Area {
        sheet: group.sheet,
        range,
    };
    let sheet = &subject.book.workbook.sheets[group.sheet];
    let (mut labels, mut workings, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for place in group.places() {
        if helpers.contains(&place) {
            workings.push(place.at);
        } else if is_a_label(subject, group, place) {
            labels.push(place.at);
        } else {
            values.push(place.at);
        }
    }
    if values.is_empty() {
        values = std::mem::take(&mut labels);
    }
    draft.changed.extend(
        rectangles(&group.cells, sheet)
            .into_iter()
            .map(|range| subject.location(area(range))),
    );
    if !workings.is_empty() {
        let rule = cells_rule(subject, rectangles(&workings, sheet).into_iter().map(area));
        draft.add_working(Check::new(
            "workings",
            "The reference's helper cells",
            Rule::Cells(rule),
        ));
    }
    let Some(last) = values.last().map(|at| Place {
        sheet: group.sheet,
        at: *at,
    }) else {
        return;
    };
    let ranges = rectangles(&values, sheet);
    let mut rule = cells_rule(subject, ranges.iter().copied().map(area));
    rule.wording = wording(subject, group.sheet, &values);
    let name = if ranges.iter().all(|range| range.width() == 1) {
        heading(subject, last)
    } else {
        None
    };
    let asks = match &name {
        Some(name) => format!("{name} in {}", rule.at.0[0]),
        None => format!(
            "The values in {}",
            subject.location(area(bounds(values.iter().copied()).unwrap_or_default()))
        ),
    };
    let places = values.iter().map(|at| Place {
        sheet: group.sheet,
        at: *at,
    });
    let check = Check {
        certain: is_sure,
        weight: if is_sure { 1.0 } else { 0.1 },
        ..Check::new(name.unwrap_or("values".into()), asks, Rule::Cells(rule))
    };
    let id = draft.add_values(
        check,
        places
            .filter(|place| subject.book.has_formula(*place))
            .collect(),
    );
    if !labels.is_empty() {
        let mut rule = cells_rule(subject, rectangles(&labels, sheet).into_iter().map(area));
        let is_quoted = labels.iter().all(|at| {
            subject.instruction.quotes_exactly(
                &subject
                    .book
                    .value(Place {
                        sheet: group.sheet,
                        at: *at,
                    })
                    .to_string(),
            )
        });
        rule.wording = if is_quoted || rule.in_place {
            Wording::Similar
        } else {
            Wording::Free
        };
        draft.add_guard(Check {
            certain: is_sure,
            ..Check::new(
                format!("{id} labels"),
                "The new lines are labelled",
                Rule::Cells(rule),
            )
        });
    }
    if is_sure && subject.instruction.gives_places() {
        add_blanks(subject, group, &ranges, &id, draft);
    }
}

/// The cells above and below an answer that the reference leaves empty. Filling them may be one result too many.
fn add_blanks(subject: Subject, group: &Group, ranges: &[Range], id: &str, draft: &mut Draft) {
    let content = &subject.book.workbook.sheets[group.sheet];
    let mut blanks = Vec::new();
    for range in ranges {
        let last = group
            .table
            .end
            .row
            .max(range.end.row + 1)
            .min(Range::ALL.end.row);
        let rows = (group.table.start.row + 1..range.start.row).chain(range.end.row + 1..=last);
        let around = rows.flat_map(|row| {
            (range.start.col..=range.end.col).map(move |col| Address::new(row, col))
        });
        blanks.extend(around.filter(|at| {
            content.value(*at) == &Value::Empty && group.cells.binary_search(at).is_err()
        }));
    }
    blanks.sort_unstable();
    blanks.dedup();
    if blanks.is_empty() || ranges.iter().all(|range| range.size() == 1) && group.table.size() == 1
    {
        return;
    }
    let areas = rectangles_of_runs(&blanks).into_iter().map(|range| Area {
        sheet: group.sheet,
        range,
    });
    let rule = cells_rule(subject, areas);
    draft.add_guard(Check {
        certain: false,
        ..Check::new(
            format!("{id} ends"),
            "There are no results besides these",
            Rule::Cells(rule),
        )
    });
}

/// The source's own formulas whose results change with the work.
fn add_following(
    subject: Subject,
    changes: &Changes,
    asked: Vec<Place>,
    doubtful: Vec<Place>,
    draft: &mut Draft,
) {
    if changes
        .sheets
        .iter()
        .all(|sheet| sheet.following.is_empty() || sheet.rearranged.is_some())
    {
        return;
    }
    let dependents = changes.dependents(subject);
    let (reached, in_doubt) = (dependents.of(asked), dependents.of(doubtful));
    let (mut areas, mut formulas) = (Vec::new(), Vec::new());
    for (sheet, changed) in changes
        .sheets
        .iter()
        .enumerate()
        .filter(|(_, changed)| changed.rearranged.is_none())
    {
        let places = changed.following.iter().map(|at| Place { sheet, at: *at });
        let following: Vec<Place> = places
            .filter(|place| reached.contains(place) && !in_doubt.contains(place))
            .collect();
        let cells: Vec<Address> = following.iter().map(|place| place.at).collect();
        areas.extend(
            rectangles_of_runs(&cells)
                .into_iter()
                .map(|range| Area { sheet, range }),
        );
        formulas.extend(following);
    }
    if !areas.is_empty() {
        let rule = Cells {
            in_place: false,
            ordered: false,
            ..cells_rule(subject, areas)
        };
        draft.changed.extend(rule.at.0.clone());
        draft.add_values(
            Check {
                weight: 0.5,
                ..Check::new(
                    "follows",
                    "The results that follow from the work",
                    Rule::Cells(rule),
                )
            },
            formulas,
        );
    }
}
