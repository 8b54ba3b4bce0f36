//! The evidence for a few checks, and for those alone.

use std::collections::HashSet;

use tieout_compare::{File, Finding, Task};
use tieout_document::Picture;
use tieout_key::{CheckResult, Kind};
use tieout_render::SheetView;
use tieout_workbook::{Address, Area, COLUMNS, ROWS, Range, Sheet, Visibility};

use super::Piece;
use super::listing::{self, bounded};
use super::sides::{Cells, Sides, address};
use crate::quoting::{fenced, shortened};
use crate::{FileRole, Limits};

const FINDINGS_SHOWN: usize = 8;
/// The findings that are shown with the cells around them.
const PLACES_SHOWN: usize = 3;
const ROWS_OF_A_PLACE: u32 = 5;
/// The characters for the cells around one place, on one side.
const ROOM_OF_A_PLACE: usize = 1200;
/// Of the room for whole files, in tenths.
const SHARES: [(FileRole, usize); 3] = [
    (FileRole::Output, 5),
    (FileRole::Reference, 3),
    (FileRole::Source, 2),
];

/// The checks are numbered from 1. All that comes from a file is fenced, which includes a derived check's wording.
pub(super) fn gather(sides: &Sides, checks: &[CheckResult], limits: Limits) -> Vec<Piece> {
    let needs_whole = checks
        .iter()
        .any(|check| places(sides, check).next().is_none());
    let room = if needs_whole {
        limits.max_text_chars / 2
    } else {
        limits.max_text_chars
    };
    let (mut pieces, mut shown) = (Vec::new(), HashSet::new());
    for (number, check) in (1..).zip(checks) {
        let details = bounded(details(sides, check, &mut shown), room / checks.len());
        let body = format!("Claim: {}\n{details}", shortened(&check.asks, 2000));
        pieces.push(Piece::Text(format!(
            "## Check {number}\n{}",
            fenced(body.trim_end())
        )));
    }
    if needs_whole {
        let with_cells = checks.iter().any(|check| check.kind != Kind::Fact);
        let left = limits
            .max_text_chars
            .saturating_sub(pieces.iter().map(Piece::chars).sum());
        for (side, tenths) in SHARES {
            let body = whole(sides, side, with_cells, left * tenths / 10);
            if !body.is_empty() {
                pieces.push(Piece::Text(format!("## The {side}\n{}", fenced(&body))));
            }
        }
    }
    for (caption, picture) in pictures(sides, checks).take(limits.max_images) {
        pieces.extend([Piece::Text(fenced(&caption)), Piece::picture(&picture)]);
    }
    pieces
}

/// What the author of a key reads: the source, the reference, and what the one changes in the other.
pub(crate) fn describe_task(task: &Task, room: usize) -> String {
    let sides = Sides::of_task(task);
    let edits = task.changes();
    let changes = edits
        .iter()
        .flat_map(|(.., diff)| &diff.changes)
        .map(ToString::to_string);
    let sections = [
        (
            "The source",
            whole(&sides, FileRole::Source, true, room * 3 / 10),
        ),
        (
            "The reference",
            whole(&sides, FileRole::Reference, true, room / 2),
        ),
        (
            "What the reference changes in the source",
            bounded(changes, room / 5),
        ),
    ];
    let sections = sections.iter().filter(|(_, body)| !body.is_empty());
    sections
        .map(|(heading, body)| format!("## {heading}\n{}\n", fenced(body)))
        .collect()
}

/// Where a finding lies in the reference and in the output.
fn spots<'a>(sides: &Sides<'a>, finding: &Finding) -> Vec<(FileRole, Cells<'a>)> {
    let own = (&finding.sheet, &finding.range);
    let in_output = if finding.output_sheet.is_some() {
        (&finding.output_sheet, &finding.output_range)
    } else {
        own
    };
    let named = [
        (FileRole::Reference, &finding.reference_file, own),
        (FileRole::Output, &finding.output_file, in_output),
    ];
    let found = named
        .into_iter()
        .filter_map(|(side, file, (sheet, range))| {
            let address = format!("{}!{}", sheet.as_ref()?, range.as_ref()?);
            Some((
                side,
                sides
                    .cells(side, file.as_deref().unwrap_or_default(), &address)
                    .ok()?,
            ))
        });
    found.collect()
}

