//! Demonstrations in AgentNetBench's format. They are clean already, so each of their steps stays one step.

use std::path::Path;

use serde_json::{Value, json};
use tieout_gym::key_name;

use crate::demonstration::pointing;
use crate::recording::file_in;
use crate::{Demonstration, Finding, Step};

pub(crate) fn is_agentnet(file: &Value) -> bool {
    file["steps"].as_array().is_some_and(|steps| {
        steps
            .iter()
            .any(|step| step["ground_truth_actions"].is_array())
    })
}

pub(crate) fn read(file: &Value, folder: &Path) -> Demonstration {
    let text = |value: &Value| {
        value
            .as_str()
            .map(str::to_owned)
            .filter(|text| !text.is_empty())
    };
    let mut demonstration = Demonstration {
        task: text(&file["user_task_description"])
            .or(text(&file["high_level_task_description"]))
            .unwrap_or_default(),
        scenario: text(&file["meta_info"]["sub_domain"]).or(text(&file["meta_info"]["domain"])),
        ..Demonstration::default()
    };
    for (number, step) in (1..).zip(list(&file["steps"])) {
        let mut convert = |actions: &Value| {
            sequence(actions).unwrap_or_else(|problem| {
                demonstration.findings.push(Finding {
                    place: format!("step {number}"),
                    problem,
                });
                Vec::new()
            })
        };
        let actions = convert(&step["ground_truth_actions"]);
        let alternatives = list(&step["alternative_options"])
            .iter()
            .map(convert)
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

fn sequence(recorded: &Value) -> Result<Vec<Value>, String> {
    let mut actions: Vec<Value> = Vec::new();
    for action in list(recorded) {
        let (kind, params) = (
            action["type"].as_str().unwrap_or_default(),
            &action["params"],
        );
        let first = |names: &[&str]| {
            names
                .iter()
                .map(|name| &params[name])
                .find(|value| !value.is_null())
                .unwrap_or(&Value::Null)
        };
        let position = params["position"]["x"]
            .as_f64()
            .zip(params["position"]["y"].as_f64());
        let at = |name: &str| {
            position
                .map(|(x, y)| pointing(name, [x, y], &boxes(action)))
                .ok_or(format!("{kind} has no position"))
        };
        let keys = || {
            list(first(&["keys", "key"]))
                .iter()
                .filter_map(Value::as_str)
                .map(key_name)
                .collect::<Vec<_>>()
        };
        let mut moved = || actions.pop_if(|last| last["action"] == "mouse_move");
        match kind.to_lowercase().replace('_', "").as_str() {
            "click" => actions.push(at("left_click")?),
            "doubleclick" => actions.push(at("double_click")?),
            "tripleclick" => actions.push(at("triple_click")?),
            "rightclick" => actions.push(at("right_click")?),
            "middleclick" => actions.push(at("middle_click")?),
            "moveto" => actions.push(at("mouse_move")?),
            "dragto" => {
                let mut start = moved().unwrap_or(json!({}));
                start["action"] = "left_mouse_down".into();
                actions.extend([start, at("mouse_move")?, json!({"action": "left_mouse_up"})]);
            }
            name @ ("scroll" | "hscroll") => {
                let place = moved()
                    .or(at(name).ok())
                    .map(|mut place| place["coordinate"].take());
                let mut scroll =
                    json!({"action": name, "pixels": first(&["amount", "pixels", "clicks"])});
                place
                    .into_iter()
                    .for_each(|place| scroll["coordinate"] = place);
                actions.push(scroll);
            }
            "write" | "type" => actions
                .push(json!({"action": "type", "text": first(&["text", "content", "message"])})),
            "hotkey" => actions.push(json!({"action": "key", "keys": keys()})),
            "press" => actions.extend(
                keys()
                    .into_iter()
                    .map(|key| json!({"action": "key", "keys": [key]})),
            ),
            "wait" => actions.push(json!({"action": "wait", "time": 1})),
            "terminate" => actions.push(json!({"action": "terminate", "status": params["status"]})),
            _ => return Err(format!("{kind:?} is no action that we know")),
        }
    }
    Ok(actions)
}

fn boxes(action: &Value) -> Vec<[f64; 4]> {
    let corners = |bounds: &Value| {
        let [left, top, width, height] =
            serde_json::from_value::<[f64; 4]>(bounds["rel_bbox"].clone()).ok()?;
        (width >= 0.0 && height >= 0.0).then_some([left, top, left + width, top + height])
    };
    list(&action["metadata"]["bboxes"])
        .iter()
        .filter_map(corners)
        .collect()
}
