//! Runs a key's checks on an output.

use serde::Serialize;
use tieout_compare::aligned::Alignment;
use tieout_compare::{Content, Deliverable, Effect, Finding, FindingKind, Grade, Tally, Task};

use crate::case::{Case, Knowledge, resolve};
use crate::key::{AnswerKey, Check, KeyError, Kind, Rule};
use crate::observation::Outcome;
use crate::score::{CheckResult, Checklist, Status};
use crate::submission::{DocumentTables, Submission};
use crate::{PROTOCOL, checks, derive};

/// A task with its key, prepared once for any number of outputs.
pub struct KeyedTask {
    task: Task,
    key: AnswerKey,
    knowledge: Knowledge,
}

/// Whether an output is an attempt at all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Standing {
    Attempted,
    Missing,
    Unreadable,
    /// It is the sources, unchanged.
    Untouched,
}

#[non_exhaustive]
pub struct Assessment {
    pub standing: Standing,
    pub checklist: Checklist,
    /// The output, recalculated and aligned.
    pub alignment: Alignment,
    tally: Tally,
}

/// What `tieout grade --json` prints with a key.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct KeyedGrade {
    #[serde(flatten)]
    pub grade: Grade,
    #[serde(flatten)]
    pub checklist: Checklist,
}

impl KeyedTask {
    /// Fails if the key names a sheet or a cell that the task's files do not have.
    pub fn new(task: Task, key: AnswerKey) -> Result<Self, KeyError> {
        key.validate()?;
        for check in &key.checks {
            locate(&task, check)?;
        }
        let knowledge = Knowledge::new(&key.synonyms);
        Ok(Self {
            task,
            key,
            knowledge,
        })
    }

    /// Makes the key by rules, from what the reference changes and what the instruction says.
    pub fn derive(task: Task, instruction: &str, synonyms: &[Vec<String>]) -> Self {
        let knowledge = Knowledge::new(synonyms);
        let tables = DocumentTables::of(task.reference(), &task);
        let reference = Submission::of_reference(&task, &tables, &knowledge.lexicon);
        let case = Case {
            task: &task,
            knowledge: &knowledge,
            reference: &reference,
            output: &reference,
        };
        let mut key = derive::key(case, instruction);
        key.synonyms = synonyms.to_vec();
        Self {
            key: key.sealed(),
            task,
            knowledge,
        }
    }

    pub fn task(&self) -> &Task {
        &self.task
    }

    pub fn key(&self) -> &AnswerKey {
        &self.key
    }

    /// Names the rules and the key.
    pub fn protocol(&self) -> String {
        format!(
            "{} {PROTOCOL} key:{}",
            tieout_compare::PROTOCOL,
            self.key.hash()
        )
    }

    pub fn assess(&self, output: Deliverable) -> Assessment {
        let alignment = self.task.align(output);
        let (standing, cause) = standing(&self.task, &alignment);
        let (mut results, mut tally) = self.run_checks(Some(&alignment));
        if let Some(cause) = cause {
            tally.fixed = 0;
            earn_nothing(&mut results, &cause);
        }
        for doubt in gaps_of_ours(&alignment) {
            doubt_faults(&mut results, &doubt);
        }
        Assessment {
            standing,
            checklist: Checklist::new(results, self.key.pass_at),
            alignment,
            tally,
        }
    }

    /// How the reference itself does. It costs no reading or calculation.
    pub fn assess_reference(&self) -> Checklist {
        Checklist::new(self.run_checks(None).0, self.key.pass_at)
    }

    /// Assesses an output, and words the result as `tieout grade` does.
    pub fn grade(&self, output: Deliverable) -> KeyedGrade {
        let assessment = self.assess(output);
        let grade = Grade {
            verdict: assessment.checklist.verdict(),
            findings: assessment.findings(),
            tally: assessment.tally,
            protocol: self.protocol(),
        };
        KeyedGrade {
            grade,
            checklist: assessment.checklist,
        }
    }

    /// Looks at an output, or without one at the reference.
    pub(crate) fn with_case<T>(
        &self,
        alignment: Option<&Alignment>,
        look: impl FnOnce(Case) -> T,
    ) -> T {
        let (task, lexicon) = (&self.task, &self.knowledge.lexicon);
        let reference_tables = DocumentTables::of(task.reference(), task);
        let reference = Submission::of_reference(task, &reference_tables, lexicon);
        let output_tables = alignment.map(|alignment| DocumentTables::of(alignment.output(), task));
        let output = alignment.zip(output_tables.as_ref());
        let output = output
            .map(|(alignment, tables)| Submission::of_output(task, alignment, tables, lexicon));
        look(Case {
            task,
            knowledge: &self.knowledge,
            reference: &reference,
            output: output.as_ref().unwrap_or(&reference),
        })
    }

    fn run_checks(&self, alignment: Option<&Alignment>) -> (Vec<CheckResult>, Tally) {
        self.with_case(alignment, |case| {
            let outcomes = checks::run_all(case, &self.key);
            let checked = self.key.checks.iter().zip(&outcomes);
            let results = checked
                .clone()
                .map(|(check, outcome)| result(check, outcome));
            (results.collect(), tally(checked))
        })
    }
}

