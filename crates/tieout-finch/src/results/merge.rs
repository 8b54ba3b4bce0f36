//! Joins the shards of a run into the eval set that a single run would have made.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use tieout_key::Checklist;
use tieout_run::files::{FORMAT, replace_json, replace_with};
use tieout_run::{Journal, Shard};
use walkdir::WalkDir;

use super::{Results, Scorecard, model_folders, not_judged, verdict_files, without_checks};
use crate::disk;
use crate::eval_set::prompts::PromptFile;
use crate::eval_set::{Manifest, assessments};
use crate::layout::{JOURNAL, MANIFEST, PROMPTS, PROMPTS_STAMP, RESULTS};
use crate::tasks::is_plain_name;
use crate::{Error, Hearings};

/// One model's results in one shard.
struct Piece {
    folder: PathBuf,
    file: PathBuf,
    results: Results,
    checklists: BTreeMap<String, Checklist>,
}

/// [`merge_scorecards`], without the checks in what it returns.
pub fn merge(parts: &[PathBuf], out: &Path) -> Result<Vec<Results>, Error> {
    Ok(without_checks(merge_scorecards(parts, out)?))
}

/// Checks every model's shards before it writes anything: none may be missing, doubled or unlike the others.
pub fn merge_scorecards(parts: &[PathBuf], out: &Path) -> Result<Vec<Scorecard>, Error> {
    let mut by_model = BTreeMap::<String, Vec<Piece>>::new();
    for part in parts {
        if part
            .canonicalize()
            .is_ok_and(|part| out.canonicalize().is_ok_and(|out| part.starts_with(out)))
        {
            return Err(Error::file(
                out,
                "it holds one of the shards; give --out a new folder",
            ));
        }
        let files = model_folders(part).into_iter().flat_map(|f| {
            verdict_files(&f)
                .into_iter()
                .map(move |file| (f.clone(), file))
        });
        let files: Vec<_> = files.collect();
        if files.is_empty() {
            return Err(not_judged(part));
        }
        for (folder, file) in files {
            let Scorecard {
                results,
                checklists,
                ..
            } = Scorecard::read(&file, &folder)?;
            if !is_plain_name(&results.model) {
                return Err(Error::file(&file, "its model's name cannot name a folder"));
            }
            by_model
                .entry(results.model.clone())
                .or_default()
                .push(Piece {
                    folder,
                    file,
                    results,
                    checklists,
                });
        }
    }
    by_model.values().try_for_each(|pieces| check(pieces))?;
    by_model
        .into_iter()
        .map(|(model, pieces)| join(pieces, &out.join(model)))
        .collect()
}

fn check(pieces: &[Piece]) -> Result<(), Error> {
    let [first, rest @ ..] = pieces else {
        return Ok(());
    };
    for Piece { file, results, .. } in rest {
        let sameness = [
            ("task set", results.dataset == first.results.dataset),
            ("protocol", results.protocol == first.results.protocol),
            (
                "kind of judge",
                results.judge.kind == first.results.judge.kind,
            ),
            (
                "judging model or its settings",
                results.judge.models == first.results.judge.models,
            ),
            (
                "number of votes",
                results.judge.votes == first.results.judge.votes,
            ),
            // A shard may hold no task at all, and so no prompt.
            (
                "prompt version",
                results.judge == first.results.judge
                    || results.tasks.is_empty()
                    || first.results.tasks.is_empty(),
            ),
        ];
        if let Some((what, _)) = sameness.iter().find(|(_, same)| !same) {
            return Err(Error::file(
                file,
                format!("its {what} differs from that of {}", first.file.display()),
            ));
        }
    }
    let problem = |problem: String| Error::Settings(format!("{}: {problem}", first.results.model));
    let shards: Vec<Shard> = pieces
        .iter()
        .filter_map(|piece| piece.results.shard)
        .collect();
    if shards.len() < pieces.len() && pieces.len() > 1 {
        return Err(problem(
            "a whole run is given with another run, so its tasks would count twice".into(),
        ));
    }
    let missing: Vec<String> = Shard::missing(&shards)
        .map_err(problem)?
        .iter()
        .map(Shard::to_string)
        .collect();
    match missing.is_empty() {
        true => Ok(()),
        false => Err(problem(format!(
            "shard {} is missing; run it, and give it too",
            missing.join(", ")
        ))),
    }
}

