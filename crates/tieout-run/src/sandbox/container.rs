//! The command lines of Docker and Podman.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::mounts::Kind;
use super::watch::MAX_PROCESSES;
use super::{Quota, Sandbox, Scratch, WORKSPACE};

pub(super) struct Container {
    program: PathBuf,
    image: String,
}

impl Container {
    /// The first engine that answers.
    pub(super) fn find(image: &str) -> Option<Self> {
        let program = ["docker", "podman"]
            .into_iter()
            .filter_map(|name| which::which(name).ok())
            .find(|program| is_running(program))?;
        Some(Self {
            program,
            image: image.into(),
        })
    }

    /// The client keeps our environment, which says where its engine is. The container gets only what is named.
    pub(super) fn command(
        &self,
        name: &str,
        sandbox: &Sandbox,
        scratch: &Scratch,
        quota: Quota,
    ) -> Command {
        let mut command = Command::new(&self.program);
        command.args(["run", "--rm", "--interactive", "--name", name]);
        command.args(["--read-only", "--cap-drop=ALL", "--entrypoint="]);
        command.args(["--security-opt=no-new-privileges", "--log-driver=none"]);
        command.arg(format!("--memory={}", quota.memory));
        command.arg(format!("--memory-swap={}", quota.memory));
        command.arg(format!("--pids-limit={MAX_PROCESSES}"));
        command.args(self.own_user(scratch));
        if !sandbox.access.network {
            command.arg("--network=none");
        }
        command.arg(volume(&scratch.workspace(), WORKSPACE, "rw"));
        command.arg(volume(&scratch.temporary(), "/tmp", "rw"));
        let mut shared: Vec<&Path> = Vec::new();
        for mount in &sandbox.mounts {
            let is_in_shared = shared.iter().any(|folder| mount.path.starts_with(folder));
            match mount.kind {
                Kind::Shared => {
                    shared.push(&mount.path);
                    command.arg(volume(&mount.path, &mount.path, "ro"));
                }
                Kind::HiddenFolder if is_in_shared => {
                    command.arg("--tmpfs").arg(&mount.path);
                }
                Kind::HiddenFile if is_in_shared => {
                    command.arg(volume(Path::new("/dev/null"), &mount.path, "ro"));
                }
                Kind::System | Kind::HiddenFolder | Kind::HiddenFile => {}
            }
        }
        command.args(["--workdir", WORKSPACE, "--env=HOME=/tmp"]);
        for (name, value) in &sandbox.access.variables {
            command.args(["--env", name]).env(name, value);
        }
        command.arg(&self.image);
        command
    }

    /// Killing the client leaves its container running.
    pub(super) fn removal(&self, name: &str) -> Vec<OsString> {
        vec![
            self.program.clone().into(),
            "rm".into(),
            "--force".into(),
            name.into(),
        ]
    }

    /// So that what the program writes is ours to read and remove. Podman maps its root to us by itself.
    #[cfg(unix)]
    fn own_user(&self, scratch: &Scratch) -> Option<String> {
        use std::os::unix::fs::MetadataExt;
        if self.program.ends_with("podman") {
            return None;
        }
        let folder = scratch.workspace().metadata().ok()?;
        Some(format!("--user={}:{}", folder.uid(), folder.gid()))
    }

    #[cfg(not(unix))]
    fn own_user(&self, _: &Scratch) -> Option<String> {
        None
    }
}

fn is_running(engine: &Path) -> bool {
    let mut info = Command::new(engine);
    info.arg("info").stdout(Stdio::null()).stderr(Stdio::null());
    info.status().is_ok_and(|status| status.success())
}

fn volume(outside: &Path, inside: impl AsRef<Path>, mode: &str) -> OsString {
    let mut option = OsString::from("--volume=");
    option.push(outside);
    option.push(":");
    option.push(inside.as_ref());
    option.push(format!(":{mode}"));
    option
}
