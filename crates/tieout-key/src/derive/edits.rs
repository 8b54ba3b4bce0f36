//! Checks for work that the reference does in place: on the source's sheets, or wherever the instruction says.

use std::collections::{BTreeMap, BTreeSet};

use tieout_compare::aligned::{Need, labels_of};
use tieout_workbook::{Address, Area, Place, PlaceSet, Range, Value};

use super::changes::{Changes, SMALL, is_an_aside, is_typed_text, read_by};
use super::rectangles::{rectangles, rectangles_of_runs};
use super::{Draft, Subject};
use crate::key::{Cells, Check, OneOrMore, Rule, Wording};
use crate::layout::{blocks, bounds, clusters, folded, words};

/// With more groups of edits than this on a sheet, they are one check.
const MAX_GROUPS: usize = 6;
/// How many texts of a group are read to tell whether their wording is free.
const SAMPLE: usize = 40;

/// Edits that belong together.
struct Group {
    sheet: usize,
    /// Sorted.
    cells: Vec<Address>,
    /// The table that they are in, if they touch anything else.
    table: Range,
}

impl Group {
    fn places(&self) -> impl Iterator<Item = Place> + '_ {
        self.cells.iter().map(|at| Place {
            sheet: self.sheet,
            at: *at,
        })
    }

    fn range(&self) -> Range {
        bounds(self.cells.iter().copied()).unwrap_or_default()
    }
}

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
        if is_sure { &mut asked } else { &mut doubtful }.extend(group.places());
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

/// The edits in each table of a sheet, without the author's asides.
fn groups_on(subject: Subject, changes: &Changes, sheet: usize, draft: &mut Draft) -> Vec<Group> {
    let content = &subject.book.workbook.sheets[sheet];
    let edited: Vec<Address> = changes.sheets[sheet]
        .edited
        .iter()
        .copied()
        .filter(|at| !content.pivots.iter().any(|pivot| pivot.range.contains(*at)))
        .collect();
    if edited.is_empty() {
        return Vec::new();
    }
    let tables = blocks(content);
    let mut by_table: BTreeMap<(Range, u32, bool), Vec<Address>> = BTreeMap::new();
    for cluster in clusters(&edited) {
        let range = bounds(cluster.iter().copied()).unwrap_or_default();
        let table = tables
            .iter()
            .filter(|table| table.intersection(range).is_some())
            .max_by_key(|table| table.size());
        let is_apart =
            table.is_none_or(|table| *table == range) || is_a_remark(subject, sheet, &cluster);
        if is_apart && is_an_aside(subject, changes, sheet, &cluster) {
            draft.changed.push(subject.location(Area { sheet, range }));
            continue;
        }
        let is_pointed_at = subject.instruction.points_at(range);
        for at in cluster {
            // Beside the cells that are asked for, the author may have repaired a formula unasked.
            let is_a_repair = is_pointed_at
                && range.height() == 1
                && range.size() <= SMALL as u64
                && overwrites(subject, Place { sheet, at })
                && !subject.instruction.points_at(at.into());
            by_table
                .entry((
                    table.copied().unwrap_or(range),
                    range.start.col,
                    is_a_repair,
                ))
                .or_default()
                .push(at);
        }
    }
    let mut groups: Vec<Group> = by_table
        .into_iter()
        .map(|((table, ..), cells)| Group {
            sheet,
            cells,
            table,
        })
        .collect();
    if groups.len() > MAX_GROUPS {
        let table = groups
            .iter()
            .map(|group| group.table)
            .reduce(Range::union)
            .unwrap_or_default();
        groups = vec![Group {
            sheet,
            table,
            cells: groups.into_iter().flat_map(|group| group.cells).collect(),
        }];
    }
    for group in &mut groups {
        group.cells.sort_unstable();
    }
    groups
}

/// A sentence typed into an empty cell.
fn is_a_remark(subject: Subject, sheet: usize, cluster: &[Address]) -> bool {
    let [at] = cluster else { return false };
    let place = Place { sheet, at: *at };
    let is_long = subject
        .book
        .value(place)
        .as_text()
        .is_some_and(|text| text.split_whitespace().count() >= 4);
    is_typed_text(subject, place) && is_long && !overwrites(subject, place)
}

