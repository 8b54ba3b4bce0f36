//! Sending the queued batches, waiting for them, and bringing their results home.

use std::collections::HashSet;
use std::io::{Read, Seek};
use std::mem;
use std::time::Duration;

use super::ledger::{Ledger, Sent};
use super::service::{Ended, Service};
use super::{Arrival, Draft, PRICE_SHARE, WAITING};
use crate::chat::{Fault, FaultKind};
use crate::models::stated_cost;
use crate::session::{lock, record};
use crate::{Api, Call, Error, Journal, Model, Record, Session, Stop};

/// The wait between two looks at the batches doubles from the first of these to the second.
const WAITS: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(60)];

impl Session {
    /// Calls `pass`, which goes over the caller's items, until it leaves no call for a batch, and gives what it last
    /// returned. Batches that an earlier run sent are waited for first, whether or not this one sends any.
    pub fn in_rounds<T>(
        &self,
        journals: &[&Journal],
        models: &[Model],
        mut pass: impl FnMut() -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.limits.dry_run {
            return pass();
        }
        let mut reused = None;
        loop {
            let collected = self.wait_for_batches(journals, models)?;
            let result = pass()?;
            self.gate
                .set_reused(*reused.get_or_insert(self.tally().reused));
            self.close_batches(journals, &collected)?;
            let (queue, put_off) = {
                let mut batches = lock(&self.batches);
                (
                    mem::take(&mut batches.queue),
                    mem::take(&mut batches.put_off),
                )
            };
            if queue.is_empty() {
                for model in models.iter().filter(|model| put_off.contains(model.name())) {
                    self.gate.stop(
                        model,
                        Stop::CostCap(self.limits.max_cost.unwrap_or_default()),
                    );
                }
                return Ok(result);
            }
            for draft in queue {
                self.submit(draft)?;
            }
        }
    }

    fn service<'a>(&'a self, model: &'a Model, api: Api) -> Result<Service<'a>, Error> {
        Ok(Service {
            http: self.http()?,
            model,
            api,
            deadline: self.limits.deadline,
        })
    }

    fn submit(&self, draft: Draft) -> Result<(), Error> {
        let Draft {
            journal,
            model,
            api,
            mut lines,
            calls,
            ..
        } = draft;
        if let Err(stop) = self.gate.pause(Duration::ZERO) {
            self.gate.stop(&model, stop);
        }
        if self.stopped(&model).is_none() {
            let mut content = Vec::new();
            let read = lines
                .rewind()
                .and_then(|()| lines.read_to_end(&mut content));
            read.map_err(Error::io("read a batch in", &std::env::temp_dir()))?;
            match self.service(&model, api)?.submit(content) {
                Ok(id) => {
                    tracing::info!(
                        "sent {} calls to {} as batch {id}",
                        calls.len(),
                        model.name()
                    );
                    let mut ledger = Ledger::read(&journal)?;
                    ledger.batches.push(Sent {
                        id,
                        model: model.name().into(),
                        settings: model.settings(),
                        api,
                        calls,
                    });
                    return ledger.save(&journal);
                }
                Err(fault) => self.give_up(&model, &fault, "a batch cannot be sent"),
            }
        }
        // Asked again, these calls say why their model stopped.
        let mut batches = lock(&self.batches);
        for key in calls.into_keys() {
            batches.held.remove(&(journal.clone(), key));
        }
        Ok(())
    }

    fn give_up(&self, model: &Model, fault: &Fault, what: &str) {
        let stop = match fault.kind {
            FaultKind::Account => Stop::Account(fault.message.clone()),
            _ => Stop::Outage(format!("{what}: {}", fault.message)),
        };
        self.gate.stop(model, stop);
    }

