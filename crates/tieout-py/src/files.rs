//! Two files' differences, and one file's pictures.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use tieout_compare::File;
use tieout_render::{Album, AlbumError, Scope};
use tieout_workbook::Range;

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
    folder: Option<PathBuf>,
    sheet: Option<&str>,
    range: Option<&str>,
    max_tiles: usize,
) -> PyResult<(Vec<Drawn>, Vec<String>)> {
    let parse = |text| {
        Range::parse(text)
            .ok_or_else(|| error(format!("{text:?} is no range; write it like A1:H40")))
    };
    let range = range.map(parse).transpose()?;
    let drawn = py.detach(|| {
        let scope = Scope::new(sheet, range, max_tiles);
        draw(&Album::open(
            &file.0,
            file.1.to_vec(),
            folder.as_deref(),
            scope,
        )?)
    });
    drawn.map_err(|problem| error(format!("{}: {problem}", file.0)))
}

fn draw(album: &Album) -> Result<(Vec<Drawn>, Vec<String>), AlbumError> {
    let (mut pictures, mut warnings) = (Vec::new(), album.warnings.clone());
    for plate in (0..).map_while(|number| album.draw(number)) {
        let plate = plate?;
        pictures.extend(
            plate
                .picture
                .map(|picture| (plate.caption, picture.extension(), picture.bytes)),
        );
        warnings.extend(plate.warnings);
    }
    Ok((pictures, warnings))
}
