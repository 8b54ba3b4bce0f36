//! Bonds, bills and other securities.

use super::day_count::{Basis, Date};
use super::{Call, Function, Outcome, number, solve, toolpak, whole};
use crate::engine::halt::{Eval, NUM, require, uncertain};

pub(super) const FUNCTIONS: &[Function] = &[
    toolpak("COUPPCD", 3..=4, |call| {
        whole(Coupons::of(call, 2)?.previous.serial)
    }),
    toolpak("COUPNCD", 3..=4, |call| {
        whole(Coupons::of(call, 2)?.next.serial)
    }),
    toolpak("COUPNUM", 3..=4, |call| whole(Coupons::of(call, 2)?.count)),
    toolpak("COUPDAYBS", 3..=4, |call| {
        number(Coupons::of(call, 2)?.days_accrued())
    }),
    toolpak("COUPDAYS", 3..=4, |call| {
        number(Coupons::of(call, 2)?.days_in_period())
    }),
    toolpak("COUPDAYSNC", 3..=4, |call| {
        number(Coupons::of(call, 2)?.days_to_next()?)
    }),
    toolpak("PRICE", 6..=7, |call| {
        let [_, _, rate, yearly, redemption] = call.first()?;
        require(rate >= 0.0 && redemption > 0.0, NUM)?;
        require(yearly >= 0.0, uncertain())?;
        number(Coupons::of(call, 5)?.price(rate, yearly, redemption))
    }),
    toolpak("YIELD", 6..=7, yield_to_maturity),
    toolpak("DURATION", 5..=6, |call| number(duration(call)?)),
    toolpak("MDURATION", 5..=6, |call| {
        number(duration(call)? / (1.0 + call.number(3)? / call.number(4)?.trunc()))
    }),
    toolpak("ACCRINT", 6..=8, accrued_interest),
    toolpak("ACCRINTM", 4..=5, |call| {
        let (years, rate, par) = single_payment(call)?;
        number(par * rate * years)
    }),
    toolpak("DISC", 4..=5, |call| {
        let (years, price, redemption) = single_payment(call)?;
        number((1.0 - price / redemption) / years)
    }),
    toolpak("INTRATE YIELDDISC", 4..=5, |call| {
        let (years, price, redemption) = single_payment(call)?;
        number((redemption / price - 1.0) / years)
    }),
    toolpak("PRICEDISC", 4..=5, |call| {
        let (years, discount, redemption) = single_payment(call)?;
        number(redemption * (1.0 - discount * years))
    }),
    toolpak("RECEIVED", 4..=5, |call| {
        let (years, investment, discount) = single_payment(call)?;
        require(discount * years < 1.0, NUM)?;
        number(investment / (1.0 - discount * years))
    }),
    toolpak("PRICEMAT", 5..=6, |call| {
        let (at_maturity, accrued, years) = interest_at_maturity(call)?;
        number(at_maturity / (1.0 + years * call.number(4)?) - accrued)
    }),
    toolpak("YIELDMAT", 5..=6, |call| {
        let (at_maturity, accrued, years) = interest_at_maturity(call)?;
        number((at_maturity / (call.number(4)? + accrued) - 1.0) / years)
    }),
    toolpak("TBILLPRICE", 3..=3, |call| {
        let (days, discount) = bill(call)?;
        require(discount * days < 360.0, NUM)?;
        number(100.0 * (1.0 - discount * days / 360.0))
    }),
    toolpak("TBILLYIELD", 3..=3, |call| {
        let (days, price) = bill(call)?;
        number((100.0 - price) / price * 360.0 / days)
    }),
    toolpak("TBILLEQ", 3..=3, |call| {
        let (days, discount) = bill(call)?;
        // Past half a year, Excel leaves its documented formula.
        require(days <= 182.0 && discount * days < 360.0, uncertain())?;
        number(365.0 * discount / (360.0 - discount * days))
    }),
];

