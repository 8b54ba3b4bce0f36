//! `cells` by another benchmark's own rules, so that an imported task's scores can be set beside the published ones.

use std::collections::BTreeSet;

use serde_json::Value as Json;
use tieout_compare::FindingKind as Kind;
use tieout_workbook::number_format::{is_date, shown_decimals};
use tieout_workbook::{Address, Place, Value};

use crate::case::{Case, Target};
use crate::key::{Benchmark, Cells, Tolerance, sheet_named};
use crate::layout::is_placeholder;
use crate::observation::Problem::{self, Doubt, Fault};
use crate::observation::{Item, Observation, Outcome, Sighting};
use crate::submission::Book;

/// SpreadsheetBench v2 lets this share of the cells that had to stay be wrong.
const V2_REGRESSIONS: f64 = 0.002;
const V2_TOLERANCE: f64 = 0.01;

/// What a checker sees of a cell.
#[derive(Default)]
struct Seen {
    value: Value,
    format: String,
    formula: Option<String>,
    colour: tieout_workbook::Color,
}

impl Seen {
    fn new(workbook: &tieout_workbook::Workbook, place: Place, value: Value) -> Self {
        let style = workbook.style(workbook.sheets[place.sheet].style_at(place.at));
        Self {
            value,
            format: style.number_format.clone(),
            formula: workbook
                .cell(place)
                .and_then(|cell| workbook.formula_text(cell)),
            colour: style.font.color.unwrap_or_default(),
        }
    }

    fn of(book: &Book, place: Place) -> Self {
        Self::new(book.workbook, place, book.value(place))
    }
}

pub(super) fn check<'a>(case: Case<'a>, rule: &Cells, targets: &[Target<'a>]) -> Outcome<'a> {
    let (mut changed, mut kept) = (Outcome::default(), Outcome::default());
    for target in targets {
        compare_range(case, rule, *target, &mut changed, &mut kept);
    }
    let is_v2 = !matches!(
        rule.compare_as,
        Benchmark::Spreadsheetbench | Benchmark::IbBench
    );
    if is_v2 && kept.observations.len() as f64 <= V2_REGRESSIONS * kept.asked as f64 {
        kept.observations.clear();
    }
    // Cells that were right already earn nothing.
    if changed.asked > 0 {
        (kept.asked, kept.right) = (0, 0);
    }
    changed.merge(kept);
    changed
}

fn compare_range<'a>(
    case: Case<'a>,
    rule: &Cells,
    target: Target<'a>,
    changed: &mut Outcome<'a>,
    kept: &mut Outcome<'a>,
) {
    let (reference, area) = (target.book, target.area);
    let Some((book, output, sheet)) = find_sheet(case, target) else {
        let name = &reference.workbook.sheets[area.sheet].name;
        return changed.count(Some(Observation::new(
            Fault(Kind::MissingSheet),
            name.as_str(),
            Json::Null,
        )));
    };
    let sheets = [
        &reference.workbook.sheets[area.sheet],
        &output.workbook.sheets[sheet],
    ];
    let mut addresses: BTreeSet<Address> = sheets
        .iter()
        .flat_map(|sheet| sheet.cells_in(area.range))
        .map(|cell| cell.at)
        .collect();
    addresses.insert(area.range.start);
    // Empty cells count among those that had to stay.
    let empty = area.range.size().saturating_sub(addresses.len() as u64) as usize;
    (kept.asked, kept.right) = (kept.asked + empty, kept.right + empty);
    for at in addresses {
        let (theirs, ours) = (
            Place {
                sheet: area.sheet,
                at,
            },
            Place { sheet, at },
        );
        let (mut expected, found) = (Seen::of(reference, theirs), Seen::of(output, ours));
        if let Some(literal) = &rule.value {
            expected.value = literal.value();
        }
        let is_proved = found.value == Value::Unknown && output.must_equal_reference(ours);
        let problem = if is_proved {
            None
        } else {
            problem(rule, &expected, &found)
        };
        let observation = problem.map(|problem| {
            Observation::of_values(problem, &expected.value, &found.value)
                .at(Some(reference.spot(theirs)), Some(output.spot(ours)))
        });
        let was_right =
            in_source(reference, theirs).is_some_and(|before| is_equal(rule, &expected, &before));
        let group = if was_right { &mut *kept } else { &mut *changed };
        group.count(observation);
        group.sightings.push(Sighting {
            item: Item::Cell(target.baseline.file(), theirs),
            book,
            place: ours,
            factor: 1.0,
            is_certain: true,
        });
    }
}

/// The sheet of the same name, or else the one with the same content.
fn find_sheet<'a>(case: Case<'a>, target: Target) -> Option<(usize, &'a Book<'a>, usize)> {
    let (index, output) = case.output.book_for(target.baseline.file())?;
    let name = &target.book.workbook.sheets[target.area.sheet].name;
    let sheet = sheet_named(output.workbook, name)
        .or_else(|| output.reference.as_ref()?.our_sheet(target.area.sheet))?;
    Some((index, output, sheet))
}

