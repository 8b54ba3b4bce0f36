//! The aspects of a cell's style. They are compared as data, and put into words last.

use std::fmt::Debug;

use tieout_workbook::{Border, Color, Fill, Style};

#[derive(Clone, Copy)]
pub(super) enum Aspect {
    Fill,
    Border(Edge),
    NumberFormat,
    FontName,
    FontSize,
    Bold,
    Italic,
    Strike,
    Underline,
    TextColour,
    Horizontal,
    Vertical,
    Wrap,
    Shrink,
    Indent,
    Rotation,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Edge {
    Left,
    Right,
    Top,
    Bottom,
}

impl Aspect {
    pub(super) const BORDERS: [Self; 4] = [
        Self::Border(Edge::Left),
        Self::Border(Edge::Right),
        Self::Border(Edge::Top),
        Self::Border(Edge::Bottom),
    ];

    /// Those that an empty cell does not show.
    pub(super) const OF_TEXT: [Self; 14] = [
        Self::NumberFormat,
        Self::FontName,
        Self::FontSize,
        Self::Bold,
        Self::Italic,
        Self::Strike,
        Self::Underline,
        Self::TextColour,
        Self::Horizontal,
        Self::Vertical,
        Self::Wrap,
        Self::Shrink,
        Self::Indent,
        Self::Rotation,
    ];

    pub(super) fn differs(self, old: &Style, new: &Style) -> bool {
        match self {
            Self::Fill => fill(old) != fill(new),
            Self::Border(edge) => border(old, edge) != border(new, edge),
            Self::NumberFormat => unquoted(number_format(old)) != unquoted(number_format(new)),
            Self::FontName => unquoted(&old.font.name) != unquoted(&new.font.name),
            Self::FontSize => old.font.size.total_cmp(&new.font.size).is_ne(),
            Self::Bold => old.font.bold != new.font.bold,
            Self::Italic => old.font.italic != new.font.italic,
            Self::Strike => old.font.strike != new.font.strike,
            Self::Underline => old.font.underline != new.font.underline,
            Self::TextColour => text_colour(old) != text_colour(new),
            Self::Horizontal => old.alignment.horizontal != new.alignment.horizontal,
            Self::Vertical => old.alignment.vertical != new.alignment.vertical,
            Self::Wrap => old.alignment.wrap != new.alignment.wrap,
            Self::Shrink => old.alignment.shrink != new.alignment.shrink,
            Self::Indent => old.alignment.indent != new.alignment.indent,
            Self::Rotation => old.alignment.rotation != new.alignment.rotation,
        }
    }

    pub(super) fn describe(self, style: &Style) -> String {
        let Style {
            font, alignment, ..
        } = style;
        match self {
            Self::Fill => match fill(style) {
                Some((colour, Some(pattern))) => format!("fill {colour} {pattern}"),
                Some((colour, None)) => format!("fill {colour}"),
                None => "no fill".into(),
            },
            Self::Border(edge) => match border(style, edge) {
                Some(Border { line, color }) => {
                    format!("{} border {} {color}", word(edge), word(line))
                }
                None => format!("no {} border", word(edge)),
            },
            Self::NumberFormat => format!("number format {}", number_format(style)),
            Self::FontName => format!("font {}", font.name),
            Self::FontSize => format!("size {}", font.size),
            Self::Bold => flag(font.bold, "bold"),
            Self::Italic => flag(font.italic, "italic"),
            Self::Strike => flag(font.strike, "struck through"),
            Self::Underline => format!("underline {}", word(font.underline)),
            Self::TextColour => format!("text colour {}", text_colour(style)),
            Self::Horizontal => format!("aligned {}", word(alignment.horizontal)),
            Self::Vertical => format!("vertically {}", word(alignment.vertical)),
            Self::Wrap => flag(alignment.wrap, "wrapped"),
            Self::Shrink => flag(alignment.shrink, "shrunk to fit"),
            Self::Indent => format!("indent {}", alignment.indent),
            Self::Rotation => format!("rotation {}", alignment.rotation),
        }
    }
}

/// Its colour, and the name of its pattern.
fn fill(style: &Style) -> Option<(Color, Option<&str>)> {
    let Fill { color, pattern } = style.fill.as_ref()?;
    Some((*color, pattern.as_ref().map(|(name, _)| name.as_str())))
}

fn border(style: &Style, edge: Edge) -> Option<Border> {
    match edge {
        Edge::Left => style.borders.left,
        Edge::Right => style.borders.right,
        Edge::Top => style.borders.top,
        Edge::Bottom => style.borders.bottom,
    }
}

fn number_format(style: &Style) -> &str {
    if style.number_format.is_empty() {
        "General"
    } else {
        &style.number_format
    }
}

fn text_colour(style: &Style) -> Color {
    style.font.color.unwrap_or(Color::BLACK)
}

/// Programs differ in which characters they quote or escape, and in case.
fn unquoted(text: &str) -> String {
    text.replace(['\\', '"'], "").to_lowercase()
}

fn flag(is_on: bool, word: &str) -> String {
    if is_on {
        word.into()
    } else {
        format!("not {word}")
    }
}

fn word(variant: impl Debug) -> String {
    format!("{variant:?}").to_lowercase()
}
