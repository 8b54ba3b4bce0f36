//! How a cell looks. Theme and palette colours are resolved on reading, so equal looks compare equal.

use std::fmt;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Color(pub u8, pub u8, pub u8);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Style {
    /// The format code; empty for General.
    pub number_format: String,
    pub font: Font,
    pub fill: Option<Fill>,
    pub borders: Borders,
    pub alignment: Alignment,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Font {
    pub name: String,
    /// In points.
    pub size: f32,
    pub bold: bool,
    pub italic: bool,
    pub underline: Underline,
    pub strike: bool,
    /// `None` is the automatic colour.
    pub color: Option<Color>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Underline {
    #[default]
    None,
    Single,
    Double,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fill {
    /// The whole cell's colour for a solid fill, else the pattern's.
    pub color: Color,
    /// The pattern's name in the file, such as `gray125`, and the colour behind it. `None` is solid.
    pub pattern: Option<(String, Color)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Borders {
    pub left: Option<Border>,
    pub right: Option<Border>,
    pub top: Option<Border>,
    pub bottom: Option<Border>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Border {
    pub line: Line,
    pub color: Color,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    Hair,
    Dotted,
    Dashed,
    Thin,
    MediumDashed,
    Medium,
    Thick,
    Double,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Alignment {
    pub horizontal: Horizontal,
    pub vertical: Vertical,
    pub wrap: bool,
    pub shrink: bool,
    pub indent: u8,
    /// As in the file: 1 to 90 is degrees up, 91 to 180 is 90 plus degrees down, 255 is stacked.
    pub rotation: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Horizontal {
    #[default]
    General,
    Left,
    Center,
    Right,
    Fill,
    Justify,
    /// Centred over this cell and the empty ones to its right that have this alignment too.
    CenterAcross,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vertical {
    Top,
    Center,
    #[default]
    Bottom,
}

/// What a conditional format lays over a cell's own style.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StyleOverlay {
    pub number_format: Option<String>,
    pub bold: Option<bool>,
    pub italic: Option<bool>,
    pub underline: Option<Underline>,
    pub strike: Option<bool>,
    pub font_color: Option<Color>,
    pub fill: Option<Color>,
    pub borders: Borders,
}

impl Color {
    pub const BLACK: Self = Self(0, 0, 0);
    pub const WHITE: Self = Self(255, 255, 255);

    /// Reads `RRGGBB` or `AARRGGBB`; Excel ignores the alpha.
    pub fn from_hex(hex: &str) -> Option<Self> {
        u32::from_str_radix(hex.trim(), 16).ok().map(Self::from_rgb)
    }

    pub const fn from_rgb(rgb: u32) -> Self {
        Self((rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8)
    }

    /// Excel's default palette, which old files and `[Color10]` formats index.
    pub(crate) fn from_palette(index: usize) -> Option<Self> {
        const PALETTE: [u32; 56] = [
            0x000000, 0xFFFFFF, 0xFF0000, 0x00FF00, 0x0000FF, 0xFFFF00, 0xFF00FF, 0x00FFFF,
            0x800000, 0x008000, 0x000080, 0x808000, 0x800080, 0x008080, 0xC0C0C0, 0x808080,
            0x9999FF, 0x993366, 0xFFFFCC, 0xCCFFFF, 0x660066, 0xFF8080, 0x0066CC, 0xCCCCFF,
            0x000080, 0xFF00FF, 0xFFFF00, 0x00FFFF, 0x800080, 0x800000, 0x008080, 0x0000FF,
            0x00CCFF, 0xCCFFFF, 0xCCFFCC, 0xFFFF99, 0x99CCFF, 0xFF99CC, 0xCC99FF, 0xFFCC99,
            0x3366FF, 0x33CCCC, 0x99CC00, 0xFFCC00, 0xFF9900, 0xFF6600, 0x666699, 0x969696,
            0x003366, 0x339966, 0x003300, 0x333300, 0x993300, 0x993366, 0x333399, 0x333333,
        ];
        // The first eight entries stand twice.
        PALETTE
            .get(index.checked_sub(8).unwrap_or(index))
            .copied()
            .map(Self::from_rgb)
    }

    /// Darkens (towards -1) or lightens (towards 1), as Excel tints a theme colour.
    pub fn tinted(self, tint: f64) -> Self {
        self.with_lightness(|lightness| {
            if tint < 0.0 {
                lightness * (1.0 + tint)
            } else {
                lightness * (1.0 - tint) + tint
            }
        })
    }

    /// Changes the HSL lightness (0 to 1) and keeps hue and saturation.
    pub fn with_lightness(self, change: impl FnOnce(f64) -> f64) -> Self {
        let channels = [self.0, self.1, self.2].map(|channel| f64::from(channel) / 255.0);
        let old = (channels.into_iter().fold(0.0, f64::max)
            + channels.into_iter().fold(1.0, f64::min))
            / 2.0;
        let new = change(old).clamp(0.0, 1.0);
        let chroma = |lightness: f64| 1.0 - (2.0 * lightness - 1.0).abs();
        let scale = if chroma(old) > 0.0 {
            chroma(new) / chroma(old)
        } else {
            0.0
        };
        let [red, green, blue] =
            channels.map(|channel| ((new + (channel - old) * scale) * 255.0).round() as u8);
        Self(red, green, blue)
    }
}

impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:02X}{:02X}{:02X}", self.0, self.1, self.2)
    }
}

impl Default for Font {
    fn default() -> Self {
        let name = "Calibri".into();
        Self {
            name,
            size: 11.0,
            bold: false,
            italic: false,
            underline: Underline::None,
            strike: false,
            color: None,
        }
    }
}

/// The twelve theme colours, in the order that cells index them: light 1, dark 1, light 2, dark 2, six accents,
/// link, followed link.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Theme(pub [Color; 12]);

impl Theme {
    /// The accent colours, which charts and table styles cycle through.
    pub fn accent(&self, index: usize) -> Color {
        self.0[4 + index % 6]
    }
}

impl Default for Theme {
    fn default() -> Self {
        let office = [
            0xFFFFFF, 0x000000, 0xE7E6E6, 0x44546A, 0x4472C4, 0xED7D31, 0xA5A5A5, 0xFFC000,
            0x5B9BD5, 0x70AD47, 0x0563C1, 0x954F72,
        ];
        Self(office.map(Color::from_rgb))
    }
}
