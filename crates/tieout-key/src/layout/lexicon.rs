//! Which words mean the same in finance.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};
use unicode_normalization::UnicodeNormalization;

const BUILT_IN: &str = include_str!("../../data/synonyms.txt");
/// Words that a label can have or lack and mean the same.
const FILLERS: [&str; 16] = [
    "a", "an", "and", "at", "by", "for", "from", "in", "of", "on", "s", "the", "to", "implied",
    "add", "deduct",
];

static STANDARD: LazyLock<Lexicon> = LazyLock::new(|| {
    let mut lexicon = Lexicon::default();
    for line in meaningful_lines(BUILT_IN) {
        let group = lexicon.add(&members(line));
        if line.starts_with("cost:") {
            lexicon.costs.extend(group);
        }
    }
    lexicon
});

#[derive(Clone, Default)]
pub(crate) struct Lexicon {
    /// From a phrase's words to the one word that stands for its group.
    groups: FxHashMap<Vec<String>, String>,
    costs: FxHashSet<String>,
    longest: usize,
}

/// The groups in a synonyms file: a group on each line, with commas between its members.
pub fn read_synonyms(text: &str) -> Vec<Vec<String>> {
    meaningful_lines(text).map(members).collect()
}

fn meaningful_lines(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().map(str::trim);
    lines.filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn members(line: &str) -> Vec<String> {
    let names = line
        .trim_start_matches("cost:")
        .split([',', ';', '\t'])
        .map(str::trim);
    names
        .filter(|name| !name.is_empty())
        .map(String::from)
        .collect()
}

impl Lexicon {
    pub(crate) fn with(groups: &[Vec<String>]) -> Self {
        let mut lexicon = STANDARD.clone();
        for group in groups {
            lexicon.add(group);
        }
        lexicon
    }

    /// A group that shares a member with an earlier one joins it. Returns the word that stands for it.
    fn add(&mut self, group: &[String]) -> Option<String> {
        let phrases: Vec<Vec<String>> = group
            .iter()
            .map(|name| words(name))
            .filter(|words| !words.is_empty())
            .collect();
        let known = phrases
            .iter()
            .find_map(|phrase| self.groups.get(phrase).cloned());
        let name = known.or_else(|| Some(phrases.first()?.join("_")))?;
        for phrase in phrases {
            self.longest = self.longest.max(phrase.len());
            self.groups.insert(phrase, name.clone());
        }
        Some(name)
    }

    /// Replaces each known phrase by the word for its group, the longest first.
    pub(crate) fn meanings(&self, words: &[String]) -> Vec<String> {
        let (mut meanings, mut rest) = (Vec::new(), words);
        while let Some(first) = rest.first() {
            let mut lengths = (1..=self.longest.min(rest.len())).rev();
            let known =
                lengths.find_map(|length| Some((length, self.groups.get(&rest[..length])?)));
            let (length, meaning) = known.unwrap_or((1, first));
            meanings.push(meaning.clone());
            rest = &rest[length..];
        }
        meanings
    }

    pub(crate) fn is_cost(&self, meaning: &str) -> bool {
        self.costs.contains(meaning)
    }
}

/// In lower case, with plain spaces and digits.
pub(crate) fn folded(text: &str) -> String {
    let plain = if text.is_ascii() {
        text.to_lowercase()
    } else {
        text.nfkc().collect::<String>().to_lowercase()
    };
    plain.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The words that carry a text's meaning, in the singular.
pub(crate) fn words(text: &str) -> Vec<String> {
    let spelled = folded(text)
        .replace('%', " percent ")
        .replace('>', " over ")
        .replace('<', " under ");
    let all: Vec<&str> = spelled
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    // The letters of "D&A" and "Product A" are no fillers.
    let has_initials =
        all.last().is_some_and(|last| last.len() == 1) && !spelled.contains(['\'', '’']);
    let kept = all
        .iter()
        .filter(|word| !FILLERS.contains(word) || (has_initials && word.len() == 1));
    kept.map(|word| singular(word)).collect()
}

fn singular(word: &str) -> String {
    match word {
        "pct" | "percentage" => return "percent".into(),
        "taxes" => return "tax".into(),
        "losses" => return "loss".into(),
        "cogs" | "plus" | "minus" | "status" | "bonus" | "basis" => return word.into(),
        _ => {}
    }
    if word.len() <= 3 || word.ends_with("ss") {
        word.into()
    } else if let Some(stem) = word.strip_suffix("ies") {
        format!("{stem}y")
    } else {
        word.strip_suffix('s').unwrap_or(word).into()
    }
}
