//! What a model saw at each step: the screenshot and the history. They come from the dataset, not from the run.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use tieout_gym::{Dataset, Row, Step};
use tieout_run::Role;

use super::{CHUNK, ModelRun};
use crate::Error;
use crate::site::{Site, shorten};

const LONGEST_TURN: usize = 2000;

/// For each row that was found, the data file that holds its context, and its position there.
pub(super) struct Contexts(HashMap<String, (String, usize)>);

impl Contexts {
    /// Streams the dataset once, and saves each step's screenshot and history.
    pub(super) fn save(
        key: &str,
        steps: &[&Step],
        datasets: &[&Dataset],
        site: &mut Site,
    ) -> Result<Self, Error> {
        let mut wanted: HashSet<&str> = steps.iter().map(|step| content_id(step)).collect();
        let (mut places, mut chunk, mut file) = (HashMap::new(), Vec::new(), String::new());
        // A dataset that has become unreadable costs the screenshots, and not the report.
        let mut rows = datasets.iter().flat_map(|dataset| dataset.rows().flatten());
        while !wanted.is_empty()
            && let Some(row) = rows.next()
        {
            let id = row.id();
            if !wanted.remove(id.as_str()) {
                continue;
            }
            file = format!("{key}-context{}", places.len() / CHUNK);
            places.insert(id, (file.clone(), chunk.len()));
            chunk.push(context(&row, site)?);
            if chunk.len() == CHUNK {
                site.add_data(&file, &std::mem::take(&mut chunk).into())?;
            }
        }
        if !chunk.is_empty() {
            site.add_data(&file, &chunk.into())?;
        }
        Ok(Self(places))
    }

    pub(super) fn of(&self, step: &Step) -> Option<&(String, usize)> {
        self.0.get(content_id(step))
    }
}

/// The dataset that one of the runs names, if its files are still there.
pub(super) fn recorded_dataset(group: &[ModelRun]) -> Option<Dataset> {
    let mut lists = group.iter().map(|source| &source.run.manifest.files);
    let files = lists.find(|files| files.iter().all(|file| file.is_file()))?;
    Dataset::find(files).ok()
}

/// A repeated row's id without its number.
fn content_id(step: &Step) -> &str {
    step.id.split('-').next().unwrap_or_default()
}

fn context(row: &Row, site: &mut Site) -> Result<Value, Error> {
    let mut history = Vec::new();
    for turn in &row.messages {
        let texts = turn.texts().filter(|text| !is_noise(turn.role, text));
        let calls = turn.tool_calls.iter().map(|call| call.arguments.as_str());
        let text = texts.chain(calls).collect::<Vec<_>>().join("\n");
        if !text.is_empty() {
            history.push(json!([turn.role, shorten(&text, LONGEST_TURN)]));
        }
    }
    let image = row.screenshot().map(|image| site.add_image(&image.bytes));
    Ok(json!({"image": image.transpose()?, "history": history}))
}

fn is_noise(role: Role, text: &str) -> bool {
    text == Row::LEFT_OUT || role == Role::Tool && text == "done"
}
