//! Which prompt files a `judge` command means, and where each one's results go.

use std::path::{Path, PathBuf};

use tracing::warn;

use crate::Error;
use crate::disk::name_of;
use crate::eval_set;
use crate::layout::{ASSESSMENTS, PROMPTS};

/// One model's prompts.
#[derive(Clone, Debug)]
pub struct Input {
    pub(super) model: String,
    pub(super) prompts: PathBuf,
    /// The journal, the summary and the verdicts go beside it.
    pub workbook: PathBuf,
}

impl Input {
    /// `path` is a prompt file, an eval set or one model's folder. For a file, `workbook` is used as it is given;
    /// otherwise it lies under each model's folder.
    pub fn find(
        path: &Path,
        prompts_name: &str,
        workbook: &Path,
        models: &[String],
    ) -> Result<Vec<Self>, Error> {
        if path.is_file() {
            let folder = std::path::absolute(path)
                .ok()
                .and_then(|path| Some(path.parent()?.to_owned()));
            let model = folder.as_deref().map(model_of).unwrap_or_default();
            return Ok(vec![Self {
                model,
                prompts: path.to_owned(),
                workbook: workbook.to_owned(),
            }]);
        }
        // A path that leads out of the model's folder would be the same file for every model.
        let stays_inside = workbook.is_relative() && !workbook.iter().any(|step| step == "..");
        let workbook = if stays_inside {
            workbook.to_owned()
        } else {
            name_of(workbook).into()
        };
        if is_built(path, &path.join(prompts_name)) {
            return Ok(vec![Self::in_folder(
                model_of(path),
                path,
                prompts_name,
                &workbook,
            )]);
        }
        let folders = eval_set::choose_models(path, eval_set::subfolders(path)?, models)?;
        let (ready, unbuilt): (Vec<Self>, Vec<Self>) = folders
            .iter()
            .map(|folder| Self::in_folder(name_of(folder), folder, prompts_name, &workbook))
            .partition(|input| is_built(input.folder(), &input.prompts));
        if ready.is_empty() {
            let problem = format!(
                "no model's folder in it has a {prompts_name}; run `tieout finch prompts` on it first"
            );
            return Err(Error::file(path, problem));
        }
        for input in unbuilt {
            warn!(
                "{} is skipped: it has no {prompts_name}; run `tieout finch prompts`",
                input.model
            );
        }
        Ok(ready)
    }

    fn in_folder(model: String, folder: &Path, prompts_name: &str, workbook: &Path) -> Self {
        Self {
            model,
            prompts: folder.join(prompts_name),
            workbook: folder.join(workbook),
        }
    }

    /// Holds the task folders.
    pub(super) fn folder(&self) -> &Path {
        self.prompts.parent().unwrap_or(Path::new(""))
    }
}

/// A model's folder that was built without prompts has its assessments.
fn is_built(folder: &Path, prompts: &Path) -> bool {
    prompts.is_file() || (prompts.ends_with(PROMPTS) && folder.join(ASSESSMENTS).is_file())
}

/// A model is named after its folder, also where the path to that is `.` or a link.
fn model_of(folder: &Path) -> String {
    name_of(&folder.canonicalize().unwrap_or_else(|_| folder.to_owned()))
}
