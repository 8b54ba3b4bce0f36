//! One attempt: send a request and sort what comes back.

use std::convert::Infallible;
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, HeaderMap};
use reqwest::{Method, RequestBuilder, Url, multipart};
use serde_json::Value;

use super::endings::{self, Ending};
use super::{Fault, FaultKind, Prepared, Remedy, Reply, wire};
use crate::Usage;
use crate::http::{self, Http};
use crate::{Api, Model, Provider};

/// No model writes this much; a server that does would fill the memory and the journal.
const LARGEST_REPLY: usize = 32 << 20;
const LARGEST_RESULTS: usize = 2 << 30;

/// What one attempt brought. A fault may have been paid for too.
pub(crate) struct Exchange {
    pub(crate) outcome: Result<Reply, Fault>,
    pub(crate) raw: Value,
    pub(crate) usage: Usage,
}

impl Exchange {
    /// One result of a batch, read as if it had been the reply to a call.
    pub(crate) fn from_result(model: &Model, api: Api, status: u16, body: &Value) -> Self {
        let response = Response {
            status,
            headers: HeaderMap::new(),
            body: body.to_string(),
        };
        Self::new(sort(model, &response), |raw| wire::read(api, raw))
    }

    fn new(
        received: Result<Received, Fault>,
        read: impl FnOnce(&Value) -> Result<Reply, Fault>,
    ) -> Self {
        match received {
            Ok(Received { raw, fault }) => {
                let malformed = Ending::of(endings::reason(&raw)) == Some(Ending::Malformed)
                    || fault
                        .as_ref()
                        .is_some_and(|fault| fault.kind == FaultKind::Malformed);
                let outcome = match fault {
                    // Another server would have passed the call on, to be scored as unreadable. So is this empty reply.
                    _ if malformed => Ok(Reply::default()),
                    Some(fault) => Err(fault),
                    None => read(&raw),
                };
                Self {
                    outcome,
                    usage: Usage::read(&raw["usage"]),
                    raw,
                }
            }
            Err(fault) => Self {
                outcome: Err(fault),
                raw: Value::Null,
                usage: Usage::default(),
            },
        }
    }
}

struct Received {
    raw: Value,
    fault: Option<Fault>,
}

pub(crate) fn send(
    http: &Http,
    model: &Model,
    prepared: &Prepared,
    deadline: Duration,
) -> Exchange {
    let received = post(http, model, prepared.url.clone(), deadline, |request| {
        let pieces = futures_util::stream::iter(prepared.body.pieces().map(Ok::<_, Infallible>));
        request
            .header(CONTENT_TYPE, "application/json")
            .header(CONTENT_LENGTH, prepared.body.len())
            .body(reqwest::Body::wrap_stream(pieces))
    });
    Exchange::new(received, |raw| wire::read(prepared.api, raw))
}

/// Asks for a transcript with times, which stay in the raw reply's `segments`.
pub(crate) fn send_audio(
    http: &Http,
    model: &Model,
    file_name: &str,
    audio: &Bytes,
    deadline: Duration,
) -> Exchange {
    let received = post(
        http,
        model,
        model.url("audio/transcriptions"),
        deadline,
        |request| {
            let file = multipart::Part::stream_with_length(audio.clone(), audio.len() as u64);
            let form = multipart::Form::new()
                .text("model", model.id().to_owned())
                .text("response_format", "verbose_json");
            request.multipart(form.part("file", file.file_name(file_name.to_owned())))
        },
    );
    let received = received.map(|mut received| {
        if let Some(fault) = &mut received.fault
            && fault.kind == FaultKind::Needs(Remedy::NoSchema)
        {
            fault.kind = FaultKind::Refused;
            fault.message.push_str(" (narration needs times: use a model that gives `verbose_json`, or add a .vtt or .srt transcript)");
        }
        received
    });
    Exchange::new(received, |raw| match raw["text"].as_str() {
        None if !raw["segments"].is_array() => Err(Fault::new(
            FaultKind::Passing,
            "the reply holds no transcript",
        )),
        text => Ok(Reply {
            text: text.unwrap_or_default().into(),
            ..Reply::default()
        }),
    })
}

fn post(
    http: &Http,
    model: &Model,
    url: Url,
    deadline: Duration,
    fill: impl Fn(RequestBuilder) -> RequestBuilder,
) -> Result<Received, Fault> {
    sort(
        model,
        &exchange(
            http,
            model,
            (Method::POST, url),
            deadline,
            LARGEST_REPLY,
            fill,
        )?,
    )
}

