//! A file of any kind but a workbook: its text at once, its pictures on demand.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::office::{self, Word};
use crate::pdf::Pdf;
use crate::{Error, Picture, markdown, picture};

/// The largest file that is opened at all.
const MAX_FILE_BYTES: usize = 200 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Pdf,
    Word,
    Slides,
    Markdown,
    Image,
    Text,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pdf => "PDF",
            Self::Word => "Word document",
            Self::Slides => "slide deck",
            Self::Markdown => "Markdown",
            Self::Image => "image",
            Self::Text => "text",
        })
    }
}

/// Something in a document that can be drawn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Figure {
    /// A page, counted from 1. A scanned one has no text, so only its picture says what it holds.
    Page { number: usize, has_text: bool },
    /// An embedded or linked image, or the file itself if it is an image; counted from 1.
    Image { number: usize },
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Page { number, .. } => write!(f, "page {number}"),
            Self::Image { number } => write!(f, "image {number}"),
        }
    }
}

enum Pages {
    None,
    Pdf(Pdf),
    Word(Word),
}

pub struct Document {
    kind: Kind,
    text: String,
    warnings: Vec<String>,
    pages: Pages,
    /// Image files, still encoded.
    images: Vec<Vec<u8>>,
}

impl Document {
    /// Reads a file. Its content decides its kind where it can, and otherwise the extension of `name` does.
    pub fn open(name: &str, bytes: Vec<u8>) -> Result<Self, Error> {
        check(&bytes)?;
        let extension = Path::new(name)
            .extension()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        if picture::is_image(&bytes) {
            return Self::from_image(bytes);
        }
        if bytes.starts_with(b"%PDF-") {
            return Self::from_pdf(bytes);
        }
        match extension.as_str() {
            "pdf" => Self::from_pdf(bytes),
            "png" | "jpg" | "jpeg" | "gif" | "bmp" | "webp" | "tif" | "tiff" => {
                Self::from_image(bytes)
            }
            "docx" | "docm" | "doc" => Self::from_office(Kind::Word, bytes),
            "pptx" | "pptm" | "ppt" => Self::from_office(Kind::Slides, bytes),
            "md" | "markdown" => Self::from_text(Kind::Markdown, &bytes),
            _ => Self::from_text(Kind::Text, &bytes),
        }
    }

    /// Reads a file as text or Markdown whatever it holds, so that no parser of a binary format runs.
    pub fn open_text(kind: Kind, bytes: &[u8]) -> Result<Self, Error> {
        check(bytes)?;
        Self::from_text(kind, bytes)
    }

    fn new(kind: Kind, text: String) -> Self {
        Self {
            kind,
            text,
            warnings: Vec::new(),
            pages: Pages::None,
            images: Vec::new(),
        }
    }

    fn from_image(bytes: Vec<u8>) -> Result<Self, Error> {
        // Decoded once here, so that a cut-off image is a broken file and not merely a missing picture.
        picture::decode_image(&bytes)?;
        Ok(Self {
            images: vec![bytes],
            ..Self::new(Kind::Image, String::new())
        })
    }

    fn from_pdf(bytes: Vec<u8>) -> Result<Self, Error> {
        let (pdf, text, warnings) = Pdf::read(bytes)?;
        Ok(Self {
            warnings,
            pages: Pages::Pdf(pdf),
            ..Self::new(Kind::Pdf, text)
        })
    }

    fn from_office(kind: Kind, bytes: Vec<u8>) -> Result<Self, Error> {
        let bytes = Arc::<[u8]>::from(bytes);
        let contents = office::read(kind, &bytes)?;
        let pages = if contents.has_pages {
            Pages::Word(Word::new(bytes, &contents.text))
        } else {
            Pages::None
        };
        Ok(Self {
            kind,
            text: contents.text,
            warnings: contents.warnings,
            pages,
            images: contents.images,
        })
    }

    fn from_text(kind: Kind, bytes: &[u8]) -> Result<Self, Error> {
        let (text, _, damaged) = encoding_rs::UTF_8.decode(bytes);
        if text.contains('\0') {
            return Err(Error::Unsupported(
                "this kind of file cannot be read: it is neither text nor a document".into(),
            ));
        }
        let mut document = Self::new(kind, text.replace("\r\n", "\n"));
        if damaged {
            document.warnings.push(
                "the text is not UTF-8, so some characters were lost; save it as UTF-8".into(),
            );
        }
        Ok(document)
    }

    /// Attaches the images that a Markdown file shows. `find` gets a bare file name, never a path, so a link cannot
    /// reach outside the files that the caller offers. Images that it lacks become warnings and are returned.
    pub fn link_images(&mut self, find: impl Fn(&str) -> Option<Vec<u8>>) -> Vec<String> {
        if self.kind != Kind::Markdown {
            return Vec::new();
        }
        let linked = markdown::link_images(&self.text, find);
        self.text = linked.text;
        self.images = linked.images;
        self.warnings.extend(
            linked
                .missing
                .iter()
                .map(|target| format!("the image {target} was not found")),
        );
        linked.missing
    }

    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// All the text. A PDF has `[Page N]` lines and tabs between table cells; Word and slides come as Markdown.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What the file holds that could not be read.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The pages, then the images. The first call on a Word document lays out its pages; if that fails,
    /// [`Self::image_figures`] still works.
    pub fn figures(&self) -> Result<Vec<Figure>, Error> {
        let pages = self.pdf()?.map(Pdf::pages).unwrap_or_default();
        Ok([pages, self.image_figures()].concat())
    }

    /// The images alone, which need no page layout.
    pub fn image_figures(&self) -> Vec<Figure> {
        (1..=self.images.len())
            .map(|number| Figure::Image { number })
            .collect()
    }

    pub fn draw(&self, figure: Figure) -> Result<Picture, Error> {
        let absent = || Error::Failed(format!("draw {figure}: the document has none"));
        match figure {
            Figure::Page { number, .. } => self.pdf()?.ok_or_else(absent)?.draw(number),
            Figure::Image { number } => {
                Picture::from_file(self.images.get(number.wrapping_sub(1)).ok_or_else(absent)?)
            }
        }
    }

    fn pdf(&self) -> Result<Option<&Pdf>, Error> {
        match &self.pages {
            Pages::None => Ok(None),
            Pages::Pdf(pdf) => Ok(Some(pdf)),
            Pages::Word(word) => word.as_pdf().map(Some),
        }
    }
}

fn check(bytes: &[u8]) -> Result<(), Error> {
    if bytes.is_empty() {
        Err(Error::Empty)
    } else if bytes.len() > MAX_FILE_BYTES {
        Err(Error::TooLarge(format!(
            "the file is larger than {} MB",
            MAX_FILE_BYTES >> 20
        )))
    } else if bytes.starts_with(b"version https://git-lfs.github.com/spec/") {
        Err(Error::LfsPointer)
    } else {
        Ok(())
    }
}

impl fmt::Debug for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Document")
            .field("kind", &self.kind)
            .field("warnings", &self.warnings)
            .finish_non_exhaustive()
    }
}
