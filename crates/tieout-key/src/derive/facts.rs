//! Checks for an answer in words, and for a document.

use tieout_workbook::{Address, Range};

use super::Draft;
use super::instruction::Instruction;
use crate::case::Case;
use crate::checks::extract;
use crate::key::{Absence, Check, Criterion, Fact, Rule, Tolerance};
use crate::layout::{blocks, folded};
use crate::words::{Mention, Statement, sentences};

/// A reference with no more words than this, and no figure, is a name or a phrase.
const MAX_PHRASE_WORDS: usize = 6;
/// How many figures of a document become checks.
const MAX_FACTS: usize = 40;
/// A sentence with this many words and no figure says something that the rules cannot check.
const MIN_CLAIM_WORDS: usize = 7;

pub(super) fn add(case: Case, instruction: &Instruction, draft: &mut Draft) {
    let reference = case.task.reference();
    let is_the_answer = reference
        .files
        .iter()
        .all(|file| case.task.is_a_source(file));
    // Beside files, a text is usually a remark on them.
    if is_the_answer && !reference.text.trim().is_empty() {
        add_answer(case, instruction, reference.text.trim(), draft);
    }
    for file in reference
        .files
        .iter()
        .filter(|file| file.workbook().is_none() && !case.task.is_a_source(file))
    {
        let text = file.document().map_or("", |document| document.text());
        let has_tables = add_tables(case, &file.name, draft);
        let prose: Vec<&str> = sentences(text)
            .into_iter()
            .filter(|sentence| !(has_tables && sentence.contains(['|', '\t'])))
            .collect();
        add_figures(case, &prose, draft);
        let has_claims = prose
            .iter()
            .any(|sentence| sentence.split_whitespace().count() >= MIN_CLAIM_WORDS);
        if has_claims || !has_tables {
            add_criterion(
                "document",
                "The document says what the instruction asks, and agrees with the reference's conclusions",
                draft,
            );
        }
    }
}

fn add_criterion(id: &str, asks: &str, draft: &mut Draft) {
    draft.add(Check::new(id, asks, Rule::Criterion(Criterion::default())));
}

/// Years and numbers that the instruction gives are not what is being asked.
fn figures(statement: &Statement) -> impl Iterator<Item = &Mention> {
    statement
        .mentions
        .iter()
        .filter(|mention| !mention.is_year())
}

fn fact_of(mention: &Mention, sentence: &str) -> Fact {
    // The reference is rounded to its last digit, but a whole number may be a count.
    let precision = if mention.precision == 0.5 && mention.value.abs() < 1000.0 {
        0.0
    } else {
        mention.precision
    };
    Fact {
        value: Some((mention.value * 1e10).round() / 1e10),
        tolerance: (precision > 0.0)
            .then(|| Tolerance::absolute(precision.min(0.02 * mention.value.abs()))),
        sentence: sentence
            .contains(char::is_alphabetic)
            .then(|| sentence.replace('*', "")),
        ..Fact::default()
    }
}

fn add_answer(case: Case, instruction: &Instruction, text: &str, draft: &mut Draft) {
    let whole = Statement::new(text);
    let mut stated: Vec<&Mention> = figures(&whole).collect();
    if stated.is_empty() && whole.mentions.len() == 1 {
        stated.extend(&whole.mentions);
    }
    let name = text.trim_end_matches('.').replace('*', "");
    let is_a_name = case.source_texts().contains(&folded(&name));
    if is_a_name || (stated.is_empty() && text.split_whitespace().count() <= MAX_PHRASE_WORDS) {
        let fact = Fact {
            phrases: vec![name],
            if_absent: Absence::Undecided,
            ..Fact::default()
        };
        draft.add_values(
            Check::new("answer", "The answer", Rule::Fact(fact)),
            Vec::new(),
        );
    } else if let ([figure], 1) = (&stated[..], sentences(text).len()) {
        draft.add_values(
            Check::new("answer", "The answer", Rule::Fact(fact_of(figure, text))),
            Vec::new(),
        );
        add_names(case, instruction, &whole, draft);
    } else {
        add_figures(case, &sentences(text), draft);
        add_criterion("answer", "The answer agrees with the reference's", draft);
    }
}

