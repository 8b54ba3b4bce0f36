//! Words and icons: patches of strong edges that are no part of a long line.

use crate::area::{Area, Pixel};
use crate::lines::Line;
use crate::scene::Scene;

/// JPEG's noise stays below this step in brightness, and a greyed label lies above it.
const INK_STEP: i32 = 26;
const LONGEST_STROKE: i32 = 34;
const TALLEST: i32 = 72;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Word {
    pub(crate) area: Area,
    /// Without a speck at its side, such as the arrow that follows an icon.
    body: Area,
}

impl Word {
    /// A short word can look like one too.
    pub(crate) fn is_icon(&self) -> bool {
        self.body.height() >= 9 && 2 * self.body.width() <= 3 * self.body.height()
    }

    pub(crate) fn is_speck(&self) -> bool {
        is_speck(self.area)
    }

    pub(crate) fn is_text(&self) -> bool {
        !self.is_icon() && !self.is_speck()
    }

    fn add(&mut self, other: Word) {
        let is_arrow = is_speck(other.area) && 2 * other.area.height() < self.body.height();
        self.area = self.area.joined(other.area);
        if !is_arrow || self.body.gap_across(other.area) < 0 {
            self.body = self.body.joined(other.body);
        }
    }
}

/// Such as a comma, a dash or the arrow of a drop-down list.
pub(crate) fn is_speck(area: Area) -> bool {
    area.height() < 5 || area.height() < 9 && area.width() <= 11
}

/// The words that lie in an area, from left to right.
pub(crate) fn within(scene: &Scene, area: Area) -> Vec<Word> {
    let area = area.within(scene.area());
    if area.width() < 2 || area.height() < 2 {
        return Vec::new();
    }
    let patches = Ink::new(scene, area).patches().into_iter();
    let patches =
        patches.filter(|patch| patch.height() <= TALLEST && patch.width() + patch.height() > 2);
    // Joining two patches can bring a third within reach.
    join(join(
        patches.map(|area| Word { area, body: area }).collect(),
    ))
}

fn join(mut parts: Vec<Word>) -> Vec<Word> {
    parts.sort_by_key(|part| part.area.left);
    let mut words: Vec<Word> = Vec::new();
    for part in parts {
        match words
            .iter_mut()
            .rfind(|word| is_one_word(word.area, part.area))
        {
            Some(word) => word.add(part),
            None => words.push(part),
        }
    }
    words
}

fn is_one_word(one: Area, other: Area) -> bool {
    let (lower, taller) = (
        one.height().min(other.height()),
        one.height().max(other.height()),
    );
    let across = one.gap_across(other);
    let is_beside_picture = taller > 30 && taller > 2 * lower && lower > 4 && across >= 0;
    if across > (taller / 6).clamp(2, 5) || is_beside_picture {
        return false;
    }
    // The dot of an i, or one bar of a menu's icon.
    let is_stacked = lower <= 4
        && across < 0
        && one.gap_down(other) <= 3
        && (one.width() - other.width()).abs() <= 6;
    is_stacked || one.is_level_with(other)
}

/// Which pixels of an area lie beside a strong edge.
struct Ink {
    area: Area,
    is_inked: Vec<bool>,
}

impl Ink {
    fn new(scene: &Scene, area: Area) -> Self {
        let (width, left) = (area.width() as usize, area.left as usize);
        let mut is_inked = vec![false; width * area.height() as usize];

        for (y, inked) in (area.top..).zip(is_inked.chunks_mut(width)) {
            let [above, own, below] = [y - 1, y, y + 1]
                .map(|y| &scene.shades.row(y.clamp(area.top, area.bottom - 1))[left..][..width]);
            for x in 1..width - 1 {
                inked[x] = is_strong(own[x], own[x - 1])
                    | is_strong(own[x], own[x + 1])
                    | is_strong(own[x], above[x])
                    | is_strong(own[x], below[x]);
            }
        }
        let mut ink = Self { area, is_inked };
        for line in &scene.horizontal {
            if is_rule(line) {
                ink.erase(Area::new(line.from, line.at, line.to, line.at).grown(4, 1));
            }
        }
        for line in &scene.vertical {
            if is_rule(line) {
                ink.erase(Area::new(line.at, line.from, line.at, line.to).grown(1, 4));
            }
        }
        ink
    }

    fn erase(&mut self, part: Area) {
        let part = part.within(self.area);
        for y in part.top..part.bottom {
            for x in part.left..part.right {
                self.take(Pixel { x, y });
            }
        }
    }

    /// Removes a pixel's ink, and says whether it had any.
    fn take(&mut self, pixel: Pixel) -> bool {
        let index = (pixel.y - self.area.top) * self.area.width() + pixel.x - self.area.left;
        self.area.holds(pixel) && std::mem::take(&mut self.is_inked[index as usize])
    }

    /// The bounds of each set of pixels that touch.
    fn patches(mut self) -> Vec<Area> {
        let (mut patches, mut waiting) = (Vec::new(), Vec::new());
        for index in 0..self.is_inked.len() {
            if !std::mem::take(&mut self.is_inked[index]) {
                continue;
            }
            let first = Pixel {
                x: self.area.left + index as i32 % self.area.width(),
                y: self.area.top + index as i32 / self.area.width(),
            };
            let mut patch = Area::of(first);
            waiting.push(first);
            while let Some(Pixel { x, y }) = waiting.pop() {
                patch = patch.joined(Area::of(Pixel { x, y }));
                for (x, y) in [(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)] {
                    if self.take(Pixel { x, y }) {
                        waiting.push(Pixel { x, y });
                    }
                }
            }
            // An edge marks the pixel on either side of it.
            patches.push(patch.grown(-1, -1));
        }
        patches.retain(|patch| patch.width() > 0 && patch.height() > 0);
        patches
    }
}

/// Whether a line is a border, an underline or a piece of a faint gridline, and no stroke of a letter or an icon.
fn is_rule(line: &Line) -> bool {
    line.length() > LONGEST_STROKE || line.length() >= 14 && line.strength < 2 * INK_STEP
}

fn is_strong(one: u8, other: u8) -> bool {
    i32::from(one.abs_diff(other)) >= INK_STEP
}
