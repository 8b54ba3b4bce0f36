//! What a model's coordinates mean. It is a setting, because one point cannot reveal it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The bounds on an image's area in Qwen's resizing rule, as OpenCUA and UI-TARS set them.
const LARGEST_AREA: f64 = 12_845_056.0;
const SMALLEST_AREA: f64 = 3136.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Space {
    /// 0 to 1000 on each axis.
    #[default]
    Grid,
    Pixels,
    /// 0 to 1 on each axis.
    Fractions,
    /// Pixels after each side is rounded to a multiple of this factor.
    Resized(u32),
    /// Pixels of an image of this width and height.
    Fixed(u32, u32),
}

impl Space {
    /// Tried when looking for a wrong setting.
    pub(crate) const USUAL: [Self; 5] = [
        Self::Grid,
        Self::Pixels,
        Self::Fractions,
        Self::Resized(28),
        Self::Fixed(1456, 812),
    ];

    /// The coordinates of the screen's bottom right corner.
    pub(super) fn extent(self, screen: Option<(u32, u32)>) -> Option<(f64, f64)> {
        let screen = screen
            .filter(|&(width, height)| width > 0 && height > 0)
            .map(|(w, h)| (f64::from(w), f64::from(h)));
        match self {
            Self::Grid => Some((1000.0, 1000.0)),
            Self::Fractions => Some((1.0, 1.0)),
            Self::Pixels => screen,
            Self::Resized(factor) => screen.map(|screen| resize(screen, f64::from(factor))),
            Self::Fixed(width, height) => Some((f64::from(width), f64::from(height))),
        }
    }
}

fn resize((width, height): (f64, f64), factor: f64) -> (f64, f64) {
    let nearest = [width, height].map(|side| to_multiple(side, factor, f64::round_ties_even));
    let (area, round): (f64, fn(f64) -> f64) = match nearest[0] * nearest[1] {
        area if area > LARGEST_AREA => (LARGEST_AREA, f64::floor),
        area if area < SMALLEST_AREA => (SMALLEST_AREA, f64::ceil),
        _ => return nearest.into(),
    };
    let scale = (area / (width * height)).sqrt();
    [width, height]
        .map(|side| to_multiple(side * scale, factor, round))
        .into()
}

fn to_multiple(side: f64, factor: f64, round: fn(f64) -> f64) -> f64 {
    round(side / factor).max(1.0) * factor
}

fn positive(digits: &str) -> Option<u32> {
    digits.parse().ok().filter(|number| *number > 0)
}

impl FromStr for Space {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let space = match text.trim().to_lowercase().as_str() {
            "grid" => Some(Self::Grid),
            "pixels" => Some(Self::Pixels),
            "fractions" => Some(Self::Fractions),
            "resized" => Some(Self::Resized(28)),
            other => other
                .strip_prefix("resized-")
                .and_then(positive)
                .map(Self::Resized)
                .or_else(|| {
                    let (width, height) = other.split_once('x')?;
                    Some(Self::Fixed(positive(width)?, positive(height)?))
                }),
        };
        space.ok_or_else(|| {
            format!("{text:?} is no coordinate space; use grid, pixels, fractions, resized, resized-32 or a size such as 1456x812")
        })
    }
}

impl fmt::Display for Space {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Grid => out.write_str("grid"),
            Self::Pixels => out.write_str("pixels"),
            Self::Fractions => out.write_str("fractions"),
            Self::Resized(28) => out.write_str("resized"),
            Self::Resized(factor) => write!(out, "resized-{factor}"),
            Self::Fixed(width, height) => write!(out, "{width}x{height}"),
        }
    }
}

impl TryFrom<String> for Space {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Space> for String {
    fn from(space: Space) -> Self {
        space.to_string()
    }
}
