//! Chooses what each picture shows: tiles that cover a sheet's content, or the tile around one place.

use std::fmt;

use tieout_workbook::{Address, COLUMNS, Cell, Horizontal, ROWS, Range, Value, column_name};

use super::sizes::pen_of;
use super::{SheetView, headings, text_room};
use crate::layout::Direction;

/// Providers shrink a larger picture until its print is illegible.
const MAX_WIDTH: f32 = 2000.0;
const MAX_HEIGHT: f32 = 1560.0;
/// The tile around a place is smaller: a prompt holds many, and pays for each pixel.
const AROUND: (f32, f32) = (1800.0, 1080.0);
/// The tile around a place starts on a multiple of these, so that nearby places share a picture.
const ROW_STEP: u32 = 12;
const COLUMN_STEP: u32 = 4;
/// A shorter run of empty rows or columns is drawn, so that tiles join up.
const SKIPPED_GAP: u32 = 12;
/// How many rows from the top are searched for headers.
const SAMPLED_ROWS: u32 = 40;

/// The first and last of some rows or columns.
type Span = (u32, u32);

/// What one picture shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Tile {
    pub range: Range,
    pub(super) header_rows: Option<Span>,
    pub(super) label_columns: Option<Span>,
}

/// The range, and the rows and columns that are repeated with it.
impl fmt::Display for Tile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.range)?;
        if let Some((first, last)) = self.header_rows {
            write!(f, ", below header rows {}:{}", first + 1, last + 1)?;
        }
        if let Some((first, last)) = self.label_columns {
            write!(
                f,
                ", beside label columns {}:{}",
                column_name(first),
                column_name(last)
            )?;
        }
        Ok(())
    }
}

#[derive(Debug)]
pub struct Tiles {
    /// Left to right, then downwards. Never empty.
    pub tiles: Vec<Tile>,
    /// Whether the cap left content out.
    pub capped: bool,
}

#[derive(Debug, Default)]
pub(super) struct Headers {
    rows: Option<Span>,
    columns: Option<Span>,
}

