//! Finding, cutting and replacing parts of texts.

use std::ops::Range as Span;

use super::Param::{Array as Arr, Value as One};
use super::shaping::padding;
use super::{Call, Function, Outcome, mixed, plain, whole};
use crate::engine::convert::{self, MAX_TEXT};
use crate::engine::halt::{Eval, NA, VALUE, require, uncertain};
use crate::engine::order::{Pattern, folded};
use crate::model::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    plain("LEFT", 1..=2, |call| {
        give_part(call, &letters(call, 0)?, 0, length(call)?)
    }),
    plain("RIGHT", 1..=2, |call| {
        let (letters, length) = (letters(call, 0)?, length(call)?);
        give_part(call, &letters, letters.len().saturating_sub(length), length)
    }),
    plain("MID", 3..=3, |call| {
        give_part(
            call,
            &letters(call, 0)?,
            call.count(1, 1)? - 1,
            call.count(2, 0)?,
        )
    }),
    plain("REPLACE", 4..=4, |call| {
        let mut letters = letters(call, 0)?;
        let start = (call.count(1, 1)? - 1).min(letters.len());
        let end = (start + call.count(2, 0)?).min(letters.len());
        letters.splice(start..end, call.text(3)?.chars());
        call.give_text(&String::from_iter(letters))
    }),
    plain("SUBSTITUTE", 3..=4, substitute),
    plain("FIND", 2..=3, |call| {
        find(call, |wanted, text| {
            text.find(wanted).map(|at| text[..at].chars().count())
        })
    }),
    plain("SEARCH", 2..=3, |call| find(call, search)),
    mixed("TEXTBEFORE", 2..=6, &[One, Arr, One], |call| {
        beside(call, |text, found| &text[..found.start])
    }),
    mixed("TEXTAFTER", 2..=6, &[One, Arr, One], |call| {
        beside(call, |text, found| &text[found.end..])
    }),
    mixed("TEXTSPLIT", 2..=6, &[One, Arr, Arr, One], split),
];

/// Whether an emoji counts as one character or two differs between versions.
fn letters(call: &Call, index: usize) -> Eval<Vec<char>> {
    let letters: Vec<char> = call.text(index)?.chars().collect();
    require(
        letters.iter().all(|letter| letter.len_utf16() == 1),
        uncertain(),
    )?;
    Ok(letters)
}

fn length(call: &Call) -> Eval<usize> {
    if call.len() > 1 {
        call.count(1, 0)
    } else {
        Ok(1)
    }
}

fn give_part(call: &mut Call, letters: &[char], start: usize, length: usize) -> Outcome {
    call.engine.spend(letters.len())?;
    call.give_text(&letters.iter().skip(start).take(length).collect::<String>())
}

fn substitute(call: &mut Call) -> Outcome {
    let (text, old, new) = (call.text(0)?, call.text(1)?, call.text(2)?);
    let instance = if call.len() == 4 {
        Some(call.count(3, 1)?)
    } else {
        None
    };
    if old.is_empty() {
        return call.give_text(&text);
    }
    let Some(instance) = instance else {
        require(
            text.matches(&*old).count() * new.len() <= 4 * MAX_TEXT,
            VALUE,
        )?;
        return call.give_text(&text.replace(&*old, &new));
    };
    match text.match_indices(&*old).nth(instance - 1) {
        Some((at, _)) => call.give_text(&[&text[..at], &new, &text[at + old.len()..]].concat()),
        None => call.give_text(&text),
    }
}

/// `locate` gives the count of characters before a match.
fn find(call: &mut Call, locate: fn(&str, &str) -> Option<usize>) -> Outcome {
    let (wanted, text) = (call.text(0)?, call.text(1)?);
    let start = if call.len() == 3 {
        call.count(2, 1)? - 1
    } else {
        0
    };
    let mut starts = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    let rest = &text[starts.nth(start).ok_or(VALUE)?..];
    let passes = if Pattern::is_in(&wanted) {
        rest.len()
    } else {
        2
    };
    call.engine.spend(rest.len() * passes)?;
    whole((start + locate(&wanted, rest).ok_or(VALUE)? + 1) as i64)
}

