//! Settles each task of each model, by the rules or by votes, and saves the results.

mod ask;
mod decide;
mod input;
mod reply;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

pub use input::Input;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tieout_key::Checklist;
use tieout_run::files::{FORMAT, read_saved};
use tieout_run::{Journal, Model, Session, Shard, Stop};
use tracing::warn;
pub use verdict::Verdict;

use self::ask::Ballot;
use crate::eval_set::prompts::{Content, Entry, PromptFile};
use crate::eval_set::{
    ASSESSMENTS, Brief, JOURNAL, METADATA, Manifest, Metadata, Ruling, VERDICTS, assessments,
    name_of,
};
use crate::results::without_checks;
use crate::tasks::is_plain_name;
use crate::{
    Build, Error, Judge, Outcome, Results, Scorecard, Stages, TaskResult, UPSTREAM_PROTOCOL, Vote,
    protocol,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JudgeKind {
    /// The structural grader alone.
    Rules,
    /// A model, for every output that can be read.
    Llm,
    /// The rules where they cannot be wrong, and a model for the rest.
    Cascade,
}

impl FromStr for JudgeKind {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        serde_json::from_value(name.to_lowercase().into())
            .map_err(|_| "choose rules, llm or cascade")
    }
}

#[derive(Clone, Copy, Debug)]
pub struct JudgingOptions {
    pub kind: JudgeKind,
    /// For each judging model; fewer than 1,000.
    pub votes: u32,
    /// Only the first tasks of each model.
    pub limit: Option<usize>,
    pub shard: Option<Shard>,
    /// Ask for new votes, though the journal has some.
    pub ask_again: bool,
    /// Write `model::id` in the workbook's `task_id` column.
    pub prefix_ids: bool,
    pub dry_run: bool,
}

/// One model's tasks.
struct Batch {
    input: Input,
    prompts: PromptFile,
    /// By task id. Empty without keys.
    checklists: BTreeMap<String, Checklist>,
    manifest: Manifest,
    /// Only where models judge.
    journal: Option<Journal>,
    round: u32,
}

pub struct Judging<'a> {
    options: JudgingOptions,
    session: &'a Session,
    judges: &'a [Model],
    batches: Vec<Batch>,
}

/// The votes on each task, by batch and line, each with its time.
type Cast = BTreeMap<(usize, usize), Vec<(Vote, Option<String>)>>;

impl<'a> Judging<'a> {
    /// Reads the prompts and locks the journals, so that whatever cannot work fails before the first paid call.
    /// `build` applies the rules to an eval set that Finch's own scripts made.
    pub fn open(
        inputs: Vec<Input>,
        options: JudgingOptions,
        session: &'a Session,
        judges: &'a [Model],
        build: &Build,
    ) -> Result<Self, Error> {
        let open = |input: Input| {
            let (mut prompts, checklists) = read_assessed(&input, options.kind, build)?;
            if prompts
                .entries
                .iter()
                .all(|entry| matches!(entry.content, Content::Damaged(_)))
                && !prompts.entries.is_empty()
            {
                return Err(Error::file(
                    &input.prompts,
                    "no line has content_parts; give a file that `finch prompts` wrote",
                ));
            }
            prompts
                .entries
                .truncate(options.limit.unwrap_or(usize::MAX));
            prompts
                .entries
                .retain(|entry| options.shard.is_none_or(|shard| shard.holds(&entry.id)));
            brief_upstream_tasks(&input, &mut prompts.entries, options.kind, build)?;
            let manifest = Manifest::read(input.folder())
                .ok()
                .flatten()
                .unwrap_or_default();
            if let Some((built, asked)) = manifest
                .shard
                .zip(options.shard)
                .filter(|(built, asked)| built != asked)
            {
                return Err(Error::file(
                    input.folder(),
                    format!("it was built as shard {built}, so it cannot give {asked}"),
                ));
            }
            let journal = (!judges.is_empty())
                .then(|| session.open(&input.workbook.with_file_name(JOURNAL), judges));
            let earlier = read_saved::<Results>(&input.workbook.with_file_name(VERDICTS)).ok();
            let round = earlier.map_or(0, |earlier| earlier.round) + u32::from(options.ask_again);
            Ok(Batch {
                journal: journal.transpose()?,
                input,
                prompts,
                checklists,
                manifest,
                round,
            })
        };
        let batches: Vec<Batch> = inputs.into_iter().map(open).collect::<Result<_, _>>()?;
        let counts: BTreeSet<usize> = batches
            .iter()
            .map(|batch| batch.prompts.entries.len())
            .collect();
        if counts.len() > 1 {
            warn!(
                "the models have different numbers of tasks, so their pass rates cannot be compared"
            );
        }
        Ok(Self {
            options,
            session,
            judges,
            batches,
        })
    }

