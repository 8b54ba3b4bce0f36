//! From a name to a [`Model`]. This is the one place that decides where a key may go.

use std::collections::BTreeMap;
use std::path::Path;

use reqwest::Url;
use reqwest::header::HeaderValue;
use serde::Deserialize;
use serde::de::IntoDeserializer;
use toml::de::{DeTable, DeValue};

use super::mistake::Mistake;
use super::{Api, Environment, Key, Model, ModelOptions, Provider};
use crate::{Error, files};

/// The models of a `tieout.toml`, and the environment that holds their keys.
pub struct Catalog {
    file: SettingsFile,
    environment: Environment,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SettingsFile {
    defaults: ModelOptions,
    models: BTreeMap<String, ModelOptions>,
    /// By the model's name; `None` is for the defaults. [`ModelOptions`] is public, and can gain no field.
    #[serde(skip)]
    cached_input_prices: BTreeMap<Option<String>, f64>,
}

impl SettingsFile {
    fn parse(text: &str) -> Result<Self, toml::de::Error> {
        let mut document = DeTable::parse(text)?;
        let mut tables = Vec::new();
        for (section, value) in document.get_mut().iter_mut() {
            match (section.get_ref().as_ref(), value.get_mut()) {
                ("models", DeValue::Table(models)) => tables.extend(
                    models
                        .iter_mut()
                        .map(|(name, table)| (Some(name.get_ref().to_string()), table.get_mut())),
                ),
                (_, table) => tables.push((None, table)),
            }
        }
        let mut cached_input_prices = BTreeMap::new();
        for (name, table) in tables {
            if let DeValue::Table(table) = table
                && let Some(price) = table.remove("cached_input_price")
            {
                cached_input_prices.insert(name, f64::deserialize(price.into_deserializer())?);
            }
        }
        let file = Self::deserialize(document.into_deserializer())?;
        Ok(Self {
            cached_input_prices,
            ..file
        })
    }
}

impl Catalog {
    /// Reads the given settings file, or else `tieout.toml` in the current folder if there is one.
    pub fn load(path: Option<&Path>, environment: Environment) -> Result<Self, Error> {
        let Some(path) = path.or(Some(Path::new("tieout.toml")).filter(|usual| usual.is_file()))
        else {
            return Ok(Self {
                file: SettingsFile::default(),
                environment,
            });
        };
        let text = files::read_text(path)?;
        let file = SettingsFile::parse(&text).map_err(|error| {
            // The library's own message quotes the line, which may hold a key.
            let before = error
                .span()
                .and_then(|span| text.get(..span.start))
                .unwrap_or_default();
            Error::file(
                path,
                format!(
                    "line {}: {}",
                    before.matches('\n').count() + 1,
                    error.message()
                ),
            )
        })?;
        Ok(Self { file, environment })
    }

    /// The models that the settings file names.
    pub fn names(&self) -> Vec<String> {
        self.file.models.keys().cloned().collect()
    }

    /// Flags win over the model's table, which wins over `[defaults]`.
    pub fn options(&self, name: &str, flags: &ModelOptions) -> ModelOptions {
        let own = self.file.models.get(name).cloned().unwrap_or_default();
        flags.clone().over(own.over(self.file.defaults.clone()))
    }

    /// `needs_key` is false for a dry run, which can be planned before there is a key.
    pub fn models(
        &self,
        names: &[String],
        flags: &ModelOptions,
        needs_key: bool,
    ) -> Result<Vec<Model>, Error> {
        let mut models = Vec::new();
        for name in names {
            let model = self.resolve(name, flags, needs_key);
            models.push(
                model.map_err(|mistake| Error::Settings(format!("model {name}: {mistake}")))?,
            );
        }
        let one_host = models
            .windows(2)
            .all(|pair| pair[0].base.origin() == pair[1].base.origin());
        if !one_host && (flags.api_key.is_some() || flags.api_key_env.is_some()) {
            let problem = "one key was given for models at several addresses; give each its api_key_env in tieout.toml";
            return Err(Error::Settings(problem.into()));
        }
        Ok(models)
    }

