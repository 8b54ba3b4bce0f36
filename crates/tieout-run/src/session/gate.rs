//! Decides when a call may start: by its model's lane, and by the money that is left.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::lane::{Lane, Stop};
use super::{Call, Limits, lock};
use crate::chat::{Fault, Remedy};
use crate::journal::History;
use crate::{Model, Record};

/// Sums of cents must not miss the cap by a rounding error.
const SLACK: f64 = 1e-9;

/// What a session has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    /// Answers that came from a model, and were saved.
    pub answered: usize,
    /// Answers that came from a journal.
    pub reused: usize,
    /// Attempts that brought no usable reply.
    pub errors: usize,
    /// Dollars, earlier runs included; `None` while no cost is known.
    pub spent: Option<f64>,
}

pub(super) struct Gate {
    state: Mutex<State>,
    changed: Condvar,
    max_cost: Option<f64>,
    spacing: Duration,
}

#[derive(Default)]
struct State {
    lanes: HashMap<String, Lane>,
    /// Each model's dearest call so far: what the next is assumed to cost.
    dearest: HashMap<String, f64>,
    tally: Tally,
    in_flight: usize,
    reserved: f64,
    /// Whether a call of unknown cost is in flight under a cap.
    probing: bool,
    stop: Option<Stop>,
}

/// The right to one attempt.
pub(super) struct Ticket {
    pub(super) remedies: Vec<Remedy>,
    started: Instant,
    reserved: Option<f64>,
}

impl State {
    fn lane(&mut self, model: &Model) -> &mut Lane {
        self.lanes
            .entry(model.name().into())
            .or_insert_with(|| Lane::new(super::concurrency(model)))
    }

    fn count(&mut self, call: &Call, record: &Record, fault: Option<&Fault>, again: bool) {
        if record.error.is_none() {
            self.tally.answered += 1;
        } else {
            self.tally.errors += 1;
        }
        if !again {
            let kind = fault.map(|fault| fault.kind);
            self.lane(call.model)
                .conclude(record.error.as_deref(), kind, call.can_shrink);
        }
    }

    fn pay(&mut self, model: &str, amount: f64, dearest: f64) {
        *self.tally.spent.get_or_insert(0.0) += amount;
        let known = self.dearest.entry(model.into()).or_insert(dearest);
        *known = known.max(dearest);
    }
}

impl Gate {
    pub(super) fn new(limits: &Limits) -> Self {
        Self {
            state: Mutex::default(),
            changed: Condvar::new(),
            max_cost: limits.max_cost,
            spacing: limits.spacing,
        }
    }

    pub(super) fn count_history(&self, history: &BTreeMap<String, History>) {
        let mut state = lock(&self.state);
        for (model, history) in history {
            // A fault that cost nothing says nothing about the price of an answer.
            if let Some(dearest) = history
                .dearest
                .filter(|cost| *cost > 0.0 || !history.settings.is_empty())
            {
                state.pay(model, history.spent, dearest);
            }
        }
    }

    pub(super) fn count_reuse(&self, model: &Model) {
        let mut state = lock(&self.state);
        state.tally.reused += 1;
        state.lane(model).answered += 1;
    }

