//! Finds the verdict in a judge's reply. Nothing is ever assumed: without a whole, valid verdict there is none.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tieout_run::{Finish, Reply, Schema};

const MARKS: [&str; 5] = [
    "completeness",
    "correctness",
    "over_edit_avoidance",
    "readability",
    "score",
];
/// Bounds the work on a reply that is full of braces.
const MAX_OBJECTS: usize = 200;

/// Each mark is 0 or 1, and 1 is good.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    pub score: u8,
    pub completeness: Option<u8>,
    pub correctness: Option<u8>,
    pub over_edit_avoidance: Option<u8>,
    pub readability: Option<u8>,
    pub detailed_analysis: String,
}

/// A verdict as it was written. A key that stands twice makes it unreadable.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Written {
    score: Value,
    completeness: Value,
    correctness: Value,
    over_edit_avoidance: Value,
    readability: Value,
    detailed_analysis: Value,
}

impl Verdict {
    /// `None` for a pass that calls the work incomplete or wrong, which counts for neither side.
    pub fn passes(&self) -> Option<bool> {
        let contradicts =
            self.score == 1 && (self.completeness == Some(0) || self.correctness == Some(0));
        (!contradicts).then_some(self.score == 1)
    }

    /// The reasons come first, so that a model gives them before it commits itself.
    pub(super) fn schema() -> Schema {
        let mut properties = json!({"detailed_analysis": {"type": "string"}});
        MARKS
            .iter()
            .for_each(|mark| properties[mark] = json!({"type": "integer", "enum": [0, 1]}));
        let required: Vec<&str> = ["detailed_analysis"].into_iter().chain(MARKS).collect();
        let schema = json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false});
        Schema {
            name: "verdict".into(),
            schema,
        }
    }

    /// Reads the last verdict in the reply, since a model may first repeat an example.
    pub(super) fn from_reply(reply: &Reply) -> Result<Self, String> {
        let text = reply.text.trim();
        // A model that was cut off may have been about to say something else.
        if reply.finish == Finish::CutOff && serde_json::from_str::<Written>(text).is_err() {
            return Err("the reply was cut off before its verdict; raise --max-tokens".into());
        }
        let mut rest = match text.strip_prefix("<think>") {
            Some(thinking) => thinking
                .split_once("</think>")
                .map_or("", |(_, answer)| answer),
            None => text,
        };
        let mut last = Err(if text.is_empty() {
            "the reply is empty"
        } else {
            "the reply holds no verdict"
        }
        .to_owned());
        for _ in 0..MAX_OBJECTS {
            let Some(start) = next_object(rest) else {
                return last;
            };
            rest = &rest[start..];
            let (written, length) = read_object(rest);
            let names_a_mark = MARKS
                .iter()
                .chain(&["detailed_analysis"])
                .any(|key| rest[..length].contains(key));
            if names_a_mark {
                last = written
                    .ok_or("the verdict is cut short or is not valid JSON".into())
                    .and_then(Self::check);
            }
            rest = &rest[length..];
        }
        Err("the reply holds too many JSON objects".into())
    }

    fn check(written: Written) -> Result<Self, String> {
        let mark = |name: &str, value: &Value| {
            let number = value
                .as_f64()
                .or(value.as_bool().map(f64::from))
                .or(value.as_str().and_then(|t| t.parse().ok()));
            match number {
                _ if value.is_null() => Ok(None),
                Some(number) if number == 0.0 || number == 1.0 => Ok(Some(number as u8)),
                _ => Err(format!("the verdict's {name} is {value}, not 0 or 1")),
            }
        };
        Ok(Self {
            score: mark("score", &written.score)?.ok_or("the verdict has no score")?,
            completeness: mark("completeness", &written.completeness)?,
            correctness: mark("correctness", &written.correctness)?,
            over_edit_avoidance: mark("over_edit_avoidance", &written.over_edit_avoidance)?,
            readability: mark("readability", &written.readability)?,
            detailed_analysis: match written.detailed_analysis {
                Value::Null => return Err("the verdict has no detailed_analysis".into()),
                Value::String(text) => text,
                other => other.to_string(),
            },
        })
    }
}

