//! Spells a formula for the engine, which is given no tables, hidden rows or number formats.

use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::inputs::View;
use super::remedies::Remedies;
use crate::formula::{Formula, Reference, Referent, Role, Skip, Target};
use crate::model::{Address, Area, COLUMNS, FileKind, Place, ROWS, Range, Workbook, column_name};
use crate::number_format::shown_decimals;

/// The most names that one formula is followed through.
const MAX_NAMES: usize = 200;

pub(super) struct Rewriter<'a> {
    workbook: &'a Workbook,
    /// The definitions of the names that rewritten formulas use, and the names made up for them.
    pub names: FxHashMap<String, String>,
    /// A formula calls a name as a function, so the workbook's names are needed under their own spelling.
    pub calls_names: bool,
    names_followed: usize,
}

impl<'a> Rewriter<'a> {
    pub(super) fn new(workbook: &'a Workbook) -> Self {
        Self {
            workbook,
            names: FxHashMap::default(),
            calls_names: false,
            names_followed: 0,
        }
    }

    /// `None` is a formula that the engine would get wrong. One computed `aside` is not on its own sheet.
    pub(super) fn formula(
        &mut self,
        formula: &Formula,
        place: Place,
        aside: bool,
    ) -> Option<String> {
        self.names_followed = 0;
        let from = Place {
            at: formula.origin(place.at),
            ..place
        };
        let text = self.spell(formula, from, (!aside).then_some(place.sheet), None)?;
        let workbook = self.workbook;
        let format = || {
            &workbook
                .style(workbook.sheets[place.sheet].style_at(place.at))
                .number_format
        };
        Some(
            match (workbook.rounds_as_shown && formula.role == Role::Cell)
                .then(|| shown_decimals(format()))
                .flatten()
            {
                Some(decimals) => format!("IF(ISNUMBER({text}),ROUND({text},{decimals}),{text})"),
                None => text,
            },
        )
    }

    fn spell(
        &mut self,
        formula: &Formula,
        from: Place,
        home: Option<usize>,
        skip: Option<Skip>,
    ) -> Option<String> {
        if formula.may_name_table_in_text()
            || (formula.traits.reads_anywhere && home.is_none() && self.names_followed == 0)
        {
            return None;
        }
        let (mut text, mut complete) = (String::new(), true);
        formula.write_with(&mut text, |out, reference| {
            complete = complete
                && self
                    .reference(
                        out,
                        formula.written(reference),
                        reference,
                        from,
                        home,
                        reference.skip.or(skip),
                    )
                    .is_some();
        });
        let remedies = Remedies {
            workbook: self.workbook,
            sheet: from.sheet,
            is_array: formula.role != Role::Cell,
        };
        remedies.apply(complete.then_some(text)?)
    }

    fn reference(
        &mut self,
        out: &mut String,
        written: &str,
        reference: &Reference,
        from: Place,
        home: Option<usize>,
        skip: Option<Skip>,
    ) -> Option<()> {
        let workbook = self.workbook;
        if written.is_empty() && matches!(reference.target, Target::Name(_)) {
            self.calls_names = true;
        } else if let Some(Area { sheet, range }) = workbook.plain_area(reference, from) {
            if home != Some(sheet) || skip.is_some() {
                write_prefix(out, &view_name(workbook, (sheet, skip)));
            }
            out.push_str(&absolute(range));
        } else {
            match (workbook.referent(reference, from), &reference.target) {
                (Referent::Cells { first, last, range }, _) => {
                    write_prefix(
                        out,
                        &format!(
                            "{}:{}",
                            view_name(workbook, (first, None)),
                            view_name(workbook, (last, None))
                        ),
                    );
                    out.push_str(&absolute(range));
                }
                (Referent::Name(index), _) => {
                    self.names_followed += 1;
                    (self.names_followed < MAX_NAMES).then_some(())?;
                    let definition =
                        self.spell(&workbook.names[index].formula, from, None, skip)?;
                    // The engine takes `A1:Name` for a range only where it stands in the formula itself.
                    if workbook.names[index].formula.is_range_between_references() {
                        out.push_str(&definition);
                        return Some(());
                    }
                    let count = self.names.len();
                    out.push_str(
                        self.names
                            .entry(definition)
                            .or_insert_with(|| format!("_name.{count}")),
                    );
                }
                (Referent::Missing, Target::Cells(_)) if workbook.kind == FileKind::OpenXml => {
                    out.push_str("#REF!")
                }
                (Referent::Missing, Target::Name(_)) => out.push_str(written),
                (Referent::Missing | Referent::OtherFile, _) => return None,
            }
        }
        Some(())
    }
}

/// Spells `SUM(D$2:D9)` as the cell above plus `D9`, where that cell sums `D$2:D8`. The result is the same, and a
/// column of running totals no longer costs the square of its length.
pub(super) fn running_sum(
    workbook: &Workbook,
    formula: &Formula,
    place: Place,
) -> Option<(Address, Range)> {
    let reference = formula.references.first().filter(|_| {
        formula.is_plain_sum() && formula.role == Role::Cell && !workbook.rounds_as_shown
    })?;
    let above = Place {
        at: Address::new(place.at.row.checked_sub(1)?, place.at.col),
        ..place
    };
    let summed = |place| {
        workbook
            .referent(reference, place)
            .area()
            .filter(|area| area.sheet == place.sheet)
            .map(|area| area.range)
    };
    let (range, before) = (
        summed(place).filter(|range| range.height() > 50)?,
        summed(above)?,
    );
    let grows = before.start == range.start
        && before.end == Address::new(range.end.row - 1, range.end.col)
        && !range.contains(place.at)
        && !range.contains(above.at);
    let previous = workbook
        .cell(above)
        .filter(|cell| grows && workbook.formula(cell) == Some(formula))?;
    Some((
        previous.at,
        Range::new(Address::new(range.end.row, range.start.col), range.end),
    ))
}

/// A sheet keeps its name, which INDIRECT may spell, unless the engine would refuse it.
pub(super) fn view_name(workbook: &Workbook, (sheet, skip): View) -> String {
    let name = &workbook.sheets[sheet].name;
    match skip {
        Some(Skip {
            filtered_rows,
            hidden_rows,
            subtotals,
        }) => {
            format!(
                "~view {sheet} {}{}{}",
                u8::from(filtered_rows),
                u8::from(hidden_rows),
                u8::from(subtotals)
            )
        }
        None if name.starts_with('~')
            || workbook.sheet_index(name) != Some(sheet)
            || cellrune::SheetName::new(name).is_err() =>
        {
            format!("~sheet {sheet}")
        }
        None => name.clone(),
    }
}

pub(super) fn write_prefix(out: &mut String, sheet: &str) {
    let _ = write!(out, "'{}'!", sheet.replace('\'', "''"));
}

pub(super) fn absolute(range: Range) -> String {
    let Range { start, end } = range;
    if range.height() == ROWS {
        format!("${}:${}", column_name(start.col), column_name(end.col))
    } else if range.width() == COLUMNS {
        format!("${}:${}", start.row + 1, end.row + 1)
    } else if start == end {
        format!("${}${}", column_name(start.col), start.row + 1)
    } else {
        format!(
            "${}${}:${}${}",
            column_name(start.col),
            start.row + 1,
            column_name(end.col),
            end.row + 1
        )
    }
}
