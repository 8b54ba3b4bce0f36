//! The theme and the style sheet.

use rustc_hash::FxHashMap;

use super::xml::Element;
use crate::model::{
    Alignment, Border, Borders, Color, Fill, Font, Horizontal, Line, Style, StyleOverlay, Theme,
    Underline, Vertical,
};

#[derive(Default)]
pub(super) struct Styles {
    pub cells: Vec<Style>,
    pub overlays: Vec<StyleOverlay>,
    pub colors: Colors,
}

/// What the colours of a file refer to.
#[derive(Default)]
pub(super) struct Colors {
    pub theme: Theme,
    /// The file's replacement for the default palette.
    palette: Vec<Color>,
}

pub(super) fn theme(root: &Element) -> Theme {
    const NAMES: [&str; 12] = [
        "lt1", "dk1", "lt2", "dk2", "accent1", "accent2", "accent3", "accent4", "accent5",
        "accent6", "hlink", "folHlink",
    ];
    let mut theme = Theme::default();
    for (slot, name) in theme.0.iter_mut().zip(NAMES) {
        let color = root
            .find("clrScheme")
            .and_then(|scheme| scheme.list(name).first());
        *slot = color
            .and_then(|color| {
                Color::from_hex(color.attribute("lastClr").or(color.attribute("val"))?)
            })
            .unwrap_or(*slot);
    }
    theme
}

impl Styles {
    pub(super) fn read(root: &Element, theme: Theme) -> Self {
        let palette = root
            .child("colors")
            .map_or(&[][..], |colors| colors.list("indexedColors"));
        let colors = Colors {
            theme,
            palette: palette
                .iter()
                .filter_map(|color| Color::from_hex(color.text_of("rgb")))
                .collect(),
        };
        let codes: FxHashMap<u32, &str> = root
            .list("numFmts")
            .iter()
            .filter_map(|format| Some((format.number("numFmtId")?, format.text_of("formatCode"))))
            .collect();
        let fonts: Vec<Font> = root
            .list("fonts")
            .iter()
            .map(|font| colors.font(font))
            .collect();
        let fills: Vec<Option<Fill>> = root
            .list("fills")
            .iter()
            .map(|fill| colors.fill(fill))
            .collect();
        let borders: Vec<Borders> = root
            .list("borders")
            .iter()
            .map(|border| colors.borders(border))
            .collect();
        let cells = root.list("cellXfs").iter().map(|style| {
            let index = |name| style.number::<usize>(name).unwrap_or(0);
            let format = index("numFmtId") as u32;
            let code = codes
                .get(&format)
                .copied()
                .unwrap_or_else(|| built_in_format(format));
            Style {
                number_format: if code.eq_ignore_ascii_case("general") {
                    String::new()
                } else {
                    code.into()
                },
                font: fonts.get(index("fontId")).cloned().unwrap_or_default(),
                fill: fills.get(index("fillId")).cloned().flatten(),
                borders: borders.get(index("borderId")).copied().unwrap_or_default(),
                alignment: style.child("alignment").map(alignment).unwrap_or_default(),
            }
        });
        let mut cells: Vec<Style> = cells.collect();
        if cells.is_empty() {
            cells.push(Style::default());
        }
        Self {
            cells,
            overlays: root
                .list("dxfs")
                .iter()
                .map(|overlay| colors.overlay(overlay))
                .collect(),
            colors,
        }
    }
}

impl Colors {
    /// `None` is automatic, or the system's colour.
    pub(super) fn color(&self, color: &Element) -> Option<Color> {
        let base = if let Some(index) = color.number::<usize>("theme") {
            *self.theme.0.get(index)?
        } else if let Some(index) = color.number::<usize>("indexed") {
            match self.palette.get(index) {
                Some(own) if index < 64 => *own,
                _ => Color::from_palette(index)?,
            }
        } else {
            Color::from_hex(color.attribute("rgb")?)?
        };
        Some(
            color
                .number("tint")
                .filter(|tint| *tint != 0.0)
                .map_or(base, |tint| base.tinted(tint)),
        )
    }

    fn color_in(&self, parent: &Element, name: &str) -> Option<Color> {
        self.color(parent.child(name)?)
    }

    fn font(&self, font: &Element) -> Font {
        let default = Font::default();
        Font {
            name: font.setting("name").map_or(default.name, str::to_owned),
            size: font
                .setting("sz")
                .and_then(|size| size.parse().ok())
                .filter(|size| (1.0..=409.0).contains(size))
                .unwrap_or(default.size),
            bold: font.switch("b").unwrap_or(false),
            italic: font.switch("i").unwrap_or(false),
            underline: underline(font).unwrap_or_default(),
            strike: font.switch("strike").unwrap_or(false),
            color: self.color_in(font, "color"),
        }
    }

