//! Intervals, paired tests and agreement. Pure arithmetic that knows neither benchmark.
//!
//! - [`wilson`] and [`clustered`] give a rate's 95% [`Interval`], for independent items and for items that rise
//!   and fall together in a [`Cluster`].
//! - [`paired`] compares two models on shared items, [`holm`] corrects a family of such tests, and [`tiers`] turns
//!   them into groups that the data cannot tell apart.
//! - [`pass_at_k`] and [`pass_all_k`] sum up several [`Attempts`] at each task.
//! - [`Confusion`] compares a judge with people, and [`corrected`] removes the judge's error from a pass rate.

mod agreement;
mod attempts;
mod comparison;
mod rate;

pub use agreement::{Confusion, Stratum, corrected};
pub use attempts::{Attempts, pass_all_k, pass_at_k};
pub use comparison::{Difference, holm, paired, tiers};
pub use rate::{Cluster, Estimate, Interval, clustered, mean_of_shares, wilson};
