//! The providers, with their usual addresses and variables.

use std::fmt;
use std::str::FromStr;

use reqwest::Url;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", try_from = "String")]
pub enum Provider {
    OpenRouter,
    OpenAi,
    Azure,
    Gemini,
    Anthropic,
    /// Any other server that speaks Chat Completions, such as vLLM, llama.cpp or Ollama.
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    Chat,
    Responses,
    Messages,
}

impl Provider {
    /// The provider that owns an address, and may therefore be sent its usual key.
    pub(super) fn owning(url: &Url) -> Option<Self> {
        const AZURE: [&str; 3] = [
            ".openai.azure.com",
            ".cognitiveservices.azure.com",
            ".services.ai.azure.com",
        ];
        if url.scheme() != "https" {
            return None;
        }
        match url.host_str()? {
            "openrouter.ai" => Some(Self::OpenRouter),
            "api.openai.com" => Some(Self::OpenAi),
            "generativelanguage.googleapis.com" => Some(Self::Gemini),
            "api.anthropic.com" => Some(Self::Anthropic),
            host => AZURE
                .iter()
                .any(|domain| host.ends_with(domain))
                .then_some(Self::Azure),
        }
    }

    /// The variable that may hold the address, and the address otherwise.
    pub(super) fn address(self) -> (Option<&'static str>, Option<&'static str>) {
        match self {
            Self::OpenRouter => (
                Some("OPENROUTER_BASE_URL"),
                Some("https://openrouter.ai/api/v1"),
            ),
            Self::OpenAi => (Some("OPENAI_BASE_URL"), Some("https://api.openai.com/v1")),
            Self::Azure => (Some("AZURE_OPENAI_ENDPOINT"), None),
            Self::Gemini => (
                None,
                Some("https://generativelanguage.googleapis.com/v1beta/openai"),
            ),
            Self::Anthropic => (
                Some("ANTHROPIC_BASE_URL"),
                Some("https://api.anthropic.com"),
            ),
            Self::Local => (None, None),
        }
    }

    pub(super) fn key_variables(self) -> &'static [&'static str] {
        match self {
            Self::OpenRouter => &["OPENROUTER_API_KEY", "OPENROUTER_KEY"],
            Self::OpenAi => &["OPENAI_API_KEY"],
            Self::Azure => &["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"],
            Self::Gemini => &["GEMINI_API_KEY", "GOOGLE_API_KEY"],
            Self::Anthropic => &["ANTHROPIC_API_KEY"],
            Self::Local => &[],
        }
    }
}

impl FromStr for Provider {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Ok(match name.to_lowercase().as_str() {
            "openrouter" => Self::OpenRouter,
            "openai" => Self::OpenAi,
            "azure" => Self::Azure,
            "gemini" => Self::Gemini,
            "anthropic" => Self::Anthropic,
            "local" => Self::Local,
            _ => {
                return Err(
                    "the providers are openrouter, openai, azure, gemini, anthropic and local"
                        .into(),
                );
            }
        })
    }
}

impl TryFrom<String> for Provider {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

impl FromStr for Api {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(name.into_deserializer())
    }
}
