//! Probability distributions, from `statrs`.

use statrs::distribution::{
    Beta, Binomial, ChiSquared, Continuous, ContinuousCDF, Discrete, DiscreteCDF, Exp,
    FisherSnedecor, Gamma, LogNormal, Normal, Poisson, StudentsT, Weibull,
};
use statrs::function::{erf, gamma};

use super::solve::root_between;
use super::{Call, Function, Outcome, number, plain};
use crate::engine::halt::{Eval, NUM, require, uncertain};

pub(super) const FUNCTIONS: &[Function] = &[
    plain("NORMSDIST", 1..=1, |call| {
        number(Normal::standard().cdf(call.number(0)?))
    }),
    plain("NORM.S.DIST", 2..=2, |call| {
        at(call, 1, &Normal::standard())
    }),
    plain("NORMDIST NORM.DIST", 4..=4, |call| {
        at(call, 3, &normal(call)?)
    }),
    plain("NORMSINV NORM.S.INV", 1..=1, |call| {
        number(standard_quantile(call.number(0)?)?)
    }),
    plain("NORMINV NORM.INV", 3..=3, |call| {
        number(normal_quantile(call)?)
    }),
    plain("LOGINV LOGNORM.INV", 3..=3, |call| {
        number(normal_quantile(call)?.exp())
    }),
    plain("LOGNORMDIST LOGNORM.DIST", 3..=4, |call| {
        let [x, mean, deviation] = call.first()?;
        require(x > 0.0, NUM)?;
        at(call, 3, &valid(LogNormal::new(mean, deviation))?)
    }),
    plain("PHI", 1..=1, |call| {
        number(Normal::standard().pdf(call.number(0)?))
    }),
    plain("GAUSS", 1..=1, |call| {
        number(Normal::standard().cdf(call.number(0)?) - 0.5)
    }),
    plain("CONFIDENCE CONFIDENCE.NORM", 3..=3, |call| {
        confidence(call, standard_quantile(1.0 - probability(call)? / 2.0)?)
    }),
    plain("CONFIDENCE.T", 3..=3, |call| {
        let student = valid(StudentsT::new(0.0, 1.0, freedom(call, 2)? - 1.0))?;
        confidence(call, upper_quantile(&student, probability(call)? / 2.0)?)
    }),
    plain("T.DIST", 3..=3, |call| at(call, 2, &student(call)?)),
    plain("T.DIST.RT", 2..=2, |call| {
        number(student(call)?.sf(call.number(0)?))
    }),
    plain("T.DIST.2T", 2..=2, |call| {
        number(2.0 * student(call)?.sf(not_negative(call)?))
    }),
    plain("TDIST", 3..=3, |call| {
        let tails = call.whole(2)?;
        require(matches!(tails, 1 | 2), NUM)?;
        number(tails as f64 * student(call)?.sf(not_negative(call)?))
    }),
    plain("T.INV", 2..=2, |call| {
        let p = probability(call)?;
        number(upper_quantile(&student(call)?, p.min(1.0 - p))?.copysign(p - 0.5))
    }),
    plain("TINV T.INV.2T", 2..=2, |call| {
        number(upper_quantile(&student(call)?, probability(call)? / 2.0)?)
    }),
    plain("CHISQ.DIST", 3..=3, |call| {
        from_zero(call, 2, &chi_squared(call)?)
    }),
    plain("CHIDIST CHISQ.DIST.RT", 2..=2, |call| {
        number(chi_squared(call)?.sf(not_negative(call)?))
    }),
    plain("CHISQ.INV", 2..=2, |call| {
        quantile(call, &chi_squared(call)?)
    }),
    plain("CHIINV CHISQ.INV.RT", 2..=2, |call| {
        number(upper_quantile(&chi_squared(call)?, probability(call)?)?)
    }),
    plain("F.DIST", 4..=4, |call| from_zero(call, 3, &fisher(call)?)),
    plain("FDIST F.DIST.RT", 3..=3, |call| {
        number(fisher(call)?.sf(not_negative(call)?))
    }),
    plain("F.INV", 3..=3, |call| quantile(call, &fisher(call)?)),
    plain("FINV F.INV.RT", 3..=3, |call| {
        number(upper_quantile(&fisher(call)?, probability(call)?)?)
    }),
    plain("GAMMADIST GAMMA.DIST", 4..=4, |call| {
        from_zero(call, 3, &gamma_distribution(call)?)
    }),
    plain("GAMMAINV GAMMA.INV", 3..=3, |call| {
        quantile(call, &gamma_distribution(call)?)
    }),
    plain("EXPONDIST EXPON.DIST", 3..=3, |call| {
        from_zero(call, 2, &valid(Exp::new(call.number(1)?))?)
    }),
    plain("WEIBULL WEIBULL.DIST", 4..=4, |call| {
        from_zero(
            call,
            3,
            &valid(Weibull::new(call.number(1)?, call.number(2)?))?,
        )
    }),
    plain("BETADIST", 3..=5, |call| beta(call, 3, true)),
    plain("BETA.DIST", 4..=6, |call| beta(call, 4, call.flag(3)?)),
    plain("BETAINV BETA.INV", 3..=5, |call| {
        let (low, high) = (call.number(3)?, call.number_or(4, 1.0)?);
        require(low < high, NUM)?;
        let beta = valid(Beta::new(moderate(call, 1)?, moderate(call, 2)?))?;
        number(low + (high - low) * upper_quantile(&beta, 1.0 - probability(call)?)?)
    }),
    plain("BINOMDIST BINOM.DIST", 4..=4, |call| {
        let (successes, trials) = (not_negative(call)? as u64, moderate(call, 1)?);
        require(successes as f64 <= trials, NUM)?;
        let binomial = valid(Binomial::new(call.number(2)?, trials as u64))?;
        number(if call.flag(3)? {
            binomial.cdf(successes)
        } else {
            binomial.pmf(successes)
        })
    }),
    plain("POISSON POISSON.DIST", 3..=3, |call| {
        let (events, mean) = (not_negative(call)? as u64, moderate(call, 1)?);
        require(mean != 0.0, uncertain())?;
        let poisson = valid(Poisson::new(mean))?;
        number(if call.flag(2)? {
            poisson.cdf(events)
        } else {
            poisson.pmf(events)
        })
    }),
    plain("GAMMA", 1..=1, |call| {
        let x = call.number(0)?;
        require(x > 0.0 || x.fract() != 0.0, NUM)?;
        number(gamma::gamma(x))
    }),
    plain("GAMMALN GAMMALN.PRECISE", 1..=1, |call| {
        require(call.number(0)? > 0.0, NUM)?;
        number(gamma::ln_gamma(call.number(0)?))
    }),
    plain("ERF ERF.PRECISE", 1..=2, |call| {
        let [first, second] = call.first()?.map(erf::erf);
        number(if call.has(1) { second - first } else { first })
    }),
    plain("ERFC ERFC.PRECISE", 1..=1, |call| {
        number(erf::erfc(call.number(0)?))
    }),
    plain("FISHER", 1..=1, |call| number(call.number(0)?.atanh())),
    plain("FISHERINV", 1..=1, |call| number(call.number(0)?.tanh())),
];

