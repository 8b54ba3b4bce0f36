//! Settles each task of each model, by the rules or by votes, and saves the results.

mod ask;
mod checklist;
mod decide;
mod input;
mod model_run;
mod no_answer;
mod settle;
mod verdict;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

pub use checklist::{Checking, ToolLimits};
pub use input::Input;
use tieout_run::{Journal, Model, Session, Shard};
use tracing::warn;

use self::ask::{VOTES_IN_A_ROUND, VoteRequest};
use self::checklist::OutputToJudge;
use self::model_run::ModelRun;
use self::settle::{Cast, Question};
use crate::eval_set::prompts::Entry;
use crate::results::without_checks;
use crate::{Build, Error, JudgeKind, Results, Scorecard};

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

pub struct Judging<'a> {
    options: JudgingOptions,
    session: &'a Session,
    judges: &'a [Model],
    checking: Option<&'a Checking>,
    runs: Vec<ModelRun>,
}

/// One vote that each judge is to give.
struct Wanted<'a> {
    run: usize,
    entry: &'a Entry,
    number: u32,
}

impl<'a> Judging<'a> {
    /// [`Judging::open_with`], where models give only whole verdicts.
    pub fn open(
        inputs: Vec<Input>,
        options: JudgingOptions,
        session: &'a Session,
        judges: &'a [Model],
        build: &Build,
    ) -> Result<Self, Error> {
        Self::open_with(inputs, options, session, judges, build, None)
    }

    /// Reads the assessments and locks the journals, so that whatever cannot work fails before the first paid call.
    /// `build` makes prompts that are lacking, and applies the rules to an eval set that Finch's own scripts made.
    pub fn open_with(
        inputs: Vec<Input>,
        options: JudgingOptions,
        session: &'a Session,
        judges: &'a [Model],
        build: &Build,
        checking: Option<&'a Checking>,
    ) -> Result<Self, Error> {
        let runs = inputs.into_iter().map(|input| {
            ModelRun::open(input, options, (session, judges), build, checking.is_some())
        });
        let runs: Vec<ModelRun> = runs.collect::<Result<_, _>>()?;
        if checking.is_some_and(|checking| checking.tools.is_some())
            && let Some(run) = runs.iter().find(|run| !run.by_checks)
        {
            return Err(Error::file(
                run.input.folder(),
                "--tools needs --judge cascade, and an eval set that was built with keys",
            ));
        }
        let counts: BTreeSet<usize> = runs.iter().map(|run| run.prompts.entries.len()).collect();
        if counts.len() > 1 {
            warn!(
                "the models have different numbers of tasks, so their pass rates cannot be compared"
            );
        }
        Ok(Self {
            options,
            session,
            judges,
            checking,
            runs,
        })
    }

    /// How many votes are wanted, those that the journals hold included.
    pub fn votes(&self) -> usize {
        self.wanted().count() * self.judges.len()
    }

    /// Where each model's results workbook goes.
    pub fn workbooks(&self) -> impl Iterator<Item = &Path> {
        self.runs.iter().map(|run| run.workbook.as_path())
    }

    fn wanted(&self) -> impl Iterator<Item = Wanted<'_>> + Send {
        self.runs
            .iter()
            .enumerate()
            .flat_map(move |(position, run)| {
                let open =
                    run.prompts.entries.iter().filter(|entry| {
                        !matches!(self.question(run, entry), Question::Settled(..))
                    });
                open.flat_map(move |entry| {
                    (0..self.options.votes).map(move |number| Wanted {
                        run: position,
                        entry,
                        number,
                    })
                })
            })
    }

    /// [`Judging::score`], without the checks in what it returns.
    pub fn run(&self, advance: &(dyn Fn() + Sync)) -> Result<Vec<Results>, Error> {
        Ok(without_checks(self.score(advance)?))
    }

    /// Gathers the votes, calling `advance` after each, and saves every model's results unless this is a dry run.
    pub fn score(&self, advance: &(dyn Fn() + Sync)) -> Result<Vec<Scorecard>, Error> {
        let journals: Vec<&Journal> = self
            .runs
            .iter()
            .filter_map(|run| run.journal.as_ref())
            .collect();
        let mut cast = self
            .session
            .in_rounds(&journals, self.judges, || self.gather(advance))?;
        let mut all = Vec::new();
        for (position, run) in self.runs.iter().enumerate() {
            let scorecard = self.scorecard(run, |line| {
                cast.remove(&(position, line)).unwrap_or_default()
            });
            if !self.options.dry_run {
                let prefix = if self.options.prefix_ids {
                    format!("{}::", scorecard.results.model)
                } else {
                    String::new()
                };
                scorecard.save(&run.workbook, &prefix)?;
            }
            all.push(scorecard);
        }
        Ok(all)
    }

    /// What is cast on each task, by run and line.
    fn gather(&self, advance: &(dyn Fn() + Sync)) -> Result<BTreeMap<(usize, usize), Cast>, Error> {
        let all = Mutex::new(BTreeMap::<_, Cast>::new());
        self.session.for_each(
            self.judges,
            |_| self.wanted(),
            |model, wanted| {
                let cast = self.cast(model, &wanted)?;
                let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
                all.entry((wanted.run, wanted.entry.line))
                    .or_default()
                    .add(cast);
                advance();
                Ok::<_, Error>(())
            },
        )?;
        Ok(all.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn cast(&self, model: &Model, wanted: &Wanted) -> Result<Cast, Error> {
        let (run, entry, number) = (&self.runs[wanted.run], wanted.entry, wanted.number);
        let Some(journal) = &run.journal else {
            return Ok(Cast::default());
        };
        match (self.question(run, entry), self.checking) {
            (Question::Checks(checklist, brief), Some(checking)) => {
                let output = OutputToJudge {
                    id: &entry.id,
                    folder: &run.input.folder().join(&entry.id),
                    text: &brief.task,
                    checklist,
                    journal,
                    first_vote: run.round * VOTES_IN_A_ROUND,
                };
                Ok(Cast::of_hearings(checking.hear(
                    self.session,
                    model,
                    &output,
                    number,
                )?))
            }
            (Question::Verdict(prompt), checking) => {
                let max_images = checking.and_then(|checking| checking.max_images);
                let (vote, time) = VoteRequest {
                    run,
                    journal,
                    entry,
                    prompt,
                    number,
                    max_images,
                }
                .cast(self.session, model)?;
                Ok(Cast {
                    votes: vec![vote],
                    time,
                    hearings: Vec::new(),
                })
            }
            _ => Ok(Cast::default()),
        }
    }
}
