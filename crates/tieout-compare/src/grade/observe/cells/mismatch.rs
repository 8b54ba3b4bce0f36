//! Names the way in which a cell differs from the reference's, once no doubt stands in the way.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;
use tieout_workbook::typed::{parse_number, possible_dates};
use tieout_workbook::{Address, Cell, Place, Value, Workbook};

use super::is_typed;
use super::values_elsewhere::simplified;
use crate::grade::numbers::{self, Rounding};
use crate::grade::observation::Observation;
use crate::grade::required::{Need, equivalent};

pub(super) struct Mismatch<'a, 'm> {
    pub reference: &'a Workbook,
    /// The reference's cell, and its place.
    pub cell: &'a Cell,
    pub place: Place,
    pub ours: Option<&'a Cell>,
    pub need: Need,
    /// The two have the same formula.
    pub same_content: bool,
    pub is_as_in_source: bool,
    /// The output stores the right result, which its formula does not give.
    pub claims_the_answer: bool,
    pub categories: &'m Categories<'a>,
}

impl Mismatch<'_, '_> {
    pub(super) fn observe(&self, expected: &Value, found: &Value) -> Observation {
        let particular = match (expected, found) {
            (Value::Number(expected), Value::Number(found)) => {
                if let Some(rounded) = self.rounding(*expected, *found) {
                    return rounded;
                }
                self.slip(*expected, *found)
            }
            _ if self.is_number_as_text(expected, found) => return Observation::NumberAsText,
            _ if self.is_in_other_words(expected, found) => return Observation::OtherWords,
            (_, Value::Error(_)) => Some(Observation::ErrorValue),
            _ => None,
        };
        if self.same_content {
            Observation::Downstream
        } else if self.claims_the_answer {
            Observation::ClaimsTheAnswer
        } else if self.need == Need::Stay {
            particular.unwrap_or(Observation::Damaged)
        } else if found.is_blank() {
            Observation::MissingValue
        } else {
            particular.unwrap_or(Observation::WrongValue)
        }
    }

    fn rounding_kind(&self, expected: f64, found: f64) -> Option<Rounding> {
        let format = &self.reference.style(self.cell.style).number_format;
        numbers::rounding(expected, found, format, is_typed(self.ours))
    }

    fn rounding(&self, expected: f64, found: f64) -> Option<Observation> {
        let Some(rounding) = self.rounding_kind(expected, found) else {
            let is_same_day =
                self.reference.is_date(self.cell) && expected.floor() == found.floor();
            return is_same_day.then_some(Observation::Rounded);
        };
        // Only a result may be rounded: a typed figure that had to stay must stay as it is.
        let is_given = self.need == Need::Stay && self.cell.formula.is_none();
        if is_given && numbers::decimals(found) >= numbers::decimals(expected) {
            return None;
        }
        let is_left_undone = self.need != Need::Stay && self.is_as_in_source;
        if rounding == Rounding::AsShown && !is_given && !is_left_undone {
            Some(Observation::RoundedAsShown)
        } else {
            Some(Observation::Rounded)
        }
    }

    /// A fault that reviewers know by name. A number that is merely near has none.
    fn slip(&self, expected: f64, found: f64) -> Option<Observation> {
        if self.rounding_kind(expected, found).is_some() {
            return None;
        }
        let slip = numbers::slip(expected, found);
        if slip.is_none() && self.is_a_neighbours(found) {
            return Some(Observation::ShiftedPeriod);
        }
        slip
    }

    /// Whether the reference has this number one period earlier or later.
    fn is_a_neighbours(&self, found: f64) -> bool {
        let Place { sheet, at } = self.place;
        let steps = [(0, -1), (0, 1), (-1, 0), (1, 0)].into_iter();
        let neighbours = steps.filter_map(|(down, across)| {
            Some(Address::new(
                at.row.checked_add_signed(down)?,
                at.col.checked_add_signed(across)?,
            ))
        });
        let mut numbers =
            neighbours.filter_map(|at| self.reference.sheets[sheet].value(at).as_number());
        found != 0.0 && numbers.any(|number| numbers::equal(number, found))
    }

    fn is_number_as_text(&self, expected: &Value, found: &Value) -> bool {
        match (expected, found) {
            (Value::Number(number), Value::Text(text)) => {
                spells(text, *number) || self.reference.shown(self.cell).text.trim() == text.trim()
            }
            (Value::Text(text), Value::Number(number)) => spells(text, *number),
            _ => false,
        }
    }

    fn is_in_other_words(&self, expected: &Value, found: &Value) -> bool {
        let is_free = self.need != Need::Stay;
        if let (Value::Text(expected), Value::Text(found)) = (expected, found)
            && (simplified(expected) == simplified(found)
                || (is_free && !self.categories.has(self.place, found)))
        {
            return true;
        }
        [(expected, found), (found, expected)]
            .into_iter()
            .any(|pair| match pair {
                (Value::Text(text), Value::Bool(flag)) => {
                    text.eq_ignore_ascii_case(&flag.to_string())
                }
                // A dash or "n/a" is one way to write nothing.
                (Value::Text(text), other) => {
                    is_free
                        && equivalent(other, &Value::Empty)
                        && matches!(&*simplified(text), "" | "na")
                }
                _ => false,
            })
    }
}

/// The texts in each column of the reference. One of them in a wrong row is another answer, not another wording.
pub(super) struct Categories<'a> {
    reference: &'a Workbook,
    /// By sheet and column.
    texts: OnceCell<FxHashSet<(usize, u32, &'a str)>>,
}

impl<'a> Categories<'a> {
    pub(super) fn new(reference: &'a Workbook) -> Self {
        Self {
            reference,
            texts: OnceCell::new(),
        }
    }

    fn has(&self, place: Place, text: &str) -> bool {
        let texts = self.texts.get_or_init(|| self.gather());
        texts.contains(&(place.sheet, place.at.col, text))
    }

    fn gather(&self) -> FxHashSet<(usize, u32, &'a str)> {
        let mut texts = FxHashSet::default();
        for (index, sheet) in self.reference.sheets.iter().enumerate() {
            for cell in sheet.cells() {
                texts.extend(cell.value.as_text().map(|text| (index, cell.at.col, text)));
            }
        }
        texts
    }
}

fn spells(text: &str, number: f64) -> bool {
    let figures = ['.', ',']
        .into_iter()
        .filter_map(|mark| parse_number(text, mark))
        .map(|typed| typed.value);
    figures
        .chain(possible_dates(text))
        .any(|reading| numbers::equal(reading, number))
}
