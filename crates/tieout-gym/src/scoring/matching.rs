//! Comparing folded actions, position by position.

use super::Failure;
use crate::Action;

/// All that does not depend on the tolerance.
pub(crate) struct Match {
    pub(crate) same_types: bool,
    /// What is wrong besides the points.
    pub(crate) mismatch: Option<Failure>,
    pub(crate) distance: Option<f64>,
}

const OTHER_TYPES: Match = Match {
    same_types: false,
    mismatch: Some(Failure::WrongAction),
    distance: None,
};

/// The match with whichever of the reference and its alternatives comes closest.
pub(crate) fn best<'a>(actions: &[Action], choices: impl Iterator<Item = &'a [Action]>) -> Match {
    let rank = |found: &Match| (!found.same_types, found.mismatch.is_some());
    let closer = |a: &Match, b: &Match| {
        rank(a).cmp(&rank(b)).then(
            a.distance
                .unwrap_or(0.0)
                .total_cmp(&b.distance.unwrap_or(0.0)),
        )
    };
    choices
        .map(|expected| compare(actions, expected))
        .min_by(closer)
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
