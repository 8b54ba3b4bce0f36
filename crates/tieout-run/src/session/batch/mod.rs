//! Calls in batches, at half the price.
//!
//! A caller goes over its items as it always does. [`Session::ask`] then queues what the journal lacks, and says that
//! it has no answer yet. [`Session::in_rounds`] sends the queue, waits, and has the caller go over its items again,
//! when `ask` hands out the results. So retries, smaller prompts and tool loops work as they do without batches.

mod ledger;
mod rounds;
mod service;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use self::ledger::Queued;
use super::gate::Admission;
use super::{Answer, Call, PAID_ATTEMPTS, Session, lock};
use crate::chat::{Fault, FaultKind, Prepared, Remedy};
use crate::{Api, Error, Journal, Model, Provider, Record, Reply};

pub(super) const PRICE_SHARE: f64 = 0.5;
/// The lowest of the three providers' limits.
const MOST_CALLS: usize = 50_000;
/// Room for what a line has besides its request.
const LINE_BYTES: usize = 128;
const WAITING: &str = "its batch has not ended yet; the same command continues";

/// A journal's path, and a key in it.
type Slot = (PathBuf, String);

#[derive(Default)]
pub(super) struct Batches {
    /// To be sent at the end of this round.
    queue: Vec<Draft>,
    /// Results that no caller has taken yet.
    arrived: HashMap<Slot, Arrival>,
    /// Calls that are not to be queued in this run, or not again, and why.
    held: HashMap<Slot, String>,
    attempts: HashMap<Slot, u32>,
    /// The bytes of a request that the provider found too long, and its words.
    too_long: HashMap<Slot, (usize, String)>,
    /// The models that have calls for which this round has no money.
    put_off: HashSet<String>,
}

/// A batch that is being filled. Screenshots are large, so its lines wait in a file.
struct Draft {
    journal: PathBuf,
    model: Model,
    api: Api,
    lines: File,
    bytes: usize,
    calls: BTreeMap<String, Queued>,
}

impl Draft {
    fn is_for(&self, journal: &std::path::Path, model: &Model, api: Api) -> bool {
        self.journal == journal && self.model.name() == model.name() && self.api == api
    }

    fn has_room(&self, bytes: usize, size: usize) -> bool {
        self.bytes + bytes <= size && self.calls.len() < MOST_CALLS
    }
}

struct Arrival {
    record: Record,
    fault: Option<Fault>,
    bytes: usize,
}

impl Session {
    /// Has calls sent in batches of at most `bytes`. They must then be made within [`Session::in_rounds`].
    pub fn with_batches(self, models: &[Model], bytes: usize) -> Result<Self, Error> {
        if let Some(model) = models
            .iter()
            .find(|model| matches!(model.provider(), Provider::OpenRouter | Provider::Gemini))
        {
            return Err(Error::Settings(format!(
                "--batch works with OpenAI, Azure and Anthropic, and {} is served by {}; give --provider, or leave out --batch",
                model.name(),
                model.provider()
            )));
        }
        Ok(Self {
            batch_size: Some(bytes),
            ..self
        })
    }

