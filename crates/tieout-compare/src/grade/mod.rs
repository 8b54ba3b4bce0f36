//! Three-way grading. `pass` and `fail` are given only on proof; all else is `review`.

pub mod aligned;
mod answer;
mod audit;
mod causes;
mod cells;
mod clock;
mod finding;
mod key;
pub(crate) mod labels;
mod numbers;
mod output;
mod pool;
mod saving;
mod task;
mod workbook;

pub use finding::{Effect, Finding, FindingKind, Grade, Tally, Verdict};
use output::{Links, is_a_source};
use pool::Pool;
use serde_json::Value as Json;
pub use task::{Task, TaskError};

use crate::file::{Content, File, Side};

/// The version of the rules. It changes whenever a verdict can.
pub const PROTOCOL: &str = "tieout-rules/2";

/// A grade, with the output as it was graded: its workbooks are recalculated.
pub struct Graded {
    pub grade: Grade,
    pub output: Side,
    links: Vec<Links>,
}

impl Task {
    pub fn grade(&self, output: Side) -> Graded {
        self.grade_aligned(self.align(output))
    }

    /// [`Task::grade`] for an output that [`Task::align`] has prepared already.
    pub fn grade_aligned(&self, alignment: aligned::Alignment) -> Graded {
        let aligned::Alignment { output, links } = alignment;
        let mut grader = Grader {
            task: self,
            output: &output,
            links: &links,
            findings: Vec::new(),
            tally: Tally::default(),
        };
        grader.run();
        let Grader {
            mut findings,
            tally,
            ..
        } = grader;
        findings.sort_by_key(Finding::rank);
        let verdict = match findings.iter().map(|finding| finding.effect).min() {
            Some(Effect::Fail) => Verdict::Fail,
            Some(Effect::Review) => Verdict::Review,
            Some(Effect::Note) | None => Verdict::Pass,
        };
        Graded {
            grade: Grade {
                verdict,
                findings,
                tally,
                protocol: PROTOCOL.into(),
            },
            output,
            links,
        }
    }
}

struct Grader<'a> {
    task: &'a Task,
    output: &'a Side,
    links: &'a [Links],
    findings: Vec<Finding>,
    tally: Tally,
}

impl<'a> Grader<'a> {
    fn run(&mut self) {
        let (reference, output) = (&self.task.reference, self.output);
        let (wants_text, has_text) = (
            !reference.text.trim().is_empty(),
            !output.text.trim().is_empty(),
        );
        self.tally.required = self
            .task
            .keys()
            .map(|key| key.prepared.required)
            .sum::<usize>()
            + usize::from(wants_text);
        if output.files.is_empty() && !has_text {
            return self.add(
                FindingKind::MissingOutput,
                Effect::Fail,
                "an answer",
                Json::Null,
            );
        }
        if self.has_nothing_readable(has_text) {
            return;
        }
        self.grade_workbooks();
        self.grade_other_files();
        if wants_text {
            let finding = answer::grade(&reference.text, &output.text);
            self.tally.fixed += usize::from(
                finding
                    .as_ref()
                    .is_none_or(|finding| finding.effect == Effect::Note),
            );
            // Beside files, a text is usually a remark on them, and the answer may be in the files.
            let is_the_answer = reference.files.is_empty() && self.own_files().next().is_none();
            self.findings.extend(finding.map(|finding| Finding {
                effect: finding.effect.max(if is_the_answer {
                    Effect::Fail
                } else {
                    Effect::Review
                }),
                ..finding
            }));
        }
        let asks_for_something = self.task.asks_for_something();
        if !has_text && self.is_untouched(asks_for_something) {
            self.tally.fixed = 0;
            self.add(
                FindingKind::Untouched,
                Effect::Fail,
                "the work that the task asks for",
                "the sources, unchanged",
            );
        } else if !asks_for_something {
            self.add(
                FindingKind::FaultyReference,
                Effect::Review,
                "a reference that differs from its source",
                "no difference that the rules can see",
            );
        }
    }

    fn add(
        &mut self,
        kind: FindingKind,
        effect: Effect,
        expected: impl Into<Json>,
        found: impl Into<Json>,
    ) {
        self.findings
            .push(Finding::new(kind, effect, expected, found));
    }

    /// Reports unreadable files. They fail the output if they take the place of what the task asks for.
    fn has_nothing_readable(&mut self, has_text: bool) -> bool {
        let is_readable = |file: &&File| !matches!(file.content, Content::Unreadable { .. });
        let readable = self.own_files().filter(is_readable).count();
        let lacks_workbooks = self
            .own_files()
            .filter(|file| file.workbook().is_some())
            .count()
            < self.task.keys().count();
        let has_nothing = readable == 0 && (!has_text || !self.task.reference.files.is_empty());
        let mut found = false;
        for file in &self.output.files {
            if let Content::Unreadable { reason, ours } = &file.content {
                if self
                    .task
                    .reference
                    .files
                    .iter()
                    .any(|reference| reference.hash == file.hash)
                {
                    continue;
                }
                let is_needed = has_nothing
                    || (lacks_workbooks && tieout_workbook::is_workbook_name(&file.name));
                let effect = if is_needed && !ours && !is_a_source(self.task, file) {
                    Effect::Fail
                } else {
                    Effect::Review
                };
                self.findings.push(Finding {
                    output_file: Some(file.name.clone()),
                    ..Finding::new(
                        FindingKind::Unreadable,
                        effect,
                        "a readable file",
                        &**reason,
                    )
                });
                found |= !is_a_source(self.task, file);
            }
        }
        found && has_nothing
    }

