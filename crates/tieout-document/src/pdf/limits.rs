//! Refuses a PDF whose streams would expand past our limits, before `hayro` expands them in memory.

use std::io::{self, Read};

use flate2::read::ZlibDecoder;
use hayro::hayro_syntax::object::{Object, Stream};
use hayro::hayro_syntax::{Filter, Pdf};

use crate::Error;
use crate::picture::MAX_PIXELS;

const MAX_IMAGE_BYTES: u64 = 3 * MAX_PIXELS;
/// For all page contents, fonts and the like together.
const MAX_OTHER_BYTES: u64 = 256 << 20;
/// The most that one round of deflate can shrink anything.
const BEST_RATIO: u64 = 1032;

pub(super) fn check(pdf: &Pdf) -> Result<(), Error> {
    let mut left = MAX_OTHER_BYTES;
    for object in pdf.objects() {
        let Object::Stream(stream) = object else {
            continue;
        };
        let side = |key: &[u8]| stream.dict().get::<f64>(key);
        let fits = match side(b"Width").zip(side(b"Height")) {
            Some((width, height)) => {
                // A scan in black and white takes an eighth of a byte a pixel, and is often at 600 dpi or more.
                let allowed = if side(b"BitsPerComponent").is_none_or(|bits| bits == 1.0) {
                    2
                } else {
                    1
                };
                width * height <= (allowed * MAX_PIXELS) as f64 && image_fits(&stream)
            }
            None => left
                .checked_sub(expanded_size(&stream, left))
                .map(|rest| left = rest)
                .is_some(),
        };
        if !fits {
            let (megabytes, megapixels) = (MAX_OTHER_BYTES >> 20, MAX_PIXELS / 1_000_000);
            return Err(Error::TooLarge(format!(
                "the PDF expands to more than {megabytes} MB, or has an image of more than {megapixels} million pixels"
            )));
        }
    }
    Ok(())
}

fn image_fits(stream: &Stream<'_>) -> bool {
    let surely_small = stream.filters().len() < 2
        && stream.raw_data().len() as u64 * BEST_RATIO <= MAX_IMAGE_BYTES;
    surely_small || expanded_size(stream, MAX_IMAGE_BYTES) <= MAX_IMAGE_BYTES
}

/// Counts, without keeping them, the bytes behind the stream's leading rounds of deflate, up to just past `limit`.
fn expanded_size(stream: &Stream<'_>, limit: u64) -> u64 {
    let raw = stream.raw_data();
    let mut reader: Box<dyn Read> = Box::new(&raw[..]);
    for _ in stream
        .filters()
        .iter()
        .take_while(|filter| **filter == Filter::FlateDecode)
    {
        reader = Box::new(ZlibDecoder::new(reader));
    }
    let mut counted = reader.take(limit + 1);
    // A damaged stream counts as far as it goes.
    let _ = io::copy(&mut counted, &mut io::sink());
    limit + 1 - counted.limit()
}
