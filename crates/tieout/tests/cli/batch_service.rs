//! A mock of the batch interfaces of OpenAI, Azure and Anthropic, as they are documented.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};
use wiremock::{Request, ResponseTemplate};

use crate::support::{Mock, respond};

#[derive(Default)]
pub(crate) struct Account {
    files: Vec<Vec<Value>>,
    /// The lines of each batch.
    pub(crate) batches: Vec<Vec<Value>>,
    /// No batch ends while this is set.
    pub(crate) is_slow: bool,
    /// The first batch expires after this many of its lines.
    pub(crate) expires_after: Option<usize>,
}

pub(crate) struct BatchService {
    pub(crate) mock: Mock,
    account: Arc<Mutex<Account>>,
}

impl BatchService {
    /// `answer` gives the status and the reply for a request's body.
    pub(crate) fn start(answer: impl Fn(&Value) -> (u16, Value) + Send + Sync + 'static) -> Self {
        let account = Arc::new(Mutex::new(Account::default()));
        let served = Arc::clone(&account);
        let mock = Mock::start(move |_, request| served.lock().unwrap().serve(request, &answer));
        Self { mock, account }
    }

    pub(crate) fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap()
    }

    pub(crate) fn sizes(&self) -> Vec<usize> {
        self.account().batches.iter().map(Vec::len).collect()
    }
}

impl Account {
    fn serve(
        &mut self,
        request: &Request,
        answer: &dyn Fn(&Value) -> (u16, Value),
    ) -> ResponseTemplate {
        let path = request.url.path();
        let is_azure = path.starts_with("/openai/v1/");
        let steps: Vec<&str> = path.split_once("/v1/").unwrap().1.split('/').collect();
        let body = match steps[..] {
            ["files"] => {
                let form = String::from_utf8_lossy(&request.body);
                assert!(form.contains("name=\"purpose\"\r\n\r\nbatch\r\n"));
                let lines = form.lines().filter(|line| line.starts_with('{'));
                self.files.push(
                    lines
                        .map(|line| serde_json::from_str(line).unwrap())
                        .collect(),
                );
                json!({"id": (self.files.len() - 1).to_string(), "status": "pending"})
            }
            ["files", _] => json!({"status": "processed"}),
            ["batches"] => {
                let batch: Value = request.body_json().unwrap();
                let lines = self.files[batch["input_file_id"]
                    .as_str()
                    .unwrap()
                    .parse::<usize>()
                    .unwrap()]
                .clone();
                let endpoint = format!(
                    "{}{}",
                    if is_azure { "/v1" } else { "" },
                    batch["endpoint"].as_str().unwrap()
                );
                assert!(
                    batch["completion_window"] == "24h"
                        && lines.iter().all(|line| line["url"] == endpoint)
                );
                self.create(lines)
            }
            ["messages", "batches"] => {
                let batch: Value = request.body_json().unwrap();
                self.create(batch["requests"].as_array().unwrap().clone())
            }
            [.., "batches", _] if self.is_slow => {
                json!({"status": "Validating", "processing_status": "in_progress"})
            }
            [.., "batches", id] => {
                let status = if id == "0" && self.expires_after.is_some() {
                    "expired"
                } else {
                    "completed"
                };
                json!({"status": status, "processing_status": "ended", "output_file_id": id, "error_file_id": null})
            }
            ["files", id, "content"] | ["messages", "batches", id, "results"] => {
                return ResponseTemplate::new(200)
                    .set_body_string(self.results(id.parse().unwrap(), answer));
            }
            _ => return respond(404, json!({"error": {"message": path}})),
        };
        respond(200, body)
    }

    fn create(&mut self, lines: Vec<Value>) -> Value {
        self.batches.push(lines);
        json!({"id": (self.batches.len() - 1).to_string()})
    }

    fn results(&self, id: usize, answer: &dyn Fn(&Value) -> (u16, Value)) -> String {
        let mut results = String::new();
        for (number, line) in self.batches[id].iter().enumerate().rev() {
            let expired = id == 0 && self.expires_after.is_some_and(|run| number >= run);
            let mut result = match (line.get("params"), expired) {
                (Some(_), true) => json!({"result": {"type": "expired"}}),
                (None, true) => json!({"response": null, "error": {"code": "batch_expired"}}),
                (Some(params), false) => match answer(params) {
                    (200, message) => json!({"result": {"type": "succeeded", "message": message}}),
                    (_, error) => json!({"result": {"type": "errored", "error": error}}),
                },
                (None, false) => {
                    let (status, body) = answer(&line["body"]);
                    json!({"response": {"status_code": status, "body": body}, "error": null})
                }
            };
            result["custom_id"] = line["custom_id"].clone();
            results += &format!("{result}\n");
        }
        results
    }
}
