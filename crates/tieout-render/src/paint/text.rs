//! Measuring, wrapping and drawing text in one font.

use tieout_workbook::Color;
use tiny_skia::Transform;

use super::font::{FaceId, SUBPIXELS, with_fonts};
use super::{Canvas, POINT};

/// Which part of a text lies at the place given for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Align {
    Start,
    Middle,
    End,
}

impl Align {
    /// How much of the text lies before the place.
    pub(crate) fn share(self) -> f32 {
        match self {
            Self::Start => 0.0,
            Self::Middle => 0.5,
            Self::End => 1.0,
        }
    }
}

/// A font at a size, with a colour. It belongs to the thread that made it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pen {
    face: FaceId,
    pub(crate) size: f32,
    pub(crate) color: Color,
}

impl Pen {
    pub(crate) fn new(family: &str, points: f32, bold: bool, italic: bool, color: Color) -> Self {
        // Excel allows 1 to 409 points; a file can say anything.
        let points = if points.is_finite() {
            points.clamp(1.0, 409.0)
        } else {
            11.0
        };
        Self {
            face: with_fonts(|fonts| fonts.face(family, bold, italic)),
            size: points * POINT,
            color,
        }
    }

    /// The font of headings and charts.
    pub(crate) fn plain(points: f32, color: Color) -> Self {
        Self::new("Calibri", points, false, false, color)
    }

    pub(crate) fn colored(self, color: Color) -> Self {
        Self { color, ..self }
    }

    pub(crate) fn scaled(self, factor: f32) -> Self {
        // Coarse steps keep the number of cached glyph sizes small.
        Self {
            size: ((self.size * factor * 4.0).floor() / 4.0).max(1.0),
            ..self
        }
    }

    pub(crate) fn line_height(self) -> f32 {
        (self.size * 1.22).round()
    }

    /// From a line's top to its baseline.
    pub(crate) fn ascent(self) -> f32 {
        (self.size * 0.95).round()
    }

    pub(crate) fn width(self, text: &str) -> f32 {
        with_fonts(|fonts| {
            text.chars()
                .map(|c| fonts.glyph(self.face, c).advance)
                .sum::<f32>()
        }) * self.size
    }

    /// Breaks text at its line ends and, to fit `width`, where Unicode allows or failing that within a word.
    pub(crate) fn wrap(self, text: &str, width: f32) -> Vec<&str> {
        let mut lines = Vec::new();
        for paragraph in text.split('\n') {
            let (mut start, mut end, mut used) = (0, 0, 0.0);
            for (next, _) in unicode_linebreak::linebreaks(paragraph) {
                let word = &paragraph[end..next];
                if end > start && used + self.width(word.trim_end()) > width {
                    lines.push(paragraph[start..end].trim_end());
                    (start, used) = (end, 0.0);
                }
                for (offset, character) in word.char_indices() {
                    let advance = self.width(character.encode_utf8(&mut [0; 4]));
                    if used + advance > width && end + offset > start && !character.is_whitespace()
                    {
                        lines.push(&paragraph[start..end + offset]);
                        (start, used) = (end + offset, 0.0);
                    }
                    used += advance;
                }
                end = next;
            }
            lines.push(paragraph[start..].trim_end());
        }
        lines
    }

    /// The text on one line, ended by an ellipsis if it is wider than `width`.
    pub(crate) fn shorten(self, text: &str, width: f32) -> String {
        let text = text.replace('\n', " ");
        if self.width(&text) <= width {
            return text;
        }
        let mut used = self.width("…");
        let fitting = text.chars().take_while(|character| {
            used += self.width(character.encode_utf8(&mut [0; 4]));
            used <= width
        });
        fitting.chain(['…']).collect()
    }

    /// Draws one line from `left` on `baseline`.
    pub(crate) fn draw(self, canvas: &mut Canvas, text: &str, left: f32, baseline: f32) {
        let clip = canvas.clip();
        if baseline - self.size > clip.bottom || baseline + self.size < clip.top {
            return;
        }
        with_fonts(|fonts| {
            let mut x = left;
            for character in text.chars() {
                if x - self.size > clip.right {
                    break;
                }
                let advance = fonts.glyph(self.face, character).advance * self.size;
                if x + advance + self.size > clip.left {
                    fonts.note_drawn(character);
                    let subpixel = ((x - x.floor()) * SUBPIXELS) as u8;
                    if let Some(stencil) = fonts.stencil(self.face, character, self.size, subpixel)
                    {
                        let (left, top) =
                            (x.floor() + stencil.left, baseline.round() + stencil.top);
                        canvas.stencil(
                            left,
                            top,
                            stencil.mask.width() as usize,
                            stencil.mask.data(),
                            self.color,
                        );
                    }
                }
                x += advance;
            }
        });
    }

    /// Draws one line with its middle at the height of `place`.
    pub(crate) fn label(self, canvas: &mut Canvas, text: &str, (x, y): (f32, f32), align: Align) {
        self.draw(
            canvas,
            text,
            x - self.width(text) * align.share(),
            y + self.size * 0.34,
        );
    }

    /// Like [`Self::label`], turned anticlockwise about `place`. It ignores the clip.
    pub(crate) fn turned(
        self,
        canvas: &mut Canvas,
        text: &str,
        (x, y): (f32, f32),
        align: Align,
        degrees: f32,
    ) {
        let mut along = -self.width(text) * align.share();
        with_fonts(|fonts| {
            for character in text.chars() {
                let glyph = fonts.glyph(self.face, character);
                fonts.note_drawn(character);
                if along.abs() < 2.0 * Canvas::MAX_SIDE
                    && let Some(outline) = &glyph.outline
                {
                    let upright = Transform::from_scale(self.size, self.size)
                        .post_translate(along, self.size * 0.34);
                    canvas.fill_path(
                        outline,
                        self.color,
                        upright.post_rotate(-degrees).post_translate(x, y),
                    );
                }
                along += glyph.advance * self.size;
            }
        });
    }
}
