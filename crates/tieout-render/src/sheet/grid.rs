//! The sizes of rows and columns, and where they lie in a picture.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use tieout_workbook::{Address, COLUMNS, Cell, Color, FileKind, Font, Range, Sheet, Workbook};

use super::{Tile, cell_text, headings};
use crate::paint::{Canvas, POINT, Pen, Rect};

/// Excel's default column, in digits of the default font with the padding.
const DEFAULT_WIDTH: f32 = 9.14;
/// No row or column may fill a picture alone.
const MAX_TRACK: f32 = 1200.0;
/// Hairline rows and columns must not make a picture hold millions of cells.
const MAX_TRACKS: usize = 200;
/// How far down the cells are measured to fit the columns of a file that stores no widths.
const FITTED_ROWS: u32 = 1000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Rows,
    Columns,
}

pub(super) fn pen_of(font: &Font) -> Pen {
    Pen::new(
        &font.name,
        font.size,
        font.bold,
        font.italic,
        font.color.unwrap_or(Color::BLACK),
    )
}

/// Heights and widths in pixels; 0 for what is hidden.
pub(super) struct Sizes<'a> {
    workbook: &'a Workbook,
    sheet: &'a Sheet,
    digit: f32,
    default_height: f32,
    heights: RefCell<FxHashMap<u32, f32>>,
    fitted_widths: FxHashMap<u32, f32>,
    /// Cells that start a merge, which Excel leaves out when it fits a row.
    merged: FxHashMap<Address, Range>,
}

impl<'a> Sizes<'a> {
    pub(super) fn new(workbook: &'a Workbook, sheet: &'a Sheet) -> Self {
        let pen = pen_of(&workbook.style(0).font);
        let default_height = sheet
            .default_row_height
            .filter(|height| *height > 0.0)
            .map(|height| height * POINT);
        let mut sizes = Self {
            workbook,
            sheet,
            digit: pen.width("0"),
            default_height: default_height.unwrap_or(pen.line_height() + 3.0),
            heights: RefCell::default(),
            fitted_widths: FxHashMap::default(),
            merged: sheet
                .merges
                .iter()
                .map(|merge| (merge.start, *merge))
                .collect(),
        };
        if workbook.kind != FileKind::OpenXml {
            sizes.fit_columns(pen);
        }
        sizes
    }

    fn fit_columns(&mut self, pen: Pen) {
        for cell in self
            .sheet
            .filled_cells()
            .take_while(|cell| cell.at.row < FITTED_ROWS)
        {
            let is_text = cell.value.as_text().is_some();
            let runs_over = is_text
                && self
                    .sheet
                    .value(Address::new(cell.at.row, cell.at.col + 1))
                    .is_blank();
            if !runs_over && !self.merged.contains_key(&cell.at) {
                let needed = (pen.width(&self.workbook.shown(cell).text) + 2.0 * self.digit)
                    .min(45.0 * self.digit);
                let width = self
                    .fitted_widths
                    .entry(cell.at.col)
                    .or_insert(DEFAULT_WIDTH * self.digit);
                *width = width.max(needed);
            }
        }
    }

    /// The merge that starts at a cell.
    pub(super) fn merge_at(&self, at: Address) -> Option<Range> {
        self.merged.get(&at).copied()
    }

    pub(super) fn width(&self, col: u32) -> f32 {
        let track = self.sheet.column(col);
        let digits = track
            .size
            .or(self.sheet.default_column_width.filter(|width| *width > 0.0));
        let fitted = || {
            self.fitted_widths
                .get(&col)
                .copied()
                .unwrap_or(DEFAULT_WIDTH * self.digit)
        };
        if track.hidden {
            0.0
        } else {
            whole_pixels(digits.map_or_else(fitted, |digits| digits * self.digit))
        }
    }

    pub(super) fn height(&self, row: u32) -> f32 {
        let track = self.sheet.row(row);
        match track.size {
            _ if track.hidden => 0.0,
            Some(points) if track.custom_size || points <= 0.0 => whole_pixels(points * POINT),
            stored => *self.heights.borrow_mut().entry(row).or_insert_with(|| {
                let whole_row = Range::new(Address::new(row, 0), Address::new(row, COLUMNS - 1));
                let filled = self
                    .sheet
                    .cells_in(whole_row)
                    .filter(|cell| cell.is_filled());
                let needed = filled
                    .take(MAX_TRACKS)
                    .map(|cell| self.needed_height(cell))
                    .fold(0.0, f32::max);
                let height = stored.map_or(self.default_height, |points| points * POINT);
                // Excel's own fit stands unless our fonts need clearly more.
                whole_pixels(if needed > height + 3.0 {
                    needed + 3.0
                } else {
                    height
                })
            }),
        }
    }

    fn needed_height(&self, cell: &Cell) -> f32 {
        let merge = self.merge_at(cell.at);
        if merge.is_some_and(|merge| merge.height() > 1) {
            return 0.0;
        }
        let style = self.workbook.style(cell.style);
        let pen = pen_of(&style.font);
        let text = cell
            .value
            .as_text()
            .filter(|_| merge.is_none())
            .map(cell_text::visible_part);
        match (text, cell_text::angle(style.alignment)) {
            (Some(text), Some(degrees)) if !style.alignment.wrap => {
                (pen.width(text) * degrees.to_radians().sin().abs() + pen.size).min(300.0)
            }
            (Some(text), None) if style.alignment.wrap && self.width(cell.at.col) > 0.0 => {
                let room = cell_text::wrap_width(self.width(cell.at.col), style.alignment);
                (pen.wrap(text, room).len() as f32 * pen.line_height()).min(409.0 * POINT)
            }
            _ => pen.line_height(),
        }
    }

