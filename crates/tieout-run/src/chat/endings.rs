//! The one table of how a call can end, for all providers: finish reasons, and the words of errors.
//!
//! Whose fault an ending is decides what becomes of it. The model's own is scored and gets no second try; the
//! provider's is never scored. Each group names where its words come from.

use serde_json::Value;

use super::{Fault, FaultKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ending {
    Complete,
    /// The model ran into a cap on its output.
    CutOff,
    /// The model wrote a tool call that the server could not read.
    Malformed,
    /// The provider's filter stopped the reply.
    Filtered,
    /// The server gave the reply up.
    Aborted,
}

/// In lower case.
#[rustfmt::skip]
const FINISH_REASONS: &[(Ending, &[&str])] = &[
    // OpenAI's SDK, `types/chat` and `types/responses`. Azure, OpenRouter and local servers follow it.
    (Ending::Complete, &["stop", "tool_calls", "function_call", "completed"]),
    (Ending::CutOff, &["length", "max_output_tokens"]),
    (Ending::Filtered, &["content_filter"]),
    (Ending::Aborted, &["failed", "cancelled", "queued", "in_progress", "incomplete", "reasoning_deadline_exceeded"]),
    // Anthropic's SDK, `types/message.py`. There `refusal` means that its classifiers intervened.
    (Ending::Complete, &["end_turn", "tool_use", "stop_sequence"]),
    (Ending::CutOff, &["max_tokens", "model_context_window_exceeded"]),
    (Ending::Filtered, &["refusal"]),
    (Ending::Aborted, &["pause_turn", "schema_enforcement_failed"]),
    // OpenRouter's API reference, and vLLM's `v1/engine`, which aborts on shutdown, pause and sleep.
    (Ending::Aborted, &["error", "abort"]),
    // Gemini's own names, which its compatible endpoint gives after a colon. From users' reports.
    (Ending::Malformed, &["malformed_function_call", "unexpected_tool_call"]),
    (Ending::Filtered, &["safety", "image_safety", "recitation", "blocklist", "prohibited_content", "spii"]),
    // Other servers that speak Chat Completions. Not confirmed against their documentation.
    (Ending::Complete, &["eos", "eos_token"]),
    (Ending::CutOff, &["model_length", "repetition"]),
    (Ending::Filtered, &["sensitive"]),
    (Ending::Aborted, &["network_error", "insufficient_system_resource"]),
];

/// Words of an error, in lower case, that say more than its status does. The first group that fits decides, and
/// a `*` stands for any text.
#[rustfmt::skip]
const ERROR_WORDS: &[(FaultKind, &[&str])] = &[
    // llama.cpp answers 500 (its issues 20761 and 27025). These come first, because they quote the model.
    (FaultKind::Malformed, &["failed to parse input at pos", "does not match the expected*format"]),
    (FaultKind::Malformed, &["failed to parse tool call arguments", "malformed_function_call"]),
    // OpenRouter's page on limits: concurrent calls have reserved the credit, and will release it.
    (FaultKind::Throttled, &["openrouter_in_flight_budget"]),
    // The error pages of OpenAI, OpenRouter, Anthropic and Gemini.
    (FaultKind::Account, &["insufficient_quota", "payment_required", "credit balance", "api usage limits"]),
    (FaultKind::Account, &["api key not valid", "invalid_api_key", "authentication_error"]),
    (FaultKind::TooLong, &["context_length_exceeded", "context length", "context window", "prompt is too long"]),
    (FaultKind::TooLong, &["input is too long", "exceeds the maximum number of tokens", "too many images"]),
    (FaultKind::TooLong, &["payload_too_large", "request_too_large"]),
    // OpenAI answers 429 to a request that is larger than a whole minute's quota.
    (FaultKind::TooLong, &["request too large"]),
    // llama.cpp's server, and vLLM's `multimodal/processing`.
    (FaultKind::TooLong, &["exceed_context_size", "context size", "maximum model length", "at most * image(s)"]),
    // llama.cpp, started without an image projector.
    (FaultKind::Refused, &["mmproj", "image input is not supported"]),
    // The error pages of Azure and OpenRouter.
    (FaultKind::Filtered, &["content_filter\"", "content_policy", "responsibleaipolicy", "\"error_type\":\"refusal\""]),
];

/// `text` is the whole error, in lower case.
pub(super) fn kind_of_error(text: &str) -> Option<FaultKind> {
    ERROR_WORDS
        .iter()
        .find(|(_, patterns)| patterns.iter().any(|pattern| holds(text, pattern)))
        .map(|(kind, _)| *kind)
}

fn holds(text: &str, pattern: &str) -> bool {
    pattern
        .split('*')
        .try_fold(text, |rest, piece| Some(rest.split_once(piece)?.1))
        .is_some()
}

/// The reason that a reply in any dialect gives for its end. Some servers give none.
pub(super) fn reason(raw: &Value) -> &str {
    let choice = &raw["choices"][0];
    // OpenRouter's own word can hide the back end's: a malformed call is an `error` there.
    if let Some(native) = choice["native_finish_reason"].as_str()
        && Ending::of(native).is_some_and(|ending| ending != Ending::Complete)
    {
        return native;
    }
    [
        &choice["finish_reason"],
        &raw["stop_reason"],
        &raw["incomplete_details"]["reason"],
        &raw["status"],
    ]
    .into_iter()
    .find_map(Value::as_str)
    .unwrap_or_default()
}

impl Ending {
    /// `None` for a reason that the table lacks. Of `content_filter: SAFETY`, the last known part decides.
    pub(super) fn of(reason: &str) -> Option<Self> {
        reason.to_lowercase().rsplit(':').find_map(|part| {
            FINISH_REASONS
                .iter()
                .find(|(_, reasons)| reasons.contains(&part.trim()))
                .map(|(ending, _)| *ending)
        })
    }
}

/// The provider's fault, if a reply says that it was stopped.
pub(crate) fn interruption(raw: &Value) -> Option<Fault> {
    let reason = reason(raw);
    let (kind, what) = match Ending::of(reason)? {
        Ending::Filtered => (
            FaultKind::Filtered,
            "the provider's content filter stopped the reply",
        ),
        Ending::Aborted => (FaultKind::Passing, "the server gave the reply up"),
        Ending::Complete | Ending::CutOff | Ending::Malformed => return None,
    };
    Some(Fault::new(kind, format!("{what} ({reason:.80})")))
}
