//! Two files' differences, and one file's pictures.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use tieout_compare::{Content, File};
use tieout_document::Document;
use tieout_render::SheetView;
use tieout_workbook::{Range, Values, Visibility, Workbook};

use crate::error;

/// A file's name and content.
type Named = (String, PyBackedBytes);
/// A picture's caption, extension and bytes.
type Drawn = (String, &'static str, Vec<u8>);

fn load((name, bytes): &Named) -> File {
    File::load(name, bytes.to_vec())
}

/// The JSON that `tieout diff --json` prints.
#[pyfunction]
pub(crate) fn diff(py: Python<'_>, before: Named, after: Named) -> PyResult<String> {
    let diff = py
        .detach(|| tieout_compare::diff(&mut load(&before), &mut load(&after)))
        .map_err(error)?;
    serde_json::to_string(&diff).map_err(error)
}

/// The pictures, and warnings about them.
#[pyfunction]
pub(crate) fn render(
    py: Python<'_>,
    file: Named,
    sheet: Option<&str>,
    range: Option<&str>,
    max_tiles: usize,
) -> PyResult<(Vec<Drawn>, Vec<String>)> {
    let parse = |text| {
        Range::parse(text)
            .ok_or_else(|| error(format!("{text:?} is no range; write it like A1:H40")))
    };
    let range = range.map(parse).transpose()?;
    let drawn = py.detach(|| match load(&file).content {
        Content::Workbook(mut workbook) => {
            workbook.calculate(Values::Auto);
            draw_sheets(&workbook, sheet, range, max_tiles)
        }
        Content::Document(document) => draw_pages(&document).map_err(|problem| problem.to_string()),
        Content::Unreadable { reason, .. } => Err(reason),
    });
    drawn.map_err(|problem| error(format!("{}: {problem}", file.0)))
}

fn draw_sheets(
    workbook: &Workbook,
    name: Option<&str>,
    range: Option<Range>,
    max_tiles: usize,
) -> Result<(Vec<Drawn>, Vec<String>), String> {
    let visible = (0..workbook.sheets.len())
        .filter(|index| workbook.sheets[*index].visibility == Visibility::Visible);
    let sheets: Vec<usize> = match name {
        Some(name) => vec![
            workbook
                .sheet_index(name)
                .ok_or(format!("there is no sheet {name:?}"))?,
        ],
        None => visible
            .take(if range.is_some() { 1 } else { usize::MAX })
            .collect(),
    };
    let (mut pictures, mut warnings) = (Vec::new(), workbook.warnings.clone());
    for (sheet, view) in sheets
        .into_iter()
        .filter_map(|n| Some((&workbook.sheets[n], SheetView::new(workbook, n)?)))
    {
        let cut = view.tiles(range, max_tiles);
        warnings.extend(cut.capped.then(|| {
            format!(
                "{}: only {max_tiles} tiles are drawn; raise max_tiles",
                sheet.name
            )
        }));
        for tile in cut.tiles {
            let drawing = view.draw(&tile).map_err(|problem| problem.to_string())?;
            pictures.push((
                format!("{} {tile}", sheet.name),
                drawing.picture.extension(),
                drawing.picture.bytes,
            ));
            warnings.extend(drawing.warnings);
        }
    }
    Ok((pictures, warnings))
}

fn draw_pages(document: &Document) -> Result<(Vec<Drawn>, Vec<String>), tieout_document::Error> {
    let draw = |figure| {
        document
            .draw(figure)
            .map(|picture| (figure.to_string(), picture.extension(), picture.bytes))
    };
    Ok((
        document
            .figures()?
            .into_iter()
            .map(draw)
            .collect::<Result<_, _>>()?,
        document.warnings().to_vec(),
    ))
}
