//! The folder that an agent works in: the sources, `TASK.md`, and `output/` for the answer.

use std::fs;
use std::path::{Path, PathBuf};

use tieout_run::sandbox::{Scratch, WORKSPACE};

use crate::Error;
use crate::handout::{Handout, OUTPUT, answer_files};

pub(super) struct Workspace {
    pub(super) scratch: Scratch,
}

impl Workspace {
    pub(super) fn create(path: &Path, handout: &Handout) -> Result<Self, Error> {
        let scratch = Scratch::create(path)?;
        handout.lay_out(&scratch.workspace())?;
        let output = scratch.workspace().join(OUTPUT);
        fs::create_dir(&output).map_err(Error::io("create", &output))?;
        Ok(Self { scratch })
    }

    /// The ordinary file that an agent means by `name`, unless that leads out of its folder.
    pub(super) fn find(&self, name: &str) -> Option<PathBuf> {
        let folder = self.scratch.workspace().canonicalize().ok()?;
        let name = Path::new(name)
            .strip_prefix(WORKSPACE)
            .unwrap_or(name.as_ref());
        let path = folder.join(name).canonicalize().ok()?;
        (path.starts_with(&folder) && path.is_file()).then_some(path)
    }

    pub(super) fn outputs(&self) -> Vec<(PathBuf, PathBuf)> {
        answer_files(&self.scratch.workspace().join(OUTPUT))
    }
}
