//! The tables in a document or an answer in words, as sheets, so that their figures are found like any others.

use tieout_workbook::Workbook;

use super::piece::number_in;

/// Word gives its tables as Markdown, and a PDF puts tabs between cells. A fenced block is taken for CSV.
pub(crate) fn tables_in(text: &str) -> Vec<Workbook> {
    let mut tables = Vec::new();
    let mut rows = String::new();
    for (index, part) in text.split("```").enumerate() {
        let is_fenced = index % 2 == 1;
        if is_fenced && !part.contains('|') {
            let body = part.split_once('\n').map_or("", |(_language, body)| body);
            tables.extend(Workbook::read("fenced.csv", body.as_bytes()));
            continue;
        }
        for line in part.lines().filter(|line| !is_rule(line)) {
            let quoted = cells_of(line)
                .into_iter()
                .map(|cell| format!("\"{}\"", plain(cell).replace('"', "\"\"")));
            // The tab keeps an empty line as an empty row, which parts one table from the next.
            rows += &(quoted.collect::<Vec<_>>().join("\t") + "\t\n");
        }
    }
    tables.extend(Workbook::read("text.tsv", rows.as_bytes()));
    tables
}

/// The line under a Markdown table's header.
fn is_rule(line: &str) -> bool {
    line.contains("--") && line.chars().all(|c| "|-: ".contains(c))
}

fn cells_of(line: &str) -> Vec<&str> {
    let line = line.trim_matches(' ');
    if line.contains('|') {
        return line.strip_prefix('|').unwrap_or(line).split('|').collect();
    }
    match line.rsplit_once(": ") {
        Some((label, figure)) if number_in(&plain(figure)).is_some() => vec![label, figure],
        _ => line.split('\t').collect(),
    }
}

fn plain(cell: &str) -> String {
    let unmarked = cell.replace(['*', '`', '\\'], "");
    let unlisted = unmarked
        .trim()
        .trim_start_matches(['#', '•'])
        .trim_start_matches("- ");
    unlisted.trim().to_owned()
}
