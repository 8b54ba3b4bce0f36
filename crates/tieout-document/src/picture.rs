//! Encoded images, in the types and sizes that every provider accepts.

use std::io::Cursor;

use image::codecs::jpeg::JpegEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits, RgbImage};
use rustc_hash::FxHashMap;

use crate::error::{Error, guarded};

/// Anthropic refuses a longer side once a request holds more than 20 images.
pub(crate) const MAX_SIDE: u32 = 2000;
/// Past this size a picture is tried as JPEG too, so that 40 of them fit in one request.
const LARGE_BYTES: usize = 500_000;
/// A page scanned at 600 dpi has 35 million pixels.
pub(crate) const MAX_PIXELS: u64 = 64_000_000;

/// A PNG or JPEG of at most 2,000 pixels a side.
#[derive(Clone, PartialEq, Eq)]
pub struct Picture {
    pub bytes: Vec<u8>,
    pub width: u32,
    pub height: u32,
}

impl Picture {
    /// Encodes pixels without loss, so that small print stays sharp.
    pub fn png(pixels: &RgbImage) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        write_png(pixels, &mut bytes)
            .map_err(|error| Error::Failed(format!("encode a picture: {error}")))?;
        Ok(Self {
            bytes,
            width: pixels.width(),
            height: pixels.height(),
        })
    }

    /// Encodes pixels as PNG, or as JPEG where they are a photograph or a scan.
    pub(crate) fn compact(pixels: &RgbImage) -> Result<Self, Error> {
        let png = Self::png(pixels)?;
        if png.bytes.len() <= LARGE_BYTES {
            return Ok(png);
        }
        let mut bytes = Vec::new();
        let encoded = pixels.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, 85));
        Ok(if encoded.is_ok() && bytes.len() < png.bytes.len() {
            Self { bytes, ..png }
        } else {
            png
        })
    }

    /// Passes an image file through if providers accept it as it is, and otherwise converts and shrinks it.
    pub(crate) fn from_file(bytes: &[u8]) -> Result<Self, Error> {
        let (image, turned) = decode(bytes)?;
        let (width, height) = (image.width(), image.height());
        let accepted = matches!(
            image::guess_format(bytes),
            Ok(ImageFormat::Png | ImageFormat::Jpeg)
        );
        let fits = width.max(height) <= MAX_SIDE;
        // Providers differ in what they put behind a transparent image, and black hides black text.
        if accepted && fits && !turned && !image.has_alpha() && bytes.len() <= LARGE_BYTES {
            return Ok(Self {
                bytes: bytes.to_vec(),
                width,
                height,
            });
        }
        Self::compact(&on_white(if fits {
            image
        } else {
            image.thumbnail(MAX_SIDE, MAX_SIDE)
        }))
    }

    pub fn media_type(&self) -> &'static str {
        if self.is_png() {
            "image/png"
        } else {
            "image/jpeg"
        }
    }

    pub fn extension(&self) -> &'static str {
        if self.is_png() { "png" } else { "jpg" }
    }

    fn is_png(&self) -> bool {
        self.bytes.starts_with(b"\x89PNG")
    }
}

impl std::fmt::Debug for Picture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} of {}x{}", self.media_type(), self.width, self.height)
    }
}

fn write_png(pixels: &RgbImage, out: &mut Vec<u8>) -> Result<(), png::EncodingError> {
    let mut encoder = png::Encoder::new(out, pixels.width(), pixels.height());
    // Print repeats its glyphs exactly, which deflate finds best in unfiltered rows.
    encoder.set_deflate_compression(png::DeflateCompression::Level(2));
    encoder.set_filter(png::Filter::NoFilter);
    let indexed = as_indexed(pixels);
    encoder.set_color(if indexed.is_some() {
        png::ColorType::Indexed
    } else {
        png::ColorType::Rgb
    });
    let (palette, indexes) = indexed.unzip();
    palette
        .into_iter()
        .for_each(|palette| encoder.set_palette(palette));
    encoder
        .write_header()?
        .write_image_data(indexes.as_deref().unwrap_or(pixels))
}

/// A palette and each pixel's place in it, if there are at most 256 colours: a third of the bytes to compress.
fn as_indexed(pixels: &RgbImage) -> Option<(Vec<u8>, Vec<u8>)> {
    let (colors, _) = pixels.as_chunks::<3>();
    let (mut palette, mut places) = (Vec::new(), FxHashMap::default());
    let mut indexes = Vec::with_capacity(colors.len());
    for run in colors.chunk_by(|a, b| a == b) {
        let [red, green, blue] = run[0];
        let place = *places
            .entry(u32::from_le_bytes([red, green, blue, 0]))
            .or_insert_with(|| {
                palette.extend(run[0]);
                palette.len() / 3 - 1
            });
        indexes.resize(indexes.len() + run.len(), u8::try_from(place).ok()?);
    }
    Some((palette, indexes))
}

/// Whether the content alone proves an image. A bitmap's mark, `BM`, also starts ordinary text.
pub(crate) fn is_image(bytes: &[u8]) -> bool {
    use ImageFormat::{Gif, Jpeg, Png, Tiff, WebP};
    matches!(
        image::guess_format(bytes),
        Ok(Png | Jpeg | Gif | WebP | Tiff)
    )
}

/// Decodes an image file of any supported type, upright, refusing one that would expand past the limit.
pub fn decode_image(bytes: &[u8]) -> Result<DynamicImage, Error> {
    decode(bytes).map(|(image, _)| image)
}

/// Also says whether the image had to be turned upright.
fn decode(bytes: &[u8]) -> Result<(DynamicImage, bool), Error> {
    let failed = |error| match error {
        ImageError::Limits(_) => too_large(),
        other => Error::broken("image", other),
    };
    guarded("decode the image", || {
        let mut reader = ImageReader::new(Cursor::new(bytes));
        reader.set_format(image::guess_format(bytes).map_err(failed)?);
        let mut limits = Limits::default();
        limits.max_alloc = Some(MAX_PIXELS * 4);
        reader.limits(limits);
        let mut decoder = reader.into_decoder().map_err(failed)?;
        let (width, height) = decoder.dimensions();
        if u64::from(width) * u64::from(height) > MAX_PIXELS
            || decoder.total_bytes() > MAX_PIXELS * 4
        {
            return Err(too_large());
        }
        let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
        let mut image = DynamicImage::from_decoder(decoder).map_err(failed)?;
        image.apply_orientation(orientation);
        Ok((image, orientation != Orientation::NoTransforms))
    })
}

fn too_large() -> Error {
    Error::TooLarge(format!(
        "the image has more than {} million pixels",
        MAX_PIXELS / 1_000_000
    ))
}

fn on_white(image: DynamicImage) -> RgbImage {
    if !image.has_alpha() {
        return image.into_rgb8();
    }
    let image = image.into_rgba8();
    RgbImage::from_fn(image.width(), image.height(), |x, y| {
        let [red, green, blue, alpha] = image.get_pixel(x, y).0.map(u32::from);
        image::Rgb(
            [red, green, blue].map(|channel| ((channel * alpha + 255 * (255 - alpha)) / 255) as u8),
        )
    })
}
