//! Pixels and type: what the sheet and chart painters draw with. Sizes are in the picture's pixels.

mod canvas;
mod font;
mod text;

pub(crate) use canvas::{Canvas, Rect, is_dark, mix};
pub(crate) use font::take_missing_glyphs;
pub(crate) use text::{Align, Pen};
use tieout_workbook::{Anchor, Color, Extent};

/// Pictures are drawn as Excel shows them at 150% zoom, which is 144 dots an inch.
pub(crate) const ZOOM: f32 = 1.5;
/// Pixels in a typographic point.
pub(crate) const POINT: f32 = ZOOM * 96.0 / 72.0;

/// Pixels in one of the file's units of length (EMU).
pub(crate) const EMU: f32 = ZOOM / 9525.0;

/// The size in pixels that the file gives an object, if it gives one.
pub(crate) fn own_size(anchor: &Anchor) -> Option<(f32, f32)> {
    match anchor.extent {
        Extent::Size { width, height } => Some((width as f32 * EMU, height as f32 * EMU)),
        Extent::To(_) => None,
    }
}

/// Stands in for something that cannot be drawn, and says what it is.
pub(crate) fn labelled_box(canvas: &mut Canvas, lines: &[&str]) {
    let area = canvas.area();
    canvas.fill(area, Color::from_rgb(0xF7F7F7));
    canvas.frame(area, 1.0, Color::from_rgb(0xA6A6A6));
    let pen = Pen::plain(11.0, Color::from_rgb(0x404040));
    let (x, middle) = area.centre();
    let mut y = middle - (lines.len() as f32 - 1.0) * pen.line_height() / 2.0;
    for line in lines {
        pen.label(
            canvas,
            &pen.shorten(line, area.width() - 8.0),
            (x, y),
            Align::Middle,
        );
        y += pen.line_height();
    }
}
