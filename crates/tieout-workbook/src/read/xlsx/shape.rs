//! The fills, lines and text of DrawingML, in which charts and text boxes are written.

use super::xml::Element;
use crate::model::{Anchor, Color, Font, TextBox, Theme};

/// The colour that fills a shape or line, given its properties. A gradient counts as its first colour.
pub(super) fn fill(properties: &Element, theme: &Theme) -> Option<Color> {
    let gradient = || properties.child("gradFill")?.find("gs");
    let pattern = || properties.child("pattFill")?.child("fgClr");
    color(
        properties
            .child("solidFill")
            .or_else(gradient)
            .or_else(pattern)?,
        theme,
    )
}

pub(super) fn is_unfilled(properties: &Element) -> bool {
    properties.child("noFill").is_some()
}

/// The colour that is the first child of `holder`.
fn color(holder: &Element, theme: &Theme) -> Option<Color> {
    let color = holder.children.first()?;
    let base = match (color.name.as_str(), color.text_of("val")) {
        ("srgbClr", hex) => Color::from_hex(hex)?,
        ("sysClr", _) => Color::from_hex(color.text_of("lastClr"))?,
        (_, "white") => Color::WHITE,
        (_, "black") => Color::BLACK,
        (_, "red") => Color(255, 0, 0),
        (_, "green") => Color(0, 128, 0),
        (_, "blue") => Color(0, 0, 255),
        (_, "bg1" | "lt1") => theme.0[0],
        (_, "tx1" | "dk1") => theme.0[1],
        (_, "bg2" | "lt2") => theme.0[2],
        (_, "tx2" | "dk2") => theme.0[3],
        (_, name) => theme.accent(
            name.strip_prefix("accent")?
                .parse::<usize>()
                .ok()?
                .checked_sub(1)?,
        ),
    };
    let share = |name| Some(color.setting(name)?.parse::<f64>().ok()? / 100_000.0);
    Some(base.with_lightness(|lightness| {
        lightness * share("lumMod").unwrap_or(1.0) + share("lumOff").unwrap_or(0.0)
    }))
}

/// A shape that holds text. Its own outline, such as an arrow's, is not kept.
pub(super) fn text_box(shape: &Element, anchor: Anchor, theme: &Theme) -> Option<TextBox> {
    let body = shape.child("txBody")?;
    let text = body
        .children_named("p")
        .map(Element::run_text)
        .collect::<Vec<_>>()
        .join("\n");
    if text.trim().is_empty()
        || shape
            .find("cNvPr")
            .is_some_and(|properties| properties.is_set("hidden"))
    {
        return None;
    }
    let properties = shape.child("spPr")?;
    // What the shape does not set, it takes from the style that it refers to.
    let run = body.find("rPr");
    let font = Font {
        size: run
            .and_then(|run| run.number::<f32>("sz"))
            .map_or(11.0, |hundredths| hundredths / 100.0),
        bold: run.is_some_and(|run| run.is_set("b")),
        italic: run.is_some_and(|run| run.is_set("i")),
        color: run.and_then(|run| fill(run, theme)),
        ..Font::default()
    };
    Some(TextBox {
        anchor,
        text,
        font,
        centred: body
            .find("pPr")
            .is_some_and(|paragraph| paragraph.text_of("algn") == "ctr"),
        fill: paint(shape, theme, Some(properties), "fillRef"),
        outline: paint(shape, theme, properties.child("ln"), "lnRef"),
    })
}

fn paint(shape: &Element, theme: &Theme, own: Option<&Element>, name: &str) -> Option<Color> {
    match own {
        Some(own) if is_unfilled(own) => None,
        own => own
            .and_then(|own| fill(own, theme))
            .or_else(|| styled(shape, theme, name)),
    }
}

/// The colour that a shape's style gives one of its parts.
fn styled(shape: &Element, theme: &Theme, name: &str) -> Option<Color> {
    color(
        shape
            .child("style")?
            .child(name)
            .filter(|style| style.text_of("idx") != "0")?,
        theme,
    )
}