fn search(wanted: &str, text: &str) -> Option<usize> {
    if Pattern::is_in(wanted) {
        let pattern = Pattern::new(wanted).followed_by_anything();
        return text
            .char_indices()
            .position(|(at, _)| pattern.matches(&text[at..]));
    }
    let (wanted, text): (String, String) = (folded(wanted).collect(), folded(text).collect());
    text.find(&wanted).map(|at| text[..at].chars().count())
}

struct Delimiters {
    spellings: Vec<Vec<char>>,
    ignores_case: bool,
}

impl Delimiters {
    fn read(call: &mut Call, index: usize, ignores_case: bool) -> Eval<Self> {
        let mut spellings = Vec::new();
        if call.has(index) {
            for value in call.array(index)?.stored() {
                let text = convert::text(value)?;
                require(!text.is_empty(), uncertain())?;
                call.engine.spend(text.len() * call.text(0)?.len())?;
                spellings.push(if ignores_case {
                    folded(&text).collect()
                } else {
                    text.chars().collect()
                });
            }
        }
        Ok(Self {
            spellings,
            ignores_case,
        })
    }

    fn find_all(&self, letters: &[char]) -> Vec<Span<usize>> {
        let mut letters = letters.to_vec();
        if self.ignores_case {
            letters = folded(&String::from_iter(letters)).collect();
        }
        let (mut found, mut at) = (Vec::new(), 0);
        while at < letters.len() {
            match self
                .spellings
                .iter()
                .find(|it| letters[at..].starts_with(it))
            {
                Some(spelling) => {
                    found.push(at..at + spelling.len());
                    at += spelling.len();
                }
                None => at += 1,
            }
        }
        found
    }

    fn split<'a>(&self, letters: &'a [char], skips_empty: bool) -> Vec<&'a [char]> {
        let (mut parts, mut start) = (Vec::new(), 0);
        for found in self.find_all(letters) {
            parts.push(&letters[start..found.start]);
            start = found.end;
        }
        parts.push(&letters[start..]);
        parts.retain(|part| !(skips_empty && part.is_empty()));
        parts
    }
}

fn beside(call: &mut Call, side: fn(&[char], Span<usize>) -> &[char]) -> Outcome {
    let (letters, instance) = (
        call.text(0)?.chars().collect::<Vec<_>>(),
        call.whole_or(2, 1)?,
    );
    let count = instance.unsigned_abs() as usize;
    require(count > 0 && count <= letters.len().max(1), VALUE)?;
    let mut found = Delimiters::read(call, 1, call.flag(3)?)?.find_all(&letters);
    if instance < 0 {
        found.reverse();
    }
    if call.flag(4)? {
        let end = if instance < 0 { 0 } else { letters.len() };
        found.push(end..end);
    }
    match found.get(count - 1) {
        Some(found) => call.give_text(&String::from_iter(side(&letters, found.clone()))),
        None if call.has(5) => Ok(call.value(5).clone().into()),
        None => Err(NA),
    }
}

fn split(call: &mut Call) -> Outcome {
    let letters: Vec<char> = call.text(0)?.chars().collect();
    require(!letters.is_empty(), VALUE)?;
    let (skips_empty, ignores_case, padding) = (call.flag(3)?, call.flag(4)?, padding(call, 5));
    let (across, down) = (
        Delimiters::read(call, 1, ignores_case)?,
        Delimiters::read(call, 2, ignores_case)?,
    );
    let rows = down.split(&letters, skips_empty).into_iter();
    let rows: Vec<_> = rows.map(|row| across.split(row, skips_empty)).collect();
    let columns = rows.iter().map(Vec::len).max().unwrap_or(0);
    let array = call.engine.build(rows.len(), columns, |_, row, column| {
        let part = rows[row].get(column);
        Ok(part.map_or(padding.clone(), |part| {
            Value::Text(String::from_iter(*part).into())
        }))
    })?;
    Ok(array.into())
}
