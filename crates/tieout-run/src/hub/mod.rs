//! Downloading a dataset from the Hugging Face Hub. Its own crate brings a large storage client that we do not need.

mod download;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use reqwest::header::{ACCEPT_ENCODING, RANGE};
use reqwest::{Response, Url};
use serde::Deserialize;

use crate::http::{self, Http};
use crate::{Environment, Error, files};

const ATTEMPTS: u32 = 5;
const REDIRECTS: usize = 10;
/// How long a connection may stay silent.
const SILENCE: Duration = Duration::from_secs(60);
/// The Hub counts requests in windows of five minutes.
const LONGEST_WAIT: Duration = Duration::from_secs(300);

#[derive(Debug, thiserror::Error)]
enum BrokenTransfer {
    #[error("the server has gone silent")]
    Silent,
    #[error("it ends too early")]
    EndsEarly,
    #[error("{0}")]
    Connection(String),
}

/// One revision of a dataset repository.
pub struct Repository {
    http: Http,
    endpoint: Url,
    token: Option<String>,
    /// The Hub refuses an expired login even for public files, so after a 401 the token is left out.
    token_refused: AtomicBool,
    name: String,
    /// The commit, where the Hub names it: a branch could move during a download.
    pub revision: String,
    files: Vec<Listed>,
}

#[derive(Deserialize)]
struct Listed {
    #[serde(rename = "type")]
    kind: String,
    path: String,
    #[serde(default)]
    size: u64,
    #[serde(default)]
    oid: String,
    lfs: Option<Large>,
}

#[derive(Deserialize)]
struct Large {
    oid: String,
    size: Option<u64>,
}

impl Listed {
    fn size(&self) -> u64 {
        self.lfs
            .as_ref()
            .and_then(|large| large.size)
            .unwrap_or(self.size)
    }
}

impl Repository {
    /// Lists the files of `owner/name` at a branch, tag or commit, and pins that commit.
    pub fn open(name: &str, revision: &str, environment: &Environment) -> Result<Self, Error> {
        let endpoint = Url::parse(
            environment
                .get("HF_ENDPOINT")
                .unwrap_or("https://huggingface.co"),
        )
        .ok();
        let endpoint = endpoint.filter(|url| matches!(url.scheme(), "http" | "https"));
        let endpoint = endpoint.ok_or(Error::Settings(
            "HF_ENDPOINT must start with http:// or https://".into(),
        ))?;
        let (http, token) = (Http::new()?, token(environment));
        let mut repository = Self {
            http,
            endpoint,
            token,
            token_refused: AtomicBool::new(false),
            name: name.into(),
            revision: revision.into(),
            files: Vec::new(),
        };
        repository.list()?;
        let smallest = repository
            .files
            .iter()
            .filter(|file| download::is_safe(&file.path))
            .min_by_key(|file| file.size());
        let smallest = smallest
            .ok_or_else(|| Error::Network(format!("{name} holds no files at {revision}")))?;
        match repository.commit_of(smallest)? {
            Some(commit) => repository.revision = commit,
            None => {
                tracing::warn!("the Hub names no commit for {name}, so {revision} is not pinned")
            }
        }
        Ok(repository)
    }

    /// A renamed repository redirects before it names its commit, and a large file afterwards.
    fn commit_of(&self, file: &Listed) -> Result<Option<String>, Error> {
        let mut url = self.file_url(file);
        for _ in 0..REDIRECTS {
            let response = self.request(&url, 0)?;
            if let Some(commit) = http::header(response.headers(), "x-repo-commit") {
                return Ok(Some(commit.into()));
            }
            match http::redirection(&url, &response) {
                Some(target) if target.origin() == self.endpoint.origin() => url = target,
                _ => break,
            }
        }
        Ok(None)
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(Listed::size).sum()
    }

    fn list(&mut self) -> Result<(), Error> {
        let mut first = self.url(&["api", "datasets"], "tree", "");
        first.set_query(Some("recursive=true"));
        let mut pages = vec![first];
        let mut read = 0;
        while let Some(url) = pages.get(read).cloned() {
            read += 1;
            let response = self.get(url.clone(), 0)?;
            let links = http::header(response.headers(), "link")
                .unwrap_or_default()
                .split('<');
            let next = links
                .filter_map(|link| link.split_once('>'))
                .find(|(_, about)| about.contains("next"));
            pages.extend(
                next.and_then(|(link, _)| url.join(link).ok())
                    .filter(|next| !pages.contains(next)),
            );
            let page = self
                .wait_for(response.bytes())
                .map_err(|why| self.unreadable_list(why))?;
            let page: Vec<Listed> =
                serde_json::from_slice(&page).map_err(|why| self.unreadable_list(why))?;
            self.files
                .extend(page.into_iter().filter(|entry| entry.kind == "file"));
        }
        Ok(())
    }

    fn unreadable_list(&self, why: impl Display) -> Error {
        Error::Network(format!(
            "the list of {}'s files cannot be read: {why}",
            self.name
        ))
    }

