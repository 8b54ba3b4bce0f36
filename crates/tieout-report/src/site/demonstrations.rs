//! The page for stepping through demonstrations.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tieout_gym::{Action, Reference};
use tieout_record::{Demonstration, Spread, Step};
use tieout_run::digest;

use super::Site;
use crate::Error;

const SCRIPT: &str = concat!(
    include_str!("../../assets/common.js"),
    include_str!("../../assets/screen.js"),
    include_str!("../../assets/demonstrations.js"),
);

/// Writes `index.html` in `out`. Demonstrations are taken one at a time, so memory does not grow with their number.
/// Each comes with whether to show it: of one that is held out of a pack, the page has the findings and nothing else.
pub fn write_demonstrations(
    demonstrations: impl Iterator<Item = (Demonstration, bool)>,
    spread: &Spread,
    out: &Path,
) -> Result<(), Error> {
    let mut site = Site::new(out, std::iter::empty());
    let mut list = Vec::new();
    for (position, (demonstration, shown)) in demonstrations.enumerate() {
        let mut steps = Vec::new();
        let visible = if shown { &demonstration.steps[..] } else { &[] };
        for step in visible {
            let image = step
                .screenshot
                .as_ref()
                .and_then(|path| fs::read(path).ok())
                .map(|bytes| site.add_image(&bytes));
            let reference = Reference::parse(&step.reference()).ok();
            steps.push(json!({
                "image": image.transpose()?,
                "described": reference.as_ref().map(|reference| Action::describe(&reference.actions)),
                "reference": reference,
                "narration": step.narration,
            }));
        }
        site.add_data(&format!("demonstration{position}"), &Value::from(steps))?;
        list.push(json!({
            "id": demonstration.id,
            // Names the reviewer's mark in the browser, which other folders' pages share.
            "mark": digest(&json!([demonstration.id, demonstration.steps.iter().map(Step::reference).collect::<Value>()])),
            "task": shown.then_some(&demonstration.task),
            "scenario": shown.then_some(&demonstration.scenario),
            "steps": demonstration.steps.len(),
            "shown": shown,
            "findings": demonstration.findings,
            "removals": demonstration.removals.len(),
        }));
    }
    site.finish(
        "tieout demonstrations",
        SCRIPT,
        &json!({"demonstrations": list, "spread": spread}),
    )
}
