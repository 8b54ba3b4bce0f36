//! Finds a key's inputs in the reference and in the output.

use tieout_compare::Task;
use tieout_workbook::{Place, Value};

use crate::case::{Case, resolve};
use crate::checks::{extract, table};
use crate::key::Location;
use crate::submission::Book;

/// A cell in one of a submission's books.
pub(super) type Site = (usize, Place);

pub(super) struct Input<'r> {
    pub name: &'r Location,
    pub value: Value,
    pub in_reference: Site,
    /// With what the cell is multiplied by to give the reference's.
    pub in_output: (Site, f64),
}

/// The reference's file and cell for an input. Its address is the source's where the source has that cell.
pub(crate) fn find_input(task: &Task, input: &Location) -> Option<(usize, Place)> {
    let in_source = task.reference_books().find_map(|book| {
        let source = book.source()?;
        let area = input.area_in(source.workbook)?;
        let given = Place {
            sheet: area.sheet,
            at: area.range.start,
        };
        source
            .workbook
            .cell(given)
            .filter(|cell| cell.is_filled())?;
        Some((
            book.file(),
            source
                .mapping
                .inverse(source.workbook.sheets.len())
                .place(given)?,
        ))
    });
    let in_reference = resolve(task, input).map(|(book, area)| {
        (
            book.file(),
            Place {
                sheet: area.sheet,
                at: area.range.start,
            },
        )
    });
    if input.file.is_some() {
        in_reference
    } else {
        in_source.or(in_reference)
    }
}

/// An input that the output does not have is changed on neither side.
pub(super) fn locate<'r>(case: Case, name: &'r Location, value: Value) -> Option<Input<'r>> {
    let (file, theirs) = find_input(case.task, name)?;
    let (their_book, reference) = case.reference.book_for(file)?;
    let aligned = by_alignment(case, file, reference, theirs).map(|site| (site, 1.0));
    // An input that the solver typed may stand anywhere, and alignment may take a like number for it.
    let in_output = if reference.is_as_in_source(theirs) {
        aligned
    } else if has_a_twin(reference, theirs) {
        return None;
    } else {
        by_label(case, reference, theirs).or(aligned)
    };
    Some(Input {
        name,
        value,
        in_reference: (their_book, theirs),
        in_output: in_output.or_else(|| by_label(case, reference, theirs))?,
    })
}

/// Whether another typed number has the same labels and value. No one could tell which of the two an output means.
fn has_a_twin(book: &Book, input: Place) -> bool {
    let layout = book.layout(input.sheet);
    let Some(number) = layout.number_at(input.at) else {
        return false;
    };
    let row = &layout.lines[number.row];
    let siblings = &layout.lines[number.column].numbers;
    siblings
        .iter()
        .map(|index| &layout.numbers[*index])
        .filter(|other| other.at != input.at && layout.lines[other.row].name() == row.name())
        .map(|other| Place {
            sheet: input.sheet,
            at: other.at,
        })
        .any(|other| {
            !row.name().is_empty()
                && !book.has_formula(other)
                && book.value(other) == book.value(input)
        })
}

fn by_alignment(case: Case, file: usize, reference: &Book, theirs: Place) -> Option<Site> {
    let (index, output) = case.output.book_for(file)?;
    let given = reference
        .source
        .as_ref()
        .and_then(|source| source.to.place(theirs));
    let through_source = given.and_then(|given| output.source.as_ref()?.from.place(given));
    let places = [
        through_source,
        output.reference.as_ref()?.from.place(theirs),
    ];
    let expected = reference.value(theirs);
    let ours = places
        .into_iter()
        .flatten()
        .find(|place| output.value(*place).agrees_with(&expected))?;
    Some((index, ours))
}

fn by_label(case: Case, reference: &Book, theirs: Place) -> Option<(Site, f64)> {
    let extract = extract::of_numbers(reference, theirs.sheet, &[theirs.at])?.pop()?;
    let found = *table::check(case, &extract.table).sightings.first()?;
    let is_typed = !case.output.books[found.book].has_formula(found.place);
    (found.is_certain && is_typed).then_some(((found.book, found.place), found.factor))
}
