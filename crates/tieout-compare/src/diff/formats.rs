//! Changes to how cells look.

use rustc_hash::FxHashMap;
use tieout_workbook::{Border, Borders, Color, Place, Style, StyleId, Workbook};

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

pub(super) fn changes(comparison: Comparison) -> Vec<Change> {
    let Comparison {
        before,
        after,
        mapping,
    } = comparison;
    let mut known: FxHashMap<(StyleId, StyleId, Visible), Option<usize>> = FxHashMap::default();
    let mut descriptions: Vec<(String, String)> = Vec::new();
    let mut difference = |old: StyleId, new: StyleId, visible: Visible| {
        *known.entry((old, new, visible)).or_insert_with(|| {
            let description = describe(before.style(old), after.style(new), visible)?;
            descriptions
                .iter()
                .position(|known| *known == description)
                .or_else(|| {
                    descriptions.push(description);
                    Some(descriptions.len() - 1)
                })
        })
    };
    let style = |workbook: &Workbook, place: Place| workbook.sheets[place.sheet].style_at(place.at);
    let mut found = Vec::new();
    mapping.for_each_pair(after, before, |pair| {
        // On a new sheet, a format is a change from the default. Inserted lines only copy their neighbours'.
        let Some(place) = pair
            .our_place
            .filter(|place| pair.their_place.is_some() || mapping.sheet(place.sheet).is_none())
        else {
            return;
        };
        // Libraries drop an empty cell of a plain style, which lets its row's or column's style show.
        let is_plain =
            |style| style == 0 || describe_blank(before.style(style), &Style::default()).is_none();
        if pair.ours.is_none() && pair.theirs.is_some_and(|cell| is_plain(cell.style)) {
            return;
        }
        let old = pair
            .theirs
            .map(|cell| cell.style)
            .or_else(|| pair.their_place.map(|place| style(before, place)))
            .unwrap_or(0);
        let new = pair
            .ours
            .map_or_else(|| style(after, place), |cell| cell.style);
        let mut visible = Visible {
            text: pair.ours.is_some_and(|cell| cell.is_filled()),
            borders: true,
        };
        if difference(old, new, visible).is_none() {
            return;
        }
        if let Some(merge) = after.sheets[place.sheet]
            .merges
            .iter()
            .find(|merge| merge.contains(place.at))
        {
            if merge.start != place.at {
                return;
            }
            visible.borders = false;
        }
        found.extend(
            difference(old, new, visible).map(|index| (place, index, (index, pair.their_place))),
        );
    });
    let changes = fold(found).into_iter().map(|block| {
        let (old, new) = descriptions[block.items[0].0].clone();
        let change = Change {
            cells: Some(block.items.len()),
            ..Change::new(ChangeKind::Format, old, new)
        };
        comparison.placed(
            change,
            span(block.items.iter().filter_map(|(_, place)| *place)),
            Some(block.area),
        )
    });
    changes.collect()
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
    // Programs differ in which characters of a number format they quote or escape.
    let plain = |aspect: &str| aspect.replace(['\\', '"'], "").to_lowercase();
    let differing = aspects(old, visible)
        .into_iter()
        .zip(aspects(new, visible))
        .filter(|(old, new)| plain(old) != plain(new));
    let (old, new): (Vec<String>, Vec<String>) = differing.unzip();
    (!old.is_empty()).then(|| (old.join(", "), new.join(", ")))
}

fn aspects(style: &Style, visible: Visible) -> Vec<String> {
    let Style {
        number_format,
        font,
        fill,
        borders,
        alignment,
    } = style;
    let mut aspects = vec![match fill {
        Some(fill) => format!(
            "fill {}{}",
            fill.color,
            fill.pattern
                .as_ref()
                .map(|(name, _)| format!(" {name}"))
                .unwrap_or_default()
        ),
        None => "no fill".into(),
    }];
    if visible.borders {
        let Borders {
            left,
            right,
            top,
            bottom,
        } = borders;
        aspects.extend(
            [
                ("left", left),
                ("right", right),
                ("top", top),
                ("bottom", bottom),
            ]
            .map(|(side, border)| match border {
                Some(Border { line, color }) => format!(
                    "{side} border {} {color}",
                    format!("{line:?}").to_lowercase()
                ),
                None => format!("no {side} border"),
            }),
        );
    }
    if visible.text {
        let flag = |on: bool, word: &str| format!("{}{word}", if on { "" } else { "not " });
        let setting =
            |name: &str, value: &dyn std::fmt::Debug| format!("{name} {value:?}").to_lowercase();
        aspects.extend([
            format!(
                "number format {}",
                if number_format.is_empty() {
                    "General"
                } else {
                    number_format
                }
            ),
            format!("font {}", font.name),
            format!("size {}", font.size),
            flag(font.bold, "bold"),
            flag(font.italic, "italic"),
            flag(font.strike, "struck through"),
            setting("underline", &font.underline),
            format!("text colour {}", font.color.unwrap_or(Color::BLACK)),
            setting("aligned", &alignment.horizontal),
            setting("vertically", &alignment.vertical),
            flag(alignment.wrap, "wrapped"),
            flag(alignment.shrink, "shrunk to fit"),
            setting("indent", &alignment.indent),
            setting("rotation", &alignment.rotation),
        ]);
    }
    aspects
}
