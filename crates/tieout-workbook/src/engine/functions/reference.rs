//! Functions that make or measure references. None of them reads the cells.

use super::Param::{Array as Arr, Key, Range as Ref, Value as One};
use super::aggregate::areas;
use super::{Call, Function, Outcome, mixed, plain, whole};
use crate::engine::Engine;
use crate::engine::convert::finite;
use crate::engine::halt::{Code, Eval, REF, VALUE, require, uncertain};
use crate::engine::operand::{Operand, Shape};
use crate::formula::{Referent, Role};
use crate::model::{
    Address, Area, COLUMNS, ROWS, Range, Reason, Value, column_name, quoted_sheet_name,
};

/// The work of reading a reference from a text.
const PARSING_WORK: usize = 300;

pub(super) const FUNCTIONS: &[Function] = &[
    mixed("ROW", 0..=1, &[Ref], |call| position(call, true)),
    mixed("COLUMN", 0..=1, &[Ref], |call| position(call, false)),
    mixed("ROWS", 1..=1, &[Arr], |call| whole(call.size(0)?.0 as i64)),
    mixed("COLUMNS", 1..=1, &[Arr], |call| {
        whole(call.size(0)?.1 as i64)
    }),
    mixed("AREAS", 1..=1, &[Ref], |call| {
        match areas(call.operand(0)).len() {
            0 => Err(VALUE),
            count => whole(count as i64),
        }
    }),
    mixed("INDEX", 2..=4, &[Arr, Key], index),
    mixed("OFFSET", 3..=5, &[Ref, One], offset).giving_references(),
    plain("INDIRECT", 1..=2, indirect).giving_references(),
    plain("ADDRESS", 2..=5, address),
    mixed("SINGLE", 1..=1, &[Ref], |call| {
        call.engine.single(call.arguments[0].clone(), call.place)
    }),
    mixed("ANCHORARRAY", 1..=1, &[Ref], |call| {
        call.engine.whole_spill(&call.arguments[0])
    }),
];

fn position(call: &mut Call, is_row: bool) -> Outcome {
    // Such as IF gives: no value of it is a reference.
    if let Operand::Array(array) = &call.arguments.first().unwrap_or(&Operand::Omitted) {
        let errors = call
            .engine
            .build(array.rows, array.columns, |_, row, column| {
                Ok(match array.get(row, column) {
                    error @ Value::Error(_) => error.clone(),
                    _ => Code::Value.value(),
                })
            })?;
        return Ok(errors.into());
    }
    let range = if call.has(0) {
        call.area(0)?.range
    } else {
        own_range(call)
    };
    let (first, count) = if is_row {
        (range.start.row, range.height())
    } else {
        (range.start.col, range.width())
    };
    if count == 1 || !call.takes_arrays {
        call.engine.scopes.lost_values |= count > 1;
        return whole(i64::from(first) + 1);
    }
    let (rows, columns) = if is_row {
        (count as usize, 1)
    } else {
        (1, count as usize)
    };
    let array = call.engine.build(rows, columns, |_, row, column| {
        finite((first as usize + row + column + 1) as f64)
    })?;
    Ok(array.into())
}

/// All the cells of a formula that was entered in a range.
fn own_range(call: &mut Call) -> Range {
    call.engine.memo.passing_reads += 1;
    let workbook = call.engine.workbook;
    let formula = workbook
        .cell(call.place)
        .and_then(|cell| workbook.formula(cell));
    match formula.map(|formula| formula.role) {
        Some(Role::Array {
            range,
            spills: false,
        }) if range.start == call.place.at => range,
        _ => call.place.at.into(),
    }
}

/// One row, column or cell of a reference or array, counted from 0. `None` takes all.
pub(super) fn part_of(
    engine: &mut Engine,
    whole: &Operand,
    row: Option<usize>,
    column: Option<usize>,
) -> Outcome {
    let fits = |rows: usize, columns: usize| {
        require(
            row.unwrap_or(0) < rows && column.unwrap_or(0) < columns,
            REF,
        )
    };
    if let Operand::Area(Area { sheet, mut range }) = *whole {
        fits(range.height() as usize, range.width() as usize)?;
        if let Some(row) = row {
            range.start.row += row as u32;
            range.end.row = range.start.row;
        }
        if let Some(column) = column {
            range.start.col += column as u32;
            range.end.col = range.start.col;
        }
        return Ok(Operand::Area(Area { sheet, range }));
    }
    let array = engine.array_of(whole)?;
    fits(array.rows, array.columns)?;
    if let (Some(row), Some(column)) = (row, column) {
        return Ok(array.get(row, column).clone().into());
    }
    let shape = Shape {
        rows: row.map_or(array.rows, |_| 1),
        columns: column.map_or(array.columns, |_| 1),
        distinct_rows: row.map_or(array.distinct_rows(), |_| 1),
    };
    let part = engine.build_shape(shape, |_, down, across| {
        Ok(array
            .get(row.unwrap_or(down), column.unwrap_or(across))
            .clone())
    })?;
    Ok(part.into())
}

fn index(call: &mut Call) -> Outcome {
    let (mut row, mut column, number) =
        (call.count(1, 0), call.count(2, 0), call.count_or(3, 1, 1));
    let whole = match areas(call.operand(0)) {
        [] => call.operand(0).clone(),
        areas => Operand::Area(*areas.get(number? - 1).ok_or(REF)?),
    };
    let (rows, columns) = match &whole {
        Operand::Area(area) => (area.range.height() as usize, area.range.width() as usize),
        _ => call.size(0)?,
    };
    if call.len() == 2 && rows == 1 {
        (row, column) = (column, row);
    } else if call.len() == 2 && columns > 1 && matches!(whole, Operand::Area(_)) {
        // A block needs both numbers, though a formula that spills may get a row from one.
        require(row == Ok(0) || !call.takes_arrays, uncertain())?;
        require(row.clone()? == 0, REF)?;
    }
    part_of(
        call.engine,
        &whole,
        row?.checked_sub(1),
        column?.checked_sub(1),
    )
}