    /// How many votes are wanted, those that the journals hold included.
    pub fn votes(&self) -> usize {
        self.ballots().count() * self.judges.len()
    }

    fn ballots(&self) -> impl Iterator<Item = (usize, Ballot<'_>)> + Send {
        let tasks = self.batches.iter().enumerate().flat_map(|(index, batch)| {
            batch
                .prompts
                .entries
                .iter()
                .map(move |entry| (index, batch, entry))
        });
        tasks
            .filter(|(_, batch, entry)| self.settled(batch, entry).is_none())
            .flat_map(|(index, batch, entry)| {
                (0..self.options.votes).filter_map(move |number| {
                    let Content::Prompt(prompt) = &entry.content else {
                        return None;
                    };
                    Some((
                        index,
                        Ballot {
                            batch,
                            journal: batch.journal.as_ref()?,
                            entry,
                            prompt,
                            number,
                        },
                    ))
                })
            })
    }

    /// The outcome and its reason, if no model is to be asked.
    fn settled(&self, batch: &Batch, entry: &Entry) -> Option<(Outcome, String)> {
        let brief = entry.brief.as_ref();
        // With a key, a fail is proved of what the task asks, so a cascade need not ask again.
        let is_proved = batch.checklists.contains_key(&entry.id)
            && brief.is_some_and(|brief| brief.ruling == Ruling::Fail);
        let kind = if is_proved && self.options.kind == JudgeKind::Cascade {
            JudgeKind::Rules
        } else {
            self.options.kind
        };
        let ruled = brief
            .and_then(|brief| Some((decide::by_rules(kind, brief.ruling)?, brief.reason.clone())));
        match &entry.content {
            Content::Damaged(problem) => Some((Outcome::Unscored, problem.clone())),
            Content::Absent(error) => ruled.or(Some((
                Outcome::Review,
                format!("no prompt was built: {error}"),
            ))),
            Content::Prompt(_) => ruled,
        }
    }

    /// [`Judging::score`], without the checks in what it returns.
    pub fn run(&self, advance: &(dyn Fn() + Sync)) -> Result<Vec<Results>, Error> {
        Ok(without_checks(self.score(advance)?))
    }

    /// Gathers the votes, calling `advance` after each, and saves every model's results unless this is a dry run.
    pub fn score(&self, advance: &(dyn Fn() + Sync)) -> Result<Vec<Scorecard>, Error> {
        let cast = Mutex::new(Cast::new());
        let vote = |model: &Model, (batch, ballot): (usize, Ballot<'_>)| {
            let vote = ballot.cast(self.session, model)?;
            let mut cast = cast.lock().unwrap_or_else(PoisonError::into_inner);
            cast.entry((batch, ballot.entry.line))
                .or_default()
                .push(vote);
            advance();
            Ok::<_, Error>(())
        };
        self.session
            .for_each(self.judges, |_| self.ballots(), vote)?;
        let mut cast = cast.into_inner().unwrap_or_else(PoisonError::into_inner);
        let mut all = Vec::new();
        for (index, batch) in self.batches.iter().enumerate() {
            let results = self.results(batch, |line| {
                cast.remove(&(index, line)).unwrap_or_default()
            });
            let scorecard = Scorecard::new(
                results,
                batch.checklists.clone(),
                batch.input.folder().to_owned(),
            );
            if !self.options.dry_run {
                let prefix = if self.options.prefix_ids {
                    format!("{}::", scorecard.results.model)
                } else {
                    String::new()
                };
                scorecard.save(&batch.input.workbook, &prefix)?;
            }
            all.push(scorecard);
        }
        Ok(all)
    }

