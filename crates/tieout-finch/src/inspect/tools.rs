//! What a judge may look at. Every tool only reads, and gives a bounded text, perhaps with one picture.

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tieout_compare::File;
use tieout_document::{Document, Figure, Picture};
use tieout_render::{SheetView, draw_chart};
use tieout_workbook::{Area, Dependents, Place, Scenario, Value, Workbook, typed::parse_number};

use super::listing::{self, bounded};
use super::sides::{Cells, Miss, Sides, address};
use crate::FileRole;
use crate::quoting::shortened;

/// The characters in one result.
pub(super) const ROOM: usize = 6000;
const CELLS_OF_A_PRECEDENT: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kind {
    ListSheets,
    ReadRange,
    Search,
    TraceCell,
    Recalculate,
    Look,
    ReadPage,
}

/// Each tool takes those that its schema names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Arguments {
    side: FileRole,
    file: Option<String>,
    #[serde(alias = "cell")]
    range: Option<String>,
    text: Option<String>,
    formats: Option<bool>,
    set: Option<Vec<Setting>>,
    chart: Option<usize>,
    page: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Setting {
    cell: String,
    value: Json,
}

#[derive(Default)]
pub(super) struct Seen {
    pub(super) text: String,
    pub(super) picture: Option<Picture>,
}

impl Seen {
    pub(super) fn text(text: String) -> Self {
        Self {
            text,
            picture: None,
        }
    }
}

impl Kind {
    pub(crate) const ALL: [Self; 7] = [
        Self::ListSheets,
        Self::ReadRange,
        Self::Search,
        Self::TraceCell,
        Self::Recalculate,
        Self::Look,
        Self::ReadPage,
    ];

    /// Its name and description.
    pub(crate) fn wording(self) -> (&'static str, &'static str) {
        match self {
            Self::ListSheets => (
                "list_sheets",
                "Lists a side's files, with their sheets, charts and names.",
            ),
            Self::ReadRange => (
                "read_range",
                "Reads the values, formulas and comments of a range.",
            ),
            Self::Search => (
                "search",
                "Finds the cells and the documents' lines that hold some text or number.",
            ),
            Self::TraceCell => (
                "trace_cell",
                "Shows the cells that a cell reads, and those that read it.",
            ),
            Self::Recalculate => (
                "recalculate",
                "Tries other inputs, and gives a range before and after. No file changes.",
            ),
            Self::Look => ("look", "Draws a range, or one chart of the range's sheet."),
            Self::ReadPage => (
                "read_page",
                "Reads one page of a document, and draws it if it can.",
            ),
        }
    }

    pub(crate) fn parameters(self) -> Json {
        let text = json!({"type": "string"});
        // No sheet is given as an example, because small models copy it.
        let range = json!({"type": "string", "description": "A sheet's name, then ! and cells such as B2:D9"});
        let number = json!({"type": "integer", "description": "From 1"});
        let setting = json!({"type": "object", "properties": {"cell": text, "value": text}, "required": ["cell", "value"]});
        let (required, optional) = match self {
            Self::ListSheets => (vec![], None),
            Self::ReadRange => (
                vec![("range", range)],
                Some(("formats", json!({"type": "boolean"}))),
            ),
            Self::Search => (vec![("text", text)], None),
            Self::TraceCell => (vec![("cell", text)], None),
            Self::Recalculate => (
                vec![
                    ("set", json!({"type": "array", "items": setting})),
                    ("range", range),
                ],
                None,
            ),
            Self::Look => (vec![("range", range)], Some(("chart", number))),
            Self::ReadPage => (vec![("page", number)], None),
        };
        let names: Vec<&str> = ["side"]
            .into_iter()
            .chain(required.iter().map(|(name, _)| *name))
            .collect();
        let mut properties = json!({"side": {"type": "string", "enum": FileRole::ALL}});
        for (name, schema) in required.into_iter().chain(optional) {
            properties[name] = schema;
        }
        properties["file"] = json!({"type": "string", "description": "If the side has several"});
        json!({"type": "object", "properties": properties, "required": names})
    }

