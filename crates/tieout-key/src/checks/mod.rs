//! A file for each kind of check. Each looks at a case and says what it sees; none of them scores.

mod benchmarks;
mod by_label;
mod cell;
mod cells;
pub(crate) mod chart;
pub(crate) mod colour;
mod convention;
pub(crate) mod extract;
mod fact;
pub(crate) mod live;
pub(crate) mod looks;
mod object;
mod preserved;
mod reading;
mod records;
mod table;
mod values;

use serde_json::Value as Json;
use tieout_compare::FindingKind;

use crate::case::Case;
use crate::key::{AnswerKey, Check, Rule};
use crate::observation::{Observation, Outcome, Problem};

/// The outcomes, in the order of the key's checks.
pub(crate) fn run_all<'a>(case: Case<'a>, key: &AnswerKey) -> Vec<Outcome<'a>> {
    let mut outcomes: Vec<Outcome> = key.checks.iter().map(|check| run(case, check)).collect();
    for (index, check) in key.checks.iter().enumerate() {
        if let Rule::Live(rule) = &check.rule {
            let named = key
                .checks
                .iter()
                .zip(&outcomes)
                .filter(|(check, _)| rule.checks.contains(&check.id));
            let outcome = live::check(case, rule, &named.collect::<Vec<_>>());
            outcomes[index] = weighed(case, check, outcome);
        }
    }
    outcomes
}

/// `live` rests on other checks, so it is left to [`run_all`].
pub(crate) fn run<'a>(case: Case<'a>, check: &Check) -> Outcome<'a> {
    let outcome = match &check.rule {
        Rule::Cells(rule) => cells::check(case, rule),
        Rule::Figure(rule) => table::check_figure(case, rule),
        Rule::Table(rule) => table::check(case, rule),
        Rule::Preserved(rule) => preserved::check(case, rule),
        Rule::Looks(rule) => looks::check(case, rule),
        Rule::Object(rule) => object::check(case, rule),
        Rule::Fact(rule) => fact::check(case, rule),
        Rule::Live(_) => Outcome::default(),
        Rule::Criterion(_) => {
            let problem = Problem::Doubt(FindingKind::NotCompared);
            Outcome::of(Some(Observation::new(
                problem,
                "a model's or a person's ruling",
                Json::Null,
            )))
        }
    };
    weighed(case, check, outcome)
}

/// Nothing is proved against an output where the task may not ask for it, or the reference is damaged.
fn weighed<'a>(case: Case<'a>, check: &Check, mut outcome: Outcome<'a>) -> Outcome<'a> {
    let reference_is_damaged = case
        .task
        .reference_books()
        .any(|book| book.workbook().damaged);
    if !check.certain || reference_is_damaged {
        outcome.doubt_all();
    }
    outcome
}
