//! An ATIF transcript, ours or Harbor's, as the task page shows it.

use serde_json::{Value, json};

/// Of a longer text, half as many characters are shown at each end.
const MAX_CHARS: usize = 20_000;

pub(super) fn steps(transcript: &Value) -> Vec<Value> {
    let steps = list(&transcript["steps"]).iter().map(|step| {
        let results = list(&step["observation"]["results"]).iter();
        json!({
            "source": text(&step["source"]),
            "message": text(&step["message"]),
            "calls": list(&step["tool_calls"]).iter().map(call).collect::<Value>(),
            "results": results.map(|result| text(&result["content"])).collect::<Value>(),
        })
    });
    steps.collect()
}

/// A single argument, such as a program, is shown as it was written.
fn call(call: &Value) -> Value {
    let values = call["arguments"]
        .as_object()
        .into_iter()
        .flat_map(|all| all.values());
    let arguments = match values.collect::<Vec<_>>()[..] {
        [only] if only.is_string() => only,
        _ => &call["arguments"],
    };
    json!({"tool": text(&call["function_name"]), "arguments": text(arguments)})
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> String {
    let whole = match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(parts) => {
            let texts = parts
                .iter()
                .map(|part| part["text"].as_str().unwrap_or("[a picture or sound]"));
            texts.collect::<Vec<_>>().join("\n")
        }
        other => other.to_string(),
    };
    let left_out = whole.chars().count().saturating_sub(MAX_CHARS);
    if left_out == 0 {
        return whole;
    }
    let start: String = whole.chars().take(MAX_CHARS / 2).collect();
    let end: String = whole.chars().skip(MAX_CHARS / 2 + left_out).collect();
    format!("{start}\n[{left_out} characters are left out; trajectory.json has them.]\n{end}")
}