fn overwrites(subject: Subject, place: Place) -> bool {
    let source = subject.book.source.as_ref();
    source
        .and_then(|source| source.workbook.cell(source.to.place(place)?))
        .is_some_and(|cell| cell.is_filled())
}

fn heading(subject: Subject, place: Place) -> Option<String> {
    let [row, column] = labels_of(subject.book.workbook, place);
    column.or(row)
}

fn is_named(subject: Subject, group: &Group) -> bool {
    let (first, last) = (group.places().next(), group.places().last());
    let typed = first
        .filter(|place| is_typed_text(subject, *place))
        .map(|place| subject.book.value(place).to_string());
    let mut names = typed
        .into_iter()
        .chain(last.and_then(|place| heading(subject, place)));
    names.any(|name| subject.instruction.names(&subject.case.label(&name)))
}

/// Which groups were surely asked for. New formulas are; other edits only if the instruction points to them, or
/// nothing else is the work.
fn sure_groups(subject: Subject, groups: &[Group], has_other_work: bool) -> Vec<bool> {
    let pointed: Vec<bool> = groups
        .iter()
        .map(|group| subject.instruction.points_at(group.range()))
        .collect();
    let computes: Vec<bool> = groups
        .iter()
        .map(|group| group.places().any(|place| subject.book.has_formula(place)))
        .collect();
    let largest = groups
        .iter()
        .map(|group| group.cells.len())
        .max()
        .unwrap_or(0);
    let sure = groups.iter().enumerate().map(|(index, group)| {
        let is_new = !group.places().any(|place| overwrites(subject, place));
        let is_main = !has_other_work && 2 * group.cells.len() > largest;
        let is_stray = group.cells.len() <= 2
            && 5 * group.cells.len() <= largest
            && subject.instruction.gives_places();
        if is_stray && !pointed[index] {
            false
        } else if computes[index] {
            let another_is_pointed_at =
                (0..groups.len()).any(|other| pointed[other] && computes[other]);
            pointed[index]
                || (!another_is_pointed_at
                    && (is_main || is_named(subject, group) || group.table != group.range()))
        } else if computes.contains(&true) {
            // Beside new formulas, retyped inputs may only be the author's trial of them.
            is_new && (is_main || is_named(subject, group)) && !subject.instruction.gives_places()
        } else {
            pointed[index] || (!pointed.contains(&true) && (is_main || is_named(subject, group)))
        }
    });
    let mut sure: Vec<bool> = sure.collect();
    if !has_other_work
        && !sure.contains(&true)
        && let Some(index) = groups.iter().position(|group| group.cells.len() == largest)
    {
        sure[index] = true;
    }
    sure
}

