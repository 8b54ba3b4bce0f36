//! Putting requests to models: many at once, again after a fault, within a budget, and never twice.

mod batch;
mod gate;
mod lane;
mod plan;
mod resume;
mod retry;
mod tools;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use bytes::Bytes;
use serde_json::{Value, json};

use self::batch::Batches;
use self::gate::Gate;
pub use self::gate::Tally;
pub use self::lane::Stop;
pub use self::plan::Plan;
pub use self::tools::{Conversation, Tool, ToolUse, Toolbox, Turn};
use crate::chat::{self, Exchange, Remedy};
use crate::digest::digest_bytes;
use crate::http::Http;
use crate::models::stated_cost;
use crate::threads::lock;
use crate::{Error, Journal, Model, Record, Reply, Request, digest, files};

/// Enough that a provider which fails one call in four leaves one item in 65,000 unscored.
const ATTEMPTS: u32 = 8;
/// Fewer, because replies that the caller cannot use are paid for.
const PAID_ATTEMPTS: u32 = 3;
const CONCURRENCY: usize = 8;

#[derive(Clone, Debug)]
pub struct Limits {
    /// All attempts at one call. By default 8, of which 3 may bring an unusable reply.
    pub attempts: Option<u32>,
    /// Dollars for the whole run, with what its journals already hold.
    pub max_cost: Option<f64>,
    /// For a whole request, from connecting to the last byte.
    pub deadline: Duration,
    /// The least time between the starts of two calls to one model.
    pub spacing: Duration,
    /// Send and write nothing, and keep a [`Plan`].
    pub dry_run: bool,
}

impl Default for Limits {
    fn default() -> Self {
        let deadline = Duration::from_secs(600);
        Self {
            attempts: None,
            max_cost: None,
            deadline,
            spacing: Duration::ZERO,
            dry_run: false,
        }
    }
}

/// One question to one model.
pub struct Call<'a> {
    pub model: &'a Model,
    /// What is asked about, for people who read the journal.
    pub item: &'a str,
    /// A hash of all that determines the request, such as [`Request::digest`].
    pub content: &'a str,
    /// The number of the rollout or vote, from 0.
    pub repeat: u32,
    /// Kept in the record.
    pub notes: Value,
    /// Whether the caller will answer [`Answer::TooLong`] with a shorter request.
    pub can_shrink: bool,
}

impl Call<'_> {
    /// The journal's key for this call.
    pub fn key(&self) -> String {
        Record::key_for(
            self.content,
            self.model.name(),
            &self.model.settings(),
            self.repeat,
        )
    }
}

impl Record {
    /// The key of a call, from the name and [`Model::settings`] that a run saved.
    pub fn key_for(content: &str, model: &str, settings: &Value, repeat: u32) -> String {
        digest(&json!([content, model, settings, repeat]))
    }
}

#[derive(Debug)]
pub enum Answer {
    /// An accepted reply, new or from the journal. [`Record::answer`] holds it.
    Replied(Box<Record>),
    /// The provider finds the request too long.
    TooLong(String),
    /// Why there is no reply. The item is unscored, and the next run or round asks again.
    Unanswered(String),
}

pub struct Session {
    limits: Limits,
    gate: Gate,
    http: OnceLock<Http>,
    plans: Mutex<BTreeMap<String, Plan>>,
    /// The bytes in one batch, if calls are sent in batches.
    batch_size: Option<usize>,
    batches: Mutex<Batches>,
}

impl Session {
    pub fn new(limits: Limits) -> Self {
        Self {
            gate: Gate::new(&limits),
            limits,
            http: OnceLock::new(),
            plans: Mutex::default(),
            batch_size: None,
            batches: Mutex::default(),
        }
    }

