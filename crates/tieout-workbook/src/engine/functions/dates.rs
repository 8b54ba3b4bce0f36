//! Dates and times.

use super::{Call, Function, Outcome, number, plain, toolpak, whole};
use crate::engine::calendar::Day;
use crate::engine::convert::snap_to_whole;
use crate::engine::halt::{Eval, NUM, VALUE, require, uncertain};
use crate::engine::typed_text;

pub(super) const FUNCTIONS: &[Function] = &[
    plain("TODAY", 0..=0, |call| number(call.calendar().now().floor())),
    plain("NOW", 0..=0, |call| number(call.calendar().now())),
    plain("DATE", 3..=3, date),
    plain("YEAR", 1..=1, |call| whole(call.day(0)?.year)),
    plain("MONTH", 1..=1, |call| whole(call.day(0)?.month)),
    plain("DAY", 1..=1, |call| whole(call.day(0)?.day)),
    plain("DAYS", 2..=2, |call| {
        whole(call.serial(0)? - call.serial(1)?)
    }),
    toolpak("EDATE", 2..=2, |call| {
        whole(call.calendar().serial(months_later(call)?)?)
    }),
    toolpak("EOMONTH", 2..=2, |call| {
        whole(call.calendar().serial(months_later(call)?.end_of_month())?)
    }),
    plain("DATEDIF", 3..=3, difference),
    plain("WEEKDAY", 1..=2, weekday),
    toolpak("WEEKNUM", 1..=2, week_number),
    plain("ISOWEEKNUM", 1..=1, iso_week_number),
    plain("TIME", 3..=3, |call| {
        let (hour, minute, second) = (call.whole(0)?, call.whole(1)?, call.whole(2)?);
        require(
            [hour, minute, second].iter().all(|it| it.abs() <= 32_767),
            NUM,
        )?;
        let seconds = hour * 3600 + minute * 60 + second;
        require(seconds >= 0, NUM)?;
        number((seconds % 86_400) as f64 / 86_400.0)
    }),
    plain("HOUR", 1..=1, |call| whole(second_of_day(call)? / 3600)),
    plain("MINUTE", 1..=1, |call| {
        whole(second_of_day(call)? / 60 % 60)
    }),
    plain("SECOND", 1..=1, |call| whole(second_of_day(call)? % 60)),
    plain("DATEVALUE", 1..=1, |call| {
        let (day, time) = typed_moment(call)?;
        whole(day.unwrap_or(0) + time as i64)
    }),
    plain("TIMEVALUE", 1..=1, |call| {
        number(typed_moment(call)?.1.fract())
    }),
];

fn date(call: &mut Call) -> Outcome {
    let [year, month, day] = call
        .first()?
        .map(|it| snap_to_whole(it).floor().clamp(-1e9, 1e9) as i64);
    require((0..10_000).contains(&year), NUM)?;
    require(day.abs() <= 32_767, uncertain())?;
    let year = if year < 1900 { year + 1900 } else { year };
    whole(call.calendar().serial(Day::new(year, month, day))?)
}

fn months_later(call: &Call) -> Eval<Day> {
    Ok(call.day(0)?.add_months(call.whole(1)?))
}

fn difference(call: &mut Call) -> Outcome {
    let (start, end) = (call.serial(0)?, call.serial(1)?);
    let (from, to, calendar) = (call.day(0)?, call.day(1)?, call.calendar());
    require(start <= end, NUM)?;
    let months = (to.year - from.year) * 12 + to.month - from.month - i64::from(to.day < from.day);
    whole(match call.text(2)?.to_ascii_uppercase().as_str() {
        "D" => end - start,
        "M" => months,
        "Y" => months / 12,
        "YM" => months % 12,
        "MD" if to.day >= from.day => to.day - from.day,
        "MD" => to.add_months(-1).days_in_month() - from.day + to.day,
        // The end is moved back to within a year of the start.
        "YD" => {
            let year = from.year + i64::from((to.month, to.day) < (from.month, from.day));
            calendar.serial(Day::new(year, to.month, to.day))? - start
        }
        _ => return Err(NUM),
    })
}

/// The day on which the week of a return type starts, where 0 is Monday.
fn week_start(kind: i64) -> Eval<i64> {
    match kind {
        1 => Ok(6),
        2 => Ok(0),
        11..=17 => Ok(kind - 11),
        _ => Err(NUM),
    }
}

fn weekday(call: &mut Call) -> Outcome {
    let weekday = call.calendar().weekday(call.serial(0)?) as i64;
    match call.whole_or(1, 1)? {
        3 => whole(weekday),
        kind => whole((weekday - week_start(kind)?).rem_euclid(7) + 1),
    }
}

fn week_number(call: &mut Call) -> Outcome {
    let kind = call.whole_or(1, 1)?;
    if kind == 21 {
        return iso_week_number(call);
    }
    let (serial, calendar) = (call.serial(0)?, call.calendar());
    let new_year = calendar.serial(Day::new(call.day(0)?.year, 1, 1))?;
    let lead = (calendar.weekday(new_year) as i64 - week_start(kind)?).rem_euclid(7);
    whole((serial - new_year + lead).div_euclid(7) + 1)
}

/// A week belongs to the year of its Thursday.
fn iso_week_number(call: &mut Call) -> Outcome {
    let (serial, calendar) = (call.serial(0)?, call.calendar());
    let thursday = serial - calendar.weekday(serial) as i64 + 3;
    let year = calendar.day(thursday).map_err(|_| uncertain())?.year;
    whole((thursday - calendar.serial(Day::new(year, 1, 1))?) / 7 + 1)
}

fn second_of_day(call: &Call) -> Eval<i64> {
    call.serial(0)?;
    Ok((call.number(0)?.fract() * 86_400.0).round() as i64 % 86_400)
}

fn typed_moment(call: &Call) -> Eval<(Option<i64>, f64)> {
    typed_text::moment(call.checked(0)?.as_text().ok_or(VALUE)?, call.calendar())
}