    fn resolve(&self, name: &str, flags: &ModelOptions, needs_key: bool) -> Result<Model, Mistake> {
        let mut options = self.options(name, flags);
        options.check()?;
        let given = options.base_url.as_deref().map(parse_address).transpose()?;
        let provider = options.provider.unwrap_or_else(|| match &given {
            Some(url) => Provider::owning(url).unwrap_or_else(|| {
                let dated =
                    options.api_version.is_some() || url.path().contains("/openai/deployments/");
                if dated {
                    Provider::Azure
                } else {
                    Provider::Local
                }
            }),
            None => self.usual_provider(options.model.as_deref().unwrap_or(name)),
        });
        // A key from the environment goes to its provider, or to an address that the user says is that provider's.
        let trusted = options.provider.is_some()
            || given
                .as_ref()
                .is_none_or(|url| Provider::owning(url).is_some());
        let base = match given {
            Some(url) => url,
            None => {
                let (variable, usual) = provider.address();
                let address = variable
                    .and_then(|variable| self.environment.get(variable))
                    .or(usual);
                let flag = if provider == Provider::Azure {
                    "--azure-endpoint"
                } else {
                    "--base-url"
                };
                parse_address(address.ok_or(Mistake::NoAddress { provider, flag })?)?
            }
        };
        if provider == Provider::Azure && options.api_version.is_none() {
            options.api_version = self
                .environment
                .get("OPENAI_API_VERSION")
                .map(str::to_owned);
        }
        let variables = match &options.api_key_env {
            Some(variable) => vec![variable.as_str()],
            None if trusted => provider.key_variables().to_vec(),
            None => Vec::new(),
        };
        let from_flag = options
            .api_key
            .as_deref()
            .map(str::trim)
            .filter(|key| !key.is_empty())
            .map(|key| ("", key));
        let found = from_flag.or_else(|| {
            variables
                .iter()
                .find_map(|name| Some((*name, self.environment.get(name)?)))
        });
        let required = options.api_key_env.is_some() || Provider::owning(&base).is_some();
        if found.is_none() && needs_key && required {
            let variables = variables.join(" or ");
            return Err(Mistake::NoKey { variables });
        }
        let header = match provider {
            Provider::Azure
                if !found.is_some_and(|(variable, _)| variable.ends_with("_AD_TOKEN")) =>
            {
                "api-key"
            }
            Provider::Anthropic => "x-api-key",
            _ if options.api == Some(Api::Messages) => "x-api-key",
            _ => "authorization",
        };
        let key = found.map(|(_, secret)| key(header, secret)).transpose()?;
        options.api_key = None;
        let prices = &self.file.cached_input_prices;
        let cached_input_price = prices
            .get(&Some(name.into()))
            .or(prices.get(&None))
            .copied();
        if cached_input_price.is_some_and(|price| !price.is_finite() || price < 0.0) {
            return Err(Mistake::BadCachedPrice);
        }
        Ok(Model {
            name: name.to_owned(),
            provider,
            base,
            key,
            options,
            cached_input_price,
        })
    }

    /// OpenRouter's names all hold a slash. A bare name means its maker, if there is a key for that maker.
    fn usual_provider(&self, id: &str) -> Provider {
        let maker = match id {
            _ if id.contains('/') => Provider::OpenRouter,
            _ if id.starts_with("claude") => Provider::Anthropic,
            _ if id.starts_with("gemini") => Provider::Gemini,
            _ if self.environment.get("AZURE_OPENAI_ENDPOINT").is_some() => return Provider::Azure,
            _ => Provider::OpenAi,
        };
        let has_key = maker
            .key_variables()
            .iter()
            .any(|variable| self.environment.get(variable).is_some());
        if has_key { maker } else { Provider::OpenRouter }
    }
}

fn key(header: &'static str, secret: &str) -> Result<Key, Mistake> {
    let text = if header == "authorization" {
        format!("Bearer {secret}")
    } else {
        secret.to_owned()
    };
    if !secret.is_ascii() {
        return Err(Mistake::BadKey);
    }
    let mut value = HeaderValue::from_str(&text).map_err(|_| Mistake::BadKey)?;
    value.set_sensitive(true);
    Ok(Key {
        secret: secret.to_owned(),
        header,
        value,
    })
}

/// Takes a base address, or the whole address of an operation as people paste it.
fn parse_address(address: &str) -> Result<Url, Mistake> {
    let url = Url::parse(address.trim())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or(Mistake::BadAddress)?;
    let path = url.path().trim_end_matches('/').to_owned();
    let operations = [
        "/chat/completions",
        "/responses",
        "/messages",
        "/audio/transcriptions",
    ];
    url.set_path(
        operations
            .iter()
            .find_map(|operation| path.strip_suffix(operation))
            .unwrap_or(&path),
    );
    Ok(url)
}