    /// Opens and locks a journal, counts its spend against the cap, and warns where `models` differ from those that
    /// wrote it. Open all of a run's journals before the first call.
    pub fn open(&self, path: &Path, models: &[Model]) -> Result<Journal, Error> {
        let journal = if self.limits.dry_run {
            Journal::read(path)?
        } else {
            Journal::lock(path)?
        };
        self.gate.count_history(&journal.history);
        for warning in models
            .iter()
            .filter_map(|model| resume::warning(model, journal.history.get(model.name())?))
        {
            tracing::warn!("{}: {warning}", path.display());
        }
        Ok(journal)
    }

    /// Does `work` for each of each model's items: models side by side, each on as many threads as it may have calls
    /// in flight. Items are taken only as threads come free. The first error ends the run.
    pub fn for_each<Item, Items, E>(
        &self,
        models: &[Model],
        items: impl Fn(&Model) -> Items,
        work: impl Fn(&Model, Item) -> Result<(), E> + Sync,
    ) -> Result<(), E>
    where
        Items: Iterator<Item = Item> + Send,
        E: Send,
    {
        if self.limits.dry_run {
            // In order, so that the first request is always the same one.
            return models
                .iter()
                .try_for_each(|model| items(model).try_for_each(|item| work(model, item)));
        }
        let queues: Vec<_> = models
            .iter()
            .map(|model| (model, Mutex::new(items(model).fuse())))
            .collect();
        let failure = Mutex::new(None);
        thread::scope(|scope| {
            for (model, queue) in &queues {
                for _ in 0..concurrency(model) {
                    scope.spawn(|| self.work_through(queue, &failure, |item| work(model, item)));
                }
            }
        });
        models.iter().for_each(|model| self.gate.close(model));
        lock(&failure).take().map_or(Ok(()), Err)
    }

    /// One thread's share of a queue. It stops when any thread has failed.
    fn work_through<Item, E>(
        &self,
        queue: &Mutex<impl Iterator<Item = Item>>,
        failure: &Mutex<Option<E>>,
        work: impl Fn(Item) -> Result<(), E>,
    ) {
        while lock(failure).is_none() {
            let Some(item) = lock(queue).next() else {
                break;
            };
            if let Err(error) = work(item) {
                lock(failure).get_or_insert(error);
                self.interrupt();
            }
        }
    }

    /// Gives the journal's answer to a call, or else asks the model and saves what comes back. A reply that `accept`
    /// turns down, with its reason, is saved and asked for again.
    pub fn ask(
        &self,
        journal: &Journal,
        call: &Call,
        request: &Request,
        accept: impl Fn(&Reply) -> Result<(), String>,
    ) -> Result<Answer, Error> {
        self.ask_turn(journal, call, request, None, accept)
    }

    /// `replies` are the provider's earlier ones in a tool loop.
    fn ask_turn(
        &self,
        journal: &Journal,
        call: &Call,
        request: &Request,
        replies: Option<&[Value]>,
        accept: impl Fn(&Reply) -> Result<(), String>,
    ) -> Result<Answer, Error> {
        if let Some(record) = self.recall(journal, call)? {
            return Ok(Answer::Replied(Box::new(record)));
        }
        let model = call.model;
        let prepare = |remedies: &[Remedy]| chat::prepare(model, request, replies, remedies);
        let plain = prepare(&[]);
        let share = if self.batch_size.is_some() {
            batch::PRICE_SHARE
        } else {
            1.0
        };
        if self.limits.dry_run {
            lock(&self.plans)
                .entry(model.name().into())
                .or_default()
                .add(model, request, &plain, share);
            return Ok(Answer::Unanswered("not sent in a dry run".into()));
        }
        let estimate = model
            .price(plan::estimate(model, request, &plain))
            .map(|price| price * share);
        if let Some(answer) = self.ask_in_batch(journal, call, estimate, &accept, prepare)? {
            return Ok(answer);
        }
        let http = self.http()?;
        self.persist(journal, call, estimate, accept, |remedies| {
            let remedied = (!remedies.is_empty()).then(|| prepare(remedies));
            let prepared = remedied.as_ref().unwrap_or(&plain);
            (
                chat::send(http, model, prepared, self.limits.deadline),
                prepared.changes.clone(),
            )
        })
    }