    /// Gives the ids of the batches whose results have arrived.
    fn wait_for_batches(
        &self,
        journals: &[&Journal],
        models: &[Model],
    ) -> Result<HashSet<String>, Error> {
        let mut out = Vec::new();
        for journal in journals {
            for sent in Ledger::read(journal.path())?.batches {
                let slots = sent
                    .calls
                    .keys()
                    .map(|key| (journal.path().to_owned(), key.clone()));
                lock(&self.batches)
                    .held
                    .extend(slots.map(|slot| (slot, WAITING.into())));
                let model = models.iter().find(|model| sent.is_for(model));
                if model.is_none() {
                    tracing::warn!(
                        "batch {} of {} stays out: name that model with the same settings to collect it",
                        sent.id,
                        sent.model
                    );
                }
                out.push((*journal, sent, model));
            }
        }
        let (mut collected, mut wait) = (HashSet::new(), WAITS[0]);
        loop {
            let mut running = 0;
            for (journal, sent, waited_for) in &mut out {
                let Some(model) = waited_for.take() else {
                    continue;
                };
                match self.service(model, sent.api)?.collect(&sent.id) {
                    Ok(Some(ended)) => {
                        self.receive(journal, model, sent, ended)?;
                        collected.insert(sent.id.clone());
                    }
                    Ok(None) => (*waited_for, running) = (Some(model), running + 1),
                    Err(fault) => {
                        let ledger = Ledger::path(journal.path());
                        self.give_up(
                            model,
                            &fault,
                            &format!(
                                "batch {}, which {} lists, cannot be read",
                                sent.id,
                                ledger.display()
                            ),
                        );
                    }
                }
            }
            if running == 0 {
                break;
            }
            if wait == WAITS[0] {
                tracing::info!(
                    "waiting for {running} batches; you can stop with Ctrl-C, and the same command continues"
                );
            }
            if let Err(stop) = self.gate.pause(wait) {
                models
                    .iter()
                    .for_each(|model| self.gate.stop(model, stop.clone()));
                break;
            }
            wait = (wait * 2).min(WAITS[1]);
        }
        let still_out = out
            .iter()
            .filter(|(_, sent, _)| !collected.contains(&sent.id));
        let calls = still_out.flat_map(|(_, sent, _)| sent.calls.values());
        self.gate
            .set_reserved(calls.map(|call| call.reserved).sum());
        Ok(collected)
    }

    fn receive(
        &self,
        journal: &Journal,
        model: &Model,
        sent: &Sent,
        ended: Ended,
    ) -> Result<(), Error> {
        let mut batches = lock(&self.batches);
        let mut unrun: HashSet<&String> = sent.calls.keys().collect();
        let id = sent.id.as_str();
        for (key, exchange) in ended.results {
            let Some(queued) = sent.calls.get(&key) else {
                continue;
            };
            if !unrun.remove(&key) {
                continue;
            }
            let slot = (journal.path().to_owned(), key.clone());
            batches.held.remove(&slot);
            // A run that was killed may have journalled some of these results already.
            if journal
                .find(&key)?
                .is_some_and(|saved| saved.notes["batch"] == id)
            {
                continue;
            }
            let notes = queued.notes.clone();
            let call = Call {
                model,
                item: &queued.item,
                content: "",
                repeat: queued.repeat,
                notes,
                can_shrink: false,
            };
            let fault = exchange.outcome.as_ref().err().cloned();
            let mut record = Record {
                key,
                changes: queued.changes.clone(),
                attempts: 1,
                ..record(&call, exchange)
            };
            if !record.notes.is_object() {
                record.notes = serde_json::json!({"about": record.notes});
            }
            record.notes["batch"] = id.into();
            if stated_cost(&record.raw["usage"]).is_none() {
                record.cost = record.cost.map(|cost| cost * PRICE_SHARE);
            }
            match record.cost {
                Some(cost) => self.gate.pay(model, cost),
                // A reply that states no cost was not free.
                None if record.reply.is_some() && self.limits.max_cost.is_some() => {
                    self.gate.pay(model, queued.reserved)
                }
                None => {}
            }
            batches.arrived.insert(
                slot,
                Arrival {
                    record,
                    fault,
                    bytes: queued.bytes,
                },
            );
        }
        if !unrun.is_empty() {
            // Someone may have cancelled it, so only a new command sends these again.
            let why = format!(
                "batch {id} {} without running it; the same command sends it again",
                ended.status
            );
            tracing::warn!(
                "batch {id} {} with {} of its {} calls not run",
                ended.status,
                unrun.len(),
                sent.calls.len()
            );
            let slots = unrun
                .into_iter()
                .map(|key| (journal.path().to_owned(), key.clone()));
            batches.held.extend(slots.map(|slot| (slot, why.clone())));
        }
        Ok(())
    }

    /// Journals the results that no caller asked for, and only then forgets their batches.
    fn close_batches(
        &self,
        journals: &[&Journal],
        collected: &HashSet<String>,
    ) -> Result<(), Error> {
        if collected.is_empty() {
            return Ok(());
        }
        let arrived = mem::take(&mut lock(&self.batches).arrived);
        for journal in journals {
            for (_, arrival) in arrived
                .iter()
                .filter(|((path, _), _)| path == journal.path())
            {
                journal.append(&arrival.record)?;
            }
            let mut ledger = Ledger::read(journal.path())?;
            ledger.batches.retain(|sent| !collected.contains(&sent.id));
            ledger.save(journal.path())?;
        }
        Ok(())
    }
}
