//! Asks a model for a JSON object, and finds the objects in its reply, as models write them.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};
use tieout_run::{Finish, Reply, without_reasoning};

/// Bounds the work on a reply that is full of braces.
const MAX_OBJECTS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unreadable {
    #[error("the reply was cut off before its verdict; raise --max-tokens")]
    CutOff,
    #[error("the reply is empty")]
    Empty,
    #[error("the reply holds too many JSON objects")]
    TooMany,
}

/// An object that has all of these properties and no other, as providers' strict schemas require.
pub(crate) fn strict_object(properties: Value) -> Value {
    let names: Vec<&String> = properties
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.keys())
        .collect();
    json!({"type": "object", "properties": properties, "required": names, "additionalProperties": false})
}

/// The objects outside the reasoning that name one of `keys`, in order. `None` stands for one that cannot be read.
pub(crate) fn objects<T: DeserializeOwned>(
    reply: &Reply,
    keys: &[&str],
) -> Result<Vec<Option<T>>, Unreadable> {
    let text = reply.text.trim();
    // A model that was cut off may have been about to say something else.
    if reply.finish == Finish::CutOff && serde_json::from_str::<IgnoredAny>(text).is_err() {
        return Err(Unreadable::CutOff);
    } else if text.is_empty() {
        return Err(Unreadable::Empty);
    }
    let spoken = without_reasoning(text).text;
    let mut rest = if quotes_a_tag(text) { text } else { &spoken };
    let mut found = Vec::new();
    for _ in 0..MAX_OBJECTS {
        let Some(start) = starts(rest).next() else {
            return Ok(found);
        };
        rest = &rest[start..];
        let (object, length) = read_object(rest);
        if keys.iter().any(|key| rest[..length].contains(key)) {
            found.push(object);
        }
        rest = &rest[length..];
    }
    Err(Unreadable::TooMany)
}

/// Whether a tag of reasoning stands inside a whole object. Then it is quoted from a cell, and hides nothing.
fn quotes_a_tag(text: &str) -> bool {
    starts(text).take(MAX_OBJECTS).any(|start| {
        let mut stream =
            serde_json::Deserializer::from_str(&text[start..]).into_iter::<IgnoredAny>();
        let is_whole = matches!(stream.next(), Some(Ok(_)));
        let object = &text[start..start + stream.byte_offset()];
        is_whole && without_reasoning(object).text != object
    })
}

/// Where a brace has a quote after it. Braces in prose, as in `{=SUM(A1)}`, start no object.
fn starts(text: &str) -> impl Iterator<Item = usize> {
    let braces = text.match_indices('{').map(|(at, _)| at);
    braces.filter(|at| {
        matches!(
            text[at + 1..].trim_start().chars().next(),
            Some('"' | '\'') | None
        )
    })
}

/// The object at the start of the text, and its length: all of the text if it never ends.
fn read_object<T: DeserializeOwned>(text: &str) -> (Option<T>, usize) {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<T>();
    if let Some(Ok(object)) = stream.next() {
        return (Some(object), stream.byte_offset());
    }
    let mended = if text[1..].trim_start().starts_with('\'') {
        requote(text)
    } else {
        mend(text)
    };
    mended.map_or((None, text.len()), |(json, length)| {
        (serde_json::from_str(&json).ok(), length)
    })
}

/// Rewrites a Python dictionary's strings as JSON's.
fn requote(text: &str) -> Option<(String, usize)> {
    let (mut json, mut depth) = (String::new(), 0);
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        if !matches!(character, '\'' | '"') {
            json.push(character.to_ascii_lowercase());
            depth += i32::from(character == '{') - i32::from(character == '}');
            if depth == 0 {
                return Some((json, at + 1));
            }
            continue;
        }
        let mut string = String::new();
        loop {
            match characters.next()?.1 {
                end if end == character => break,
                '\\' => match characters.next()?.1 {
                    'n' => string.push('\n'),
                    same @ ('\'' | '"' | '\\') => string.push(same),
                    other => string.extend(['\\', other]),
                },
                other => string.push(other),
            }
        }
        json += &Value::from(string).to_string();
    }
    None
}

/// Escapes what models leave raw inside strings: line breaks, backslashes and quotes. It never completes an object.
fn mend(text: &str) -> Option<(String, usize)> {
    let (mut json, mut depth, mut in_string) = (String::new(), 0, false);
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        let after = &text[at + character.len_utf8()..];
        match character {
            '"' if in_string && !ends_string(&json, after) => json.push_str("\\\""),
            '"' => {
                in_string = !in_string;
                json.push('"');
            }
            '\\' if in_string && is_escape(after) => json.extend(['\\', characters.next()?.1]),
            '\\' if in_string => json.push_str("\\\\"),
            _ if in_string && character < ' ' => {
                json.push_str(&format!("\\u{:04x}", u32::from(character)))
            }
            ',' if !in_string && after.trim_start().starts_with('}') => {}
            _ => {
                json.push(character);
                depth += if in_string {
                    0
                } else {
                    i32::from(character == '{') - i32::from(character == '}')
                };
                if depth == 0 {
                    return Some((json, at + 1));
                }
            }
        }
    }
    None
}

fn is_escape(after: &str) -> bool {
    let is_code = after.starts_with('u')
        && after
            .get(1..5)
            .is_some_and(|hex| hex.chars().all(|c| c.is_ascii_hexdigit()));
    is_code || after.starts_with(['"', '\\', '/', 'b', 'f', 'n', 'r', 't'])
}

/// Whether a quote ends a key, or a value that the next key or the object's end follows.
fn ends_string(before: &str, after: &str) -> bool {
    let after = after.trim_start();
    if after.starts_with(':') {
        let opening = before.trim_end_matches(is_word).strip_suffix('"');
        return opening.is_some_and(|opening| opening.trim_end().ends_with(['{', ',']));
    }
    let next = after.strip_prefix(',').map(str::trim_start);
    let next_key = next.and_then(|next| {
        next.strip_prefix('"')?
            .trim_start_matches(is_word)
            .strip_prefix('"')
    });
    next.unwrap_or(after).starts_with('}')
        || next_key.is_some_and(|rest| rest.trim_start().starts_with(':'))
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}
