//! How one cell looks once its table's style, its own style and the conditional formats are laid over each other.

use tieout_workbook::{Borders, Cell, Color, Style, StyleOverlay, Underline};

use crate::paint::Pen;

pub(super) const ICON_SIZE: f32 = 22.0;

#[derive(Clone)]
pub(super) struct Look<'a> {
    pub(super) cell: Option<&'a Cell>,
    pub(super) style: &'a Style,
    pub(super) number_format: &'a str,
    pub(super) fill: Option<Color>,
    pub(super) borders: Borders,
    pub(super) bold: bool,
    pub(super) italic: bool,
    pub(super) underline: Underline,
    pub(super) strike: bool,
    pub(super) color: Option<Color>,
    pub(super) bar: Option<Bar>,
    pub(super) icon: Option<Icon>,
    /// Whether a merge covers it, as its first cell or another.
    pub(super) merged: bool,
    /// Whether a conditional format applies.
    pub(super) is_conditional: bool,
}

/// A data bar, between two shares of the cell's width.
#[derive(Clone, Copy)]
pub(super) struct Bar {
    pub(super) from: f32,
    pub(super) to: f32,
    pub(super) color: Color,
}

#[derive(Clone, Copy)]
pub(super) struct Icon {
    /// From 0 for the lowest band to 1 for the highest.
    pub(super) level: f32,
    pub(super) is_arrow: bool,
}

impl<'a> Look<'a> {
    pub(super) fn new(cell: Option<&'a Cell>, style: &'a Style) -> Self {
        let fill = style.fill.as_ref().map(|fill| match &fill.pattern {
            None => fill.color,
            // A pattern's dots blur into one shade, also for the eye.
            Some((pattern, behind)) => crate::paint::mix(*behind, fill.color, ink_share(pattern)),
        });
        Self {
            cell,
            style,
            number_format: &style.number_format,
            fill,
            borders: style.borders,
            bold: style.font.bold,
            italic: style.font.italic,
            underline: style.font.underline,
            strike: style.font.strike,
            color: style.font.color,
            bar: None,
            icon: None,
            merged: false,
            is_conditional: false,
        }
    }

    pub(super) fn is_filled(&self) -> bool {
        self.cell.is_some_and(Cell::is_filled)
    }

    pub(super) fn pen(&self) -> Pen {
        let font = &self.style.font;
        Pen::new(
            &font.name,
            font.size,
            self.bold,
            self.italic,
            self.color.unwrap_or(Color::BLACK),
        )
    }

    pub(super) fn lay_over(&mut self, overlay: &'a StyleOverlay) {
        self.number_format = overlay
            .number_format
            .as_deref()
            .unwrap_or(self.number_format);
        self.bold = overlay.bold.unwrap_or(self.bold);
        self.italic = overlay.italic.unwrap_or(self.italic);
        self.underline = overlay.underline.unwrap_or(self.underline);
        self.strike = overlay.strike.unwrap_or(self.strike);
        self.color = overlay.font_color.or(self.color);
        self.fill = overlay.fill.or(self.fill);
        self.borders = over(overlay.borders, self.borders);
    }
}

/// Each side of `upper`, or else of `lower`.
pub(super) fn over(upper: Borders, lower: Borders) -> Borders {
    Borders {
        left: upper.left.or(lower.left),
        right: upper.right.or(lower.right),
        top: upper.top.or(lower.top),
        bottom: upper.bottom.or(lower.bottom),
    }
}

fn ink_share(pattern: &str) -> f32 {
    match pattern {
        "gray0625" => 0.0625,
        "gray125" => 0.125,
        "darkGray" => 0.75,
        light if light.starts_with("light") => 0.25,
        _ => 0.5,
    }
}
