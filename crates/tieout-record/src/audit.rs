//! What is wrong with a demonstration, step by step. Pixels are not searched.

use serde_json::Value;
use tieout_gym::Reference;

use crate::{Demonstration, Finding, Step, privacy};

pub(crate) fn audit(demonstration: &Demonstration) -> Vec<Finding> {
    let about = [
        Some(&demonstration.task),
        demonstration.scenario.as_ref(),
        demonstration.role.as_ref(),
    ];
    let mut problems: Vec<String> = about
        .into_iter()
        .flatten()
        .flat_map(|text| private("it", text, ""))
        .collect();
    problems.extend(
        demonstration
            .task
            .trim()
            .is_empty()
            .then(|| "it is empty".into()),
    );
    problems.extend(
        demonstration
            .steps
            .is_empty()
            .then(|| "no step was recorded".into()),
    );
    let mut findings: Vec<Finding> = problems
        .into_iter()
        .map(|problem| Finding {
            place: "task".into(),
            problem,
        })
        .collect();
    for (number, step) in (1..).zip(&demonstration.steps) {
        findings.extend(step_problems(step).into_iter().map(|problem| Finding {
            place: format!("step {number}"),
            problem,
        }));
    }
    findings
}

fn private(what: &str, text: &str, field: &str) -> Vec<String> {
    privacy::search(text, field)
        .into_iter()
        .map(|kind| format!("{what} holds {kind}"))
        .collect()
}

fn step_problems(step: &Step) -> Vec<String> {
    let mut problems = Vec::new();
    match step.screenshot.as_ref().map(|path| {
        image::ImageReader::open(path)?
            .with_guessed_format()?
            .into_dimensions()
    }) {
        None => problems.push("it has no screenshot".into()),
        Some(Err(_)) => problems.push("its screenshot is no readable image".into()),
        Some(Ok(_))
            if step
                .screenshot_time
                .zip(step.time)
                .is_some_and(|(taken, acted)| taken > acted) =>
        {
            problems.push("its screenshot was taken after the action".into());
        }
        Some(Ok(_)) => {}
    }
    problems.extend(
        Reference::parse(&step.reference())
            .err()
            .map(|problem| problem.0),
    );
    for action in step
        .actions
        .iter()
        .chain(step.alternatives.iter().flatten())
    {
        match action["coordinate"].as_array() {
            Some(point) if !point.iter().all(is_on_screen) => {
                problems.push("its point is off the screen".into())
            }
            None if action["action"]
                .as_str()
                .is_some_and(|name| name.ends_with("click")) =>
            {
                problems.push("its click has no point".into())
            }
            _ => {}
        }
        if !step.secret
            && let Some(text) = action["text"].as_str()
        {
            problems.extend(private("the typed text", text, &step.label));
        }
    }
    problems.extend(private("the narration", &step.narration, ""));
    problems.extend(private("the page's text", &step.label, ""));
    problems.dedup();
    problems
}

fn is_on_screen(coordinate: &Value) -> bool {
    matches!(coordinate.as_i64(), Some(0..=1000))
}
