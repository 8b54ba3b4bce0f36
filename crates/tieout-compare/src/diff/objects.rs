//! Changes to all that is on a sheet besides its cells. One rule says when two [`Item`]s are the same.

use rustc_hash::FxHashMap;
use tieout_workbook::{Area, Place, Range};

use super::items::{Item, items, names};
use super::{Change, ChangeKind, Comparison};

pub(super) fn changes(comparison: Comparison) -> Vec<Change> {
    let Comparison {
        before,
        after,
        mapping,
    } = comparison;
    let mut changes = compare(
        comparison,
        (names(before, None), None),
        (names(after, None), None),
    );
    for sheet in 0..after.sheets.len() {
        let earlier = mapping.sheet(sheet).map(|to| to.sheet);
        changes.extend(compare(
            comparison,
            (
                earlier
                    .map(|sheet| items(before, sheet))
                    .unwrap_or_default(),
                earlier,
            ),
            (items(after, sheet), Some(sheet)),
        ));
    }
    // A removed sheet is a change already, but its charts and pivots are worth naming.
    for sheet in (0..before.sheets.len()).filter(|sheet| comparison.later_sheet(*sheet).is_none()) {
        let lost = items(before, sheet)
            .into_iter()
            .filter(|item| matches!(item.kind, ChangeKind::Chart | ChangeKind::Pivot));
        changes.extend(compare(
            comparison,
            (lost.collect(), Some(sheet)),
            (Vec::new(), None),
        ));
    }
    changes
}

/// Each side's items, with their sheet.
fn compare(
    comparison: Comparison,
    (old, old_sheet): (Vec<Item>, Option<usize>),
    (new, new_sheet): (Vec<Item>, Option<usize>),
) -> Vec<Change> {
    let sheets = SheetPair {
        comparison,
        old_sheet,
        new_sheet,
    };
    // Kept in reverse, since items mostly come in the same order and are then taken from the end.
    let mut open: FxHashMap<(ChangeKind, &str), Vec<usize>> = FxHashMap::default();
    for (index, item) in old.iter().enumerate().rev() {
        open.entry((item.kind, &item.summary))
            .or_default()
            .push(index);
    }
    let mut added = Vec::new();
    for item in &new {
        let alike = open.entry((item.kind, &item.summary)).or_default();
        if let Some(position) = alike
            .iter()
            .rposition(|index| sheets.is_same(&old[*index], item))
        {
            alike.remove(position);
        } else {
            added.push(item);
        }
    }
    let mut removed: Vec<usize> = open.into_values().flatten().collect();
    removed.sort_unstable();

    let mut changes = Vec::new();
    for item in added {
        let earlier = removed
            .iter()
            .position(|index| is_earlier_form(&old[*index], item));
        let earlier = earlier.map(|position| &old[removed.remove(position)]);
        changes.push(sheets.change(item.kind, earlier, Some(item)));
    }
    for item in removed
        .into_iter()
        .map(|index| &old[index])
        .filter(|item| !item.fragile)
    {
        changes.push(sheets.change(item.kind, Some(item), None));
    }
    changes
}

fn is_earlier_form(old: &Item, new: &Item) -> bool {
    match new.kind {
        _ if old.kind != new.kind => false,
        ChangeKind::Chart | ChangeKind::Pivot | ChangeKind::Filter => true,
        ChangeKind::Name => old.summary == new.summary,
        _ => old.origin() == new.origin(),
    }
}

/// A side has no sheet where it lacks it, or for the names of the whole workbook.
struct SheetPair<'a> {
    comparison: Comparison<'a>,
    old_sheet: Option<usize>,
    new_sheet: Option<usize>,
}

impl SheetPair<'_> {
    fn is_same(&self, old: &Item, new: &Item) -> bool {
        let was = Place {
            sheet: self.old_sheet.unwrap_or(0),
            at: old.origin(),
        };
        let is = Place {
            sheet: self.new_sheet.unwrap_or(0),
            at: new.origin(),
        };
        let mut ranges = old.ranges.iter().zip(&new.ranges);
        let mut formulas = old.formulas.iter().zip(&new.formulas);
        (old.ranges.len(), old.formulas.len()) == (new.ranges.len(), new.formulas.len())
            && ranges.all(|(old, new)| self.is_same_range(*old, *new))
            && formulas.all(|(old, new)| self.is_same_formula((old, was), (new, is)))
    }

    /// A script that inserts rows leaves these where they were, and Excel moves them: neither is an edit of them.
    fn is_same_range(&self, old: Range, new: Range) -> bool {
        let was = Area {
            sheet: self.old_sheet.unwrap_or(0),
            range: old,
        };
        let is = Area {
            sheet: self.new_sheet.unwrap_or(0),
            range: new,
        };
        old == new || self.comparison.mapping.follows(is, was)
    }

    fn is_same_formula(&self, (old, was): (&str, Place), (new, is): (&str, Place)) -> bool {
        let Comparison {
            before,
            after,
            mapping,
        } = self.comparison;
        (old == new && mapping.moves_nothing())
            || self.comparison.sameness().same_formula(
                (&after.parse_formula(new, is.at), is),
                (&before.parse_formula(old, was.at), was),
            )
    }

    fn change(&self, kind: ChangeKind, old: Option<&Item>, new: Option<&Item>) -> Change {
        let change = Change::new(kind, old.map(Item::describe), new.map(Item::describe));
        self.comparison
            .placed(change, area(old, self.old_sheet), area(new, self.new_sheet))
    }
}

fn area(item: Option<&Item>, sheet: Option<usize>) -> Option<Area> {
    Some(Area {
        sheet: sheet?,
        range: *item?.ranges.first()?,
    })
}
