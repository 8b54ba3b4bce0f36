//! The command line of bubblewrap, with only the options that version 0.4 has.

use std::path::Path;
use std::process::Command;

use super::mounts::Kind;
use super::{SYSTEM_PATH, Sandbox, Scratch, WORKSPACE};

pub(super) fn command(bwrap: &Path, sandbox: &Sandbox, scratch: &Scratch) -> Command {
    let mut command = Command::new(bwrap);
    sandbox.set_environment(&mut command, Path::new("/tmp"), &SYSTEM_PATH);
    command.args(["--unshare-all", "--die-with-parent", "--new-session"]);
    command.args(["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"]);
    if sandbox.access.network {
        command.arg("--share-net");
    }
    // All that can be written lies in the scratch folder, where it is measured.
    for place in ["/tmp", "/dev/shm"] {
        command.arg("--bind").arg(scratch.temporary()).arg(place);
    }
    command
        .arg("--bind")
        .arg(scratch.workspace())
        .arg(WORKSPACE);
    for mount in &sandbox.mounts {
        match mount.kind {
            Kind::System | Kind::Shared => command.arg("--ro-bind").arg(&mount.path),
            Kind::HiddenFolder => command.arg("--tmpfs"),
            Kind::HiddenFile => command.args(["--ro-bind", "/dev/null"]),
        }
        .arg(&mount.path);
    }
    for mount in &sandbox.mounts {
        if mount.kind == Kind::HiddenFolder {
            command.arg("--remount-ro").arg(&mount.path);
        }
    }
    command.args(["--remount-ro", "/dev", "--remount-ro", "/"]);
    command.args(["--chdir", WORKSPACE, "--"]);
    command
}
