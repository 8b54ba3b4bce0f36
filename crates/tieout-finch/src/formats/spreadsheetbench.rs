//! SpreadsheetBench: the 912 tasks with three cases each, the Verified 400, and v2 with a `dataset.json` in each
//! category's folder.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use tieout_key::key::{Benchmark, Cells, Criterion, Location, OneOrMore, Preserved};
use tieout_key::{AnswerKey, Author, Check, Rule};
use tieout_run::files::read_text;
use tracing::warn;
use walkdir::WalkDir;

use super::{Foreign, Imported, Importer, Skip, answer_position, files_in};
use crate::Error;
use crate::disk::name_of;
use crate::tasks::text_of;

const INDEX: &str = "dataset.json";
const SOURCE_ENDINGS: [&str; 3] = ["input", "init", "initial"];
const REFERENCE_ENDINGS: [&str; 2] = ["answer", "golden"];

/// One source with its reference.
struct Case {
    number: u32,
    source: PathBuf,
    reference: PathBuf,
}

/// Writes a dataset with keys into `out`. A task's second and third cases become the tasks `ID_case2` and `ID_case3`.
pub fn import_spreadsheetbench(folder: &Path, out: &Path) -> Result<Imported, Error> {
    let walk = WalkDir::new(folder)
        .max_depth(3)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let indexes: Vec<PathBuf> = walk
        .filter(|entry| entry.file_name() == INDEX)
        .map(|entry| entry.into_path())
        .collect();
    if indexes.is_empty() {
        return Err(Error::file(
            folder,
            format!("it has no {INDEX}; give the folder that the benchmark unpacks to"),
        ));
    }
    let mut entries = Vec::new();
    for index in &indexes {
        let listed: Vec<Value> = serde_json::from_str(&read_text(index)?).map_err(|error| {
            Error::file(index, format!("{error}; it should be a list of tasks"))
        })?;
        entries.extend(
            listed
                .into_iter()
                .map(|entry| (index.parent().unwrap_or(folder), entry)),
        );
    }
    let mut importer = Importer::new(out)?;
    for (root, entry) in &entries {
        let mut id = text_of(entry.get("id"));
        // Categories number their tasks each for itself.
        if entries
            .iter()
            .filter(|(_, other)| other.get("id") == entry.get("id"))
            .count()
            > 1
        {
            id = format!("{}-{id}", name_of(root));
        }
        match tasks(root, &id, entry) {
            Ok(tasks) => tasks
                .into_iter()
                .try_for_each(|task| importer.add("spreadsheetbench", task))?,
            Err(why) => importer.skip(&id, why),
        }
    }
    importer.finish(folder)
}

fn tasks(root: &Path, id: &str, entry: &Value) -> Result<Vec<Foreign>, Skip> {
    let text = |field: &str| text_of(entry.get(field));
    if !matches!(text("exclude").as_str(), "" | "false") {
        warn!(
            "task {id} is imported, though the benchmark marks it for exclusion: {}",
            text("exclude")
        );
    }
    let (cases, benchmark) = if entry.get("golden_response_path").is_some() {
        let (source, reference) = (
            inside(root, &text("spreadsheet_path"))?,
            inside(root, &text("golden_response_path"))?,
        );
        (
            vec![Case {
                number: 1,
                source,
                reference,
            }],
            v2_rules(root, &text("spreadsheet_path")),
        )
    } else {
        (
            cases_in(&inside(root, &text("spreadsheet_path"))?)?,
            Benchmark::Spreadsheetbench,
        )
    };
    let position = text("answer_position");
    let key = match answer_position::parse(&position) {
        _ if name_of(root) == "Visualization" => chart_key(),
        Some(at) => cell_key(at, benchmark),
        None => {
            return Err(Skip(format!(
                "its answer_position {position:?} is no list of ranges"
            )));
        }
    };
    let task_type = Some(text("instruction_type"))
        .filter(|kind| !kind.is_empty())
        .unwrap_or_else(|| name_of(root));
    let tasks = cases.into_iter().map(|case| Foreign {
        id: if case.number == 1 {
            id.to_owned()
        } else {
            format!("{id}_case{}", case.number)
        },
        instruction: text("instruction"),
        task_type: task_type.clone(),
        sources: vec![case.source],
        reference: case.reference,
        key: key.clone(),
        more: Map::from_iter([("answer_position".into(), position.clone().into())]),
    });
    Ok(tasks.collect())
}

