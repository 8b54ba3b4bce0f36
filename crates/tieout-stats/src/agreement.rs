//! A judge's verdicts beside people's labels.

use serde::Serialize;

use crate::rate::{Estimate, Z, wilson};

/// Counts of verdicts against labels. "True" means that the label agrees with the judge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Confusion {
    pub true_pass: usize,
    pub false_pass: usize,
    pub false_fail: usize,
    pub true_fail: usize,
}

impl Confusion {
    pub fn add(&mut self, judge_passed: bool, label_passed: bool) {
        *match (judge_passed, label_passed) {
            (true, true) => &mut self.true_pass,
            (true, false) => &mut self.false_pass,
            (false, true) => &mut self.false_fail,
            (false, false) => &mut self.true_fail,
        } += 1;
    }

    pub fn total(&self) -> usize {
        self.true_pass + self.false_pass + self.false_fail + self.true_fail
    }

    pub fn agreement(&self) -> Option<Estimate> {
        share(self.true_pass + self.true_fail, self.total())
    }

    /// The share of the judge's passes that people pass.
    pub fn precision(&self) -> Option<Estimate> {
        share(self.true_pass, self.true_pass + self.false_pass)
    }

    /// The share of people's passes that the judge passes.
    pub fn recall(&self) -> Option<Estimate> {
        share(self.true_pass, self.true_pass + self.false_fail)
    }

    /// Cohen's kappa with its large-sample interval; `None` when chance alone would give full agreement.
    pub fn kappa(&self) -> Option<Estimate> {
        let total = self.total() as f64;
        let cell = [
            [self.true_pass, self.false_pass],
            [self.false_fail, self.true_fail],
        ]
        .map(|row| row.map(|count| count as f64 / total));
        let judge = [cell[0][0] + cell[0][1], cell[1][0] + cell[1][1]];
        let people = [cell[0][0] + cell[1][0], cell[0][1] + cell[1][1]];
        let chance = judge[0] * people[0] + judge[1] * people[1];
        if self.total() == 0 || chance >= 1.0 {
            return None;
        }
        let value = (cell[0][0] + cell[1][1] - chance) / (1.0 - chance);
        let agreeing: f64 = (0..2)
            .map(|i| cell[i][i] * (1.0 - (judge[i] + people[i]) * (1.0 - value)).powi(2))
            .sum();
        let differing: f64 = (0..2)
            .map(|i| cell[i][1 - i] * (people[i] + judge[1 - i]).powi(2))
            .sum();
        let variance = (agreeing + (1.0 - value).powi(2) * differing
            - (value - chance * (1.0 - value)).powi(2))
            / (total * (1.0 - chance).powi(2));
        let half = Z * variance.max(0.0).sqrt();
        let mut low = value - half;
        if self.false_pass + self.false_fail == 0 {
            // The variance vanishes at full agreement, however few the labels. Agreement's own bound does not.
            low = (self.agreement()?.ci95[0] - chance) / (1.0 - chance);
        }
        Some(Estimate {
            value,
            ci95: [low.max(-1.0), (value + half).min(1.0)],
        })
    }
}

fn share(part: usize, whole: usize) -> Option<Estimate> {
    wilson(part, whole).map(|ci95| Estimate {
        value: part as f64 / whole as f64,
        ci95,
    })
}

/// The items that got one verdict from the judge, and what people made of a random sample of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stratum {
    pub items: usize,
    pub labelled: usize,
    pub labelled_pass: usize,
    /// The pass rate to assume if none of these is labelled. The interval then spans every possibility.
    pub assumed: f64,
}

/// The pass rate that people would give: each verdict's share of the items, times the share of it that people pass.
/// The interval joins the labels' Wilson intervals with the sampling error of the items. `None` without any label.
pub fn corrected(strata: &[Stratum]) -> Option<Estimate> {
    let items = strata.iter().map(|stratum| stratum.items).sum::<usize>() as f64;
    if items == 0.0 || strata.iter().all(|stratum| stratum.labelled == 0) {
        return None;
    }
    let weight = |stratum: &Stratum| stratum.items as f64 / items;
    let rate = |stratum: &Stratum| {
        share(stratum.labelled_pass, stratum.labelled).map_or(stratum.assumed, |s| s.value)
    };
    let value: f64 = strata
        .iter()
        .map(|stratum| weight(stratum) * rate(stratum))
        .sum();
    let between: f64 = strata
        .iter()
        .map(|stratum| weight(stratum) * (rate(stratum) - value).powi(2))
        .sum();
    let reach = |side: usize| {
        let (mut squares, mut unknown) = (Z * Z * between / items, 0.0);
        for stratum in strata {
            match wilson(stratum.labelled_pass, stratum.labelled) {
                Some(interval) => {
                    squares += (weight(stratum) * (interval[side] - rate(stratum))).powi(2)
                }
                None => unknown += weight(stratum) * (side as f64 - rate(stratum)).abs(),
            }
        }
        squares.sqrt() + unknown
    };
    Some(Estimate {
        value,
        ci95: [(value - reach(0)).max(0.0), (value + reach(1)).min(1.0)],
    })
}
