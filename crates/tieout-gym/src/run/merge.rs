//! Joining shards into the run that one machine would have made.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};
use tieout_run::{Journal, Model, Shard};

use super::{Entrant, Run, Summary};
use crate::Error;

impl Run {
    /// Refuses shards that are missing, doubled or unlike, before anything is written.
    pub fn merge(parts: &[Run], folder: &Path) -> Result<(Run, Summary), Error> {
        let Some(first) = parts.first() else {
            return Err(Error::Settings("there is no run to merge".into()));
        };
        let mut shards = BTreeMap::<&str, (&Run, &Entrant, Vec<Shard>)>::new();
        for part in parts {
            require_alike(first, part, &basis(first), &basis(part))?;
            for model in &part.manifest.models {
                let (origin, known, shards) =
                    shards
                        .entry(&model.name)
                        .or_insert((part, model, Vec::new()));
                require_alike(origin, part, &setup(known), &setup(model))?;
                shards.push(part.manifest.selection.shard.unwrap_or(Shard::WHOLE));
                if model.withheld.is_some() {
                    *known = model;
                }
            }
        }
        for (name, (_, _, shards)) in &shards {
            let missing = Shard::missing(shards)
                .map_err(|problem| Error::Settings(format!("{name}: {problem}")))?;
            if !missing.is_empty() {
                let missing = missing
                    .iter()
                    .map(Shard::to_string)
                    .collect::<Vec<_>>()
                    .join(", ");
                return Err(Error::Settings(format!(
                    "{name}: shard {missing} is missing; run it, and merge again"
                )));
            }
        }
        let steps: BTreeMap<&str, _> = parts
            .iter()
            .flat_map(|part| &part.steps)
            .map(|step| (step.id.as_str(), step))
            .collect();
        let mut merged = Run {
            folder: folder.to_owned(),
            manifest: first.manifest.clone(),
            steps: steps.into_values().cloned().collect(),
        };
        if parts.iter().any(|part| merged.is_in(&part.folder)) {
            return Err(Error::file(
                folder,
                "this is one of the shards; merge into another folder",
            ));
        }
        merged.steps.sort_by_key(|step| step.index);
        merged.manifest.selection.shard = None;
        merged.manifest.models = shards
            .into_values()
            .map(|(_, model, _)| model.clone())
            .collect();
        merged.take_journals(&parts.iter().collect::<Vec<_>>())?;
        let summary = merged.conclude(&Journal::lock(&merged.journal_path())?)?;
        Ok((merged, summary))
    }

    /// Adds other runs' records to this run's journal. What it holds already was paid for, and stays.
    pub(super) fn take_journals(&self, others: &[&Run]) -> Result<(), Error> {
        // Fails if another process is writing here.
        drop(Journal::lock(&self.journal_path())?);
        let journals: Vec<_> = others
            .iter()
            .chain([&self])
            .map(|run| run.journal_path())
            .collect();
        Journal::join(&journals, &self.journal_path())
    }
}

fn basis(run: &Run) -> Value {
    let manifest = &run.manifest;
    json!({"dataset": manifest.dataset_hash, "protocol": run.protocol(), "limit": manifest.selection.limit})
}

fn setup(model: &Entrant) -> Value {
    let own = [
        ("rollouts".to_owned(), json!(model.rollouts)),
        ("coordinates".to_owned(), json!(model.coordinates)),
    ];
    model
        .settings
        .as_object()
        .cloned()
        .into_iter()
        .flatten()
        .chain(own)
        .collect()
}

fn require_alike(one: &Run, other: &Run, first: &Value, second: &Value) -> Result<(), Error> {
    if first == second {
        return Ok(());
    }
    let (one, other) = (one.folder.display(), other.folder.display());
    Err(Error::Settings(format!(
        "{one} and {other} are unlike and cannot be merged ({})",
        Model::differences(first, second)
    )))
}
