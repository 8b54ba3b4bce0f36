//! `tieout diff`: what changed between two files.

use std::io::{self, Write};
use std::path::PathBuf;

use anstyle::{AnsiColor, Style};
use anyhow::anyhow;
use tieout_compare::{Change, ChangeKind, Diff, Readable};
use tracing::warn;

use super::{coloured_output, load, print_json, printable};
use crate::Ending;

const BOLD: Style = Style::new().bold();
const OLD: Style = AnsiColor::Red.on_default();
const NEW: Style = AnsiColor::Green.on_default();
/// Results that merely followed are the least of a diff, so only the first few are printed.
const RECALCULATED_LINES: usize = 10;

/// List what changed between two workbooks or two documents, after aligning sheets, rows and columns
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tieout diff budget.xlsx budget_revised.xlsx")]
pub(crate) struct Args {
    before: PathBuf,
    after: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Ending> {
        let (before, after) = rayon::join(|| load(&self.before), || load(&self.after));
        let diff =
            tieout_compare::diff(&mut before?, &mut after?).map_err(|reason| anyhow!(reason))?;
        diff.warnings.iter().for_each(|warning| warn!("{warning}"));
        if self.json {
            print_json(&diff)
        } else {
            print(&diff)
        }?;
        Ok(Ending::Done)
    }
}

fn print(diff: &Diff) -> io::Result<()> {
    let mut out = coloured_output();
    let mut sheets: Vec<Option<&str>> = Vec::new();
    for sheet in diff.changes.iter().map(|change| change.sheet.as_deref()) {
        sheets.extend((!sheets.contains(&sheet)).then_some(sheet));
    }
    for sheet in sheets {
        sheet
            .map(|sheet| writeln!(out, "{BOLD}{}{BOLD:#}", printable(sheet)))
            .transpose()?;
        for change in diff
            .changes
            .iter()
            .filter(|change| change.sheet.as_deref() == sheet)
        {
            print_change(
                &mut out,
                change.range.as_deref().unwrap_or_default(),
                change,
            )?;
        }
    }
    if !diff.recalculated.is_empty() {
        writeln!(out, "{BOLD}Results that followed{BOLD:#}")?;
    }
    for change in diff.recalculated.iter().take(RECALCULATED_LINES) {
        print_change(
            &mut out,
            &printable(format!(
                "{}!{}",
                change.sheet.as_deref().unwrap_or_default(),
                change.range.as_deref().unwrap_or_default()
            )),
            change,
        )?;
    }
    if let Some(more @ 1..) = diff.recalculated.len().checked_sub(RECALCULATED_LINES) {
        writeln!(out, "  and {more} more; --json lists them")?;
    }
    match diff.changes.len() {
        0 => writeln!(out, "No changes."),
        1 => writeln!(out, "\n1 change."),
        count => writeln!(out, "\n{count} changes."),
    }?;
    out.flush()
}

fn print_change(out: &mut impl Write, place: &str, change: &Change) -> io::Result<()> {
    if change.kind == ChangeKind::Text {
        writeln!(out, "{BOLD}{place}{BOLD:#}")?;
        printable_lines(&change.before)
            .iter()
            .try_for_each(|line| writeln!(out, "{OLD}- {line}{OLD:#}"))?;
        return printable_lines(&change.after)
            .iter()
            .try_for_each(|line| writeln!(out, "{NEW}+ {line}{NEW:#}"));
    }
    let cells = change
        .cells
        .filter(|cells| *cells > 1)
        .map(|cells| format!("  ({cells} cells)"))
        .unwrap_or_default();
    writeln!(
        out,
        "  {place:<14} {:<18} {OLD}{}{OLD:#} → {NEW}{}{NEW:#}{cells}",
        change.kind,
        Readable(&change.before),
        Readable(&change.after)
    )
}

fn printable_lines(side: &serde_json::Value) -> Vec<String> {
    side.as_str()
        .unwrap_or_default()
        .lines()
        .map(printable)
        .collect::<Vec<_>>()
}
