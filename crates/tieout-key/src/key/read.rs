//! Reads a key's file, so that an error names the check and the cure.

use rustc_hash::FxHashSet;
use serde_json::Value as Json;

use super::{AnswerKey, Check, FORMAT, Fact, Kind, Live, Location, Rule, Table, Tolerance};

/// Why a key cannot be used. The caller adds the file's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KeyError {
    #[error("{0}; a key is a JSON object such as {{\"format\": 1, \"checks\": [...]}}")]
    NotAKey(String),
    #[error("format {0} needs a later version of tieout")]
    LaterFormat(u64),
    #[error("check {id}: {problem}")]
    Check { id: String, problem: String },
}

impl KeyError {
    pub(crate) fn of(check: &Check, problem: impl Into<String>) -> Self {
        Self::Check {
            id: format!("{:?}", check.id),
            problem: problem.into(),
        }
    }
}

impl AnswerKey {
    pub fn parse(text: &str) -> Result<Self, KeyError> {
        Self::from_json(serde_json::from_str(text).map_err(not_a_key)?)
    }

    pub fn from_json(mut json: Json) -> Result<Self, KeyError> {
        if let Some(format) = json["format"].as_u64()
            && format > u64::from(FORMAT)
        {
            return Err(KeyError::LaterFormat(format));
        }
        let listed = json.get_mut("checks").and_then(Json::as_array_mut);
        let listed = listed.map(std::mem::take).unwrap_or_default();
        let mut key: Self = serde_json::from_value(json).map_err(not_a_key)?;
        for (number, check) in (1..).zip(listed) {
            let id = match &check["id"] {
                Json::Null => format!("number {number}"),
                id => id.to_string(),
            };
            let check = serde_json::from_value(check).map_err(|error| KeyError::Check {
                id,
                problem: format!("{error}; docs/keys.md lists each kind's fields"),
            })?;
            key.checks.push(check);
        }
        key.validate()?;
        Ok(key)
    }

    /// Finds what is wrong whatever the task's files hold.
    pub fn validate(&self) -> Result<(), KeyError> {
        if self.checks.is_empty() {
            return Err(KeyError::NotAKey("it has no checks".into()));
        }
        if self
            .pass_at
            .is_some_and(|share| share <= 0.0 || share > 1.0)
        {
            let problem = "pass_at must be above 0 and at most 1, so write 60% as 0.6";
            return Err(KeyError::NotAKey(problem.into()));
        }
        let mut ids = FxHashSet::default();
        for check in &self.checks {
            if check.id.trim().is_empty() || !ids.insert(&check.id) {
                return Err(KeyError::of(check, "give each check an id of its own"));
            }
            if let Some(problem) = self.problem_with(check) {
                return Err(KeyError::of(check, problem));
            }
        }
        if self.pass_at.is_none() && !self.checks.iter().any(asks_for_work) {
            let problem = "no check asks for any work; make one required, or give pass_at";
            return Err(KeyError::NotAKey(problem.into()));
        }
        Ok(())
    }

    fn problem_with(&self, check: &Check) -> Option<String> {
        if let Some(id) = check.gates.iter().find(|id| self.check(id).is_none()) {
            return Some(format!("it gates {id:?}, but no check has that id"));
        }
        if check.rule.tolerance().is_some_and(is_negative) {
            return Some("a tolerance cannot be negative".into());
        }
        if check.rule.unit().is_some_and(|unit| unit <= 0.0) {
            return Some("\"unit\" must be above 0, such as 1000 for thousands".into());
        }
        let cure = match &check.rule {
            Rule::Cells(cells) if cells.at.0.is_empty() => "give \"at\" a range",
            Rule::Figure(figure) if figure.labels.is_empty() => "give it at least one label",
            Rule::Looks(looks) if looks.at.0.is_empty() => "give \"at\" a range",
            Rule::Looks(looks) if looks.aspects.is_empty() && looks.convention.is_none() => {
                "give it \"aspects\" or a \"convention\""
            }
            Rule::Criterion(_) if check.asks.trim().is_empty() => {
                "put the sentence that must be true in \"asks\""
            }
            Rule::Table(table) => return problem_with_table(table),
            Rule::Live(live) => return self.problem_with_live(live),
            Rule::Fact(fact) => return problem_with_fact(fact),
            _ => return None,
        };
        Some(cure.into())
    }

