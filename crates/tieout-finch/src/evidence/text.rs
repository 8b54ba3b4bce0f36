//! The evidence in words: the task, the disagreements, the answers, documents, charts and changes.

use std::collections::HashSet;

use tieout_compare::{Content, Effect, File, Finding};
use tieout_render::describe_chart;
use tieout_workbook::{Sheet, Visibility, Workbook};

use super::draft::{Kind, Section};
use super::{Case, Edit, quoted};
use crate::eval_set::FileRole;

pub(super) fn sections(case: &Case<'_>, edits: &[Edit<'_>], gaps: &[String]) -> Vec<Section> {
    let (settings, room) = (case.settings, case.room());
    let plain =
        |kind, heading: String, text: &str| Section::new(kind, heading, text.trim().lines(), room);
    let mut sections = vec![
        plain(
            Kind::Task,
            settings.caption("instruction", &[]),
            &case.text.instruction,
        ),
        plain(
            Kind::Task,
            settings.caption("constraints", &[]),
            &case.text.constraints,
        ),
        Section::new(
            Kind::Files,
            settings.caption("files", &[]),
            outline(case).iter().chain(gaps),
            room,
        ),
    ];
    sections.extend(disagreements(case));
    sections.extend(differing_lines(case));
    for (side, text) in [
        ("REFERENCE", &case.task.reference().text),
        ("OUTPUT", &case.graded.output.text),
    ] {
        sections.push(plain(
            Kind::Answers,
            settings.caption("answer", &[("side", side)]),
            text,
        ));
    }
    let mut described = HashSet::new();
    for side in [FileRole::Reference, FileRole::Output, FileRole::Source] {
        let (of_documents, of_charts) = if side == FileRole::Source {
            (Kind::Sources, Kind::Sources)
        } else {
            (Kind::Documents, Kind::Charts)
        };
        for file in case.files(side) {
            if let Some(document) = file.document() {
                sections.push(plain(
                    of_documents,
                    case.caption("document", side, file, &[]),
                    document.text(),
                ));
            }
            let mut charts = file.workbook().map(charts).unwrap_or_default();
            // The source's charts are repeated only where neither side kept them as they were.
            charts.retain(|chart| described.insert(chart.clone()) || side != FileRole::Source);
            sections.push(plain(
                of_charts,
                case.caption("charts", side, file, &[]),
                &charts.join("\n"),
            ));
        }
    }
    sections.extend(edits.iter().map(|edit| changes(case, edit)));
    sections
}

fn disagreements(case: &Case<'_>) -> Vec<Section> {
    let has_several = case
        .files(FileRole::Reference)
        .len()
        .max(case.files(FileRole::Output).len())
        > 1;
    let (mut differences, mut notes) = (Vec::new(), Vec::new());
    for finding in &case.graded.grade.findings {
        let line = finding_line(finding, has_several);
        if finding.effect == Effect::Note {
            notes.push(line);
        } else {
            differences.push(line);
        }
    }
    if differences.is_empty() {
        differences.push("The program found none.".to_owned());
    }
    let (settings, room) = (case.settings, case.room());
    vec![
        Section::new(
            Kind::Disagreements,
            settings.caption("disagreements", &[]),
            differences,
            room,
        ),
        Section::new(Kind::Files, settings.caption("notes", &[]), notes, room),
    ]
}

fn finding_line(finding: &Finding, names_files: bool) -> String {
    let mut line = String::new();
    for (side, name) in [
        ("reference", &finding.reference_file),
        ("output", &finding.output_file),
    ] {
        if names_files && let Some(name) = name {
            line += &format!("[{side} {}] ", quoted(name));
        }
    }
    format!("{line}{finding}")
}

/// Where an output document is mostly the reference's word for word, as a transcription is, the lines that are not.
/// They would otherwise be lost in a document that is too long to show.
fn differing_lines(case: &Case<'_>) -> Vec<Section> {
    case.files(FileRole::Reference)
        .iter()
        .filter_map(|reference| {
            let mut outputs = case.files(FileRole::Output).iter().take(20);
            outputs.find_map(|output| compare_lines(case, reference, output))
        })
        .collect()
}

