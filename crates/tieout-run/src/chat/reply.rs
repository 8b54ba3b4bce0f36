//! What a model said, read from any provider's dialect.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ToolCall;

/// A model's answer. Its reasoning is left in the raw reply, so nothing said there is taken for an answer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reply {
    pub text: String,
    pub tool_calls: Vec<ToolCall>,
    pub finish: Finish,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    #[default]
    Complete,
    /// It reached the output cap.
    CutOff,
    /// The model itself declined. A provider's filter is a fault instead.
    Refused,
}

impl Reply {
    /// Reads an assistant message: text or a list of blocks in `content`, with `tool_calls` or `refusal` beside it.
    pub(super) fn from_message(message: &Value) -> Self {
        let mut reply = Self::default();
        reply.add_content(&message["content"]);
        reply.tool_calls.extend(
            message["tool_calls"]
                .as_array()
                .into_iter()
                .flatten()
                .map(ToolCall::from_json),
        );
        reply.tool_calls.extend(
            message
                .get("function_call")
                .filter(|call| call.is_object())
                .map(ToolCall::from_json),
        );
        reply.add_refusal(&message["refusal"]);
        reply
    }

    /// Reads a reply that was saved elsewhere: text, an assistant message, a list of blocks, or a bare call.
    pub fn from_any(saved: &Value) -> Self {
        let is_message = ["role", "tool_calls", "refusal"]
            .iter()
            .any(|field| saved.get(field).is_some())
            || saved.get("content").is_some() && saved.get("action").is_none();
        if is_message {
            return Self::from_message(saved);
        }
        let mut reply = Self::default();
        reply.add_content(saved.get("output").unwrap_or(saved));
        if reply.is_blank() && (saved.is_object() || saved.is_array()) {
            reply.text = saved.to_string();
        }
        reply
    }

    pub(super) fn add_content(&mut self, content: &Value) {
        match content {
            Value::String(text) => self.text.push_str(text),
            Value::Array(blocks) => blocks.iter().for_each(|block| self.add_content(block)),
            block => match block["type"].as_str() {
                Some("text" | "output_text") => self.add_content(&block["text"]),
                Some("message") => self.add_content(&block["content"]),
                Some("tool_use" | "function_call") => {
                    self.tool_calls.push(ToolCall::from_json(block))
                }
                Some("computer_call") => {
                    let call = ToolCall {
                        name: "computer".into(),
                        arguments: block.to_string(),
                        id: String::new(),
                    };
                    self.tool_calls.push(call);
                }
                Some("refusal") => self.add_refusal(&block["refusal"]),
                _ => {}
            },
        }
    }

    fn add_refusal(&mut self, refusal: &Value) {
        if let Some(refusal) = refusal.as_str().filter(|refusal| !refusal.is_empty()) {
            self.text.push_str(refusal);
            self.finish = Finish::Refused;
        }
    }

    pub(super) fn is_blank(&self) -> bool {
        self.finish == Finish::Complete && self.tool_calls.is_empty() && self.text.trim().is_empty()
    }
}