/// Where a settlement lies among a bond's coupons.
struct Coupons {
    settlement: Date,
    previous: Date,
    next: Date,
    /// How many are still to be paid.
    count: i64,
    frequency: f64,
    basis: Basis,
}

impl Coupons {
    /// From the first two arguments, and the frequency and basis from an index on.
    fn of(call: &Call, frequency: usize) -> Eval<Self> {
        let (settlement, maturity) = (Date::of(call, 0)?, Date::of(call, 1)?);
        require(settlement < maturity, NUM)?;
        Self::around(call, settlement, maturity, frequency)
    }

    /// Coupons fall on the anchor's day of the month, or on the last if the anchor does.
    fn around(call: &Call, settlement: Date, anchor: Date, frequency: usize) -> Eval<Self> {
        let (basis, frequency) = (Basis::of(call, frequency + 1)?, call.whole(frequency)?);
        require(matches!(frequency, 1 | 2 | 4), NUM)?;
        let months =
            (anchor.day.year - settlement.day.year) * 12 + anchor.day.month - settlement.day.month;
        let mut count = (months * frequency).div_euclid(12);
        if coupon_before(call, anchor, frequency, count)? > settlement {
            count += 1;
        }
        Ok(Self {
            settlement,
            previous: coupon_before(call, anchor, frequency, count)?,
            next: coupon_before(call, anchor, frequency, count - 1)?,
            count,
            frequency: frequency as f64,
            basis,
        })
    }

    fn days_accrued(&self) -> f64 {
        self.basis.days(self.previous, self.settlement)
    }

    fn days_in_period(&self) -> f64 {
        match self.basis {
            Basis::Actual => (self.next.serial - self.previous.serial) as f64,
            Basis::Actual365 => 365.0 / self.frequency,
            _ => 360.0 / self.frequency,
        }
    }

    fn days_to_next(&self) -> Eval<f64> {
        let remainder = self.days_in_period() - self.days_accrued();
        let counted = self.basis.days(self.settlement, self.next);
        match self.basis {
            Basis::Us30 if self.next.day.month != 2 && self.previous.day.month != 2 => {
                Ok(remainder)
            }
            // Around the end of February, the two ways of counting part.
            Basis::Us30 | Basis::European30 if counted != remainder => Err(uncertain()),
            _ => Ok(counted),
        }
    }

    /// The share of the present period that is still to run.
    fn to_run(&self) -> f64 {
        1.0 - self.days_accrued() / self.days_in_period()
    }

    /// Each payment's time in periods, and its present value.
    fn payments(
        &self,
        rate: f64,
        yearly: f64,
        redemption: f64,
    ) -> impl Iterator<Item = (f64, f64)> {
        let (coupon, growth) = (100.0 * rate / self.frequency, 1.0 + yearly / self.frequency);
        let (first, count) = (self.to_run(), self.count);
        (0..count).map(move |index| {
            let time = first + index as f64;
            let amount = if index + 1 == count {
                coupon + redemption
            } else {
                coupon
            };
            (time, amount / growth.powf(time))
        })
    }

    fn price(&self, rate: f64, yearly: f64, redemption: f64) -> f64 {
        let coupon = 100.0 * rate / self.frequency;
        let with_accrued = if self.count == 1 {
            (coupon + redemption) / (1.0 + self.to_run() * yearly / self.frequency)
        } else {
            self.payments(rate, yearly, redemption)
                .map(|(_, value)| value)
                .sum()
        };
        with_accrued - coupon * (1.0 - self.to_run())
    }
}

/// The coupon date that lies `count` periods before the anchor.
fn coupon_before(call: &Call, anchor: Date, frequency: i64, count: i64) -> Eval<Date> {
    let day = anchor.day.add_months(-count * 12 / frequency);
    let day = if anchor.day.is_end_of_month() {
        day.end_of_month()
    } else {
        day
    };
    let serial = call.calendar().serial(day)?;
    Ok(Date { serial, day })
}

