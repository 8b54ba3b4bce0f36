//! Drawing actions on a screenshot, for a model to look at.

use image::codecs::jpeg::JpegEncoder;
use image::{ImageError, RgbImage};
use tiny_skia::{Color, Paint, Path, PathBuilder, Pixmap, Rect, Stroke, Transform};

const QUALITY: u8 = 90;

/// Markers differ in both shape and colour, and are hollow so that they hide little.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Marker {
    MagentaCircle,
    OrangeSquare,
}

pub(crate) fn draw(
    picture: &RgbImage,
    marks: &[(Marker, Vec<[f64; 2]>)],
) -> Result<Vec<u8>, ImageError> {
    let mut marked = picture.clone();
    if let Some(mut layer) = Pixmap::new(picture.width(), picture.height()) {
        for (marker, points) in marks {
            paint(&mut layer, *marker, points);
        }
        for (pixel, over) in marked.pixels_mut().zip(layer.pixels()) {
            if over.is_opaque() {
                pixel.0 = [over.red(), over.green(), over.blue()];
            }
        }
    }
    let mut bytes = Vec::new();
    JpegEncoder::new_with_quality(&mut bytes, QUALITY).encode_image(&marked)?;
    Ok(bytes)
}

fn paint(layer: &mut Pixmap, marker: Marker, points: &[[f64; 2]]) {
    let Some(path) = outline(marker, points, layer.width() as f32, layer.height() as f32) else {
        return;
    };
    let colour = match marker {
        Marker::MagentaCircle => Color::from_rgba8(230, 0, 200, 255),
        Marker::OrangeSquare => Color::from_rgba8(255, 120, 0, 255),
    };
    // A white rim keeps it visible on any background.
    for (colour, width) in [(Color::WHITE, 5.0), (colour, 3.0)] {
        let mut paint = Paint::default();
        paint.set_color(colour);
        let stroke = Stroke {
            width,
            ..Stroke::default()
        };
        layer.stroke_path(&path, &paint, &stroke, Transform::identity(), None);
    }
}

fn outline(marker: Marker, points: &[[f64; 2]], width: f32, height: f32) -> Option<Path> {
    let radius = (width / 120.0).max(9.0);
    // A point far off the screen would make the path too large to draw.
    let pixels: Vec<[f32; 2]> = (points.iter())
        .map(|point| point.map(|place| place.clamp(-100.0, 1100.0) as f32 / 1000.0))
        .map(|[x, y]| [x * width, y * height])
        .collect();
    let mut path = PathBuilder::new();
    for &[x, y] in &pixels {
        match marker {
            Marker::MagentaCircle => path.push_circle(x, y, radius),
            Marker::OrangeSquare => {
                let square = Rect::from_xywh(x - radius, y - radius, 2.0 * radius, 2.0 * radius);
                path.push_rect(square?);
            }
        }
        path.push_circle(x, y, 0.5);
    }
    for [from, to] in pixels.array_windows() {
        path.move_to(from[0], from[1]);
        path.line_to(to[0], to[1]);
    }
    path.finish()
}
