//! How hard one model may be pressed, and when to give it up.

use std::time::{Duration, Instant};

use crate::chat::{Fault, FaultKind, Remedy};

/// The longest wait that a provider may ask for.
pub(super) const PATIENCE: Duration = Duration::from_secs(120);
/// This many refusals, if they also outnumber the answers, show a fault in the setup and not in a few items.
const REFUSALS: usize = 5;
/// This many calls in a row that used up their attempts show an outage.
const FAILURES: usize = 16;

/// Why calls to a model ended early.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Stop {
    #[error("interrupted")]
    Interrupted,
    #[error("another call could pass --max-cost {0}; raise it to go on")]
    CostCap(f64),
    #[error(
        "its replies state no cost, so --max-cost cannot be kept; \
         give --input-price and --output-price, or leave out --max-cost"
    )]
    CostUnknown,
    /// A bad key or no credit.
    #[error("{0}")]
    Account(String),
    /// The items that were answered are no fair sample, so no score should be given for them.
    #[error("the provider refuses too many requests: {0}")]
    Refused(String),
    #[error("the provider gives no usable reply: {0}")]
    Outage(String),
}

pub(super) struct Lane {
    most: f64,
    /// Calls allowed at once: halved by a rate limit, and raised by one for each round of answers.
    window: f64,
    shrunk: Option<Instant>,
    in_flight: usize,
    refused: usize,
    last_refusal: String,
    failed_in_a_row: usize,
    pub(super) answered: usize,
    pub(super) not_before: Instant,
    pub(super) remedies: Vec<Remedy>,
    pub(super) stop: Option<Stop>,
}

impl Lane {
    pub(super) fn new(concurrency: usize) -> Self {
        Self {
            most: concurrency as f64,
            window: concurrency as f64,
            shrunk: None,
            in_flight: 0,
            refused: 0,
            last_refusal: String::new(),
            failed_in_a_row: 0,
            answered: 0,
            not_before: Instant::now(),
            remedies: Vec::new(),
            stop: None,
        }
    }

    pub(super) fn has_room(&self) -> bool {
        self.in_flight < self.window as usize
    }

    pub(super) fn start(&mut self, next: Instant) {
        self.in_flight += 1;
        self.not_before = next;
    }

    /// Learns from one attempt.
    pub(super) fn finish(&mut self, started: Instant, fault: Option<&Fault>) {
        self.in_flight -= 1;
        let Some(fault) = fault else {
            self.window = (self.window + 1.0 / self.window).min(self.most);
            return;
        };
        match fault.kind {
            // Calls that were already in flight tell of the same limit, not of a lower one.
            FaultKind::Throttled if self.shrunk.is_none_or(|shrunk| started >= shrunk) => {
                self.window = (self.window / 2.0).max(1.0);
                self.shrunk = Some(Instant::now());
            }
            FaultKind::Needs(remedy) if !self.remedies.contains(&remedy) => {
                self.remedies.push(remedy)
            }
            FaultKind::Account => self.stop = Some(Stop::Account(fault.message.clone())),
            _ => {}
        }
        if let Some(wait) = fault.retry_after.filter(|wait| *wait > PATIENCE) {
            let message = format!(
                "{} (it asks for a wait of {} s)",
                fault.message,
                wait.as_secs()
            );
            self.stop.get_or_insert(Stop::Outage(message));
        }
    }

    /// With no items left to wait for, fewer refusals are enough to show that the answers are no fair sample.
    pub(super) fn close(&mut self) {
        if self.refused > 1 && self.refused >= self.answered {
            self.stop
                .get_or_insert(Stop::Refused(self.last_refusal.clone()));
        }
    }

    /// Learns from a call's last attempt.
    pub(super) fn conclude(
        &mut self,
        error: Option<&str>,
        kind: Option<FaultKind>,
        can_shrink: bool,
    ) {
        let Some(error) = error else {
            self.answered += 1;
            self.failed_in_a_row = 0;
            return;
        };
        match kind {
            Some(FaultKind::TooLong) if can_shrink => {}
            Some(FaultKind::Account | FaultKind::Filtered | FaultKind::Malformed) => {}
            Some(FaultKind::Refused | FaultKind::Needs(_) | FaultKind::TooLong) => {
                (self.refused, self.last_refusal) = (self.refused + 1, error.into());
                if self.refused >= REFUSALS && self.refused > self.answered {
                    self.stop.get_or_insert(Stop::Refused(error.into()));
                }
            }
            Some(FaultKind::Passing | FaultKind::Throttled) | None => {
                self.failed_in_a_row += 1;
                // A model that has never answered is given up sooner: its address is probably wrong.
                let unreachable = self.answered == 0 && kind.is_some();
                if self.failed_in_a_row >= if unreachable { FAILURES / 2 } else { FAILURES } {
                    self.stop.get_or_insert(Stop::Outage(error.into()));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn attempt(lane: &mut Lane, started: Instant, fault: Option<&Fault>) {
        lane.start(started);
        lane.finish(started, fault);
    }

    #[test]
    fn a_burst_of_rate_limits_halves_the_window_once_and_answers_restore_it() {
        let mut lane = Lane::new(16);
        let started = Instant::now() - Duration::from_millis(1);
        (0..10).for_each(|_| {
            attempt(
                &mut lane,
                started,
                Some(&Fault::new(FaultKind::Throttled, "429")),
            )
        });
        assert_eq!(lane.window, 8.0);
        (0..200).for_each(|_| attempt(&mut lane, Instant::now(), None));
        assert_eq!(lane.window, 16.0);
    }

    #[test]
    fn a_short_run_that_is_half_refused_is_no_fair_sample() {
        let mut lane = Lane::new(1);
        (0..3).for_each(|_| lane.conclude(None, None, false));
        (0..3).for_each(|_| lane.conclude(Some("no history"), Some(FaultKind::Refused), false));
        lane.close();
        assert_eq!(lane.stop, Some(Stop::Refused("no history".into())));
    }

    #[test]
    fn a_few_refused_items_among_many_answers_stop_nothing() {
        let mut lane = Lane::new(1);
        (0..20).for_each(|_| lane.conclude(None, None, false));
        (0..10).for_each(|_| lane.conclude(Some("bad image"), Some(FaultKind::Refused), false));
        assert_eq!(lane.stop, None);
    }
}
