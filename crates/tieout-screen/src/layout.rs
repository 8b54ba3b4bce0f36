//! The box of a control that has no frame of its own: it is its label, and a share of the room round that.

use crate::area::{Area, Pixel};
use crate::lines::{self, Line};
use crate::phrases::{self, Phrase};
use crate::scene::Scene;

/// In heights of its letters, the widest that a menu or a list at the side is taken to be.
const WIDEST_LIST: i32 = 32;
const TALLEST_TEXT: i32 = 36;
const TALLEST_ICON: i32 = 64;

pub(crate) struct Layout<'a> {
    scene: &'a Scene<'a>,
    phrases: Vec<Phrase>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Alignment {
    Left,
    Right,
    Centre,
}

/// Phrases that stand under each other at an even distance: a menu, a list, or a column of a table.
struct Stack {
    alignment: Alignment,
    area: Area,
    pitch: i32,
}

impl<'a> Layout<'a> {
    pub(crate) fn new(scene: &'a Scene<'a>) -> Self {
        let mut phrases = phrases::within(scene, scene.area());
        phrases.retain(|phrase| phrase.area.width().max(phrase.area.height()) >= 5);
        Self { scene, phrases }
    }

    /// `row` is the frame that the point lies in, if that holds a single line of labels.
    pub(crate) fn control_at(&self, point: Pixel, row: Option<Area>) -> Option<Area> {
        let spot = Area::of(point);
        let mut near: Vec<&Phrase> = (self.phrases.iter())
            .filter(|phrase| match row {
                Some(row) => row.holds(phrase.area.centre()),
                None => {
                    2 * phrase.area.gap_down(spot) <= 3 * phrase.size()
                        && !self.is_walled_off(phrase.area, point)
                }
            })
            .filter(|phrase| !phrase.is_speck() || phrase.area.grown(5, 5).holds(point))
            .collect();
        near.sort_by_key(|phrase| {
            phrase.area.gap_across(spot).max(0) + 4 * phrase.area.gap_down(spot).max(0)
        });
        let mut boxes = near
            .iter()
            .take(4)
            .map(|label| self.box_of(label, point, row));
        boxes.find(|area| area.is_none_or(|area| area.holds(point)))?
    }

    /// Whether the side of a panel or of a menu stands between a point and an area.
    fn is_walled_off(&self, area: Area, point: Pixel) -> bool {
        let (left, right) = (point.x.min(area.right), point.x.max(area.left));
        left + 2 < right
            && lines::between(&self.scene.vertical, left + 1, right - 1)
                .iter()
                .any(|line| line.length() > TALLEST_ICON && (line.from..line.to).contains(&point.y))
    }

    /// Nothing for a picture, or for running text, where a click places the caret.
    fn box_of(&self, label: &Phrase, point: Pixel, row: Option<Area>) -> Option<Area> {
        if label.area.grown(2, 4).holds(point)
            && let Some(link) = label.link_at(self.scene, point)
        {
            return Some(link.grown(2, (label.size() / 4).max(2)));
        }
        let tallest = if label.is_text() {
            TALLEST_TEXT
        } else {
            TALLEST_ICON
        };
        if label.area.height() > tallest
            || label.is_tangled()
            || label.is_motley(self.scene)
            || !self.scene.is_on_paper(label.area)
            || self.is_prose(label)
        {
            return None;
        }
        let stack = self.stack_of(label);
        let (top, bottom) = match row {
            Some(row) => (row.top, row.bottom),
            None => self.rows_of(label, stack.as_ref()),
        };
        let panel = self.panel_of(label, top, bottom);
        let panel = row.map_or(panel, |row| panel.within(row));
        let (left, right) = match &stack {
            _ if self.has_shortcut(label, panel) => (panel.left, panel.right),
            Some(stack) if stack.area.width() >= 2 * label.size() => {
                self.columns_in_stack(label, stack, panel)
            }
            _ => self.columns_alone(label, panel),
        };
        Some(Area::new(left, top, right, bottom))
    }

    /// Whether a label is a menu's command with a shortcut at the row's end, under or over another shortcut.
    fn has_shortcut(&self, label: &Phrase, panel: Area) -> bool {
        let size = label.size();
        let [_, Some(shortcut)] = self.neighbours(label, panel) else {
            return false;
        };
        let is_one_of_many = [Upwards, Downwards].into_iter().any(|way| {
            self.next_line(shortcut.area, way)
                .is_some_and(|next| (next.area.right - shortcut.area.right).abs() <= 3)
        });
        panel.width() <= WIDEST_LIST * size
            && label.area.left - panel.left <= 3 * size
            && panel.right - shortcut.area.right <= 2 * size
            && shortcut.is_text()
            && is_one_of_many
    }

