//! Checking a dataset: can each row be sent and scored, and what does a model get for knowing nothing?

use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;
use serde::Serialize;
use tieout_run::{Image, Reply, Role};

use crate::dataset::{Indexer, Unsendable};
use crate::run::count;
use crate::{Action, Dataset, Error, Rate, Reference, Row, Rules, Space, Step, score_reply};

const CENTRE: &str = r#"{"action": "left_click", "coordinate": [500, 500]}"#;
/// Rows whose images are decoded side by side.
const BATCH: usize = 32;

#[derive(Debug, Default, Serialize)]
pub struct Audit {
    pub rows: usize,
    pub episodes: usize,
    pub findings: Vec<Finding>,
    /// Rows by the type of their reference.
    pub actions: BTreeMap<String, usize>,
    /// The scores of `reference`, `centre_click` and `repeat_last_action`.
    pub baselines: BTreeMap<&'static str, Rate>,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub index: usize,
    pub id: String,
    pub kind: &'static str,
    pub detail: String,
}

/// Where each task and screenshot of another dataset first appears.
#[derive(Default)]
struct FirstRows {
    tasks: HashMap<String, usize>,
    screenshots: HashMap<String, usize>,
}

/// With `against`, also finds the rows that share a task or a screenshot with that dataset.
pub fn audit(dataset: &Dataset, against: Option<&Dataset>, rules: &Rules) -> Result<Audit, Error> {
    let mut other = FirstRows::default();
    for (index, row) in against.into_iter().flat_map(Dataset::rows).enumerate() {
        let row = row?;
        other.tasks.entry(plain_task(row.task())).or_insert(index);
        for image in &row.images {
            other.screenshots.entry(image.digest()).or_insert(index);
        }
    }
    let (mut audit, mut indexer) = (Audit::default(), Indexer::default());
    let (mut episodes, mut kinds, mut prompts) = (HashSet::new(), Vec::new(), HashMap::new());
    let mut decoded: HashMap<String, Option<String>> = HashMap::new();
    let mut rows = dataset.rows().peekable();
    while rows.peek().is_some() {
        let batch = rows.by_ref().take(BATCH).collect::<Result<Vec<Row>, _>>()?;
        let images = batch
            .iter()
            .flat_map(|row| &row.images)
            .map(|image| (image.digest(), image));
        let fresh: HashMap<String, &Image> = images
            .filter(|(digest, _)| !decoded.contains_key(digest))
            .collect();
        decoded.par_extend(
            fresh
                .into_par_iter()
                .map(|(digest, image)| (digest, decoding_fault(image))),
        );
        for row in &batch {
            let step = indexer.step(row);
            let mut found = faults(row, &step, &decoded);
            found.extend(leaks(row, &other));
            let prompt = step.prompt.split('-').next().unwrap_or_default().to_owned();
            match prompts
                .entry(prompt)
                .or_insert_with(|| (step.index, row.ground_truth.clone()))
            {
                (first, _) if *first == step.index => {}
                (first, answer) if *answer == row.ground_truth => {
                    found.push(("duplicate", format!("the same as row {first}")))
                }
                (first, _) => found.push((
                    "conflicting_duplicate",
                    format!("the prompt of row {first}, with another reference"),
                )),
            }
            for (kind, detail) in found {
                audit.findings.push(Finding {
                    index: step.index,
                    id: step.id.clone(),
                    kind,
                    detail,
                });
            }
            if let Ok(reference) = Reference::parse(&step.reference) {
                kinds.push(reference.kind());
                if step.excluded.is_none() {
                    audit.add_baselines(row, &reference, rules);
                }
            }
            audit.rows += 1;
            episodes.insert(step.episode);
        }
    }
    Ok(Audit {
        episodes: episodes.len(),
        actions: count(kinds.into_iter()),
        ..audit
    })
}

impl Audit {
    fn add_baselines(&mut self, row: &Row, reference: &Reference, rules: &Rules) {
        let last = row
            .messages
            .iter()
            .rfind(|turn| turn.role == Role::Assistant);
        let last = last.map(|turn| Reply {
            tool_calls: turn.tool_calls.clone(),
            ..text_reply(&turn.texts().collect::<String>())
        });
        let replies = [
            ("reference", text_reply(&row.ground_truth)),
            ("centre_click", text_reply(CENTRE)),
            ("repeat_last_action", last.unwrap_or_default()),
        ];
        for (name, reply) in replies {
            let right = score_reply(&reply, reference, rules, Space::Grid, None)
                .is_ok_and(|grade| grade.is_correct());
            self.baselines.entry(name).or_default().add(right);
        }
    }
}

fn text_reply(text: &str) -> Reply {
    Reply {
        text: text.into(),
        ..Reply::default()
    }
}

fn faults(
    row: &Row,
    step: &Step,
    decoded: &HashMap<String, Option<String>>,
) -> Vec<(&'static str, String)> {
    let mut found = Vec::new();
    match row.request(None) {
        Err(problem @ (Unsendable::EmptyImage(_) | Unsendable::NoSuchImage { .. })) => {
            found.push(("bad_image_index", problem.to_string()))
        }
        Err(problem) => found.push(("unreadable_row", problem.to_string())),
        Ok(_) if row.screenshot().is_none() => {
            found.push(("no_screenshot", "the messages show no image".into()))
        }
        Ok(_) => {}
    }
    for (index, image) in row.images.iter().enumerate() {
        if let Some(Some(problem)) = decoded.get(&image.digest()) {
            found.push(("undecodable_image", format!("image {index}: {problem}")));
        }
    }
    match Reference::parse(&step.reference) {
        Err(problem) => found.push(("unreadable_reference", problem.0)),
        Ok(mut reference) => {
            if reference
                .actions
                .iter_mut()
                .flat_map(Action::points_mut)
                .any(|point| !point.is_on_grid())
            {
                let actions = Action::describe(&reference.actions);
                found.push((
                    "reference_out_of_range",
                    format!("{actions} lies outside the 1000x1000 grid"),
                ));
            } else if !reference.has_points()
                && reference
                    .actions
                    .iter()
                    .any(|action| matches!(action, Action::Click { .. }))
            {
                found.push((
                    "click_without_point",
                    "a click anywhere matches this reference".into(),
                ));
            }
        }
    }
    found
}

fn leaks(row: &Row, other: &FirstRows) -> Vec<(&'static str, String)> {
    let (task, mut found) = (row.task(), Vec::new());
    if !task.is_empty()
        && let Some(index) = other.tasks.get(&plain_task(task))
    {
        let detail = format!("{task:?} is also in row {index} of the other dataset");
        found.push(("leaked_task", detail));
    }
    let mut digests = row.images.iter().map(Image::digest);
    if let Some(index) = digests.find_map(|digest| other.screenshots.get(&digest)) {
        let detail = format!("also in row {index} of the other dataset");
        found.push(("leaked_screenshot", detail));
    }
    found
}

/// A task's words, without what makes two copies of it look different.
pub fn plain_task(task: &str) -> String {
    let words = task
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

fn decoding_fault(image: &Image) -> Option<String> {
    let is_jpeg = image.bytes.starts_with(b"\xff\xd8");
    match image::load_from_memory(&image.bytes) {
        Err(error) => Some(error.to_string()),
        // The decoder fills a cut-off JPEG with grey, and says nothing.
        Ok(_) if is_jpeg && !image.bytes.windows(2).any(|pair| pair == b"\xff\xd9") => {
            Some("it is cut off".into())
        }
        Ok(_) => None,
    }
}
