//! The brightness of each pixel, which is all that edges are found from. JPEG keeps it far better than colour.

use image::{GrayImage, RgbImage};

use crate::area::Area;

pub(crate) struct Shades(GrayImage);

impl Shades {
    /// Of the rows from `top` up to `bottom`.
    pub(crate) fn of_rows(picture: &RgbImage, top: i32, bottom: i32) -> Self {
        let mut shades = GrayImage::new(picture.width(), (bottom - top) as u32);
        let colours = &picture.as_raw()[3 * top as usize * picture.width() as usize..];
        // JPEG's own weights, so that the smear of its colours cancels out.
        for (shade, colour) in shades.iter_mut().zip(colours.as_chunks::<3>().0) {
            let [red, green, blue] = colour.map(u16::from);
            *shade = ((77 * red + 150 * green + 29 * blue + 128) >> 8) as u8;
        }
        Self(shades)
    }

    /// With columns as rows, so that what finds horizontal lines finds vertical ones.
    pub(crate) fn turned(&self) -> Self {
        let (width, height) = self.0.dimensions();
        Self(GrayImage::from_fn(height, width, |y, x| self.0[(x, y)]))
    }

    pub(crate) fn area(&self) -> Area {
        Area::new(0, 0, self.0.width() as i32, self.0.height() as i32)
    }

    pub(crate) fn row(&self, y: i32) -> &[u8] {
        let width = self.0.width() as usize;
        &self.0.as_raw()[y as usize * width..][..width]
    }

    /// Outside the picture, that of the nearest pixel.
    pub(crate) fn at(&self, x: i32, y: i32) -> i32 {
        let area = self.area();
        i32::from(self.row(y.clamp(0, area.bottom - 1))[x.clamp(0, area.right - 1) as usize])
    }

    /// How much brighter a pixel is than the one to its left.
    pub(crate) fn step_across(&self, x: i32, y: i32) -> i32 {
        self.at(x, y) - self.at(x - 1, y)
    }
}
