//! A task's `rubric` as a key of `criterion` checks. It may have the shape of GDPval's or of BankerToolBench's.

use serde::Deserialize;
use serde_json::Value;
use tieout_key::{AnswerKey, Author, Check, KeyError, Rule};

use crate::TaskSpec;

#[derive(Deserialize)]
struct Item {
    #[serde(alias = "rubric_item_id")]
    id: Option<Value>,
    criterion: String,
    #[serde(alias = "score")]
    weight: Option<f64>,
    required: Option<bool>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum BadRubric {
    #[error(
        r#"{0}; write it as a list such as [{{"criterion": "The total is stated", "weight": 3}}]"#
    )]
    Shape(#[from] serde_json::Error),
    #[error(transparent)]
    Key(#[from] KeyError),
}

/// `None` for a task without a rubric.
pub(crate) fn key_of(task: &TaskSpec) -> Result<Option<AnswerKey>, BadRubric> {
    let items: Vec<Item> = match task.fields.get("rubric") {
        None | Some(Value::Null) => Vec::new(),
        Some(Value::String(text)) if text.trim().is_empty() => Vec::new(),
        // Both benchmarks publish the list as JSON inside a text.
        Some(Value::String(text)) => serde_json::from_str(text)?,
        Some(list) => Vec::deserialize(list)?,
    };
    if items.is_empty() {
        return Ok(None);
    }
    let checks = (1..).zip(items).map(|(number, item): (usize, Item)| {
        let id = item.id.map_or_else(
            || format!("criterion-{number}"),
            |id| crate::tasks::text_of(Some(&id)),
        );
        let mut check = Check::new(id, item.criterion, Rule::Criterion(Default::default()));
        (check.weight, check.required) =
            (item.weight.unwrap_or(1.0), item.required.unwrap_or(true));
        check
    });
    let key = AnswerKey::new(Author::Import, checks.collect());
    key.validate()?;
    Ok(Some(key))
}
