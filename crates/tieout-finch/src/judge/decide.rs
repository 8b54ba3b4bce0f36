//! From a ruling or from votes to an outcome.

use super::JudgeKind;
use crate::{Outcome, Ruling, Vote};

/// The outcome that needs no model, or `None` if a model must be asked.
pub(super) fn by_rules(kind: JudgeKind, ruling: Ruling) -> Option<Outcome> {
    use JudgeKind::{Cascade, Llm, Rules};
    Some(match (ruling, kind) {
        (Ruling::Excluded, _) => Outcome::Excluded,
        (Ruling::Missing, _) => Outcome::Missing,
        (Ruling::Unreadable, _) => Outcome::Fail,
        (Ruling::Crashed, _) => Outcome::Review,
        (Ruling::Interrupted, _) => Outcome::Unscored,
        (_, Llm) => return None,
        (Ruling::Untouched, _) => Outcome::Fail,
        (Ruling::Pass, _) => Outcome::Pass,
        // The rules cannot read the instruction, which may ask for formulas or allow another answer.
        (_, Cascade) => return None,
        (Ruling::PassWithNote, Rules) => Outcome::Pass,
        (Ruling::Fail, Rules) => Outcome::Fail,
        (Ruling::Review, Rules) => Outcome::Review,
    })
}

/// More than half of all the votes decide. Returns the reason too.
pub(super) fn by_votes(votes: &[Vote]) -> (Outcome, String) {
    if let Some(error) = votes.iter().find_map(|vote| vote.error.clone()) {
        return (Outcome::Unscored, error);
    }
    let verdicts = || votes.iter().filter_map(|vote| vote.verdict.as_ref());
    let count = |side| {
        verdicts()
            .filter(|verdict| verdict.passes() == side)
            .count()
    };
    let (passes, fails, torn) = (count(Some(true)), count(Some(false)), count(None));
    let (outcome, side) = match () {
        () if 2 * passes > votes.len() => (Outcome::Pass, Some(true)),
        () if 2 * fails > votes.len() => (Outcome::Fail, Some(false)),
        () => (Outcome::Review, None),
    };
    let deciding = verdicts()
        .find(|verdict| verdict.passes() == side)
        .or(verdicts().next());
    let analysis = deciding
        .map(|verdict| verdict.detailed_analysis.as_str())
        .unwrap_or_default();
    let reason = match (passes == votes.len() || fails == votes.len(), torn) {
        (true, _) => analysis.to_owned(),
        (false, 0) => format!("[votes: {passes} pass, {fails} fail] {analysis}"),
        (false, _) => {
            format!("[votes: {passes} pass, {fails} fail, {torn} contradicting itself] {analysis}")
        }
    };
    (outcome, reason)
}
