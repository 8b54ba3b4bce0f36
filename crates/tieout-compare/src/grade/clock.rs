//! Which results really rest on the clock or a random number. Adding `0*TODAY()` to a formula changes nothing.

use tieout_workbook::{Dependents, Place, PlaceSet, Value, Workbook};

/// With more such formulas than this, all are taken to move.
const MAX_TRIED: usize = 500;
/// What stands in for each call in turn: other days, and other draws.
const STAND_INS: [(&str, [&str; 3]); 3] = [
    ("TODAY()", ["36526", "45107", "73051"]),
    ("NOW()", ["36526.2", "45107.5", "73051.9"]),
    ("RAND()", ["0.01", "0.5", "0.99"]),
];

/// The formula cells whose results would be different on another day, or with another draw.
pub fn moving_with_clock(workbook: &Workbook) -> PlaceSet {
    let volatile = workbook.volatile_cells();
    if volatile.is_empty() || volatile.len() > MAX_TRIED {
        return volatile;
    }
    let dependents = Dependents::new(workbook);
    let followers = dependents.of(volatile.iter().copied());
    let mut moving: PlaceSet = volatile.clone();
    moving.retain(|place| moves(workbook, *place).unwrap_or(!followers.contains(place)));
    moving.extend(dependents.of(moving.clone()));
    moving
}

/// `None` if the formula has no call that can be stood in for.
fn moves(workbook: &Workbook, place: Place) -> Option<bool> {
    let formula = workbook.formula_text(workbook.cell(place)?)?;
    let mut results = Vec::new();
    for trial in 0..3 {
        let mut text = formula.clone();
        for (call, stand_ins) in STAND_INS {
            while let Some(start) = text.to_ascii_uppercase().find(call) {
                text.replace_range(start..start + call.len(), stand_ins[trial]);
            }
        }
        if text == formula {
            return None;
        }
        results.extend(workbook.evaluate(
            place.sheet,
            text.trim_start_matches('='),
            place.at,
            &[place.at],
        ));
    }
    let own = workbook.value(place);
    Some(
        results
            .iter()
            .any(|result| *result == Value::Unknown || !result.agrees_with(own)),
    )
}
