//! Keeps the runs of a command within `--max-cost`, by assuming that each costs as much as the dearest so far.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

pub(super) struct Budget {
    cap: Option<f64>,
    spending: Mutex<Spending>,
    changed: Condvar,
}

#[derive(Default)]
struct Spending {
    spent: f64,
    dearest: Option<f64>,
    running: usize,
    stop: Option<Stop>,
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum Stop {
    #[error("another task could pass --max-cost {0}; raise it to go on")]
    Cap(f64),
    #[error(
        "it states no cost, so --max-cost cannot be kept; have it print {{\"total_cost_usd\": 0.12}} on a line, \
         or leave out --max-cost"
    )]
    CostUnknown,
}

/// The right to one run.
pub(super) struct Admission<'a>(&'a Budget);

impl Budget {
    pub(super) fn new(cap: Option<f64>, earlier_costs: &[f64]) -> Self {
        let spending = Spending {
            spent: earlier_costs.iter().sum(),
            dearest: earlier_costs.iter().copied().reduce(f64::max),
            ..Spending::default()
        };
        Self {
            cap,
            spending: Mutex::new(spending),
            changed: Condvar::new(),
        }
    }

    /// Waits until another run may start. `None` if none ever may.
    pub(super) fn admit(&self) -> Option<Admission<'_>> {
        let mut spending = self.spending();
        while let Some(cap) = self.cap {
            if spending.stop.is_some() {
                return None;
            }
            if spending.affords_another(cap) {
                break;
            }
            if spending.running == 0 {
                spending.stop = Some(Stop::Cap(cap));
                return None;
            }
            spending = (self.changed.wait(spending)).unwrap_or_else(PoisonError::into_inner);
        }
        spending.running += 1;
        Some(Admission(self))
    }

    pub(super) fn stop(&self) -> Option<Stop> {
        self.spending().stop
    }

    fn spending(&self) -> MutexGuard<'_, Spending> {
        self.spending.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Spending {
    fn affords_another(&self, cap: f64) -> bool {
        match self.dearest {
            // Sums of cents must not miss the cap by a rounding error.
            Some(dearest) => self.spent + dearest * (self.running + 1) as f64 <= cap + 1e-9,
            None => self.running == 0 && cap > 0.0,
        }
    }
}

impl Admission<'_> {
    pub(super) fn pay(&mut self, cost: Option<f64>) {
        let mut spending = self.0.spending();
        // A run that was cut short states no cost, and was not free.
        match cost.or(spending.dearest) {
            Some(cost) => {
                spending.spent += cost;
                spending.dearest = Some(spending.dearest.map_or(cost, |most| most.max(cost)));
            }
            None if self.0.cap.is_some() => spending.stop = Some(Stop::CostUnknown),
            None => {}
        }
    }
}

impl Drop for Admission<'_> {
    fn drop(&mut self) {
        self.0.spending().running -= 1;
        self.0.changed.notify_all();
    }
}
