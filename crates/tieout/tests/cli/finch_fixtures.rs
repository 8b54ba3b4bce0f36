//! Small Finch task sets for the command-line tests.

use rust_xlsxwriter::Workbook;
use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::support::{Scratch, say};

pub(crate) const BUILD: &str = "finch build --dataset-dir data --output-dir out --target-dir set";
pub(crate) const RUN: &str = "finch run --dataset-dir data --output-dir out --target-dir set";

/// A sales table. With `profit`, a fourth column holds that formula, in which `#` stands for the row.
pub(crate) fn sales(rows: u32, profit: Option<&str>) -> Vec<u8> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_name("Sales").unwrap();
    sheet
        .write_row(0, 0, ["Region", "Revenue", "Cost"])
        .unwrap();
    for row in 1..=rows {
        sheet
            .write(row, 0, format!("Region {row}"))
            .unwrap()
            .write_row(row, 1, [1000 + 37 * row, 400 + 11 * row])
            .unwrap();
        if let Some(formula) = profit {
            let formula = formula.replace('#', &(row + 1).to_string());
            sheet
                .write(0, 3, "Profit")
                .unwrap()
                .write_formula(row, 3, formula.as_str())
                .unwrap();
        }
    }
    workbook.save_to_buffer().unwrap()
}

pub(crate) fn right() -> Vec<u8> {
    sales(5, Some("=B#-C#"))
}

pub(crate) fn wrong() -> Vec<u8> {
    sales(5, Some("=B#+C#"))
}

pub(crate) fn task(id: &str, sources: &[&str], references: &[&str], text: &str) -> Value {
    json!({
        "id": id,
        "instruction_en": format!("Add a Profit column (task {id})."),
        "source_files": sources,
        "reference_outputs": {"files": references, "text": text},
        "task_type": "Calculation",
        "business_type": "Report",
    })
}

impl Scratch {
    pub(crate) fn write_tasks(&self, tasks: &[Value]) {
        self.write(
            "data/tasks.jsonl",
            tasks
                .iter()
                .map(|task| format!("{task}\n"))
                .collect::<String>(),
        );
    }

    /// Tasks with ids from 0, each of which adds the profit column.
    pub(crate) fn with_profit_tasks(count: usize) -> Self {
        let (scratch, source, reference) = (Self::new(), sales(5, None), right());
        let add = |id: usize| {
            let names = [format!("{id}_src_0.xlsx"), format!("{id}_ref_0.xlsx")];
            scratch.write(&format!("data/files/{id}/{}", names[0]), &source);
            scratch.write(&format!("data/files/{id}/{}", names[1]), &reference);
            task(&id.to_string(), &[&names[0]], &[&names[1]], "")
        };
        scratch.write_tasks(&(0..count).map(add).collect::<Vec<_>>());
        scratch
    }

    /// Each task's outcome, in the order of the ids.
    pub(crate) fn outcomes(&self, model_folder: &str) -> Vec<String> {
        let verdicts = self.json(&format!("{model_folder}/verdicts.json"));
        verdicts["tasks"]
            .as_array()
            .unwrap()
            .iter()
            .map(|task| task["outcome"].as_str().unwrap().into())
            .collect()
    }

    /// The text of a task's prompt, and the number of its pictures.
    pub(crate) fn prompt(&self, model: &str, id: &str) -> (String, usize) {
        let lines = self.json_lines(&format!("set/{model}/content_parts.jsonl"));
        let parts = lines.iter().find(|line| line["task_id"] == id).unwrap()["content_parts"]
            .as_array()
            .unwrap();
        let text = parts
            .iter()
            .filter_map(|part| part["text"].as_str())
            .collect();
        (
            text,
            parts
                .iter()
                .filter(|part| part["type"] == "image_url")
                .count(),
        )
    }

    /// The rows of a results workbook, as text.
    pub(crate) fn result_rows(&self, path: &str) -> Vec<Vec<String>> {
        let workbook =
            tieout_workbook::Workbook::read(path, &std::fs::read(self.path(path)).unwrap())
                .unwrap();
        let sheet = &workbook.sheets[0];
        assert!(sheet.name == "Results" && sheet.cells().iter().all(|cell| cell.formula.is_none()));
        let value = |row, col| {
            sheet
                .value(tieout_workbook::Address::new(row, col))
                .to_string()
        };
        (0..=sheet.used_range().unwrap().end.row)
            .map(|row| (0..13).map(|col| value(row, col)).collect())
            .collect()
    }
}

pub(crate) fn verdict(score: u8, analysis: &str) -> ResponseTemplate {
    let marks = json!({"score": score, "completeness": 1, "correctness": score, "detailed_analysis": analysis});
    say(&marks.to_string())
}
