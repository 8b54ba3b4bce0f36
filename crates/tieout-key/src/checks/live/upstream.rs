//! Follows results back to all that they rest on.

use tieout_workbook::{Place, PlaceSet, Workbook};

/// How many cells are followed back from a result.
const MAX_TRACED: usize = 300_000;

/// The cells that some cells read, directly or through others, the nearest first.
pub(crate) fn upstream(
    workbook: &Workbook,
    results: impl IntoIterator<Item = Place>,
) -> Vec<Place> {
    let mut queue: Vec<Place> = results.into_iter().collect();
    let (mut seen, mut areas) = (PlaceSet::default(), rustc_hash::FxHashSet::default());
    let (mut found, mut next) = (Vec::new(), 0);
    while let Some(place) = queue.get(next).copied()
        && found.len() < MAX_TRACED
    {
        next += 1;
        for area in workbook
            .precedents(place)
            .into_iter()
            .filter(|area| areas.insert(*area))
        {
            for cell in workbook.sheets[area.sheet]
                .cells_in(area.range)
                .filter(|cell| cell.is_filled())
            {
                let read = Place {
                    sheet: area.sheet,
                    at: cell.at,
                };
                if seen.insert(read) {
                    found.push(read);
                    queue.extend(cell.formula.map(|_| read));
                }
            }
        }
    }
    found
}
