//! `object` for a chart: what it shows, in any unit and order, and the parts that were asked for.

use serde_json::Value as Json;
use tieout_compare::FindingKind as Kind;
use tieout_workbook::{Chart, Data, Grouping, Value, Workbook};

use crate::case::Case;
use crate::key::{ChartPart, Object};
use crate::layout::folded;
use crate::observation::Problem::{Doubt, Fault};
use crate::observation::{Observation, Outcome};

const UNITS: [f64; 7] = [1.0, 1e3, 1e6, 1e9, 1e-3, 1e-6, 1e2];
/// A chart cannot show a finer difference than this share.
const CLOSE: f64 = 1e-3;

pub(super) fn check<'a>(case: Case<'a>, rule: &Object) -> Outcome<'a> {
    let expected: Vec<Vec<f64>> = rule
        .series
        .iter()
        .filter_map(|location| {
            let target = case.target(location)?;
            let cells = target.book.workbook.sheets[target.area.sheet].cells_in(target.area.range);
            Some(numbers(cells.map(|cell| &cell.value)))
        })
        .collect();
    let mut best: Option<Outcome> = None;
    for (_, book, sheet) in case.output.sheets() {
        let given = book
            .source
            .as_ref()
            .map_or(&[][..], |source| &source.workbook.sheets);
        for chart in &book.workbook.sheets[sheet].charts {
            // A chart that the source had can be the answer, but is no attempt at one.
            let outcome = compare(rule, &expected, book.workbook, chart);
            let was_given = given
                .iter()
                .flat_map(|sheet| &sheet.charts)
                .any(|old| references(old) == references(chart));
            let is_all_that_is_asked = expected.is_empty()
                && rule.parts.is_empty()
                && rule.of_type.is_none()
                && rule.name.is_none();
            if was_given
                && (is_all_that_is_asked
                    || outcome
                        .observations
                        .iter()
                        .any(|seen| !seen.problem.is_fault()))
            {
                continue;
            }
            best = Some(match best {
                Some(earlier) => earlier.or_better(outcome),
                None => outcome,
            });
        }
    }
    best.unwrap_or_else(|| {
        // A picture of a chart is for a reader to judge.
        let problem = if adds_a_picture(case) {
            Doubt(Kind::Chart)
        } else {
            Fault(Kind::Chart)
        };
        Outcome::of(Some(Observation::new(problem, "a chart", Json::Null)))
    })
}

fn adds_a_picture(case: Case) -> bool {
    let mut books = case.output.books.iter();
    case.output.has_unread_files
        || books.any(|book| {
            count_pictures(book.workbook)
                > book
                    .source
                    .as_ref()
                    .map_or(0, |source| count_pictures(source.workbook))
        })
}

fn count_pictures(workbook: &Workbook) -> usize {
    workbook
        .sheets
        .iter()
        .map(|sheet| sheet.pictures.len())
        .sum::<usize>()
}

pub(crate) fn references(chart: &Chart) -> Vec<String> {
    let series = chart.plots.iter().flat_map(|plot| &plot.series);
    series
        .filter_map(|series| Some(series.values.reference.as_ref()?.replace(['$', '\''], "")))
        .collect()
}

/// Sorted, and without the zeros, which a chart may leave out.
fn numbers<'v>(values: impl IntoIterator<Item = &'v Value>) -> Vec<f64> {
    let mut numbers: Vec<f64> = values
        .into_iter()
        .filter_map(Value::as_number)
        .filter(|number| *number != 0.0)
        .collect();
    numbers.sort_by(f64::total_cmp);
    numbers
}

fn compare<'a>(
    rule: &Object,
    expected: &[Vec<f64>],
    workbook: &Workbook,
    chart: &Chart,
) -> Outcome<'a> {
    let mut outcome = Outcome::of(data_problem(expected, workbook, chart));
    if let Some(wanted) = &rule.of_type {
        let found = type_of(chart);
        let words = folded(wanted);
        // People say "bar" for bars that stand as well.
        let is_that_type = words
            .split(' ')
            .all(|word| found.contains(word) || (word == "bar" && found.contains("column")));
        outcome.count((!is_that_type).then(|| {
            Observation::new(
                Fault(Kind::Chart),
                format!("a {words} chart"),
                format!("a {found} chart"),
            )
        }));
    }
    if let Some(wanted) = &rule.name {
        let found = text(workbook, chart.title.as_ref());
        let is_right = folded(&found) == folded(wanted);
        outcome.count(
            (!is_right).then(|| {
                Observation::new(Fault(Kind::Chart), format!("the title {wanted}"), found)
            }),
        );
    }
    for part in &rule.parts {
        let missing = (!has_part(workbook, chart, *part))
            .then(|| Observation::new(Fault(Kind::Chart), serde_json::json!(part), Json::Null));
        outcome.count(missing);
    }
    outcome
}

