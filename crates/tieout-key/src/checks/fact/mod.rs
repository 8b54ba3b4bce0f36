//! `fact`: the words or a document state a figure or a phrase, and nothing that contradicts it.

mod figure;
mod phrase;

use regex::RegexBuilder;
use serde_json::Value as Json;
use tieout_compare::FindingKind as Kind;
use tieout_workbook::Place;

use crate::case::Case;
use crate::key::Fact;
use crate::layout::folded;
use crate::observation::Problem::{self, Fault};
use crate::observation::{Observation, Outcome};
use crate::words::{Statement, statements};

const MAX_QUOTED_BYTES: usize = 300;
/// How many rows of the output's sheets are read as statements.
const MAX_ROWS: usize = 20_000;
/// How many other names from one column of the source are looked for.
const MAX_RIVALS: usize = 200;

/// What is wrong, and the statement that shows it.
type Objection<'s> = (Problem, Option<&'s Statement>);

pub(super) fn check<'a>(case: Case<'a>, rule: &Fact) -> Outcome<'a> {
    let text = case.output.texts.join("\n");
    let text = rule
        .field
        .as_ref()
        .and_then(|field| json_field(&text, field))
        .unwrap_or(text);
    let mut said = statements(&text);
    let is_in_words = !said.is_empty();
    if !rule.labels.is_empty() || !is_in_words {
        said.extend(rows_as_statements(case));
    }
    let objection = if let Some(value) = rule.value {
        figure::objection(case, rule, value, &said)
    } else if rule.field.is_some() || !rule.patterns.is_empty() {
        literal_objection(rule, &text)
    } else {
        phrase::objection(case, rule, &said)
    };
    let Some((mut problem, statement)) = objection.or_else(|| extra_objection(rule, &text)) else {
        // An answer that was asked for in words, and is somewhere in a sheet, may be there by chance.
        let is_by_chance = !is_in_words && rule.labels.is_empty() && !said.is_empty();
        return Outcome::of(is_by_chance.then(|| {
            Observation::new(
                Problem::Doubt(Kind::Misplaced),
                expected(rule),
                "it is only in a sheet",
            )
        }));
    };
    if case.output.has_unread_files {
        problem = problem.doubted();
    }
    let found = statement.map_or(text.trim(), |statement| &statement.text);
    let found = (!found.is_empty()).then(|| &found[..found.floor_char_boundary(MAX_QUOTED_BYTES)]);
    let mut observation = Observation::new(problem, expected(rule), found);
    observation.labels[0] = rule.labels.first().cloned();
    Outcome::of(Some(observation))
}

fn expected(rule: &Fact) -> Json {
    match (&rule.sentence, rule.value) {
        (Some(sentence), _) => sentence.as_str().into(),
        (None, Some(value)) => value.into(),
        (None, None) => [&rule.phrases[..], &rule.patterns]
            .concat()
            .join(" or ")
            .into(),
    }
}

/// A field of the JSON object in an answer. It is empty if the object lacks it, and `None` if there is no object.
fn json_field(text: &str, field: &str) -> Option<String> {
    let object: Json = serde_json::from_str(text.get(text.find('{')?..=text.rfind('}')?)?).ok()?;
    Some(match &object[field] {
        Json::Null => String::new(),
        Json::String(text) => text.clone(),
        other => other.to_string(),
    })
}

/// The rows of the output's sheets that the solver worked on.
fn rows_as_statements(case: Case) -> Vec<Statement> {
    let mut rows = Vec::new();
    for (_, book, sheet) in case.output.sheets() {
        if book.is_from_a_document || !book.is_worked_on(sheet) {
            continue;
        }
        for row in book.workbook.sheets[sheet]
            .cells()
            .chunk_by(|a, b| a.at.row == b.at.row)
        {
            let places = row
                .iter()
                .filter(|cell| cell.is_filled())
                .map(|cell| Place { sheet, at: cell.at });
            // A row of the source that only gained a remark is not the solver's statement of its figures.
            let is_own = places
                .clone()
                .any(|place| book.is_own(place) && book.value(place).as_number().is_some());
            if is_own && rows.len() < MAX_ROWS {
                let values: Vec<String> =
                    places.map(|place| book.value(place).to_string()).collect();
                rows.push(Statement::new(&format!("| {} |", values.join(" | "))));
            }
        }
    }
    rows
}

/// Patterns, and phrases in a field, are sought letter by letter, as the benchmarks that use them do.
fn literal_objection<'s>(rule: &Fact, text: &str) -> Option<Objection<'s>> {
    let has_phrase = rule
        .phrases
        .iter()
        .any(|phrase| folded(text).contains(&folded(phrase)));
    let mut patterns = rule.patterns.iter().filter_map(|pattern| {
        RegexBuilder::new(pattern)
            .case_insensitive(true)
            .build()
            .ok()
    });
    if has_phrase || patterns.any(|pattern| pattern.is_match(text)) {
        return None;
    }
    Some((Problem::of_absence(rule.if_absent, Kind::Answer)?, None))
}

fn extra_objection<'s>(rule: &Fact, text: &str) -> Option<Objection<'s>> {
    let text = folded(text);
    let lacks = rule
        .must_have
        .iter()
        .any(|needed| !text.contains(&folded(needed)));
    let offends = rule
        .forbidden
        .iter()
        .any(|forbidden| text.contains(&folded(forbidden)));
    (lacks || offends).then_some((Fault(Kind::Answer), None))
}

/// The other texts in the source's column or row that has one of these names: the answers that could be given instead.
fn rivals(case: Case, names: &[String]) -> Vec<String> {
    let names: Vec<String> = names.iter().map(|name| folded(name)).collect();
    let mut rivals = Vec::new();
    for sheet in case
        .source_workbooks()
        .flat_map(|workbook| &workbook.sheets)
    {
        let texts = sheet
            .cells()
            .iter()
            .filter_map(|cell| Some((cell.at, cell.value.as_text()?)));
        let is_named = |text: &str| {
            names
                .iter()
                .any(|name| name.len() + 8 >= text.len() && *name == folded(text))
        };
        let Some((home, _)) = texts.clone().find(|(_, text)| is_named(text)) else {
            continue;
        };
        let column: Vec<&str> = texts
            .clone()
            .filter(|(at, _)| at.col == home.col)
            .map(|(_, text)| text)
            .collect();
        let row: Vec<&str> = texts
            .filter(|(at, _)| at.row == home.row)
            .map(|(_, text)| text)
            .collect();
        // The first of either is its heading.
        let list = if column.len() > 2 { column } else { row };
        rivals.extend(
            list.into_iter()
                .skip(1)
                .filter(|text| !is_named(text) && !case.label(text).is_total)
                .map(folded),
        );
    }
    rivals.sort();
    rivals.dedup();
    rivals.truncate(MAX_RIVALS);
    rivals
}
