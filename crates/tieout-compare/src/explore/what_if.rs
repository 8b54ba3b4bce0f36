//! What some cells become when inputs change.

use serde::Serialize;
use tieout_workbook::typed::{parse_date, parse_number};
use tieout_workbook::{Place, Scenario, Value, Workbook};

use super::{ExploreError, find_area, find_place, full_name, on_sheet};
use crate::grade::labels::Labels;

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct WhatIf {
    pub values: Vec<Outcome>,
}

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    pub sheet: String,
    pub cell: String,
    pub row_label: Option<String>,
    pub column_label: Option<String>,
    pub before: Value,
    pub after: Value,
    /// Why `after` is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// `settings` are like `Inputs!B4=0.11`, and `results` are cells, ranges or names. With no `results`, it lists
/// every formula that changes or may change.
pub fn what_if(
    workbook: &Workbook,
    settings: &[String],
    results: &[String],
) -> Result<WhatIf, ExploreError> {
    let mut scenario = Scenario::new(workbook);
    let mut inputs = Vec::new();
    for setting in settings {
        let (place, value) = read_setting(workbook, setting)?;
        scenario.set(place, value);
        inputs.push(place);
    }
    let (affected, labels) = (scenario.affected(), Labels::new(workbook));
    let mut places = Vec::new();
    for result in results {
        places.extend(cells_of(workbook, result, &affected)?);
    }
    if results.is_empty() {
        places.extend(affected.iter().filter(|place| !inputs.contains(place)));
    }
    let mut values = Vec::new();
    for place in places {
        let before = workbook.value(place).clone();
        let (after, reason) = outcome(
            workbook,
            &mut scenario,
            place,
            affected.binary_search(&place).is_ok(),
        );
        if !results.is_empty() || after != before {
            values.push(Outcome {
                sheet: workbook.sheets[place.sheet].name.clone(),
                cell: place.at.to_string(),
                row_label: labels.row(place),
                column_label: labels.column(place),
                before,
                after,
                reason,
            });
        }
    }
    Ok(WhatIf { values })
}

/// The value, or else unknown and why.
fn outcome(
    workbook: &Workbook,
    scenario: &mut Scenario,
    place: Place,
    is_affected: bool,
) -> (Value, Option<String>) {
    let after = scenario.value(place);
    if let Some(cause) = scenario.cause(place) {
        return (
            after,
            Some(format!(
                "in {}, {}",
                full_name(workbook, cause.place),
                cause.reason
            )),
        );
    }
    if is_affected && *workbook.value(place) != Value::Unknown && !scenario.reproduces(place) {
        let reason = "with no input changed, the engine does not give the result that the file stores: \
            that is out of date, rests on the clock or on chance, or is computed otherwise by Excel";
        return (Value::Unknown, Some(reason.into()));
    }
    (after, None)
}

/// A single cell, or those of a range that are filled before or after.
fn cells_of(
    workbook: &Workbook,
    text: &str,
    affected: &[Place],
) -> Result<Vec<Place>, ExploreError> {
    let area = find_area(workbook, text)?;
    if area.range.size() == 1 {
        return Ok(vec![on_sheet(area.sheet, area.range.start)]);
    }
    let filled = workbook.sheets[area.sheet]
        .cells_in(area.range)
        .filter(|cell| cell.is_filled());
    let mut places: Vec<Place> = filled.map(|cell| on_sheet(area.sheet, cell.at)).collect();
    places.extend(
        affected
            .iter()
            .filter(|it| it.sheet == area.sheet && area.range.contains(it.at)),
    );
    places.sort_unstable();
    places.dedup();
    Ok(places)
}

fn read_setting(workbook: &Workbook, setting: &str) -> Result<(Place, Value), ExploreError> {
    // A sheet's name may hold `=`, and so may a text.
    let mut problem = None;
    for (at, _) in setting.match_indices('=') {
        match find_place(workbook, &setting[..at]) {
            Ok(place) => return Ok((place, typed(workbook, setting[at + 1..].trim())?)),
            Err(error) => problem = problem.or(Some(error)),
        }
    }
    Err(problem.unwrap_or_else(|| ExploreError::NoSetting(setting.into())))
}

/// As if typed into a cell. Double quotes keep a text as it is.
fn typed(workbook: &Workbook, text: &str) -> Result<Value, ExploreError> {
    Ok(
        if let Some(quoted) = text
            .strip_prefix('"')
            .and_then(|text| text.strip_suffix('"'))
        {
            Value::Text(quoted.into())
        } else if text.starts_with('=') {
            return Err(ExploreError::Formula(text.into()));
        } else if text.is_empty() {
            Value::Empty
        } else if let Some(number) = parse_number(text, '.') {
            Value::Number(number.value)
        } else if let Some(serial) = parse_date(text) {
            Value::Number(if workbook.date_1904 {
                serial - 1462.0
            } else {
                serial
            })
        } else if let Ok(flag) = text.to_lowercase().parse() {
            Value::Bool(flag)
        } else {
            Value::Text(text.into())
        },
    )
}
