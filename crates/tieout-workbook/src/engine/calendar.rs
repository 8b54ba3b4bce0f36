//! Serial numbers and days, with the 29 February 1900 that Excel counts and that never was.

use jiff::SignedDuration;
use jiff::civil::{Date, date};

use super::halt::{Eval, NUM, require};
use crate::model::Workbook;

/// What TODAY and NOW give: noon on 1 January 2026.
const NOW: f64 = 46_023.5;
pub(super) const THIS_YEAR: i64 = 2026;
const LAST_SERIAL: i64 = 2_958_465;
const EPOCH: Date = date(1899, 12, 30);

#[derive(Clone, Copy)]
pub(super) struct Calendar {
    /// The workbook's day 0, counted from 1900.
    offset: i64,
    /// Whether a text such as `1/2/2025` means 1 February.
    pub day_first: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Day {
    pub year: i64,
    pub month: i64,
    pub day: i64,
}

impl Calendar {
    pub(super) fn of(workbook: &Workbook) -> Self {
        Self {
            offset: if workbook.date_1904 { 1462 } else { 0 },
            day_first: workbook.day_first,
        }
    }

    pub(super) fn now(self) -> f64 {
        NOW - self.offset as f64
    }

    pub(super) fn checked(self, serial: i64) -> Eval<i64> {
        require((0..=LAST_SERIAL - self.offset).contains(&serial), NUM)?;
        Ok(serial)
    }

    pub(super) fn day(self, serial: i64) -> Eval<Day> {
        let (year, month, day) = match self.checked(serial)? + self.offset {
            day @ 0..=31 => (1900, 1, day),
            day @ 32..=60 => (1900, 2, day - 31),
            days => {
                let found = EPOCH.checked_add(SignedDuration::from_hours(days * 24));
                let found = found.map_err(|_| NUM)?;
                (
                    found.year().into(),
                    found.month().into(),
                    found.day().into(),
                )
            }
        };
        Ok(Day { year, month, day })
    }

    /// A month or day out of range carries over, as in DATE.
    pub(super) fn serial(self, Day { year, month, day }: Day) -> Eval<i64> {
        let months = year * 12 + month - 1;
        let year = i16::try_from(months.div_euclid(12)).map_err(|_| NUM)?;
        let first = Date::new(year, months.rem_euclid(12) as i8 + 1, 1).map_err(|_| NUM)?;
        let days = first.duration_since(EPOCH).as_hours() / 24;
        let first = if days < 61 { days - 1 } else { days };
        self.checked(first + day - 1 - self.offset)
    }

    /// 0 is Monday.
    pub(super) fn weekday(self, serial: i64) -> usize {
        (serial + self.offset + 5).rem_euclid(7) as usize
    }
}

impl Day {
    pub(super) fn new(year: i64, month: i64, day: i64) -> Self {
        Self { year, month, day }
    }

    pub(super) fn days_in_month(self) -> i64 {
        let first = Date::new(self.year.clamp(0, 9999) as i16, self.month as i8, 1);
        first.map_or(0, |first| first.days_in_month().into())
    }

    pub(super) fn is_end_of_month(self) -> bool {
        self.day == self.days_in_month()
    }

    pub(super) fn end_of_month(self) -> Self {
        Self::new(self.year, self.month, self.days_in_month())
    }

    /// The same day of another month, or that month's last.
    pub(super) fn add_months(self, months: i64) -> Self {
        let months = self.year * 12 + self.month - 1 + months;
        let moved = Self::new(months.div_euclid(12), months.rem_euclid(12) + 1, self.day);
        moved.min(moved.end_of_month())
    }
}

pub(super) fn days_in_year(year: i64) -> i64 {
    337 + Day::new(year, 2, 1).days_in_month()
}
