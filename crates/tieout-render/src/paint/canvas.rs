//! A surface to paint on. Boxes and glyphs, which are nearly all of a sheet, are copied straight into the pixels and
//! obey the clip. Paths go through `tiny-skia` and do not: they are for canvases of their own, pasted in afterwards.

use image::{RgbImage, RgbaImage};
use tieout_workbook::Color;
use tiny_skia::{
    FillRule, IntSize, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke, StrokeDash, Transform,
};

/// The colour `share` of the way from one to another.
pub(crate) fn mix(from: Color, to: Color, share: f32) -> Color {
    Color(
        mix_channel(from.0, to.0, share),
        mix_channel(from.1, to.1, share),
        mix_channel(from.2, to.2, share),
    )
}

fn mix_channel(from: u8, to: u8, share: f32) -> u8 {
    (f32::from(from) + (f32::from(to) - f32::from(from)) * share).round() as u8
}

pub(crate) fn is_dark(Color(red, green, blue): Color) -> bool {
    299 * u32::from(red) + 587 * u32::from(green) + 114 * u32::from(blue) < 130_000
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Rect {
    pub(crate) left: f32,
    pub(crate) top: f32,
    pub(crate) right: f32,
    pub(crate) bottom: f32,
}

impl Rect {
    pub(crate) fn sized(left: f32, top: f32, width: f32, height: f32) -> Self {
        Self {
            left,
            top,
            right: left + width,
            bottom: top + height,
        }
    }

    pub(crate) fn between(a: (f32, f32), b: (f32, f32)) -> Self {
        Self {
            left: a.0.min(b.0),
            top: a.1.min(b.1),
            right: a.0.max(b.0),
            bottom: a.1.max(b.1),
        }
    }

    pub(crate) fn width(self) -> f32 {
        self.right - self.left
    }

    pub(crate) fn height(self) -> f32 {
        self.bottom - self.top
    }

    pub(crate) fn centre(self) -> (f32, f32) {
        (
            (self.left + self.right) / 2.0,
            (self.top + self.bottom) / 2.0,
        )
    }

    pub(crate) fn inset(self, x: f32, y: f32) -> Self {
        Self {
            left: self.left + x,
            top: self.top + y,
            right: self.right - x,
            bottom: self.bottom - y,
        }
    }

    pub(crate) fn within(self, other: Self) -> Self {
        Self {
            left: self.left.max(other.left),
            top: self.top.max(other.top),
            right: self.right.min(other.right),
            bottom: self.bottom.min(other.bottom),
        }
    }

    pub(crate) fn is_empty(self) -> bool {
        !(self.right > self.left && self.bottom > self.top)
    }
}

/// Lengths of ink and gap in turn; empty for a solid line.
pub(crate) type Dash = &'static [f32];

pub(crate) struct Canvas {
    pixmap: Pixmap,
    clip: Rect,
}

impl Canvas {
    /// No picture is larger, so a larger drawing would only be cut off.
    pub(crate) const MAX_SIDE: f32 = 2000.0;

    /// A transparent canvas.
    pub(crate) fn new(width: f32, height: f32) -> Self {
        let [width, height] =
            [width, height].map(|length| (length.round() as u32).clamp(1, Self::MAX_SIDE as u32));
        Self::from_pixmap(
            Pixmap::new(width, height).expect("both sides are between 1 and MAX_SIDE"),
        )
    }

    pub(crate) fn from_image(image: RgbaImage) -> Option<Self> {
        let size = IntSize::from_wh(image.width(), image.height())?;
        let mut bytes = image.into_raw();
        for pixel in bytes.chunks_exact_mut(4) {
            let alpha = u32::from(pixel[3]);
            pixel[..3]
                .iter_mut()
                .for_each(|channel| *channel = (u32::from(*channel) * alpha / 255) as u8);
        }
        Pixmap::from_vec(bytes, size).map(Self::from_pixmap)
    }

    fn from_pixmap(pixmap: Pixmap) -> Self {
        let clip = Rect::sized(0.0, 0.0, pixmap.width() as f32, pixmap.height() as f32);
        Self { pixmap, clip }
    }

    pub(crate) fn area(&self) -> Rect {
        Rect::sized(
            0.0,
            0.0,
            self.pixmap.width() as f32,
            self.pixmap.height() as f32,
        )
    }

    pub(crate) fn clip(&self) -> Rect {
        self.clip
    }

    /// Paints inside `area` only.
    pub(crate) fn clipped<T>(&mut self, area: Rect, paint: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.clip;
        self.clip = area.within(outer);
        let result = paint(self);
        self.clip = outer;
        result
    }

    /// Calls `paint` with each pixel row's visible part of `area`, and that part's offset from the area's corner.
    fn rows(&mut self, area: Rect, mut paint: impl FnMut(&mut [[u8; 4]], usize, usize)) {
        let visible = area.within(self.clip);
        if area.is_empty() || visible.is_empty() {
            return;
        }
        let [left, top, right, bottom] =
            [visible.left, visible.top, visible.right, visible.bottom].map(f32::round);
        let (skip_x, skip_y) = (
            (left - area.left.round()) as usize,
            (top - area.top.round()) as usize,
        );
        let stride = self.pixmap.width() as usize;
        let (pixels, _) = self.pixmap.data_mut().as_chunks_mut::<4>();
        for (step, y) in (top as usize..bottom as usize).enumerate() {
            paint(
                &mut pixels[y * stride + left as usize..y * stride + right as usize],
                skip_x,
                skip_y + step,
            );
        }
    }

    pub(crate) fn fill(&mut self, area: Rect, Color(red, green, blue): Color) {
        self.rows(area, |row, _, _| row.fill([red, green, blue, 255]));
    }

    /// Draws a line of the given thickness just inside the area's edge.
    pub(crate) fn frame(&mut self, area: Rect, thickness: f32, color: Color) {
        self.fill(
            Rect {
                bottom: area.top + thickness,
                ..area
            },
            color,
        );
        self.fill(
            Rect {
                top: area.bottom - thickness,
                ..area
            },
            color,
        );
        self.fill(
            Rect {
                right: area.left + thickness,
                ..area
            },
            color,
        );
        self.fill(
            Rect {
                left: area.right - thickness,
                ..area
            },
            color,
        );
    }

    /// Paints `colour` through a glyph's coverage, whose rows are `width` long.
    pub(super) fn stencil(
        &mut self,
        left: f32,
        top: f32,
        width: usize,
        coverage: &[u8],
        color: Color,
    ) {
        let Some(height) = coverage.len().checked_div(width) else {
            return;
        };
        self.rows(
            Rect::sized(left.round(), top.round(), width as f32, height as f32),
            |row, x, y| {
                for (pixel, &alpha) in row
                    .iter_mut()
                    .zip(coverage.get(y * width + x..).unwrap_or_default())
                {
                    if alpha != 0 {
                        blend(pixel, color, alpha);
                    }
                }
            },
        );
    }

    pub(crate) fn paste(&mut self, other: &Self, left: f32, top: f32) {
        let (source, _) = other.pixmap.data().as_chunks::<4>();
        let (width, size) = (other.pixmap.width() as usize, other.area());
        self.rows(
            Rect::sized(left.round(), top.round(), size.width(), size.height()),
            |row, x, y| {
                for (pixel, over) in row
                    .iter_mut()
                    .zip(source.get(y * width + x..).unwrap_or_default())
                {
                    let through = 255 - u16::from(over[3]);
                    *pixel = [0, 1, 2, 3].map(|i| {
                        over[i].saturating_add((u16::from(pixel[i]) * through / 255) as u8)
                    });
                }
            },
        );
    }

    pub(crate) fn polygon(&mut self, points: &[(f32, f32)], color: Color) {
        if let Some(path) = polyline(points) {
            self.fill_path(&path, color, Transform::identity());
        }
    }

    pub(crate) fn disc(&mut self, (x, y): (f32, f32), radius: f32, color: Color) {
        if let Some(path) = PathBuilder::from_circle(x, y, radius) {
            self.fill_path(&path, color, Transform::identity());
        }
    }

    pub(crate) fn line(&mut self, points: &[(f32, f32)], width: f32, dash: Dash, color: Color) {
        let Some(path) = polyline(points) else { return };
        let dash = StrokeDash::new(dash.iter().map(|length| length * width).collect(), 0.0);
        let stroke = Stroke {
            width,
            dash,
            line_join: LineJoin::Round,
            ..Stroke::default()
        };
        self.pixmap
            .stroke_path(&path, &solid(color), &stroke, Transform::identity(), None);
    }

    pub(super) fn fill_path(&mut self, path: &Path, color: Color, transform: Transform) {
        self.pixmap
            .fill_path(path, &solid(color), FillRule::Winding, transform, None);
    }

    /// The pixels of a canvas that has been painted all over.
    pub(crate) fn into_image(self) -> RgbImage {
        let mut image = RgbImage::new(self.pixmap.width(), self.pixmap.height());
        let (source, _) = self.pixmap.data().as_chunks::<4>();
        for (target, [red, green, blue, _]) in image.as_chunks_mut::<3>().0.iter_mut().zip(source) {
            *target = [*red, *green, *blue];
        }
        image
    }
}

fn blend(pixel: &mut [u8; 4], Color(red, green, blue): Color, alpha: u8) {
    let (over, alpha) = ([red, green, blue, 255].map(u16::from), u16::from(alpha));
    *pixel =
        [0, 1, 2, 3].map(|i| ((over[i] * alpha + u16::from(pixel[i]) * (255 - alpha)) / 255) as u8);
}

fn solid(Color(red, green, blue): Color) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, 255);
    paint
}

fn polyline(points: &[(f32, f32)]) -> Option<Path> {
    // The rasteriser's work grows with a path's extent, and a chart's data can be anything.
    let near = |value: f32| value.clamp(-10.0 * Canvas::MAX_SIDE, 10.0 * Canvas::MAX_SIDE);
    let (first, rest) = points.split_first()?;
    let mut path = PathBuilder::new();
    path.move_to(near(first.0), near(first.1));
    rest.iter()
        .for_each(|&(x, y)| path.line_to(near(x), near(y)));
    path.finish()
}
