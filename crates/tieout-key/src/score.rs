//! From the results of checks to a verdict and credit. This is the only policy.

use serde::{Deserialize, Serialize};
use tieout_compare::{Finding, Verdict};

use crate::key::{Check, Kind};

/// Who decides a check, unless a model or a person does.
pub const BY_RULES: &str = "rules";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    Met,
    Unmet,
    Undecided,
}

/// How one check came out. It repeats what scoring needs of the check, so that saved results can be scored again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CheckResult {
    pub id: String,
    pub kind: Kind,
    pub asks: String,
    pub required: bool,
    pub weight: f64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<String>,
    pub status: Status,
    /// The share of this check that is earned: 1 if it is met, 0 if it is undecided.
    pub credit: f64,
    /// `rules`, `person`, or the judging models' names.
    pub decided_by: String,
    pub findings: Vec<Finding>,
}

/// All the checks of one output, with the credit that they earn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Checklist {
    pub credit: f64,
    pub credit_high: f64,
    pub checks: Vec<CheckResult>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass_at: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    pub verdict: Verdict,
    /// The weighted share met, counting undecided checks against the output.
    pub credit: f64,
    /// The same, counting them in its favour.
    pub credit_high: f64,
}

impl CheckResult {
    /// A result by the rules, with no findings and no partial credit.
    pub fn new(check: &Check, status: Status) -> Self {
        Self {
            id: check.id.clone(),
            kind: check.rule.kind(),
            asks: check.title().into_owned(),
            required: check.required,
            weight: check.weight,
            gates: check.gates.clone(),
            status,
            credit: f64::from(status == Status::Met),
            decided_by: BY_RULES.into(),
            findings: Vec::new(),
        }
    }

    /// Records a model's or a person's ruling. Call [`Checklist::rescore`] afterwards.
    pub fn rule(&mut self, met: bool, by: &str) {
        if met || self.status != Status::Unmet {
            self.credit = f64::from(met);
        }
        self.status = if met { Status::Met } else { Status::Unmet };
        self.decided_by = by.into();
    }

    /// Whether it came out against the output. Meeting a check of negative weight does.
    pub fn is_against(&self) -> bool {
        let bad = if self.weight < 0.0 {
            Status::Met
        } else {
            Status::Unmet
        };
        self.status == bad
    }

    fn share(&self, doubt: Doubt) -> f64 {
        match self.status {
            Status::Met => 1.0,
            Status::Unmet => self.credit,
            Status::Undecided => f64::from((doubt == Doubt::InFavour) == (self.weight >= 0.0)),
        }
    }

    fn shuts_its_gates(&self, doubt: Doubt) -> bool {
        self.is_against()
            || (self.status == Status::Undecided && doubt == Doubt::Against && self.weight > 0.0)
    }
}

impl Checklist {
    pub fn new(checks: Vec<CheckResult>, pass_at: Option<f64>) -> Self {
        let mut checklist = Self {
            credit: 0.0,
            credit_high: 0.0,
            checks,
            pass_at,
        };
        checklist.rescore();
        checklist
    }

    /// Brings the credit up to date with the checks.
    pub fn rescore(&mut self) {
        let score = score(&self.checks, self.pass_at);
        (self.credit, self.credit_high) = (score.credit, score.credit_high);
    }

    pub fn verdict(&self) -> Verdict {
        score(&self.checks, self.pass_at).verdict
    }
}

/// How undecided checks are counted.
#[derive(Clone, Copy, PartialEq)]
enum Doubt {
    Against,
    InFavour,
}

/// `fail` if a required check is unmet, `pass` if all are met, else `review`. With `pass_at`, the credit decides.
pub fn score(results: &[CheckResult], pass_at: Option<f64>) -> Score {
    let credit_high = credit(results, Doubt::InFavour);
    let credit = credit(results, Doubt::Against);
    let required = results.iter().filter(|result| result.required);
    let verdict = match pass_at {
        Some(mark) if credit >= mark => Verdict::Pass,
        Some(mark) if credit_high < mark => Verdict::Fail,
        Some(_) => Verdict::Review,
        None if required.clone().any(CheckResult::is_against) => Verdict::Fail,
        None if required
            .clone()
            .any(|result| result.status == Status::Undecided) =>
        {
            Verdict::Review
        }
        None => Verdict::Pass,
    };
    Score {
        verdict,
        credit,
        credit_high,
    }
}

fn credit(results: &[CheckResult], doubt: Doubt) -> f64 {
    let shut: Vec<&String> = results
        .iter()
        .filter(|result| result.shuts_its_gates(doubt))
        .flat_map(|result| &result.gates)
        .collect();
    let (mut earned, mut possible) = (0.0, 0.0);
    for result in results {
        let share = result.share(doubt);
        if result.kind == Kind::Preserved {
            // Leaving things alone is no work, so it earns nothing. Damage adds to what was not earned.
            possible += result.weight.abs() * (1.0 - share);
        } else if result.weight < 0.0 {
            earned += result.weight * share;
        } else {
            possible += result.weight;
            if !shut.contains(&&result.id) {
                earned += result.weight * share;
            }
        }
    }
    if possible == 0.0 {
        return 0.0;
    }
    // Rounded, so that 60 points of 100 reach a mark of 0.6 in whatever order they are added.
    ((earned / possible).clamp(0.0, 1.0) * 1e9).round() / 1e9
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Met => "met",
            Self::Unmet => "unmet",
            Self::Undecided => "undecided",
        })
    }
}
