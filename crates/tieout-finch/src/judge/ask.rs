//! One vote: the journal's answer if there is one, and otherwise a call.

use serde_json::{Value, json};
use tieout_run::{Answer, Call, Journal, Model, Record, Request, Session, digest};

use super::{Batch, Verdict};
use crate::build::Evidence;
use crate::eval_set::prompts::Entry;
use crate::tasks::is_plain_name;
use crate::{Error, UPSTREAM_PROTOCOL, Vote};

/// Each round of `--no-skip-processed` numbers its votes from a multiple of this.
pub(super) const VOTES_IN_A_ROUND: u32 = 1000;

pub(super) struct Ballot<'a> {
    pub(super) batch: &'a Batch,
    pub(super) journal: &'a Journal,
    pub(super) entry: &'a Entry,
    /// The hash of the prompt.
    pub(super) prompt: &'a str,
    pub(super) number: u32,
}

impl Ballot<'_> {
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
        Ok(match self.ask(session, model)? {
            Ok(record) => {
                let verdict = record
                    .answer()
                    .ok_or_else(|| "the journal has no reply".to_owned())
                    .and_then(Verdict::from_reply);
                let (error, shrunk) = (
                    verdict.as_ref().err().cloned(),
                    record.notes.get("shrunk").cloned(),
                );
                let Record {
                    provider,
                    cost,
                    seconds,
                    time,
                    ..
                } = record;
                (
                    Vote {
                        verdict: verdict.ok(),
                        error,
                        provider,
                        cost,
                        seconds,
                        shrunk,
                        ..vote
                    },
                    Some(time),
                )
            }
            Err(error) => (
                Vote {
                    error: Some(error),
                    ..vote
                },
                None,
            ),
        })
    }

    fn ask(&self, session: &Session, model: &Model) -> Result<Result<Record, String>, Error> {
        let brief = self
            .entry
            .brief
            .as_ref()
            .filter(|brief| brief.protocol != UPSTREAM_PROTOCOL);
        // Finch asks for no structured output, and its prompts are sent as it would send them.
        let schema = brief.map(|_| Verdict::schema());
        // A smaller prompt follows from the whole one, so it keeps the key and a second run finds its answer.
        let content = &digest(&json!([
            self.entry.id,
            self.prompt,
            schema.as_ref().map(|schema| &schema.schema)
        ]));
        let notes = match brief {
            Some(brief) => {
                json!({"protocol": brief.protocol, "prompt_version": brief.prompt_version, "shown": brief.shown})
            }
            None => json!({"protocol": UPSTREAM_PROTOCOL, "prompt_version": Value::Null}),
        };
        let (item, repeat) = (
            &self.entry.id,
            self.batch.round * VOTES_IN_A_ROUND + self.number,
        );
        let mut call = Call {
            model,
            item,
            content,
            repeat,
            notes,
            can_shrink: brief.is_some(),
        };
        if let Some(record) = session.recall(self.journal, &call)? {
            return Ok(Ok(record));
        }
        if let Some(stop) = session.stopped(model) {
            return Ok(Err(stop.to_string()));
        }
        let mut parts = match self.batch.prompts.parts(self.entry)? {
            Ok(parts) => parts,
            Err(problem) => return Ok(Err(problem)),
        };
        let folder = self.batch.input.folder().join(item);
        let mut draft = None;
        loop {
            let request = Request {
                schema: schema.clone(),
                ..Request::user(parts)
            };
            let too_long = match session.ask(self.journal, &call, &request, |reply| {
                Verdict::from_reply(reply).map(drop)
            })? {
                Answer::Replied(record) => return Ok(Ok(*record)),
                Answer::Unanswered(why) => return Ok(Err(why)),
                Answer::TooLong(message) => message,
            };
            let saved = || {
                Evidence::read(&folder)
                    .ok()
                    .filter(|saved| is_plain_name(item) && Some(&saved.brief) == brief)
            };
            let Some(smaller) = draft
                .or_else(|| saved().map(|saved| saved.draft))
                .and_then(|draft| draft.halved())
            else {
                return Ok(Err(format!(
                    "the prompt is too long for {} and cannot be made smaller: {too_long}",
                    model.name()
                )));
            };
            parts = smaller.parts(&folder)?;
            call.notes["shown"] = json!(smaller.shares());
            call.notes["shrunk"] =
                json!({"because": too_long, "limits": smaller.limits, "shown": smaller.shares()});
            draft = Some(smaller);
        }
    }
}
