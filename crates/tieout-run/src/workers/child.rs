//! The worker's side.

use std::io::{self, Write};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, process, thread};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{MARK, MEMORY_VARIABLE, Message, OUT_OF_MEMORY};

/// Room for deep recursion. Only the part that is used takes memory.
const STACK: usize = 64 << 20;

/// Answers jobs from standard input until the pool closes it, and then ends the process.
pub fn serve<Job: DeserializeOwned, Output: Serialize>(
    work: impl FnMut(Job) -> Output + Send,
) -> io::Result<()> {
    let bound = env::var(MEMORY_VARIABLE)
        .ok()
        .and_then(|bytes| bytes.parse().ok())
        .unwrap_or(usize::MAX);
    // Watching resident memory works on every system, unlike a limit on address space.
    thread::spawn(move || {
        while resident() <= bound {
            thread::sleep(Duration::from_millis(20));
        }
        process::exit(OUT_OF_MEMORY);
    });
    let (sender, jobs) = mpsc::channel();
    // Reading goes on during a job, so that a worker whose parent was killed does not work on alone.
    thread::spawn(move || {
        let _ = io::stdin()
            .lines()
            .map_while(Result::ok)
            .try_for_each(|line| sender.send(line));
        process::exit(0);
    });
    thread::scope(|scope| {
        let worker = thread::Builder::new()
            .stack_size(STACK)
            .spawn_scoped(scope, move || answer_all(jobs, work, bound))?;
        // The panic's own message is on standard error already, where the pool looks for it.
        worker.join().unwrap_or_else(|_| process::exit(101))
    })
}

fn answer_all<Job: DeserializeOwned, Output: Serialize>(
    jobs: mpsc::Receiver<String>,
    mut work: impl FnMut(Job) -> Output,
    bound: usize,
) -> io::Result<()> {
    send(&Message::<Output>::Ready)?;
    for line in jobs {
        let output = work(serde_json::from_str(&line)?);
        send(&Message::Done {
            output,
            spent: resident() > bound / 2,
        })?;
    }
    Ok(())
}

fn resident() -> usize {
    memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem)
}

fn send(message: &impl Serialize) -> io::Result<()> {
    let line = format!("\n{MARK}{}\n", serde_json::to_string(message)?);
    let mut out = io::stdout().lock();
    out.write_all(line.as_bytes())?;
    out.flush()
}
