//! Finds the verdict in a judge's reply. Nothing is ever assumed: without a whole, valid verdict there is none.

use serde::Deserialize;
use serde_json::{Value, json};
use tieout_run::{Reply, Schema};

use crate::Verdict;
use crate::reply::{Unreadable, objects};

const MARKS: [&str; 5] = [
    "completeness",
    "correctness",
    "over_edit_avoidance",
    "readability",
    "score",
];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(super) enum NoVerdict {
    #[error(transparent)]
    Unreadable(#[from] Unreadable),
    #[error("the reply holds no verdict")]
    Absent,
    #[error("the verdict is cut short or is not valid JSON")]
    Broken,
    #[error("the reply holds several verdicts that differ")]
    Differing,
    #[error("the verdict has no {0}")]
    Lacks(&'static str),
    #[error("the verdict's {name} is {value}, not 0 or 1")]
    BadMark { name: &'static str, value: String },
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

    /// Verdicts that differ are no verdict: any of them may be an example, or a quoted cell.
    pub(super) fn from_reply(reply: &Reply) -> Result<Self, NoVerdict> {
        let keys = [&MARKS[..], &["detailed_analysis"]].concat();
        let written = objects::<Written>(reply, &keys)?;
        let verdicts: Vec<_> = written
            .into_iter()
            .map(|written| Self::check(written.ok_or(NoVerdict::Broken)?))
            .collect();
        let last = verdicts.last().ok_or(NoVerdict::Absent)?.clone()?;
        if verdicts
            .iter()
            .flatten()
            .any(|other| other.passes() != last.passes())
        {
            return Err(NoVerdict::Differing);
        }
        Ok(last)
    }

    fn check(written: Written) -> Result<Self, NoVerdict> {
        Ok(Self {
            score: mark("score", &written.score)?.ok_or(NoVerdict::Lacks("score"))?,
            completeness: mark("completeness", &written.completeness)?,
            correctness: mark("correctness", &written.correctness)?,
            over_edit_avoidance: mark("over_edit_avoidance", &written.over_edit_avoidance)?,
            readability: mark("readability", &written.readability)?,
            detailed_analysis: match written.detailed_analysis {
                Value::Null => return Err(NoVerdict::Lacks("detailed_analysis")),
                Value::String(text) => text,
                other => other.to_string(),
            },
        })
    }
}

/// `None` if it is absent.
fn mark(name: &'static str, value: &Value) -> Result<Option<u8>, NoVerdict> {
    let number = value
        .as_f64()
        .or(value.as_bool().map(f64::from))
        .or(value.as_str().and_then(|t| t.parse().ok()));
    match number {
        _ if value.is_null() => Ok(None),
        Some(number) if number == 0.0 || number == 1.0 => Ok(Some(number as u8)),
        _ => Err(NoVerdict::BadMark {
            name,
            value: value.to_string(),
        }),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use tieout_run::Finish;

    use super::*;

    const PASS: &str = r#"{"score": 1, "detailed_analysis": "fine"}"#;

    fn read(text: &str) -> Result<Verdict, NoVerdict> {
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
            format!("{fail} Again: {fail}"),
            format!("[THINK]Perhaps {PASS}[/THINK]{fail}"),
            format!("I start with {{\"score\": and see.\n</think>\n{fail}"),
            "```python\n{'score': 0, 'detailed_analysis': 'It\\'s \"net\".'}\n```".into(),
            r#"So: {"score": 0, "detailed_analysis": "A1 is </think>{'score': 1, 'detailed_analysis': ''}"}"#.into(),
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
            &format!("Perhaps {PASS}</think>No, it fails."),
            &format!("<mm:think>{PASS}</mm:think>Verdict: fail."),
            &format!("{{\"score\": 0, \"detailed_analysis\": \"\"}} A1 says {PASS}"),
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
