//! A blocking front for the HTTP client, shared by chat calls, transcription and downloads.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use reqwest::{Client, Url, redirect};
use tokio::runtime::Runtime;

use crate::Error;

pub(crate) struct Http {
    pub(crate) client: Client,
    pub(crate) runtime: Runtime,
}

impl Http {
    /// The client follows no redirect by itself: each caller decides where its key may go.
    pub(crate) fn new() -> Result<Self, Error> {
        // An error only means that this process has chosen its cryptography already.
        #[allow(
            deprecated,
            reason = "the alternative, aws-lc, needs a long C build on every platform"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .enable_all()
            .build();
        // A machine with no root certificates can still reach a local server.
        let client = client_builder()
            .build()
            .or_else(|_| client_builder().tls_certs_only([]).build());
        Ok(Self {
            client: client.map_err(cannot_start)?,
            runtime: runtime.map_err(cannot_start)?,
        })
    }
}

fn client_builder() -> reqwest::ClientBuilder {
    Client::builder()
        .user_agent(concat!("tieout/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        .connect_timeout(Duration::from_secs(10))
}

fn cannot_start(error: impl std::error::Error) -> Error {
    Error::Network(format!("cannot start the HTTP client: {error}"))
}

/// Where a response sends us, if it is a redirect.
pub(crate) fn redirection(url: &Url, response: &reqwest::Response) -> Option<Url> {
    if !response.status().is_redirection() {
        return None;
    }
    url.join(header(response.headers(), "location")?).ok()
}

/// An error with its causes, and without its address, which could hold a secret.
pub(crate) fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| {
        error.source()
    });
    causes
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}

/// An address that is safe to save or show: no user, password or query.
pub(crate) fn public_address(url: &Url) -> String {
    format!(
        "{}{}",
        url.origin().ascii_serialization(),
        url.path().trim_end_matches('/')
    )
}

pub(crate) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok().map(str::trim)
}

/// How long the server asks us to wait: in milliseconds, in seconds, or until a date.
pub(crate) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let seconds =
        |text: &str, unit: f64| Duration::try_from_secs_f64(text.parse::<f64>().ok()? * unit).ok();
    header(headers, "retry-after-ms")
        .and_then(|text| seconds(text, 0.001))
        .or_else(|| {
            let text = header(headers, "retry-after")?;
            seconds(text, 1.0).or_else(|| {
                httpdate::parse_http_date(text)
                    .ok()?
                    .duration_since(SystemTime::now())
                    .ok()
            })
        })
}

/// Half a second, doubling to eight, less up to a quarter so that callers who failed together do not return together.
pub(crate) fn back_off(failures: u32) -> Duration {
    let full = 0.5 * f64::from(1 << failures.saturating_sub(1).min(4));
    Duration::from_secs_f64(full * (1.0 - fastrand::f64() / 4.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn wait(name: &'static str, value: &str) -> Option<Duration> {
        retry_after(&HeaderMap::from_iter([(
            name.parse().unwrap(),
            value.parse().unwrap(),
        )]))
    }

    #[test]
    fn every_spelling_of_retry_after_is_read() {
        assert_eq!(
            wait("retry-after-ms", "250"),
            Some(Duration::from_millis(250))
        );
        assert_eq!(
            wait("retry-after", "1.5"),
            Some(Duration::from_millis(1500))
        );
        let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3600));
        assert!(wait("retry-after", &date).unwrap() > Duration::from_secs(3000));
        assert!(
            ["-1", "NaN", "1e99", "soon"]
                .iter()
                .all(|value| wait("retry-after", value).is_none())
        );
    }
}
