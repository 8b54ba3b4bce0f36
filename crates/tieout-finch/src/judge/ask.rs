//! One vote: the journal's answer if there is one, and otherwise a call.

use serde_json::{Value, json};
use tieout_run::{Answer, Call, Journal, Model, Record, Request, Session, digest};

use super::{Batch, Verdict};
use crate::build::Evidence;
use crate::eval_set::prompts::Entry;
use crate::evidence::{Cut, Draft};
use crate::tasks::is_plain_name;
use crate::{Brief, Error, Limits, UPSTREAM_PROTOCOL, Vote};

/// Each round of `--no-skip-processed` numbers its votes from a multiple of this.
pub(super) const VOTES_IN_A_ROUND: u32 = 1000;

pub(super) struct Ballot<'a> {
    pub(super) batch: &'a Batch,
    pub(super) journal: &'a Journal,
    pub(super) entry: &'a Entry,
    /// The hash of the prompt.
    pub(super) prompt: &'a str,
    pub(super) number: u32,
    pub(super) max_images: Option<usize>,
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
        let repeat = self.batch.round * VOTES_IN_A_ROUND + self.number;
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
        let saved = Evidence::read(&folder)
            .ok()
            .filter(|saved| is_plain_name(item) && Some(&saved.brief) == brief);
        let (mut draft, mut cuts) = (saved.map(|saved| saved.draft), Vec::new());
        if let Some(max_images) = max_images {
            let Some(draft) = &mut draft else {
                return Ok(Err("--max-images can cut only prompts that tieout built; build them with that flag".into()));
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
                Verdict::from_reply(reply).map(drop)
            })? {
                Answer::Replied(record) => return Ok(Ok(*record)),
                Answer::Unanswered(why) => return Ok(Err(why)),
                Answer::TooLong(message) => message,
            };
            let Some(smaller) = draft.and_then(Draft::halved) else {
                return Ok(Err(format!(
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
pub(super) fn pictures_in(brief: &Brief) -> usize {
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
