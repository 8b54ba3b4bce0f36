//! Takes results from another workbook wherever the formula, and all that it depends on, is the same.

use crate::engine::Dependents;
use crate::formula::Sameness;
use crate::mapping::{Mapping, SheetMapping};
use crate::model::{Cell, Origin, Place, PlaceSet, Range, Reason, Sheet, Value, Workbook};

/// A workbook to inherit from.
#[derive(Clone, Copy)]
pub struct Donor<'a> {
    pub workbook: &'a Workbook,
    /// From the heir's cells to the donor's.
    pub mapping: &'a Mapping,
}

/// Fills in the heir's unknown results. Returns the cells that would inherit, if the donor knew their results.
pub(super) fn inherit(heir: &mut Workbook, donor: &Donor) -> PlaceSet {
    let mut same_but_unknown = PlaceSet::default();
    if settings(heir) != settings(donor.workbook) {
        return same_but_unknown;
    }
    let sameness = Sameness {
        ours: heir,
        theirs: donor.workbook,
        mapping: donor.mapping,
    };
    let rows_hide_alike = (0..heir.sheets.len()).all(|sheet| {
        donor
            .mapping
            .sheet(sheet)
            .is_none_or(|to| hide_alike(&heir.sheets[sheet], &donor.workbook.sheets[to.sheet], to))
    });
    let (mut edits, mut offers) = (layout_edits(heir, donor), Vec::new());
    donor.mapping.for_each_pair(heir, donor.workbook, |pair| {
        let Some(place) = pair.our_place else { return };
        let formula = pair.ours.and_then(|cell| heir.formula(cell));
        let sees_hidden_rows = !rows_hide_alike
            && formula
                .is_some_and(|formula| heir.for_each_read(formula, place, |_, _| {}).subtotal);
        let rounds_otherwise = heir.rounds_as_shown
            && pair.ours.zip(pair.theirs).is_some_and(|(a, b)| {
                heir.style(a.style).number_format != donor.workbook.style(b.style).number_format
            });
        // Formulas count as the same without their prefixes, but Excel loads only one of the spellings.
        let fault = formula.and_then(|formula| heir.spelling_fault(formula));
        let is_misspelled = fault.is_some() && fault != their_fault(donor.workbook, pair.theirs);
        if sees_hidden_rows
            || rounds_otherwise
            || is_misspelled
            || !sameness.same_computation(&pair)
        {
            edits.push(place);
        } else if let Some((_, theirs)) = pair
            .ours
            .filter(|cell| cell.origin == Origin::Unknown)
            .zip(pair.theirs)
        {
            let value = if donor.workbook.is_placeholder(theirs) {
                Value::Unknown
            } else {
                theirs.value.clone()
            };
            offers.extend(theirs.formula.map(|_| (place, value, theirs.origin)));
        }
    });
    if !edits.is_empty() && !offers.is_empty() {
        let reached = Dependents::new(heir).of(edits);
        offers.retain(|(place, ..)| !reached.contains(place));
    }
    for (place, value, origin) in offers {
        match origin {
            _ if value == Value::Unknown => drop(same_but_unknown.insert(place)),
            // The engine would only give the same again, and it stays the engine's result.
            Origin::Computed => heir.set_result(place, value, Origin::Computed),
            _ => heir.set_result(place, value, Origin::Inherited),
        }
    }
    same_but_unknown
}

/// Those that can change a result.
fn settings(workbook: &Workbook) -> (bool, bool, bool) {
    (
        workbook.date_1904,
        workbook.iterates,
        workbook.rounds_as_shown,
    )
}

fn their_fault(donor: &Workbook, cell: Option<&Cell>) -> Option<Reason> {
    donor.spelling_fault(donor.formula(cell?)?)
}

/// OFFSET and INDIRECT find cells by position and sheets by name, so moving or renaming is an edit to them. It is
/// placed in the last cell of the grid, which they may read and next to nothing else does.
fn layout_edits(heir: &Workbook, donor: &Donor) -> Vec<Place> {
    let names_matter = heir
        .all_formulas()
        .any(|formula| formula.traits.reads_anywhere);
    let all_changed = names_matter && definitions(heir) != definitions(donor.workbook);
    (0..heir.sheets.len())
        .filter(|sheet| all_changed || !has_the_same_layout(heir, donor, *sheet))
        .map(|sheet| Place {
            sheet,
            at: Range::ALL.end,
        })
        .collect()
}

fn has_the_same_layout(heir: &Workbook, donor: &Donor, sheet: usize) -> bool {
    let same_sheets = heir.sheets.len() == donor.workbook.sheets.len();
    donor.mapping.sheet(sheet).is_some_and(|to| {
        let same_name = heir.sheets[sheet].name == donor.workbook.sheets[to.sheet].name;
        same_sheets
            && to.sheet == sheet
            && same_name
            && to.is_by_address()
            && donor.mapping.blocks.is_empty()
    })
}

/// The names and tables that INDIRECT can spell. Libraries rewrite Excel's own names, such as the print area.
fn definitions(workbook: &Workbook) -> Vec<(String, Option<usize>, String)> {
    let names = workbook
        .names
        .iter()
        .filter(|name| !name.name.starts_with("_xlnm."));
    let names = names.map(|name| {
        (
            name.name.clone(),
            name.sheet,
            name.formula.text_at(Default::default()),
        )
    });
    let tables = workbook
        .sheets
        .iter()
        .flat_map(|sheet| &sheet.tables)
        .map(|table| (table.name.clone(), None, table.range.to_string()));
    let mut definitions: Vec<_> = names.chain(tables).collect();
    definitions.sort();
    definitions
}

fn hide_alike(ours: &Sheet, theirs: &Sheet, mapping: &SheetMapping) -> bool {
    let (our_rows, their_rows) = (hidden_rows(ours), hidden_rows(theirs));
    (our_rows.is_empty() || ours.is_filtered() == theirs.is_filtered())
        && our_rows
            .iter()
            .map(|row| mapping.rows.get(*row))
            .eq(their_rows.into_iter().map(Some))
}

fn hidden_rows(sheet: &Sheet) -> Vec<u32> {
    sheet
        .rows
        .iter()
        .filter(|(_, row)| row.hidden)
        .map(|(row, _)| *row)
        .collect::<Vec<u32>>()
}