fn join(mut pieces: Vec<Piece>, target: &Path) -> Result<Scorecard, Error> {
    pieces.sort_by_key(|piece| piece.results.tasks.is_empty());
    let journals: Vec<PathBuf> = pieces
        .iter()
        .map(|piece| piece.file.with_file_name(JOURNAL))
        .collect();
    if journals.iter().any(|journal| journal.exists()) {
        Journal::join(&journals, &target.join(JOURNAL))?;
    }
    let mut merged = Results {
        shard: None,
        tasks: Vec::new(),
        ..pieces[0].results.clone()
    };
    let mut hearings = Hearings::default();
    for piece in &pieces {
        hearings.tasks.extend(Hearings::read(&piece.file)?.tasks);
    }
    let keys = Manifest::read(&pieces[0].folder)?.and_then(|manifest| manifest.keys);
    let (mut prompts, mut assessed, mut all_checklists) = (Vec::new(), Vec::new(), BTreeMap::new());
    for Piece {
        folder,
        results,
        checklists,
        ..
    } in pieces
    {
        let ids: BTreeSet<String> = results.tasks.iter().map(|task| task.id.clone()).collect();
        ids.iter()
            .filter(|id| is_plain_name(id))
            .try_for_each(|id| copy_folder(&folder.join(id), &target.join(id)))?;
        if folder.join(PROMPTS).is_file() {
            let mut file = PromptFile::index(&folder.join(PROMPTS))?;
            file.entries.retain(|entry| ids.contains(&entry.id));
            prompts.push(file);
        }
        assessed.extend(
            assessments::read(&folder)?
                .into_iter()
                .filter(|saved| ids.contains(&saved.task_id)),
        );
        all_checklists.extend(checklists);
        merged.refused = merged.refused.or(results.refused);
        merged.tasks.extend(results.tasks);
    }
    merged.tasks.sort_by(|a, b| a.id.cmp(&b.id));
    (1..)
        .zip(&mut merged.tasks)
        .for_each(|(line, task)| task.line = line);
    merged.source = target.join(PROMPTS).display().to_string();

    join_prompts(&prompts, merged.tasks.len(), target)?;
    assessed.sort_by(|a, b| a.task_id.cmp(&b.task_id));
    if assessed.len() == merged.tasks.len() {
        assessments::write(target, &assessed)?;
    }
    let tasks = merged.tasks.iter().map(|task| task.id.clone()).collect();
    replace_json(
        &target.join(MANIFEST),
        &Manifest {
            format: FORMAT,
            dataset: merged.dataset.clone(),
            shard: None,
            tasks,
            keys,
        },
    )?;
    let scorecard = Scorecard {
        hearings,
        ..Scorecard::new(merged, all_checklists, target.to_owned())
    };
    scorecard.save(&target.join(RESULTS), "")?;
    Ok(scorecard)
}

/// If a shard was run without prompts, the whole run has none.
fn join_prompts(prompts: &[PromptFile], tasks: usize, target: &Path) -> Result<(), Error> {
    let mut lines: Vec<_> = prompts
        .iter()
        .flat_map(|file| file.entries.iter().map(move |entry| (file, entry)))
        .collect();
    lines.sort_by_key(|(_, entry)| &entry.id);
    disk::remove(&target.join(PROMPTS_STAMP))?;
    if lines.len() < tasks {
        return disk::remove(&target.join(PROMPTS));
    }
    replace_with(&target.join(PROMPTS), |out| {
        lines.iter().try_for_each(|(file, entry)| {
            out.write_all(file.raw(entry).map_err(io::Error::other)?.trim_ascii_end())?;
            out.write_all(b"\n")
        })
    })
}

fn copy_folder(from: &Path, to: &Path) -> Result<(), Error> {
    for entry in WalkDir::new(from)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        let mut file = fs::File::open(entry.path()).map_err(Error::io("read", entry.path()))?;
        let name = entry
            .path()
            .strip_prefix(from)
            .unwrap_or(Path::new(entry.file_name()));
        replace_with(&to.join(name), |out| io::copy(&mut file, out).map(drop))?;
    }
    Ok(())
}