fn valid<D, E>(distribution: Result<D, E>) -> Eval<D> {
    distribution.map_err(|_| NUM)
}

/// The library's series are not trusted with very large or very small parameters.
fn moderate(call: &Call, index: usize) -> Eval<f64> {
    let number = call.number(index)?;
    require(number <= 0.0 || (1e-6..=1e6).contains(&number), uncertain())?;
    Ok(number)
}

fn not_negative(call: &Call) -> Eval<f64> {
    require(call.number(0)? >= 0.0, NUM)?;
    moderate(call, 0)
}

fn probability(call: &Call) -> Eval<f64> {
    let p = call.number(0)?;
    require((0.0..=1.0).contains(&p), NUM)?;
    require(p > 1e-12 && p < 1.0, uncertain())?;
    Ok(p)
}

fn freedom(call: &Call, index: usize) -> Eval<f64> {
    Ok(moderate(call, index)?.trunc())
}

fn normal(call: &Call) -> Eval<Normal> {
    valid(Normal::new(call.number(1)?, call.number(2)?))
}

fn student(call: &Call) -> Eval<StudentsT> {
    valid(StudentsT::new(0.0, 1.0, freedom(call, 1)?))
}

fn chi_squared(call: &Call) -> Eval<ChiSquared> {
    valid(ChiSquared::new(freedom(call, 1)?))
}

