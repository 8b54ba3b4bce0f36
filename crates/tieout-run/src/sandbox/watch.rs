//! Starts a program, and ends it when it passes a limit.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use super::{Exit, Quota, Ran, Scratch};
use crate::Error;

/// More are taken for a program that starts itself without end.
pub(super) const MAX_PROCESSES: usize = 1024;
const KEPT_OUTPUT_BYTES: u64 = 4 << 20;
const BETWEEN_LOOKS: Duration = Duration::from_millis(10);
const BETWEEN_MEASUREMENTS: Duration = Duration::from_millis(200);

/// `clean_up` is a command that ends what the death of the program's processes would not.
pub(super) fn run(
    mut command: Command,
    clean_up: &[OsString],
    scratch: &Scratch,
    input: &str,
    quota: Quota,
) -> Result<Ran, Error> {
    let [stdin, stdout, stderr] = ["stdin", "stdout", "stderr"].map(|name| scratch.private(name));
    fs::write(&stdin, input).map_err(Error::io("write", &stdin))?;
    command
        .stdin(File::open(&stdin).map_err(Error::io("read", &stdin))?)
        .stdout(create_log(&stdout).map_err(Error::io("write", &stdout))?)
        .stderr(create_log(&stderr).map_err(Error::io("write", &stderr))?);
    let started = Instant::now();
    let exit = supervise(&mut command, clean_up, scratch, quota)
        .map_err(Error::io("run", Path::new(command.get_program())))?;
    Ok(Ran {
        exit: if scratch.holds(quota.disk) {
            Exit::OutOfDisk
        } else {
            exit
        },
        seconds: started.elapsed().as_secs_f64(),
        stdout: read_end(&stdout).map_err(Error::io("read", &stdout))?,
        stderr: read_end(&stderr).map_err(Error::io("read", &stderr))?,
    })
}

fn supervise(
    command: &mut Command,
    clean_up: &[OsString],
    scratch: &Scratch,
    quota: Quota,
) -> io::Result<Exit> {
    let mut program = start_apart(command)?;
    let exit = Reaper::start(&program, clean_up).and_then(|reaper| {
        let exit = wait(&mut program, scratch, quota);
        reaper.reap()?;
        exit
    });
    let _ = program.kill();
    program.wait()?;
    exit
}

fn wait(program: &mut Child, scratch: &Scratch, quota: Quota) -> io::Result<Exit> {
    let (started, mut measured) = (Instant::now(), Instant::now());
    loop {
        if let Some(status) = program.try_wait()? {
            // A shell stands between us and the program, and turns the program's own signals into codes.
            return Ok(status.code().map_or(Exit::Disrupted, Exit::Code));
        }
        if started.elapsed() >= quota.time {
            return Ok(Exit::OutOfTime);
        }
        if measured.elapsed() >= BETWEEN_MEASUREMENTS {
            let sizes = memory_of_family(program.id());
            if sizes.len() > MAX_PROCESSES || sizes.iter().sum::<u64>() > quota.memory {
                return Ok(Exit::OutOfMemory);
            }
            if scratch.holds(quota.disk) {
                return Ok(Exit::OutOfDisk);
            }
            measured = Instant::now();
        }
        thread::sleep(BETWEEN_LOOKS);
    }
}

/// In a process group of its own, which can be killed as one and which Ctrl-C does not reach.
fn start_apart(command: &mut Command) -> io::Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command.spawn()
}

/// A shell that kills a process group once its input closes, as that also does when this process is killed.
struct Reaper(Child);

impl Reaper {
    fn start(leader: &Child, clean_up: &[OsString]) -> io::Result<Self> {
        let script = format!("read _; kill -s KILL -- -{}; \"$@\"", leader.id());
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", &script, "sh"]).args(clean_up);
        shell
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        start_apart(&mut shell).map(Self)
    }

    fn reap(mut self) -> io::Result<()> {
        drop(self.0.stdin.take());
        self.0.wait().map(drop)
    }
}

/// The bytes that a process and each of its descendants hold. Empty on a system without `/proc`.
fn memory_of_family(root: u32) -> Vec<u64> {
    let mut children = HashMap::<u64, Vec<(u64, u64)>>::new();
    for entry in fs::read_dir("/proc").into_iter().flatten().flatten() {
        if let Ok(id) = entry.file_name().to_string_lossy().parse()
            && let Ok(status) = fs::read(entry.path().join("status"))
        {
            let status = String::from_utf8_lossy(&status);
            let kilobytes = field(&status, "RssAnon:") + field(&status, "RssShmem:");
            let siblings = children.entry(field(&status, "PPid:")).or_default();
            siblings.push((id, kilobytes << 10));
        }
    }
    let (mut parents, mut sizes) = (vec![u64::from(root)], Vec::new());
    while let Some(parent) = parents.pop() {
        for (id, bytes) in children.remove(&parent).unwrap_or_default() {
            parents.push(id);
            sizes.push(bytes);
        }
    }
    sizes
}

fn field(status: &str, name: &str) -> u64 {
    let line = status.lines().find_map(|line| line.strip_prefix(name));
    line.and_then(|line| line.split_whitespace().next()?.parse().ok())
        .unwrap_or(0)
}

/// In append mode, so that a program which also opens `/dev/stdout` leaves no gaps.
fn create_log(path: &Path) -> io::Result<File> {
    File::create(path)?;
    File::options().append(true).open(path)
}

fn read_end(path: &Path) -> io::Result<String> {
    let mut file = File::open(path)?;
    let skipped = file.metadata()?.len().saturating_sub(KEPT_OUTPUT_BYTES);
    file.seek(SeekFrom::Start(skipped))?;
    let mut bytes = Vec::new();
    if skipped > 0 {
        bytes.extend(format!("[The first {skipped} bytes are left out.]\n").bytes());
    }
    file.take(KEPT_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
