//! The flags of every command that calls a model.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use clap::builder::RangedU64ValueParser;
use serde_json::{Map, Value};
use tieout_run::{Api, Catalog, Environment, Limits, ModelOptions, Provider, Session, Shard};

use super::Calls;

/// Which of a run's items to do.
#[derive(clap::Args, Clone, Copy, Default)]
pub(crate) struct Selection {
    /// Do only the first N items
    #[arg(long, value_name = "N")]
    pub(crate) limit: Option<usize>,
    /// Do one of N parts, split by id; count from 0 or from 1
    #[arg(long, value_name = "I/N")]
    pub(crate) shard: Option<Shard>,
}

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Calling models")]
pub(crate) struct CallArgs {
    /// An OpenAI-compatible address, such as http://localhost:8000/v1; needs no key
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// openrouter, openai, azure, gemini, anthropic or local [default: by address or model name]
    #[arg(long, value_name = "NAME")]
    provider: Option<Provider>,
    /// chat, responses or messages [default: messages for Anthropic, otherwise chat]
    #[arg(long, value_name = "NAME")]
    api: Option<Api>,
    /// The address of an Azure OpenAI resource
    #[arg(long, value_name = "URL", conflicts_with_all = ["base_url", "provider"])]
    azure_endpoint: Option<String>,
    /// Azure's dated API version [default: the v1 address]
    #[arg(long, value_name = "VERSION")]
    api_version: Option<String>,
    /// The key [default: the provider's usual variable, from the environment, .env or ~/.env]
    #[arg(long, value_name = "KEY")]
    api_key: Option<String>,
    /// The variable that holds the key
    #[arg(long, value_name = "NAME")]
    api_key_env: Option<String>,
    /// Models with their addresses, prices and settings [default: tieout.toml, if there is one]
    #[arg(long, value_name = "FILE")]
    pub(crate) config: Option<PathBuf>,
    /// Sent only when given
    #[arg(long, value_name = "T", value_parser = amount)]
    pub(crate) temperature: Option<f64>,
    /// The cap on a reply's tokens, reasoning included
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_tokens: Option<u64>,
    /// Such as none, low, medium or high
    #[arg(long, value_name = "LEVEL")]
    reasoning_effort: Option<String>,
    /// Let only these OpenRouter back ends serve the model
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pin_provider: Option<Vec<String>>,
    /// A JSON object to merge into each request
    #[arg(long, value_name = "JSON", value_parser = object)]
    extra_body: Option<Map<String, Value>>,
    /// Dollars for a million input tokens, where replies state no cost
    #[arg(long, value_name = "DOLLARS", value_parser = amount)]
    input_price: Option<f64>,
    /// Dollars for a million output tokens
    #[arg(long, value_name = "DOLLARS", value_parser = amount)]
    output_price: Option<f64>,
    /// Dollars for a million input tokens read from the provider's cache [default: the input price; a tenth of it for Anthropic]
    #[arg(long, value_name = "DOLLARS", value_parser = amount)]
    cached_input_price: Option<f64>,
    /// The most calls in flight for each model [default: 8]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1024))]
    pub(crate) concurrency: Option<usize>,
    /// All attempts at one call, the first included [default: 8, or 3 if replies come but are unusable]
    #[arg(long, value_name = "N")]
    max_retries: Option<u32>,
    /// The deadline for one whole request [default: 600]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The least time between the starts of two calls to one model [default: 0]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    rate_limit_delay: Option<Duration>,
    /// Stop before the whole run, restarts included, costs more
    #[arg(long, value_name = "DOLLARS", value_parser = amount)]
    pub(crate) max_cost: Option<f64>,
    /// Send the calls as batches to OpenAI, Azure or Anthropic: half the price, and up to a day's wait
    #[arg(long)]
    pub(crate) batch: bool,
    /// The most megabytes in one batch
    #[arg(long, value_name = "MB", default_value = "190", value_parser = amount, requires = "batch")]
    batch_size: f64,
    /// Send nothing; print the calls, upload, tokens and dollars that the run would take
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// With --dry-run, save the body of the first request
    #[arg(long, value_name = "FILE", requires = "dry_run")]
    save_request: Option<PathBuf>,
}

