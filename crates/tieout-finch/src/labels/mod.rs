//! People's labels on outputs and on single checks, and which output each is about.

mod read;
mod settle;

use std::collections::BTreeMap;
use std::path::Path;

pub use self::settle::{PERSON, Settled};
use crate::{Error, Results, Scorecard, TaskResult, output_hash};

/// The `sample` of a label that was given without seeing the model or the verdict, on an item drawn at random.
const BLIND: &str = "blind";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub model: String,
    pub task_id: String,
    pub passed: bool,
    /// The optional `sample` column in lower case, such as `blind` or `queue`; empty without it.
    pub sample: String,
}

/// A label with all that its row says.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mark {
    pub label: Label,
    /// The id of the check that it is about. Otherwise it is about the whole output.
    pub check: Option<String>,
    /// The [`output_hash`] of what the person saw.
    pub output: Option<String>,
    /// A spreadsheet has made a number of the id, so `1.1` may have been `1.10`.
    id_is_number: bool,
}

impl Mark {
    /// `None` stands for the whole task.
    fn is_about(&self, check: Option<&str>) -> bool {
        match (&self.check, check) {
            (Some(written), Some(id)) => written == id || written.strip_prefix('\'') == Some(id),
            (written, id) => written.is_none() && id.is_none(),
        }
    }
}

/// The labels on whole outputs. [`Labels`] has those on checks too, and ties each to its output.
pub fn read_labels(path: &Path) -> Result<Vec<Label>, Error> {
    let whole = read::marks(path)?
        .into_iter()
        .filter(|mark| mark.check.is_none());
    Ok(whole.map(|mark| mark.label).collect())
}

impl Label {
    /// Whether it may be about this task. A spreadsheet turns the id `007` into `7`, and people type names in any case.
    pub fn is_for(&self, model: &str, task_id: &str) -> bool {
        let same_number =
            plain_number(task_id).is_some() && plain_number(task_id) == plain_number(&self.task_id);
        names(&self.model, model) && (names(&self.task_id, task_id) || same_number)
    }

    pub fn is_blind(&self) -> bool {
        self.sample == BLIND
    }

    /// The tasks that it may be about: the one with its very id, or else those whose ids look like it.
    pub(crate) fn candidates<'a>(
        &self,
        results: &'a Results,
        id_is_sure: bool,
    ) -> Vec<&'a TaskResult> {
        let mut tasks: Vec<_> = results
            .tasks
            .iter()
            .filter(|task| self.is_for(&results.model, &task.id))
            .collect();
        if id_is_sure && tasks.iter().any(|task| task.id == self.task_id) {
            tasks.retain(|task| task.id == self.task_id);
        }
        tasks
    }
}

/// The report saves text that looks like a formula with an apostrophe before it.
fn names(written: &str, name: &str) -> bool {
    written.eq_ignore_ascii_case(name) || written.strip_prefix('\'') == Some(name)
}

/// The digits that count, before and after the point. No id is rounded, however long.
fn plain_number(id: &str) -> Option<(&str, &str)> {
    let (whole, fraction) = id.split_once('.').unwrap_or((id, ""));
    let is_number = !whole.is_empty()
        && whole
            .bytes()
            .chain(fraction.bytes())
            .all(|byte| byte.is_ascii_digit());
    is_number.then(|| {
        (
            whole.trim_start_matches('0'),
            fraction.trim_end_matches('0'),
        )
    })
}

/// A file's labels, each placed on its output.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Labels {
    /// By the position of the model's results, and the task's id.
    placed: BTreeMap<(usize, String), Vec<Mark>>,
    /// As `model/task_id`: the labels that name no task, or could mean several.
    pub unmatched: Vec<String>,
    /// The same for labels on an output that has since been replaced.
    pub outdated: Vec<String>,
}

impl Labels {
    pub fn read(path: &Path, cards: &[Scorecard]) -> Result<Self, Error> {
        let mut labels = Self::default();
        for mark in read::marks(path)? {
            let (mut is_placed, mut is_outdated) = (false, false);
            for (
                position,
                Scorecard {
                    results, folder, ..
                },
            ) in cards.iter().enumerate()
            {
                let mut tasks = mark
                    .label
                    .candidates(results, !mark.id_is_number && mark.output.is_none());
                if let Some(seen) = &mark.output
                    && !tasks.is_empty()
                {
                    tasks.retain(|task| {
                        output_hash(folder, &task.id).is_none_or(|hash| hash == *seen)
                    });
                    is_outdated |= tasks.is_empty();
                    // Two tasks may have been given the same output.
                    if tasks.len() > 1 && !mark.id_is_number {
                        tasks.retain(|task| task.id == mark.label.task_id);
                    }
                }
                if let [task] = tasks[..] {
                    labels
                        .placed
                        .entry((position, task.id.clone()))
                        .or_default()
                        .push(mark.clone());
                    is_placed = true;
                }
            }
            if !is_placed {
                let list = if is_outdated {
                    &mut labels.outdated
                } else {
                    &mut labels.unmatched
                };
                list.push(format!("{}/{}", mark.label.model, mark.label.task_id));
            }
        }
        Ok(labels)
    }

    pub fn all(&self) -> impl Iterator<Item = &Mark> {
        self.placed.values().flatten()
    }

    /// The labels on one output, by the position of its model among those given to [`Labels::read`].
    pub fn on(&self, model: usize, task_id: &str) -> Marks<'_> {
        Marks(
            self.placed
                .get(&(model, task_id.into()))
                .map_or(&[], Vec::as_slice),
        )
    }

    pub fn warnings(&self) -> Vec<String> {
        let lists = [
            (&self.unmatched, "match no task here, or several"),
            (
                &self.outdated,
                "are for an output that has since been replaced, and are not used",
            ),
        ];
        let warnings = lists.into_iter().filter_map(|(list, problem)| {
            Some(format!(
                "{} labels, such as {}, {problem}",
                list.len(),
                list.first()?
            ))
        });
        warnings.collect()
    }
}

/// The labels on one output. Each method takes the id of a check, or `None` for the whole output.
#[derive(Clone, Copy, Debug)]
pub struct Marks<'a>(&'a [Mark]);

impl<'a> Marks<'a> {
    pub fn all(self) -> &'a [Mark] {
        self.0
    }

    pub fn blind(self, check: Option<&str>) -> Option<bool> {
        self.last(check, true)
    }

    /// The label of someone who saw the verdict and its reasons.
    pub fn informed(self, check: Option<&str>) -> Option<bool> {
        self.last(check, false)
    }

    /// For settling what is open, where the better-informed label counts.
    pub fn settling(self, check: Option<&str>) -> Option<bool> {
        self.informed(check).or(self.blind(check))
    }

    /// For measuring the judge, where the unswayed label counts.
    pub fn measuring(self, check: Option<&str>) -> Option<bool> {
        self.blind(check).or(self.informed(check))
    }

    fn last(self, check: Option<&str>, blind: bool) -> Option<bool> {
        let mark = self
            .0
            .iter()
            .filter(|mark| mark.is_about(check))
            .rfind(|mark| mark.label.is_blind() == blind)?;
        Some(mark.label.passed)
    }
}