    pub(super) fn of(&self, direction: Direction, index: u32) -> f32 {
        match direction {
            Direction::Rows => self.height(index),
            Direction::Columns => self.width(index),
        }
    }

    /// The length of the tracks from `from` up to `to`, which is measured only as far as a picture could show.
    pub(super) fn span(&self, direction: Direction, from: u32, to: u32) -> f32 {
        let mut length = 0.0;
        for index in (from..to).take(50 * MAX_TRACKS) {
            length += self.of(direction, index);
            if length > 4.0 * Canvas::MAX_SIDE {
                break;
            }
        }
        length
    }

    /// Lays out the visible tracks from `first` to `last` that fit between two edges.
    pub(super) fn run(
        &self,
        direction: Direction,
        (first, last): (u32, u32),
        start: f32,
        limit: f32,
    ) -> Run {
        let mut run = Run {
            direction,
            tracks: Vec::new(),
            start,
            end: start,
        };
        for index in first..=last {
            let size = self.of(direction, index);
            if size == 0.0 {
                continue;
            }
            if (run.end + size > limit && !run.tracks.is_empty()) || run.tracks.len() == MAX_TRACKS
            {
                break;
            }
            run.tracks.push(Placed {
                index,
                start: run.end,
                end: run.end + size,
            });
            run.end += size;
        }
        run
    }
}

fn whole_pixels(size: f32) -> f32 {
    if size > 0.0 {
        size.round().clamp(1.0, MAX_TRACK)
    } else {
        0.0
    }
}

/// A row or column between two edges of the picture.
#[derive(Debug, Clone, Copy)]
pub(super) struct Placed {
    pub(super) index: u32,
    pub(super) start: f32,
    pub(super) end: f32,
}

/// Neighbouring rows or columns, without the hidden ones.
#[derive(Debug)]
pub(super) struct Run {
    direction: Direction,
    pub(super) tracks: Vec<Placed>,
    pub(super) start: f32,
    pub(super) end: f32,
}

impl Run {
    pub(super) fn bounds(&self) -> Option<(u32, u32)> {
        Some((self.tracks.first()?.index, self.tracks.last()?.index))
    }

    /// The positions in `tracks` of those from `first` to `last`.
    pub(super) fn slots(&self, first: u32, last: u32) -> std::ops::Range<usize> {
        self.tracks.partition_point(|track| track.index < first)
            ..self.tracks.partition_point(|t| t.index <= last)
    }

    /// The leading edge of any row or column, also of one outside the run.
    pub(super) fn edge(&self, sizes: &Sizes<'_>, index: u32) -> f32 {
        match self.bounds() {
            Some((first, _)) if index < first => {
                self.start - sizes.span(self.direction, index, first)
            }
            Some((_, last)) if index > last => {
                self.end + sizes.span(self.direction, last + 1, index)
            }
            _ => self
                .tracks
                .get(self.slots(index, index).start)
                .map_or(self.start, |track| track.start),
        }
    }

    fn extent_of(&self, first: u32, last: u32) -> Option<(f32, f32)> {
        let tracks = self.tracks.get(self.slots(first, last))?;
        Some((tracks.first()?.start, tracks.last()?.end))
    }
}

/// The runs of a picture in each direction: the repeated one if any, then the body.
#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub(super) rows: Vec<Run>,
    pub(super) columns: Vec<Run>,
}

impl Layout {
    pub(super) fn new(sizes: &Sizes<'_>, tile: &Tile) -> Self {
        let runs = |direction, repeated: Option<(u32, u32)>, body, mut start: f32| {
            let place = |bounds| {
                let run = sizes.run(direction, bounds, start, Canvas::MAX_SIDE);
                start = run.end;
                run
            };
            repeated.into_iter().chain([body]).map(place).collect()
        };
        let Range { start, end } = tile.range;
        Self {
            rows: runs(
                Direction::Rows,
                tile.header_rows,
                (start.row, end.row),
                headings::HEIGHT,
            ),
            columns: runs(
                Direction::Columns,
                tile.label_columns,
                (start.col, end.col),
                headings::width(end.row),
            ),
        }
    }

    pub(super) fn width(&self) -> f32 {
        self.columns.last().map_or(1.0, |run| run.end)
    }

    pub(super) fn height(&self) -> f32 {
        self.rows.last().map_or(1.0, |run| run.end)
    }

    pub(crate) fn body(&self) -> Option<Range> {
        let ((top, bottom), (left, right)) =
            (self.rows.last()?.bounds()?, self.columns.last()?.bounds()?);
        Some(Range::new(
            Address::new(top, left),
            Address::new(bottom, right),
        ))
    }

    pub(crate) fn locate(&self, range: Range) -> Option<Rect> {
        let across = |runs: &[Run], first, last| {
            runs.iter()
                .filter_map(|run| run.extent_of(first, last))
                .reduce(|(start, _), (_, end)| (start, end))
        };
        let (top, bottom) = across(&self.rows, range.start.row, range.end.row)?;
        let (left, right) = across(&self.columns, range.start.col, range.end.col)?;
        Some(Rect {
            left,
            top,
            right,
            bottom,
        })
    }
}
