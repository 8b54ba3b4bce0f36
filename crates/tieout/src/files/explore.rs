//! `tieout whatif` and `tieout trace`: questions about one workbook.

use std::io::Write;
use std::path::{Path, PathBuf};

use anstyle::Style;
use anyhow::Context;
use tieout_compare::explore::{self, Direction};
use tieout_workbook::{Values, Workbook, quoted_sheet_name};
use tracing::warn;

use super::{coloured_output, print_json, printable};
use crate::Ending;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
/// A long chain is indented no further.
const MAX_INDENT: usize = 20;

/// Change a workbook's inputs and print what its results become
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tieout whatif model.xlsx --set 'Inputs!B4=0.11' --get 'DCF!C40'"
)]
pub(crate) struct WhatIf {
    file: PathBuf,
    /// A cell or name, and its new value: a number, 11%, 2026-03-31, TRUE or a text
    #[arg(long, value_name = "CELL=VALUE", required = true, num_args = 1..)]
    set: Vec<String>,
    /// A cell, range or name to print [default: every formula that changes]
    #[arg(long, value_name = "CELLS", num_args = 1..)]
    get: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Print the cells that a cell rests on, with their labels
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tieout trace model.xlsx 'DCF!C40' --depth 2")]
pub(crate) struct Trace {
    file: PathBuf,
    /// A cell or name
    cell: String,
    /// Print the cells that rest on it instead
    #[arg(long)]
    dependents: bool,
    /// How many steps to follow [default: all]
    #[arg(long, value_name = "N")]
    depth: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl WhatIf {
    pub(crate) fn run(self) -> anyhow::Result<Ending> {
        let what_if = explore::what_if(&calculated(&self.file)?, &self.set, &self.get)
            .with_context(|| self.file.display().to_string())?;
        if self.json {
            print_json(&what_if)?;
            return Ok(Ending::Done);
        }
        let mut out = coloured_output();
        for outcome in &what_if.values {
            let heading = heading(
                &outcome.sheet,
                &outcome.cell,
                [&outcome.row_label, &outcome.column_label],
            );
            let (before, after) = (printable(&outcome.before), printable(&outcome.after));
            write!(out, "{heading}  {before} -> {BOLD}{after}{BOLD:#}")?;
            if let Some(reason) = &outcome.reason {
                write!(out, "  {DIM}{}{DIM:#}", printable(reason))?;
            }
            writeln!(out)?;
        }
        if what_if.values.is_empty() {
            writeln!(out, "No result changes.")?;
        }
        out.flush()?;
        Ok(Ending::Done)
    }
}

impl Trace {
    pub(crate) fn run(self) -> anyhow::Result<Ending> {
        let direction = if self.dependents {
            Direction::Dependents
        } else {
            Direction::Precedents
        };
        let trace = explore::trace(&calculated(&self.file)?, &self.cell, direction, self.depth)
            .with_context(|| self.file.display().to_string())?;
        if trace.truncated {
            warn!(
                "only the nearest {} cells are listed; trace one of them to go on",
                trace.cells.len()
            );
        }
        if self.json {
            print_json(&trace)?;
            return Ok(Ending::Done);
        }
        let mut out = coloured_output();
        for step in &trace.cells {
            let indent = "  ".repeat(step.depth.min(MAX_INDENT));
            let heading = heading(
                &step.sheet,
                &step.cell,
                [&step.row_label, &step.column_label],
            );
            write!(
                out,
                "{indent}{heading}  {BOLD}{}{BOLD:#}",
                printable(&step.shown)
            )?;
            if let Some(formula) = &step.formula {
                write!(out, "  {DIM}{}{DIM:#}", printable(formula))?;
            }
            writeln!(out)?;
        }
        out.flush()?;
        Ok(Ending::Done)
    }
}

fn calculated(path: &Path) -> anyhow::Result<Workbook> {
    let context = || format!("cannot read {}", path.display());
    let bytes = std::fs::read(path).with_context(context)?;
    let mut workbook = Workbook::read(&path.to_string_lossy(), &bytes).with_context(context)?;
    workbook.calculate(Values::Auto);
    for warning in &workbook.warnings {
        warn!("{}", printable(warning));
    }
    Ok(workbook)
}

/// Such as `DCF!C40 (Enterprise value, 2026)`.
fn heading(sheet: &str, cell: &str, labels: [&Option<String>; 2]) -> String {
    let labels: Vec<&str> = labels.into_iter().filter_map(Option::as_deref).collect();
    let name = format!("{}!{cell}", quoted_sheet_name(sheet));
    printable(if labels.is_empty() {
        name
    } else {
        format!("{name} ({})", labels.join(", "))
    })
}
