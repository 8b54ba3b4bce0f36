//! `live`: with some inputs changed in both workbooks, the output's results still equal the reference's.

mod calculator;
mod inputs;
mod trial;
mod upstream;

use rustc_hash::FxHashMap;
use tieout_compare::FindingKind as Kind;

pub(crate) use self::inputs::find_input;
use self::inputs::{Input, locate};
use self::trial::{Compared, Trial};
pub(crate) use self::upstream::upstream;
use crate::case::Case;
use crate::key::{Check, Live};
use crate::observation::Problem::{Doubt, Fault};
use crate::observation::{Item, Observation, Outcome, Sighting};
use crate::score::Status;

pub(super) fn check<'a>(
    case: Case<'a>,
    rule: &Live,
    named: &[(&Check, &Outcome<'a>)],
) -> Outcome<'a> {
    let mut results = Vec::new();
    let mut unseen = None;
    for (check, outcome) in named {
        if outcome.status() == Status::Unmet {
            let expected = format!("{} to be right before inputs change", check.title());
            return Outcome::of(Some(Observation::new(
                Fault(Kind::Downstream),
                expected,
                "it is not",
            )));
        }
        let ours: FxHashMap<Item, Sighting> = outcome
            .sightings
            .iter()
            .map(|sighting| (sighting.item, *sighting))
            .collect();
        for theirs in super::run(case.of_reference(), check).sightings {
            match ours.get(&theirs.item) {
                Some(ours) => results.push(Compared {
                    theirs,
                    ours: *ours,
                }),
                None if outcome.status() == Status::Undecided => unseen = Some(check.title()),
                None => {}
            }
        }
    }
    results
        .retain(|result| case.reference.books[result.theirs.book].has_formula(result.theirs.place));
    let inputs: Vec<Input> = rule
        .inputs
        .iter()
        .filter_map(|(name, value)| locate(case, name, value.value()))
        .collect();
    let mut outcome = Trial::new(case).run(&inputs, &results);
    if let Some(title) = unseen {
        outcome.count(Some(Observation::new(
            Doubt(Kind::NotCompared),
            format!("the cells of {title}"),
            "not all were found",
        )));
    }
    if inputs.is_empty() && !rule.inputs.is_empty() && outcome.status() == Status::Met {
        outcome.count(Some(Observation::new(
            Doubt(Kind::NotCompared),
            "the inputs",
            "none of them was found in the output",
        )));
    }
    outcome
}