/// Where the next `{"` is. Braces in prose, as in `{=SUM(A1)}`, start no object.
fn next_object(text: &str) -> Option<usize> {
    let starts_object =
        |at: &usize| matches!(text[at + 1..].trim_start().chars().next(), Some('"') | None);
    text.match_indices('{')
        .map(|(at, _)| at)
        .find(starts_object)
}

/// The object at the start of the text, and its length: all of the text if it never ends.
fn read_object(text: &str) -> (Option<Written>, usize) {
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<Written>();
    if let Some(Ok(written)) = stream.next() {
        return (Some(written), stream.byte_offset());
    }
    mend(text).map_or((None, text.len()), |(json, length)| {
        (serde_json::from_str(&json).ok(), length)
    })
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
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PASS: &str = r#"{"score": 1, "detailed_analysis": "fine"}"#;

    fn read(text: &str) -> Result<Verdict, String> {
        Verdict::from_reply(&Reply {
            text: text.into(),
            ..Reply::default()
        })
    }

    #[test]
    fn verdicts_are_found_as_models_write_them() {
        let fail = r#"{"score": 0, "detailed_analysis": "It uses {=SUM(A1)}."}"#;
        let replies = [
            fail.to_owned(),
            format!("Here:\n```json\n{fail}\n```\nIt has {{=SUM(A1)}}."),
            format!("The form is {PASS}, so:\n{fail}"),
            format!("The form is {{\"score\": 0 or 1}}, so:\n{fail}"),
            format!("<think>Perhaps {PASS}</think>{fail}"),
            format!("{fail} See {{\"cell\": \"A1\"}}."),
            "{\"detailed_analysis\": \"Its \"Total\", \"Net\" and\nC:\\data\", \"score\": \"0\",}"
                .into(),
            json!({"score": false, "detailed_analysis": format!("A cell says {PASS}")}).to_string(),
        ];
        for reply in replies {
            assert_eq!(read(&reply).map(|verdict| verdict.score), Ok(0), "{reply}");
        }
    }

    #[test]
    fn what_is_no_verdict_is_never_a_score() {
        let cut_after_example =
            format!("Like {PASS}: {{\"score\": 0, \"detailed_analysis\": \"The tot");
        let replies = [
            "",
            "It passes.",
            "{}",
            r#"{"score": 1}"#,
            r#"{"score": 9, "detailed_analysis": "good"}"#,
            r#"{"score": 0.5, "detailed_analysis": "so-so"}"#,
            r#"{"score": 1, "correctness": 7, "detailed_analysis": "good"}"#,
            r#"{"score": 0, "detailed_analysis": "A1 says "x", "score": 1}"#,
            r#"{"score": 1, "detailed_analysis": "The tot"#,
            &cut_after_example,
            &format!("<think>{PASS}"),
        ];
        for reply in replies {
            assert!(read(reply).is_err(), "{reply}");
        }
        let cut_off = Reply {
            text: format!("Like {PASS}. Now"),
            finish: Finish::CutOff,
            ..Reply::default()
        };
        assert!(Verdict::from_reply(&cut_off).is_err());
    }

    #[test]
    fn a_pass_that_calls_the_work_wrong_counts_for_neither_side() {
        assert_eq!(
            read(r#"{"score": 1, "correctness": 0, "detailed_analysis": ""}"#)
                .unwrap()
                .passes(),
            None
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(3),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn no_jumble_of_json_without_a_one_passes(pieces in prop::collection::vec(0..12usize, 0..40)) {
            let words = ["{", "}", "\"", "\"score\"", "\"detailed_analysis\"", ":", ",", "0", "\\", "é", "\n", "\\u"];
            let reply: String = pieces.iter().map(|piece| words[*piece]).collect();
            prop_assert!(!read(&reply).is_ok_and(|verdict| verdict.score == 1));
        }
    }
}
