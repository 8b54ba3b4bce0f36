//! Changes to how cells look.

use rustc_hash::FxHashMap;
use tieout_workbook::{Pair, Place, Style, StyleId, Workbook};

use super::aspect::Aspect;
use super::{Change, ChangeKind, Comparison, span};
use crate::fold::fold;

/// How much of a cell's style can be seen, and so is compared.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Visible {
    /// An empty cell shows no font, alignment or number format.
    text: bool,
    /// Libraries redraw the borders of merged cells on saving.
    borders: bool,
}

/// The differences found so far. A sheet has many cells and few styles, so each pair of styles is compared once.
struct Differences<'a> {
    comparison: Comparison<'a>,
    known: FxHashMap<(StyleId, StyleId, Visible), Option<usize>>,
    /// Each as it was and as it is.
    descriptions: Vec<(String, String)>,
}

pub(super) fn changes(comparison: Comparison) -> Vec<Change> {
    let mut differences = Differences {
        comparison,
        known: FxHashMap::default(),
        descriptions: Vec::new(),
    };
    let mut found = Vec::new();
    comparison
        .mapping
        .for_each_pair(comparison.after, comparison.before, |pair| {
            if let Some(place) = pair.our_place
                && let Some(index) = differences.of_cell(&pair, place)
            {
                found.push((place, index, (index, pair.their_place)));
            }
        });
    let changes = fold(found).into_iter().map(|block| {
        let (old, new) = differences.descriptions[block.items[0].0].clone();
        let change = Change {
            cells: Some(block.items.len()),
            ..Change::new(ChangeKind::Format, old, new)
        };
        let before = span(block.items.iter().filter_map(|(_, place)| *place));
        comparison.placed(change, before, Some(block.area))
    });
    changes.collect()
}

impl Differences<'_> {
    /// An index into the descriptions.
    fn of_cell(&mut self, pair: &Pair, place: Place) -> Option<usize> {
        let Comparison {
            before,
            after,
            mapping,
        } = self.comparison;
        // On a new sheet, a format is a change from the default. Inserted lines only copy their neighbours'.
        if pair.their_place.is_none() && mapping.sheet(place.sheet).is_some() {
            return None;
        }
        // Libraries drop an empty cell of a plain style, which lets its row's or column's style show.
        if pair.ours.is_none() && pair.theirs.is_some_and(|cell| is_plain(before, cell.style)) {
            return None;
        }
        let old = match (pair.theirs, pair.their_place) {
            (Some(cell), _) => cell.style,
            (None, Some(place)) => style_at(before, place),
            (None, None) => 0,
        };
        let new = pair
            .ours
            .map_or_else(|| style_at(after, place), |cell| cell.style);
        let mut visible = Visible {
            text: pair.ours.is_some_and(|cell| cell.is_filled()),
            borders: true,
        };
        self.between(old, new, visible)?;
        let mut merges = after.sheets[place.sheet].merges.iter();
        if let Some(merge) = merges.find(|merge| merge.contains(place.at)) {
            if merge.start != place.at {
                return None;
            }
            visible.borders = false;
        }
        self.between(old, new, visible)
    }

    fn between(&mut self, old: StyleId, new: StyleId, visible: Visible) -> Option<usize> {
        let Comparison { before, after, .. } = self.comparison;
        *self.known.entry((old, new, visible)).or_insert_with(|| {
            let description = describe(before.style(old), after.style(new), visible)?;
            if !self.descriptions.contains(&description) {
                self.descriptions.push(description.clone());
            }
            self.descriptions
                .iter()
                .position(|known| *known == description)
        })
    }
}

fn style_at(workbook: &Workbook, place: Place) -> StyleId {
    workbook.sheets[place.sheet].style_at(place.at)
}

fn is_plain(workbook: &Workbook, style: StyleId) -> bool {
    style == 0 || describe_blank(workbook.style(style), &Style::default()).is_none()
}

/// The ways in which two styles differ on an empty cell: as they were, and as they are.
pub(super) fn describe_blank(old: &Style, new: &Style) -> Option<(String, String)> {
    describe(
        old,
        new,
        Visible {
            text: false,
            borders: true,
        },
    )
}

fn describe(old: &Style, new: &Style, visible: Visible) -> Option<(String, String)> {
    if old == new {
        return None;
    }
    let mut aspects = vec![Aspect::Fill];
    if visible.borders {
        aspects.extend(Aspect::BORDERS);
    }
    if visible.text {
        aspects.extend(Aspect::OF_TEXT);
    }
    aspects.retain(|aspect| aspect.differs(old, new));
    if aspects.is_empty() {
        return None;
    }
    Some((in_words(&aspects, old), in_words(&aspects, new)))
}

fn in_words(aspects: &[Aspect], style: &Style) -> String {
    let words: Vec<String> = aspects
        .iter()
        .map(|aspect| aspect.describe(style))
        .collect();
    words.join(", ")
}
