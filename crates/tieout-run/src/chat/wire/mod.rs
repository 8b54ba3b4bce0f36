//! The three dialects: Chat Completions, Responses and Anthropic's Messages.

mod completions;
mod messages;
mod repairs;
mod responses;

use reqwest::Url;
use serde_json::Value;

use super::body::{Body, Images};
use super::endings::{self, Ending};
use super::{Fault, FaultKind, Finish, Remedy, Reply, Request, Usage};
use crate::{Api, Model};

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
    images: Images,
    changes: Vec<String>,
}

impl Draft<'_> {
    fn note(&mut self, change: &str) {
        if !self.changes.iter().any(|noted| noted == change) {
            self.changes.push(change.into());
        }
    }
}

pub(crate) fn prepare(model: &Model, request: &Request, remedies: &[Remedy]) -> Prepared {
    let mut draft = Draft {
        model,
        remedies,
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
        Some(Ending::CutOff) => Ok(Reply { finish: Finish::CutOff, ..reply }),
        None if !reason.is_empty() => Err(Fault::new(
            FaultKind::Refused,
            format!("the reply ended with the unknown reason `{reason:.80}`, so it may not be whole"),
        )),
        // A model that wrote tokens and finished chose to say nothing. Otherwise it never ran, as on a cold start.
        _ if reply.is_blank() && (reason.is_empty() || !wrote_tokens) => {
            Err(Fault::new(FaultKind::Passing, "the reply is empty"))
        }
        _ => Ok(reply),
    }
}