fn yield_to_maturity(call: &mut Call) -> Outcome {
    let [_, _, rate, price, redemption] = call.first()?;
    require(rate >= 0.0 && price > 0.0 && redemption > 0.0, NUM)?;
    let coupons = Coupons::of(call, 5)?;
    if coupons.count == 1 {
        // Here Excel counts the days of these two bases in a way of its own.
        require(
            !matches!(coupons.basis, Basis::Actual360 | Basis::Actual365),
            uncertain(),
        )?;
        let coupon = 100.0 * rate / coupons.frequency;
        let paid = price + coupon * (1.0 - coupons.to_run());
        return number(((redemption + coupon) / paid - 1.0) * coupons.frequency / coupons.to_run());
    }
    call.engine
        .spend(coupons.count as usize * solve::EVALUATIONS * 5)?;
    number(solve::rate(rate, |yearly| {
        coupons.price(rate, yearly, redemption) - price
    })?)
}

fn duration(call: &mut Call) -> Eval<f64> {
    let [_, _, rate, yearly] = call.first()?;
    require(rate >= 0.0 && yearly >= 0.0, NUM)?;
    let coupons = Coupons::of(call, 4)?;
    let (mut weighted, mut total) = (0.0, 0.0);
    for (time, value) in coupons.payments(rate, yearly, 100.0) {
        weighted += time * value;
        total += value;
    }
    Ok(weighted / total / coupons.frequency)
}

/// Over several coupon periods, only months of 30 days leave no doubt about how Excel adds them up.
fn accrued_interest(call: &mut Call) -> Outcome {
    let (issue, first, settlement) = (Date::of(call, 0)?, Date::of(call, 1)?, Date::of(call, 2)?);
    let (rate, par) = (call.number(3)?, call.number_or(4, 1000.0)?);
    require(rate > 0.0 && par > 0.0 && issue < settlement, NUM)?;
    let coupons = Coupons::around(call, issue, first, 5)?;
    let is_regular = [issue, first].iter().all(|date| date.day.day < 28);
    let in_thirties = matches!(coupons.basis, Basis::Us30 | Basis::European30) && is_regular;
    let in_one_period = coupons.count == 1 && settlement <= first;
    require(
        in_one_period || in_thirties && call.flag_or(7, true)?,
        uncertain(),
    )?;
    let periods = coupons.basis.days(issue, settlement) / coupons.days_in_period();
    number(par * rate / coupons.frequency * periods)
}

/// The years between the first two arguments, and the two amounts or rates that follow.
fn single_payment(call: &Call) -> Eval<(f64, f64, f64)> {
    let (start, end) = (Date::of(call, 0)?, Date::of(call, 1)?);
    let [_, _, third, fourth] = call.first()?;
    require(start < end && third > 0.0 && fourth > 0.0, NUM)?;
    Ok((Basis::of(call, 4)?.years(start, end), third, fourth))
}

/// For 100 of face value: what is paid at maturity, what has accrued at settlement, and the years between.
fn interest_at_maturity(call: &Call) -> Eval<(f64, f64, f64)> {
    let (settlement, maturity, issue) =
        (Date::of(call, 0)?, Date::of(call, 1)?, Date::of(call, 2)?);
    let (rate, basis) = (call.number(3)?, Basis::of(call, 5)?);
    require(
        issue < settlement && settlement < maturity && rate >= 0.0 && call.number(4)? >= 0.0,
        NUM,
    )?;
    require(basis != Basis::Actual, uncertain())?;
    let (whole, accrued) = (basis.years(issue, maturity), basis.years(issue, settlement));
    Ok((
        100.0 * (1.0 + rate * whole),
        100.0 * rate * accrued,
        whole - accrued,
    ))
}

/// The days to maturity, and the third argument.
fn bill(call: &Call) -> Eval<(f64, f64)> {
    let (settlement, maturity, third) = (Date::of(call, 0)?, Date::of(call, 1)?, call.number(2)?);
    require(
        settlement < maturity && maturity.day <= settlement.day.add_months(12) && third > 0.0,
        NUM,
    )?;
    Ok(((maturity.serial - settlement.serial) as f64, third))
}