fn fisher(call: &Call) -> Eval<FisherSnedecor> {
    valid(FisherSnedecor::new(freedom(call, 1)?, freedom(call, 2)?))
}

fn gamma_distribution(call: &Call) -> Eval<Gamma> {
    require(call.number(2)? > 0.0, NUM)?;
    valid(Gamma::new(moderate(call, 1)?, 1.0 / moderate(call, 2)?))
}

/// The cumulative probability or the density at the first argument, as the argument at `switch` says.
fn at<D: ContinuousCDF<f64, f64> + Continuous<f64, f64>>(
    call: &Call,
    switch: usize,
    distribution: &D,
) -> Outcome {
    let x = call.number(0)?;
    number(if call.flag_or(switch, true)? {
        distribution.cdf(x)
    } else {
        distribution.pdf(x)
    })
}

fn from_zero<D: ContinuousCDF<f64, f64> + Continuous<f64, f64>>(
    call: &Call,
    switch: usize,
    distribution: &D,
) -> Outcome {
    not_negative(call)?;
    at(call, switch, distribution)
}

fn beta(call: &Call, bounds: usize, is_cumulative: bool) -> Outcome {
    let (x, low, high) = (
        call.number(0)?,
        call.number(bounds)?,
        call.number_or(bounds + 1, 1.0)?,
    );
    require(low < high && (low..=high).contains(&x), NUM)?;
    let beta = valid(Beta::new(moderate(call, 1)?, moderate(call, 2)?))?;
    let share = (x - low) / (high - low);
    require(share.is_finite(), NUM)?;
    number(if is_cumulative {
        beta.cdf(share)
    } else {
        beta.pdf(share) / (high - low)
    })
}

fn standard_quantile(p: f64) -> Eval<f64> {
    require(p > 0.0 && p < 1.0, NUM)?;
    Ok(Normal::standard().inverse_cdf(p))
}

fn normal_quantile(call: &Call) -> Eval<f64> {
    let [p, mean, deviation] = call.first()?;
    require(deviation > 0.0, NUM)?;
    Ok(mean + deviation * standard_quantile(p)?)
}

fn quantile(call: &Call, distribution: &impl ContinuousCDF<f64, f64>) -> Outcome {
    number(upper_quantile(distribution, 1.0 - probability(call)?)?)
}

/// The positive x beyond which a probability lies. The library's own inverses give too few digits.
fn upper_quantile(distribution: &impl ContinuousCDF<f64, f64>, tail: f64) -> Eval<f64> {
    let mut bounds = (0..60).map(|power| 2f64.powi(power));
    let high = bounds
        .find(|x| distribution.sf(*x) < tail)
        .ok_or_else(uncertain)?;
    root_between(0.0, high, |x| distribution.sf(x) - tail).ok_or_else(uncertain)
}

fn confidence(call: &Call, quantile: f64) -> Outcome {
    let [_, deviation, size] = call.first()?;
    require(deviation > 0.0 && size >= 1.0, NUM)?;
    number(quantile * deviation / size.trunc().sqrt())
}
