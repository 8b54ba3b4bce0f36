//! Demonstrations as a dataset: parquet files, a card and a manifest. They are loaded one at a time, twice: once to
//! audit and split them, and once to write them.

mod card;
mod rows;
mod shards;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;
use serde_json::json;
use tieout_gym::plain_task;
use tieout_run::{digest, files};

use self::shards::Shards;
pub use self::shards::WrittenFile;
use crate::{Error, Finding, Removal, Source, Spread};

const MANIFEST: &str = "manifest.json";

#[derive(Clone, Debug, Serialize)]
pub struct PackOptions {
    /// Of the distinct tasks, from 0 to 1.
    pub test_share: f64,
    pub max_screenshots: usize,
    /// The ids of demonstrations to pack in spite of their findings.
    pub allow: Vec<String>,
}

/// `manifest.json`.
#[derive(Debug, Serialize)]
pub struct Pack {
    format: u32,
    options: PackOptions,
    pub files: Vec<WrittenFile>,
    /// Of the packed demonstrations.
    pub spread: Spread,
    pub demonstrations: Vec<Packed>,
}

#[derive(Debug, Serialize)]
pub struct Packed {
    pub id: String,
    /// `train` or `test`; `None` if it is held out.
    pub split: Option<&'static str>,
    pub rows: usize,
    pub findings: Vec<Finding>,
    pub removals: Vec<Removal>,
}

pub fn pack(sources: &[Source], options: &PackOptions, out: &Path) -> Result<Pack, Error> {
    if let Some(id) = options
        .allow
        .iter()
        .find(|id| !sources.iter().any(|source| source.id == **id))
    {
        return Err(Error::Settings(format!(
            "--allow names {id}, which is no demonstration's id"
        )));
    }
    files::refuse_later_format(&out.join(MANIFEST))?;
    let earlier = shards::earlier_files(out)?;

    let tasks: Vec<Option<String>> = sources
        .iter()
        .map(|source| admitted_task(source, options))
        .collect();
    // In the order of their hashes, so that names, order and copies of a task have no say in its split.
    let distinct: BTreeSet<&String> = tasks.iter().flatten().collect();
    let count = (options.test_share * distinct.len() as f64).round() as usize;
    let for_test: BTreeSet<&String> = distinct.into_iter().take(count).collect();
    let mut splits =
        BTreeMap::from(["train", "test"].map(|split| (split, Shards::new(out, split))));
    let (mut spread, mut demonstrations) = (Spread::default(), Vec::new());
    for (source, task) in sources.iter().zip(&tasks) {
        let mut demonstration = source.load();
        let split = task.as_ref().map(|task| {
            if for_test.contains(task) {
                "test"
            } else {
                "train"
            }
        });
        let mut rows = 0;
        if let Some(shards) = split.and_then(|split| splits.get_mut(split)) {
            spread.add(&demonstration);
            let skipped = rows::write(&demonstration, options.max_screenshots, |row| {
                rows += 1;
                shards.push(row)
            })?;
            demonstration.findings.extend(skipped);
        }
        let (findings, removals) = (demonstration.findings, demonstration.removals);
        demonstrations.push(Packed {
            id: source.id.clone(),
            split,
            rows,
            findings,
            removals,
        });
    }
    let mut written = Vec::new();
    for shards in splits.into_values() {
        written.extend(shards.finish()?);
    }
    shards::remove_stale(out, &earlier, &written)?;
    let pack = Pack {
        format: files::FORMAT,
        options: options.clone(),
        files: written,
        spread,
        demonstrations,
    };
    files::replace(&out.join("README.md"), card::write(&pack))?;
    files::replace_json(&out.join(MANIFEST), &pack)?;
    Ok(pack)
}

/// The hash of a demonstration's task, unless it is held out.
fn admitted_task(source: &Source, options: &PackOptions) -> Option<String> {
    let demonstration = source.load();
    let admitted = !source.excluded
        && (demonstration.findings.is_empty() || options.allow.contains(&source.id));
    admitted.then(|| digest(&json!(plain_task(&demonstration.task))))
}
