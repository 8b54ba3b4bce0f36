//! Tests of the public interface, on workbooks that are made here.

mod answers;
mod diffing;
mod doubt;
mod findings;
mod fixture;
mod grading;
