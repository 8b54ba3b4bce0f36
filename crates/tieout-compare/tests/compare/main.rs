//! Tests of the public interface, on workbooks that are made here.

mod answers;
mod diffing;
mod doubt;
mod fixture;
mod grading;
