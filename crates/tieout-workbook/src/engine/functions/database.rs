//! DSUM and its kin: a table with headings, and criteria under the same headings.

use super::Param::{Range as Ref, Value as One};
use super::criterion::Criterion;
use super::subtotal::summarise;
use super::{Call, Function, mixed};
use crate::engine::array::Array;
use crate::engine::halt::{Eval, NUM, VALUE, require, uncertain};
use crate::engine::order;
use crate::model::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    of_table("DAVERAGE", |call| summarise(1, &selected(call)?)),
    of_table("DCOUNT", |call| summarise(2, &selected(call)?)),
    of_table("DCOUNTA", |call| summarise(3, &selected(call)?)),
    of_table("DMAX", |call| summarise(4, &selected(call)?)),
    of_table("DMIN", |call| summarise(5, &selected(call)?)),
    of_table("DPRODUCT", |call| summarise(6, &selected(call)?)),
    of_table("DSTDEV", |call| summarise(7, &selected(call)?)),
    of_table("DSTDEVP", |call| summarise(8, &selected(call)?)),
    of_table("DSUM", |call| summarise(9, &selected(call)?)),
    of_table("DVAR", |call| summarise(10, &selected(call)?)),
    of_table("DVARP", |call| summarise(11, &selected(call)?)),
    of_table("DGET", |call| match &selected(call)?[..] {
        [] => Err(VALUE),
        [only] => Ok(only.clone().into()),
        _ => Err(NUM),
    }),
];

const fn of_table(name: &'static str, body: super::Eager) -> Function {
    mixed(name, 3..=3, &[Ref, One, Ref], body).remembered()
}

fn column_named(table: &Array, heading: &Value) -> Option<usize> {
    (0..table.columns).find(|column| order::is_same(table.get(0, *column), heading))
}

/// The field's filled values in the records that meet any row of the criteria. With no field, each record is a 1.
fn selected(call: &mut Call) -> Eval<Vec<Value>> {
    call.area(2)?;
    let (table, criteria) = (call.array(0)?, call.array(2)?);
    let field = match call.checked(1)? {
        _ if !call.has(1) => None,
        heading @ Value::Text(_) => Some(column_named(&table, heading).ok_or(VALUE)?),
        _ => Some(call.count(1, 1)? - 1),
    };
    require(field.unwrap_or(0) < table.columns && table.rows > 1, VALUE)?;
    require(criteria.rows > 1, uncertain())?;
    let mut alternatives = Vec::new();
    for row in 1..criteria.distinct_rows().max(2) {
        let mut conditions = Vec::new();
        for column in (0..criteria.columns).filter(|column| !criteria.get(row, *column).is_blank())
        {
            // Under any other heading stands a formula, which Excel moves down the table.
            let tested = column_named(&table, criteria.get(0, column)).ok_or_else(uncertain)?;
            conditions.push((
                tested,
                Criterion::of_database(criteria.get(row, column), call.calendar())?,
            ));
        }
        alternatives.push(conditions);
    }
    let records = if field.is_some() {
        table.distinct_rows()
    } else {
        table.rows
    };
    call.engine.spend(records * criteria.stored().len())?;
    let mut values = Vec::new();
    for row in 1..records {
        let mut is_selected = false;
        for conditions in &alternatives {
            let mut meets_all = true;
            for (column, criterion) in conditions {
                meets_all &= criterion.matches(table.get(row, *column))?;
            }
            is_selected |= meets_all;
        }
        let value = field.map_or(&Value::Number(1.0), |column| table.get(row, column));
        if is_selected && *value != Value::Empty {
            values.push(value.clone());
        }
    }
    Ok(values)
}
