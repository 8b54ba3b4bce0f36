//! Collects a page's words with their places, by standing in for the painter while `hayro` runs the page.

use hayro::hayro_interpret::font::{Glyph, GlyphRun};
use hayro::hayro_interpret::hayro_cmap::BfString;
use hayro::hayro_interpret::util::TransformExt;
use hayro::hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, SoftMask, interpret_page,
};
use hayro::hayro_syntax::Pdf;
use hayro::kurbo::{Affine, BezPath, Point, Rect};

/// Glyphs are described on a square of this size.
const EM: f64 = 1000.0;
/// A gap of this share of the font size parts two words.
pub(super) const WORD_GAP: f64 = 0.14;
/// A gap this wide parts two cells.
pub(super) const CELL_GAP: f64 = 0.8;
/// A dense page has a few thousand.
const MAX_WORDS: usize = 200_000;

/// Glyphs drawn one after another with no gap but typed spaces.
/// Places are measured as if the page were turned to read the word.
pub(super) struct Word {
    pub(super) text: String,
    /// Quarter turns clockwise from left-to-right.
    pub(super) turns: u8,
    pub(super) left: f64,
    pub(super) right: f64,
    pub(super) baseline: f64,
    pub(super) size: f64,
}

pub(super) fn by_page(pdf: &Pdf) -> impl Iterator<Item = Vec<Word>> {
    let cache = InterpreterCache::new();
    pdf.pages().iter().map(move |page| {
        let (width, height) = page.render_dimensions();
        let area = Rect::new(0.0, 0.0, width.into(), height.into());
        let upright = page.initial_transform(true).to_kurbo();
        let mut context = Context::new(
            upright,
            area,
            &cache,
            page.xref(),
            InterpreterSettings::default(),
        );
        let mut collector = Collector {
            area,
            words: Vec::new(),
            after_space: false,
            last_run: None,
        };
        interpret_page(page, &mut context, &mut collector);
        collector.words
    })
}

struct Collector {
    area: Rect,
    words: Vec<Word>,
    after_space: bool,
    /// The place and first character of the latest run of glyphs.
    last_run: Option<(Affine, u32)>,
}

impl Collector {
    fn add(&mut self, text: &str, transform: Affine, advance: f64) {
        if text.trim().is_empty() {
            self.after_space = true;
            return;
        }
        let origin = transform * Point::ZERO;
        // Text off the page is seen by no reader.
        if !self.area.inflate(2.0, 2.0).contains(origin) || self.words.len() == MAX_WORDS {
            return;
        }
        let along = transform * Point::new(EM, 0.0) - origin;
        let size = (transform * Point::new(0.0, EM) - origin).hypot();
        let turns = (along.atan2() / std::f64::consts::FRAC_PI_2)
            .round()
            .rem_euclid(4.0) as u8;
        let (left, baseline) = match turns {
            0 => (origin.x, origin.y),
            1 => (origin.y, -origin.x),
            2 => (-origin.x, -origin.y),
            _ => (-origin.y, origin.x),
        };
        let right = left + along.hypot() * advance / EM;
        let spaced = std::mem::take(&mut self.after_space);
        let continues = |word: &&mut Word| {
            let gap = (left - word.right) / size;
            let level = word.turns == turns && (word.baseline - baseline).abs() < 0.2 * size;
            level && (-0.35..if spaced { CELL_GAP } else { WORD_GAP }).contains(&gap)
        };
        match self.words.last_mut().filter(continues) {
            Some(word) => {
                if spaced && left - word.right > 0.05 * size {
                    word.text.push(' ');
                }
                // The dots that lead from a label to its figure would fill a prompt.
                if !(text == "." && word.text.ends_with("...")) {
                    word.text.push_str(text);
                }
                word.right = right;
            }
            None => self.words.push(Word {
                text: text.to_owned(),
                turns,
                left,
                right,
                baseline,
                size,
            }),
        }
    }
}

impl<'a> Device<'a> for Collector {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, _: &DrawMode) {
        // Text that is both filled and outlined, as imitated bold is, comes twice.
        let start = run
            .glyphs()
            .first()
            .map(|glyph| (props.transform * glyph.transform(), glyph.char_code()));
        if std::mem::replace(&mut self.last_run, start) == start {
            return;
        }
        for glyph in run.glyphs() {
            let advance = match &**glyph {
                Glyph::Outline(outline) => outline.advance_width(),
                Glyph::Type3(drawn) => drawn.advance_width(),
            };
            let advance = advance.map_or(EM / 2.0, f64::from);
            let transform = props.transform * glyph.transform();
            match glyph.as_unicode() {
                Some(BfString::Char(c)) if c.is_control() => self.after_space = true,
                Some(BfString::Char(c)) => self.add(c.encode_utf8(&mut [0; 4]), transform, advance),
                Some(BfString::String(text)) => self.add(&text, transform, advance),
                None => self.add("\u{fffd}", transform, advance),
            }
        }
    }

    fn draw_path(&mut self, _: &BezPath, _: DrawProps<'a>, _: &DrawMode) {}
    fn draw_image(&mut self, _: Image<'a, '_>, _: ImageDrawProps<'a>) {}
    fn push_clip_path(&mut self, _: &ClipPath) {}
    fn pop_clip(&mut self) {}
    fn push_transparency_group(&mut self, _: f32, _: Option<SoftMask<'a>>, _: BlendMode) {}
    fn pop_transparency_group(&mut self) {}
}
