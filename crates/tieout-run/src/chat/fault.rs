//! Sorting a provider's errors by what should happen next.

use std::time::Duration;

use serde_json::Value;

use super::endings;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub(crate) kind: FaultKind,
    /// In the provider's own words.
    pub(crate) message: String,
    pub(crate) retry_after: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FaultKind {
    /// Try again.
    Passing,
    /// Try again, with fewer calls at once.
    Throttled,
    /// A bad key or no credit: no call to this model can succeed.
    Account,
    TooLong,
    /// The provider's filter blocked this prompt or reply.
    Filtered,
    /// The model's own fault, which the server reports as an error: a tool call that cannot be read.
    Malformed,
    /// This request will never be accepted.
    Refused,
    /// Refused, but another form of the same request would do.
    Needs(Remedy),
}

/// A change that a provider asks for only by refusing a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Remedy {
    NoSchema,
    ResponsesApi,
    CompletionTokens,
}

impl Fault {
    pub(crate) fn new(kind: FaultKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            retry_after: None,
        }
    }

    /// `error` is the body's error object, or the whole body. Under status 200 the code inside it decides.
    pub(super) fn from_error(status: u16, error: &Value) -> Self {
        let code = error["code"]
            .as_u64()
            .or_else(|| error["code"].as_str()?.parse().ok());
        let inner = code
            .and_then(|code| u16::try_from(code).ok())
            .filter(|code| (400..600).contains(code));
        let status = if status < 300 {
            inner.unwrap_or(status)
        } else {
            status
        };
        let whole = error.to_string();
        let mut message = error["message"]
            .as_str()
            .or(error.as_str())
            .unwrap_or(&whole)
            .trim()
            .to_owned();
        if let Some(upstream) = error["metadata"]["raw"].as_str() {
            message = format!("{message}: {upstream}");
        }
        let message: String = message
            .chars()
            .take(600)
            .map(|c| if c.is_control() { ' ' } else { c })
            .collect();
        let availability = &error["availability"];
        let kind =
            classify(status, &whole.to_lowercase()).overruled(availability["retryable"].as_bool());
        let retry_after = availability["retry_after"]
            .as_f64()
            .or_else(|| retry_delay(error))
            .and_then(|s| Duration::try_from_secs_f64(s).ok());
        Self {
            kind,
            message: format!("HTTP {status}: {message}"),
            retry_after,
        }
    }
}

impl FaultKind {
    /// Whether the same request may succeed a little later.
    pub(crate) fn may_pass(self) -> bool {
        match self {
            Self::Passing | Self::Throttled => true,
            Self::Account
            | Self::TooLong
            | Self::Filtered
            | Self::Malformed
            | Self::Refused
            | Self::Needs(_) => false,
        }
    }

    /// Applies the provider's own word on whether to try again.
    pub(super) fn overruled(self, retry: Option<bool>) -> Self {
        match (self, retry) {
            (Self::Passing | Self::Throttled, Some(false)) => Self::Refused,
            (Self::Refused | Self::Account, Some(true)) => Self::Passing,
            _ => self,
        }
    }
}

/// Gemini asks for its wait among an error's details, as in `"retryDelay": "53s"`.
fn retry_delay(error: &Value) -> Option<f64> {
    let details = error["details"].as_array()?;
    let delay = details
        .iter()
        .find_map(|detail| detail["retryDelay"].as_str())?;
    delay.strip_suffix('s')?.parse().ok()
}

fn classify(status: u16, text: &str) -> FaultKind {
    if let Some(kind) = endings::kind_of_error(text) {
        return kind;
    }
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
    match status {
        401 | 402 => FaultKind::Account,
        429 => FaultKind::Throttled,
        413 => FaultKind::TooLong,
        408 | 409 | 500.. => FaultKind::Passing,
        _ if says(&["content_filter", "moderation"]) => FaultKind::Filtered,
        ..300 if says(&["rate_limit"]) => FaultKind::Throttled,
        ..300 if !says(&["invalid_request", "invalid_image", "image_too_large"]) => {
            FaultKind::Passing
        }
        _ if says(&["v1/responses"]) => FaultKind::Needs(Remedy::ResponsesApi),
        _ if says(&[
            "response_format",
            "json_schema",
            "structured output",
            "output_config",
        ]) =>
        {
            FaultKind::Needs(Remedy::NoSchema)
        }
        _ if says(&["max_completion_tokens"]) => FaultKind::Needs(Remedy::CompletionTokens),
        _ => FaultKind::Refused,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::FaultKind::*;
    use super::*;

    #[test]
    fn geminis_wait_is_read_from_the_details() {
        let error = json!({"code": 429, "details": [{"violations": []}, {"retryDelay": "53s"}]});
        let wait = Fault::from_error(429, &error).retry_after;
        assert_eq!(wait, Some(Duration::from_secs(53)));
    }

    #[test]
    fn documented_errors_are_sorted_by_what_to_do_next() {
        let cases = [
            (200, json!({"code": 429, "message": "slow down"}), Throttled),
            (200, json!({"code": 502, "message": "upstream"}), Passing),
            (200, json!({"code": 401, "message": "no"}), Account),
            (
                200,
                json!({"message": "x", "metadata": {"error_type": "provider_overloaded"}}),
                Passing,
            ),
            (
                200,
                json!({"message": "x", "metadata": {"error_type": "invalid_image"}}),
                Refused,
            ),
            (
                402,
                json!({"message": "x", "metadata": {"limit_source": "openrouter_in_flight_budget"}}),
                Throttled,
            ),
            (402, json!({"message": "Insufficient credits"}), Account),
            (429, json!({"code": "insufficient_quota"}), Account),
            (400, json!({"code": "content_filter"}), Filtered),
            (
                403,
                json!({"message": "Your input was flagged by moderation"}),
                Filtered,
            ),
            (400, json!({"code": "context_length_exceeded"}), TooLong),
            (400, json!({"type": "exceed_context_size_error"}), TooLong),
            (413, json!("too large"), TooLong),
            (
                400,
                json!({"message": "At most 4 image(s) may be provided in one prompt."}),
                TooLong,
            ),
            (
                429,
                json!({"message": "Request too large for m on tokens per min (TPM)"}),
                TooLong,
            ),
            (
                500,
                json!({"message": "Failed to parse input at pos 7: context size"}),
                Malformed,
            ),
            (
                502,
                json!({"metadata": {"error_type": "refusal"}}),
                Filtered,
            ),
            (
                500,
                json!({"message": "image input is not supported - hint: provide the mmproj"}),
                Refused,
            ),
            (
                503,
                json!({"message": "x", "availability": {"retryable": false}}),
                Refused,
            ),
            (529, json!({"type": "overloaded_error"}), Passing),
            (404, json!({"code": "DeploymentNotFound"}), Refused),
            (
                400,
                json!({"message": "To use function tools, use /v1/responses"}),
                Needs(Remedy::ResponsesApi),
            ),
        ];
        for (status, error, kind) in cases {
            assert_eq!(
                Fault::from_error(status, &error).kind,
                kind,
                "{status} {error}"
            );
        }
    }
}
