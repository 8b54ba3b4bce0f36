//! Saying how a model differs from the one that wrote a journal.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::Model;
use crate::journal::History;

pub(super) fn warning(model: &Model, history: &History) -> Option<String> {
    let (name, settings) = (model.name(), model.settings());
    let latest = history.settings.last()?;
    if !history.settings.contains(&settings) {
        let changes = Model::differences(latest, &settings);
        return Some(format!(
            "the settings of {name} changed ({changes}); its earlier replies are kept but not used"
        ));
    }
    if history.addresses.contains(&model.address()) {
        return None;
    }
    let earlier = history.addresses.first()?;
    Some(format!(
        "the saved replies of {name} came from {earlier} and are used again; \
         if {} serves another model, give it another name or folder",
        model.address()
    ))
}

impl Model {
    /// How two JSON objects of settings differ, as in `temperature: unset, then 0.5`.
    pub fn differences(before: &Value, after: &Value) -> String {
        let names: BTreeSet<&String> = [before, after]
            .into_iter()
            .filter_map(Value::as_object)
            .flatten()
            .map(|(name, _)| name)
            .collect();
        let changed = names.into_iter().filter(|name| before[name] != after[name]);
        let changes = changed.map(|name| {
            format!(
                "{name}: {}, then {}",
                setting_in_words(&before[name]),
                setting_in_words(&after[name])
            )
        });
        changes.collect::<Vec<_>>().join("; ")
    }
}

fn setting_in_words(value: &Value) -> String {
    if value.is_null() {
        "unset".into()
    } else {
        value.to_string()
    }
}
