//! Pixels and type: what the sheet and chart painters draw with. Sizes are in the picture's pixels.

mod canvas;
mod font;
mod text;

pub(crate) use canvas::{Canvas, Dash, Rect, Rgb};
pub(crate) use font::take_missing_glyphs;
pub(crate) use text::{Anchor, Pen};

/// Pictures are drawn as Excel shows them at 150% zoom, which is 144 dots an inch.
pub(crate) const ZOOM: f32 = 1.5;
/// Pixels in a typographic point.
pub(crate) const POINT: f32 = ZOOM * 96.0 / 72.0;
