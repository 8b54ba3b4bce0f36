//! What a run would send and cost, worked out without sending it.

use std::path::Path;

use crate::chat::{Body, Prepared};
use crate::{Error, Model, Request, Usage, files, http};

/// Assumed for each reply, unless the output cap is lower.
const REPLY_TOKENS: u64 = 500;
const BYTES_PER_TOKEN: usize = 4;

/// The calls to one model that the journal does not answer yet.
#[derive(Clone, Default)]
pub struct Plan {
    pub calls: usize,
    pub upload_bytes: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// `None` without prices.
    pub dollars: Option<f64>,
    /// Where the calls would go.
    pub address: Option<String>,
    first: Option<Body>,
}

impl Plan {
    /// `share` is the part of the usual price that the call would cost.
    pub(super) fn add(
        &mut self,
        model: &Model,
        request: &Request,
        prepared: &Prepared,
        share: f64,
    ) {
        let usage = estimate(model, request, prepared);
        self.add_upload(prepared.body.len());
        self.input_tokens += usage.input_tokens.unwrap_or(0);
        self.output_tokens += usage.output_tokens.unwrap_or(0);
        self.dollars = model
            .price(usage)
            .map(|price| price * share + self.dollars.unwrap_or(0.0));
        self.address
            .get_or_insert_with(|| http::public_address(&prepared.url));
        self.first.get_or_insert_with(|| prepared.body.clone());
    }

    pub(super) fn add_upload(&mut self, bytes: usize) {
        self.calls += 1;
        self.upload_bytes += bytes as u64;
    }

    /// Saves the body of the first request, byte for byte. False if there is none.
    pub fn save_first_request(&self, path: &Path) -> Result<bool, Error> {
        let Some(body) = &self.first else {
            return Ok(false);
        };
        files::replace_with(path, |out| {
            body.pieces().try_for_each(|piece| out.write_all(&piece))
        })?;
        Ok(true)
    }
}

pub(super) fn estimate(model: &Model, request: &Request, prepared: &Prepared) -> Usage {
    let images: u64 = request
        .images()
        .map(|image| image_tokens(model.id(), image.size()))
        .sum();
    Usage {
        input_tokens: Some(images + prepared.body.text_len().div_ceil(BYTES_PER_TOKEN) as u64),
        output_tokens: Some(
            model
                .options
                .max_tokens
                .map_or(REPLY_TOKENS, |cap| cap.min(REPLY_TOKENS)),
        ),
    }
}

/// By the makers' published rules. Models that we do not know are assumed to use 32-pixel patches.
fn image_tokens(model: &str, size: Option<(u32, u32)>) -> u64 {
    let (width, height) = size.unwrap_or((1024, 1024));
    let patches = |side: u32| u64::from(width.div_ceil(side)) * u64::from(height.div_ceil(side));
    if model.contains("claude") {
        patches(28).min(4784)
    } else if model.contains("gemini") {
        1120
    } else if model.contains("gpt-4") {
        let (long, short) = (f64::from(width.max(height)), f64::from(width.min(height)));
        let scale = (2048.0 / long).min(768.0 / short).min(1.0);
        85 + 170 * ((long * scale / 512.0).ceil() * (short * scale / 512.0).ceil()) as u64
    } else {
        (patches(32).min(2500) * 6).div_ceil(5)
    }
}

#[cfg(test)]
mod tests {
    use super::image_tokens;

    #[test]
    fn a_screenshot_costs_what_the_makers_rules_give() {
        let tokens = ["gpt-4o", "gpt-5.2", "claude-opus-4-7"]
            .map(|model| image_tokens(model, Some((1664, 928))));
        assert_eq!(tokens, [1105, 1810, 2040]);
    }
}
