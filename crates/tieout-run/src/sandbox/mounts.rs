//! Which of this machine's files a sandbox shows, and which of those it covers again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Access;
use crate::Error;

/// Programs, libraries, and the settings that they cannot do without. The rest of `/etc` may hold keys.
const SYSTEM: [&str; 24] = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc/alternatives",
    "/etc/ca-certificates",
    "/etc/crypto-policies",
    "/etc/fonts",
    "/etc/group",
    "/etc/hosts",
    "/etc/ld.so.cache",
    "/etc/libreoffice",
    "/etc/localtime",
    "/etc/matplotlibrc",
    "/etc/mime.types",
    "/etc/nsswitch.conf",
    "/etc/passwd",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/certs",
    "/etc/resolv.conf",
    "/etc/ssl/certs",
    "/etc/ssl/openssl.cnf",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Mount {
    /// The same inside and outside.
    pub(super) path: PathBuf,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A container has its own.
    System,
    Shared,
    HiddenFolder,
    HiddenFile,
}

impl Kind {
    fn is_visible(self) -> bool {
        matches!(self, Self::System | Self::Shared)
    }
}

/// The mounts, each after any that encloses it.
pub(super) fn plan(access: &Access) -> Result<Vec<Mount>, Error> {
    let mut wanted = BTreeMap::new();
    for path in SYSTEM.iter().map(Path::new).filter(|path| path.exists()) {
        wanted.insert(path.to_owned(), Kind::System);
    }
    for path in &access.shared {
        wanted.insert(real(path)?, Kind::Shared);
        // Programs also know a folder by the links that lead to it.
        if path.is_absolute() && !path.iter().any(|step| step == "..") {
            wanted.insert(path.components().collect(), Kind::Shared);
        }
    }
    let mut visible = Vec::new();
    for path in wanted.keys() {
        visible.push((path.clone(), real(path)?));
    }
    for secret in access.hidden.iter().filter_map(|path| real(path).ok()) {
        let kind = if secret.is_dir() {
            Kind::HiddenFolder
        } else {
            Kind::HiddenFile
        };
        for (shown, original) in &visible {
            if secret == *original {
                return Err(Error::file(
                    shown,
                    "it holds answers or keys, so the agent cannot be given it; put the agent's files in a folder of their own",
                ));
            }
            if let Ok(rest) = secret.strip_prefix(original) {
                wanted.insert(shown.join(rest), kind);
            }
        }
    }
    let mut mounts: Vec<Mount> = Vec::new();
    for (path, kind) in wanted {
        let enclosing = mounts.iter().rfind(|mount| path.starts_with(&mount.path));
        let is_visible_already = enclosing.is_some_and(|mount| mount.kind.is_visible());
        if kind.is_visible() != is_visible_already {
            mounts.push(Mount { path, kind });
        }
    }
    Ok(mounts)
}

fn real(path: &Path) -> Result<PathBuf, Error> {
    path.canonicalize().map_err(Error::io("share", path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_of_shared_and_hidden_wins() {
        let temporary = tempfile::tempdir().unwrap();
        let root = temporary.path().canonicalize().unwrap();
        for folder in ["project/data/venv", "project/data/keys", "elsewhere"] {
            std::fs::create_dir_all(root.join(folder)).unwrap();
        }
        let mut access = Access {
            shared: vec![root.join("project"), root.join("project/data/venv")],
            hidden: ["project/data", "project/data/keys", "elsewhere", "absent"]
                .map(|name| root.join(name))
                .into(),
            ..Access::default()
        };
        let mut mounts = plan(&access).unwrap();
        mounts.retain(|mount| mount.kind != Kind::System);
        let expected = [
            ("project", Kind::Shared),
            ("project/data", Kind::HiddenFolder),
            ("project/data/venv", Kind::Shared),
        ];
        let expected = expected.map(|(name, kind)| Mount {
            path: root.join(name),
            kind,
        });
        assert_eq!(mounts, expected);

        access.shared.push(root.join("project/data/keys"));
        assert!(plan(&access).is_err());
    }
}
