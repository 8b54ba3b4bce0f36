//! The batch interfaces of OpenAI, Azure and Anthropic.

use std::io::{self, Write};
use std::thread;
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, RequestBuilder, multipart};
use serde_json::{Value, json};

use crate::chat::{self, Exchange, Fault, FaultKind, Prepared};
use crate::http::{self, Http};
use crate::{Api, Model, Provider};

const ATTEMPTS: u32 = 8;
/// Azure checks a file before a batch may use it. This is some ten minutes of asking.
const FILE_CHECKS: u32 = 80;

pub(super) struct Service<'a> {
    pub(super) http: &'a Http,
    pub(super) model: &'a Model,
    pub(super) api: Api,
    pub(super) deadline: Duration,
}

/// What a batch that has ended left behind.
pub(super) struct Ended {
    /// By their calls' keys. A call that was never run has none.
    pub(super) results: Vec<(String, Exchange)>,
    /// Such as `expired`, with the provider's reasons.
    pub(super) status: String,
}

/// One call, as a line of the batch's file.
pub(super) fn write_line(out: &mut impl Write, key: &str, prepared: &Prepared) -> io::Result<()> {
    match prepared.api {
        Api::Messages => write!(out, r#"{{"custom_id":"{key}","params":"#)?,
        api => write!(
            out,
            r#"{{"custom_id":"{key}","method":"POST","url":"/v1{}","body":"#,
            endpoint(api)
        )?,
    }
    prepared
        .body
        .pieces()
        .try_for_each(|piece| out.write_all(&piece))?;
    out.write_all(b"}\n")
}

fn endpoint(api: Api) -> &'static str {
    if api == Api::Responses {
        "/responses"
    } else {
        "/chat/completions"
    }
}

impl Service<'_> {
    /// Sends the lines as one batch, and gives its id.
    pub(super) fn submit(&self, mut lines: Vec<u8>) -> Result<String, Fault> {
        if self.api == Api::Messages {
            lines.pop();
            lines
                .iter_mut()
                .filter(|byte| **byte == b'\n')
                .for_each(|byte| *byte = b',');
            return self.create(
                "messages/batches",
                [br#"{"requests":["#, &lines[..], b"]}"].concat(),
            );
        }
        let file = self.upload(lines.into())?;
        let version = if self.model.provider() == Provider::Azure {
            ""
        } else {
            "/v1"
        };
        let endpoint = format!("{version}{}", endpoint(self.api));
        let batch =
            json!({"input_file_id": file, "endpoint": endpoint, "completion_window": "24h"});
        self.create("batches", batch.to_string().into())
    }

    fn upload(&self, lines: Bytes) -> Result<String, Fault> {
        let mut file =
            object(
                &self.request(Method::POST, "files", FaultKind::may_pass, |request| {
                    let part =
                        multipart::Part::stream_with_length(lines.clone(), lines.len() as u64);
                    let form = multipart::Form::new().text("purpose", "batch");
                    request.multipart(form.part("file", part.file_name("calls.jsonl")))
                })?,
            )?;
        let id = id_of(&file)?;
        for check in 1..=FILE_CHECKS {
            if self.model.provider() != Provider::Azure
                || !matches!(
                    status_of(&file).as_str(),
                    "pending" | "uploaded" | "running"
                )
            {
                break;
            }
            thread::sleep(http::back_off(check));
            file = object(&self.get(&format!("files/{id}"))?)?;
        }
        Ok(id)
    }

    fn create(&self, operation: &str, body: Vec<u8>) -> Result<String, Fault> {
        let body = Bytes::from(body);
        // After any other fault the batch may exist, and a second one would be paid for too.
        let is_throttled = |kind| kind == FaultKind::Throttled;
        id_of(&object(&self.request(
            Method::POST,
            operation,
            is_throttled,
            |request| {
                request
                    .header(CONTENT_TYPE, "application/json")
                    .body(body.clone())
            },
        )?)?)
    }

    /// `None` while the batch is running.
    pub(super) fn collect(&self, id: &str) -> Result<Option<Ended>, Fault> {
        let (lines, status) = if self.api == Api::Messages {
            let batch = object(&self.get(&format!("messages/batches/{id}"))?)?;
            if batch["processing_status"] != "ended" {
                return Ok(None);
            }
            // This is its `results_url`, at the one address that the key may go to.
            (
                self.get(&format!("messages/batches/{id}/results"))?,
                "expired or was cancelled".into(),
            )
        } else {
            let batch = object(&self.get(&format!("batches/{id}"))?)?;
            let mut status = status_of(&batch);
            if !matches!(
                status.as_str(),
                "completed" | "failed" | "expired" | "cancelled"
            ) {
                return Ok(None);
            }
            let mut lines = String::new();
            for field in ["output_file_id", "error_file_id"] {
                if let Some(file) = batch[field].as_str().filter(|file| !file.is_empty()) {
                    lines += &self.get(&format!("files/{file}/content"))?;
                    lines.push('\n');
                }
            }
            if let Some(reason) = batch["errors"]["data"][0]["message"].as_str() {
                status = format!("{status} ({reason:.300})");
            }
            (lines, status)
        };
        let mut results = Vec::new();
        for line in lines.lines().filter(|line| !line.trim().is_empty()) {
            results.extend(self.result(&object(line)?));
        }
        Ok(Some(Ended { results, status }))
    }

    fn result(&self, line: &Value) -> Option<(String, Exchange)> {
        let (result, response) = (&line["result"], &line["response"]);
        let (status, body) = match result["type"].as_str() {
            Some("succeeded") => (200, &result["message"]),
            // Under status 200 the error's own type decides.
            Some("errored") => (200, &result["error"]),
            Some(_) => return None,
            None => (
                response["status_code"].as_u64()?.try_into().ok()?,
                response.get("body").unwrap_or(line),
            ),
        };
        let key = line["custom_id"].as_str()?.to_owned();
        Some((
            key,
            Exchange::from_result(self.model, self.api, status, body),
        ))
    }

    fn get(&self, operation: &str) -> Result<String, Fault> {
        self.request(Method::GET, operation, FaultKind::may_pass, |request| {
            request
        })
    }

    fn request(
        &self,
        method: Method,
        operation: &str,
        may_repeat: fn(FaultKind) -> bool,
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<String, Fault> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            let target = (method.clone(), self.model.account_url(operation));
            match chat::manage(self.http, self.model, target, self.deadline, &fill) {
                Err(fault) if may_repeat(fault.kind) && attempt < ATTEMPTS => {
                    let wait = fault.retry_after.unwrap_or_else(|| http::back_off(attempt));
                    thread::sleep(wait.min(crate::session::lane::PATIENCE));
                }
                done => return done,
            }
        }
    }
}

fn object(text: &str) -> Result<Value, Fault> {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
        Fault::new(
            FaultKind::Passing,
            format!("the reply is cut off or no JSON: {error}"),
        )
    })
}

fn id_of(object: &Value) -> Result<String, Fault> {
    let id = object["id"].as_str().map(str::to_owned);
    id.ok_or_else(|| Fault::new(FaultKind::Refused, "the reply holds no id"))
}

/// Azure writes some with a capital.
fn status_of(object: &Value) -> String {
    object["status"].as_str().unwrap_or_default().to_lowercase()
}
