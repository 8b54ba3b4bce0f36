//! What a call costs, from each provider's way of billing.

use serde_json::Value;

use super::Model;
use crate::Usage;

// As multiples of the input price, from the pages of Anthropic and OpenAI on prompt caching.
const CACHE_WRITE: f64 = 1.25;
const CACHE_WRITE_FOR_AN_HOUR: f64 = 2.0;
const ANTHROPIC_CACHE_READ: f64 = 0.1;

/// The dollars that a reply's `usage` states.
pub(crate) fn stated_cost(usage: &Value) -> Option<f64> {
    let charged = dollars(&usage["cost"])?;
    if usage["is_byok"] == true {
        // With the user's own key, OpenRouter charges only its fee, and the provider bills the rest.
        return Some(charged + dollars(&usage["cost_details"]["upstream_inference_cost"])?);
    }
    Some(charged)
}

fn dollars(value: &Value) -> Option<f64> {
    value.as_f64().filter(|cost| *cost >= 0.0)
}

impl Model {
    /// Sets the dollars for a million input tokens that the provider reads from its cache.
    pub fn with_cached_input_price(self, dollars: f64) -> Self {
        Self {
            cached_input_price: Some(dollars),
            ..self
        }
    }

    /// Dollars at the configured prices, with nothing cached.
    pub(crate) fn price(&self, usage: Usage) -> Option<f64> {
        let input = self.options.input_price? * usage.input_tokens? as f64;
        let output = self.options.output_price? * usage.output_tokens.unwrap_or(0) as f64;
        Some((input + output) / 1e6)
    }

    /// Dollars at the configured prices. `details` is the reply's own `usage`, which says what was cached.
    pub(crate) fn price_with_cache(&self, usage: Usage, details: &Value) -> Option<f64> {
        let price = self.options.input_price?;
        let read = tokens(
            details,
            &[
                "/cache_read_input_tokens",
                "/prompt_tokens_details/cached_tokens",
                "/input_tokens_details/cached_tokens",
            ],
        );
        let written = tokens(
            details,
            &[
                "/cache_creation_input_tokens",
                "/prompt_tokens_details/cache_write_tokens",
                "/input_tokens_details/cache_write_tokens",
            ],
        );
        let written_for_an_hour = tokens(details, &["/cache_creation/ephemeral_1h_input_tokens"]);
        let read_price = match self.cached_input_price {
            Some(given) => given,
            None if details.get("cache_read_input_tokens").is_some() => {
                price * ANTHROPIC_CACHE_READ
            }
            // Elsewhere the discount depends on the model, and a guess could let a run pass its cap.
            None => price,
        };
        let difference = read * (read_price - price)
            + written * price * (CACHE_WRITE - 1.0)
            + written_for_an_hour * price * (CACHE_WRITE_FOR_AN_HOUR - CACHE_WRITE);
        Some((self.price(usage)? + difference / 1e6).max(0.0))
    }
}

/// The first count that a reply's `usage` has at one of these places.
fn tokens(details: &Value, pointers: &[&str]) -> f64 {
    let count = pointers
        .iter()
        .find_map(|pointer| details.pointer(pointer)?.as_u64());
    count.unwrap_or(0) as f64
}
