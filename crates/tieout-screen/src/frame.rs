//! The smallest frame round a point: a line above, a line below, and what closes them at the sides.

use std::ops::Range;

use crate::area::{Area, Pixel};
use crate::lines::{self, Line};
use crate::scene::Scene;

const LOWEST: i32 = 9;
/// Lines this far from the point, sideways, may still bound it: a pill's straight part ends early.
const ROUNDEST: i32 = 24;
/// Where lines meet, each seems to end this much too soon.
const CORNER: i32 = 6;
/// So many lines above the point, and as many below, are tried.
const LINES_TRIED: usize = 14;
/// A side that is fainter may be an echo of a letter.
const CLEAR_STEP: i32 = 12;
const FAINTEST_SIDE: i32 = 3;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub(crate) inside: Area,
    /// A frame that is not closed is a row between two rules.
    pub(crate) is_closed: bool,
    /// Its sides and its rules run on into its neighbours.
    pub(crate) is_cell: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Left = -1,
    Right = 1,
}

/// How a frame ends on one side.
#[derive(Clone, Copy)]
enum End {
    Wall(i32),
    Rounded(i32),
    Open(i32),
}

impl End {
    fn at(self) -> i32 {
        let (Self::Wall(x) | Self::Rounded(x) | Self::Open(x)) = self;
        x
    }
}

/// The frames round a point, from the lowest to the highest.
pub(crate) fn around<'a>(scene: &'a Scene, point: Pixel) -> impl Iterator<Item = Frame> + 'a {
    let near = scene.horizontal.iter().filter(|line| {
        let slack = (line.at - point.y).abs().clamp(CORNER, ROUNDEST);
        line.shared(point.x - slack, point.x + slack) > 0
    });
    let (above, below): (Vec<&Line>, Vec<&Line>) = near.partition(|line| line.at <= point.y);
    let mut pairs = Vec::new();
    for top in above.iter().rev().take(LINES_TRIED) {
        pairs.extend(
            below
                .iter()
                .take(LINES_TRIED)
                .map(|bottom| Rules { scene, top, bottom }),
        );
    }
    pairs.retain(|rules| rules.height() >= LOWEST);
    pairs.sort_by_key(Rules::height);
    pairs
        .into_iter()
        .filter_map(move |rules| rules.frame(point))
}

/// A line above the point and one below it.
struct Rules<'a> {
    scene: &'a Scene<'a>,
    top: &'a Line,
    bottom: &'a Line,
}

