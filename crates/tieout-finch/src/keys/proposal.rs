//! What a model proposes as a key, and the key that follows. A proposal has no place for a value.

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};
use tieout_compare::Task;
use tieout_key::key::Location;
use tieout_key::{AnswerKey, Author, KeyError, KeyedTask, Kind};
use tieout_run::Schema;
use tieout_workbook::typed::parse_number;

use crate::quoting::{fenced, shortened};
use crate::reply::strict_object;

const MAX_TOLERANCE: f64 = 0.05;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Proposal {
    checks: Vec<Proposed>,
    #[serde(default)]
    pub(crate) contradictions: Vec<Contradiction>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Proposed {
    asks: String,
    kind: ProposedKind,
    #[serde(default)]
    at: String,
    #[serde(default)]
    labels: Vec<String>,
    #[serde(default)]
    tolerance: f64,
    required: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum ProposedKind {
    Cells,
    Figure,
    Table,
    Fact,
    Criterion,
    Draft,
}

/// A place where a model finds that the reference does not follow the instruction. It is a lead for a person.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Contradiction {
    pub at: String,
    pub problem: String,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Flaw {
    #[error("{0:?} is not one cell of the reference that holds a number")]
    NoFigure(String),
    #[error("the reference's text does not say {0:?}; quote it exactly")]
    NoQuote(String),
    #[error("the draft has no check with the id {0:?}")]
    NoDraft(String),
    #[error("a tolerance of {0} is not between 0 and {MAX_TOLERANCE}")]
    Tolerance(f64),
    #[error("no check is required; make `required` true for what the instruction asks")]
    NothingRequired,
    #[error(
        "the table at {0:?} has only one row; give its headers with all its rows, or use the kind \"cells\""
    )]
    OneRow(String),
    #[error(transparent)]
    Key(#[from] KeyError),
}

impl Proposal {
    pub(crate) fn schema() -> Schema {
        let text = json!({"type": "string"});
        let check = strict_object(json!({
            "asks": text,
            "kind": {"type": "string", "enum": ["cells", "figure", "table", "fact", "criterion", "draft"]},
            "at": text,
            "labels": {"type": "array", "items": text},
            "tolerance": {"type": "number"},
            "required": {"type": "boolean"},
        }));
        let contradiction = strict_object(json!({"at": text, "problem": text}));
        let lists = json!({"checks": {"type": "array", "items": check}, "contradictions": {"type": "array", "items": contradiction}});
        Schema {
            name: "key".into(),
            schema: strict_object(lists),
        }
    }

    /// `derived` is the task with the draft as its key.
    pub(crate) fn key(&self, derived: &KeyedTask) -> Result<AnswerKey, Flaw> {
        if self
            .checks
            .iter()
            .all(|check| check.required == Some(false))
        {
            return Err(Flaw::NothingRequired);
        }
        let draft = derived.key();
        let (mut kept, mut checks) = (Vec::new(), Vec::new());
        for (number, proposed) in (1..).zip(&self.checks) {
            if proposed.kind == ProposedKind::Draft {
                let check = draft
                    .check(proposed.at.trim())
                    .ok_or_else(|| Flaw::NoDraft(proposed.at.clone()))?;
                kept.push((check, proposed.required));
            } else {
                checks.push(proposed.check(number, derived.task())?);
            }
        }
        for check in &draft.checks {
            let is_needed = kept.iter().any(|(other, _)| matches!(&other.rule, tieout_key::Rule::Live(live) if live.checks.contains(&check.id)));
            let chosen = kept.iter().find(|(other, _)| other.id == check.id);
            if chosen.is_some() || is_needed || check.rule.kind() == Kind::Preserved {
                let mut check = check.clone();
                if let Some((_, required)) = chosen {
                    // The rules could not tell whether it was asked, and the model has read the instruction.
                    (check.certain, check.required) = (true, required.unwrap_or(check.required));
                }
                checks.push(json!(check));
            }
        }
        Ok(AnswerKey::from_json(
            json!({"author": Author::Model, "synonyms": draft.synonyms, "checks": checks}),
        )?
        .sealed())
    }
}

impl Proposed {
    fn check(&self, number: usize, task: &Task) -> Result<Json, Flaw> {
        if !(0.0..=MAX_TOLERANCE).contains(&self.tolerance) {
            return Err(Flaw::Tolerance(self.tolerance));
        }
        let mut check = json!({"id": format!("asked-{number}"), "kind": self.kind, "asks": self.asks, "required": self.required.unwrap_or(true)});
        match self.kind {
            ProposedKind::Table if is_one_row(&self.at) => {
                return Err(Flaw::OneRow(self.at.clone()));
            }
            ProposedKind::Cells | ProposedKind::Table => check["at"] = json!(self.at),
            ProposedKind::Figure => {
                check["value"] = figure_at(task, &self.at)
                    .ok_or_else(|| Flaw::NoFigure(self.at.clone()))?
                    .into();
                check["labels"] = json!(self.labels);
            }
            ProposedKind::Fact => {
                let quote = self.at.trim();
                if quote.is_empty() || !is_quoted(task, quote) {
                    return Err(Flaw::NoQuote(self.at.clone()));
                }
                match parse_number(quote, '.') {
                    Some(figure) => check["value"] = figure.value.into(),
                    None => check["phrases"] = json!([quote]),
                }
                check["labels"] = json!(self.labels);
            }
            ProposedKind::Criterion | ProposedKind::Draft => return Ok(check),
        }
        if self.tolerance > 0.0 {
            check["tolerance"] = json!({"relative": self.tolerance});
        }
        Ok(check)
    }
}

fn is_one_row(at: &str) -> bool {
    at.parse::<Location>()
        .is_ok_and(|location| location.range.start.row == location.range.end.row)
}

fn figure_at(task: &Task, at: &str) -> Option<f64> {
    let location = at
        .parse::<Location>()
        .ok()
        .filter(|location| location.range.size() == 1)?;
    let files = task.reference().files.iter().filter(|file| {
        location
            .file
            .as_ref()
            .is_none_or(|name| file.name.eq_ignore_ascii_case(name))
    });
    files
        .filter_map(|file| file.workbook())
        .find_map(|workbook| {
            let sheet = location
                .sheet
                .as_ref()
                .map_or(Some(0), |name| workbook.sheet_index(name))?;
            workbook
                .sheets
                .get(sheet)?
                .value(location.range.start)
                .as_number()
        })
}

/// A part of a longer number is no quotation.
fn is_quoted(task: &Task, quote: &str) -> bool {
    let documents = task
        .reference()
        .files
        .iter()
        .filter_map(|file| Some(file.document()?.text()));
    documents
        .chain([task.reference().text.as_str()])
        .any(|text| {
            text.match_indices(quote).any(|(at, _)| {
                let (before, after) = (
                    text[..at].trim_end_matches([',', '.']),
                    text[at + quote.len()..].trim_start_matches([',', '.']),
                );
                !before.ends_with(|c: char| c.is_ascii_digit())
                    && !after.starts_with(|c: char| c.is_ascii_digit())
            })
        })
}

/// The draft as its author reads it: a line for each check, without the values.
pub(crate) fn describe_draft(key: &AnswerKey) -> String {
    let lines = key
        .checks
        .iter()
        .filter(|check| check.rule.kind() != Kind::Preserved)
        .take(60)
        .map(|check| {
            let whole = json!(check);
            let at = whole
                .get("at")
                .map(|at| format!(" at {at}"))
                .unwrap_or_default();
            shortened(
                &format!("id {:?}, {}{at}: {}", check.id, whole["kind"], check.asks),
                300,
            )
        });
    format!(
        "## The draft\n{}",
        fenced(&lines.collect::<Vec<_>>().join("\n"))
    )
}
