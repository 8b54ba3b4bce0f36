//! Tests of the real binary, one module for each topic.

mod finch_build;
mod finch_fixtures;
mod finch_judge;
mod render;
mod support;