impl Rules<'_> {
    fn height(&self) -> i32 {
        self.bottom.at - self.top.at
    }

    fn rows(&self) -> Range<i32> {
        self.top.at..self.bottom.at
    }

    fn frame(&self, point: Pixel) -> Option<Frame> {
        let shared = self.top.from.max(self.bottom.from)..self.top.to.min(self.bottom.to);
        if shared.len() < 6 {
            return None;
        }
        let start = point.x.clamp(shared.start, shared.end - 1);
        let (left, right) = (self.end(start, Way::Left)?, self.end(start, Way::Right)?);
        let inside = Area::new(left.at(), self.top.at, right.at(), self.bottom.at);
        if !inside.grown(1, 0).holds(point) || inside.width() < LOWEST {
            return None;
        }
        let has_walls = matches!((left, right), (End::Wall(_), End::Wall(_)));
        Some(Frame {
            inside,
            is_closed: !matches!(left, End::Open(_)) && !matches!(right, End::Open(_)),
            is_cell: has_walls
                && self.runs_on(inside.left)
                && self.runs_on(inside.right)
                && has_neighbour(self.scene, inside),
        })
    }

    fn end(&self, start: i32, way: Way) -> Option<End> {
        let sign = way as i32;
        let [top, bottom] = [self.top, self.bottom].map(|line| match way {
            Way::Left => start - line.from,
            Way::Right => line.to - start,
        });
        let (nearer, further) = (top.min(bottom), top.max(bottom));
        let first = i32::from(way == Way::Right);
        let wall = (first..=further + CORNER)
            .map(|distance| start + sign * distance)
            .find(|x| self.is_side(*x));
        if let Some(x) = wall
            && ((x - start).abs() <= nearer + CORNER || self.is_ruled(start.min(x), start.max(x)))
        {
            return Some(End::Wall(x));
        }
        let end = start + sign * nearer;
        if let Some(x) = self.rounded_end(end, way) {
            // A tab's lower line runs on, and only its upper corners are round.
            let is_straight = is_wall(self.scene, x, self.middle_rows(4));
            if further - nearer <= CORNER || is_straight {
                return Some(End::Rounded(x));
            }
        }
        let is_long = self.top.shared(self.bottom.from, self.bottom.to) >= 6 * self.height();
        (is_long && further - nearer <= CORNER).then_some(End::Open(end))
    }

    fn is_ruled(&self, left: i32, right: i32) -> bool {
        [self.top, self.bottom]
            .iter()
            .all(|line| self.scene.ruled_share(line.at, left, right) >= 0.7)
    }

    /// The rows without a part, such as a quarter, at either end.
    fn middle_rows(&self, part: i32) -> Range<i32> {
        self.top.at + self.height() / part..self.bottom.at - self.height() / part
    }

    fn is_side(&self, x: i32) -> bool {
        if !is_wall(self.scene, x, self.rows()) {
            return false;
        }
        let step = mean_step(self.scene, x, self.rows()).abs();
        let strongest = (x - 7..=x + 7)
            .map(|other| mean_step(self.scene, other, self.rows()).abs())
            .fold(0, i32::max);
        let is_echo = strongest > 9 * step || step < CLEAR_STEP && strongest > 3 * step;
        !is_echo || strongest <= 20 * step && self.runs_on(x)
    }

    /// Whether a side goes on, above the frame or below it, for the height of another.
    fn runs_on(&self, x: i32) -> bool {
        let reach = self.height().min(20) * 3 / 4;
        lines::between(&self.scene.vertical, x - 1, x + 1)
            .iter()
            .any(|line| {
                line.shared(self.top.at - reach - 2, self.top.at - 2) >= reach - 3
                    || line.shared(self.bottom.at + 2, self.bottom.at + reach + 2) >= reach - 3
            })
    }

    /// The outline that bulges beyond the lines' end, by up to half of the frame's height.
    fn rounded_end(&self, end: i32, way: Way) -> Option<i32> {
        let middle = (self.top.at + self.bottom.at) / 2;
        let half = (self.height() / 8).max(2);
        let least = (self.top.strength.min(self.bottom.strength) / 3).max(FAINTEST_SIDE);
        let expected = [self.top, self.bottom].map(|line| line.strength);
        let most = 3 * expected[0].max(expected[1]) + 10;
        let reach = self.height() / 2 + 3;
        let places = (0..=reach).map(|distance| end + way as i32 * distance);
        places.into_iter().find(|x| {
            let rows = middle - half..middle + half;
            let step = mean_step(self.scene, *x, rows.clone()).abs();
            (least..=most).contains(&step)
                && is_wall(self.scene, *x, rows)
                && self.is_mirrored(end, *x, way)
        })
    }

    /// Whether, near both corners, an edge lies between the lines' end and the tip of the bulge.
    fn is_mirrored(&self, end: i32, tip: i32, way: Way) -> bool {
        let least = (self.top.strength.min(self.bottom.strength) / 4).max(FAINTEST_SIDE);
        let inner = end - way as i32 * 2;
        let columns = inner.min(tip) - 1..=inner.max(tip) + 1;
        let near = (self.height() / 8).max(1);
        [near, 2 * near, 3 * near].iter().all(|depth| {
            [self.top.at + depth, self.bottom.at - 1 - depth]
                .iter()
                .all(|y| {
                    let mut steps = columns
                        .clone()
                        .map(|x| self.scene.shades.step_across(x, *y));
                    steps.any(|step| step.abs() >= least)
                })
        })
    }
}

/// Whether both of a frame's rules run on to its left or to its right.
pub(crate) fn has_neighbour(scene: &Scene, inside: Area) -> bool {
    let reach = 3 * inside.height().min(24) / 2;
    [inside.left - reach, inside.right].into_iter().any(|left| {
        let shares =
            [inside.top, inside.bottom].map(|row| scene.ruled_share(row, left, left + reach));
        shares[0].max(shares[1]) > 0.8 && shares[0].min(shares[1]) > 0.4
    })
}

fn mean_step(scene: &Scene, x: i32, rows: Range<i32>) -> i32 {
    let count = rows.len().max(1) as i32;
    rows.map(|y| scene.shades.step_across(x, y)).sum::<i32>() / count
}

/// Whether a column's left edge is an edge through all of these rows. The stem of a letter stops short.
fn is_wall(scene: &Scene, x: i32, rows: Range<i32>) -> bool {
    let middle = (rows.start + rows.end) / 2;
    if mean_step(scene, x, middle - 1..middle + 2).abs() < 2 {
        return false;
    }
    let mean = mean_step(scene, x, rows.clone());
    if mean.abs() < FAINTEST_SIDE {
        return false;
    }
    let least = (mean.abs() / 3).max(2);
    let steps = rows.clone().map(|y| scene.shades.step_across(x, y));
    let agreeing = steps.filter(|step| step * mean.signum() >= least).count();
    let ends = [rows.start..rows.start + 3, rows.end - 3..rows.end];
    100 * agreeing >= 84 * rows.len()
        && ends
            .into_iter()
            .all(|end| mean_step(scene, x, end) * mean.signum() >= least)
}
