//! Three-way grading, with no answer key. `pass` and `fail` are given only on proof; all else is `review`.
//!
//! [`required`] works out what the reference changes in its source, and [`output`] aligns and recalculates an output.
//! The files in [`observe`] then each look at one thing and name an [`observation`], and the table in [`policy`] says
//! what that costs.

pub mod aligned;
mod audit;
mod clock;
mod finding;
pub(crate) mod labels;
mod numbers;
mod observation;
mod observe;
mod output;
mod policy;
mod required;
mod task;

pub use finding::{Effect, Finding, FindingKind, Grade, Tally, Verdict};
use output::Links;
pub use task::{Task, TaskError};

use crate::file::Deliverable;

/// The version of the rules. It changes whenever a verdict can.
pub const PROTOCOL: &str = "tieout-rules/2";

/// A grade, with the output as it was graded: its workbooks are recalculated.
pub struct Graded {
    pub grade: Grade,
    pub output: Deliverable,
    links: Vec<Links>,
}

impl Task {
    pub fn grade(&self, output: Deliverable) -> Graded {
        self.grade_aligned(self.align(output))
    }

    /// [`Task::grade`] for an output that [`Task::align`] has prepared already.
    pub fn grade_aligned(&self, alignment: aligned::Alignment) -> Graded {
        let aligned::Alignment { output, links } = alignment;
        let observe::Notes {
            mut findings,
            tally,
        } = observe::all(observe::Submission {
            task: self,
            output: &output,
            links: &links,
        });
        findings.sort_by_key(Finding::rank);
        Graded {
            grade: Grade {
                verdict: policy::verdict(&findings),
                findings,
                tally,
                protocol: PROTOCOL.into(),
            },
            output,
            links,
        }
    }
}
