//! `tieout show`: what a workbook or document holds.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anstyle::Style;
use anyhow::bail;
use serde::Serialize;
use tieout_compare::Content;
use tieout_document::Document;
use tieout_workbook::{Origin, Sheet, Value, Visibility, Workbook};
use tracing::warn;

use super::{coloured_output, load, printable};
use crate::Ending;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

/// Print a workbook's outline and cells, or a document's text
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tieout show budget.xlsx --values computed")]
pub(crate) struct Args {
    file: PathBuf,
    /// Print a line of JSON for each cell
    #[arg(long)]
    json: bool,
    /// Leave a workbook's cells out
    #[arg(long, conflicts_with = "json")]
    outline: bool,
    /// Where formulas get their results
    #[arg(long, value_enum, default_value = "auto")]
    values: Values,
    /// The workbook that FILE was made from; unchanged formulas inherit its results
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Values {
    /// Keep stored results and compute the missing ones
    Auto,
    /// Only what the file stores
    Stored,
    /// Compute everything, and report stored results that disagree
    Computed,
}

#[derive(Serialize)]
struct CellLine<'a> {
    sheet: &'a str,
    cell: String,
    value: &'a Value,
    shown: &'a str,
    formula: Option<String>,
    origin: Origin,
}

impl Args {
    pub(crate) fn run(self) -> anyhow::Result<Ending> {
        let mut file = load(&self.file)?;
        let source = self.source.as_deref().map(load).transpose()?;
        if let Some(source) = source.as_ref().filter(|source| source.workbook().is_none()) {
            bail!(
                "{} is not a readable workbook, so it cannot be the --source",
                source.name
            );
        }
        let values = match self.values {
            Values::Auto => tieout_workbook::Values::Auto,
            Values::Stored => tieout_workbook::Values::Stored,
            Values::Computed => tieout_workbook::Values::Computed,
        };
        file.calculate(values, source.as_ref());
        match &file.content {
            Content::Unreadable { reason, .. } => bail!("{}: {reason}", file.name),
            Content::Document(document) => print_document(document, self.json)?,
            Content::Workbook(workbook) if self.json => print_cells_as_json(workbook)?,
            Content::Workbook(workbook) => {
                print_outline(&file.name, workbook)?;
                if !self.outline {
                    print_cells(workbook)?;
                }
            }
        }
        Ok(Ending::Done)
    }
}

fn print_document(document: &Document, json: bool) -> io::Result<()> {
    document
        .warnings()
        .iter()
        .for_each(|warning| warn!("{warning}"));
    if json {
        return writeln!(
            io::stdout(),
            "{}",
            serde_json::json!({ "kind": document.kind().to_string(), "text": document.text() })
        );
    }
    writeln!(
        io::stdout(),
        "{}",
        document.text().replace(
            |character: char| character.is_control() && !"\n\t".contains(character),
            ""
        )
    )
}

fn print_cells_as_json(workbook: &Workbook) -> io::Result<()> {
    workbook
        .warnings
        .iter()
        .for_each(|warning| warn!("{warning}"));
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    for sheet in &workbook.sheets {
        for cell in sheet.filled_cells() {
            let shown = workbook.shown(cell).text;
            let (formula, origin) = (workbook.formula_text(cell), cell.origin);
            let line = CellLine {
                sheet: &sheet.name,
                cell: cell.at.to_string(),
                value: &cell.value,
                shown: shown.trim(),
                formula,
                origin,
            };
            serde_json::to_writer(&mut out, &line)?;
            out.write_all(b"\n")?;
        }
    }
    out.flush()
}

fn print_outline(name: &str, workbook: &Workbook) -> io::Result<()> {
    let mut out = coloured_output();
    writeln!(
        out,
        "{BOLD}{name}{BOLD:#}{}",
        if workbook.date_1904 {
            " (dates count from 1904)"
        } else {
            ""
        }
    )?;
    for sheet in &workbook.sheets {
        writeln!(
            out,
            "  sheet {BOLD}{}{BOLD:#}: {}",
            printable(&sheet.name),
            outline(sheet)
        )?;
        let charts = sheet
            .charts
            .iter()
            .map(|chart| tieout_render::describe_chart(workbook, chart));
        let tables = sheet
            .tables
            .iter()
            .map(|table| format!("table {} at {}", table.name, table.range));
        let pivots = sheet.pivots.iter().map(|pivot| {
            format!(
                "pivot table at {}: {} by {}",
                pivot.range,
                pivot.value_fields.join(", "),
                [&pivot.row_fields[..], &pivot.column_fields]
                    .concat()
                    .join(", ")
            )
        });
        for description in tables.chain(pivots).chain(charts) {
            description
                .lines()
                .try_for_each(|line| writeln!(out, "    {}", printable(line)))?;
        }
    }
    for name in workbook
        .names
        .iter()
        .filter(|name| !name.hidden && !name.name.starts_with("_xl"))
    {
        writeln!(
            out,
            "  name {} {}",
            printable(&name.name),
            printable(name.formula.text_at(Default::default()))
        )?;
    }
    workbook
        .warnings
        .iter()
        .try_for_each(|warning| writeln!(out, "  warning: {}", printable(warning)))?;
    out.flush()
}

fn print_cells(workbook: &Workbook) -> io::Result<()> {
    let mut out = coloured_output();
    for sheet in workbook
        .sheets
        .iter()
        .filter(|sheet| sheet.filled_cells().next().is_some())
    {
        writeln!(out, "\n{BOLD}{}{BOLD:#}", printable(&sheet.name))?;
        for cell in sheet.filled_cells() {
            let (at, shown) = (
                cell.at.to_string(),
                printable(workbook.shown(cell).text.trim()),
            );
            match workbook.formula_text(cell) {
                Some(formula) => writeln!(
                    out,
                    "  {at:<8} {shown:<18} {DIM}{}  ({}){DIM:#}",
                    printable(formula),
                    format!("{:?}", cell.origin).to_lowercase()
                )?,
                None => writeln!(out, "  {at:<8} {shown}")?,
            }
        }
    }
    out.flush()
}

fn outline(sheet: &Sheet) -> String {
    let counts = [
        (sheet.filled_cells().count(), "cell"),
        (
            sheet
                .cells()
                .iter()
                .filter(|cell| cell.formula.is_some())
                .count(),
            "formula",
        ),
        (sheet.merges.len(), "merge"),
        (
            sheet.rows.values().filter(|row| row.hidden).count(),
            "hidden row",
        ),
        (
            sheet
                .columns
                .iter()
                .filter(|(.., column)| column.hidden)
                .map(|(first, last, _)| (last - first + 1) as usize)
                .sum(),
            "hidden column",
        ),
        (sheet.validations.len(), "validation"),
        (sheet.conditional_formats.len(), "conditional format"),
        (sheet.comments.len(), "comment"),
        (sheet.links.len(), "link"),
        (sheet.charts.len(), "chart"),
        (sheet.pictures.len(), "picture"),
    ];
    let counts = counts
        .into_iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }));
    let extent = sheet.used_range().map_or_else(
        || {
            if sheet.is_chart_sheet {
                "chart sheet"
            } else {
                "empty"
            }
            .into()
        },
        |range| range.to_string(),
    );
    let hidden = (sheet.visibility != Visibility::Visible).then(|| "hidden".into());
    [extent]
        .into_iter()
        .chain(hidden)
        .chain(counts)
        .collect::<Vec<String>>()
        .join(", ")
}