    /// `None` if the call is to be made at once.
    pub(super) fn ask_in_batch(
        &self,
        journal: &Journal,
        call: &Call,
        estimate: Option<f64>,
        accept: impl Fn(&Reply) -> Result<(), String>,
        prepare: impl Fn(&[Remedy]) -> Prepared,
    ) -> Result<Option<Answer>, Error> {
        let slot = (journal.path().to_owned(), call.key());
        let mut batches = lock(&self.batches);
        if let Some(arrival) = batches.arrived.remove(&slot) {
            self.take(&mut batches, journal, call, arrival, accept)?;
        }
        if let Some(record) = journal
            .find(&slot.1)?
            .filter(|record| record.answer().is_some())
        {
            return Ok(Some(Answer::Replied(Box::new(record))));
        }
        if let Some(why) = batches.held.get(&slot) {
            return Ok(Some(Answer::Unanswered(why.clone())));
        }
        let Some(size) = self.batch_size else {
            return Ok(None);
        };
        let prepared = prepare(&self.gate.remedies(call.model));
        if let Some((bytes, message)) = batches.too_long.get(&slot)
            && prepared.body.len() >= *bytes
        {
            return Ok(Some(Answer::TooLong(message.clone())));
        }
        let is_first = !batches
            .queue
            .iter()
            .any(|draft| draft.model.name() == call.model.name());
        let why = match self.gate.admit(call.model, estimate, is_first) {
            Admission::Granted(reserved) => {
                batches.add(slot, call, &prepared, reserved, size)?;
                WAITING.into()
            }
            Admission::Later => {
                batches.put_off.insert(call.model.name().into());
                "--max-cost leaves no money for it".into()
            }
            Admission::Stopped(stop) => stop.to_string(),
        };
        Ok(Some(Answer::Unanswered(why)))
    }

    /// Journals a result, and notes whether its call is worth another round.
    fn take(
        &self,
        batches: &mut Batches,
        journal: &Journal,
        call: &Call,
        Arrival {
            mut record,
            fault,
            bytes,
        }: Arrival,
        accept: impl Fn(&Reply) -> Result<(), String>,
    ) -> Result<(), Error> {
        let slot = (journal.path().to_owned(), call.key());
        if let Some(reason) = record.reply.as_ref().and_then(|reply| accept(reply).err()) {
            record.error = Some(reason);
        }
        let attempts = batches.attempts.entry(slot.clone()).or_default();
        *attempts += 1;
        record.attempts = *attempts;
        let kind = fault.as_ref().map(|fault| fault.kind);
        let again = record.error.is_some()
            && match kind {
                Some(FaultKind::Needs(_)) => *attempts < PAID_ATTEMPTS,
                _ => {
                    kind.is_none_or(FaultKind::may_pass)
                        && *attempts < self.limits.attempts.unwrap_or(PAID_ATTEMPTS)
                }
            };
        journal.append(&record)?;
        self.gate.settle(call, &record, fault.as_ref(), again);
        match record.error {
            Some(message) if kind == Some(FaultKind::TooLong) => {
                batches.too_long.insert(slot, (bytes, message));
            }
            Some(message) if !again => {
                batches.held.insert(slot, message);
            }
            _ => {}
        }
        Ok(())
    }
}

impl Batches {
    fn add(
        &mut self,
        slot: Slot,
        call: &Call,
        prepared: &Prepared,
        reserved: f64,
        size: usize,
    ) -> Result<(), Error> {
        let (journal, key) = &slot;
        let temporary = std::env::temp_dir();
        let failed = Error::io("write a batch in", &temporary);
        let bytes = prepared.body.len() + LINE_BYTES;
        let position = match self.queue.iter().rposition(|draft| {
            draft.is_for(journal, call.model, prepared.api) && draft.has_room(bytes, size)
        }) {
            Some(position) => position,
            None => {
                self.queue.push(Draft {
                    journal: journal.clone(),
                    model: call.model.clone(),
                    api: prepared.api,
                    lines: tempfile::tempfile().map_err(&failed)?,
                    bytes: 0,
                    calls: BTreeMap::new(),
                });
                self.queue.len() - 1
            }
        };
        let draft = &mut self.queue[position];
        let mut out = BufWriter::new(&draft.lines);
        service::write_line(&mut out, key, prepared)
            .and_then(|()| out.flush())
            .map_err(&failed)?;
        draft.bytes += bytes;
        let queued = Queued {
            item: call.item.into(),
            repeat: call.repeat,
            notes: call.notes.clone(),
            changes: prepared.changes.clone(),
            bytes: prepared.body.len(),
            reserved,
        };
        draft.calls.insert(key.clone(), queued);
        self.held.insert(slot, WAITING.into());
        Ok(())
    }
}
