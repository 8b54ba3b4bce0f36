//! The Python that runs a model's code, and the folders that it needs inside a sandbox.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Deserialize;
use tieout_run::sandbox::{Access, Exit, Isolation, Sandbox};

use super::SolveOptions;
use crate::Error;

const DESCRIBE: &str = "import json, os, site, sys
own = site.getusersitepackages()
print(json.dumps({
    'program': sys.executable,
    'folders': [sys.prefix, sys.base_prefix],
    'user_packages': own if site.ENABLE_USER_SITE and os.path.isdir(own) else None,
}))";
const LIST_LIBRARIES: &str = "from importlib.util import find_spec
names = ['openpyxl', 'pandas', 'matplotlib', 'sklearn', 'xlrd', 'docx', 'pptx', 'pypdf', 'reportlab']
print(*filter(find_spec, names))";
const NEEDED: [&str; 2] = ["openpyxl", "pandas"];

#[derive(Default, Deserialize)]
pub(super) struct Python {
    program: PathBuf,
    folders: Vec<PathBuf>,
    /// Where `pip install --user` puts things.
    user_packages: Option<PathBuf>,
    /// Those that a model is told about.
    #[serde(skip)]
    pub(super) libraries: Vec<String>,
}

impl Python {
    /// A container has its own, and a command may need none.
    pub(super) fn find(options: &SolveOptions) -> Result<Self, Error> {
        let program = options.python.clone().unwrap_or("python3".into());
        let by_name = Self {
            program,
            ..Self::default()
        };
        if matches!(options.isolation, Isolation::Container(_)) {
            return Ok(by_name);
        }
        match (describe(&by_name.program), &options.python) {
            (Some(python), _) => Ok(python),
            (None, None) => Ok(by_name),
            (None, Some(path)) => Err(Error::file(
                path,
                "this is no Python that runs; give --python the path of one",
            )),
        }
    }

    pub(super) fn share(&self, access: &mut Access) {
        let folders = self.folders.iter().chain(&self.user_packages);
        // The system's own may have the root for its prefix.
        (access.shared).extend(folders.filter(|path| path.parent().is_some()).cloned());
        if self.program.is_absolute() {
            access.shared.push(self.program.clone());
            (access.programs).extend(self.program.parent().map(Path::to_owned));
        }
        if let Some(packages) = &self.user_packages {
            (access.variables).insert("PYTHONPATH".into(), packages.into());
        }
    }

    /// Fails unless it runs in the sandbox, with the libraries that the prompts promise.
    pub(super) fn find_libraries(&mut self, sandbox: &Sandbox) -> Result<(), Error> {
        let program = self.program.to_string_lossy();
        let ran = sandbox.try_out(&[&*program, "-c", LIST_LIBRARIES])?;
        if ran.exit != Exit::Code(0) {
            return Err(Error::Settings(format!(
                "{program} does not run in the sandbox ({}); name another with --python",
                ran.stderr.trim()
            )));
        }
        self.libraries = ran.stdout.split_whitespace().map(String::from).collect();
        for needed in NEEDED {
            if !self.libraries.iter().any(|name| name == needed) {
                return Err(Error::Settings(format!(
                    "the agent's Python lacks {needed}; run `{program} -m pip install openpyxl pandas`, \
                     or name another with --python"
                )));
            }
        }
        Ok(())
    }

    /// The command that runs the code on its standard input.
    pub(super) fn command(&self) -> [PathBuf; 3] {
        [self.program.clone(), "-u".into(), "-".into()]
    }
}

fn describe(program: &Path) -> Option<Python> {
    let ran = Command::new(program).args(["-c", DESCRIBE]).output().ok()?;
    serde_json::from_slice(&ran.stdout).ok()
}
