//! A request's JSON with its images kept apart, and encoded piece by piece as they are sent.
//!
//! Screenshots are nearly all of a request. This way they are neither copied nor scanned for characters to escape.

use std::sync::LazyLock;

use bytes::Bytes;
use serde_json::Value;

use super::Image;

/// Stands for image data in the JSON. It is random, so no text in a request can hold it.
static MARK: LazyLock<String> = LazyLock::new(|| format!("{:032x}", fastrand::u128(..)));

/// A multiple of three, so that the encoded pieces join up without padding.
const PIECE: usize = 3 * 32 * 1024;

/// Collects the images of a request while its JSON is built.
#[derive(Default)]
pub(super) struct Images(Vec<Bytes>);

impl Images {
    /// The text to put where the image's base64 belongs.
    pub(super) fn base64(&mut self, image: &Image) -> String {
        self.0.push(image.bytes.clone());
        format!("{mark}{}{mark}", self.0.len() - 1, mark = *MARK)
    }

    pub(super) fn data_url(&mut self, image: &Image) -> String {
        format!("data:{};base64,{}", image.media_type, self.base64(image))
    }
}

#[derive(Clone)]
pub(crate) struct Body(Vec<Segment>);

#[derive(Clone)]
enum Segment {
    Json(Bytes),
    Image(Bytes),
}

impl Segment {
    /// As it is sent, so an image counts in base64.
    fn len(&self) -> usize {
        match self {
            Self::Json(json) => json.len(),
            Self::Image(piece) => piece.len().div_ceil(3) * 4,
        }
    }
}

impl Body {
    pub(super) fn new(json: &Value, images: &Images) -> Self {
        let mut segments = Vec::new();
        for (position, text) in json.to_string().split(MARK.as_str()).enumerate() {
            // Every second piece stood between two marks, and is an image's number.
            let image = if position % 2 == 1 {
                text.parse()
                    .ok()
                    .and_then(|index: usize| images.0.get(index))
            } else {
                None
            };
            match image {
                Some(image) => segments.extend(
                    image
                        .chunks(PIECE)
                        .map(|piece| Segment::Image(image.slice_ref(piece))),
                ),
                None => segments.push(Segment::Json(Bytes::copy_from_slice(text.as_bytes()))),
            }
        }
        Self(segments)
    }

    pub(crate) fn len(&self) -> usize {
        self.0.iter().map(Segment::len).sum()
    }

    /// The length without images.
    pub(crate) fn text_len(&self) -> usize {
        self.0
            .iter()
            .map(|segment| {
                if let Segment::Json(json) = segment {
                    json.len()
                } else {
                    0
                }
            })
            .sum()
    }

    pub(crate) fn pieces(&self) -> impl Iterator<Item = Bytes> + Send + use<> {
        self.0.clone().into_iter().map(|segment| match segment {
            Segment::Json(json) => json,
            Segment::Image(piece) => base64_simd::STANDARD.encode_type::<Vec<u8>>(&piece).into(),
        })
    }
}
