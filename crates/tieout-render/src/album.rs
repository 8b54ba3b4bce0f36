//! All the pictures of one file, as the command and the Python package give them.

use std::fs;
use std::path::Path;

use tieout_document::{Document, Figure, Picture};
use tieout_workbook::{Range, ReadError, Values, Visibility, Workbook, is_workbook_name};

use crate::{SheetView, Tile, draw_chart};

/// Which part of a workbook to draw.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Scope<'a> {
    /// Otherwise every visible sheet, or with a range the first.
    pub sheet: Option<&'a str>,
    pub range: Option<Range>,
    /// For each sheet.
    pub max_tiles: usize,
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AlbumError {
    #[error(transparent)]
    Workbook(#[from] ReadError),
    #[error(transparent)]
    Document(#[from] tieout_document::Error),
    #[error("it has no sheet {name:?}; its sheets are {sheets}")]
    NoSheet { name: String, sheets: String },
    #[error("--sheet and --range are for workbooks, and this is not one")]
    NotAWorkbook,
}

/// A file, and the pictures that it gives. Each is drawn when it is asked for, on any thread.
pub struct Album {
    content: Content,
    /// About the file and the choice of pictures.
    pub warnings: Vec<String>,
}

enum Content {
    Sheets(Box<Workbook>, Vec<(usize, Subject)>),
    Figures(Box<Document>, Vec<Figure>),
}

enum Subject {
    Tile(Tile),
    /// A chart that no tile shows whole.
    Chart(usize),
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Plate {
    /// A file's name without its extension, safe on every system.
    pub stem: String,
    pub caption: String,
    /// `None` for a document's page or image that cannot be drawn. A warning says why.
    pub picture: Option<Picture>,
    pub warnings: Vec<String>,
}

impl<'a> Scope<'a> {
    pub fn new(sheet: Option<&'a str>, range: Option<Range>, max_tiles: usize) -> Self {
        Self {
            sheet,
            range,
            max_tiles,
        }
    }
}

impl Album {
    /// The images that a Markdown file links to are sought in `folder`.
    pub fn open(
        name: &str,
        bytes: Vec<u8>,
        folder: Option<&Path>,
        scope: Scope,
    ) -> Result<Self, AlbumError> {
        if is_workbook_name(name) {
            let mut workbook = Workbook::read(name, &bytes)?;
            workbook.calculate(Values::Auto);
            return Self::of_workbook(workbook, scope);
        }
        let mut document = Document::open(name, bytes)?;
        if scope.sheet.is_some() || scope.range.is_some() {
            return Err(AlbumError::NotAWorkbook);
        }
        document.link_images(|name| {
            let path = folder?.join(name);
            if path.is_symlink() {
                None
            } else {
                fs::read(path).ok()
            }
        });
        let mut warnings = document.warnings().to_vec();
        let figures = document.figures().unwrap_or_else(|error| {
            warnings.push(format!("{name}: {error}"));
            document.image_figures()
        });
        if figures.is_empty() {
            warnings.push(format!(
                "{name} has nothing to draw; `tieout show` prints its text"
            ));
        }
        Ok(Self {
            content: Content::Figures(Box::new(document), figures),
            warnings,
        })
    }

    fn of_workbook(workbook: Workbook, scope: Scope) -> Result<Self, AlbumError> {
        let mut warnings = workbook.warnings.clone();
        let mut all = Vec::new();
        for index in chosen_sheets(&workbook, scope, &mut warnings)? {
            let subjects = subjects(&workbook, index, scope, &mut warnings);
            all.extend(subjects.into_iter().map(|subject| (index, subject)));
        }
        Ok(Self {
            content: Content::Sheets(Box::new(workbook), all),
            warnings,
        })
    }

    pub fn count(&self) -> usize {
        match &self.content {
            Content::Sheets(_, subjects) => subjects.len(),
            Content::Figures(_, figures) => figures.len(),
        }
    }

    /// `None` for a number from [`Album::count`] on.
    pub fn draw(&self, number: usize) -> Option<Result<Plate, AlbumError>> {
        match &self.content {
            Content::Sheets(workbook, subjects) => {
                let (index, subject) = subjects.get(number)?;
                Some(draw_subject(
                    workbook,
                    *index,
                    &SheetView::new(workbook, *index)?,
                    subject,
                ))
            }
            Content::Figures(document, figures) => {
                let figure = *figures.get(number)?;
                let drawn = document.draw(figure);
                Some(Ok(Plate {
                    stem: figure.to_string().replace(' ', ""),
                    caption: figure.to_string(),
                    warnings: Vec::from_iter(
                        drawn
                            .as_ref()
                            .err()
                            .map(|error| format!("{figure}: {error}")),
                    ),
                    picture: drawn.ok(),
                }))
            }
        }
    }
}

fn chosen_sheets(
    workbook: &Workbook,
    scope: Scope,
    warnings: &mut Vec<String>,
) -> Result<Vec<usize>, AlbumError> {
    let sheets = &workbook.sheets;
    if let Some(name) = scope.sheet {
        let index = workbook.sheet_index(name).ok_or_else(|| {
            let names: Vec<String> = sheets
                .iter()
                .map(|sheet| format!("{:?}", sheet.name))
                .collect();
            AlbumError::NoSheet {
                name: name.into(),
                sheets: names.join(", "),
            }
        })?;
        return Ok(vec![index]);
    }
    let (mut visible, hidden): (Vec<usize>, Vec<usize>) =
        (0..sheets.len()).partition(|index| sheets[*index].visibility == Visibility::Visible);
    if scope.range.is_some() {
        visible.truncate(1);
    } else {
        warnings.extend(hidden.iter().map(|index| {
            format!(
                "{} is hidden; name it with --sheet to draw it",
                sheets[*index].name
            )
        }));
    }
    Ok(visible)
}

fn subjects(
    workbook: &Workbook,
    index: usize,
    scope: Scope,
    warnings: &mut Vec<String>,
) -> Vec<Subject> {
    let Some(view) = SheetView::new(workbook, index) else {
        return Vec::new();
    };
    let sheet = &workbook.sheets[index];
    let cut = view.tiles(
        scope.range,
        if sheet.is_chart_sheet {
            1
        } else {
            scope.max_tiles
        },
    );
    let mut subjects: Vec<Subject> = cut.tiles.iter().copied().map(Subject::Tile).collect();
    if sheet.is_chart_sheet {
        return subjects;
    }
    if cut.capped
        && let Some(last) = cut.tiles.last()
    {
        warnings.push(format!(
            "{}: {} is drawn as far as {} (the cap of {} tiles); use --range or --max-tiles",
            sheet.name,
            scope.range.unwrap_or(view.extent()),
            last.range,
            cut.tiles.len()
        ));
    }
    for (number, chart) in sheet.charts.iter().enumerate() {
        let cells = view.cells_under(&chart.anchor);
        let is_shown = cut
            .tiles
            .iter()
            .any(|tile| tile.range.intersection(cells) == Some(cells));
        if !is_shown && scope.range.is_none() {
            subjects.push(Subject::Chart(number));
        }
    }
    subjects
}

fn draw_subject(
    workbook: &Workbook,
    index: usize,
    view: &SheetView,
    subject: &Subject,
) -> Result<Plate, AlbumError> {
    let sheet = &workbook.sheets[index];
    let (part, caption, drawing) = match subject {
        Subject::Tile(tile) if sheet.is_chart_sheet => {
            ("chart".into(), "chart".into(), view.draw(tile)?)
        }
        Subject::Tile(tile) => (
            tile.range.to_string().replace(':', "-"),
            tile.to_string(),
            view.draw(tile)?,
        ),
        Subject::Chart(n) => (
            format!("chart{}", n + 1),
            format!("chart {}", n + 1),
            draw_chart(workbook, &sheet.charts[*n])?,
        ),
    };
    Ok(Plate {
        stem: format!("{:02}_{}_{part}", index + 1, file_safe(&sheet.name)),
        caption: format!("{} {caption}", sheet.name),
        picture: Some(drawing.picture),
        warnings: drawing
            .warnings
            .iter()
            .map(|warning| format!("{}: {warning}", sheet.name))
            .collect(),
    })
}

fn file_safe(name: &str) -> String {
    let is_safe = |c: char| c.is_alphanumeric() || matches!(c, ' ' | '-');
    name.chars()
        .take(40)
        .map(|c| if is_safe(c) { c } else { '_' })
        .collect()
}
