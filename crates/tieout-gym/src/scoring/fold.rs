//! One spelling for sequences that do the same thing. Reference and reply are folded alike.

use crate::parse::chord;
use crate::{Action, Button};

pub(super) fn fold(actions: Vec<Action>) -> Vec<Action> {
    let mut folded = Vec::with_capacity(actions.len());
    for action in actions {
        let action = join(&mut folded, action);
        folded.push(action);
    }
    folded
}

/// Takes from the end of `earlier` whatever belongs to `action`.
fn join(earlier: &mut Vec<Action>, mut action: Action) -> Action {
    match &mut action {
        Action::Click { at, .. }
        | Action::Scroll { at, .. }
        | Action::MouseDown { at }
        | Action::Drag { from: at, .. } => {
            if let Some(Action::Move { to }) =
                earlier.pop_if(|last| matches!(last, Action::Move { .. }))
            {
                at.get_or_insert(to);
            }
        }
        Action::MouseUp { .. } => return release_button(earlier, &action).unwrap_or(action),
        Action::KeyUp { keys } => return release_keys(earlier, keys).unwrap_or(action),
        Action::Key { keys } if keys == &["enter"] => {
            if let Some(Action::Type { text }) =
                earlier.pop_if(|last| matches!(last, Action::Type { .. }))
            {
                return Action::Type { text: text + "\n" };
            }
        }
        // Typing nothing but a line break is pressing Enter.
        Action::Type { text } if text == "\n" => {
            return join(
                earlier,
                Action::Key {
                    keys: vec!["enter".into()],
                },
            );
        }
        _ => {}
    }
    action
}

/// Down, any moves, up: a drag, or a click if the mouse stayed where it was.
fn release_button(earlier: &mut Vec<Action>, release: &Action) -> Option<Action> {
    let start = earlier
        .iter()
        .rposition(|action| !matches!(action, Action::Move { .. }))?;
    let Action::MouseDown { at: from } = earlier[start].clone() else {
        return None;
    };
    let moved = earlier.drain(start..).skip(1).next_back();
    let to = release.targets()[1]
        .or(moved.as_ref().and_then(|moved| moved.targets()[1]))
        .cloned();
    Some(
        match to.filter(|to| {
            from.as_ref()
                .is_none_or(|from| (from.x, from.y) != (to.x, to.y))
        }) {
            Some(to) => Action::Drag { from, to },
            None => Action::Click {
                button: Button::Left,
                count: 1,
                at: from,
                held: Vec::new(),
            },
        },
    )
}

/// Keys held around one click, scroll or chord belong to it. Held around nothing, they are a chord.
fn release_keys(earlier: &mut Vec<Action>, released: &[String]) -> Option<Action> {
    if earlier.pop_if(|last| presses(last, released)).is_some() {
        return Some(Action::Key {
            keys: released.to_vec(),
        });
    }
    let [
        ..,
        down,
        Action::Click { held, .. } | Action::Scroll { held, .. } | Action::Key { keys: held },
    ] = &mut earlier[..]
    else {
        return None;
    };
    if !presses(down, released) {
        return None;
    }
    *held = chord([released, held].concat());
    let inner = earlier.pop();
    earlier.pop();
    inner
}

fn presses(action: &Action, wanted: &[String]) -> bool {
    matches!(action, Action::KeyDown { keys } if keys == wanted)
}
