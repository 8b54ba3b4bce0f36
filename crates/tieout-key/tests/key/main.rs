//! Keys from end to end, on workbooks that the tests write.

mod auditing;
mod behaviour;
mod deriving;
mod facts;
mod fixture;
mod layouts;
mod looks;
mod reading;
mod repeats;
mod scoring;
