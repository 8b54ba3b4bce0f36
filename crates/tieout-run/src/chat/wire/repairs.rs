//! Changes without which providers refuse a recorded conversation, or answer without seeing its images.

use serde_json::{Value, json};

use super::Draft;
use crate::chat::Remedy;
use crate::{Api, Message, Part, Request, Role};

pub(super) fn apply(mut request: Request, api: Api, draft: &mut Draft) -> Request {
    request.messages = pair_calls_with_replies(request.messages, draft);
    wrap_broken_arguments(&mut request.messages, draft);
    if api != Api::Messages {
        request.messages = move_tool_images(request.messages, draft);
    }
    for tool in &mut request.tools {
        if tool.get("function").is_none() && tool.get("name").is_some() {
            if let Some(fields) = tool.as_object_mut() {
                fields.shift_remove("type");
            }
            *tool = json!({"type": "function", "function": tool.take()});
            draft.note("wrapped a bare function as a tool");
        }
        add_array_items("", tool, draft);
    }
    if draft.remedies.contains(&Remedy::NoSchema) && request.schema.take().is_some() {
        draft.note("left out the reply's schema, which the provider refused");
    }
    request
}

/// Gives every call an id and one reply, and turns a reply to no call into a user message.
fn pair_calls_with_replies(messages: Vec<Message>, draft: &mut Draft) -> Vec<Message> {
    let mut paired = Vec::with_capacity(messages.len());
    let mut open: Vec<String> = Vec::new();
    for (position, mut message) in messages.into_iter().enumerate() {
        if message.role == Role::Tool {
            let named = open
                .iter()
                .position(|id| Some(id) == message.tool_call_id.as_ref());
            if let Some(index) = named.or((!open.is_empty()).then_some(0)) {
                if named.is_none() {
                    draft.note("gave a tool reply the id of its call");
                }
                message.tool_call_id = Some(open.remove(index));
            } else {
                message = Message::new(Role::User, message.parts);
                draft.note("sent a tool reply that answers no call as a user message");
            }
        }
        if message.role != Role::Tool {
            answer(&mut open, &mut paired, draft);
            for (index, call) in message.tool_calls.iter_mut().enumerate() {
                if call.id.is_empty() || open.contains(&call.id) {
                    call.id = format!("call_{position}_{index}");
                    draft.note("gave a tool call an id");
                }
                open.push(call.id.clone());
            }
        }
        paired.push(message);
    }
    answer(&mut open, &mut paired, draft);
    paired
}

fn answer(open: &mut Vec<String>, messages: &mut Vec<Message>, draft: &mut Draft) {
    for id in open.drain(..) {
        messages.push(Message {
            tool_call_id: Some(id),
            ..Message::new(Role::Tool, vec![Part::Text("done".into())])
        });
        draft.note("added a reply to an unanswered tool call");
    }
}

/// llama.cpp refuses a conversation in which a call's arguments are no JSON, as when its reply was cut off. It does so
/// in the words that it has for a new call that it cannot read, so the model would be blamed for a turn that it never got.
fn wrap_broken_arguments(messages: &mut [Message], draft: &mut Draft) {
    for call in messages
        .iter_mut()
        .flat_map(|message| &mut message.tool_calls)
    {
        if serde_json::from_str::<Value>(&call.arguments).is_err() {
            call.arguments = json!({"arguments": call.arguments}).to_string();
            draft.note("wrapped tool arguments that were no JSON object");
        }
    }
}

fn move_tool_images(messages: Vec<Message>, draft: &mut Draft) -> Vec<Message> {
    let mut moved = Vec::with_capacity(messages.len());
    let mut images = Vec::new();
    let mut messages = messages.into_iter().peekable();
    while let Some(mut message) = messages.next() {
        if message.role == Role::Tool {
            images.extend(
                message
                    .parts
                    .extract_if(.., |part| matches!(part, Part::Image(_))),
            );
            if message.parts.is_empty() {
                message.parts.push(Part::Text("done".into()));
                draft.note("gave text to a tool reply that had none");
            }
        }
        moved.push(message);
        // Nothing may come between the replies to one message's calls.
        if !images.is_empty() && messages.peek().is_none_or(|next| next.role != Role::Tool) {
            moved.push(Message::new(Role::User, std::mem::take(&mut images)));
            draft.note("moved images from tool replies to a user message");
        }
    }
    moved
}

fn add_array_items(name: &str, schema: &mut Value, draft: &mut Draft) {
    match schema {
        Value::Object(fields) => {
            if fields.get("type").is_some_and(|kind| kind == "array")
                && !fields.contains_key("items")
            {
                let numeric = ["coord", "point", "box", "position"]
                    .iter()
                    .any(|hint| name.contains(hint));
                fields.insert(
                    "items".into(),
                    json!({"type": if numeric { "number" } else { "string" }}),
                );
                draft.note("added `items` to array schemas");
            }
            fields
                .iter_mut()
                .for_each(|(name, value)| add_array_items(name, value, draft));
        }
        Value::Array(choices) => choices
            .iter_mut()
            .for_each(|choice| add_array_items(name, choice, draft)),
        _ => {}
    }
}