fn in_source(reference: &Book, place: Place) -> Option<Seen> {
    let source = reference.source.as_ref()?;
    let sheet = source.to.sheet(place.sheet)?.sheet;
    let place = Place { sheet, ..place };
    Some(Seen::new(
        source.workbook,
        place,
        source.workbook.value(place).clone(),
    ))
}

fn problem(rule: &Cells, expected: &Seen, found: &Seen) -> Option<Problem> {
    if is_equal(rule, expected, found) {
        None
    } else if [expected, found]
        .iter()
        .any(|seen| seen.value == Value::Unknown)
    {
        Some(Doubt(Kind::UnknownValue))
    } else if found.value.is_blank() {
        Some(Fault(Kind::MissingValue))
    } else if matches!(found.value, Value::Error(_)) {
        Some(Fault(Kind::ErrorValue))
    } else {
        Some(Fault(Kind::WrongValue))
    }
}

fn is_equal(rule: &Cells, expected: &Seen, found: &Seen) -> bool {
    let has_error = [expected, found]
        .iter()
        .any(|seen| matches!(seen.value, Value::Error(_)));
    let has_formula = expected.formula.is_some() || found.formula.is_some();
    match rule.compare_as {
        Benchmark::Tieout | Benchmark::Spreadsheetbench => {
            expected.value != Value::Unknown && v1(expected) == v1(found)
        }
        Benchmark::IbBench => is_equal_in_ib_bench(&expected.value, &found.value, rule.tolerance),
        Benchmark::SpreadsheetbenchV2Colours if expected.colour != found.colour => false,
        Benchmark::SpreadsheetbenchV2Formulas if has_formula => {
            plain_formula(expected) == plain_formula(found)
        }
        _ if has_error && has_formula => plain_formula(expected) == plain_formula(found),
        _ => is_equal_in_v2(expected, found),
    }
}

/// A cell as the first SpreadsheetBench compares it: numbers to two decimals, days whole, and times to the minute.
fn v1(seen: &Seen) -> Value {
    let number = match &seen.value {
        Value::Number(serial)
            if is_time(&seen.format) || (is_date(&seen.format) && (0.0..1.0).contains(serial)) =>
        {
            let minutes = ((serial * 86_400.0).round() / 60.0).floor() as i64;
            return Value::Text(format!("{:02}:{:02}", minutes / 60, minutes % 60).into());
        }
        Value::Number(serial) if is_date(&seen.format) => serial.round_ties_even(),
        Value::Number(number) => *number,
        Value::Bool(flag) => f64::from(*flag),
        Value::Text(text) | Value::Error(text) => match text.trim().parse::<f64>() {
            Ok(number) if number.is_finite() => number,
            _ if text.is_empty() => return Value::Empty,
            _ => return Value::Text(text.clone()),
        },
        other => return other.clone(),
    };
    // Formatting rounds the exact binary value, as Python's `round` does.
    Value::Number(format!("{number:.2}").parse().unwrap_or(number))
}

fn is_time(format: &str) -> bool {
    !is_date(format) && shown_decimals(format).is_none() && format.contains(':')
}

fn is_equal_in_v2(expected: &Seen, found: &Seen) -> bool {
    if let (Some(a), Some(b)) = (number_in_v2(expected), number_in_v2(found)) {
        let scale = if a == 0.0 || b == 0.0 {
            1.0
        } else {
            a.abs().max(b.abs())
        };
        return (a - b).abs() <= V2_TOLERANCE * scale;
    }
    let both_say_nothing = [expected, found]
        .iter()
        .all(|seen| seen.value.as_text().is_some_and(is_placeholder));
    both_say_nothing || (expected.value != Value::Unknown && v1(expected) == v1(found))
}

fn number_in_v2(seen: &Seen) -> Option<f64> {
    match &seen.value {
        Value::Number(number) if !is_date(&seen.format) => Some(*number),
        Value::Text(text) => text.trim().parse().ok(),
        Value::Empty => Some(0.0),
        _ => None,
    }
}

fn plain_formula(seen: &Seen) -> Option<String> {
    let text = seen.formula.as_ref()?.replace('$', "").to_uppercase();
    Some(text.trim_start_matches(['=', '+']).to_owned())
}

fn is_equal_in_ib_bench(expected: &Value, found: &Value, tolerance: Option<Tolerance>) -> bool {
    match (expected, found) {
        (_, Value::Empty | Value::Unknown) => false,
        (Value::Number(expected), found) => {
            let found = found
                .as_number()
                .or_else(|| found.as_text()?.trim().parse().ok());
            found.is_some_and(|found| tolerance.unwrap_or_default().admits(*expected, found))
        }
        _ => expected
            .to_string()
            .trim()
            .eq_ignore_ascii_case(found.to_string().trim()),
    }
}
