//! One row for each step: the task, what was done so far, and the latest screenshots.

use std::collections::VecDeque;
use std::fs;
use std::path::Path;

use image::codecs::jpeg::JpegEncoder;
use serde_json::{Value, json};
use tieout_gym::{Content, Notes, Reference, Row, Turn};
use tieout_run::{Image, Role, ToolCall};

use crate::{Demonstration, Error, Finding, Step};

const SYSTEM: &str = "You operate a computer through the computer_use tool. Points lie on a 1000x1000 grid over the screen.";
const QUALITY: u8 = 90;

/// Gives the steps that could not become rows.
pub(super) fn write(
    demonstration: &Demonstration,
    most_screenshots: usize,
    mut push: impl FnMut(&Row) -> Result<(), Error>,
) -> Result<Vec<Finding>, Error> {
    let role = demonstration
        .role
        .as_ref()
        .map(|role| format!(" Your role: {role}."))
        .unwrap_or_default();
    let mut row = Row {
        messages: vec![
            Turn::new(Role::System, vec![Content::Text(format!("{SYSTEM}{role}"))]),
            Turn::new(Role::User, vec![Content::Text(demonstration.task.clone())]),
        ],
        tools: tools().to_string(),
        ..Row::default()
    };
    let (mut skipped, mut images) = (Vec::new(), VecDeque::new());
    for (number, step) in (1..).zip(&demonstration.steps) {
        let screenshot = step.screenshot.as_deref().and_then(jpeg);
        let predictable = screenshot.is_some() && Reference::parse(&step.reference()).is_ok();
        if let (Some(screenshot), Some(latest)) = (screenshot, row.messages.last_mut()) {
            latest.content.push(Content::Image(images.len() as i64));
            images.push_back(screenshot);
        }
        if images.len() > most_screenshots {
            images.pop_front();
            drop_oldest_image(&mut row.messages);
        }
        if !predictable {
            skipped.push(Finding {
                place: format!("step {number}"),
                problem: "it has no row, for want of a readable screenshot or action".into(),
            });
        } else if !step.secret {
            row.images = images.iter().cloned().collect();
            row.ground_truth = Value::from(step.plain_actions()).to_string();
            let (episode, scenario) = (
                Some(demonstration.id.clone()),
                demonstration.scenario.clone(),
            );
            row.notes = Notes {
                episode,
                scenario,
                reference: Some(step.reference()),
            };
            push(&row)?;
        }
        // Only now does the step, with its narration, become history.
        row.messages.extend(turns(step, number));
    }
    Ok(skipped)
}

fn drop_oldest_image(messages: &mut [Turn]) {
    for part in messages.iter_mut().flat_map(|turn| &mut turn.content) {
        match part {
            Content::Image(0) => *part = Content::Text(Row::LEFT_OUT.into()),
            Content::Image(index) => *index -= 1,
            Content::Text(_) => {}
        }
    }
}

fn turns(step: &Step, number: usize) -> Vec<Turn> {
    let (mut tool_calls, mut turns) = (Vec::new(), Vec::new());
    for (index, action) in step.plain_actions().into_iter().enumerate() {
        let id = format!("call_{number}_{index}");
        turns.push(Turn {
            tool_call_id: Some(id.clone()),
            ..Turn::new(Role::Tool, vec![Content::Text("done".into())])
        });
        tool_calls.push(ToolCall {
            id,
            name: "computer_use".into(),
            arguments: action.to_string(),
        });
    }
    if !tool_calls.is_empty() {
        let mut acted = Turn::new(Role::Assistant, Vec::new());
        if !step.narration.is_empty() {
            acted.content.push(Content::Text(step.narration.clone()));
        }
        acted.tool_calls = tool_calls;
        turns.insert(0, acted);
    }
    turns
}

/// A JPEG is kept as it is.
fn jpeg(path: &Path) -> Option<Image> {
    let bytes = fs::read(path).ok()?;
    if bytes.starts_with(b"\xff\xd8") {
        return Some(Image::new(bytes));
    }
    let mut encoded = Vec::new();
    JpegEncoder::new_with_quality(&mut encoded, QUALITY)
        .encode_image(&image::load_from_memory(&bytes).ok()?.into_rgb8())
        .ok()?;
    Some(Image::new(encoded))
}

fn tools() -> Value {
    let actions = "left_click right_click middle_click double_click triple_click mouse_move left_click_drag left_mouse_down \
                   left_mouse_up key key_down key_up type scroll hscroll wait terminate";
    let properties = json!({
        "action": {"type": "string", "enum": actions.split(' ').collect::<Vec<_>>()},
        "coordinate": {"type": "array", "items": {"type": "number"}, "description": "x and y, each from 0 to 1000."},
        "keys": {"type": "array", "items": {"type": "string"}, "description": "Keys to press together."},
        "text": {"type": "string"},
        "pixels": {"type": "number", "description": "Wheel clicks. Positive is up, or for hscroll right."},
        "time": {"type": "number", "description": "Seconds to wait."},
        "status": {"type": "string", "enum": ["success", "failure"]},
    });
    let parameters = json!({"type": "object", "required": ["action"], "properties": properties});
    json!([{"type": "function", "function": {"name": "computer_use", "description": "Use the mouse or the keyboard.", "parameters": parameters}}])
}