    /// The journal's answer to a call, for callers who would rather not build a request that is not needed.
    pub fn recall(&self, journal: &Journal, call: &Call) -> Result<Option<Record>, Error> {
        let record = journal
            .find(&call.key())?
            .filter(|record| record.answer().is_some());
        if record.is_some() {
            self.gate.count_reuse(call.model);
        }
        Ok(record)
    }

    /// Transcribes speech. The record's `raw` holds `segments`, each with `start`, `end` and `text`.
    pub fn transcribe(
        &self,
        journal: &Journal,
        model: &Model,
        file_name: &str,
        audio: Vec<u8>,
    ) -> Result<Answer, Error> {
        let content = &digest_bytes(&audio);
        let call = Call {
            model,
            item: file_name,
            content,
            repeat: 0,
            notes: Value::Null,
            can_shrink: false,
        };
        if let Some(record) = self.recall(journal, &call)? {
            return Ok(Answer::Replied(Box::new(record)));
        }
        if self.limits.dry_run {
            lock(&self.plans)
                .entry(model.name().into())
                .or_default()
                .add_upload(audio.len());
            return Ok(Answer::Unanswered("not sent in a dry run".into()));
        }
        let (http, audio) = (self.http()?, Bytes::from(audio));
        self.persist(
            journal,
            &call,
            None,
            |_| Ok(()),
            |_| {
                (
                    chat::send_audio(http, model, file_name, &audio, self.limits.deadline),
                    Vec::new(),
                )
            },
        )
    }

    fn http(&self) -> Result<&Http, Error> {
        static STARTING: Mutex<()> = Mutex::new(());
        let _alone = lock(&STARTING);
        match self.http.get() {
            Some(http) => Ok(http),
            None => Http::new().map(|http| self.http.get_or_init(|| http)),
        }
    }

    /// Sends nothing more. Calls in flight are still waited for and saved.
    pub fn interrupt(&self) {
        self.gate.stop_all(Stop::Interrupted);
    }

    /// Why calls to a model ended early, if they did.
    pub fn stopped(&self, model: &Model) -> Option<Stop> {
        self.gate.stopped(model)
    }

    /// For work that calls no model, and so is not stopped by [`Session::interrupt`] itself.
    pub fn is_interrupted(&self) -> bool {
        self.gate.is_stopped()
    }

    pub fn is_dry_run(&self) -> bool {
        self.limits.dry_run
    }

    pub fn tally(&self) -> Tally {
        self.gate.tally()
    }

    /// What a dry run would have sent to a model.
    pub fn plan(&self, model: &Model) -> Plan {
        lock(&self.plans)
            .get(model.name())
            .cloned()
            .unwrap_or_default()
    }
}

fn record(
    call: &Call,
    Exchange {
        outcome,
        raw,
        usage,
    }: Exchange,
) -> Record {
    Record {
        format: files::FORMAT,
        key: call.key(),
        item: call.item.into(),
        repeat: call.repeat,
        model: call.model.name().into(),
        settings: call.model.settings(),
        address: call.model.address(),
        notes: call.notes.clone(),
        error: outcome.as_ref().err().map(|fault| fault.message.clone()),
        reply: outcome.ok(),
        provider: raw["provider"].as_str().map(str::to_owned),
        usage,
        cost: stated_cost(&raw["usage"])
            .or_else(|| call.model.price_with_cache(usage, &raw["usage"])),
        time: format!("{:.3}", jiff::Timestamp::now()),
        raw,
        ..Record::default()
    }
}

fn concurrency(model: &Model) -> usize {
    model
        .options
        .concurrency
        .unwrap_or(CONCURRENCY)
        .clamp(1, 1024)
}
