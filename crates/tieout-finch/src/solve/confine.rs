//! What an agent may reach. The answers, other attempts and keys stay hidden even inside a folder that is shared.

use std::path::{Path, PathBuf};

use tieout_run::sandbox::Access;
use walkdir::WalkDir;

use super::command::AgentCommand;
use super::python::Python;
use super::{Agent, SolveOptions};
use crate::eval_set::Manifest;
use crate::keys::KEYS;
use crate::{Error, TaskSet};

/// How far down a shared folder is searched for eval sets and reports, which hold copies of the references.
const SEARCHED_DEPTH: usize = 3;

pub(super) fn access(
    options: &SolveOptions,
    agent: Agent,
    set: &TaskSet,
    python: &Python,
) -> Result<Access, Error> {
    let mut access = Access::default();
    access.hidden = hidden(options, set);
    for path in &options.shared {
        let folder = std::path::absolute(path).map_err(Error::io("share", path))?;
        refuse_outputs(&folder, &options.outputs)?;
        access.shared.push(folder);
    }
    python.share(&mut access);
    for folder in &access.shared {
        access.hidden.extend(copies_of_answers(folder));
    }
    let own_path = std::env::var_os("PATH").unwrap_or_default();
    for folder in std::env::split_paths(&own_path) {
        if (access.shared.iter()).any(|shared| folder.starts_with(shared)) {
            access.programs.push(folder);
        }
    }
    if let Agent::Command(line) = agent {
        access.network = true;
        access.shared.extend(AgentCommand::new(line).files);
        access.variables.extend(options.variables.iter().cloned());
    }
    Ok(access)
}

fn hidden(options: &SolveOptions, set: &TaskSet) -> Vec<PathBuf> {
    let mut hidden = vec![
        options.dataset.clone(),
        options.dataset.join(KEYS),
        options.outputs.clone(),
        ".env".into(),
        "tieout.toml".into(),
    ];
    hidden.extend(std::env::home_dir().map(|home| home.join(".env")));
    hidden.extend(options.hidden.iter().cloned());
    // A dataset's files may be links to somewhere else.
    hidden.push(set.file.clone());
    for task in &set.tasks {
        let files = set.files(task);
        hidden.extend(files.sources.into_iter().chain(files.references));
    }
    hidden
}

fn copies_of_answers(shared: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(shared).max_depth(SEARCHED_DEPTH);
    let mut found = Vec::new();
    for entry in entries
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || entry.file_type().is_dir())
        .flatten()
    {
        let folder = entry.path();
        let is_eval_set = Manifest::read(folder).is_ok_and(|manifest| manifest.is_some());
        if is_eval_set || folder.join("leaderboard.json").is_file() {
            found.push(folder.to_owned());
        }
    }
    found
}

fn refuse_outputs(shared: &Path, outputs: &Path) -> Result<(), Error> {
    match (shared.canonicalize(), outputs.canonicalize()) {
        (Ok(real), Ok(outputs)) if real.starts_with(&outputs) => Err(Error::file(
            shared,
            "it lies among the agents' outputs, which no agent may read; move it elsewhere",
        )),
        _ => Ok(()),
    }
}
