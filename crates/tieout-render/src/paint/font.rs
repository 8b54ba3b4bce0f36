//! Glyphs, cached for each thread: a sheet draws the same few dozen thousands of times.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tieout_document::fonts::{self, FontFile};
use tiny_skia::{FillRule, Mask, Path, PathBuilder, Transform};

/// Glyphs are placed to this fraction of a pixel, which keeps letters evenly spaced.
pub(super) const SUBPIXELS: f32 = 3.0;
/// The cache of glyph pictures starts afresh past this many bytes.
const MAX_STENCIL_BYTES: usize = 16 << 20;

/// One embedded font in one style. It indexes this thread's cache, so it cannot be sent to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct FaceId(usize, PhantomData<*const ()>);

/// A glyph for a font size of 1, with y pointing down from the baseline.
pub(super) struct Glyph {
    pub(super) advance: f32,
    pub(super) outline: Option<Path>,
}

/// A glyph's pixels, and their corner's offset from the pen.
pub(super) struct Stencil {
    pub(super) left: f32,
    pub(super) top: f32,
    pub(super) mask: Mask,
}

struct Face {
    file: FontFile,
    bold: bool,
    parsed: Option<ttf_parser::Face<'static>>,
}

#[derive(Default)]
pub(super) struct Fonts {
    faces: Vec<Face>,
    by_name: FxHashMap<String, [Option<FaceId>; 4]>,
    glyphs: FxHashMap<(FaceId, char), Rc<Glyph>>,
    stencils: FxHashMap<(FaceId, char, u32, u8), Option<Stencil>>,
    stencil_bytes: usize,
    /// The system's fonts found so far, which are tried before the system is searched again.
    fallbacks: Vec<Face>,
    absent: BTreeSet<char>,
    missed: BTreeSet<char>,
}

thread_local! {
    static FONTS: RefCell<Fonts> = RefCell::default();
}

pub(super) fn with_fonts<T>(work: impl FnOnce(&mut Fonts) -> T) -> T {
    FONTS.with_borrow_mut(work)
}

/// The characters that this thread has drawn as empty boxes since the last call.
pub(crate) fn take_missing_glyphs() -> BTreeSet<char> {
    with_fonts(|fonts| std::mem::take(&mut fonts.missed))
}

impl Face {
    fn new(file: FontFile, bold: bool) -> Self {
        Self {
            file,
            bold,
            parsed: ttf_parser::Face::parse(file.bytes, file.index).ok(),
        }
    }

    fn glyph(&self, character: char) -> Option<Glyph> {
        let face = self.parsed.as_ref()?;
        let id = face.glyph_index(character)?;
        let scale = 1.0 / f32::from(face.units_per_em());
        let mut outline = Outline(PathBuilder::new());
        face.outline_glyph(id, &mut outline);
        Some(Glyph {
            advance: f32::from(face.glyph_hor_advance(id).unwrap_or(0)) * scale,
            outline: outline
                .0
                .finish()
                .and_then(|path| path.transform(Transform::from_scale(scale, -scale))),
        })
    }
}

impl Fonts {
    pub(super) fn face(&mut self, family: &str, bold: bool, italic: bool) -> FaceId {
        let style = usize::from(bold) + 2 * usize::from(italic);
        if let Some(id) = self.by_name.get(family).and_then(|styles| styles[style]) {
            return id;
        }
        let file = fonts::embedded(family, bold, italic);
        let known = self
            .faces
            .iter()
            .position(|face| std::ptr::eq(face.file.bytes, file.bytes));
        let index = known.unwrap_or_else(|| {
            self.faces.push(Face::new(file, bold));
            self.faces.len() - 1
        });
        let id = FaceId(index, PhantomData);
        self.by_name.entry(family.to_owned()).or_default()[style] = Some(id);
        id
    }