fn places<'a>(
    sides: &Sides<'a>,
    check: &CheckResult,
) -> impl Iterator<Item = (FileRole, Cells<'a>)> {
    check
        .findings
        .iter()
        .take(PLACES_SHOWN)
        .flat_map(|finding| spots(sides, finding))
}

/// `shown` has the rows that an earlier check has listed.
fn details(
    sides: &Sides,
    check: &CheckResult,
    shown: &mut HashSet<(FileRole, usize, String)>,
) -> Vec<String> {
    if check.kind == Kind::Criterion {
        return Vec::new();
    }
    let findings = check.findings.iter().take(FINDINGS_SHOWN);
    let mut lines: Vec<String> = findings
        .map(|finding| format!("Doubt: {}", shortened(&finding.to_string(), 600)))
        .collect();
    if check.findings.len() > FINDINGS_SHOWN {
        lines.push(format!(
            "And {} or more other doubts.",
            check.findings.len() - FINDINGS_SHOWN
        ));
    }
    for (side, cells) in places(sides, check) {
        let ranges = surroundings(cells).map(|range| Cells {
            area: Area {
                range,
                ..cells.area
            },
            ..cells
        });
        let rows = ranges
            .into_iter()
            .flat_map(|cells| listing::rows(cells, check.kind == Kind::Looks));
        let rows: Vec<String> = rows
            .filter(|row| shown.insert((side, cells.area.sheet, row.clone())))
            .collect();
        if !rows.is_empty() {
            lines.push(format!(
                "In the {side}, on sheet {:?}:\n{}",
                cells.sheet().name,
                bounded(rows, ROOM_OF_A_PLACE)
            ));
        }
    }
    lines
}

/// The sheet's first row, which tends to head the columns, and the first rows of the place with their neighbours.
fn surroundings(cells: Cells) -> [Range; 2] {
    let Range { start, end } = cells.area.range;
    let (left, right) = (
        start.col.saturating_sub(4),
        (end.col.min(start.col + 6) + 1).min(COLUMNS - 1),
    );
    let top = cells
        .sheet()
        .filled_cells()
        .next()
        .map_or(0, |cell| cell.at.row);
    let bottom = (end.row.min(start.row + ROWS_OF_A_PLACE - 1) + 1).min(ROWS - 1);
    [(top, top), (start.row.saturating_sub(1), bottom)]
        .map(|(first, last)| Range::new(Address::new(first, left), Address::new(last, right)))
}

/// A side's words, documents and sheets, which share the room evenly. Sheets that are as in the source are listed there.
fn whole(sides: &Sides, side: FileRole, with_cells: bool, room: usize) -> String {
    type Lines<'a> = Box<dyn Iterator<Item = String> + 'a>;
    let mut sections: Vec<Lines> = Vec::new();
    if !sides.text(side).trim().is_empty() {
        sections.push(Box::new(
            ["Answer in words:"]
                .into_iter()
                .chain(sides.text(side).lines())
                .map(str::to_owned),
        ));
    }
    for file in sides.files(side) {
        let text = file
            .document()
            .into_iter()
            .flat_map(|document| document.text().lines());
        sections.push(Box::new(
            listing::outline(file)
                .into_iter()
                .chain(text.map(str::to_owned)),
        ));
    }
    if with_cells {
        for cells in worked_on(sides, side) {
            let heading = format!("Sheet {:?}:", cells.sheet().name);
            sections.push(Box::new(
                [heading].into_iter().chain(listing::rows(cells, false)),
            ));
        }
    }
    let (count, mut text) = (sections.len(), String::new());
    for (done, lines) in sections.into_iter().enumerate() {
        let left = room.saturating_sub(text.chars().count());
        if left == 0 {
            return text + "(The rest is left out.)";
        }
        text += &bounded(lines, (left / (count - done)).max(left.min(600)));
        text.push('\n');
    }
    text.trim_end().into()
}