    fn is_prose(&self, label: &Phrase) -> bool {
        let size = label.size();
        let long_lines = self.phrases.iter().filter(|other| {
            other.area.width() >= 18 * size
                && (other.area.left - label.area.left).abs() <= size
                && (other.area.centre().y - label.area.centre().y).abs() <= 4 * size
        });
        let is_tight = [Upwards, Downwards].into_iter().any(|way| {
            let next = self.next_line(label.area, way);
            next.is_some_and(|next| 10 * next.area.gap_down(label.area) <= 8 * size)
        });
        is_tight && long_lines.count() >= 3
    }

    /// The nearest phrase straight above or below an area.
    fn next_line(&self, area: Area, way: Vertical) -> Option<&Phrase> {
        let others = self.phrases.iter().filter(|other| {
            let is_above = other.area.centre().y < area.centre().y;
            other.area.gap_across(area) < 0
                && !other.area.is_level_with(area)
                && !other.is_speck()
                && is_above == (way == Upwards)
        });
        others.min_by_key(|other| other.area.gap_down(area))
    }

    /// The nearest phrases to the left and to the right, within a panel.
    fn neighbours(&self, label: &Phrase, panel: Area) -> [Option<&Phrase>; 2] {
        let level = self.level_with(label, panel);
        let before = level
            .clone()
            .filter(|other| other.area.left < label.area.left);
        let after = level.filter(|other| other.area.left > label.area.left);
        [
            before.max_by_key(|other| other.area.right),
            after.min_by_key(|other| other.area.left),
        ]
    }

    /// The phrases on a label's line, itself among them.
    fn level_with(&self, label: &Phrase, panel: Area) -> impl Iterator<Item = &Phrase> + Clone {
        let area = label.area;
        self.phrases.iter().filter(move |other| {
            other.area.is_level_with(area)
                && !other.is_speck()
                && (panel.left..panel.right).contains(&other.area.centre().x)
        })
    }

    fn stack_of(&self, label: &Phrase) -> Option<Stack> {
        let mut stacks = [Alignment::Left, Alignment::Right, Alignment::Centre]
            .map(|alignment| (alignment, self.aligned_with(label, alignment)));
        stacks.sort_by_key(|(_, areas)| std::cmp::Reverse(areas.len()));
        let [(alignment, mut areas), ..] = stacks;
        areas.sort_by_key(|area| area.top);
        let mut pitches: Vec<i32> = (areas.array_windows())
            .map(|[upper, lower]| lower.centre().y - upper.centre().y)
            .collect();
        pitches.sort_unstable();
        let slack = (label.size() / 4).max(3);
        let even = pitches.array_windows().find(|[a, b]| b - a <= slack)?;
        let alike = pitches
            .iter()
            .filter(|pitch| (even[0]..=even[0] + 2 * slack).contains(pitch));
        // Titles with a line under each are no list of equals.
        if 2 * alike.clone().count() <= pitches.len() {
            return None;
        }
        Some(Stack {
            alignment,
            pitch: alike.clone().sum::<i32>() / alike.count() as i32,
            area: areas.into_iter().reduce(Area::joined)?,
        })
    }

    /// The label, and the lines above and below it for as long as they line up with it.
    fn aligned_with(&self, label: &Phrase, alignment: Alignment) -> Vec<Area> {
        let (size, mut areas) = (label.size(), vec![label.area]);
        for way in [Upwards, Downwards] {
            let mut last = label.area;
            while let Some(next) = self.next_line(last, way) {
                let offset = match alignment {
                    Alignment::Left => next.area.left - label.area.left,
                    Alignment::Right => next.area.right - label.area.right,
                    Alignment::Centre => next.area.centre().x - label.area.centre().x,
                };
                let is_alike = 10 * next.size().max(size) <= 16 * next.size().min(size);
                if offset.abs() > (size / 4).max(2)
                    || next.area.gap_down(last) > 4 * size
                    || !is_alike
                {
                    break;
                }
                areas.push(next.area);
                last = next.area;
            }
        }
        areas
    }