    fn results(
        &self,
        batch: &Batch,
        mut votes_on: impl FnMut(usize) -> Vec<(Vote, Option<String>)>,
    ) -> Results {
        // The rules decided when the outputs were assessed.
        let built = batch
            .input
            .prompts
            .metadata()
            .or_else(|_| batch.input.folder().join(ASSESSMENTS).metadata())
            .and_then(|file| file.modified())
            .ok();
        let built = format!(
            "{:.3}",
            built
                .and_then(|time| Timestamp::try_from(time).ok())
                .unwrap_or_default()
        );
        let judges = self
            .judges
            .iter()
            .map(Model::name)
            .collect::<Vec<_>>()
            .join(", ");
        let task = |entry: &Entry| {
            let (mut votes, times): (Vec<Vote>, Vec<_>) = votes_on(entry.line).into_iter().unzip();
            votes.sort_by(|a, b| (&a.judge, a.number).cmp(&(&b.judge, b.number)));
            let (decided_by, (outcome, reason)) = match self.settled(batch, entry) {
                Some(settled) => ("rules".into(), settled),
                None => (judges.clone(), decide::by_votes(&votes)),
            };
            let time = times
                .into_iter()
                .flatten()
                .max()
                .unwrap_or_else(|| built.clone());
            let brief = entry.brief.clone().unwrap_or_default();
            TaskResult {
                id: entry.id.clone(),
                outcome,
                decided_by,
                reason,
                votes,
                time,
                line: entry.line,
                brief,
            }
        };
        let briefs = || {
            batch
                .prompts
                .entries
                .iter()
                .filter_map(|entry| entry.brief.as_ref())
        };
        let listed = |field: fn(&Brief) -> &str| {
            Vec::from_iter(briefs().map(field).collect::<BTreeSet<_>>()).join("+")
        };
        let asks = self.options.kind != JudgeKind::Rules;
        let refusal = |model| {
            if let Some(stop @ Stop::Refused(_)) = self.session.stopped(model) {
                Some(stop)
            } else {
                None
            }
        };
        let mut names = Some(listed(|brief| &brief.protocol))
            .filter(|names| !names.is_empty())
            .unwrap_or_else(protocol);
        if let Some(keys) = &batch.manifest.keys
            && names != UPSTREAM_PROTOCOL
        {
            names = format!("{names} {} keys:{keys}", tieout_key::PROTOCOL);
        }
        Results {
            format: FORMAT,
            model: batch.input.model.clone(),
            dataset: batch.manifest.dataset.clone(),
            protocol: names,
            judge: Judge {
                kind: self.options.kind,
                models: self
                    .judges
                    .iter()
                    .map(|model| (model.name().into(), model.settings()))
                    .collect(),
                votes: if asks { self.options.votes } else { 0 },
                prompt_version: if asks {
                    listed(|brief| &brief.prompt_version)
                } else {
                    String::new()
                },
            },
            shard: self.options.shard.or(batch.manifest.shard),
            round: batch.round,
            refused: self
                .judges
                .iter()
                .find_map(refusal)
                .map(|stop| stop.to_string()),
            tasks: batch.prompts.entries.iter().map(task).collect(),
            source: batch.input.prompts.display().to_string(),
        }
    }
}

/// A model's tasks with their prompts, and their checks. Prompts that a judge needs and nobody has built are built now.
fn read_assessed(
    input: &Input,
    kind: JudgeKind,
    build: &Build,
) -> Result<(PromptFile, BTreeMap<String, Checklist>), Error> {
    if kind != JudgeKind::Rules && !input.prompts.is_file() {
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
    let briefs: BTreeMap<&str, &Brief> = prompts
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
    let is_upstream =
        |entry: &&mut Entry| entry.brief.is_none() && !matches!(entry.content, Content::Damaged(_));
    let mut upstream: Vec<&mut Entry> = entries.iter_mut().filter(is_upstream).collect();
    let folder = |entry: &Entry| {
        Some(input.folder().join(&entry.id))
            .filter(|folder| is_plain_name(&entry.id) && folder.join(METADATA).is_file())
    };
    let folders: Vec<_> = upstream
        .iter()
        .filter_map(|entry| folder(entry))
        .filter(|_| kind != JudgeKind::Llm)
        .collect();
    if kind == JudgeKind::Rules && folders.is_empty() && !upstream.is_empty() {
        let problem = "the rules need each task's folder beside these prompts; name a judge with --model instead";
        return Err(Error::file(&input.prompts, problem));
    }
    let mut ruled: BTreeMap<_, _> = folders.iter().zip(build.apply_rules(&folders)?).collect();
    for entry in &mut upstream {
        let folder = folder(entry);
        let unruled = || Brief {
            task: folder
                .as_deref()
                .and_then(|folder| Metadata::read(folder).ok())
                .map(|m| m.task_text())
                .unwrap_or_default(),
            ruling: Ruling::Review,
            reason: "the task's files are not beside its prompt".into(),
            ..Brief::default()
        };
        let brief = folder
            .as_ref()
            .and_then(|folder| ruled.remove(folder))
            .unwrap_or_else(unruled);
        entry.brief = Some(Brief {
            format: FORMAT,
            protocol: UPSTREAM_PROTOCOL.into(),
            prompt_version: String::new(),
            ..brief
        });
    }
    Ok(())
}
