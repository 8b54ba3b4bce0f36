//! Counting working days.

use super::Param::{Array as Arr, Cell};
use super::{Call, Function, Outcome, mixed, whole};
use crate::engine::calendar::Calendar;
use crate::engine::convert;
use crate::engine::halt::{Eval, NUM, VALUE, require};
use crate::model::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    mixed("NETWORKDAYS", 2..=3, &[Cell, Cell, Arr], |call| {
        count(call, SATURDAY_AND_SUNDAY, 2)
    }),
    mixed(
        "NETWORKDAYS.INTL",
        2..=4,
        &[Cell, Cell, Cell, Arr],
        |call| count(call, weekend(call)?, 3),
    ),
    mixed("WORKDAY", 2..=3, &[Cell, Cell, Arr], |call| {
        advance(call, SATURDAY_AND_SUNDAY, 2)
    }),
    mixed("WORKDAY.INTL", 2..=4, &[Cell, Cell, Cell, Arr], |call| {
        advance(call, weekend(call)?, 3)
    }),
];

/// Whether each day from Monday on is off.
type Weekend = [bool; 7];

const SATURDAY_AND_SUNDAY: Weekend = [false, false, false, false, false, true, true];

struct DaysOff {
    calendar: Calendar,
    weekend: Weekend,
    /// Sorted.
    holidays: Vec<i64>,
}

impl DaysOff {
    fn read(call: &mut Call, weekend: Weekend, index: usize) -> Eval<Self> {
        let (calendar, mut holidays) = (call.calendar(), Vec::new());
        if call.has(index) {
            for value in call.array(index)?.stored() {
                if *value != Value::Empty {
                    holidays
                        .push(calendar.checked(convert::number(value, calendar)?.floor() as i64)?);
                }
            }
        }
        holidays.sort_unstable();
        Ok(Self {
            calendar,
            weekend,
            holidays,
        })
    }

    fn is_working(&self, serial: i64) -> bool {
        !self.weekend[self.calendar.weekday(serial)]
            && self.holidays.binary_search(&serial).is_err()
    }
}

fn weekend(call: &Call) -> Eval<Weekend> {
    if let Value::Text(mask) = call.value(2) {
        require(
            mask.len() == 7 && mask.bytes().all(|it| matches!(it, b'0' | b'1')),
            VALUE,
        )?;
        return Ok(std::array::from_fn(|day| mask.as_bytes()[day] == b'1'));
    }
    let days = match call.whole_or(2, 1)? {
        code @ 1..=7 => [(code + 4) % 7, (code + 5) % 7],
        code @ 11..=17 => [(code - 5) % 7; 2],
        _ => return Err(NUM),
    };
    Ok(std::array::from_fn(|day| days.contains(&(day as i64))))
}

fn count(call: &mut Call, weekend: Weekend, holidays: usize) -> Outcome {
    let (start, end) = (call.serial(0)?, call.serial(1)?);
    let off = DaysOff::read(call, weekend, holidays)?;
    call.engine.spend(start.abs_diff(end) as usize)?;
    let days = (start.min(end)..=start.max(end)).filter(|day| off.is_working(*day));
    whole(days.count() as i64 * if start > end { -1 } else { 1 })
}

fn advance(call: &mut Call, weekend: Weekend, holidays: usize) -> Outcome {
    let (mut day, days) = (call.serial(0)?, call.whole(1)?);
    require(weekend.contains(&false), VALUE)?;
    let off = DaysOff::read(call, weekend, holidays)?;
    let mut left = days.abs();
    while left > 0 {
        call.engine.spend(1)?;
        day = off.calendar.checked(day + days.signum())?;
        left -= i64::from(off.is_working(day));
    }
    whole(day)
}
