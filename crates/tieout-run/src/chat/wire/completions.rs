//! Chat Completions: OpenAI, Azure, OpenRouter, Gemini and local servers.

use serde_json::{Value, json};

use super::Draft;
use crate::chat::Remedy;
use crate::{Message, Part, Provider, Reply, Request, Role};

/// Where OpenRouter, local servers and Gemini put a message's reasoning and its signature.
const REASONING_FIELDS: [&str; 4] = [
    "reasoning_details",
    "reasoning",
    "reasoning_content",
    "extra_content",
];

pub(super) fn write(request: &Request, draft: &mut Draft) -> Value {
    let (model, options) = (draft.model, &draft.model.options);
    let messages: Value = request
        .messages
        .iter()
        .map(|message| write_message(message, draft))
        .collect();
    let mut body = json!({"model": model.id(), "messages": messages});
    // No `tool_choice`: it defaults to `auto`, and several providers refuse any other.
    if !request.tools.is_empty() {
        body["tools"] = request.tools.clone().into();
    }
    if let Some(schema) = &request.schema {
        let schema = json!({"name": schema.name, "strict": true, "schema": schema.schema});
        body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
    }
    if let Some(cap) = options.max_tokens {
        let asked = draft.remedies.contains(&Remedy::CompletionTokens);
        if asked {
            draft.note("named the output cap max_completion_tokens, as the provider asked");
        }
        let newer = asked || matches!(model.provider(), Provider::OpenAi | Provider::Azure);
        body[if newer {
            "max_completion_tokens"
        } else {
            "max_tokens"
        }] = cap.into();
    }
    match (&options.reasoning_effort, model.provider()) {
        (Some(effort), Provider::OpenRouter) => body["reasoning"] = json!({"effort": effort}),
        (Some(effort), _) => body["reasoning_effort"] = effort.as_str().into(),
        (None, _) => {}
    }
    if let Some(pinned) = &options.pin_provider {
        body["provider"] = json!({"order": pinned, "allow_fallbacks": false});
    }
    if model.provider() == Provider::OpenRouter {
        // Otherwise a small endpoint drops the middle of a long prompt without a word.
        body["plugins"] = json!([{"id": "context-compression", "enabled": false}]);
    }
    body
}

fn write_message(message: &Message, draft: &mut Draft) -> Value {
    let has_images = message
        .parts
        .iter()
        .any(|part| matches!(part, Part::Image(_)));
    let content = if message.parts.is_empty() {
        // An empty list is refused, and some chat templates fail on null.
        "".into()
    } else if message.role == Role::Tool && !has_images {
        message.text().into()
    } else {
        let parts = message.parts.iter().map(|part| match part {
            Part::Text(text) => json!({"type": "text", "text": text}),
            Part::Image(image) => {
                json!({"type": "image_url", "image_url": {"url": draft.images.data_url(image)}})
            }
        });
        parts.collect::<Value>()
    };
    let mut json = json!({"role": message.role, "content": content});
    let said = &draft.reply_behind(message)["choices"][0]["message"];
    for field in REASONING_FIELDS {
        if !said[field].is_null() {
            json[field] = said[field].clone();
        }
    }
    if !message.tool_calls.is_empty() {
        let is_gemini =
            draft.model.provider() == Provider::Gemini || draft.model.id().contains("gemini");
        let calls = message.tool_calls.iter().enumerate().map(|(index, call)| {
            let function = json!({"name": call.name, "arguments": call.arguments});
            let mut call = json!({"id": call.id, "type": "function", "function": function});
            if let Some(signature) = said["tool_calls"][index].get("extra_content") {
                call["extra_content"] = signature.clone();
            } else if is_gemini && said.is_null() {
                call["extra_content"] =
                    json!({"google": {"thought_signature": "skip_thought_signature_validator"}});
                draft.note("marked recorded tool calls as not written by Gemini");
            }
            call
        });
        json["tool_calls"] = calls.collect();
    }
    if let Some(id) = &message.tool_call_id {
        json["tool_call_id"] = id.as_str().into();
    }
    json
}

pub(super) fn read(raw: &Value) -> Option<Reply> {
    Some(Reply::from_message(&raw["choices"].get(0)?["message"]))
}