/// New columns that only feed other new cells, and that neither the source nor the instruction calls for.
fn helper_cells(subject: Subject, changes: &Changes, groups: &[Group]) -> PlaceSet {
    let mut helpers = PlaceSet::default();
    let all: Vec<Place> = changes
        .sheets
        .iter()
        .enumerate()
        .flat_map(|(sheet, changed)| {
            changed
                .edited
                .iter()
                .map(move |at| Place { sheet, at: *at })
        })
        .collect();
    for group in groups {
        let columns: BTreeSet<u32> = group.cells.iter().map(|at| at.col).collect();
        for col in columns.into_iter().take(50) {
            let column: PlaceSet = group.places().filter(|place| place.at.col == col).collect();
            let Some(top) = column.iter().min().copied() else {
                continue;
            };
            let above = top.at.row.checked_sub(1).map(|row| Place {
                at: Address::new(row, col),
                ..top
            });
            let has_given_heading = above.is_some_and(|place| subject.book.filled(place).is_some());
            let own_heading = is_typed_text(subject, top)
                .then(|| subject.case.label(&subject.book.value(top).to_string()));
            let is_called_for = has_given_heading
                || column.iter().any(|place| overwrites(subject, *place))
                || subject
                    .instruction
                    .points_at(bounds(column.iter().map(|place| place.at)).unwrap_or_default())
                || own_heading
                    .is_some_and(|label| subject.instruction.names(&label) || label.is_period());
            if is_called_for || !column.iter().any(|place| subject.book.has_formula(*place)) {
                continue;
            }
            let readers = all
                .iter()
                .copied()
                .filter(|place| (place.sheet, place.at.col) != (group.sheet, col));
            if 2 * read_by(subject, readers, &column).len() >= column.len() {
                helpers.extend(column);
            }
        }
    }
    helpers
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
        rectangles(&group.cells, &subject.book.workbook.sheets[group.sheet])
            .into_iter()
            .map(|range| subject.location(area(range))),
    );
    if !workings.is_empty() {
        let rule = cells_rule(
            subject,
            rectangles(&workings, &subject.book.workbook.sheets[group.sheet])
                .into_iter()
                .map(area),
        );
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
    let ranges = rectangles(&values, &subject.book.workbook.sheets[group.sheet]);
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
        let mut rule = cells_rule(
            subject,
            rectangles(&labels, &subject.book.workbook.sheets[group.sheet])
                .into_iter()
                .map(area),
        );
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

/// A typed text that heads new figures, and is no name from the source.
fn is_a_label(subject: Subject, group: &Group, place: Place) -> bool {
    if !is_typed_text(subject, place) || overwrites(subject, place) {
        return false;
    }
    let is_given = subject
        .case
        .source_texts()
        .contains(&folded(&subject.book.value(place).to_string()));
    let is_new_figure = |at: Address| {
        let place = Place { at, ..place };
        group.cells.binary_search(&at).is_ok() && !is_typed_text(subject, place)
    };
    let Address { row, col } = place.at;
    let is_at_the_top = row <= group.table.start.row + 1
        && !(row > 0
            && group
                .cells
                .binary_search(&Address::new(row - 1, col))
                .is_ok());
    let has_headings_beside = col > 0
        && subject
            .book
            .layout(place.sheet)
            .number_at(Address::new(row, col - 1))
            .is_none();
    let heads_a_column = is_at_the_top
        && (is_new_figure(Address::new(row + 1, col))
            || (row == group.table.start.row && has_headings_beside));
    let after = &group.cells[group.cells.partition_point(|at| *at <= place.at)..];
    let rest_of_row = after
        .iter()
        .take_while(|at| at.row == row)
        .map(|at| Place { at: *at, ..place });
    let figures: Vec<Place> = rest_of_row.collect();
    let heads_a_row =
        !figures.is_empty() && figures.iter().all(|place| subject.book.has_formula(*place));
    heads_a_column || (heads_a_row && !is_given)
}

/// Other words may do where the reference's are its author's own: neither the source nor the instruction has them.
fn wording(subject: Subject, sheet: usize, cells: &[Address]) -> Wording {
    let book = subject.book;
    let texts = cells.iter().filter_map(|at| {
        let cell = book.filled(Place { sheet, at: *at })?;
        let text = cell.value.as_text()?;
        // A formula that cuts or joins the source's texts has no words of its own.
        let is_own = book
            .workbook
            .formula_text(cell)
            .is_none_or(|formula| formula.contains(&format!("\"{text}\"")));
        Some((text, is_own))
    });
    let sample: BTreeSet<(&str, bool)> = texts
        .filter(|(text, _)| !text.trim().is_empty())
        .take(SAMPLE)
        .collect();
    let invented = sample
        .iter()
        .filter(|(text, is_own)| {
            *is_own && words(text).iter().any(|word| is_invented(subject, word))
        })
        .count();
    if 2 * invented > sample.len() {
        Wording::Similar
    } else {
        Wording::Same
    }
}

/// Whether neither the instruction nor the source has the word.
fn is_invented(subject: Subject, word: &str) -> bool {
    word.chars().all(char::is_alphabetic)
        && !subject.instruction.has_word(word)
        && !subject
            .case
            .source_texts()
            .iter()
            .any(|text| text.contains(word))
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
