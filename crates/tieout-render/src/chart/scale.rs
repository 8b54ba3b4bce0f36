//! The ends and ticks of a number axis, chosen as Excel chooses them.

use tieout_workbook::Axis;

/// More would be a smear, whatever step the file asks for.
const MAX_TICKS: f64 = 60.0;

/// On a logarithmic axis the fields are exponents.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Scale {
    min: f64,
    max: f64,
    step: f64,
    log_base: Option<f64>,
    reversed: bool,
}

impl Scale {
    /// Fits the axis around `values` with at most about `most_steps` steps, within what the file fixes.
    pub(super) fn fit(
        values: impl Iterator<Item = f64>,
        axis: &Axis,
        most_steps: f32,
        is_share: bool,
    ) -> Self {
        let log_base = axis.look.log_base.filter(|base| *base > 1.0);

        let span = values
            .filter_map(|value| measure(value, log_base))
            .map(|value| (value, value));
        let (low, high) = span
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
            .unwrap_or((0.0, 1.0));
        let [fixed_min, fixed_max] = [axis.min, axis.max].map(|end| measure(end?, log_base));
        let (low, high) = match log_base {
            Some(_) => (low.min(0.0), high),
            None if is_share => (low.min(0.0), high.max(0.0)),
            None => with_margins(low, high),
        };
        let low = fixed_min.unwrap_or(low);
        let high = Some(fixed_max.unwrap_or(high))
            .filter(|high| *high > low)
            .unwrap_or(low + low.abs().max(1.0));
        let automatic = round_step((high - low) / f64::from(most_steps.clamp(2.0, 10.0)));
        let step = match log_base {
            Some(_) => automatic.ceil(),
            None => axis
                .look
                .step
                .filter(|step| *step > (high - low) / MAX_TICKS)
                .unwrap_or(automatic),
        };
        let min = fixed_min.unwrap_or((low / step + 1e-9).floor() * step);
        let max = fixed_max
            .filter(|max| *max > min)
            .unwrap_or(min + ((high - min) / step - 1e-9).ceil() * step);
        Self {
            min,
            max,
            step,
            log_base,
            reversed: axis.look.reversed,
        }
    }

    /// Where a value lies along the axis, from 0 to 1 if it is within the ends.
    pub(super) fn share(self, value: f64) -> f32 {
        let value = self
            .log_base
            .map_or(value, |base| value.max(f64::MIN_POSITIVE).log(base));
        let share = ((value - self.min) / (self.max - self.min)) as f32;
        let share = if share.is_nan() {
            0.0
        } else {
            share.clamp(-10.0, 10.0)
        };
        if self.reversed { 1.0 - share } else { share }
    }

    pub(super) fn ticks(self) -> impl Iterator<Item = f64> {
        let count = ((self.max - self.min) / self.step + 1e-6).min(MAX_TICKS) as u32;
        (0..=count).map(move |index| {
            let tick = self.min + f64::from(index) * self.step;
            let tick = if tick.abs() < self.step * 1e-6 {
                0.0
            } else {
                tick
            };
            self.log_base.map_or(tick, |base| base.powf(tick))
        })
    }
}

/// A value, or on a logarithmic axis its exponent. `None` if no axis could hold it.
fn measure(value: f64, log_base: Option<f64>) -> Option<f64> {
    let measured = log_base.map_or(value, |base| value.log(base));
    (measured.abs() < 1e300).then_some(measured)
}

/// The axis starts at zero unless the values lie within a sixth of their size, and leaves 5% spare.
fn with_margins(low: f64, high: f64) -> (f64, f64) {
    if high <= 0.0 && low < 0.0 {
        let (near, far) = with_margins(-high, -low);
        return (-far, -near);
    }
    let range = high - low;
    match low {
        ..0.0 => (low - 0.05 * range, high + 0.05 * range),
        _ if range > 0.0 && range < high / 6.0 => (low - range / 2.0, high + 0.05 * range),
        _ => (0.0, high * 1.05),
    }
}

/// The next of 1, 2, 5, 10, 20 and so on.
fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|step| step * power)
        .find(|step| *step >= least * 0.999)
        .unwrap_or(10.0 * power)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(values: &[f64]) -> Vec<f64> {
        Scale::fit(values.iter().copied(), &Axis::default(), 8.0, false)
            .ticks()
            .collect()
    }

    #[test]
    fn an_axis_starts_at_zero_unless_the_values_are_close_together() {
        assert_eq!(
            ticks(&[120.0, 430.0]),
            [0.0, 100.0, 200.0, 300.0, 400.0, 500.0]
        );
        assert_eq!(ticks(&[-30.0, 45.0]), [-40.0, -20.0, 0.0, 20.0, 40.0, 60.0]);
        assert_eq!(ticks(&[1000.0, 1040.0])[0], 980.0);
    }

    #[test]
    fn any_numbers_give_a_few_finite_ticks() {
        for values in [
            &[][..],
            &[0.0],
            &[f64::MAX, f64::MIN],
            &[1e-320],
            &[-5.0, -5.0],
            &[1e17, 1e17 + 16.0],
        ] {
            let ticks = ticks(values);
            assert!(
                (1..=61).contains(&ticks.len()) && ticks.iter().all(|tick| tick.is_finite()),
                "{values:?}"
            );
        }
    }
}
