//! Units as sheets state them: "$ in thousands", "£m", "USD 000".

use std::sync::LazyLock;

use regex::Regex;

const CURRENCY: &str = r"(?:[$€£¥₹]|\b(?:us\$|usd|eur|gbp|jpy|chf|cad|aud|cny|rmb|inr))";

/// A pattern for each unit, the larger first, to be found in folded text.
static UNITS: LazyLock<[(f64, Regex); 4]> = LazyLock::new(|| {
    let thousands = r"(?:^|[^\d,.\s])\s?['’]?000(?:'?s)?\b|\b[kt](?:usd|eur|gbp)\b|千元";
    [
        (1e9, pattern("billions?", "bn|b")),
        (
            1e6,
            pattern("millions?|mio", "mm|mn|m") + r"|\bm(?:usd|eur|gbp)\b|百万",
        ),
        (1e3, pattern("thousands?", "k") + "|" + thousands),
        (
            1.0,
            format!(r"\({CURRENCY}\)|\b(?:in|whole) (?:dollars|euros|pounds|units)\b"),
        ),
    ]
    .map(|(scale, pattern)| (scale, Regex::new(&pattern).expect("the pattern is valid")))
});

/// A unit in words, or in letters beside a currency or in brackets.
fn pattern(words: &str, letters: &str) -> String {
    let forms = [
        format!(r"(?:^|[^\d\s])\s*\b(?:{words})\b"),
        format!(r"{CURRENCY}\s?'?(?:{letters})\b"),
        format!(r"\((?:in )?(?:{letters})\)"),
        format!(r"\b(?:{letters}){CURRENCY}"),
    ];
    forms.join("|")
}

/// All that a label says only about its unit.
static UNIT_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        format!(r"{CURRENCY}\s?['’]?(?:000'?s?|bn|b|mm|mn|m|k)\b"),
        r"(?:^|\s|\(|['’])000'?s?\b".into(),
        r"\((?:in )?(?:bn|mm|mn|m|k|x)\)".into(),
        r"\b(?:thousands?|millions?|billions?|dollars?|euros?|[kmt]?(?:usd|eur|gbp))\b".into(),
    ];
    Regex::new(&forms.join("|")).expect("the pattern is valid")
});

/// Lines that a sheet's "in thousands" does not apply to.
static NOT_AN_AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    let words = "per|price|eps|margin|rate|ratio|factor|multiple|moic|irr|days?|years?|months?|periods?|payback|\
                 growth|yield|cover|coverage|dscr|leverage|share|shares|units?|count|number|headcount|fx|index|x";
    Regex::new(&format!(r"%|\b(?:{words})\b")).expect("the pattern is valid")
});

/// What a text says that numbers are counted in.
pub(super) fn stated_unit(folded: &str) -> Option<f64> {
    let found = UNITS.iter().find(|(_, pattern)| pattern.is_match(folded));
    found.map(|(scale, _)| *scale)
}

pub(super) fn without_unit(folded: &str) -> std::borrow::Cow<'_, str> {
    UNIT_WORDS.replace_all(folded, " ")
}

pub(super) fn may_not_be_an_amount(folded: &str) -> bool {
    NOT_AN_AMOUNT.is_match(folded)
}
