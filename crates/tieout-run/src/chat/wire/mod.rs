//! The three dialects: Chat Completions, Responses and Anthropic's Messages.

mod completions;
mod messages;
mod repairs;
mod responses;

use reqwest::Url;
use serde_json::{Value, json};

use super::body::{Body, Images};
use super::endings::{self, Ending};
use super::{Fault, FaultKind, Finish, Remedy, Reply, Request};
use crate::Usage;
use crate::{Api, Message, Model, Provider, Role};

/// A request as one provider wants it.
pub(crate) struct Prepared {
    pub(crate) api: Api,
    pub(crate) url: Url,
    pub(crate) body: Body,
    /// How it differs from what the caller gave.
    pub(crate) changes: Vec<String>,
}

/// What a dialect builds its JSON from, and notes its images and changes in.
struct Draft<'a> {
    model: &'a Model,
    remedies: &'a [Remedy],
    /// In a tool loop, the whole replies that the assistant's messages came from, in order.
    replies: std::slice::Iter<'a, Value>,
    images: Images,
    changes: Vec<String>,
}

impl<'a> Draft<'a> {
    /// The reply that a message came from. Providers want its reasoning and signatures back as they sent them.
    fn reply_behind(&mut self, message: &Message) -> &'a Value {
        match message.role {
            Role::Assistant => self.replies.next().unwrap_or(&Value::Null),
            _ => &Value::Null,
        }
    }

    fn note(&mut self, change: &str) {
        if !self.changes.iter().any(|noted| noted == change) {
            self.changes.push(change.into());
        }
    }
}

/// `replies` is `None` for a single call. In a tool loop it holds the provider's replies so far.
pub(crate) fn prepare(
    model: &Model,
    request: &Request,
    replies: Option<&[Value]>,
    remedies: &[Remedy],
) -> Prepared {
    let mut draft = Draft {
        model,
        remedies,
        replies: replies.unwrap_or_default().iter(),
        images: Images::default(),
        changes: Vec::new(),
    };
    let mut api = model.api();
    if api == Api::Chat && remedies.contains(&Remedy::ResponsesApi) {
        api = Api::Responses;
        draft.note("sent to the Responses API, as the provider asked");
    }
    let request = repairs::apply(request.clone(), api, &mut draft);
    let (path, mut json) = match api {
        Api::Chat => ("chat/completions", completions::write(&request, &mut draft)),
        Api::Responses => ("responses", responses::write(&request, &mut draft)),
        Api::Messages => ("messages", messages::write(&request, &mut draft)),
    };
    // Each turn repeats all before it. The other providers cache that unasked.
    let is_claude = api == Api::Messages
        || model.provider() == Provider::OpenRouter && model.id().contains("claude");
    if replies.is_some() && is_claude {
        json["cache_control"] = json!({"type": "ephemeral"});
    }
    if let Some(temperature) = model.options.temperature {
        json["temperature"] = temperature.into();
    }
    if let Some(extra) = &model.options.extra_body {
        merge(&mut json, &Value::Object(extra.clone()));
    }
    Prepared {
        api,
        url: model.url(path),
        body: Body::new(&json, &draft.images),
        changes: draft.changes,
    }
}

/// JSON merge patch: objects join, null removes, and anything else replaces.
fn merge(target: &mut Value, patch: &Value) {
    match (target, patch) {
        (Value::Object(target), Value::Object(patch)) => {
            for (name, value) in patch {
                if value.is_null() {
                    target.shift_remove(name);
                } else {
                    merge(target.entry(name).or_insert(Value::Null), value);
                }
            }
        }
        (target, patch) => *target = patch.clone(),
    }
}

pub(super) fn read(api: Api, raw: &Value) -> Result<Reply, Fault> {
    if let Some(fault) = endings::interruption(raw) {
        return Err(fault);
    }
    let reason = endings::reason(raw);
    let reply = match api {
        Api::Chat => completions::read(raw),
        Api::Responses => responses::read(raw),
        Api::Messages => messages::read(raw),
    }
    .ok_or_else(|| Fault::new(FaultKind::Passing, "the reply holds no message"))?;
    let wrote_tokens = Usage::read(&raw["usage"])
        .output_tokens
        .is_some_and(|tokens| tokens > 0);
    match Ending::of(reason) {
        Some(Ending::CutOff) => Ok(Reply {
            finish: Finish::CutOff,
            ..reply
        }),
        None if !reason.is_empty() => Err(Fault::new(
            FaultKind::Refused,
            format!(
                "the reply ended with the unknown reason `{reason:.80}`, so it may not be whole"
            ),
        )),
        // A model that wrote tokens and finished chose to say nothing. Otherwise it never ran, as on a cold start.
        _ if reply.is_blank() && (reason.is_empty() || !wrote_tokens) => {
            Err(Fault::new(FaultKind::Passing, "the reply is empty"))
        }
        _ => Ok(reply),
    }
}
