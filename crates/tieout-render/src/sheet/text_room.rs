//! The room that a cell gives its text. Measuring a row and painting it must agree on this.

use tieout_workbook::Alignment;

pub(super) const PADDING: f32 = 4.0;
/// One step of indent.
pub(super) const INDENT: f32 = 13.0;
/// More than the tallest cell can show.
const MAX_CHARACTERS: usize = 4000;

pub(super) fn visible_part(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_CHARACTERS)]
}

/// The anticlockwise turn of the text, if any.
pub(super) fn angle(alignment: Alignment) -> Option<f32> {
    match alignment.rotation {
        up @ 1..=90 => Some(f32::from(up)),
        down @ 91..=180 => Some(90.0 - f32::from(down)),
        _ => None,
    }
}

pub(super) fn wrap_width(cell_width: f32, alignment: Alignment) -> f32 {
    cell_width - 1.25 * PADDING - INDENT * f32::from(alignment.indent)
}
