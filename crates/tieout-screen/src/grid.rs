//! The cell of a grid. Between dense figures, JPEG leaves a faint gridline in pieces, so one cell alone may show no
//! frame. Along many cells, the line's typical step in brightness is still plain.

use std::ops::Range;

use crate::area::{Area, Pixel};
use crate::scene::Scene;
use crate::shades::Shades;

const ROW_HEIGHTS: Range<i32> = 7..80;
const COLUMN_WIDTHS: Range<i32> = 12..640;
/// Edges this close are the two sides of one line, or a double rule.
const THICKEST: i32 = 3;
/// The edge of a letter is at least this step in brightness.
const LETTER_STEP: i32 = 60;

/// Where the grid's lines lie round a point.
pub(crate) struct Grid {
    rows: Vec<Gridline>,
    columns: Vec<Gridline>,
    pub(crate) cell: Area,
    /// How many of the cell's four sides can be seen. A fill hides them, and so does a menu over the grid.
    pub(crate) sides_seen: usize,
    /// The cell's columns show neither in its row nor both above and below it. A formula bar lies so.
    pub(crate) is_outside: bool,
}

/// The first and the last of the edges that make one line.
#[derive(Clone, Copy, Debug, Default)]
struct Gridline {
    first: i32,
    last: i32,
    strength: i32,
}

impl Gridline {
    fn middle(self) -> i32 {
        (self.first + self.last + 1) / 2
    }
}

impl Grid {
    pub(crate) fn around(scene: &Scene, point: Pixel) -> Option<Self> {
        let rows = gridlines(&edges(&scene.shades, point.y, 150, stretches(point.x, 300)));
        let (top, bottom) = bounds(&rows, point.y)?;
        let height = bottom.first - top.last;
        let pitch = bottom.middle() - top.middle();
        let alike = rows.array_windows().filter(|[upper, lower]| {
            let other = lower.middle() - upper.middle();
            3 * other.max(pitch) <= 4 * other.min(pitch)
        });
        if alike.count() < 4 || !ROW_HEIGHTS.contains(&height) {
            return None;
        }
        let reach = COLUMN_WIDTHS.end;
        let mut upright = edges(&scene.turned, point.x, reach, stretches(point.y, 150));
        upright.retain(|edge| !is_letters(scene, *edge, &rows));
        let mut columns = gridlines(&upright);
        if columns.len() < 3 {
            return None;
        }
        // Row numbers stand against the screen's edge.
        let is_at_edge = point.x < columns[0].first && columns[0].first <= 4 * height;
        if is_at_edge {
            columns.insert(0, Gridline::default());
        }
        let (left, right) = bounds(&columns, point.x)?;
        if !COLUMN_WIDTHS.contains(&(right.first - left.last)) {
            return None;
        }
        let sides = [
            is_seen(&scene.shades, top, left.last..right.first),
            is_seen(&scene.shades, bottom, left.last..right.first),
            is_at_edge || is_seen(&scene.turned, left, top.last..bottom.first),
            is_seen(&scene.turned, right, top.last..bottom.first),
        ];
        let is_outside = !sides[2]
            && !sides[3]
            && [0..top.first, bottom.last..scene.area().bottom]
                .into_iter()
                .any(|rows| !show_together(&scene.turned, &[left, right], rows));
        Some(Self {
            is_outside,
            cell: Area::new(left.middle(), top.middle(), right.middle(), bottom.middle()),
            sides_seen: sides.into_iter().filter(|is_seen| *is_seen).count(),
            rows,
            columns,
        })
    }

    /// Whether an area is a block of whole cells. A side beyond the lines that were looked at may be.
    pub(crate) fn is_aligned(&self, scene: &Scene, area: Area) -> bool {
        let across = [area.left, area.right].map(|x| {
            let is_beyond = (x - self.cell.centre().x).abs() > COLUMN_WIDTHS.end - 2 * THICKEST;
            is_beyond || line_at(&self.columns, x).is_some_and(|line| runs_past(scene, line, area))
        });
        let down = [area.top, area.bottom].map(|y| line_at(&self.rows, y).is_some());
        across == [true; 2] && down == [true; 2]
    }
}

fn line_at(lines: &[Gridline], at: i32) -> Option<Gridline> {
    let mut lines = lines.iter().copied();
    lines.find(|line| (line.first - 2..=line.last + 2).contains(&at))
}

/// Whether a column's line goes on above or below an area. The side of a menu that lies over the grid does not.
fn runs_past(scene: &Scene, line: Gridline, area: Area) -> bool {
    [0..area.top, area.bottom..scene.area().bottom]
        .into_iter()
        .any(|rows| show_together(&scene.turned, &[line], rows))
}

