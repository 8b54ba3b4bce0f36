//! Figures in prose: $61.3k, (51,800), 2.0%, 3.76 million.

use std::sync::LazyLock;

use regex::{Captures, Regex};

static FIGURE: LazyLock<Regex> = LazyLock::new(|| {
    let sign = r"(?<before>[-−(])?(?<currency>[$€£¥₹])?\s?(?<after>[-−(])?";
    let digits = r"(?<whole>[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+)(?:\.(?<fraction>[0-9]+))?";
    let unit = r"(?<close>\))?(?:\s?(?<unit>%|(?:percent|per cent|thousand|million|billion|bps|mm|mn|bn|k|m|b|x)\b))?";
    Regex::new(&format!("(?i){sign}{digits}{unit}")).expect("the pattern is valid")
});

/// Rounding excuses this share of a figure, if it is rounded rightly.
const SLIGHT: f64 = 0.005;
/// Past this share, it is another figure however it is rounded.
const COARSE: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Mention {
    pub value: f64,
    /// Half of the last digit that is written.
    pub precision: f64,
    pub is_percent: bool,
    pub is_money: bool,
    /// Bytes of the text.
    pub start: usize,
    pub end: usize,
}

pub(crate) fn mentions(text: &str) -> Vec<Mention> {
    FIGURE
        .captures_iter(text)
        .filter_map(|found| Mention::read(text, &found))
        .collect()
}

impl Mention {
    fn read(text: &str, found: &Captures) -> Option<Self> {
        let (all, whole) = (found.get(0)?, found.name("whole")?);
        let part = |name: &str| found.name(name).map_or("", |part| part.as_str());
        let before = &text[..whole.start()];
        // Q3, FY2025 and INV-5560 are names.
        let is_in_a_name = before.ends_with(|c: char| c.is_ascii_alphabetic())
            || before
                .strip_suffix('-')
                .is_some_and(|rest| rest.ends_with(char::is_alphabetic))
            || (part("unit").is_empty()
                && text[all.end()..].starts_with(|c: char| c.is_ascii_alphabetic()));
        if is_in_a_name {
            return None;
        }
        let unit = part("unit").to_lowercase();
        let scale = match unit.as_str() {
            "%" | "percent" | "per cent" => 0.01,
            "bps" => 1e-4,
            "k" | "thousand" => 1e3,
            "m" | "mm" | "mn" | "million" => 1e6,
            "b" | "bn" | "billion" => 1e9,
            _ => 1.0,
        };
        let size: f64 = format!("{}.{}0", whole.as_str().replace(',', ""), part("fraction"))
            .parse()
            .ok()?;
        let signs = [part("before"), part("after")];
        // A dash after a digit or before a space joins a range or parts two clauses.
        let is_dash = text[..all.start()].ends_with(char::is_alphanumeric)
            || (before.ends_with(' ') && part("currency").is_empty());
        let has_minus = signs.iter().any(|sign| matches!(*sign, "-" | "−")) && !is_dash;
        // In a sentence, brackets after a word are an aside.
        let is_aside = text[..all.start()]
            .trim_end()
            .ends_with(char::is_alphabetic)
            && !text.contains('|');
        let is_bracketed = signs.contains(&"(") && part("close") == ")" && !is_aside;
        Some(Self {
            value: if has_minus || is_bracketed {
                -size * scale
            } else {
                size * scale
            },
            precision: 0.5 * scale / 10f64.powi(part("fraction").len().min(15) as i32),
            is_percent: scale < 1.0,
            is_money: !part("currency").is_empty(),
            start: whole.start(),
            end: all.end(),
        })
    }

    fn gap(self, expected: f64) -> f64 {
        (self.value.abs() - expected.abs()).abs()
    }

    /// Whether it is a figure of this size, or that figure slightly rounded.
    pub(crate) fn states(self, expected: f64) -> bool {
        let noise = 1e-9 * expected.abs().max(1e-3);
        self.gap(expected) <= noise + self.precision.min(SLIGHT * expected.abs())
    }

    /// Whether it may be a figure of this size, coarsely rounded.
    pub(crate) fn may_be(self, expected: f64) -> bool {
        // 1,250,000 may be rounded to the ten thousand.
        let zeros = (1..12)
            .take_while(|power| self.value != 0.0 && self.value % 10f64.powi(*power) == 0.0)
            .count();
        let precision = self.precision.max(if zeros > 0 {
            0.5 * 10f64.powi(zeros as i32)
        } else {
            0.0
        });
        self.states(expected)
            || self.gap(expected) <= (1.000_001 * precision).min(COARSE * expected.abs())
    }

    pub(crate) fn is_year(self) -> bool {
        !self.is_money
            && self.precision == 0.5
            && (1950.0..2100.0).contains(&self.value)
            && self.end - self.start <= 5
    }
}
