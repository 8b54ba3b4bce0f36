//! The sizes of rows and columns.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use tieout_workbook::{Address, COLUMNS, Cell, Color, FileKind, Font, Range, Sheet, Workbook};

use super::text_room;
use crate::layout::{Direction, PlacedTrack, TrackRun};
use crate::paint::{Canvas, POINT, Pen};

/// Excel's default column, in digits of the default font with the padding.
const DEFAULT_WIDTH: f32 = 9.14;
/// No row or column may fill a picture alone.
const MAX_TRACK: f32 = 1200.0;
/// Hairline rows and columns must not make a picture hold millions of cells.
const MAX_TRACKS: usize = 200;
/// How far down the cells are measured to fit the columns of a file that stores no widths.
const FITTED_ROWS: u32 = 1000;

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
        let fitted = self
            .fitted_widths
            .get(&col)
            .copied()
            .unwrap_or(DEFAULT_WIDTH * self.digit);
        if track.hidden {
            0.0
        } else {
            whole_pixels(digits.map_or(fitted, |digits| digits * self.digit))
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

        let text = cell.value.as_text().map(text_room::visible_part);
        match (text, text_room::angle(style.alignment)) {
            _ if merge.is_some() => pen.line_height(),
            (Some(text), Some(degrees)) if !style.alignment.wrap => {
                (pen.width(text) * degrees.to_radians().sin().abs() + pen.size).min(300.0)
            }
            (Some(text), None) if style.alignment.wrap && self.width(cell.at.col) > 0.0 => {
                let room = text_room::wrap_width(self.width(cell.at.col), style.alignment);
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

    /// The leading edge of any row or column, also of one outside the run.
    pub(super) fn edge(&self, run: &TrackRun, index: u32) -> f32 {
        match run.bounds() {
            Some((first, _)) if index < first => run.start - self.span(run.direction, index, first),
            Some((_, last)) if index > last => run.end + self.span(run.direction, last + 1, index),
            _ => run
                .tracks
                .get(run.slots(index, index).start)
                .map_or(run.start, |track| track.start),
        }
    }

    /// Lays out the visible tracks from `first` to `last` that fit between two edges.
    pub(super) fn run(
        &self,
        direction: Direction,
        (first, last): (u32, u32),
        start: f32,
        limit: f32,
    ) -> TrackRun {
        let mut run = TrackRun {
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
            run.tracks.push(PlacedTrack {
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
