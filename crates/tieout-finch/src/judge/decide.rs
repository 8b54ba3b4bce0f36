//! From a ruling or from votes to an outcome.

use tieout_key::{Checklist, Status};

use crate::{CheckVote, Hearing, JudgeKind, Outcome, Ruling, Verdict, Vote};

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
    let verdicts: Vec<&Verdict> = votes
        .iter()
        .filter_map(|vote| vote.verdict.as_ref())
        .collect();
    let [passes, fails, torn] = [Some(true), Some(false), None].map(|side| {
        verdicts
            .iter()
            .filter(|verdict| verdict.passes() == side)
            .count()
    });
    let (outcome, side) = if 2 * passes > votes.len() {
        (Outcome::Pass, Some(true))
    } else if 2 * fails > votes.len() {
        (Outcome::Fail, Some(false))
    } else {
        (Outcome::Review, None)
    };
    let deciding = verdicts
        .iter()
        .find(|verdict| verdict.passes() == side)
        .or(verdicts.first());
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

/// More than half of all votes on a check decide it, and what the rules have proved stays. Gives the reasons.
pub(super) fn checks_by_votes(
    checklist: &mut Checklist,
    hearings: &[Hearing],
    judges: &str,
) -> Vec<String> {
    let mut reasons = Vec::new();
    for check in checklist
        .checks
        .iter_mut()
        .filter(|check| check.status == Status::Undecided)
    {
        let answers = hearings.iter().flat_map(|hearing| &hearing.answers);
        let votes: Vec<&CheckVote> = answers.filter(|vote| vote.check == check.id).collect();
        let majority = votes.iter().find(|vote| {
            2 * votes
                .iter()
                .filter(|other| other.status == vote.status)
                .count()
                > votes.len()
        });
        match majority {
            Some(vote) if vote.status != Status::Undecided => {
                check.rule(vote.status == Status::Met, judges);
                let word = if vote.status == Status::Met {
                    "met"
                } else {
                    "not met"
                };
                reasons.push(format!("{}: {word}. {}", check.asks, vote.reason));
            }
            Some(vote) => reasons.push(format!(
                "{}: undecided. {}",
                check.asks,
                vote.void.as_ref().unwrap_or(&vote.reason)
            )),
            None => reasons.push(format!(
                "{}: undecided. The votes have no majority.",
                check.asks
            )),
        }
    }
    checklist.rescore();
    reasons
}
