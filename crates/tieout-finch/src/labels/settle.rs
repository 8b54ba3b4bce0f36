//! What people's labels do to a verdict.

use tieout_key::{Checklist, Status};

use super::Marks;
use crate::{Outcome, TaskResult};

/// `decided_by`, where a label decided.
pub const PERSON: &str = "a person";

/// A task's result, once people have had their say.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settled {
    pub outcome: Outcome,
    pub checklist: Option<Checklist>,
    /// Whether the outcome would be another without the labels.
    pub by_person: bool,
}

impl Marks<'_> {
    /// A ruling on a check wins. A blind label on one, and any label on the whole output, settles only what is open.
    pub fn settle(self, task: &TaskResult, checklist: Option<&Checklist>) -> Settled {
        let (mut outcome, mut checklist) = (task.outcome, checklist.cloned());
        if let Some(checklist) = &mut checklist
            && matches!(
                outcome,
                Outcome::Pass | Outcome::Fail | Outcome::Review | Outcome::Unscored
            )
        {
            let (before, mut is_ruled) = (checklist.verdict(), false);
            for check in &mut checklist.checks {
                let id = Some(check.id.as_str());
                let label = if check.status == Status::Undecided {
                    self.settling(id)
                } else {
                    self.informed(id)
                };
                if let Some(met) = label {
                    check.rule(met, PERSON);
                    is_ruled = true;
                }
            }
            if is_ruled {
                checklist.rescore();
            }
            if checklist.verdict() != before {
                outcome = checklist.verdict().into();
            }
        }
        if outcome == Outcome::Review
            && let Some(passed) = self.settling(None)
        {
            outcome = if passed { Outcome::Pass } else { Outcome::Fail };
        }
        Settled {
            outcome,
            checklist,
            by_person: outcome != task.outcome,
        }
    }
}
