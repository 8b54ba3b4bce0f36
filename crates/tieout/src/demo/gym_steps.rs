//! The demo's FinanceGym steps: invoices entered into a form, whose screenshots the sheet painter draws.

use std::path::Path;

use anyhow::{Context, Result};
use rust_xlsxwriter::{Format, FormatAlign, FormatBorder};
use serde_json::{Value, json};
use tieout_gym::{Content, Row, RowWriter, Turn};
use tieout_render::{Drawing, SheetView};
use tieout_run::files::replace;
use tieout_run::{Image, Role, ToolCall};
use tieout_workbook::{Range, Workbook};

/// An episode for each pair of these: enough for the agents to fall into tiers.
const VENDORS: [&str; 3] = [
    "Northwind Paper",
    "Harbour Freight Lines",
    "Summit Utilities",
];
const AMOUNTS: [&str; 4] = ["1250.00", "8417.35", "96.40", "23005.10"];
pub(super) const FIELDS: [&str; 2] = ["C4", "C6"];
pub(super) const BUTTON: &str = "C8";

pub(super) fn write(folder: &Path) -> Result<()> {
    let mut writer = RowWriter::create(&folder.join("data/test-00000-of-00001.parquet"))?;
    let mut references = Vec::new();
    for invoice in VENDORS
        .into_iter()
        .flat_map(|vendor| AMOUNTS.map(|amount| [vendor, amount]))
    {
        let task = format!(
            "Enter an invoice from {} for ${}, and post it.",
            invoice[0], invoice[1]
        );
        let mut row = Row {
            tools: tool().to_string(),
            ..Row::default()
        };
        row.messages.push(Turn::new(
            Role::User,
            vec![Content::Text(task), Content::Image(0)],
        ));
        // Each field takes a click and some typing, and the button a click.
        for step in 0..=2 * FIELDS.len() {
            let screen = screenshot(&invoice[..step / 2])?;
            let action = match (FIELDS.get(step / 2), step % 2) {
                (Some(_), 1) => json!({"action": "type", "text": invoice[step / 2]}),
                (field, _) => {
                    json!({"action": "left_click", "coordinate": centre(&screen, field.unwrap_or(&BUTTON))?})
                }
            };
            row.images.push(Image::new(screen.picture.bytes));
            row.ground_truth = json!([action]).to_string();
            writer.push(&row)?;
            add_to_history(&mut row, &action);
            references.push(action);
        }
    }
    writer.finish()?;
    for agent in ["careful", "hasty", "idle"] {
        let line = |(index, action)| {
            format!(
                "{}\n",
                json!({"index": index, "response": reply(agent, index, action)})
            )
        };
        replace(
            &folder.join(format!("{agent}.jsonl")),
            references.iter().enumerate().map(line).collect::<String>(),
        )?;
    }
    Ok(())
}

fn tool() -> Value {
    let properties = json!({
        "action": {"type": "string", "enum": ["left_click", "type"]},
        "coordinate": {"type": "array", "items": {"type": "integer"}},
        "text": {"type": "string"},
    });
    let description =
        "Operate the mouse and keyboard. Points lie on a 1000x1000 grid over the screen.";
    let parameters = json!({"type": "object", "properties": properties, "required": ["action"]});
    json!([{"type": "function", "function": {"name": "computer_use", "description": description, "parameters": parameters}}])
}

fn add_to_history(row: &mut Row, action: &Value) {
    let id = format!("call_{}", row.images.len());
    let call = ToolCall {
        id: id.clone(),
        name: "computer_use".into(),
        arguments: action.to_string(),
    };
    row.messages.extend([
        Turn {
            tool_calls: vec![call],
            ..Turn::new(Role::Assistant, Vec::new())
        },
        Turn {
            tool_call_id: Some(id),
            ..Turn::new(Role::Tool, vec![Content::Text("Done.".into())])
        },
        Turn::new(Role::User, vec![Content::Image(row.images.len() as i64)]),
    ]);
}

/// The form, with its first fields filled in.
pub(super) fn screenshot(typed: &[&str]) -> Result<Drawing> {
    let mut file = rust_xlsxwriter::Workbook::new();
    let sheet = file
        .add_worksheet()
        .set_screen_gridlines(false)
        .set_column_width(1, 14)?
        .set_column_width(2, 30)?;
    sheet.write_with_format(
        1,
        1,
        "New supplier invoice",
        &Format::new().set_bold().set_font_size(16),
    )?;
    for (index, (row, label)) in [(3, "Vendor"), (5, "Amount")].into_iter().enumerate() {
        let field = Format::new()
            .set_border(FormatBorder::Thin)
            .set_background_color(0xFFFBE6);
        sheet.write(row, 1, label)?.write_with_format(
            row,
            2,
            typed.get(index).copied().unwrap_or_default(),
            &field,
        )?;
    }
    let button = Format::new()
        .set_bold()
        .set_font_color(0xFFFFFF)
        .set_background_color(0x1F4E79);
    sheet.write_with_format(7, 2, "Post invoice", &button.set_align(FormatAlign::Center))?;
    let workbook = Workbook::read("form.xlsx", &file.save_to_buffer()?)?;
    let view = SheetView::new(&workbook, 0).context("the form has no sheet")?;
    Ok(view.draw(&view.tiles(Range::parse("A1:F14"), 1).tiles[0])?)
}

/// On the grid of 1000 by 1000.
pub(super) fn centre(screen: &Drawing, cell: &str) -> Result<[i64; 2]> {
    let [left, top, width, height] = Range::parse(cell)
        .and_then(|cell| screen.locate(cell))
        .context("no such field")?;
    Ok([left + width / 2.0, top + height / 2.0].map(|share| (share * 1000.0).round() as i64))
}

fn reply(agent: &str, index: usize, reference: &Value) -> String {
    let mut action = reference.clone();
    let slips = index.is_multiple_of(if agent == "hasty" { 4 } else { 11 });
    let (slip, is_amount) = (if slips { 90 } else { 8 }, index % 5 == 3);
    match (agent, action["coordinate"][1].as_i64()) {
        ("idle", _) if index > 0 => {
            return "I would look for the right field and fill it in.".into();
        }
        (_, Some(y)) => action["coordinate"][1] = (y + slip).into(),
        ("hasty", None) if is_amount => action["text"] = "7250.00".into(),
        _ => {}
    }
    format!(
        "<tool_call>{}</tool_call>",
        json!({"name": "computer_use", "arguments": action})
    )
}