    pub(super) fn run(self, sides: &Sides, arguments: &Arguments) -> Result<Seen, Miss> {
        let (side, file) = (
            arguments.side,
            arguments.file.as_deref().unwrap_or_default(),
        );
        let cells = || sides.cells(side, file, arguments.range.as_deref().unwrap_or_default());
        let text = match self {
            Self::ListSheets => bounded(sides.named(side, file).flat_map(listing::outline), ROOM),
            Self::ReadRange => bounded(
                listing::rows(cells()?, arguments.formats == Some(true)),
                ROOM,
            ),
            Self::Search => {
                let sought = arguments
                    .text
                    .as_deref()
                    .unwrap_or_default()
                    .trim()
                    .to_lowercase();
                bounded(
                    sides
                        .named(side, file)
                        .flat_map(|file| search(file, &sought)),
                    ROOM,
                )
            }
            Self::TraceCell => bounded(trace(cells()?)?, ROOM),
            Self::Recalculate => {
                recalculate(cells()?, arguments.set.as_deref().unwrap_or_default())?
            }
            Self::Look => return look(cells()?, side, arguments.chart),
            Self::ReadPage => return read_page(sides, side, file, arguments.page.unwrap_or(1)),
        };
        Ok(Seen::text(text))
    }
}

/// All that a judge is told about its tools.
pub(crate) fn describe_tools() -> Json {
    Kind::ALL
        .iter()
        .map(|kind| json!([kind.wording(), kind.parameters()]))
        .collect()
}

fn search<'a>(file: &'a File, sought: &'a str) -> impl Iterator<Item = String> + 'a {
    let number = parse_number(sought, '.').map(|typed| typed.value);
    let cells = file.workbook().into_iter().flat_map(move |workbook| {
        let all = workbook
            .sheets
            .iter()
            .flat_map(|sheet| sheet.filled_cells().map(move |cell| (sheet, cell)));
        all.filter_map(move |(sheet, cell)| {
            let content = listing::content(workbook, cell);
            let is_found = content.to_lowercase().contains(sought)
                || cell
                    .value
                    .as_text()
                    .is_some_and(|text| text.to_lowercase().contains(sought))
                || number.is_some() && number == cell.value.as_number();
            is_found.then(|| format!("{} {content}", address(sheet, cell.at)))
        })
    });
    let lines = file
        .document()
        .into_iter()
        .flat_map(|document| document.text().lines());
    let lines = lines.filter(move |line| line.to_lowercase().contains(sought));
    cells.chain(lines.map(|line| format!("{:?}: {}", file.name, shortened(line, 500))))
}

fn one_cell(cells: Cells) -> Result<Place, Miss> {
    let Area { sheet, range } = cells.area;
    if range.size() == 1 {
        Ok(Place {
            sheet,
            at: range.start,
        })
    } else {
        Err(Miss::NoCell(range.to_string()))
    }
}

fn cell_line(workbook: &Workbook, place: Place) -> String {
    let content = workbook
        .cell(place)
        .map_or("(blank)".into(), |cell| listing::content(workbook, cell));
    format!(
        "{} {content}",
        address(&workbook.sheets[place.sheet], place.at)
    )
}

fn trace(cells: Cells) -> Result<Vec<String>, Miss> {
    let (workbook, place) = (cells.workbook, one_cell(cells)?);
    let mut lines = vec![cell_line(workbook, place), "It reads:".into()];
    for area in workbook.precedents(place) {
        let Some(sheet) = workbook.sheets.get(area.sheet) else {
            continue;
        };
        if area.range.size() > 1 {
            lines.push(format!(
                "  {}, which starts with",
                address(sheet, area.range)
            ));
        }
        let filled = sheet
            .cells_in(area.range)
            .filter(|cell| cell.is_filled())
            .take(CELLS_OF_A_PRECEDENT);
        lines.extend(filled.map(|cell| {
            format!(
                "  {}",
                cell_line(
                    workbook,
                    Place {
                        sheet: area.sheet,
                        at: cell.at
                    }
                )
            )
        }));
    }
    lines.push("It is read by:".into());
    let readers = Dependents::new(workbook)
        .direct(place)
        .into_iter()
        .take(ROOM / 10);
    lines.extend(readers.map(|reader| format!("  {}", cell_line(workbook, reader))));
    Ok(lines)
}