    fn url(&self, root: &[&str], operation: &str, path: &str) -> Url {
        let mut url = self.endpoint.clone();
        if let Ok(mut steps) = url.path_segments_mut() {
            steps
                .pop_if_empty()
                .extend(root)
                .extend(self.name.split('/'))
                .extend([operation, &self.revision]);
            steps.extend(path.split('/').filter(|step| !step.is_empty()));
        }
        url
    }

    fn file_url(&self, file: &Listed) -> Url {
        self.url(&["datasets"], "resolve", &file.path)
    }

    fn wait_for<T>(
        &self,
        future: impl Future<Output = reqwest::Result<T>>,
    ) -> Result<T, BrokenTransfer> {
        let result = self
            .http
            .runtime
            .block_on(async { tokio::time::timeout(SILENCE, future).await });
        result
            .map_err(|_| BrokenTransfer::Silent)?
            .map_err(|error| BrokenTransfer::Connection(http::describe(error)))
    }

    /// Follows redirects, and asks for the bytes from `offset` on.
    fn get(&self, mut url: Url, offset: u64) -> Result<Response, Error> {
        for _ in 0..REDIRECTS {
            let response = self.request(&url, offset)?;
            match http::redirection(&url, &response) {
                Some(target) => url = target,
                None => return Ok(response),
            }
        }
        Err(Error::Network(format!(
            "{} redirects without end",
            http::public_address(&url)
        )))
    }

    fn request(&self, url: &Url, offset: u64) -> Result<Response, Error> {
        let mut attempt = 0;
        loop {
            attempt += 1;
            let mut request = self
                .http
                .client
                .get(url.clone())
                .header(ACCEPT_ENCODING, "identity");
            if offset > 0 {
                request = request.header(RANGE, format!("bytes={offset}-"));
            }
            // Large files are served by another host, which must not see the token.
            let with_token = self.token.is_some()
                && url.origin() == self.endpoint.origin()
                && !self.token_refused.load(Ordering::Relaxed);
            if with_token && let Some(token) = &self.token {
                request = request.bearer_auth(token);
            }
            let (problem, passing, wait) = match self.wait_for(async { request.send().await }) {
                Ok(response) if response.status().as_u16() < 400 => return Ok(response),
                Ok(response) if with_token && response.status() == 401 => {
                    tracing::warn!(
                        "the Hub refuses the token, which may have expired (`hf auth login` renews it); going on without it"
                    );
                    self.token_refused.store(true, Ordering::Relaxed);
                    attempt -= 1;
                    continue;
                }
                Ok(response) => (
                    refusal(&response),
                    matches!(response.status().as_u16(), 408 | 429 | 500..),
                    asked_wait(&response),
                ),
                Err(broken) => (broken.to_string(), true, None),
            };
            if !passing || attempt == ATTEMPTS {
                let problem = self
                    .token
                    .as_ref()
                    .map_or(problem.clone(), |token| problem.replace(token, "[token]"));
                return Err(Error::Network(format!(
                    "{}: {problem}",
                    http::public_address(url)
                )));
            }
            if let Some(wait) = wait {
                tracing::info!("the Hub asks for a wait of {} s", wait.as_secs());
            }
            thread::sleep(
                wait.unwrap_or_else(|| http::back_off(attempt))
                    .min(LONGEST_WAIT),
            );
        }
    }
}

fn refusal(response: &Response) -> String {
    let said = ["x-error-code", "x-error-message"]
        .map(|name| http::header(response.headers(), name).unwrap_or_default());
    let cure = match response.status().as_u16() {
        401 | 403 => {
            " The dataset may be private or gated: accept its terms on the Hub, and set HF_TOKEN."
        }
        _ => "",
    };
    format!("{} {}{cure}", response.status(), said.join(" ").trim())
}

/// From `RateLimit: "api";r=0;t=55`, or else `Retry-After`.
fn asked_wait(response: &Response) -> Option<Duration> {
    let limit = if response.status() == 429 {
        http::header(response.headers(), "ratelimit").unwrap_or_default()
    } else {
        ""
    };
    let seconds = limit
        .split(';')
        .find_map(|part| part.trim().strip_prefix("t=")?.parse().ok());
    seconds
        .map(Duration::from_secs)
        .or_else(|| http::retry_after(response.headers()))
}

fn token(environment: &Environment) -> Option<String> {
    let path = |name: &str| environment.get(name).map(PathBuf::from);
    let cache = path("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let home = path("HF_HOME").or(cache.map(|cache| cache.join("huggingface")));
    let given = environment
        .get("HF_TOKEN")
        .or(environment.get("HUGGING_FACE_HUB_TOKEN"))
        .map(str::to_owned);
    given.or_else(|| saved_token(&path("HF_TOKEN_PATH").or(home.map(|home| home.join("token")))?))
}

fn saved_token(file: &Path) -> Option<String> {
    Some(files::read_text(file).ok()?.trim().to_owned()).filter(|token| !token.is_empty())
}
