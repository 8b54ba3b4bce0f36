//! A judging model's verdict on a whole task.

use serde::{Deserialize, Serialize};

/// Each mark is 0 or 1, and 1 is good.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    pub score: u8,
    pub completeness: Option<u8>,
    pub correctness: Option<u8>,
    pub over_edit_avoidance: Option<u8>,
    pub readability: Option<u8>,
    pub detailed_analysis: String,
}

impl Verdict {
    /// `None` for a pass that calls the work incomplete or wrong, which counts for neither side.
    pub fn passes(&self) -> Option<bool> {
        let contradicts =
            self.score == 1 && (self.completeness == Some(0) || self.correctness == Some(0));
        (!contradicts).then_some(self.score == 1)
    }
}
