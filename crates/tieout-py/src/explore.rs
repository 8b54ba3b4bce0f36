//! What-if and tracing in one workbook.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use serde::Serialize;
use tieout_compare::explore::{self, Direction, ExploreError};
use tieout_workbook::{Values, Workbook};

use crate::error;

/// A file's name and content.
type Named = (String, PyBackedBytes);

/// The JSON that `tieout whatif --json` prints.
#[pyfunction]
pub(crate) fn whatif(
    py: Python<'_>,
    file: Named,
    settings: Vec<String>,
    results: Vec<String>,
) -> PyResult<String> {
    py.detach(|| {
        ask(&file, |workbook| {
            explore::what_if(workbook, &settings, &results)
        })
    })
}

/// The JSON that `tieout trace --json` prints.
#[pyfunction]
pub(crate) fn trace(
    py: Python<'_>,
    file: Named,
    cell: &str,
    dependents: bool,
    depth: Option<usize>,
) -> PyResult<String> {
    let direction = if dependents {
        Direction::Dependents
    } else {
        Direction::Precedents
    };
    py.detach(|| {
        ask(&file, |workbook| {
            explore::trace(workbook, cell, direction, depth)
        })
    })
}

fn ask<T: Serialize>(
    (name, bytes): &Named,
    question: impl FnOnce(&Workbook) -> Result<T, ExploreError>,
) -> PyResult<String> {
    let mut workbook =
        Workbook::read(name, bytes).map_err(|problem| error(format!("{name}: {problem}")))?;
    workbook.calculate(Values::Auto);
    let answer = question(&workbook).map_err(|problem| error(format!("{name}: {problem}")))?;
    serde_json::to_string(&answer).map_err(error)
}