/// v2 writes its paths from the category's folder, or from one above it.
fn inside(root: &Path, written: &str) -> Result<PathBuf, Skip> {
    let steps: Vec<&str> = written
        .split(['/', '\\'])
        .filter(|step| !matches!(*step, "" | "."))
        .collect();
    if steps.contains(&"..") {
        return Err(Skip(format!(
            "its path {written:?} leads out of the benchmark's folder"
        )));
    }
    let mut tails =
        (0..steps.len()).map(|skipped| root.join(steps[skipped..].iter().collect::<PathBuf>()));
    tails
        .find(|path| path.exists())
        .ok_or_else(|| Skip(format!("{written:?} is not there")))
}

fn cases_in(folder: &Path) -> Result<Vec<Case>, Skip> {
    let files = files_in(folder);
    let mut cases = Vec::new();
    for (number, source) in numbered(&files, &SOURCE_ENDINGS) {
        // One reference is named after another task, so only its number and its ending count.
        if let Some((_, reference)) =
            numbered(&files, &REFERENCE_ENDINGS).find(|(other, _)| *other == number)
        {
            cases.push(Case {
                number,
                source: source.clone(),
                reference: reference.clone(),
            });
        }
    }
    if cases.is_empty() {
        return Err(Skip(format!(
            "{} has no input with its answer",
            folder.display()
        )));
    }
    Ok(cases)
}

/// The files whose names end in one of some words, each with the number of its case.
fn numbered<'a>(
    files: &'a [PathBuf],
    endings: &'a [&str],
) -> impl Iterator<Item = (u32, &'a PathBuf)> {
    files.iter().filter_map(|path| {
        let stem = path.file_stem()?.to_string_lossy().trim().to_lowercase();
        let number = stem
            .split_once('_')
            .and_then(|(number, _)| number.parse().ok())
            .unwrap_or(1);
        endings
            .iter()
            .any(|ending| stem.ends_with(ending))
            .then_some((number, path))
    })
}

fn v2_rules(root: &Path, source: &str) -> Benchmark {
    let is_debugging = name_of(root) == "Debugging" || source.contains("Debugging");
    if is_debugging && source.contains("Embedded") {
        Benchmark::SpreadsheetbenchV2Formulas
    } else if is_debugging && source.contains("Color") {
        Benchmark::SpreadsheetbenchV2Colours
    } else {
        Benchmark::SpreadsheetbenchV2
    }
}

fn cell_key(at: Vec<Location>, benchmark: Benchmark) -> AnswerKey {
    let asks = format!(
        "The values in {}",
        at.iter()
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(", ")
    );
    let (mut cells, mut preserved) = (Cells::default(), Preserved::default());
    (cells.at, cells.compare_as, preserved.except) = (OneOrMore(at.clone()), benchmark, at);
    // The benchmark looks at nothing else, so damage is reported and costs nothing.
    let mut rest = Check::new(
        "rest",
        "The rest of the source is as it was",
        Rule::Preserved(preserved),
    );
    (rest.required, rest.weight) = (false, 0.0);
    AnswerKey::new(
        Author::Import,
        vec![Check::new("answer", asks, Rule::Cells(cells)), rest],
    )
}

/// The benchmark has a vision model judge its charts.
fn chart_key() -> AnswerKey {
    let asks = "The output has the charts that the instruction asks for, of the same data as the reference's";
    AnswerKey::new(
        Author::Import,
        vec![Check::new(
            "charts",
            asks,
            Rule::Criterion(Criterion::default()),
        )],
    )
}
