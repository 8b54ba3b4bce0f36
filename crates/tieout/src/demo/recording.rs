//! The demo's recordings: the raw events that `gym record` would save while someone enters an invoice.

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use tieout_run::files::{FORMAT, replace, replace_json};

use super::gym_steps::{BUTTON, FIELDS, centre, screenshot};

/// The second has a card number where the vendor belongs, so packing holds it out.
const ENTRIES: [(&str, [&str; 2]); 2] = [
    ("invoice", ["Northwind Paper", "1250.00"]),
    ("card-slip", ["4111 1111 1111 1111", "96.40"]),
];

pub(super) fn write(folder: &Path) -> Result<()> {
    for (id, typed) in ENTRIES {
        let (folder, mut events, mut screen) = (folder.join(id), Vec::new(), [0; 2]);
        for (filled, cell) in FIELDS.iter().chain([&BUTTON]).enumerate() {
            let (drawing, name) = (
                screenshot(&typed[..filled])?,
                format!("screenshots/{filled}.png"),
            );
            replace(&folder.join(&name), &drawing.picture.bytes)?;
            screen = [drawing.picture.width, drawing.picture.height];
            let place = centre(&drawing, cell)?;
            let point = [0, 1].map(|axis| place[axis] * i64::from(screen[axis]) / 1000);
            let mouse =
                |kind| json!({"kind": kind, "button": "left", "point": point, "screenshot": name});
            let key = |key: char| json!({"kind": "key", "key": key, "screenshot": name});
            events.extend(["move", "mouse_down", "mouse_up"].map(mouse));
            events.extend(
                typed
                    .get(filled)
                    .into_iter()
                    .flat_map(|text| text.chars())
                    .map(key),
            );
        }
        let line = |(tick, mut event): (u32, Value)| {
            event["time"] = (f64::from(tick) / 4.0).into();
            format!("{event}\n")
        };
        replace(
            &folder.join("events.jsonl"),
            (1..).zip(events).map(line).collect::<String>(),
        )?;
        let header = json!({"format": FORMAT, "task": "Enter the invoice and post it.", "scenario": "payables", "screen": screen});
        replace_json(&folder.join("recording.json"), &header)?;
    }
    Ok(())
}