impl CallArgs {
    /// Whether the flags say where to send calls.
    pub(crate) fn names_a_provider(&self) -> bool {
        self.provider.is_some() || self.base_url.is_some() || self.azure_endpoint.is_some()
    }

    /// Resolves the named models, or with no names those of the settings file. Fails before any call if one lacks a
    /// key or an address.
    pub(crate) fn start(&self, names: &[String]) -> Result<Calls> {
        self.start_with(names, ModelOptions::default())
    }

    /// For work that calls no model, but has a progress bar and can be interrupted.
    pub(crate) fn start_without_models(&self) -> Calls {
        let limits = Limits {
            dry_run: self.dry_run,
            ..Limits::default()
        };
        Calls {
            models: Vec::new(),
            session: Arc::new(Session::new(limits)),
            dry_run: self.dry_run,
            save_request: None,
        }
    }

    /// [`CallArgs::start`] for a command with model flags of its own.
    pub(crate) fn start_with(&self, names: &[String], own: ModelOptions) -> Result<Calls> {
        let catalog = Catalog::load(self.config.as_deref(), Environment::load())?;
        let names = if names.is_empty() {
            catalog.names()
        } else {
            split_names(names)
        };
        // A script may pass an empty string for a flag that it does not use.
        let given = |text: &Option<String>| text.clone().filter(|text| !text.trim().is_empty());
        let azure = given(&self.azure_endpoint);
        let flags = ModelOptions {
            provider: self.provider.or(azure.as_ref().map(|_| Provider::Azure)),
            api: self.api,
            base_url: given(&self.base_url).or(azure),
            api_version: given(&self.api_version),
            api_key: given(&self.api_key),
            api_key_env: given(&self.api_key_env),
            temperature: self.temperature,
            max_tokens: self.max_tokens,
            reasoning_effort: given(&self.reasoning_effort),
            pin_provider: self.pin_provider.clone(),
            extra_body: self.extra_body.clone(),
            input_price: self.input_price,
            output_price: self.output_price,
            concurrency: self.concurrency,
            ..own
        };
        let mut models = catalog.models(&names, &flags, !self.dry_run)?;
        if let Some(price) = self.cached_input_price {
            models = models
                .into_iter()
                .map(|model| model.with_cached_input_price(price))
                .collect();
        }
        let usual = Limits::default();
        let mut session = Session::new(Limits {
            attempts: self.max_retries,
            max_cost: self.max_cost,
            deadline: self.timeout.unwrap_or(usual.deadline),
            spacing: self.rate_limit_delay.unwrap_or(usual.spacing),
            dry_run: self.dry_run,
        });
        if self.batch {
            session = session.with_batches(&models, (self.batch_size * 1e6) as usize)?;
        }
        Ok(Calls {
            models,
            session: Arc::new(session),
            dry_run: self.dry_run,
            save_request: self.save_request.clone(),
        })
    }
}

/// Names given with commas or spaces, each once.
pub(crate) fn split_names(given: &[String]) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for name in given.iter().flat_map(|text| text.split([',', ' '])) {
        if !name.is_empty() && !names.iter().any(|known| known == name) {
            names.push(name.into());
        }
    }
    names
}

pub(crate) fn amount(text: &str) -> Result<f64, String> {
    let number = text.trim().trim_start_matches('$').parse::<f64>().ok();
    number
        .filter(|number| number.is_finite() && *number >= 0.0)
        .ok_or("write a number from 0 up, such as 0.5".into())
}

fn seconds(text: &str) -> Result<Duration, String> {
    const YEAR: f64 = 365.0 * 86_400.0;
    amount(text).map(|seconds| Duration::from_secs_f64(seconds.min(YEAR)))
}

fn object(text: &str) -> Result<Map<String, Value>, String> {
    serde_json::from_str(text)
        .map_err(|error| format!("write a JSON object, such as {{\"seed\": 7}} ({error})"))
}
