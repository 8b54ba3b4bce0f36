//! One vote: the journal's answer if there is one, and otherwise a call.

use serde_json::{Value, json};
use tieout_run::{Answer, Call, Journal, Model, Record, Request, Session, digest};

use super::ModelRun;
use super::no_answer::NoAnswer;
use crate::Verdict;
use crate::build::Evidence;
use crate::eval_set::prompts::Entry;
use crate::evidence::{Cut, Draft};
use crate::tasks::is_plain_name;
use crate::{Error, Limits, RulesReport, UPSTREAM_PROTOCOL, Vote};

/// Each round of `--no-skip-processed` numbers its votes from a multiple of this.
pub(super) const VOTES_IN_A_ROUND: u32 = 1000;

pub(super) struct VoteRequest<'a> {
    pub(super) run: &'a ModelRun,
    pub(super) journal: &'a Journal,
    pub(super) entry: &'a Entry,
    /// The hash of the prompt.
    pub(super) prompt: &'a str,
    pub(super) number: u32,
    pub(super) max_images: Option<usize>,
}

impl VoteRequest<'_> {
    /// The vote, and when it was given.
    pub(super) fn cast(
        &self,
        session: &Session,
        model: &Model,
    ) -> Result<(Vote, Option<String>), Error> {
        let vote = Vote {
            judge: model.name().into(),
            number: self.number,
            ..Vote::default()
        };
        let record = match self.ask(session, model) {
            Ok(record) => record,
            Err(NoAnswer::Unanswered(why)) => {
                let error = Some(why);
                return Ok((Vote { error, ..vote }, None));
            }
            Err(NoAnswer::Fatal(error)) => return Err(error),
        };
        let (verdict, error) = match record.answer().map(Verdict::from_reply) {
            Some(Ok(verdict)) => (Some(verdict), None),
            Some(Err(problem)) => (None, Some(problem.to_string())),
            None => (None, Some("the journal has no reply".to_owned())),
        };
        let vote = Vote {
            verdict,
            error,
            provider: record.provider,
            cost: record.cost,
            seconds: record.seconds,
            shrunk: record.notes.get("shrunk").cloned(),
            ..vote
        };
        Ok((vote, Some(record.time)))
    }

    fn ask(&self, session: &Session, model: &Model) -> Result<Record, NoAnswer> {
        let brief = self
            .entry
            .brief
            .as_ref()
            .filter(|brief| brief.protocol != UPSTREAM_PROTOCOL);
        // Finch asks for no structured output, and its prompts are sent as it would send them.
        let schema = brief.map(|_| Verdict::schema());
        let max_images = self
            .max_images
            .filter(|most| brief.is_none_or(|brief| pictures_in(brief) > *most));
        // A smaller prompt follows from the whole one, so it keeps the key and a second run finds its answer.
        let mut content = digest(&json!([
            self.entry.id,
            self.prompt,
            schema.as_ref().map(|schema| &schema.schema)
        ]));
        if let Some(most) = max_images {
            content = digest(&json!([content, "max_images", most]));
        }
        let repeat = self.run.round * VOTES_IN_A_ROUND + self.number;
        // The first release took the last of several verdicts. Such a vote is asked for again, under another key.
        let saved = self.journal.find(&Record::key_for(
            &content,
            model.name(),
            &model.settings(),
            repeat,
        ))?;
        if saved
            .as_ref()
            .and_then(Record::answer)
            .is_some_and(|reply| Verdict::from_reply(reply).is_err())
        {
            content = digest(&json!([content, "again"]));
        }
        let (item, content) = (&self.entry.id, &content);
        let notes = match brief {
            Some(brief) => {
                json!({"protocol": brief.protocol, "prompt_version": brief.prompt_version, "shown": brief.shown})
            }
            None => json!({"protocol": UPSTREAM_PROTOCOL, "prompt_version": Value::Null}),
        };
        let mut call = Call {
            model,
            item,
            content,
            repeat,
            notes,
            can_shrink: brief.is_some(),
        };
        if let Some(record) = session.recall(self.journal, &call)? {
            return Ok(record);
        }
        if let Some(stop) = session.stopped(model) {
            return Err(NoAnswer::Unanswered(stop.to_string()));
        }
        let mut parts = self
            .run
            .prompts
            .parts(self.entry)?
            .map_err(|problem| NoAnswer::Unanswered(problem.to_string()))?;
        let folder = self.run.input.folder().join(item);
        let saved = Evidence::read(&folder)
            .ok()
            .filter(|saved| is_plain_name(item) && Some(&saved.brief) == brief);
        let (mut draft, mut cuts) = (saved.map(|saved| saved.draft), Vec::new());
        if let Some(max_images) = max_images {
            let Some(draft) = &mut draft else {
                let why = "--max-images can cut only prompts that tieout built; build them with that flag";
                return Err(NoAnswer::Unanswered(why.into()));
            };
            draft.fit(Limits {
                max_images,
                ..draft.limits
            });
            parts = draft.parts(&folder)?;
            note_cut(
                &mut call.notes,
                &mut cuts,
                draft,
                format!("--max-images {max_images}"),
            );
        }
        loop {
            let request = Request {
                schema: schema.clone(),
                ..Request::user(parts)
            };
            let too_long = match session.ask(self.journal, &call, &request, |reply| {
                Verdict::from_reply(reply)
                    .map(drop)
                    .map_err(|problem| problem.to_string())
            })? {
                Answer::Replied(record) => return Ok(*record),
                Answer::Unanswered(why) => return Err(NoAnswer::Unanswered(why)),
                Answer::TooLong(message) => message,
            };
            let Some(smaller) = draft.and_then(Draft::halved) else {
                return Err(NoAnswer::Unanswered(format!(
                    "the prompt is too long for {} and cannot be made smaller: {too_long}",
                    model.name()
                )));
            };
            parts = smaller.parts(&folder)?;
            note_cut(&mut call.notes, &mut cuts, &smaller, too_long);
            draft = Some(smaller);
        }
    }
}

/// How many pictures a task's prompt has.
pub(super) fn pictures_in(brief: &RulesReport) -> usize {
    brief
        .shown
        .iter()
        .find(|share| share.kind == "pictures")
        .map_or(0, |share| share.shown)
}

fn note_cut(notes: &mut Value, cuts: &mut Vec<Cut>, draft: &Draft, because: String) {
    cuts.push(Cut {
        because: because.clone(),
        limits: draft.limits,
    });
    notes["shown"] = json!(draft.shares());
    notes["shrunk"] =
        json!({"because": because, "limits": draft.limits, "shown": draft.shares(), "cuts": cuts});
}
