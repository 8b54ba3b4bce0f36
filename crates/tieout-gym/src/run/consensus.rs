//! Steps at which most models agree with each other against the reference. The reference is then the likelier fault.

use super::Score;
use crate::scoring::matching;
use crate::{Action, Rules};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Consensus {
    /// What they do instead.
    pub actions: Vec<Action>,
    /// Their positions among the models that were given.
    pub models: Vec<usize>,
    /// The models with a scored reply.
    pub out_of: usize,
}

impl Consensus {
    /// `models` holds each model's rollouts at one step. A model agrees if most of its scored rollouts do.
    pub fn among(models: &[&[Score]], rules: &Rules) -> Option<Self> {
        let out_of = models.iter().filter(|scores| scored(scores) > 0).count();
        let mut best: Option<Self> = None;
        // One rollout of each model is tried: where most of them agree, that is nearly always among them.
        for actions in models
            .iter()
            .filter_map(|scores| scores.iter().find_map(dissent))
        {
            let agreeing: Vec<usize> = (0..models.len())
                .filter(|model| agrees(models[*model], actions, rules))
                .collect();
            let least = best.as_ref().map_or(out_of / 2, |best| best.models.len());
            if agreeing.len() > least.max(1) {
                best = Some(Self {
                    actions: actions.to_vec(),
                    models: agreeing,
                    out_of,
                });
            }
        }
        best
    }
}

fn scored(scores: &[Score]) -> usize {
    scores.iter().filter(|score| score.grade.is_some()).count()
}

/// The actions of a reply that is readable and wrong: on target, if the run has targets.
fn dissent(score: &Score) -> Option<&[Action]> {
    let grade = score.grade.as_ref()?;
    let is_right = score.on_target.unwrap_or(grade.is_correct());
    (!is_right && !grade.is_invalid()).then_some(&grade.actions)
}

fn agrees(scores: &[Score], actions: &[Action], rules: &Rules) -> bool {
    let alike = scores.iter().filter_map(dissent).filter(|own| {
        let found = matching::compare(own, actions);
        found.mismatch.is_none()
            && found
                .distance
                .is_none_or(|distance| rules.reaches(distance))
    });
    2 * alike.count() > scored(scores)
}
