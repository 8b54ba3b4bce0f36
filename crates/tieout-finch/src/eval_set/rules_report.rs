//! What the build found out about one task of one model. It is saved beside the prompt and again with the verdict.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileRole {
    Source,
    Reference,
    Output,
}

impl FileRole {
    pub(crate) const ALL: [Self; 3] = [Self::Source, Self::Reference, Self::Output];
}

impl fmt::Display for FileRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Source => "source",
            Self::Reference => "reference",
            Self::Output => "output",
        })
    }
}

/// What can be said without a model, and whose fault any trouble is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ruling {
    /// The dataset's fault: no model is scored on this task.
    Excluded,
    /// The model handed in nothing.
    Missing,
    /// The model's files are corrupt or past a limit.
    Unreadable,
    /// The model handed back the source.
    Untouched,
    /// Our fault: there is no evidence to judge.
    Crashed,
    /// The work was cut short, and the next build tries again.
    Interrupted,
    Pass,
    /// A pass that someone who has read the instruction should confirm, such as pasted values.
    PassWithNote,
    Fail,
    #[default]
    Review,
}

impl Ruling {
    /// Whether the output was opened and compared, so that there is something to show of it.
    pub(crate) fn has_evidence(self) -> bool {
        match self {
            Self::Pass | Self::PassWithNote | Self::Fail | Self::Review | Self::Untouched => true,
            Self::Excluded
            | Self::Missing
            | Self::Unreadable
            | Self::Crashed
            | Self::Interrupted => false,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RulesReport {
    pub format: u32,
    pub protocol: String,
    /// A hash of the rubric, captions and limits.
    pub prompt_version: String,
    pub task: TaskText,
    pub ruling: Ruling,
    /// The ruling in words.
    pub reason: String,
    /// The first of the rules' findings, causes before the cells downstream.
    pub findings: Vec<SavedFinding>,
    pub findings_total: usize,
    /// How much of each kind of evidence is in the prompt.
    pub shown: Vec<Share>,
    /// Evidence that could not be had, such as a picture that failed.
    pub gaps: Vec<String>,
    /// The pictures in the prompt, and then those that only the report shows.
    pub pictures: Vec<Picture>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskText {
    pub instruction: String,
    pub constraints: String,
    /// Tags, with commas between them.
    pub task_type: String,
    pub business_type: String,
    pub reference_text: String,
    /// Shortened if it is very long; `metadata.json` has all of it.
    pub output_text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct SavedFinding {
    pub kind: String,
    /// Empty, like `range`, where the finding is about no place in a workbook.
    pub sheet: String,
    pub range: String,
    pub expected: String,
    pub found: String,
    /// The row's and column's labels, and the likely fault.
    pub detail: String,
    /// Whether it only follows from another finding.
    pub downstream: bool,
}

/// Lines of text, or pictures.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    pub kind: String,
    pub shown: usize,
    pub total: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    pub side: FileRole,
    pub file: String,
    /// Empty, like `range`, for a document.
    pub sheet: String,
    pub range: String,
    pub caption: String,
    /// Pictures with the same number show the same thing on different sides.
    pub group: usize,
    /// As saved, from the task's folder. [`load_results`](crate::load_results) makes it usable as it is.
    pub path: PathBuf,
    /// Where the findings lie: left, top, width and height as shares of the picture's size.
    pub marks: Vec<[f32; 4]>,
}

impl Picture {
    /// `None` if the saved path leads out of the task's folder, as it may in an eval set from elsewhere.
    pub(crate) fn path_in(&self, task_folder: &Path) -> Option<PathBuf> {
        let is_inside = self
            .path
            .components()
            .all(|step| matches!(step, Component::Normal(_)));
        is_inside.then(|| task_folder.join(&self.path))
    }
}
