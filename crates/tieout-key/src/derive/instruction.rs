//! What the rules can tell from an instruction's words.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;
use tieout_workbook::{Address, Range};

use crate::case::Case;
use crate::layout::{Label, folded, words};

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

static RANGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b\$?[A-Z]{1,2}\$?\d{1,5}(?:\s?(?::|to|through)\s?\$?[A-Z]{1,2}\$?\d{1,7})?\b")
});
static COLUMNS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"\b(?i:col(?:umn)?s?\.?)\s*((?:['"(]?\b[A-Z]{1,2}\b['")]?(?:\s*(?:,|and|&|or|to|through|:|-)\s*)*)+)"#,
    )
});
/// Quarters, halves and years look like addresses.
static PERIOD: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:Q[1-4]|H[12]|[FC]Y\d+)$"));
static MACRO: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:vba|vb|macro|power query)\b"));
/// Asking for a formula, which is more than telling of one that was tried or of how a figure is defined.
static FORMULAS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\b(?:create|write|need|want|like|looking for|provide|use|make|build|suggest|implement|insert|add|apply|give|set up|",
        r"modify|fix|correct|adjust|amend|update|find|what|which|is there)\b(?: [\w'/-]+){0,4} formula(?:e|s|ic)?\b|",
        r"\b(?:with|using|by|as|in) formulas\b|\bformulas? (?:should|must|needs?)\b|formula-driven",
    ))
});
/// Formulas that only define a figure, are one means among others, or were tried before.
static NOT_ASKED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:given|following|above|necessary) formulas?|formulas? or (?:an? |any |some )?(?:method|way|other|another)|(?:managed|tried|attempted) to \w+",
    )
});
/// Saying that the inputs will change.
static LIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"\b(?:live|dynamic(?:ally)?|flex(?:ed|ing)?|driven (?:by|from|off)|drive (?:it|them|everything|all|the)|linked to|",
        r"link (?:it|them|everything)|flows? through|re-?used?|working model|recalculates|sensitivit(?:y|ies)|",
        r"automatically (?:updat|recalculat)\w*|(?:updates?|refresh(?:es)?|moves?) (?:automatically|by itself|when|if)|",
        r"(?:no|not|never|nothing|n.t) (?:be )?hard-?\s?cod\w*|(?:may|might|will|could) (?:still |well )?(?:change|move|revise)|",
        r"(?:we|i|they)(?:'ll| will| may| might| can| want to) (?:be )?(?:chang|vary|tweak|play|try|updat)\w*)\b",
    ))
});
static VALUES_ONLY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:no|without|not use|than|instead of) (?:using )?(?:a |any )?formulas?|values only|as values|(?:^|[.,;] |then |and |be )hard-?\s?cod",
    )
});
/// A clause that asks to leave things as they are asks for nothing new.
static KEEPING: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:keep|maintain|preserv|retain)\w*"));

pub(super) struct Instruction {
    /// Folded.
    text: String,
    clauses: Vec<String>,
    /// Its words, and the words for the phrases in it that have synonyms.
    words: FxHashSet<String>,
    ranges: Vec<Range>,
    columns: Vec<(u32, u32)>,
}

impl Instruction {
    pub(super) fn read(case: Case, written: &str) -> Self {
        let text = folded(written);
        let plain = words(&text);
        let mut all: FxHashSet<String> = case
            .knowledge
            .lexicon
            .meanings(&plain)
            .into_iter()
            .collect();
        for word in plain {
            all.extend(case.label(&word).meanings().map(String::from));
            all.insert(word);
        }
        let addresses = RANGE
            .find_iter(written)
            .filter(|found| !is_a_period(written, *found));
        Self {
            clauses: text.split(['.', ';', '?', '!']).map(String::from).collect(),
            text,
            words: all,
            ranges: addresses
                .filter_map(|found| range(found.as_str()))
                .collect(),
            columns: COLUMNS
                .captures_iter(written)
                .flat_map(|found| columns(&found[1]))
                .collect(),
        }
    }

    pub(super) fn says(&self, pattern: &Regex) -> bool {
        pattern.is_match(&self.text)
    }

