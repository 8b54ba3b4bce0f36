//! What can be wrong in a model's flags or settings.

use super::Provider;

#[derive(Debug, thiserror::Error)]
pub(super) enum Mistake {
    #[error("temperature and prices must be numbers from 0 up")]
    BadAmount,
    #[error("cached_input_price must be a number from 0 up")]
    BadCachedPrice,
    #[error("give both input_price and output_price")]
    OnePrice,
    #[error("concurrency, max_screenshots and max_tokens must be at least 1")]
    ZeroLimit,
    #[error("provider {provider} needs an address: give {flag}")]
    NoAddress {
        provider: Provider,
        flag: &'static str,
    },
    #[error("the address must start with http:// or https://, as in http://localhost:8000/v1")]
    BadAddress,
    #[error(
        "no key: set {variables} in the environment or in ~/.env, or give --api-key. \
         For a server of your own, give --base-url"
    )]
    NoKey { variables: String },
    #[error("the key holds a line break or another character that no key has; copy it again")]
    BadKey,
}
