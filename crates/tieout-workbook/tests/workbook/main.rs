//! Tests of the public interface, on workbooks that are made here.

mod calculation;
mod fixture;
mod functions;
mod inheritance;
mod number_formats;
mod reading;
mod saving;
mod scenarios;
