//! However a provider ends a reply and bills for it, a run ends with the true score and the true cost.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use wiremock::ResponseTemplate;

use crate::gym_fixtures::{action, calling, eval, right, row_of};
use crate::support::{Mock, Scratch, respond};

/// $10 for a million tokens in, $1 from the cache and $100 out.
const PRICES: &str = "--input-price 10 --cached-input-price 1 --output-price 100";

/// One provider's own way of saying each thing.
struct Dialect {
    flags: &'static str,
    complete: &'static str,
    aborted: &'static str,
    filtered: &'static str,
    /// `None` where a malformed call is passed on as it was written.
    malformed: Option<&'static str>,
    usage: Value,
    dollars: f64,
}

impl Dialect {
    fn reply(&self, reason: &str, action: Option<Value>) -> ResponseTemplate {
        let text = action.map_or("<tool_call>{\"act".into(), |action| action.to_string());
        let mut body = if self.flags.contains("anthropic") {
            json!({"content": [{"type": "text", "text": text}], "stop_reason": reason})
        } else if self.flags.contains("responses") {
            let output =
                json!([{"type": "message", "content": [{"type": "output_text", "text": text}]}]);
            match reason {
                "completed" => json!({"output": output, "status": reason}),
                _ => {
                    json!({"output": output, "status": "incomplete", "incomplete_details": {"reason": reason}})
                }
            }
        } else if self.flags.contains("openrouter") {
            let own = if reason == self.complete {
                "stop"
            } else {
                "error"
            };
            json!({"choices": [{"message": {"content": text}, "finish_reason": own, "native_finish_reason": reason}]})
        } else {
            json!({"choices": [{"message": {"content": text}, "finish_reason": reason}]})
        };
        body["usage"] = self.usage.clone();
        respond(200, body)
    }
}

/// Of every 30 rows one is aborted once, one filtered once, three malformed once and three wrong. Every stopped
/// reply holds a wrong action, and a second try at a malformed call would be right.
fn run_300_steps(dialect: Dialect) {
    let (flags, dollars) = (
        format!("{} {PRICES} --concurrency 32 --api-key none", dialect.flags),
        dialect.dollars,
    );
    let (asked, billed) = (Mutex::new(HashSet::new()), Arc::new(Mutex::new(0.0)));
    let bill = Arc::clone(&billed);
    let mock = Mock::start(move |_, request| {
        let row = row_of(request);
        let first = asked.lock().unwrap().insert(row);
        let wrong = Some(json!({"action": "wait"}));
        let reply = match (row % 30, dialect.malformed) {
            (0, _) if first => dialect.reply(dialect.aborted, wrong),
            (1, _) if first => dialect.reply(dialect.filtered, wrong),
            (2..5, Some("500")) if first => {
                return respond(
                    500,
                    json!({"error": {"message": "Failed to parse input at pos 12"}}),
                );
            }
            (2..5, reason) if first => dialect.reply(reason.unwrap_or(dialect.complete), None),
            (5..8, _) => dialect.reply(dialect.complete, wrong),
            _ => dialect.reply(dialect.complete, Some(action(row))),
        };
        *bill.lock().unwrap() += dollars;
        reply
    });
    let scratch = Scratch::with_rows(300);
    scratch.run(&eval(&mock, &flags)).exits(3);
    assert_eq!(scratch.counts(), [230, 30, 10]);
    let ran = scratch.run(&eval(&mock, &flags)).exits(0);
    assert_eq!((scratch.counts(), mock.calls()), ([240, 30, 0], 320));
    ran.says(&format!("${:.2} spent", billed.lock().unwrap()));
}

#[test]
fn vllm_and_llama_cpp() {
    run_300_steps(Dialect {
        flags: "--provider local",
        complete: "stop",
        aborted: "abort",
        filtered: "content_filter",
        malformed: Some("500"),
        usage: json!({"prompt_tokens": 1000, "completion_tokens": 100}),
        dollars: 0.02,
    });
}

#[test]
fn openrouter_with_the_users_own_key() {
    run_300_steps(Dialect {
        flags: "--provider openrouter",
        complete: "STOP",
        aborted: "abort",
        filtered: "refusal",
        malformed: Some("MALFORMED_FUNCTION_CALL"),
        usage: json!({"completion_tokens": 9, "cost": 0.01, "is_byok": true, "cost_details": {"upstream_inference_cost": 0.2}}),
        dollars: 0.21,
    });
}

