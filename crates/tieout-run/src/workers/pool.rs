//! The parent's side.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::marker::PhantomData;
use std::process::{Child, ChildStderr, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Bounds, Failure, Launcher, MARK, MEMORY_VARIABLE, Message, OUT_OF_MEMORY};
use crate::threads::{self, lock};

const START_TIME: Duration = Duration::from_secs(60);

/// Workers start when they are first needed, and end when the pool is dropped.
pub struct WorkerPool<Job, Output> {
    launcher: Launcher,
    bounds: Bounds,
    /// The places that no job holds, each with its worker if one is running. The last used is the first taken.
    free: Mutex<Vec<Option<Worker>>>,
    freed: Condvar,
    types: PhantomData<fn(Job) -> Output>,
}

impl<Job: Serialize, Output: DeserializeOwned> WorkerPool<Job, Output> {
    pub fn new(launcher: Launcher, bounds: Bounds) -> Self {
        let free = Mutex::new((0..bounds.workers.max(1)).map(|_| None).collect());
        Self {
            launcher,
            bounds,
            free,
            freed: Condvar::new(),
            types: PhantomData,
        }
    }

    /// Runs one job, waiting for a worker if all are busy. Any number of threads may call this.
    pub fn run(&self, job: &Job) -> Result<Output, Failure> {
        let line =
            serde_json::to_string(job).map_err(|error| Failure::CannotStart(error.to_string()))?;
        let free = lock(&self.free);
        let free = self.freed.wait_while(free, |free| free.is_empty());
        let mut place = free.unwrap_or_else(PoisonError::into_inner).pop().flatten();
        let result = self.run_in(&mut place, &line);
        lock(&self.free).push(place);
        self.freed.notify_one();
        result
    }

    fn run_in(&self, place: &mut Option<Worker>, line: &str) -> Result<Output, Failure> {
        // A worker that was killed while idle is no fault of this job's.
        let alive = place
            .take()
            .and_then(|mut worker| matches!(worker.child.try_wait(), Ok(None)).then_some(worker));
        let mut worker = alive.map_or_else(|| Worker::start(&self.launcher, self.bounds), Ok)?;
        // If the worker is gone, waiting for its answer will say why.
        let _ = writeln!(worker.input, "{line}");
        match worker.receive(self.bounds.time, self.bounds)? {
            Message::Done { output, spent } => {
                *place = (!spent).then_some(worker);
                Ok(output)
            }
            Message::Ready => Err(Failure::Crashed("it started again".into())),
        }
    }

    /// Calls `each` for every item, on as many threads as there are workers, and gives the results in order.
    /// `each` is expected to call [`WorkerPool::run`], once or several times.
    pub fn map<Item: Sync, Done: Send>(
        &self,
        items: &[Item],
        each: impl Fn(&Item) -> Done + Sync,
    ) -> Vec<Done> {
        threads::map(self.bounds.workers.max(1), items, each)
    }
}

struct Worker {
    child: Child,
    input: ChildStdin,
    messages: Receiver<Vec<u8>>,
    last_words: Option<JoinHandle<String>>,
}

impl Worker {
    fn start(launcher: &Launcher, bounds: Bounds) -> Result<Self, Failure> {
        let mut child = Command::new(&launcher.program)
            .args(&launcher.args)
            .env(MEMORY_VARIABLE, bounds.memory.to_string())
            .env("RUST_BACKTRACE", "0")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| cannot_start(launcher, error))?;
        let (Some(input), Some(output), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(cannot_start(launcher, "it has no pipes"));
        };
        let (sender, messages) = mpsc::channel();
        thread::spawn(move || {
            let lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
            lines
                .filter(|line| line.starts_with(MARK.as_bytes()))
                .try_for_each(|line| sender.send(line))
        });
        let last_words = thread::spawn(move || last_words(errors));
        let mut worker = Self {
            child,
            input,
            messages,
            last_words: Some(last_words),
        };
        worker
            .receive::<()>(START_TIME, bounds)
            .map_err(|failure| cannot_start(launcher, failure))?;
        Ok(worker)
    }

    fn receive<Output: DeserializeOwned>(
        &mut self,
        time: Duration,
        bounds: Bounds,
    ) -> Result<Message<Output>, Failure> {
        match self.messages.recv_timeout(time) {
            Ok(line) => serde_json::from_slice(&line[MARK.len()..])
                .map_err(|error| Failure::Crashed(format!("its result cannot be read: {error}"))),
            Err(RecvTimeoutError::Timeout) => Err(Failure::TimedOut(time)),
            Err(RecvTimeoutError::Disconnected) => {
                let status = self
                    .child
                    .wait()
                    .map_err(|error| Failure::Crashed(error.to_string()))?;
                let words = self
                    .last_words
                    .take()
                    .and_then(|thread| thread.join().ok())
                    .unwrap_or_default();
                if status.code() == Some(OUT_OF_MEMORY) || words.contains("memory allocation of") {
                    return Err(Failure::OutOfMemory(bounds.memory));
                }
                Err(Failure::Crashed(
                    format!("{words} ({status})").trim().to_owned(),
                ))
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Errors mean that it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn cannot_start(launcher: &Launcher, why: impl std::fmt::Display) -> Failure {
    Failure::CannotStart(format!("{}: {why}", launcher.program.display()))
}

/// The last two lines of a worker's standard error, which say why it died.
fn last_words(errors: ChildStderr) -> String {
    let mut last = VecDeque::new();
    for line in BufReader::new(errors).split(b'\n').map_while(Result::ok) {
        let line: String = String::from_utf8_lossy(&line)
            .trim()
            .chars()
            .take(200)
            .collect();
        if !line.is_empty() && !line.starts_with("note:") {
            last.push_front(line);
            last.truncate(2);
        }
    }
    last.into_iter().rev().collect::<Vec<_>>().join(" ")
}