    fn fill(&self, fill: &Element) -> Option<Fill> {
        // A gradient counts as its first colour.
        if let Some(gradient) = fill.child("gradientFill") {
            return Some(Fill {
                color: self.color(gradient.find("color")?)?,
                pattern: None,
            });
        }
        let fill = fill.child("patternFill")?;
        let color = self.color_in(fill, "fgColor");
        match fill.attribute("patternType")? {
            "none" => None,
            // Black is the default, so openpyxl writes a black fill without its colour.
            "solid" if fill.child("fgColor").is_none() => Some(Fill {
                color: Color::BLACK,
                pattern: None,
            }),
            "solid" => Some(Fill {
                color: color.unwrap_or(Color::WHITE),
                pattern: None,
            }),
            name => {
                let behind = self.color_in(fill, "bgColor").unwrap_or(Color::WHITE);
                Some(Fill {
                    color: color.unwrap_or(Color::BLACK),
                    pattern: Some((name.into(), behind)),
                })
            }
        }
    }

    fn borders(&self, borders: &Element) -> Borders {
        Borders {
            left: self.edge(borders, "left").or(self.edge(borders, "start")),
            right: self.edge(borders, "right").or(self.edge(borders, "end")),
            top: self.edge(borders, "top"),
            bottom: self.edge(borders, "bottom"),
        }
    }

    fn edge(&self, borders: &Element, name: &str) -> Option<Border> {
        let edge = borders.child(name)?;
        let line = match edge.attribute("style")? {
            "hair" => Line::Hair,
            "dotted" => Line::Dotted,
            "dashed" | "dashDot" | "dashDotDot" => Line::Dashed,
            "thin" => Line::Thin,
            "mediumDashed" | "mediumDashDot" | "mediumDashDotDot" | "slantDashDot" => {
                Line::MediumDashed
            }
            "medium" => Line::Medium,
            "thick" => Line::Thick,
            "double" => Line::Double,
            _ => return None,
        };
        Some(Border {
            line,
            color: self.color_in(edge, "color").unwrap_or(Color::BLACK),
        })
    }

    pub(super) fn overlay(&self, overlay: &Element) -> StyleOverlay {
        let font = overlay.child("font");
        let fill = overlay
            .find("patternFill")
            .filter(|fill| fill.text_of("patternType") != "none");
        StyleOverlay {
            number_format: overlay
                .child("numFmt")
                .map(|format| format.text_of("formatCode").into()),
            bold: font.and_then(|font| font.switch("b")),
            italic: font.and_then(|font| font.switch("i")),
            underline: font.and_then(underline),
            strike: font.and_then(|font| font.switch("strike")),
            font_color: font.and_then(|font| self.color_in(font, "color")),
            // Unlike in a cell's style, the solid colour is the background here.
            fill: fill.and_then(|fill| {
                self.color_in(fill, "bgColor")
                    .or(self.color_in(fill, "fgColor"))
            }),
            borders: overlay
                .child("border")
                .map(|borders| self.borders(borders))
                .unwrap_or_default(),
        }
    }
}

fn underline(font: &Element) -> Option<Underline> {
    Some(match font.child("u")?.text_of("val") {
        "none" => Underline::None,
        "double" | "doubleAccounting" => Underline::Double,
        _ => Underline::Single,
    })
}

fn alignment(alignment: &Element) -> Alignment {
    Alignment {
        horizontal: match alignment.text_of("horizontal") {
            "left" => Horizontal::Left,
            "center" | "distributed" => Horizontal::Center,
            "right" => Horizontal::Right,
            "fill" => Horizontal::Fill,
            "justify" => Horizontal::Justify,
            "centerContinuous" => Horizontal::CenterAcross,
            _ => Horizontal::General,
        },
        vertical: match alignment.text_of("vertical") {
            "top" | "justify" => Vertical::Top,
            "center" | "distributed" => Vertical::Center,
            _ => Vertical::Bottom,
        },
        wrap: alignment.is_set("wrapText"),
        shrink: alignment.is_set("shrinkToFit"),
        indent: alignment.number("indent").unwrap_or(0),
        rotation: alignment.number("textRotation").unwrap_or(0),
    }
}

/// The formats that files name only by number, as Excel shows them in the United States. The library lacks those
/// that vary by country.
fn built_in_format(id: u32) -> &'static str {
    match id {
        5 => r##""$"#,##0_);\("$"#,##0\)"##,
        6 => r##""$"#,##0_);[Red]\("$"#,##0\)"##,
        7 => r##""$"#,##0.00_);\("$"#,##0.00\)"##,
        8 => r##""$"#,##0.00_);[Red]\("$"#,##0.00\)"##,
        14 | 27..=31 | 36 | 50..=58 => "m/d/yyyy",
        22 => "m/d/yyyy h:mm",
        32..=35 => "h:mm:ss",
        37 => r"#,##0_);\(#,##0\)",
        38 => r"#,##0_);[Red]\(#,##0\)",
        39 => r"#,##0.00_);\(#,##0.00\)",
        40 => r"#,##0.00_);[Red]\(#,##0.00\)",
        41 => r#"_(* #,##0_);_(* \(#,##0\);_(* "-"_);_(@_)"#,
        42 => r#"_("$"* #,##0_);_("$"* \(#,##0\);_("$"* "-"_);_(@_)"#,
        43 => r#"_(* #,##0.00_);_(* \(#,##0.00\);_(* "-"??_);_(@_)"#,
        44 => r#"_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)"#,
        47 => "mm:ss.0",
        id => ssfmt::format_code_from_id(id).unwrap_or_default(),
    }
}