#[test]
fn gemini_with_thinking() {
    run_300_steps(Dialect {
        flags: "--provider gemini",
        complete: "stop",
        aborted: "error",
        filtered: "content_filter: PROHIBITED_CONTENT",
        malformed: Some("function_call_filter: MALFORMED_FUNCTION_CALL"),
        usage: json!({"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 3000}),
        dollars: 0.21,
    });
}

#[test]
fn anthropic_with_caching() {
    run_300_steps(Dialect {
        flags: "--provider anthropic",
        complete: "end_turn",
        aborted: "schema_enforcement_failed",
        filtered: "refusal",
        malformed: None,
        usage: json!({"input_tokens": 1000, "output_tokens": 100, "cache_read_input_tokens": 10000,
            "cache_creation_input_tokens": 5000, "cache_creation": {"ephemeral_1h_input_tokens": 1000}}),
        dollars: 0.01 + 0.01 + 0.01 + 0.05 + 0.02,
    });
}

#[test]
fn openai_responses_with_caching() {
    run_300_steps(Dialect {
        flags: "--provider openai --api responses",
        complete: "completed",
        aborted: "reasoning_deadline_exceeded",
        filtered: "content_filter",
        malformed: None,
        usage: json!({"input_tokens": 15000, "output_tokens": 100, "total_tokens": 15100,
            "input_tokens_details": {"cached_tokens": 10000, "cache_write_tokens": 4000}}),
        dollars: 0.01 + 0.01 + 0.05 + 0.01,
    });
}

#[test]
fn an_unknown_finish_reason_is_never_complete() {
    let mock = Mock::start(|_, request| {
        let mut body = calling(&action(row_of(request)));
        body["choices"][0]["finish_reason"] = "preempted".into();
        respond(200, body)
    });
    let scratch = Scratch::with_rows(1);
    scratch.run(&eval(&mock, "")).exits(3).says("preempted");
    assert_eq!((scratch.counts(), mock.calls()), ([0, 0, 1], 1));
}

#[test]
fn an_aborted_reply_that_was_saved_as_an_answer_is_asked_again() {
    let (scratch, mock) = (
        Scratch::with_rows(3),
        Mock::start(|_, request| right(request)),
    );
    scratch.run(&eval(&mock, "")).exits(0);
    let journal = scratch.read("run/journal.jsonl");
    scratch.write(
        "run/journal.jsonl",
        journal.replacen("\"stop\"", "\"abort\"", 1),
    );
    scratch.run(&eval(&mock, "")).exits(0);
    assert_eq!((scratch.counts(), mock.calls()), ([3, 0, 0], 4));
}

#[test]
fn the_cap_counts_what_the_users_own_provider_bills() {
    let mock = Mock::start(|_, request| {
        let mut body = calling(&action(row_of(request)));
        body["usage"] =
            json!({"cost": 0, "is_byok": true, "cost_details": {"upstream_inference_cost": 1}});
        respond(200, body)
    });
    let scratch = Scratch::with_rows(20);
    scratch
        .run(&eval(&mock, "--max-cost 2"))
        .exits(3)
        .says("$2.00 spent");
    assert_eq!(mock.calls(), 2);
}

#[test]
fn the_settings_file_can_price_cached_tokens() {
    let mock = Mock::start(|_, request| {
        let mut body = calling(&action(row_of(request)));
        body["usage"]["prompt_tokens_details"] = json!({"cached_tokens": 100});
        respond(200, body)
    });
    let scratch = Scratch::with_rows(1);
    scratch.write(
        "tieout.toml",
        "[models.m]\ninput_price = 1e6\noutput_price = 0\ncached_input_price = 20000\n",
    );
    scratch.run(&eval(&mock, "")).exits(0).says("$2.00 spent");
}

#[test]
fn a_run_of_a_later_format_is_left_as_it_is() {
    let (scratch, mock) = (
        Scratch::with_rows(1),
        Mock::start(|_, request| right(request)),
    );
    scratch.write("run/run.json", "{\"format\": 2}");
    scratch.write("run/rows.jsonl", "later");
    scratch.run(&eval(&mock, "")).exits(1).says("later version");
    assert_eq!(
        (scratch.read("run/rows.jsonl").as_str(), mock.calls()),
        ("later", 0)
    );
}