    pub(super) fn glyph(&mut self, face: FaceId, character: char) -> Rc<Glyph> {
        if let Some(glyph) = self.glyphs.get(&(face, character)) {
            return glyph.clone();
        }
        let glyph = Rc::new(self.find(face, character).unwrap_or_else(|| {
            self.absent.insert(character);
            empty_box()
        }));
        self.glyphs.insert((face, character), glyph.clone());
        glyph
    }

    fn find(&mut self, face: FaceId, character: char) -> Option<Glyph> {
        match character {
            '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{fe00}'..='\u{fe0f}'
            | '\u{feff}' => {
                return blank(0.0);
            }
            '\u{3000}' => return blank(1.0),
            _ if character.is_control() => return blank(0.0),
            _ => {}
        }
        let bold = self.faces[face.0].bold;
        let plain = self.face("Arial", bold, false);
        let known = [&self.faces[face.0], &self.faces[plain.0]]
            .into_iter()
            .find_map(|face| face.glyph(character));
        if known.is_some() || self.absent.contains(&character) {
            return known;
        }
        let file = fonts::system_with(character, bold)?;
        let same = |face: &Face| std::ptr::eq(face.file.bytes, file.bytes);
        if !self.fallbacks.iter().any(same) {
            self.fallbacks.push(Face::new(file, bold));
        }
        self.fallbacks
            .iter()
            .find(|face| same(face))?
            .glyph(character)
    }

    /// Notes that a character is being drawn, so that a missing one can be reported.
    pub(super) fn note_drawn(&mut self, character: char) {
        if !character.is_ascii() && self.absent.contains(&character) {
            self.missed.insert(character);
        }
    }

    pub(super) fn stencil(
        &mut self,
        face: FaceId,
        character: char,
        size: f32,
        subpixel: u8,
    ) -> Option<&Stencil> {
        let key = (face, character, size.to_bits(), subpixel);
        if !self.stencils.contains_key(&key) {
            if self.stencil_bytes > MAX_STENCIL_BYTES {
                self.stencils.clear();
                self.stencil_bytes = 0;
            }
            let stencil = rasterise(
                &self.glyph(face, character),
                size,
                f32::from(subpixel) / SUBPIXELS,
            );
            self.stencil_bytes += stencil
                .as_ref()
                .map_or(0, |stencil| stencil.mask.data().len());
            self.stencils.insert(key, stencil);
        }
        self.stencils.get(&key)?.as_ref()
    }
}

fn rasterise(glyph: &Glyph, size: f32, shift: f32) -> Option<Stencil> {
    let outline = glyph.outline.as_ref()?;
    let bounds = outline.bounds();
    let (left, top) = (
        (bounds.left() * size).floor(),
        (bounds.top() * size).floor(),
    );
    let (width, height) = (
        bounds.right() * size - left + 2.0,
        bounds.bottom() * size - top + 1.0,
    );
    let mut mask = Mask::new(width as u32, height as u32)?;
    let place = Transform::from_scale(size, size).post_translate(shift - left, -top);
    mask.fill_path(outline, FillRule::Winding, true, place);
    // Sixteen shades look the same as 256, and keep most sheets within a palette, which makes a far smaller file.
    mask.data_mut()
        .iter_mut()
        .for_each(|coverage| *coverage = ((u16::from(*coverage) + 8) / 17 * 17) as u8);
    Some(Stencil { left, top, mask })
}

fn empty_box() -> Glyph {
    let edges = [
        (0.1, -0.7, 0.6, 0.06),
        (0.1, -0.06, 0.6, 0.06),
        (0.1, -0.7, 0.06, 0.7),
        (0.64, -0.7, 0.06, 0.7),
    ];
    let mut path = PathBuilder::new();
    edges
        .iter()
        .filter_map(|&(x, y, w, h)| tiny_skia::Rect::from_xywh(x, y, w, h))
        .for_each(|r| path.push_rect(r));
    Glyph {
        advance: 0.8,
        outline: path.finish(),
    }
}

struct Outline(PathBuilder);

impl ttf_parser::OutlineBuilder for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}

fn blank(advance: f32) -> Option<Glyph> {
    Some(Glyph {
        advance,
        outline: None,
    })
}