/// The text of a request about batches or files, or the provider's error.
pub(crate) fn manage(
    http: &Http,
    model: &Model,
    target: (Method, Url),
    deadline: Duration,
    fill: impl Fn(RequestBuilder) -> RequestBuilder,
) -> Result<String, Fault> {
    let response = exchange(http, model, target, deadline, LARGEST_RESULTS, fill)?;
    if response.status >= 300
        && let Some(fault) = sort(model, &response)?.fault
    {
        return Err(fault);
    }
    Ok(response.body)
}

struct Response {
    status: u16,
    headers: HeaderMap,
    body: String,
}

fn exchange(
    http: &Http,
    model: &Model,
    (method, mut url): (Method, Url),
    deadline: Duration,
    largest: usize,
    fill: impl Fn(RequestBuilder) -> RequestBuilder,
) -> Result<Response, Fault> {
    let exchange = async {
        let mut hops = 0;
        let mut response = loop {
            let response = fill(model.authorize(http.client.request(method.clone(), url.clone())))
                .send()
                .await
                .map_err(|error| broken_connection(model, error))?;
            match http::redirection(&url, &response) {
                Some(target) if target.origin() == url.origin() && hops < 3 => {
                    (url, hops) = (target, hops + 1)
                }
                Some(target) => {
                    let target = http::public_address(&target);
                    let message = format!(
                        "redirected to {target}, where no key is sent; give it as --base-url to use it"
                    );
                    return Err(Fault::new(FaultKind::Refused, message));
                }
                None => break response,
            }
        };
        let mut body = Vec::new();
        while let Some(piece) = response
            .chunk()
            .await
            .map_err(|error| broken_connection(model, error))?
        {
            body.extend_from_slice(&piece);
            if body.len() > largest {
                return Err(Fault::new(
                    FaultKind::Refused,
                    format!("the reply is larger than {} MB", largest >> 20),
                ));
            }
        }
        Ok(Response {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            body: model.redact(&String::from_utf8_lossy(&body)),
        })
    };
    // A deadline for the whole request: servers keep a stalled reply alive by sending white space.
    http.runtime
        .block_on(async { tokio::time::timeout(deadline, exchange).await })
        .unwrap_or_else(|_| Err(too_late(deadline)))
}

fn broken_connection(model: &Model, error: reqwest::Error) -> Fault {
    Fault::new(
        FaultKind::Passing,
        format!("{}: {}", model.address(), http::describe(error)),
    )
}

fn too_late(deadline: Duration) -> Fault {
    Fault::new(
        FaultKind::Passing,
        format!("no whole reply within {} s", deadline.as_secs_f64()),
    )
}

fn sort(model: &Model, response: &Response) -> Result<Received, Fault> {
    let status = response.status;
    let mut json = response.body.trim_start();
    // Keep-alive comments, such as ": OPENROUTER PROCESSING".
    while let Some((_, rest)) = json
        .strip_prefix(':')
        .and_then(|comment| comment.split_once('\n'))
    {
        json = rest.trim_start();
    }
    let raw = match serde_json::from_str(json) {
        // Gemini wraps its errors in a list.
        Ok(Value::Array(mut list)) if list.len() == 1 => list.remove(0),
        Ok(value) => value,
        Err(_) if status >= 300 => Value::String(json.chars().take(600).collect()),
        Err(_) if json.is_empty() => {
            return Err(Fault::new(FaultKind::Passing, "the reply's body is blank"));
        }
        Err(error) => {
            return Err(Fault::new(
                FaultKind::Passing,
                format!("the reply is cut off or no JSON: {error}"),
            ));
        }
    };
    let stated = [&raw["error"], &raw["choices"][0]["error"]]
        .into_iter()
        .find(|error| match error {
            Value::Object(fields) => !fields.is_empty(),
            Value::String(text) => !text.is_empty(),
            _ => false,
        });
    let fault = stated.or((status >= 300).then_some(&raw)).map(|error| {
        let mut fault = Fault::from_error(status, error);
        let headers = &response.headers;
        fault.kind = fault
            .kind
            .overruled(http::header(headers, "x-should-retry").and_then(|word| word.parse().ok()));
        fault.retry_after = http::retry_after(headers).or(fault.retry_after);
        if status == 401 && !model.has_key() {
            fault.message.push_str(
                " (no key was sent: name one for this address with --api-key-env or --api-key)",
            );
        } else if status == 404
            && model.provider() == Provider::Local
            && !model.address().ends_with("/v1")
        {
            fault
                .message
                .push_str(" (most servers' --base-url ends in /v1)");
        }
        fault
    });
    Ok(Received { raw, fault })
}
