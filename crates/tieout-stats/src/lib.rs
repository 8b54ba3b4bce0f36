//! Intervals, paired tests and agreement. Pure arithmetic that knows neither benchmark.
//!
//! - [`wilson`] and [`clustered`] give a rate's 95% [`Interval`], for independent items and for items that rise
//!   and fall together in a [`Cluster`].
//! - [`paired`] compares two models on shared items, [`holm`] corrects a family of such tests, and [`tiers`] turns
//!   them into groups that the data cannot tell apart.
//! - [`pass_at_k`] and [`pass_all_k`] sum up several [`Attempts`] at each task.
//! - [`Confusion`] compares a judge with people, and [`corrected`] removes the judge's error from a pass rate.
//!
//! ```
//! // 30 passes in 40 tasks: the true rate is likely between 60% and 86%.
//! let [low, high] = tieout_stats::wilson(30, 40).unwrap();
//! assert_eq!(format!("{low:.2} to {high:.2}"), "0.60 to 0.86");
//! ```

mod agreement;
mod attempts;
mod comparison;
mod rate;

pub use agreement::{Confusion, Stratum, corrected};
pub use attempts::{Attempts, pass_all_k, pass_at_k};
pub use comparison::{Difference, holm, paired, tiers};
pub use rate::{Cluster, Estimate, Interval, clustered, mean_of_shares, wilson};
