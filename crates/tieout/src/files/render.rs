//! `tieout render`: pictures of a workbook's sheets or of a document's pages.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, bail};
use rayon::prelude::*;
use tieout_document::{Document, Picture};
use tieout_render::{Drawing, SheetView, Tile, draw_chart};
use tieout_workbook::{Range, Values, Visibility, Workbook, is_workbook_name};
use tracing::warn;

use crate::Ending;

/// Draw a workbook's sheets and charts, or a document's pages, as pictures
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tieout render budget.xlsx --out pictures --sheet Summary --range A1:H40"
)]
pub(crate) struct Args {
    /// A workbook, PDF, Word document, Markdown file or image
    file: PathBuf,
    /// The folder for the pictures
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Draw only this sheet, even if it is hidden [default: every visible sheet]
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// Draw only this range, of --sheet or else of the first visible sheet
    #[arg(long, value_name = "A1:H40", value_parser = parse_range)]
    range: Option<Range>,
    /// The most pictures that one sheet is cut into
    #[arg(long, value_name = "N", default_value_t = 12, value_parser = clap::value_parser!(u16).range(1..))]
    max_tiles: u16,
}

fn parse_range(text: &str) -> Result<Range, &'static str> {
    Range::parse(text).ok_or("write it like A1:H40, A:G or 3:20")
}

/// One picture of a sheet.
enum Subject {
    Tile(Tile),
    /// A chart that no tile shows whole.
    Chart(usize),
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Ending> {
        let place = self.file.display();
        let bytes = fs::read(&self.file).with_context(|| format!("cannot read {place}"))?;
        let name = self.file.file_name().unwrap_or_default().to_string_lossy();
        let lines = if is_workbook_name(&name) {
            let mut workbook = Workbook::read(&name, &bytes).with_context(|| place.to_string())?;
            workbook.calculate(Values::Auto);
            self.draw_workbook(&workbook)?
        } else {
            self.draw_document(Document::open(&name, bytes).with_context(|| place.to_string())?)?
        };
        lines
            .iter()
            .try_for_each(|line| writeln!(io::stdout(), "{line}"))?;
        Ok(Ending::Done)
    }

    fn draw_workbook(&self, workbook: &Workbook) -> anyhow::Result<Vec<String>> {
        workbook
            .warnings
            .iter()
            .for_each(|warning| warn!("{warning}"));
        let sheets = self.chosen_sheets(workbook)?;
        let subjects = |&index: &usize| {
            self.subjects(workbook, index)
                .into_iter()
                .map(move |subject| (index, subject))
        };
        let subjects: Vec<(usize, Subject)> = sheets.par_iter().flat_map_iter(subjects).collect();
        let draw = |(index, subject): &(usize, Subject)| {
            let (sheet, view) = (&workbook.sheets[*index], SheetView::new(workbook, *index)?);
            let (part, caption, drawing) = match subject {
                Subject::Tile(tile) if sheet.is_chart_sheet => {
                    ("chart".into(), "chart".into(), view.draw(tile))
                }
                Subject::Tile(tile) => (
                    tile.range.to_string().replace(':', "-"),
                    tile.to_string(),
                    view.draw(tile),
                ),
                Subject::Chart(n) => (
                    format!("chart{}", n + 1),
                    format!("chart {}", n + 1),
                    draw_chart(workbook, &sheet.charts[*n]),
                ),
            };
            let save = |Drawing {
                            picture, warnings, ..
                        }| {
                let stem = format!("{:02}_{}_{part}", index + 1, file_safe(&sheet.name));
                let warnings: Vec<_> = warnings
                    .iter()
                    .map(|warning| format!("{}: {warning}", sheet.name))
                    .collect();
                Ok((
                    self.save(&stem, &picture, &format!("{} {caption}", sheet.name))?,
                    warnings,
                ))
            };
            Some(drawing.map_err(anyhow::Error::from).and_then(save))
        };
        let drawn: Vec<(String, Vec<String>)> = subjects
            .par_iter()
            .filter_map(draw)
            .collect::<anyhow::Result<_>>()?;
        let (lines, warnings): (Vec<_>, Vec<_>) = drawn.into_iter().unzip();
        let warnings: std::collections::BTreeSet<String> = warnings.into_iter().flatten().collect();
        warnings.iter().for_each(|warning| warn!("{warning}"));
        Ok(lines)
    }