/// A side's sheets, less those that a source has with the same values.
fn worked_on<'a>(sides: &Sides<'a>, side: FileRole) -> impl Iterator<Item = Cells<'a>> {
    let sources = if side == FileRole::Source {
        &[]
    } else {
        sides.source
    };
    let workbooks = sides.files(side).iter().filter_map(File::workbook);
    let all = workbooks.flat_map(|workbook| {
        let sheets = workbook.sheets.iter().enumerate();
        sheets.map(move |(sheet, content)| Cells {
            workbook,
            area: Area {
                sheet,
                range: content.used_range().unwrap_or_default(),
            },
        })
    });
    all.filter(move |cells| {
        let mut given = sources
            .iter()
            .filter_map(File::workbook)
            .flat_map(|workbook| &workbook.sheets);
        !given.any(|sheet| is_same(sheet, cells.sheet()))
    })
}

fn is_same(given: &Sheet, own: &Sheet) -> bool {
    let [given_cells, own_cells] = [given, own].map(|sheet| {
        sheet
            .filled_cells()
            .map(|cell| (cell.at, &cell.value, cell.formula.is_some()))
    });
    given.name == own.name && given.charts.len() == own.charts.len() && given_cells.eq(own_cells)
}

/// Only for what words cannot show. Each is drawn when it is taken.
fn pictures<'a>(
    sides: &'a Sides,
    checks: &'a [CheckResult],
) -> impl Iterator<Item = (String, Picture)> + 'a {
    let mut wanted: Vec<_> = checks
        .iter()
        .filter(|check| is_about_looks(check))
        .flat_map(|check| places(sides, check).take(2))
        .collect();
    let is_open = checks.iter().any(|check| {
        check.kind == Kind::Criterion
            || is_about_looks(check) && places(sides, check).next().is_none()
    });
    let mut figures = Vec::new();
    for side in [FileRole::Output, FileRole::Reference] {
        if is_open {
            let mut sheets: Vec<_> = worked_on(sides, side)
                .filter(|cells| cells.sheet().visibility == Visibility::Visible)
                .take(3)
                .collect();
            if sheets.is_empty() {
                // Only its looks can have changed.
                sheets.extend(sides.cells(side, "", "A1").ok());
            }
            wanted.extend(sheets.into_iter().map(|cells| (side, cells)));
        }
        for document in sides.files(side).iter().filter_map(File::document) {
            if is_open || document.text().trim().is_empty() {
                let all = document
                    .figures()
                    .unwrap_or_else(|_| document.image_figures());
                figures.extend(
                    all.into_iter()
                        .take(3)
                        .map(|figure| (side, document, figure)),
                );
            }
        }
    }
    let mut drawn = HashSet::new();
    let of_cells = wanted.into_iter().filter_map(move |(side, cells)| {
        let view = SheetView::new(cells.workbook, cells.area.sheet)?;
        let tile = view.tile_around(cells.area.range);
        if !drawn.insert((side, cells.sheet().name.clone(), tile)) {
            return None;
        }
        let drawing = view.draw(&tile).ok()?;
        let shown = address(cells.sheet(), drawing.cells().unwrap_or(tile.range));
        Some((format!("Picture of the {side}, {shown}"), drawing.picture))
    });
    let of_documents = figures.into_iter().filter_map(|(side, document, figure)| {
        Some((
            format!("Picture of the {side}, {figure}"),
            document.draw(figure).ok()?,
        ))
    });
    of_cells.chain(of_documents)
}

fn is_about_looks(check: &CheckResult) -> bool {
    matches!(check.kind, Kind::Looks | Kind::Object)
}
