//! Settles the value of every formula: inherit it, compute it, keep the stored one, or say that it is unknown.

mod compute;
mod inherit;
mod scenario;

pub use inherit::Donor;
pub use scenario::Scenario;

use crate::engine::Engine;
use crate::model::{Address, FileKind, Origin, Place, PlaceSet, Value, Workbook};

/// How far to trust the results that a file stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    /// Keep stored results and compute the missing ones: for a dataset's own files.
    Auto,
    /// Compute nothing.
    Stored,
    /// Compute everything. Where the engine declines, the stored result stays and other formulas read it.
    Computed,
    /// Stored results are only claims: for a model's output. Where the engine declines, the claim stays with the
    /// origin `stored`, and no other formula reads it.
    Claimed,
}

/// What [`Workbook::calculate`] found out.
#[derive(Debug, Default)]
pub struct Calculation {
    /// Stored results that their formulas do not give, but for those that rest on the clock or a random number.
    pub disputes: Vec<Dispute>,
    /// Formula cells with no trusted value that must still equal the first donor's, since the formula and all that
    /// it depends on are the same.
    pub same_as_donor: PlaceSet,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Dispute {
    pub place: Place,
    pub stored: Value,
}

impl Workbook {
    /// Settles every formula's value and origin, with a fixed clock and seed.
    pub fn calculate(&mut self, values: Values) -> Calculation {
        self.calculate_with(values, &[])
    }

    /// Like [`Workbook::calculate`], but first inherits what it can, from earlier donors before later ones.
    pub fn calculate_with(&mut self, values: Values, donors: &[Donor]) -> Calculation {
        let mut calculation = Calculation::default();
        if values == Values::Stored {
            return calculation;
        }
        for place in self
            .formula_cells()
            .filter(|(_, cell, _)| self.is_placeholder(cell))
            .map(|(place, ..)| place)
            .collect::<Vec<_>>()
        {
            self.set_result(place, Value::Unknown, Origin::Unknown);
        }
        let claims = if values == Values::Auto {
            Vec::new()
        } else {
            self.withdraw_stored_results()
        };
        for (rank, donor) in donors.iter().enumerate() {
            if !self
                .formula_cells()
                .any(|(_, cell, _)| cell.origin == Origin::Unknown)
            {
                break;
            }
            let same_but_unknown = inherit::inherit(self, donor);
            if rank == 0 {
                calculation.same_as_donor = same_but_unknown;
            }
        }
        self.compute_unknown(if values == Values::Computed {
            &claims
        } else {
            &[]
        });
        calculation.disputes = self.settle_claims(claims);
        if values == Values::Claimed && !donors.is_empty() {
            calculation.disputes.extend(self.typed_over_arrays(donors));
        }
        self.report(&calculation.disputes);
        calculation
    }

    /// The results of a formula that stands outside the cells, such as a conditional format's, at each of some
    /// addresses. It is written for `written_for`, and reads the cells' present values.
    pub fn evaluate(
        &self,
        sheet: usize,
        formula: &str,
        written_for: Address,
        at: &[Address],
    ) -> Vec<Value> {
        let formula = self.parse_formula(formula, written_for);
        let mut engine = Engine::new(self);
        let results = at
            .iter()
            .map(|&at| engine.try_formula(&formula, Place { sheet, at }));
        results.collect()
    }

    fn withdraw_stored_results(&mut self) -> Vec<(Place, Value)> {
        let mut claims = Vec::new();
        self.causes = Default::default();
        for (sheet, content) in self.sheets.iter_mut().enumerate() {
            for cell in content
                .cells
                .iter_mut()
                .filter(|cell| cell.formula.is_some())
            {
                let value = std::mem::replace(&mut cell.value, Value::Unknown);
                if std::mem::replace(&mut cell.origin, Origin::Unknown) == Origin::Stored {
                    claims.push((Place { sheet, at: cell.at }, value));
                }
            }
        }
        claims
    }

    fn settle_claims(&mut self, claims: Vec<(Place, Value)>) -> Vec<Dispute> {
        let mut disputes = Vec::new();
        // The old formats' formulas are not always read exactly, so they cannot overrule a stored result.
        let formulas_are_exact = self.kind == FileKind::OpenXml;
        for (place, stored) in claims {
            match self.value(place) {
                value if value.agrees_with(&stored) => {}
                value if *value == Value::Unknown || !formulas_are_exact => {
                    self.set_result(place, stored, Origin::Stored)
                }
                _ => disputes.push(Dispute { place, stored }),
            }
        }
        if !disputes.is_empty() {
            let volatile = self.volatile_cells();
            disputes.retain(|dispute| !volatile.contains(&dispute.place));
        }
        disputes
    }

    /// A leftover that no donor has was typed. Excel overwrites it, but a reader that computes nothing shows it.
    fn typed_over_arrays(&self, donors: &[Donor]) -> Vec<Dispute> {
        let typed = self.leftovers.iter().filter(|(place, left)| {
            let value = self.value(**place);
            *value != Value::Unknown
                && !value.agrees_with(left)
                && !donors.iter().any(|donor| is_left_by(donor, **place, left))
        });
        let mut disputes: Vec<_> = typed
            .map(|(place, left)| Dispute {
                place: *place,
                stored: left.clone(),
            })
            .collect();
        disputes.sort_by_key(|dispute| dispute.place);
        disputes
    }

    fn report(&mut self, disputes: &[Dispute]) {
        let name = |place: Place| format!("{}!{}", self.sheets[place.sheet].name, place.at);
        let mut unknown = self
            .formula_cells()
            .filter(|(_, cell, _)| cell.origin == Origin::Unknown)
            .map(|(place, ..)| place);
        let unknown = unknown.next().map(|first| {
            let why = self
                .cause(first)
                .map(|cause| format!(" ({})", cause.reason));
            format!(
                "formulas that could not be computed and are unknown: {}, the first in {}{}",
                unknown.count() + 1,
                name(first),
                why.unwrap_or_default()
            )
        });
        let disputed = disputes.first().map(|Dispute { place, stored }| {
            let (count, place, value) = (disputes.len(), name(*place), self.value(*place));
            format!("stored results that disagree with the computed ones: {count}; {place} stores {stored}, but its formula gives {value}")
        });
        self.warnings.extend(unknown.into_iter().chain(disputed));
    }

    fn set_result(&mut self, place: Place, value: Value, origin: Origin) {
        let sheet = &mut self.sheets[place.sheet];
        if let Some(index) = sheet.index_of(place.at) {
            (sheet.cells[index].value, sheet.cells[index].origin) = (value, origin);
        }
    }
}

/// Whether the donor has that value in the cell too.
fn is_left_by(donor: &Donor, place: Place, left: &Value) -> bool {
    donor.mapping.place(place).is_some_and(|theirs| {
        donor
            .workbook
            .leftovers
            .get(&theirs)
            .unwrap_or(donor.workbook.value(theirs))
            .agrees_with(left)
    })
}
