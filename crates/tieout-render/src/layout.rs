//! Where rows and columns lie in a picture.

use tieout_workbook::{Address, Range};

use crate::paint::Rect;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
    Rows,
    Columns,
}

impl Direction {
    pub(crate) fn index_of(self, at: Address) -> u32 {
        match self {
            Self::Rows => at.row,
            Self::Columns => at.col,
        }
    }
}

/// A row or column between two edges of the picture.
#[derive(Debug, Clone, Copy)]
pub(crate) struct PlacedTrack {
    pub(crate) index: u32,
    pub(crate) start: f32,
    pub(crate) end: f32,
}

/// Neighbouring rows or columns, without the hidden ones.
#[derive(Debug)]
pub(crate) struct TrackRun {
    pub(crate) direction: Direction,
    pub(crate) tracks: Vec<PlacedTrack>,
    pub(crate) start: f32,
    pub(crate) end: f32,
}

impl TrackRun {
    pub(crate) fn bounds(&self) -> Option<(u32, u32)> {
        Some((self.tracks.first()?.index, self.tracks.last()?.index))
    }

    /// The positions in `tracks` of those from `first` to `last`.
    pub(crate) fn slots(&self, first: u32, last: u32) -> std::ops::Range<usize> {
        self.tracks.partition_point(|track| track.index < first)
            ..self.tracks.partition_point(|t| t.index <= last)
    }

    fn extent_of(&self, first: u32, last: u32) -> Option<(f32, f32)> {
        let tracks = self.tracks.get(self.slots(first, last))?;
        Some((tracks.first()?.start, tracks.last()?.end))
    }
}

/// The runs of a picture in each direction: the repeated one if any, then the body.
#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub(crate) rows: Vec<TrackRun>,
    pub(crate) columns: Vec<TrackRun>,
}

impl Layout {
    pub(crate) fn width(&self) -> f32 {
        self.columns.last().map_or(1.0, |run| run.end)
    }

    pub(crate) fn height(&self) -> f32 {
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
        let (top, bottom) = extent_across(&self.rows, range.start.row, range.end.row)?;
        let (left, right) = extent_across(&self.columns, range.start.col, range.end.col)?;
        Some(Rect {
            left,
            top,
            right,
            bottom,
        })
    }
}

fn extent_across(runs: &[TrackRun], first: u32, last: u32) -> Option<(f32, f32)> {
    runs.iter()
        .filter_map(|run| run.extent_of(first, last))
        .reduce(|(start, _), (_, end)| (start, end))
}