    /// Half of the way to the lines above and below, but not past a rule.
    fn rows_of(&self, label: &Phrase, stack: Option<&Stack>) -> (i32, i32) {
        let (area, size) = (label.area, label.size());
        let [upper, lower] = [Upwards, Downwards].map(|way| self.rule_beside(area, way));
        let room = match stack {
            Some(stack) => (stack.pitch - area.height() + 1) / 2,
            None if label.is_text() => {
                let to_rule = lower.map(|rule| rule - area.bottom);
                let tab = to_rule.filter(|room| 2 * room <= 3 * size);
                tab.unwrap_or(0).max(size * 2 / 3)
            }
            None => (size / 3 + 2).max((20 - area.height()) / 2),
        };
        let [above, below] = [Upwards, Downwards].map(|way| {
            let next = self.next_line(area, way);
            next.map_or(room, |next| room.min((next.area.gap_down(area) + 1) / 2))
        });
        // A label stands in the middle of its control, give or take its descenders.
        let most = above.min(below) + size / 2;
        let (above, below) = (above.min(most), below.min(most));
        (
            (area.top - above.max(0)).max(upper.unwrap_or(0)),
            (area.bottom + below.max(0)).min(lower.unwrap_or(i32::MAX)),
        )
    }

    /// The nearest line that passes over or under an area. An underline is too short to count.
    fn rule_beside(&self, area: Area, way: Vertical) -> Option<i32> {
        let mut rules = self
            .scene
            .horizontal
            .iter()
            .filter(|line| line.from < area.left - 3 && line.to > area.right + 3)
            .map(|line| line.at);
        match way {
            Upwards => rules.rfind(|at| *at < area.top),
            Downwards => rules.find(|at| *at > area.bottom),
        }
    }

    /// The room between the nearest vertical lines that pass the label, or else the screen's edges.
    fn panel_of(&self, label: &Phrase, top: i32, bottom: i32) -> Area {
        let area = label.area;
        let least = (bottom - top).max(area.height() + 6);
        let passes = |line: &&Line| {
            line.length() >= least && line.from <= area.top && line.to >= area.bottom
        };
        let (walls, width) = (&self.scene.vertical, self.scene.area().right);
        let left = lines::between(walls, 0, area.left - 1).iter().rfind(passes);
        let right = lines::between(walls, area.right + 1, width)
            .iter()
            .find(passes);
        Area::new(
            left.map_or(0, |line| line.at),
            top,
            right.map_or(width, |line| line.at),
            bottom,
        )
    }

    fn columns_alone(&self, label: &Phrase, panel: Area) -> (i32, i32) {
        let (area, size) = (label.area, label.size());
        let [before, after] = self.neighbours(label, panel).map(|other| {
            let gap = other?.area.gap_across(area);
            (gap <= 5 * size).then_some(gap.max(0) / 2)
        });
        let usual = if label.is_text() {
            size
        } else {
            (size / 2 + 1).max((22 - area.width()) / 2)
        };
        // The first of a row of tabs has as much room before it as after it.
        let most = before
            .or(after)
            .map_or(usual, |room| room.clamp(usual * 2 / 3, 2 * usual));
        (
            (area.left - before.unwrap_or(most).min(2 * usual)).max(panel.left),
            (area.right + after.unwrap_or(most).min(2 * usual)).min(panel.right),
        )
    }

    fn columns_in_stack(&self, label: &Phrase, stack: &Stack, panel: Area) -> (i32, i32) {
        let size = label.size();
        // A menu's row may have an icon before its label, and a shortcut after it.
        let texts = (self.level_with(label, panel))
            .filter(|other| other.is_text() || other.area.left > panel.left + 3 * size);
        if panel.width() <= WIDEST_LIST * size && texts.count() <= 2 {
            return (panel.left, panel.right);
        }
        let [before, after] = self.neighbours(label, panel);
        let left = match before {
            Some(other) => self.boundary(other, label),
            None if stack.area.left - panel.left <= 4 * size => panel.left,
            None => stack.area.left - size,
        };
        let right = match after {
            Some(other) => self.boundary(label, other),
            None if panel.right - stack.area.right <= 12 * size => panel.right,
            None => stack.area.right + 2 * size,
        };
        let reach = WIDEST_LIST * size * 2 / 3;
        (
            left.max(stack.area.left - reach),
            right.min(stack.area.right + reach),
        )
    }

    /// Where one column of a table ends and the next begins. A cell's padding is on the side that its text hugs.
    fn boundary(&self, before: &Phrase, after: &Phrase) -> i32 {
        let [first, second] = [before, after].map(|phrase| self.stack_of(phrase));
        let mut end = first.as_ref().map_or(before.area, |stack| stack.area).right;
        let mut start = second.as_ref().map_or(after.area, |stack| stack.area).left;
        if end >= start {
            (end, start) = (before.area.right, after.area.left);
        }
        let padding = ((start - end) / 2).min(after.size() * 3 / 4);
        match [first, second].map(|stack| stack.map(|stack| stack.alignment)) {
            [_, Some(Alignment::Left)] => start - padding,
            [Some(Alignment::Right), _] => end + padding,
            _ => (end + start) / 2,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Vertical {
    Upwards,
    Downwards,
}
use Vertical::{Downwards, Upwards};
