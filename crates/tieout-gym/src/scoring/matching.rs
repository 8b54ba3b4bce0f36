//! Comparing folded actions, position by position.

use std::cmp::Ordering;

use super::Failure;
use crate::Action;

/// All that does not depend on the tolerance.
pub(crate) struct Match {
    pub(crate) same_types: bool,
    /// What is wrong besides the points.
    pub(crate) mismatch: Option<Failure>,
    pub(crate) distance: Option<f64>,
}

impl Match {
    /// The right types count most, then the right arguments, then the distance. The closer match is the lesser.
    fn closeness(&self, other: &Self) -> Ordering {
        let [own, others] = [self, other].map(|found| found.distance.unwrap_or(0.0));
        other
            .same_types
            .cmp(&self.same_types)
            .then(self.mismatch.is_some().cmp(&other.mismatch.is_some()))
            .then(own.total_cmp(&others))
    }
}

const OTHER_TYPES: Match = Match {
    same_types: false,
    mismatch: Some(Failure::WrongAction),
    distance: None,
};

/// The match with whichever of the reference and its alternatives comes closest.
pub(crate) fn best<'a>(actions: &[Action], choices: impl Iterator<Item = &'a [Action]>) -> Match {
    choices
        .map(|expected| compare(actions, expected))
        .min_by(Match::closeness)
        .unwrap_or(OTHER_TYPES)
}

pub(crate) fn compare(actions: &[Action], expected: &[Action]) -> Match {
    if !actions
        .iter()
        .map(Action::name)
        .eq(expected.iter().map(Action::name))
    {
        return OTHER_TYPES;
    }
    let mut found = Match {
        same_types: true,
        mismatch: None,
        distance: None,
    };
    for (action, expected) in actions.iter().zip(expected) {
        found.mismatch = found.mismatch.or(mismatch(action, expected));
        for pair in expected.targets().into_iter().zip(action.targets()) {
            match pair {
                (Some(target), Some(point)) => {
                    found.distance = Some(target.distance(point).max(found.distance.unwrap_or(0.0)))
                }
                // Such as a drag that does not say where it starts.
                (Some(_), None) => {
                    return Match {
                        same_types: true,
                        ..OTHER_TYPES
                    };
                }
                // The reference acts where the cursor is, which it does not tell us.
                (None, _) => {}
            }
        }
    }
    found
}

fn mismatch(action: &Action, expected: &Action) -> Option<Failure> {
    use Action::*;
    let (same, otherwise) = match (action, expected) {
        (
            Click { count, held, .. },
            Click {
                count: wanted_count,
                held: wanted,
                ..
            },
        ) => (
            count == wanted_count && held == wanted,
            Failure::WrongAction,
        ),
        (
            Scroll {
                direction, held, ..
            },
            Scroll {
                direction: wanted_direction,
                held: wanted,
                ..
            },
        ) => (
            direction == wanted_direction && held == wanted,
            Failure::WrongAction,
        ),
        (Terminate { success }, Terminate { success: wanted }) => {
            (wanted.is_none() || success == wanted, Failure::WrongAction)
        }
        (
            Key { .. } | KeyDown { .. } | KeyUp { .. } | Type { .. } | Answer { .. } | Other { .. },
            _,
        ) => (action == expected, Failure::WrongText),
        _ => return None,
    };
    (!same).then_some(otherwise)
}
