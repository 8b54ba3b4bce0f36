//! What is to be asked about each task, and the results once it has been.

use std::collections::BTreeSet;

use jiff::Timestamp;
use tieout_key::{BY_RULES, Checklist, Status};
use tieout_run::files::FORMAT;
use tieout_run::{Model, Stop};

use super::{Judging, ModelRun, decide};
use crate::build::assess::reason_of_checks;
use crate::eval_set::prompts::{Content, Entry};
use crate::eval_set::{RulesReport, Ruling};
use crate::layout::ASSESSMENTS;
use crate::tasks::is_plain_name;
use crate::{Hearing, JudgeKind};
use crate::{Judge, Outcome, Results, Scorecard, TaskResult, UPSTREAM_PROTOCOL, Vote, protocol};

pub(super) enum Question<'a> {
    /// No model is asked. With the reason.
    Settled(Outcome, String),
    /// The undecided ones among these.
    Checks(&'a Checklist, &'a RulesReport),
    /// With the hash of the prompt.
    Verdict(&'a str),
}

/// What the judges gave on one task.
#[derive(Default)]
pub(super) struct Cast {
    pub(super) votes: Vec<Vote>,
    pub(super) hearings: Vec<Hearing>,
    /// Of the latest reply.
    pub(super) time: Option<String>,
}

impl Cast {
    /// A hearing is also a vote without a verdict, which carries its cost and its fault.
    pub(super) fn of_hearings(hearings: Vec<Hearing>) -> Self {
        let votes = hearings.iter().map(|hearing| Vote {
            judge: hearing.judge.clone(),
            number: hearing.number,
            error: hearing.error.clone(),
            provider: hearing.provider.clone(),
            cost: hearing.cost,
            seconds: hearing.seconds,
            verdict: None,
            shrunk: (!hearing.cuts.is_empty())
                .then(|| serde_json::json!({"because": hearing.cuts.join(" ")})),
        });
        Self {
            votes: votes.collect(),
            time: hearings
                .iter()
                .filter_map(|hearing| hearing.time.clone())
                .max(),
            hearings,
        }
    }

    pub(super) fn add(&mut self, other: Self) {
        self.votes.extend(other.votes);
        self.votes
            .sort_by(|a, b| (&a.judge, a.number).cmp(&(&b.judge, b.number)));
        self.hearings.extend(other.hearings);
        self.hearings
            .sort_by(|a, b| (&a.judge, a.number).cmp(&(&b.judge, b.number)));
        self.time = self.time.take().max(other.time);
    }
}

