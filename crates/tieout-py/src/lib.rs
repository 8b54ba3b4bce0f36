//! `tieout._native`: what the Python package calls. It holds no rules of its own.
//!
//! [`actions`] scores GUI actions in process. [`grading`] grades files in worker processes that keep tasks warm.
//! [`files`] diffs and draws, [`explore`] asks "what if", and [`runs`] reads results. Structured results cross as JSON text, and the GIL is
//! released for all but the shortest work.
//!
//! It runs only inside Python, so its examples are those of `docs/python.md`, which pytest runs.

mod actions;
mod explore;
mod files;
mod grading;
mod runs;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use tieout_run::workers::Launcher;

pyo3::create_exception!(
    tieout,
    Error,
    pyo3::exceptions::PyValueError,
    "A file, reference or run cannot be used."
);

fn error(problem: impl ToString) -> PyErr {
    Error::new_err(problem.to_string())
}

/// Runs the `tieout` command and returns its exit code. `python` with `python_args` starts the command again.
#[pyfunction]
fn run_command(
    py: Python<'_>,
    args: Vec<OsString>,
    python: PathBuf,
    python_args: Vec<OsString>,
) -> u8 {
    tieout::start_workers_with(Launcher {
        program: python,
        args: python_args,
    });
    py.detach(|| tieout::run(args))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("RULES_PROTOCOL", tieout_compare::PROTOCOL)?;
    module.add("ACTION_PROTOCOL", tieout_gym::Rules::default().protocol())?;
    module.add("Error", module.py().get_type::<Error>())?;
    module.add_class::<actions::ActionScore>()?;
    module.add_class::<grading::Workers>()?;
    module.add_function(wrap_pyfunction!(run_command, module)?)?;
    module.add_function(wrap_pyfunction!(actions::score_action, module)?)?;
    module.add_function(wrap_pyfunction!(actions::load_targets, module)?)?;
    module.add_function(wrap_pyfunction!(explore::whatif, module)?)?;
    module.add_function(wrap_pyfunction!(explore::trace, module)?)?;
    module.add_function(wrap_pyfunction!(files::diff, module)?)?;
    module.add_function(wrap_pyfunction!(files::render, module)?)?;
    module.add_function(wrap_pyfunction!(grading::serve_grades, module)?)?;
    module.add_function(wrap_pyfunction!(runs::results, module)?)
}
