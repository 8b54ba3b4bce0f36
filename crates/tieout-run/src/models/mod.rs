//! Which model a name means: its provider, address, key, settings and prices.

mod catalog;
mod cost;
mod environment;
mod mistake;
mod options;
mod provider;

use reqwest::header::HeaderValue;
use reqwest::{RequestBuilder, Url};
use serde_json::{Value, json};

pub use catalog::Catalog;
pub(crate) use cost::stated_cost;
pub use environment::Environment;
pub use options::ModelOptions;
pub use provider::{Api, Provider};

use crate::http;

/// A model that can be called. It has no `Debug` or `Serialize`, because it holds a key.
#[derive(Clone)]
pub struct Model {
    name: String,
    provider: Provider,
    base: Url,
    key: Option<Key>,
    pub(crate) options: ModelOptions,
    cached_input_price: Option<f64>,
}

#[derive(Clone)]
struct Key {
    secret: String,
    header: &'static str,
    value: HeaderValue,
}

impl Model {
    /// The name that the user gave, under which results are listed.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn options(&self) -> &ModelOptions {
        &self.options
    }

    /// All about the model that can change a reply. The address is not among it: shards on several machines, and a
    /// server started again on another port, serve the same model.
    pub fn settings(&self) -> Value {
        let options = &self.options;
        let mut settings = json!({
            "model": self.id(),
            "provider": self.provider,
            "api": self.api(),
            "temperature": options.temperature,
            "max_tokens": options.max_tokens,
            "reasoning_effort": options.reasoning_effort,
            "pin_provider": options.pin_provider,
            "extra_body": options.extra_body,
            "max_screenshots": options.max_screenshots,
        });
        if let Some(fields) = settings.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        settings
    }

    /// The name that the provider knows.
    pub(crate) fn id(&self) -> &str {
        self.options.model.as_deref().unwrap_or(&self.name)
    }

    pub(crate) fn provider(&self) -> Provider {
        self.provider
    }

    pub(crate) fn api(&self) -> Api {
        self.options
            .api
            .unwrap_or(if self.provider == Provider::Anthropic {
                Api::Messages
            } else {
                Api::Chat
            })
    }

    pub(crate) fn address(&self) -> String {
        http::public_address(&self.base)
    }

    pub(crate) fn has_key(&self) -> bool {
        self.key.is_some()
    }

    pub(crate) fn url(&self, operation: &str) -> Url {
        let mut url = self.base.clone();
        let mut steps = Vec::new();
        let path = self.base.path().trim_end_matches('/');
        if self.provider == Provider::Azure
            && !path.ends_with("/v1")
            && !path.contains("/deployments/")
        {
            steps.extend((!path.ends_with("/openai")).then_some("openai"));
            match self.options.api_version.as_deref() {
                None | Some("v1") => steps.push("v1"),
                Some(_) if operation == "responses" => {}
                Some(_) => steps.extend(["deployments", self.id()]),
            }
        } else if self.provider == Provider::Anthropic && !path.ends_with("/v1") {
            steps.push("v1");
        }
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty()
                .extend(steps)
                .extend(operation.split('/'));
        }
        let dated = self.provider == Provider::Azure
            && url.query().is_none()
            && !url.path().contains("/v1/");
        if dated && let Some(version) = &self.options.api_version {
            url.query_pairs_mut().append_pair("api-version", version);
        }
        url
    }

    /// The address of files and batches, which belong to the account and to no deployment.
    pub(crate) fn account_url(&self, operation: &str) -> Url {
        let mut account = self.clone();
        if self.provider == Provider::Azure {
            let path = self.base.path().trim_end_matches('/');
            let root = path.split_once("/openai").map_or(path, |(root, _)| root);
            account
                .base
                .set_path(&format!("{}/openai/v1", root.trim_end_matches("/v1")));
            account.base.set_query(None);
        }
        account.url(operation)
    }

    pub(crate) fn authorize(&self, mut request: RequestBuilder) -> RequestBuilder {
        if self.api() == Api::Messages {
            request = request.header("anthropic-version", "2023-06-01");
        }
        match &self.key {
            Some(key) => request.header(key.header, key.value.clone()),
            None => request,
        }
    }

    /// Removes the key from text that a server sent back. A stand-in such as `EMPTY` may be an ordinary word.
    pub(crate) fn redact(&self, text: &str) -> String {
        match &self.key {
            Some(key) if key.secret.len() >= 8 => text.replace(&key.secret, "[key]"),
            _ => text.to_owned(),
        }
    }
}
