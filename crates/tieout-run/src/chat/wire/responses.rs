//! The Responses API of OpenAI and Azure.

use serde_json::{Value, json};

use super::Draft;
use crate::{Part, Reply, Request, Role};

pub(super) fn write(request: &Request, draft: &mut Draft) -> Value {
    let mut input = Vec::new();
    for message in &request.messages {
        if let Some(said) = draft.reply_behind(message)["output"].as_array() {
            input.extend(said.iter().cloned());
            continue;
        }
        match message.role {
            Role::Tool => {
                input.push(
                    json!({"type": "function_call_output", "call_id": message.tool_call_id, "output": message.text()}),
                );
            }
            _ if message.parts.is_empty() => {}
            Role::Assistant => input.push(json!({"role": "assistant", "content": message.text()})),
            Role::System | Role::User => {
                let parts = message.parts.iter().map(|part| match part {
                    Part::Text(text) => json!({"type": "input_text", "text": text}),
                    Part::Image(image) => {
                        json!({"type": "input_image", "image_url": draft.images.data_url(image), "detail": "auto"})
                    }
                });
                input.push(json!({"role": message.role, "content": parts.collect::<Value>()}));
            }
        }
        input.extend(message.tool_calls.iter().map(
            |call| json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": call.arguments}),
        ));
    }
    let options = &draft.model.options;
    let mut body = json!({"model": draft.model.id(), "input": input, "store": false});
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| {
            // Here tools are strict unless told otherwise, which would make every argument required.
            let mut flat = json!({"type": "function", "strict": false});
            super::merge(&mut flat, tool.get("function").unwrap_or(tool));
            flat
        });
        body["tools"] = tools.collect();
    }
    if let Some(schema) = &request.schema {
        let format = json!({"type": "json_schema", "name": schema.name, "strict": true, "schema": schema.schema});
        body["text"] = json!({"format": format});
    }
    if let Some(cap) = options.max_tokens {
        body["max_output_tokens"] = cap.into();
    }
    if let Some(effort) = &options.reasoning_effort {
        body["reasoning"] = json!({"effort": effort});
    }
    body
}

pub(super) fn read(raw: &Value) -> Option<Reply> {
    let mut reply = Reply::default();
    reply.add_content(raw.get("output").filter(|output| output.is_array())?);
    Some(reply)
}
