//! What a user can say about a model, with flags or in `tieout.toml`.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::mistake::Mistake;
use super::{Api, Provider};

/// Everything is optional, so that flags, a model's table and the defaults can be laid over each other.
#[derive(Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelOptions {
    /// The provider's name for the model, where it differs from ours.
    pub model: Option<String>,
    pub provider: Option<Provider>,
    pub api: Option<Api>,
    pub base_url: Option<String>,
    pub api_version: Option<String>,
    /// Only from a flag: settings files get shared.
    #[serde(skip)]
    pub api_key: Option<String>,
    pub api_key_env: Option<String>,
    pub temperature: Option<f64>,
    pub max_tokens: Option<u64>,
    pub reasoning_effort: Option<String>,
    pub pin_provider: Option<Vec<String>>,
    pub extra_body: Option<Map<String, Value>>,
    /// Dollars for a million tokens.
    pub input_price: Option<f64>,
    pub output_price: Option<f64>,
    pub concurrency: Option<usize>,
    /// For callers that send screenshots: how many the model can take, and what its coordinates mean.
    pub max_screenshots: Option<usize>,
    pub coordinates: Option<String>,
}

impl ModelOptions {
    /// Fills what is unset here from `below`.
    pub(super) fn over(self, mut below: Self) -> Self {
        // A key named for one address must not follow the model to another.
        let placed = below.base_url.is_some() || below.provider.is_some() || below.model.is_some();
        let other_address = self.base_url.is_some() && self.base_url != below.base_url;
        let other_provider =
            self.provider.is_some() && below.provider.is_some() && self.provider != below.provider;
        if placed && other_address || other_provider {
            below = Self {
                provider: None,
                base_url: None,
                api_key_env: None,
                ..below
            };
        }
        Self {
            model: self.model.or(below.model),
            provider: self.provider.or(below.provider),
            api: self.api.or(below.api),
            base_url: self.base_url.or(below.base_url),
            api_version: self.api_version.or(below.api_version),
            api_key: self.api_key.or(below.api_key),
            api_key_env: self.api_key_env.or(below.api_key_env),
            temperature: self.temperature.or(below.temperature),
            max_tokens: self.max_tokens.or(below.max_tokens),
            reasoning_effort: self.reasoning_effort.or(below.reasoning_effort),
            pin_provider: self.pin_provider.or(below.pin_provider),
            extra_body: self.extra_body.or(below.extra_body),
            input_price: self.input_price.or(below.input_price),
            output_price: self.output_price.or(below.output_price),
            concurrency: self.concurrency.or(below.concurrency),
            max_screenshots: self.max_screenshots.or(below.max_screenshots),
            coordinates: self.coordinates.or(below.coordinates),
        }
    }

    pub(super) fn check(&self) -> Result<(), Mistake> {
        let amounts = [self.temperature, self.input_price, self.output_price];
        if amounts
            .iter()
            .flatten()
            .any(|amount| !amount.is_finite() || *amount < 0.0)
        {
            Err(Mistake::BadAmount)
        } else if self.input_price.is_some() != self.output_price.is_some() {
            Err(Mistake::OnePrice)
        } else if self.concurrency == Some(0)
            || self.max_screenshots == Some(0)
            || self.max_tokens == Some(0)
        {
            Err(Mistake::ZeroLimit)
        } else {
            Ok(())
        }
    }
}
