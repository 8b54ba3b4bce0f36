//! The day count conventions.

use super::{Call, Function, Outcome, number, plain, toolpak, whole};
use crate::engine::calendar::{Day, days_in_year};
use crate::engine::halt::{Eval, NUM};

pub(super) const FUNCTIONS: &[Function] = &[
    plain("DAYS360", 2..=3, days_360),
    toolpak("YEARFRAC", 2..=3, |call| {
        let (a, b) = (Date::of(call, 0)?, Date::of(call, 1)?);
        number(Basis::of(call, 2)?.years(a.min(b), a.max(b)))
    }),
];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Date {
    pub serial: i64,
    pub day: Day,
}

impl Date {
    pub(super) fn of(call: &Call, index: usize) -> Eval<Self> {
        Ok(Self {
            serial: call.serial(index)?,
            day: call.day(index)?,
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Basis {
    Us30,
    Actual,
    Actual360,
    Actual365,
    European30,
}

impl Basis {
    pub(super) fn of(call: &Call, index: usize) -> Eval<Self> {
        Ok(match call.whole(index)? {
            0 => Self::Us30,
            1 => Self::Actual,
            2 => Self::Actual360,
            3 => Self::Actual365,
            4 => Self::European30,
            _ => return Err(NUM),
        })
    }

    pub(super) fn days(self, start: Date, end: Date) -> f64 {
        let (from, to) = (start.day, end.day);
        let days = match self {
            Self::Us30 if is_end_of_february(from) => thirties(
                from,
                30,
                to,
                if is_end_of_february(to) { 30 } else { to.day },
            ),
            Self::Us30 if from.day < 30 => thirties(from, from.day, to, to.day),
            Self::Us30 | Self::European30 => thirties(from, from.day.min(30), to, to.day.min(30)),
            _ => end.serial - start.serial,
        };
        days as f64
    }

    pub(super) fn years(self, start: Date, end: Date) -> f64 {
        let year = match self {
            Self::Actual => actual_year(start.day, end.day),
            Self::Actual365 => 365.0,
            _ => 360.0,
        };
        self.days(start, end) / year
    }
}

fn is_end_of_february(day: Day) -> bool {
    day.month == 2 && day.is_end_of_month()
}

/// The days between two dates in months of 30 days, with each date's day of the month replaced.
fn thirties(from: Day, from_day: i64, to: Day, to_day: i64) -> i64 {
    (to.year - from.year) * 360 + (to.month - from.month) * 30 + to_day - from_day
}

/// Up to a year, the length is 366 if a leap day is near. Beyond, it is the mean of the years touched.
fn actual_year(from: Day, to: Day) -> f64 {
    let years = from.year..=to.year;
    if from.year == to.year || to > Day::new(from.year + 1, from.month, from.day) {
        return years.map(days_in_year).sum::<i64>() as f64 / (to.year - from.year + 1) as f64;
    }
    let mut leap_days = years
        .filter(|year| days_in_year(*year) == 366)
        .map(|year| Day::new(year, 2, 29));
    if leap_days.any(|day| (from..=to).contains(&day)) {
        366.0
    } else {
        365.0
    }
}

/// Unlike YEARFRAC, it never moves an end that is the last of February.
fn days_360(call: &mut Call) -> Outcome {
    let (from, to, is_european) = (call.day(0)?, call.day(1)?, call.flag(2)?);
    let from_day = if is_end_of_february(from) && !is_european {
        30
    } else {
        from.day.min(30)
    };
    let to_day = if is_european || from_day == 30 {
        to.day.min(30)
    } else {
        to.day
    };
    whole(thirties(from, from_day, to, to_day))
}