impl Judging<'_> {
    pub(super) fn question<'a>(&self, run: &'a ModelRun, entry: &'a Entry) -> Question<'a> {
        let (brief, checklist) = (entry.brief.as_ref(), run.checklists.get(&entry.id));
        let mut kind = self.options.kind;
        if let (Some(brief), Some(checklist), JudgeKind::Cascade) = (brief, checklist, kind) {
            let is_attempt = matches!(brief.ruling, Ruling::Pass | Ruling::Fail | Ruling::Review);
            let is_open = checklist
                .checks
                .iter()
                .any(|check| check.status == Status::Undecided);
            if run.by_checks && is_attempt && is_open && is_plain_name(&entry.id) {
                return Question::Checks(checklist, brief);
            }
            // With a key, a fail is proved of what the task asks, so a cascade need not ask again.
            if brief.ruling == Ruling::Fail {
                kind = JudgeKind::Rules;
            }
        }
        let ruled = brief.and_then(|brief| {
            Some(Question::Settled(
                decide::by_rules(kind, brief.ruling)?,
                brief.reason.clone(),
            ))
        });
        match &entry.content {
            Content::Damaged(problem) => Question::Settled(Outcome::Unscored, problem.clone()),
            Content::Absent(error) => ruled.unwrap_or_else(|| {
                Question::Settled(Outcome::Review, format!("no prompt was built: {error}"))
            }),
            Content::Prompt(hash) => ruled.unwrap_or(Question::Verdict(hash)),
        }
    }

    /// `cast_on` takes a prompt's line.
    pub(super) fn scorecard(
        &self,
        run: &ModelRun,
        mut cast_on: impl FnMut(usize) -> Cast,
    ) -> Scorecard {
        let mut card = Scorecard::new(
            self.heading(run),
            run.checklists.clone(),
            run.input.folder().to_owned(),
        );
        let judges = self
            .judges
            .iter()
            .map(Model::name)
            .collect::<Vec<_>>()
            .join(", ");
        let assessed = time_assessed(run);
        for entry in &run.prompts.entries {
            let Cast {
                votes,
                hearings,
                time,
            } = cast_on(entry.line);
            let (decided_by, (outcome, reason)) = match self.question(run, entry) {
                Question::Settled(outcome, reason) => (BY_RULES, (outcome, reason)),
                Question::Verdict(_) => (judges.as_str(), decide::by_votes(&votes)),
                Question::Checks(before, _) => {
                    let mut after = before.clone();
                    let settled = by_hearings(&mut after, &hearings, &judges);
                    card.checklists.insert(entry.id.clone(), after);
                    card.hearings.tasks.insert(entry.id.clone(), hearings);
                    let is_proved = before.verdict() != tieout_compare::Verdict::Review
                        && settled.0 != Outcome::Unscored;
                    (if is_proved { BY_RULES } else { judges.as_str() }, settled)
                }
            };
            card.results.tasks.push(TaskResult {
                id: entry.id.clone(),
                outcome,
                decided_by: decided_by.into(),
                reason,
                votes,
                time: time.unwrap_or_else(|| assessed.clone()),
                line: entry.line,
                brief: entry.brief.clone().unwrap_or_default(),
            });
        }
        card
    }

    /// The results, but for their tasks.
    fn heading(&self, run: &ModelRun) -> Results {
        let mut names = listed(run, |brief| &brief.protocol);
        if names.is_empty() {
            names = protocol();
        }
        if let Some(keys) = &run.manifest.keys
            && names != UPSTREAM_PROTOCOL
        {
            names = format!("{names} {} keys:{keys}", tieout_key::PROTOCOL);
        }
        let asks = self.options.kind != JudgeKind::Rules;
        let mut stops = self
            .judges
            .iter()
            .filter_map(|model| self.session.stopped(model));
        Results {
            format: FORMAT,
            model: run.input.model.clone(),
            dataset: run.manifest.dataset.clone(),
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
                    self.prompt_version(run)
                } else {
                    String::new()
                },
            },
            shard: self.options.shard.or(run.manifest.shard),
            round: run.round,
            refused: stops
                .find(|stop| matches!(stop, Stop::Refused(_)))
                .map(|stop| stop.to_string()),
            tasks: Vec::new(),
            source: run.input.prompts.display().to_string(),
        }
    }

    fn prompt_version(&self, run: &ModelRun) -> String {
        let built = listed(run, |brief| &brief.prompt_version);
        match self.checking {
            Some(checking) if run.by_checks => checking.version(),
            Some(checking)
                if let Some(most) = checking.max_images
                    && !built_within(run, most) =>
            {
                format!("{built} max-images={most}")
            }
            _ => built,
        }
    }
}

/// A vote that is lacking leaves the task unscored, since even a proved fail's credit would hang on the outage.
fn by_hearings(checklist: &mut Checklist, hearings: &[Hearing], judges: &str) -> (Outcome, String) {
    if let Some(error) = hearings.iter().find_map(|hearing| hearing.error.clone()) {
        return (Outcome::Unscored, error);
    }
    let reasons = decide::checks_by_votes(checklist, hearings, judges);
    (
        checklist.verdict().into(),
        [vec![reason_of_checks(checklist)], reasons]
            .concat()
            .join("\n"),
    )
}

impl From<tieout_compare::Verdict> for Outcome {
    fn from(verdict: tieout_compare::Verdict) -> Self {
        match verdict {
            tieout_compare::Verdict::Pass => Self::Pass,
            tieout_compare::Verdict::Fail => Self::Fail,
            tieout_compare::Verdict::Review => Self::Review,
        }
    }
}

/// Whether no prompt has more pictures than this.
fn built_within(run: &ModelRun, most: usize) -> bool {
    run.prompts.entries.iter().all(|entry| {
        entry
            .brief
            .as_ref()
            .is_none_or(|brief| super::ask::pictures_in(brief) <= most)
    })
}

/// The different values of a field among the briefs.
fn listed(run: &ModelRun, field: fn(&RulesReport) -> &str) -> String {
    let briefs = run
        .prompts
        .entries
        .iter()
        .filter_map(|entry| entry.brief.as_ref());
    Vec::from_iter(briefs.map(field).collect::<BTreeSet<_>>()).join("+")
}

/// When the rules decided.
fn time_assessed(run: &ModelRun) -> String {
    let file = run
        .input
        .prompts
        .metadata()
        .or_else(|_| run.input.folder().join(ASSESSMENTS).metadata());
    let time = file
        .and_then(|file| file.modified())
        .ok()
        .and_then(|time| Timestamp::try_from(time).ok());
    format!("{:.3}", time.unwrap_or_default())
}
