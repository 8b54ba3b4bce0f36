//! What the operator said, and which step each sentence is about.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use tieout_run::files;

use crate::{Error, Step};

/// Seconds before the first step or after the last in which speech is still taken to be about them.
const MARGIN: f64 = 60.0;

#[derive(Debug, PartialEq)]
pub(crate) struct Cue {
    pub(crate) start: f64,
    pub(crate) end: f64,
    pub(crate) text: String,
}

#[derive(Debug, PartialEq, thiserror::Error)]
enum BadTranscript {
    #[error("line {line}: write times as 00:01:02.500 --> 00:01:04.000")]
    Times { line: usize },
    #[error("it has no timed cues; save the transcript as WebVTT or SRT")]
    NoCues,
}

/// Reads WebVTT or SRT, which differ only in what surrounds their cues.
pub(crate) fn read_transcript(path: &Path) -> Result<Vec<Cue>, Error> {
    parse(&files::read_text(path)?).map_err(|problem| Error::file(path, problem))
}

fn parse(text: &str) -> Result<Vec<Cue>, BadTranscript> {
    static TAGS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"</?(?:[vcibu]|font|lang|\d)(?:[ .:\d][^>]*)?>").expect("a valid pattern")
    });
    let (mut cues, mut in_cue) = (Vec::<Cue>::new(), false);
    let lines: Vec<&str> = text
        .lines()
        .flat_map(|line| line.split('\r'))
        .map(str::trim)
        .collect();
    for (index, line) in lines.iter().enumerate() {
        let numbers_next = line.parse::<u32>().is_ok()
            && lines
                .get(index + 1)
                .is_some_and(|next| next.contains("-->"));
        if let Some((start, end)) = line.split_once("-->") {
            let times = seconds(start).zip(end.split_whitespace().next().and_then(seconds));
            let (start, end) = times.ok_or(BadTranscript::Times { line: index + 1 })?;
            cues.push(Cue {
                start,
                end,
                text: String::new(),
            });
            in_cue = true;
        } else if in_cue
            && !numbers_next
            && let Some(cue) = cues.last_mut()
        {
            let words = TAGS
                .replace_all(line, "")
                .replace("&lt;", "<")
                .replace("&gt;", ">")
                .replace("&nbsp;", " ")
                .replace("&amp;", "&");
            cue.text = format!("{} {words}", cue.text).trim().to_owned();
            in_cue = !line.is_empty() || cue.text.is_empty();
        }
    }
    if cues.is_empty() && !matches!(text.trim(), "" | "WEBVTT") {
        return Err(BadTranscript::NoCues);
    }
    Ok(cues)
}

fn seconds(time: &str) -> Option<f64> {
    let parts = time
        .trim()
        .split(':')
        .map(|part| part.replace(',', ".").parse::<f64>().ok());
    parts
        .into_iter()
        .try_fold(0.0, |sum, part| Some(sum * 60.0 + part?))
        .filter(|seconds: &f64| seconds.is_finite())
}

/// From a transcription endpoint's reply. `None` if it has words but no times.
pub(crate) fn from_segments(reply: &Value) -> Option<Vec<Cue>> {
    let mut cues = Vec::new();
    for segment in reply["segments"].as_array()? {
        cues.push(Cue {
            start: segment["start"].as_f64()?,
            end: segment["end"].as_f64()?,
            text: segment["text"].as_str()?.trim().into(),
        });
    }
    Some(cues)
}

/// Gives each cue to the last step that begins during it, or else to the next step. When in doubt this errs late:
/// a cue given to an earlier step would show in the history of the step that it announces. Gives what does not fit.
pub(crate) fn align(cues: &[Cue], offset: f64, steps: &mut [Step]) -> Vec<String> {
    let times: Vec<f64> = steps.iter().map(|step| step.time.unwrap_or(0.0)).collect();
    let (Some(first), Some(last)) = (times.first(), times.last()) else {
        return Vec::new();
    };
    let mut problems = Vec::new();
    for (number, cue) in (1..).zip(cues) {
        let (start, end) = (cue.start + offset, cue.end + offset);
        if end < start {
            problems.push(format!("cue {number} ends before it starts"));
        } else if start > last + MARGIN || end < (first - MARGIN).min(0.0) {
            problems.push(format!("cue {number}, at {start:.0} s, is far from the steps ({first:.0} to {last:.0} s); check narration_offset"));
        }
        let during = times.iter().rposition(|time| (start..=end).contains(time));
        let step = &mut steps[during
            .or_else(|| times.iter().position(|time| *time > end))
            .unwrap_or(times.len() - 1)];
        step.narration = format!("{} {}", step.narration, cue.text).trim().to_owned();
    }
    problems
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_formats_give_the_same_cues() {
        let vtt = "WEBVTT\n\nNOTE skip me\n\nintro\n00:01.000 --> 00:02.500 align:start\n<v Operator>Open P&amp;L\nnow\n\n01:00:00.000 --> 01:00:01.000\n1250\n";
        let srt = "1\r\n00:00:01,000 --> 00:00:02,500\r\n<i>Open P&L</i> now\r\n2\r\n01:00:00,000 --> 01:00:01,000\r\n1250\r\n";
        let expected = [
            Cue {
                start: 1.0,
                end: 2.5,
                text: "Open P&L now".into(),
            },
            Cue {
                start: 3600.0,
                end: 3601.0,
                text: "1250".into(),
            },
        ];
        assert_eq!(parse(vtt).unwrap(), expected);
        assert_eq!(parse(srt).unwrap(), expected);
        assert!(
            parse("just prose").is_err()
                && parse("soon --> later")
                    .unwrap_err()
                    .to_string()
                    .contains("line 1")
        );
    }

    #[test]
    fn a_cue_never_lands_before_a_step_that_it_may_announce() {
        let mut steps = [2.0, 5.0, 6.0, 9.0].map(|time| Step {
            time: Some(time),
            ..Step::default()
        });
        let cues = [
            (0.5, 1.5, "a"),
            (2.5, 6.5, "b"),
            (7.0, 8.0, "c"),
            (500.0, 501.0, "d"),
        ];
        let problems = align(
            &cues.map(|(start, end, text)| Cue {
                start,
                end,
                text: text.into(),
            }),
            0.0,
            &mut steps,
        );
        assert_eq!(steps.map(|step| step.narration), ["a", "", "b", "c d"]);
        assert!(problems.len() == 1 && problems[0].contains("cue 4"));
    }
}