    /// The output's files that are not copies of a source.
    fn own_files(&self) -> impl Iterator<Item = &'a File> + use<'a> {
        let task = self.task;
        self.output
            .files
            .iter()
            .filter(move |file| !is_a_source(task, file))
    }

    fn grade_workbooks(&mut self) {
        let mut absent = Vec::new();
        for key in self.task.keys() {
            let reference = &self.task.reference.files[key.prepared.reference];
            let links = self.links.iter().find(|links| {
                links
                    .reference
                    .as_ref()
                    .is_some_and(|(index, _)| *index == key.prepared.reference)
            });
            let Some((links, attempt)) =
                links.and_then(|links| Some((links, links.attempt(self.task, self.output)?)))
            else {
                absent.push((reference, key.asks_for_something()));
                continue;
            };
            let file = &self.output.files[links.output];
            let (findings, tally) = if file.hash == reference.hash {
                (
                    key.prepared.notes.clone(),
                    Tally {
                        fixed: key.prepared.required,
                        ..Tally::default()
                    },
                )
            } else {
                workbook::grade(key, attempt, self.said_elsewhere())
            };
            let named = findings.into_iter().map(|finding| Finding {
                reference_file: Some(reference.name.clone()),
                output_file: Some(file.name.clone()),
                ..finding
            });
            self.findings.extend(named);
            let Tally {
                fixed,
                damaged,
                extra,
                ..
            } = &mut self.tally;
            (*fixed, *damaged, *extra) = (
                *fixed + tally.fixed,
                *damaged + tally.damaged,
                *extra + tally.extra,
            );
        }
        // The work may be in another file's extra cells, in a document or in the text.
        let may_be_elsewhere = self.tally.extra > 0
            || !self.output.text.trim().is_empty()
            || self.own_files().any(|file| file.workbook().is_none());
        for (reference, has_work) in absent {
            let effect = if has_work && !may_be_elsewhere {
                Effect::Fail
            } else {
                Effect::Review
            };
            self.findings.push(Finding {
                reference_file: Some(reference.name.clone()),
                ..Finding::new(FindingKind::MissingFile, effect, "a workbook", Json::Null)
            });
        }
    }

    /// What the output says outside the workbooks that are measured against a reference.
    fn said_elsewhere(&self) -> Pool {
        let mut pool = Pool::default();
        answer::figures(&self.output.text)
            .for_each(|figure| pool.add(&tieout_workbook::Value::Number(figure)));
        for (index, file) in self
            .output
            .files
            .iter()
            .enumerate()
            .filter(|(_, file)| !is_a_source(self.task, file))
        {
            match &file.content {
                Content::Document(document) => answer::figures(document.text())
                    .for_each(|figure| pool.add(&tieout_workbook::Value::Number(figure))),
                Content::Workbook(workbook) if !self.is_measured(index) => {
                    workbook
                        .sheets
                        .iter()
                        .flat_map(|sheet| sheet.cells())
                        .for_each(|cell| pool.add(&cell.value));
                }
                Content::Workbook(_) | Content::Unreadable { .. } => {}
            }
        }
        pool
    }

    fn is_measured(&self, output: usize) -> bool {
        self.links
            .iter()
            .any(|links| links.output == output && links.reference.is_some())
    }

    /// Rules can tell of a document only that it is the reference's very own.
    fn grade_other_files(&mut self) {
        let lines = |file| {
            File::document(file)
                .filter(|document| document.kind() == tieout_document::Kind::Text)
                .map(|document| {
                    document
                        .text()
                        .trim()
                        .lines()
                        .map(str::trim_end)
                        .collect::<Vec<_>>()
                })
        };
        let is_same = |a: &'a File, b: &'a File| {
            a.hash == b.hash || (lines(a).is_some() && lines(a) == lines(b))
        };
        let documents: Vec<&File> = self
            .task
            .reference
            .files
            .iter()
            .filter(|file| file.workbook().is_none())
            .collect();
        let mut all_matched = true;
        for document in documents
            .iter()
            .filter(|document| !self.output.files.iter().any(|file| is_same(document, file)))
        {
            all_matched = false;
            let finding = Finding::new(
                FindingKind::Document,
                Effect::Review,
                "the reference's document",
                "another, or none",
            );
            self.findings.push(Finding {
                reference_file: Some(document.name.clone()),
                ..finding
            });
        }
        for (index, file) in self
            .output
            .files
            .iter()
            .enumerate()
            .filter(|(_, file)| !is_a_source(self.task, file))
        {
            let effect = match &file.content {
                Content::Workbook(_)
                    if !self.is_measured(index) && !self.is_saved_source(index) =>
                {
                    Effect::Review
                }
                Content::Document(_)
                    if all_matched && !documents.iter().any(|document| is_same(document, file)) =>
                {
                    Effect::Note
                }
                _ => continue,
            };
            self.findings.push(Finding {
                output_file: Some(file.name.clone()),
                ..Finding::new(
                    FindingKind::ExtraFile,
                    effect,
                    Json::Null,
                    "a file that the reference does not have",
                )
            });
        }
    }

    fn is_saved_source(&self, output: usize) -> bool {
        self.links
            .iter()
            .any(|links| links.output == output && links.is_saved_source(self.task, self.output))
    }

    /// If the rules see no change in the reference either, a file that was saved again may hold one that they miss.
    fn is_untouched(&self, changes_are_visible: bool) -> bool {
        let is_proved_done = self
            .findings
            .iter()
            .all(|finding| finding.effect == Effect::Note)
            && changes_are_visible;
        let mut files = self.output.files.iter().enumerate();
        files.all(|(index, file)| {
            is_a_source(self.task, file)
                || (changes_are_visible && !is_proved_done && self.is_saved_source(index))
        })
    }
}