/// A stretch round a place, and one to either side of it, for cells at the grid's edges.
fn stretches(place: i32, length: i32) -> [Range<i32>; 3] {
    [
        place - length * 2 / 3..place + length * 2 / 3,
        place - length..place + length / 12,
        place - length / 12..place + length,
    ]
}

fn bounds(lines: &[Gridline], place: i32) -> Option<(Gridline, Gridline)> {
    let next = lines.partition_point(|line| line.middle() <= place);
    Some((*lines.get(next.checked_sub(1)?)?, *lines.get(next)?))
}

/// The place and strength of each edge that runs along the rows of `shades`, within `reach` of one row.
fn edges(shades: &Shades, row: i32, reach: i32, stretches: [Range<i32>; 3]) -> Vec<(i32, i32)> {
    let mut edges = Vec::new();
    for at in (row - reach).max(1)..(row + reach).min(shades.area().bottom) {
        let steps = stretches
            .iter()
            .filter_map(|stretch| typical_step(shades, at, stretch));
        edges.extend(steps.max().map(|strength| (at, strength)));
    }
    edges
}

/// Whether an upright edge is only the stems of the same letter in row after row. Those break off at each row's line.
fn is_letters(scene: &Scene, (x, strength): (i32, i32), rows: &[Gridline]) -> bool {
    let crossings = rows.iter().filter(|row| {
        let steps = [row.first - 2, row.last + 1].map(|y| scene.shades.step_across(x, y));
        steps.iter().any(|step| 2 * step.abs() >= strength)
    });
    strength >= LETTER_STEP && 5 * crossings.count() < rows.len()
}

fn gridlines(edges: &[(i32, i32)]) -> Vec<Gridline> {
    let mut lines: Vec<Gridline> = Vec::new();
    for &(at, strength) in edges {
        let is_echo = (edges.iter())
            .any(|(other, stronger)| (other - at).abs() <= 7 && *stronger > 3 * strength);
        match lines.last_mut() {
            _ if is_echo => {}
            Some(line) if at - line.last <= THICKEST => {
                line.last = at;
                line.strength = line.strength.max(strength);
            }
            _ => lines.push(Gridline {
                first: at,
                last: at,
                strength,
            }),
        }
    }
    lines
}

fn steps(shades: &Shades, at: i32, stretch: &Range<i32>) -> impl Iterator<Item = i16> + Clone {
    let width = shades.area().right;
    let columns = stretch.start.clamp(0, width) as usize..stretch.end.clamp(0, width) as usize;
    let pairs = (shades.row(at)[columns.clone()].iter()).zip(&shades.row(at - 1)[columns]);
    pairs.map(|(below, above)| i16::from(*below) - i16::from(*above))
}

/// The size of the median step along a stretch, if most steps are like it. Those along a line of text are not.
fn typical_step(shades: &Shades, at: i32, stretch: &Range<i32>) -> Option<i32> {
    let steps = steps(shades, at, stretch);
    let count = steps.clone().count();
    let rising = steps.clone().filter(|step| *step >= 3).count();
    let falling = steps.clone().filter(|step| *step <= -3).count();
    if count < stretch.len() / 2 || 100 * rising.max(falling) < 62 * count {
        return None;
    }
    let sign = if rising > falling { 1 } else { -1 };
    let mut steps: Vec<i16> = steps.map(|step| step * sign).collect();
    let median = *steps.select_nth_unstable(count / 2).1;
    let spread = 8 + median / 4;
    let alike = steps
        .iter()
        .filter(|step| (**step - median).abs() <= spread && **step > 0);
    (median >= 5 && 100 * alike.count() >= 55 * count).then_some(median.into())
}

/// Whether a line shows along one side of a cell.
fn is_seen(shades: &Shades, line: Gridline, side: Range<i32>) -> bool {
    let least = (line.strength / 4).clamp(2, 6) as i16;
    let places = (line.first - 1).max(1)..(line.last + 2).min(shades.area().bottom);
    places.into_iter().any(|at| {
        let rising = steps(shades, at, &side).filter(|step| *step >= least);
        let falling = steps(shades, at, &side).filter(|step| *step <= -least);
        100 * rising.count().max(falling.count()) >= 60 * side.len()
    })
}

/// Whether some lines all show, for the length of a low cell, somewhere in a stretch.
fn show_together(shades: &Shades, lines: &[Gridline], stretch: Range<i32>) -> bool {
    const LENGTH: i32 = 12;
    let mut starts = (stretch.start..=stretch.end - LENGTH).step_by(4);
    starts.any(|start| {
        lines
            .iter()
            .all(|line| is_seen(shades, *line, start..start + LENGTH))
    })
}
