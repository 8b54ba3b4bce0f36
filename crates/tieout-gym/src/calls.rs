//! Writing actions back as calls of the `computer_use` tool, which [`crate::Reference::parse`] reads as the same actions.

use serde_json::{Value, json};

use crate::{Action, Button, Point};

impl Action {
    /// A sequence as a `ground_truth` holds it, with the boxes of its points.
    pub fn to_calls(actions: &[Action]) -> Vec<Value> {
        actions.iter().flat_map(calls).collect()
    }
}

fn calls(action: &Action) -> Vec<Value> {
    let mut call = pointing(action.name(), action.points().next());
    match action {
        Action::Drag { from: None, to } => return vec![pointing("left_click_drag", Some(to))],
        // In three calls, each end keeps its own boxes.
        Action::Drag { from, to } => {
            return vec![
                pointing("left_mouse_down", from.as_ref()),
                pointing("mouse_move", Some(to)),
                pointing("left_mouse_up", None),
            ];
        }
        Action::Click {
            button: Button::Middle | Button::Right,
            count: count @ 2..,
            ..
        } => call["clicks"] = json!(count),
        Action::Key { keys } | Action::KeyDown { keys } | Action::KeyUp { keys } => {
            call["keys"] = json!(keys);
        }
        Action::Type { text } | Action::Answer { text } => call["text"] = json!(text),
        Action::Other { argument, .. } if !argument.is_empty() => call["text"] = json!(argument),
        Action::Scroll { direction, .. } => call["direction"] = json!(direction),
        Action::Terminate {
            success: Some(success),
        } => call["status"] = json!(if *success { "success" } else { "failure" }),
        _ => {}
    }
    if let Action::Click { held, .. } | Action::Scroll { held, .. } = action
        && !held.is_empty()
    {
        call["keys"] = json!(held);
    }
    vec![call]
}

fn pointing(name: &str, point: Option<&Point>) -> Value {
    let mut call = json!({"action": name});
    if let Some(point) = point {
        call["coordinate"] = json!([point.x, point.y].map(|place| (10.0 * place).round() / 10.0));
        if !point.boxes.is_empty() {
            call["boxes"] = json!(point.boxes);
        }
    }
    call
}
