//! IB-bench: a folder for each task, with its prompt, inputs, golden workbook and rubric.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};
use tieout_key::key::{
    Benchmark, Cells, Convention, Criterion, Fact, Literal, Location, Looks, OneOrMore, Tolerance,
};
use tieout_key::{AnswerKey, Author, Check, Rule};
use tieout_run::files::read_text;
use tieout_workbook::{Range, Workbook};
use walkdir::WalkDir;

use super::{Foreign, Imported, Importer, Skip, files_in};
use crate::Error;
use crate::disk::name_of;

const RUBRIC: &str = "rubric.json";
const PASS_MARK: f64 = 0.6;

/// One entry of a rubric's `criteria`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    description: String,
    points: f64,
    #[serde(rename = "type")]
    judged_by: String,
    match_type: String,
    gates_llm: bool,
    sheet: Option<String>,
    cell: String,
    cells: Vec<String>,
    expected: Option<Literal>,
    tolerance: f64,
    accepted_values: Vec<Value>,
    valid_patterns: Vec<String>,
    required_elements: Vec<String>,
    forbidden_elements: Vec<String>,
    search_full_response: bool,
    core_concepts: Vec<String>,
    scoring_guide: String,
}

/// Writes a dataset with keys into `out`. An agent's JSON reply is read from its text answer, `ID.txt`.
pub fn import_ib_bench(folder: &Path, out: &Path) -> Result<Imported, Error> {
    let walk = WalkDir::new(folder)
        .max_depth(4)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    let rubrics: Vec<PathBuf> = walk
        .filter(|entry| entry.file_name() == RUBRIC)
        .map(|entry| entry.into_path())
        .collect();
    if rubrics.is_empty() {
        return Err(Error::file(
            folder,
            format!("no folder in it has a {RUBRIC}; give the benchmark's tasks folder"),
        ));
    }
    let mut importer = Importer::new(out)?;
    for task_folder in rubrics.iter().filter_map(|rubric| rubric.parent()) {
        match task(task_folder) {
            Ok(task) => importer.add("ib-bench", task)?,
            Err(why) => importer.skip(&name_of(task_folder), why),
        }
    }
    importer.finish(folder)
}

fn skip(why: impl ToString) -> Skip {
    Skip(why.to_string())
}

fn task(folder: &Path) -> Result<Foreign, Skip> {
    let files = files_in(folder);
    let reference = starting_with(&files, "golden")
        .pop()
        .ok_or_else(|| skip("it has no golden solution"))?;
    let golden = Workbook::read(
        &name_of(&reference),
        &std::fs::read(&reference).map_err(skip)?,
    )
    .map_err(skip)?;
    let rubric: Value =
        serde_json::from_str(&read_text(&folder.join(RUBRIC)).map_err(skip)?).map_err(skip)?;
    let mut items = Vec::new();
    for (id, item) in rubric["criteria"].as_object().into_iter().flatten() {
        items.push((
            id,
            Item::deserialize(item).map_err(|error| skip(format!("criterion {id}: {error}")))?,
        ));
    }
    let judged: Vec<String> = items
        .iter()
        .filter(|(_, item)| item.judged_by == "llm_judge")
        .map(|(id, _)| (*id).clone())
        .collect();
    let mut key = AnswerKey::new(Author::Import, Vec::new());
    key.pass_at = Some(PASS_MARK);
    for (id, item) in &items {
        let mut check = Check::new(*id, item.asks(), item.rule(id, &golden)?);
        (check.weight, check.required) = (item.points, false);
        if item.gates_llm {
            check.gates = judged.clone();
        }
        key.checks.push(check);
    }
    Ok(Foreign {
        id: name_of(folder),
        instruction: read_text(&folder.join("prompt.md")).map_err(skip)?,
        task_type: "Financial Modeling".into(),
        sources: starting_with(&files, "input"),
        reference,
        key,
        more: Map::new(),
    })
}

fn starting_with(files: &[PathBuf], start: &str) -> Vec<PathBuf> {
    files
        .iter()
        .filter(|path| name_of(path).trim_start_matches('_').starts_with(start))
        .cloned()
        .collect()
}

impl Item {
    fn asks(&self) -> String {
        let mut parts = vec![self.description.trim().to_owned()];
        if !self.core_concepts.is_empty() {
            parts.push(format!(
                "(It should cover: {}.)",
                self.core_concepts.join("; ")
            ));
        }
        parts.push(self.scoring_guide.clone());
        parts.join(" ").trim().to_owned()
    }

    fn rule(&self, id: &str, golden: &Workbook) -> Result<Rule, Skip> {
        Ok(match self.match_type.as_str() {
            "excel_cell_value" => {
                let mut cells = Cells::default();
                cells.at = OneOrMore(vec![self.location(id, &self.cell, golden)?]);
                cells.value = self.expected.clone();
                (cells.tolerance, cells.compare_as) = (
                    Some(Tolerance::absolute(self.tolerance)),
                    Benchmark::IbBench,
                );
                Rule::Cells(cells)
            }
            "excel_formatting" => {
                let mut looks = Looks::default();
                for cells in &self.cells {
                    looks.at.0.push(self.location(id, cells, golden)?);
                }
                if self.cells.is_empty() {
                    looks
                        .at
                        .0
                        .push(Location::new(Some(self.sheet(golden)), Range::ALL));
                }
                looks.convention = Some(Convention::BankingColours);
                Rule::Looks(looks)
            }
            "substring_one_of" | "regex_pattern" => {
                let mut fact = Fact::default();
                fact.phrases = self
                    .accepted_values
                    .iter()
                    .map(|value| crate::tasks::text_of(Some(value)))
                    .collect();
                (fact.patterns, fact.must_have) =
                    (self.valid_patterns.clone(), self.required_elements.clone());
                fact.forbidden = self.forbidden_elements.clone();
                fact.field = (!self.search_full_response).then(|| id.to_owned());
                Rule::Fact(fact)
            }
            _ => Rule::Criterion(Criterion::default()),
        })
    }

    /// With no sheet, the benchmark reads the one that is open. That is taken to be the first that is visible.
    fn sheet<'a>(&'a self, golden: &'a Workbook) -> &'a str {
        let visible = golden
            .sheets
            .iter()
            .find(|sheet| sheet.visibility == tieout_workbook::Visibility::Visible);
        self.sheet
            .as_deref()
            .or(visible.map(|sheet| sheet.name.as_str()))
            .unwrap_or_default()
    }

    fn location(&self, id: &str, cells: &str, golden: &Workbook) -> Result<Location, Skip> {
        let range = Range::parse(cells)
            .ok_or_else(|| skip(format!("criterion {id}: {cells:?} is no range")))?;
        Ok(Location::new(Some(self.sheet(golden)), range))
    }
}
