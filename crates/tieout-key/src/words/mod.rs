//! Reads prose: its statements, the figures in them, and which way they say that something went.

mod direction;
mod mention;

pub(crate) use direction::{Direction, direction_near, is_hedged};
pub(crate) use mention::{Mention, mentions};

use crate::layout::{Lexicon, folded, words};

/// A sentence, or a row of a table.
pub(crate) struct Statement {
    /// Folded, and without Markdown's marks.
    pub text: String,
    pub mentions: Vec<Mention>,
}

impl Statement {
    pub(crate) fn new(text: &str) -> Self {
        let text = folded(&text.replace(['*', '`', '\\', '\u{feff}'], ""));
        Self {
            mentions: mentions(&text),
            text,
        }
    }

    /// Where a phrase begins, as whole words, in any case, number or punctuation.
    pub(crate) fn position_of(&self, phrase: &str) -> Option<usize> {
        let wanted = words(phrase);
        let first = wanted.first()?;
        let stem = &first[..first.floor_char_boundary(first.len().saturating_sub(1).max(1))];
        let mut starts = self.text.match_indices(stem).map(|(start, _)| start);
        starts.find(|start| {
            let is_word_start =
                !self.text[..*start].ends_with(char::is_alphanumeric) || !first.is_ascii();
            let end = self.text.floor_char_boundary(start + 2 * phrase.len() + 20);
            let following = &self.text[*start..end];
            is_word_start
                && (words(following).starts_with(&wanted)
                    || (!first.is_ascii() && following.starts_with(&folded(phrase))))
        })
    }

    /// Whether it has a phrase, or a synonym of it.
    pub(crate) fn speaks_of(&self, phrase: &str, lexicon: &Lexicon) -> bool {
        let (wanted, said) = (
            lexicon.meanings(&words(phrase)),
            lexicon.meanings(&words(&self.text)),
        );
        self.position_of(phrase).is_some()
            || (!wanted.is_empty() && said.windows(wanted.len()).any(|window| window == wanted))
    }
}

/// The sentences of a text as they are written. Each line ends one.
pub(crate) fn sentences(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    for line in text.lines() {
        let mut start = 0;
        for (index, mark) in line.match_indices(['.', '!', '?', ';', '。']) {
            let end = index + mark.len();
            let is_abbreviation = ["vs", "approx", "e.g", "i.e", "inc", "no", "u.s"]
                .iter()
                .any(|word| {
                    let last = line[..index].rsplit(' ').next().unwrap_or_default();
                    index > word.len() && last.eq_ignore_ascii_case(word)
                });
            if (mark == "。" || line[end..].starts_with(' '))
                && !is_abbreviation
                && !line.contains('|')
            {
                sentences.push(line[start..end].trim());
                start = end;
            }
        }
        sentences.push(line[start..].trim());
    }
    sentences.retain(|sentence| sentence.contains(char::is_alphanumeric));
    sentences
}

pub(crate) fn statements(text: &str) -> Vec<Statement> {
    sentences(text).into_iter().map(Statement::new).collect()
}
