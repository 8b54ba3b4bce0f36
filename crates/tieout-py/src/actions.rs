//! One GUI action against its reference.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::json;
use tieout_gym::{
    Grade, Parsing, Reference, Rules, Space, Target, TargetedReference, Targets, Unscorable,
    score_reply,
};
use tieout_run::Reply;

use crate::error;

/// How a reply compares with the reference action. Its fields are worked out when they are read.
#[pyclass(frozen, module = "tieout")]
pub(crate) struct ActionScore {
    grade: Grade,
    rules: Rules,
    is_on_target: bool,
}

#[pymethods]
impl ActionScore {
    #[getter]
    fn correct(&self) -> bool {
        self.grade.is_correct()
    }

    #[getter]
    fn score(&self) -> f64 {
        f64::from(self.correct())
    }

    #[getter]
    fn shaped(&self) -> f64 {
        self.grade.shaped(&self.rules)
    }

    #[getter]
    fn status(&self) -> &'static str {
        if self.correct() { "correct" } else { "wrong" }
    }

    #[getter]
    fn failure(&self) -> Option<String> {
        json!(self.grade.failure).as_str().map(String::from)
    }

    #[getter]
    fn distance(&self) -> Option<f64> {
        self.grade.distance
    }

    #[getter]
    fn protocol(&self) -> String {
        let targets = if self.is_on_target { " on-target" } else { "" };
        self.rules.protocol() + targets
    }

    /// The parsed actions, the repairs and the rest, as `scores.jsonl` has them.
    fn details<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        Ok(py
            .import("json")?
            .call_method1("loads", (json!(self.grade).to_string(),))?
            .cast_into()?)
    }

    fn __bool__(&self) -> bool {
        self.correct()
    }

    fn __repr__(&self) -> String {
        format!(
            "ActionScore(score={:?}, {})",
            self.score(),
            self.failure().unwrap_or("correct".into())
        )
    }
}

/// `reply` is the reply's text, or with `is_message` the JSON of an assistant message.
#[pyfunction]
#[pyo3(signature = (reply, is_message, ground_truth, tolerance, strict, coordinates, screen, target=None))]
#[expect(
    clippy::too_many_arguments,
    reason = "the Python function that wraps this one names them"
)]
pub(crate) fn score_action(
    py: Python<'_>,
    reply: &Bound<'_, pyo3::types::PyString>,
    is_message: bool,
    ground_truth: &str,
    tolerance: f64,
    strict: bool,
    coordinates: &str,
    screen: Option<(u32, u32)>,
    target: Option<&str>,
) -> PyResult<ActionScore> {
    if !(tolerance >= 0.0 && tolerance.is_finite()) {
        return Err(error("the tolerance is a number from 0 up"));
    }
    // A tokenizer can emit half a surrogate pair, and that is a bad reply, not an error.
    let text = reply.to_string_lossy().into_owned();
    let rules = Rules {
        tolerance,
        parsing: if strict {
            Parsing::Strict
        } else {
            Parsing::Lenient
        },
    };
    let space: Space = coordinates.parse().map_err(error)?;
    let target = target.map(read_target).transpose()?;
    let grade = py.detach(|| {
        let message = is_message
            .then(|| serde_json::from_str(&text).ok())
            .flatten();
        let reply = message.map_or_else(
            || Reply {
                text,
                ..Reply::default()
            },
            |message| Reply::from_any(&message),
        );
        let reference = Reference::parse(ground_truth)?;
        let grade = score_reply(&reply, &reference, &rules, space, screen)?;
        Ok::<_, Unscorable>(match &target {
            Some(target) => TargetedReference::new(reference, Some(target)).regrade(&grade, &rules),
            None => grade,
        })
    });
    Ok(ActionScore {
        grade: grade.map_err(error)?,
        rules,
        is_on_target: target.is_some(),
    })
}

fn read_target(line: &str) -> PyResult<Target> {
    let line = serde_json::from_str(line).map_err(Into::into);
    line.and_then(Target::from_json)
        .map_err(|why| error(format!("the target cannot be read: {why}")))
}

/// The lines of a targets file, checked, as a JSON list.
#[pyfunction]
pub(crate) fn load_targets(path: PathBuf) -> PyResult<String> {
    Ok(json!(Targets::read(&path).map_err(error)?.lines()).to_string())
}