pub(crate) fn type_of(chart: &Chart) -> String {
    let names = chart.plots.iter().map(|plot| {
        let stacked = if plot.grouping == Grouping::Clustered {
            ""
        } else {
            "stacked "
        };
        format!("{stacked}{}", plot.kind.name())
    });
    names.collect::<Vec<_>>().join(" and ")
}

pub(crate) fn text(workbook: &Workbook, data: Option<&Data>) -> String {
    let values = data
        .map(|data| workbook.chart_values(data))
        .unwrap_or_default();
    values
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(" ")
        .trim()
        .to_owned()
}

pub(crate) fn has_part(workbook: &Workbook, chart: &Chart, part: ChartPart) -> bool {
    let mut series = chart.plots.iter().flat_map(|plot| &plot.series);
    let legend = chart.legend.as_deref();
    match part {
        ChartPart::Title => !text(workbook, chart.title.as_ref()).is_empty(),
        ChartPart::AxisTitles => chart
            .axes
            .iter()
            .any(|axis| !text(workbook, axis.title.as_ref()).is_empty()),
        ChartPart::DataLabels => series.any(|series| series.shows_values),
        ChartPart::Legend => legend.is_some(),
        ChartPart::LegendAtBottom => legend == Some("b"),
        ChartPart::LegendAtTop => legend == Some("t"),
        ChartPart::LegendAtLeft => legend == Some("l"),
        ChartPart::LegendAtRight => legend == Some("r"),
    }
}

fn data_problem<'a>(
    expected: &[Vec<f64>],
    workbook: &Workbook,
    chart: &Chart,
) -> Option<Observation<'a>> {
    let values: Vec<Vec<Value>> = chart
        .plots
        .iter()
        .flat_map(|plot| &plot.series)
        .map(|series| workbook.chart_values(&series.values))
        .collect();
    if values
        .iter()
        .flatten()
        .any(|value| *value == Value::Unknown)
    {
        return Some(Observation::new(
            Doubt(Kind::UnknownValue),
            "the chart's values",
            "some cannot be computed",
        ));
    }
    let found: Vec<Vec<f64>> = values.iter().map(numbers).collect();
    if found.iter().all(Vec::is_empty) {
        // A pivot chart's cells are filled when Excel opens the file.
        let has_pivot = workbook.sheets.iter().any(|sheet| !sheet.pivots.is_empty());
        let problem = if has_pivot {
            Doubt(Kind::Chart)
        } else {
            Fault(Kind::Chart)
        };
        return Some(Observation::new(
            problem,
            "a chart of some numbers",
            "an empty chart",
        ));
    }
    let mut left_out = None;
    for unit in UNITS {
        let shows_all = |wanted: &[f64], series: &[f64]| {
            lacking(wanted, series, unit).is_some_and(|lacking| lacking.is_empty())
        };
        // The same points may be split into series the other way round.
        if expected
            .iter()
            .all(|wanted| found.iter().any(|series| shows_all(wanted, series)))
            || shows_all(&as_one_series(expected), &as_one_series(&found))
        {
            return None;
        }
        for wanted in expected {
            let mut partial = found
                .iter()
                .filter(|series| !series.is_empty())
                .filter_map(|series| lacking(wanted, series, unit));
            left_out = left_out.or(partial.find_map(|lacking| lacking.first().copied()));
        }
    }
    Some(match left_out {
        Some(value) => Observation::new(
            Fault(Kind::Chart),
            format!("a chart that also shows {}", Value::Number(value)),
            "it is left out",
        ),
        None => Observation::new(
            Doubt(Kind::Chart),
            "a chart of the reference's series",
            "a chart of other numbers",
        ),
    })
}

fn as_one_series(series: &[Vec<f64>]) -> Vec<f64> {
    numbers(
        &series
            .concat()
            .into_iter()
            .map(Value::Number)
            .collect::<Vec<_>>(),
    )
}

/// The wanted points that a series lacks, a total aside. `None` if it has a point that is not wanted.
fn lacking(wanted: &[f64], series: &[f64], unit: f64) -> Option<Vec<f64>> {
    let is_close = |a: f64, b: f64| (a - b).abs() <= CLOSE * a.abs();
    let total: f64 = wanted.iter().sum();
    let (mut rest, mut lacking) = (wanted.iter().copied().peekable(), Vec::new());
    for point in series.iter().map(|point| point * unit) {
        while let Some(skipped) = rest.next_if(|next| *next < point && !is_close(*next, point)) {
            lacking.push(skipped);
        }
        if rest.next_if(|next| is_close(*next, point)).is_none() && !is_close(total, point) {
            return None;
        }
    }
    lacking.extend(rest);
    lacking.retain(|point| wanted.len() < 3 || !is_close(total, 2.0 * point));
    Some(lacking)
}