fn offset(call: &mut Call) -> Outcome {
    let area = call.area(0)?;
    if call.engine.is_linked(area) {
        return Err(Reason::OtherFile.into());
    }
    let Area { sheet, range } = area;
    let (down, across) = (call.whole(1)?, call.whole(2)?);
    let (height, width) = (
        call.whole_or(3, range.height().into())?,
        call.whole_or(4, range.width().into())?,
    );
    let (top, bottom) = moved(range.start.row, down, height, ROWS)?;
    let (left, right) = moved(range.start.col, across, width, COLUMNS)?;
    let range = Range::new(Address::new(top, left), Address::new(bottom, right));
    Ok(Operand::Area(Area { sheet, range }))
}

/// The two ends of a moved span. A negative size runs backwards.
fn moved(start: u32, by: i64, size: i64, limit: u32) -> Eval<(u32, u32)> {
    let first = i64::from(start) + by;
    let last = first + size - size.signum();
    let on_grid = 0..i64::from(limit);
    require(
        size != 0 && on_grid.contains(&first) && on_grid.contains(&last),
        REF,
    )?;
    Ok((first as u32, last as u32))
}

fn indirect(call: &mut Call) -> Outcome {
    let (mut text, place) = (call.text(0)?.trim_end().to_owned(), call.place);
    call.engine.spend(PARSING_WORK + text.len())?;
    call.engine.memo.passing_reads += 1;
    let (prefix, cells) = text.split_at(text.rfind('!').map_or(0, |mark| mark + 1));
    if prefix.contains('[') {
        return Err(Reason::OtherFile.into());
    }
    if !call.flag_or(1, true)? {
        match from_r1c1(cells, place.at) {
            Some(range) => text = format!("{prefix}{range}"),
            None => require(Range::parse(cells).is_none(), REF)?,
        }
    }
    let workbook = call.engine.workbook;
    let formula = workbook.parse_formula(&text, place.at);
    if !formula.is_plain_reference() || text.starts_with(['=', '+', ' ']) {
        // Such as `Sheet1!A1:Sheet1!B2`, or a sheet's name with unusual signs and no quotes.
        let may_be_valid =
            text.matches('!').count() > 1 || text.contains('#') || text.starts_with('=');
        return Err(if may_be_valid && !text.contains(' ') {
            uncertain()
        } else {
            REF
        });
    }
    let referent = match workbook.referent(&formula.references[0], place) {
        Referent::Name(index) if !workbook.names[index].formula.is_plain_reference() => {
            return Err(REF);
        }
        Referent::Cells { first, last, .. } if first != last => return Err(REF),
        referent => referent,
    };
    call.engine.referent(referent, place)
}

/// Reads `R3C4`, `R[-1]C`, `C2` or a range of those.
fn from_r1c1(text: &str, from: Address) -> Option<Range> {
    let corners = text.split(':').map(|corner| {
        let corner = corner.to_ascii_uppercase();
        let (row, column) = corner.split_at(corner.find('C').unwrap_or(corner.len()));
        let (top, bottom) = r1c1_span(row, 'R', from.row, ROWS)?;
        let (left, right) = r1c1_span(column, 'C', from.col, COLUMNS)?;
        (!corner.is_empty())
            .then(|| Range::new(Address::new(top, left), Address::new(bottom, right)))
    });
    corners.reduce(|a, b| Some(a?.union(b?)))?
}

fn r1c1_span(text: &str, letter: char, own: u32, limit: u32) -> Option<(u32, u32)> {
    if text.is_empty() {
        return Some((0, limit - 1));
    }
    let number = text.strip_prefix(letter)?;
    let index = match number.strip_prefix('[') {
        _ if number.is_empty() => own,
        Some(offset) => own.checked_add_signed(offset.strip_suffix(']')?.parse().ok()?)?,
        None => number.parse::<u32>().ok()?.checked_sub(1)?,
    };
    (index < limit).then_some((index, index))
}

fn address(call: &mut Call) -> Outcome {
    let (row, column, kind) = (call.whole(0)?, call.whole(1)?, call.whole_or(2, 1)?);
    require((1..=4).contains(&kind), VALUE)?;
    let (fixes_row, fixes_column) = (kind <= 2, kind % 2 == 1);
    let is_on_grid = (1..=ROWS.into()).contains(&row) && (1..=COLUMNS.into()).contains(&column);
    let cell = if !call.has(3) || call.flag(3)? {
        require(is_on_grid, VALUE)?;
        let mark = |is_fixed| if is_fixed { "$" } else { "" };
        format!(
            "{}{}{}{row}",
            mark(fixes_column),
            column_name(column as u32 - 1),
            mark(fixes_row)
        )
    } else {
        require(is_on_grid, uncertain())?;
        format!(
            "R{}C{}",
            r1c1_part(row, fixes_row),
            r1c1_part(column, fixes_column)
        )
    };
    if !call.has(4) {
        return call.give_text(&cell);
    }
    call.give_text(&format!("{}!{cell}", quoted_sheet_name(&call.text(4)?)))
}

fn r1c1_part(number: i64, is_fixed: bool) -> String {
    if is_fixed {
        number.to_string()
    } else {
        format!("[{number}]")
    }
}
