//! A scratch folder to run the real binary in, and a mock model server.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;
use wiremock::{MockServer, Request, ResponseTemplate, matchers};

/// A temporary folder that is also the command's working and home folder.
pub(crate) struct Scratch(TempDir);

/// How a command ended.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(
            tempfile::Builder::new()
                .prefix("tieout é ")
                .tempdir()
                .unwrap(),
        )
    }

    pub(crate) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// Copies a file, or a folder with all that it holds.
    pub(crate) fn copy(&self, from: impl AsRef<Path>, to: &str) {
        let from = self.path(from);
        let paths = walkdir::WalkDir::new(&from)
            .into_iter()
            .map(|entry| entry.unwrap().into_path());
        for path in paths.filter(|path| path.is_file()) {
            let name: PathBuf = Path::new(to)
                .iter()
                .chain(path.strip_prefix(&from).unwrap())
                .collect();
            self.write(name.to_str().unwrap(), fs::read(path).unwrap());
        }
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub(crate) fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub(crate) fn json_lines(&self, name: &str) -> Vec<Value> {
        self.read(name)
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// The files under a folder that hold some text.
    pub(crate) fn files_holding(&self, folder: &str, text: &str) -> Vec<PathBuf> {
        let paths = walkdir::WalkDir::new(self.path(folder))
            .into_iter()
            .map(|entry| entry.unwrap().into_path());
        paths
            .filter(|path| {
                path.is_file() && String::from_utf8_lossy(&fs::read(path).unwrap()).contains(text)
            })
            .collect()
    }

    /// The binary with arguments split at white space, and an environment that holds no key.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_tieout"));
        command.args(line.split_whitespace());
        command
    }

    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path()).env_clear();
        command.envs(
            ["PATH", "SYSTEMROOT"]
                .iter()
                .filter_map(|name| Some((name, std::env::var_os(name)?))),
        );
        command
            .env("HOME", self.0.path())
            .env("USERPROFILE", self.0.path());
        command
    }

    pub(crate) fn run(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line))
    }
}

impl Ran {
    pub(crate) fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Checks that either stream holds some text.
    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }
}

/// A server on this machine that answers every request through one function.
pub(crate) struct Mock {
    server: MockServer,
    runtime: Runtime,
}

impl Mock {
    /// `respond` is also given the number of the request, from 0.
    pub(crate) fn start(
        respond: impl Fn(usize, &Request) -> ResponseTemplate + Send + Sync + 'static,
    ) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap();
        let server = runtime.block_on(MockServer::builder().start());
        let count = AtomicUsize::new(0);
        let numbered =
            move |request: &Request| respond(count.fetch_add(1, Ordering::SeqCst), request);
        runtime.block_on(
            wiremock::Mock::given(matchers::any())
                .respond_with(numbered)
                .mount(&server),
        );
        Self { server, runtime }
    }

    /// Such as `http://127.0.0.1:4000`.
    pub(crate) fn url(&self) -> String {
        self.server.uri()
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.runtime
            .block_on(self.server.received_requests())
            .unwrap()
    }

    pub(crate) fn calls(&self) -> usize {
        self.requests().len()
    }
}

/// The body of a chat completion with this assistant message.
pub(crate) fn completion(message: Value) -> Value {
    json!({
        "choices": [{"message": message, "finish_reason": "stop"}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 10},
    })
}

pub(crate) fn respond(status: u16, body: Value) -> ResponseTemplate {
    ResponseTemplate::new(status).set_body_json(body)
}

/// A chat completion that says some text.
pub(crate) fn say(text: &str) -> ResponseTemplate {
    respond(
        200,
        completion(json!({"role": "assistant", "content": text})),
    )
}
