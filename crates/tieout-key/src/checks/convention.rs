//! `looks` by a convention, which needs no reference.

use tieout_compare::FindingKind as Kind;
use tieout_workbook::{Cell, Place, Range};

use super::colour::Shade;
use crate::key::Convention;
use crate::observation::{Observation, Outcome, Problem};
use crate::submission::Book;

pub(super) fn check<'a>(
    output: &'a Book<'a>,
    sheet: usize,
    range: Range,
    convention: Convention,
) -> Outcome<'a> {
    let mut outcome = Outcome::default();
    for cell in output.workbook.sheets[sheet]
        .cells_in(range)
        .filter(|cell| cell.is_filled())
    {
        let place = Place { sheet, at: cell.at };
        let shade = Shade::of(
            output
                .workbook
                .style(cell.style)
                .font
                .color
                .unwrap_or_default(),
        );
        let expected = match wanted_shade(output, place, cell, convention) {
            Some((wanted, _)) if wanted == shade => None,
            Some((wanted, what)) => Some(format!("{} for {what}", wanted.names()[0])),
            None if convention == Convention::BlueInputs
                && cell.formula.is_some()
                && shade == Shade::Blue =>
            {
                Some("no blue for a formula".into())
            }
            None => continue,
        };
        outcome.count(expected.map(|expected| {
            Observation::new(Problem::Fault(Kind::Format), expected, shade.names()[0])
                .at(None, Some(output.spot(place)))
        }));
    }
    // A convention that is kept only in part tells a reader nothing.
    if !outcome.observations.is_empty() {
        outcome.right = 0;
    }
    outcome
}

fn wanted_shade(
    output: &Book,
    place: Place,
    cell: &Cell,
    convention: Convention,
) -> Option<(Shade, &'static str)> {
    let Some(formula) = output.workbook.formula_text(cell) else {
        // Years and dates that head a line are labels.
        let is_input = cell.value.as_number().is_some()
            && output.layout(place.sheet).number_at(place.at).is_some();
        return is_input.then_some((Shade::Blue, "a typed number"));
    };
    if convention != Convention::BankingColours {
        None
    } else if formula
        .split('[')
        .skip(1)
        .any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()) && rest.contains('!'))
    {
        Some((Shade::Red, "a link to another file"))
    } else if output
        .workbook
        .precedents(place)
        .iter()
        .any(|area| area.sheet != place.sheet)
    {
        Some((Shade::Green, "a link to another sheet"))
    } else {
        None
    }
}
