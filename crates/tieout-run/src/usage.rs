//! The tokens of one call, from each provider's way of counting them.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub input_tokens: Option<u64>,
    /// Reasoning included.
    pub output_tokens: Option<u64>,
}

impl Usage {
    pub(crate) fn read(usage: &Value) -> Self {
        let count = |names: &[&str]| names.iter().find_map(|name| usage[name].as_u64());
        // Anthropic counts cached tokens beside the input, and the others within it.
        let beside = ["cache_read_input_tokens", "cache_creation_input_tokens"]
            .map(|name| count(&[name]).unwrap_or(0));
        let input_tokens = count(&["prompt_tokens"]).or(count(&["input_tokens"])
            .map(|input| beside.into_iter().fold(input, u64::saturating_add)));
        // Gemini's thinking is in the total alone.
        let rest_of_total = count(&["total_tokens"])
            .zip(input_tokens)
            .map(|(total, input)| total.saturating_sub(input));
        Self {
            input_tokens,
            output_tokens: count(&["completion_tokens", "output_tokens"]).max(rest_of_total),
        }
    }
}
