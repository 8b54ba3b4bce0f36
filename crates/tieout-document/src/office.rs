//! Word documents and slide decks: text through `office_oxide`, and Word's pages through `rdocx`.

use std::io::{self, Cursor, Read};
use std::sync::{Arc, OnceLock};

use office_oxide::DocumentFormat;
use zip::ZipArchive;

use crate::error::{Error, guarded};
use crate::pdf::Pdf;
use crate::{Kind, picture};

const MAX_EXPANDED_BYTES: u64 = 256 << 20;
/// The readers build a tree several times the size of the XML. A 1,000-page report has about 20 MB.
const MAX_XML_BYTES: u64 = 48 << 20;
const MAX_PARTS: usize = 20_000;
/// Laying out pages takes time for all of them, though a prompt holds a few dozen.
const MAX_LAID_OUT_CHARS: usize = 600_000;

pub(crate) struct Contents {
    pub(crate) text: String,
    pub(crate) warnings: Vec<String>,
    pub(crate) images: Vec<Vec<u8>>,
    pub(crate) has_pages: bool,
}

pub(crate) fn read(kind: Kind, bytes: &Arc<[u8]>) -> Result<Contents, Error> {
    let what = if kind == Kind::Word {
        "Word document"
    } else {
        "slide deck"
    };
    let zipped = bytes.starts_with(b"PK");
    let format = match (kind, zipped) {
        (Kind::Word, true) => DocumentFormat::Docx,
        (Kind::Word, false) => DocumentFormat::Doc,
        (_, true) => DocumentFormat::Pptx,
        (_, false) => DocumentFormat::Ppt,
    };
    let has_pages = format == DocumentFormat::Docx;
    let mut contents = Contents {
        text: String::new(),
        warnings: Vec::new(),
        images: Vec::new(),
        has_pages,
    };
    if zipped {
        read_archive(what, bytes, &mut contents)?;
    }
    guarded("read the document", || {
        let document = office_oxide::Document::from_reader(Cursor::new(bytes.clone()), format)
            .map_err(|error| {
                let detail = error.to_string();
                if detail.contains("encrypted") {
                    Error::Encrypted
                } else {
                    Error::broken(what, detail)
                }
            })?;
        contents.text = document.to_markdown();
        let losses = document
            .damage()
            .into_iter()
            .filter(|damage| damage.is_loss());
        contents.warnings.extend(losses.map(|damage| damage.detail));
        Ok(())
    })?;
    if !has_pages {
        contents.warnings.push(format!(
            "only the text of this {what} is read: its pages and images are not drawn"
        ));
    }
    Ok(contents)
}

/// Expands every part within the limits, since declared sizes can lie, and keeps a Word document's images.
fn read_archive(what: &'static str, bytes: &[u8], contents: &mut Contents) -> Result<(), Error> {
    let mut archive =
        ZipArchive::new(Cursor::new(bytes)).map_err(|error| Error::broken(what, error))?;
    if archive.len() > MAX_PARTS {
        return Err(Error::TooLarge(format!(
            "the file has more than {MAX_PARTS} parts"
        )));
    }
    let (mut total, mut xml) = (0, 0);
    for index in 0..archive.len() {
        // The reader of the text reports a damaged part that matters.
        let Ok(part) = archive.by_index(index) else {
            continue;
        };
        let name = String::from_utf8_lossy(part.name_raw()).to_lowercase();
        let mut part = part.take(MAX_EXPANDED_BYTES - total + 1);
        let allowed = part.limit();
        if name.starts_with("word/media/") && !name.ends_with('/') {
            let mut image = Vec::new();
            if part.read_to_end(&mut image).is_ok() && picture::is_image(&image) {
                contents.images.push(image);
            } else {
                contents.warnings.push(format!(
                    "the embedded image {name} is of a kind that is not drawn"
                ));
            }
        } else {
            let _ = io::copy(&mut part, &mut io::sink());
        }
        let size = allowed - part.limit();
        total += size;
        xml += if name.ends_with(".xml") { size } else { 0 };
        if total > MAX_EXPANDED_BYTES || xml > MAX_XML_BYTES {
            let (all, text) = (MAX_EXPANDED_BYTES >> 20, MAX_XML_BYTES >> 20);
            return Err(Error::TooLarge(format!(
                "the file expands to more than {all} MB, or {text} MB of XML"
            )));
        }
    }
    Ok(())
}

/// A docx file, laid out as a PDF when its pages are first wanted.
#[cfg_attr(not(feature = "word-pages"), expect(dead_code))]
pub(crate) struct Word {
    bytes: Arc<[u8]>,
    too_long: bool,
    needs_system_fonts: bool,
    pdf: OnceLock<Result<Pdf, Error>>,
}

impl Word {
    pub(crate) fn new(bytes: Arc<[u8]>, text: &str) -> Self {
        // The embedded fonts give the same pages on any machine, but hold no East Asian script.
        let needs_system_fonts = text.chars().any(|c| matches!(c, '\u{2e80}'..='\u{d7ff}'));
        Self {
            bytes,
            too_long: text.chars().count() > MAX_LAID_OUT_CHARS,
            needs_system_fonts,
            pdf: OnceLock::new(),
        }
    }

    pub(crate) fn as_pdf(&self) -> Result<&Pdf, Error> {
        self.pdf
            .get_or_init(|| guarded("lay out the pages", || self.lay_out()))
            .as_ref()
            .map_err(Error::clone)
    }

    fn lay_out(&self) -> Result<Pdf, Error> {
        if self.too_long {
            return Err(not_laid_out(format!(
                "the document has more than {MAX_LAID_OUT_CHARS} characters"
            )));
        }
        let bytes = self.pdf_bytes()?;
        let (pdf, ..) = Pdf::read(bytes).map_err(not_laid_out)?;
        Ok(pdf)
    }

    #[cfg(feature = "word-pages")]
    fn pdf_bytes(&self) -> Result<Vec<u8>, Error> {
        let word = rdocx::Document::from_bytes(&self.bytes).map_err(not_laid_out)?;
        if self.needs_system_fonts {
            word.to_pdf().map_err(not_laid_out)
        } else {
            word.to_pdf_deterministic().map_err(not_laid_out)
        }
    }

    #[cfg(not(feature = "word-pages"))]
    fn pdf_bytes(&self) -> Result<Vec<u8>, Error> {
        Err(not_laid_out(
            "this tieout was built without them; install it again with `--features word-pages`",
        ))
    }
}

fn not_laid_out(detail: impl std::fmt::Display) -> Error {
    Error::Failed(format!("lay out the pages: {detail}"))
}
