//! Small gym datasets, and mock models that know their answers.

use serde_json::{Value, json};
use tieout_gym::{Content, Row, RowWriter, Turn};
use tieout_run::{Image, Role, ToolCall};
use wiremock::{Request, ResponseTemplate};

use crate::support::{Mock, Scratch, completion, respond};

pub(crate) fn picture(shade: u8, format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbImage::from_pixel(208, 116, [shade; 3].into())
        .write_to(&mut bytes, format)
        .unwrap();
    bytes.into_inner()
}

pub(crate) fn action(row: usize) -> Value {
    json!({"action": "left_click", "coordinate": [100 + row % 800, 555]})
}

/// Episodes have ten steps. Each step but the first has one earlier call, and says which row it is.
pub(crate) fn row(number: usize) -> Row {
    let text = |text: String| Content::Text(text);
    let task = vec![
        text(format!("Enter invoice {}", number / 10)),
        text(format!("row {number};")),
        Content::Image(0),
    ];
    let mut row = Row {
        messages: vec![Turn::new(Role::System, vec![text("Use the tool.".into())]), Turn::new(Role::User, task)],
        images: vec![Image::new(picture(number as u8 % 10, image::ImageFormat::Jpeg))],
        tools: json!([{"type": "function", "function": {"name": "computer_use", "parameters": {"type": "object", "properties": {"coordinate": {"type": "array"}}}}}]).to_string(),
        ground_truth: json!([action(number)]).to_string(),
        ..Row::default()
    };
    if !number.is_multiple_of(10) {
        let call = ToolCall {
            id: "call_0".into(),
            name: "computer_use".into(),
            arguments: r#"{"action":"wait"}"#.into(),
        };
        row.messages.push(Turn {
            tool_calls: vec![call],
            ..Turn::new(Role::Assistant, Vec::new())
        });
        row.messages.push(Turn {
            tool_call_id: Some("call_0".into()),
            ..Turn::new(Role::Tool, vec![text("done".into()), Content::Image(1)])
        });
        row.images
            .push(Image::new(picture(200, image::ImageFormat::Jpeg)));
    }
    row
}

impl Scratch {
    pub(crate) fn with_rows(count: usize) -> Self {
        let scratch = Self::new();
        scratch.write_rows("data/test-0.parquet", (0..count).map(row));
        scratch
    }

    pub(crate) fn write_rows(&self, name: &str, rows: impl IntoIterator<Item = Row>) {
        let mut writer = RowWriter::create(&self.path(name)).unwrap();
        rows.into_iter().for_each(|row| writer.push(&row).unwrap());
        writer.finish().unwrap();
    }

    /// Predictions that are right for the rows that `is_right` picks.
    pub(crate) fn write_predictions(
        &self,
        name: &str,
        rows: usize,
        is_right: impl Fn(usize) -> bool,
    ) {
        let line = |index| json!({"index": index, "response": if is_right(index) { action(index).to_string() } else { "WAIT()".into() }});
        self.write(
            name,
            (0..rows)
                .map(|index| format!("{}\n", line(index)))
                .collect::<String>(),
        );
    }

    /// Model `m` in the summary of the run in `run`: correct, invalid and unscored.
    pub(crate) fn counts(&self) -> [u64; 3] {
        let summary = self.json("run/summary.json");
        ["correct", "invalid", "unscored"]
            .map(|name| summary["models"]["m"][name].as_u64().unwrap())
    }
}

pub(crate) fn eval(mock: &Mock, flags: &str) -> String {
    format!(
        "gym eval data/test-*.parquet --models m --output-dir run --base-url {}/v1 {flags}",
        mock.url()
    )
}

pub(crate) fn row_of(request: &Request) -> usize {
    let body = String::from_utf8_lossy(&request.body);
    body.split_once("\"row ")
        .and_then(|(_, rest)| rest.split_once(';'))
        .unwrap()
        .0
        .parse()
        .unwrap()
}

pub(crate) fn calling(action: &Value) -> Value {
    let call = json!({"id": "1", "type": "function", "function": {"name": "computer_use", "arguments": action.to_string()}});
    completion(json!({"role": "assistant", "content": null, "tool_calls": [call]}))
}

pub(crate) fn right(request: &Request) -> ResponseTemplate {
    respond(200, calling(&action(row_of(request))))
}

pub(crate) fn right_at_cost(request: &Request, cost: f64) -> ResponseTemplate {
    let mut body = calling(&action(row_of(request)));
    body["usage"]["cost"] = cost.into();
    respond(200, body)
}
