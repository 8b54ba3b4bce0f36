//! One model's tasks, opened for judging.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use tieout_key::Checklist;
use tieout_run::files::{FORMAT, read_saved, refuse_later_format};
use tieout_run::{FolderLock, Journal, Model, Session};
use tracing::warn;

use super::{Input, JudgeKind, JudgingOptions};
use crate::disk::name_of;
use crate::eval_set::prompts::{Entry, PromptFile};
use crate::eval_set::{Manifest, Metadata, RulesReport, Ruling, assessments};
use crate::layout::{JOURNAL, METADATA, SUMMARY, TRIALS, VERDICTS};
use crate::tasks::is_plain_name;
use crate::{Build, Error, Results, Stages, UPSTREAM_PROTOCOL};

pub(super) struct ModelRun {
    pub(super) input: Input,
    pub(super) prompts: PromptFile,
    /// By task id. Empty without keys.
    pub(super) checklists: BTreeMap<String, Checklist>,
    /// Whether models are asked about single checks, and not for whole verdicts.
    pub(super) by_checks: bool,
    pub(super) manifest: Manifest,
    /// Only where models judge.
    pub(super) journal: Option<Journal>,
    pub(super) round: u32,
    /// Where the results go.
    pub(super) workbook: PathBuf,
    _lock: Option<FolderLock>,
}

impl ModelRun {
    pub(super) fn open(
        input: Input,
        options: JudgingOptions,
        (session, judges): (&Session, &[Model]),
        build: &Build,
        can_check: bool,
    ) -> Result<Self, Error> {
        for name in [VERDICTS, SUMMARY] {
            refuse_later_format(&input.workbook.with_file_name(name))?;
        }
        let manifest = Manifest::read(input.folder())
            .ok()
            .flatten()
            .unwrap_or_default();
        if let Some((built, asked)) = manifest.shard.zip(options.shard)
            && built != asked
        {
            return Err(Error::file(
                input.folder(),
                format!("it was built as shard {built}, so it cannot give {asked}"),
            ));
        }
        let by_checks = can_check && options.kind == JudgeKind::Cascade && manifest.keys.is_some();
        let (mut prompts, checklists) = read_assessed(
            &input,
            options.kind != JudgeKind::Rules && !by_checks,
            build,
        )?;
        if !prompts.entries.is_empty() && prompts.entries.iter().all(Entry::is_damaged) {
            return Err(Error::file(
                &input.prompts,
                "no line has content_parts; give a file that `finch prompts` wrote",
            ));
        }
        let results_folder = input
            .workbook
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty());
        let lock = if options.dry_run {
            None
        } else {
            Some(FolderLock::take(results_folder.unwrap_or(Path::new(".")))?)
        };
        let left_out = select(&mut prompts.entries, options);
        brief_upstream_tasks(&input, &mut prompts.entries, options.kind, build)?;
        let journal = if judges.is_empty() {
            None
        } else {
            Some(session.open(&input.workbook.with_file_name(JOURNAL), judges)?)
        };
        let earlier = read_saved::<Results>(&input.workbook.with_file_name(VERDICTS)).ok();
        let mut workbook = input.workbook.clone();
        if let Some(earlier) = &earlier
            && earlier.tasks.iter().any(|task| left_out.contains(&task.id))
        {
            workbook = trial(&workbook, options);
            let (count, place) = (earlier.tasks.len(), workbook.display());
            warn!(
                "{} has results for {count} tasks, which stay as they are; this run's go to {place}",
                input.model
            );
        }
        let round = earlier.map_or(0, |earlier| earlier.round) + u32::from(options.ask_again);
        Ok(Self {
            input,
            prompts,
            checklists,
            by_checks,
            manifest,
            journal,
            round,
            workbook,
            _lock: lock,
        })
    }
}

/// Keeps the chosen tasks, and gives the ids of the others.
fn select(entries: &mut Vec<Entry>, options: JudgingOptions) -> Vec<String> {
    let mut left_out = entries.split_off(options.limit.unwrap_or(usize::MAX).min(entries.len()));
    left_out.extend(entries.extract_if(.., |entry| {
        options.shard.is_some_and(|shard| !shard.holds(&entry.id))
    }));
    left_out.into_iter().map(|entry| entry.id).collect()
}