impl Assessment {
    /// The findings of all checks, the gravest first. Those of a check that is not required are notes.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings: Vec<Finding> = Vec::new();
        for result in &self.checklist.checks {
            for finding in &result.findings {
                let effect = if result.required {
                    finding.effect
                } else {
                    Effect::Note
                };
                let is_repeated = is_about_the_whole(finding)
                    && findings.iter().any(|seen| seen.kind == finding.kind);
                if !is_repeated {
                    findings.push(Finding {
                        effect,
                        ..finding.clone()
                    });
                }
            }
        }
        findings.sort_by_key(|finding| (finding.effect, !is_about_the_whole(finding)));
        findings
    }
}

fn is_about_the_whole(finding: &Finding) -> bool {
    use FindingKind::{MissingOutput, Unreadable, Untouched};
    matches!(finding.kind, MissingOutput | Unreadable | Untouched)
}

fn locate(task: &Task, check: &Check) -> Result<(), KeyError> {
    let mut unknown = check.rule.locations();
    unknown.retain(|location| resolve(task, location).is_none());
    if let Rule::Live(live) = &check.rule {
        unknown.extend(
            live.inputs
                .keys()
                .filter(|input| checks::live::find_input(task, input).is_none()),
        );
    }
    let Some(location) = unknown.first() else {
        return Ok(());
    };
    let sheets = task
        .reference_books()
        .flat_map(|book| &book.workbook().sheets);
    let names: Vec<&str> = sheets.map(|sheet| sheet.name.as_str()).collect();
    let problem =
        format!("the reference has no {location}; name one of its sheets, which are {names:?}");
    Err(KeyError::of(check, problem))
}

fn result(check: &Check, outcome: &Outcome) -> CheckResult {
    let mut result = CheckResult::new(check, outcome.status());
    if result.status == Status::Unmet {
        result.credit = outcome.share();
    }
    result.findings = outcome.findings();
    result
}

fn tally<'a>(checked: impl Iterator<Item = (&'a Check, &'a Outcome<'a>)>) -> Tally {
    let mut tally = Tally::default();
    for (check, outcome) in checked {
        match check.rule.kind() {
            Kind::Preserved => {
                tally.damaged += outcome
                    .observations
                    .iter()
                    .filter(|seen| seen.problem.is_fault())
                    .count();
            }
            Kind::Cells | Kind::Figure | Kind::Table | Kind::Fact
                if check.required && check.weight > 0.0 =>
            {
                tally.required += outcome.asked;
                tally.fixed += outcome.right;
            }
            _ => {}
        }
    }
    tally
}

/// With the finding that says why, if the output is no attempt.
fn standing(task: &Task, alignment: &Alignment) -> (Standing, Option<Finding>) {
    let output = alignment.output();
    let has_text = !output.text.trim().is_empty();
    let cause = |kind, expected: &str, found: Option<&str>| {
        Some(Finding::new(kind, Effect::Fail, expected, found))
    };
    if output.files.is_empty() && !has_text {
        return (
            Standing::Missing,
            cause(FindingKind::MissingOutput, "an answer", None),
        );
    }
    let mut reasons = Vec::new();
    let mut has_readable_work = has_text && task.reference().files.is_empty();
    for file in output.files.iter().filter(|file| !task.is_a_source(file)) {
        match &file.content {
            Content::Unreadable {
                reason,
                ours: false,
            } => reasons.push(format!("{}: {reason}", file.name)),
            _ => has_readable_work = true,
        }
    }
    if !has_readable_work && !reasons.is_empty() {
        let found = reasons.join("; ");
        return (
            Standing::Unreadable,
            cause(FindingKind::Unreadable, "a readable file", Some(&found)),
        );
    }
    if !has_text && alignment.is_untouched(task) {
        let (expected, found) = ("the work that the task asks for", "the sources, unchanged");
        return (
            Standing::Untouched,
            cause(FindingKind::Untouched, expected, Some(found)),
        );
    }
    (Standing::Attempted, None)
}

fn earn_nothing(results: &mut [CheckResult], cause: &Finding) {
    for result in results {
        if result.kind == Kind::Preserved && cause.kind == FindingKind::Untouched {
            continue;
        }
        (result.status, result.credit) = (Status::Unmet, 0.0);
        if cause.kind != FindingKind::Untouched {
            result.findings.clear();
        }
        result.findings.insert(0, cause.clone());
    }
}

/// Files that this program failed to read, through no fault of theirs.
fn gaps_of_ours(alignment: &Alignment) -> Vec<Finding> {
    let files = alignment.output().files.iter();
    let gaps = files.filter_map(|file| match &file.content {
        Content::Unreadable { reason, ours: true } => Some(format!("{}: {reason}", file.name)),
        _ => None,
    });
    gaps.map(|gap| {
        Finding::new(
            FindingKind::Unreadable,
            Effect::Review,
            "a readable file",
            gap,
        )
    })
    .collect()
}

fn doubt_faults(results: &mut [CheckResult], doubt: &Finding) {
    for result in results
        .iter_mut()
        .filter(|result| result.status == Status::Unmet)
    {
        (result.status, result.credit) = (Status::Undecided, 0.0);
        result.findings = vec![doubt.clone()];
    }
}
