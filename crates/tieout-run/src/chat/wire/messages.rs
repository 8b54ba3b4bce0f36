//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::Draft;
use crate::{Part, Reply, Request, Role};

/// This API requires a cap.
const DEFAULT_CAP: u64 = 8192;

pub(super) fn write(request: &Request, draft: &mut Draft) -> Value {
    let mut system = Vec::new();
    let mut turns: Vec<(&str, Vec<Value>)> = Vec::new();
    for message in &request.messages {
        if let Some(said) = draft.reply_behind(message)["content"].as_array() {
            // The API writes empty text, and refuses to read it.
            let said: Vec<Value> = said
                .iter()
                .filter(|block| block["text"] != "")
                .cloned()
                .collect();
            if !said.is_empty() {
                turns.push(("assistant", said));
            }
            continue;
        }
        let mut content = blocks(&message.parts, draft);
        let role = match message.role {
            Role::System => {
                system.append(&mut content);
                continue;
            }
            Role::Tool => {
                content = vec![
                    json!({"type": "tool_result", "tool_use_id": message.tool_call_id, "content": content}),
                ];
                "user"
            }
            Role::User => "user",
            Role::Assistant => "assistant",
        };
        for call in &message.tool_calls {
            let input = serde_json::from_str(&call.arguments)
                .ok()
                .filter(Value::is_object)
                .unwrap_or_else(|| {
                    draft.note("wrapped tool arguments that were no JSON object");
                    json!({"arguments": call.arguments})
                });
            content.push(
                json!({"type": "tool_use", "id": call.id, "name": call.name, "input": input}),
            );
        }
        // The results of one turn's calls must all be in the next turn.
        match turns.last_mut() {
            Some((last, earlier)) if *last == role => earlier.append(&mut content),
            _ if content.is_empty() => {}
            _ => turns.push((role, content)),
        }
    }
    let options = &draft.model.options;
    let turns: Value = turns
        .into_iter()
        .map(|(role, content)| json!({"role": role, "content": content}))
        .collect();
    let mut body =
        json!({"model": draft.model.id(), "max_tokens": options.max_tokens.unwrap_or(DEFAULT_CAP)});
    if !system.is_empty() {
        body["system"] = system.into();
    }
    body["messages"] = turns;
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| {
            let function = &tool["function"];
            let description = function["description"].as_str().unwrap_or_default();
            json!({"name": function["name"], "description": description, "input_schema": function["parameters"]})
        });
        body["tools"] = tools.collect();
    }
    if let Some(schema) = &request.schema {
        body["output_config"]["format"] = json!({"type": "json_schema", "schema": schema.schema});
    }
    if let Some(effort) = &options.reasoning_effort {
        body["output_config"]["effort"] = effort.as_str().into();
    }
    body
}

fn blocks(parts: &[Part], draft: &mut Draft) -> Vec<Value> {
    parts.iter().filter_map(|part| block(part, draft)).collect()
}

fn block(part: &Part, draft: &mut Draft) -> Option<Value> {
    match part {
        Part::Text(text) if text.trim().is_empty() => {
            draft.note("left out empty text");
            None
        }
        Part::Text(text) => Some(json!({"type": "text", "text": text})),
        Part::Image(image) => {
            let source = json!({"type": "base64", "media_type": image.media_type, "data": draft.images.base64(image)});
            Some(json!({"type": "image", "source": source}))
        }
    }
}

pub(super) fn read(raw: &Value) -> Option<Reply> {
    raw.get("content")?;
    Some(Reply::from_message(raw))
}