    /// The clauses that ask for something in these words, and not that it be kept.
    pub(super) fn clauses_asking(&self, pattern: &Regex) -> Vec<&str> {
        let asking = self
            .clauses
            .iter()
            .map(|clause| KEEPING.split(clause).next().unwrap_or_default());
        asking.filter(|clause| pattern.is_match(clause)).collect()
    }

    pub(super) fn has_word(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    pub(super) fn quotes(&self, text: &str) -> bool {
        let text = folded(text);
        !text.is_empty()
            && self.text.match_indices(&text).any(|(start, _)| {
                !self.text[..start].ends_with(char::is_alphanumeric)
                    && !self.text[start + text.len()..].starts_with(char::is_alphanumeric)
            })
    }

    /// Whether it has a text between quotation marks.
    pub(super) fn quotes_exactly(&self, text: &str) -> bool {
        let text = folded(text);
        ['"', '\'', '“', '‘']
            .iter()
            .any(|mark| self.text.contains(&format!("{mark}{text}")))
    }

    /// Whether it has all of a label's words, or synonyms of them.
    pub(super) fn names(&self, label: &Label) -> bool {
        !label.is_empty()
            && (label.meanings().all(|word| self.has_word(word))
                || label.plain_words().all(|word| self.has_word(word)))
    }

    /// Whether it gives the address of a cell in the range, or the letter of one of its columns.
    pub(super) fn points_at(&self, range: Range) -> bool {
        let has_column =
            |(first, last): &(u32, u32)| *first <= range.end.col && range.start.col <= *last;
        self.ranges
            .iter()
            .any(|named| named.intersection(range).is_some())
            || self.columns.iter().any(has_column)
    }

    /// Whether it speaks in cells and columns, and so leaves the layout to nobody.
    pub(super) fn gives_places(&self) -> bool {
        static SPREADSHEET_TALK: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"\b(?:cells?|rows?|how (?:can|do) i)\b.*\b(?:excel|formula|worksheet|attached)\b|\b(?:excel|formula|worksheet)\b.*\b(?:cells?|columns?|rows?)\b",
            )
        });
        !self.ranges.is_empty()
            || !self.columns.is_empty()
            || self.says(&MACRO)
            || self.says(&SPREADSHEET_TALK)
    }

    pub(super) fn asks_for_a_working_model(&self) -> bool {
        (self.says(&LIVE) || FORMULAS.is_match(&NOT_ASKED.replace_all(&self.text, " ")))
            && !self.says(&MACRO)
            && !self.says(&VALUES_ONLY)
    }

    pub(super) fn asks_for_an_order(&self) -> bool {
        static ORDER: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"\b(?:sort\w*|rank(?:ed)?|ascending|descending|alphabetical\w*|chronological\w*|in (?:\w+ )?order|ordered|(?:largest|biggest|highest|smallest|lowest|oldest|newest) (?:\w+ )?(?:first|to))\b",
            )
        });
        self.says(&ORDER)
    }

    pub(super) fn asks_for_totals(&self) -> bool {
        ["total", "subtotal"].iter().any(|word| self.has_word(word))
    }

    pub(super) fn asks_for_a_proof(&self) -> bool {
        static PROOF: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"\b(?:proof|prove|checks?|ties?|reconcil\w*|balances)\b"));
        self.says(&PROOF)
    }
}

fn is_a_period(text: &str, found: regex::Match) -> bool {
    let before = text[..found.start()].trim_end().to_lowercase();
    PERIOD.is_match(found.as_str()) && !before.ends_with("cell")
}

fn range(text: &str) -> Option<Range> {
    Range::parse(
        &text
            .replace("through", ":")
            .replace("to", ":")
            .replace(' ', ""),
    )
}

/// The spans of a list such as "B, C and F to H".
fn columns(list: &str) -> Vec<(u32, u32)> {
    let mut spans: Vec<(u32, u32)> = Vec::new();
    let mut joins = false;
    for word in list
        .replace([':', '-'], " to ")
        .split(|c: char| !c.is_alphabetic())
    {
        if matches!(word, "to" | "through") {
            joins = true;
        } else if let Some(Address { col, .. }) = Address::parse(&format!("{word}1"))
            && word.bytes().all(|byte| byte.is_ascii_uppercase())
        {
            match spans.last_mut() {
                Some(span) if joins => span.1 = col,
                _ => spans.push((col, col)),
            }
            joins = false;
        }
    }
    spans
}