impl SheetView<'_> {
    /// All that there is to see, with a small margin.
    pub fn extent(&self) -> Range {
        *self.extent.get_or_init(|| {
            let content = self
                .sheet
                .used_range()
                .into_iter()
                .chain(self.floating_ranges())
                .reduce(Range::union);
            let mut extent = content.unwrap_or_default();
            // Empty boxes and bands are part of a form, but whole formatted rows and columns have no end.
            let near = Range::new(Address::default(), step(extent.end, 12, 4));

            let corner = Range::new(Address::new(near.end.row.saturating_sub(200), 0), near.end);
            let top = Range::new(
                near.start,
                Address::new(near.end.row.min(200), near.end.col),
            );
            let styled = [top, corner]
                .into_iter()
                .flat_map(|range| self.sheet.cells_in(range))
                .filter(|cell| self.has_fill_or_border(cell));
            let merges = self
                .sheet
                .merges
                .iter()
                .filter(|merge| merge.width() < 64 && merge.height() < 200)
                .copied();
            extent = styled
                .map(|cell| Range::from(cell.at))
                .chain(merges)
                .fold(extent, Range::union);
            let overrun = self
                .sheet
                .filled_cells()
                .take(2000)
                .map(|cell| self.last_column_reached(cell))
                .max();
            extent.end.col = extent.end.col.max(overrun.unwrap_or(0));
            let [row, col] = [extent.start.row, extent.start.col]
                .map(|first| if first < SKIPPED_GAP { 0 } else { first - 1 });
            let start = Address::new(row, col);
            Range::new(start, step(extent.end, 1, 1)).union(Range::new(start, step(start, 7, 3)))
        })
    }

    fn has_fill_or_border(&self, cell: &Cell) -> bool {
        let style = self.workbook.style(cell.style);
        style.fill.is_some() || style.borders != Default::default()
    }

    /// How far a cell's text would run over empty neighbours.
    fn last_column_reached(&self, cell: &Cell) -> u32 {
        let style = self.workbook.style(cell.style);
        let runs_right = matches!(
            style.alignment.horizontal,
            Horizontal::General | Horizontal::Left
        );
        let is_loose =
            runs_right && !style.alignment.wrap && self.sizes.merge_at(cell.at).is_none();
        if !is_loose {
            return 0;
        }
        let Some(text) = cell.value.as_text() else {
            return 0;
        };
        let mut left = pen_of(&style.font)
            .width(text_room::visible_part(text))
            .min(MAX_WIDTH * 0.8);
        for col in cell.at.col..COLUMNS.min(cell.at.col + 40) {
            left -= self.sizes.width(col);
            let next = self.sheet.value(Address::new(cell.at.row, col + 1));
            if left <= 0.0 || !next.is_blank() {
                return col;
            }
        }
        0
    }

    /// Cuts `area` (or the whole extent) into at most `cap` tiles, skipping empty stretches.
    pub fn tiles(&self, area: Option<Range>, cap: usize) -> Tiles {
        let area = area.map_or_else(|| self.extent(), |area| self.without_open_ends(area));
        let mut tiles = Vec::new();
        let mut next_row = Some(area.start.row);
        while let Some(top) = next_row {
            let mut tile = self.tile_from(
                Address::new(top, area.start.col),
                area,
                (MAX_WIDTH, MAX_HEIGHT),
            );
            let band = Range::new(
                tile.range.start,
                Address::new(tile.range.end.row, area.end.col),
            );
            if !tiles.is_empty()
                && let Some(left) = self.resume(Direction::Columns, band)
            {
                tile = self.tile_from(Address::new(top, left), area, (MAX_WIDTH, MAX_HEIGHT));
            }
            loop {
                if tiles.len() == cap.max(1) {
                    return Tiles {
                        tiles,
                        capped: true,
                    };
                }
                tiles.push(tile);
                let right = tile.range.end.col + 1;
                let rest =
                    (right <= area.end.col).then(|| Range::new(Address::new(top, right), band.end));
                let Some(left) = rest.and_then(|rest| self.resume(Direction::Columns, rest)) else {
                    break;
                };
                tile = self.tile_from(Address::new(top, left), area, (MAX_WIDTH, MAX_HEIGHT));
            }
            let below = Address::new(band.end.row + 1, area.start.col);
            let rest = (below.row <= area.end.row).then(|| Range::new(below, area.end));
            next_row = rest.and_then(|rest| self.resume(Direction::Rows, rest));
        }
        Tiles {
            tiles,
            capped: false,
        }
    }

    /// The tile that shows the start of `place` with its surroundings.
    pub fn tile_around(&self, place: Range) -> Tile {
        let near = place
            .intersection(Range::new(place.start, step(place.start, 60, 20)))
            .unwrap_or(place);
        let area = self
            .extent()
            .union(Range::new(near.start, step(near.end, 1, 1)));
        let Address { row, col } = place.start;
        let rows = [
            area.start.row,
            row.saturating_sub(3) / ROW_STEP * ROW_STEP,
            row.saturating_sub(2),
            row,
        ];
        let columns = [
            area.start.col,
            col.saturating_sub(1) / COLUMN_STEP * COLUMN_STEP,
            col,
        ];

        // The first start that shows the whole place, or else the last that still shows what comes before it.
        let top = rows
            .into_iter()
            .find(|&top| self.reach(top, col, area).row >= near.end.row);
        let top = top.or(rows[1..]
            .iter()
            .copied()
            .find(|&top| self.reach(top, col, area).row >= row));
        let left = columns
            .into_iter()
            .find(|&left| self.reach(row, left, area).col >= near.end.col);
        let left = left.or(columns
            .into_iter()
            .find(|&left| self.reach(row, left, area).col >= col));
        let start = Address::new(
            top.unwrap_or(row).max(area.start.row),
            left.unwrap_or(col).max(area.start.col),
        );
        self.tile_from(start, area, AROUND)
    }

    /// The last cell of the tile around a place, if it starts here.
    fn reach(&self, row: u32, col: u32, area: Range) -> Address {
        self.tile_from(Address::new(row, col), area, AROUND)
            .range
            .end
    }

    /// `A:G` means those columns as far as they are used.
    fn without_open_ends(&self, mut area: Range) -> Range {
        if area.end.row == ROWS - 1 {
            area.end.row = self.extent().end.row.max(area.start.row);
        }
        if area.end.col == COLUMNS - 1 {
            area.end.col = self.extent().end.col.max(area.start.col);
        }
        area
    }

    /// The largest tile from `start` within `area`. It repeats the headers unless it starts at the area's edge.
    fn tile_from(&self, start: Address, area: Range, (width, height): (f32, f32)) -> Tile {
        let headers = self.headers.get_or_init(|| self.find_headers());
        let (height, width) = (
            height - headings::HEIGHT,
            width - headings::width(area.end.row),
        );
        let (header_rows, row) = self.fit(
            Direction::Rows,
            headers.rows,
            (start.row, area.end.row),
            area.start.row,
            height,
        );
        let (label_columns, col) = self.fit(
            Direction::Columns,
            headers.columns,
            (start.col, area.end.col),
            area.start.col,
            width,
        );
        Tile {
            range: Range::new(start, Address::new(row, col)),
            header_rows,
            label_columns,
        }
    }

    /// The headers to repeat, and the last row or column that fits after them. None are repeated at the `edge`.
    fn fit(
        &self,
        direction: Direction,
        headers: Option<Span>,
        (first, last): Span,
        edge: u32,
        mut room: f32,
    ) -> (Option<Span>, u32) {
        let repeated = headers
            .filter(|(top, _)| *top < first && first > edge)
            .map(|(a, b)| (a, b.min(first - 1)));
        room -= repeated.map_or(0.0, |(first, last)| {
            self.sizes.span(direction, first, last + 1)
        });
        let run = self.sizes.run(direction, (first, last), 0.0, room);
        (repeated, run.bounds().map_or(last, |(_, last)| last))
    }

    /// The row or column of `area` at which drawing goes on, if anything visible is left in it.
    fn resume(&self, direction: Direction, area: Range) -> Option<u32> {
        let cells = self
            .sheet
            .cells_in(area)
            .filter(|cell| cell.is_filled() && self.is_visible(cell.at));
        let mut cells = cells.map(|cell| direction.index_of(cell.at));
        let first_cell = if direction == Direction::Rows {
            cells.next()
        } else {
            cells.min()
        };
        let floating = self
            .floating_ranges()
            .filter_map(|range| range.intersection(area));
        let first = floating
            .map(|range| direction.index_of(range.start))
            .chain(first_cell)
            .min()?;
        Some(if first - direction.index_of(area.start) < SKIPPED_GAP {
            direction.index_of(area.start)
        } else {
            first
        })
    }

    fn is_visible(&self, at: Address) -> bool {
        !self.sheet.row(at.row).hidden && !self.sheet.column(at.col).hidden
    }

    fn find_headers(&self) -> Headers {
        let top = self
            .sheet
            .filled_cells()
            .next()
            .map_or(0, |cell| cell.at.row);
        let sample: Vec<&Cell> = self
            .sheet
            .filled_cells()
            .take_while(|cell| cell.at.row < top + SAMPLED_ROWS)
            .collect();

        let filter = self.sheet.tables.first().map(|table| table.range).or(self
            .sheet
            .filter
            .as_ref()
            .map(|f| f.range));
        let rows = first_tracks(self.sheet.frozen.row)
            .or(filter.map(|range| (range.start.row, range.start.row)));
        let columns = first_tracks(self.sheet.frozen.col).or_else(|| label_columns(&sample));
        Headers {
            rows: self.shorten(
                Direction::Rows,
                rows.or_else(|| self.header_rows(&sample)),
                MAX_HEIGHT / 5.0,
            ),
            columns: self.shorten(Direction::Columns, columns, MAX_WIDTH / 3.0),
        }
    }

    /// The first row that is about as full as the table's, and the rows of labels that follow it.
    fn header_rows(&self, sample: &[&Cell]) -> Option<Span> {
        let rows: Vec<&[&Cell]> = sample.chunk_by(|a, b| a.at.row == b.at.row).collect();
        let fullest = rows.iter().map(|row| row.len()).max()?;
        let first = rows.iter().position(|row| 2 * row.len() >= fullest)?;

        let labels = rows[first + 1..]
            .iter()
            .take(4)
            .position(|row| row.iter().any(|cell| self.is_figure(cell)))
            .unwrap_or(0);
        let last = rows[first..=first + labels]
            .iter()
            .rfind(|row| 2 * row.len() >= fullest)?;
        Some((rows[first][0].at.row, last[0].at.row))
    }

    fn is_figure(&self, cell: &Cell) -> bool {
        matches!(cell.value, Value::Number(_)) && !self.workbook.is_date(cell)
    }

    /// Drops leading rows, which are titles, or trailing columns, until the span leaves room for the body.
    fn shorten(&self, direction: Direction, span: Option<Span>, room: f32) -> Option<Span> {
        let (first, last) = span?;
        let fits = |&(first, last): &Span| self.sizes.span(direction, first, last + 1) <= room;
        match direction {
            Direction::Rows => (first.max(last.saturating_sub(12))..=last)
                .map(|first| (first, last))
                .find(fits),
            Direction::Columns => (first..=last.min(first + 12))
                .rev()
                .map(|last| (first, last))
                .find(fits),
        }
    }
}

/// From the first filled column to the one with the most text among the first few.
fn label_columns(sample: &[&Cell]) -> Option<Span> {
    let first = sample.iter().map(|cell| cell.at.col).min()?;
    let texts = [0, 1, 2, 3].map(|offset| {
        let column = sample.iter().filter(|cell| cell.at.col == first + offset);
        column.filter(|cell| cell.value.as_text().is_some()).count()
    });
    let most = texts.into_iter().max()?;
    let offset = texts.iter().position(|count| 2 * count >= most)?;
    Some((first, first + offset as u32))
}

fn first_tracks(count: u32) -> Option<Span> {
    Some((0, count.checked_sub(1)?))
}

fn step(from: Address, rows: u32, columns: u32) -> Address {
    Address::new(
        (from.row + rows).min(ROWS - 1),
        (from.col + columns).min(COLUMNS - 1),
    )
}
