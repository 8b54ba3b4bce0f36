//! How cells look to a reader, without drawing them.

use tieout_workbook::{Address, Borders, Color, Range, Style, Underline};

use super::SheetView;

use super::look::Look;
use crate::layout::{Direction, TrackRun};

/// A cell's look once its table's style, its own style and the conditional formats are laid over each other.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Appearance<'a> {
    /// The cell's own.
    pub style: &'a Style,
    pub number_format: &'a str,
    pub fill: Option<Color>,
    pub font_color: Option<Color>,
    pub bold: bool,
    pub italic: bool,
    pub underlined: bool,
    pub has_border: bool,
    /// Whether a conditional format changes it.
    pub is_conditional: bool,
}

impl<'a> SheetView<'a> {
    /// The appearance of each cell of a range, but for those in hidden rows and columns.
    pub fn appearances(&self, range: Range) -> Vec<(Address, Appearance<'a>)> {
        let mut appearances = Vec::new();
        let columns = self.runs(Direction::Columns, range.start.col, range.end.col);
        for rows in self.runs(Direction::Rows, range.start.row, range.end.row) {
            for pane in columns
                .iter()
                .filter_map(|columns| self.pane(&rows, columns))
            {
                let cells = pane.slots_in(pane.range);
                appearances.extend(cells.map(|(slot, at)| (at, appearance(&pane.looks[slot]))));
            }
        }
        appearances
    }

    /// As many runs as it takes to hold the visible tracks from `first` to `last`.
    fn runs(&self, direction: Direction, mut first: u32, last: u32) -> Vec<TrackRun> {
        let mut runs = Vec::new();
        loop {
            let run = self.sizes.run(direction, (first, last), 0.0, f32::MAX);
            let Some((_, end)) = run.bounds() else {
                return runs;
            };
            first = end + 1;
            runs.push(run);
        }
    }
}

fn appearance<'a>(look: &Look<'a>) -> Appearance<'a> {
    Appearance {
        style: look.style,
        number_format: look.number_format,
        fill: look.fill,
        font_color: look.color,
        bold: look.bold,
        italic: look.italic,
        underlined: look.underline != Underline::None,
        has_border: look.borders != Borders::default(),
        is_conditional: look.is_conditional,
    }
}
