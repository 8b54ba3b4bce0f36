//! PDF files through `hayro`: pages as text and as pictures.

mod limits;
mod lines;
mod words;

use std::sync::Arc;

use hayro::hayro_interpret::InterpreterSettings;
use hayro::hayro_interpret::font::{FontData, FontQuery};
use hayro::hayro_interpret::hayro_cmap::CidFamily;
use hayro::hayro_syntax::{self, LoadPdfError};
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use image::RgbImage;

use crate::error::{Error, guarded};
use crate::{Figure, Picture, fonts, picture};

/// At 150 dpi the 6-point print of a financial table is legible.
const PIXELS_PER_POINT: f32 = 150.0 / 72.0;
const MAX_PAGES: usize = 2000;

pub(crate) struct Pdf {
    file: hayro_syntax::Pdf,
    page_has_text: Vec<bool>,
}

impl Pdf {
    /// Gives the file, its text and warnings.
    pub(crate) fn read(bytes: Vec<u8>) -> Result<(Self, String, Vec<String>), Error> {
        guarded("read the PDF", || {
            let file = hayro_syntax::Pdf::new(bytes).map_err(|error| match error {
                LoadPdfError::Decryption(_) => Error::Encrypted,
                LoadPdfError::Invalid => {
                    Error::broken("PDF", "it is cut off, damaged or another kind of file")
                }
            })?;
            match file.pages().len() {
                0 => return Err(Error::broken("PDF", "it has no pages")),
                pages if pages > MAX_PAGES => {
                    return Err(Error::TooLarge(format!("more than {MAX_PAGES} pages")));
                }
                _ => limits::check(&file)?,
            }
            let pages: Vec<String> = words::by_page(&file).map(lines::arrange).collect();
            let page_has_text: Vec<bool> = pages.iter().map(|text| !text.is_empty()).collect();
            let numbered = (1..).zip(&pages).filter(|(_, text)| !text.is_empty());
            let text = numbered
                .map(|(number, text)| format!("[Page {number}]\n{text}"))
                .collect::<Vec<_>>()
                .join("\n");
            let warnings = match page_has_text.iter().filter(|has_text| !**has_text).count() {
                0 => Vec::new(),
                bare => vec![format!(
                    "{bare} of {} pages have no text (a scan?); see their pictures",
                    pages.len()
                )],
            };
            Ok((
                Self {
                    file,
                    page_has_text,
                },
                text,
                warnings,
            ))
        })
    }

    pub(crate) fn pages(&self) -> Vec<Figure> {
        (1..)
            .zip(&self.page_has_text)
            .map(|(number, &has_text)| Figure::Page { number, has_text })
            .collect()
    }

    pub(crate) fn draw(&self, number: usize) -> Result<Picture, Error> {
        let failed = |why: &str| Error::Failed(format!("draw page {number}: {why}"));
        guarded("draw the page", || {
            let page = self
                .file
                .pages()
                .get(number.wrapping_sub(1))
                .ok_or_else(|| failed("there is none"))?;
            let (width, height) = page.render_dimensions();
            let scale = PIXELS_PER_POINT.min(picture::MAX_SIDE as f32 / width.max(height));
            if !(width * scale >= 1.0 && height * scale >= 1.0) {
                return Err(failed("it has no area"));
            }
            let size = PixmapSettings {
                x_scale: scale,
                y_scale: scale,
                bg_color: WHITE,
            };
            let pixmap = hayro::render(
                page,
                &RenderCache::new(),
                &settings(),
                &RenderSettings::default(),
                &size,
            );
            let rgb = pixmap
                .data()
                .iter()
                .flat_map(|pixel| [pixel.r, pixel.g, pixel.b])
                .collect();
            let pixels = RgbImage::from_raw(pixmap.width().into(), pixmap.height().into(), rgb);
            Picture::compact(&pixels.ok_or_else(|| failed("its size is wrong"))?)
        })
    }
}

/// East Asian PDFs often leave their fonts out and expect the reader to have one.
fn settings() -> InterpreterSettings {
    let standard = InterpreterSettings::default();
    let standard_font = standard.font_resolver.clone();
    let font_resolver = Arc::new(move |query: &FontQuery| {
        let FontQuery::Fallback(wanted) = query else {
            return standard_font(query);
        };
        let sample = match wanted
            .character_collection
            .as_ref()
            .map(|collection| &collection.family)
        {
            Some(CidFamily::AdobeGB1 | CidFamily::AdobeCNS1) => '中',
            Some(CidFamily::AdobeJapan1) => 'あ',
            Some(CidFamily::AdobeKorea1) => '한',
            _ => return standard_font(query),
        };
        let found = fonts::system_with(sample, wanted.is_bold);
        found
            .map(|file| (Arc::new(file.bytes) as FontData, file.index))
            .or_else(|| standard_font(query))
    });
    InterpreterSettings {
        font_resolver,
        ..standard
    }
}
