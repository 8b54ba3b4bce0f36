//! Whether a cell holds what a judge says it does.

use serde::{Deserialize, Serialize};
use tieout_workbook::{Cell, Workbook, typed::parse_number};

use super::sides::Sides;
use crate::FileRole;

/// A cell that a judge's answer rests on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Citation {
    pub side: FileRole,
    /// With its sheet.
    pub cell: String,
    /// As the judge quoted it: the value, how it is shown, or the formula.
    pub value: String,
}

impl Citation {
    pub(crate) fn new(side: FileRole, cell: String, value: String) -> Self {
        Self { side, cell, value }
    }

    /// What is wrong with it, if anything is.
    pub(super) fn fault(&self, sides: &Sides) -> Option<String> {
        let Self {
            side,
            cell: address,
            value: quoted,
        } = self;
        let places: Vec<_> = sides
            .places(*side, "", address)
            .filter(|cells| cells.area.range.size() == 1)
            .collect();
        if places.is_empty() {
            return Some(format!("the {side} has no cell {address}"));
        }
        let is_true = places.iter().any(|cells| {
            match cells
                .sheet()
                .cell(cells.area.range.start)
                .filter(|cell| cell.is_filled())
            {
                Some(cell) => holds(cells.workbook, cell, quoted.trim()),
                None => matches!(
                    quoted.trim().trim_matches(['(', ')', '"']),
                    "" | "blank" | "empty"
                ),
            }
        });
        (!is_true).then(|| format!("{address} of the {side} does not hold {quoted:?}"))
    }
}

fn holds(workbook: &Workbook, cell: &Cell, quoted: &str) -> bool {
    let forms = [
        cell.value.to_string(),
        workbook.shown(cell).text,
        super::listing::value(&cell.value),
        super::listing::content(workbook, cell),
    ];
    let mut forms = forms.into_iter().chain(workbook.formula_text(cell));
    if forms.any(|form| {
        form.trim()
            .trim_matches('"')
            .eq_ignore_ascii_case(quoted.trim_matches('"'))
    }) {
        return true;
    }
    // A figure may be quoted with fewer decimals than it has, but not as nothing at all.
    let (Some(number), Some(typed)) = (cell.value.as_number(), parse_number(quoted, '.')) else {
        return false;
    };
    let decimals = typed.decimals.min(15) as i32 + if typed.percent { 2 } else { 0 };
    let error = (number - typed.value).abs();
    error <= 0.5000001 * 10f64.powi(-decimals) && error <= 0.05 * number.abs()
}
