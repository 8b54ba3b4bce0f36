//! What an eval set keeps of how its outputs came about.

use serde_json::Value;
use tieout_run::files::read_text;

use super::Scorecard;
use crate::attempt::{Attempt, RECORDS, TRANSCRIPT, folder_name};
use crate::eval_set::Metadata;
use crate::tasks::is_plain_name;

impl Scorecard {
    /// `None` for an output that neither `finch solve` nor Harbor made.
    pub fn attempt(&self, task_id: &str) -> Option<Attempt> {
        if !is_plain_name(task_id) {
            return None;
        }
        Metadata::read(&self.folder.join(task_id)).ok()?.attempt()
    }

    /// In Harbor's ATIF.
    pub fn transcript(&self, task_id: &str) -> Option<Value> {
        let path = self.folder.join(task_id).join(RECORDS).join(TRANSCRIPT);
        if !is_plain_name(task_id) || path.is_symlink() {
            return None;
        }
        serde_json::from_str(&read_text(&path).ok()?).ok()
    }

    /// The agent of which these results are one attempt. A folder that was renamed stands alone.
    pub fn agent(&self) -> Option<String> {
        let attempt = self.attempt(&self.results.tasks.first()?.id)?;
        (folder_name(&attempt.agent, attempt.number) == self.results.model).then_some(attempt.agent)
    }
}
