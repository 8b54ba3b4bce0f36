//! Pictures of a sheet. A tile is painted as up to four panes: its body, and the header rows and label columns that
//! it repeats.

mod appearance;
mod borders;
mod cell_text;
mod conditional;
mod floating;
mod grid;
mod headings;
mod look;
mod pane;
mod table_style;
mod tiles;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;

pub use appearance::Appearance;
pub(crate) use floating::own_size;
pub(crate) use grid::Layout;
use tieout_document::Error;
use tieout_workbook::{Color, Range, Sheet, Workbook};
pub use tiles::{Tile, Tiles};

use self::grid::Sizes;
use self::pane::Pane;
use crate::paint::Canvas;
use crate::{Drawing, chart};

/// One sheet, measured for drawing. Keep it for all the pictures of that sheet.
pub struct SheetView<'a> {
    workbook: &'a Workbook,
    index: usize,
    sheet: &'a Sheet,
    sizes: Sizes<'a>,
    extent: OnceCell<Range>,
    headers: OnceCell<tiles::Headers>,
    /// For each conditional format, once it is needed.
    samples: Vec<OnceCell<conditional::Sample>>,
    /// About the picture being drawn.
    warnings: RefCell<BTreeSet<String>>,
}

impl<'a> SheetView<'a> {
    /// `None` if the workbook has no sheet with this index.
    pub fn new(workbook: &'a Workbook, index: usize) -> Option<Self> {
        let sheet = workbook.sheets.get(index)?;
        Some(Self {
            workbook,
            index,
            sheet,
            sizes: Sizes::new(workbook, sheet),
            extent: OnceCell::new(),
            headers: OnceCell::new(),
            samples: sheet
                .conditional_formats
                .iter()
                .map(|_| OnceCell::new())
                .collect(),
            warnings: RefCell::default(),
        })
    }

    /// Paints a tile. A chart sheet gives its chart, whatever the tile.
    pub fn draw(&self, tile: &Tile) -> Result<Drawing, Error> {
        if let Some(chart) = self
            .sheet
            .charts
            .first()
            .filter(|_| self.sheet.is_chart_sheet)
        {
            return chart::draw_at_size(self.workbook, chart, 1400.0, 900.0);
        }
        let layout = Layout::new(&self.sizes, tile);
        let mut canvas = Canvas::new(layout.width(), layout.height());
        canvas.fill(canvas.area(), Color::WHITE);
        for rows in &layout.rows {
            for columns in &layout.columns {
                if let Some(pane) = Pane::new(self, rows, columns) {
                    canvas.clipped(pane.area(), |canvas| pane.paint(canvas));
                }
            }
        }
        headings::paint(&mut canvas, &layout);
        if let Some(shown) = layout
            .body()
            .filter(|shown| self.cuts_off(tile.range, *shown))
        {
            self.warn(format!(
                "{} does not fit in one picture; it shows {shown}",
                tile.range
            ));
        }
        Drawing::new(canvas, layout, self.warnings.take())
    }

    /// Whether visible rows or columns of `wanted` lie past `shown`.
    fn cuts_off(&self, wanted: Range, shown: Range) -> bool {
        (shown.end.row + 1..=wanted.end.row).any(|row| self.sizes.height(row) > 0.0)
            || (shown.end.col + 1..=wanted.end.col).any(|col| self.sizes.width(col) > 0.0)
    }

    fn warn(&self, warning: String) {
        self.warnings.borrow_mut().insert(warning);
    }
}