fn trial(workbook: &Path, options: JudgingOptions) -> PathBuf {
    let limit = options.limit.map(|limit| format!("first-{limit}"));
    let shard = options
        .shard
        .map(|shard| format!("shard-{shard}").replace('/', "-of-"));
    let name = Vec::from_iter(limit.into_iter().chain(shard)).join("-");
    workbook
        .with_file_name(TRIALS)
        .join(name)
        .join(name_of(workbook))
}

/// A model's tasks with their prompts, and their checks. Prompts that a judge needs and nobody has built are built now.
fn read_assessed(
    input: &Input,
    needs_prompts: bool,
    build: &Build,
) -> Result<(PromptFile, BTreeMap<String, Checklist>), Error> {
    if needs_prompts && !input.prompts.is_file() {
        let folder =
            std::path::absolute(input.folder()).map_err(Error::io("read", input.folder()))?;
        let stages = Stages {
            prompts: true,
            ..Stages::default()
        };
        build.run(
            folder.parent().unwrap_or(&folder),
            &[name_of(&folder)],
            stages,
            &|_| {},
        )?;
    }
    let mut saved = assessments::read(input.folder())?;
    let prompts = if input.prompts.is_file() {
        PromptFile::index(&input.prompts)?
    } else {
        PromptFile::absent(&input.prompts, &saved)
    };
    // A prompt from elsewhere is about whatever its maker saw, not about the output that was assessed.
    let briefs: BTreeMap<&str, &RulesReport> = prompts
        .entries
        .iter()
        .filter_map(|entry| Some((entry.id.as_str(), entry.brief.as_ref()?)))
        .collect();
    saved.retain(|saved| {
        briefs
            .get(saved.task_id.as_str())
            .is_some_and(|brief| brief.ruling == saved.brief.ruling)
    });
    let checklists = saved
        .into_iter()
        .filter_map(|saved| Some((saved.task_id, saved.checklist?)))
        .collect();
    Ok((prompts, checklists))
}

/// Gives the lines that Finch's scripts wrote what their task folders can tell, and changes no file.
fn brief_upstream_tasks(
    input: &Input,
    entries: &mut [Entry],
    kind: JudgeKind,
    build: &Build,
) -> Result<(), Error> {
    let mut upstream: Vec<&mut Entry> = entries
        .iter_mut()
        .filter(|entry| entry.brief.is_none() && !entry.is_damaged())
        .collect();
    let mut folders = Vec::new();
    if kind != JudgeKind::Llm {
        folders.extend(
            upstream
                .iter()
                .filter_map(|entry| task_folder(input, entry)),
        );
    }
    if kind == JudgeKind::Rules && folders.is_empty() && !upstream.is_empty() {
        let problem = "the rules need each task's folder beside these prompts; name a judge with --model instead";
        return Err(Error::file(&input.prompts, problem));
    }
    let mut ruled: BTreeMap<_, _> = folders.iter().zip(build.apply_rules(&folders)?).collect();
    for entry in &mut upstream {
        let folder = task_folder(input, entry);
        let brief = folder
            .as_ref()
            .and_then(|folder| ruled.remove(folder))
            .unwrap_or_else(|| unruled(folder.as_deref()));
        entry.brief = Some(RulesReport {
            format: FORMAT,
            protocol: UPSTREAM_PROTOCOL.into(),
            prompt_version: String::new(),
            ..brief
        });
    }
    Ok(())
}

fn task_folder(input: &Input, entry: &Entry) -> Option<PathBuf> {
    Some(input.folder().join(&entry.id))
        .filter(|folder| is_plain_name(&entry.id) && folder.join(METADATA).is_file())
}

/// For a task that the rules have not seen.
fn unruled(folder: Option<&Path>) -> RulesReport {
    RulesReport {
        task: folder
            .and_then(|folder| Metadata::read(folder).ok())
            .map(|m| m.task_text())
            .unwrap_or_default(),
        ruling: Ruling::Review,
        reason: "the task's files are not beside its prompt".into(),
        ..RulesReport::default()
    }
}
