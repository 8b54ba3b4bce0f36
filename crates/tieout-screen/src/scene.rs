//! The band of a screenshot in which a control is looked for. Rows count from the band's top.

use image::RgbImage;

use crate::area::Area;
use crate::lines::{self, Line};
use crate::shades::Shades;

pub(crate) struct Scene<'a> {
    picture: &'a RgbImage,
    /// The screenshot's row at which the band begins.
    pub(crate) offset: i32,
    pub(crate) shades: Shades,
    /// The same, with columns as rows.
    pub(crate) turned: Shades,
    pub(crate) horizontal: Vec<Line>,
    pub(crate) vertical: Vec<Line>,
}

impl<'a> Scene<'a> {
    /// The rows within `reach` of one row, at their full width.
    pub(crate) fn around(picture: &'a RgbImage, row: i32, reach: i32) -> Self {
        let offset = (row - reach).max(0);
        let shades = Shades::of_rows(picture, offset, (row + reach).min(picture.height() as i32));
        let turned = shades.turned();
        Self {
            picture,
            offset,
            horizontal: lines::along_rows(&shades),
            vertical: lines::along_rows(&turned),
            shades,
            turned,
        }
    }

    pub(crate) fn area(&self) -> Area {
        self.shades.area()
    }

    /// How much more blue, and how much more green, an area has than red.
    pub(crate) fn tint(&self, area: Area) -> [i32; 2] {
        let area = area.within(self.area());
        let mut sums = [0, 0];
        for y in area.top..area.bottom {
            for x in area.left..area.right {
                let colour = self.picture.get_pixel(x as u32, (y + self.offset) as u32);
                let [red, green, blue] = colour.0.map(i32::from);
                sums = [sums[0] + blue - red, sums[1] + green - red];
            }
        }
        sums.map(|sum| sum / (area.width() * area.height()).max(1))
    }

    /// Whether an area lies on a plain background, and not in a photograph or in clutter.
    pub(crate) fn is_on_paper(&self, area: Area) -> bool {
        let rim = area.grown(3, 2);
        let mut shades = Vec::new();
        for x in rim.left..rim.right {
            shades.extend([rim.top, rim.bottom - 1].map(|y| self.shades.at(x, y)));
        }
        for y in rim.top..rim.bottom {
            shades.extend([rim.left, rim.right - 1].map(|x| self.shades.at(x, y)));
        }
        shades.sort_unstable();
        let paper = shades[shades.len() / 2];
        let plain = shades.iter().filter(|shade| (**shade - paper).abs() <= 20);
        100 * plain.count() >= 65 * shades.len()
    }

    /// How much of a stretch of a row's upper edge has a line, give or take a row.
    pub(crate) fn ruled_share(&self, row: i32, left: i32, right: i32) -> f32 {
        let mut is_ruled = vec![false; (right - left).max(1) as usize];
        for line in lines::between(&self.horizontal, row - 1, row + 1) {
            for x in line.from.max(left)..line.to.min(right) {
                is_ruled[(x - left) as usize] = true;
            }
        }
        is_ruled.iter().filter(|is_ruled| **is_ruled).count() as f32 / is_ruled.len() as f32
    }
}
