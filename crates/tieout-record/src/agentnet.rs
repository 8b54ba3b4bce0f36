//! Demonstrations in AgentNetBench's format. They are clean already, so each of their steps stays one step.

use std::path::Path;

use serde_json::{Value, json};
use tieout_gym::key_name;

use crate::demonstration::pointing;
use crate::recording::file_in;
use crate::{Demonstration, Finding, Step};

#[derive(Debug, thiserror::Error)]
enum BadAction {
    #[error("{0} has no position")]
    NoPosition(String),
    #[error("{0:?} is no action that we know")]
    Unknown(String),
}

pub(crate) fn is_agentnet(file: &Value) -> bool {
    file["steps"].as_array().is_some_and(|steps| {
        steps
            .iter()
            .any(|step| step["ground_truth_actions"].is_array())
    })
}

pub(crate) fn read(file: &Value, folder: &Path) -> Demonstration {
    let mut demonstration = Demonstration {
        task: text(&file["user_task_description"])
            .or(text(&file["high_level_task_description"]))
            .unwrap_or_default(),
        scenario: text(&file["meta_info"]["sub_domain"]).or(text(&file["meta_info"]["domain"])),
        ..Demonstration::default()
    };
    for (number, step) in (1..).zip(list(&file["steps"])) {
        let findings = &mut demonstration.findings;
        let actions = sequence_or_finding(&step["ground_truth_actions"], number, findings);
        let alternatives = list(&step["alternative_options"])
            .iter()
            .map(|actions| sequence_or_finding(actions, number, findings))
            .filter(|actions| !actions.is_empty())
            .collect();
        let image = step["image"].as_str().unwrap_or_default();
        let screenshot = file_in(&folder.join("images"), image).or_else(|| file_in(folder, image));
        demonstration.steps.push(Step {
            screenshot,
            actions,
            alternatives,
            ..Step::default()
        });
    }
    demonstration
}

/// A list, or one thing where a list belongs.
fn list(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

fn text(value: &Value) -> Option<String> {
    value
        .as_str()
        .filter(|text| !text.is_empty())
        .map(str::to_owned)
}

fn sequence_or_finding(recorded: &Value, step: usize, findings: &mut Vec<Finding>) -> Vec<Value> {
    sequence(recorded).unwrap_or_else(|problem| {
        findings.push(Finding {
            place: format!("step {step}"),
            problem: problem.to_string(),
        });
        Vec::new()
    })
}

fn sequence(recorded: &Value) -> Result<Vec<Value>, BadAction> {
    let mut actions: Vec<Value> = Vec::new();
    for action in list(recorded) {
        let (kind, params) = (
            action["type"].as_str().unwrap_or_default(),
            &action["params"],
        );
        match kind.to_lowercase().replace('_', "").as_str() {
            "click" => actions.push(call_at(action, "left_click")?),
            "doubleclick" => actions.push(call_at(action, "double_click")?),
            "tripleclick" => actions.push(call_at(action, "triple_click")?),
            "rightclick" => actions.push(call_at(action, "right_click")?),
            "middleclick" => actions.push(call_at(action, "middle_click")?),
            "moveto" => actions.push(call_at(action, "mouse_move")?),
            "dragto" => {
                let mut start = take_move(&mut actions).unwrap_or(json!({}));
                start["action"] = "left_mouse_down".into();
                actions.extend([start, call_at(action, "mouse_move")?, json!({"action": "left_mouse_up"})]);
            }
            name @ ("scroll" | "hscroll") => {
                let place = take_move(&mut actions)
                    .or(call_at(action, name).ok())
                    .map(|mut place| place["coordinate"].take());
                let mut scroll =
                    json!({"action": name, "pixels": first_of(params, &["amount", "pixels", "clicks"])});
                if let Some(place) = place { scroll["coordinate"] = place; }
                actions.push(scroll);
            }
            "write" | "type" => actions
                .push(json!({"action": "type", "text": first_of(params, &["text", "content", "message"])})),
            "hotkey" => actions.push(json!({"action": "key", "keys": keys(params)})),
            "press" => actions.extend(
                keys(params)
                    .into_iter()
                    .map(|key| json!({"action": "key", "keys": [key]})),
            ),
            "wait" => actions.push(json!({"action": "wait", "time": 1})),
            "terminate" => actions.push(json!({"action": "terminate", "status": params["status"]})),
            _ => return Err(BadAction::Unknown(kind.into())),
        }
    }
    Ok(actions)
}

/// A call of the action `name` at a recorded action's position.
fn call_at(action: &Value, name: &str) -> Result<Value, BadAction> {
    let position = &action["params"]["position"];
    let (Some(x), Some(y)) = (position["x"].as_f64(), position["y"].as_f64()) else {
        let kind = action["type"].as_str().unwrap_or_default();
        return Err(BadAction::NoPosition(kind.into()));
    };
    Ok(pointing(name, [x, y], &boxes(action)))
}

fn first_of<'a>(params: &'a Value, names: &[&str]) -> &'a Value {
    let mut values = names.iter().map(|name| &params[name]);
    values
        .find(|value| !value.is_null())
        .unwrap_or(&Value::Null)
}

fn keys(params: &Value) -> Vec<String> {
    list(first_of(params, &["keys", "key"]))
        .iter()
        .filter_map(Value::as_str)
        .map(key_name)
        .collect()
}

/// The move that led to a drag or a scroll belongs to it.
fn take_move(actions: &mut Vec<Value>) -> Option<Value> {
    actions.pop_if(|last| last["action"] == "mouse_move")
}

fn corners(bounds: &Value) -> Option<[f64; 4]> {
    let [left, top, width, height] =
        serde_json::from_value::<[f64; 4]>(bounds["rel_bbox"].clone()).ok()?;
    (width >= 0.0 && height >= 0.0).then_some([left, top, left + width, top + height])
}

fn boxes(action: &Value) -> Vec<[f64; 4]> {
    list(&action["metadata"]["bboxes"])
        .iter()
        .filter_map(corners)
        .collect()
}
