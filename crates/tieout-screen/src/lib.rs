//! Finds the control under a point of a screenshot, from its pixels alone.
//!
//! ```
//! // A grey button on a white screen.
//! let picture = image::RgbImage::from_fn(1000, 1000, |x, y| {
//!     let is_button = (400..600).contains(&x) && (300..340).contains(&y);
//!     image::Rgb([if is_button { 200 } else { 255 }; 3])
//! });
//! let screenshot = tieout_screen::Screenshot::from(picture);
//! let button = screenshot.control_at([450.0, 320.0]).unwrap();
//! assert_eq!(button.bounds, [398.0, 298.0, 602.0, 342.0]);
//! assert!(screenshot.control_at([100.0, 800.0]).is_none());
//! ```
//!
//! Points and boxes are on FinanceGym's grid, which runs from 0 to 1000 over each side of the screenshot.
//!
//! The search reads a band of rows round the point. It finds straight `lines`, and from those the cell of a `grid` or
//! a `frame`. What else has sharp edges makes `words` and `phrases`. Then `control` decides whether the frame is one
//! control. If it is not, `layout` gives the nearest label its share of the room. Each stage may find nothing.

mod area;
mod control;
mod frame;
mod grid;
mod layout;
mod lines;
mod marks;
mod pane;
mod phrases;
mod scene;
mod shades;
mod words;

use std::io::Cursor;

pub use image::ImageError;
use image::{ImageReader, Limits, RgbImage, imageops};

use self::area::{Area, Pixel};
pub use self::marks::Marker;

/// A wider screenshot has two or more pixels to the point, and is shrunk to the sizes that the search expects.
const WIDEST: u32 = 2600;
const MOST_BYTES: u64 = 160 << 20;
/// A drag from this near a border moves the border.
const BORDER: i32 = 3;

pub struct Screenshot(RgbImage);

#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Control {
    /// Left, top, right and bottom.
    pub bounds: [f64; 4],
    /// It is a cell of a spreadsheet or of a ruled table.
    pub is_cell: bool,
    /// The point lies on the control's left or right border, or in a corner, and may mean that and not the control.
    pub is_on_border: bool,
}

impl From<RgbImage> for Screenshot {
    fn from(picture: RgbImage) -> Self {
        match picture.width().div_ceil(WIDEST) {
            0 | 1 => Self(picture),
            times => {
                let (width, height) = (picture.width() / times, picture.height() / times);
                Self(imageops::thumbnail(&picture, width, height.max(1)))
            }
        }
    }
}

impl Screenshot {
    pub fn decode(bytes: &[u8]) -> Result<Self, ImageError> {
        let mut reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
        let mut limits = Limits::default();
        limits.max_alloc = Some(MOST_BYTES);
        reader.limits(limits);
        Ok(reader.decode()?.into_rgb8().into())
    }

    /// The cell, field, button, tab, row, link, icon or checkbox at a point. `None` if it cannot be told.
    pub fn control_at(&self, point: [f64; 2]) -> Option<Control> {
        let pixel = self.pixel(point)?;
        let found = control::at(&self.0, pixel)?;
        Some(Control {
            bounds: self.on_grid(found.area.joined(Area::of(pixel))),
            is_cell: found.is_cell,
            is_on_border: !found.area.grown(-BORDER, 0).holds(pixel),
        })
    }

    /// The part of the screen that a scroll at this point moves. `None` if the screen is not plainly divided.
    pub fn pane_at(&self, point: [f64; 2]) -> Option<[f64; 4]> {
        Some(self.on_grid(pane::at(&self.0, self.pixel(point)?)?))
    }

    /// A JPEG with each marker drawn at its points, which are joined by a line.
    pub fn marked(&self, marks: &[(Marker, Vec<[f64; 2]>)]) -> Result<Vec<u8>, ImageError> {
        marks::draw(&self.0, marks)
    }

    fn pixel(&self, [x, y]: [f64; 2]) -> Option<Pixel> {
        let (width, height) = self.0.dimensions();
        let pixel = Pixel {
            x: (x * f64::from(width) / 1000.0).floor() as i32,
            y: (y * f64::from(height) / 1000.0).floor() as i32,
        };
        let screen = Area::new(0, 0, width as i32, height as i32);
        screen.holds(pixel).then_some(pixel)
    }

    /// To a tenth of a unit, outwards.
    fn on_grid(&self, area: Area) -> [f64; 4] {
        let (width, height) = self.0.dimensions();
        let [left, right] = [area.left, area.right].map(|x| 1e4 * f64::from(x) / f64::from(width));
        let [top, bottom] = [area.top, area.bottom].map(|y| 1e4 * f64::from(y) / f64::from(height));
        [left.floor(), top.floor(), right.ceil(), bottom.ceil()].map(|tenths| tenths / 10.0)
    }
}
