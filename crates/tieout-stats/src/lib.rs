//! Intervals, paired tests and agreement. Pure arithmetic that knows neither benchmark.
//!
//! - [`wilson`] and [`clustered`] give a rate's 95% [`Interval`], for independent items and for items that rise
//!   and fall together in a [`Cluster`].
//! - [`paired`] compares two models on shared items, [`holm`] corrects a family of such tests, and [`tiers`] turns
//!   them into groups that the data cannot tell apart.
//! - [`Confusion`] compares a judge with people, and [`corrected`] removes the judge's error from a pass rate.

mod agreement;
mod comparison;
mod rate;

pub use agreement::{Confusion, Stratum, corrected};
pub use comparison::{Difference, holm, paired, tiers};
pub use rate::{Cluster, Estimate, Interval, clustered, mean_of_shares, wilson};
