//! Which of the reference's new texts are labels, and whether other words would do.

use std::collections::BTreeSet;

use tieout_workbook::{Address, Place};

use super::groups::{Group, overwrites};
use crate::derive::Subject;
use crate::derive::changes::is_typed_text;
use crate::key::Wording;
use crate::layout::{folded, words};

/// How many texts of a group are read to tell whether their wording is free.
const SAMPLE: usize = 40;

/// A typed text that heads new figures, and is no name from the source.
pub(super) fn is_a_label(subject: Subject, group: &Group, place: Place) -> bool {
    if !is_typed_text(subject, place) || overwrites(subject, place) {
        return false;
    }
    let is_given = subject
        .case
        .source_texts()
        .contains(&folded(&subject.book.value(place).to_string()));
    let is_new_figure = |at: Address| {
        let place = Place { at, ..place };
        group.cells.binary_search(&at).is_ok() && !is_typed_text(subject, place)
    };
    let Address { row, col } = place.at;
    let is_at_the_top = row <= group.table.start.row + 1
        && !(row > 0
            && group
                .cells
                .binary_search(&Address::new(row - 1, col))
                .is_ok());
    let has_headings_beside = col > 0
        && subject
            .book
            .layout(place.sheet)
            .number_at(Address::new(row, col - 1))
            .is_none();
    let heads_a_column = is_at_the_top
        && (is_new_figure(Address::new(row + 1, col))
            || (row == group.table.start.row && has_headings_beside));
    let after = &group.cells[group.cells.partition_point(|at| *at <= place.at)..];
    let rest_of_row = after
        .iter()
        .take_while(|at| at.row == row)
        .map(|at| Place { at: *at, ..place });
    let figures: Vec<Place> = rest_of_row.collect();
    let heads_a_row =
        !figures.is_empty() && figures.iter().all(|place| subject.book.has_formula(*place));
    heads_a_column || (heads_a_row && !is_given)
}

/// Other words may do where the reference's are its author's own: neither the source nor the instruction has them.
pub(super) fn wording(subject: Subject, sheet: usize, cells: &[Address]) -> Wording {
    let book = subject.book;
    let texts = cells.iter().filter_map(|at| {
        let cell = book.filled(Place { sheet, at: *at })?;
        let text = cell.value.as_text()?;
        // A formula that cuts or joins the source's texts has no words of its own.
        let is_own = book
            .workbook
            .formula_text(cell)
            .is_none_or(|formula| formula.contains(&format!("\"{text}\"")));
        Some((text, is_own))
    });
    let sample: BTreeSet<(&str, bool)> = texts
        .filter(|(text, _)| !text.trim().is_empty())
        .take(SAMPLE)
        .collect();
    let invented = sample
        .iter()
        .filter(|(text, is_own)| {
            *is_own && words(text).iter().any(|word| is_invented(subject, word))
        })
        .count();
    if 2 * invented > sample.len() {
        Wording::Similar
    } else {
        Wording::Same
    }
}

/// Whether neither the instruction nor the source has the word.
fn is_invented(subject: Subject, word: &str) -> bool {
    word.chars().all(char::is_alphabetic)
        && !subject.instruction.has_word(word)
        && !subject
            .case
            .source_texts()
            .iter()
            .any(|text| text.contains(word))
}
