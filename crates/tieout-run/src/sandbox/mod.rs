//! Runs a program that we do not trust in one folder, within limits on time, memory and disk.
//!
//! It sees the system's programs, the folders that its [`Access`] shares, and its [`Scratch`] folder. Nothing that it
//! starts outlives it, or outlives this process.

mod bubblewrap;
mod container;
mod mounts;
mod scratch;
mod watch;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use self::container::Container;
use self::mounts::Mount;
pub use self::scratch::Scratch;
use crate::Error;

/// Where the program finds its folder. No folder that users share, such as `/workspace`, may have this name.
pub const WORKSPACE: &str = "/agent-workspace";
const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
const HOW_TO_GET_ONE: &str = "Install bubblewrap (`apt install bubblewrap`), or name a Docker or Podman image with \
    --image. With --no-sandbox the agent runs as you, and can read the answers";

/// What keeps a program in.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Isolation {
    Bubblewrap,
    /// Docker or Podman, with this image.
    Container(String),
    /// Only the limits hold.
    None,
}

/// What a program may reach.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct Access {
    pub network: bool,
    /// Files and folders that it can read, at their own paths.
    pub shared: Vec<PathBuf>,
    /// Files and folders that it cannot read, even inside a shared one.
    pub hidden: Vec<PathBuf>,
    /// Folders of programs, which come before the system's in `PATH`.
    pub programs: Vec<PathBuf>,
    pub variables: BTreeMap<String, OsString>,
}

/// How much one run may use.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Quota {
    pub time: Duration,
    /// In bytes, for all its processes together.
    pub memory: u64,
    /// In bytes, for all that the scratch folder holds.
    pub disk: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Exit {
    Code(i32),
    OutOfTime,
    OutOfMemory,
    OutOfDisk,
    /// The sandbox itself was killed or could not start, which is no fault of the program's.
    Disrupted,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Ran {
    pub exit: Exit,
    /// Like `stderr`, only the end of a very long one.
    pub stdout: String,
    pub stderr: String,
    pub seconds: f64,
}

pub struct Sandbox {
    engine: Engine,
    access: Access,
    mounts: Vec<Mount>,
}

enum Engine {
    Bubblewrap(PathBuf),
    Container(Container),
    None,
}

impl Quota {
    pub fn new(time: Duration, memory: u64, disk: u64) -> Self {
        Self { time, memory, disk }
    }

    pub fn with_time(self, time: Duration) -> Self {
        Self { time, ..self }
    }

    /// Enough for a trial that may have to fetch an image.
    pub fn for_a_trial() -> Self {
        Self::new(Duration::from_secs(900), 2 << 30, 1 << 30)
    }
}

impl Sandbox {
    /// Fails, and says how to get a sandbox, unless a trial run works.
    pub fn new(isolation: &Isolation, access: Access) -> Result<Self, Error> {
        let mounts = mounts::plan(&access)?;
        let engine = match isolation {
            Isolation::Bubblewrap => which::which("bwrap").ok().map(Engine::Bubblewrap),
            Isolation::Container(image) => Container::find(image).map(Engine::Container),
            Isolation::None => Some(Engine::None),
        };
        let Some(engine) = engine else {
            return Err(Error::Settings(format!(
                "there is no sandbox to run the agent in. {HOW_TO_GET_ONE}"
            )));
        };
        let sandbox = Self {
            engine,
            access,
            mounts,
        };
        let trial = sandbox.try_out(&["true"])?;
        if trial.exit != Exit::Code(0) {
            return Err(Error::Settings(format!(
                "the sandbox does not start ({}). {HOW_TO_GET_ONE}",
                trial.stderr.trim()
            )));
        }
        Ok(sandbox)
    }

    /// Runs a program of our own in an empty folder.
    pub fn try_out(&self, program: &[impl AsRef<OsStr>]) -> Result<Ran, Error> {
        let folder = tempfile::tempdir().map_err(Error::io("create", &std::env::temp_dir()))?;
        let scratch = Scratch::create(&folder.path().join("trial"))?;
        self.run_once(&scratch, program, "", Quota::for_a_trial())
    }

    /// Runs a program, given with its arguments, in [`Scratch::workspace`] with `input` on its standard input.
    pub fn run(
        &self,
        scratch: &Scratch,
        program: &[impl AsRef<OsStr>],
        input: &str,
        quota: Quota,
    ) -> Result<Ran, Error> {
        let mut ran = self.run_once(scratch, program, input, quota)?;
        // A sandbox that cannot start exits with a code that the program might have given.
        if matches!(ran.exit, Exit::Code(1 | 125)) && self.try_out(&["true"])?.exit != Exit::Code(0)
        {
            ran.exit = Exit::Disrupted;
        }
        Ok(ran)
    }

    fn run_once(
        &self,
        scratch: &Scratch,
        program: &[impl AsRef<OsStr>],
        input: &str,
        quota: Quota,
    ) -> Result<Ran, Error> {
        scratch.empty_temporary()?;
        let mut clean_up = Vec::new();
        let mut command = match &self.engine {
            Engine::Bubblewrap(bwrap) => bubblewrap::command(bwrap, self, scratch),
            Engine::Container(container) => {
                let name = format!("tieout-{:016x}", fastrand::u64(..));
                clean_up = container.removal(&name);
                container.command(&name, self, scratch, quota)
            }
            Engine::None => self.bare_command(scratch),
        };
        // The system stops a single file at once. The watcher finds many smaller ones a moment later.
        let limit_files = format!("ulimit -c 0; ulimit -f {}; \"$@\"; exit", quota.disk / 512);
        command.args(["sh", "-c", &limit_files, "sh"]).args(program);
        watch::run(command, &clean_up, scratch, input, quota)
    }

    fn bare_command(&self, scratch: &Scratch) -> Command {
        let own_path = std::env::var_os("PATH").unwrap_or_default();
        let own_path: Vec<PathBuf> = std::env::split_paths(&own_path).collect();
        let mut command = Command::new("env");
        command.current_dir(scratch.workspace());
        self.set_environment(&mut command, &scratch.temporary(), &own_path);
        command
    }

    /// By way of the environment and not the arguments, where other users could read a key.
    fn set_environment(&self, command: &mut Command, home: &Path, path: &[impl AsRef<OsStr>]) {
        let first = self.access.programs.iter().map(|folder| folder.as_os_str());
        let path = std::env::join_paths(first.chain(path.iter().map(AsRef::as_ref)));
        command
            .env_clear()
            .env(
                "PATH",
                path.unwrap_or_else(|_| SYSTEM_PATH.join(":").into()),
            )
            .env("HOME", home)
            .env("TMPDIR", home)
            .env("LANG", "C.UTF-8")
            .envs(&self.access.variables);
    }
}
