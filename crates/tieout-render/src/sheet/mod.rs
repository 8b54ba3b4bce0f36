//! Pictures of a sheet. A tile is painted as up to four panes: its body, and the header rows and label columns that
//! it repeats.

mod appearance;
mod borders;
mod cell_text;
mod conditional;
mod floating;

mod headings;
mod look;
mod painter;
mod pane;
mod sizes;
mod table_style;
mod text_room;
mod tiles;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;

pub use appearance::Appearance;

use tieout_document::Error;
use tieout_workbook::{Color, Range, Sheet, Workbook};
pub use tiles::{Tile, Tiles};

use self::pane::Pane;
use self::sizes::Sizes;
use crate::chart;
use crate::drawing::Drawing;
use crate::layout::{Direction, Layout, TrackRun};
use crate::paint::Canvas;

/// One sheet, measured for drawing. Keep it for all the pictures of that sheet.
pub struct SheetView<'a> {
    workbook: &'a Workbook,
    index: usize,
    sheet: &'a Sheet,
    sizes: Sizes<'a>,
    extent: OnceCell<Range>,
    headers: OnceCell<tiles::Headers>,
    /// For each conditional format, once it is needed.
    rule_values: Vec<OnceCell<conditional::RuleValues>>,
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
            rule_values: sheet
                .conditional_formats
                .iter()
                .map(|_| OnceCell::new())
                .collect(),
            warnings: RefCell::default(),
        })
    }

    /// Paints a tile. A chart sheet gives its chart, whatever the tile.
    pub fn draw(&self, tile: &Tile) -> Result<Drawing, Error> {
        if self.sheet.is_chart_sheet
            && let Some(chart) = self.sheet.charts.first()
        {
            return chart::draw_at_size(self.workbook, chart, 1400.0, 900.0);
        }
        let layout = self.layout(tile);
        let mut canvas = Canvas::new(layout.width(), layout.height());
        canvas.fill(canvas.area(), Color::WHITE);
        for rows in &layout.rows {
            for columns in &layout.columns {
                if let Some(pane) = self.pane(rows, columns) {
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

    fn layout(&self, tile: &Tile) -> Layout {
        let Range { start, end } = tile.range;
        let rows = tile.header_rows.into_iter().chain([(start.row, end.row)]);
        let columns = tile.label_columns.into_iter().chain([(start.col, end.col)]);
        Layout {
            rows: self.runs_from(headings::HEIGHT, Direction::Rows, rows),
            columns: self.runs_from(headings::width(end.row), Direction::Columns, columns),
        }
    }

    /// A run for each first and last track, one after another.
    fn runs_from(
        &self,
        mut start: f32,
        direction: Direction,
        spans: impl Iterator<Item = (u32, u32)>,
    ) -> Vec<TrackRun> {
        let mut runs = Vec::new();
        for span in spans {
            let run = self.sizes.run(direction, span, start, Canvas::MAX_SIDE);
            start = run.end;
            runs.push(run);
        }
        runs
    }

    /// With table styles and conditional formats laid over the cells' own. `None` if all of it is hidden.
    fn pane<'v>(&'v self, rows: &'v TrackRun, columns: &'v TrackRun) -> Option<Pane<'v, 'a>> {
        let mut pane = Pane::new(self, rows, columns)?;
        table_style::apply(&mut pane);
        conditional::apply(&mut pane);
        Some(pane)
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
