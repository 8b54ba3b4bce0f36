//! The images that a Markdown file shows.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use pulldown_cmark::{Event, Parser, Tag};

/// More than any prompt could hold.
const MAX_IMAGES: usize = 200;

pub(crate) struct Linked {
    /// The text, with each inline image's data replaced by its number.
    pub(crate) text: String,
    pub(crate) images: Vec<Vec<u8>>,
    pub(crate) missing: Vec<String>,
}

pub(crate) fn link_images(text: &str, find: impl Fn(&str) -> Option<Vec<u8>>) -> Linked {
    let mut linked = Linked {
        text: text.to_owned(),
        images: Vec::new(),
        missing: Vec::new(),
    };
    let mut seen = Vec::new();
    for event in Parser::new(text) {
        let Event::Start(Tag::Image {
            dest_url: target, ..
        }) = event
        else {
            continue;
        };
        if seen.contains(&target) {
            continue;
        }
        if seen.len() == MAX_IMAGES {
            linked.missing.push(format!("after the first {MAX_IMAGES}"));
            break;
        }
        if let Some((_, data)) = target
            .strip_prefix("data:")
            .and_then(|rest| rest.split_once(";base64,"))
        {
            match BASE64_STANDARD.decode(data) {
                Ok(image) => linked.images.push(image),
                Err(_) => linked.missing.push("written inline".into()),
            }
            linked.text = linked
                .text
                .replace(target.as_ref(), &format!("image {}", linked.images.len()));
        } else {
            match base_name(&target).and_then(|name| find(&name)) {
                Some(image) => linked.images.push(image),
                None => linked.missing.push(target.to_string()),
            }
        }
        seen.push(target);
    }
    linked
}

fn base_name(target: &str) -> Option<String> {
    let path = percent_decode_str(target.split(['?', '#']).next()?).decode_utf8_lossy();
    let name = path.rsplit(['/', '\\', ':']).next()?;
    (!matches!(name, "" | "." | "..")).then(|| name.to_owned())
}