/// In "Logistics, by 16.7%", the name is half of the answer.
fn add_names(case: Case, instruction: &Instruction, answer: &Statement, draft: &mut Draft) {
    let mut names: Vec<&String> = case
        .source_texts()
        .iter()
        .filter(|name| {
            is_a_name(case, name)
                && answer.position_of(name).is_some()
                && !instruction.names(&case.label(name))
        })
        .collect();
    names.sort();
    if let [name] = names[..] {
        let fact = Fact {
            phrases: vec![name.clone()],
            if_absent: Absence::Undecided,
            ..Fact::default()
        };
        draft.add_values(
            Check::new(name, format!("The answer names {name}"), Rule::Fact(fact)),
            Vec::new(),
        );
    }
}

fn is_a_name(case: Case, text: &str) -> bool {
    (3..40).contains(&text.len())
        && text.contains(char::is_alphabetic)
        && !case.label(text).is_total
}

/// A document need not repeat every figure of the reference, but it must not get one wrong.
fn add_figures(case: Case, prose: &[&str], draft: &mut Draft) {
    let subjects = row_names(case);
    let mut count = 0;
    for sentence in prose {
        let statement = Statement::new(sentence);
        for mention in figures(&statement).filter(|mention| {
            mention.is_money
                || mention.is_percent
                || mention.value.abs() > 31.0
                || mention.precision < 0.5
        }) {
            let named = subjects
                .iter()
                .filter_map(|name| Some((statement.position_of(name)?, name)));
            let subject = named
                .filter(|(at, _)| *at < mention.start)
                .max()
                .map(|(_, name)| name.clone());
            let written = statement.text[mention.start..mention.end].trim_end_matches(')');
            let asks = subject
                .as_ref()
                .map_or(format!("The figure {written}"), |name| {
                    format!("{name}: {written}")
                });
            let fact = Fact {
                labels: subject.into_iter().collect(),
                if_absent: Absence::Undecided,
                ..fact_of(mention, sentence)
            };
            count += 1;
            if count <= MAX_FACTS {
                draft.add_values(Check::new(&asks, &asks, Rule::Fact(fact)), Vec::new());
            }
        }
    }
}

/// The labels of the source's rows, which are what a report's figures are about.
fn row_names(case: Case) -> Vec<String> {
    const MAX_NAMES: usize = 500;
    let mut names = Vec::new();
    for sheet in case
        .source_workbooks()
        .flat_map(|workbook| &workbook.sheets)
    {
        for row in sheet.cells().chunk_by(|a, b| a.at.row == b.at.row) {
            let name = row
                .iter()
                .find_map(|cell| cell.value.as_text())
                .filter(|name| is_a_name(case, name));
            if names.len() < MAX_NAMES && row.iter().any(|cell| cell.value.as_number().is_some()) {
                names.extend(name.map(|name| name.trim().to_owned()));
            }
        }
    }
    names
}

/// Returns whether the document has any.
fn add_tables(case: Case, file: &str, draft: &mut Draft) -> bool {
    let before = draft.checks.len();
    for book in case
        .reference
        .books
        .iter()
        .filter(|book| book.is_from_a_document && book.name == file)
    {
        for block in book.workbook.sheets.first().map(blocks).unwrap_or_default() {
            let is_table = block.width() > 1
                && book
                    .layout(0)
                    .numbers
                    .iter()
                    .any(|number| block.contains(number.at));
            // A sentence that touches the table is no row of it.
            let wide = (block.start.row..=block.end.row).filter(|row| {
                let line = Range::new(
                    Address::new(*row, block.start.col + 1),
                    Address::new(*row, block.end.col),
                );
                book.workbook.sheets[0].cells_in(line).next().is_some()
            });
            let (Some(last), true) = (wide.max(), is_table) else {
                continue;
            };
            let block = Range::new(block.start, Address::new(last, block.end.col));
            if let Some(mut list) = extract::of_list(book, 0, block, block) {
                list.table.unit = book
                    .layout(0)
                    .number_at(block.end)
                    .and_then(|number| number.unit);
                list.table.if_absent = Absence::Undecided;
                let asks = format!(
                    "A table of {}",
                    list.table.headers.join(", ").trim_start_matches(", ")
                );
                draft.add_values(
                    Check::new("table", asks, Rule::Table(list.table)),
                    Vec::new(),
                );
            }
        }
    }
    draft.checks.len() > before
}
