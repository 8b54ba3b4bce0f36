//! What every painter hands back.

use std::collections::BTreeSet;

use tieout_document::{Error, Picture};
use tieout_workbook::Range;

use crate::layout::Layout;
use crate::paint::{self, Canvas};

/// A finished picture.
#[derive(Debug)]
pub struct Drawing {
    pub picture: Picture,
    /// What the picture cannot show faithfully.
    pub warnings: Vec<String>,
    /// Empty for a chart alone.
    layout: Layout,
}

impl Drawing {
    pub(crate) fn new(
        canvas: Canvas,
        layout: Layout,
        mut warnings: BTreeSet<String>,
    ) -> Result<Self, Error> {
        let missing: String = paint::take_missing_glyphs().into_iter().take(12).collect();
        if !missing.is_empty() {
            warnings.insert(format!(
                "no font on this machine has the glyphs for {missing}; install one, such as Noto"
            ));
        }
        Ok(Self {
            picture: Picture::png(&canvas.into_image())?,
            warnings: warnings.into_iter().collect(),
            layout,
        })
    }

    /// The cells that the picture holds, which may be fewer than its tile's. `None` for a chart alone.
    pub fn cells(&self) -> Option<Range> {
        self.layout.body()
    }

    /// Where the visible part of a range lies, for marking it: left, top, width and height as shares of the
    /// picture's size. Marks are laid over a picture, so that one drawing serves every model's findings.
    pub fn locate(&self, range: Range) -> Option<[f32; 4]> {
        let area = self.layout.locate(range)?;
        let (width, height) = (self.picture.width as f32, self.picture.height as f32);
        Some([
            area.left / width,
            area.top / height,
            area.width() / width,
            area.height() / height,
        ])
    }
}