pub(super) fn recalculate(cells: Cells, settings: &[Setting]) -> Result<String, Miss> {
    let workbook = cells.workbook;
    let mut scenario = Scenario::new(workbook);
    for Setting { cell, value } in settings {
        let area =
            super::sides::area(workbook, cell.trim()).ok_or_else(|| Miss::NoRange(cell.clone()))?;
        scenario.set(one_cell(Cells { workbook, area })?, typed(value));
    }
    let lines = cells
        .sheet()
        .cells_in(cells.area.range)
        .filter(|cell| cell.is_filled())
        .map(|cell| {
            let after = scenario.value(Place {
                sheet: cells.area.sheet,
                at: cell.at,
            });
            format!(
                "{} was {}, becomes {}",
                cell.at,
                listing::value(&cell.value),
                listing::value(&after)
            )
        });
    Ok(bounded(lines, ROOM))
}

/// As a spreadsheet would take it if it were typed in.
fn typed(value: &Json) -> Value {
    let text = value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned);
    let number = parse_number(&text, '.')
        .map(|typed| typed.value)
        .or_else(|| tieout_workbook::typed::parse_date(&text));
    match (number, text.to_lowercase().as_str()) {
        (Some(number), _) if number.is_finite() => Value::Number(number),
        (_, "" | "null") => Value::Empty,
        (_, word @ ("true" | "false")) => Value::Bool(word == "true"),
        _ => Value::Text(text.into()),
    }
}

pub(super) fn look(cells: Cells, side: FileRole, chart: Option<usize>) -> Result<Seen, Miss> {
    let sheet = cells.sheet();
    let (drawing, caption) = match chart.filter(|number| *number > 0) {
        Some(number) => {
            let chart = sheet
                .charts
                .get(number - 1)
                .ok_or(Miss::Absent(side, "chart"))?;
            (
                draw_chart(cells.workbook, chart)?,
                format!("Chart {number} of {:?}", sheet.name),
            )
        }
        None => {
            let view = SheetView::new(cells.workbook, cells.area.sheet)
                .ok_or(Miss::Absent(side, "sheet"))?;
            let tiles = view.tiles(Some(cells.area.range), 1).tiles;
            let drawing = view.draw(tiles.first().ok_or(Miss::Absent(side, "range"))?)?;
            let shown = drawing.cells().unwrap_or(cells.area.range);
            (drawing, format!("Picture of {}", address(sheet, shown)))
        }
    };
    Ok(Seen {
        text: bounded([caption].into_iter().chain(drawing.warnings), ROOM),
        picture: Some(drawing.picture),
    })
}

fn read_page(sides: &Sides, side: FileRole, file: &str, number: usize) -> Result<Seen, Miss> {
    let document = sides
        .named(side, file)
        .find_map(File::document)
        .ok_or(Miss::Absent(side, "document"))?;
    page_of(document, side, number)
}

/// A PDF's text is marked with its pages. Any other document's is cut into pages of one result each.
pub(super) fn page_of(document: &Document, side: FileRole, number: usize) -> Result<Seen, Miss> {
    let figures = document
        .figures()
        .unwrap_or_else(|_| document.image_figures());
    let figure = figures.iter().find(|figure| {
        let (Figure::Page { number: own, .. } | Figure::Image { number: own }) = figure;
        *own == number
    });
    let whole = document.text();
    let (text, pages): (String, _) = if document.kind() == tieout_document::Kind::Pdf {
        let page = whole
            .split_once(&format!("[Page {number}]\n"))
            .map_or("", |(_, rest)| rest);
        (
            page.split("\n[Page ").next().unwrap_or_default().into(),
            figures.len(),
        )
    } else {
        let start = number.saturating_sub(1).saturating_mul(ROOM);
        (
            whole.chars().skip(start).take(ROOM).collect(),
            whole.chars().count().div_ceil(ROOM).max(figures.len()),
        )
    };
    if !(1..=pages).contains(&number) {
        return Err(Miss::Absent(side, "page"));
    }
    Ok(Seen {
        text: format!(
            "Page {number} of {pages}\n{}",
            bounded(text.lines().map(str::to_owned), ROOM + 1)
        ),
        picture: figure.and_then(|figure| document.draw(*figure).ok()),
    })
}