/// `None` if they have too little in common.
fn compare_lines(case: &Case<'_>, reference: &File, output: &File) -> Option<Section> {
    let (expected, found) = (lines(reference), lines(output));
    let mut differing = only_in("reference", &expected, &found);
    if 2 * differing.len() >= expected.len() {
        return None;
    }
    differing.extend(only_in("output", &found, &expected));
    differing.sort_by_key(|(number, _)| *number);
    let heading = case.caption(
        "differing_lines",
        FileRole::Output,
        output,
        &[("reference", &quoted(&reference.name))],
    );
    Some(Section::new(
        Kind::Disagreements,
        heading,
        differing.into_iter().map(|(_, line)| line),
        case.room(),
    ))
}

fn lines(file: &File) -> Vec<&str> {
    file.document()
        .map_or("", |document| document.text())
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect()
}

/// Each with its number among `ours`.
fn only_in(side: &str, ours: &[&str], theirs: &[&str]) -> Vec<(usize, String)> {
    let theirs: HashSet<&&str> = theirs.iter().collect();
    let own = ours
        .iter()
        .enumerate()
        .filter(|(_, line)| !theirs.contains(line));
    own.map(|(number, line)| (number, format!("only in the {side}: {line}")))
        .collect()
}

/// A line for each file, and one for each thing that could not be read in it.
fn outline(case: &Case<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    for side in [FileRole::Output, FileRole::Reference, FileRole::Source] {
        let name = side.to_string().to_uppercase();
        if case.files(side).is_empty() {
            lines.push(format!("{name}: no file"));
        }
        for File {
            name: file,
            content,
            ..
        } in case.files(side)
        {
            let (what, warnings) = match content {
                Content::Workbook(workbook) => {
                    let sheets: Vec<String> = workbook.sheets.iter().map(sheet_outline).collect();
                    (
                        format!("workbook with {}", sheets.join("; ")),
                        &workbook.warnings[..],
                    )
                }
                Content::Document(document) => (document.kind().to_string(), document.warnings()),
                Content::Unreadable { reason, ours: true } => {
                    (format!("the program cannot read it ({reason})"), &[][..])
                }
                Content::Unreadable {
                    reason,
                    ours: false,
                } => (format!("unreadable ({reason})"), &[][..]),
            };
            lines.push(format!("{name} {}: {what}", quoted(file)));
            lines.extend(
                warnings
                    .iter()
                    .take(5)
                    .map(|warning| format!("  note: {warning}")),
            );
        }
    }
    lines
}

fn sheet_outline(sheet: &Sheet) -> String {
    let mut more = String::new();
    if sheet.visibility != Visibility::Visible {
        more += ", hidden";
    }
    for (what, count) in [
        ("charts", sheet.charts.len()),
        ("pivot tables", sheet.pivots.len()),
        ("pictures", sheet.pictures.len()),
    ] {
        if count > 0 {
            more += &format!(", {what}: {count}");
        }
    }
    let used = sheet
        .used_range()
        .map_or("no cells".into(), |range| range.to_string());
    format!("{} ({used}{more})", quoted(&sheet.name))
}

fn charts(workbook: &Workbook) -> Vec<String> {
    let mut lines = Vec::new();
    for sheet in &workbook.sheets {
        for chart in &sheet.charts {
            lines.push(format!(
                "On sheet {}: {}",
                quoted(&sheet.name),
                describe_chart(workbook, chart)
            ));
        }
    }
    lines
}

fn changes(
    case: &Case<'_>,
    Edit {
        side, file, diff, ..
    }: &Edit<'_>,
) -> Section {
    let none = diff
        .changes
        .is_empty()
        .then(|| "Nothing was edited.".to_owned());
    let lines = diff
        .changes
        .iter()
        .chain(&diff.recalculated)
        .map(ToString::to_string);
    let lines = none
        .into_iter()
        .chain(
            diff.warnings
                .iter()
                .map(|warning| format!("note: {warning}")),
        )
        .chain(lines);
    Section::new(
        Kind::Changes,
        case.caption("changes", *side, &case.files(*side)[*file], &[]),
        lines,
        case.room(),
    )
}
