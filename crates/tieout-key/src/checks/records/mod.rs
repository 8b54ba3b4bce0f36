//! Finds a list of records: rows that are told apart by their keys, in any place, column order or orientation.

mod list;
mod rows;

use serde_json::Value as Json;
use tieout_compare::FindingKind as Kind;
use tieout_workbook::{Place, Range};

use self::list::List;
use super::reading::OwnNumbers;
use super::table::Wanted;
use crate::case::Case;
use crate::layout::{Axis, blocks};
use crate::observation::{Observation, Outcome, Problem};
use crate::submission::Book;

/// How many of a sheet's blocks are tried, the largest first.
const MAX_BLOCKS: usize = 12;

pub(super) fn check<'a>(case: Case<'a>, wanted: &Wanted) -> Outcome<'a> {
    let mut best: Option<(usize, Outcome)> = None;
    for (index, book, sheet) in case
        .output
        .sheets()
        .filter(|(_, book, sheet)| book.is_worked_on(*sheet) || book.is_rearranged(*sheet))
    {
        for block in own_blocks(book, sheet) {
            for axis in Axis::BOTH {
                let Some((matched, outcome)) = List::read(case, wanted, index, sheet, block, axis)
                    .and_then(|list| list.compare())
                else {
                    continue;
                };
                best = Some(match best {
                    Some((most, earlier)) if most == matched => (most, earlier.or_better(outcome)),
                    Some(earlier) if earlier.0 > matched => earlier,
                    _ => (matched, outcome),
                });
            }
        }
    }
    best.map_or_else(|| not_found(case, wanted), |(_, outcome)| outcome)
}

fn own_blocks(book: &Book, sheet: usize) -> Vec<Range> {
    let content = &book.workbook.sheets[sheet];
    let mut blocks = blocks(content);
    blocks.retain(|block| {
        book.is_rearranged(sheet)
            || content
                .cells_in(*block)
                .any(|cell| cell.is_filled() && book.is_own(Place { sheet, at: cell.at }))
    });
    blocks.sort_by_key(|block| std::cmp::Reverse(block.size()));
    blocks.truncate(MAX_BLOCKS);
    blocks
}

/// The list may be there in a shape that the rules cannot read, but only if its numbers are.
fn not_found<'a>(case: Case<'a>, wanted: &Wanted) -> Outcome<'a> {
    let Some(problem) = Problem::of_absence(wanted.rule.if_absent, Kind::MissingValue) else {
        return Outcome::default();
    };
    let (own, rows) = (OwnNumbers::of(case), wanted.rule.rows.len());
    let values = (0..rows).flat_map(|row| {
        wanted
            .value_columns()
            .filter_map(move |column| wanted.value(row, column))
    });
    let numbers: Vec<f64> = values
        .filter_map(|value| value.as_number())
        .filter(|number| *number != 0.0)
        .collect();
    let absent = numbers
        .iter()
        .filter(|number| own.holding(**number, wanted.rule.tolerance).is_empty())
        .count();
    let may_be_there = if numbers.is_empty() {
        !case.output.texts.is_empty()
    } else {
        absent <= own.unknown
    };
    let problem = if may_be_there || case.output.has_unread_files {
        problem.doubted()
    } else {
        problem
    };
    let expected = format!(
        "a table of {rows} rows with the columns {}",
        wanted.rule.headers.join(", ")
    );
    Outcome {
        asked: rows,
        ..Outcome::of(Some(Observation::new(problem, expected, Json::Null)))
    }
}