    fn chosen_sheets(&self, workbook: &Workbook) -> anyhow::Result<Vec<usize>> {
        let sheets = &workbook.sheets;
        let Some(name) = &self.sheet else {
            let (visible, hidden): (Vec<usize>, Vec<usize>) = (0..sheets.len())
                .partition(|index| sheets[*index].visibility == Visibility::Visible);
            if self.range.is_some() {
                return Ok(visible.into_iter().take(1).collect());
            }
            hidden.iter().for_each(|index| {
                warn!(
                    "{} is hidden; name it with --sheet to draw it",
                    sheets[*index].name
                )
            });
            return Ok(visible);
        };
        let names = || {
            sheets
                .iter()
                .map(|sheet| format!("{:?}", sheet.name))
                .collect::<Vec<_>>()
                .join(", ")
        };
        let missing = || {
            format!(
                "{} has no sheet {name:?}; its sheets are {}",
                self.file.display(),
                names()
            )
        };
        Ok(vec![workbook.sheet_index(name).with_context(missing)?])
    }

    fn subjects(&self, workbook: &Workbook, index: usize) -> Vec<Subject> {
        let Some(view) = SheetView::new(workbook, index) else {
            return Vec::new();
        };
        let sheet = &workbook.sheets[index];
        let cut = view.tiles(
            self.range,
            if sheet.is_chart_sheet {
                1
            } else {
                self.max_tiles.into()
            },
        );
        if let Some(last) = cut
            .tiles
            .last()
            .filter(|_| cut.capped && !sheet.is_chart_sheet)
        {
            let (name, whole, count) = (
                &sheet.name,
                self.range.unwrap_or(view.extent()),
                cut.tiles.len(),
            );
            warn!(
                "{name}: {whole} is drawn as far as {} (the cap of {count} tiles); use --range or --max-tiles",
                last.range
            );
        }
        let is_cut = |chart: &usize| {
            let cells = view.cells_under(&sheet.charts[*chart].anchor);
            !cut.tiles
                .iter()
                .any(|tile| tile.range.intersection(cells) == Some(cells))
        };
        let charts = (0..sheet.charts.len())
            .filter(|_| self.range.is_none() && !sheet.is_chart_sheet)
            .filter(is_cut);
        cut.tiles
            .iter()
            .copied()
            .map(Subject::Tile)
            .chain(charts.map(Subject::Chart))
            .collect()
    }

    fn draw_document(&self, mut document: Document) -> anyhow::Result<Vec<String>> {
        let place = self.file.display();
        if self.sheet.is_some() || self.range.is_some() {
            bail!("--sheet and --range are for workbooks, and {place} is not one");
        }
        let beside =
            |name: &str| Some(self.file.with_file_name(name)).filter(|path| !path.is_symlink());
        document.link_images(|name| fs::read(beside(name)?).ok());
        document
            .warnings()
            .iter()
            .for_each(|warning| warn!("{warning}"));
        let figures = document.figures().unwrap_or_else(|error| {
            warn!("{place}: {error}");
            document.image_figures()
        });
        let draw = |figure: &tieout_document::Figure| match document.draw(*figure) {
            Ok(picture) => Some(self.save(
                &figure.to_string().replace(' ', ""),
                &picture,
                &figure.to_string(),
            )),
            Err(error) => {
                warn!("{place}, {figure}: {error}");
                None
            }
        };
        let lines: Vec<String> = figures
            .par_iter()
            .filter_map(draw)
            .collect::<anyhow::Result<_>>()?;
        if lines.is_empty() {
            warn!("{place} has nothing to draw; `tieout show` prints its text");
        }
        Ok(lines)
    }

    /// Returns the line that lists the picture.
    fn save(&self, stem: &str, picture: &Picture, caption: &str) -> anyhow::Result<String> {
        let path = self.out.join(format!("{stem}.{}", picture.extension()));
        tieout_run::files::replace(&path, &picture.bytes)?;
        Ok(format!("{}\t{caption}", path.display()))
    }
}

fn file_safe(name: &str) -> String {
    name.chars()
        .take(40)
        .map(|c| {
            if c.is_alphanumeric() || matches!(c, ' ' | '-') {
                c
            } else {
                '_'
            }
        })
        .collect()
}
