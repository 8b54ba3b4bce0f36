//! A program written against a release still compiles. Each module uses every public item of one release, with its
//! types, fields, variants and traits. Nothing here runs: a break is a compile error.

#![allow(unused, clippy::all)]

#[rustfmt::skip]
mod first;