    fn problem_with_live(&self, live: &Live) -> Option<String> {
        if live.checks.is_empty() {
            return Some("name in \"checks\" the checks that must still hold".into());
        }
        for id in &live.checks {
            let kind = self.check(id).map(|check| check.rule.kind());
            if !matches!(kind, Some(Kind::Cells | Kind::Figure | Kind::Table)) {
                return Some(format!(
                    "{id:?} is not the id of a cells, figure or table check"
                ));
            }
        }
        let several = live.inputs.keys().find(|input| input.range.size() > 1)?;
        Some(format!(
            "the input {several} is more than one cell; list each cell"
        ))
    }
}

fn not_a_key(error: serde_json::Error) -> KeyError {
    KeyError::NotAKey(error.to_string())
}

fn asks_for_work(check: &Check) -> bool {
    check.required && check.weight >= 0.0 && check.rule.kind() != Kind::Preserved
}

fn is_negative(tolerance: Tolerance) -> bool {
    tolerance.relative < 0.0 || tolerance.absolute < 0.0
}

fn problem_with_table(table: &Table) -> Option<String> {
    if table.at.is_some() != (table.headers.is_empty() && table.rows.is_empty()) {
        return Some("give it either \"at\", or \"headers\" and \"rows\"".into());
    }
    if table.at.is_some() {
        return None;
    }
    if table.rows.is_empty() || table.headers.is_empty() {
        return Some("give it both \"headers\" and \"rows\"".into());
    }
    let width = table.headers.len();
    if let Some(row) = table.rows.iter().position(|row| row.len() != width) {
        let row = row + 1;
        return Some(format!(
            "row {row} needs {width} values, one for each header; use null for none"
        ));
    }
    let mut columns = table.key_columns.iter();
    let unknown = columns.find(|name| table.column_named(&table.headers, name).is_none())?;
    Some(format!(
        "the key column {unknown:?} is not among its headers"
    ))
}

fn problem_with_fact(fact: &Fact) -> Option<String> {
    if fact.value.is_none() && fact.phrases.is_empty() && fact.patterns.is_empty() {
        return Some("give it a \"value\", \"phrases\" or \"patterns\"".into());
    }
    fact.patterns.iter().find_map(|pattern| {
        let error = regex::Regex::new(pattern).err()?;
        Some(format!("the pattern {pattern:?} cannot be read: {error}"))
    })
}

impl Table {
    /// A header is known by its whole text, or by any of its names.
    pub(crate) fn column_named(&self, headers: &[String], name: &str) -> Option<usize> {
        headers.iter().position(|header| {
            header == name
                || header
                    .split('|')
                    .any(|one| one.trim().eq_ignore_ascii_case(name.trim()))
        })
    }
}

impl Rule {
    fn tolerance(&self) -> Option<Tolerance> {
        match self {
            Self::Cells(rule) => rule.tolerance,
            Self::Figure(rule) => rule.tolerance,
            Self::Table(rule) => rule.tolerance,
            Self::Fact(rule) => rule.tolerance,
            _ => None,
        }
    }

    fn unit(&self) -> Option<f64> {
        match self {
            Self::Figure(rule) => rule.unit,
            Self::Table(rule) => rule.unit,
            _ => None,
        }
    }

    /// The ranges that must exist in the reference.
    pub(crate) fn locations(&self) -> Vec<&Location> {
        match self {
            Self::Cells(rule) => rule.at.0.iter().collect(),
            Self::Looks(rule) => rule.at.0.iter().collect(),
            Self::Table(rule) => rule.at.iter().collect(),
            Self::Preserved(rule) => rule.except.iter().collect(),
            Self::Object(rule) => rule.at.iter().chain(&rule.series).collect(),
            Self::Figure(_) | Self::Live(_) | Self::Fact(_) | Self::Criterion(_) => Vec::new(),
        }
    }
}
