//! Attempts at one call.

use std::time::Instant;

use super::{ATTEMPTS, Answer, Call, PAID_ATTEMPTS, Session, lane, record};
use crate::chat::{Exchange, Fault, FaultKind, Remedy};
use crate::{Error, Journal, Record, Reply, http};

impl Session {
    /// Makes attempts until one is accepted, none is left, or another could not help.
    pub(super) fn persist(
        &self,
        journal: &Journal,
        call: &Call,
        estimate: Option<f64>,
        accept: impl Fn(&Reply) -> Result<(), String>,
        attempt: impl Fn(&[Remedy]) -> (Exchange, Vec<String>),
    ) -> Result<Answer, Error> {
        let (mut attempts, mut unusable, mut seconds) = (0, 0, 0.0);
        let mut not_before = Instant::now();
        loop {
            let ticket = match self.gate.enter(call.model, estimate, not_before) {
                Ok(ticket) => ticket,
                Err(stop) => return Ok(Answer::Unanswered(stop.to_string())),
            };
            let started = Instant::now();
            let (exchange, changes) = attempt(&ticket.remedies);
            seconds += started.elapsed().as_secs_f64();
            let fault = exchange.outcome.as_ref().err().cloned();
            let mut record = Record {
                changes,
                seconds,
                attempts: attempts + 1,
                ..record(call, exchange)
            };
            if let Some(reason) = record.reply.as_ref().and_then(|reply| accept(reply).err()) {
                (record.error, unusable) = (Some(reason), unusable + 1);
            }
            let kind = fault.as_ref().map(|fault| fault.kind);
            // Finding out what form the provider wants is no failed attempt.
            let learned = matches!(kind, Some(FaultKind::Needs(remedy)) if !ticket.remedies.contains(&remedy));
            attempts += u32::from(!learned);
            let again = learned
                || record.error.is_some()
                    && kind.is_none_or(FaultKind::may_pass)
                    && attempts < self.limits.attempts.unwrap_or(ATTEMPTS)
                    && unusable < self.limits.attempts.unwrap_or(PAID_ATTEMPTS);
            let saved = if again && record.reply.is_none() && record.cost.is_none() {
                Ok(())
            } else {
                journal.append(&record).inspect_err(|_| self.interrupt())
            };
            self.gate
                .leave(ticket, call, &record, fault.as_ref(), again);
            saved?;
            let Some(error) = &record.error else {
                return Ok(Answer::Replied(Box::new(record)));
            };
            tracing::debug!(
                "{} on {}, attempt {attempts}: {error}",
                call.model.name(),
                call.item
            );
            match fault {
                Some(Fault {
                    kind: FaultKind::TooLong,
                    message,
                    ..
                }) => return Ok(Answer::TooLong(message)),
                _ if !again => return Ok(Answer::Unanswered(error.clone())),
                Some(fault) if !learned => {
                    let wait = fault.retry_after.map_or_else(
                        || http::back_off(attempts),
                        |asked| asked.min(lane::PATIENCE),
                    );
                    not_before = Instant::now() + wait;
                }
                _ => {}
            }
        }
    }
}