    /// Waits until a call may start. `estimate` is its cost at the configured prices.
    pub(super) fn enter(
        &self,
        model: &Model,
        estimate: Option<f64>,
        not_before: Instant,
    ) -> Result<Ticket, Stop> {
        let mut state = lock(&self.state);
        loop {
            if let Some(stop) = state
                .lane(model)
                .stop
                .clone()
                .or_else(|| state.stop.clone())
            {
                return Err(state.lane(model).stop.insert(stop).clone());
            }
            let expected = [state.dearest.get(model.name()).copied(), estimate]
                .into_iter()
                .flatten()
                .reduce(f64::max);
            let mut affordable = true;
            if let Some(cap) = self.max_cost {
                let left = cap - state.tally.spent.unwrap_or(0.0) - state.reserved;
                affordable = !state.probing
                    && expected.map_or(left > SLACK, |expected| expected <= left + SLACK);
                if !affordable && state.in_flight == 0 {
                    state.lane(model).stop = Some(Stop::CostCap(cap));
                    continue;
                }
            }
            let now = Instant::now();
            let lane = state.lane(model);
            let wait = not_before
                .max(lane.not_before)
                .saturating_duration_since(now);
            if affordable && wait.is_zero() && lane.has_room() {
                lane.start(now + self.spacing);
                let remedies = lane.remedies.clone();
                state.in_flight += 1;
                state.reserved += expected.unwrap_or(0.0);
                state.probing = self.max_cost.is_some() && expected.is_none();
                return Ok(Ticket {
                    remedies,
                    started: now,
                    reserved: expected,
                });
            }
            let wait = if wait.is_zero() {
                Duration::from_secs(1)
            } else {
                wait
            };
            state = self
                .changed
                .wait_timeout(state, wait)
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
    }

    /// Settles an attempt. `again` says that the caller will make another.
    pub(super) fn leave(
        &self,
        ticket: Ticket,
        call: &Call,
        record: &Record,
        fault: Option<&Fault>,
        again: bool,
    ) {
        let mut state = lock(&self.state);
        state.in_flight -= 1;
        state.reserved -= ticket.reserved.unwrap_or(0.0);
        state.probing &= ticket.reserved.is_some();
        if let Some(cost) = record
            .cost
            .filter(|cost| *cost > 0.0 || record.reply.is_some())
        {
            state.pay(call.model.name(), cost, cost);
        } else if self.max_cost.is_some() && record.reply.is_some() && record.raw["error"].is_null()
        {
            // A reply that states no cost was not free, unless it came as an error.
            match ticket.reserved {
                Some(assumed) => state.pay(call.model.name(), assumed, assumed),
                None => state.lane(call.model).stop = Some(Stop::CostUnknown),
            }
        }
        state.lane(call.model).finish(ticket.started, fault);
        state.count(call, record, fault, again);
        self.changed.notify_all();
    }

    pub(super) fn close(&self, model: &Model) {
        lock(&self.state).lane(model).close();
    }

    pub(super) fn stop_all(&self, stop: Stop) {
        lock(&self.state).stop.get_or_insert(stop);
        self.changed.notify_all();
    }

    pub(super) fn stopped(&self, model: &Model) -> Option<Stop> {
        lock(&self.state).lane(model).stop.clone()
    }

    pub(super) fn is_stopped(&self) -> bool {
        lock(&self.state).stop.is_some()
    }

    pub(super) fn tally(&self) -> Tally {
        lock(&self.state).tally
    }
}

/// Whether a call may join a batch.
pub(super) enum Admission {
    /// With the dollars that are set aside for it.
    Granted(f64),
    /// Not until the batches of this round have told their cost.
    Later,
    Stopped(Stop),
}

/// Batches have no calls in flight to limit, but commit far more money at once.
impl Gate {
    /// `is_first` says that the model has no other call in this round.
    pub(super) fn admit(&self, model: &Model, estimate: Option<f64>, is_first: bool) -> Admission {
        let mut state = lock(&self.state);
        if let Some(stop) = state.lane(model).stop.clone().or(state.stop.clone()) {
            return Admission::Stopped(state.lane(model).stop.insert(stop).clone());
        }
        let dearest = state.dearest.get(model.name()).copied();
        let expected = dearest.unwrap_or(0.0).max(estimate.unwrap_or(0.0));
        if let Some(cap) = self.max_cost {
            if estimate.is_none() {
                return Admission::Stopped(
                    state.lane(model).stop.insert(Stop::CostUnknown).clone(),
                );
            }
            let left = cap - state.tally.spent.unwrap_or(0.0);
            // A round leaves half of the money unused, for calls that turn out dearer than any before them.
            let allowed = if is_first { left } else { left / 2.0 };
            if state.reserved + expected > allowed + SLACK || dearest.is_none() && !is_first {
                return Admission::Later;
            }
        }
        state.reserved += expected;
        Admission::Granted(expected)
    }

    /// Between rounds, only batches that are still out hold money.
    pub(super) fn set_reserved(&self, dollars: f64) {
        lock(&self.state).reserved = dollars;
    }

    pub(super) fn pay(&self, model: &Model, cost: f64) {
        lock(&self.state).pay(model.name(), cost, cost);
    }

    /// Learns from a batch's result, which was paid for when it arrived.
    pub(super) fn settle(&self, call: &Call, record: &Record, fault: Option<&Fault>, again: bool) {
        let mut state = lock(&self.state);
        let now = Instant::now();
        state.lane(call.model).start(now);
        state.lane(call.model).finish(now, fault);
        state.count(call, record, fault, again);
    }

    pub(super) fn remedies(&self, model: &Model) -> Vec<Remedy> {
        lock(&self.state).lane(model).remedies.clone()
    }

    pub(super) fn stop(&self, model: &Model, stop: Stop) {
        lock(&self.state).lane(model).stop.get_or_insert(stop);
    }

    /// Waits, unless the run is stopped first.
    pub(super) fn pause(&self, time: Duration) -> Result<(), Stop> {
        let waited = self
            .changed
            .wait_timeout_while(lock(&self.state), time, |state| state.stop.is_none());
        let (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
        state.stop.clone().map_or(Ok(()), Err)
    }

    /// Each round finds the answers of those before it in the journal, which is no reuse of an earlier run's.
    pub(super) fn set_reused(&self, reused: usize) {
        lock(&self.state).tally.reused = reused;
    }
}
